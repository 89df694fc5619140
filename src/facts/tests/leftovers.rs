//! Functions that no test in view calls, and that are walked all the same.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::walker::{Closure, Run, Walker};
use super::{Mute, Test, TestKind};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{CONTEXT, Term};
use crate::facts::{Site, words};

impl Walker<'_> {
    /// Walks the functions that the test made and never called.
    pub fn run_leftovers(&mut self, first: usize) {
        for number in first..self.closures.len() {
            let Closure::Function { place, receiver: None, .. } = &self.closures[number] else { continue };
            let node = place.node();
            let is_here = Arc::ptr_eq(node.document, self.document);
            if is_here && !self.run.entered.contains(&number) && !self.run.forced.contains_key(&number) {
                let holder = node.parent().map(Node::kind);
                let in_class = node.parent().and_then(Node::parent).is_some_and(|owner| owner.kind() == Kind::Class);
                let is_named =
                    matches!(holder, Some(Kind::Declare | Kind::Block)) && !in_class && node.decorators().is_empty();
                // One that is mentioned may be called through `bind` or the like.
                let scope = node.ancestors().find(|holder| holder.kind() == Kind::Block).map_or("", Node::text);
                let is_bound =
                    || ["bind", "call", "apply"].iter().any(|way| scope.contains(&format!("{}.{way}(", node.name())));
                // A runner does not call what a test gives back.
                let is_returned = node.slot() == Slot::Body
                    && node
                        .ancestors()
                        .nth(1)
                        .is_some_and(|call| self.tables.calls.of(call.called_name()) == [Effect::Test]);
                self.run.mute = (is_named && !is_bound() || is_returned).then_some(Mute::NeverCalled);
                self.force(&Term::closure(number, 0));
            }
        }
    }

    /// Enters the functions that declare tests for other files to run.
    pub fn shared_suites(&mut self) {
        for number in 0..self.closures.len() {
            let Closure::Function { place, receiver: None, .. } = self.closures[number].clone() else { continue };
            let node = place.node();
            let is_exported = Arc::ptr_eq(node.document, self.document)
                && node.ancestors().take(2).any(|holder| matches!(holder.kind(), Kind::Export | Kind::Assign));
            if is_exported
                && self.declares_tests(node)
                && !self.declared.iter().any(|test| node.bytes().contains(&(test.site.offset as usize)))
            {
                let arguments: Vec<Term> = self
                    .parameters(node)
                    .into_iter()
                    .map(|parameter| Term::name(Self::parameter_name(parameter)))
                    .collect();
                self.enter(&Term::closure(number, 0), &arguments);
            }
        }
    }

    fn declares_tests(&self, function: Node) -> bool {
        let first_name = |call: Node| {
            words::of(call.text_of(Slot::Callee))
                .next()
                .is_some_and(|name| self.tables.calls.of(name).contains(&Effect::Test))
        };
        function.descendants().any(|node| {
            node.kind() == Kind::Call
                && first_name(node)
                && node.all(Slot::Argument).any(|it| it.kind() == Kind::Function)
        })
    }

    /// A helper can lose a check while no test that calls it is in view, so each edited one is walked alone.
    pub fn helpers(&mut self, functions: usize, is_touched: &dyn Fn(&Site) -> bool) {
        let tests: FxHashSet<u32> = self.finished.iter().map(|test| test.site.offset).collect();
        for number in 0..functions {
            let Closure::Function { place, receiver: None, .. } = self.closures[number].clone() else { continue };
            let (node, site) = (place.node(), place.node().site());
            let is_ours = Arc::ptr_eq(node.document, self.document) && !node.name().is_empty();
            if !is_ours || tests.contains(&site.offset) || !is_touched(&site) || self.declares_tests(node) {
                continue;
            }
            let parameters = self.parameters(node).into_iter().enumerate().map(|(index, parameter)| {
                if self.is_context(parameter) {
                    return Term::name(CONTEXT);
                }
                Term::local(Term::name(Self::parameter_name(parameter)), Term::name(&format!("#{index}")), 0)
            });
            let arguments: Vec<Term> = parameters.collect();
            let title = vec![node.name().to_owned()];
            let test =
                Test { kind: TestKind::Helper, title, site, digest: node.digest(), has_body: true, ..Test::default() };
            let first = self.finished.len();
            self.isolated(Run { test, is_test: true, ..Run::default() }, |walker| {
                walker.enter(&Term::closure(number, 0), &arguments);
            });
            self.finished[first..].iter_mut().for_each(|test| test.kind = TestKind::Helper);
        }
    }
}
