//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::Status;
use crate::finding::{Finding, Verdict};

pub fn value(verdict: &Verdict) -> Value {
    super::entries(verdict).iter().map(issue).collect()
}

fn issue(finding: &Finding) -> Value {
    let severity = match Status::of(finding) {
        Status::Block => "critical",
        Status::Warn => "minor",
        Status::Accepted => "info",
    };
    json!({
        "description": super::marked_message(finding),
        "check_name": finding.rule,
        "fingerprint": format!("unhush-{}", finding.id),
        "severity": severity,
        "location": {"path": finding.path, "lines": {"begin": finding.line}},
    })
}
