//! Claims that see their subject through something else, or compare it with a part of itself.

use super::{holds, implies, is_existence};
use crate::facts::claim::{Atom, Relation, View};
use crate::facts::term::{Form, Term};

/// An expected value is searched this deep for its subject.
const MAX_DEPTH: usize = 5;

/// The ways in which the subject is blurred.
pub fn views(atom: &Atom) -> impl Iterator<Item = &str> {
    atom.path.iter().map(String::as_str).filter(|field| View::of(field).is_some())
}

/// The same claim about the subject as it is.
pub fn plain(atom: &Atom) -> Atom {
    let (mut path, mut mapped): (Vec<String>, Vec<&str>) = Default::default();
    for field in &atom.path {
        match View::of(field) {
            Some(View::Mapped) => mapped.extend(field.split(' ').skip(1)),
            Some(_) => {}
            None => {
                path.push(field.clone());
                path.extend(mapped.drain(..).filter(|_| field != "length").map(str::to_owned));
            }
        }
    }
    Atom { path, ..atom.clone() }
}

/// Whether `new` implies `old`, where they see their subject in different ways.
pub fn implies_through(new: &Atom, old: &Atom) -> bool {
    let is_unordered = |view: View| matches!(view, View::Sorted | View::Distinct);
    let is_about_length = old.path.last().is_some_and(|field| field == "length");
    let keeps_it = |view: View| match view {
        View::Sorted => is_about_length || old.relation == Relation::Contains,
        View::Mapped => !ends_in_view(new),
        View::Distinct => old.relation == Relation::Contains,
        View::Part { is_prefix } => {
            is_prefix && !is_about_length && new.path.len() > old.path.len() && !ends_in_view(new)
        }
        _ => false,
    };
    let (plain_new, plain_old) = (plain(new), plain(old));
    // Where order is no matter, an element at some place is just an element.
    let finds_element = views(old).filter_map(View::of).any(is_unordered)
        && (new.relation, new.negated) == (Relation::Contains, false)
        && matches!(plain_old.path.strip_prefix(&plain_new.path[..]), Some([at, fields @ ..])
            if at != "length" && is_met_by(old, &fields.iter().fold(new.expected.clone(), |it, field| it.member(field))));
    // What holds of a value is taken to hold when it is blurred.
    finds_element
        || (is_existence(old) || views(new).filter_map(View::of).all(keeps_it)) && implies(&plain_new, &plain_old)
}

/// A record's fields are judged one by one.
fn is_met_by(claim: &Atom, value: &Term) -> bool {
    matches!(claim.relation, Relation::Keys | Relation::Instance) || holds(claim, value) == Some(true)
}

/// Whether the claim is about a whole view, and not about an element of it.
fn ends_in_view(atom: &Atom) -> bool {
    atom.path.last().is_some_and(|field| View::of(field).is_some())
}

/// Whether the expected value is worked out from the very result that is checked, and not from an earlier one.
pub fn is_self_fulfilling(atom: &Atom) -> bool {
    atom.relation == Relation::Equals
        && !atom.negated
        && atom.expected.form() == Form::Operation
        && atom.root.form() == Form::Call
        && atom.root.written().is_some()
        && names(&atom.expected, &atom.root, 0)
}

/// Whether an expression is written with a local. What another local holds may have been read before a step.
fn names(expression: &Term, local: &Term, depth: usize) -> bool {
    match expression.written() {
        Some(_) => expression.spelling() == local.spelling(),
        None => depth < MAX_DEPTH && expression.parts().iter().any(|part| names(part, local, depth + 1)),
    }
}
