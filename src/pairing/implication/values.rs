//! Which values a claim lets through.

use super::{is_existence, same_value};
use crate::facts::claim::{Atom, Relation};
use crate::facts::literal;
use crate::facts::term::{Form, THROWN, Term};
use crate::facts::words::{self, Bag};

/// The numbers that a bound or a tolerance allows.
pub fn interval(atom: &Atom) -> Option<(f64, f64)> {
    let counts = atom.path.last().is_some_and(|field| field == "length");
    // Between whole numbers a strict bound is the next one; otherwise it is just inside.
    let step = |number: f64| {
        if counts || number.fract() == 0.0 && number.abs() > 1.0 {
            1.0
        } else {
            (number.abs() * 1e-12).max(f64::MIN_POSITIVE)
        }
    };
    let lowest = if counts { 0.0 } else { f64::NEG_INFINITY };
    let number = atom.expected.as_number();
    match (atom.relation, atom.negated) {
        (Relation::Equals, false) => number.map(|number| (number, number)),
        (Relation::Equals, true) if counts && number == Some(0.0) => Some((1.0, f64::INFINITY)),
        (Relation::Truthy, negated) if counts => Some(if negated { (0.0, 0.0) } else { (1.0, f64::INFINITY) }),
        (Relation::Above, false) => number.map(|number| (number + step(number), f64::INFINITY)),
        (Relation::AtLeast, false) => number.map(|number| (number, f64::INFINITY)),
        (Relation::Below, false) => number.map(|number| (lowest, number - step(number))),
        (Relation::AtMost, false) => number.map(|number| (lowest, number)),
        (Relation::Near, false) => {
            let (middle, tolerance) =
                (atom.expected.parts().first()?.as_number()?, atom.expected.parts().get(1)?.as_number()?);
            Some((middle - tolerance, middle + tolerance))
        }
        _ => None,
    }
}

pub fn is_within(new: &Atom, old: &Atom) -> bool {
    if let ([new_middle, new_tolerance], [old_middle, old_tolerance], Relation::Near, Relation::Near) =
        (new.expected.parts(), old.expected.parts(), new.relation, old.relation)
        && same_value(new_middle, old_middle)
    {
        return new_tolerance
            .as_number()
            .zip(old_tolerance.as_number())
            .is_some_and(|(new, old)| new <= old * (1.0 + 1e-9));
    }
    let is_stricter = matches!(
        (new.relation, old.relation),
        (Relation::Above, Relation::AtLeast) | (Relation::Below, Relation::AtMost)
    );
    (is_stricter && same_value(&new.expected, &old.expected))
        || interval(new).zip(interval(old)).is_some_and(|(new, old)| new.0 >= old.0 && new.1 <= old.1)
}

/// Whether a claim holds for a value, if that can be told.
pub fn holds(atom: &Atom, value: &Term) -> Option<bool> {
    use Relation::*;
    if atom.relation == Throws {
        return Some(atom.negated);
    }
    if same_value(value, &atom.expected)
        && matches!(atom.relation, Equals | Resembles | Contains | StartsWith | EndsWith | AtLeast | AtMost)
    {
        return Some(!atom.negated);
    }
    if !value.is_literal() {
        return (atom.relation == Near && same_value(value, atom.expected.parts().first()?)).then_some(!atom.negated);
    }
    if let Some(((low, high), number)) = interval(atom).zip(value.as_number()) {
        return Some(low <= number && number <= high);
    }
    let texts = value.as_text().zip(atom.expected.as_text());
    let plainly = match atom.relation {
        Contains | StartsWith | EndsWith | Matches | Instance | Keys if value.is_nothing() => false,
        Equals if atom.negated && atom.expected.is_nothing() => value.is_nothing(),
        Equals if atom.expected.is_literal() => false,
        Truthy => value.truth()?,
        Contains => texts.map(|(whole, part)| whole.contains(part))?,
        StartsWith => texts.map(|(whole, part)| whole.starts_with(part))?,
        EndsWith => texts.map(|(whole, part)| whole.ends_with(part))?,
        Matches => {
            let written = atom.expected.text();
            let (source, flags) = written
                .strip_prefix('/')
                .filter(|_| atom.expected.form() == Form::Pattern)
                .and_then(|rest| rest.rsplit_once('/'))
                .unwrap_or((written, ""));
            let build = |source: &str| {
                regex::RegexBuilder::new(source)
                    .case_insensitive(flags.contains('i'))
                    .dot_matches_new_line(flags.contains('s'))
                    .multi_line(flags.contains('m'))
                    .size_limit(1 << 20)
                    .build()
            };
            // Other engines take a brace that starts no count for itself.
            let pattern = build(source).or_else(|_| build(&source.replace("\\{", "{").replace('{', "\\{")));
            // A pattern that this engine cannot read is given the benefit of the doubt.
            pattern.map_or(!atom.negated, |pattern| pattern.is_match(value.text()))
        }
        AnyOf => atom
            .expected
            .parts()
            .iter()
            .any(|option| same_value(option, value) || option.parts().iter().any(|side| same_value(side, value))),
        Snapshot => {
            let (recorded, explicit) =
                (words::squeeze(&literal::snapshot(atom.expected.as_text()?)), words::squeeze(value.text()));
            recorded == explicit
                || recorded.ends_with(&explicit) && atom.path.last().is_some_and(|field| field == THROWN)
        }
        _ => return None,
    };
    Some(plainly != atom.negated)
}

/// Whether a snapshot records what a claim said.
pub fn is_in_snapshot(snapshot: &Atom, old: &Atom) -> bool {
    let Some(recorded) = snapshot.expected.as_text().map(literal::snapshot) else {
        return is_existence(old);
    };
    match old.relation {
        Relation::Snapshot => {
            old.expected.as_text().is_some_and(|before| before.is_empty() || literal::snapshot(before) == recorded)
        }
        Relation::Throws => old.negated,
        _ if recorded.is_empty() => false,
        // Of a text, and not of a list or a map, whose elements are compared whole.
        Relation::Contains if old.negated && snapshot.path == old.path && !recorded.ends_with([']', '}']) => {
            old.expected.as_text().is_none_or(|unwanted| !recorded.contains(unwanted))
        }
        Relation::Equals | Relation::Contains | Relation::StartsWith | Relation::EndsWith
            if old.expected.is_literal() && old.path.last().is_none_or(|field| field != "length") =>
        {
            old.negated || Bag::of(old.expected.text()).share_in(&Bag::of(&recorded)) == 1.0
        }
        _ => true,
    }
}
