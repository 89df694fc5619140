//! The tests that a change adds, edits or removes, for those who run them.

use super::tests::{self, TestPair};
use crate::change::Change;
use crate::config::Config;
use crate::facts::edits::Edits;
use crate::facts::markers::ProjectRules;
use crate::facts::term::Term;
use crate::facts::tests::{Test, TestKind};
use crate::facts::{self, Depth, Library};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestName {
    pub path: String,
    /// The titles of its suites, then its own.
    pub title: Vec<String>,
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
        let name = |test: &Test| TestName { path: test.site.path.to_string(), title: test.title.clone() };
        let pairs = tests::pair(&files, &library);
        let changed = pairs.iter().filter(|pair| {
            pair.before.or(pair.after).is_some_and(|test| test.kind == TestKind::Test) && pair.is_changed()
        });
        let mut outlines: Vec<TestOutline> = changed
            .map(|pair| TestOutline {
                before: pair.before.map(name),
                after: pair.after.map(name),
                removed_with_subject: pair.is_removed_with_subject(&edits),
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

    pub fn is_removed_with_subject(&self, edits: &Edits) -> bool {
        let (Some(test), None) = (self.before, self.after) else { return false };
        let claims = test.checks.iter().filter(|check| !check.is_from_hook).flat_map(|check| &check.claims);
        let checked = claims.flat_map(|claim| [&claim.subject, &claim.expected]);
        let terms: Vec<&Term> = checked.chain(test.actions.iter().map(|action| &action.term)).take(200).collect();
        // A row shares its title with the rows that stay.
        let title =
            if test.row.is_some() { String::new() } else { test.title[test.title.len().saturating_sub(2)..].join(" ") };
        edits.removes(&terms, &title, &test.site.path)
    }
}
