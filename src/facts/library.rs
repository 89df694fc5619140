//! Reads the files that a change does not touch, when a fact depends on one.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::modules::Modules;
use super::pack;
use super::roles::{self, Role, Roles};
use super::syntax::{Document, fold};
use super::tests::{self, Test};
use crate::change::{Change, Side, path};
use crate::config::Config;

/// Computes each value once, whichever threads ask.
pub struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    /// `compute` must not use rayon, whose threads could come back here while it waits.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().map(|mut cells| cells.entry(key).or_default().clone()).unwrap_or_default();
        cell.get_or_init(compute).clone()
    }
}

pub struct Library<'c> {
    pub change: &'c Change,
    pub config: &'c Config,
    pub roles: Roles<'c>,
    modules: [Modules; 2],
    documents: Memo<(Side, String), Option<Arc<Document>>>,
    tests: Memo<(Side, String), Arc<Vec<Test>>>,
    test_files: Memo<String, Arc<Vec<String>>>,
}

/// A search for the tests near a file looks this many folders up.
const NEARBY_LEVELS: usize = 5;

impl<'c> Library<'c> {
    pub fn new(change: &'c Change, config: &'c Config) -> Self {
        Self {
            change,
            config,
            roles: Roles::new(change, config),
            modules: [Modules::new(&change.before), Modules::new(&change.after)],
            documents: Memo::default(),
            tests: Memo::default(),
            test_files: Memo::default(),
        }
    }

    pub fn modules(&self, side: Side) -> &Modules {
        &self.modules[usize::from(side == Side::After)]
    }

    /// A file parsed for its helpers. Its tests may be left out.
    pub fn helpers(&self, side: Side, file: &str) -> Option<Arc<Document>> {
        let side = if self.change.file(file).is_some() { side } else { Side::Before };
        self.documents.get((side, file.to_owned()), || {
            let (text, grammar) = (self.change.read(side, file)?, pack::grammar_of(file)?);
            fold::parse_helpers(file, &text, grammar).or_else(|| Document::parse(file, &text, grammar).ok())
        })
    }

    /// All the tests of a file, the untouched ones too.
    pub fn tests(&self, side: Side, file: &str) -> Arc<Vec<Test>> {
        let extract = |document: Arc<Document>| tests::extract(&document, side, self, &|_| false);
        self.tests.get((side, file.to_owned()), || Arc::new(self.whole(side, file).map(extract).unwrap_or_default()))
    }

    pub(super) fn whole(&self, side: Side, file: &str) -> Option<Arc<Document>> {
        Document::parse(file, &self.change.read(side, file)?, pack::grammar_of(file)?).ok()
    }

    /// The test files, from before the change, that lie beside a file or in a test folder above it. Nearest first.
    pub fn tests_near(&self, file: &str) -> Vec<String> {
        let folders = path::ancestors(file).take(NEARBY_LEVELS);
        let mut found: Vec<String> = Vec::new();
        for folder in folders {
            let files = self.test_files.get(folder.to_owned(), || {
                let entries = self.change.before.list(folder).into_iter();
                let files = entries.flat_map(|entry| match entry.is_folder {
                    true if roles::is_test_folder(path::file_name(&entry.path)) => self.change.before.walk(&entry.path),
                    true => Vec::new(),
                    false => vec![entry.path],
                });
                Arc::new(
                    files.filter(|file| roles::can_hold_tests(file) && self.roles.of(file) == Role::Test).collect(),
                )
            });
            found.extend(files.iter().cloned());
        }
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|test| seen.insert(test.clone()));
        found
    }
}
