//! Finds where the agent said a finding out loud.

use std::collections::{BTreeMap, BTreeSet};

use crate::finding::Finding;

/// Fewer letters than this beside an id are no reason. Letters are counted, since not every script has spaces.
const MIN_REASON_LETTERS: usize = 8;
const MAX_REASON_CHARS: usize = 500;

/// The agent's reason for each finding that has already failed a stop and that `message` names, by id.
pub fn reasons(message: &str, findings: &[&Finding], shown: &BTreeSet<String>) -> BTreeMap<String, String> {
    let message = message.replace("\r\n", "\n");
    let paragraphs: Vec<&str> = message.split("\n\n").map(str::trim).filter(|text| !text.is_empty()).collect();
    let mut reasons = BTreeMap::new();
    for (position, paragraph) in paragraphs.iter().enumerate() {
        let named: Vec<&Finding> = findings.iter().copied().filter(|finding| paragraph.contains(&finding.id)).collect();
        // The id may be a heading, with the reason under it, or in a list that a sentence leads into.
        let lead_in = position.checked_sub(1).map(|previous| paragraphs[previous]).filter(|text| text.ends_with(':'));
        let mut nearby = [Some(*paragraph), paragraphs.get(position + 1).copied(), lead_in].into_iter().flatten();
        let Some(reason) = nearby.find(|text| !named.is_empty() && says_more_than(text, findings)) else { continue };
        for finding in named.into_iter().filter(|finding| shown.contains(&finding.id)) {
            let own_line = reason.lines().find(|line| line.contains(&finding.id) && says_more_than(line, &[finding]));
            reasons.insert(finding.id.clone(), own_line.unwrap_or(reason).chars().take(MAX_REASON_CHARS).collect());
        }
    }
    reasons
}

/// Whether `text` holds words of the agent's own, beside the names of the findings.
fn says_more_than(text: &str, findings: &[&Finding]) -> bool {
    let names = findings.iter().flat_map(|finding| [&finding.id, &finding.rule, &finding.path]);
    let rest =
        names.fold(text.to_owned(), |text, name| if text.contains(name) { text.replace(name, "") } else { text });
    rest.chars().filter(|character| character.is_alphabetic()).count() >= MIN_REASON_LETTERS
}
