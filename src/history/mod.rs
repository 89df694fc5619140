//! Judges many commits, each on its own. A clean commit leaves nothing behind but a count.

mod since;
mod standing;
mod totals;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;

pub use since::parse_since;
pub use standing::Place;
pub use totals::{AuthorTotal, RuleTotal, Tally, Totals};

use crate::change::log::{Commit, CommitId, Log, Reader};
use crate::change::{Change, Repo};
use crate::config::Governing;
use crate::finding::{FailOn, Finding, Verdict};
use crate::judge::judge;

/// What whoever runs unhush asked for, the same for every commit.
pub struct Terms<'a> {
    /// Findings are reported only under these paths.
    pub paths: Vec<String>,
    pub governing: &'a (dyn Fn(&Change) -> Result<Governing> + Sync),
}

/// A commit with findings or unjudged files.
pub struct Flagged {
    pub commit: Commit,
    pub verdict: Verdict,
    /// For each finding, where it still stands at the tip.
    pub standing: Vec<Option<Place>>,
}

/// A commit that could not be judged.
pub struct Failure {
    pub id: CommitId,
    pub subject: String,
    pub why: String,
}

pub struct History {
    /// The commits that were asked for, in words.
    pub label: String,
    pub tip: CommitId,
    /// How many merge commits were left out.
    pub merges: usize,
    /// Newest first.
    pub flagged: Vec<Flagged>,
    pub failures: Vec<Failure>,
    pub totals: Totals,
}

impl Flagged {
    pub fn findings(&self) -> impl Iterator<Item = (&Finding, Option<&Place>)> {
        self.verdict.findings.iter().zip(self.standing.iter().map(Option::as_ref))
    }
}

impl History {
    pub fn of(repo: &Repo, log: &Log, label: String, terms: &Terms, progress: &ProgressBar) -> Result<Self> {
        let (next, totals) = (AtomicUsize::new(0), std::sync::Mutex::new(Totals::default()));
        // One loop a thread, not one job a commit: a thread that waits inside a commit must not start another.
        let parts = rayon::broadcast(|_| {
            let reader = repo.reader();
            let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let commits = indexes.map_while(|index| Some((index, *log.commits.get(index)?)));
            let kept = commits.filter_map(|(index, id)| {
                let outcome = judge_commit(repo, &reader, id, terms);
                progress.inc(1);
                if let Ok((commit, verdict)) = &outcome {
                    totals.lock().unwrap_or_else(std::sync::PoisonError::into_inner).add(commit, verdict);
                    if verdict.findings.is_empty() && verdict.unchecked.is_empty() {
                        return None;
                    }
                }
                Some((index, outcome))
            });
            kept.collect::<Vec<_>>()
        });
        let mut outcomes: Vec<_> = parts.into_iter().flatten().collect();
        outcomes.sort_by_key(|(index, _)| *index);

        let totals = totals.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
        let mut history = Self { label, tip: log.tip, merges: log.merges, flagged: vec![], failures: vec![], totals };
        for (_, outcome) in outcomes {
            match outcome {
                Ok((commit, verdict)) => {
                    let standing = vec![None; verdict.findings.len()];
                    history.flagged.push(Flagged { commit, verdict, standing });
                }
                Err(failure) => history.failures.push(failure),
            }
        }
        progress.set_message("following findings to the tip");
        history.failures.extend(standing::mark(repo, &mut history.flagged, &repo.files_at(Some(log.tip))?, terms));
        Ok(history)
    }

    pub fn fails(&self, fail_on: FailOn) -> bool {
        self.flagged.iter().any(|flagged| flagged.verdict.fails(fail_on))
    }

    /// How many findings still stand at the tip.
    pub fn standing(&self) -> usize {
        self.flagged.iter().flat_map(|flagged| &flagged.standing).flatten().count()
    }
}

fn judge_commit(repo: &Repo, reader: &Reader, id: CommitId, terms: &Terms) -> Result<(Commit, Verdict), Failure> {
    let failure =
        |subject: &str, error: anyhow::Error| Failure { id, subject: subject.into(), why: format!("{error:#}") };
    let commit = reader.commit(id).map_err(|error| failure("", error))?;
    let verdict = contained(|| {
        let change = repo.change_of(id)?.within(terms.paths.clone());
        judge(&change, &(terms.governing)(&change)?)
    });
    let verdict = verdict.map_err(|error| failure(&commit.subject, error))?;
    Ok((commit, verdict))
}

/// Keeps a fault in one commit from stopping the others.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("unhush crashed on it. Please report this")))
}
