//! What a check says, whatever library spelled it: a subject, a relation and an expected value.

use serde::Deserialize;

use super::pack::TestTables;
use super::template;
use super::term::{Form, THROWN, Term};
use super::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Equals,
    Truthy,
    Contains,
    StartsWith,
    EndsWith,
    Matches,
    Above,
    AtLeast,
    Below,
    AtMost,
    /// The expected value is a list of the value and the tolerance.
    Near,
    Instance,
    Throws,
    /// It has these keys and no others.
    Keys,
    Snapshot,
    /// It equals the expected value, but for fields that are ignored.
    Resembles,
    /// One of several conditions holds.
    AnyOf,
    /// A matcher that the pack does not know. The expected value is its name and arguments.
    Other,

    // The rest are short ways to write those above, and do not outlast `atoms`.
    /// `Equals`, where other keys are allowed.
    Subset,
    /// `Contains`, for each element.
    ContainsAll,
    /// `Near`, with a number of decimal places.
    RoundsTo,
    /// `Contains`, `Matches`, `Subset` or `Instance`, by the kind of the expected value.
    Like,
    /// `Like`, where text is an error's message.
    ErrorLike,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub subject: Term,
    pub relation: Relation,
    pub negated: bool,
    pub expected: Term,
}

/// A claim about one place in a value.
#[derive(Clone, Debug)]
pub struct Atom {
    /// The call or name that the value comes from.
    pub root: Term,
    /// The fields that lead from there to the subject.
    pub path: Vec<String>,
    pub relation: Relation,
    pub negated: bool,
    pub expected: Term,
}

/// The one name for each language's most general error.
pub const ANY_ERROR: &str = "Error";

/// Expected values nest no deeper than this, and split into no more atoms.
const MAX_DEPTH: usize = 24;
const MAX_ATOMS: usize = 20_000;

impl Claim {
    pub fn new(subject: Term, relation: Relation, expected: Term) -> Self {
        Self { subject, relation, negated: false, expected }
    }

    pub fn truthy(subject: Term) -> Self {
        Self::new(subject, Relation::Truthy, Term::constant("true"))
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }

    /// Several claims hold together, so their negation is that of the main, first one.
    pub fn all_negated_if(mut claims: Vec<Self>, negate: bool) -> Vec<Self> {
        if negate {
            claims.truncate(1);
        }
        claims.into_iter().map(|claim| claim.negated_if(negate)).collect()
    }

    pub fn hash_by(&self, hash: fn(&Term) -> u64) -> u64 {
        let relation = 2 * self.relation as u64 + u64::from(self.negated) + 1;
        words::mix(words::mix(relation, hash(&self.subject)), self.expected.value().id())
    }

    /// The same claim in its one form: `ok(a === 1)` and `equal(1, a)` both become `a equals 1`.
    pub fn normalised(mut self, tables: &TestTables, out: &mut Vec<Self>) {
        use Relation::{Above, AtLeast, AtMost, Below, Equals, Near, Truthy};
        self.subject = result_of(&self.subject);
        if self.relation == Relation::Throws && self.subject.is(Form::Member, THROWN) {
            self.subject = self.subject.parts()[0].clone();
        }
        // `[a, b]` contains `x`
        if self.relation == Relation::Contains
            && !self.negated
            && self.subject.form() == Form::List
            && !self.subject.parts().is_empty()
            && self.subject.is_literal()
            && !self.expected.is_literal()
        {
            self = Self::new(self.expected, Relation::AnyOf, self.subject);
        }
        let opposites =
            [(Above, AtMost, Below), (AtMost, Above, AtLeast), (Below, AtLeast, Above), (AtLeast, Below, AtMost)];
        let bound = opposites.into_iter().find(|(relation, ..)| *relation == self.relation);
        if let Some((_, opposite, _)) = bound.filter(|_| self.negated) {
            return Self { relation: opposite, negated: false, ..self }.normalised(tables, out);
        }
        let rank = |term: &Term| {
            u8::from(term.is_literal())
                + u8::from(term.is_plain_literal())
                + 2 * u8::from(wildcard(term, term, tables).is_some())
        };
        if (matches!(self.relation, Equals | Relation::Resembles) || bound.is_some())
            && rank(&self.subject) > rank(&self.expected)
            && (rank(&self.subject) > 1 || matches!(self.expected.form(), Form::Call | Form::Member))
        {
            std::mem::swap(&mut self.subject, &mut self.expected);
            self.relation = bound.map_or(self.relation, |(.., mirrored)| mirrored);
        }
        let is_boolean = self.expected.form() == Form::Constant && !self.expected.is_nothing();
        if self.relation == Equals
            && is_boolean
            && (tables.typed_booleans || condition(&self.subject, false, tables).is_some())
        {
            self = Self::truthy(self.subject).negated_if(self.negated == (self.expected.text() == "true"));
        }
        if let Some(claims) =
            (self.relation == Truthy).then(|| condition(&self.subject, self.negated, tables)).flatten()
        {
            return claims.into_iter().for_each(|claim| claim.normalised(tables, out));
        }
        // `abs(a - b) < d`
        let distance = self.subject.arguments().first().or(self.subject.inner().and_then(Term::inner));
        let is_abs = self.subject.inner().is_some_and(|callee| callee.text().eq_ignore_ascii_case("abs"));
        if let Some([a, b]) = distance.filter(|term| is_abs && term.is_operation("-")).map(Term::parts)
            && matches!(self.relation, Below | AtMost)
        {
            let (value, expected) = if a.is_literal() { (b, a) } else { (a, b) };
            self = Self::new(value.clone(), Near, Term::list(vec![expected.clone(), self.expected.clone()]));
        }
        self.subject = by_name_if_mutable(&self.subject, 0);
        out.push(self);
    }

    /// Splits it into claims about single places, so that one `toEqual` and a check for each field compare.
    pub fn atoms(&self, tables: &TestTables, out: &mut Vec<Atom>) {
        self.split(tables, 0, out);
    }

    fn split(&self, tables: &TestTables, depth: usize, out: &mut Vec<Atom>) {
        use Relation::*;
        let Self { subject, relation, negated, expected } = self;
        let mut each = |claims: Vec<Self>| {
            Self::all_negated_if(claims, *negated).iter().for_each(|claim| claim.split(tables, depth + 1, out));
        };
        let instead = |relation: Relation, expected: Term| vec![Self::new(subject.clone(), relation, expected)];
        let at = |key: &str, relation: Relation, expected: &Term| {
            Self::new(Term::new(Form::Member, key, vec![subject.clone()]), relation, expected.clone())
        };
        let is_whole = !expected.parts().iter().any(Term::is_spread);
        let fields = |relation: Relation| {
            expected
                .parts()
                .iter()
                .filter(|entry| entry.form() == Form::Pair)
                .map(move |entry| at(entry.text(), relation, &entry.parts()[0]))
        };
        match (*relation, expected.form()) {
            _ if depth > MAX_DEPTH => {}
            (Equals | Subset | Like | ErrorLike, _) if let Some(claims) = wildcard(subject, expected, tables) => {
                return each(claims);
            }
            (Equals, Form::Map) if !negated => {
                let keys = expected
                    .parts()
                    .iter()
                    .map(|entry| if entry.is_spread() { entry.clone() } else { Term::string(entry.text()) });
                let is_open = expected
                    .parts()
                    .iter()
                    .any(|entry| entry.is_spread() && entry.parts().iter().all(|rest| rest.is(Form::Name, "z")));
                let mut claims = if is_open { Vec::new() } else { instead(Keys, Term::list(keys.collect())) };
                claims.extend(
                    (!expected.text().is_empty())
                        .then(|| Self::new(subject.clone(), Instance, Term::name(expected.text()))),
                );
                return each(claims.into_iter().chain(fields(Equals)).collect());
            }
            (Subset, Form::Map) if !negated && !expected.parts().is_empty() => return each(fields(Subset).collect()),
            // A pattern such as `[first, ..]`.
            (Equals, Form::List)
                if let [items @ .., rest] = expected.parts()
                    && rest.is(Form::Name, "..") =>
            {
                return each(
                    items.iter().enumerate().map(|(index, item)| at(&index.to_string(), Equals, item)).collect(),
                );
            }
            (Equals | Subset, Form::List) if is_whole && (!negated || expected.parts().is_empty()) => {
                let items =
                    expected.parts().iter().enumerate().map(|(index, item)| at(&index.to_string(), *relation, item));
                return each(
                    [at("length", Equals, &Term::of_number(expected.parts().len() as f64))]
                        .into_iter()
                        .chain(items)
                        .collect(),
                );
            }
            (Subset, _) if expected.is_literal() && expected.form() != Form::Map => {
                return each(instead(Equals, expected.clone()));
            }
            (Subset, _) if depth > 1 => return each(instead(Equals, expected.clone())),
            (ContainsAll, Form::List) => {
                return each(expected.parts().iter().flat_map(|item| instead(Contains, item.clone())).collect());
            }
            (ContainsAll, _) => return each(instead(Contains, expected.clone())),
            (RoundsTo, _) if let [value, digits] = expected.parts() => {
                let tolerance =
                    digits.as_number().map_or(digits.clone(), |digits| Term::of_number(10f64.powf(-digits) / 2.0));
                return each(instead(Near, Term::list(vec![value.clone(), tolerance])));
            }
            (ErrorLike, Form::Map) => {
                let field = |claim: Self| match claim.subject.text() {
                    "instanceOf" => Self::new(subject.clone(), Instance, claim.expected),
                    _ if claim.expected.form() == Form::Pattern => Self { relation: Matches, ..claim },
                    _ => claim,
                };
                return each(fields(Equals).map(field).collect());
            }
            (ErrorLike, Form::Call) if let [message, ..] = expected.arguments() => {
                return each(vec![
                    Self::new(subject.clone(), ErrorLike, expected.parts()[0].clone()),
                    at("message", Equals, message),
                ]);
            }
            (ErrorLike, _) if expected.dotted().is_some_and(|name| tables.general_errors.has(&name)) => return,
            (ErrorLike, Form::Name | Form::Import | Form::Member | Form::List) => {
                return each(instead(Instance, expected.clone()));
            }
            (ErrorLike, _) if expected.is_nothing() => return,
            (ErrorLike, _) => return each(vec![at("message", Like, expected)]),
            (Like, Form::Pattern) => return each(instead(Matches, expected.clone())),
            (Like, Form::Map) => return each(instead(Subset, expected.clone())),
            (Like, _) => return each(instead(Contains, expected.clone())),
            (Matches, Form::Pattern | Form::Text) if let Some((relation, text)) = plain_text(expected) => {
                return each(instead(relation, Term::string(&text)));
            }
            (Instance, _) if expected.text() != ANY_ERROR && tables.general_errors.has(expected.text()) => {
                return each(instead(Instance, Term::name(ANY_ERROR)));
            }
            _ => {}
        }
        if out.len() < MAX_ATOMS {
            let mut path: Vec<String> = subject
                .chain()
                .take_while(|term| term.form() == Form::Member)
                .map(|term| term.text().to_owned())
                .collect();
            let root = subject.chain().nth(path.len()).unwrap_or(subject).clone();
            path.reverse();
            out.push(Atom { root, path, relation: *relation, negated: *negated, expected: expected.clone() });
        }
    }
}

/// What a function that is handed to a check comes to.
pub fn result_of(term: &Term) -> Term {
    match term.parts() {
        [.., last] if term.is_operation("fn") => result_of(last),
        // `a && a.b`
        [whole, part]
            if term.is_operation("&&")
                && part.chain().skip(1).any(|link| link.id() == whole.id())
                && part.form() == Form::Member =>
        {
            part.clone()
        }
        _ => term.clone(),
    }
}

/// A local that began as a literal, such as `calls = []`, is filled by the code under test. Its name is its identity.
fn by_name_if_mutable(subject: &Term, depth: usize) -> Term {
    match subject.written() {
        Some(written) if subject.is_literal() => written.clone(),
        None if subject.form() == Form::Member && depth < MAX_DEPTH => {
            Term::new(Form::Member, subject.text(), vec![by_name_if_mutable(&subject.parts()[0], depth + 1)])
        }
        _ => subject.clone(),
    }
}

/// What an expected value such as `expect.anything()` says of the subject.
fn wildcard(subject: &Term, expected: &Term, tables: &TestTables) -> Option<Vec<Claim>> {
    let name = if expected.form() == Form::Call { expected.parts()[0].dotted() } else { expected.dotted() }?;
    let text = tables.wildcards.of(&name)?;
    template::claims(text, &[std::slice::from_ref(subject), expected.arguments()].concat())
}

/// What it says when a comparison or a predicate holds, or with `negated` when it does not.
fn condition(term: &Term, negated: bool, tables: &TestTables) -> Option<Vec<Claim>> {
    use Relation::*;
    let claims = match (term.form(), term.text(), term.parts()) {
        (Form::Operation, "!", [operand]) => vec![Claim::truthy(operand.clone()).negated_if(true)],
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
    let text = tables.predicates.of(&format!(".{}{suffix}", callee.text()))?;
    template::claims(text, &[std::slice::from_ref(receiver), term.arguments()].concat())
}

/// The text that a pattern asks for, if it has no wildcards.
fn plain_text(pattern: &Term) -> Option<(Relation, String)> {
    let source = if pattern.form() == Form::Pattern {
        pattern.text().strip_prefix('/')?.strip_suffix('/')?
    } else {
        pattern.text()
    };
    let (from_start, to_end) = (source.starts_with('^'), source.ends_with('$') && !source.ends_with("\\$"));
    let mut characters = source.get(usize::from(from_start)..source.len() - usize::from(to_end))?.chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        match character {
            '\\' => text.push(characters.next().filter(char::is_ascii_punctuation)?),
            '*' | '+' | '?' | '(' | '[' | '{' | '|' | '^' | '$' => return None,
            _ => text.push(character),
        }
    }
    let relation = match (from_start, to_end) {
        (true, true) => Relation::Equals,
        (true, false) => Relation::StartsWith,
        (false, true) => Relation::EndsWith,
        (false, false) => Relation::Contains,
    };
    Some((relation, text))
}
