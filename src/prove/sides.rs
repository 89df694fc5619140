//! Divides a change into what belongs to the tests and what belongs to the code under test.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::cargo;
use super::table::{TABLE, any_glob};
use crate::change::{Change, ChangedFile, Side, State, Version, path};
use crate::config::Config;
use crate::facts::modules::{Modules, Target};
use crate::facts::roles::{Role, Roles, can_hold_tests, is_collected, is_other_language, is_prose};
use crate::verify::patterns::PATTERNS;

pub struct Sides<'a> {
    pub change: &'a Change,
    roles: Roles<'a>,
    /// The set-up files that runner settings name, each with the folder of those settings.
    set_up: BTreeMap<String, String>,
}

impl<'a> Sides<'a> {
    pub fn new(change: &'a Change, config: &'a Config) -> Self {
        Self { change, roles: Roles::new(change, config), set_up: BTreeMap::new() }
    }

    /// Learns the set-up files that the runner settings near the changed files name.
    pub fn find_set_up_files(&mut self) {
        let files = self.change.files.iter().flat_map(|file| std::iter::once(file.path()).chain(file.old_path()));
        let folders: BTreeSet<&str> = files.flat_map(path::ancestors).collect();
        for state in [&self.change.before, &self.change.after] {
            let modules = Modules::new(state);
            for folder in &folders {
                for entry in state.list(folder).iter().filter(|entry| !entry.is_folder) {
                    let Some(text) = runner_settings(state, &entry.path) else { continue };
                    for name in named_set_up(&text) {
                        if let Target::Files(files) = modules.resolve(&entry.path, &name) {
                            self.set_up.extend(files.into_iter().map(|file| (file, folder.to_string())));
                        }
                    }
                }
            }
        }
    }

    /// Whether a runner would run `file` itself.
    pub fn is_test_file(&self, file: &str) -> bool {
        let declares_tests = || {
            let text = self.change.read(Side::Before, file).or_else(|| self.change.read(Side::After, file));
            text.is_some_and(|text| PATTERNS.declares_a_test.matches_a_line_of(&text))
        };
        // Go's helpers are named as its tests are, and so are the modules of a Cargo target.
        let is_module =
            || path::extension(file) == "rs" && !cargo::place_of(file, &self.change.before).module.is_empty();
        let is_named =
            (is_collected(file) && !shares_a_package(file) && !is_module()) || self.roles.is_named_test(file);
        self.roles.of(file) == Role::Test && (is_named || (can_hold_tests(file) && declares_tests()))
    }

    /// Whether all of `file` is a test or something that only tests rest on.
    pub fn belongs_to_tests(&self, file: &str) -> bool {
        matches!(self.roles.of(file), Role::Test | Role::Snapshot) || self.governed_folder(file).is_some()
    }

    /// The changed files that are, or may be, a part of the code under test.
    pub fn changed_code(&self) -> impl Iterator<Item = &str> {
        let files = self.change.files.iter().map(ChangedFile::path);
        files.filter(|file| !self.belongs_to_tests(file) && !is_prose(file))
    }

    pub fn is_source(&self, file: &str) -> bool {
        self.roles.of(file) == Role::Source || is_other_language(file)
    }

    pub fn is_snapshot(&self, file: &str) -> bool {
        self.roles.of(file) == Role::Snapshot
    }

    /// The folder in which every test rests on `file` without naming it.
    pub fn governed_folder(&self, file: &str) -> Option<String> {
        let is_settings = [&self.change.before, &self.change.after].iter().any(|state| is_settings_file(state, file));
        let own = || is_settings.then(|| path::folder(file).to_owned());
        self.set_up.get(file).cloned().or_else(own)
    }

    /// Whether the change edits the runner's keys in a file that has other uses too.
    pub fn edits_runner_keys(&self, file: &ChangedFile) -> bool {
        with_keys_of(file, Side::Before, runner_keys(file.path()).collect()).is_some()
    }

    /// The tests of one side of the change on the code of the other.
    pub fn mixed(&self, tests_from: Side) -> State {
        let code_from = opposite(tests_from);
        let mut files: BTreeMap<String, Option<Arc<Version>>> = BTreeMap::new();
        for file in &self.change.files {
            let of_tests = |side| file.version(side).filter(|version| self.belongs_to_tests(&version.path));
            // Source that moved among the tests is still the code under test.
            if file.version(tests_from).is_some() && of_tests(tests_from).is_none() {
                // A command that unhush cannot follow still runs the scripts that the old tests had.
                let scripts =
                    (tests_from == Side::Before && path::file_name(file.path()) == "package.json").then_some("scripts");
                let keys = runner_keys(file.path()).chain(scripts).collect();
                files.extend(with_keys_of(file, tests_from, keys).map(|mixed| (mixed.path.clone(), Some(mixed))));
                continue;
            }
            if let Some(version) = of_tests(code_from) {
                files.entry(version.path.clone()).or_insert(None);
            }
            files.extend(of_tests(tests_from).map(|version| (version.path.clone(), Some(version.clone()))));
        }
        self.change.state(code_from).with(files)
    }
}

/// Go's test files see each other without an import.
pub fn shares_a_package(file: &str) -> bool {
    path::extension(file) == "go"
}

fn opposite(side: Side) -> Side {
    match side {
        Side::Before => Side::After,
        Side::After => Side::Before,
    }
}

fn is_settings_file(state: &State, file: &str) -> bool {
    let name = path::file_name(file);
    let holds = |(glob, sign): &(String, String)| {
        fast_glob::glob_match(glob, name) && state.read(file).is_some_and(|text| text.contains(sign))
    };
    any_glob(&TABLE.settings.files, name) || TABLE.settings.shared_files.iter().any(holds)
}

fn runner_keys(file: &str) -> impl Iterator<Item = &'static str> {
    TABLE.settings.keys.iter().filter(move |(name, _)| name == path::file_name(file)).map(|(_, key)| key.as_str())
}

/// The text that may name set-up files.
fn runner_settings(state: &State, file: &str) -> Option<Arc<str>> {
    if path::file_name(file) == "package.json" {
        let manifest: serde_json::Value = serde_json::from_str(&state.read(file)?).ok()?;
        let parts = runner_keys(file).chain(["scripts"]).map(|key| manifest[key].to_string());
        return Some(parts.collect::<String>().into());
    }
    is_settings_file(state, file).then(|| state.read(file))?
}

/// The set-up files in a runner's settings or a test script, as relative imports.
fn named_set_up(text: &str) -> Vec<String> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let keys = TABLE.settings.set_up.join("|");
        let pattern = format!(
            r#"(?:{keys})["']? *: *(\[[^\]]*\]|[^\n}}]+|(?:\n *- [^\n]+)+)|(?:mocha|--test)[^"&]*? (?:-r|--require|--import)[ =]([^ "]+)|(?:--require|--import)[ =]([^ "]+)[^"&]*? --test"#
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let values = SETTING.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    let words = values.flat_map(|value| value.as_str().split(['\'', '"', '`', ' ', ',', '[', ']', '\n', '\\']));
    let paths = words.map(|word| word.trim_start_matches("<rootDir>/")).filter(|word| word.contains(['.', '/']));
    paths.map(|word| if word.starts_with('.') { word.to_owned() } else { format!("./{word}") }).collect()
}

/// The other side's `file` with `keys` from this side, if they differ.
fn with_keys_of(file: &ChangedFile, side: Side, keys: Vec<&str>) -> Option<Arc<Version>> {
    let base = file.version(opposite(side)).filter(|_| !keys.is_empty() && file.version(side).is_some())?;
    let is_toml = path::extension(&base.path) == "toml";
    let parse = |side| -> Option<serde_json::Value> {
        if is_toml { toml::from_str(file.text(side)).ok() } else { serde_json::from_str(file.text(side)).ok() }
    };
    let (donor, original) = (parse(side)?, parse(opposite(side))?);
    let mut mixed = original.clone();
    for key in keys {
        let (parent, name) = key.split_once('.').map_or((None, key), |(parent, name)| (Some(parent), name));
        let wanted = parent.map_or(&donor, |parent| &donor[parent]).get(name);
        let mut table = mixed.as_object_mut()?;
        if let Some(parent) = parent {
            if wanted.is_none() && !table.contains_key(parent) {
                continue;
            }
            table = table.entry(parent).or_insert_with(|| serde_json::json!({})).as_object_mut()?;
        }
        match wanted {
            Some(value) => table.insert(name.to_owned(), value.clone()),
            None => table.shift_remove(name),
        };
    }
    let text = if is_toml { toml::to_string(&mixed).ok()? } else { serde_json::to_string_pretty(&mixed).ok()? };
    (mixed != original).then(|| Version::in_memory(base.path.clone(), base.mode, text.into_bytes()))
}
