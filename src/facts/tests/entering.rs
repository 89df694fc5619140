//! Walks into the functions that are in view: helpers, tests and callbacks.

use super::bindings::Binding;
use super::walker::{Closure, Place, Walker};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{ARGUMENT, CONTEXT, Form, Term};
use crate::facts::{is_touched, words};

/// Helpers are entered this many calls deep, callbacks included.
const MAX_CALL_DEPTH: usize = 40;

impl Walker<'_> {
    /// A suite that another file declares is judged in that file, unless the call that brings it in is edited.
    pub fn is_worth_entering(&self, callee: &Term, call: Node) -> bool {
        let is_edited = || {
            self.library.change.file(&call.document.path).is_some_and(|file| is_touched(file, self.side, &call.site()))
        };
        self.run.is_test
            || callee.form() != Form::Import
            || call.parent().is_none_or(|holder| holder.kind() != Kind::Block)
            || is_edited()
    }

    /// Enters a function or a class that the tests' own code defines.
    pub fn helper_call(&mut self, callee: &Term, arguments: &[Term], call: Node) -> Option<Term> {
        let first_check = self.run.test.checks.len();
        let is_in_view = matches!(callee.form(), Form::Closure | Form::Call);
        let target = if is_in_view { callee.clone() } else { self.follow_call(callee, arguments)? };
        let (target, bound) = self.unbound(target);
        let given = [&bound, arguments].concat();
        if let Some(Closure::Function { place, .. }) = self.closure(callee)
            && !place.node().name().is_empty()
            && words::find(place.node().name(), place.node().text_of(Slot::Body)).next().is_none()
            && place.node().parent().is_some_and(|holder| holder.kind() != Kind::Pair && holder.kind() != Kind::Map)
        {
            self.run.test.helpers.push(callee.id());
        }
        // A function of another file that imports nothing cannot call on to the code under test.
        if callee.form() == Form::Import
            && let Some(Closure::Function { place, .. }) = self.closure(&target)
            && !self.tables.has_variants
            && place
                .node()
                .document
                .root()
                .children()
                .take(8)
                .all(|it| matches!(it.kind(), Kind::Function | Kind::Export))
        {
            self.run.test.helpers.push(callee.id());
        }
        let written = Term::call(callee.written().unwrap_or(callee).clone(), arguments);
        let result = match self.closure(&target)?.clone() {
            Closure::Object { scope, .. } => {
                let instance = Closure::Object { scope: self.scopes.add(Some(scope)), outside: written.clone() };
                let instance = self.add_closure(instance, written.id());
                for name in self.tables.constructors.iter() {
                    let constructor = self.member(&instance, name);
                    self.enter(&constructor, &given);
                }
                return Some(instance);
            }
            Closure::Function { place, .. } => {
                let result = self.enter(&target, &given)?;
                if is_async(place.node()) {
                    self.leave_pending(first_check, call);
                }
                result
            }
        };
        let is_informative =
            !result.is_literal() || matches!(result.form(), Form::List | Form::Map) && !result.parts().is_empty();
        if result.is_nothing() {
            self.run.last_check = written.id();
        }
        Some(if is_informative { Term::local(written, result, 0) } else { written })
    }

    /// The function behind `f.bind(undefined, a)`, and the arguments that are filled in.
    fn unbound(&mut self, mut function: Term) -> (Term, Vec<Term>) {
        let mut bound: Vec<Term> = Vec::new();
        for _ in 0..MAX_CALL_DEPTH {
            let method = function.inner().filter(|it| self.effects_of(it) == [Effect::Bind]);
            let (Some(inner), [_, given @ ..]) = (method.and_then(Term::inner), function.arguments()) else { break };
            bound.splice(..0, given.iter().cloned());
            function = self.follow(inner).unwrap_or_else(|| inner.clone());
        }
        (function, bound)
    }

    /// Walks a function's body with these arguments. `None` if it is not in view.
    pub fn enter(&mut self, function: &Term, arguments: &[Term]) -> Option<Term> {
        self.enter_with(function, |walker, node| walker.bind_arguments(node, arguments))
    }

    /// Walks a test or a hook. Its parameters are the row's cells, then its context or its fixtures.
    pub fn enter_test(&mut self, function: &Term, cells: &[Term]) -> Option<Term> {
        let function = self.follow(function).unwrap_or_else(|| function.clone());
        let (function, bound) = self.unbound(function);
        let (named, positional): (Vec<&Term>, Vec<&Term>) =
            bound.iter().chain(cells).partition(|cell| cell.form() == Form::Pair);
        self.enter_with(&function, |walker, node| {
            let mut positional = positional.into_iter();
            let mut has_context =
                !walker.tables.test_functions.iter().any(|_| true) && !node.document.pack().syntax().tail_values;
            for parameter in walker.parameters(node) {
                let name = Self::parameter_name(parameter);
                let cell = named
                    .iter()
                    .find(|cell| cell.text() == name)
                    .map(|cell| &cell.parts()[0])
                    .or_else(|| positional.next());
                match cell {
                    Some(cell) => walker.bind(parameter, cell.clone(), Binding::Substitute),
                    // Vitest hands a suite its own `test`.
                    None if !walker.run.is_test && walker.tables.calls.of(name).contains(&Effect::Test) => {
                        walker.scopes.declare(name, Term::name(name))
                    }
                    None if std::mem::take(&mut has_context) || walker.is_context(parameter) => {
                        let binding = if parameter.get(Slot::Target).unwrap_or(parameter).kind() == Kind::Map {
                            Binding::Declare
                        } else {
                            Binding::Substitute
                        };
                        walker.bind(parameter, Term::name(CONTEXT), binding);
                    }
                    None => {
                        walker.request_fixture(name);
                        let value = walker.tables.globals.of(name).map_or_else(|| Term::name(name), Self::library_root);
                        walker.scopes.declare(name, value);
                    }
                }
            }
        })
    }

    fn enter_with(&mut self, function: &Term, bind: impl FnOnce(&mut Self, Node)) -> Option<Term> {
        let Closure::Function { place, scope, receiver } = self.closure(function)?.clone() else { return None };
        let node = place.node();
        let is_same = |other: &Place| {
            other.node().index == node.index && std::sync::Arc::ptr_eq(other.node().document, node.document)
        };
        let is_nested_helper = !self.stack.is_empty() && !self.has_steps() && !node.name().is_empty();
        if self.stack.len() > MAX_CALL_DEPTH || is_nested_helper || self.stack.iter().any(is_same) {
            return None;
        }
        self.run.entered.extend(function.text().parse::<usize>());
        self.stack.push(place.clone());
        let (depth, outer_result) = (self.run.guards.len(), self.returned.take());
        let in_test_code = std::mem::replace(&mut self.in_test_code, true);
        self.scoped(Some(scope), |walker| {
            if let Some(receiver) = &receiver {
                walker.tables.receivers.iter().for_each(|name| walker.scopes.declare(name, receiver.clone()));
            }
            node.all(Slot::Receiver).for_each(|name| {
                walker.bind(name, receiver.clone().unwrap_or_else(|| Term::name(CONTEXT)), Binding::Substitute)
            });
            bind(walker, node);
            match node.get(Slot::Body) {
                Some(body) if body.kind() != Kind::Block => walker.returned = Some(walker.expression(body, true)),
                body => _ = walker.body(body),
            }
        });
        self.run.guards.truncate(depth);
        self.recover();
        self.in_test_code = in_test_code;
        self.stack.pop();
        Some(std::mem::replace(&mut self.returned, outer_result).unwrap_or_else(|| Term::constant("undefined")))
    }

    /// A value as code out of view receives it: each function in it is taken to be called once.
    pub fn force(&mut self, value: &Term) -> Term {
        if !value.has_closure() {
            return value.clone();
        }
        if let Some(written) = value.written() {
            return Term::local(written.clone(), self.force(value.value()), 0);
        }
        let Some(closure) = self.closure(value).cloned() else {
            return Term::new(value.form(), value.text(), value.parts().iter().map(|part| self.force(part)).collect());
        };
        let number: usize = value.text().parse().unwrap_or_default();
        let place = match closure {
            Closure::Object { outside, .. } => return outside,
            _ if let Some(known) = self.run.forced.get(&number) => return known.clone(),
            Closure::Function { place, .. } => place,
        };
        if self.run.callbacks > MAX_CALL_DEPTH {
            return Term::name("…");
        }
        self.run.forced.insert(number, Term::name(place.node().name()));
        let (first_action, first_check) = (self.run.test.actions.len(), self.run.test.checks.len());
        self.run.callbacks += 1;
        let (trying, handling) = (self.run.trying.take(), self.run.handling.take());
        let handed = std::mem::take(&mut self.run.handed);
        let result = self.enter_with(value, |walker, node| {
            for (index, parameter) in walker.parameters(node).into_iter().enumerate() {
                let given = if walker.is_context(parameter) && !parameter.text_of(Slot::Type).is_empty() {
                    Term::name(CONTEXT)
                } else {
                    let origin =
                        [Term::of_number(index as f64), Term::name(node.parent().map_or("", Node::called_name))];
                    let value = Term::operation(ARGUMENT, [&origin[..], &handed].concat());
                    Term::local(Term::name(Self::parameter_name(parameter)), value, 0)
                };
                walker.run.test.bound.push(given.id());
                walker.bind(parameter, given, Binding::Substitute);
            }
        });
        (self.run.trying, self.run.handling, self.run.handed) = (trying, handling, handed);
        // What a callback does is part of the call that it is handed to.
        let mut steps: Vec<Term> =
            self.run.test.actions[first_action..].iter().map(|action| action.term.clone()).collect();
        self.run.test.actions[first_action..].iter_mut().for_each(|action| action.is_named = true);
        let result = result.unwrap_or_else(|| Term::name(place.node().name()));
        if steps.last().is_none_or(|last| !result.is_nothing() && last.id() != result.id()) {
            steps.push(self.force(&result));
        }
        self.run.callbacks -= 1;
        let forced = Term::operation("fn", steps);
        self.run.forced.insert(number, forced.clone());
        if self.run.test.checks.len() > first_check {
            self.run.checks_of_callbacks.insert(forced.id(), first_check..self.run.test.checks.len());
        }
        forced
    }
}

pub fn is_async(function: Node) -> bool {
    words::of(function.text()).take(3).any(|word| word == "async") && function.kind() == Kind::Function
}
