//! Fixtures and decorators of the tests' own. What they give is not followed, but what they do to a test is.

use super::walker::{Closure, Walker};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::Term;
use crate::facts::words;

impl Walker<'_> {
    /// Takes over the skips and mocks of the fixture that a parameter names.
    pub fn request_fixture(&mut self, name: &str) {
        let Some(fixture) = self.scopes.get(name).filter(|_| self.tables.hook_keyword.is_some()).cloned() else {
            return;
        };
        let is_marking =
            |call: Node| ["skip", "xfail", "patch", "setattr"].iter().any(|it| call.text_of(Slot::Callee).contains(it));
        let may_mark = matches!(self.closure(&fixture), Some(Closure::Function { place, .. })
            if !place.node().decorators().is_empty() && place.node().descendants().any(is_marking));
        if may_mark && self.run.is_test {
            let (checks, actions) = (self.run.test.checks.len(), self.run.test.actions.len());
            self.enter_test(&fixture, &[]);
            self.run.test.checks.truncate(checks);
            self.run.test.actions.truncate(actions);
            self.run.checks_of_callbacks.clear();
            self.run.field_edits.clear();
        }
    }

    /// Whether a decorator has a handler for failed checks, and no way to fail the test after all.
    pub fn catches_failures(&self, decorator: &Term) -> bool {
        let Some(Closure::Function { place, .. }) = self.closure(decorator) else { return false };
        let catches = |handler: Node| {
            let caught = handler.get(Slot::Type);
            caught.is_none_or(|it| words::of(it.text()).any(|name| self.tables.assertion_errors.has(name)))
        };
        let fails = |part: Node| match part.kind() {
            Kind::Call => self.tables.calls.of(part.text_of(Slot::Callee)).contains(&Effect::Fail),
            kind => matches!(kind, Kind::Throw | Kind::Assert | Kind::Loop),
        };
        let parts = || place.node().descendants();
        parts().any(|part| part.kind() == Kind::Catch && catches(part)) && !parts().any(fails)
    }
}
