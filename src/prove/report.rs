//! The text and JSON forms of a proof.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};

use super::{Outcome, Proof, TestProof};
use crate::finding::Verdict;
use crate::report::{self, count, escape};
use crate::verify::report::{BAD, BOLD, GOOD, quote};

pub fn json(proof: &Proof, verdict: &Verdict) -> Value {
    let mut value = report::json::value(verdict);
    value["proof"] = json!(proof);
    value
}

pub fn text(proof: &Proof, verdict: &Verdict) -> String {
    outcomes(proof) + &report::text::render(verdict)
}

/// The tests worth naming, the worst last, and one line of totals.
fn outcomes(proof: &Proof) -> String {
    if proof.tests.is_empty() {
        return format!("{BOLD}Nothing to prove{BOLD:#}: no test in the change needs a run\n\n");
    }
    let is_routine = |test: &&TestProof| test.outcome == Outcome::Harmless && !test.edited && test.findings.is_empty();
    let mut named: Vec<&TestProof> = proof.tests.iter().filter(|test| !is_routine(test)).collect();
    named.sort_by_key(|test| test.outcome);
    let mut out = String::new();
    let mut last_output = "";
    for proof in named {
        // One broken build gives every file the same output.
        let is_repeat = proof.title.is_empty() && std::mem::replace(&mut last_output, &proof.output) == proof.output;
        out.push_str(&test(proof, if is_repeat { "" } else { &proof.output }));
    }
    let _ = writeln!(out, "{BOLD}{}{BOLD:#}\n", escape::line(&summary(proof)));
    out
}

/// `Ran `vitest` for 2.1 s: 1 masked, 12 harmless today`.
fn summary(proof: &Proof) -> String {
    let mut totals: BTreeMap<Outcome, usize> = BTreeMap::new();
    proof.tests.iter().for_each(|test| *totals.entry(test.outcome).or_default() += 1);
    let totals: Vec<String> =
        totals.iter().rev().map(|(outcome, total)| format!("{total} {}", outcome.name())).collect();
    let ran = match proof.commands.as_slice() {
        [] => "Ran nothing".to_owned(),
        commands => format!("Ran `{}` for {:.1} s", commands.join("`, `"), proof.seconds),
    };
    format!("{ran}: {}", totals.join(", "))
}

fn test(test: &TestProof, output: &str) -> String {
    let style = match test.outcome {
        Outcome::Masked | Outcome::StillFailing => BAD,
        Outcome::Harmless | Outcome::FailsBefore => GOOD,
        _ => BOLD,
    };
    let meaning = test.why.map_or(test.outcome.meaning(), |why| why.meaning());
    let mut out = format!("{style}{}{style:#}: {}\n  {meaning}", test.outcome.name(), escape::line(&test.name()));
    if !test.findings.is_empty() && !matches!(test.outcome, Outcome::Masked | Outcome::PassesBefore) {
        let verb = if test.findings.len() == 1 { "stands" } else { "stand" };
        let _ = write!(out, "; {} on it {verb} ({})", count(test.findings.len(), "finding"), test.findings.join(", "));
    }
    format!("{out}\n{}\n", quote(output))
}
