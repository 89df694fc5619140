//! JavaScript and TypeScript: Node's resolution with `tsconfig` paths and workspace packages.

use std::sync::{Arc, OnceLock};

use oxc_resolver::{ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};

use super::node_files::{NodeFiles, mounted};
use super::workspace::Workspace;
use super::{Language, Target, first_file};
use crate::change::{State, path};

pub(super) const EXTENSIONS: [&str; 10] = ["ts", "tsx", "js", "jsx", "mts", "cts", "mjs", "cjs", "vue", "svelte"];

/// Scopes of test tools, which are no alias even where no manifest declares them.
const TOOL_SCOPES: [&str; 7] = ["@jest", "@playwright", "@testing-library", "@vitest", "@sinonjs", "@hapi", "@std"];

pub(super) struct JavaScript {
    workspace: Arc<Workspace>,
    resolver: OnceLock<ResolverGeneric<NodeFiles>>,
}

impl JavaScript {
    pub fn new(state: &State) -> Self {
        Self { workspace: Arc::new(Workspace::new(state)), resolver: OnceLock::new() }
    }

    fn resolver(&self) -> &ResolverGeneric<NodeFiles> {
        let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
        self.resolver.get_or_init(|| {
            let written_for = [
                (".js", owned(&[".js", ".ts", ".tsx", ".d.ts"])),
                (".jsx", owned(&[".jsx", ".tsx"])),
                (".mjs", owned(&[".mjs", ".mts"])),
                (".cjs", owned(&[".cjs", ".cts"])),
            ];
            let options = ResolveOptions {
                cwd: Some(mounted("")),
                tsconfig: Some(TsconfigDiscovery::Auto),
                condition_names: owned(&["source", "development", "node", "import", "require"]),
                extensions: EXTENSIONS.iter().chain(&["json", "d.ts"]).map(|ending| format!(".{ending}")).collect(),
                extension_alias: written_for.map(|(written, endings)| (written.to_owned(), endings)).into(),
                main_fields: owned(&["source", "module", "main"]),
                modules: Vec::new(),
                symlinks: false,
                node_path: false,
                builtin_modules: true,
                allow_package_exports_in_directory_resolve: true,
                ..ResolveOptions::default()
            };
            ResolverGeneric::new_with_file_system(NodeFiles(Some(self.workspace.clone())), options)
        })
    }

    /// Resolves without `tsconfig`, as seen from a folder.
    fn plain(&self, folder: &str, specifier: &str) -> Option<String> {
        self.workspace.file_at(self.resolver().resolve(mounted(folder), specifier).ok()?.path())
    }

    /// A package's entry often loads a bundle, so its `src` folder says more.
    fn in_package(&self, folder: &str, specifier: &str, inside: &str) -> Option<String> {
        let source = || self.plain(folder, &format!("./src{inside}"));
        let declared = || self.plain(folder, specifier).or_else(|| self.plain(folder, &format!(".{inside}")));
        let loads_bundle = |file: &String| self.workspace.state.read(file).is_some_and(|text| text.contains("./dist/"));
        declared().filter(|file| !loads_bundle(file)).or_else(source)
    }

    fn bare(&self, from: &str, specifier: &str) -> Target {
        let slashes = if specifier.starts_with('@') { 1 } else { 0 };
        let end = specifier.match_indices('/').nth(slashes).map_or(specifier.len(), |(at, _)| at);
        let (name, inside) = specifier.split_at(end);
        let (first, rest) = specifier.split_once('/').unwrap_or((specifier, ""));
        let found = |file: Option<String>| file.map_or(Target::Unknown, |file| Target::Files(vec![file]));
        let from_a_root = |relative: &str| {
            let roots = path::ancestors(from).flat_map(|folder| [path::join(folder, "src"), folder.to_owned()]);
            roots.into_iter().find_map(|root| self.plain(&root, &format!("./{relative}")))
        };
        if matches!(first, "@" | "~" | "#") {
            return found(from_a_root(rest));
        }
        if let Some(folder) = self.workspace.folder(from, name) {
            return found(self.in_package(&folder, specifier, inside));
        }
        if TOOL_SCOPES.contains(&first) || self.workspace.declared(from, name).is_some() {
            return Target::External;
        }
        // What is left is an undeclared package, or an alias that only the bundler knows.
        let state = &self.workspace.state;
        if state.is_folder(first) || state.is_folder(&path::join("src", first)) {
            return found(from_a_root(specifier));
        }
        if first.starts_with(|start: char| start.is_ascii_lowercase()) { Target::External } else { Target::Unknown }
    }
}

impl Language for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn resolve(&self, from: &str, specifier: &str) -> Target {
        if ["node:", "bun:", "npm:", "jsr:", "https:", "cloudflare:"].iter().any(|start| specifier.starts_with(start)) {
            return Target::External;
        }
        let file = if specifier.starts_with('.') {
            // Most imports name a file outright, which needs no manifest.
            let base = path::join(path::folder(from), specifier);
            let endings = ["", ".ts", ".tsx", ".js"].into_iter().filter(|_| !specifier.ends_with(['.', '/']));
            first_file(&self.workspace.state, endings.map(|ending| format!("{base}{ending}")))
                .or_else(|| self.plain(path::folder(from), specifier))
        } else {
            match self.resolver().resolve_file(mounted(from), specifier) {
                Ok(resolution) => self.workspace.file_at(resolution.path()),
                Err(ResolveError::Builtin { .. }) => return Target::External,
                Err(_) => None,
            }
        };
        match file {
            Some(file) => Target::Files(vec![file]),
            None if specifier.starts_with('.') => Target::Unknown,
            None => self.bare(from, specifier),
        }
    }
}
