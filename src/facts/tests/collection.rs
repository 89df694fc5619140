//! Which tests the runner collects: not those of some suites, and only once those that a wrapper declares.

use super::walker::{Closure, Declared, Walker};
use crate::facts::Site;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, Term};
use crate::facts::words;

impl Walker<'_> {
    /// A test that another file's wrapper declares stands where its body is written.
    pub fn place_of_test(&self, body: Option<&Term>, call: Node) -> Site {
        let is_here = |node: &Node| node.document.path == self.document.path;
        let written = match body.and_then(|body| self.closure(body)) {
            Some(Closure::Function { place, .. }) if !is_here(&call) => place.node().parent(),
            _ => None,
        };
        written.filter(|holder| is_here(holder) && holder.kind() == Kind::Call).unwrap_or(call).site()
    }

    /// A test that one branch skips and the other runs is one test, which runs under a condition.
    pub fn enlist(&mut self, test: Declared) {
        let is_off = |test: &Declared| test.marks.skips.iter().any(|skip| skip.condition.is_none());
        let is_twin = |last: &&mut Declared| {
            let is_same_body = last
                .body
                .as_ref()
                .zip(test.body.as_ref())
                .is_some_and(|(a, b)| a.form() == Form::Closure && a.text() == b.text());
            is_same_body && last.title == test.title && last.row.is_none() && is_off(last) != is_off(&test)
        };
        match self.declared.last_mut().filter(is_twin) {
            Some(last) if is_off(last) => *last = test,
            Some(_) => {}
            None => self.declared.push(test),
        }
    }

    /// Where a runner finds tests by their names, it misses a function or a class whose name is taken away.
    pub fn unbind_tests(&mut self, name: &str, node: Node) {
        let is_collectable = self.tables.test_functions.has(name) || self.tables.test_classes.has(name);
        let is_certain = !self.run.is_test && self.run.guards.is_empty() && self.stack.is_empty();
        if !is_collectable
            || !is_certain
            || !node.document.pack().syntax().indented_blocks
            || self.scopes.get(name).is_none()
        {
            return;
        }
        for test in &mut self.declared {
            let suite = &self.suites[test.suite];
            test.marks.is_uncollected |= test.suite == self.suite && test.title == name
                || suite.parent == Some(self.suite) && suite.title.last().is_some_and(|title| title == name);
        }
    }

    /// Whether a class may be the base of another, in a part of its file that need not be parsed.
    pub fn is_named_again(&self, class: Node) -> bool {
        let is_in = |text: &str| text.matches(class.name()).nth(1).is_some();
        is_in(&class.document.text)
            || self.library.change.read(self.side, &class.document.path).is_some_and(|it| is_in(&it))
    }

    /// A runner that makes the instances of a plain class itself gives up on one with a constructor.
    pub fn has_constructor(&self, class: Node) -> bool {
        let mut members = class.get(Slot::Body).into_iter().flat_map(Node::statements);
        class.get(Slot::Base).is_none()
            && members.any(|member| member.kind() == Kind::Function && self.tables.constructors.has(member.name()))
    }

    /// Whether a method belongs to a type that its file declares, and names nowhere but in the heads of methods.
    pub fn is_of_unused_suite(&mut self, method: Node) -> bool {
        let Some(suite) = words::of(method.text_of(Slot::Receiver)).last() else { return false };
        let key = format!("unused {suite}");
        if let Some(known) = self.scopes.get(&key) {
            return known.truth() == Some(true);
        }
        let text = self.library.change.read(self.side, &method.document.path).unwrap_or_default();
        let head = &method.text()[..method.text().find('(').map_or(0, |open| open + 1)];
        let mentions = text.lines().filter(|line| words::occurs(suite, line) && !line.starts_with(head));
        let is_unused = matches!(mentions.take(2).collect::<Vec<_>>()[..], [only] if words::of(only).nth(1) == Some(suite) && only.starts_with("type "))
            && !self.is_named_nearby(suite, &method.document.path);
        self.scopes.declare(&key, Term::constant(if is_unused { "true" } else { "false" }));
        is_unused
    }

    fn is_named_nearby(&self, name: &str, file: &str) -> bool {
        let changed = self.library.change.files.iter().map(|changed| changed.path().to_owned());
        let mut others = self.library.tests_near(file).into_iter().chain(changed).filter(|other| other != file);
        others.any(|other| self.library.change.read(self.side, &other).is_some_and(|text| words::occurs(name, &text)))
    }
}
