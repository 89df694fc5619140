//! Whether checks with no plain successor were deleted, or went in a rewrite of their test.
//!
//! A deletion puts nothing as strong in a check's place, or leaves the rest of the test as it was. A rewrite brings new
//! checks, and keeps the expected values or gets at its subject another way.

use rustc_hash::FxHashSet;

use super::{Change, Loss, MAX_TRIED, Settling};
use crate::facts::Site;
use crate::facts::claim::{Atom, Claim, Relation};
use crate::facts::term::{ARGUMENT, Form, THROWN, Term};
use crate::facts::tests::{Check, Mute, Test, TestKind, is_checking_name};
use crate::facts::words::{self, Bag};
use crate::pairing::implication::is_existence;

/// So many checks that all give way to new ones are a rewrite, whatever else stays.
const MANY: usize = 3;
/// Steps that keep less than this share of their words are another set-up.
const SAME_STEPS: f32 = 0.8;
const SAME_WORDS: f32 = 0.65;

impl<'f> Settling<'_, 'f> {
    /// Turns those of the test's losses that went in a rewrite into `Reworked`.
    pub(super) fn mark_reworked(&self, losses: &mut [Loss<'f>]) {
        let is_poorer = |loss: &&mut Loss| {
            matches!(loss.change, Change::Deleted | Change::Weakened | Change::Muted(Mute::Tautology))
        };
        let (edited, losses): (Vec<&mut Loss>, Vec<&mut Loss>) =
            losses.iter_mut().filter(is_poorer).partition(|loss| is_edit_in_place(loss));
        let before = self.comparison.before;
        let Some(after) = self.comparison.after.filter(|_| losses.len() + edited.len() > 0) else { return };
        let fresh = || {
            self.comparison
                .fresh
                .iter()
                .copied()
                .filter(|new| new.is_live() && !new.claims.iter().any(|claim| claim.subject.is_literal()))
        };
        let free = fresh().filter(|new| !self.used.contains(&(*new as _))).take(4 * MAX_TRIED);
        let said: Vec<Said> = free.map(Said::by).collect();
        let successors: Vec<&Check> =
            fresh().filter(|new| !self.spent.contains(&(*new as _)) && is_strong(new)).collect();
        let (gone, come) = (site_count(losses.iter().map(|loss| loss.before)), site_count(successors.iter().copied()));
        let is_migrated = gone >= MANY && 5 * come >= 4 * gone;
        let is_made_up_for = successors.iter().map(|new| new.atoms().len()).sum::<usize>() * 2 >= gone;
        let (old_steps, new_steps) = (step_words(before), step_words(after));
        let has_other_steps = old_steps.share_in(&new_steps) < SAME_STEPS && new_steps.share_in(&old_steps) < 1.0;
        let is_new_test = has_other_steps && new_steps.share_in(&old_steps) < SAME_STEPS && fresh().any(is_strong);
        let is_out_of_view = calls_new_checker(before, after);
        let fitting =
            |old: &'f Check| successors.iter().take(MAX_TRIED).filter(move |new| self.rows_fit(old, new, false));
        let is_carried = |loss: &Loss<'f>| {
            let own = Said::by(loss.before);
            let mut others = said.iter().filter(|new| loss.after.is_none_or(|weak| !std::ptr::eq(weak, new.check)));
            others.any(|new| new.carries(&own) && self.rows_fit(loss.before, new.check, false))
        };
        let is_reworked = |old: &'f Check| {
            let has_lost_source = self.has_lost_source(old, after);
            let is_rebuilt = is_migrated || is_made_up_for && (has_other_steps || has_lost_source);
            is_out_of_view
                || is_new_test && has_lost_source && old.row.is_none()
                || (has_other_steps || before.kind == TestKind::Helper) && is_incidental(old)
                || fitting(old)
                    .any(|new| is_rebuilt || is_made_up_for && (is_fed_anew(old, new) || is_reworded(old, new)))
        };
        // The details of an error often leave the check that it is thrown for one of their own.
        let has_new_details = |loss: &Loss<'f>| {
            let is_detail = |atom: &Atom| atom.path.first().is_some_and(|field| field == THROWN);
            let is_same_error = |new: &Atom| is_detail(new) && new.root.is_like(&loss.atoms[0].root);
            !loss.atoms.is_empty()
                && loss.atoms.iter().all(|atom| is_detail(atom) && atom.relation != Relation::Instance)
                && fitting(loss.before).any(|new| new.atoms().iter().any(is_same_error))
        };
        let unpaired = losses.into_iter().filter(|loss| is_carried(loss) || is_reworked(loss.before));
        for loss in unpaired.chain(edited.into_iter().filter(|loss| has_new_details(loss))) {
            (loss.change, loss.after) = (Change::Reworked, None);
        }
    }

    /// Whether the checked value was in a variable that is gone, or came from a function that is no longer called.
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
        old.atoms().first().is_some_and(|atom| is_gone(&atom.root))
            || variable.and_then(|it| source(it)).is_some_and(|name| !name.is_empty() && !is_called(after, name))
                && calls_another()
    }
}

/// The words of a check.
struct Said<'f> {
    check: &'f Check,
    /// Of what feeds the subject, and of the subject as it is written.
    inputs: Bag,
    subject: Bag,
    expected: Bag,
}

impl<'f> Said<'f> {
    fn by(check: &'f Check) -> Self {
        let words = |side: fn(&'f Claim) -> &'f Term| {
            let leaves = check.claims.iter().flat_map(|claim| side(claim).leaves());
            let values = leaves.filter(|leaf| leaf.form() != Form::Constant);
            values.flat_map(|leaf| words::of(leaf.text())).map(words::hash).collect::<Bag>()
        };
        let subject = check.claims.first().map(|claim| claim.subject.written_words()).unwrap_or_default();
        Self { check, inputs: words(|claim| &claim.subject), subject, expected: words(|claim| &claim.expected) }
    }

    /// Whether this check expects the old one's value, in whatever form.
    fn carries(&self, old: &Said) -> bool {
        let is_new_input = self.inputs.holds(&old.expected) && old.expected.shared(&old.inputs) == 0;
        // `0` or `"a"` is expected of many things, while a longer value names its own subject.
        let is_telling = old.check.claims.iter().any(|claim| claim.expected.leaves().any(|it| it.text().len() > 2));
        let is_denial = |check: &Check| check.claims.first().is_some_and(|claim| claim.negated);
        !old.expected.is_empty()
            && is_denial(self.check) == is_denial(old.check)
            && (self.expected.holds(&old.expected) || is_new_input)
            && (is_telling || self.subject.shared(&old.subject) > 0)
    }
}

/// Whether the poorer check is about the old one's very subject. One about another may be no successor at all.
fn is_edit_in_place(loss: &Loss) -> bool {
    let is_same_place = |new: &Atom| {
        loss.before
            .atoms()
            .iter()
            .take(MAX_TRIED)
            .any(|old| old.root.is_like(&new.root) && old.path.starts_with(&new.path))
    };
    loss.after.is_some_and(|after| loss.atoms.is_empty() || after.atoms().iter().take(MAX_TRIED).any(is_same_place))
}

fn site_count<'c>(checks: impl Iterator<Item = &'c Check>) -> usize {
    checks.map(|check| &check.site).collect::<FxHashSet<&Site>>().len()
}

/// Whether both check one variable, which now gets its value from other inputs.
fn is_fed_anew(old: &Check, new: &Check) -> bool {
    let Some((old, new)) = old.atoms().first().zip(new.atoms().first()) else { return false };
    let inputs = |root: &Term| root.leaves().filter(|leaf| leaf.is_literal()).map(Term::id).collect::<Bag>();
    old.root.written().is_some()
        && old.root.spelling() == new.root.spelling()
        && inputs(&old.root).share_in(&inputs(&new.root)) < 1.0
}

/// Whether the new check is written with most of the old one's words, as one of another field or function is not.
fn is_reworded(old: &Check, new: &Check) -> bool {
    let words = |check: &Check| {
        let sides = check.claims.iter().flat_map(|claim| [&claim.subject, &claim.expected]);
        let telling = sides.filter(|side| side.form() != Form::Constant);
        telling.flat_map(|side| side.written_words().iter().collect::<Vec<u64>>()).collect::<Bag>()
    };
    let subject = old.claims.first().map(|claim| &claim.subject).filter(|it| it.form() == Form::Member);
    let mut sides = new.claims.iter().flat_map(|claim| [&claim.subject, &claim.expected]);
    words(old).len() > 1 && words(old).share_in(&words(new)) >= SAME_WORDS
        || subject.is_some_and(|old| sides.any(|side| side.walk().iter().any(|part| part.is_like(old))))
}

/// Whether it only makes sure that a step did not fail, and so goes with the way in which the step was taken.
fn is_incidental(check: &Check) -> bool {
    let is_no_error =
        |claim: &Claim| claim.relation == Relation::Equals && !claim.negated && claim.expected.is_nothing();
    let is_on_call = || check.claims.iter().all(|claim| is_no_error(claim) && claim.subject.form() == Form::Call);
    check.is_error_check || check.tables.package_scope && is_on_call()
}

/// The names and values of what a test does before it checks.
fn step_words(test: &Test) -> Bag {
    let steps = test.actions.iter().skip(test.hook_actions).take(MAX_TRIED);
    steps.flat_map(|action| action.term.leaves()).map(|leaf| words::hash(leaf.text())).collect()
}

/// A new call to a checking function that is out of view may well make an old check.
fn calls_new_checker(before: &Test, after: &Test) -> bool {
    let old: FxHashSet<&str> = before.actions.iter().filter_map(|action| action.term.inner()).map(Term::text).collect();
    let new = after.actions.iter().filter(|action| !action.is_named).filter_map(|action| action.term.inner());
    new.map(Term::text).any(|name| !old.contains(name) && is_checking_name(name))
}

/// Whether it pins a value down, as one that only asks for a value, a type or a bound does not.
pub(super) fn is_strong(check: &Check) -> bool {
    use Relation::{Above, AtLeast, AtMost, Below, Instance};
    let is_vague =
        |atom: &Atom| is_existence(atom) || matches!(atom.relation, Above | AtLeast | AtMost | Below | Instance);
    // A query for a text finds nothing unless that text is there.
    let is_query = |claim: &Claim| {
        claim.subject.written().is_none()
            && claim.subject.inner().is_some_and(|callee| callee.text().contains("By"))
            && claim.subject.arguments().iter().any(Term::is_literal)
    };
    !check.is_implicit
        && !check.is_error_check
        && (!check.atoms().iter().all(is_vague) || check.claims.iter().any(is_query))
}
