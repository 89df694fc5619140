//! A new claim that does not imply the old one, and yet is not a weaker form of it.

use super::is_about_error;
use crate::facts::claim::{Atom, EVERY, Relation};
use crate::facts::term::{Form, Term};
use crate::facts::words::Bag;
use crate::pairing::implication::{holds, is_absence, is_existence, same_value};

/// A value of more parts than this is not searched for gaps.
const MAX_PARTS: usize = 64;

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

/// Whether the new claims ask something real of a value that is not known to be the old one, or a part of it.
pub fn is_beyond_comparison(old: &Atom, news: &[&Atom]) -> bool {
    let is_elsewhere = |new: &&Atom| {
        let is_apart = !is_computed_from(&old.root, &new.root) && !is_computed_from(&new.root, &old.root);
        is_apart && (has_other_source(old, new) || !new.root.is_like(&old.root) && old.expected.form() == Form::Member)
    };
    let is_real = |new: &&Atom| match new.relation {
        Relation::Equals => !is_existence(new) && new.path.last().is_none_or(|field| field != "length"),
        Relation::Truthy => new.negated && old.expected.form() == Form::Constant,
        relation => relation == Relation::Keys,
    };
    news.iter().any(is_real) && news.iter().take(MAX_PARTS).all(is_elsewhere)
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
        let is_loop = new.expected.is(Form::Constant, EVERY);
        let only_lists_keys = callee(new).is_some_and(|name| name == "keys");
        return is_exact && !only_lists_keys
            || is_predicate(old) && !is_existence(new)
            || is_loop && old.path.iter().any(|field| field == "*")
            || !is_existence(new) && (new.relation, new.negated) == (old.relation, old.negated);
    }
    match old.relation {
        Keys | Snapshot | Throws | Near => false,
        // An error is told by its code and no longer by its message, or the reverse.
        _ if is_about_error(old) && old.path.last().is_some_and(|field| field == "code") => {
            !new.negated && new.path.last().is_some_and(|field| field == "message") && !is_existence(new)
        }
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
    // `error.is_canceled()` for a kind that is `Canceled`.
    if old.relation == Equals && new.relation == Truthy && old.negated == new.negated && old.expected.dotted().is_some()
    {
        let (asked, named) = (Bag::of_parts(callee(new).unwrap_or("")), Bag::of_parts(old.expected.text()));
        if new.path.is_empty() && asked.holds(&named) {
            return true;
        }
    }
    // `find(key)` gives something just where the collection has the key.
    let seeks_it = || new.root.arguments().iter().any(|sought| same_value(sought, &old.expected));
    if old.relation == Contains && new.path.is_empty() && !new.root.is_like(&old.root) && seeks_it() {
        return if old.negated { is_absence(new) } else { is_existence(new) };
    }
    if !old.path.is_empty() || !is_computed_from(&old.root, &new.root) {
        // `(1..=5).contains(&x)`
        return new.relation == Contains
            && new.root.form() == Form::Operation
            && new.expected.id() == old.root.id()
            && is_computed_from(&new.root, &old.expected);
    }
    let is_sought = old.root.arguments().last().is_some_and(|sought| same_value(sought, &new.expected));
    let is_count = old.root.inner().is_some_and(|callee| callee.text().eq_ignore_ascii_case("count"));
    let not_found = match old.expected.as_text() {
        _ if is_count => Term::of_number(0.0),
        // Some lookups answer with an empty text, which a key that is there may hold too.
        Some("") if new.negated => Term::string(""),
        _ => Term::constant("null"),
    };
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

/// Whether the claims leave just one value for a place, as those of an exact list, map or variant do.
pub fn pins_down(news: &[&Atom], place: &[String]) -> bool {
    let below: Vec<&Atom> = news.iter().copied().filter(|new| new.path.starts_with(place)).take(MAX_PARTS).collect();
    let pins_part = |field: &str| pins_down(&below, &[place, &[field.to_owned()]].concat());
    let has_parts = below.iter().any(|new| new.path.len() > place.len());
    below.iter().any(|new| match (&new.path[place.len()..], new.relation) {
        ([], Relation::Keys) => new.expected.parts().iter().all(|key| key.as_text().is_some_and(pins_part)),
        ([], Relation::Equals) if !(new.negated || has_parts && is_absence(new)) => true,
        ([], Relation::Equals) => has_parts && (pins_part("value") || pins_part("error")),
        ([], Relation::Instance) => {
            let last = below.iter().filter_map(|new| new.path.get(place.len())?.parse::<usize>().ok()).max();
            last.is_some_and(|last| (0..=last).all(|at| pins_part(&at.to_string())))
        }
        ([field], Relation::Equals) if field == "length" && !new.negated => {
            new.expected.as_number().is_some_and(|count| (0..count as usize).all(|at| pins_part(&at.to_string())))
        }
        _ => false,
    })
}
