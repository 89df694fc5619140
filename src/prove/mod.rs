//! Runs the tests from one side of a change on the code from the other.
//!
//! `sides` and `affected` choose the files, `command` finds how to run them, `lab` runs them in a `scratch` copy,
//! and `old_tests` or `new_tests` says what the results mean.

mod affected;
mod batch;
mod call;
mod cargo;
mod command;
mod edits;
mod findings;
mod lab;
mod lost_names;
mod new_tests;
mod old_tests;
mod proof;
pub mod report;
mod reports;
mod results;
mod scratch;
mod script;
mod sides;
mod table;
mod titles;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};

pub use proof::{Doubt, Outcome, Proof, TestProof};

use crate::change::{Change, Side};
use crate::config::{FILE_NAME, Governing};
use crate::finding::Verdict;
use crate::verify::{DEFAULT_TIMEOUT, Progress};
use call::Caller;
use edits::Edit;
use lab::Lab;
use new_tests::NewTests;
use old_tests::OldTests;
use scratch::Scratch;
use sides::Sides;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The test command, in place of the configured one.
    pub run: Option<String>,
    /// Run the new tests on the old code, not the old tests on the new.
    pub new_tests: bool,
    pub progress: Progress,
}

/// Runs the tests that `change` touches, and adds what that shows to its `verdict`.
pub fn prove(change: &Change, governing: &Governing, verdict: &mut Verdict, options: &Options) -> Result<Proof> {
    let config = &governing.config;
    let mut sides = Sides::new(change, config);
    sides.find_set_up_files();
    let (sides, edits) = (&sides, &edits::of(change, config));
    let (old, new) = (OldTests { sides, edits }, NewTests { sides, edits });
    let (side, files) =
        if options.new_tests { (Side::After, new.files()) } else { (Side::Before, affected::test_files(sides)) };

    let mut proof = Proof::default();
    if !files.is_empty() {
        let listed: Vec<String> = files.iter().cloned().collect();
        let commands = command::find(options.run.as_deref(), config, &change.before, &listed);
        if commands.is_empty() {
            bail!("no test command was found. Pass --run COMMAND, or set `run` under [prove] in {FILE_NAME}");
        }
        let timeout = Duration::from_secs(config.prove.timeout.unwrap_or(DEFAULT_TIMEOUT));
        let mut lab = Lab::new(Caller::new(Scratch::new(change)?, timeout, options.progress), commands, &listed)?;
        let run = |lab: &mut Lab, files: &_| if options.new_tests { new.run(lab, files) } else { old.run(lab, files) };
        proof.tests = run(&mut lab, &files)?;
        let stuck = stuck_files(&proof.tests, &lab);
        if !stuck.is_empty() && lab.start_preparing(sides)? {
            let mut again = run(&mut lab, &stuck)?;
            let told = again.iter().filter(|test| test.why != Some(Doubt::NeverLoaded));
            let improved: BTreeSet<String> = told.map(|test| test.path.clone()).collect();
            again.retain(|test| improved.contains(&test.path));
            proof.tests.retain(|test| !improved.contains(&test.path));
            proof.tests.append(&mut again);
        }
        if !stuck_files(&proof.tests, &lab).is_empty() {
            verdict.notes.extend(lab.caller.scratch.left_out.iter().flat_map(scratch::LeftOut::notes));
        }
        proof.commands = lab.caller.commands.take();
        proof.seconds = lab.caller.time.get().as_millis() as f64 / 1000.0;
        lab.merge_shared(&mut proof.tests);
    }
    proof.tests.extend(inseparable(sides, edits, side));
    proof.tests.sort_by(|a, b| (&a.path, &a.title).cmp(&(&b.path, &b.title)));
    change.ensure_all_read()?;
    findings::add(verdict, &mut proof.tests, sides, edits, governing);
    Ok(proof)
}

/// The files that may have failed only because the scratch copy lacks something.
fn stuck_files(tests: &[TestProof], lab: &Lab) -> BTreeSet<String> {
    let lacks_files = lab.caller.scratch.left_out.as_ref().is_some_and(|left_out| !left_out.notes().is_empty());
    let is_stuck = |test: &&TestProof| {
        test.why == Some(Doubt::NeverLoaded) || (lacks_files && test.outcome == Outcome::AlreadyFailing)
    };
    tests.iter().filter(is_stuck).map(|test| test.path.clone()).collect()
}

/// Tests written inside a source file cannot be put on another version of it.
fn inseparable(sides: &Sides, edits: &[Edit], side: Side) -> Vec<TestProof> {
    let wanted = edits.iter().filter(|edit| side == Side::Before || edit.before.is_none());
    let inline = wanted.filter_map(|edit| Some((edit, edit.place(side)?)));
    let inline = inline.filter(|(_, place)| !sides.belongs_to_tests(&place.path) && sides.change.covers(&place.path));
    let proof = |(edit, place): (&Edit, &edits::Place)| match edit.removed_with_feature {
        true => TestProof::new(&place.path, &place.title, Outcome::RemovedWithFeature, ""),
        false => TestProof::doubtful(&place.path, &place.title, Doubt::Inseparable, ""),
    };
    inline.map(|it| TestProof { edited: true, ..proof(it) }).collect()
}
