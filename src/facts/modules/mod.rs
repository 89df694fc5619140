//! Which file an import names, and which files a test can reach.

mod go;
mod javascript;
mod node_files;
mod python;
mod reach;
mod rust;
mod workspace;

use std::hash::Hash;
use std::sync::{Arc, OnceLock, RwLock};

use rustc_hash::FxHashMap;

use crate::change::{State, path};

/// Where an import leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// Files of the repository: one, or each file of a Go package or of a Python namespace package.
    Files(Vec<String>),
    /// An installed dependency or the standard library.
    External,
    /// It may be in the repository, but no file was found.
    Unknown,
}

/// What is particular to one language.
trait Language: Sync {
    /// Its table in `rules/modules.toml`.
    fn name(&self) -> &'static str;

    fn resolve(&self, from: &str, specifier: &str) -> Target;

    /// All that loading `file` loads directly, given the imports written in it.
    fn loads(&self, file: &str, imports: &[reach::Import]) -> Vec<Target> {
        imports.iter().map(|import| self.resolve(file, import.specifier)).collect()
    }

    /// Whether nothing leads from `test` to `file`, although it is in a unit that the test loads.
    fn is_out_of_use(&self, _test: &str, _file: &str) -> bool {
        false
    }

    /// The file that stands for `file` in what [`Self::loads`] returns.
    fn unit(&self, file: &str) -> String {
        file.to_owned()
    }
}

/// The modules of one state of the repository. Nothing is read until it is asked for.
pub struct Modules {
    state: State,
    javascript: OnceLock<javascript::JavaScript>,
    python: python::Python,
    go: go::Go,
    rust: rust::Rust,
    resolved: Cache<(String, String), Target>,
    loads: Cache<String, Option<Arc<[String]>>>,
    reached: Cache<String, Option<Arc<reach::Reached>>>,
}

impl Modules {
    pub fn new(state: &State) -> Self {
        Self {
            state: state.clone(),
            javascript: OnceLock::new(),
            python: python::Python(state.clone()),
            go: go::Go(state.clone()),
            rust: rust::Rust::new(state),
            resolved: Cache::default(),
            loads: Cache::default(),
            reached: Cache::default(),
        }
    }

    /// Resolves `specifier` as written in the file `from`.
    pub fn resolve(&self, from: &str, specifier: &str) -> Target {
        let resolve = || self.language(from).map_or(Target::Unknown, |language| language.resolve(from, specifier));
        self.resolved.get((from.to_owned(), specifier.to_owned()), resolve)
    }

    fn language(&self, file: &str) -> Option<&dyn Language> {
        match path::extension(file) {
            "py" | "pyi" => Some(&self.python),
            "go" => Some(&self.go),
            "rs" => Some(&self.rust),
            extension if javascript::EXTENSIONS.contains(&extension) => {
                Some(self.javascript.get_or_init(|| javascript::JavaScript::new(&self.state)))
            }
            _ => None,
        }
    }
}

/// Remembers a pure function. Two threads may both compute a value, but neither waits for the other,
/// so files that refer to each other cannot deadlock it.
pub struct Cache<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.read().ok().and_then(|known| known.get(&key).cloned()) {
            return known;
        }
        let value = compute();
        if let Ok(mut known) = self.0.write() {
            known.insert(key, value.clone());
        }
        value
    }
}

fn first_file(state: &State, candidates: impl IntoIterator<Item = String>) -> Option<String> {
    candidates.into_iter().find(|candidate| state.file(candidate).is_some())
}

fn files_in(state: &State, folder: &str, extension: &str) -> Vec<String> {
    let files = state.list(folder).into_iter().filter(|entry| !entry.is_folder).map(|entry| entry.path);
    files.filter(|file| path::extension(file) == extension).collect()
}
