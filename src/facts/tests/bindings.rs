//! Names, scopes, and the patterns that bind them.

use rustc_hash::FxHashMap;

use super::doctoring::REST;
use super::walker::{Closure, Walker};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template::{self, KEYWORDS};
use crate::facts::term::{CONTEXT, Form, Term, WHOLE_MODULE};
use crate::facts::words;

/// A field is looked for through this many spreads, branches and imports.
const MAX_SPREADS: usize = 4;

#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    names: FxHashMap<Box<str>, Term>,
    /// Modules whose names are all in scope.
    wildcards: Vec<Term>,
}

pub struct Scopes {
    all: Vec<Scope>,
    pub current: usize,
    /// Assignments to undo when the test ends: the scope, the name and the old value.
    assigned: Vec<(usize, Box<str>, Term)>,
}

impl Default for Scopes {
    fn default() -> Self {
        Self { all: vec![Scope::default()], current: 0, assigned: Vec::new() }
    }
}

/// The key under which a scope holds a member of `this`.
pub fn own(member: &str) -> String {
    format!(".{member}")
}

impl Scopes {
    pub fn add(&mut self, parent: Option<usize>) -> usize {
        self.all.push(Scope { parent, ..Scope::default() });
        self.all.len() - 1
    }

    fn outwards(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |scope| self.all[*scope].parent)
    }

    pub fn find(&self, from: usize, name: &str) -> Option<&Term> {
        self.outwards(from).find_map(|scope| self.all[scope].names.get(name))
    }

    pub fn get(&self, name: &str) -> Option<&Term> {
        self.find(self.current, name)
    }

    pub fn declare_in(&mut self, scope: usize, name: &str, value: Term) {
        self.all[scope].names.insert(name.into(), value);
    }

    pub fn declare(&mut self, name: &str, value: Term) {
        self.declare_in(self.current, name, value);
    }

    /// Changes a name where it is declared. False if it is declared nowhere.
    pub fn assign(&mut self, name: &str, value: Term) -> bool {
        let Some(scope) = self.outwards(self.current).find(|scope| self.all[*scope].names.contains_key(name)) else {
            return false;
        };
        self.assigned.extend(self.all[scope].names.insert(name.into(), value).map(|old| (scope, name.into(), old)));
        true
    }

    /// Gives `scope` the names of `base`.
    pub fn inherit(&mut self, scope: usize, base: usize) {
        let names = self.all[base].names.clone();
        self.all[scope].names.extend(names);
    }

    pub fn add_wildcard(&mut self, module: Term) {
        self.all[self.current].wildcards.push(module);
    }

    pub fn wildcards(&self, from: usize) -> Vec<Term> {
        self.outwards(from).flat_map(|scope| self.all[scope].wildcards.clone()).collect()
    }

    pub fn checkpoint(&self) -> usize {
        self.assigned.len()
    }

    pub fn restore(&mut self, checkpoint: usize) {
        for (scope, name, old) in self.assigned.split_off(checkpoint).into_iter().rev() {
            self.all[scope].names.insert(name, old);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Declare,
    Assign,
    /// An argument or a table cell: it stands for its value, and its name is no part of the check.
    Substitute,
}

impl Walker<'_> {
    /// Runs `walk` in a new scope under `parent`.
    pub fn scoped<T>(&mut self, parent: Option<usize>, walk: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.add(parent);
        let outer = std::mem::replace(&mut self.scopes.current, scope);
        let result = walk(self);
        self.scopes.current = outer;
        result
    }

    pub fn lookup(&self, name: &str) -> Term {
        match (self.scopes.get(name), self.tables.globals.of(name)) {
            (Some(value), _) => value.clone(),
            (None, Some(root)) => Self::library_root(root),
            (None, None) => Term::name(name),
        }
    }

    pub fn bind(&mut self, target: Node, value: Term, binding: Binding) {
        match target.kind() {
            Kind::Name | Kind::Shorthand => self.bind_name(target, value, binding),
            Kind::Parameter => {
                let default = target.get(Slot::Value).filter(|_| value.is(Form::Constant, "undefined"));
                let value = default.map_or(value, |default| self.value(default));
                target.all(Slot::Target).for_each(|inner| self.bind(inner, value.clone(), binding));
            }
            Kind::List => {
                // Commas are counted, since a pattern such as `[, second]` has holes.
                let (mut index, mut end) = (0, target.bytes().start);
                for item in target.children() {
                    let gap = end..item.bytes().start;
                    let has_comment = !target.document.comments_in(gap.clone()).is_empty();
                    let commas = target.document.text.get(gap).map_or(0, |gap| gap.matches(',').count());
                    index += if has_comment { usize::from(end > target.bytes().start) } else { commas };
                    end = item.bytes().end;
                    self.bind(item, value.member(&index.to_string()), binding);
                }
            }
            Kind::Map | Kind::Record => {
                let mut taken: Vec<Term> = Vec::new();
                for entry in target.children().filter(|entry| entry.slot() != Slot::Type) {
                    let key = entry.get(Slot::Key).or(entry.get(Slot::Target)).unwrap_or(entry);
                    let name = Self::key_text(key);
                    if entry.kind() == Kind::Spread {
                        let rest = Term::operation(REST, vec![value.clone(), Term::list(std::mem::take(&mut taken))]);
                        entry.children().for_each(|inner| self.bind(inner, rest.clone(), binding));
                        continue;
                    }
                    taken.push(Term::string(&name));
                    let inner = if entry.kind() == Kind::Pair { entry.get(Slot::Value).unwrap_or(key) } else { entry };
                    let default = inner.get(Slot::Value).filter(|_| inner.kind() == Kind::Parameter);
                    let field = match default.filter(|_| self.lacks(&value, &name, 0)) {
                        Some(default) => self.value(default),
                        None => self.member(&value, &name),
                    };
                    let field = if self.is_handed_runner(&name, &field) { Term::name(&name) } else { field };
                    // A flag among a helper's options decides as much as one that is an argument of its own.
                    let is_flag =
                        binding == Binding::Declare && field.form() == Form::Constant && field.written().is_none();
                    self.bind(inner, field, if is_flag { Binding::Substitute } else { binding });
                }
            }
            // A variant's pattern, such as `Some(x)`.
            Kind::Call => {
                let field = self.tables.projections.of(target.called_name());
                let held = field.and_then(|text| template::term(text, std::slice::from_ref(&value)));
                for (index, part) in target.children().skip(1).enumerate() {
                    self.bind(part, held.clone().unwrap_or_else(|| value.member(&index.to_string())), binding);
                }
            }
            Kind::Spread => {
                let rest = Term::operation(REST, vec![value]);
                target.children().for_each(|inner| self.bind(inner, rest.clone(), binding));
            }
            Kind::Member | Kind::Index => self.assign_member(target, value),
            _ => {}
        }
    }

    /// Whether a value plainly has no such field. One that a variable holds may have been given it since.
    fn lacks(&mut self, owner: &Term, key: &str, depth: usize) -> bool {
        if depth > MAX_SPREADS || depth == 0 && owner.written().is_some_and(|it| it.form() != Form::Call) {
            return false;
        }
        let sources: Vec<Term> = match (owner.form(), owner.parts()) {
            (Form::Map, entries) if owner.field(key).is_none() => {
                entries.iter().filter(|entry| entry.is_spread()).flat_map(Term::parts).cloned().collect()
            }
            (Form::Operation, [_, branches @ ..]) if owner.is_operation("?:") => branches.to_vec(),
            (Form::Import, _) if let Some(found) = self.follow(owner) => vec![found],
            _ => return false,
        };
        sources.iter().all(|source| self.lacks(source, key, depth + 1))
    }

    fn bind_name(&mut self, target: Node, mut value: Term, binding: Binding) {
        let name = target.text();
        if binding == Binding::Substitute {
            return self.scopes.declare(name, value);
        }
        if let Some(origin) = value.origin().filter(|origin| origin.export == WHOLE_MODULE && value.text().is_empty()) {
            return self.scopes.declare(name, Term::import(name, origin));
        }
        // `t = withPlan(t)` wraps the test's context.
        let is_context = |term: &Term| term.is(Form::Name, CONTEXT);
        if value.arguments().iter().any(is_context) && self.scopes.get(name).is_some_and(is_context) {
            return;
        }
        self.run.test.bound.push(value.id());
        self.run.test.names.push(Term::name(name).id());
        self.marks_variable(target, &value);
        if value.is_nothing() {
            self.unbind_tests(name, target);
        }
        // Which assignment of a flag ran last is not known without running the code.
        let is_fallback = || {
            let is_conditional = self.run.handling.is_some() || !self.run.guards.is_empty();
            is_conditional && self.stack.is_empty() && self.scopes.get(name).is_some()
        };
        if value.truth().is_some() && (binding == Binding::Assign && !self.run.in_hook || is_fallback()) {
            value = Term::name(name);
        }
        let local = self.local(Term::name(name), value);
        if binding == Binding::Declare || !self.scopes.assign(name, local.clone()) {
            if binding == Binding::Assign {
                self.replaced_function(name, &local, target);
            }
            self.scopes.declare(name, local);
        }
    }

    fn local(&mut self, written: Term, value: Term) -> Term {
        if value.form() != Form::Call || value.written().is_some() {
            return Term::local(written, value, 0);
        }
        let holders = self.run.twins.entry(value.id()).or_default();
        let twin = holders.iter().position(|holder| *holder == written.id()).unwrap_or_else(|| {
            holders.push(written.id());
            holders.len() - 1
        });
        Term::local(written, value, twin as u64)
    }

    fn assign_member(&mut self, target: Node, value: Term) {
        let Some(owner) = target.get(Slot::Object).map(|owner| self.value(owner)) else { return };
        let key = target.text_of(Slot::Property);
        let local = Term::local(Term::name(key), value.clone(), 0);
        let dotted = owner.dotted().unwrap_or_default();
        if let Some(Closure::Object { scope, .. }) = self.closure(&owner) {
            self.scopes.declare_in(*scope, &own(key), local);
        } else if owner.is(Form::Name, CONTEXT) {
            // Hooks and tests share their context, and so the scope around them.
            let shared =
                self.stack.first().and(self.scopes.all[self.scopes.current].parent).unwrap_or(self.scopes.current);
            if !self.scopes.assign(&own(key), local.clone()) {
                self.scopes.declare_in(shared, &own(key), local);
            }
        } else if self.tables.asserts.of(key).is_some() && self.tables.assert_objects.has(&dotted) {
            self.note_idle_assert(key, &value);
        } else if self.tables.export_objects.has(&dotted) {
            self.scopes.declare(key, value);
        } else if self.tables.export_objects.has(&format!("{dotted}.{key}")) {
            for entry in value.parts().iter().filter(|entry| entry.form() == Form::Pair) {
                self.scopes.declare(entry.text(), entry.parts()[0].clone());
            }
            self.scopes.declare("default", value);
        } else {
            if owner.chain().last().is_some_and(|root| root.form() == Form::Import) {
                self.replaced_function(key, &value, target);
            }
            let (place, value) = (self.value(target), self.force(&value));
            let key =
                target.get(Slot::Key).filter(|key| key.kind() == Kind::Text).map_or(key.to_owned(), Self::key_text);
            self.note_field_edit(&owner, &key, Some(&value));
            self.act(Term::operation("=", vec![place, value]), false);
        }
    }

    /// A function's parameters, without its receiver.
    pub fn parameters<'d>(&self, function: Node<'d>) -> Vec<Node<'d>> {
        // `a, b int` declares two.
        let names = |parameter: Node<'d>| match parameter.all(Slot::Target).count() {
            0 | 1 => vec![parameter],
            _ => parameter.all(Slot::Target).collect(),
        };
        let all = function.all(Slot::Parameter).filter(|it| it.kind() != Kind::Decorator).flat_map(names);
        all.filter(|parameter| !self.tables.receivers.has(Self::parameter_name(*parameter))).collect()
    }

    pub fn parameter_name(parameter: Node<'_>) -> &str {
        parameter.get(Slot::Target).unwrap_or(parameter).text()
    }

    pub fn is_context(&self, parameter: Node) -> bool {
        let declared_type = parameter.text_of(Slot::Type);
        self.tables.context.has(declared_type) || self.tables.context.has(Self::parameter_name(parameter))
    }

    pub fn bind_arguments(&mut self, function: Node, arguments: &[Term]) {
        let keywords = arguments.last().filter(|last| last.is(Form::Map, KEYWORDS));
        let positional = &arguments[..arguments.len() - usize::from(keywords.is_some())];
        let is_exact = !positional.iter().any(Term::is_spread);
        for (index, parameter) in self.parameters(function).into_iter().enumerate() {
            let target = parameter.get(Slot::Target).unwrap_or(parameter);
            if target.kind() == Kind::Spread
                || parameter.text().strip_prefix(target.text()).is_some_and(|rest| rest.starts_with(" ..."))
            {
                let rest = Term::list(positional.get(index..).unwrap_or_default().to_vec());
                self.bind(target.first().unwrap_or(target), rest, Binding::Substitute);
                continue;
            }
            let given = positional
                .get(index)
                .filter(|_| !positional[..=index].iter().any(Term::is_spread))
                .or_else(|| keywords?.field(target.text()));
            let missing = || if is_exact { Term::constant("undefined") } else { Term::name(target.text()) };
            self.bind(parameter, given.cloned().unwrap_or_else(missing), Binding::Substitute);
        }
    }

    /// A function as a value. Its body is walked when it is called or handed over.
    pub fn function(&mut self, node: Node) -> Term {
        let id =
            if node.name().is_empty() { words::mix(1, u64::from(node.size())) } else { Term::name(node.name()).id() };
        let place = super::walker::Place::of(node);
        self.add_closure(Closure::Function { place, scope: self.scopes.current, receiver: None }, id)
    }
}
