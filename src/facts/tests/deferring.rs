//! Calls that run as their function ends, and may recover from its panic.

use super::Mute;
use super::walker::{Place, Walker};
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::Node;
use crate::facts::term::{THROWN, Term};

/// A deferred call that recovers.
pub struct Recovery {
    place: Place,
    scope: usize,
    /// How many functions deep it was deferred.
    depth: usize,
    is_checked: bool,
}

impl Walker<'_> {
    pub fn defer(&mut self, node: Node) {
        let (failures, checks, actions) = (self.run.failures, self.run.test.checks.len(), self.run.test.actions.len());
        node.children().for_each(|call| _ = self.expression(call, true));
        if !node.descendants().any(|call| self.tables.calls.of(call.called_name()).contains(&Effect::Swallow)) {
            return;
        }
        let is_checked = self.run.test.checks[checks..].iter().any(|check| check.is_live());
        if is_checked {
            // What it recovers is known only when the function's last step is.
            self.run.test.checks.truncate(checks);
            self.run.test.actions.truncate(actions);
            self.run.checks_of_callbacks.clear();
        } else if self.run.failures == failures && self.stack.len() == 1 {
            self.run.mute = Some(Mute::Caught);
        }
        let (place, scope, depth) = (Place::of(node), self.scopes.current, self.stack.len());
        self.run.recoveries.push(Recovery { place, scope, depth, is_checked });
    }

    /// Runs the recoveries of the function that is ending.
    pub fn recover(&mut self) {
        let own = self.run.recoveries.partition_point(|it| it.depth < self.stack.len());
        for Recovery { place, scope, is_checked, .. } in self.run.recoveries.split_off(own) {
            if !is_checked {
                // It may be what is left of a check that the step panics.
                let claim = Claim::new(self.last_action(), Relation::Throws, Term::constant("true"));
                self.record(vec![claim], "", place.node()).mute = Some(Mute::Discarded);
                continue;
            }
            self.run.recovered = Some(self.last_action().member(THROWN));
            self.run.test.actions.last_mut().into_iter().for_each(|last| last.is_named = true);
            self.scoped(Some(scope), |walker| {
                place.node().children().for_each(|call| _ = walker.expression(call, true))
            });
            self.run.recovered = None;
        }
    }
}
