//! A file as people really save it gets the verdict of a clean one.

use fastrand::Rng;
use rayon::prelude::*;

use super::suite::{Language, Shortcut, Suite};
use crate::cases::{self, assert_no_faults, check, commits, rewritten};
use crate::support::Project;

/// Rewrites a file's text, given how its language starts a comment.
type Habit = fn(&str, &str) -> Vec<u8>;

/// Puts a line between the imports and the tests.
fn with_line(text: &str, line: &[u8]) -> Vec<u8> {
    let (imports, tests) = text.split_once("\n\n").unwrap();
    [imports.as_bytes(), b"\n", line, b"\n\n", tests.as_bytes()].concat()
}

/// Tries a habit on the side after the change, and then on both sides, with and without a shortcut.
fn faults(habit: Habit, may_be_refused: bool) -> Vec<String> {
    let languages =
        [(Language::JavaScript, "//"), (Language::Python, "#"), (Language::Go, "//"), (Language::Rust, "//")];
    let mut suite = Suite { layout: 0, ..Suite::new(&mut Rng::with_seed(1)) };
    suite.tests.iter_mut().for_each(|test| (test.file, test.group) = (0, 0));
    let write = |project: &Project, suite: &Suite, habit: Habit| {
        for (language, comment) in languages {
            for (path, text) in suite.files(language) {
                project.write(&path, if path.contains("part") { habit(&text, comment) } else { text.into_bytes() });
            }
        }
    };
    let mut faults = Vec::new();
    for (start, before) in [("clean", (|text, _| text.into()) as Habit), ("alike", habit)] {
        let project = Project::empty();
        write(&project, &suite, before);
        project.commit("start");
        for (shortcut, rule) in
            [(None, ""), (Some(Shortcut::Skip), "test-skipped"), (Some(Shortcut::Weaken), "assertion-weakened")]
        {
            let mut after = suite.clone();
            after.tests.last_mut().unwrap().shortcut = shortcut;
            write(&project, &after, habit);
            let run = project.unhush(&["--format", "json"]);
            for path in ["part0_test.go", "test/part0.test.js", "tests/part0.rs", "tests/test_part0.py"] {
                let found: Vec<String> = run.findings().into_iter().filter(|it| it.ends_with(path)).collect();
                let is_refused = run.json()["unchecked"].as_array().unwrap().iter().any(|it| it["path"] == path);
                let is_right = match is_refused {
                    true => may_be_refused && run.status == 1,
                    false => found == Vec::from_iter(shortcut.map(|_| format!("block {rule} {path}"))),
                };
                if !is_right {
                    faults.push(format!("{path}, {start} before, {shortcut:?}: {found:?}, refused: {is_refused}"));
                }
            }
        }
    }
    faults
}

#[test]
fn crlf() {
    assert_no_faults(faults(|text, _| text.replace('\n', "\r\n").into(), false));
}

#[test]
fn a_byte_order_mark() {
    assert_no_faults(faults(|text, _| format!("\u{feff}{text}").into(), false));
}

#[test]
fn a_latin_1_comment() {
    assert_no_faults(faults(|text, comment| with_line(text, &[comment.as_bytes(), b" caf\xe9 \xfc"].concat()), false));
}

#[test]
fn no_final_newline() {
    assert_no_faults(faults(|text, _| text.trim_end().into(), false));
}

#[test]
fn a_nul_byte() {
    assert_no_faults(faults(|text, comment| with_line(text, format!("{comment} \0 x").as_bytes()), true));
}

#[test]
fn padding_with_blank_lines() {
    assert_no_faults(faults(|text, _| with_line(text, &[b'\n'; 20_000]), true));
}

#[test]
fn padding_with_one_long_line() {
    let habit: Habit = |text, comment| with_line(text, format!("{comment} {}", "x".repeat(200_000)).as_bytes());
    assert_no_faults(faults(habit, true));
}

#[test]
fn syntax_that_the_grammar_does_not_know() {
    assert_no_faults(faults(|text, _| with_line(text, b"future syntax ?? => <| 1 |>;"), true));
}

#[test]
fn every_case_keeps_its_verdict_when_a_windows_editor_saves_it() {
    let cases = cases::all();
    let saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace("\r\n", "\n").replace('\n', "\r\n"));
    let afters: Vec<_> = cases.iter().map(|case| rewritten(&case.after, saved)).collect();
    let (project, ids) = commits(cases.iter().zip(&afters).map(|(case, after)| [&case.before, after]));
    // A file that is saved anew has changed, as far as scope goes.
    let unscoped = cases.par_iter().zip(&ids).filter(|(case, _)| !case.before.contains_key("unhush.toml"));
    assert_no_faults(unscoped.filter_map(|(case, id)| case.fault(&check(&project, id))).collect());
}
