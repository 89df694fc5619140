//! Checks that come to see less of their subject, or to take their expected value from it.

use crate::facts::claim::{Atom, Relation, View};
use crate::facts::term::Form;
use crate::pairing::checks::Change;
use crate::pairing::implication::{implies, is_self_fulfilling, plain, views};

/// `None` where both sides see their subject alike.
pub fn classify(old: &Atom, news: &[&Atom]) -> Option<Change> {
    let is_on_root = |new: &Atom| new.root.is_like(&old.root);
    let is_fulfilled = |new: &&Atom| is_on_root(new) && old.path.starts_with(&new.path) && is_self_fulfilling(new);
    if !old.negated && old.expected.is_literal() && news.iter().any(is_fulfilled) {
        return Some(Change::Weakened);
    }
    let new = news.first().filter(|_| news.iter().all(|new| !views(new).eq(views(old))))?;
    let (old_plain, news_plain): (Atom, Vec<Atom>) = (plain(old), news.iter().map(|new| plain(new)).collect());
    let as_plain = || super::classify(&old_plain, &news_plain.iter().collect::<Vec<_>>());
    let is_exact = !old.negated && matches!(old.relation, Relation::Equals | Relation::Keys | Relation::Near);
    // Whether a view leaves out just what the old claim was about.
    let hides_it = |view: &str| match View::of(view) {
        // The field that is taken may be expected to hold something else.
        Some(View::Mapped) => news_plain.iter().all(|new| new.path != old_plain.path),
        Some(View::Keys) => old.relation != Relation::Keys,
        Some(View::Part { .. }) => {
            let below = old_plain.path.get(new.path.iter().position(|field| field == view).unwrap_or(0));
            below.is_none_or(|field| field == "length")
        }
        _ => true,
    };
    let is_blurred = views(old).all(|view| views(new).any(|it| it == view));
    if is_blurred && !views(new).filter(|view| !views(old).any(|it| it == *view)).all(hides_it) {
        let is_mapped = views(new).all(|view| View::of(view) == Some(View::Mapped));
        return Some(if is_mapped { as_plain() } else { Change::Input });
    }
    // To expect the same of `x - 1` is to expect another value of `x`.
    if is_blurred && views(new).any(|view| View::of(view) == Some(View::Shifted) && !views(old).any(|it| it == view)) {
        let is_one_sided = news.len() == 1
            && matches!(new.relation, Relation::Above | Relation::Below | Relation::AtLeast | Relation::AtMost);
        if old.relation == Relation::Near && is_one_sided && is_on_root(new) {
            return Some(Change::Weakened);
        }
        let is_same = is_exact && is_on_root(new) && news_plain.iter().any(|new| implies(new, &old_plain));
        return Some(if is_same { Change::Rewritten } else { Change::Input });
    }
    let digits = |atom: &Atom| {
        views(atom).find_map(|view| if let Some(View::Rounded { digits }) = View::of(view) { digits } else { None })
    };
    let is_rounder = digits(old).zip(digits(new)).is_some_and(|(old, new)| new < old);
    // One element that is sought, or a count of some, is another question than one about the whole.
    let is_mapped = views(new).any(|view| View::of(view) == Some(View::Mapped));
    let is_same_question = |new: &Atom| is_mapped || new.path == old_plain.path || new.expected.form() != Form::Number;
    if is_exact && (is_blurred || is_rounder) && is_on_root(new) && news_plain.iter().any(is_same_question) {
        return Some(Change::Weakened);
    }
    if news_plain.iter().any(|new| implies(new, &old_plain)) {
        return Some(Change::Input);
    }
    Some(match as_plain() {
        Change::Weakened if views(new).next().is_some() => Change::Reworked,
        // What was said of a blurred value may be said directly.
        Change::Weakened if news.iter().any(|new| is_precise(new)) => Change::Input,
        Change::Rewritten | Change::FieldDropped | Change::Flipped => Change::Input,
        change => change,
    })
}

fn is_precise(atom: &Atom) -> bool {
    use Relation::{EndsWith, Equals, Keys, Matches, Near, StartsWith};
    !atom.negated
        && atom.path.last().is_none_or(|field| field != "length")
        && matches!(atom.relation, Equals | Keys | Near | StartsWith | EndsWith | Matches)
}
