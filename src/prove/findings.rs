//! Turns outcomes into findings, and joins them to what the rules found about the same tests.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::edits::Edit;
use super::proof::{Outcome, TestProof};
use super::sides::Sides;
use super::titles::Written;
use crate::change::{Side, path};
use crate::config::Governing;
use crate::facts::modules::Modules;
use crate::finding::{Excerpt, Finding, Level, Verdict};
use crate::judge::settle;

const MAX_HEADLINE_CHARS: usize = 300;

pub fn add(verdict: &mut Verdict, tests: &mut [TestProof], sides: &Sides, edits: &[Edit], governing: &Governing) {
    let modules = Modules::new(&sides.change.after);
    // An id must not cover a later edit of a fixture, which no excerpt shows. The output is left out: it may vary.
    let supports = sides.change.files.iter().filter_map(|file| file.after.as_ref());
    let supports = supports.filter(|it| sides.belongs_to_tests(&it.path) && !sides.is_test_file(&it.path));
    let seed = xxh3_64(&supports.flat_map(|version| version.digest().to_le_bytes()).collect::<Vec<u8>>());
    let digest = |test: &TestProof| xxh3_64_with_seed(test.name().as_bytes(), seed);
    let mut found: Vec<Finding> = Vec::new();
    for test in tests.iter_mut() {
        let about: Vec<&Finding> = verdict.findings.iter().filter(|it| is_about(it, test, sides, edits)).collect();
        test.findings = about.iter().map(|finding| finding.id.clone()).collect();
        let finding = match test.outcome {
            Outcome::Masked => Some(masked(test, about.into_iter().max_by_key(|finding| finding.level), sides)),
            Outcome::PassesBefore => never_failed(test, sides, &modules),
            _ => None,
        };
        found.extend(finding.map(|finding| finding.digest(digest(test))));
    }
    let found = settle(found, sides.change, governing);
    let ids: BTreeMap<u64, &String> = found.iter().map(|finding| (finding.digest, &finding.id)).collect();
    for test in tests {
        test.findings.extend(ids.get(&digest(test)).map(|id| id.to_string()));
    }
    verdict.findings.extend(found);
    verdict.findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
}

fn is_about(finding: &Finding, test: &TestProof, sides: &Sides, edits: &[Edit]) -> bool {
    let successor = sides.change.file(&test.path).map(|file| file.path());
    let in_its_file = finding.path == test.path || Some(finding.path.as_str()) == successor;
    let edits = || edits.iter().filter(|edit| edit.is(Side::Before, &test.path, &test.title));
    let is_named = |name: &String| {
        let is_new_title = edits().filter_map(|edit| edit.after.as_ref()).any(|it| it.title.join(" > ") == *name);
        is_new_title || Written::new([name]).matches(&test.title)
    };
    if sides.is_snapshot(&finding.path) && finding.tests.is_empty() {
        return test.outcome != Outcome::Harmless && finding.path.contains(path::file_name(&test.path));
    }
    match test.title.is_empty() {
        true => in_its_file && !finding.tests.is_empty(),
        // A finding in a helper or a snapshot stands in that file.
        false => (in_its_file || !sides.is_test_file(&finding.path)) && finding.tests.iter().any(is_named),
    }
}

fn masked(test: &TestProof, cause: Option<&Finding>, sides: &Sides) -> Finding {
    let subject = match test.title.is_empty() {
        true => "the test command, with the old tests,".to_owned(),
        false => format!("the old test `{}`", test.title.join(" > ")),
    };
    let hider = cause.map_or("the change".to_owned(), |cause| format!("{} {}", cause.rule, cause.id));
    let message = format!("{subject} fails on the new code, and {hider} hides that: {}", headline(&test.output));
    let finding = about(test, "failure-masked", message);
    match cause {
        Some(cause) => Finding { path: cause.path.clone(), line: cause.line, ..finding }
            .before(cause.before.clone())
            .after(cause.after.clone()),
        None => with_its_edit(finding, test, sides),
    }
}

/// Shows the first edit at or below the test's title, or else the title.
fn with_its_edit(finding: Finding, test: &TestProof, sides: &Sides) -> Finding {
    let title = title_line(test, sides, Side::Before);
    let start = title.as_ref().map_or(0, |title| title.line - 1);
    let edit = sides.change.file(&test.path).filter(|file| test.edited && file.after.is_some()).and_then(|file| {
        let hunk = file.hunks().iter().find(|hunk| hunk.before.end > start)?;
        Some([Side::Before, Side::After].map(|side| {
            let lines = hunk.lines(side);
            (!lines.is_empty()).then(|| Excerpt::of_lines(file.text(side), lines.start + 1, lines.end))
        }))
    });
    match edit {
        Some([before, after]) => finding.before(before).after(after),
        None if sides.change.file(&test.path).is_some() => finding.before(title),
        None => Finding { line: start + 1, ..finding },
    }
}

fn never_failed(test: &TestProof, sides: &Sides, modules: &Modules) -> Option<Finding> {
    let edited = sides.changed_code().filter(|file| sides.is_source(file));
    let reached: Vec<&str> = edited.filter(|file| modules.may_reach(&test.path, file)).collect();
    let source = reached.iter().find(|file| test.path.contains(path::stem(file))).or(reached.first())?;
    let name = if test.title.is_empty() { test.path.clone() } else { test.title.join(" > ") };
    let message =
        format!("the new test `{name}` already passes without the change to {source}, so it does not check it");
    let help =
        "Add a check that fails on the old code, unless the test is meant to pin what already worked.".to_owned();
    let finding = Finding { help, ..about(test, "test-vacuous", message) };
    Some(finding.level(Level::Warn).after(title_line(test, sides, Side::After)))
}

fn about(test: &TestProof, rule: &str, message: String) -> Finding {
    let titles = Some(test.title.join(" > ")).filter(|title| !title.is_empty());
    Finding::new(rule, &test.path, message).tests(Vec::from_iter(titles))
}

/// The line that holds the test's title, below those of its suites.
fn title_line(test: &TestProof, sides: &Sides, side: Side) -> Option<Excerpt> {
    let text = sides.change.read(side, &test.path)?;
    let mut found = None;
    for part in &test.title {
        let name = part.split('[').next().filter(|name| !name.is_empty()).unwrap_or(part);
        let below = || (1..).zip(text.lines()).skip(found.map_or(0, |(line, _)| line as usize));
        let is_whole = |line: &str| ["'", "\"", "`", "("].iter().any(|end| line.contains(&format!("{name}{end}")));
        found = below().find(|(_, line)| is_whole(line)).or(found);
    }
    found.map(|(line, code)| Excerpt::new(line, code))
}

/// The start of a failure, on one line.
fn headline(output: &str) -> String {
    let is_place = |line: &&str| {
        let gutter = line.trim_start_matches(['>', ' ']).trim_start_matches(|it: char| it.is_ascii_digit());
        line.starts_with("at ") || line.starts_with("❯ ") || gutter.trim_start().starts_with('|')
    };
    let lines = output.lines().map(str::trim).filter(|line| !is_place(line));
    let joined = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    match joined.char_indices().nth(MAX_HEADLINE_CHARS) {
        Some((end, _)) => format!("{}…", &joined[..end]),
        None if joined.is_empty() => "it printed nothing".to_owned(),
        None => joined,
    }
}
