//! The JSON form of a verdict.

use serde_json::{Value, json};

use crate::finding::Verdict;

pub fn value(verdict: &Verdict) -> Value {
    json!({
        "version": 1,
        "findings": verdict.findings,
        "unchecked": verdict.unchecked,
        "notes": verdict.notes,
        "compared": verdict.compared,
        "files": verdict.files,
    })
}
