//! Calls to a macro of the file's own, read as the code that they stand for.

use std::sync::Arc;

use super::macros::parsed;
use super::walker::Walker;
use crate::facts::syntax::{Document, Kind, Node, Slot};
use crate::facts::term::Term;
use crate::facts::words;

/// A macro with one rule, which takes a fixed list of arguments.
pub struct Macro {
    /// As the body names them.
    parameters: Vec<String>,
    body: Arc<Document>,
}

impl Walker<'_> {
    /// Walks the body of a plain macro that checks something. False for any other call.
    pub fn expand(&mut self, call: Node) -> bool {
        let Some(name) = call.get(Slot::Callee).filter(|name| name.kind() == Kind::Name && self.names_macro(*name))
        else {
            return false;
        };
        let is_statement = call.parent().is_some_and(|holder| holder.kind() == Kind::Block);
        let Some(known) = (is_statement && self.has_steps()).then(|| self.plain_macro(name.text())).flatten() else {
            return false;
        };
        let inside = call.text().get(name.text().len() + 2..call.text().len() - 1).unwrap_or("");
        let code = format!("f({inside});");
        let Ok(given) = Document::parse(&call.document.path, &Arc::from(code), call.document.grammar) else {
            return false;
        };
        let arguments: Vec<Node> = given.root().first().into_iter().flat_map(|it| it.all(Slot::Argument)).collect();
        let has_closure = arguments.iter().flat_map(|it| it.descendants()).any(|it| it.kind() == Kind::Function);
        if given.has_errors || has_closure || arguments.len() != known.parameters.len() {
            return false;
        }
        let test = known.body.root().children().find(|item| item.kind() == Kind::Function);
        if test.is_some() == self.run.is_test {
            return false;
        }
        let values: Vec<Term> = arguments.iter().map(|argument| self.value(*argument)).collect();
        let (first_check, first_test) = (self.run.test.checks.len(), self.declared.len());
        // A macro that calls itself is not followed again.
        self.macros.insert(name.text().to_owned(), None);
        self.scoped(Some(self.scopes.current), |walker| {
            known.parameters.iter().zip(values).for_each(|(name, value)| walker.scopes.declare(name, value));
            walker.block(&known.body.root().statements());
        });
        self.run.test.checks[first_check..].iter_mut().for_each(|check| check.site = call.site());
        for test in &mut self.declared[first_test..] {
            let named = known.parameters.iter().position(|name| *name == test.title);
            test.title = named.map_or(test.title.clone(), |at| arguments[at].text().to_owned());
            (test.site, test.variant) = (call.site(), words::digest(inside));
        }
        self.macros.insert(name.text().to_owned(), Some(known));
        true
    }

    fn plain_macro(&mut self, name: &str) -> Option<Arc<Macro>> {
        if let Some(known) = self.macros.get(name) {
            return known.clone();
        }
        let found = self.definition(name).map(Arc::new);
        self.macros.insert(name.to_owned(), found.clone());
        found
    }

    fn definition(&self, name: &str) -> Option<Macro> {
        let head = format!("{} {name} ", self.tables.macro_definition.as_ref()?);
        let start = self.document.text.find(&head).filter(|at| !self.document.text[at + 1..].contains(&head))?;
        let definition = self.document.node_from(start).filter(|it| it.text().starts_with(&head))?;
        let [_, rule] = definition.children().collect::<Vec<_>>()[..] else { return None };
        let body =
            rule.children().last().filter(|body| body.kind() == Kind::Tokens && body.text().contains("assert"))?;
        let (pattern, _) = rule.text().split_once("=>")?;
        let declared = pattern.trim().trim_end_matches("$(,)?)").trim_matches(['(', ')']).split(',');
        let parameter = |written: &str| {
            let (name, kind) = written.trim().strip_prefix('$')?.split_once(':')?;
            let is_plain = |word: &str| words::of(word).next() == Some(word);
            (is_plain(name) && ["expr", "ident", "literal"].contains(&kind.trim())).then(|| format!("_{name}"))
        };
        let parameters = declared.filter(|written| !written.trim().is_empty()).map(parameter).collect::<Option<_>>()?;
        Some(Macro { parameters, body: parsed(self.document, body.bytes()).filter(|code| !code.has_errors)? })
    }
}
