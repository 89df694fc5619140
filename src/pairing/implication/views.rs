//! Claims that see their subject through something else, or compare it with a part of itself.

use crate::facts::claim::{Atom, Relation, is_view};
use crate::facts::term::Form;

/// The ways in which the subject is blurred.
pub fn views(atom: &Atom) -> impl Iterator<Item = &str> {
    atom.path.iter().map(String::as_str).filter(|field| is_view(field))
}

/// The same claim about the subject as it is.
pub fn plain(atom: &Atom) -> Atom {
    Atom { path: atom.path.iter().filter(|field| !is_view(field)).cloned().collect(), ..atom.clone() }
}

/// Whether the expected value is worked out from the very result that is checked.
pub fn is_self_fulfilling(atom: &Atom) -> bool {
    atom.relation == Relation::Equals
        && !atom.negated
        && atom.expected.form() == Form::Operation
        && atom.root.form() == Form::Call
        && atom.expected.walk().iter().any(|part| part.id() == atom.root.id())
}
