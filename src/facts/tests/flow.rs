//! Statements, and the conditions under which each one runs.

use super::walker::Walker;
use super::{Action, Guard, Mute};
use crate::facts::claim::Claim;
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, Term};

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    /// Control leaves, and the test is still passing.
    Leaves,
    /// Control leaves by failing or skipping the test.
    Ends,
}

impl Walker<'_> {
    pub fn guard(&mut self, condition: Term, node: Node) {
        self.run.guards.push(Guard { condition, site: node.site() });
    }

    pub fn act(&mut self, term: Term, is_named: bool) {
        self.run.test.actions.push(Action { term, is_named, row: self.run.row.as_ref().map(|row| row.value.id()) });
    }

    /// Runs statements in order. Those after one that leaves are still walked, as unreachable.
    pub fn block(&mut self, statements: &[Node]) -> Flow {
        self.hoist(statements);
        let mut flow = Flow::Next;
        for statement in statements {
            let next = match self.build_condition(*statement) {
                Some((condition, attribute)) => {
                    self.guarded(&condition, attribute, |walker| walker.statement(*statement));
                    Flow::Next
                }
                None => self.statement(*statement),
            };
            if flow == Flow::Next && next != Flow::Next {
                flow = next;
                if next == Flow::Leaves {
                    self.guard(Term::constant("false"), *statement);
                }
            }
        }
        flow
    }

    /// The condition of a `#[cfg(…)]` on a statement of a test.
    fn build_condition<'d>(&mut self, statement: Node<'d>) -> Option<(Term, Node<'d>)> {
        let is_possible = self.run.is_test && self.tables.has_variants && statement.kind() != Kind::Decorator;
        let attribute =
            is_possible.then(|| statement.previous()).flatten().filter(|it| it.kind() == Kind::Decorator)?;
        let call = attribute.first().filter(|call| self.tables.calls.of(call.called_name()) == [Effect::RunIf])?;
        Some((Term::call(Term::name(call.called_name()), &self.arguments(call)), attribute))
    }

    pub fn body(&mut self, node: Option<Node>) -> Flow {
        node.map_or(Flow::Next, |node| self.block(&node.statements()))
    }

    pub fn statement(&mut self, node: Node) -> Flow {
        match node.kind() {
            Kind::Block | Kind::Error => {
                let statements: Vec<Node> = node.children().collect();
                let is_own_scope = node.kind() == Kind::Block && !self.run.is_test;
                return if is_own_scope {
                    self.scoped(Some(self.scopes.current), |walker| walker.block(&statements))
                } else {
                    self.block(&statements)
                };
            }
            Kind::If => return self.branch(node, &node.all(Slot::Else).collect::<Vec<_>>()),
            Kind::Switch => return self.switch(node),
            Kind::Try => return self.attempt(node),
            Kind::With => return self.with(node),
            Kind::Return => {
                let failures = self.run.failures;
                let mut values: Vec<Term> = node.children().map(|value| self.expression(value, true)).collect();
                self.returned =
                    if values.len() > 1 { Some(Term::list(values)) } else { values.pop().or(self.returned.take()) };
                return if self.run.failures > failures { Flow::Ends } else { Flow::Leaves };
            }
            Kind::Break => {
                let left = node.ancestors().find(|it| matches!(it.kind(), Kind::Loop | Kind::Switch | Kind::Try));
                if node.text().starts_with("break") && left.is_some_and(|it| it.kind() == Kind::Loop) {
                    self.run.left_loop = Some(self.run.guards.len());
                }
                return Flow::Leaves;
            }
            Kind::Throw => {
                let skips = self.run.test.marks.skips.len();
                let thrown: Vec<Term> = node.children().map(|value| self.value(value)).collect();
                if self.run.test.marks.skips.len() > skips {
                    return Flow::Ends;
                }
                if self.run.callbacks == 0 {
                    self.fail(node);
                } else {
                    self.run.failures += 1;
                    self.act(Term::operation("throw", thrown), false);
                }
                return Flow::Ends;
            }
            Kind::Loop => self.repeat(node),
            Kind::Assert => {
                let condition = node.first().map_or_else(|| Term::name(""), |condition| self.value(condition));
                self.run.last_value = Some(condition.clone());
                // A generator is true, whatever it would yield.
                let is_generator = node.first().is_some_and(|it| {
                    it.kind() == Kind::Other && it.text().starts_with('(') && it.text().contains(" for ")
                });
                let check = self.record(vec![Claim::truthy(condition)], "assert", node);
                check.mute = check.mute.or(is_generator.then_some(Mute::Tautology));
            }
            Kind::Import | Kind::Export => self.import_or_export(node),
            Kind::Function | Kind::Class | Kind::Module | Kind::TypeAlias | Kind::InnerDecorator => {
                self.declaration(node)
            }
            Kind::Decorator => {}
            Kind::Defer => self.defer(node),
            _ if !self.in_test_code => {}
            _ => {
                let (is_value, failures) = (is_tail(node), self.run.failures);
                let first_check = self.run.test.checks.len();
                let value = self.expression(node, is_value);
                self.mute_in_background(first_check, node);
                if value.form() == Form::Call && self.effects_of(&value.parts()[0]) == [Effect::Exit] {
                    let is_success = value.arguments().iter().all(|status| status.truth() == Some(false));
                    return if is_success && self.run.callbacks == 0 { Flow::Leaves } else { Flow::Next };
                }
                // A branch that fails gives no value.
                if is_value && (self.run.failures == failures || value.id() != self.run.last_check) {
                    self.returned = Some(value);
                }
            }
        }
        Flow::Next
    }

    /// A block, `if` or `match` whose value is used.
    pub fn statement_value(&mut self, node: Node) -> Term {
        let outer = self.returned.take();
        self.statement(node);
        std::mem::replace(&mut self.returned, outer).unwrap_or_else(|| Term::name("…"))
    }

    /// An expression that stands as a statement, or is returned.
    pub fn expression(&mut self, node: Node, is_used: bool) -> Term {
        let (first_check, first_action) = (self.run.test.checks.len(), self.run.test.actions.len());
        let value = self.value(node);
        let is_assignment = matches!(node.kind(), Kind::Declare | Kind::Assign | Kind::Update);
        let was_inlined =
            node.kind() == Kind::Call && value.written().is_some() && self.run.test.actions.len() > first_action;
        if !is_assignment && value.id() != self.run.last_check && !self.unfinished_check(&value, node, is_used) {
            if !is_used && self.run.test.checks.len() == first_check {
                self.discarded(&value, node);
            }
            if value.form() == Form::Call && !was_inlined && !self.effects_of(&value.parts()[0]).contains(&Effect::Log)
            {
                self.act(value.clone(), is_used);
            }
        }
        for check in &mut self.run.test.checks[first_check..] {
            if std::mem::take(&mut check.is_pending) && !is_used && !is_assignment && !self.run.is_counted {
                check.mute.get_or_insert(Mute::Unawaited);
            }
        }
        self.run.last_value = Some(value.clone());
        value
    }

    /// `alternatives` are the `elif` and `else` parts that are still to come.
    fn branch(&mut self, node: Node, alternatives: &[Node]) -> Flow {
        node.all(Slot::Init).for_each(|start| _ = self.statement(start));
        let condition = self.value_in(node, Slot::Condition);
        let otherwise = |walker: &mut Self| match alternatives {
            [next, rest @ ..] if next.kind() == Kind::If && !rest.is_empty() => walker.branch(*next, rest),
            _ => walker.body(alternatives.first().copied()),
        };
        // `if assert.NoError(t, err)`: where the check does not hold, the test has failed already.
        let is_check = |term: &Term| term.form() == Form::Call && term.id() == self.run.last_check;
        if self.tables.zero_values && (is_check(&condition) || is_check(&condition.negated())) {
            return if is_check(&condition) { self.body(node.get(Slot::Then)) } else { otherwise(self) };
        }
        // A table row or an argument decides it, so the other branch is no part of this run.
        let is_decided = node
            .get(Slot::Condition)
            .is_some_and(|written| written.descendants().any(|part| part.kind() == Kind::Name));
        match condition.truth().filter(|_| is_decided && condition.is_plain_literal()) {
            Some(true) => self.body(node.get(Slot::Then)),
            Some(false) => otherwise(self),
            None => self.fork(condition, node, |walker| walker.body(node.get(Slot::Then)), otherwise),
        }
    }

    /// Walks both branches, and guards what follows against the one that leaves.
    pub fn fork(
        &mut self,
        condition: Term,
        node: Node,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let first_check = self.run.test.checks.len();
        let opposite = condition.negated();
        let (first, needs_first) = self.guarded(&condition, node, then);
        let (second, needs_second) = self.guarded(&opposite, node, otherwise);
        // A branch that does nothing may be a check that no longer fails.
        let does_work = |part: Node| match part.kind() {
            Kind::Return => part.first().is_some(),
            // Such as sending on a channel.
            Kind::Other => part.size() > 2 && part.parent().is_some_and(|holder| holder.kind() == Kind::Block),
            kind => matches!(kind, Kind::Assign | Kind::Declare | Kind::Update | Kind::Defer),
        };
        let is_idle = || !node.all(Slot::Then).flat_map(Node::descendants).any(does_work);
        if self.run.test.checks.len() == first_check && self.run.callbacks == 0 && first != Flow::Ends && is_idle() {
            self.discarded(&opposite, node);
        }
        if first != Flow::Next && second != Flow::Next {
            return if first == Flow::Ends { second } else { first };
        }
        [needs_first, needs_second].into_iter().flatten().for_each(|needed| self.guard(needed, node));
        Flow::Next
    }

    /// Walks one branch. Gives its flow, and what must hold for the code after it to run.
    pub fn guarded(
        &mut self,
        condition: &Term,
        node: Node,
        walk: impl FnOnce(&mut Self) -> Flow,
    ) -> (Flow, Option<Term>) {
        let (depth, failures) = (self.run.guards.len(), self.run.failures);
        self.guard(condition.clone(), node);
        let flow = walk(self);
        let inner: Vec<Term> = self.run.guards.drain(depth..).skip(1).map(|guard| guard.condition).collect();
        match flow {
            Flow::Leaves if self.run.failures > failures => (Flow::Ends, None),
            Flow::Leaves => (flow, Some(condition.negated())),
            Flow::Next if !inner.is_empty() => {
                (flow, Some(Term::operation("||", [condition.negated()].into_iter().chain(inner).collect())))
            }
            _ => (flow, None),
        }
    }
}

/// Whether an expression is the value of its block.
fn is_tail(node: Node) -> bool {
    let rest = node.document.text.get(node.bytes().end..).unwrap_or("").trim_start();
    node.document.pack().syntax().tail_values && node.kind() != Kind::Declare && !rest.starts_with(';')
}
