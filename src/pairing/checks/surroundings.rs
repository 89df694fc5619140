//! How a check can be weaker although it says the same: by its matcher, its input or a new condition.

use super::kinship::is_strong;
use super::likeness::root_likeness;
use super::{Change, Loss, MAX_TRIED, Settling, loss, retain_not_implied};
use crate::facts::claim::Atom;
use crate::facts::pack::Names;
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Check, Guard, Test};
use crate::facts::words::{self, Bag};

impl<'f> Settling<'_, 'f> {
    /// Two checks that say the same, of subjects that are the same or are written alike.
    pub(super) fn same_claims(&self, old: &'f Check, new: &'f Check) -> Option<Loss<'f>> {
        if has_looser_matcher(old, new) {
            return Some(loss(Change::Weakened, old, new, Vec::new()));
        }
        let has_new_literals = || self.literals_differ(old, new);
        self.new_guard(old, new).or_else(|| has_new_literals().then(|| loss(Change::Input, old, new, Vec::new())))
    }

    /// Whether some literal that fed the old check is gone, and another has come.
    fn literals_differ(&self, old: &Check, new: &Check) -> bool {
        let (before, Some(after)) = (self.comparison.before, self.comparison.after) else { return false };
        let last_action = |test: &'f Test, check: &Check| {
            test.actions_before(check).take(8).find(|action| !action.is_named).map(|action| &action.term)
        };
        let actions = [last_action(before, old), last_action(after, new)];
        if old.id == new.id && actions[0].map(Term::id) == actions[1].map(Term::id) {
            return false;
        }
        let literals = |check: &Check, action: Option<&Term>| {
            let terms = check.claims.iter().map(|claim| &claim.subject).chain(action);
            terms.flat_map(Term::leaves).filter(|leaf| leaf.is_literal()).map(Term::id).collect::<Bag>()
        };
        let same_callee =
            actions[0].and_then(Term::inner).map(Term::id) == actions[1].and_then(Term::inner).map(Term::id);
        let (old, new) =
            (literals(old, actions[0].filter(|_| same_callee)), literals(new, actions[1].filter(|_| same_callee)));
        old.share_in(&new) < 1.0 && new.share_in(&old) < 1.0
    }

    pub(super) fn new_guard(&self, old: &'f Check, new: &'f Check) -> Option<Loss<'f>> {
        let after = self.comparison.after.filter(|_| !new.guards.is_empty())?;
        // All checks for an error are written alike, so one of another error is no form of this one.
        if old.is_error_check
            && old.id != new.id
            && root_likeness(&old.claims.first()?.subject, &new.claims.first()?.subject) < 0.9
        {
            return None;
        }
        let is_same = |a: &Guard, b: &Guard| a.condition.is_like(&b.condition);
        let is_established = |guard: &Guard| {
            let free = after
                .checks
                .iter()
                .filter(|check| check.is_live() && !check.guards.iter().any(|own| is_same(own, guard)));
            let atoms = guard.atoms(new.tables);
            let mut open: Vec<&Atom> = atoms.iter().collect();
            free.take(8 * MAX_TRIED)
                .for_each(|check| retain_not_implied(&mut open, check, |new, old| new.root.is_like(&old.root)));
            open.is_empty()
        };
        // Where the other branch makes a check as strong on the same value, the condition only chooses what to expect.
        let has_twin = |guard: &Guard| {
            let opposite = guard.condition.negated();
            let strength = |check: &Check| {
                check.atoms().first().map(|atom| (atom.root.spelling(), atom.path.clone(), atom.relation))
            };
            after.checks.iter().any(|check| {
                check.is_live()
                    && check.guards.iter().any(|own| own.condition.id() == opposite.id())
                    && strength(check) == strength(new)
            })
        };
        // The test was skipped under that condition before, and now returns under it.
        let was_skip = |guard: &Guard| {
            let names = |condition: &Term| {
                let leaves = condition.leaves().map(Term::text).filter(|name| !["cfg", "cfg!", "not"].contains(name));
                leaves.map(words::hash).collect::<Bag>()
            };
            let skips = |test: &Test| {
                let own = names(&guard.condition);
                test.marks.skips.iter().filter_map(|skip| skip.condition.as_ref()).any(|it| names(it) == own)
            };
            skips(self.comparison.before) && !skips(after)
        };
        let weight =
            |guards: &[&Guard]| guards.iter().map(|guard| guard.condition.alternatives(true).min(2)).sum::<usize>();
        let added: Vec<&Guard> = new
            .guards
            .iter()
            .filter(|guard| {
                !old.guards.iter().any(|own| is_same(own, guard))
                    && !is_established(guard)
                    && !has_twin(guard)
                    && !was_skip(guard)
                    && !compares_with_itself(&guard.condition)
            })
            .collect();
        let removed: Vec<&Guard> =
            old.guards.iter().filter(|guard| !new.guards.iter().any(|own| is_same(own, guard))).collect();
        // Where a row chooses between two real checks, tests were folded into a table.
        let has_alternative = |guard: &&Guard| {
            let opposite = guard.condition.negated().id();
            let is_opposite = |check: &&Check| check.guards.iter().any(|own| own.condition.id() == opposite);
            let is_by_row = after.row.is_some() || new.row.is_some();
            is_by_row && after.checks.iter().filter(is_opposite).any(|check| check.is_live() && is_strong(check))
        };
        (weight(&added) > weight(&removed)).then(|| {
            let change = if added.iter().all(has_alternative) { Change::Reworked } else { Change::Guarded };
            Loss { guard: added.last().copied(), ..loss(change, old, new, Vec::new()) }
        })
    }
}

pub(super) fn has_looser_matcher(old: &Check, new: &Check) -> bool {
    let is_pair =
        |pairs: &[Names]| pairs.iter().any(|pair| pair.iter().eq([old.matcher.as_str(), new.matcher.as_str()]));
    let is_object =
        || old.claims.iter().any(|claim| !matches!(claim.expected.form(), Form::Text | Form::Number | Form::Constant));
    old.matcher != new.matcher && (is_pair(&old.tables.looser) || is_pair(&old.tables.looser_on_objects) && is_object())
}

/// As `method === run` does in a helper that is handed `run`.
fn compares_with_itself(condition: &Term) -> bool {
    let is_equality = ["==", "===", "is"].iter().any(|operator| condition.is_operation(operator));
    is_equality && matches!(condition.parts(), [left, right] if left.form() == Form::Import && left.id() == right.id())
}
