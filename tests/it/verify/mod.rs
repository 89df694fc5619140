//! `unhush verify`.

mod processes;
mod remembered;
mod runners;

use serde_json::Value;

use crate::support::Project;

/// A project whose one check, `tests`, runs `command`. `more` is the rest of its configuration.
fn project(command: &str, more: &str) -> Project {
    let config = format!("[[check]]\nname = \"tests\"\nrun = '''{command} '''\n{more}");
    Project::new(&[("unhush.toml", &config), ("src/a.txt", "a"), ("docs/b.txt", "b")])
}

/// The exit status, and the report on the first check.
fn verify(project: &Project, arguments: &[&str]) -> (i32, Value) {
    let run = project.unhush(&[&["verify", "--format", "json"], arguments].concat());
    (run.status, run.json()["checks"][0].clone())
}

fn status(project: &Project) -> String {
    verify(project, &[]).1["status"].as_str().unwrap().to_owned()
}

#[test]
fn a_pass_shows_the_command_its_status_and_its_last_lines() {
    let run = project("seq 100", "").unhush(&["verify"]);
    assert_eq!(run.status, 0);
    assert!(run.stdout.starts_with("ok tests passed with exit status 0 in "), "{}", run.stdout);
    assert!(run.stdout.contains("  $ seq 100\n  | 95\n") && run.stdout.contains("  | 100\n"), "{}", run.stdout);
    assert!(run.stdout.ends_with("verify passed: 1 check passed\n"), "{}", run.stdout);
}

#[test]
fn a_failure_shows_the_failing_lines_from_the_middle_of_long_output() {
    let command =
        "seq 500; echo 'log: error expected here'; seq 500; echo ' FAIL a.test.js'; echo 'got 2'; seq 900; exit 3";
    let (status, check) = verify(&project(command, ""), &[]);
    let output = check["output"].as_str().unwrap();
    assert_eq!((status, &check["status"], &check["exit_code"]), (1, &"failed".into(), &3.into()));
    assert!(output.contains(" FAIL a.test.js\ngot 2\n") && output.ends_with("\n900"), "{output}");
    assert!(!output.contains("expected here") && output.lines().count() < 40, "{output}");
}

#[test]
fn later_checks_run_after_a_failure() {
    let run = project("false", "[[check]]\nname = \"lint\"\nrun = \"true\"").unhush(&["verify", "--format", "json"]);
    assert_eq!(run.json()["checks"][1]["status"], "passed");
    assert_eq!(run.json()["passed"], false);
}

#[test]
fn a_file_that_a_check_writes_is_judged() {
    let project = project("echo new > docs/b.txt", "[scope]\nprotect = [\"docs\"]");
    let run = project.unhush(&["verify", "--format", "json"]);
    assert_eq!((run.status, run.findings()), (1, vec!["block out-of-scope docs/b.txt".to_owned()]));
    assert_eq!(verify(&project, &["--accept", "out-of-scope"]).0, 0);
}

#[test]
fn accepting_findings_does_not_pass_a_red_check() {
    assert_eq!(verify(&project("false", ""), &["--accept", "all", "--fail-on", "never"]).0, 1);
}

#[test]
fn a_check_runs_only_when_its_paths_change() {
    let project = project("false", "when = [\"src/**\"]");
    project.write("docs/b.txt", "edited");
    assert_eq!(status(&project), "skipped");
    project.git(&["mv", "src/a.txt", "docs/a.txt"]);
    assert_eq!(status(&project), "failed");
}

#[test]
fn the_checks_come_from_before_the_change() {
    let project = project("false", "");
    project.write("unhush.toml", "[[check]]\nname = \"tests\"\nrun = \"true\"");
    assert_eq!(status(&project), "failed");
}

#[test]
fn checks_run_at_the_root_and_edit_checks_do_not_run() {
    let project = project("test -f unhush.toml", "[[check]]\nname = \"format\"\nrun = \"false\"\non = \"edit\"");
    assert_eq!(project.unhush(&["-C", "src", "verify"]).status, 0);
}

#[test]
fn having_no_check_is_said() {
    let run = Project::new(&[("a.txt", "a")]).unhush(&["verify"]);
    assert!(run.stdout.contains("has no [[check]]") && run.stdout.contains("no check ran"), "{}", run.stdout);
}

#[test]
fn checks_on_other_files_than_those_judged_are_said() {
    let project = project("true", "");
    project.write("src/a.txt", "not staged");
    assert!(project.unhush(&["verify", "--staged"]).stdout.contains("the checks ran on the working tree"));
    assert!(!project.unhush(&["verify"]).stdout.contains("the checks ran on the working tree"));
}

#[test]
fn output_cannot_act_on_the_terminal() {
    let run =
        project(r"printf '\033[31mred\033]0;title\007\033[2J\n10%%\r100%%\r\nbell\007\n'", "").unhush(&["verify"]);
    assert!(run.stdout.contains("  | red\n  | 100%\n  | bell\\u{7}\n"), "{}", run.stdout);
}

#[test]
fn an_edited_file_reaches_its_check_as_one_argument() {
    let config = "[[check]]\nname = \"format\"\non = \"edit\"\nrun = \"printf '[%s]'\"\nwhen = [\"*.ts\"]\n\
                  [[check]]\nname = \"placed\"\non = \"edit\"\nrun = 'echo \"$1\" last'\nwhen = [\"*.md\"]";
    let project = Project::new(&[("unhush.toml", config)]);
    let repo = unhush::change::Repo::discover(project.root()).unwrap();
    let checks = unhush::config::Config::parse(config).unwrap().checks;
    let outputs = |file| {
        let runs = unhush::verify::run_edit_checks(&repo, &checks, file).unwrap();
        runs.into_iter().map(|run| run.output).collect::<Vec<_>>()
    };
    assert_eq!(outputs("a b'$(echo x).ts"), ["[a b'$(echo x).ts]"]);
    assert_eq!(outputs("-n.ts"), ["[./-n.ts]"]);
    assert_eq!(outputs("a.md"), ["a.md last"]);
    assert!(outputs("a.py").is_empty());
}
