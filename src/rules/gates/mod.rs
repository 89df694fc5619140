//! `gate-weakened` and `guard-tampered`: a check loosened where it is configured. Also `test-retried` in settings.

mod cargo;
mod commands;
mod compare;
mod files;
mod guard;
mod levels;
mod loosening;
mod moves;
mod patterns;
mod places;
mod pools;
mod selection;
mod sheets;
mod succession;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::change::{Change, ChangedFile, Side};
use crate::config::{Config, any_match};
use crate::facts::modules::Cache;
use crate::facts::settings::{self, NAMES, Reader, Role};
use crate::finding::{Unchecked, Verdict};

/// The settings on both sides of a change.
struct Gates<'a> {
    change: &'a Change,
    before: Reader,
    after: Reader,
    listings: Cache<String, Arc<[String]>>,
}

/// The findings about settings, and the settings files that could not be read.
pub fn judge(change: &Change, config: &Config) -> Verdict {
    let mut verdict = Verdict { findings: guard::judge(change), ..Verdict::default() };
    let is_own = |file: &str| {
        !any_match(&config.files.generated, file) && !any_match(&config.files.vendored, file) && !NAMES.is_sample(file)
    };
    let may_matter = |file: &&ChangedFile| {
        let paths = || file.before.iter().chain(&file.after).map(|version| version.path.as_str());
        paths().any(|path| settings::kind_of(path).is_some())
            && !settings::only_versions_changed(file)
            && paths().any(is_own)
    };
    let mut files: Vec<&ChangedFile> = change.files.iter().filter(may_matter).collect();
    if files.is_empty() {
        return verdict;
    }
    let gates = Gates::new(change);
    let faults: Vec<Option<String>> = files.par_iter().with_min_len(4).map(|file| gates.fault(file)).collect();
    let mut faults = faults.into_iter();
    files.retain(|file| {
        let Some(fault) = faults.next().flatten() else { return true };
        let why = format!("its settings cannot be read: {fault}");
        verdict.unchecked.push(Unchecked { path: file.path().to_owned(), why, blocks: false });
        // An agent's host skips a broken file without a word, and its hooks with it.
        settings::roles(file.path()).contains(&Role::AgentHook)
    });
    let sheets = sheets::Sheets::read(&gates, &files);
    let tasks = pools::Tasks::read(&gates, &files);
    let moves = moves::Moves::of(&sheets, &tasks);
    let loosenings = [sheets.judge(&gates, &moves, &tasks), tasks.judge(&gates, &moves)].concat();
    let (mut seen, mut said) = (FxHashSet::default(), FxHashSet::default());
    let findings = loosenings.iter().filter_map(|loosening| loosening.finding(change));
    verdict.findings.extend(findings.filter(|finding| {
        let line =
            (finding.after.as_ref().map(|it| (true, it.line))).or(finding.before.as_ref().map(|it| (false, it.line)));
        // One finding for a line, and one for a run that many tasks lead to.
        let is_repeat = !said.insert((finding.path.clone(), finding.message.clone())) && finding.after.is_none();
        !is_repeat && seen.insert((finding.rule.clone(), finding.level, finding.path.clone(), line))
    }));
    verdict
}

impl<'a> Gates<'a> {
    fn new(change: &'a Change) -> Self {
        Self {
            change,
            before: Reader::new(&change.before),
            after: Reader::new(&change.after),
            listings: Cache::default(),
        }
    }

    fn reader(&self, side: Side) -> &Reader {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }

    fn fault(&self, file: &ChangedFile) -> Option<String> {
        let fault = |side| self.reader(side).fault(&file.version(side)?.path);
        fault(Side::Before);
        fault(Side::After)
    }
}
