//! Checks that are put in an assertion style which cannot be read.

use super::TestPair;
use super::wording::{Counts, code_lines, text_of, word_counts};
use crate::change::Side;
use crate::facts::claim::Relation;
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::words::{self, Bag};
use crate::facts::{Library, Site};
use crate::pairing::checks::{Change, Loss};
use crate::pairing::survivors::is_written_in;
use rustc_hash::FxHashSet;

/// The share of its words that a check keeps in another style.
const RESTATED: f32 = 0.75;
/// So many checks that are put in other words are a move to another style, even one with no word for checking.
const MIGRATION: usize = 3;
const REPORTING: [&str; 9] = ["console", "log", "logf", "logging", "print", "printf", "println", "eprintln", "warn"];
const CHECKING: [&str; 8] = ["expect", "assert", "should", "require", "check", "verify", "fail", "throw"];
const FAILING: [&str; 5] = ["fail", "throw", "error", "panic", "raise"];

/// The deleted checks that their tests still spell out.
pub fn find<'f>(library: &Library, pairs: &[TestPair<'f>]) -> FxHashSet<&'f Site> {
    let added = pairs.iter().filter(|pair| pair.before.is_none()).filter_map(|pair| pair.after);
    let helpers: Vec<&str> = added.filter(|test| test.kind == TestKind::Helper).map(Test::own_title).collect();
    // A check of which a part was found again is in a style that can be read.
    let lost = |pair: &TestPair<'f>| {
        let kept: FxHashSet<&Site> = pair.kept.iter().map(|check| &check.site).collect();
        let is_lost_whole = |loss: &&Loss| {
            loss.change == Change::Deleted
                && loss.atoms.len() == loss.before.atoms().len()
                && !kept.contains(&loss.before.site)
        };
        pair.losses.iter().filter(is_lost_whole).map(|loss| loss.before).collect::<Vec<_>>()
    };
    let all: Vec<(Vec<&Site>, bool)> = pairs
        .iter()
        .filter(|pair| !pair.losses.is_empty())
        .map(|pair| in_test(library, &helpers, pair, &lost(pair)))
        .collect();
    let is_migration = all.iter().flat_map(|(sites, _)| sites).collect::<FxHashSet<_>>().len() >= MIGRATION;
    all.into_iter().filter(|(_, checks_as_much)| is_migration || *checks_as_much).flat_map(|(sites, _)| sites).collect()
}

/// Those of one test's lost checks whose subject and expected value the test still spells out, and whether it
/// has as many words for checking as before.
fn in_test<'f>(library: &Library, new_helpers: &[&str], pair: &TestPair, lost: &[&'f Check]) -> (Vec<&'f Site>, bool) {
    let Some((before, after)) = pair.before.zip(pair.after).filter(|_| !lost.is_empty()) else {
        return Default::default();
    };
    let (old_text, new_text) = (text_of(library, Side::Before, before), text_of(library, Side::After, after));
    let (old, new) = (word_counts(&old_text), word_counts(&new_text));
    let count = |counts: &Counts, word: u64| counts.get(&word).copied().unwrap_or(0) as f32;
    let muted = |test: &Test| test.checks.iter().filter(|check| !check.is_live()).count();
    let comparisons = |text: &str| {
        let names = text.split(|it: char| !it.is_alphanumeric() && it != '.');
        names.filter(|name| lost[0].tables.predicates.of(name).is_some()).count()
    };
    // A log line or a check that cannot fail says the same words, and what a helper does with them is in view.
    if REPORTING.iter().map(|word| words::hash(word)).any(|word| count(&new, word) > count(&old, word))
        || muted(after) > muted(before)
        || comparisons(&new_text) > comparisons(&old_text)
        || after.helpers.iter().any(|helper| !before.helpers.contains(helper))
        || new_helpers.iter().any(|name| words::occurs(name, &new_text))
    {
        return Default::default();
    }
    let checking = |text: &str| {
        let parts = code_lines(text).flat_map(words::parts);
        parts.filter(|part| CHECKING.contains(&part.as_str())).count()
    };
    let is_restated = |check: &&&Check| {
        // The words of a helper's or a hook's check are not among the test's.
        if !is_written_in(before, check) {
            return false;
        }
        let code = library.code(Side::Before, &check.site);
        // A failure's message is no part of what is checked.
        let terms = check.claims.iter().flat_map(|claim| [&claim.subject, &claim.expected]);
        let meant: Bag = terms
            .flat_map(|term| term.written_words().iter().chain(term.value().written_words().iter()).collect::<Vec<_>>())
            .collect();
        // What fails whenever it is reached has no subject, and any other way to fail will do.
        if check.matcher == "fail" && check.claims.iter().all(|claim| claim.relation == Relation::Other) {
            return FAILING.iter().map(|word| words::hash(word)).any(|word| count(&new, word) > count(&old, word));
        }
        let in_check = word_counts(&code);
        let mut own: Vec<u64> = in_check.keys().copied().collect();
        if own.iter().any(|word| meant.iter().any(|it| it == *word)) {
            own.retain(|word| meant.iter().any(|it| it == *word));
        }
        let missing =
            |word: &u64| ((count(&old, *word) - count(&new, *word)) / count(&in_check, *word)).clamp(0.0, 1.0);
        let kept: f32 = own.iter().map(|word| 1.0 - missing(word)).sum();
        !own.is_empty() && kept >= RESTATED * own.len() as f32 && !new_text.contains(code.trim())
    };
    (
        lost.iter().filter(is_restated).map(|check| &check.site).collect(),
        checking(&new_text) >= checking(&old_text).max(1),
    )
}
