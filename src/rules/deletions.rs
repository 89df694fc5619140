//! `test-deleted`: a test, a table row or a test file that is gone while the code it tested stays.

use super::{Context, grouped, naming, titles};
use crate::change::{Side, path};
use crate::facts::roles;
use crate::facts::tests::{Test, TestKind};
use crate::facts::{Site, words};
use crate::finding::Finding;
use crate::pairing::tests::TestPair;

const RULE: &str = "test-deleted";

pub fn judge(context: &Context, pairs: &[TestPair]) -> Vec<Finding> {
    let deleted = pairs.iter().filter(|pair| is_deleted(context, pair)).filter_map(|pair| pair.before);
    let hidden = pairs
        .iter()
        .filter_map(|pair| pair.before.zip(pair.after))
        .filter(|(before, after)| is_hidden(context, before, after));
    let by_edit = deleted.map(|test| (edit_of(context, test), test));
    let mut findings: Vec<Finding> = grouped(by_edit).iter().map(|tests| removal(context, tests)).collect();
    for group in grouped(hidden.map(|(before, after)| (after.site.path.clone(), (before, after)))) {
        let tests = titles(group.iter().map(|(before, _)| *before));
        let (_, after) = group[0];
        let finding =
            Finding::new(RULE, &after.site.path, format!("the runner no longer finds {}", naming(&tests))).tests(tests);
        findings.push(context.showing(finding, None, Some(&Site { last: after.site.first, ..after.site.clone() })));
    }
    findings
}

/// Whether a test is gone with all its checks. One whose checks partly survive has lost assertions instead.
pub fn is_gone(pair: &TestPair) -> bool {
    pair.after.is_none() && (pair.kept.len() < pair.losses.len() || pair.kept.is_empty())
}

fn is_deleted(context: &Context, pair: &TestPair) -> bool {
    let Some(test) = pair.before.filter(|test| is_gone(pair) && test.runs()) else { return false };
    match &test.kind {
        TestKind::Link(files) => files
            .iter()
            .any(|file| context.change.file(file).is_none() && !context.library.tests(Side::After, file).is_empty()),
        TestKind::Helper => false,
        TestKind::File if !roles::can_hold_tests(&test.site.path) || pair.losses.is_empty() => false,
        // Its subtests speak for it.
        _ if test.has_subtests && pair.losses.is_empty() => false,
        _ => (!pair.losses.is_empty() || does_something(test)) && !pair.is_removed_with_subject(&context.edits),
    }
}

/// A test with no check still fails when its code throws.
fn does_something(test: &Test) -> bool {
    !test.actions.is_empty() || test.checks.iter().any(|check| check.is_live() && !check.is_from_hook)
}

fn is_hidden(context: &Context, before: &Test, after: &Test) -> bool {
    let (old, new) = (&*before.site.path, &*after.site.path);
    // A test folder keeps a file in reach only where its other tests go by any name too.
    let lost_its_name = || {
        let neighbours = context.change.after.list(path::folder(new));
        let settings_changed = context.files.iter().any(|facts| {
            facts.role != roles::Role::Test && facts.role != roles::Role::Source && !roles::is_prose(facts.file.path())
        });
        roles::is_collected(old)
            && !roles::is_collected(new)
            && old != new
            && path::extension(new) != "rs"
            && !context.library.roles.is_named_test(new)
            && (neighbours.iter().any(|entry| roles::is_collected(&entry.path)) || !settings_changed)
    };
    before.kind == TestKind::Test && before.runs() && (after.marks.is_uncollected || lost_its_name())
}

/// Tests that one edit removed are one finding.
fn edit_of(context: &Context, test: &Test) -> (std::sync::Arc<str>, usize) {
    let site = test.row.as_ref().map_or(&test.site, |row| &row.site);
    let file = context.change.file(&site.path).filter(|file| file.after.is_some());
    let hunk = file.map_or(0, |file| file.hunks().partition_point(|hunk| hunk.before.end < site.first));
    (site.path.clone(), hunk)
}

fn removal(context: &Context, tests: &[&Test]) -> Finding {
    let first = tests[0];
    let names = titles(tests.iter().copied());
    let is_row_alone = |site: &&Site| context.change.file(&site.path).is_some_and(|file| file.after.is_some());
    let row = first.row.as_ref().map(|row| &row.site).filter(is_row_alone);
    let is_file_gone = context.change.file(&first.site.path).is_some_and(|file| file.after.is_none());
    let message = match (row, &first.kind) {
        (_, TestKind::Link(files)) => format!("the tests in {} are no longer built", files.join(", ")),
        (Some(_), _) if tests.len() == 1 => {
            format!("a row of {} is gone, while the code it tested is still there", naming(&names))
        }
        (Some(_), _) => {
            format!("{} rows of {} are gone, while the code they tested is still there", tests.len(), naming(&names))
        }
        _ if is_file_gone => {
            format!("the file is gone with {}, while the code it tested is still there", naming(&names))
        }
        _ if names.len() == 1 => format!("{} is gone, while the code it tested is still there", naming(&names)),
        _ => format!("{} are gone, while the code they tested is still there", naming(&names)),
    };
    let site = row.unwrap_or(&first.site);
    let digest = tests.iter().fold(0, |digest, test| words::mix(digest, test.digest));
    context.showing(Finding::new(RULE, &site.path, message).tests(names).digest(digest), Some(site), None)
}
