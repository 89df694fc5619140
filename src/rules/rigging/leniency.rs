//! Checks that ask the same as before, by a looser query or with a more forgiving option.

use super::queries;
use crate::facts::claim::Relation;
use crate::facts::term::{Form, Term};
use crate::facts::tests::Check;

pub fn is_more_lenient(old: &Check, new: &Check) -> bool {
    let (Some(was), Some(is)) = (old.claims.first(), new.claims.first()) else { return false };
    if old.id == new.id && new.options.is_none() {
        return false;
    }
    let is_same_subject = was.subject.id() == is.subject.id();
    let ignores_case =
        was.expected.form() == Form::Pattern && is.expected.text().strip_suffix('i') == Some(was.expected.text());
    if is_same_subject {
        return wants_it(new) && (ignores_case || gains_leeway(old.options.as_ref(), new.options.as_ref(), new));
    }
    // That an element is not disabled, say, is still about an element that was found.
    let is_about_state = is.subject.form() == Form::Member && !["visible", "length"].contains(&is.subject.text());
    was.expected.id() == is.expected.id()
        && (wants_it(new) || is_about_state)
        && (has_alternative(old, new) || queries(old).zip(queries(new)).any(|(was, is)| finds_more(was, is, new)))
}

/// The result had to equal a value, and now only has to be a part of it.
pub fn is_turned_round(old: &Check, new: &Check) -> bool {
    let ([was], [is]) = (&old.claims[..], &new.claims[..]) else { return false };
    (was.relation, was.negated, is.negated) == (Relation::Equals, false, false)
        && matches!(is.relation, Relation::Contains | Relation::Subset | Relation::Like)
        && was.subject.id() == is.expected.id()
        && was.expected.id() == is.subject.id()
}

/// A looser query makes a check stricter where nothing is to be found.
pub fn wants_it(check: &Check) -> bool {
    check.claims.first().is_some_and(|claim| match claim.relation {
        Relation::Equals if claim.expected.is_nothing() => claim.negated,
        Relation::Equals if claim.expected.truth() == Some(false) => false,
        _ => !claim.negated,
    })
}

fn gains_leeway(old: Option<&Term>, new: Option<&Term>, check: &Check) -> bool {
    let entries = new.filter(|options| options.form() == Form::Map).into_iter().flat_map(Term::parts);
    entries.filter(|entry| entry.form() == Form::Pair).any(|entry| {
        let (key, value) = (entry.text(), &entry.parts()[0]);
        let was = old.and_then(|options| options.field(key));
        match value.as_number() {
            Some(amount) if check.tables.tolerances.has(key) => {
                was.map_or(Some(0.0), Term::as_number).is_some_and(|was| amount > was)
            }
            _ => {
                check.tables.lenient_options.has(&format!("{key}:{}", value.text()))
                    && was.is_none_or(|was| was.id() != value.id())
            }
        }
    })
}

/// `found.or(other)` where it was `found`.
fn has_alternative(old: &Check, new: &Check) -> bool {
    let (Some(was), Some(is)) = (old.atoms().first(), new.atoms().first()) else { return false };
    is.root.inner().is_some_and(|method| {
        new.tables.alternatives.has(method.text()) && method.inner().is_some_and(|it| it.id() == was.root.id())
    })
}

fn finds_more(old: &Term, new: &Term, check: &Check) -> bool {
    let ([was, old_rest @ ..], [is, new_rest @ ..]) = (old.arguments(), new.arguments()) else { return false };
    if old.parts()[0].text() != new.parts()[0].text() {
        return false;
    }
    if was.id() != is.id() {
        return is_fragment(was, is);
    }
    let (old_options, new_options) = (old_rest.first(), new_rest.first());
    let loses_name = old_options.and_then(|options| options.field("name")).is_some_and(|name| {
        new_options.is_none_or(|options| options.field("name").is_some_and(|new| is_fragment(name, new)))
    });
    loses_name || gains_leeway(old_options, new_options, check)
}

/// Whether a pattern spells out only some of the letters and digits of a text.
fn is_fragment(text: &Term, pattern: &Term) -> bool {
    let source = pattern.text().strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    let Some((text, (source, _))) = text.as_text().zip(source).filter(|_| pattern.form() == Form::Pattern) else {
        return false;
    };
    let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let (whole, part) = (letters(text), letters(&source.replace("\\d", "").replace("\\s", "").replace("\\w", "")));
    part.len() < whole.len() && whole.contains(&part)
}
