//! The commits that an event stands for, in a clone that may lack some of them.

use anyhow::{Error, Result, anyhow};

use crate::change::Repo;
use crate::change::log::CommitId;

pub struct Range {
    /// `None` before the first commit.
    pub base: Option<CommitId>,
    pub tip: CommitId,
    /// The event, in words.
    pub what: String,
}

/// A push, or any other run on a branch or tag.
pub struct Push {
    pub tip: CommitId,
    /// Where the branch stood before. `None` for a new one, and for a run that no push started.
    pub before: Option<String>,
    /// The oldest commit that the push brought, where the service says.
    pub oldest: Option<String>,
    pub name: String,
    pub default_branch: Option<String>,
}

pub struct Checkout<'a> {
    pub repo: &'a Repo,
    /// How to make this service fetch everything.
    full_history: &'static str,
}

impl Push {
    pub fn is_on_default_branch(&self) -> bool {
        self.default_branch.as_ref().map_or(["main", "master"].contains(&&*self.name), |default| *default == self.name)
    }
}

/// A commit id from a service, which writes zeros for none.
pub fn real(id: Option<String>) -> Option<String> {
    id.filter(|id| id.bytes().any(|digit| digit != b'0'))
}

impl<'a> Checkout<'a> {
    pub fn new(repo: &'a Repo, full_history: &'static str) -> Self {
        Self { repo, full_history }
    }

    /// `role` says what the commit is, for the error.
    pub fn commit(&self, revision: &str, role: &str) -> Result<CommitId> {
        self.repo.commit_id(revision).map_err(|_| self.lacks(&format!("{role} ({revision})")))
    }

    pub fn checked_out(&self) -> Result<CommitId> {
        self.commit("HEAD", "a checked-out commit")
    }

    fn lacks(&self, what: &str) -> Error {
        let fault = if self.repo.is_shallow() { "is too shallow to hold" } else { "does not hold" };
        anyhow!("this clone {fault} {what}. {}, or name the change, as in `unhush check A..B`", self.full_history)
    }

    /// The first parent of the checkout, if that is a trial merge of `head`.
    /// It can be newer than the base in the event, and a diff from that would hold other people's commits.
    pub fn trial_merge(&self, head: &str, what: &str) -> Result<Option<Range>> {
        let tip = self.checked_out()?;
        match &self.repo.parents(tip)?[..] {
            [target, second] if second == head => {
                Ok(Some(Range { base: Some(self.commit(target, "the target branch")?), tip, what: what.to_owned() }))
            }
            _ => Ok(None),
        }
    }

    /// Where `tip` left the target, by whichever of these names for the target knows the latest point.
    pub fn fork_point(&self, tip: CommitId, targets: &[String]) -> Result<CommitId> {
        let mut bases = Vec::new();
        for target in targets.iter().filter_map(|name| self.repo.commit_id(name).ok()) {
            bases.extend(self.repo.certain_merge_base(target, tip)?);
        }
        // A target that has merged the branch since would leave nothing to judge.
        let proper = bases.iter().copied().filter(|base| *base != tip);
        let latest = proper.reduce(|one, other| if self.repo.is_ancestor(one, other) { other } else { one });
        let target = targets.first().map_or("its target", String::as_str);
        latest.or(bases.pop()).ok_or_else(|| self.lacks(&format!("the merge base of {} and {target}", tip.short())))
    }

    /// A branch from where it left the default branch.
    fn branch(&self, push: &Push, kind: &str) -> Result<Range> {
        let defaults = push.default_branch.as_deref().map_or(vec!["main", "master"], |name| vec![name]);
        let targets: Vec<String> =
            defaults.iter().flat_map(|name| [format!("origin/{name}"), (*name).into()]).collect();
        let what = format!("{kind} {} against the default branch", push.name);
        Ok(Range { base: Some(self.fork_point(push.tip, &targets)?), tip: push.tip, what })
    }

    pub fn push(&self, push: &Push) -> Result<Range> {
        let (tip, name) = (push.tip, &push.name);
        let Some(before) = &push.before else {
            if push.is_on_default_branch() {
                return Ok(Range { base: None, tip, what: format!("the first push to {name}") });
            }
            return self.branch(push, "the new branch or tag");
        };
        let old = self.repo.commit_id(before).ok();
        if old.is_some_and(|old| self.repo.is_ancestor(old, tip)) {
            return Ok(Range { base: old, tip, what: format!("the push to {name}") });
        }
        if !push.is_on_default_branch() {
            return self.branch(push, "the force push to");
        }
        let what = format!("the force push to {name}");
        match (old, &push.oldest) {
            // A rewind adds no commit, but it can take tests away.
            (Some(old), _) if self.repo.is_ancestor(tip, old) => Ok(Range { base: Some(old), tip, what }),
            (Some(_), _) => Ok(Range { base: Some(self.fork_point(tip, std::slice::from_ref(before))?), tip, what }),
            (None, _) if self.repo.is_shallow() => Err(self.lacks(&format!("the commit before the push ({before})"))),
            (None, Some(oldest)) => {
                Ok(Range { base: self.parent(self.commit(oldest, "a pushed commit")?)?, tip, what })
            }
            (None, None) => Err(anyhow!(
                "{what} discarded {before}, so this clone cannot tell what changed. Run `git fetch origin {before}` first"
            )),
        }
    }

    /// A run that names no change, such as a scheduled or manual one.
    pub fn other(&self, push: &Push) -> Result<Range> {
        if !push.is_on_default_branch() {
            let branch = self.branch(push, "the branch or tag")?;
            if branch.base != Some(branch.tip) {
                return Ok(branch);
            }
        }
        Ok(Range { base: self.parent(push.tip)?, tip: push.tip, what: format!("the last commit of {}", push.name) })
    }

    fn parent(&self, commit: CommitId) -> Result<Option<CommitId>> {
        let role = format!("the parent of {}", commit.short());
        self.repo.parents(commit)?.first().map(|parent| self.commit(parent, &role)).transpose()
    }
}
