//! Rust: module paths follow the files of a crate, and a test reaches whole packages.

use std::sync::Arc;

use toml::{Table, Value};

use super::reach::Import;
use super::{Cache, Language, Target, first_file};
use crate::change::{State, path};
use crate::facts::words;

const MANIFEST: &str = "Cargo.toml";
/// Each file directly in one of these folders is a crate.
const TARGET_FOLDERS: [&str; 4] = ["tests", "examples", "benches", "bin"];
/// What a module can offer to code that does not name it.
const AMBIENT: [&str; 4] = ["impl", "macro_rules", "extern", "mod"];
/// In a larger package, nearly every module is in use.
const MAX_USERS: usize = 40;

pub(super) struct Rust {
    state: State,
    manifests: Cache<String, Option<Arc<Table>>>,
}

impl Rust {
    pub fn new(state: &State) -> Self {
        Self { state: state.clone(), manifests: Cache::default() }
    }

    fn manifest(&self, folder: &str) -> Option<Arc<Table>> {
        let read = || self.state.read(&path::join(folder, MANIFEST))?.parse().ok().map(Arc::new);
        self.manifests.get(folder.to_owned(), read)
    }

    fn package<'a>(&self, file: &'a str) -> &'a str {
        path::ancestors(file).find(|folder| self.state.file(&path::join(folder, MANIFEST)).is_some()).unwrap_or("")
    }

    fn setting(&self, package: &str, table: &str, key: &str) -> Option<String> {
        Some(self.manifest(package)?.get(table)?.get(key)?.as_str()?.to_owned())
    }

    fn library(&self, package: &str) -> Option<String> {
        let files = self.setting(package, "lib", "path").into_iter().chain(["src/lib.rs".to_owned()]);
        first_file(&self.state, files.map(|file| path::join(package, &file)))
    }

    /// The dependencies of a package that are in the repository, as (crate name, folder).
    fn local_dependencies(&self, package: &str) -> Vec<(String, String)> {
        let Some(manifest) = self.manifest(package) else { return Vec::new() };
        let targets = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
        let tables = targets.filter_map(Value::as_table).chain([&*manifest]).flatten();
        let declared = tables.filter(|(key, _)| key.ends_with("dependencies")).filter_map(|(_, it)| it.as_table());
        let folder = |root: &str, entry: &Value| Some(path::join(root, entry.get("path")?.as_str()?));
        let inherited = |name: &str| {
            path::ancestors(&path::join(package, MANIFEST))
                .find_map(|root| folder(root, self.manifest(root)?.get("workspace")?.get("dependencies")?.get(name)?))
        };
        let local = |(name, entry): (&String, &Value)| {
            Some((name.replace('-', "_"), folder(package, entry).or_else(|| inherited(name))?))
        };
        declared.flatten().filter_map(local).collect()
    }

    fn is_crate_root(file: &str) -> bool {
        matches!(path::file_name(file), "lib.rs" | "main.rs" | "build.rs")
            || (TARGET_FOLDERS.contains(&path::file_name(path::folder(file))) && !file.contains("src/tests/"))
    }

    fn child(&self, parent: &str, name: &str) -> Option<String> {
        let owns_folder = Self::is_crate_root(parent) || path::file_name(parent) == "mod.rs";
        let folder = if owns_folder { path::folder(parent) } else { parent.trim_end_matches(".rs") };
        first_file(&self.state, [format!("{name}.rs"), format!("{name}/mod.rs")].map(|file| path::join(folder, &file)))
    }

    fn parent(&self, file: &str) -> Option<String> {
        if Self::is_crate_root(file) {
            return None;
        }
        let folder = path::ancestors(file).nth(usize::from(path::file_name(file) == "mod.rs"))?;
        let inside = ["mod.rs", "lib.rs", "main.rs"].map(|name| path::join(folder, name));
        first_file(&self.state, std::iter::once(format!("{folder}.rs")).chain(inside))
    }

    /// The root of the crate called `name`, as seen from `from`.
    fn named_crate(&self, from: &str, name: &str) -> Option<String> {
        let package = self.package(from);
        let own = self.setting(package, "lib", "name").or_else(|| self.setting(package, "package", "name"));
        let is_own = match own {
            Some(own) => own.replace('-', "_") == name,
            None => !matches!(name, "std" | "core" | "alloc") && !from.contains("src/"),
        };
        if is_own {
            return self.library(package);
        }
        self.library(&self.local_dependencies(package).into_iter().find(|(other, _)| other == name)?.1)
    }
}

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn resolve(&self, from: &str, specifier: &str) -> Target {
        let mut parts = specifier.trim_start_matches("::").split("::").map(str::trim);
        let start = match parts.next().unwrap_or_default() {
            "crate" => std::iter::successors(Some(from.to_owned()), |file| self.parent(file)).take(64).last(),
            "self" => Some(from.to_owned()),
            // In a crate's root, `super` can only be written inside an inline module.
            "super" => self.parent(from).or_else(|| Some(from.to_owned())),
            name => self.child(from, name).or_else(|| self.named_crate(from, name)),
        };
        let Some(mut file) = start else { return Target::External };
        for part in parts {
            match if part == "super" { self.parent(&file) } else { self.child(&file, part) } {
                Some(next) => file = next,
                None => break,
            }
        }
        Target::Files(vec![file])
    }

    fn loads(&self, file: &str, _imports: &[Import]) -> Vec<Target> {
        let mut packages = vec![self.package(file).to_owned()];
        let mut next = 0;
        while let Some(package) = packages.get(next) {
            for (_, folder) in self.local_dependencies(package) {
                if !packages.contains(&folder) {
                    packages.push(folder);
                }
            }
            next += 1;
        }
        vec![Target::Files(packages.iter().map(|package| path::join(package, MANIFEST)).collect())]
    }

    /// A module of free functions is reached only by its name. Methods and macros are at hand without one.
    fn is_out_of_use(&self, test: &str, file: &str) -> bool {
        let (package, name) = (self.package(file), path::stem(file));
        let is_plain = |text: Arc<str>| !AMBIENT.iter().any(|word| words::occurs(word, &text));
        let sources = path::join(package, "src");
        // A test outside `src` may get at it through its own helpers.
        if !path::is_within(test, &sources)
            || Self::is_crate_root(file)
            || name == "mod"
            || self.package(test) != package
            || !self.state.read(file).is_some_and(is_plain)
        {
            return false;
        }
        let mut users = self.state.walk(&sources);
        let declaration = format!("mod {name};");
        let names_it = |user: &String| {
            let text = self.state.read(user).unwrap_or_default();
            text.lines().any(|line| words::occurs(name, line) && !line.ends_with(&declaration))
        };
        users.push(test.to_owned());
        users.retain(|user| user != file && path::extension(user) == "rs");
        users.len() <= MAX_USERS && !users.iter().any(names_it)
    }

    fn unit(&self, file: &str) -> String {
        path::join(self.package(file), MANIFEST)
    }
}
