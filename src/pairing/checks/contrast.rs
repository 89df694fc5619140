//! A new check that fails where the old one passed is another expectation, and no weaker form of it.

use crate::facts::claim::{Atom, Relation};
use crate::facts::tests::Check;
use crate::facts::words::{self, Bag};
use crate::pairing::implication::{is_absence, is_existence};

/// Whether it is the old check with a `not` put in or taken out.
pub fn is_negation(old: &Check, new: &Check) -> bool {
    matches!((&old.claims[..], &new.claims[..]), ([old], [new]) if old.negated != new.negated
        && old.relation == new.relation
        && old.subject.is_like(&new.subject)
        && old.expected.is_like(&new.expected))
}

/// Whether `new` turns down the very value that `old` asked for.
pub fn contradicts(new: &Atom, old: &Atom) -> bool {
    use Relation::{Contains, Matches, OfType, Truthy};
    if is_absence(old) {
        let is_inside = new.path.len() > old.path.len() && new.path.starts_with(&old.path);
        let is_read_from = new.root.chain().skip(1).any(|link| link.id() == old.root.id()) && old.path.is_empty();
        let is_positive = !new.negated && !is_absence(new);
        return is_inside && (is_positive || is_existence(new))
            || is_read_from && (is_positive || new.relation == Truthy)
            || new.path == old.path && new.relation == Truthy && !new.negated;
    }
    match (old.relation, new.relation) {
        _ if old.negated || new.negated || old.path != new.path => false,
        // Only `unknown` itself is exactly `unknown`, while `any` turns checking off.
        (OfType, OfType) => new.expected.text() == "unknown",
        (Contains, Matches) => {
            let (known, pattern) = (Bag::of(old.expected.text()), new.expected.text());
            let is_new = |word: &str| word.len() > 3 && !known.has(words::hash(word));
            let is_optional = pattern.contains(['|', '[']) || pattern.replace("\\)", "").contains(")?");
            !is_optional && pattern.split('\\').flat_map(|run| words::of(run).skip(1)).any(is_new)
        }
        _ => false,
    }
}
