//! Calls whose effect the packs describe: promises, loops, imports and failures.

use super::Mute;
use super::bindings::Binding;
use super::entering::is_async;
use super::formats::percents_filled;
use super::walker::{Closure, Walker};
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{ARGUMENT, CONTEXT, Form, THROWN, Term};
use crate::facts::words;

impl Walker<'_> {
    pub fn special_call(&mut self, callee: &Term, arguments: &[Term], node: Node, first_check: usize) -> Option<Term> {
        let receiver = callee.inner().filter(|_| callee.form() == Form::Member);
        let is_method = callee.dotted().is_none_or(|name| self.tables.calls.of(&name).is_empty());
        let operand = if is_method { receiver } else { arguments.first().or(receiver) };
        let callback = arguments.first().filter(|first| first.form() == Form::Closure);
        let result = || Term::call(callee.clone(), arguments);
        self.run.failures += usize::from(Self::reports_failure(callee, arguments));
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
            Effect::Throw if self.run.callbacks == 0 => {
                let first = self.run.test.checks.len();
                self.fail(node);
                self.run.test.checks[first..].iter_mut().for_each(|check| check.is_implicit = true);
                self.run.last_check = result().id();
                Some(result())
            }
            Effect::Format => {
                let (format, values) = (operand?.as_text()?, arguments.get(usize::from(!is_method)..)?);
                if self.tables.zero_values {
                    percents_filled(format, values)
                } else {
                    self.braces_filled(format, values)
                }
            }
            Effect::Holds => {
                let answer = self.enter(callback?, &[receiver?.member("value")])?;
                let is_there = Term::operation("!=", vec![receiver?.clone(), Term::constant("null")]);
                Some(Term::operation("&&", vec![is_there, answer]))
            }
            Effect::Count if arguments.first().and_then(Term::as_number) == Some(0.0) => None,
            Effect::Count => {
                self.run.is_counted = true;
                self.implicit_check(callee, node);
                // A function that plans may give the context back.
                Some(
                    arguments
                        .first()
                        .filter(|it| it.is(Form::Name, CONTEXT))
                        .cloned()
                        .unwrap_or(Term::constant("undefined")),
                )
            }
            Effect::Same if is_method && !arguments.is_empty() => None,
            Effect::Same => operand.map(|value| value.field("exec").unwrap_or(value)).cloned(),
            // A socket has a method of this name too.
            Effect::Bind => arguments.first().is_some_and(Term::is_nothing).then(result),
            Effect::Extract => {
                let target = node.all(Slot::Argument).nth(1)?.first()?;
                self.bind(target, operand?.clone(), Binding::Assign);
                None
            }
            Effect::Select => self.selected(receiver?, callback?, node),
            Effect::Remove => {
                self.note_field_edit(receiver?, arguments.first()?.as_text()?, None);
                None
            }
            Effect::Extend => {
                self.note_idle_matchers(arguments.first()?);
                None
            }
            Effect::Mark => {
                let mark = arguments.first()?;
                let effects = self.effects_of(if mark.form() == Form::Call { &mark.parts()[0] } else { mark });
                self.mark_current(effects, mark.arguments(), &node.site());
                None
            }
            Effect::Lazy => self.dropped_map(callee, callback?, node),
            Effect::Listen => self.failure_listener(arguments),
            Effect::Sort => {
                let written =
                    if is_method { node.get(Slot::Callee)?.get(Slot::Object) } else { node.get(Slot::Argument) };
                let is_statement = node.parent().is_some_and(|holder| holder.kind() == Kind::Block);
                let name = written
                    .filter(|it| it.kind() == Kind::Name && is_statement && !operand.is_some_and(Term::is_literal))?;
                let sorted = Term::call(callee.clone(), if is_method { &[] } else { &arguments[..1] });
                self.scopes.assign(name.text(), sorted);
                None
            }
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
                let fallback = value.clone().filter(|value| value.is_literal() && !value.is_nothing());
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
                let fallback = fallback
                    .filter(|_| node.parent().is_some_and(|it| it.kind() == Kind::Await && it.slot() != Slot::None));
                let defaulted = fallback.map(|fallback| Term::operation("??", vec![promise.clone(), fallback]));
                Some(error.or(defaulted).unwrap_or_else(|| promise.clone()))
            }
            Effect::End => {
                let Closure::Function { place, .. } = self.closure(callback?)?.clone() else { return None };
                let error = self.parameters(place.node()).first().map(|first| Self::parameter_name(*first));
                if error.is_none_or(|error| words::find(error, place.node().text()).nth(1).is_none()) {
                    self.mute_all(first_check..self.run.test.checks.len(), Mute::Caught);
                }
                // After a chain of checks on a response, the callback is given that response.
                let response = receiver
                    .filter(|_| self.run.test.checks.len() > first_check || self.parameters(place.node()).len() == 2)?;
                let error = Term::operation(ARGUMENT, vec![Term::of_number(0.0), Term::name(callee.text())]);
                let given =
                    [("err", error), ("res", response.clone())].map(|(name, it)| Term::local(Term::name(name), it, 0));
                self.act(response.clone(), true);
                self.enter(callback?, &given);
                self.run.last_check = response.id();
                Some(response.clone())
            }
            Effect::Swallow if self.run.recovered.is_some() => self.run.recovered.clone(),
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

    fn may_check_or_declare(&self, callback: &Term) -> bool {
        matches!(self.closure(callback), Some(Closure::Function { place, .. }) if place.node().descendants().any(|node| node.kind() == Kind::Call))
    }
}
