//! How a check that is no longer implied differs from what stands in its place.

mod blurring;
mod opaque;
mod patterns;
mod subjects;

use super::checks::Change;
use super::implication::{
    ELEMENTS, holds, interval, is_absence, is_existence, is_some_for_every, options, plain, same_value, views,
};
use crate::facts::claim::{ANY_ERROR, Atom, Relation};
use crate::facts::term::{Form, THROWN, Term};
use crate::facts::words::Bag;
use patterns::{is_looser_pattern, pattern_words};
use subjects::{is_beyond_comparison, is_vague_elsewhere, pins_down, says_it_directly, says_something_else};

/// Whether two claims are about the same part of a value, or one about a part of the other's.
pub fn are_related(new: &Atom, old: &Atom) -> bool {
    if !views(new).eq(views(old)) {
        return are_related(&plain(new), &plain(old));
    }
    // A claim that one key is there, or is not, says nothing of another key's value.
    let names_other_key = |whole: &Atom, part: &Atom| {
        let key = part.path.get(whole.path.len()).filter(|key| !is_measure(key));
        whole.relation == Relation::Contains
            && key.zip(whole.expected.as_text()).is_some_and(|(key, named)| key != named && whole.negated)
    };
    if names_other_key(new, old) || names_other_key(old, new) || is_vague_elsewhere(old, new) {
        return false;
    }
    let is_element = |field: &String| ELEMENTS.contains(&field.as_str()) || field.parse::<usize>().is_ok();
    new.path.iter().zip(&old.path).all(|(a, b)| {
        // That no element is a certain one is less than that there are none.
        let is_narrowed = a == "some" && new.negated && b == "length" && interval(old) == Some((0.0, 0.0));
        a == b
            || is_narrowed
            || is_element(a) && is_element(b) && (a.parse::<usize>().is_err() || b.parse::<usize>().is_err())
    }) || is_about_error(new) != is_about_error(old)
}

fn is_about_error(atom: &Atom) -> bool {
    atom.path.first().is_some_and(|field| field == THROWN)
        || atom.relation == Relation::Throws && !atom.negated && atom.path.is_empty()
}

/// What became of `old`, given the claims that are now made about its root.
pub fn classify(old: &Atom, news: &[&Atom]) -> Change {
    if let Some(change) = blurring::classify(old, news) {
        return change;
    }
    match compare(old, news) {
        Change::Weakened if news.iter().any(|new| is_some_for_every(new, old)) => Change::Weakened,
        Change::Weakened | Change::Flipped | Change::Rewritten if news.iter().any(|new| says_it_directly(old, new)) => {
            Change::Respelled
        }
        Change::Weakened if news.iter().any(|new| says_something_else(old, new)) => Change::Reworked,
        Change::Weakened if is_beyond_comparison(old, news) => Change::Reworked,
        // A value that is pinned down in another shape is another value, and no looser one.
        Change::Weakened if old.relation == Relation::Equals && pins_down(news, &old.path) => {
            if old.expected.is_literal() { Change::Rewritten } else { Change::Respelled }
        }
        change => change,
    }
}

/// Whether a field only measures a list, or picks from it.
fn is_measure(field: &str) -> bool {
    field == "length" || field.parse::<usize>().is_ok()
}

fn compare(old: &Atom, news: &[&Atom]) -> Change {
    if old.relation == Relation::Snapshot
        && news.iter().any(|new| {
            new.path.len() >= old.path.len()
                && are_related(new, old)
                && (new.relation == Relation::Keys
                    || new.relation == Relation::Equals
                        && !new.negated
                        && (new.path == old.path
                            || (news.len() > 1 || new.expected.as_number() == Some(0.0))
                                && new.path.last().is_some_and(|it| it == "length")))
        })
    {
        return Change::Snapshot;
    }
    if let Some(change) = opaque::classify(old, news) {
        return change;
    }
    // Each argument of a call is checked, and only their number is left out.
    if let [.., calls, _, length] = old.path.as_slice()
        && (calls.as_str(), length.as_str()) == ("calls", "length")
        && !news.iter().any(|new| new.path.len() == old.path.len() && new.path.last() == Some(length))
    {
        return Change::Respelled;
    }
    let same_place = news.iter().filter(|new| new.path == old.path);
    if let Some(change) = same_place.map(|new| at_same_place(old, new)).min() {
        return change;
    }
    let is_exact =
        |new: &&Atom| !new.negated && matches!(new.relation, Relation::Equals | Relation::Keys | Relation::Snapshot);
    let above = || news.iter().copied().filter(|new| old.path.starts_with(&new.path)).filter(is_exact);
    let list_length = |new: &&&Atom| {
        new.relation == Relation::Equals
            && !new.negated
            && new.path.split_last().is_some_and(|(last, list)| last == "length" && old.path.starts_with(list))
    };
    let is_listed = |keys: &Atom| keys.expected.parts().iter().any(|key| key.text() == old.path[keys.path.len()]);
    match above().max_by_key(|new| new.path.len()) {
        _ if !news.is_empty() && news.iter().all(|new| is_about_error(new) != is_about_error(old)) => Change::Rewritten,
        Some(keys) if keys.relation == Relation::Keys && !is_listed(keys) => Change::FieldDropped,
        Some(whole) if whole.relation != Relation::Keys && is_about_error(old) == is_about_error(whole) => {
            Change::Rewritten
        }
        _ if let Some(change) = news.iter().filter_map(|new| of_a_part(old, new)).min() => change,
        // The list has another length, or this place now holds a list.
        _ if news.iter().filter(list_length).any(|length| match old.path.get(length.path.len() - 1) {
            Some(index) => index
                .parse::<f64>()
                .ok()
                .zip(length.expected.as_number())
                .is_some_and(|(index, length)| index >= length),
            None => old.relation == Relation::Equals && (old.expected.is_literal() || news.len() > 1),
        }) =>
        {
            Change::Rewritten
        }
        _ => Change::Weakened,
    }
}

/// `new` is about a part of what `old` is about. `None` where it merely says less.
fn of_a_part(old: &Atom, new: &Atom) -> Option<Change> {
    use Relation::*;
    if new.relation == Contains
        && new.negated
        && old.path.get(new.path.len()).is_some_and(|key| key == new.expected.text())
    {
        return Some(Change::Flipped);
    }
    let below = new.path.strip_prefix(old.path.as_slice())?;
    let is_measure = is_measure(&below[0]);
    let is_telling = !new.negated && matches!(new.relation, Equals | Contains | Matches) && !is_absence(new);
    match old.relation {
        Contains if below[0] == old.expected.text() => Some(Change::Flipped),
        Equals
            if !old.negated && new.relation == Equals && !new.negated && same_value(&old.expected, &new.expected) =>
        {
            (!is_measure).then_some(Change::Respelled)
        }
        // What was a plain value or a map is now something with other parts.
        Equals if !old.negated && old.expected.truth().is_some() && !is_measure && is_telling => {
            Some(Change::Rewritten)
        }
        Truthy if old.negated && is_telling => Some(Change::Rewritten),
        Keys if below == ["length"] && new.relation == Equals && !new.negated => {
            (new.expected.as_number() != Some(0.0) || old.expected.parts().is_empty()).then_some(Change::Reworked)
        }
        // An error is told by its message and no longer by its kind.
        Equals | Instance if below == ["message"] && is_telling && new.expected.as_text() != Some("") => {
            (new.relation == Equals || old.expected.dotted().is_some()).then_some(Change::Reworked)
        }
        _ => None,
    }
}

fn at_same_place(old: &Atom, new: &Atom) -> Change {
    use Relation::*;
    let is_opposite =
        old.relation == new.relation && old.negated != new.negated && same_value(&old.expected, &new.expected);
    let bounds = interval(old).zip(interval(new));
    let are_disjoint = bounds.is_some_and(|(old, new)| old.1 < new.0 || new.1 < old.0);
    let says_absent =
        new.relation == Truthy && new.negated || new.relation == Equals && !new.negated && new.expected.is_nothing();
    let texts = old.expected.as_text().zip(new.expected.as_text());
    match (old.relation, new.relation) {
        _ if is_opposite
            || (is_existence(old) && says_absent)
            || (are_disjoint && old.relation != Equals && old.relation != Near && new.relation != Equals) =>
        {
            Change::Flipped
        }
        (Snapshot, Snapshot) => Change::Snapshot,
        (Equals, _)
            if is_existence(new) && !old.negated && matches!(old.expected.form(), Form::Number | Form::Text) =>
        {
            Change::Weakened
        }
        (AnyOf, _) if !options(old).is_empty() && options(old).holds(&options(new)) && !options(new).is_empty() => {
            Change::Respelled
        }
        (Throws, Truthy) if !old.negated => Change::Flipped,
        // The answer is now worked out, and may be the same.
        (Truthy, Equals) if !new.expected.is_literal() && !is_existence(new) => Change::Respelled,
        (Throws, _) | (_, Throws) if !is_existence(new) => Change::Rewritten,
        (_, Snapshot) => Change::Rewritten,
        (Keys, Keys) if old.expected.parts().len() > new.expected.parts().len() => Change::FieldDropped,
        (Equals | Keys, Equals | Keys) if old.negated == new.negated => rewritten(&old.expected, &new.expected),
        (_, Equals) | (Instance, Keys) if !new.negated => Change::Rewritten,
        (Near, Near) if !is_wider(&old.expected, &new.expected) => Change::Rewritten,
        (Near, Near) => Change::Weakened,
        (Equals, _) if !old.negated && holds(new, &old.expected) == Some(false) => Change::Rewritten,
        (Equals, Keys) => Change::Rewritten,
        (Equals, Near)
            if new.expected.parts().first().is_some_and(|middle| !middle.is_literal()) && old.expected.is_literal() =>
        {
            Change::Reworked
        }
        (Equals, Instance) if old.expected.truth().is_some() && new.expected.form() == Form::Import => {
            Change::Rewritten
        }
        (Contains | Subset, Contains | Subset) if !old.expected.is_literal() && !new.expected.is_literal() => {
            rewritten(&old.expected, &new.expected)
        }
        _ if old.negated != new.negated && old.relation == new.relation && old.relation != Equals => Change::Rewritten,
        (Contains | StartsWith | EndsWith, Contains | StartsWith | EndsWith) => match texts {
            Some((old_text, new_text))
                if if old.negated { new_text.contains(old_text) } else { old_text.contains(new_text) } =>
            {
                let only_loses_period = old.relation == new.relation && old_text.strip_suffix('.') == Some(new_text);
                // `code 999` and `code 99` are two numbers.
                let is_other_number = old_text.strip_prefix(new_text).is_some_and(|rest| {
                    rest.bytes().all(|byte| byte.is_ascii_digit())
                        && !rest.is_empty()
                        && new_text.ends_with(char::is_numeric)
                });
                if only_loses_period || is_other_number { Change::Rewritten } else { Change::Weakened }
            }
            _ => rewritten(&old.expected, &new.expected),
        },
        // A pattern that is out of view cannot be compared.
        (Matches | Contains | StartsWith | EndsWith, Matches | Contains)
            if !old.expected.is_literal() || !new.expected.is_literal() =>
        {
            rewritten(&old.expected, &new.expected)
        }
        (Contains | StartsWith | EndsWith, Matches) if holds(new, &old.expected) == Some(true) && !old.negated => {
            Change::Weakened
        }
        (Matches, Matches | Contains)
            if is_looser_pattern(old.expected.text(), new.expected.text()) && !old.negated =>
        {
            Change::Weakened
        }
        (Matches, Matches) if pattern_words(old) == pattern_words(new) => Change::Respelled,
        (Matches | Contains | StartsWith | EndsWith, Matches | Contains | StartsWith | EndsWith) => {
            rewritten(&old.expected, &new.expected)
        }
        (Instance, Instance)
            if new.expected.text() == ANY_ERROR
                || new.expected.form() == Form::List && !new.expected.parts().is_empty() =>
        {
            Change::Weakened
        }
        (Instance, Instance) if old.expected.dotted().is_none() != new.expected.dotted().is_none() => Change::Respelled,
        (Instance, Instance) | (Subset, Subset) => Change::Rewritten,
        (AnyOf, AnyOf) if old.expected.parts().len() >= new.expected.parts().len() => Change::Rewritten,
        (Above | AtLeast, Above | AtLeast) | (Below | AtMost, Below | AtMost) if bounds.is_none() => {
            bound_change(old, new)
        }
        (Above | AtLeast | Below | AtMost, Near) if bounds.is_none() => Change::Reworked,
        _ => Change::Weakened,
    }
}

/// A literal that became a name out of view, or the reverse, may well be the same value. So may an expression that
/// keeps all its literals.
fn rewritten(old: &Term, new: &Term) -> Change {
    if is_same_json(old, new) || is_same_name(old, new) {
        return Change::Respelled;
    }
    let leaves = |term: &Term, literal: bool| {
        term.leaves()
            .filter(|leaf| leaf.is_literal() == literal && leaf.form() != Form::Import)
            .map(|leaf| leaf.value().id())
            .collect::<Bag>()
    };
    let (old_literals, new_literals) = (leaves(old, true), leaves(new, true));
    let keeps_literals = old_literals.share_in(&new_literals) == 1.0 && !old.is_literal();
    let is_name = |term: &Term| term.dotted().is_some();
    let keeps_names = leaves(old, false).share_in(&leaves(new, false)) == 1.0
        || old.is_like(new)
        || old.form() != new.form()
        || old.walk().iter().any(|part| part.form() == Form::Call);
    if old.is_literal() != new.is_literal() || keeps_literals && keeps_names && !(is_name(old) && is_name(new)) {
        Change::Respelled
    } else {
        Change::Rewritten
    }
}

fn is_same_json(old: &Term, new: &Term) -> bool {
    let parsed = |term: &Term| {
        let text = term.as_text().filter(|text| text.trim_start().starts_with(['{', '[']))?;
        serde_json::from_str::<serde_json::Value>(text).ok()
    };
    parsed(old).is_some_and(|old| Some(old) == parsed(new))
}

/// One name with more or less of its path: `std::u8::MAX` and `u8::MAX`.
fn is_same_name(old: &Term, new: &Term) -> bool {
    let ends_with = |long: &String, short: &String| long.ends_with(&format!(".{short}"));
    old.dotted().zip(new.dotted()).is_some_and(|(old, new)| ends_with(&old, &new) || ends_with(&new, &old))
}

/// Whether a tolerance grew, or a named one became a number.
fn is_wider(old: &Term, new: &Term) -> bool {
    match [old, new].map(|near| near.parts().get(1).and_then(Term::as_number)) {
        [Some(old), Some(new)] => new > old,
        [old, new] => old.is_none() && new.is_some(),
    }
}

/// Two bounds such as `start + 50` and `start + 500`.
fn bound_change(old: &Atom, new: &Atom) -> Change {
    let numbers = |atom: &Atom| atom.expected.leaves().filter_map(Term::as_number).collect::<Vec<f64>>();
    let is_upper = matches!(old.relation, Relation::Below | Relation::AtMost);
    let grew = numbers(old).iter().zip(numbers(new)).find(|(old, new)| **old != *new).map(|(old, new)| new > *old);
    match grew.map(|grew| grew != new.expected.is_operation("-")) {
        Some(grew) if grew == is_upper => Change::Weakened,
        Some(_) => Change::Respelled,
        None if same_value(&old.expected, &new.expected) => Change::Weakened,
        None => Change::Respelled,
    }
}
