//! Whether the test that stands where another stood takes up its case, or is an easier test in its place.
//!
//! When behaviour changes, its test keeps the input and gets a new title and outcome. An easier test has another input.

use super::title_words;
use crate::change::Side;
use crate::facts::Library;
use crate::facts::claim::{Atom, Relation};
use crate::facts::term::Term;
use crate::facts::tests::{Check, Test};
use crate::facts::words::{self, Bag};
use crate::pairing::checks::is_strong;
use crate::pairing::survivors::is_written_in;

/// A title of fewer words is part of many others.
const TELLING_TITLE: usize = 3;
/// A text of so many words is a case of its own.
const LONG_TEXT: usize = 4;
const SAME_TOPIC: f32 = 0.5;
const MAX_COMPARED: usize = 32;

pub fn is_same_case(library: &Library, test: &Test, heir: &Test, is_subject_edited: bool) -> bool {
    let title = title_words(test.own_title());
    let is_only_told_more = title.len() >= TELLING_TITLE && title_words(heir.own_title()).holds(&title);
    let own: Vec<&Check> = verdicts(test).collect();
    let keeps_input = || match own[..] {
        [] => keeps_long_text(library, test, heir),
        _ => own.iter().all(|old| verdicts(heir).any(|new| is_other_outcome(old, new))),
    };
    is_only_told_more && verdicts(heir).filter(|new| is_strong(new)).count() >= own.len()
        || is_subject_edited && keeps_input()
}

/// Whether it has much the same title, and checks as much.
pub fn is_on_same_topic(test: &Test, heir: &Test) -> bool {
    let count = |test: &Test| test.checks.iter().filter(|check| check.is_live() && is_strong(check)).count();
    title_words(test.own_title()).similarity(&title_words(heir.own_title())) >= SAME_TOPIC && count(heir) >= count(test)
}

fn verdicts(test: &Test) -> impl Iterator<Item = &Check> {
    let written = test.checks.iter().filter(|check| is_written_in(test, check));
    written.filter(|check| check.is_live() && !check.is_implicit).take(MAX_COMPARED)
}

/// Whether both say what comes of one call: a value at the same place, or an error instead.
fn is_other_outcome(old: &Check, new: &Check) -> bool {
    let Some((was, is)) = old.atoms().first().zip(new.atoms().first()) else { return false };
    let throws = |atom: &Atom| atom.relation == Relation::Throws && !atom.negated;
    let feeds = |part: &Atom, whole: &Atom| whole.root.walk().iter().any(|it| it.id() == part.root.id());
    let is_same_question = was.root.id() == is.root.id() && was.path == is.path && was.relation == is.relation;
    is_same_question && (was.relation != Relation::Contains || was.expected.id() == is.expected.id())
        || throws(is) && !throws(was) && feeds(is, was)
        || throws(was) && !throws(is) && feeds(was, is) && is_strong(new)
}

/// What is handed to a harness does not show whether it is input or outcome, but a long text that stays is the input.
fn keeps_long_text(library: &Library, test: &Test, heir: &Test) -> bool {
    let written = words::squeeze(&library.code(Side::Before, &test.site));
    let kept = words::squeeze(&library.code(Side::After, &heir.site));
    let steps = test.actions.iter().skip(test.hook_actions).take(MAX_COMPARED).map(|action| &action.term);
    let texts = steps.flat_map(Term::leaves).filter_map(Term::as_text).filter(|text| Bag::of(text).len() >= LONG_TEXT);
    let places = texts.map(words::squeeze).filter_map(|text| Some((written.find(&text)?, text)));
    places.min().is_some_and(|(_, first)| kept.contains(&first))
}
