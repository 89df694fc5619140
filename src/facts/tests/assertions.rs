//! Recognises checks, in each style that the packs describe.

use super::Mute;
use super::recording::other;
use super::walker::{Closure, Walker};
use crate::facts::claim::{Claim, Relation, result_of};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template;
use crate::facts::term::{CONTEXT, Form, THROWN, Term};

/// `expect(x).to.not`, or `x.should.not`: all of a chain but its matcher.
struct Chain {
    subject: Term,
    negated: bool,
    must_be_awaited: bool,
    /// Whether a link such as `rejects` says that the subject throws.
    throws: bool,
}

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
            self.named_matcher(
                Chain { subject: receiver.clone(), negated: false, must_be_awaited: false, throws: false },
                &arguments,
                node,
            );
            return Some(self.checked(Term::call(callee.clone(), &arguments)));
        }
        let dotted = callee.dotted().unwrap_or_default();
        if self.tables.calls.of(&dotted).contains(&Effect::Fail) {
            return None;
        }
        if self.tables.expect.has(&dotted) {
            let arguments = self.check_arguments(arguments, node);
            let result = Term::call(callee.clone(), &arguments);
            return Some(if self.phrased_check(&arguments, node) { self.checked(result) } else { result });
        }
        let owner = receiver.and_then(Term::dotted).filter(|owner| self.tables.assert_objects.has(owner));
        let is_assert = || {
            owner.is_some()
                || self.tables.telling_asserts.has(name) && is_statement(node) && !self.is_from_source(callee)
        };
        let by_function =
            self.tables.functions.of(&dotted).or_else(|| self.tables.asserts.of(name).filter(|_| is_assert()));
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
            let claims = template::claims(text, &given).unwrap_or_else(|| vec![other(name, &given)]);
            let error = claims
                .iter()
                .find(|claim| claim.relation == Relation::Throws)
                .map(|claim| result_of(&claim.subject).member(THROWN));
            let must_be_awaited = self.effects_of(callee).contains(&Effect::Async);
            let is_excused = |options: &Term| {
                ["skip", "todo"].iter().any(|key| options.field(key).and_then(Term::truth) == Some(true))
            };
            let check = self.record(claims, &dotted, node);
            check.is_pending = must_be_awaited;
            if given.get(2..).is_some_and(|rest| rest.iter().any(is_excused)) {
                check.mute = Some(Mute::Discarded);
            }
            return Some(self.checked(error.unwrap_or_else(|| Term::call(callee.clone(), &given))));
        }
        let (receiver, text) = receiver.zip(self.tables.checking_methods.of(name))?;
        let given = [std::slice::from_ref(receiver), &self.check_arguments(arguments, node)].concat();
        let claims = template::claims(text, &given).unwrap_or_else(|| vec![other(name, &given)]);
        let is_async = self.tables.methods.of(name).contains(&Effect::Async);
        let first = self.run.test.checks.len();
        self.record(claims, name, node);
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
        let types: Vec<Term> = node.all(Slot::TypeArgument).map(|written| self.value(written)).collect();
        // An expected value may be a constant of the tests' own support code.
        let values: Vec<Term> = (arguments.iter())
            .map(|argument| self.follow(argument).filter(Term::is_literal).unwrap_or_else(|| self.force(argument)))
            .collect();
        if node.called_name().contains("Type") || values.is_empty() { [values, types].concat() } else { values }
    }

    /// Reads a chain back to the call or the link that names its subject.
    fn chain(&self, end: &Term) -> Option<Chain> {
        let mut links: Vec<(&str, &[Term])> = Vec::new();
        let mut arguments: &[Term] = &[];
        let (subject, starter) = end.chain().find_map(|link| {
            let inner = link.inner()?;
            if link.form() == Form::Call {
                arguments = link.arguments();
                let starter = inner.dotted().filter(|name| self.tables.expect.has(name))?;
                return Some((arguments.first().cloned().unwrap_or_else(|| Term::name("")), starter));
            }
            let arguments = std::mem::take(&mut arguments);
            if link.text() == self.tables.should.iter().next()? && (arguments.is_empty() || end.form() == Form::Call) {
                // Each `.should('…')` stands alone, so those before it are not links.
                let subject = inner.chain().find(|term| {
                    !term.inner().is_some_and(|it| self.tables.should.has(it.text()))
                        && !self.tables.should.has(term.text())
                });
                links.retain(|_| arguments.is_empty());
                return Some((
                    subject.unwrap_or(inner).clone(),
                    if arguments.is_empty() { String::new() } else { link.text().to_owned() },
                ));
            }
            links.push((link.text(), arguments));
            None
        })?;
        if self.tables.should.has(&starter) && !end.inner().is_some_and(|callee| self.tables.should.has(callee.text()))
        {
            return None;
        }
        let must_be_awaited = self.tables.calls.of(&starter).contains(&Effect::Async);
        let mut chain = Chain { subject, negated: false, must_be_awaited, throws: false };
        links.into_iter().rev().for_each(|(name, arguments)| self.link(&mut chain, name, arguments));
        Some(chain)
    }

    fn link(&self, chain: &mut Chain, name: &str, arguments: &[Term]) {
        let effects = self.tables.methods.of(name);
        chain.negated |= effects.contains(&Effect::Negate);
        chain.must_be_awaited |= effects.contains(&Effect::Async);
        let given = [std::slice::from_ref(&chain.subject), arguments].concat();
        if let Some(subject) = self.tables.subjects.of(name).and_then(|text| template::term(text, &given)) {
            chain.throws |= subject.is(Form::Member, THROWN);
            chain.subject = subject;
        }
    }

    /// `expect(x, 'not to equal', y)`.
    fn phrased_check(&mut self, arguments: &[Term], node: Node) -> bool {
        let [subject, phrase, rest @ ..] = arguments else { return false };
        let Some(phrase) = phrase
            .as_text()
            .filter(|it| node.slot() != Slot::Object && self.tables.phrases.has(it.split(' ').next().unwrap_or("")))
        else {
            return false;
        };
        let (negated, phrase) = phrase.strip_prefix("not ").map_or((false, phrase), |rest| (true, rest));
        let mut name = String::new();
        for word in phrase.split(' ') {
            let (initial, tail) = word.split_at(word.ceil_char_boundary(usize::from(!name.is_empty())));
            name.extend([&initial.to_uppercase(), tail]);
        }
        self.matcher(
            Chain { subject: subject.clone(), negated, must_be_awaited: false, throws: false },
            &name,
            rest,
            node,
        );
        true
    }

    /// `.should('not.have.text', 'a')`.
    fn named_matcher(&mut self, mut chain: Chain, arguments: &[Term], node: Node) {
        let Some((spelled, rest)) = arguments.split_first().and_then(|(first, rest)| Some((first.as_text()?, rest)))
        else {
            return;
        };
        let (links, name) = spelled.rsplit_once('.').unwrap_or(("", spelled));
        links.split('.').for_each(|link| self.link(&mut chain, link, &[]));
        self.matcher(chain, name, rest, node);
    }

    fn matcher(&mut self, chain: Chain, name: &str, arguments: &[Term], node: Node) {
        let given = [std::slice::from_ref(&chain.subject), arguments].concat();
        let claims = self.tables.matchers.of(name).and_then(|text| template::claims(text, &given));
        let mut claims = Claim::all_negated_if(claims.unwrap_or_else(|| vec![other(name, &given)]), chain.negated);
        claims
            .extend(chain.throws.then(|| Claim::new(chain.subject.clone(), Relation::Throws, Term::constant("true"))));
        let waits = self.tables.waiting_matchers.has(name)
            && (self.tables.waiting_files.matches(&node.document.text)
                || chain.subject.chain().any(|link| link.is(Form::Name, CONTEXT)));
        // The place of a link, where a chain holds several checks.
        let link = node
            .get(Slot::Callee)
            .and_then(|callee| callee.get(Slot::Property))
            .filter(|_| self.tables.should.has(node.called_name()));
        let check = self.record(claims, name, node);
        check.is_pending = chain.must_be_awaited || waits;
        if let Some(link) = link {
            check.site = node.document.site(link.bytes().start..node.bytes().end);
        }
    }

    /// An expression that ends a chain without a call: `expect(x).to.be.true`, or a chain that lost its matcher.
    pub fn unfinished_check(&mut self, value: &Term, node: Node, is_used: bool) -> bool {
        let is_property = value.form() == Form::Member && self.tables.property_matchers.has(value.text());
        let Some(chain) = (is_property || !is_used)
            .then(|| self.chain(if is_property { &value.parts()[0] } else { value }))
            .flatten()
        else {
            return false;
        };
        if is_property {
            self.matcher(chain, value.text(), &[], node);
        } else if value.form() == Form::Call && value.parts()[0].text().contains("Type") {
            self.record(vec![other("type", value.arguments())], "type", node);
        } else {
            self.record(vec![Claim::truthy(chain.subject)], "", node).mute = Some(Mute::NoMatcher);
        }
        true
    }

    /// A comparison whose result goes nowhere. It is kept so that a check turned into one is told from a deleted one.
    pub fn discarded(&mut self, value: &Term, node: Node) {
        let is_log = value.inner().is_some_and(|callee| self.effects_of(callee).contains(&Effect::Log));
        for compared in if is_log { value.arguments() } else { std::slice::from_ref(value) } {
            if compared.is_operation("void") {
                continue;
            }
            if compared.form() == Form::Operation
                || self.run.is_test && node.kind() != Kind::Call && !compared.is_literal() && node.kind() != Kind::Await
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
            self.run
                .test
                .checks
                .last_mut()
                .into_iter()
                .for_each(|check| check.is_implicit = !is_statement || receiver.is_some());
        } else if is_statement
            && (self.tables.check_names.has(name) && !self.is_from_source(callee)
                || owner != CONTEXT && self.tables.assert_objects.has(&owner))
        {
            let given: Vec<Term> =
                result.arguments().iter().filter(|it| !it.is(Form::Name, CONTEXT)).cloned().collect();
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
        }
    }

    pub fn is_wrapping_check(&self, callee: &Term) -> bool {
        callee.dotted().is_some_and(|name| self.tables.functions.of(&format!("with:{name}")).is_some())
    }

    /// A check that is given a block, as `pytest.raises` is. The block's last step is its subject.
    pub fn wrapping_check(&mut self, callee: &Term, attempted: &Term, arguments: &[Term], node: Node) {
        let name = callee.dotted().unwrap_or_default();
        let given = [std::slice::from_ref(attempted), arguments].concat();
        let claims = self.tables.functions.of(&format!("with:{name}")).and_then(|text| template::claims(text, &given));
        self.record(claims.unwrap_or_else(|| vec![other(&name, &given)]), &name, node);
    }
}

fn is_statement(call: Node) -> bool {
    let holder = call.ancestors().find(|holder| holder.kind() != Kind::Await);
    holder.is_some_and(|holder| matches!(holder.kind(), Kind::Block | Kind::Function))
}
