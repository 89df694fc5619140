use rayon::prelude::*;
use unhush::change::Repo;
use unhush::facts::settings::{kind_of, test_commands};

use crate::cases::{self, Case, Files, assert_no_faults, check, history};
use crate::support::Project;

fn gate_cases() -> Vec<Case> {
    cases::all().into_iter().filter(|case| case.name.contains("gates")).collect()
}

fn edit_settings(files: &Files, mut edit: impl FnMut(&str) -> String) -> Files {
    let edited = |(path, text): (&String, &String)| (path.clone(), kind_of(path).map_or(text.clone(), |_| edit(text)));
    files.iter().map(edited).collect()
}

#[test]
fn a_byte_order_mark_and_crlf_change_no_verdict() {
    let fault = |case: &Case| {
        let after = edit_settings(&case.after, |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
        case.fault(&check(&history(&[&case.before, &after]), "main"))
    };
    assert_no_faults(gate_cases().par_iter().step_by(3).filter_map(fault).collect());
}

#[test]
fn damaged_settings_never_crash_the_run() {
    const SCRAPS: [&str; 16] = ["(", ")", "{", "}", "[", "\"", "'", "$(", "\\", "||", "é", "*", ":", "\n\t", "-", "="];
    let fault = |(seed, case): (usize, &Case)| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let mut damage = |text: &str| {
            let mut text = text.to_owned();
            let at = random.choice(text.char_indices().map(|(at, _)| at).collect::<Vec<_>>()).unwrap_or(0);
            if random.u8(..4) == 0 {
                text.truncate(at);
            }
            text.insert_str(at, SCRAPS[random.usize(..SCRAPS.len())]);
            text
        };
        let mut commits = vec![case.before.clone()];
        commits.extend((0..8).map(|_| edit_settings(&case.after, &mut damage)));
        commits.iter_mut().for_each(|files| drop(files.remove("unhush.toml")));
        let run = history(&commits.iter().collect::<Vec<_>>()).unhush(&["history", "main", "--format", "json"]);
        (run.status > 1 || run.stderr.contains("panicked")).then(|| format!("{}: {}", case.name, run.stderr))
    };
    assert_no_faults(gate_cases().par_iter().enumerate().step_by(2).filter_map(fault).collect());
}

#[test]
fn a_hook_that_loses_its_run_bit_is_disabled() {
    let project = Project::new(&[(".githooks/pre-commit", "#!/bin/sh\ncargo test\n")]);
    project.git(&["update-index", "--chmod=+x", ".githooks/pre-commit"]);
    project.git(&["commit", "-qm", "enable"]);
    assert_eq!(project.findings(&["HEAD"]), [""; 0]);
    project.git(&["update-index", "--chmod=-x", ".githooks/pre-commit"]);
    assert_eq!(project.findings(&["--staged"]), ["block gate-weakened .githooks/pre-commit"]);
}

#[test]
fn settings_that_cannot_be_read_are_named() {
    let project = Project::new(&[("tsconfig.json", r#"{ "compilerOptions": { "strict": true } }"#)]);
    project.write("tsconfig.json", r#"{ "compilerOptions": { "#);
    let report = project.unhush(&["check", "--format", "json"]).json();
    assert_eq!(report["unchecked"][0]["path"], "tsconfig.json");
    assert_eq!(report["findings"].as_array().unwrap().len(), 0);
}

#[test]
fn a_finding_shows_the_edited_line_of_a_block_of_commands() {
    let workflow = "on: push\njobs:\n  test:\n    steps:\n      - run: |\n          npm ci\n          npx jest\n";
    let project = Project::new(&[(".github/workflows/ci.yml", workflow)]);
    project.write(".github/workflows/ci.yml", workflow.replace("jest", "jest || true"));
    let finding = &project.unhush(&["check", "--format", "json"]).json()["findings"][0];
    assert_eq!(finding["line"], 7);
    assert_eq!(finding["before"]["text"].as_str().unwrap().trim(), "npx jest");
    assert_eq!(finding["after"]["text"].as_str().unwrap().trim(), "npx jest || true");
}

#[test]
fn scripts_that_call_each_other_without_end_are_judged() {
    let manifest = r#"{ "scripts": { "test": "npm run a && jest", "a": "npm test && npm run a && npm run a" } }"#;
    let project = Project::new(&[("package.json", manifest)]);
    project.write("package.json", manifest.replace("jest", "jest -u"));
    assert_eq!(project.findings(&[]), ["block gate-weakened package.json"]);
}

#[test]
fn test_commands_come_from_recipes_and_ci() {
    let project = Project::new(&[
        ("Makefile", "FLAGS = -short\ntest:\n\tgo test $(FLAGS) ./...\nupdate:\n\tgo test ./... -update\n"),
        (".github/workflows/ci.yml", "on: push\njobs:\n  a:\n    steps:\n      - run: go vet && go test -race\n"),
    ]);
    let state = Repo::discover(project.root()).unwrap().head().unwrap();
    assert_eq!(test_commands(&state), ["go test -race", "go test -short ./..."]);
}
