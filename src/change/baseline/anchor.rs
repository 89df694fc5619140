//! Where `HEAD` stood at one moment, and how far its log went.

use anyhow::{Context, Result};
use git2::{Commit, ErrorCode, Oid, RepositoryState};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::carry::{Conflicts, carry};
use crate::change::{Repo, State};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    /// `None` before the first commit.
    head: Option<String>,
    /// What an unfinished merge or rebase is bringing in.
    incoming: Vec<Incoming>,
    log_length: usize,
    /// Names the last entry of the log, since git drops old ones.
    log_mark: u64,
}

/// The difference between two commits. With no `from`, it is all of `to`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Incoming {
    from: Option<String>,
    to: String,
}

/// One entry of the log of `HEAD`.
pub(super) struct Move {
    pub from: Option<Oid>,
    pub to: Option<Oid>,
    /// Git's words before the colon, such as `commit (amend)`.
    pub action: String,
    seconds: i64,
}

impl Anchor {
    pub fn now(repo: &Repo) -> Result<Self> {
        let head = match repo.git()?.refname_to_id("HEAD") {
            Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => None,
            head => Some(head.context("cannot read HEAD")?),
        };
        Ok(Self { incoming: unfinished(repo, head)?, ..Self::after(head, &Move::all(repo)?) })
    }

    /// Where `HEAD` stood at a time, or where it started if the worktree is younger than that.
    pub fn at_time(repo: &Repo, seconds: i64) -> Result<Self> {
        let moves = Move::all(repo)?;
        match moves.iter().position(|step| step.seconds >= seconds && step.from.is_some()) {
            Some(first) => Ok(Self::after(moves[first].from, &moves[..first])),
            None => Self::now(repo),
        }
    }

    /// Fails if git has dropped its commit.
    pub fn commit_state(&self, repo: &Repo) -> Result<State> {
        state_of(repo, self.head.as_deref())
    }

    /// Its commit with all that is incoming. Conflicts are settled as they are in `outcome`.
    pub(super) fn state(&self, repo: &Repo, outcome: &State) -> Result<State> {
        Incoming::apply(&self.incoming, self.commit_state(repo)?, outcome)
    }

    pub(super) fn has_same_incoming(&self, other: &Self) -> bool {
        self.incoming == other.incoming
    }

    pub(super) fn has_same_log(&self, other: &Self) -> bool {
        (&self.head, self.log_length, self.log_mark) == (&other.head, other.log_length, other.log_mark)
    }

    pub(super) fn head(&self, repo: &Repo) -> Result<Option<Oid>> {
        self.head.as_deref().map(|id| Ok(repo.commit(id)?.id())).transpose()
    }

    /// How many of `moves` came before this moment. `None` if the log no longer tells.
    pub(super) fn position_in(&self, moves: &[Move]) -> Option<usize> {
        let candidates = &moves[..self.log_length.min(moves.len())];
        let found = candidates.iter().rposition(|step| step.mark() == self.log_mark);
        found.map(|last| last + 1).or((self.log_length == 0).then_some(0))
    }

    fn after(head: Option<Oid>, moves: &[Move]) -> Self {
        let (log_length, log_mark) = (moves.len(), moves.last().map_or(0, Move::mark));
        Self { head: head.map(|id| id.to_string()), incoming: Vec::new(), log_length, log_mark }
    }
}

impl Incoming {
    pub fn of_merge(repo: &Repo, ours: Option<Oid>, theirs: Oid) -> Result<Self> {
        let git = repo.git()?;
        let from = ours.and_then(|ours| git.merge_base(ours, theirs).ok());
        Ok(Self { from: from.map(|id| id.to_string()), to: theirs.to_string() })
    }

    pub fn of_replay(commit: &Commit) -> Self {
        Self { from: commit.parent_ids().next().map(|id| id.to_string()), to: commit.id().to_string() }
    }

    pub fn apply(all: &[Self], onto: State, outcome: &State) -> Result<State> {
        let repo = outcome.repo();
        all.iter().try_fold(onto, |onto, Self { from, to }| {
            carry(&onto, &state_of(repo, from.as_deref())?, &repo.state_at(to)?, Conflicts::Nearest(outcome))
        })
    }
}

impl Move {
    /// Oldest first.
    pub fn all(repo: &Repo) -> Result<Vec<Self>> {
        let git = repo.git()?;
        // libgit2 would create a missing log.
        if !git.reference_has_log("HEAD").unwrap_or(false) {
            return Ok(Vec::new());
        }
        let commit = |id: Oid| (!id.is_zero()).then_some(id);
        let log = git.reflog("HEAD").context("cannot read the log of HEAD")?;
        let moves = log.iter().rev().map(|entry| {
            let action = entry.message_bytes().unwrap_or_default().split(|byte| *byte == b':').next();
            Self {
                from: commit(entry.id_old()),
                to: commit(entry.id_new()),
                action: String::from_utf8_lossy(action.unwrap_or_default()).into_owned(),
                seconds: entry.committer().when().seconds(),
            }
        });
        Ok(moves.collect())
    }

    /// A move that the log does not hold.
    pub fn unexplained(from: Option<Oid>, to: Option<Oid>) -> Self {
        Self { from, to, action: String::new(), seconds: 0 }
    }

    fn mark(&self) -> u64 {
        let [from, to] = [self.from, self.to].map(|id| id.map(|id| id.to_string()).unwrap_or_default());
        xxh3_64(format!("{from} {to} {} {}", self.seconds, self.action).as_bytes())
    }
}

fn unfinished(repo: &Repo, head: Option<Oid>) -> Result<Vec<Incoming>> {
    // Git keeps this one as a file whatever holds the other refs, since it can list several commits.
    if let Ok(merging) = std::fs::read_to_string(repo.git_dir().join("MERGE_HEAD")) {
        return merging.lines().map(|id| Incoming::of_merge(repo, head, repo.commit(id)?.id())).collect();
    }
    let is_rebasing = matches!(
        repo.git()?.state(),
        RepositoryState::Rebase | RepositoryState::RebaseInteractive | RepositoryState::RebaseMerge
    );
    let replaying = is_rebasing.then(|| repo.commit("REBASE_HEAD").ok()).flatten();
    Ok(replaying.iter().map(Incoming::of_replay).collect())
}

pub(super) fn state_of(repo: &Repo, commit: Option<impl ToString>) -> Result<State> {
    commit.map_or_else(|| Ok(State::new(repo, None)), |id| repo.state_at(&id.to_string()))
}
