//! Runs the stages on one change and turns what the rules say into a verdict.

use anyhow::Result;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use crate::change::{Change, ChangedFile};
use crate::config::Governing;
use crate::facts::Depth;
use crate::finding::{Finding, Level, Verdict};
use crate::rules;

pub fn judge(change: &Change, governing: &Governing) -> Result<Verdict> {
    judge_to_depth(change, governing, Depth::Needed)
}

/// [`Depth::Whole`] is the plain path, which the tests hold the fast one to.
pub fn judge_to_depth(change: &Change, governing: &Governing, depth: Depth) -> Result<Verdict> {
    let mut verdict = rules::apply(change, governing, depth)?;
    change.ensure_all_read()?;
    verdict.findings = settle(verdict.findings, change, governing);
    verdict.unchecked.retain(|file| change.covers(&file.path));
    verdict.notes.extend(governing.note.clone());
    verdict.compared = change.label.clone();
    let covered =
        |file: &&ChangedFile| change.covers(file.path()) || file.old_path().is_some_and(|old| change.covers(old));
    verdict.files = change.files.iter().filter(covered).count().saturating_sub(verdict.unchecked.len());
    Ok(verdict)
}

/// Gives findings their place, configured level, order and id, and drops those that were not asked for.
pub fn settle(mut findings: Vec<Finding>, change: &Change, governing: &Governing) -> Vec<Finding> {
    for finding in &mut findings {
        place(finding, change.file(&finding.path));
        // Moving a file under a lenient override must not excuse it.
        let paths = std::iter::once(&finding.path).chain(&finding.old_path);
        let levels = paths.map(|path| governing.config.level(&finding.rule, path).unwrap_or(finding.level));
        finding.level = levels.max().unwrap_or(finding.level);
    }
    findings.retain(|finding| {
        finding.level != Level::Off
            && std::iter::once(&finding.path).chain(&finding.old_path).any(|path| change.covers(path))
    });
    findings.sort_by(|a, b| (&a.path, a.line, &a.rule, &a.message).cmp(&(&b.path, b.line, &b.rule, &b.message)));
    let mut used: FxHashSet<u32> = FxHashSet::default();
    let mut repeats: rustc_hash::FxHashMap<u64, u64> = rustc_hash::FxHashMap::default();
    for finding in &mut findings {
        let identity = identity(finding);
        let repeat = repeats.entry(identity).or_default();
        let id = loop {
            let id = xxhash_rust::xxh3::xxh3_64_with_seed(&identity.to_le_bytes(), *repeat) as u32;
            *repeat += 1;
            if used.insert(id) {
                break id;
            }
        };
        finding.id = format!("{id:08x}");
    }
    findings
}

fn place(finding: &mut Finding, file: Option<&ChangedFile>) {
    if let Some(file) = file {
        finding.path = file.path().to_owned();
        finding.old_path = file.old_path().map(str::to_owned);
    }
    if finding.line == 0 {
        finding.line = match (&finding.after, &finding.before, file) {
            (Some(after), ..) => after.line,
            (None, Some(before), Some(file)) if file.after.is_some() => line_after(file, before.line),
            (None, Some(before), _) => before.line,
            (None, None, _) => 1,
        };
    }
}

/// Where a line from before the change stands after it, or where it was taken out.
fn line_after(file: &ChangedFile, line: u32) -> u32 {
    let index = line.saturating_sub(1);
    let hunks = file.hunks();
    let moved = match hunks[..hunks.partition_point(|hunk| hunk.before.start <= index)].last() {
        Some(hunk) if index < hunk.before.end => hunk.after.start,
        Some(hunk) => index - hunk.before.end + hunk.after.end,
        None => index,
    };
    // Only lines that are taken from the end of a file have no line in their place.
    let is_at_end = hunks.last().is_some_and(|last| last.after.end <= moved);
    let line_count = || memchr::memchr_iter(b'\n', file.text(crate::change::Side::After).as_bytes()).count();
    if is_at_end { (moved + 1).min(line_count().max(1) as u32) } else { moved + 1 }
}

fn identity(finding: &Finding) -> u64 {
    let mut hasher = Xxh3::with_seed(finding.digest);
    let code = [&finding.before, &finding.after].map(|excerpt| excerpt.as_ref().map_or("", |excerpt| &excerpt.text));
    for part in [&finding.rule, &finding.path, code[0], code[1]] {
        part.split_whitespace().for_each(|word| hasher.update(word.as_bytes()));
        hasher.update(&[0]);
    }
    hasher.digest()
}
