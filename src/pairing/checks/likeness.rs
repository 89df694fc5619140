//! How alike two checks, or two rows, are.

use crate::facts::claim::{Atom, Claim, Relation};
use crate::facts::literal;
use crate::facts::term::{Form, Term};
use crate::facts::tests::Check;
use crate::facts::words::{self, Bag};
use crate::pairing::implication::implies;

/// How alike two rows are: by their cells, or by the words in them.
pub fn row_likeness(old: &Term, new: &Term) -> f32 {
    let cells = |row: &Term| {
        row.parts()
            .iter()
            .map(|cell| if cell.form() == Form::Pair { &cell.parts()[0] } else { cell })
            .map(Term::id)
            .collect::<Bag>()
    };
    let words = |row: &Term| {
        row.leaves()
            .filter(|leaf| leaf.form() != Form::Pair)
            .flat_map(|leaf| words::of(leaf.text()))
            .map(words::hash)
            .collect::<Bag>()
    };
    let (old_cells, new_cells) = (cells(old), cells(new));
    // A table that gains a column keeps its rows.
    let kept = if old_cells.is_empty() {
        f32::from(new_cells.iter().any(|cell| cell == old.id()))
    } else {
        old_cells.share_in(&new_cells).floor()
    };
    if old.id() == new.id() {
        1.0
    } else {
        old_cells.similarity(&new_cells).max(0.9 * kept).max(words(old).similarity(&words(new)) - 0.1)
    }
}

/// Whether a check expects just what a snapshot's text records.
pub fn spells_out(check: &Check, recorded: &str) -> bool {
    let recorded = literal::snapshot(recorded);
    let is_inline = |claim: &&Claim| claim.relation == Relation::Snapshot;
    if let Some(inline) = check.claims.iter().find(is_inline).and_then(|claim| claim.expected.as_text()) {
        return literal::snapshot(inline) == recorded;
    }
    // Class names label a snapshot's objects, and are no part of their values.
    let values: Bag = recorded
        .lines()
        .filter(|line| !line.ends_with(" {") || line.contains(':'))
        .flat_map(words::of)
        .filter(|word| *word != "Error")
        .map(words::hash)
        .collect();
    let expected: Bag = check
        .claims
        .iter()
        .flat_map(|claim| claim.expected.leaves())
        .flat_map(|leaf| words::of(leaf.text()))
        .map(words::hash)
        .collect();
    values.share_in(&expected) == 1.0
}

pub(super) fn root_likeness(old: &Term, new: &Term) -> f32 {
    let callee = |root: &Term| root.inner().map(|callee| callee.text().to_owned());
    let same_callee = callee(old).is_some() && callee(old) == callee(new);
    let same_arguments =
        !old.arguments().is_empty() && old.arguments().iter().map(Term::id).eq(new.arguments().iter().map(Term::id));
    old.bag().similarity(&new.bag()).max(if same_callee || same_arguments { 0.5 } else { 0.0 })
}

/// How surely `new` is `old` with its subject written another way, or fed another input.
pub(super) fn says_the_same(old: &Check, new: &Check) -> Option<f32> {
    let is_same_claim = |(old, new): (&Atom, &Atom)| implies(&Atom { path: old.path.clone(), ..new.clone() }, old);
    let (olds, news) = (old.atoms(), new.atoms());
    let same_parts = olds.iter().zip(news).skip(1).all(|(old, new)| old.path.last() == new.path.last());
    if olds.len() > news.len() || !same_parts || !olds.iter().zip(news).all(is_same_claim) {
        return None;
    }
    let (old, new) = (olds.first()?, news.first()?);
    let subject_words = |atom: &Atom| {
        let own_name = atom.root.written().or(atom.root.inner()).unwrap_or(&atom.root).text();
        let last = &atom.path[atom.path.len().saturating_sub(2)..];
        Bag::of_parts(&if last.is_empty() {
            own_name.to_owned()
        } else {
            last[usize::from(last[last.len() - 1] != "length" && last.len() > 1)..].join(" ").replace("length", "count")
        })
    };
    let named_alike =
        old.path == new.path && !old.path.is_empty() || subject_words(old).shared(&subject_words(new)) > 0;
    let alike = root_likeness(&old.root, &new.root);
    // `true`, `null` and `0` are expected of many things, while a longer value names its own subject.
    let is_distinctive = olds.len() > 1
        || !old.expected.is_literal()
        || old.expected.form() != Form::Constant && old.expected.text().len() > 1;
    let is_replaced_call = old.path.is_empty() && new.path.is_empty() && alike >= 0.5;
    (named_alike || is_distinctive || is_replaced_call).then_some(alike + f32::from(named_alike))
}

/// How alike two checks read, if they make the same kind of claim and `new` expects the same or neither value is in view.
pub(super) fn is_written_alike(old: &Check, new: &Check) -> Option<f32> {
    let ([old], [new]) = (&old.claims[..], &new.claims[..]) else { return None };
    let is_computed =
        |claim: &Claim| !claim.expected.is_literal() && !matches!(claim.expected.form(), Form::Map | Form::List);
    let expects_alike = old.expected.is_like(&new.expected) || is_computed(old) && is_computed(new);
    if (old.relation, old.negated) != (new.relation, new.negated) || !expects_alike {
        return None;
    }
    let words = |claim: &Claim| {
        let expected = if is_computed(claim) { claim.expected.written_words() } else { Bag::default() };
        claim.subject.written_words().iter().chain(expected.iter()).collect::<Bag>()
    };
    Some(words(old).similarity(&words(new))).filter(|alike| *alike >= 0.5)
}
