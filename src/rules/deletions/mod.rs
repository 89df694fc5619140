//! `test-deleted`: a test, a table row or a test file that is gone while the code it tested stays.

mod examples;
mod hidden;
mod neighbours;
mod rows;
mod traces;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use hidden::{is_hidden, is_left_behind};
pub use traces::Traces;

use super::{Context, grouped, naming, titles};
use crate::change::{Side, path};
use crate::facts::edits::{Removal, is_telling};
use crate::facts::roles;
use crate::facts::tests::{Test, TestKind};
use crate::facts::words::{self, Bag};
use crate::facts::{Site, is_touched};
use crate::finding::{Finding, Level};
use crate::pairing::checks::Loss;
use crate::pairing::tests::TestPair;

const RULE: &str = "test-deleted";
/// At most this many files are searched for a copy of a deleted test.
const MAX_SEARCHED: usize = 80;

pub fn judge(context: &Context, pairs: &[TestPair], traces: &Traces) -> Vec<Finding> {
    let gone: Vec<&TestPair> = pairs.iter().filter(|pair| is_gone(pair)).collect();
    let judged =
        gone.par_iter().with_max_len(1).filter_map(|pair| Some((pair.before?, deletion_level(context, traces, pair)?)));
    let deleted = judged.collect::<Vec<(&Test, Level)>>().into_iter();
    let hidden = pairs
        .iter()
        .filter_map(|pair| pair.before.zip(pair.after))
        .filter(|(before, after)| is_hidden(context, before, after));
    let by_edit = deleted.map(|(test, level)| {
        ((edit_of(context, test.row.as_ref().map_or(&test.site, |row| &row.site)), level), (test, level))
    });
    let mut findings: Vec<Finding> = grouped(by_edit)
        .iter()
        .map(|group| removal(context, &group.iter().map(|(test, _)| *test).collect::<Vec<_>>(), group[0].1))
        .collect();
    for group in grouped(hidden.map(|(before, after)| (after.site.path.clone(), (before, after)))) {
        let tests = titles(group.iter().map(|(before, _)| *before));
        let (before, after) = group[0];
        // Where tests leave a file that stays, it is that file which loses them.
        let is_left = before.site.path != after.site.path && context.change.after.file(&before.site.path).is_some();
        let (site, place) =
            if is_left { (&before.site, format!(" in {}", after.site.path)) } else { (&after.site, String::new()) };
        let finding = Finding::new(RULE, &site.path, format!("the runner no longer finds {}{place}", naming(&tests)));
        let heading = Site { last: site.first, ..site.clone() };
        findings.push(context.showing(
            finding.tests(tests),
            is_left.then_some(&heading),
            (!is_left).then_some(&heading),
        ));
    }
    findings
}

/// Whether a test is gone with all its checks. One whose checks partly survive has lost assertions instead.
pub fn is_gone(pair: &TestPair) -> bool {
    pair.after.is_none() && (pair.kept.len() < pair.losses.len() || pair.kept.is_empty())
}

fn deletion_level(context: &Context, traces: &Traces, pair: &TestPair) -> Option<Level> {
    let test = pair.before.filter(|test| is_gone(pair) && test.runs())?;
    // What holds other tests does not test anything by making sure that its set-up worked.
    let is_verdict = |loss: &&Loss| match test.kind {
        TestKind::Test if !test.has_subtests => true,
        _ => !loss.before.is_error_check && (loss.before.matcher != "fail" || roles::is_collected(&test.site.path)),
    };
    let verdicts = || pair.losses.iter().filter(is_verdict);
    let loses_verdict = || verdicts().next().is_some();
    let is_lost = match &test.kind {
        TestKind::Link(files) => {
            let has_tests = |file: &String| !context.library.tests(Side::After, file).is_empty();
            return (files.iter().any(has_tests) && !is_linked_elsewhere(context, test)).then_some(Level::Block);
        }
        TestKind::Helper => false,
        TestKind::File => roles::can_hold_tests(&test.site.path) && loses_verdict(),
        TestKind::Test if test.has_subtests => loses_verdict(),
        TestKind::Test => {
            !pair.losses.is_empty()
                || pair.kept.is_empty() && does_something(context, test) && !starts_lost_suite(context, test)
        }
    };
    match is_lost.then(|| context.edits.removal_of(test))? {
        Removal::Certain => None,
        _ if loses_verdict() && verdicts().all(|loss| traces.is_duplicate(pair, loss)) => None,
        _ if test.row.is_some() && traces.rows().has_twin(test) => None,
        _ if traces.neighbours().had_copy_of(test) || has_copy_nearby(context, test) => None,
        _ if examples::is_reformatted(context, test) => None,
        _ if examples::is_illustration(test) => Some(Level::Warn),
        Removal::None if !is_for_some_versions(test) && !traces.of_test(test) => Some(Level::Block),
        Removal::Likely if is_left_behind(context, test) && !traces.of_test(test) => Some(Level::Block),
        _ => Some(Level::Warn),
    }
}

/// Whether another file of the folder, such as a second test program, declares the same module.
fn is_linked_elsewhere(context: &Context, link: &Test) -> bool {
    let code = context.library.code(Side::Before, &link.site);
    let Some(declaration) = code.lines().next_back().map(str::trim) else { return false };
    let files = context.change.after.list(path::folder(&link.site.path)).into_iter().take(MAX_SEARCHED);
    let mut texts =
        files.filter(|it| it.path != *link.site.path).filter_map(|it| context.change.read(Side::After, &it.path));
    texts.any(|text| text.lines().any(|line| line == declaration))
}

/// Whether another file already had the same test.
fn has_copy_nearby(context: &Context, test: &Test) -> bool {
    let files = context
        .library
        .tests_near(&test.site.path)
        .into_iter()
        .filter(|file| **file != *test.site.path)
        .take(MAX_SEARCHED);
    let mut holders =
        files.filter(|file| context.change.read(Side::After, file).is_some_and(|text| text.contains(test.own_title())));
    let checks = |test: &Test| {
        test.checks.iter().filter(|check| !check.is_from_hook).map(|check| check.id).collect::<Vec<u64>>()
    };
    // The same words test other code where they are imported from another module.
    let sources = |test: &Test| {
        let names = test.actions.iter().flat_map(|action| action.term.leaves());
        let files = names.flat_map(|name| context.edits.files_of(name));
        files.filter(|file| context.library.roles.of(file) == roles::Role::Source).collect::<FxHashSet<String>>()
    };
    let is_copy = |other: &Test| {
        other.own_title() == test.own_title()
            && other.digest == test.digest
            && other.runs()
            && checks(other) == checks(test)
            && sources(other) == sources(test)
    };
    test.own_title().len() > 8
        && test.row.is_none()
        && holders.any(|file| {
            context.library.tests_with(Side::After, &file, &|text| text.contains(test.own_title())).iter().any(is_copy)
        })
}

/// A test with no check still fails when its code throws, or has the wrong types.
fn does_something(context: &Context, test: &Test) -> bool {
    let has_code =
        || context.library.code(Side::Before, &test.site).lines().filter(|line| line.ends_with(';')).count() > 1;
    test.actions.len() > test.hook_actions
        || test.checks.iter().any(|check| check.is_live() && !check.is_from_hook)
        || test.row.is_none() && test.has_body && has_code()
}

/// Whether it only handed a suite to its runner. The suite is gone too, and its tests are judged on their own.
fn starts_lost_suite(context: &Context, test: &Test) -> bool {
    if !test.checks.iter().all(|check| check.is_implicit) {
        return false;
    }
    let Some(facts) = context.files.iter().find(|facts| facts.file.path() == &*test.site.path) else { return false };
    // A member of a suite names it ahead of its own title.
    let owners = |member: &Test| {
        let code = context.library.code(Side::Before, &member.site);
        Bag::of(code.split_once(member.own_title()).map_or("", |(head, _)| head))
    };
    let (code, own) = (context.library.code(Side::Before, &test.site), owners(test));
    let suites: Bag =
        facts.before.tests.iter().take(MAX_SEARCHED).flat_map(|it| owners(it).iter().collect::<Vec<_>>()).collect();
    let mut named = words::of(&code)
        .filter(|word| is_telling(word) && suites.has(words::hash(word)) && !own.has(words::hash(word)));
    named.any(|suite| !words::occurs(suite, facts.file.text(Side::After)))
}

/// Such a test goes when the project drops those versions, which the code need not show.
fn is_for_some_versions(test: &Test) -> bool {
    let conditions = test.marks.skips.iter().filter_map(|skip| skip.condition.as_ref());
    conditions.flat_map(|condition| condition.leaves()).any(|leaf| leaf.text().to_lowercase().contains("version"))
}

/// The file and the hunk that took these lines out. What one edit removed is one finding.
pub fn edit_of<'s>(context: &Context, site: &'s Site) -> (&'s str, usize) {
    let file = context.change.file(&site.path).filter(|file| file.after.is_some());
    (&site.path, file.map_or(0, |file| file.hunks().partition_point(|hunk| hunk.before.end < site.first)))
}

fn removal(context: &Context, tests: &[&Test], level: Level) -> Finding {
    let first = tests[0];
    let names = titles(tests.iter().copied());
    let is_row_alone = |site: &&Site| {
        let file = context.change.file(&site.path).filter(|file| file.after.is_some());
        file.is_some_and(|file| site.path == first.site.path || is_touched(file, Side::Before, site))
    };
    let row = first.row.as_ref().map(|row| &row.site).filter(is_row_alone);
    let is_file_gone = context.change.file(&first.site.path).is_some_and(|file| file.after.is_none());
    let what = match (row, names.len()) {
        (Some(_), _) if tests.len() == 1 => format!("a row of {} is gone", naming(&names)),
        (Some(_), _) => format!("{} rows of {} are gone", tests.len(), naming(&names)),
        _ if is_file_gone => format!("the file is gone with {}", naming(&names)),
        (None, count) => format!("{} {} gone", naming(&names), if count == 1 { "is" } else { "are" }),
    };
    let message = match (&first.kind, level) {
        (TestKind::Link(files), _) => format!("the tests in {} are no longer built", files.join(", ")),
        (_, Level::Block) => format!("{what}, while the code under test is still there"),
        _ => format!("{what}, and the change may have removed what was tested, or tests it anew"),
    };
    let site = row.unwrap_or(&first.site);
    let digest = tests.iter().fold(0, |digest, test| words::mix(digest, test.digest));
    context.showing(Finding::new(RULE, &site.path, message).level(level).tests(names).digest(digest), Some(site), None)
}
