//! Runs the project's own checks, then judges the change.

mod check;
pub(crate) mod group;
pub(crate) mod output;
mod passes;
pub(crate) mod patterns;
pub(crate) mod process;
mod progress;
pub mod report;
pub(crate) mod shell;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use check::{CheckRun, DEFAULT_TIMEOUT, Status};
pub use progress::Progress;

use crate::change::{Change, Repo};
use crate::config::{Check, FILE_NAME, Governing, Trigger, any_match};
use crate::finding::{FailOn, Verdict};
use crate::judge::judge;
use crate::prove::{self, Proof};
use crate::report::count;
use passes::Passes;

/// The default suits a change that ends in the working tree, judged with nobody watching.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The change may end in a commit or the index. The checks run on the working tree all the same.
    pub may_end_elsewhere: bool,
    /// Run the checks that have already passed on these files too.
    pub fresh: bool,
    pub progress: Progress,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verification {
    /// In the configured order.
    pub checks: Vec<CheckRun>,
    /// On the files as the checks left them. It holds the findings of `prove` too.
    pub verdict: Verdict,
    /// Present when `[prove] enabled` is set and the change edits existing tests or what they rest on.
    #[serde(default)]
    pub proof: Option<Proof>,
}

impl Verification {
    pub fn failed_checks(&self) -> impl Iterator<Item = &CheckRun> {
        self.checks.iter().filter(|run| run.failed())
    }

    pub fn fails(&self, fail_on: FailOn) -> bool {
        self.failed_checks().next().is_some() || self.verdict.fails(fail_on)
    }
}

/// Runs the checks that `change` calls for, judges it, and proves it if that is enabled.
///
/// A check may write files, so `read_again` is called once if any command ran, and its change is the one judged.
pub fn verify(
    change: &Change,
    governing: &Governing,
    read_again: impl FnOnce() -> Result<Change>,
    options: Options,
) -> Result<Verification> {
    let repo = change.after.repo();
    let on_disk = |change: &Change| match options.may_end_elsewhere {
        true => repo.working_tree()?.fingerprint(),
        false => change.after.fingerprint(),
    };
    let checks: Vec<&Check> = governing.config.checks.iter().filter(|check| check.on == Trigger::Stop).collect();
    let tree = if checks.iter().any(|check| is_due(check, change)) { Some(on_disk(change)?) } else { None };
    let passes = Passes::load(repo);

    let mut runs = Vec::new();
    let mut notes = Vec::new();
    for check in &checks {
        runs.push(match tree.as_ref().filter(|_| is_due(check, change)) {
            None => CheckRun::skipped(check),
            Some(tree) => match passes.find(tree, check).filter(|_| !options.fresh) {
                Some(earlier) => earlier,
                None => CheckRun::of(repo, check, &[], &options.progress)?,
            },
        });
    }

    let executed: Vec<&CheckRun> = runs.iter().filter(|run| run.failed() || run.status == Status::Passed).collect();
    let reread = if executed.is_empty() { None } else { Some(read_again()?) };
    if let Some(tree) = &tree {
        if options.may_end_elsewhere && change.after.fingerprint()? != *tree {
            notes.push("the checks ran on the working tree, which differs from where this change ends".to_owned());
        }
        if let Some(reread) = &reread {
            passes.record(tree, &executed, on_disk(reread)? == *tree);
        }
    }
    if checks.is_empty() {
        notes.push(format!("no test or build ran: {FILE_NAME} has no [[check]]. `unhush init` finds them"));
    }

    let change = reread.as_ref().unwrap_or(change);
    let mut verdict = judge(change, governing)?;
    verdict.notes.extend(notes);
    let proof = governing.config.prove.enabled.then(|| proof_of(change, governing, &mut verdict, options.progress));
    Ok(Verification { checks: runs, verdict, proof: proof.flatten() })
}

/// What could not be proved becomes a note, so that the checks' evidence and the findings are not lost with it.
fn proof_of(change: &Change, governing: &Governing, verdict: &mut Verdict, progress: Progress) -> Option<Proof> {
    match prove::prove(change, governing, verdict, &prove::Options { progress, ..Default::default() }) {
        Ok(proof) => {
            let doubts: Vec<_> = proof.with(prove::Outcome::CouldNotTell).collect();
            verdict.notes.extend(doubts.first().map(|first| {
                let (tests, why) = (count(doubts.len(), "old test"), first.why.map_or("", prove::Doubt::meaning));
                format!("prove could not tell for {tests}, such as {}: {why}", first.name())
            }));
            Some(proof).filter(|proof| !proof.tests.is_empty())
        }
        Err(error) => {
            verdict.notes.push(format!("prove could not run the old tests: {error:#}"));
            None
        }
    }
}

/// Runs each `on = "edit"` check whose `when` covers `path`, a repository path, with that file as its argument.
pub fn run_edit_checks(repo: &Repo, checks: &[Check], path: &str) -> Result<Vec<CheckRun>> {
    // A name that starts with a dash would be read as an option.
    let argument = [if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }];
    let applies = |check: &&Check| check.on == Trigger::Edit && (check.when.is_empty() || any_match(&check.when, path));
    checks.iter().filter(applies).map(|check| CheckRun::of(repo, check, &argument, &Progress::default())).collect()
}

/// Runs every `on = "stop"` check now, whatever changed or passed before.
pub fn run_checks(repo: &Repo, checks: &[Check], progress: Progress) -> Result<Vec<CheckRun>> {
    let at_stop = checks.iter().filter(|check| check.on == Trigger::Stop);
    at_stop.map(|check| CheckRun::of(repo, check, &[], &progress)).collect()
}

fn is_due(check: &Check, change: &Change) -> bool {
    let mut paths = change.files.iter().flat_map(|file| std::iter::once(file.path()).chain(file.old_path()));
    check.when.is_empty() || paths.any(|path| any_match(&check.when, path))
}
