//! Macros that make tests, and the tests and checks that stand in a macro's definition.

use std::ops::Range;
use std::sync::Arc;

use super::runners::Declaration;
use super::walker::{Run, Walker};
use super::{Marks, Test, TestKind};
use crate::change::Side;
use crate::facts::pack::Effect;
use crate::facts::syntax::{Document, Kind, Node, Slot};
use crate::facts::term::{Form, Term};
use crate::facts::{Site, words};

impl Walker<'_> {
    /// A macro that is given a name, among tests, makes a test of that name.
    pub fn macro_test(&mut self, call: Node, arguments: &[Term]) -> bool {
        let is_possible = !self.run.is_test && call.document.pack().syntax().tail_values;
        let Some((_, inside)) = is_possible.then(|| call.text().split_once("!(")).flatten() else {
            return false;
        };
        let name = inside.split(',').next().unwrap_or("").trim();
        if !inside.contains(',')
            || words::of(name).next() != Some(name)
            || call.parent().is_none_or(|holder| holder.kind() != Kind::Block)
        {
            return false;
        }
        let tokens = call.all(Slot::Argument).filter(|it| it.kind() == Kind::Tokens).flat_map(Node::children).skip(1);
        let written: Vec<Term> =
            tokens.map(|token| self.value(token)).chain(arguments.iter().skip(1).cloned()).collect();
        let body = arguments.iter().find(|it| it.form() == Form::Closure).cloned();
        let body = body.unwrap_or_else(|| Term::call(Term::name(call.called_name()), &written));
        self.declare_one(Declaration::new(Effect::Test), name.to_owned(), Some(body), Vec::new(), call);
        true
    }

    pub fn names_macro(&self, name: Node) -> bool {
        self.tables.macro_definition.is_some()
            && name.slot() == Slot::Callee
            && (name.document.text[name.bytes().end..].starts_with('!')
                || name.ancestors().nth(1).is_some_and(|holder| holder.kind() == Kind::Decorator))
    }

    /// Declares the tests in a call such as `proptest! { #[test] fn … }`. False if it is no such call.
    pub fn macro_items(&mut self, call: Node) -> bool {
        let is_possible = !self.run.is_test && self.tables.macro_definition.is_some() && call.text().ends_with('}');
        let open = is_possible.then(|| call.text().find('{').filter(|_| call.text().contains("#[test"))).flatten();
        let items = open.and_then(|open| parsed(call.document, call.bytes().start + open..call.bytes().end));
        items.map(|items| self.block(&items.root().statements())).is_some()
    }

    /// Walks the blocks of code that a macro in a test is given, where they hold checks.
    pub fn macro_blocks(&mut self, holder: Node) {
        for tokens in holder.children().filter(|it| it.kind() == Kind::Tokens && it.text().contains("assert")) {
            let is_block = tokens.text().starts_with('{') && self.has_steps();
            match is_block.then(|| parsed(tokens.document, tokens.bytes())).flatten().filter(|code| !code.has_errors) {
                Some(code) => {
                    _ = self.scoped(Some(self.scopes.current), |walker| walker.block(&code.root().statements()))
                }
                None => self.macro_blocks(tokens),
            }
        }
    }

    /// Walks each edited rule of a macro as if it stood there once.
    pub fn macro_rules(&mut self, is_touched: &dyn Fn(&Site) -> bool) {
        let Some(keyword) = self.tables.macro_definition.as_deref().filter(|it| self.document.text.contains(it)) else {
            return;
        };
        let root = self.document.root();
        for definition in root.descendants().filter(|it| it.kind() == Kind::Other && it.text().starts_with(keyword)) {
            let is_test_code = self.in_test_code || definition.ancestors().any(Node::is_marked_for_tests);
            let name = words::of(definition.text()).nth(1).unwrap_or("");
            // A macro that goes is judged by its calls, where those are expanded.
            let is_retired = || {
                let after = self.library.change.read(Side::After, &self.document.path).unwrap_or_default();
                matches!(self.macros.get(name), Some(Some(_))) && !after.contains(&format!("{name}!"))
            };
            let is_judged = is_test_code && is_touched(&definition.site()) && !is_retired();
            let rules = definition.children().filter(|_| is_judged);
            for body in rules.filter_map(|rule| rule.children().last()).filter(|body| body.kind() == Kind::Tokens) {
                self.macro_rule(name, body);
            }
        }
    }

    fn macro_rule(&mut self, name: &str, body: Node) {
        let Some(rule) = parsed(body.document, body.bytes()) else { return };
        let (statements, outer) = (rule.root().statements(), std::mem::replace(&mut self.in_test_code, true));
        if rule.root().children().any(|item| item.kind() == Kind::Function) {
            self.scoped(Some(0), |walker| {
                walker.in_suite(format!("{name}!"), Marks::default(), |walker| _ = walker.block(&statements))
            });
            std::mem::take(&mut self.declared).into_iter().for_each(|declared| self.run_declared(declared));
        } else {
            let (title, site, digest) = (vec![format!("{name}!")], body.site(), rule.root().digest());
            let test = Test { kind: TestKind::Helper, title, site, digest, has_body: true, ..Test::default() };
            self.isolated(Run { test, is_test: true, ..Run::default() }, |walker| {
                walker.scoped(Some(0), |walker| walker.block(&statements));
            });
        }
        self.in_test_code = outer;
    }
}

/// What stands between a pair of brackets, as code. It keeps its lines, so that findings point to it.
pub fn parsed(document: &Document, brackets: Range<usize>) -> Option<Arc<Document>> {
    let inside = document.text.get(brackets.start + 1..brackets.end.saturating_sub(1))?;
    let code = "\n".repeat(document.line_of(brackets.start) as usize - 1) + &as_plain_code(inside);
    Document::parse(&document.path, &Arc::from(code), document.grammar).ok()
}

/// A rule's body with each `$name` as a plain name, and each `$(…)*` repeated once.
fn as_plain_code(body: &str) -> String {
    let mut code: Vec<u8> = body.as_bytes().to_vec();
    // For each open bracket, whether it starts a repetition.
    let mut open: Vec<bool> = Vec::new();
    for at in 0..code.len() {
        match code[at] {
            b'$' if code.get(at + 1) == Some(&b'(') => {
                code[at..at + 2].fill(b' ');
                open.push(true);
            }
            b'$' => code[at] = b'_',
            b'(' => open.push(false),
            b')' if open.pop() == Some(true) => {
                let operator = code[at..].iter().take(3).position(|byte| b"*+?".contains(byte)).unwrap_or(0);
                code[at..=at + operator]
                    .iter_mut()
                    .filter(|byte| byte.is_ascii_punctuation() && **byte != b';')
                    .for_each(|byte| *byte = b' ');
            }
            _ => {}
        }
    }
    String::from_utf8(code).unwrap_or_default()
}
