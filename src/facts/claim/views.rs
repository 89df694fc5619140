//! Functions that blur a value before it is compared: sorting, rounding, trimming and the like.
//!
//! Such a call becomes a field of its operand, so that `sorted(x)` is known to be about `x`, and to say less.

use super::{MAX_DEPTH, result_of};
use crate::facts::pack::{Effect, TestTables};
use crate::facts::template;
use crate::facts::term::{Form, Term, ZERO};

/// How the field starts. Then come the function's name and its other arguments.
const VIEW: char = '~';

/// The operation that holds a value and the bounds of a slice of it.
pub const SLICE: &str = "[:]";

pub fn is_view(field: &str) -> bool {
    field.starts_with(VIEW)
}

/// The number of digits that a view keeps, if it is a rounding.
pub fn kept_digits(field: &str) -> Option<f64> {
    let (name, digits) = field.split_once(' ').unwrap_or((field, "0"));
    ["~round", "~toFixed", "~toPrecision"].contains(&name).then(|| digits.parse().ok())?
}

/// The value that a term blurs, and the field that stands for how.
fn view_of<'t>(term: &'t Term, tables: &TestTables) -> Option<(&'t Term, String)> {
    let (name, operands): (&str, Vec<&Term>) = match (term.form(), term.parts()) {
        (Form::Call, [callee, arguments @ ..]) => {
            let is_library = || callee.chain().last().is_some_and(|root| root.form() == Form::Name);
            let is_copy = || arguments.is_empty() && tables.methods.of(callee.text()) == [Effect::Slice];
            let is_method = callee.form() == Form::Member && tables.blurring_methods.has(callee.text()) && !is_copy();
            if callee.dotted().is_some_and(|name| tables.blurring_functions.has(&name)) && is_library() {
                // `max(0, x)` as well as `max(x, 0)`
                let (values, literals): (Vec<&Term>, _) = arguments.iter().partition(|it| !it.is_plain_literal());
                (callee.text(), [values, literals].concat())
            } else if is_method && callee.parts()[0].form() != Form::Import {
                (callee.text(), callee.parts().iter().chain(arguments).collect())
            } else {
                return None;
            }
        }
        (Form::Operation, all @ [_, by @ ..])
            if (term.text() == SLICE || tables.blurring_functions.has(term.text()))
                && by.iter().all(|it| it.form() == Form::Number) =>
        {
            (term.text(), all.iter().collect())
        }
        _ => return None,
    };
    let (value, rest) = operands.split_first()?;
    let spelled = |it: &&Term| if it.truth().is_some() { format!(" {}", it.text()) } else { format!(" #{}", it.id()) };
    Some((value, format!("{VIEW}{name}{}", rest.iter().map(spelled).collect::<String>())))
}

/// The subject with each view as a field, and the expected value without the views that both have.
pub fn unblurred(subject: &Term, expected: &Term, tables: &TestTables) -> Option<(Term, Term)> {
    if let Some((value, default)) = with_default(subject, tables) {
        // A default that is not the expected value fails the check, as a missing value does.
        let is_empty = expected.truth() == Some(false) || expected.form() == Form::List && expected.parts().is_empty();
        let passes = default.value().id() == expected.value().id() || default.is(Form::Constant, ZERO) && is_empty;
        let value = as_fields(&value, tables, 0).unwrap_or(value);
        let subject = if passes { Term::new(Form::Member, &format!("{VIEW}default"), vec![value]) } else { value };
        return Some((subject, expected.clone()));
    }
    let viewed = as_fields(subject, tables, 0)?;
    let mut expected = expected;
    for field in viewed.chain().take_while(|link| link.form() == Form::Member) {
        match view_of(expected, tables) {
            Some((value, view)) if view == field.text() => expected = value,
            _ => break,
        }
    }
    Some((viewed, expected.clone()))
}

/// A value, and the literal that stands in for it where it is missing.
fn with_default(term: &Term, tables: &TestTables) -> Option<(Term, Term)> {
    let (text, operands) = match (term.form(), term.parts()) {
        (Form::Operation, operands @ [_, _]) => (tables.defaults.of(term.text())?, operands.to_vec()),
        (Form::Call, [callee, arguments @ ..]) if callee.form() == Form::Member => {
            (tables.defaults.of(&format!(".{}", callee.text()))?, [callee.parts(), arguments].concat())
        }
        (Form::Call, [callee, arguments @ ..]) => (tables.defaults.of(callee.text())?, arguments.to_vec()),
        _ => return None,
    };
    let (value, default) = text.split_once(' ')?;
    let (value, default) = (template::term(value, &operands)?, result_of(&template::term(default, &operands)?));
    (default.is_literal() && !value.is_literal()).then_some((value, default))
}

/// `None` where there is no view on the way to the root.
fn as_fields(term: &Term, tables: &TestTables, depth: usize) -> Option<Term> {
    let further = |owner: &Term| (depth < MAX_DEPTH).then(|| as_fields(owner, tables, depth + 1)).flatten();
    if term.form() == Form::Member {
        return Some(Term::new(Form::Member, term.text(), vec![further(&term.parts()[0])?]));
    }
    // With a literal for its operand, the function itself is what is tested.
    let (value, field) = view_of(term, tables).filter(|(value, _)| !value.is_literal())?;
    Some(Term::new(Form::Member, &field, vec![further(value).unwrap_or_else(|| value.clone())]))
}
