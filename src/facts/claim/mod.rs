//! What a check says, whatever library spelled it: a subject, a relation and an expected value.

mod atoms;
mod conditions;
mod views;

use conditions::{condition, found, gathered, satisfied};
use serde::Deserialize;
pub use views::{SLICE, View};

use super::pack::{Templates, TestTables};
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
    /// Its static type is just this one.
    OfType,
    /// Its static type can be assigned to this one.
    Extends,
    /// A matcher that the pack does not know. The expected value is its name and arguments.
    Other,

    // The rest are short ways to write those above, and do not outlast `atoms`.
    /// What a matcher that is given as a value says, as in `assert_that(x, equal_to(1))`.
    Satisfies,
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

/// What a claim that some element meets a condition expects, in place of `true`, and one that every element does.
pub const SOME: &str = "some";
pub const EVERY: &str = "every";

/// What is expected of a field that the test does not let the code decide.
pub const IGNORED: &str = "an ignored field";

/// Expected values nest no deeper than this.
const MAX_DEPTH: usize = 24;

impl Relation {
    /// Whether the compiler checks it, so that it holds or fails wherever it stands.
    pub fn is_static(self) -> bool {
        matches!(self, Self::OfType | Self::Extends)
    }
}

impl Claim {
    pub fn new(subject: Term, relation: Relation, expected: Term) -> Self {
        Self { subject, relation, negated: false, expected }
    }

    pub fn truthy(subject: Term) -> Self {
        Self::new(subject, Relation::Truthy, Term::constant("true"))
    }

    /// A claim by a matcher that the packs do not know: the first argument is taken for its subject.
    pub fn other(name: &str, arguments: &[Term]) -> Self {
        let (subject, rest) =
            arguments.split_first().map_or((Term::name(name), arguments), |(first, rest)| (first.clone(), rest));
        Self::new(subject, Relation::Other, Term::call(Term::name(name), rest))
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
        if self.relation.is_static() {
            return out.push(self);
        }
        self.subject = result_of(&self.subject);
        if self.relation == Relation::Satisfies {
            let claims = Self::all_negated_if(satisfied(&self.subject, &self.expected, tables), self.negated);
            return claims.into_iter().for_each(|claim| claim.normalised(tables, out));
        }
        // What is recovered is nothing unless something was thrown.
        if tables.zero_values
            && self.relation == Equals
            && self.expected.is_nothing()
            && self.subject.is(Form::Member, THROWN)
        {
            self = Self::new(self.subject, Relation::Throws, Term::constant("true")).negated_if(!self.negated);
        }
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
        // `want[:len(got)]`
        let is_cut_from_literal = self.subject.is_operation("")
            && self.subject.parts()[0].is_literal()
            && self.subject.parts()[0].written().is_some()
            && self.expected.form() == Form::Call;
        if (matches!(self.relation, Equals | Relation::Resembles) || bound.is_some())
            && (rank(&self.subject) > rank(&self.expected) || is_cut_from_literal)
            && (rank(&self.subject) > 1 || matches!(self.expected.form(), Form::Call | Form::Member))
        {
            std::mem::swap(&mut self.subject, &mut self.expected);
            self.relation = bound.map_or(self.relation, |(.., mirrored)| mirrored);
        }
        if let Some(claims) = gathered(&self) {
            return claims.into_iter().for_each(|claim| claim.normalised(tables, out));
        }
        if self.relation == Equals && self.expected.is_operation("!") {
            (self.expected, self.negated) = (self.expected.negated(), !self.negated);
        }
        if self.relation == Equals && self.subject.is_operation("typeof") && self.expected.form() == Form::Text {
            self.subject = self.subject.parts()[0].clone();
            match self.expected.text() {
                "undefined" => self.expected = Term::constant("undefined"),
                _ => self.relation = Relation::Instance,
            }
        }
        let is_filled = match (self.relation, self.negated) {
            (Above, false) | (Equals, true) => self.expected.as_number() == Some(0.0),
            (AtLeast, false) => self.expected.as_number() == Some(1.0),
            _ => false,
        };
        if tables.empty_is_false && is_filled && self.subject.is(Form::Member, "length") {
            self = Self::truthy(self.subject.parts()[0].clone());
        }
        let quantifier = |subject: &Term| {
            let name = subject.inner().filter(|_| subject.form() == Form::Call)?.text();
            [(&tables.some_element, SOME), (&tables.every_element, EVERY)]
                .into_iter()
                .find(|(names, _)| names.has(name))
        };
        let is_boolean = self.expected.form() == Form::Constant && !self.expected.is_nothing();
        if self.relation == Equals
            && is_boolean
            && (tables.typed_booleans
                || self.subject.form() == Form::Member && tables.boolean_fields.has(self.subject.text())
                || quantifier(&self.subject).is_some()
                || condition(&self.subject, false, tables).is_some())
        {
            self = Self::truthy(self.subject).negated_if(self.negated == (self.expected.text() == "true"));
        }
        // A search gives a match or nothing.
        let is_search = || {
            condition(&self.subject, false, tables)
                .is_some_and(|claims| matches!(&claims[..], [only] if only.relation == Relation::Matches))
        };
        if self.relation == Equals
            && self.expected.is(Form::Constant, "null")
            && self.subject.form() == Form::Call
            && is_search()
        {
            self = Self::truthy(self.subject).negated_if(!self.negated);
        }
        if let Some(claims) =
            (self.relation == Truthy).then(|| condition(&self.subject, self.negated, tables)).flatten()
        {
            return claims.into_iter().for_each(|claim| claim.normalised(tables, out));
        }
        if let Some(claims) = found(&self, tables) {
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
        if let Some((_, which)) = quantifier(&self.subject).filter(|_| self.relation == Truthy && !self.negated) {
            self.expected = Term::constant(which);
        }
        self.subject = by_name_if_mutable(&self.subject, 0);
        out.push(self);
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
        // A name for a field of such a local stands for that field.
        Some(written) if subject.is_literal() => {
            subject.first_written().filter(|first| first.form() == Form::Member).unwrap_or(written).clone()
        }
        None if subject.form() == Form::Member && depth < MAX_DEPTH => {
            Term::new(Form::Member, subject.text(), vec![by_name_if_mutable(&subject.parts()[0], depth + 1)])
        }
        _ => subject.clone(),
    }
}

/// What an expected value such as `expect.anything()` says of the subject.
fn wildcard(subject: &Term, expected: &Term, tables: &TestTables) -> Option<Vec<Claim>> {
    said_by(&tables.wildcards, subject, expected)
}

/// What a table says of the subject, for an expected value that is one of its names or a call to one.
fn said_by(table: &Templates, subject: &Term, expected: &Term) -> Option<Vec<Claim>> {
    let name = if expected.form() == Form::Call { expected.parts()[0].dotted() } else { expected.dotted() }?;
    let text = table.of(&name)?;
    template::claims(text, &[std::slice::from_ref(subject), expected.arguments()].concat())
}
