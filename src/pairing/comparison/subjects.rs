//! A new claim that does not imply the old one, and yet is not a weaker form of it.

use super::is_about_error;
use crate::facts::claim::{Atom, Relation};
use crate::facts::term::{Form, Term};
use crate::pairing::implication::{holds, is_absence, is_existence, same_value};

fn callee(atom: &Atom) -> Option<&str> {
    atom.root.inner().map(Term::text)
}

fn has_other_source(old: &Atom, new: &Atom) -> bool {
    !new.root.is_like(&old.root) && callee(old) != callee(new)
}

fn is_computed_from(whole: &Term, part: &Term) -> bool {
    whole.id() != part.id() && whole.walk().iter().any(|it| it.id() == part.id())
}

/// A claim that some other value is there, or is not, is no weaker form of an exact one, however alike the two are made.
pub fn is_vague_elsewhere(old: &Atom, new: &Atom) -> bool {
    let is_vague = |atom: &Atom| is_existence(atom) || is_absence(atom) || atom.negated;
    // Two questions to one object about the same thing, as by one selector.
    let asks = |atom: &Atom| {
        let owner = atom.root.inner().and_then(Term::inner)?;
        Some((owner.id(), atom.root.arguments().first()?.id()))
    };
    is_vague(new)
        && asks(old).is_none_or(|question| asks(new) != Some(question))
        && !is_vague(old)
        && has_other_source(old, new)
        && !is_computed_from(&old.root, &new.root)
        && !is_computed_from(&new.root, &old.root)
}

/// Whether `new` pins down something that `old` left open, so that neither is the weaker one.
pub fn says_something_else(old: &Atom, new: &Atom) -> bool {
    use Relation::*;
    let is_exact = !new.negated
        && new.path.last().is_none_or(|field| field != "length")
        && (matches!(new.relation, Keys | Snapshot) || new.relation == Equals && !is_absence(new));
    if has_other_source(old, new) {
        // Nothing is known of what a predicate asks for, or of a loop that is written as one.
        let is_predicate = |atom: &Atom| {
            atom.path.is_empty()
                && !atom.root.arguments().is_empty()
                && atom.expected.form() == Form::Constant
                && !atom.expected.is_nothing()
        };
        let is_loop = is_predicate(new) && callee(new).is_some_and(|name| name == "all" || name == "every");
        let only_lists_keys = callee(new).is_some_and(|name| name == "keys");
        return is_exact && !only_lists_keys
            || is_predicate(old) && !is_existence(new)
            || is_loop && old.path.iter().any(|field| field == "*")
            || !is_existence(new) && (new.relation, new.negated) == (old.relation, old.negated);
    }
    match old.relation {
        Keys | Snapshot | Throws | Near => false,
        // An error is told by its code and no longer by its message.
        _ if is_about_error(old) && old.path.last().is_some_and(|field| field == "message") => {
            is_exact && new.path.last().is_some_and(|field| field == "code")
        }
        Equals if !old.negated => false,
        AnyOf => !is_existence(new) && new.relation != AnyOf && !new.negated,
        _ => is_exact && new.path.starts_with(&old.path),
    }
}

/// Whether `new` says with a relation what `old` said by computing something: `table.get(key) is None` and the like.
pub fn says_it_directly(old: &Atom, new: &Atom) -> bool {
    use Relation::*;
    if !old.path.is_empty() || !is_computed_from(&old.root, &new.root) {
        // `(1..=5).contains(&x)`
        return new.relation == Contains
            && new.root.form() == Form::Operation
            && new.expected.id() == old.root.id()
            && is_computed_from(&new.root, &old.expected);
    }
    let is_sought = old.root.arguments().last().is_some_and(|sought| same_value(sought, &new.expected));
    let is_count = old.root.inner().is_some_and(|callee| callee.text().eq_ignore_ascii_case("count"));
    let not_found = if is_count { Term::of_number(0.0) } else { Term::constant("null") };
    let holds_if_found = |times: f64| holds(old, &Term::of_number(times)) == Some(!new.negated);
    match new.relation {
        Contains if is_sought => {
            holds(old, &not_found) == Some(new.negated) && holds_if_found(1.0) && holds_if_found(9.0)
        }
        // A slice that is as long as the text.
        StartsWith | EndsWith => {
            old.relation == Equals && old.root.is_operation("[]") && same_value(&old.expected, &new.expected)
        }
        _ => false,
    }
}
