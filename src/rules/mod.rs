//! Small functions over paired facts. They know no language.

mod gates;
mod scope;

use anyhow::Result;

use crate::change::Change;
use crate::config::Governing;
use crate::finding::Verdict;

/// The raw findings of every rule, and the files that could not be judged.
pub fn apply(change: &Change, governing: &Governing) -> Result<Verdict> {
    let mut verdict = gates::judge(change, &governing.config);
    verdict.findings.extend(scope::judge(change, &governing.config.scope));
    Ok(verdict)
}
