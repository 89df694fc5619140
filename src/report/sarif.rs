//! SARIF 2.1.0, with all that GitHub code scanning requires.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{count, escape};
use crate::catalogue;
use crate::finding::{Finding, Level, Verdict};

/// GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;
const URI_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn value(verdict: &Verdict) -> Value {
    let mut entries = super::entries(verdict);
    let mut notes = verdict.notes.clone();
    if entries.len() > MAX_RESULTS {
        notes.push(format!("{} left out of this report", count(entries.len() - MAX_RESULTS, "finding")));
        entries.truncate(MAX_RESULTS);
    }
    let mut rules: Vec<Value> = (catalogue::rules().iter())
        .map(|rule| {
            descriptor(&rule.id, rule.level, &rule.summary, &format!("{}: {}", rule.summary, rule.why), &rule.fix)
        })
        .collect();
    let mut results = Vec::new();
    for finding in &entries {
        let index = rules.iter().position(|rule| rule["id"] == finding.rule).unwrap_or_else(|| {
            let summary = if finding.rule == super::NOT_JUDGED { "A file was not judged" } else { "A project rule" };
            let help = if finding.help.is_empty() { &finding.message } else { &finding.help };
            rules.push(descriptor(&finding.rule, finding.level, summary, summary, help));
            rules.len() - 1
        });
        results.push(result(finding, index));
    }
    let notes: Vec<Value> = notes.iter().map(|note| json!({"level": "note", "message": message(note)})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "unhush", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes}],
            "columnKind": "utf16CodeUnits",
            "results": results,
            "properties": {"compared": verdict.compared, "files": verdict.files},
        }],
    })
}

fn descriptor(id: &str, default: Level, summary: &str, description: &str, help: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": description},
        "help": {"text": help},
        "defaultConfiguration": {"level": level(default)},
    })
}

fn result(finding: &Finding, rule_index: usize) -> Value {
    let last_line = finding.after.as_ref().and_then(|after| after.text.trim_end_matches("\n…").lines().last());
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": if finding.accepted { "note" } else { level(finding.level) },
        "message": message(&super::marked_message(finding)),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&finding.path, URI_ESCAPES).to_string()},
            "region": {
                "startLine": finding.line,
                "startColumn": 1,
                "endLine": super::last_line(finding),
                "endColumn": last_line.map_or(0, |line| line.encode_utf16().count()) + 1,
            },
        }}],
        "partialFingerprints": {"primaryLocationLineHash": format!("{}:1", finding.id)},
        "properties": {"id": finding.id, "before": finding.before, "after": finding.after},
    });
    if finding.accepted {
        result["suppressions"] = json!([{"kind": "external", "status": "accepted"}]);
    }
    result
}

fn level(level: Level) -> &'static str {
    if level == Level::Block { "error" } else { "warning" }
}

/// In a SARIF message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({"text": escapes.iter().fold(escape::line(text), |text, (plain, escaped)| text.replace(plain, escaped))})
}
