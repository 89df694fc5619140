//! Small functions over paired facts. They know no language.

mod assertions;
mod deletions;
mod gates;
mod markers;
mod marks;
mod mocks;
mod rigging;
mod scope;
mod snapshots;
mod vacuous;

use anyhow::Result;
use rayon::prelude::*;

use crate::change::{Change, Side};
use crate::config::Governing;
use crate::facts::edits::Edits;
use crate::facts::markers::ProjectRules;
use crate::facts::tests::Test;
use crate::facts::{self, Depth, FileFacts, Library, Site, words};
use crate::finding::{Excerpt, Finding, Unchecked, Verdict};
use crate::pairing::{self, tests::TestPair};

const LARGE_CHANGE: usize = 120;

type TestRule<'a> = &'a (dyn Fn(&Context, &[TestPair]) -> Vec<Finding> + Sync);

/// The raw findings of every rule, and the files that could not be judged.
pub fn apply(change: &Change, governing: &Governing, depth: Depth) -> Result<Verdict> {
    let project_rules = ProjectRules::compile(governing)?;
    let library = Library::new(change, &governing.config);
    let (code, mut verdict) =
        rayon::join(|| judge_code(&library, &project_rules, depth), || gates::judge(change, &governing.config));
    verdict.findings.extend(code.findings);
    verdict.findings.extend(scope::judge(change, &governing.config.scope));
    verdict.unchecked.extend(code.unchecked);
    verdict.unchecked.sort_by(|a, b| a.path.cmp(&b.path));
    verdict.unchecked.dedup_by(|a, b| a.path == b.path);
    Ok(verdict)
}

fn judge_code(library: &Library, project_rules: &ProjectRules, depth: Depth) -> Verdict {
    let mut files = facts::gather(library, project_rules, depth);
    pairing::leads::read_likely_homes(&mut files, library);
    let context = Context { change: library.change, library, files: &files, edits: Edits::new(library, &files) };
    let on_tests = || {
        let pairs = pairing::tests::pair(&files, library);
        let traces = deletions::Traces::new(&context, &pairs);
        let rules: [TestRule; 7] = [
            &marks::judge,
            &|context, pairs| deletions::judge(context, pairs, &traces),
            &|context, pairs| assertions::judge(context, pairs, &traces),
            &rigging::judge,
            &vacuous::judge,
            &mocks::judge,
            &snapshots::judge,
        ];
        rules.par_iter().with_max_len(1).flat_map_iter(|rule| rule(&context, &pairs)).collect::<Vec<Finding>>()
    };
    let on_markers = || {
        // A large change all but surely loses a test, and this thread is free while they are paired.
        if files.len() >= LARGE_CHANGE {
            context.edits.prepare();
        }
        markers::judge(&context, &pairing::markers::pair(&files))
    };
    let (mut findings, on_markers) = rayon::join(on_tests, on_markers);
    // A swallowed check is one finding, not two.
    let is_repeat = |marker: &Finding| {
        marker.rule == "error-swallowed"
            && findings.iter().any(|it| it.rule == "assertion-neutralized" && it.path == marker.path)
    };
    let on_markers: Vec<Finding> = on_markers.into_iter().filter(|marker| !is_repeat(marker)).collect();
    findings.extend(on_markers);
    let refused = |facts: &FileFacts| {
        facts.refusal.clone().map(|(why, blocks)| Unchecked { path: facts.file.path().to_owned(), why, blocks })
    };
    let unchecked = files.iter().filter_map(refused).collect();
    // Freeing the facts of a large change is a twentieth of the work, and the answer need not wait for it.
    drop(context);
    let sides: Vec<_> = files.into_iter().map(|facts| (facts.before, facts.after)).collect();
    rayon::spawn(move || drop(sides));
    Verdict { findings, unchecked, ..Verdict::default() }
}

/// What the rules can ask about the change.
struct Context<'f> {
    change: &'f Change,
    library: &'f Library<'f>,
    files: &'f [FileFacts<'f>],
    edits: Edits<'f>,
}

impl Context<'_> {
    /// Shows the code at these places, and makes all of it part of the finding's id.
    fn showing(&self, finding: Finding, before: Option<&Site>, after: Option<&Site>) -> Finding {
        let [before, after] = [(Side::Before, before), (Side::After, after)]
            .map(|(side, site)| site.map(|site| (site.first, self.library.code(side, site))));
        let digest = before
            .iter()
            .chain(&after)
            .fold(finding.digest, |digest, (_, code)| words::mix(digest, words::digest(code)));
        let excerpt = |(line, code): (u32, String)| Excerpt::new(line, &code);
        finding.before(before.map(excerpt)).after(after.map(excerpt)).digest(digest)
    }
}

/// Groups items by a key, in the order in which the keys first come.
fn grouped<K: std::hash::Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let mut places: rustc_hash::FxHashMap<K, usize> = rustc_hash::FxHashMap::default();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for (key, item) in items {
        let place = *places.entry(key).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(item);
    }
    groups
}

/// The full titles of some tests, each once.
fn titles<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Vec<String> {
    let mut seen: rustc_hash::FxHashSet<String> = rustc_hash::FxHashSet::default();
    tests.into_iter().map(Test::full_title).filter(|title| seen.insert(title.clone())).collect()
}

/// `"adds"`, or `3 tests ("adds", "takes", "keeps")`.
fn naming(titles: &[String]) -> String {
    const SHOWN: usize = 3;
    let quoted: Vec<String> = titles
        .iter()
        .take(SHOWN)
        .map(|title| format!("\"{}\"", words::brief(title.rsplit(" > ").next().unwrap_or(title))))
        .collect();
    match titles.len() {
        1 => quoted.concat(),
        count => format!("{count} tests ({}{})", quoted.join(", "), if count > SHOWN { ", …" } else { "" }),
    }
}
