//! Signs that one check stands for another, where neither implies the other.

use crate::facts::claim::{Atom, Claim, Relation};
use crate::facts::term::{Form, Term};
use crate::facts::tests::Check;
use crate::facts::words::{self, Bag};
use crate::pairing::implication::is_existence;

/// The share of its words that a check keeps when it is only put another way.
const SAME_WORDS: f32 = 0.65;

/// The words of a check.
pub struct Said<'f> {
    pub check: &'f Check,
    /// Of what feeds the subject, and of the subject as it is written.
    inputs: Bag,
    subject: Bag,
    expected: Bag,
}

impl<'f> Said<'f> {
    pub fn by(check: &'f Check) -> Self {
        let words = |side: fn(&'f Claim) -> &'f Term| {
            let leaves = check.claims.iter().flat_map(|claim| side(claim).leaves());
            let values = leaves.filter(|leaf| leaf.form() != Form::Constant);
            values.flat_map(|leaf| words::of(leaf.text())).map(words::hash).collect::<Bag>()
        };
        let subject = check.claims.first().map(|claim| claim.subject.written_words()).unwrap_or_default();
        Self { check, inputs: words(|claim| &claim.subject), subject, expected: words(|claim| &claim.expected) }
    }

    /// Whether this check expects the old one's value, in whatever form.
    pub fn carries(&self, old: &Said) -> bool {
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

/// Whether both check one variable, which now gets its value from other inputs.
pub fn is_fed_anew(old: &Check, new: &Check) -> bool {
    let Some((old, new)) = old.atoms().first().zip(new.atoms().first()) else { return false };
    let inputs = |root: &Term| root.leaves().filter(|leaf| leaf.is_literal()).map(Term::id).collect::<Bag>();
    old.root.written().is_some()
        && old.root.spelling() == new.root.spelling()
        && inputs(&old.root).share_in(&inputs(&new.root)) < 1.0
}

/// Whether the new check is written with most of the old one's words, as one of another field or function is not.
pub fn is_reworded(old: &Check, new: &Check) -> bool {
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
pub fn is_incidental(check: &Check) -> bool {
    let is_no_error =
        |claim: &Claim| claim.relation == Relation::Equals && !claim.negated && claim.expected.is_nothing();
    let is_on_call = || check.claims.iter().all(|claim| is_no_error(claim) && claim.subject.form() == Form::Call);
    check.is_error_check || check.tables.package_scope && is_on_call()
}

/// Whether it says yes or no, and nothing else.
pub fn is_flag(check: &Check) -> bool {
    let is_boolean = |claim: &Claim| claim.expected.form() == Form::Constant && !claim.expected.is_nothing();
    !check.is_implicit && !check.is_error_check && (check.claims.iter().all(is_boolean) || is_tripwire(check))
}

/// Whether it fails whenever it is reached.
pub fn is_tripwire(check: &Check) -> bool {
    check.matcher == "fail" && check.claims.iter().all(|claim| claim.relation == Relation::Other)
}

/// Whether it pins a value down, as one that only asks for a value, a type or a bound does not.
pub fn is_strong(check: &Check) -> bool {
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
