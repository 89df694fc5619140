//! Code that expects, catches or swallows an error.

use super::bindings::Binding;
use super::flow::Flow;
use super::walker::Walker;
use super::{Check, Mute, Test};
use crate::facts::claim::{Atom, Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, THROWN, Term};
use crate::facts::words;

impl Walker<'_> {
    pub fn attempt(&mut self, node: Node) -> Flow {
        let handlers: Vec<Node> = node.children().filter(|child| child.kind() == Kind::Catch).collect();
        let (first_check, depth) = (self.run.test.checks.len(), self.run.guards.len());
        let outer = self.run.trying;
        self.run.trying = if handlers.is_empty() { outer } else { Some(depth) };
        let first_action = self.run.test.actions.len();
        let flow = self.body(node.get(Slot::Body));
        // A body that only reads a field is tried for that.
        if let Some(read) = self
            .run
            .last_value
            .take()
            .filter(|it| it.form() == Form::Member && self.run.test.actions.len() == first_action)
        {
            self.act(read, true);
        }
        let (tried, attempted) = (first_check..self.run.test.checks.len(), self.last_action());
        node.all(Slot::Body)
            .skip(1)
            .filter(|_| node.document.pack().syntax().indented_blocks)
            .for_each(|rest| _ = self.body(Some(rest)));
        self.run.trying = outer;
        if !handlers.is_empty() || flow != Flow::Next {
            self.run.guards.truncate(depth);
        }
        for handler in &handlers {
            let (written, name) = match handler.get(Slot::Type) {
                Some(alias) if alias.kind() == Kind::Alias => (alias.get(Slot::Value), alias.get(Slot::Alias)),
                written => (
                    written.filter(|_| handler.get(Slot::Target).is_none()),
                    handler.get(Slot::Target).or(handler.get(Slot::Alias)),
                ),
            };
            let error = attempted.member(THROWN);
            let catches_checks =
                written.is_none_or(|it| words::of(it.text()).any(|name| self.tables.assertion_errors.has(name)));
            let expects_error = self.run.test.checks[first_check..]
                .iter()
                .any(|check| check.claims.iter().any(|claim| claim.relation == Relation::Throws));
            if let (Some(written), true) = (written, expects_error) {
                let class = self.value(written);
                self.record(vec![Claim::new(error.clone(), Relation::Instance, class)], "except", written);
            }
            let first_handled = self.run.test.checks.len();
            let swallows = self.handle(&attempted, *handler, |walker| {
                name.into_iter().for_each(|name| walker.bind(name, error.clone(), Binding::Declare));
                walker.body(handler.get(Slot::Body));
            });
            if !swallows
                && !expects_error
                && handler.descendants().any(|it| it.kind() == Kind::Call)
                && tried.len() <= 1
            {
                self.fails_on_error(&attempted, *handler, first_handled);
            }
            if swallows && catches_checks && !node.get(Slot::Body).is_some_and(|body| self.ends_only_in(body)) {
                self.mute_all(tried.clone(), Mute::Caught);
            }
        }
        let finally = node.children().filter(|child| child.kind() == Kind::Block && child.slot() != Slot::Body);
        let cleanup: Vec<Node> = finally
            .filter(|child| child.slot() == Slot::None || !node.document.pack().syntax().indented_blocks)
            .collect();
        for block in cleanup {
            // To return from here drops the failure that is on its way out.
            let checks = first_check..self.run.test.checks.len();
            if self.body(Some(block)) == Flow::Leaves {
                self.mute_all(checks, Mute::Caught);
            }
        }
        if handlers.is_empty() { flow } else { Flow::Next }
    }

    /// A handler that fails the test, and checks nothing of the error, says that nothing is thrown.
    fn fails_on_error(&mut self, attempted: &Term, handler: Node, first_check: usize) {
        if self.run.test.checks[first_check..].iter().all(|check| check.is_implicit) {
            let claim = Claim::new(attempted.clone(), Relation::Throws, Term::constant("true")).negated_if(true);
            self.record(vec![claim], "", handler).is_implicit = true;
        }
    }

    pub fn last_action(&self) -> Term {
        self.run.test.actions.last().map_or_else(|| Term::name("…"), |action| action.term.clone())
    }

    /// Walks an error handler, and says whether it lets the test go on whatever it caught.
    pub fn handle(&mut self, attempted: &Term, node: Node, walk: impl FnOnce(&mut Self)) -> bool {
        let Self { run, .. } = self;
        let (first_check, first_action, first_bound) =
            (run.test.checks.len(), run.test.actions.len(), run.test.bound.len());
        let (failures, depth) = (run.failures, run.guards.len());
        let outer = run.handling.replace(depth);
        walk(self);
        self.run.handling = outer;
        self.run.guards.truncate(depth);
        let error = attempted.member(THROWN);
        let checks = &self.run.test.checks[first_check..];
        // Any failed check is an error that exists, so a check of no more than that lets it pass.
        let is_telling =
            |atom: &Atom| atom.relation != Relation::Truthy && !(atom.negated && atom.expected.is_nothing());
        let asserts = checks.iter().any(|check| check.is_live() && check.atoms().iter().any(is_telling));
        let passes_on = self.run.test.bound[first_bound..].iter().skip(1).any(|id| *id == error.id())
            || self.run.test.actions[first_action..]
                .iter()
                .any(|action| action.term.arguments().iter().any(|it| it.id() == error.id()));
        if self.run.is_counted && !checks.is_empty() {
            self.record(vec![Claim::new(attempted.clone(), Relation::Throws, Term::constant("true"))], "catch", node);
        }
        self.run.failures == failures && !asserts && !passes_on
    }

    pub fn mute_all(&mut self, checks: std::ops::Range<usize>, mute: Mute) {
        let is_run = |check: &&mut Check| !check.claims.iter().any(|claim| claim.relation.is_static());
        for check in self.run.test.checks[checks].iter_mut().filter(is_run) {
            check.mute.get_or_insert(mute);
        }
    }

    /// A context manager: it may expect an error from its body, or swallow one.
    pub fn with(&mut self, node: Node) -> Flow {
        let mut wrappers: Vec<(Node, Term, Vec<Term>, Option<Node>)> = Vec::new();
        let mut swallows = false;
        for item in node.all(Slot::Value) {
            let (call, name) = if item.kind() == Kind::Alias {
                (item.get(Slot::Value).unwrap_or(item), item.get(Slot::Alias))
            } else {
                (item, None)
            };
            let callee = self.value_in(call, Slot::Callee);
            let names_failures = words::of(call.text()).any(|word| self.tables.assertion_errors.has(word));
            if self.effects_of(&callee).contains(&Effect::Swallow) {
                swallows |= names_failures;
            } else if self.is_wrapping_check(&callee) {
                swallows |= names_failures;
                wrappers.push((call, callee, self.arguments(call), name));
            } else {
                let value = self.expression(call, true);
                name.into_iter().for_each(|name| self.bind(name, value.clone(), Binding::Declare));
            }
        }
        let (first_check, first_action) = (self.run.test.checks.len(), self.run.test.actions.len());
        let (depth, callbacks) = (self.run.guards.len(), self.run.callbacks);
        self.run.callbacks += wrappers.len();
        let flow = self.body(node.get(Slot::Body));
        self.run.callbacks = callbacks;
        if swallows {
            self.mute_all(first_check..self.run.test.checks.len(), Mute::Caught);
        }
        // Nothing runs after the step that has to throw.
        let Test { actions, checks, .. } = &mut self.run.test;
        let throws = |(_, callee, ..): &(Node, Term, Vec<Term>, Option<Node>)| {
            callee
                .dotted()
                .and_then(|name| self.tables.functions.of(&format!("with:{name}")))
                .is_some_and(|text| text.contains("$0 throws"))
        };
        if actions[first_action..].last().is_some_and(|last| !last.is_named) && wrappers.iter().any(throws) {
            let late = checks[first_check..].iter_mut().filter(|check| {
                check.epoch == actions.len()
                    && node.site().path == check.site.path
                    && node.bytes().contains(&(check.site.offset as usize))
            });
            late.for_each(|check| _ = check.mute.get_or_insert(Mute::Unreachable));
        }
        // The step that has to throw shows in the check, as it would if it were handed over as a function.
        if let Some(last) = actions[first_action..].last_mut().filter(|_| wrappers.iter().any(throws)) {
            last.is_named = true;
        }
        // A body that calls nothing as a step is there for its last value.
        let is_stepless = actions.len() == first_action && wrappers.iter().any(throws);
        if let Some(check) = checks[first_check..].last_mut().filter(|_| is_stepless) {
            check.mute.get_or_insert(Mute::Unreachable);
        }
        let attempted = self.run.last_value.take().filter(|_| is_stepless).unwrap_or_else(|| self.last_action());
        let last_step = node.get(Slot::Body).and_then(|body| body.children().last());
        let throws_itself = node.all(Slot::Value).count() == 1 && last_step.is_some_and(|it| it.kind() == Kind::Throw);
        let steps = &self.run.test.actions[first_action..];
        // What is thrown after the step under test meets the check in its place.
        let overshadowed = steps.iter().rev().nth(1).filter(|_| throws_itself).map(|step| step.term.clone());
        for (call, callee, arguments, name) in &wrappers {
            self.run.guards.truncate(depth);
            let first = self.run.test.checks.len();
            self.wrapping_check(callee, overshadowed.as_ref().unwrap_or(&attempted), arguments, *call);
            if overshadowed.is_some() {
                self.mute_all(first..self.run.test.checks.len(), Mute::Tautology);
            }
            let error = attempted.member(THROWN);
            let caught = Term::map(
                "",
                [("value", error.clone()), ("exception", error.clone()), ("type", error.member("constructor"))]
                    .map(|(key, it)| Term::pair(key, it))
                    .to_vec(),
            );
            name.iter().for_each(|name| self.bind(*name, caught.clone(), Binding::Declare));
        }
        if wrappers.is_empty() { flow } else { Flow::Next }
    }
}
