//! Whether checks with no plain successor were deleted, or went in a rewrite of their test.
//!
//! A deletion puts nothing as strong in a check's place, or leaves the rest of the test as it was. A rewrite brings new
//! checks, and keeps the expected values or gets at its subject another way.

use rustc_hash::FxHashSet;

use super::cover::fixes;
use super::kinship::{Said, is_fed_anew, is_flag, is_incidental, is_reworded, is_strong, is_tripwire};
use super::{Change, Comparison, Loss, MAX_TRIED, Settling};
use crate::facts::Site;
use crate::facts::claim::{Atom, Relation};
use crate::facts::term::{ARGUMENT, Form, THROWN, Term};
use crate::facts::tests::{Check, Guard, Mute, Test, TestKind, is_checking_name};
use crate::facts::words::{self, Bag};
use crate::pairing::implication::implies;

/// So many checks that all give way to new ones are a rewrite, whatever else stays.
const MANY: usize = 3;
/// Steps that keep less than this share of their words are another set-up.
const SAME_STEPS: f32 = 0.8;

/// What stands in a test after the change, against the checks that it lost.
struct Rework<'s, 'f> {
    settling: &'s Settling<'s, 'f>,
    after: &'f Test,
    /// The new checks that no old one has taken for itself.
    free: Vec<Said<'f>>,
    /// Those that stand for no old check at all, and say as much as the lost ones did.
    successors: Vec<&'f Check>,
    /// How many checks are lost, beside those that only saw a step through.
    gone: usize,
    steps: Steps,
    has_strong_check: bool,
    calls_new_checker: bool,
}

/// What became of the test's set-up.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Steps {
    Same,
    /// Some have gone and others have come.
    Other,
    /// Many have, on both sides.
    New,
}

impl<'f> Settling<'_, 'f> {
    /// Turns those of the test's losses that went in a rewrite into `Reworked`.
    pub(super) fn mark_reworked(&self, losses: &mut [Loss<'f>]) {
        let is_poorer = |loss: &&mut Loss| {
            matches!(loss.change, Change::Deleted | Change::Weakened | Change::Muted(Mute::Tautology))
        };
        let (edited, unpaired): (Vec<&mut Loss>, Vec<&mut Loss>) =
            losses.iter_mut().filter(is_poorer).partition(|loss| is_edit_in_place(loss));
        let Some(after) = self.comparison.after.filter(|_| edited.len() + unpaired.len() > 0) else { return };
        let rework = Rework::new(self, after, &unpaired.iter().map(|loss| loss.before).collect::<Vec<_>>());
        let unpaired = unpaired.into_iter().filter(|loss| rework.carries_value(loss) || rework.replaces(loss.before));
        for loss in unpaired.chain(edited.into_iter().filter(|loss| rework.has_new_details(loss))) {
            (loss.change, loss.after) = (Change::Reworked, None);
        }
    }

    /// Whether the checked value was in a variable or a callback that is gone, or came from a function that is no
    /// longer called.
    fn has_lost_source(&self, old: &Check, after: &Test) -> bool {
        fn source(value: &Term) -> Option<&str> {
            let call = value.chain().find(|link| link.form() == Form::Call || link.is_operation(ARGUMENT))?;
            Some(call.inner().unwrap_or_else(|| &call.parts()[1]).text())
        }
        let (before, Some(claim)) = (self.comparison.before, old.claims.first()) else { return false };
        let is_called = |test: &Test, name: &str| test.actions.iter().any(|action| source(&action.term) == Some(name));
        let is_gone = |value: &Term| {
            let name = value.written().unwrap_or(value).id();
            let is_renamed = value.form() == Form::Call && self.is_still_computed(value);
            before.names.contains(&name) && !after.names.contains(&name) && !is_renamed
        };
        let calls_another =
            || after.actions.iter().filter_map(|action| source(&action.term)).any(|name| !is_called(before, name));
        let parts = claim.subject.walk();
        let variable = parts.iter().find(|term| term.written().is_some_and(|it| it.form() == Form::Name));
        let is_handed = |check: &Check| {
            check.claims.iter().any(|claim| claim.subject.walk().iter().any(|part| part.is_operation(ARGUMENT)))
        };
        old.atoms().first().is_some_and(|atom| is_gone(&atom.root))
            || is_handed(old) && !after.checks.iter().take(MAX_TRIED).any(is_handed)
            || variable.and_then(|it| source(it)).is_some_and(|name| !name.is_empty() && !is_called(after, name))
                && calls_another()
    }
}

impl<'s, 'f> Rework<'s, 'f> {
    fn new(settling: &'s Settling<'s, 'f>, after: &'f Test, lost: &[&Check]) -> Self {
        let is_real = |new: &&Check| {
            new.is_live()
                && !new.claims.iter().any(|claim| claim.subject.is_literal() || claim.relation == Relation::AnyOf)
        };
        let fresh = || settling.comparison.fresh.iter().copied().filter(is_real);
        let free = fresh().filter(|new| !settling.used.contains(&(*new as _))).take(4 * MAX_TRIED);
        let only_flags_are_lost = !lost.is_empty() && lost.iter().all(|old| is_flag(old));
        let is_successor = |new: &&Check| is_strong(new) || only_flags_are_lost && is_flag(new);
        Self {
            settling,
            after,
            free: free.map(Said::by).collect(),
            successors: fresh().filter(|new| !settling.spent.contains(&(*new as _))).filter(is_successor).collect(),
            gone: site_count(&lost.iter().copied().filter(|old| !is_incidental(old)).collect::<Vec<_>>()),
            steps: Steps::between(settling.comparison.before, after),
            has_strong_check: fresh().any(is_strong),
            calls_new_checker: calls_new_checker(settling.comparison.before, after),
        }
    }

    fn successors_of(&self, old: &'f Check) -> impl Iterator<Item = &'f Check> {
        self.successors.iter().copied().take(MAX_TRIED).filter(move |new| self.settling.rows_fit(old, new, false))
    }

    fn replaces(&self, old: &'f Check) -> bool {
        let (has_lost_source, come) = (self.settling.has_lost_source(old, self.after), site_count(&self.successors));
        let is_snapshot = old.claims.iter().any(|claim| claim.relation == Relation::Snapshot);
        let is_migrated = come >= MANY && 5 * come >= 4 * self.gone && (self.gone >= MANY || is_snapshot);
        let is_made_up_for = 2 * self.successors.iter().map(|new| new.atoms().len()).sum::<usize>() >= self.gone;
        let stands_for_it = |new: &Check| {
            let is_put_otherwise = is_fed_anew(old, new) || is_reworded(old, new) || is_tripwire(old) && is_flag(new);
            self.steps > Steps::Same || has_lost_source || is_put_otherwise
        };
        self.calls_new_checker
            || self.free.iter().any(|new| fixes(new.check, old))
            || self.is_watched_anew(old)
            || self.was_other_branch(old)
            || self.is_used_anyway(old)
            || self.steps == Steps::New && self.has_strong_check && has_lost_source && old.row.is_none()
            || (self.steps > Steps::Same || self.after.kind == TestKind::Helper) && is_incidental(old)
            || self.successors_of(old).any(|new| is_migrated || is_made_up_for && stands_for_it(new))
    }

    /// Whether a step whose failure or warning was caught by hand is now handed to a check that does the catching.
    fn is_watched_anew(&self, old: &Check) -> bool {
        let Comparison { before, fresh, .. } = self.settling.comparison;
        let around = before.actions.iter().skip(old.epoch.saturating_sub(MANY)).take(2 * MANY);
        let steps: Bag = around.map(|action| action.term.id()).collect();
        let is_watch = |atom: &Atom| {
            let is_on_side_effect = atom.path.first().is_some_and(|field| field == THROWN || field == "warnings");
            !atom.negated && (atom.relation == Relation::Throws || is_on_side_effect) && steps.has(atom.root.id())
        };
        let was_watched = || before.checks.iter().take(MAX_TRIED).flat_map(Check::atoms).any(is_watch);
        let watchers = fresh.iter().take(MAX_TRIED).filter(|new| new.is_live() && !new.is_implicit);
        let is_on_result = |watch: &Atom| {
            old.claims.iter().any(|claim| claim.subject.walk().iter().any(|part| part.id() == watch.root.id()))
        };
        watchers.flat_map(|new| new.atoms()).any(|new| is_watch(new) && !is_on_result(new)) && !was_watched()
    }

    /// Whether it was one of two outcomes that the test allowed, and the test no longer asks which one it got.
    fn was_other_branch(&self, old: &Check) -> bool {
        let has = |test: &Test, condition: &Term| {
            let guards = test.checks.iter().take(4 * MAX_TRIED).flat_map(|check| &check.guards);
            guards.into_iter().any(|guard| guard.condition.id() == condition.id())
        };
        let is_settled = |guard: &Guard| {
            let opposite = guard.condition.negated();
            has(self.settling.comparison.before, &opposite)
                && !has(self.after, &opposite)
                && !has(self.after, &guard.condition)
        };
        old.row.is_none() && self.after.row.is_none() && self.has_strong_check && old.guards.iter().any(is_settled)
    }

    /// Whether it only said that a value is there, as for a type checker, and a step still calls a method of it.
    fn is_used_anyway(&self, old: &Check) -> bool {
        let [claim] = &old.claims[..] else { return false };
        let receivers = self.after.actions.iter().take(MAX_TRIED).filter_map(|step| step.term.inner()?.inner());
        claim.relation == Relation::Equals && claim.negated && claim.expected.is_nothing() && !old.is_error_check && {
            receivers
        }
        .any(|receiver| receiver.written().is_some() && receiver.is_like(&claim.subject))
    }

    fn carries_value(&self, loss: &Loss<'f>) -> bool {
        let own = Said::by(loss.before);
        let mut others = self.free.iter().filter(|new| loss.after.is_none_or(|weak| !std::ptr::eq(weak, new.check)));
        // A check that stands for old ones on other fields of the same value has the lost value by chance.
        let is_on_other_fields = |new: &Check| {
            let Some(old) = loss.atoms.first().filter(|old| !old.path.is_empty()) else { return false };
            let is_other = |new: &Atom| new.root.id() == old.root.id() && new.path.last() != old.path.last();
            self.settling.spent.contains(&(new as _)) && new.atoms().iter().take(MAX_TRIED).all(is_other)
        };
        // What is left of a check that was cut short has some of its words too.
        let is_remnant = |new: &Check| {
            let olds = || loss.before.atoms().iter().take(MAX_TRIED);
            let is_said = |new: &Atom| olds().any(|old| old.root.id() == new.root.id() && implies(old, new));
            new.atoms().iter().take(MAX_TRIED).all(is_said)
        };
        others.any(|new| {
            new.carries(&own)
                && !is_remnant(new.check)
                && !is_on_other_fields(new.check)
                && self.settling.rows_fit(loss.before, new.check, false)
        })
    }

    /// The details of an error often leave the check that it is thrown for one of their own.
    fn has_new_details(&self, loss: &Loss<'f>) -> bool {
        let is_detail = |atom: &Atom| atom.path.first().is_some_and(|field| field == THROWN);
        let is_same_error = |new: &Atom| is_detail(new) && loss.atoms.iter().any(|old| new.root.is_like(&old.root));
        loss.atoms.iter().all(|atom| is_detail(atom) && atom.relation != Relation::Instance)
            && self.successors_of(loss.before).any(|new| new.atoms().iter().any(is_same_error))
    }
}

impl Steps {
    fn between(before: &Test, after: &Test) -> Self {
        let [old, new] = [before, after].map(|test| {
            let steps = test.actions.iter().skip(test.hook_actions).take(MAX_TRIED);
            steps.flat_map(|action| action.term.leaves()).map(|leaf| words::hash(leaf.text())).collect::<Bag>()
        });
        let (gone, come) = (old.len() - old.shared(&new), new.len() - old.shared(&new));
        let (loses_much, gains_much) = (old.share_in(&new) < SAME_STEPS, new.share_in(&old) < SAME_STEPS);
        match () {
            _ if loses_much && gains_much => Self::New,
            // A rename or a new argument changes one word.
            _ if loses_much && come > 0 || gone > 1 && come > 1 => Self::Other,
            _ => Self::Same,
        }
    }
}

/// Whether the poorer check is about the old one's very subject. One about another may be no successor at all.
pub fn is_edit_in_place(loss: &Loss) -> bool {
    let is_same_place = |new: &Atom| {
        loss.before
            .atoms()
            .iter()
            .take(MAX_TRIED)
            .any(|old| old.root.is_like(&new.root) && old.path.starts_with(&new.path))
    };
    loss.after.is_some_and(|after| loss.atoms.is_empty() || after.atoms().iter().take(MAX_TRIED).any(is_same_place))
}

fn site_count(checks: &[&Check]) -> usize {
    checks.iter().map(|check| &check.site).collect::<FxHashSet<&Site>>().len()
}

/// A new call to a checking function that is out of view may well make an old check.
fn calls_new_checker(before: &Test, after: &Test) -> bool {
    let old: FxHashSet<&str> = before.actions.iter().filter_map(|action| action.term.inner()).map(Term::text).collect();
    let new = after.actions.iter().filter(|action| !action.is_named).filter_map(|action| action.term.inner());
    new.map(Term::text).any(|name| !old.contains(name) && is_checking_name(name))
}
