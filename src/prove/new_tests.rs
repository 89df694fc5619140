//! Runs the tests that a change added on the code from before it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::edits::Edit;
use super::lab::Lab;
use super::proof::{Doubt, Outcome, TestProof};
use super::sides::Sides;
use crate::change::Side;

pub struct NewTests<'a> {
    pub sides: &'a Sides<'a>,
    pub edits: &'a [Edit],
}

impl NewTests<'_> {
    pub fn files(&self) -> BTreeSet<String> {
        let change = self.sides.change;
        let with_new_tests = self.added().filter_map(|edit| Some(edit.after.as_ref()?.path.as_str()));
        let unread = change.files.iter().map(|file| file.path()).filter(|file| self.is_new_and_unread(file));
        let files = with_new_tests.chain(unread).filter(|file| self.sides.is_test_file(file) && change.covers(file));
        files.map(str::to_owned).collect()
    }

    pub fn run(&self, lab: &mut Lab, files: &BTreeSet<String>) -> Result<Vec<TestProof>> {
        let mixed = self.sides.mixed(Side::After);
        let first = lab.run(&mixed, files, "new tests on the old code")?;
        let with = |wanted: Option<Doubt>| first.iter().filter(move |it| it.1.doubt() == wanted).map(|it| it.0.clone());
        let second = lab.run(&mixed, &with(None).collect(), "new tests on the old code, again")?;
        let unloaded = with(Some(Doubt::DidNotLoad)).collect();
        let after = lab.run(&self.sides.change.after, &unloaded, "new tests on the new code")?;

        let mut proofs = Vec::new();
        for (file, result) in &first {
            let is_new = |title: &[String]| {
                self.is_new_and_unread(file) || self.added().any(|edit| edit.is(Side::After, file, title))
            };
            let known = proofs.len();
            for (title, tally) in result.tests.iter().filter(|(title, it)| it.passed + it.failed > 0 && is_new(title)) {
                let again = second.get(file).map(|result| result.tests.get(title).map(|again| again.failed));
                let unsteady = again.is_some_and(|failed| failed != Some(tally.failed)).then_some(Doubt::Unsteady);
                proofs.push(match (tally.doubt.or(unsteady), tally.failed) {
                    (Some(doubt), _) => TestProof::doubtful(file, title, doubt, &tally.output),
                    (None, 0) => TestProof::new(file, title, Outcome::PassesBefore, ""),
                    (None, _) => TestProof::new(file, title, Outcome::FailsBefore, &tally.output),
                });
            }
            let never_loaded = after.get(file).is_some_and(|result| result.doubt() == Some(Doubt::DidNotLoad));
            proofs.extend(match &result.trouble {
                Some((_, output)) if never_loaded => Some(TestProof::doubtful(file, &[], Doubt::NeverLoaded, output)),
                Some((doubt, output)) => Some(TestProof::doubtful(file, &[], *doubt, output)),
                None => (proofs.len() == known).then(|| TestProof::doubtful(file, &[], Doubt::DidNotRun, "")),
            });
        }
        proofs.iter_mut().for_each(|proof| proof.edited = true);
        Ok(proofs)
    }

    fn added(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(|edit| edit.before.is_none())
    }

    /// In a new file of a language that no pack reads, every test counts as new.
    fn is_new_and_unread(&self, file: &str) -> bool {
        let is_added = self.sides.change.file(file).is_some_and(|file| file.before.is_none());
        is_added && !self.edits.iter().any(|edit| edit.is(Side::After, file, &[]))
    }
}
