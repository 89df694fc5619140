//! `unhush check`: revisions, configuration, output and errors.

mod configuration;
mod errors;
mod output;
mod project_rules;
mod revisions;

use crate::support::{Project, Run};

const TEST: &str = "it('adds', () => {\n  expect(total([1, 2])).toBe(3)\n})\n";
const SKIPPED: &str = "it.skip('adds', () => {\n  expect(total([1, 2])).toBe(3)\n})\n";
const NONE: [&str; 0] = [];

/// A test that passes for no other, since what it checks is named after its file.
fn test_in(path: &str) -> String {
    let name: String = path.chars().filter(char::is_ascii_alphabetic).collect();
    TEST.replace("adds", &name).replace("total", &name)
}

/// A commit with `others` and a test in each of `paths`.
fn with_tests(paths: &[&str], others: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    paths.iter().for_each(|path| project.write(path, test_in(path)));
    others.iter().for_each(|(path, text)| project.write(path, text));
    project.commit("start");
    project
}

fn skip(project: &Project, paths: &[&str]) {
    paths.iter().for_each(|path| project.write(path, test_in(path).replacen("it(", "it.skip(", 1)));
}

fn skipped(paths: &[&str]) -> Vec<String> {
    paths.iter().map(|path| format!("block test-skipped {path}")).collect()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[track_caller]
fn assert_error(run: Run, parts: &[&str]) {
    assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{}", run.stderr);
    assert_holds(&run.stderr, parts);
}
