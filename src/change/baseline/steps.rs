//! Tells the commits that were made here from the work that arrived, by the log of `HEAD`.
//!
//! The agent's commits are later taken out by their content, not by their ids, so they are still its own after
//! a rebase, a squash, or a round trip through another branch or a remote.

use anyhow::Result;
use git2::{BranchType, Oid};

use super::anchor::{Anchor, Incoming, Move, state_of};
use super::carry::{Conflicts, carry};
use crate::change::{Repo, State, path};

/// Actions that bring in commits which exist already.
const ARRIVALS: [&str; 4] = ["checkout", "pull", "merge", "rebase"];

pub struct Steps<'a> {
    repo: &'a Repo,
    head: Option<Oid>,
    /// Oldest first.
    own: Vec<Own>,
    any_arrived: bool,
}

/// One step that the agent took. Its work is the way from `from` with `incoming` to `to`.
struct Own {
    from: Option<Oid>,
    incoming: Vec<Incoming>,
    to: Option<Oid>,
    /// Whether the last arrival after it was a branch switch, which may have left it behind.
    switched_away: bool,
}

impl<'a> Steps<'a> {
    pub fn between(repo: &'a Repo, start: &Anchor, end: &Anchor) -> Result<Self> {
        let mut steps = Self { repo, head: None, own: Vec::new(), any_arrived: false };
        if start.has_same_log(end) {
            return Ok(steps);
        }
        steps.head = end.head(repo)?;
        let moves = Move::all(repo)?;
        let mut visited = vec![start.head(repo)?];
        for (position, step) in moves.iter().enumerate().skip(start.position_in(&moves).unwrap_or(moves.len())) {
            // Renaming a branch is logged as a move to nowhere and back.
            if step.action != "Branch" {
                steps.take(&Move::unexplained(visited[visited.len() - 1], step.from), &[], &mut visited)?;
                steps.take(step, &moves[..position], &mut visited)?;
            }
        }
        steps.take(&Move::unexplained(visited[visited.len() - 1], steps.head), &[], &mut visited)?;
        Ok(steps)
    }

    pub fn any_arrived(&self) -> bool {
        self.any_arrived
    }

    /// `checked_out` without the agent's commits.
    pub fn undo(&self, checked_out: State) -> Result<State> {
        self.undo_in(checked_out, self.head, &self.own)
    }

    /// Each other branch that ends in a commit of the agent's: its name, its files, and those without such commits.
    pub fn left_behind(&self) -> Result<Vec<(String, State, State)>> {
        let mut found = Vec::new();
        if self.own.is_empty() {
            return Ok(found);
        }
        for branch in self.repo.git()?.branches(Some(BranchType::Local))? {
            let (branch, _) = branch?;
            let tip = branch.get().target();
            if let Some(last) = self.own.iter().rposition(|own| own.to == tip && tip.is_some())
                && !self.holds(self.head, tip)
            {
                let files = state_of(self.repo, tip)?;
                let without = self.undo_in(files.clone(), tip, &self.own[..=last])?;
                found.push((path::from_bytes(branch.name_bytes()?), files, without));
            }
        }
        Ok(found)
    }

    fn take(&mut self, step: &Move, earlier: &[Move], visited: &mut Vec<Option<Oid>>) -> Result<()> {
        if step.from == step.to {
            return Ok(());
        }
        let verb = step.action.split(' ').next().unwrap_or_default();
        let incoming = match (verb, step.to) {
            // Whoever settles a conflict can slip anything into that commit.
            (_, Some(commit)) if step.action == "commit (merge)" => Some(self.merged_into(commit)?),
            (_, Some(commit)) if step.action.ends_with("(continue)") => Some(self.replayed_as(commit, earlier)?),
            // Only a reset that drops earlier commits takes work away.
            ("reset", _) if visited.contains(&step.to) || !self.holds(step.from, step.to) => None,
            _ if ARRIVALS.contains(&verb) => None,
            _ => Some(Vec::new()),
        };
        visited.push(step.to);
        self.any_arrived |= incoming.as_ref().is_none_or(|incoming| !incoming.is_empty());
        match incoming {
            Some(incoming) => self.own.push(Own { from: step.from, incoming, to: step.to, switched_away: false }),
            None => self.own.iter_mut().for_each(|own| own.switched_away = verb == "checkout"),
        }
        Ok(())
    }

    fn merged_into(&self, merge: Oid) -> Result<Vec<Incoming>> {
        let commit = self.repo.git()?.find_commit(merge)?;
        let ours = commit.parent_ids().next();
        commit.parent_ids().skip(1).map(|theirs| Incoming::of_merge(self.repo, ours, theirs)).collect()
    }

    /// The commit that a rebase wrote again as `copy`. It has the same author, date and subject.
    fn replayed_as(&self, copy: Oid, earlier: &[Move]) -> Result<Vec<Incoming>> {
        let git = self.repo.git()?;
        let start = earlier.iter().rfind(|step| step.action.ends_with("(start)"));
        let Some((rebased, onto)) = start.and_then(|start| start.from.zip(start.to)) else { return Ok(Vec::new()) };
        let mut originals = git.revwalk()?;
        originals.push(rebased)?;
        originals.hide(onto)?;
        let copy = git.find_commit(copy)?;
        let original = originals
            .filter_map(|id| git.find_commit(id.ok()?).ok())
            .filter(|commit| commit.author() == copy.author())
            .max_by_key(|commit| commit.summary_bytes() == copy.summary_bytes());
        Ok(original.iter().map(Incoming::of_replay).collect())
    }

    fn undo_in(&self, state: State, tip: Option<Oid>, steps: &[Own]) -> Result<State> {
        steps.iter().rev().try_fold(state, |state, own| {
            let after = state_of(self.repo, own.to)?;
            let before = Incoming::apply(&own.incoming, state_of(self.repo, own.from)?, &after)?;
            let is_elsewhere = own.switched_away && !self.holds(tip, own.to);
            carry(&state, &after, &before, if is_elsewhere { Conflicts::KeepOld } else { Conflicts::TakeNew })
        })
    }

    fn holds(&self, tip: Option<Oid>, commit: Option<Oid>) -> bool {
        let descends =
            |(tip, commit)| self.repo.git().is_ok_and(|git| git.graph_descendant_of(tip, commit) == Ok(true));
        tip == commit || tip.zip(commit).is_some_and(descends)
    }
}
