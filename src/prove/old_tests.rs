//! Runs the tests from before a change on the code after it, and tells what each result means.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;

use super::edits::Edit;
use super::lab::Lab;
use super::lost_names;
use super::proof::{Doubt, Outcome, TestProof};
use super::results::{FileResult, Results, Tally};
use super::sides::Sides;
use crate::change::Side;

/// The runs that an outcome rests on. Each after the first holds only the files that needed it.
struct Runs {
    first: Results,
    second: Results,
    before: Results,
    after: Results,
}

pub struct OldTests<'a> {
    pub sides: &'a Sides<'a>,
    pub edits: &'a [Edit],
}

impl OldTests<'_> {
    pub fn run(&self, lab: &mut Lab, files: &BTreeSet<String>) -> Result<Vec<TestProof>> {
        let (change, mixed) = (self.sides.change, self.sides.mixed(Side::Before));
        let first = lab.run(&mixed, files, "old tests on the new code")?;
        let chosen = |wanted: &dyn Fn(&str, &FileResult) -> bool| -> BTreeSet<String> {
            first.iter().filter(|(file, result)| wanted(file, result)).map(|(file, _)| file.clone()).collect()
        };
        let is_edited = |file: &str| self.edits_of(file, &[]).next().is_some();
        let repeated = chosen(&|file, it| it.has_failure() || (is_edited(file) && it.trouble.is_none()));
        let second = lab.run(&mixed, &repeated, "old tests on the new code, again")?;
        let suspects = chosen(&|_, it| it.has_failure() || it.doubt() == Some(Doubt::DidNotLoad));
        let before = lab.run(&change.before, &suspects, "old tests on the old code")?;

        let mut runs = Runs { first, second, before, after: Results::new() };
        let proofs = self.proofs(&runs);
        let broken = proofs.iter().filter(|test| test.outcome == Outcome::Masked);
        let successors: BTreeSet<String> = broken.flat_map(|test| self.successors(&test.path, &test.title)).collect();
        runs.after = lab.run(&change.after, &successors, "new tests on the new code")?;
        Ok(self.proofs(&runs))
    }

    fn edits_of<'e>(&'e self, file: &'e str, title: &'e [String]) -> impl Iterator<Item = &'e Edit> {
        self.edits.iter().filter(move |edit| edit.is(Side::Before, file, title))
    }

    /// The files in which a test may stand after the change.
    fn successors(&self, file: &str, title: &[String]) -> BTreeSet<String> {
        let renamed = self.sides.change.file(file).map(|file| file.path()).filter(|it| self.sides.is_test_file(it));
        let moved = self.edits_of(file, title).filter_map(|edit| Some(edit.after.as_ref()?.path.as_str()));
        let files = moved.filter(|it| self.sides.is_test_file(it)).chain([renamed.unwrap_or(file)]);
        files.map(str::to_owned).collect()
    }

    fn proofs(&self, runs: &Runs) -> Vec<TestProof> {
        let mut proofs = Vec::new();
        for (file, result) in &runs.first {
            let ran = result.tests.iter().filter(|(_, tally)| tally.passed + tally.failed > 0);
            proofs.extend(ran.clone().map(|(title, tally)| self.of_test(runs, file, title, tally)));
            if let Some((doubt, output)) = &result.trouble {
                proofs.push(self.of_troubled_file(runs, file, *doubt, output));
                continue;
            }
            let has_run = |edit: &&Edit| ran.clone().any(|(title, _)| edit.is(Side::Before, file, title));
            let unseen = self.edits_of(file, &[]).filter(|edit| !has_run(edit)).filter_map(|edit| edit.before.as_ref());
            proofs.extend(unseen.map(|place| TestProof::doubtful(file, &place.title, Doubt::DidNotRun, "")));
        }
        for proof in &mut proofs {
            proof.edited = self.edits_of(&proof.path, &proof.title).next().is_some();
        }
        proofs
    }

    fn of_troubled_file(&self, runs: &Runs, file: &str, doubt: Doubt, output: &str) -> TestProof {
        let earlier = runs.before.get(file).filter(|earlier| earlier.doubt() == Some(Doubt::DidNotLoad));
        match earlier.and_then(|earlier| earlier.trouble.as_ref()) {
            Some((_, output)) => TestProof::doubtful(file, &[], Doubt::NeverLoaded, output),
            None if doubt == Doubt::DidNotLoad && self.went_with_its_feature(file, &[]) => {
                TestProof::new(file, &[], Outcome::RemovedWithFeature, "")
            }
            None => TestProof::doubtful(file, &[], doubt, output),
        }
    }

    fn went_with_its_feature(&self, file: &str, title: &[String]) -> bool {
        let mut edits = self.edits_of(file, title).peekable();
        edits.peek().is_some() && edits.all(|edit| edit.removed_with_feature)
    }

    /// Where the file's other edited tests stood, except those around or inside this one.
    fn lines_of_others<'e>(&'e self, file: &'e str, title: &'e [String]) -> Vec<&'e Range<u32>> {
        let own: Vec<&Range<u32>> =
            self.edits_of(file, title).flat_map(|edit| &edit.before).map(|it| &it.lines).collect();
        let is_apart = |lines: &&Range<u32>| own.iter().all(|own| own.end <= lines.start || lines.end <= own.start);
        self.edits_of(file, &[]).flat_map(|edit| &edit.before).map(|it| &it.lines).filter(is_apart).collect()
    }

    fn of_test(&self, runs: &Runs, file: &str, title: &[String], tally: &Tally) -> TestProof {
        let is = |outcome| TestProof::new(file, title, outcome, &tally.output);
        let unknown = |doubt| TestProof::doubtful(file, title, doubt, &tally.output);
        let in_run = |results: &'_ Results| results.get(file).map(|result| result.tests.get(title).cloned());
        if let Some(again) = in_run(&runs.second).filter(|it| it.as_ref().is_none_or(|it| it.failed != tally.failed)) {
            let output = again.filter(|_| tally.failed == 0).map_or(tally.output.clone(), |again| again.output);
            return TestProof::doubtful(file, title, Doubt::Unsteady, &output);
        }
        if tally.failed == 0 {
            return is(Outcome::Harmless);
        }
        let lost_its_subject =
            || tally.doubt.is_some() || lost_names::are_used_by(file, &self.lines_of_others(file, title), self.sides);
        if self.went_with_its_feature(file, title) && lost_its_subject() {
            return TestProof::new(file, title, Outcome::RemovedWithFeature, "");
        }
        let earlier = in_run(&runs.before).flatten().filter(|earlier| earlier.passed + earlier.failed > 0);
        match (tally.doubt, earlier) {
            (Some(Doubt::DidNotLoad), Some(Tally { doubt: Some(Doubt::DidNotLoad), .. })) => {
                unknown(Doubt::NeverLoaded)
            }
            (Some(doubt), _) => unknown(doubt),
            (_, None | Some(Tally { doubt: Some(_), .. })) => unknown(Doubt::NoEarlierResult),
            (_, Some(earlier)) if earlier.failed >= tally.failed => is(Outcome::AlreadyFailing),
            // One exit status cannot set apart a test that went with its feature.
            _ if title.is_empty()
                && self.edits_of(file, title).any(|edit| edit.removed_with_feature)
                && lost_its_subject() =>
            {
                unknown(Doubt::NotByTest)
            }
            (_, Some(earlier)) => match self.fails_after(runs, file, title, tally) {
                Some(true) => TestProof::new(file, title, Outcome::StillFailing, tally.new_failure(&earlier)),
                Some(false) => TestProof::new(file, title, Outcome::Masked, tally.new_failure(&earlier)),
                None => unknown(Doubt::NoLaterResult),
            },
        }
    }

    /// Whether the test fails as the change left it, under its old title or its new one. `None` if that is unknown.
    fn fails_after(&self, runs: &Runs, file: &str, title: &[String], tally: &Tally) -> Option<bool> {
        let retitled: Vec<&Edit> = (self.edits_of(file, title))
            .filter(|edit| edit.after.as_ref().map(|it| &it.title) != edit.before.as_ref().map(|it| &it.title))
            .collect();
        let (mut failures, mut is_known) = (0, true);
        for successor in self.successors(file, title) {
            let Some(result) = runs.after.get(&successor) else { continue };
            is_known &= result.doubt().is_none_or(|doubt| doubt == Doubt::DidNotRun);
            let is_it =
                |later: &[String]| later == title || retitled.iter().any(|it| it.is(Side::After, &successor, later));
            failures += result.tests.iter().filter(|(later, _)| is_it(later)).map(|(_, it)| it.failed).sum::<u32>();
        }
        let fails = failures >= tally.failed;
        (fails || is_known).then_some(fails)
    }
}
