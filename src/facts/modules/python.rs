//! Python: dotted modules, found from the importing file's package or from a project folder above it.

use super::reach::Import;
use super::{Language, Target, files_in, first_file};
use crate::change::{State, path};

/// Where a project keeps its top-level packages.
const LAYOUTS: [&str; 4] = ["", "src", "lib", "python"];

pub(super) struct Python(pub State);

impl Python {
    fn module(&self, place: &str) -> Option<String> {
        let files = [path::join(place, "__init__.py"), format!("{place}.py"), format!("{place}.pyi")];
        first_file(&self.0, files)
    }

    /// The path of a module without its ending. `None` if its top-level package is not in the repository.
    fn place(&self, from: &str, specifier: &str) -> Option<String> {
        let name = specifier.trim_start_matches('.');
        let inside = name.replace('.', "/");
        if let Some(up) = (specifier.len() - name.len()).checked_sub(1) {
            return Some(path::join(path::ancestors(from).nth(up)?, &inside));
        }
        let top = name.split('.').next()?;
        let projects = path::ancestors(from)
            .filter(|folder| folder.is_empty() || self.0.file(&path::join(folder, "__init__.py")).is_none());
        let roots: Vec<String> = projects.flat_map(|folder| LAYOUTS.map(|layout| path::join(folder, layout))).collect();
        let holds = |root: &str, name: &str| {
            let place = path::join(root, name);
            self.module(&place).is_some() || self.0.is_folder(&place)
        };
        let root = (roots.iter().find(|root| self.module(&path::join(root, &inside)).is_some()))
            .or_else(|| roots.iter().find(|root| holds(root, top)))?;
        Some(path::join(root, &inside))
    }

    /// Importing a module first runs the `__init__.py` of each package above it.
    fn implied(&self, file: &str, name: &str) -> Vec<String> {
        let candidates = path::ancestors(file).map(|folder| path::join(folder, name));
        candidates.filter(|candidate| self.0.file(candidate).is_some()).collect()
    }
}

fn first_words(list: &str) -> impl Iterator<Item = &str> {
    let items = list.trim_matches(['(', ')']).lines().flat_map(|line| line.split(','));
    items.filter_map(|item| item.split_whitespace().next())
}

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn resolve(&self, from: &str, specifier: &str) -> Target {
        let Some(place) = self.place(from, specifier) else { return Target::External };
        let files = self.module(&place).map_or_else(|| files_in(&self.0, &place, "py"), |file| vec![file]);
        if files.is_empty() { Target::Unknown } else { Target::Files(files) }
    }

    fn loads(&self, file: &str, imports: &[Import]) -> Vec<Target> {
        let mut targets = ["__init__.py", "conftest.py"].map(|name| Target::Files(self.implied(file, name))).to_vec();
        for import in imports {
            for place in first_words(import.specifier).filter_map(|specifier| self.place(file, specifier)) {
                let submodules = first_words(import.names).filter_map(|name| self.module(&path::join(&place, name)));
                let files: Vec<String> = submodules.chain(self.module(&place)).collect();
                targets.push(if files.is_empty() { Target::Unknown } else { Target::Files(files) });
            }
        }
        targets
    }
}
