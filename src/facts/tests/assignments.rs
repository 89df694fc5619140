//! Declarations of variables, and assignments to them.

use super::bindings::Binding;
use super::flow::Flow;
use super::walker::Walker;
use crate::facts::claim::{Claim, Relation};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, Term};

impl Walker<'_> {
    pub fn assignment(&mut self, node: Node) -> Term {
        let targets: Vec<Node> = node.all(Slot::Target).collect();
        let values: Vec<Term> = node.all(Slot::Value).map(|value| self.value(value)).collect();
        if let (Some(otherwise), [pattern], [value]) = (node.get(Slot::Else), targets.as_slice(), values.as_slice()) {
            let matches = self.matching(*pattern, value);
            self.fork(matches, node, |_| Flow::Next, |walker| walker.body(Some(otherwise)));
            return value.clone();
        }
        if let ([target], [value]) = (targets.as_slice(), values.as_slice())
            && node.text_of(Slot::Value) == target.text()
        {
            // `row := row` only makes a copy.
            return value.clone();
        }
        if let (true, [value]) = (targets.iter().all(|target| target.text() == "_"), values.as_slice())
            && value.form() == Form::Operation
        {
            self.discarded(value, node);
        }
        for value in values.iter().filter(|value| value.form() == Form::Call && value.written().is_none()) {
            if value.id() != self.run.last_check {
                self.act(value.clone(), true);
            }
        }
        if let ([names], [value]) = (targets.as_slice(), values.as_slice()) {
            self.unpacking(*names, value, node);
        }
        for (index, target) in targets.iter().enumerate() {
            let value = match values.as_slice() {
                _ if node.kind() == Kind::Update => {
                    self.act(
                        Term::operation(
                            node.operator(),
                            [Term::name(target.text())].into_iter().chain(values.clone()).collect(),
                        ),
                        false,
                    );
                    Term::name(target.text())
                }
                // Its type is all that tells one empty variable from another.
                [] if self.tables.zero_values => Term::name(&format!(
                    "{} {}",
                    target.text(),
                    node.text_of(Slot::Type).split_whitespace().collect::<String>()
                )),
                [] => Term::name(target.text()),
                // `value, ok := x.(T)` and `value, ok := table[key]`
                [only]
                    if index == 1
                        && self.tables.zero_values
                        && let Some(written) = node.get(Slot::Value)
                        && matches!(written.kind(), Kind::Typed | Kind::Index) =>
                {
                    match (written.get(Slot::Type), written.get(Slot::Key)) {
                        (Some(class), _) => Term::operation("instanceof", vec![only.clone(), self.value(class)]),
                        _ => Term::operation(
                            "in",
                            [Slot::Key, Slot::Object].map(|slot| self.value_in(written, slot)).to_vec(),
                        ),
                    }
                }
                // Of several results the first is the value, as where the call has no other.
                [only] if targets.len() > 1 && (index > 0 || only.form() == Form::List) => {
                    only.member(&index.to_string())
                }
                [only] => only.clone(),
                _ => values.get(index).cloned().unwrap_or_else(|| Term::name("…")),
            };
            if node.kind() != Kind::Update || target.kind() == Kind::Name {
                self.bind(
                    *target,
                    value,
                    if node.kind() == Kind::Declare { Binding::Declare } else { Binding::Assign },
                );
            }
        }
        values.into_iter().next().unwrap_or_else(|| Term::name("…"))
    }

    /// To unpack a result says how long it is, in a language that insists.
    fn unpacking(&mut self, names: Node, value: &Term, node: Node) {
        let is_exact = self.tables.exact_unpacking && names.kind() == Kind::List && !names.text().contains('*');
        if is_exact && self.run.is_test && matches!(value.form(), Form::Call | Form::Member) {
            let count = Term::of_number(names.children().count() as f64);
            let claim = Claim::new(value.member("length"), Relation::Equals, count);
            self.record(vec![claim], "", node).is_implicit = true;
        }
    }
}
