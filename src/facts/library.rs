//! Reads the files that a change does not touch, when a fact depends on one.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::modules::Modules;
use super::reading::{self, Declarations};
use super::roles::{self, Role, Roles};
use super::syntax::{Document, Refusal};
use super::tests::{self, Test};
use super::{Site, pack};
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

type Parsed = Result<Option<Arc<Document>>, Refusal>;

pub struct Library<'c> {
    pub change: &'c Change,
    pub config: &'c Config,
    pub roles: Roles<'c>,
    modules: [Modules; 2],
    documents: Memo<(Side, String), Parsed>,
    helpers: Memo<(Side, String), Option<Arc<Document>>>,
    tests: Memo<(Side, String), Arc<Vec<Test>>>,
    test_files: Memo<String, Arc<Vec<String>>>,
    line_starts: Memo<(Side, Arc<str>), Arc<[usize]>>,
}

/// A search for the tests near a file looks this many folders up.
const NEARBY_LEVELS: usize = 5;
const MAX_NEARBY: usize = 400;

impl<'c> Library<'c> {
    pub fn new(change: &'c Change, config: &'c Config) -> Self {
        Self {
            change,
            config,
            roles: Roles::new(change, config),
            modules: [Modules::new(&change.before), Modules::new(&change.after)],
            documents: Memo::default(),
            helpers: Memo::default(),
            tests: Memo::default(),
            test_files: Memo::default(),
            line_starts: Memo::default(),
        }
    }

    pub fn modules(&self, side: Side) -> &Modules {
        &self.modules[usize::from(side == Side::After)]
    }

    /// The text of some lines.
    pub fn code(&self, side: Side, site: &Site) -> String {
        let text = self.change.read(side, &site.path).unwrap_or_default();
        let starts = self.line_starts.get((side, site.path.clone()), || {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect()
        });
        let start = |line: u32| starts.get(line as usize).copied().unwrap_or(text.len());
        text[start(site.first.saturating_sub(1))..start(site.last.max(site.first))].to_owned()
    }

    /// A file parsed for its helpers. Its tests may be left out.
    pub fn helpers(&self, side: Side, file: &str) -> Option<Arc<Document>> {
        let side = self.side_of(side, file);
        self.helpers.get((side, file.to_owned()), || self.with_tests(side, file, &|_| false, Declarations::All))
    }

    /// An untouched file is the same on both sides, and is read once.
    fn side_of(&self, side: Side, file: &str) -> Side {
        if self.change.file(file).is_some() { side } else { Side::Before }
    }

    /// A whole file, parsed. `None` if it is not there, or has no grammar.
    pub(super) fn parsed(&self, side: Side, file: &str) -> Parsed {
        let parse = || {
            self.change
                .read(side, file)
                .zip(pack::grammar_of(file))
                .map(|(text, grammar)| Document::parse(file, &text, grammar))
                .transpose()
        };
        // Only support files are asked for twice, and keeping the others would cost memory.
        if self.roles.of(file) == Role::Test && !roles::is_collected(file) {
            self.documents.get((self.side_of(side, file), file.to_owned()), parse)
        } else {
            parse()
        }
    }

    fn with_tests(
        &self,
        side: Side,
        file: &str,
        is_wanted: &dyn Fn(&str) -> bool,
        declarations: Declarations,
    ) -> Option<Arc<Document>> {
        let (text, grammar) = (self.change.read(side, file)?, pack::grammar_of(file)?);
        reading::only_tests(file, &text, grammar, &|_, text| is_wanted(text), declarations)
            .or_else(|| self.parsed(side, file).ok()?)
    }

    /// At least those tests of a file whose text `is_wanted` accepts.
    pub fn tests_with(&self, side: Side, file: &str, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Test> {
        let document = self
            .change
            .read(side, file)
            .filter(|text| is_wanted(text))
            .and_then(|_| self.with_tests(side, file, is_wanted, Declarations::Used));
        document.map(|document| tests::extract(&document, side, self, &|_| false)).unwrap_or_default()
    }

    /// All the tests of a file, the untouched ones too.
    pub fn tests(&self, side: Side, file: &str) -> Arc<Vec<Test>> {
        self.tests.get((side, file.to_owned()), || Arc::new(self.tests_with(side, file, &|_| true)))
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
            found.extend(files.iter().take(MAX_NEARBY.saturating_sub(found.len())).cloned());
        }
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|test| seen.insert(test.clone()));
        found
    }
}
