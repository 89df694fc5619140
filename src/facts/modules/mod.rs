//! Which file an import names, and which files a test can reach.

use crate::change::State;

/// Where an import leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// Files of the repository: one, or each file of a Go package.
    Files(Vec<String>),
    /// An installed dependency or the standard library.
    External,
    /// It may be in the repository, but no file was found.
    Unknown,
}

/// The modules of one state of the repository.
pub struct Modules {
    state: State,
}

impl Modules {
    pub fn new(state: &State) -> Self {
        Self { state: state.clone() }
    }

    /// Resolves `specifier` as written in the file `from`.
    pub fn resolve(&self, from: &str, specifier: &str) -> Target {
        if !specifier.starts_with('.') {
            return Target::Unknown;
        }
        let base = crate::change::path::join(crate::change::path::folder(from), specifier);
        let stem = base.strip_suffix(".js").unwrap_or(&base);
        ["", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", "/index.ts", "/index.js"]
            .iter()
            .map(|ending| format!("{stem}{ending}"))
            .find(|path| self.state.file(path).is_some())
            .map_or(Target::Unknown, |path| Target::Files(vec![path]))
    }

    /// False only when the test file plainly cannot reach `path`.
    pub fn may_reach(&self, test: &str, path: &str) -> bool {
        test != path
    }
}
