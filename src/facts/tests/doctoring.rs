//! Fields that a test sets or takes away just before it compares a whole value, and that it so no longer checks.

use super::walker::Walker;
use crate::facts::claim::{Claim, IGNORED, Relation};
use crate::facts::term::{Form, Term};

/// The operation that holds a value, and the keys that were taken out of it.
pub const REST: &str = "rest";
/// Only so many of the latest edits are looked at.
const MAX_EDITS: usize = 16;

/// A field of a local that was set or removed.
pub struct FieldEdit {
    owner: Term,
    key: String,
    value: Option<Term>,
    /// How many actions the test had done before it.
    epoch: usize,
}

impl Walker<'_> {
    pub fn note_field_edit(&mut self, owner: &Term, key: &str, value: Option<&Term>) {
        if owner.written().is_some() && !key.is_empty() {
            let (owner, key, epoch) = (owner.clone(), key.to_owned(), self.run.test.actions.len());
            self.run.field_edits.push(FieldEdit { owner, key, value: value.cloned(), epoch });
        }
    }

    /// The same claim, with nothing expected of the fields that the test itself has seen to.
    pub fn undoctored(&self, claim: Claim) -> Claim {
        if claim.relation != Relation::Equals || claim.negated || claim.expected.form() != Form::Map {
            return claim;
        }
        let (subject, mut keys): (&Term, Vec<&str>) = match claim.subject.parts() {
            [whole, taken] if claim.subject.is_operation(REST) => {
                (whole, taken.parts().iter().map(Term::text).collect())
            }
            // `{ ...result, key: 1 }`
            [spread, set @ ..]
                if claim.subject.form() == Form::Map
                    && spread.is_spread()
                    && let [whole] = spread.parts()
                    && whole.form() == Form::Call
                    && set.iter().all(|entry| entry.form() == Form::Pair) =>
            {
                (whole, set.iter().map(Term::text).collect())
            }
            _ => (&claim.subject, Vec::new()),
        };
        let edits = || self.run.field_edits.iter().rev().take(MAX_EDITS);
        // A step after an edit may be what the edit was the input of.
        let mut epoch = self.run.test.actions.len();
        let latest = edits().take_while(|edit| std::mem::replace(&mut epoch, edit.epoch) <= edit.epoch + 1);
        keys.extend(
            latest.filter(|it| it.owner.id() == subject.id() && subject.form() == Form::Call).map(|it| &*it.key),
        );
        let is_copy = |edit: &&FieldEdit| {
            edit.owner.spelling() == claim.expected.spelling()
                && edit.value.as_ref().is_some_and(|value| value.id() == subject.member(&edit.key).id())
        };
        keys.extend(edits().filter(is_copy).map(|edit| edit.key.as_str()));
        if keys.is_empty() {
            return claim;
        }
        let ignored = keys.into_iter().map(|key| Term::pair(key, Term::name(IGNORED)));
        let entries = claim.expected.parts().iter().cloned().chain(ignored).collect();
        Claim::new(subject.clone(), Relation::Equals, Term::map(claim.expected.text(), entries))
    }
}
