//! Checks in a function that is handed over, and whose failure still reaches nobody.

use super::Mute;
use super::walker::{Closure, Walker};
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, Term};
use crate::facts::words;

impl Walker<'_> {
    /// To check that a function exists does not call it, and any failure in it will do for a check that it throws.
    /// True if the check says no more than that a function of the test's own exists.
    pub fn mute_uncalled(&mut self, claims: &[Claim], node: Node) -> bool {
        let [claim] = claims else { return false };
        let is_named = claim.subject.is_operation("fn")
            && claim.subject.written().is_none_or(|name| name.form() == Form::Name)
            && node.descendants().all(|part| part.kind() != Kind::Function);
        let mute = match (claim.relation, claim.negated) {
            (Relation::Equals, true) if is_named && claim.expected.is_nothing() => Mute::NeverCalled,
            (Relation::Instance, _) if is_named => Mute::NeverCalled,
            (Relation::Throws, false) if !self.tables.zero_values => Mute::Caught,
            _ => return false,
        };
        if let Some(checks) = self.run.checks_of_callbacks.get(&claim.subject.value().id()).cloned() {
            self.mute_all(checks, mute);
        }
        mute == Mute::NeverCalled
    }

    /// A lazy `map` whose result is dropped. `None` where the result is used.
    pub fn dropped_map(&mut self, callee: &Term, callback: &Term, node: Node) -> Option<Term> {
        let (receiver, first) = (callee.inner().filter(|_| dropping(node).is_some())?, self.run.test.checks.len());
        if receiver.form() == Form::List {
            self.each_row(receiver, node, |walker, _, row| _ = walker.enter(callback, &[row]));
        } else {
            self.enter(callback, &[receiver.member("value")]);
        }
        self.mute_all(first..self.run.test.checks.len(), Mute::Discarded);
        Some(Term::call(callee.clone(), std::slice::from_ref(callback)))
    }

    /// Nothing waits for a task that a test starts as its last step, or for a listener that it adds then.
    pub fn mute_unjoined(&mut self, callee: &Term, first_check: usize, node: Node) {
        if self.run.test.checks.len() > first_check
            && self.effects_of(callee).contains(&Effect::Spawn)
            && dropping(node).is_some_and(|statement| self.ends_test(statement))
        {
            self.mute_all(first_check..self.run.test.checks.len(), Mute::Unawaited);
        }
    }

    /// The same for a statement such as `go f()` or `let _task = async { … }`.
    pub fn mute_in_background(&mut self, first_check: usize, statement: Node) {
        let starts = |code: &str| words::of(code).next().is_some_and(|word| self.tables.background_words.has(word));
        let is_dropped = || {
            let value = statement.text().split_once(" = ").filter(|(_, value)| value.ends_with("};"));
            value.is_some_and(|(_, value)| starts(value)) && statement.get(Slot::Value).and_then(dropping).is_some()
        };
        if self.run.test.checks.len() > first_check
            && (statement.kind() == Kind::Other && starts(statement.text()) && self.ends_test(statement)
                || is_dropped())
        {
            self.mute_all(first_check..self.run.test.checks.len(), Mute::Unawaited);
        }
    }

    /// Whether the test is over after this statement, with no callback or plan that would keep it open.
    fn ends_test(&self, statement: Node) -> bool {
        let [test] = &self.stack[..] else { return false };
        let last = test.node().get(Slot::Body).and_then(|body| body.children().last());
        let may_be_kept_open = !self.tables.package_scope && test.node().get(Slot::Parameter).is_some();
        last.is_some_and(|last| last.index == statement.index) && !may_be_kept_open && !self.run.in_hook
    }

    /// Why a check with this matcher cannot fail, if the file defines it to pass.
    pub fn idleness_of(&self, matcher: &str) -> Option<Mute> {
        self.idle_matchers.iter().any(|idle| idle == matcher).then_some(Mute::Tautology)
    }

    /// Remembers the matchers that are defined to pass, whatever they are given.
    pub fn note_idle_matchers(&mut self, matchers: &Term) {
        for entry in matchers.parts().iter().filter(|entry| entry.form() == Form::Pair) {
            let Some(Closure::Function { place, .. }) = self.closure(&entry.parts()[0]) else { continue };
            let parts = || place.node().descendants();
            let can_fail = parts().any(|it| matches!(it.kind(), Kind::Throw | Kind::If | Kind::Ternary | Kind::Call));
            if !can_fail && parts().any(|it| it.text_of(Slot::Key) == "pass" && it.text_of(Slot::Value) == "true") {
                self.idle_matchers.push(entry.text().to_owned());
            }
        }
    }

    /// The same for a macro that takes the name of a check, and has no way to fail.
    pub fn note_idle_macros(&mut self) {
        let Some(head) = &self.tables.macro_definition else { return };
        for (start, _) in self.document.text.match_indices(head.as_str()) {
            let Some(definition) = self.document.node_from(start) else { continue };
            let rest = definition.text().strip_prefix(head.as_str()).unwrap_or("");
            let calls_on = ["!", "unwrap", "expect"].iter().any(|word| rest.replace("println!", "").contains(word));
            self.idle_matchers.extend(words::of(rest).next().filter(|_| !calls_on).map(str::to_owned));
        }
    }

    /// The same for an empty function that is put in the place of an assertion.
    pub fn note_idle_assert(&mut self, name: &str, value: &Term) {
        let Some(Closure::Function { place, .. }) = self.closure(value) else { return };
        if place.node().get(Slot::Body).is_some_and(|body| body.kind() == Kind::Block && body.first().is_none()) {
            self.idle_matchers.push(name.to_owned());
        }
    }

    /// A listener for the test's failure that does not throw it again lets the test pass.
    pub fn failure_listener(&mut self, arguments: &[Term]) -> Option<Term> {
        let [event, listener] = arguments else { return None };
        event.as_text().filter(|name| *name == "fail" && self.run.is_test)?;
        let (failures, checks) = (self.run.failures, self.run.test.checks.len());
        self.force(listener);
        if self.run.failures == failures && self.run.test.checks.len() == checks && listener.form() == Form::Closure {
            self.run.mute = Some(Mute::Caught);
        }
        Some(Term::constant("undefined"))
    }
}

/// The statement that drops a call's result, as `f();` and `let _unused = f();` do.
fn dropping(call: Node<'_>) -> Option<Node<'_>> {
    let holder = call.parent()?;
    let name = holder.text_of(Slot::Target);
    let rest = &call.document.text[call.bytes().end..];
    match holder.kind() {
        Kind::Block => (rest.starts_with(';') || !call.document.pack().syntax().tail_values).then_some(call),
        Kind::Declare | Kind::Assign if matches!(name, "" | "_") => Some(holder),
        Kind::Declare if name.starts_with('_') => {
            words::find(name, holder.parent()?.text()).nth(1).is_none().then_some(holder)
        }
        _ => None,
    }
}
