//! Checks of what the test itself has just brought about.

use super::walker::Walker;
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node};
use crate::facts::term::{Form, Term};

impl Walker<'_> {
    /// Whether the statement just above a check decides its outcome, with no code under test between them.
    pub fn is_staged(&self, claim: &Claim, node: Node) -> bool {
        let Some(step) = self.run.test.actions.last().map(|action| &action.term) else { return false };
        let is_decided = match watched_mock(&claim.subject) {
            Some(mock) => {
                let is_reset = |method: &Term| {
                    self.effects_of(method).contains(&Effect::Reset)
                        && method.inner().is_some_and(|owner| owner.id() == mock.id() || owner.form() == Form::Name)
                };
                let is_made = step.id() == mock.value().id() && self.is_double(mock);
                let callee = step.inner().filter(|_| step.form() == Form::Call);
                is_made || callee.is_some_and(|it| it.id() == mock.id() && self.is_double(mock) || is_reset(it))
            }
            None => match step.parts() {
                [field, value] if step.is_operation("=") && claim.relation == Relation::Equals && !claim.negated => {
                    field.id() == claim.subject.id() && value.is_literal() && value.id() == claim.expected.id()
                }
                _ => false,
            },
        };
        let is_step = |above: Node| matches!(above.kind(), Kind::Call | Kind::Assign | Kind::Declare);
        is_decided
            && self.run.test.checks.last().is_none_or(|check| check.epoch < self.run.test.actions.len())
            && node.previous().is_some_and(|above| is_step(above) && is_last_step(above, step))
    }

    /// A mock that is no spy, and so does nothing when it is called.
    fn is_double(&self, mock: &Term) -> bool {
        mock.form() == Form::Call
            && mock.arguments().is_empty()
            && self.effects_of(&mock.parts()[0]).contains(&Effect::Double)
    }
}

/// The mock whose calls a subject reads.
fn watched_mock(subject: &Term) -> Option<&Term> {
    subject.chain().find(|link| link.is(Form::Member, "mock"))?.inner()
}

/// A statement that only reads something leaves no action, and may still run a getter.
fn is_last_step(statement: Node, step: &Term) -> bool {
    let named = step.parts().first().map(|first| first.written().unwrap_or(first).text());
    named.is_some_and(|name| statement.text().contains(name))
}
