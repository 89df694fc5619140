//! Checks that the compiler makes.

use super::walker::Walker;
use crate::facts::claim::{Claim, Relation};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, Term};

impl Walker<'_> {
    pub fn type_arguments(&mut self, call: Node) -> Vec<Term> {
        // In `f::<T>()` they are part of the callee.
        let written = call.all(Slot::TypeArgument).chain(call.all(Slot::Callee).skip(1));
        written.map(|it| self.value(it)).collect()
    }

    /// Records each `Expect<…>` that a type is, or lists.
    pub fn type_checks_in(&mut self, declared: &Term, node: Node) {
        let is_check = |term: &Term| {
            term.is_operation("") && term.parts().len() > 1 && self.tables.type_checks.has(term.parts()[0].text())
        };
        let listed = if declared.is_operation("") && !is_check(declared) { declared.parts() } else { &[] };
        let claims: Vec<Claim> = std::iter::once(declared)
            .chain(listed)
            .filter(|term| is_check(term))
            .map(|check| {
                self.type_claim(check.parts()[1].parts()).unwrap_or_else(|| Claim::other("type", &check.parts()[1..]))
            })
            .collect();
        claims.into_iter().for_each(|claim| _ = self.record(vec![claim], "type", node));
    }

    /// `value satisfies Type`, where nothing else is done with the value.
    pub fn bare_type_check(&mut self, node: Node) -> Option<Term> {
        let is_bare = |holder: Node| holder.kind() == Kind::Block || holder.operator() == "void";
        node.parent().filter(|holder| is_bare(*holder) && !node.document.pack().syntax().tail_values)?;
        let (value, expected) = (self.value_in(node, Slot::Value), self.value(node.get(Slot::Type)?));
        let subject = self.force(&value);
        self.record(vec![Claim::new(subject, Relation::Extends, expected)], "type", node);
        Some(Term::constant("undefined"))
    }

    /// `assertEqual<A, B>(true)` or `assert<IsExact<A, B>>(true)`, which compile only if the answer is right.
    pub fn generic_check(&mut self, callee: &Term, arguments: &[Term], node: Node) -> Option<Claim> {
        let answer = match arguments {
            [only] if only.form() == Form::Constant && only.written().is_none() && !only.is_nothing() => {
                only.truth()?
            }
            _ => return None,
        };
        node.get(Slot::TypeArgument).filter(|_| self.tables.check_names.has(callee.text()))?;
        let claim = match self.type_arguments(node).as_slice() {
            [generic] if generic.is_operation("") => {
                self.type_claim(generic.parts()).unwrap_or_else(|| Claim::other("type", std::slice::from_ref(generic)))
            }
            types => self.type_claim(&[std::slice::from_ref(callee), types].concat())?,
        };
        Some(claim.negated_if(!answer))
    }

    /// `Equal<A, B>` says what `expectTypeOf<A>().toEqualTypeOf<B>()` does.
    fn type_claim(&self, generic: &[Term]) -> Option<Claim> {
        let [name, first, second] = generic else { return None };
        let is_computed = |term: &Term| term.chain().any(|link| link.form() == Form::Call);
        let is_expected = first.written().is_some_and(|name| name.text().to_lowercase().contains("expect"))
            || is_computed(second) && !is_computed(first);
        let (subject, expected) = if is_expected { (second, first) } else { (first, second) };
        let name = name.written().unwrap_or(name).text();
        Some(match self.tables.type_equalities.has(name) {
            true => Claim::new(subject.clone(), Relation::OfType, expected.clone()),
            false => Claim::other(name, &[subject.clone(), expected.clone()]),
        })
    }
}
