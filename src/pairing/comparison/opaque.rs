//! Edits of claims that cannot be ordered by their values: types, and matchers that the packs do not know.

use super::rewritten;
use crate::facts::claim::{Atom, Relation, result_of};
use crate::facts::term::{Form, Term};
use crate::facts::words::{self, Bag};
use crate::pairing::checks::Change;
use crate::pairing::implication::{is_existence, loosens};

/// Types and values that let anything through.
const WILDCARDS: [&str; 3] = ["any", "unknown", "anything"];
/// Words by which a matcher's name says that it asks for less, or for the opposite.
const LOOSE_WORDS: &str = "contain contains containing include includes partial subset like match matches matching \
    approx almost close near any some unordered ignoring ignore loose loosely exist exists defined truthy present insensitive";
const NEGATIONS: [&str; 3] = ["not", "no", "never"];

/// `None` where neither side is such a claim.
pub fn classify(old: &Atom, news: &[&Atom]) -> Option<Change> {
    let verdict = |new: &&Atom| match (old.relation, new.relation) {
        (a, b) if a.is_static() && b.is_static() => (old.path == new.path).then(|| of_types(old, new)),
        (Relation::Other, Relation::Other) => (old.path == new.path).then(|| of_unknown_pair(old, new)),
        (_, Relation::Other) => old.path.starts_with(&new.path).then(|| to_unknown(old, new)),
        (Relation::Other, _) => Some(from_unknown(old, news)),
        _ => None,
    };
    news.iter().filter_map(verdict).min()
}

fn of_types(old: &Atom, new: &Atom) -> Change {
    match (old.relation, new.relation) {
        _ if old.negated != new.negated => Change::Flipped,
        (a, b) if a == b && is_type_of(&old.expected, &new.expected) => Change::Respelled,
        // The exact type may well be one of those that were allowed.
        (Relation::Extends, Relation::OfType) if !WILDCARDS.contains(&new.expected.text()) => Change::Respelled,
        // A type that grew is another type, whatever its new parts are.
        _ if gains_wildcard(&old.expected, &new.expected)
            && (new.relation == Relation::Extends
                || new.expected.leaves().count() <= old.expected.leaves().count()) =>
        {
            Change::Weakened
        }
        (Relation::OfType, Relation::Extends) if !old.negated => Change::Weakened,
        _ => edited(&old.expected, &new.expected),
    }
}

/// Whether a type is that of a sample value: `ReturnType<typeof f>` for `f()`, `{ id: number }` for `{ id: 1 }`.
fn is_type_of(sample: &Term, written: &Term) -> bool {
    if let [generic, function] = written.parts()
        && generic.is(Form::Name, "ReturnType")
    {
        let call = sample.written().unwrap_or(sample);
        return call.form() == Form::Call && call.parts()[0].is_like(function)
            || function.is_operation("fn") && result_of(function).value().id() == result_of(sample).value().id();
    }
    let widened = |leaf: &Term| match leaf.form() {
        Form::Text => words::hash("string"),
        Form::Number => words::hash("number"),
        Form::Constant if !leaf.is_nothing() => words::hash("boolean"),
        _ => words::hash(leaf.text()),
    };
    sample.form() == Form::Map && sample.leaves().map(widened).collect::<Bag>() == written.bag()
}

fn of_unknown_pair(old: &Atom, new: &Atom) -> Change {
    let [old_words, new_words] = [old, new].map(|atom| words::parts(atom.expected.parts()[0].text()));
    let is_negative = |atom: &Atom, words: &[String]| atom.negated != words.iter().any(|it| NEGATIONS.contains(&&**it));
    let is_loose = |word: &String| LOOSE_WORDS.split_whitespace().any(|loose| loose == word);
    let (before, after) = (arguments(old), arguments(new));
    match () {
        _ if is_negative(old, &old_words) != is_negative(new, &new_words) => Change::Flipped,
        _ if after.parts().len() < before.parts().len() || gains_wildcard(&before, &after) => Change::Weakened,
        _ if after.parts().iter().any(loosens) && !before.parts().iter().any(loosens) => Change::Weakened,
        _ if old_words == new_words => edited(&before, &after),
        _ if new_words.iter().any(is_loose) && !old_words.iter().any(is_loose) => Change::Weakened,
        _ if before.parts().len() == after.parts().len() && before.id() != after.id() => edited(&before, &after),
        _ => Change::Reworked,
    }
}

fn to_unknown(old: &Atom, new: &Atom) -> Change {
    let (wanted, given) = (values(&old.expected), arguments(new));
    let is_exact = !old.negated && matches!(old.relation, Relation::Equals | Relation::Keys | Relation::Snapshot);
    let is_loose = |word: &String| LOOSE_WORDS.split_whitespace().any(|loose| loose == word);
    let says_less = given.parts().is_empty() || words::parts(new.expected.parts()[0].text()).iter().any(is_loose);
    match () {
        _ if is_exact
            && old.path == new.path
            && (says_less || !values(&given).holds(&wanted))
            && old.expected.form() != Form::Constant =>
        {
            Change::Weakened
        }
        _ if given.parts().is_empty()
            && old.expected.form() != Form::Constant
            && old.expected.truth() == Some(true) =>
        {
            Change::Weakened
        }
        _ if !wanted.is_empty() && values(&given).holds(&wanted) && old.negated == new.negated => Change::Respelled,
        _ => Change::Reworked,
    }
}

fn from_unknown(old: &Atom, news: &[&Atom]) -> Change {
    let is_vague = |new: &&Atom| {
        is_existence(new) || matches!(new.relation, Relation::Instance | Relation::Above | Relation::AtLeast)
    };
    let spoken = |new: &&Atom| {
        let fields: Bag = new.path.iter().map(|field| words::hash(&field.to_lowercase())).collect();
        values(&new.expected).iter().chain(fields.iter()).collect::<Vec<u64>>()
    };
    let wanted = values(&arguments(old));
    match () {
        _ if news.iter().all(is_vague) => Change::Weakened,
        _ if !wanted.is_empty() && news.iter().take(64).flat_map(spoken).collect::<Bag>().holds(&wanted) => {
            Change::Respelled
        }
        _ if !wanted.is_empty() && !old.negated => Change::Rewritten,
        _ => Change::Reworked,
    }
}

fn arguments(unknown: &Atom) -> Term {
    Term::operation("", unknown.expected.arguments().to_vec())
}

/// The names and literals in a value, whatever their case.
fn values(term: &Term) -> Bag {
    term.leaves().map(|leaf| words::hash(&leaf.text().to_lowercase())).collect()
}

fn gains_wildcard(old: &Term, new: &Term) -> bool {
    let count = |term: &Term| term.leaves().filter(|leaf| WILDCARDS.contains(&leaf.text())).count();
    count(new) > count(old)
}

/// An imported name may have been given another alias.
fn edited(old: &Term, new: &Term) -> Change {
    let is_respelled = old.bag().similarity(&new.bag()) > 0.9
        && rewritten(old, new) == Change::Respelled
        && old.leaves().any(|leaf| leaf.form() == Form::Import);
    if is_respelled { Change::Respelled } else { Change::Rewritten }
}
