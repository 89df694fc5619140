//! Size, depth, threads and pipes.

use std::process::Stdio;

use crate::cases::{self, Files, history};
use crate::support::{BINARY, Project, Run};

const PATH: &str = "a.test.js";
const TEST: &str = "it('adds', () => {\n  expect(total(INPUT)).toBe(3)\n})\n";

/// Judges a change that skips the test and gives it this input and this text after it.
fn skipping(input: &str, rest: &str) -> Run {
    let project = Project::new(&[(PATH, &TEST.replace("INPUT", "1"))]);
    project.write(PATH, TEST.replace("it(", "it.skip(").replace("INPUT", input) + rest);
    project.unhush(&["--format", "json"])
}

#[track_caller]
fn assert_judged(run: Run) {
    assert!(run.findings().contains(&format!("block test-skipped {PATH}")), "{}", run.stdout);
    assert_eq!(run.json()["unchecked"], serde_json::json!([]));
}

#[track_caller]
fn assert_refused(run: Run, limit: &str) {
    let file = &run.json()["unchecked"][0];
    assert_eq!((run.status, file["path"].as_str(), file["blocks"].as_bool()), (1, Some(PATH), Some(true)), "{file}");
    assert!(file["why"].as_str().unwrap().contains(limit), "{file}");
}

#[test]
fn a_file_is_judged_up_to_8_mib_and_fails_the_run_past_that() {
    let comment = |bytes: usize| format!("/* {} */\n", "x".repeat(bytes));
    assert_judged(skipping("1", &comment((8 << 20) - 100)));
    assert_refused(skipping("1", &comment(8 << 20)), "8 MiB");
}

#[test]
fn nesting_is_judged_up_to_2000_levels_and_fails_the_run_past_that() {
    for (open, close) in [("[", "]"), ("(", ")"), ("!", ""), ("", " + 1"), ("", ".next"), ("() => ", "")] {
        let nested = |levels: usize| format!("{}x{}", open.repeat(levels), close.repeat(levels));
        assert_judged(skipping(&nested(1900), ""));
        assert_refused(skipping(&nested(20_000), ""), "2000");
    }
}

#[test]
fn the_report_is_the_same_bytes_at_any_number_of_threads() {
    let mut sides = [Files::new(), Files::new()];
    for (index, case) in cases::all().into_iter().step_by(4).enumerate() {
        for (side, files) in sides.iter_mut().zip([case.before, case.after]) {
            side.extend(files.into_iter().map(|(path, text)| (format!("part{index}/{path}"), text)));
        }
    }
    let project = history(&sides.each_ref());
    let [one, eight, again] = ["1", "8", "8"]
        .map(|threads| Run::of(project.command(BINARY).env("RAYON_NUM_THREADS", threads).arg("main"), ""));
    assert_eq!(one.status, 1, "{}", one.stderr);
    assert_eq!(one.stdout, eight.stdout);
    assert_eq!(one.stdout, again.stdout);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    let project = Project::new(&[("a.txt", "a")]);
    let rows: [(&[&str], i32); 4] = [
        (&["HEAD", "--allow", "src"], 1),
        (&["HEAD", "--format", "json"], 0),
        (&["rules"], 0),
        (&["explain", "stub"], 0),
    ];
    for (arguments, status) in rows {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project.command(BINARY).args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(status), ""));
    }
}
