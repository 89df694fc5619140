//! Calls: to the runner, to an assertion library, to a helper in view, or to the code under test.

use super::bindings::own;
use super::walker::Walker;
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template::{self, KEYWORDS};
use crate::facts::term::{Form, Term};

impl Walker<'_> {
    pub fn arguments(&mut self, call: Node) -> Vec<Term> {
        let (mut positional, mut keywords): (Vec<Term>, Vec<Term>) = Default::default();
        for argument in call.all(Slot::Argument).filter(|it| it.kind() != Kind::Decorator) {
            match argument.kind() {
                Kind::Pair => keywords.push(self.entry(argument)),
                Kind::Tokens if let Some(text) = lone_text(argument) => positional.push(self.value(text)),
                Kind::Assign if !call.document.pack().syntax().tail_values => positional.push(self.value(argument)),
                Kind::Assign => {
                    keywords.push(Term::pair(argument.text_of(Slot::Target), self.value_in(argument, Slot::Value)))
                }
                _ => {
                    let value = self.value(argument);
                    match value.parts() {
                        [spread] if value.is_spread() && spread.form() == Form::List && spread.written().is_none() => {
                            positional.extend_from_slice(spread.parts())
                        }
                        _ => positional.push(value),
                    }
                }
            }
        }
        positional.extend((!keywords.is_empty()).then(|| Term::map(KEYWORDS, keywords)));
        positional
    }

    /// What the packs say a function or a method does.
    pub fn effects_of(&self, callee: &Term) -> &'static [Effect] {
        let by_name = callee.dotted().map_or(&[][..], |name| self.tables.calls.of(&name));
        if by_name.is_empty() && callee.form() == Form::Member {
            self.tables.methods.of(callee.text())
        } else {
            by_name
        }
    }

    pub fn call(&mut self, node: Node) -> Term {
        if self.macro_items(node) || self.expand(node) {
            return Term::constant("undefined");
        }
        let first_check = self.run.test.checks.len();
        let callee = self.value_in(node, Slot::Callee);
        if callee.form() == Form::Name && self.tables.calls.of(callee.text()) == [Effect::List] {
            return self.list(node.all(Slot::Argument));
        }
        let first_argument_check = self.run.test.checks.len();
        let arguments = self.arguments(node);
        if self.macro_test(node, &arguments) || self.runner_call(&callee, &arguments, node) {
            return Term::constant("undefined");
        }
        if self.run.is_test && self.tables.macro_definition.is_some() {
            self.macro_blocks(node);
        }
        if let Some(result) = self.assertion(&callee, &arguments, node) {
            return result;
        }
        if let Some(result) = self.special_call(&callee, &arguments, node, first_check) {
            return result;
        }
        if callee.is(Form::Member, "finally") {
            self.settle_chain(&arguments, first_check, node);
        }
        // Whoever is handed a promise or a future sees to it.
        if !self.effects_of(&callee).contains(&Effect::Async) {
            self.run.test.checks[first_argument_check..].iter_mut().for_each(|check| check.is_pending = false);
        }
        let first_in_helper = self.run.test.checks.len();
        if let Some(result) =
            self.is_worth_entering(&callee, node).then(|| self.helper_call(&callee, &arguments, node)).flatten()
        {
            self.polling_helper(&callee, &arguments, first_in_helper, node);
            return result;
        }
        let first_inner = self.run.test.checks.len();
        let forced = self.force_in_order(&arguments);
        if self.effects_of(&callee).contains(&Effect::Async) {
            self.leave_pending(first_inner, node);
        }
        self.mute_unjoined(&callee, first_argument_check, node);
        let forced = self.with_shared_options(&callee, forced);
        let result = Term::call(self.force(&callee), &forced);
        self.unknown_call(&callee, &result, node);
        self.projection(&callee, &forced).unwrap_or(result)
    }

    /// The options of a comparison may be declared in another file of the package.
    fn with_shared_options(&mut self, callee: &Term, mut arguments: Vec<Term>) -> Vec<Term> {
        let is_comparison = || callee.dotted().is_some_and(|name| self.tables.predicates.of(&(name + "=")).is_some());
        if self.tables.package_scope && arguments.len() > 2 && is_comparison() {
            for option in &mut arguments[2..] {
                let name = option.parts().first().filter(|_| option.is_spread()).unwrap_or(option);
                if let Some(declared) = self.in_package(name) {
                    *option = declared;
                }
            }
        }
        arguments
    }

    /// What a callback receives depends on the arguments before it.
    fn force_in_order(&mut self, arguments: &[Term]) -> Vec<Term> {
        let mut forced: Vec<Term> = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let outer = argument.has_closure().then(|| std::mem::replace(&mut self.run.handed, forced.clone()));
            forced.push(self.force(argument));
            outer.into_iter().for_each(|outer| self.run.handed = outer);
        }
        forced
    }

    fn projection(&self, callee: &Term, arguments: &[Term]) -> Option<Term> {
        if let Some(text) = callee.dotted().and_then(|name| self.tables.projections.of(&name)) {
            if arguments.is_empty() && text.ends_with(":list") {
                return Some(Term::list(Vec::new()));
            }
            return template::term(text, arguments).filter(|_| !callee.text().starts_with(char::is_uppercase));
        }
        let receiver = callee.inner().filter(|_| callee.form() == Form::Member)?;
        let text = self.tables.projections.of(&own(callee.text()))?;
        if text.ends_with(".lowercased") {
            return receiver.as_text().map(|text| Term::string(&text.to_lowercase()));
        }
        // With an argument that the projection does not use, it is another method.
        let fits = arguments.is_empty() || text.contains("$1") || self.tables.throwing.has(callee.text());
        template::term(text, &[std::slice::from_ref(receiver), arguments].concat()).filter(|_| fits)
    }
}

/// The text that is all a macro is given, in however many brackets, as in `str![["a"]]`.
fn lone_text(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        Kind::Text => Some(node),
        Kind::Tokens if node.children().nth(1).is_none() => lone_text(node.first()?),
        _ => None,
    }
}
