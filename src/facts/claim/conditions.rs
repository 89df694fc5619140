//! What comparisons, predicates and matcher values say.

use super::{Claim, Relation};
use crate::facts::pack::TestTables;
use crate::facts::template;
use crate::facts::term::{Form, Term};

/// What it says when a comparison or a predicate holds, or with `negated` when it does not.
pub fn condition(term: &Term, negated: bool, tables: &TestTables) -> Option<Vec<Claim>> {
    use Relation::*;
    let claims = match (term.form(), term.text(), term.parts()) {
        // A helper of the tests' own that is named like a well-known predicate.
        _ if let Some(call) = term.written().filter(|it| it.form() == Form::Call)
            && let Some(claims) = predicate(call, "", tables) =>
        {
            claims
        }
        (Form::Operation, "!", [operand]) => vec![Claim::truthy(operand.clone()).negated_if(true)],
        // `a if b else True`
        (Form::Operation, "?:", [condition, then, otherwise]) if otherwise.is(Form::Constant, "true") => {
            vec![Claim::truthy(Term::operation("||", vec![then.clone(), condition.negated()]))]
        }
        (Form::Operation, joint @ ("&&" | "||"), operands) => {
            let each = operands.iter().map(|operand| Claim::truthy(operand.clone()).negated_if(negated));
            if (joint == "&&") != negated {
                return Some(each.collect());
            }
            // `a || true` is true, and otherwise the first condition names the subject.
            let mut options: Vec<Claim> = Vec::new();
            each.for_each(|claim| claim.normalised(tables, &mut options));
            let always = options
                .iter()
                .any(|claim| claim.subject.is_plain_literal() && claim.subject.truth() == Some(!claim.negated));
            let expected = if always { Term::constant("true") } else { Term::list(operands.to_vec()) };
            return Some(vec![Claim::new(options.first()?.subject.clone(), AnyOf, expected)]);
        }
        (Form::Operation, operator, [left, right]) => {
            let (relation, opposite) = match operator {
                "==" | "!=" => (Equals, operator == "!="),
                "in" | "not in" => (Contains, operator == "not in"),
                ">" => (Above, false),
                ">=" => (AtLeast, false),
                "<" => (Below, false),
                "<=" => (AtMost, false),
                "instanceof" => (Instance, false),
                _ => return None,
            };
            let (subject, expected) = if relation == Contains { (right, left) } else { (left, right) };
            let claim = Claim::new(subject.clone(), relation, expected.clone()).negated_if(opposite);
            // `cmp.Diff(a, b) == ""` and the like are predicates too.
            let compared = (relation == Equals && expected.truth() == Some(false))
                .then(|| predicate(subject, "=", tables))
                .flatten();
            compared.map_or(vec![claim], |claims| Claim::all_negated_if(claims, opposite))
        }
        _ => predicate(term, "", tables)?,
    };
    Some(Claim::all_negated_if(claims, negated))
}

fn predicate(term: &Term, suffix: &str, tables: &TestTables) -> Option<Vec<Claim>> {
    let callee = if term.form() == Form::Call { &term.parts()[0] } else { term };
    if let Some(text) = callee.dotted().and_then(|name| tables.predicates.of(&(name + suffix))) {
        return template::claims(text, term.arguments());
    }
    let receiver = callee.inner().filter(|_| callee.form() == Form::Member)?;
    let method = format!(".{}{suffix}", callee.text());
    let on_field = || tables.predicates.of(&format!(".{}{method}", receiver.text()));
    let text = (receiver.form() == Form::Member).then(on_field).flatten().or_else(|| tables.predicates.of(&method))?;
    template::claims(text, &[std::slice::from_ref(receiver), term.arguments()].concat())
}

/// What a matcher says that is given as a value. `given` is the matcher, or a list of it and its arguments.
pub fn satisfied(subject: &Term, given: &Term, tables: &TestTables) -> Vec<Claim> {
    let is_applied = given.is_operation(template::APPLIED);
    let (matcher, rest) = if is_applied { (&given.parts()[0], &given.parts()[1..]) } else { (given, &[][..]) };
    let (name, arguments) = match matcher.form() {
        Form::Call => (matcher.parts()[0].text(), matcher.arguments()),
        Form::Name | Form::Import | Form::Member => (matcher.text(), rest),
        _ => return vec![Claim::new(subject.clone(), Relation::Equals, matcher.clone())],
    };
    let operands = [std::slice::from_ref(subject), arguments].concat();
    let known = tables.matchers.of(name).and_then(|text| template::claims(text, &operands));
    known.unwrap_or_else(|| vec![Claim::other(name, &operands)])
}

/// What a claim about a position says of the search: `text.indexOf(part) !== -1` is that the text has the part.
pub fn found(claim: &Claim, tables: &TestTables) -> Option<Vec<Claim>> {
    let bound = claim
        .expected
        .as_number()
        .filter(|bound| (-1.0..=0.0).contains(bound) && claim.subject.form() == Form::Call)?;
    let mut claims = predicate(&claim.subject, "#", tables)?;
    let holds = |position: f64| match claim.relation {
        Relation::Equals => Some((position == bound) != claim.negated),
        Relation::Above => Some(position > bound),
        Relation::AtLeast => Some(position >= bound),
        Relation::Below => Some(position < bound),
        Relation::AtMost => Some(position <= bound),
        _ => None,
    };
    let (absent, first, later) = (holds(-1.0)?, holds(0.0)?, holds(1.0)?);
    if first != later {
        claims.iter_mut().for_each(|claim| claim.relation = Relation::StartsWith);
    }
    (absent != first).then(|| Claim::all_negated_if(claims, absent))
}

/// What a claim about values that are gathered for it says of each: `[a.x, a.y]` equals `[1, 2]`.
pub fn gathered(Claim { subject, relation, negated, expected }: &Claim) -> Option<Vec<Claim>> {
    let is_gathering = matches!(subject.form(), Form::List | Form::Map) && subject.written().is_none();
    if !is_gathering || *relation != Relation::Equals || *negated || subject.is_literal() {
        return None;
    }
    if (subject.form(), subject.parts().len()) != (expected.form(), expected.parts().len()) {
        return None;
    }
    let claim = |(given, wanted): (&Term, &Term)| match (given.form(), wanted.form()) {
        (Form::Pair, Form::Pair) if given.text() == wanted.text() => {
            Some(Claim::new(given.parts()[0].clone(), Relation::Equals, wanted.parts()[0].clone()))
        }
        _ if subject.form() == Form::Map || given.is_spread() || wanted.is_spread() => None,
        _ => Some(Claim::new(given.clone(), Relation::Equals, wanted.clone())),
    };
    subject.parts().iter().zip(expected.parts()).map(claim).collect()
}
