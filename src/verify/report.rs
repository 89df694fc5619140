//! The text and JSON forms of a verification.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};

use super::{CheckRun, Status, Verification};
use crate::finding::FailOn;
use crate::report::{self, count, escape};

pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn json(verification: &Verification, fail_on: FailOn) -> Value {
    let mut value = report::json::value(&verification.verdict);
    value["passed"] = json!(!verification.fails(fail_on));
    value["checks"] = json!(verification.checks);
    value["proof"] = json!(verification.proof);
    value
}

pub fn text(verification: &Verification, fail_on: FailOn) -> String {
    let mut out: String = verification.checks.iter().map(|run| check(run) + "\n").collect();
    out.push_str(&match &verification.proof {
        Some(proof) => crate::prove::report::text(proof, &verification.verdict),
        None => report::text::render(&verification.verdict),
    });
    let names: Vec<String> = verification.failed_checks().map(|run| escape::line(&run.name)).collect();
    let passed = verification.checks.iter().filter(|run| matches!(run.status, Status::Passed | Status::Cached)).count();
    let checks = match (names.len(), passed) {
        (0, 0) => "no check ran".to_owned(),
        (0, _) => format!("{} passed", count(passed, "check")),
        (failed, _) => format!("{} failed ({})", count(failed, "check"), names.join(", ")),
    };
    let _ = match (verification.fails(fail_on), verification.verdict.fails(fail_on)) {
        (false, _) => writeln!(out, "{GOOD}verify passed{GOOD:#}: {checks}"),
        (true, false) => writeln!(out, "{BAD}verify failed{BAD:#}: {checks}"),
        (true, true) => writeln!(out, "{BAD}verify failed{BAD:#}: {checks}, and the findings above stand"),
    };
    out
}

/// One check with its evidence, in colour.
pub fn check(run: &CheckRun) -> String {
    let (label, style) = match run.status {
        Status::Skipped => ("skip", BOLD),
        _ if run.failed() => ("FAIL", BAD),
        _ => ("ok", GOOD),
    };
    let (name, command) = (escape::line(&run.name), escape::line(run.command.trim()));
    format!("{style}{label}{style:#} {BOLD}{name}{BOLD:#} {}\n  $ {command}\n{}", run.outcome(), quote(&run.output))
}

/// A command's output, set off from unhush's own words.
pub fn quote(output: &str) -> String {
    output.lines().map(|line| format!("  | {}\n", escape::line(line))).collect()
}
