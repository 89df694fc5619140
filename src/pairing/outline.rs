//! The tests that a change adds, edits or removes, for those who run them.

use std::ops::Range;

use super::tests::{self, TestPair};
use crate::change::Change;
use crate::config::Config;
use crate::facts::edits::{Edits, Removal};
use crate::facts::markers::ProjectRules;
use crate::facts::tests::{Test, TestKind};
use crate::facts::{self, Depth, Library};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestName {
    pub path: String,
    /// The titles of its suites, then its own.
    pub title: Vec<String>,
    /// Counted from 0.
    pub lines: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestOutline {
    pub before: Option<TestName>,
    pub after: Option<TestName>,
    /// It is gone, and so is the code that it tested.
    pub removed_with_subject: bool,
}

pub fn outline(change: &Change, config: &Config) -> Vec<TestOutline> {
    rayon::scope(|_| {
        let library = Library::new(change, config);
        let files = facts::gather(&library, &ProjectRules::default(), Depth::Touched);
        let edits = Edits::new(&library, &files);
        let name = |test: &Test| TestName {
            path: test.site.path.to_string(),
            title: test.title.clone(),
            lines: test.site.first - 1..test.site.last,
        };
        let pairs = tests::pair(&files, &library);
        let changed = pairs.iter().filter(|pair| {
            pair.before.or(pair.after).is_some_and(|test| test.kind == TestKind::Test) && pair.is_changed()
        });
        let mut outlines: Vec<TestOutline> = changed
            .map(|pair| TestOutline {
                before: pair.before.map(name),
                after: pair.after.map(name),
                removed_with_subject: pair.after.is_none()
                    && pair.before.is_some_and(|test| edits.removal_of(test) != Removal::None),
            })
            .collect();
        outlines.dedup();
        outlines
    })
}

impl TestPair<'_> {
    fn is_changed(&self) -> bool {
        let look = |test: &Test| (test.site.path.clone(), test.title.clone(), test.digest, test.marks.skips.len());
        self.before.map(look) != self.after.map(look) || !self.losses.is_empty()
    }
}
