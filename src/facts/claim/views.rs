//! Functions that blur a value before it is compared: sorting, rounding, trimming and the like.
//!
//! Such a call becomes a field of its operand, so that `sorted(x)` is known to be about `x`, and to say less.

use super::{MAX_DEPTH, result_of};
use crate::facts::pack::TestTables;
use crate::facts::template;
use crate::facts::term::{ARGUMENT, Form, Term, ZERO};

/// How the field starts. Then come the kind of view, and what else tells it from others of its kind.
const VIEW: char = '~';
/// The operation that holds a value and the bounds of a slice of it.
pub const SLICE: &str = "[:]";

/// What a view keeps of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// All elements, in another order.
    Sorted,
    /// Each element once.
    Distinct,
    Keys,
    /// One field of each element.
    Mapped,
    /// A run of elements, which may start with the first.
    Part {
        is_prefix: bool,
    },
    Rounded {
        digits: Option<f64>,
    },
    /// All of it, with a literal added or the like.
    Shifted,
    Blurred,
}

impl View {
    /// `None` for an ordinary field.
    pub fn of(field: &str) -> Option<Self> {
        let mut words = field.strip_prefix(VIEW)?.split(' ');
        Some(match (words.next()?, words.next()) {
            ("sorted", _) => Self::Sorted,
            ("distinct", _) => Self::Distinct,
            ("mapped", _) => Self::Mapped,
            ("shifted", _) => Self::Shifted,
            ("keys", _) => Self::Keys,
            ("part", from) => Self::Part { is_prefix: from == Some("0") },
            ("rounded", digits) => Self::Rounded { digits: digits.unwrap_or("0").parse().ok() },
            _ => Self::Blurred,
        })
    }
}

/// The value that a term blurs, and the field that stands for how.
fn view_of<'t>(term: &'t Term, tables: &TestTables) -> Option<(&'t Term, String)> {
    let (kind, name, operands): (&str, &str, Vec<&Term>) = match (term.form(), term.parts()) {
        (Form::Call, [callee, arguments @ ..]) => match callee.dotted().and_then(|name| tables.views.of(&name)) {
            Some(kind) => {
                // `max(0, x)` as well as `max(x, 0)`
                let (values, literals): (Vec<&Term>, _) = arguments.iter().partition(|it| !it.is_plain_literal());
                (kind, callee.text(), [values, literals].concat())
            }
            None => {
                callee.inner().filter(|owner| callee.form() == Form::Member && owner.form() != Form::Import)?;
                let kind = tables.views.of(&format!(".{}", callee.text()))?;
                (kind, callee.text(), callee.parts().iter().chain(arguments).collect())
            }
        },
        (Form::Operation, all) if term.text() == SLICE => ("part", SLICE, all.iter().collect()),
        (Form::Operation, all @ [_, by @ ..])
            if term.text() == "if" || by.iter().all(|it| it.form() == Form::Number) =>
        {
            (tables.views.of(term.text())?, term.text(), all.iter().collect())
        }
        _ => return None,
    };
    let (value, rest) = operands.split_first().filter(|(_, bounds)| kind != "part" || !bounds.is_empty())?;
    if kind == "shifted" && (rest.is_empty() || !rest.iter().all(|by| by.is_plain_literal())) {
        return None;
    }
    if kind == "mapped" {
        return Some((value, format!("{VIEW}{kind} {}", fields_read_by(rest.first()?)?.join(" "))));
    }
    let spelled = |it: &&Term| if it.truth().is_some() { format!(" {}", it.text()) } else { format!(" #{}", it.id()) };
    let details: String = rest.iter().map(spelled).collect();
    let field = match kind {
        "blurred" => format!("{VIEW}{name}{details}"),
        "shifted" => format!("{VIEW}{kind} {name}{details}"),
        _ => format!("{VIEW}{kind}{details}"),
    };
    Some((value, field))
}

/// The way from a callback's argument to its result, if it only reads fields.
fn fields_read_by(callback: &Term) -> Option<Vec<&str>> {
    let [result] = callback.parts() else { return None };
    let mut fields: Vec<&str> = result.chain().take_while(|it| it.form() == Form::Member).map(Term::text).collect();
    fields.reverse();
    let is_of_argument = result.chain().nth(fields.len())?.is_operation(ARGUMENT);
    (callback.is_operation("fn") && is_of_argument && !fields.is_empty()).then_some(fields)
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
        (Form::Operation, operands @ [_, _, ..]) => (tables.defaults.of(term.text())?, operands.to_vec()),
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
    // `[...list]` is a copy, and `[...list, 1]` is the list with something added.
    if let (Form::List, [spread, added @ ..]) = (term.form(), term.parts())
        && let [list] = spread.parts()
        && spread.is_spread()
        && term.written().is_none()
        && added.iter().all(Term::is_plain_literal)
    {
        let list = further(list).unwrap_or_else(|| list.clone());
        let field = || format!("{VIEW}shifted #{}", Term::list(added.to_vec()).id());
        return Some(if added.is_empty() { list } else { Term::new(Form::Member, &field(), vec![list]) });
    }
    // With a literal for its operand, the function itself is what is tested.
    let (value, field) = view_of(term, tables).filter(|(value, _)| !value.is_literal())?;
    Some(Term::new(Form::Member, &field, vec![further(value).unwrap_or_else(|| value.clone())]))
}
