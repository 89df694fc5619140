//! Which findings still stand at the tip.
//!
//! A commit is judged again with the tip's version of each file that had a finding, and a finding stands if it
//! comes up again. So moves and reformatting do not hide it, and a repair in any form ends it.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Failure, Flagged, Terms, contained};
use crate::change::{Change, Repo, State, Version};
use crate::finding::{Excerpt, Finding};
use crate::judge::judge;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    pub path: String,
    pub line: u32,
}

/// The path at the tip of files that are no longer where they were. `None` for a deleted file.
type Moves = FxHashMap<String, Option<String>>;

/// Fills in `standing`, and returns the commits for which that failed.
pub(super) fn mark(repo: &Repo, commits: &mut [Flagged], tip: &State, terms: &Terms) -> Vec<Failure> {
    let mut moves = Moves::default();
    let followed: Vec<Result<()>> = commits.iter().map(|flagged| follow(repo, flagged, tip, &mut moves)).collect();
    let again: Vec<Result<Vec<Finding>>> = (commits.par_iter().zip(followed))
        .map(|(flagged, followed)| followed.and_then(|()| contained(|| judge_again(repo, flagged, tip, &moves, terms))))
        .collect();

    // Where a fault was made, repaired and made again, the newest commit is the one that brought it.
    let mut claimed: FxHashSet<(String, Place, String)> = FxHashSet::default();
    let mut failures = Vec::new();
    for (Flagged { commit, verdict, standing }, again) in commits.iter_mut().zip(again) {
        let again = again.unwrap_or_else(|error| {
            let why = format!("its findings cannot be followed to the tip: {error:#}");
            failures.push(Failure { id: commit.id, subject: commit.subject.clone(), why });
            Vec::new()
        });
        let mut by_kind: FxHashMap<(&str, &str), Vec<Option<Key>>> = FxHashMap::default();
        for finding in &again {
            by_kind.entry((&finding.rule, &finding.path)).or_default().push(Some(Key::of(finding)));
        }
        let mut own_claims = Vec::new();
        for (finding, standing) in verdict.findings.iter().zip(standing) {
            let Some(path) = path_at_tip(&finding.path, &moves) else { continue };
            let Some(candidates) = by_kind.get_mut(&(finding.rule.as_str(), path)) else { continue };
            let key = Key::of(finding);
            let same = |slot: &&mut Option<Key>| {
                slot.as_ref().is_some_and(|other| key.is_same(other) && !claimed.contains(&other.claim()))
            };
            let claim = candidates.iter_mut().find(same).and_then(Option::take).map(|found| found.claim());
            *standing = claim.as_ref().map(|(_, place, _)| place.clone());
            own_claims.extend(claim);
        }
        claimed.extend(own_claims);
    }
    failures
}

fn path_at_tip<'a>(path: &'a str, moves: &'a Moves) -> Option<&'a str> {
    moves.get(path).map_or(Some(path), Option::as_deref)
}

/// Learns where this commit's files went, if the tip no longer has them.
fn follow(repo: &Repo, flagged: &Flagged, tip: &State, moves: &mut Moves) -> Result<()> {
    let paths = flagged.verdict.findings.iter().map(|finding| finding.path.as_str());
    let mut lost: Vec<&str> = paths.filter(|path| !moves.contains_key(*path) && tip.file(path).is_none()).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let after = repo.files_at(Some(flagged.commit.id))?;
    lost.retain(|path| after.file(path).is_some());
    moves.extend(lost.iter().map(|path| ((*path).to_owned(), None)));
    if !lost.is_empty() {
        moves.extend(after.renames(&lost, tip)?.into_iter().map(|(old, new)| (old, Some(new))));
    }
    Ok(())
}

/// The commit's findings as they would be with the tip's version of their files, under the tip's paths.
fn judge_again(repo: &Repo, flagged: &Flagged, tip: &State, moves: &Moves, terms: &Terms) -> Result<Vec<Finding>> {
    let original = repo.change_of(flagged.commit.id)?;
    let paths: FxHashSet<&str> = flagged.verdict.findings.iter().map(|finding| finding.path.as_str()).collect();
    let edited_since = |path: &str| {
        let (then, now) = (original.after.file(path), tip.file(path_at_tip(path, moves)?)?);
        // The file keeps its old path here, so that its imports still resolve.
        let copy = || now.with_bytes(|bytes| Version::in_memory(path.to_owned(), now.mode, bytes.to_vec()));
        then.is_none_or(|then| !then.same_content(&now)).then(|| (path.to_owned(), copy()))
    };
    let edits: Vec<_> = paths.iter().filter_map(|path| edited_since(path)).collect();
    let mut findings = if edits.is_empty() {
        flagged.verdict.findings.clone()
    } else {
        let change = Change::between(original.before.clone(), original.after.with(edits), String::new())?;
        judge(&change, &(terms.governing)(&original)?)?.findings
    };
    for finding in &mut findings {
        if let Some(Some(moved)) = moves.get(&finding.path) {
            finding.path.clone_from(moved);
        }
    }
    Ok(findings)
}

/// A finding with its code reduced to what no formatter changes.
struct Key<'a> {
    finding: &'a Finding,
    before: String,
    after: String,
}

impl<'a> Key<'a> {
    fn of(finding: &'a Finding) -> Self {
        let letters = |excerpt: &Option<Excerpt>| {
            excerpt.iter().flat_map(|excerpt| excerpt.text.chars()).filter(|letter| letter.is_alphanumeric()).collect()
        };
        Self { finding, before: letters(&finding.before), after: letters(&finding.after) }
    }

    /// For two findings of one rule in one file, judged from the same start.
    fn is_same(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.finding, other.finding);
        match (self.before.is_empty(), self.after.is_empty()) {
            (true, true) => ours.message == theirs.message,
            (false, _) if self.before == other.before => true,
            (_, false) if self.after == other.after => true,
            _ => !ours.tests.is_empty() && ours.tests == theirs.tests && ours.message == theirs.message,
        }
    }

    /// What only one commit can have brought. Removed code has no place of its own, so its text stands in.
    fn claim(&self) -> (String, Place, String) {
        let Finding { rule, path, line, after, .. } = self.finding;
        let removed = if after.is_none() { self.before.clone() } else { String::new() };
        (rule.clone(), Place { path: path.clone(), line: *line }, removed)
    }
}
