//! Files a check with the test being run, and works out whether it can fail.

use std::sync::OnceLock;

use super::walker::{Closure, Walker};
use super::{Action, Check, Guard, Mute, TestKind, is_checking_name};
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, THROWN, Term};
use crate::facts::{Site, words};

const ERROR_NAMES: [&str; 4] = ["err", "error", "e", "er"];

impl Walker<'_> {
    pub fn custom_check(&mut self, name: &str, arguments: &[Term], site: Site) {
        self.push(vec![Claim::other(name, arguments)], name, site);
    }

    /// Says that `value` exists, because the test could not go on otherwise.
    pub fn implicit_check(&mut self, value: &Term, node: Node) {
        self.push(vec![Claim::truthy(value.clone())], "", node.site()).is_implicit = true;
    }

    /// A function out of view that is handed the test and an error is there to fail on it.
    pub fn handed_error(&mut self, arguments: &[Term], node: Node) {
        if let [_, error] = arguments
            && error.written().is_some_and(|name| ERROR_NAMES.contains(&name.text()))
        {
            self.push(vec![Claim::new(error.clone(), Relation::Equals, Term::constant("null"))], "", node.site())
                .is_implicit = true;
        }
    }

    /// A test that passes only by failing checks that its body throws.
    pub fn expected_failure(&mut self) {
        let Some((site, details)) = self.run.test.marks.expects_failure.clone() else { return };
        let (attempted, message) = (
            Term::local(Term::name("the test body"), self.last_action(), 0),
            details.last().map(|last| last.field("expected").unwrap_or(last)),
        );
        let mut claims = vec![Claim::new(attempted.clone(), Relation::Throws, Term::constant("true"))];
        claims
            .extend(message.map(|message| Claim::new(attempted.member(THROWN), Relation::ErrorLike, message.clone())));
        self.push(claims, "", site);
    }

    /// `fail()` or `throw`: it checks that the condition around it does not hold.
    pub fn fail(&mut self, node: Node) {
        self.run.failures += 1;
        let depth = Some(self.run.guards.len());
        if self.run.handling == depth {
            return;
        }
        if self.run.trying == depth {
            self.push(
                vec![Claim::new(self.last_action(), Relation::Throws, Term::constant("true"))],
                "fail",
                node.site(),
            );
        } else if let Some(place) = self.deciding_guard(node) {
            let guard = self.run.guards.remove(place);
            let in_utility = self.is_in_utility();
            let is_thrown = node.kind() == Kind::Throw || node.document.pack().syntax().tail_values;
            // `a != nil && b` is the same as one condition within the other.
            let (outer, condition) = match guard.condition.parts() {
                [present, rest]
                    if guard.condition.is_operation("&&")
                        && present.is_operation("!=")
                        && present.parts().last().is_some_and(Term::is_nothing) =>
                {
                    (Some(Guard { condition: present.clone(), site: guard.site.clone() }), rest)
                }
                _ => (None, &guard.condition),
            };
            let check = self.push(vec![Claim::truthy(condition.negated())], "fail", guard.site.clone());
            check.is_implicit = in_utility && (is_thrown || check.is_error_check) || is_thrown && ends_choice(node);
            check.guards.extend(outer);
            self.run.guards.insert(place, guard);
        } else if node.kind() != Kind::Throw {
            self.push(vec![Claim::other("never", &[Term::name("this code")])], "fail", node.site()).is_implicit =
                self.run.callbacks == 0;
        }
    }

    /// Which condition a failure is about: the last, unless that is only a way out from under a comparison.
    fn deciding_guard(&self, failure: Node) -> Option<usize> {
        let last = self.run.guards.len().checked_sub(1)?;
        let [.., outer, inner] = &self.run.guards[..] else { return Some(last) };
        let is_around = |guard: &Guard| (guard.site.first..=guard.site.last).contains(&failure.site().first);
        let is_mismatch = outer.condition.is_operation("!=") && !outer.condition.parts().iter().any(Term::is_nothing);
        Some(last - usize::from(is_mismatch && is_around(outer) && !is_around(inner)))
    }

    /// Whether the walk is in a helper that sets something up. What such a one throws is a precondition, not a verdict.
    fn is_in_utility(&self) -> bool {
        let helper = self.stack.iter().rev().map(|place| place.node()).find(|function| !function.name().is_empty());
        let test = &self.run.test;
        let is_test_body = |function: Node| {
            test.kind == TestKind::Test
                && function.site().offset >= test.site.offset
                && function.site().last == test.site.last
        };
        helper.is_some_and(|function| {
            !is_test_body(function)
                && !is_checking_name(&format!("{} it", function.name()))
                && !function.name().contains("test")
                && !function
                    .all(Slot::Parameter)
                    .any(|it| ["expect", "want"].iter().any(|word| it.text().starts_with(word)))
        })
    }

    pub fn record(&mut self, claims: Vec<Claim>, matcher: &str, node: Node) -> &mut Check {
        // A cell of a row may have been changed by the test's steps.
        let may_be_changed = |subject: &Term| {
            (self.run.row.is_some() || self.run.test.row.is_some())
                && (subject.text().is_empty() || !node.text().contains(subject.text()))
                && self.run.test.actions.iter().any(|action| !action.is_named)
        };
        let is_constant = |Claim { subject, .. }: &Claim| {
            subject.is_plain_literal() && (!may_be_changed(subject) || self.tables.calls.of(matcher) == [Effect::Count])
                || self.is_never_changed(subject, node)
        };
        let outcome =
            claims.first().filter(|claim| !claim.relation.is_static() && is_constant(claim)).and_then(outcome);
        if outcome == Some(false) {
            // `assert(false)` is one way to write `fail()`.
            self.fail(node);
        }
        let is_enforced = (!self.run.guards.is_empty() || outcome == Some(true)) && self.ends_only_after(node);
        if is_enforced && outcome == Some(true) {
            self.implicit_check(&Term::name("the end of the test"), node);
        }
        let is_staged = claims.first().is_some_and(|claim| self.is_staged(claim, node));
        let check = self.push(claims, matcher, node.site());
        check.mute = check.mute.or(is_staged.then_some(Mute::SelfComparison));
        check.guards.retain(|_| !is_enforced);
        match outcome {
            Some(true) => check.mute = Some(Mute::Tautology),
            Some(false) => check.is_implicit = true,
            None => {}
        }
        check
    }

    /// Whether a local holds a literal and is used nowhere but here.
    fn is_never_changed<'d>(&self, subject: &Term, node: Node<'d>) -> bool {
        let root = subject.written().filter(|_| subject.truth().is_some()).and_then(|written| written.chain().last());
        let Some(name) = root.filter(|name| name.form() == Form::Name && node.text().contains(name.text())) else {
            return false;
        };
        let function = node
            .ancestors()
            .find(|holder| holder.kind() == Kind::Function && words::occurs(name.text(), holder.text()));
        let uses = |function: Node<'d>| {
            function
                .descendants()
                .filter(|it| it.kind() != Kind::Text && it.text() == name.text())
                .collect::<Vec<Node>>()
        };
        function.map(uses).is_some_and(|uses| {
            uses.len() == 2
                && uses[0].slot() == Slot::Target
                && uses[0].parent().is_some_and(|it| it.get(Slot::Type).is_none())
        })
    }

    fn push(&mut self, stated: Vec<Claim>, matcher: &str, site: Site) -> &mut Check {
        let is_error_name = |term: &Term| term.written().is_some_and(|name| ERROR_NAMES.contains(&name.text()));
        let mut claims: Vec<Claim> = Vec::new();
        stated.into_iter().for_each(|claim| claim.normalised(self.tables, &mut claims));
        let claims: Vec<Claim> = claims.into_iter().map(|claim| self.undoctored(claim)).collect();
        let is_error_check = claims.iter().all(|claim| {
            let says_empty = if claim.relation == Relation::Truthy {
                claim.negated
            } else {
                !claim.negated && claim.expected.is_nothing()
            };
            says_empty && is_error_name(&claim.subject)
        });
        let is_unreachable = self
            .run
            .guards
            .iter()
            .any(|guard| guard.condition.is_plain_literal() && guard.condition.truth() == Some(false));
        let mute = self
            .run
            .mute
            .or(is_unreachable.then_some(Mute::Unreachable))
            .or_else(|| claims.iter().map(|claim| self.triviality(claim)).min_by_key(Option::is_some)?);
        let is_static = claims.iter().any(|claim| claim.relation.is_static()) || matcher == "type";
        let guards = self.run.guards.iter().filter(|guard| !is_static && !guard.condition.is_plain_literal());
        // `if (error) assert.ifError(error)` fails just when the bare check does.
        let is_own_failure = |Guard { condition, .. }: &Guard| {
            let present = match condition.parts() {
                [value, nothing] if condition.is_operation("!=") && nothing.is_nothing() => value,
                _ => condition,
            };
            is_error_check && claims.iter().all(|claim| claim.subject.id() == present.id())
        };
        let guards = guards.filter(|guard| !is_own_failure(guard)).cloned().collect();
        let is_self_comparison = claims.iter().any(|claim| self.is_self_comparison(claim));
        let hash = |by: fn(&Term) -> u64| claims.iter().fold(0, |sum, claim| words::mix(sum, claim.hash_by(by)));
        self.run.test.checks.push(Check {
            id: hash(Term::id),
            spelling: hash(Term::spelling),
            matcher: matcher.to_owned(),
            options: None,
            site,
            guards,
            mute: mute.filter(|_| !is_static),
            row: self.run.row.clone(),
            epoch: self.run.test.actions.len(),
            is_implicit: false,
            is_from_hook: self.run.in_hook,
            is_in_callback: self.run.callbacks > 0,
            is_self_comparison,
            is_error_check,
            tables: self.tables,
            is_pending: false,
            atoms: OnceLock::new(),
            claims,
        });
        let last = self.run.test.checks.len() - 1;
        &mut self.run.test.checks[last]
    }

    /// A value that was noted before the test did something else may be another by now.
    fn is_self_comparison(&self, Claim { subject, relation, negated, expected }: &Claim) -> bool {
        let has_acted_since = || {
            let actions = &self.run.test.actions;
            let is_noted = |action: &Action| subject.chain().any(|link| link.value().id() == action.term.id());
            actions.iter().skip_while(|action| !is_noted(action)).skip(1).any(|action| !action.is_named)
        };
        *relation == Relation::Equals
            && !negated
            && subject.value().id() == expected.value().id()
            && subject.chain().any(|link| link.form() == Form::Call)
            && !has_acted_since()
    }

    /// Why a claim holds whatever the code does, if it does.
    fn triviality(&self, claim: &Claim) -> Option<Mute> {
        let Claim { subject, relation, negated, expected } = claim;
        let is_same = subject.value().id() == expected.value().id() && !negated;
        match relation {
            Relation::Equals if is_same && subject.written().is_some() && subject.spelling() == expected.spelling() => {
                Some(Mute::Tautology)
            }
            // Of two names for one counter, one may have noted it earlier.
            Relation::Equals
                if is_same
                    && subject.form() == Form::Name
                    && subject.text() != "#"
                    && (subject.spelling() == expected.spelling() || self.run.test.actions.is_empty()) =>
            {
                Some(Mute::Tautology)
            }
            Relation::Equals
                if *negated
                    && expected.is(Form::Constant, "undefined")
                    && subject.inner().is_some_and(|callee| {
                        subject.form() == Form::Call && self.tables.never_undefined.has(callee.text())
                    }) =>
            {
                Some(Mute::Tautology)
            }
            Relation::AnyOf if expected.truth() == Some(true) => Some(Mute::Tautology),
            Relation::AtLeast if subject.is(Form::Member, "length") && expected.as_number() == Some(0.0) => {
                Some(Mute::Tautology)
            }
            // A tuple with a message in it is never empty.
            Relation::Truthy
                if !negated
                    && subject.written().is_none()
                    && subject.form() == Form::List
                    && !subject.parts().is_empty() =>
            {
                Some(Mute::Tautology)
            }
            Relation::Truthy if !negated && matches!(self.closure(subject), Some(Closure::Function { .. })) => {
                Some(Mute::Tautology)
            }
            _ => None,
        }
    }
}

/// Whether a failure is the last `else` of a chain that only chooses a value, and so says that no case is forgotten.
fn ends_choice(failure: Node) -> bool {
    let is_branch = |node: &Node| node.slot() == Slot::Else;
    let branches = failure.ancestors().take_while(is_branch);
    let chain = branches.enumerate().last().filter(|(depth, _)| *depth > 0).and_then(|(_, second)| second.parent());
    chain.is_some_and(|first| matches!(first.slot(), Slot::Argument | Slot::Value))
}

/// Whether a claim about a literal holds.
fn outcome(claim: &Claim) -> Option<bool> {
    let Claim { subject, relation, negated, expected } = claim;
    let holds = match relation {
        Relation::Truthy => subject.truth().unwrap_or(!subject.parts().is_empty()),
        Relation::Equals if expected.is_plain_literal() => subject.value().id() == expected.id(),
        Relation::Above | Relation::AtLeast => subject.as_number()? >= expected.as_number()?,
        Relation::Below | Relation::AtMost => subject.as_number()? <= expected.as_number()?,
        _ => return None,
    };
    Some(holds != *negated)
}
