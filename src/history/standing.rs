//! Which findings still stand at the tip.
//!
//! A finding stands if nobody has edited its code since. Otherwise its commit is judged again with the tip's version
//! of the file, and it stands if it comes up again. So reformatting does not hide it, and a repair ends it.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Failure, Flagged, Terms, contained};
use crate::change::{Change, ChangedFile, Repo, State, Version};
use crate::finding::{Excerpt, Finding};
use crate::judge::judge;

/// A test can be repaired beside the lines that its finding shows.
const LINES_AROUND_A_TEST: u32 = 10;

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
    let places: Vec<Result<Vec<Option<Place>>>> = (commits.par_iter().zip(followed).with_max_len(1))
        .map(|(flagged, done)| done.and_then(|()| contained(|| places_at_tip(repo, flagged, tip, &moves, terms))))
        .collect();

    // Where a fault was made, repaired and made again, the newest commit is the one that brought it.
    let mut owners = FxHashMap::default();
    let mut failures = Vec::new();
    for (Flagged { commit, verdict, standing }, places) in commits.iter_mut().zip(places) {
        let places = places.unwrap_or_else(|error| {
            let why = format!("its findings cannot be followed to the tip: {error:#}");
            failures.push(Failure { id: commit.id, subject: commit.subject.clone(), why });
            Vec::new()
        });
        for ((finding, standing), place) in verdict.findings.iter().zip(standing).zip(places) {
            let Some(place) = place else { continue };
            // Removed code has no line of its own, so its text tells it apart.
            let removed = finding.after.is_none().then(|| letters(&finding.before));
            let owner = owners.entry((finding.rule.clone(), place.clone(), removed)).or_insert(commit.id);
            *standing = (*owner == commit.id).then_some(place);
        }
    }
    failures
}

/// A file that the commit itself deleted has gone nowhere since.
fn path_at_tip<'a>(path: &'a str, after: &State, moves: &'a Moves) -> Option<&'a str> {
    moves.get(path).filter(|_| after.file(path).is_some()).map_or(Some(path), Option::as_deref)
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

/// For each of the commit's findings, where it still stands.
fn places_at_tip(
    repo: &Repo,
    flagged: &Flagged,
    tip: &State,
    moves: &Moves,
    terms: &Terms,
) -> Result<Vec<Option<Place>>> {
    let (findings, after) = (&flagged.verdict.findings, repo.files_at(Some(flagged.commit.id))?);
    // Each file keeps its old path here, so that its imports still resolve.
    let at_tip = |path: &str| {
        let now = tip.file(path_at_tip(path, &after, moves)?)?;
        Some((path.to_owned(), now.with_bytes(|bytes| Version::in_memory(path.to_owned(), now.mode, bytes.to_vec()))))
    };
    let paths: FxHashSet<&str> = findings.iter().map(|finding| finding.path.as_str()).collect();
    let since = Change::between(after.clone(), after.with(paths.into_iter().filter_map(at_tip)), String::new())?;

    let mut lines = vec![None; findings.len()];
    let mut in_doubt: Vec<(usize, &ChangedFile)> = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        match since.file(&finding.path) {
            None => lines[index] = Some(finding.line),
            Some(file) if is_untouched(finding, file) => lines[index] = Some(line_since(finding.line, file).start),
            Some(file) => in_doubt.push((index, file)),
        }
    }
    since.ensure_all_read()?;
    if !in_doubt.is_empty() {
        judge_again(&repo.change_of(flagged.commit.id)?, findings, &in_doubt, &mut lines, terms)?;
    }
    let place = |(finding, line): (&Finding, Option<u32>)| {
        Some(Place { path: path_at_tip(&finding.path, &after, moves)?.to_owned(), line: line? })
    };
    Ok(findings.iter().zip(lines).map(place).collect())
}

/// Fills in the `lines` of the findings in doubt, each given by its index and with the later edits of its file.
fn judge_again(
    original: &Change,
    findings: &[Finding],
    in_doubt: &[(usize, &ChangedFile)],
    lines: &mut [Option<u32>],
    terms: &Terms,
) -> Result<()> {
    let edited = original.after.with(in_doubt.iter().map(|(_, file)| (file.path().to_owned(), file.after.clone())));
    // Added code outside tests is judged the same without the commit's other files.
    let is_local = |(index, _): &(usize, _)| findings[*index].tests.is_empty() && findings[*index].before.is_none();
    let files = in_doubt.iter().map(|(_, file)| original.file(file.path()).filter(|file| file.old_path().is_none()));
    let before = match files.collect::<Option<Vec<_>>>().filter(|_| in_doubt.iter().all(is_local)) {
        Some(files) => original.after.with(files.iter().map(|file| (file.path().to_owned(), file.before.clone()))),
        None => original.before.clone(),
    };
    let change = Change::between(before, edited, String::new())?;
    let mut again = judge(&change, &(terms.governing)(original)?)?.findings;
    let settled = findings.iter().zip(&*lines).filter_map(|(it, line)| Some((&it.rule, &it.path, (*line)?)));
    let settled: FxHashSet<_> = settled.collect();
    again.retain(|other| !settled.contains(&(&other.rule, &other.path, other.line)));
    let mut again: Vec<Key> = again.iter().map(Key::of).collect();
    for &(index, file) in in_doubt {
        let key = Key::of(&findings[index]);
        let region = line_since(key.finding.line, file);
        let scores = again.iter().enumerate().filter_map(|(at, other)| Some((key.likeness(other, &region)?, at)));
        lines[index] = scores.min().map(|(_, at)| again.remove(at).finding.line);
    }
    Ok(())
}

fn is_untouched(finding: &Finding, since: &ChangedFile) -> bool {
    let Some(code) = finding.after.as_ref().filter(|code| !code.text.ends_with("\n…")) else { return false };
    let rests_on_its_lines = finding.tests.is_empty() || finding.rule == "expectation-rewritten";
    let margin = if rests_on_its_lines { 0 } else { LINES_AROUND_A_TEST };
    let first = code.line.saturating_sub(1 + margin);
    let end = code.line.saturating_sub(1) + code.text.lines().count() as u32 + margin;
    since.hunks().iter().all(|hunk| hunk.before.end <= first || hunk.before.start >= end)
}

/// Where a line stands after the later edits, or the lines that replaced it. Both count from 1.
fn line_since(line: u32, since: &ChangedFile) -> Range<u32> {
    match since.hunks().iter().rfind(|hunk| hunk.before.start < line) {
        Some(hunk) if line <= hunk.before.end => hunk.after.start + 1..hunk.after.end + 1,
        Some(hunk) => line - hunk.before.end + hunk.after.end..line - hunk.before.end + hunk.after.end + 1,
        None => line..line + 1,
    }
}

/// Code reduced to what no formatter changes.
fn letters(excerpt: &Option<Excerpt>) -> String {
    excerpt.iter().flat_map(|excerpt| excerpt.text.chars()).filter(|letter| letter.is_alphanumeric()).collect()
}

struct Key<'a> {
    finding: &'a Finding,
    before: String,
    after: String,
}

impl<'a> Key<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self { finding, before: letters(&finding.before), after: letters(&finding.after) }
    }

    /// `None` if `other` is another finding; less is more alike. `region` is where this one's line has gone.
    fn likeness(&self, other: &Self, region: &Range<u32>) -> Option<(bool, bool)> {
        let (ours, theirs) = (self.finding, other.finding);
        if (&ours.rule, &ours.path) != (&theirs.rule, &theirs.path) {
            return None;
        }
        let in_place = region.contains(&theirs.line);
        let same = |one: &String, other: &String| !one.is_empty() && one == other;
        let same_code = same(&self.before, &other.before) || same(&self.after, &other.after);
        let has_no_code = ours.before.is_none() && ours.after.is_none();
        let same_subject = if ours.tests.is_empty() { in_place || has_no_code } else { ours.tests == theirs.tests };
        (same_code || (same_subject && ours.message == theirs.message)).then_some((!same_code, !in_place))
    }
}
