//! Runs test files on any state of the repository, in one scratch copy.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use anyhow::{Context, Result};

use super::batch::{self, Batch};
use super::call::Caller;
use super::command::TestCommand;
use super::proof::{Doubt, Outcome, TestProof};
use super::results::{FileResult, Results};
use super::scratch::Scratch;
use super::sides::Sides;
use super::table::Selects;
use crate::change::{State, path};

/// When a call of more files than this fails as a whole, they are not tried one by one.
const MAX_TRIED_ALONE: usize = 12;

pub struct Lab {
    pub caller: Caller,
    commands: Vec<TestCommand>,
    /// Every file that will be asked for.
    files: Vec<String>,
    /// The files that had one exit status between them.
    shared: BTreeSet<String>,
    prepares: bool,
    _cargo_lock: Option<File>,
}

impl Lab {
    pub fn new(caller: Caller, commands: Vec<TestCommand>, files: &[String]) -> Result<Self> {
        let uses_cargo = commands.iter().filter_map(|it| it.runner).any(|runner| runner.selects == Selects::Target);
        let _cargo_lock = uses_cargo.then(|| lock_cargo_target(&caller.scratch)).transpose()?;
        Ok(Self { caller, commands, files: files.to_vec(), shared: BTreeSet::new(), prepares: false, _cargo_lock })
    }

    /// From now on the tests get the build output that is still current, and the steps that their script has before
    /// them. Returns whether that is anything new.
    pub fn start_preparing(&mut self, sides: &Sides) -> Result<bool> {
        let is_current = |output: &str| !sides.changed_code().any(|file| path::is_within(file, path::folder(output)));
        let brought = self.caller.scratch.bring_build_output(is_current)?;
        self.prepares = true;
        Ok(brought || self.commands.iter().any(|command| !command.preparation.is_empty()))
    }

    /// A result for each of `files`. `purpose` is shown while they run.
    pub fn run(&mut self, state: &State, files: &BTreeSet<String>, purpose: &str) -> Result<Results> {
        let mut results = Results::new();
        if files.is_empty() {
            return Ok(results);
        }
        self.caller.scratch.show(state)?;
        self.caller.purpose = purpose.to_owned();
        let mut offers: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for file in files {
            let commands = self.candidates(file, state);
            let doubt =
                if commands.is_empty() && state.file(file).is_some() { Doubt::NoCommand } else { Doubt::DidNotRun };
            results.insert(file.clone(), FileResult::troubled(doubt, ""));
            offers.insert(file, commands);
        }
        // A file that one command does not collect is offered to the next.
        while !offers.is_empty() {
            let mut taken: BTreeMap<usize, Vec<String>> = BTreeMap::new();
            offers.retain(|file, commands| {
                let next = commands.pop().filter(|_| results[*file].doubt() == Some(Doubt::DidNotRun));
                next.inspect(|command| taken.entry(*command).or_default().push((*file).clone())).is_some()
            });
            for (command, files) in taken {
                let mut found = self.run_command(&self.commands[command], state, &files)?;
                results.extend(files.iter().filter_map(|file| found.remove_entry(file)));
            }
        }
        let shared = results.iter().filter(|(_, result)| result.shared && result.trouble.is_none());
        self.shared.extend(shared.map(|(file, _)| file.clone()));
        Ok(results)
    }

    /// One exit status for several files is one result. It is kept for a file whose tests were edited.
    pub fn merge_shared(&self, tests: &mut Vec<TestProof>) {
        let is_shared = |test: &TestProof| test.title.is_empty() && self.shared.contains(&test.path);
        let mut shared: Vec<TestProof> = tests.extract_if(.., |test| is_shared(test)).collect();
        // The failure may be that of a test which went with its feature.
        if shared.iter().any(|test| test.outcome == Outcome::RemovedWithFeature) {
            shared.retain(|test| test.outcome == Outcome::RemovedWithFeature || test.edited);
        }
        tests.extend(shared.into_iter().min_by_key(|test| Reverse((test.outcome, test.edited))));
    }

    /// The commands that may run `file`, the best last.
    fn candidates(&self, file: &str, state: &State) -> Vec<usize> {
        let text = state.read(file);
        let fit = |(index, command): (usize, &TestCommand)| {
            Some((command.fit(file, text.as_deref().unwrap_or_default())?, Reverse(index)))
        };
        let mut fits: Vec<_> = self.commands.iter().enumerate().filter_map(fit).collect();
        // An exit status does not say that the file ran, so it is the last resort.
        let is_read_by_test = |index: usize| self.commands[index].runner.is_some();
        let has_runner = fits.iter().any(|(_, Reverse(index))| is_read_by_test(*index));
        fits.retain(|(_, Reverse(index))| {
            is_read_by_test(*index) == has_runner && (text.is_some() || self.commands[*index].runs_everything())
        });
        fits.sort();
        fits.into_iter().map(|(_, Reverse(index))| index).collect()
    }

    fn run_command(&self, command: &TestCommand, state: &State, files: &[String]) -> Result<Results> {
        let preparation = command.preparation.iter().filter(|_| self.prepares);
        for step in command.written_first.iter().chain(preparation) {
            if let Some(failure) = self.caller.prepare(step)? {
                return Ok(files.iter().map(|file| (file.clone(), failure.clone())).collect());
            }
        }
        // A report must be read against the same files each time.
        let every: BTreeSet<&String> = self.files.iter().filter(|_| command.runs_everything()).chain(files).collect();
        let divide = |files: &[String]| batch::divide(command, files, state, self.caller.scratch.root());
        let mut pending: Vec<Batch> = divide(&every.into_iter().cloned().collect::<Vec<_>>());
        let mut results = Results::new();
        while let Some(batch) = pending.pop() {
            let found = self.caller.call(command, &batch, state)?;
            // Mocha and Playwright run no file when one does not load.
            let by_file = command.runner.is_some_and(|it| matches!(it.selects, Selects::Files | Selects::Pattern));
            let none_loaded = found.values().all(|file| file.doubt() == Some(Doubt::DidNotLoad) && file.shared);
            if by_file && none_loaded && (2..=MAX_TRIED_ALONE).contains(&batch.files.len()) {
                pending.extend(batch.files.chunks(1).flat_map(divide));
            } else {
                results.extend(found);
            }
        }
        Ok(results)
    }
}

/// Cargo trusts a build that is newer than its source, so two runs must not take turns in one target folder.
fn lock_cargo_target(scratch: &Scratch) -> Result<File> {
    let folder = scratch.cargo_target();
    let lock = std::fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("unhush.lock")));
    let held = lock.and_then(|lock| lock.lock().map(|()| lock));
    held.with_context(|| format!("cannot use {} for Cargo's builds. Check that it can be written", folder.display()))
}
