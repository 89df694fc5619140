//! Calls that run as their function ends, and may recover from its panic.

use super::Mute;
use super::walker::{Place, Walker};
use crate::facts::pack::Effect;
use crate::facts::syntax::Node;
use crate::facts::term::THROWN;

/// A deferred call that checks what it recovers.
pub struct Recovery {
    place: Place,
    scope: usize,
    /// How many functions deep it was deferred.
    depth: usize,
}

impl Walker<'_> {
    pub fn defer(&mut self, node: Node) {
        let (failures, checks, actions) = (self.run.failures, self.run.test.checks.len(), self.run.test.actions.len());
        node.children().for_each(|call| _ = self.expression(call, true));
        if !node.descendants().any(|call| self.tables.calls.of(call.called_name()).contains(&Effect::Swallow)) {
            return;
        }
        if self.run.test.checks[checks..].iter().any(|check| check.is_live()) {
            // What it recovers is known only when the function's last step is.
            self.run.test.checks.truncate(checks);
            self.run.test.actions.truncate(actions);
            self.run.checks_of_callbacks.clear();
            let (place, scope, depth) = (Place::of(node), self.scopes.current, self.stack.len());
            self.run.recoveries.push(Recovery { place, scope, depth });
        } else if self.run.failures == failures && self.stack.len() == 1 {
            self.run.mute = Some(Mute::Caught);
        }
    }

    /// Runs the recoveries of the function that is ending.
    pub fn recover(&mut self) {
        let own = self.run.recoveries.partition_point(|it| it.depth < self.stack.len());
        for Recovery { place, scope, .. } in self.run.recoveries.split_off(own) {
            self.run.recovered = Some(self.last_action().member(THROWN));
            self.run.test.actions.last_mut().into_iter().for_each(|last| last.is_named = true);
            self.scoped(Some(scope), |walker| {
                place.node().children().for_each(|call| _ = walker.expression(call, true))
            });
            self.run.recovered = None;
        }
    }
}
