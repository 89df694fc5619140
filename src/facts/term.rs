//! A value as the test computes it: an expression with its local names replaced by what they hold.

use std::sync::Arc;

use compact_str::{CompactString, ToCompactString};
use smallvec::{SmallVec, smallvec};

use super::words::{self, Bag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A name that nothing in view declares.
    Name,
    /// An imported name. Its parts are its [`Origin`], and are no part of its identity.
    Import,
    Text,
    Number,
    /// `true`, `false`, `null` or `undefined`.
    Constant,
    Pattern,
    List,
    /// Pairs sorted by key, under a type name if it has one.
    Map,
    Pair,
    Member,
    /// The callee, then the arguments.
    Call,
    /// An operator or any other construct, over its operands.
    Operation,
    /// A local name: its value, then the name as written.
    Local,
    /// A function, class or object whose code is in view. The text is its number.
    Closure,
}

#[derive(Clone, Debug)]
pub struct Term(Arc<Inner>);

/// Most terms have a short text and two parts at most, and so take one allocation.
type Parts = SmallVec<[Term; 2]>;

#[derive(Debug)]
struct Inner {
    form: Form,
    text: CompactString,
    parts: Parts,
    id: u64,
    spelling: u64,
    is_literal: bool,
    has_closure: bool,
}

/// Where an imported name comes from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// As written in the import.
    pub module: &'a str,
    /// The importing file.
    pub from: &'a str,
    /// The name in that module, or [`WHOLE_MODULE`].
    pub export: &'a str,
}

pub const WHOLE_MODULE: &str = "*";
/// The field that holds what a call throws.
pub const THROWN: &str = "thrown";
/// The operation that stands for what a callback is called with.
pub const ARGUMENT: &str = "argument";
/// The constant for a field that is left out, in a language where such a field is the zero of its type.
pub const ZERO: &str = "zero";
/// The name of a test's context object, whatever the test calls it.
pub const CONTEXT: &str = "context";

/// Terms share their parts, so a walk could take exponential time without a bound.
const MAX_VISITS: usize = 600;

impl Term {
    pub fn new(form: Form, text: &str, parts: Vec<Self>) -> Self {
        Self::of_parts(form, text, parts.into())
    }

    fn of_parts(form: Form, text: &str, parts: Parts) -> Self {
        let own = own_id(form, text);
        let combine = |hash: fn(&Self) -> u64| parts.iter().fold(own, |sum, part| words::mix(sum, hash(part)));
        let is_literal = match form {
            Form::Text | Form::Number | Form::Constant | Form::Pattern => true,
            Form::List | Form::Map | Form::Pair => parts.iter().all(Self::is_literal),
            _ => false,
        };
        let (id, spelling) = (combine(Self::id), combine(Self::spelling));
        let has_closure = matches!(form, Form::List | Form::Map | Form::Pair) && parts.iter().any(Self::has_closure);
        Self(Arc::new(Inner { form, text: text.into(), parts, id, spelling, is_literal, has_closure }))
    }

    fn with_identity(form: Form, text: &str, parts: Parts, id: u64, spelling: u64) -> Self {
        let is_literal = form == Form::Constant || form == Form::Local && parts[0].is_literal();
        let has_closure = form == Form::Closure || (form == Form::Local && parts[0].has_closure());
        Self(Arc::new(Inner { form, text: text.into(), parts, id, spelling, is_literal, has_closure }))
    }

    pub fn name(name: &str) -> Self {
        Self::of_parts(Form::Name, name, Parts::new())
    }

    pub fn string(value: &str) -> Self {
        Self::of_parts(Form::Text, value, Parts::new())
    }

    pub fn of_number(value: f64) -> Self {
        Self::new(Form::Number, &value.to_string(), Vec::new())
    }

    pub fn constant(name: &str) -> Self {
        Self::new(Form::Constant, name, Vec::new())
    }

    /// It equals `null`, and stands as well for `0`, `""` and `false`.
    pub fn zero() -> Self {
        let id = Self::constant("null").id();
        Self::with_identity(Form::Constant, ZERO, Parts::new(), id, id)
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::new(Form::List, "", items)
    }

    pub fn pair(key: &str, value: Self) -> Self {
        Self::of_parts(Form::Pair, key, smallvec![value])
    }

    /// Of two entries with one key, the later counts.
    pub fn map(type_name: &str, mut entries: Vec<Self>) -> Self {
        entries.reverse();
        entries.sort_by(|a, b| (a.0.form == Form::Pair, &a.0.text).cmp(&(b.0.form == Form::Pair, &b.0.text)));
        entries.dedup_by(|a, b| a.0.form == Form::Pair && b.0.form == Form::Pair && a.0.text == b.0.text);
        Self::new(Form::Map, type_name, entries)
    }

    pub fn operation(operator: &str, operands: Vec<Self>) -> Self {
        Self::new(Form::Operation, operator, operands)
    }

    pub fn call(callee: Self, arguments: &[Self]) -> Self {
        Self::of_parts(Form::Call, "", std::iter::once(callee).chain(arguments.iter().cloned()).collect())
    }

    /// It equals the plain name, so that moving a module or importing it differently changes nothing.
    pub fn import(name: &str, origin: Origin) -> Self {
        let id = own_id(Form::Name, name);
        let parts = [origin.module, origin.from, origin.export].into_iter().map(Self::string).collect();
        Self::with_identity(Form::Import, name, parts, id, id)
    }

    pub fn closure(number: usize, id: u64) -> Self {
        Self::with_identity(Form::Closure, &number.to_compact_string(), Parts::new(), id, id)
    }

    /// `value`, reached as `written`. A `twin` above 0 tells apart locals that were made alike.
    pub fn local(written: Self, value: Self, twin: u64) -> Self {
        let (id, spelling) = (words::mix(value.id(), twin), written.spelling());
        Self::with_identity(Form::Local, "", smallvec![value, written], id, spelling)
    }

    /// A field or element. It is looked up where the value is in view.
    pub fn member(&self, key: &str) -> Self {
        let plain = |owner: &Self| Self::of_parts(Form::Member, key, smallvec![owner.clone()]);
        let found = match self.form() {
            Form::Member if key == THROWN && self.text() == THROWN => return self.clone(),
            Form::Map => self.field(key),
            Form::List if !self.parts().iter().any(Self::is_spread) => {
                key.parse().ok().and_then(|at: usize| self.parts().get(at))
            }
            _ => None,
        };
        match (found, self.written()) {
            (Some(value), Some(written)) => {
                // Fields that were made alike, such as several mocks, are still different things.
                Self::local(
                    plain(written),
                    value.clone(),
                    if value.form() == Form::Call && value.written().is_none() { words::hash(key) } else { 0 },
                )
            }
            (Some(value), None) => value.clone(),
            (None, _) => plain(self),
        }
    }

    pub fn negated(&self) -> Self {
        match (self.is_operation("!"), self.truth()) {
            (true, _) => self.parts()[0].clone(),
            (_, Some(truth)) if self.written().is_none() => Self::constant(if truth { "false" } else { "true" }),
            _ => Self::operation("!", vec![self.clone()]),
        }
    }

    /// Equal for the same value, whatever the locals are called.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// Equal for the same expression, whatever the locals hold.
    pub fn spelling(&self) -> u64 {
        self.0.spelling
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.id() == other.id() || self.spelling() == other.spelling()
    }

    /// What stands behind the local names.
    pub fn value(&self) -> &Self {
        let mut term = self;
        while term.0.form == Form::Local {
            term = &term.0.parts[0];
        }
        term
    }

    /// How a local was written.
    pub fn written(&self) -> Option<&Self> {
        (self.0.form == Form::Local).then(|| &self.0.parts[1])
    }

    /// How it was written where it first got a name.
    pub fn first_written(&self) -> Option<&Self> {
        std::iter::successors(Some(self), |term| term.written().map(|_| &term.0.parts[0]))
            .filter_map(Self::written)
            .last()
    }

    pub fn form(&self) -> Form {
        self.value().0.form
    }

    pub fn text(&self) -> &str {
        &self.value().0.text
    }

    pub fn parts(&self) -> &[Self] {
        &self.value().0.parts
    }

    pub fn is(&self, form: Form, text: &str) -> bool {
        self.form() == form && self.text() == text
    }

    pub fn is_operation(&self, operator: &str) -> bool {
        self.is(Form::Operation, operator) && !self.parts().is_empty()
    }

    pub fn is_spread(&self) -> bool {
        self.is(Form::Operation, "...")
    }

    pub fn is_literal(&self) -> bool {
        self.0.is_literal
    }

    /// Whether it is a literal where it stands, not through a name that may have changed since.
    pub fn is_plain_literal(&self) -> bool {
        self.is_literal() && self.id() == self.spelling()
    }

    /// Whether it is, or holds, a function that has not been run.
    pub fn has_closure(&self) -> bool {
        self.0.has_closure
    }

    pub fn origin(&self) -> Option<Origin<'_>> {
        match (self.form(), self.parts()) {
            (Form::Import, [module, from, export]) => {
                Some(Origin { module: module.text(), from: from.text(), export: export.text() })
            }
            _ => None,
        }
    }

    pub fn is_nothing(&self) -> bool {
        self.form() == Form::Constant && matches!(self.text(), "null" | "undefined" | ZERO)
    }

    pub fn as_text(&self) -> Option<&str> {
        (self.form() == Form::Text).then(|| self.text())
    }

    pub fn as_number(&self) -> Option<f64> {
        (self.form() == Form::Number).then(|| self.text().parse().ok())?
    }

    /// Whether a literal counts as true.
    pub fn truth(&self) -> Option<bool> {
        match self.form() {
            Form::Constant => Some(self.text() == "true"),
            Form::Number => Some(self.text() != "0"),
            Form::Text => Some(!self.text().is_empty()),
            _ => None,
        }
    }

    pub fn field(&self, key: &str) -> Option<&Self> {
        let entries = if self.form() == Form::Map { self.parts() } else { &[] };
        entries.iter().find(|entry| entry.is(Form::Pair, key)).map(|entry| &entry.parts()[0])
    }

    /// What a member is read from, or what a call calls.
    pub fn inner(&self) -> Option<&Self> {
        matches!(self.form(), Form::Member | Form::Call).then(|| &self.parts()[0])
    }

    pub fn arguments(&self) -> &[Self] {
        if self.form() == Form::Call { &self.parts()[1..] } else { &[] }
    }

    /// This term, then each term that it reads from or calls, down to the first name.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |term| term.inner()).take(64)
    }

    /// `a.b.c`, for members of a name.
    pub fn dotted(&self) -> Option<String> {
        let root = self.chain().take(5).find(|term| term.form() != Form::Member)?;
        matches!(root.form(), Form::Name | Form::Import).then(|| {
            let mut name = String::with_capacity(32);
            self.write_dotted(&mut name);
            name
        })
    }

    fn write_dotted(&self, name: &mut String) {
        if let Some(owner) = self.inner() {
            owner.write_dotted(name);
            name.push('.');
        }
        name.push_str(self.text());
    }

    /// This term and those below it, nearest first, up to a bound.
    pub fn walk(&self) -> Vec<&Self> {
        let mut found: Vec<&Self> = Vec::with_capacity(32);
        found.push(self);
        let mut next = 0;
        while let Some(&term) = found.get(next) {
            let room = if term.form() == Form::Import { 0 } else { MAX_VISITS.saturating_sub(found.len()) };
            found.extend(term.parts().iter().take(room));
            next += 1;
        }
        found
    }

    /// The names and literals in it.
    pub fn leaves(&self) -> impl Iterator<Item = &Self> {
        self.walk()
            .into_iter()
            .filter(|term| !term.text().is_empty() && !matches!(term.form(), Form::Operation | Form::Closure))
    }

    /// The parts of the words that it is written with, whatever its locals hold.
    pub fn written_words(&self) -> Bag {
        let (mut open, mut found): (Vec<&Self>, Vec<u64>) = (vec![self], Vec::new());
        for _ in 0..MAX_VISITS {
            let Some(term) = open.pop().map(|term| term.written().unwrap_or(term)) else { break };
            if !matches!(term.form(), Form::Operation | Form::Closure) {
                found.extend(Bag::of_parts(term.text()).iter());
            }
            open.extend(term.parts().iter().filter(|_| term.form() != Form::Import));
        }
        found.into_iter().collect()
    }

    /// In how many ways a condition can hold, or with `negated` fail.
    pub fn alternatives(&self, negated: bool) -> usize {
        match self.parts() {
            [inner] if self.is_operation("!") => inner.alternatives(!negated),
            parts if self.is_operation(if negated { "&&" } else { "||" }) && self.written().is_none() => {
                parts.iter().map(|part| part.alternatives(negated)).sum()
            }
            _ => 1,
        }
    }

    pub fn bag(&self) -> Bag {
        self.leaves().map(|term| words::hash(term.text())).collect()
    }
}

fn own_id(form: Form, text: &str) -> u64 {
    words::mix(form as u64 + 1, words::hash(text))
}
