//! Macros that make tests, and the tests and checks that stand in a macro's definition.

use std::sync::Arc;

use super::runners::Declaration;
use super::walker::{Run, Walker};
use super::{Marks, Test, TestKind};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Document, Kind, Node, Slot};
use crate::facts::term::{Form, Term};
use crate::facts::{Site, words};

impl Walker<'_> {
    /// A macro that is given a name, among tests, makes a test of that name.
    pub fn macro_test(&mut self, call: Node, arguments: &[Term]) -> bool {
        let Some((_, inside)) =
            call.text().split_once("!(").filter(|_| !self.run.is_test && call.document.pack().syntax().tail_values)
        else {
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

    /// Walks each edited rule of a macro as if it stood there once.
    pub fn macro_rules(&mut self, is_touched: &dyn Fn(&Site) -> bool) {
        let Some(keyword) = self.tables.macro_definition.as_deref().filter(|it| self.document.text.contains(it)) else {
            return;
        };
        let root = self.document.root();
        for definition in root.descendants().filter(|it| it.kind() == Kind::Other && it.text().starts_with(keyword)) {
            let is_test_code = self.in_test_code || definition.ancestors().any(Node::is_marked_for_tests);
            let name = words::of(definition.text()).nth(1).unwrap_or("");
            let rules = definition.children().filter(|_| is_test_code && is_touched(&definition.site()));
            for body in rules.filter_map(|rule| rule.children().last()).filter(|body| body.kind() == Kind::Tokens) {
                self.macro_rule(name, body);
            }
        }
    }

    fn macro_rule(&mut self, name: &str, body: Node) {
        let Some(inside) = body.text().get(1..body.text().len().saturating_sub(1)) else { return };
        // It keeps its lines and its offsets, so that findings point into the definition.
        let above = &self.document.text[..=body.bytes().start];
        let blank: String = above.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        let code: Arc<str> = Arc::from(blank + &as_plain_code(inside));
        let Ok(rule) = Document::parse(&self.document.path, &code, self.document.grammar) else { return };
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

/// A rule's body with each `$name` as a plain name, and each `$(…)*` repeated once. Its length is kept.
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
