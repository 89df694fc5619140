//! A test whose checks became the rows of a table, or subtests.

use rustc_hash::FxHashMap;

use crate::facts::tests::Test;
use crate::pairing::tests::TestPair;

/// How many checks the tests under each title make after the change, by file.
pub struct Folding<'f>(FxHashMap<(&'f str, &'f [String]), usize>);

impl<'f> Folding<'f> {
    pub fn new(pairs: &[TestPair<'f>]) -> Self {
        let mut counts: FxHashMap<(&str, &[String]), usize> = FxHashMap::default();
        for test in pairs.iter().filter_map(|pair| pair.after).filter(|test| test.runs()) {
            for depth in 1..=test.title.len() {
                *counts.entry((&test.site.path, &test.title[..depth])).or_default() += test.verdicts().count();
            }
        }
        Self(counts)
    }

    /// How many more checks the test makes than it did, if it was folded and makes no fewer.
    pub fn gain(&self, pair: &TestPair<'f>) -> Option<usize> {
        let is_folded =
            |test: &Test| test.has_subtests || test.row.is_some() || test.checks.iter().any(|it| it.row.is_some());
        let (before, after) = pair.before.zip(pair.after).filter(|(old, new)| !is_folded(old) && is_folded(new))?;
        self.0.get(&(&*after.site.path, &after.title[..]))?.checked_sub(before.verdicts().count())
    }
}
