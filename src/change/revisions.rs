//! Turns what the user asked to judge into two states.

use anyhow::{Context, Result, anyhow, bail};
use git2::{Commit, ErrorCode, Oid};

use super::{Change, Repo, State};

#[derive(Clone, Debug)]
pub enum Source {
    /// Everything uncommitted, untracked files too.
    Uncommitted,
    Staged,
    /// From the merge base with this revision to the working tree.
    Base(String),
    /// One commit, `A..B` or `A...B`.
    Revisions(String),
}

pub(super) const FETCH_ADVICE: &str =
    "In a shallow or partial clone, fetch the history first (`git fetch --unshallow`, or `fetch-depth: 0` in CI)";

impl Repo {
    pub fn change(&self, source: &Source) -> Result<Change> {
        match source {
            Source::Uncommitted => self.work_since(self.head()?, "uncommitted changes".into()),
            Source::Staged => Change::between(self.head()?, self.staged()?, "staged changes".into()),
            Source::Base(base) => {
                let start = self.merge_base(base, "HEAD")?;
                let label = format!("{} (merge base with {base}) to the working tree", short(start.id()));
                self.work_since(self.state_of(&start), label)
            }
            Source::Revisions(text) => self.revisions(text),
        }
    }

    /// From `before` to the working tree.
    pub fn work_since(&self, before: State, label: String) -> Result<Change> {
        let after = self.working_tree_since(&before)?;
        Change::between(before, after, label)
    }

    /// The checked-out commit, or an empty state before the first commit.
    pub fn head(&self) -> Result<State> {
        match self.git()?.head() {
            Ok(head) => Ok(self.state_of(&head.peel_to_commit().context("cannot read HEAD")?)),
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(State::new(self, None)),
            Err(error) => Err(error).context("cannot read HEAD"),
        }
    }

    /// The files of one commit.
    pub fn state_at(&self, revision: &str) -> Result<State> {
        Ok(self.state_of(&self.commit(revision)?))
    }

    fn revisions(&self, text: &str) -> Result<Change> {
        fn or_head(revision: &str) -> &str {
            if revision.is_empty() { "HEAD" } else { revision }
        }
        let (before, after) = if let Some((from, to)) = text.split_once("...") {
            (self.merge_base(or_head(from), or_head(to))?, self.commit(or_head(to))?)
        } else if let Some((from, to)) = text.split_once("..") {
            (self.commit(or_head(from))?, self.commit(or_head(to))?)
        } else {
            return self.one_commit(&self.commit(text)?);
        };
        let label = format!("{}..{}", short(before.id()), short(after.id()));
        Change::between(self.state_of(&before), self.state_of(&after), label)
    }

    /// A commit against its first parent, or against nothing if it is a root.
    pub(super) fn one_commit(&self, commit: &Commit) -> Result<Change> {
        let name = short(commit.id());
        // A shallow clone hides parents, but the commit's own header still lists them.
        let before = match commit.header_field_bytes("parent") {
            Ok(parent) => {
                let parent = self.commit(&String::from_utf8_lossy(&parent));
                self.state_of(&parent.map_err(|_| anyhow!("the parent of {name} is not here. {FETCH_ADVICE}"))?)
            }
            Err(_) => State::new(self, None),
        };
        Change::between(before, self.state_of(commit), format!("commit {name}"))
    }

    pub(super) fn commit(&self, revision: &str) -> Result<Commit<'_>> {
        let git = self.git()?;
        git.revparse_single(revision).and_then(|object| object.peel_to_commit()).map_err(|error| {
            let advice =
                if git.is_shallow() { FETCH_ADVICE } else { "Check the name, or fetch it; paths go after `--`" };
            anyhow!("unknown revision `{revision}` ({}). {advice}", error.message())
        })
    }

    pub(super) fn merge_base(&self, one: &str, other: &str) -> Result<Commit<'_>> {
        let git = self.git()?;
        match git.merge_base(self.commit(one)?.id(), self.commit(other)?.id()) {
            Ok(base) => Ok(git.find_commit(base)?),
            Err(_) if git.is_shallow() => bail!("the merge base of {one} and {other} is not here. {FETCH_ADVICE}"),
            Err(_) => bail!("{one} and {other} share no history. Compare them directly with {one}..{other}"),
        }
    }

    pub(super) fn state_of(&self, commit: &Commit) -> State {
        State::new(self, Some(commit.tree_id()))
    }
}

pub(super) fn short(id: Oid) -> String {
    id.to_string()[..7].to_owned()
}
