//! Go: an import names a package, which is a folder under a `go.mod`.

use super::reach::Import;
use super::{Language, Target, files_in};
use crate::change::{State, path};

pub(super) struct Go(pub State);

impl Go {
    fn package(&self, folder: &str, keep: impl Fn(&str) -> bool) -> Vec<String> {
        files_in(&self.0, folder, "go").into_iter().filter(|file| keep(file)).collect()
    }

    /// The folder of an import path, if a `go.mod` above `from` declares or replaces its module.
    fn folder_of(&self, from: &str, specifier: &str) -> Option<String> {
        path::ancestors(from).find_map(|root| {
            self.0.read(&path::join(root, "go.mod"))?.lines().find_map(|line| {
                let words: Vec<&str> = line.split_whitespace().filter(|word| *word != "replace").collect();
                let (module, place) = match words[..] {
                    ["module", module, ..] => (module.trim_matches('"'), "."),
                    [module, .., "=>", place] if place.starts_with('.') => (module, place),
                    _ => return None,
                };
                let inside = specifier.strip_prefix(module).filter(|_| path::is_within(specifier, module))?;
                Some(path::join(&path::join(root, place), inside))
            })
        })
    }

    /// A sibling module of a workspace, or a project without a `go.mod`: the import path ends with the folder.
    fn folder_by_ending(&self, specifier: &str) -> Option<String> {
        let has = |file| self.0.file(file).is_some();
        let is_standard = |name: &str| !name.contains('.') && has("go.work");
        let (host, _) = specifier.split_once('/')?;
        if (has("go.mod") && !has("go.work")) || is_standard(host) {
            return None;
        }
        let mut endings = specifier.match_indices('/').map(|(at, _)| &specifier[at + 1..]);
        endings.find(|ending| self.0.is_folder(ending)).map(str::to_owned)
    }
}

fn is_test(file: &str) -> bool {
    file.ends_with("_test.go")
}

impl Language for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn resolve(&self, from: &str, specifier: &str) -> Target {
        if specifier == "." {
            let is_sibling = |file: &str| file != from && (is_test(from) || !is_test(file));
            return Target::Files(self.package(path::folder(from), is_sibling));
        }
        let Some(folder) = self.folder_of(from, specifier).or_else(|| self.folder_by_ending(specifier)) else {
            return Target::External;
        };
        let files = self.package(&folder, |file| !is_test(file));
        if files.is_empty() { Target::Unknown } else { Target::Files(files) }
    }

    fn loads(&self, file: &str, imports: &[Import]) -> Vec<Target> {
        let specifiers = imports.iter().map(|import| import.specifier).chain(["."]);
        specifiers.map(|specifier| self.resolve(file, specifier)).collect()
    }

    /// A file that is gone is still part of its package.
    fn unit(&self, file: &str) -> String {
        let sibling = || self.package(path::folder(file), |other| !is_test(other)).pop();
        self.0.file(file).is_none().then(sibling).flatten().unwrap_or_else(|| file.to_owned())
    }
}
