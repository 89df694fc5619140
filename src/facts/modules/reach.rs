//! What a test can reach, by a text scan of imports. Any doubt counts as "anything".

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::{Modules, Target};

/// A test that loads more files than this may reach anything.
const BUDGET: usize = 120;

pub(super) type Reached = FxHashSet<String>;

pub(super) struct Import<'a> {
    pub specifier: &'a str,
    /// The text that lists what is imported, where the language may import modules that way.
    pub names: &'a str,
}

#[derive(Deserialize)]
struct Patterns {
    ambient: Vec<String>,
    #[serde(flatten)]
    languages: BTreeMap<String, Scan>,
}

#[derive(Deserialize)]
struct Scan {
    imports: Vec<String>,
    opaque: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<Vec<Regex>>,
}

static PATTERNS: LazyLock<Patterns> =
    LazyLock::new(|| toml::from_str(include_str!("../../../rules/modules.toml")).expect("the patterns are valid"));

impl Scan {
    fn imports<'a>(&self, text: &'a str) -> Vec<Import<'a>> {
        let compile = |pattern: &String| Regex::new(pattern).expect("the pattern is valid");
        let patterns = self.compiled.get_or_init(|| self.imports.iter().map(compile).collect());
        let import = |found: regex::Captures<'a>| {
            let [specifier, names] = [1, 2].map(|group| found.get(group).map_or("", |part| part.as_str()));
            Import { specifier, names }
        };
        patterns.iter().flat_map(|pattern| pattern.captures_iter(text)).map(import).collect()
    }
}

impl Modules {
    /// False only when the test file plainly cannot reach `path`.
    pub fn may_reach(&self, test: &str, path: &str) -> bool {
        // Data may be read at run time.
        let Some(language) = self.language(path) else { return true };
        // Code in another language is reached as a native extension, or as a program.
        let is_foreign =
            self.language(test).is_some_and(|own| own.name() != language.name() && language.name() != "javascript");
        if test == path || is_foreign || PATTERNS.ambient.iter().any(|glob| fast_glob::glob_match(glob, path)) {
            return true;
        }
        let reached = self.reached.get(test.to_owned(), || self.follow(test).map(Arc::new));
        reached.is_none_or(|reached| reached.contains(&language.unit(path)) && !language.is_out_of_use(test, path))
    }

    /// `None` stands for anything.
    fn follow(&self, test: &str) -> Option<Reached> {
        let mut reached = Reached::default();
        let mut pending = vec![test.to_owned()];
        while let Some(file) = pending.pop() {
            let loaded = self.loads.get(file.clone(), || self.scan(&file))?;
            pending.extend(loaded.iter().filter(|next| reached.insert((*next).clone())).cloned());
            if reached.len() > BUDGET {
                return None;
            }
        }
        // A test that loads none of the code under test drives it from outside.
        reached.iter().any(|file| !is_test_support(file)).then_some(reached)
    }

    fn scan(&self, file: &str) -> Option<Arc<[String]>> {
        let Some(language) = self.language(file) else { return Some(Arc::default()) };
        let scan = &PATTERNS.languages[language.name()];
        let text = self.state.read(file)?;
        if scan.opaque.iter().any(|sign| text.contains(sign)) {
            return None;
        }
        let mut files = Vec::new();
        for target in language.loads(file, &scan.imports(&text)) {
            match target {
                Target::Files(found) => files.extend(found),
                Target::External => {}
                Target::Unknown => return None,
            }
        }
        Some(files.into())
    }
}

fn is_test_support(file: &str) -> bool {
    let is_test_word = |word| matches!(word, "test" | "tests" | "spec" | "e2e" | "conftest");
    file.split(['/', '.', '_', '-']).any(is_test_word)
}
