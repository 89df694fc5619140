//! Signs that a check was misread, or paired with one that is not its successor. Such a loss warns and does not block.

use super::is_edited;
use crate::change::Side;
use crate::facts::claim::{Atom, Relation};
use crate::facts::term::{Form, THROWN, Term};
use crate::facts::tests::{Check, Test};
use crate::facts::words::{self, Bag};
use crate::pairing::checks::{Change, Loss};
use crate::pairing::tests::TestPair;
use crate::rules::Context;

const MAX_COMPARED: usize = 64;
/// So many allowed values are a register of what exists, and no choice between outcomes.
const REGISTER: usize = 8;

struct Doubts<'a, 'c> {
    context: &'a Context<'c>,
    before: &'a Test,
    after: &'a Test,
    loss: &'a Loss<'a>,
}

pub fn is_doubtful(context: &Context, pair: &TestPair, loss: &Loss) -> bool {
    let Some((before, after)) = pair.before.zip(pair.after) else { return false };
    let it = Doubts { context, before, after, loss };
    match (loss.change, loss.after) {
        (Change::Weakened, Some(new)) => {
            it.is_still_written(new)
                || it.is_said_of_an_alias(new)
                || it.is_now_thrown(new)
                || it.falls_to_a_default(new)
                || it.extends_a_register(new)
        }
        (Change::Rewritten, Some(new)) => it.follows_later_input(new),
        (Change::Guarded, Some(_)) => it.had_its_condition(),
        _ => false,
    }
}

impl Doubts<'_, '_> {
    fn code(&self, side: Side, check: &Check) -> String {
        self.context.library.code(side, &check.site).split_whitespace().collect()
    }

    fn is_untouched(&self, new: &Check) -> bool {
        self.code(Side::Before, self.loss.before) == self.code(Side::After, new)
    }

    /// Whether the old check stands as often as it did, so that the weaker one only stands beside it.
    fn is_still_written(&self, new: &Check) -> bool {
        let own = self.code(Side::Before, self.loss.before);
        let count = |side: Side, test: &Test| {
            let checks = test.checks.iter().take(MAX_COMPARED).filter(|it| it.is_live());
            checks.filter(|it| self.code(side, it) == own).count()
        };
        !self.is_untouched(new) && count(Side::After, self.after) >= count(Side::Before, self.before).max(1)
    }

    /// Whether another new check says what was lost, of a value that the test shows to be the same.
    fn is_said_of_an_alias(&self, weak: &Check) -> bool {
        let is_new = |new: &&Check| {
            new.is_live()
                && new.site != weak.site
                && new.guards.len() <= self.loss.before.guards.len()
                && self.before.checks.iter().take(4 * MAX_COMPARED).all(|old| old.id != new.id)
        };
        let checks = || self.after.checks.iter().take(MAX_COMPARED).filter(is_new);
        let equalities =
            checks().flat_map(|new| &new.claims).filter(|it| it.relation == Relation::Equals && !it.negated);
        let aliases: Bag = equalities.map(|claim| claim.expected.id()).collect();
        let news: Vec<&Atom> = checks().flat_map(Check::atoms).filter(|new| aliases.has(new.root.id())).collect();
        let is_said = |old: &&Atom| {
            let says = |atom: &Atom| (atom.relation, atom.negated, atom.expected.id());
            old.path.last().is_some_and(|field| field != "length" && field != THROWN)
                && news
                    .iter()
                    .take(4 * MAX_COMPARED)
                    .any(|new| new.path.last() == old.path.last() && says(new) == says(old))
        };
        !self.loss.atoms.is_empty() && self.loss.atoms.iter().take(MAX_COMPARED).all(is_said)
    }

    /// Whether the text of an error that was caught by hand is now asked of a check that also demands the error.
    fn is_now_thrown(&self, new: &Check) -> bool {
        let throws = |check: &Check| {
            !check.is_implicit && check.claims.iter().any(|claim| claim.relation == Relation::Throws && !claim.negated)
        };
        let [old] = &self.loss.before.claims[..] else { return false };
        let Some(text) = old.expected.as_text().filter(|text| Bag::of(text).len() > 1) else { return false };
        throws(new)
            && !self.before.checks.iter().any(|it| throws(it) && it.matcher == new.matcher)
            && words::squeeze(&self.context.library.code(Side::After, &new.site)).contains(&words::squeeze(text))
    }

    /// Whether a field left a value that is still compared whole, and is now expected to have its default.
    fn falls_to_a_default(&self, new: &Check) -> bool {
        let ([was], [is]) = (&self.loss.before.claims[..], &new.claims[..]) else { return false };
        let names = |term: &Term| term.leaves().filter(|leaf| !leaf.is_literal()).count();
        is.relation == Relation::Equals
            && !is.negated
            && self.is_untouched(new)
            && is.expected.walk().iter().any(|part| part.is_spread())
            && names(&is.expected) <= names(&was.expected)
            && self.context.edits.could_explain(self.before)
    }

    /// Whether a long list of what is allowed gains entries along with the code, under an untouched check.
    fn extends_a_register(&self, new: &Check) -> bool {
        let is_register = |atom: &&Atom| atom.relation == Relation::AnyOf && atom.expected.parts().len() >= REGISTER;
        self.loss.atoms.iter().any(is_register)
            && self.is_untouched(new)
            && self.context.edits.could_explain(self.before)
    }

    /// A check in a handler is written ahead of the request that feeds it. Whether that changed with the expected text.
    fn follows_later_input(&self, new: &Check) -> bool {
        let is_fed = |test: &Test, text: &Term| {
            let calls = test.actions.iter().take(MAX_COMPARED).filter(|step| step.term.form() == Form::Call);
            calls.flat_map(|step| step.term.leaves()).any(|leaf| leaf.as_text() == text.as_text())
        };
        let ([was], [is]) = (&self.loss.before.claims[..], &new.claims[..]) else { return false };
        let (old, new) = (&was.expected, &is.expected);
        self.loss.before.is_in_callback
            && old.as_text().and(new.as_text()).is_some()
            && is_fed(self.before, old)
            && !is_fed(self.before, new)
            && is_fed(self.after, new)
    }

    /// Whether the condition stood there already, and only a row's new value keeps it from being worked out.
    fn had_its_condition(&self) -> bool {
        let rows = self.before.row.as_ref().zip(self.after.row.as_ref());
        rows.is_some_and(|(old, new)| old.value.id() != new.value.id())
            && self.before.digest == self.after.digest
            && self.loss.guard.is_some_and(|guard| !is_edited(self.context, Side::After, &guard.site))
    }
}
