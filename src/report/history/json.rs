//! The JSON form of a history.

use serde_json::{Value, json};

use crate::finding::FailOn;
use crate::history::{Flagged, History};

pub fn value(history: &History) -> Value {
    let mut totals = json!(history.totals.all);
    totals["standing"] = history.standing().into();
    totals["merges"] = history.merges.into();
    let errors = history.failures.iter().map(|it| json!({"id": it.id, "subject": it.subject, "why": it.why}));
    let days = history.totals.days.iter().map(|(day, tally)| {
        let mut entry = json!(tally);
        entry["day"] = day.to_string().into();
        entry
    });
    json!({
        "version": 1,
        "compared": history.label,
        "tip": history.tip,
        "totals": totals,
        "commits": history.flagged.iter().map(commit).collect::<Value>(),
        "errors": errors.collect::<Value>(),
        "rules": history.rules(),
        "authors": history.totals.authors(),
        "days": days.collect::<Value>(),
    })
}

fn commit(flagged: &Flagged) -> Value {
    let findings = flagged.findings().map(|(finding, standing)| {
        let mut entry = json!(finding);
        entry["standing"] = json!(standing);
        entry
    });
    json!({
        "id": flagged.commit.id,
        "subject": flagged.commit.subject,
        "date": flagged.commit.time.to_string(),
        "authors": flagged.commit.authors,
        "blocked": flagged.verdict.fails(FailOn::Block),
        "findings": findings.collect::<Value>(),
        "unchecked": flagged.verdict.unchecked,
    })
}
