//! Fields and methods, looked up where their owner is in view.

use super::bindings::own;
use super::walker::{Closure, Walker};
use crate::facts::literal;
use crate::facts::term::{CONTEXT, Form, Origin, Term, WHOLE_MODULE};

impl Walker<'_> {
    fn is_context_method(&self, name: &str) -> bool {
        self.tables.asserts.of(name).is_some() || !self.tables.calls.of(&format!("{CONTEXT}.{name}")).is_empty()
    }

    pub fn member(&mut self, owner: &Term, key: &str) -> Term {
        if key.starts_with(char::is_uppercase)
            && matches!(owner.form(), Form::Name | Form::Import | Form::Member)
            && let Some(value) = literal::well_known(owner.text(), key)
        {
            let is_own = self.is_from_source(owner);
            return if is_own {
                Term::local(Term::name(key), Term::of_number(value), 0)
            } else {
                Term::of_number(value)
            };
        }
        if let Some(origin) = owner.origin().filter(|origin| origin.export == WHOLE_MODULE) {
            return Term::import(key, Origin { export: key, ..origin });
        }
        let (scope, outside) = match self.closure(owner).cloned() {
            Some(Closure::Object { scope, outside }) => (scope, outside),
            // Methods of the file's other types share one scope, and may be named like those of the context.
            _ if owner.is(Form::Name, CONTEXT) && self.tables.package_scope && self.is_context_method(key) => {
                return owner.member(key);
            }
            _ if owner.is(Form::Name, CONTEXT) => (self.scopes.current, owner.clone()),
            // A value of a type that the tests declare themselves.
            _ if matches!(owner.form(), Form::Map | Form::List)
                && self.scopes.get(&format!("type {}", owner.text())).is_some()
                && self.scopes.get(&own(key)).is_some() =>
            {
                (self.scopes.current, owner.clone())
            }
            // A harness that keeps the test's context may have its methods in another file.
            _ if self.tables.package_scope
                && owner.form() == Form::Map
                && !owner.text().is_empty()
                && holds_context(owner)
                && owner.field(key).is_none()
                && let Some(method) = self.in_package(&Term::name(&own(key))) =>
            {
                return self.bound_to(&method, owner).unwrap_or(method);
            }
            // A library may export itself under its own name.
            _ if owner.is(Form::Name, key) && owner.written().is_none() => return owner.clone(),
            _ if owner.is(Form::Name, "") => {
                return self.tables.globals.of(key).map_or_else(|| Term::name(key), Self::library_root);
            }
            // A table row that leaves a field out.
            _ if owner.written().is_none()
                && owner.form() == Form::Map
                && !owner.parts().iter().any(Term::is_spread) =>
            {
                let left_out = || if self.tables.zero_values { Term::zero() } else { Term::constant("undefined") };
                return owner.field(key).cloned().unwrap_or_else(left_out);
            }
            _ => return owner.member(key),
        };
        let Some(found) = self.scopes.find(scope, &own(key)).cloned() else { return outside.member(key) };
        match self.bound_to(&found, owner) {
            Some(method) => method,
            // The code under test may change a field.
            _ if found.is_plain_literal() => Term::local(outside.member(key), found, 0),
            _ => found,
        }
    }

    fn bound_to(&mut self, method: &Term, receiver: &Term) -> Option<Term> {
        let Closure::Function { place, scope, .. } = self.closure(method)?.clone() else { return None };
        Some(self.add_closure(Closure::Function { place, scope, receiver: Some(receiver.clone()) }, method.id()))
    }
}

pub fn holds_context(record: &Term) -> bool {
    let is_context = |term: &Term| term.is(Form::Name, CONTEXT);
    record.parts().iter().any(|part| is_context(part) || part.form() == Form::Pair && is_context(&part.parts()[0]))
}
