//! What a command is given, and how it ends.
#![cfg(unix)]

use std::process::{Command, Stdio};

use super::{project, status, verify};
use crate::prove::eventually;
use crate::support::{BINARY, Project, Run};

const STARTS_A_CHILD: &str = "sleep 600 & echo $! > .git/child.new; mv .git/child.new .git/child";

fn child_is_gone(project: &Project) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", project.read(".git/child").trim()]).output().unwrap();
    matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
}

#[test]
fn a_command_gets_ci_a_closed_input_and_no_index_of_a_git_hook() {
    let project = project(r#"echo "$CI [$(cat)] [$GIT_INDEX_FILE]""#, "");
    let mut command = project.command(BINARY);
    let run = Run::of(command.args(["verify", "--format", "json"]).env("GIT_INDEX_FILE", ".git/index"), "typed");
    assert_eq!(run.json()["checks"][0]["output"], "true [] []");
}

#[test]
fn a_timeout_fails_and_ends_every_process() {
    let project = project(&format!("{STARTS_A_CHILD}; echo started; wait"), "timeout = 1");
    let (status, check) = verify(&project, &[]);
    assert_eq!((status, &check["status"], &check["output"]), (1, &"timed-out".into(), &"started".into()));
    eventually(|| child_is_gone(&project));
}

#[test]
fn a_process_left_behind_does_not_hold_up_the_run() {
    let project = project(STARTS_A_CHILD, "");
    assert_eq!(status(&project), "passed");
    eventually(|| child_is_gone(&project));
}

#[test]
fn killing_unhush_ends_its_command() {
    let project = project(&format!("{STARTS_A_CHILD}; wait"), "");
    let mut unhush = project.command(BINARY).arg("verify").stdout(Stdio::null()).spawn().unwrap();
    eventually(|| project.root().join(".git/child").exists());
    unhush.kill().unwrap();
    unhush.wait().unwrap();
    eventually(|| child_is_gone(&project));
}

#[test]
fn a_missing_program_and_a_signal_are_failures_that_say_so() {
    let run = project("no-such-program --all", "").unhush(&["verify"]);
    assert!(run.status == 1 && run.stdout.contains("a program was not found"), "{}", run.stdout);
    let run = project("kill -KILL $$", "").unhush(&["verify"]);
    assert!(run.status == 1 && run.stdout.contains("was ended by a signal"), "{}", run.stdout);
}

#[test]
fn a_flood_of_output_leaves_little_evidence() {
    let (_, check) =
        verify(&project("head -c 20000000 /dev/zero | tr '\\0' x; yes error | head -50000; false", ""), &[]);
    assert!(check["output"].as_str().unwrap().len() < 2000);
}

#[test]
fn a_check_that_calls_verify_fails_and_does_not_recurse() {
    let (_, check) = verify(&project(&format!("'{BINARY}' verify"), ""), &[]);
    assert_eq!(check["exit_code"], 2);
    assert!(check["output"].as_str().unwrap().contains("would never end"));
}
