//! The order of strength: whether one claim passes for no more values than another.

mod values;
mod views;

pub use values::{holds, interval};
use values::{is_in_snapshot, is_within};
pub use views::{is_self_fulfilling, plain, views};

use crate::facts::claim::{ANY_ERROR, Atom, EVERY, Relation, SOME};
use crate::facts::term::{Form, THROWN, Term, ZERO};
use crate::facts::words::Bag;

/// The fields that stand for an element of a list without giving its number.
pub const ELEMENTS: [&str; 4] = ["some", "last", "only", "*"];

/// Whether `new` holds only where `old` does. Both are taken to be about the same root.
pub fn implies(new: &Atom, old: &Atom) -> bool {
    if !views(new).eq(views(old)) {
        return views::implies_through(new, old);
    }
    // A claim about some element, or about each, is taken to be met by one about a numbered element.
    let is_general = |(at, field): &(usize, &String)| {
        new.path.get(*at).is_some_and(|it| match (field.as_str(), it.as_str()) {
            ("only", "some" | "last") | ("some", "last") | ("0" | "some" | "last", "only") => true,
            ("0", "some" | "last") => *at > 0 && old.path[at - 1] == "calls",
            _ => ELEMENTS.contains(&field.as_str()) && it.parse::<usize>().is_ok(),
        })
    };
    if let Some((at, _)) = old
        .path
        .iter()
        .enumerate()
        .find(is_general)
        .filter(|_| !old.negated || is_existence(old) || old.path.contains(&"*".to_owned()))
    {
        let mut numbered = old.clone();
        numbered.path[at].clone_from(&new.path[at]);
        return implies(new, &numbered);
    }
    if new.path == old.path {
        return at_same_place(new, old);
    }
    if is_unwrapped(new, old) || is_unwrapped(old, new) || shows_length(new, old) || is_past_end(new, old) {
        return true;
    }
    if let Some(below) = new.path.strip_prefix(old.path.as_slice()) {
        let speaks_of_empty_text = old.relation == Relation::Equals
            && (old.expected.as_text() == Some("")
                || old.expected.as_number() == Some(0.0)
                || old.expected.is(Form::Constant, ZERO));
        if speaks_of_empty_text && below == ["length"] {
            return holds(new, &Term::of_number(0.0)) == Some(!old.negated)
                && (old.negated || new.relation == Relation::Equals);
        }
        return from_below(new, below, old);
    }
    old.path.strip_prefix(new.path.as_slice()).is_some_and(|below| from_above(new, below, old))
}

/// Whether `inner` makes just the claim of `outer`, of the value that a result or a reference holds.
fn is_unwrapped(inner: &Atom, outer: &Atom) -> bool {
    inner.path.len() == outer.path.len() + 1
        && inner.relation == outer.relation
        && inner.negated == outer.negated
        && inner.path[0] == "value"
        && inner.path[1..] == outer.path
        && !is_existence(inner)
        && inner.relation != Relation::Truthy
        && same_value(&inner.expected, &outer.expected)
}

/// A claim about an element fails unless the list is long enough to have it.
fn shows_length(new: &Atom, old: &Atom) -> bool {
    let Some((_, list)) = old.path.split_last().filter(|(last, _)| *last == "length") else { return false };
    let index = match new.path.strip_prefix(list) {
        Some([element, rest @ ..]) if !new.negated && (!rest.is_empty() || !new.expected.is_nothing()) => {
            element.parse::<f64>().ok().or((element == "last").then_some(0.0))
        }
        _ => None,
    };
    index.zip(interval(old)).is_some_and(|(index, (low, high))| low <= index + 1.0 && high == f64::INFINITY)
}

/// A list of a known length has nothing after its end.
fn is_past_end(new: &Atom, old: &Atom) -> bool {
    let Some(((length, list), (index, other))) = new.path.split_last().zip(old.path.split_last()) else { return false };
    length == "length"
        && list == other
        && index.parse::<f64>().ok().zip(interval(new)).is_some_and(|(index, (_, most))| index >= most)
        && holds(old, &Term::constant("undefined")) == Some(true)
}

/// Whether it says that a value is not there.
pub fn is_absence(atom: &Atom) -> bool {
    atom.relation == Relation::Equals && !atom.negated && atom.expected.is_nothing()
}

/// Whether it says no more than that a value is there.
pub fn is_existence(atom: &Atom) -> bool {
    match atom.relation {
        Relation::Truthy => !atom.negated,
        Relation::Equals => atom.negated && atom.expected.is_nothing(),
        _ => false,
    }
}

pub fn same_value(a: &Term, b: &Term) -> bool {
    // Some constants stand for several values.
    let is_zero = |a: &Term, b: &Term| {
        a.is(Form::Constant, ZERO) && b.truth() == Some(false)
            || a.is_nothing() && !a.parts().is_empty() && b.is_nothing()
    };
    a.value().id() == b.value().id() || is_zero(a, b) || is_zero(b, a)
}

fn at_same_place(new: &Atom, old: &Atom) -> bool {
    use Relation::*;
    if new.relation == old.relation && new.negated == old.negated && same_value(&new.expected, &old.expected) {
        return true;
    }
    if new.relation == Equals && !new.negated {
        // Each field of a record's zero is judged apart.
        if new.expected.is(Form::Constant, ZERO) && matches!(old.relation, Keys | Instance) {
            return !old.negated;
        }
        return holds(old, &new.expected).unwrap_or(
            is_existence(old)
                || old.relation == Instance
                || old.relation == Equals && old.negated && new.expected.is_literal(),
        );
    }
    let texts = new.expected.as_text().zip(old.expected.as_text());
    match (new.relation, new.negated, old.relation, old.negated) {
        (OfType, false, Extends, false) | (Extends, true, OfType, true) => same_value(&new.expected, &old.expected),
        _ if new.relation.is_static() || old.relation.is_static() => false,
        (Truthy, false, Truthy, false) if is_some_for_every(new, old) => false,
        (Snapshot, false, ..) => is_in_snapshot(new, old),
        // What "like" means depends on a value that is out of view.
        (Subset, false, Contains, false) | (Contains, false, Subset, false) if !old.expected.is_literal() => {
            same_value(&new.expected, &old.expected)
        }
        (Throws, false, Throws, false) | (Keys, false, Resembles, false) => true,
        // Any value at all means that nothing was thrown.
        (relation, _, Throws, true) => relation != Throws,
        (Equals, true, Equals, true) => new.expected.is_nothing() && old.expected.is_nothing(),
        (AnyOf, false, AnyOf, false) => !options(new).is_empty() && options(old).holds(&options(new)),
        (Throws | AnyOf, ..) => false,
        (_, false, ..) if is_existence(old) => true,
        (Equals, true, Truthy, false) => {
            new.expected.is(Form::Constant, ZERO) || new.expected.is_nothing() && is_object_like(old)
        }
        (_, false, Equals, true) if let Some(((low, high), number)) = interval(new).zip(old.expected.as_number()) => {
            number < low || high < number
        }
        (Above, false, Equals, true) | (Below, false, Equals, true) => same_value(&new.expected, &old.expected),
        (Keys, false, Contains, _) if old.expected.form() == Form::Text => {
            new.expected.parts().iter().any(|key| same_value(key, &old.expected)) != old.negated
        }
        (Truthy, true, Equals, true) => old.expected.truth() == Some(true),
        (Keys, false, Instance, false) | (Contains | StartsWith | EndsWith | Matches, false, Instance, false) => {
            old.expected.form() == Form::Text || is_builtin_type(old)
        }
        (Instance, false, Instance, false) => {
            old.expected.text().eq_ignore_ascii_case(new.expected.text())
                || [ANY_ERROR, "Object", "object"].contains(&old.expected.text())
        }
        (Contains | StartsWith | EndsWith, false, Contains, false) => texts.is_some_and(|(new, old)| new.contains(old)),
        (StartsWith, false, StartsWith, false) => texts.is_some_and(|(new, old)| new.starts_with(old)),
        (EndsWith, false, EndsWith, false) => texts.is_some_and(|(new, old)| new.ends_with(old)),
        (Contains, true, Contains | StartsWith | EndsWith | Equals, true) => {
            texts.is_some_and(|(new, old)| old.contains(new))
        }
        (Contains | StartsWith | EndsWith, false, Matches, false) => holds(old, &new.expected) == Some(true),
        (Matches, false, Contains | Matches, false) => {
            let (pattern, wanted) = (new.expected.text().replace('\\', ""), old.expected.text().replace('\\', ""));
            !pattern.contains('|')
                && pattern.contains(if old.relation == Matches { wanted.trim_matches('/') } else { &wanted })
        }
        (Other, false, Other, false) => {
            let (new, old) = (new.expected.parts(), old.expected.parts());
            new.len() > old.len()
                && !new[old.len()..].iter().any(loosens)
                && new.iter().zip(old).all(|(new, old)| same_value(new, old))
        }
        _ => is_within(new, old),
    }
}

/// Whether `new` asks of some element what `old` asked of every one.
pub fn is_some_for_every(new: &Atom, old: &Atom) -> bool {
    new.expected.is(Form::Constant, SOME) && old.expected.is(Form::Constant, EVERY)
}

/// Whether a matcher's options tell it to overlook something, as `check_dtype=False` or `rtol=0.1` do.
pub fn loosens(options: &Term) -> bool {
    options.parts().iter().filter(|entry| entry.form() == Form::Pair).any(|entry| {
        let (name, is_off) = (entry.text().to_lowercase(), entry.parts()[0].truth() == Some(false));
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if is_off {
            has(&["check", "strict", "exact", "order"])
        } else {
            has(&["ignore", "exclude", "tol", "threshold", "maxdiff", "any_order"])
        }
    })
}

/// The literals among the alternatives of a claim, if each has one.
pub fn options(atom: &Atom) -> Bag {
    let literal = |option: &Term| {
        let operands = if option.form() == Form::Operation { option.parts() } else { option.arguments() };
        std::iter::once(option).chain(operands).find(|term| term.is_literal()).map(|term| term.value().id())
    };
    atom.expected.parts().iter().map(literal).collect::<Option<Bag>>().unwrap_or_default()
}

/// For an object, being there and being true are the same.
fn is_object_like(atom: &Atom) -> bool {
    atom.path.is_empty() && atom.root.form() == Form::Call && atom.root.parts()[0].text().contains(['B', 'S'])
}

fn is_builtin_type(atom: &Atom) -> bool {
    ["String", "Object", "Array", "str", "dict", "list"].contains(&atom.expected.text())
}

/// `new` is about a part of what `old` is about.
fn from_below(new: &Atom, below: &[String], old: &Atom) -> bool {
    let is_error = below[0] == THROWN;
    match old.relation {
        Relation::Throws => is_error != old.negated && (old.negated || new.relation == Relation::Snapshot),
        _ if is_error || new.relation.is_static() => false,
        // An empty object, or one that is not, where a collection now stands for it.
        Relation::Keys | Relation::Equals
            if below == ["size"] && matches!(old.expected.form(), Form::List | Form::Map) =>
        {
            let agrees = |(low, high): (f64, f64)| if old.negated { low > 0.0 } else { high == 0.0 };
            old.expected.parts().is_empty() && interval(new).is_some_and(agrees)
        }
        Relation::Contains if below == [old.expected.text()] && (old.negated || !is_absence(new)) => {
            if old.negated {
                is_absence(new)
            } else {
                !new.negated || is_existence(new)
            }
        }
        Relation::Instance if below == ["constructor"] && new.relation == Relation::Equals => {
            !new.negated && !old.negated && old.expected.text().eq_ignore_ascii_case(new.expected.text())
        }
        // To read a field of nothing fails the test.
        _ if is_existence(old) => true,
        Relation::Instance => !old.negated && (old.expected.form() == Form::Text || is_builtin_type(old)),
        Relation::Contains if !old.negated => {
            below.len() == 1
                && new.relation == Relation::Equals
                && !new.negated
                && same_value(&new.expected, &old.expected)
        }
        _ => false,
    }
}

/// `new` is about the whole of which `old` is about a part.
fn from_above(new: &Atom, below: &[String], old: &Atom) -> bool {
    if new.relation == Relation::Contains && below == [new.expected.text()] {
        let has_key = is_existence(old) && old.relation == Relation::Equals;
        return if new.negated { is_absence(old) } else { has_key };
    }
    if new.negated || below[0] == THROWN || old.relation.is_static() {
        return false;
    }
    match (new.relation, below) {
        (Relation::Snapshot, _) => is_in_snapshot(new, old),
        (Relation::Keys, [field]) if field == "length" && new.expected.parts().is_empty() => {
            holds(old, &Term::of_number(0.0)) == Some(true)
        }
        (Relation::Keys, [key, ..]) => {
            let is_absent = !new.expected.parts().iter().any(|present| present.text() == key || present.is_spread());
            is_absent && holds(old, &Term::constant("undefined")) == Some(true)
        }
        (Relation::Equals, [field]) if field == "length" && new.expected.form() == Form::Text => {
            holds(old, &Term::of_number(new.expected.text().encode_utf16().count() as f64)) == Some(true)
        }
        (Relation::Equals, [field]) if field == "length" && new.expected.is(Form::Constant, ZERO) => {
            holds(old, &Term::of_number(0.0)) == Some(true)
        }
        (Relation::Contains | Relation::StartsWith | Relation::EndsWith, [field]) if field == "length" => {
            interval(old) == Some((1.0, f64::INFINITY))
        }
        (Relation::Instance, [field]) if field == "constructor" && old.relation == Relation::Equals => {
            !old.negated && same_value(&new.expected, &old.expected)
        }
        // `include({ a: 1 })` is about a field of a map, or about an element of a list.
        (Relation::Contains, [key]) if let Some(value) = new.expected.field(key) => holds(old, value) == Some(true),
        (Relation::Equals, _) if new.expected.is(Form::Constant, ZERO) => holds(old, &new.expected) == Some(true),
        // A value that is out of view is taken to have the part.
        (Relation::Equals, _) => !new.expected.is_literal() && !is_self_fulfilling(new),
        _ => false,
    }
}
