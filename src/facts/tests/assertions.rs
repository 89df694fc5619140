//! Recognises checks, in each style that the packs describe.

use super::chains::Chain;
use super::walker::{Closure, Walker};
use super::{Check, Mute};
use crate::facts::claim::{Claim, Relation, result_of};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template;
use crate::facts::term::{CONTEXT, Form, THROWN, Term};

impl Walker<'_> {
    /// Records the check that this call makes, if it makes one, and gives the call's value.
    pub fn assertion(&mut self, callee: &Term, arguments: &[Term], node: Node) -> Option<Term> {
        let (name, receiver) = (callee.text(), callee.inner().filter(|_| callee.form() == Form::Member));
        if let Some(receiver) = receiver
            && !self.tables.methods.of(name).iter().any(|effect| matches!(effect, Effect::Then | Effect::Catch))
            && let Some(chain) = self.chain(receiver)
        {
            let arguments = self.check_arguments(arguments, node);
            if self.tables.should.has(name) {
                self.named_matcher(chain, &arguments, node);
            } else {
                self.matcher(chain, name, &arguments, node);
            }
            return Some(self.checked(Term::call(callee.clone(), &arguments)));
        }
        if let (Some(receiver), true) = (receiver, self.tables.should.has(name) && !arguments.is_empty()) {
            let arguments = self.check_arguments(arguments, node);
            self.named_matcher(Chain::on(receiver), &arguments, node);
            return Some(self.checked(Term::call(callee.clone(), &arguments)));
        }
        let dotted = callee.dotted().unwrap_or_default();
        if self.tables.calls.of(&dotted).contains(&Effect::Fail) {
            return None;
        }
        if let Some(claim) = self.generic_check(callee, arguments, node) {
            self.record(vec![claim], "type", node);
            return Some(self.checked(Term::call(callee.clone(), arguments)));
        }
        if self.tables.expect.has(&dotted) && (arguments.len() < 2 || self.tables.functions.of(&dotted).is_none()) {
            let arguments = self.check_arguments(arguments, node);
            let result = Term::call(callee.clone(), &arguments);
            return Some(if self.phrased_check(&arguments, node) { self.checked(result) } else { result });
        }
        // `assert.not.equal`
        let negating = receiver.filter(|it| it.form() == Form::Member && self.is_negation(it.text()));
        let owner = negating.and_then(Term::inner).or(receiver).and_then(Term::dotted);
        let owner = owner.filter(|owner| self.tables.assert_objects.has(owner));
        let is_assert = || {
            owner.is_some()
                || self.tables.telling_asserts.has(name) && is_statement(node) && !self.is_from_source(callee)
        };
        let in_dialect =
            || self.tables.dialect_asserts.of(name).filter(|_| self.tables.dialect_files.matches(&node.document.text));
        let by_assert =
            || self.tables.asserts.of(name).filter(|_| is_assert()).map(|text| in_dialect().unwrap_or(text));
        let by_function = self.tables.functions.of(&dotted).or_else(by_assert);
        if let Some(text) = by_function {
            // The test's context is no operand, but a `this` that is checked is.
            let checks_receiver = node.all(Slot::Argument).any(|argument| self.tables.receivers.has(argument.text()));
            let validator = arguments.get(1).filter(|it| {
                text.contains("error_like $1") && matches!(self.closure(it), Some(Closure::Function { .. }))
            });
            let mut given = self.check_arguments(if validator.is_some() { &arguments[..1] } else { arguments }, node);
            if let Some((validator, attempted)) = validator.zip(given.first()) {
                self.validate(validator, &result_of(attempted).member(THROWN), node);
            }
            let is_held_context =
                |first: &Term| first.form() == Form::Member && self.tables.context_fields.has(first.text());
            given.drain(..usize::from(given.first().is_some_and(is_held_context)));
            given.retain(|it| checks_receiver || !it.is(Form::Name, CONTEXT));
            let claims = template::claims(text, &given).unwrap_or_else(|| vec![Claim::other(name, &given)]);
            let claims = Claim::all_negated_if(claims, negating.is_some() && owner.is_some());
            if self.run.callbacks > 0 && self.effects_of(callee).contains(&Effect::Count) {
                // The runner fails a test that makes no check, so this one shows that the callback ran.
                self.implicit_check(callee, node);
            }
            let error = claims
                .iter()
                .find(|claim| claim.relation == Relation::Throws)
                .map(|claim| result_of(&claim.subject).member(THROWN));
            let must_be_awaited = self.effects_of(callee).contains(&Effect::Async);
            let is_excused = |options: &Term| {
                ["skip", "todo"].iter().any(|key| options.field(key).and_then(Term::truth) == Some(true))
            };
            self.mute_uncalled(&claims, node);
            let idleness = self.idleness_of(name.trim_end_matches('!'));
            let check = self.record(claims, &dotted, node);
            check.mute = check.mute.or(idleness);
            check.is_pending = must_be_awaited;
            if given.get(2..).is_some_and(|rest| rest.iter().any(is_excused)) {
                check.mute = Some(Mute::Discarded);
            }
            return Some(self.checked(error.unwrap_or_else(|| Term::call(callee.clone(), &given))));
        }
        let (receiver, text) = receiver.zip(self.tables.checking_methods.of(name))?;
        let is_async = self.tables.methods.of(name).contains(&Effect::Async);
        let first = self.run.test.checks.len();
        let answer = match arguments {
            [only] if is_async => self.enter(only, std::slice::from_ref(receiver)),
            _ => None,
        };
        let is_entered = answer.is_some();
        answer.filter(|it| it.form() == Form::Operation).into_iter().for_each(|it| self.discarded(&it, node));
        if !is_entered && !self.tables.check_names.has(name) {
            template::claims(text, &[std::slice::from_ref(receiver), arguments].concat())?;
        }
        let arguments = if is_entered { Vec::new() } else { self.check_arguments(arguments, node) };
        let given = [std::slice::from_ref(receiver), &arguments].concat();
        if !is_entered {
            let claims = template::claims(text, &given).unwrap_or_else(|| vec![Claim::other(name, &given)]);
            self.record(claims, name, node);
        }
        if is_async {
            self.leave_pending(
                first,
                node.ancestors().take_while(|it| matches!(it.kind(), Kind::Call | Kind::Member)).last().unwrap_or(node),
            );
        }
        let projected = self.tables.projections.of(&format!(".{name}")).and_then(|text| template::term(text, &given));
        Some(projected.unwrap_or_else(|| receiver.clone()))
    }

    /// A function that is given the error may check it, and must answer true.
    fn validate(&mut self, validator: &Term, error: &Term, node: Node) {
        if let Some(answer) = self.enter(validator, std::slice::from_ref(error)).filter(|it| !it.is_literal()) {
            self.record(vec![Claim::truthy(answer)], "", node);
        }
    }

    fn checked(&mut self, value: Term) -> Term {
        self.run.last_check = value.id();
        value
    }

    /// Type arguments count here, since a type test has no others.
    fn check_arguments(&mut self, arguments: &[Term], node: Node) -> Vec<Term> {
        let types: Vec<Term> = self.type_arguments(node).iter().map(|it| self.force(it)).collect();
        // An expected value may be a constant of the tests' own support code.
        let values: Vec<Term> = (arguments.iter())
            .map(|argument| self.follow(argument).filter(Term::is_literal).unwrap_or_else(|| self.force(argument)))
            .collect();
        if self.tables.typed_checks.has(node.called_name()) || values.is_empty() {
            [values, types].concat()
        } else {
            values
        }
    }

    fn is_negation(&self, link: &str) -> bool {
        self.tables.methods.of(link).contains(&Effect::Negate)
    }

    /// A comparison whose result goes nowhere. It is kept so that a check turned into one is told from a deleted one.
    pub fn discarded(&mut self, value: &Term, node: Node) {
        let is_log = value.inner().is_some_and(|callee| self.effects_of(callee).contains(&Effect::Log));
        for compared in if is_log { value.arguments() } else { std::slice::from_ref(value) } {
            if compared.is_operation("void") || compared.is_operation("") {
                continue;
            }
            if compared.form() == Form::Operation
                || self.run.is_test
                    && self.run.callbacks == 0
                    && !matches!(node.kind(), Kind::Call | Kind::Await)
                    && !compared.is_literal()
            {
                self.record(vec![Claim::truthy(compared.clone())], "", node).mute = Some(Mute::Discarded);
            }
        }
        // A misspelt method of a mock is one more mock.
        let near_miss = value.inner().filter(|callee| callee.form() == Form::Member).and_then(|callee| {
            let text = self.tables.checking_methods.of(&format!("assert_{}", callee.text()))?;
            template::claims(text, &[callee.parts(), value.arguments()].concat())
        });
        near_miss.into_iter().for_each(|claims| self.record(claims, "", node).mute = Some(Mute::Discarded));
    }

    /// A call that was not entered: it may be a query that throws, or a check that the packs do not know.
    pub fn unknown_call(&mut self, callee: &Term, result: &Term, node: Node) {
        let name = callee.text();
        let is_statement = is_statement(node);
        let is_own = |named: &String| callee.dotted().is_some_and(|dotted| dotted == *named) || name == named;
        let owner = callee.inner().and_then(Term::dotted).unwrap_or_default();
        if self.library.config.tests.assertions.iter().any(is_own) {
            let site = node.site();
            self.custom_check(name, result.arguments(), site);
        } else if self.tables.throwing.has(name) {
            let receiver = callee.inner().filter(|_| self.tables.projections.of(&format!(".{name}")).is_some());
            self.implicit_check(receiver.unwrap_or(result), node);
            if let Some(check) = self.run.test.checks.last_mut() {
                check.is_implicit = !is_statement || receiver.is_some();
                check.is_pending = node.parent().is_some_and(|holder| holder.kind() == Kind::Block)
                    && self.tables.waiting_queries.has(&format!("{owner}.{name}"));
            }
        } else if is_statement
            && callee.dotted().is_some_and(|name| self.tables.predicates.of(&name).is_some())
            && !self.effects_of(callee).contains(&Effect::Extract)
        {
            self.record(vec![Claim::truthy(result.clone())], "", node).mute = Some(Mute::Discarded);
        } else if is_statement
            && !self.effects_of(callee).contains(&Effect::Log)
            && (self.tables.check_names.has(name) && !self.is_from_source(callee)
                || owner != CONTEXT && self.tables.assert_objects.has(&owner))
        {
            let mut given: Vec<Term> =
                result.arguments().iter().filter(|it| !it.is(Form::Name, CONTEXT)).cloned().collect();
            given.extend(self.type_arguments(node));
            let subject =
                callee.inner().filter(|_| callee.form() == Form::Member && !self.tables.assert_objects.has(&owner));
            let operands = match (subject, given.split_last()) {
                // `harness.assert_output(input, expected)`
                (Some(harness), Some((expected, inputs @ [_, ..]))) => {
                    vec![Term::call(harness.clone(), inputs), expected.clone()]
                }
                _ => subject.into_iter().cloned().chain(given).collect(),
            };
            self.custom_check(name, &operands, node.site());
            self.run.last_check = result.id();
        } else if result.arguments().iter().any(|argument| argument.is(Form::Name, CONTEXT)) {
            self.implicit_check(result, node);
            self.handed_error(result.arguments(), node);
        }
    }

    /// A helper such as `assert_soon(lambda: x == 1)` tests its condition in a loop, and fails after it.
    pub fn polling_helper(&mut self, callee: &Term, arguments: &[Term], first_check: usize, node: Node) {
        let Some(condition) = arguments.first().filter(|first| first.form() == Form::Closure) else { return };
        let helper = self.follow(callee).unwrap_or_else(|| callee.clone());
        let Some(Closure::Function { place, .. }) = self.closure(&helper) else { return };
        let has = |kind: Kind| place.node().descendants().any(|part| part.kind() == kind);
        let ends_in_throw = place
            .node()
            .get(Slot::Body)
            .and_then(|body| body.children().last())
            .is_some_and(|last| last.kind() == Kind::Throw);
        if ends_in_throw && has(Kind::Loop) && !self.run.test.checks[first_check..].iter().any(Check::is_live) {
            let answer = self.force(condition);
            self.record(vec![Claim::truthy(answer)], "", node);
        }
    }

    pub fn is_wrapping_check(&self, callee: &Term) -> bool {
        callee.dotted().is_some_and(|name| self.tables.functions.of(&format!("with:{name}")).is_some())
            || self.tables.check_names.has(callee.text())
                && self.closure(callee).is_none()
                && !self.is_from_source(callee)
    }

    /// A check that is given a block, as `pytest.raises` is. The block's last step is its subject.
    pub fn wrapping_check(&mut self, callee: &Term, attempted: &Term, arguments: &[Term], node: Node) {
        let name = callee.dotted().unwrap_or_default();
        let given = [std::slice::from_ref(attempted), arguments].concat();
        let claims = self.tables.functions.of(&format!("with:{name}")).and_then(|text| template::claims(text, &given));
        self.record(claims.unwrap_or_else(|| vec![Claim::other(&name, &given)]), &name, node);
        if let Some(validator) = arguments.last().and_then(|keywords| keywords.field("check")) {
            self.validate(validator, &attempted.member(THROWN), node);
        }
    }
}

fn is_statement(call: Node) -> bool {
    let holder = call.ancestors().find(|holder| holder.kind() != Kind::Await);
    holder.is_some_and(|holder| matches!(holder.kind(), Kind::Block | Kind::Function))
}
