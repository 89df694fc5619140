//! Calls: to the runner, to an assertion library, to a helper in view, or to the code under test.

use super::Mute;
use super::bindings::{Binding, own};
use super::walker::{Closure, Place, Walker};
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template::{self, KEYWORDS};
use crate::facts::term::{ARGUMENT, CONTEXT, Form, THROWN, Term};
use crate::facts::{is_touched, words};

/// Helpers are entered this many calls deep, callbacks included.
const MAX_CALL_DEPTH: usize = 40;
/// A callback that names one of these reports its own end, so nobody has to await it.
const COMPLETIONS: [&str; 6] = ["done", "resolve", "reject", "next", "end", "callback"];

impl Walker<'_> {
    pub fn arguments(&mut self, call: Node) -> Vec<Term> {
        let (mut positional, mut keywords): (Vec<Term>, Vec<Term>) = Default::default();
        for argument in call.all(Slot::Argument).filter(|it| it.kind() != Kind::Decorator) {
            match argument.kind() {
                Kind::Pair => keywords.push(self.entry(argument)),
                Kind::Assign if !call.document.pack().syntax().tail_values => positional.push(self.value(argument)),
                Kind::Assign => {
                    keywords.push(Term::pair(argument.text_of(Slot::Target), self.value_in(argument, Slot::Value)))
                }
                _ => {
                    let value = self.value(argument);
                    match value.parts() {
                        [spread] if value.is_spread() && spread.form() == Form::List && spread.written().is_none() => {
                            positional.extend_from_slice(spread.parts())
                        }
                        _ => positional.push(value),
                    }
                }
            }
        }
        positional.extend((!keywords.is_empty()).then(|| Term::map(KEYWORDS, keywords)));
        positional
    }

    /// What the packs say a function or a method does.
    pub fn effects_of(&self, callee: &Term) -> &'static [Effect] {
        let by_name = callee.dotted().map_or(&[][..], |name| self.tables.calls.of(&name));
        if by_name.is_empty() && callee.form() == Form::Member {
            self.tables.methods.of(callee.text())
        } else {
            by_name
        }
    }

    pub fn call(&mut self, node: Node) -> Term {
        let first_check = self.run.test.checks.len();
        let callee = self.value_in(node, Slot::Callee);
        if callee.form() == Form::Name && self.tables.calls.of(callee.text()) == [Effect::List] {
            return self.list(node.all(Slot::Argument));
        }
        let arguments = self.arguments(node);
        if self.macro_test(node, &arguments) || self.runner_call(&callee, &arguments, node) {
            return Term::constant("undefined");
        }
        if let Some(result) = self.assertion(&callee, &arguments, node) {
            return result;
        }
        if let Some(result) = self.special_call(&callee, &arguments, node, first_check) {
            return result;
        }
        if let Some(result) =
            self.is_worth_entering(&callee, node).then(|| self.helper_call(&callee, &arguments, first_check)).flatten()
        {
            return result;
        }
        let first_inner = self.run.test.checks.len();
        let forced = self.force_in_order(&arguments);
        if self.effects_of(&callee).contains(&Effect::Async) {
            self.leave_pending(first_inner, node);
        }
        let result = Term::call(self.force(&callee), &forced);
        self.unknown_call(&callee, &result, node);
        self.projection(&callee, &forced).unwrap_or(result)
    }

    /// What a callback receives depends on the arguments before it.
    fn force_in_order(&mut self, arguments: &[Term]) -> Vec<Term> {
        let mut forced: Vec<Term> = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let outer = argument.has_closure().then(|| std::mem::replace(&mut self.run.handed, forced.clone()));
            forced.push(self.force(argument));
            outer.into_iter().for_each(|outer| self.run.handed = outer);
        }
        forced
    }

    fn projection(&self, callee: &Term, arguments: &[Term]) -> Option<Term> {
        if let Some(text) = callee.dotted().and_then(|name| self.tables.projections.of(&name)) {
            return template::term(text, arguments).filter(|_| !callee.text().starts_with(char::is_uppercase));
        }
        let receiver = callee.inner().filter(|_| callee.form() == Form::Member)?;
        let text = self.tables.projections.of(&own(callee.text()))?;
        // With an argument that the projection does not use, it is another method.
        let fits = arguments.is_empty() || text.contains("$1") || self.tables.throwing.has(callee.text());
        template::term(text, &[std::slice::from_ref(receiver), arguments].concat()).filter(|_| fits)
    }

    /// Marks the checks since `first` as ones that count only if their result is awaited.
    pub fn leave_pending(&mut self, first: usize, node: Node) {
        let checks = &mut self.run.test.checks[first..];
        if !checks.is_empty() && !words::of(node.text()).any(|word| COMPLETIONS.contains(&word)) {
            checks.iter_mut().for_each(|check| check.is_pending = true);
        }
    }

    fn special_call(&mut self, callee: &Term, arguments: &[Term], node: Node, first_check: usize) -> Option<Term> {
        let receiver = callee.inner().filter(|_| callee.form() == Form::Member);
        let is_method = callee.dotted().is_none_or(|name| self.tables.calls.of(&name).is_empty());
        let operand = if is_method { receiver } else { arguments.first().or(receiver) };
        let callback = arguments.first().filter(|first| first.form() == Form::Closure);
        let result = || Term::call(callee.clone(), arguments);
        match *self.effects_of(callee).first()? {
            Effect::Fail if callee.is(Form::Name, CONTEXT) && arguments.is_empty() => None,
            Effect::Fail
                if callee.is(Form::Name, CONTEXT) && self.run.guards.is_empty() && self.run.handling.is_none() =>
            {
                None
            }
            Effect::Fail => {
                self.fail(node);
                self.run.last_check = result().id();
                Some(result())
            }
            Effect::Count => {
                self.run.is_counted = true;
                self.implicit_check(callee, node);
                Some(Term::constant("undefined"))
            }
            Effect::Same if is_method && !arguments.is_empty() => None,
            Effect::Same => operand.map(|value| value.field("exec").unwrap_or(value)).cloned(),
            Effect::Import => Some(self.whole_module("", arguments.first()?.as_text()?, node)),
            Effect::Entries => {
                let pairs = operand
                    .filter(|table| table.form() == Form::Map && !table.parts().iter().any(Term::is_spread))?
                    .parts();
                let row =
                    |entry: &Term| Some(Term::list(vec![Term::string(entry.text()), entry.parts().first()?.clone()]));
                Some(Term::list(pairs.iter().filter_map(row).collect()))
            }
            Effect::Iterate => {
                let (table, callback, first_inner) = (receiver?, callback?, self.run.test.checks.len());
                if table.form() != Form::List && !self.may_check_or_declare(callback) {
                    return None;
                }
                self.each_row(table, node, |walker, key, row| _ = walker.enter(callback, &[row, key, table.clone()]));
                if node.get(Slot::Argument).is_some_and(is_async) {
                    self.leave_pending(first_inner, node);
                }
                Some(result())
            }
            Effect::Then => {
                let (promise, first_inner) = (receiver?, self.run.test.checks.len());
                self.act(promise.clone(), true);
                let outer = self.run.trying.replace(self.run.guards.len());
                let value = callback.and_then(|callback| self.enter(callback, std::slice::from_ref(promise)));
                self.run.trying = outer;
                if let Some(handler) = arguments.get(1) {
                    self.handle(promise, node, |walker| _ = walker.enter(handler, &[promise.member(THROWN)]));
                }
                self.leave_pending(first_inner, node);
                self.settle_chain(arguments, first_check, node);
                Some(value.filter(|value| !value.is_nothing()).unwrap_or_else(|| promise.clone()))
            }
            Effect::Catch => {
                let (promise, first_inner) = (receiver?, self.run.test.checks.len());
                let mut value: Option<Term> = None;
                if callback.is_some()
                    && self
                        .handle(promise, node, |walker| value = walker.enter(&arguments[0], &[promise.member(THROWN)]))
                {
                    self.mute_all(first_check..first_inner, Mute::Caught);
                }
                self.leave_pending(first_inner, node);
                self.settle_chain(arguments, first_check, node);
                let error = value.filter(|value| value.is(Form::Member, THROWN));
                // What is checked of the error fails on the result of a call that did not throw.
                if error.is_some() {
                    self.record(
                        vec![Claim::new(promise.clone(), Relation::Throws, Term::constant("true"))],
                        "catch",
                        node,
                    )
                    .is_implicit = true;
                }
                Some(error.unwrap_or_else(|| promise.clone()))
            }
            Effect::End => {
                let Closure::Function { place, .. } = self.closure(callback?)?.clone() else { return None };
                let error = self.parameters(place.node()).first().map(|first| Self::parameter_name(*first));
                if error.is_none_or(|error| words::find(error, place.node().text()).nth(1).is_none()) {
                    self.mute_all(first_check..self.run.test.checks.len(), Mute::Caught);
                }
                None
            }
            Effect::Swallow => {
                let forced: Vec<Term> = arguments.iter().map(|argument| self.force(argument)).collect();
                let holder = node.ancestors().find(|holder| {
                    holder.kind() != Kind::Await
                        && !(matches!(holder.kind(), Kind::Call | Kind::Member)
                            && holder.text().trim_end_matches("()").ends_with(".ok"))
                });
                if holder.is_some_and(|holder| holder.kind() == Kind::Block || holder.text_of(Slot::Target) == "_") {
                    self.mute_all(first_check..self.run.test.checks.len(), Mute::Caught);
                }
                Some(Term::call(callee.clone(), &forced))
            }
            effect => {
                self.mock_call(effect, callee, arguments, node);
                None
            }
        }
    }

    /// A chain that ends in the test's `done` callback needs no `await`.
    fn settle_chain(&mut self, arguments: &[Term], first_check: usize, node: Node) {
        let is_settled = arguments.iter().any(|argument| argument.is(Form::Name, CONTEXT))
            || node
                .all(Slot::Argument)
                .any(|argument| words::of(argument.text()).any(|word| COMPLETIONS.contains(&word)));
        self.run.test.checks[first_check..].iter_mut().for_each(|check| check.is_pending &= !is_settled);
    }

    fn may_check_or_declare(&self, callback: &Term) -> bool {
        matches!(self.closure(callback), Some(Closure::Function { place, .. }) if place.node().descendants().any(|node| node.kind() == Kind::Call))
    }

    /// A suite that another file declares is judged in that file, unless the call that brings it in is edited.
    fn is_worth_entering(&self, callee: &Term, call: Node) -> bool {
        let is_edited = || {
            self.library.change.file(&call.document.path).is_some_and(|file| is_touched(file, self.side, &call.site()))
        };
        self.run.is_test
            || callee.form() != Form::Import
            || call.parent().is_none_or(|holder| holder.kind() != Kind::Block)
            || is_edited()
    }

    /// Enters a function or a class that the tests' own code defines.
    fn helper_call(&mut self, callee: &Term, arguments: &[Term], first_check: usize) -> Option<Term> {
        let target = if callee.form() == Form::Closure { callee.clone() } else { self.follow_call(callee, arguments)? };
        self.run.test.helpers.extend((callee.form() == Form::Closure).then(|| callee.id()));
        let written = Term::call(callee.written().unwrap_or(callee).clone(), arguments);
        let result = match self.closure(&target)?.clone() {
            Closure::Object { scope, .. } => {
                let instance = Closure::Object { scope: self.scopes.add(Some(scope)), outside: written.clone() };
                let instance = self.add_closure(instance, written.id());
                for name in self.tables.constructors.iter() {
                    let constructor = self.member(&instance, name);
                    self.enter(&constructor, arguments);
                }
                return Some(instance);
            }
            Closure::Function { place, .. } => {
                let result = self.enter(&target, arguments)?;
                if is_async(place.node()) {
                    self.run.test.checks[first_check..].iter_mut().for_each(|check| check.is_pending = true);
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

    /// Walks a function's body with these arguments. `None` if it is not in view.
    pub fn enter(&mut self, function: &Term, arguments: &[Term]) -> Option<Term> {
        self.enter_with(function, |walker, node| walker.bind_arguments(node, arguments))
    }

    /// Walks a test or a hook. Its parameters are the row's cells, then its context or its fixtures.
    pub fn enter_test(&mut self, function: &Term, cells: &[Term]) -> Option<Term> {
        let function = self.follow(function).unwrap_or_else(|| function.clone());
        let (named, positional): (Vec<&Term>, Vec<&Term>) = cells.iter().partition(|cell| cell.form() == Form::Pair);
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
                    None => walker.scopes.declare(
                        name,
                        walker.tables.globals.of(name).map_or_else(|| Term::name(name), Self::library_root),
                    ),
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
        self.in_test_code = in_test_code;
        self.run.guards.truncate(depth);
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
        let first_action = self.run.test.actions.len();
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
        forced
    }
}

fn is_async(function: Node) -> bool {
    words::of(function.text()).take(3).any(|word| word == "async") && function.kind() == Kind::Function
}
