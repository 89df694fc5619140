//! The test files that a change edited, deleted, or affected through a file that they rest on.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::sides::{Sides, shares_a_package};
use crate::change::{State, path};
use crate::facts::modules::{Modules, Target};

/// Their paths before the change.
pub fn test_files(sides: &Sides) -> BTreeSet<String> {
    let change = sides.change;
    let mut tests = BTreeSet::new();
    let mut supports: Vec<String> = Vec::new();
    let mut folders: Vec<String> = Vec::new();
    for file in &change.files {
        let (name, existed) = (file.old_path().unwrap_or(file.path()), file.before.is_some());
        if sides.edits_runner_keys(file) {
            folders.push(path::folder(name).to_owned());
        } else if existed && sides.is_test_file(name) && !shares_a_package(name) {
            tests.insert(name.to_owned());
        } else if sides.belongs_to_tests(name)
            && !is_read_me(name)
            && (existed || acts_unasked(sides, name, &change.after))
        {
            supports.push(name.to_owned());
        }
    }
    if !tests.is_empty() || !supports.is_empty() || !folders.is_empty() {
        let suite = Suite::of(sides, &change.before);
        let importers: Vec<String> = tests.iter().flat_map(|test| suite.importing(test)).collect();
        tests.extend(importers);
        tests.extend(folders.iter().flat_map(|folder| suite.under(folder)));
        tests.extend(supports.iter().flat_map(|support| suite.resting_on(support)));
    }
    tests.retain(|test| change.covers(test) || change.file(test).is_some_and(|file| change.covers(file.path())));
    tests
}

/// Other prose among the tests may be their data.
fn is_read_me(file: &str) -> bool {
    path::stem(file).eq_ignore_ascii_case("readme") && path::ancestors(file).count() <= 2
}

/// Whether a new file can change what an old test does.
fn acts_unasked(sides: &Sides, file: &str, state: &State) -> bool {
    sides.governed_folder(file).is_some()
        || file.split('/').any(|part| part == "__mocks__")
        || (shares_a_package(file) && state.read(file).is_some_and(|text| text.contains("func TestMain(")))
}

/// Every file of one state that belongs to the tests.
struct Suite<'a> {
    sides: &'a Sides<'a>,
    state: &'a State,
    modules: Modules,
    tests: Vec<String>,
    helpers: Vec<String>,
    texts: std::sync::OnceLock<Vec<(String, Arc<str>)>>,
}

impl<'a> Suite<'a> {
    fn of(sides: &'a Sides, state: &'a State) -> Self {
        let files = state.walk("").into_iter().filter(|file| sides.belongs_to_tests(file) && !sides.is_snapshot(file));
        let (tests, helpers): (Vec<String>, _) = files.partition(|file| sides.is_test_file(file));
        Self { sides, state, modules: Modules::new(state), tests, helpers, texts: std::sync::OnceLock::new() }
    }

    fn under(&self, folder: &str) -> Vec<String> {
        self.tests.iter().filter(|test| path::is_within(test, folder)).cloned().collect()
    }

    /// One test file may hold cases that others share. A Rust module that names it only declares it.
    fn importing(&self, test: &str) -> Vec<String> {
        match path::file_name(test).rsplit_once('.') {
            Some((name, extension)) if extension != "rs" && (name.contains(['.', '_'])) => self.naming(test, name),
            _ => Vec::new(),
        }
    }

    fn resting_on(&self, support: &str) -> Vec<String> {
        let package = support.split_once("testdata/").map(|(folder, _)| folder.trim_end_matches('/'));
        let package = package.or(shares_a_package(support).then(|| path::folder(support)));
        let in_package = |test: &&String| shares_a_package(test) && Some(path::folder(test)) == package;
        let itself = || Vec::from_iter(self.state.file(support).map(|_| support.to_owned()));
        let ways: [&dyn Fn() -> Vec<String>; 6] = [
            &|| self.tests.iter().filter(in_package).cloned().collect(),
            &|| self.owners_of_snapshot(support),
            &|| self.naming(support, name_of(support)),
            // Cases are often read by listing their folder.
            &|| self.naming(support, path::file_name(path::folder(support))),
            &|| path::ancestors(support).map(|it| self.under(it)).find(|tests| !tests.is_empty()).unwrap_or_default(),
            // No file has a name that runners collect, and the test command may still run this one.
            &itself,
        ];
        ways.iter().map(|way| way()).find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    /// A snapshot lies beside its test or below it, in a file or folder that is named after it.
    fn owners_of_snapshot(&self, snapshot: &str) -> Vec<String> {
        let owns = |test: &&String| {
            let (folder, name) = (path::folder(test), path::file_name(test));
            let bare = name.rsplit_once('.').map_or(name, |(bare, _)| bare);
            let is_named_after = |part: &str| {
                part.strip_prefix(bare).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
                    || part.starts_with(&format!("{bare}__"))
            };
            path::is_within(snapshot, folder) && snapshot[folder.len()..].split('/').any(is_named_after)
        };
        self.tests.iter().filter(|test| self.sides.is_snapshot(snapshot) && owns(test)).cloned().collect()
    }

    /// The tests that hold `name`, themselves or through helpers, and those that such a set-up file governs.
    fn naming(&self, support: &str, name: &str) -> Vec<String> {
        let mut tests = Vec::new();
        let mut seen = BTreeSet::from([support]);
        let mut pending = vec![(support, name)];
        while let Some((file, name)) = pending.pop() {
            // Settings name a test file to collect it, and that ties no other test to it.
            if let Some(folder) = self.sides.governed_folder(file) {
                if self.sides.is_test_file(support) {
                    continue;
                }
                tests.extend(self.under(&folder));
                continue;
            }
            let finder = memchr::memmem::Finder::new(name);
            for (user, text) in self.texts() {
                if finder.find(text.as_bytes()).is_some() && self.names(user, text, file, name) && seen.insert(user) {
                    match self.sides.is_test_file(user) {
                        true => tests.push(user.clone()),
                        false => pending.push((user, name_of(user))),
                    }
                }
            }
        }
        tests
    }

    /// Whether `user` holds `name` for `file`, and not for a namesake in another folder.
    fn names(&self, user: &str, text: &str, file: &str, name: &str) -> bool {
        mentions(text, name).any(|quoted| match quoted.starts_with('.').then(|| self.modules.resolve(user, quoted)) {
            Some(Target::Files(files)) if path::stem(quoted) == path::stem(file) => {
                files.iter().any(|found| found == file)
            }
            _ => true,
        })
    }

    fn texts(&self) -> &[(String, Arc<str>)] {
        self.texts.get_or_init(|| {
            let state = self.state;
            let files = self.tests.par_iter().chain(&self.helpers);
            files.filter_map(|file| Some((file.clone(), state.read(file)?))).collect()
        })
    }
}

/// The name by which other files know `file`.
fn name_of(file: &str) -> &str {
    match path::stem(file) {
        "index" | "mod" | "__init__" => path::file_name(path::folder(file)),
        stem => stem,
    }
}

/// Each place where `name` is a part of a path or of an import, and not a variable, as the quoted text around it.
fn mentions<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = &'t str> {
    const QUOTES: [char; 3] = ['\'', '"', '`'];
    let in_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-');
    text.match_indices(name).filter(|_| !name.is_empty()).filter_map(move |(start, _)| {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
        let starts_with = |words: &[&str]| words.iter().any(|word| line.starts_with(word));
        let imports = starts_with(&["import ", "from ", "use ", "mod ", "pub ", "pytest_plugins"]);
        let is_whole = !before.ends_with(in_word) && !after.starts_with(in_word);
        let is_path = before.ends_with('/') || before.ends_with(QUOTES);
        let opening = before.rfind(QUOTES).map_or(start, |quote| quote + 1);
        let closing = start + name.len() + after.find(QUOTES).unwrap_or(0);
        ((is_path || imports) && is_whole && !starts_with(&["//", "* ", "/*", "# "])).then(|| &text[opening..closing])
    })
}
