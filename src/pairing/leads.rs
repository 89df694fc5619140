//! Which unparsed tests could be the new home of a lost test or check, judged by their words.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::checks::Comparison;
use super::tests::{Search, partners, title_words};
use crate::change::{Side, path};
use crate::facts::claim::Relation;
use crate::facts::term::Term;
use crate::facts::tests::{Check, Test};
use crate::facts::words::{self, Bag};
use crate::facts::{FileFacts, Library};

/// The share of a lost test's title words that makes another title worth a look.
const SIMILAR_TITLE: f32 = 0.3;
const SMALL_CHANGE: usize = 30;
/// Trying more leads than this on each new test costs more than parsing it.
const MAX_LEADS: usize = 600;

/// The literals of a check and of its set-up that its test spells out. Any test that makes the check has them too.
pub fn needles(test: &Test, check: &Check, text: &str) -> Bag {
    let steps = test.actions_before(check).filter(|action| !action.is_named).take(1).map(|action| &action.term);
    let leaves = check.claims.iter().map(|claim| &claim.subject).chain(steps).flat_map(|term| term.leaves());
    let (literals, names): (Vec<_>, Vec<_>) = leaves.partition(|leaf| leaf.is_literal());
    let spelled = |terms: &[&Term]| -> Bag {
        terms
            .iter()
            .take(24)
            .flat_map(|leaf| words::of(leaf.text()).take(8))
            .filter(|word| words::occurs(word, text))
            .map(words::hash)
            .collect()
    };
    // A digit of shared data turns up in the test's text by chance, and need not in that of its heir.
    let written: Bag =
        check.claims.iter().flat_map(|claim| claim.subject.written_words().iter().collect::<Vec<_>>()).collect();
    let is_own = |leaf: &&Term| leaf.text().len() > 2 || written.has(words::hash(leaf.text()));
    let literals: Vec<&Term> = literals.into_iter().filter(is_own).collect();
    let inputs = Some(spelled(&literals)).filter(|bag| !bag.is_empty());
    let exact = check.claims.iter().filter(|claim| claim.relation == Relation::Equals && !claim.negated);
    let values: Vec<&Term> = exact.map(|claim| &claim.expected).filter(|value| value.as_text().is_some()).collect();
    inputs
        .unwrap_or_else(|| spelled(&names[names.len().saturating_sub(1)..]))
        .iter()
        .chain(spelled(&values).iter())
        .collect()
}

struct Lead {
    file: String,
    /// Of a test that has no partner.
    title: Option<Bag>,
    needles: Vec<Bag>,
    /// The words of each lost check's first line, which a check that moves to another file keeps.
    lines: Vec<Bag>,
}

impl Lead {
    fn is_beside(&self, file: &str) -> bool {
        path::folder(&self.file) == path::folder(file) || path::stem(&self.file) == path::stem(file)
    }
}

/// Parses the deferred tests that a lost test or check could have moved to.
pub fn read_likely_homes(files: &mut [FileFacts], library: &Library) {
    if !files.iter().any(FileFacts::has_deferred) {
        return;
    }
    let lead = |(before, after): (&Test, Option<&Test>)| {
        let comparison = Comparison::new(before, after);
        let place = |check: &Check| {
            check
                .claims
                .first()
                .filter(|claim| claim.expected.parts().is_empty())
                .map(|claim| (claim.subject.id(), claim.relation, claim.negated))
        };
        let is_only_reworded = |check: &Check| {
            place(check).is_some()
                && comparison.fresh.iter().take(16).any(|new| place(new) == place(check) && new.is_live())
                && comparison.fresh.len() == comparison.missing.len()
        };
        let lost: Vec<&Check> = comparison
            .missing
            .iter()
            .copied()
            .filter(|check| check.is_live() && !check.is_implicit && !is_only_reworded(check))
            .collect();
        (after.is_none() || !lost.is_empty()).then(|| {
            let text = library.code(Side::Before, &before.site);
            let file = library.change.file(&before.site.path).map_or(&*before.site.path, |file| file.path()).to_owned();
            let mut needles: Vec<Bag> = lost.iter().map(|check| needles(before, check, &text)).collect();
            needles.dedup();
            let lines = lost
                .iter()
                .filter_map(|check| text.lines().nth(check.site.first.checked_sub(before.site.first)? as usize))
                .map(Bag::of)
                .collect();
            // A title may have been taken over by a test that is deferred.
            let is_doubtful = after.is_none_or(|after| after.title != before.title);
            Lead { file, title: is_doubtful.then(|| title_words(before.own_title())), needles, lines }
        })
    };
    let leads: Vec<Lead> = partners(files, Search::Identity).0.into_par_iter().filter_map(lead).collect();
    let sought: FxHashSet<u64> =
        leads.iter().flat_map(|lead| lead.needles.iter().chain(&lead.lines)).flat_map(Bag::iter).collect();
    // Common words lead everywhere, which is affordable only in a small change.
    let is_small = files.len() <= SMALL_CHANGE;
    files.par_iter_mut().filter(|_| !leads.is_empty()).for_each(|facts| {
        let path = facts.file.path();
        if leads.len() > MAX_LEADS {
            return facts.read_deferred(library, &|_, _| true);
        }
        facts.read_deferred(library, &|heading, text| {
            let held: Bag = words::of(text).map(words::hash).filter(|word| sought.contains(word)).collect();
            let title = title_words(heading);
            leads.iter().any(|lead| {
                let needed = if lead.file == path { SIMILAR_TITLE } else { 0.7 };
                let has_title = lead
                    .title
                    .as_ref()
                    .is_some_and(|own| own.share_in(&title) >= needed && (lead.file == path || !own.is_empty()));
                let has_check = || {
                    lead.needles.iter().any(|needles| {
                        held.holds(needles)
                            && (lead.file == path || needles.len() > 3 || is_small || lead.is_beside(path))
                    })
                };
                // Its set-up may have gone to a hook, which leaves only the check's own line to go by.
                let has_line = || lead.file == path && lead.lines.iter().any(|line| line.len() > 2 && held.holds(line));
                has_title
                    || has_line()
                    || has_check()
                        && (lead.file == path
                            || lead.lines.is_empty()
                            || lead.lines.iter().any(|line| line.share_in(&held) > 0.7))
            })
        });
    });
}
