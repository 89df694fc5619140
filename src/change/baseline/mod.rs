//! The state that an agent's work is measured from.
//!
//! A baseline is the working tree at one moment. When other people's work arrives later, it is laid over the
//! baseline too, so that the difference to the working tree stays the agent's work and only that.

mod anchor;
mod carry;
mod snapshot;
mod steps;

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

pub use anchor::Anchor;

use super::{Change, Repo, State};
use carry::{Conflicts, carry};
use steps::Steps;

const LABEL: &str = "the agent's changes";

#[derive(Clone)]
pub struct Baseline {
    pub anchor: Anchor,
    /// `None` where only the commit is known, so all that is uncommitted counts as work.
    pub files: Option<State>,
}

/// What was done since a baseline.
pub struct Work {
    /// Where `HEAD` is now.
    pub anchor: Anchor,
    pub change: Change,
    /// The same for each branch, by name, that was committed to and then left.
    pub on_other_branches: Vec<(String, Change)>,
}

impl Baseline {
    /// The working tree as it is.
    pub fn now(repo: &Repo) -> Result<Self> {
        Ok(Self { anchor: Anchor::now(repo)?, files: Some(repo.files_on_disk(None)?) })
    }

    pub fn committed(anchor: Anchor) -> Self {
        Self { anchor, files: None }
    }

    /// Its files, with nothing that has arrived since. The working tree is not read.
    pub fn state(&self, repo: &Repo) -> Result<State> {
        self.files.clone().map_or_else(|| self.anchor.commit_state(repo), Ok)
    }

    pub fn work(&self, repo: &Repo) -> Result<Work> {
        let anchor = Anchor::now(repo)?;
        let start = self.state(repo)?;
        let on_disk = repo.working_tree_since(&start)?;
        let origin = self.anchor.state(repo, self.files.as_ref().unwrap_or(&on_disk))?;
        let files = self.files.as_ref().unwrap_or(&origin);
        let steps = Steps::between(repo, &self.anchor, &anchor)?;
        if !steps.any_arrived() && anchor.has_same_incoming(&self.anchor) {
            let change = Change::between(files.clone(), on_disk, LABEL.to_owned())?;
            return Ok(Work { anchor, change, on_other_branches: Vec::new() });
        }
        // Take the agent's commits out of what is checked out, then put the user's uncommitted edits back in.
        let change = |others: State, after: State| {
            let before = carry(&others, &origin, files, Conflicts::Nearest(&after))?;
            Change::between(before, after, LABEL.to_owned())
        };
        let mut on_other_branches = Vec::new();
        for (branch, tip, without) in steps.left_behind()? {
            on_other_branches.push((branch, change(without, tip)?));
        }
        let others = steps.undo(anchor.state(repo, &on_disk)?)?;
        Ok(Work { anchor, change: change(others, on_disk)?, on_other_branches })
    }

    /// This baseline with what the user did between `left` and `now`, while some of the agent's work stays open.
    /// If the user `was_told` of that work, then committing a file settles it.
    pub fn with_users_work(&self, left: &Self, now: &Self, was_told: bool, repo: &Repo) -> Result<Self> {
        let on_disk = now.state(repo)?;
        let mut files = carry(&self.state(repo)?, &left.state(repo)?, &on_disk, Conflicts::TakeNew)?;
        if was_told {
            let committed = left.anchor.commit_state(repo)?.differences(&now.anchor.commit_state(repo)?)?;
            files = files.with(committed.iter().map(|file| (file.path().to_owned(), on_disk.file(file.path()))));
        }
        Ok(Self { anchor: now.anchor.clone(), files: Some(files) })
    }
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.changes().all(|change| change.files.is_empty())
    }

    /// The same for the same edits, whether or not they are committed.
    pub fn digest(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for file in self.changes().flat_map(|change| &change.files) {
            let after = file.after.as_ref().map(|version| (version.mode, version.quick_digest()));
            hasher.update(format!("{:?}", (file.old_path(), file.path(), after)).as_bytes());
        }
        hasher.digest()
    }

    /// The baseline from which this work is still to be judged.
    pub fn start(&self) -> Baseline {
        Baseline { anchor: self.anchor.clone(), files: Some(self.change.before.clone()) }
    }

    /// The baseline that has this work behind it.
    pub fn end(&self) -> Baseline {
        Baseline { anchor: self.anchor.clone(), files: Some(self.change.after.clone()) }
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        std::iter::once(&self.change).chain(self.on_other_branches.iter().map(|(_, change)| change))
    }
}
