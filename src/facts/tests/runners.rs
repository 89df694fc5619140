//! Calls to the test runner, which declare tests, suites and hooks.

use super::imports::SOURCE;
use super::walker::{Closure, Declared, Run, Suite, Walker};
use super::{Excuse, Marks, Row, Skip, Test};
use crate::facts::Site;
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{ARGUMENT, CONTEXT, Form, Term};

/// What a callee such as `it.skip.each(rows)` declares.
#[derive(Clone)]
pub struct Declaration {
    /// `Test`, `Suite` or `Hook`; any other makes the call a mark on the tests around it.
    pub kind: Effect,
    pub marks: Marks,
    pub table: Option<Term>,
}

impl Declaration {
    pub fn new(kind: Effect) -> Self {
        Self { kind, marks: Marks::default(), table: None }
    }
}

impl Walker<'_> {
    /// Handles a call that declares a test, a suite or a hook, or that marks the current ones.
    pub fn runner_call(&mut self, callee: &Term, arguments: &[Term], node: Node) -> bool {
        let is_outermost = node.slot() != Slot::Callee && node.slot() != Slot::Object;
        // A function that is named first is handed the functions after it.
        let named = (arguments.iter().zip(node.all(Slot::Argument)))
            .find(|(argument, _)| matches!(self.closure(argument), Some(Closure::Function { .. })))
            .filter(|(_, written)| {
                written.kind() == Kind::Name && written.previous().is_some_and(|it| it.slot() == Slot::Argument)
            })
            .map(|(argument, _)| argument);
        let body = named
            .or_else(|| arguments.iter().rev().find(|argument| argument.form() == Form::Closure))
            .or_else(|| arguments.first()?.field("fn"));
        let has_title = arguments.first().is_some_and(|first| first.form() != Form::Closure);
        let looks_like_test = !self.run.is_test && is_outermost && has_title && body.is_some();
        let site = node.document.site(node.bytes().start..node.get(Slot::Argument).unwrap_or(node).bytes().start + 1);
        let effects = callee.dotted().map_or(&[][..], |name| self.tables.calls.of(&name));
        let is_statement_mark = !(has_title && body.is_some())
            && (self.run.is_test
                || arguments.first().is_none_or(|first| first.form() != Form::Text)
                || !callee.chain().any(|link| self.tables.calls.of(link.text()).contains(&Effect::Test)));
        let is_value = matches!(node.slot(), Slot::Value | Slot::Argument)
            || node.parent().is_some_and(|holder| matches!(holder.kind(), Kind::List | Kind::Decorator));
        if is_outermost
            && is_statement_mark
            && (!is_value || effects == [Effect::Requires])
            && effects.first().is_some_and(is_mark)
        {
            self.mark_current(effects, arguments, &site);
            return true;
        }
        if let ([Effect::Each], Some(body)) = (effects, body) {
            self.entries(body, arguments, node);
            return true;
        }
        if is_value && body.is_none() && effects == [Effect::Suite] {
            // uvu's `suite('name')` gives a runner.
            return false;
        }
        if let Some(declared) = self.trailing_limit(callee, node) {
            let effect = self.tables.modifiers.of(callee.text());
            let mut declaration = Declaration::new(Effect::Plain);
            effect.iter().for_each(|effect| self.apply(*effect, arguments, &site, &mut declaration));
            self.declared[declared].marks.include(&declaration.marks);
            return true;
        }
        let takes_arguments =
            callee.form() == Form::Member && self.tables.modifiers.of(callee.text()).iter().any(takes_arguments);
        // A wrapper that only hands its arguments on declares nothing until it is called.
        let only_forwards = self.run.callbacks > 0 && matches!(arguments, [only] if only.is_spread());
        if only_forwards
            || takes_arguments && !(has_title && body.is_some() && is_outermost)
            || self.run.is_test && body.is_none()
        {
            return false;
        }
        let Some(mut declaration) = self.runner(callee, &site, looks_like_test, 0) else { return false };
        declaration.marks.is_uncollected |= self.is_nested_in_vain(callee, node);
        for options in arguments.iter().filter(|argument| argument.form() == Form::Map) {
            self.apply(Effect::Configure, std::slice::from_ref(options), &site, &mut declaration);
        }
        if let Some(timeout) = arguments.last().filter(|last| arguments.len() > 1 && last.form() == Form::Number) {
            let at = node.all(Slot::Argument).last().map_or(site.clone(), Node::site);
            self.apply(Effect::Timeout, std::slice::from_ref(timeout), &at, &mut declaration);
        }
        // A function that is imported, or made by a call, is a body too.
        let body = body.or_else(|| {
            arguments
                .iter()
                .skip(1)
                .find(|it| matches!(it.form(), Form::Import | Form::Name | Form::Call | Form::Member))
        });
        let title = arguments.first().map(|first| first.field("name").unwrap_or(first));
        // Arguments after the body are handed to it, behind its context.
        let given = arguments.iter().skip_while(|argument| Some(argument.id()) != body.map(Term::id)).skip(1);
        let cells: Vec<Term> = std::iter::once(Term::name(CONTEXT)).chain(given.cloned()).collect();
        let takes_them = body.is_some_and(|body| {
            body.written().is_some()
                || named.is_some()
                || body.form() == Form::Import
                || node.all(Slot::Argument).all(|it| it.kind() != Kind::Function)
        });
        if takes_them && cells.len() > 1 && declaration.table.is_none() {
            declaration.marks.limits.clear();
            let title = if has_title { title_of(title) } else { title_of(cells.get(1)) };
            self.declare_one(declaration, title, body.cloned(), cells, node);
        } else {
            self.declare(declaration, title, body.cloned(), node);
        }
        true
    }

    /// Whether a test stands right in another, under a runner that does not look there.
    fn is_nested_in_vain(&self, callee: &Term, call: Node) -> bool {
        let is_flat = |name: &str| self.tables.flat_runners.has(name);
        let outer = || call.ancestors().find(|holder| holder.kind() == Kind::Function).and_then(Node::parent);
        self.run.is_test
            && callee.form() == Form::Name
            && is_flat(callee.text())
            && outer().is_some_and(|outer| is_flat(outer.text_of(Slot::Callee)))
    }

    /// The test that `it(…).timeout(n)` applies to.
    fn trailing_limit(&self, callee: &Term, node: Node) -> Option<usize> {
        let last = self.declared.len().checked_sub(1)?;
        let is_limit = matches!(self.tables.modifiers.of(callee.text()), [Effect::Timeout | Effect::Retry]);
        (is_limit && callee.form() == Form::Member && self.declared[last].site.offset as usize == node.bytes().start)
            .then_some(last)
    }

    /// Reads a callee back to the runner, through aliases, imports, `extend` and conditions.
    fn runner(&mut self, callee: &Term, site: &Site, looks_like_test: bool, depth: usize) -> Option<Declaration> {
        if depth > 16 {
            return None;
        }
        let name = callee.written().unwrap_or(callee).text();
        let is_own = |own: &String| own == name || own.contains('.') && callee.dotted().as_ref() == Some(own);
        if self.library.config.tests.functions.iter().any(is_own) {
            return Some(Declaration::new(Effect::Test));
        }
        if callee.form() == Form::Import {
            let is_known = self.tables.calls.of(callee.text()).first().is_some_and(is_declaring);
            match (is_known || looks_like_test).then(|| self.follow_anywhere(callee)).flatten() {
                // A test framework's own tests import it from its source.
                Some(found) if is_known && looks_like_test && found.is(Form::Name, SOURCE) => {}
                Some(found) => return self.runner(&found, site, false, depth + 1),
                None if !is_known && looks_like_test && depth > 0 => return Some(Declaration::new(Effect::Test)),
                None => {}
            }
        }
        let effects = callee.dotted().map_or(&[][..], |name| self.tables.calls.of(&name));
        if let Some(kind) = effects.first().filter(|effect| is_declaring(effect)) {
            let mut declaration = Declaration::new(*kind);
            effects[1..].iter().for_each(|effect| self.apply(*effect, &[], site, &mut declaration));
            return Some(declaration);
        }
        if let (true, [condition, then, otherwise]) = (callee.is_operation("?:"), callee.parts()) {
            let [then, otherwise] = [then, otherwise].map(|branch| self.runner(branch, site, false, depth + 1));
            let skips =
                |branch: &Option<Declaration>| branch.as_ref().is_none_or(|branch| !branch.marks.skips.is_empty());
            let (skips_then, skips_otherwise) = (skips(&then), skips(&otherwise));
            let mut declaration = if skips_then { otherwise.or(then) } else { then }?;
            if skips_then != skips_otherwise {
                self.apply(
                    if skips_then { Effect::SkipIf } else { Effect::RunIf },
                    std::slice::from_ref(condition),
                    site,
                    &mut declaration,
                );
            }
            return Some(declaration);
        }
        let (link, arguments) =
            if callee.form() == Form::Call { (&callee.parts()[0], callee.arguments()) } else { (callee, &[][..]) };
        let modifiers = self.tables.modifiers.of(link.text());
        let makes_runner = callee.form() == Form::Call && self.effects_of(link) == [Effect::Suite];
        if link.form() != Form::Member || modifiers.is_empty() || makes_runner {
            // `mergeTests(a, b)`
            let merges =
                callee.form() == Form::Call && matches!(self.effects_of(link), [Effect::Plain | Effect::Suite]);
            return merges.then(|| Declaration::new(Effect::Test));
        }
        // tap's `skip('title', body)` is a test of its own.
        let is_on_context = looks_like_test && link.parts()[0].is(Form::Name, CONTEXT);
        let mut declaration = match is_on_context {
            true => Declaration::new(Effect::Test),
            false => self.runner(&link.parts()[0], site, looks_like_test, depth + 1)?,
        };
        modifiers.iter().for_each(|effect| self.apply(*effect, arguments, site, &mut declaration));
        Some(declaration)
    }

    /// Whether a field that a suite is handed, as in `(target, { it }) =>`, is a runner that cannot be followed.
    pub fn is_handed_runner(&self, name: &str, value: &Term) -> bool {
        let is_opaque = value.inner().is_some_and(|inner| match value.form() {
            Form::Member => inner.is_operation(ARGUMENT),
            _ => self.tables.modifiers.of(inner.text()).is_empty(),
        });
        !self.run.is_test
            && is_opaque
            && (self.tables.calls.of(name).first().is_some_and(is_declaring) || self.tables.expect.has(name))
    }

    fn declare(&mut self, declaration: Declaration, title: Option<&Term>, body: Option<Term>, node: Node) {
        let Some(table) = declaration.table.clone() else {
            return self.declare_one(declaration, title_of(title), body, Vec::new(), node);
        };
        self.each_row(&table, node, |walker, _, row| {
            let spreads = row.form() == Form::List && !node.text_of(Slot::Callee).contains(".for");
            let unknown = || (0..8).map(|index| row.member(&index.to_string())).collect();
            let cells = if spreads {
                row.parts().to_vec()
            } else if row.is(Form::Member, "*") {
                unknown()
            } else {
                vec![row]
            };
            walker.declare_one(declaration.clone(), title_of(title), body.clone(), cells, node);
        });
    }

    pub fn declare_one(
        &mut self,
        declaration: Declaration,
        title: String,
        body: Option<Term>,
        cells: Vec<Term>,
        node: Node,
    ) {
        let Declaration { kind, mut marks, .. } = declaration;
        let row: Option<Row> = self.run.row.clone();
        if !self.run.is_test {
            let guards = self.run.guards.iter().map(|guard| (guard.condition.negated(), &guard.site));
            marks
                .skips
                .extend(guards.filter_map(|(condition, site)| self.skip(Some(condition), Excuse::None, &[], site)));
        }
        if body.is_none() && marks.skips.is_empty() {
            marks.skips.push(Skip { site: node.site(), condition: None, excuse: Excuse::Todo });
        }
        match (kind, self.run.is_test) {
            (Effect::Hook, false) => self.suites[self.suite].hooks.extend(body),
            (Effect::Hook, true) => body.iter().for_each(|body| _ = self.enter_test(body, &[])),
            (Effect::Suite, false) => {
                self.in_suite(title, marks, |walker| body.iter().for_each(|body| _ = walker.enter_test(body, &cells)))
            }
            (_, false) => {
                let site = self.place_of_test(body.as_ref(), node);
                self.enlist(Declared { suite: self.suite, title, site, marks, body, row, cells, variant: 0 })
            }
            (_, true) => self.subtest(title, marks, body, &cells, node),
        }
    }

    pub fn in_suite(&mut self, title: String, marks: Marks, walk: impl FnOnce(&mut Self)) {
        let title = self.suites[self.suite].title.iter().cloned().chain([title]).collect();
        self.suites.push(Suite {
            parent: Some(self.suite),
            title,
            marks,
            row: self.run.row.clone(),
            ..Suite::default()
        });
        let outer = std::mem::replace(&mut self.suite, self.suites.len() - 1);
        let guards = std::mem::take(&mut self.run.guards);
        let (first_action, twins) = (self.run.test.actions.len(), std::mem::take(&mut self.run.twins));
        walk(self);
        self.close_suite(first_action);
        (self.run.guards, self.run.twins) = (guards, twins);
        self.suite = outer;
    }

    /// A test within a test starts from what its parent has done so far.
    fn subtest(&mut self, title: String, mut marks: Marks, body: Option<Term>, cells: &[Term], node: Node) {
        let parent = &mut self.run.test;
        parent.has_subtests = true;
        marks.include(&parent.marks);
        let title = parent.title.iter().cloned().chain([title]).collect();
        let recent = parent.actions[parent.actions.len().saturating_sub(32)..].to_vec();
        let row = self.run.row.clone().or_else(|| parent.row.clone());
        let test = Test { title, site: node.site(), row, marks, actions: recent, ..Test::default() };
        let run = Run {
            test,
            is_test: true,
            guards: self.run.guards.clone(),
            twins: self.run.twins.clone(),
            ..Run::default()
        };
        let (steps, first_closure) = (self.steps, self.closures.len());
        self.isolated(run, |walker| walker.test_body(body.as_ref(), cells));
        self.steps = steps;
        // Its functions are no leftovers of the parent.
        self.run.entered.extend(first_closure..self.closures.len());
        self.run.entered.extend(body.and_then(|body| body.text().parse::<usize>().ok()));
    }
}

fn is_declaring(effect: &Effect) -> bool {
    matches!(effect, Effect::Test | Effect::Suite | Effect::Hook)
}

fn is_mark(effect: &Effect) -> bool {
    use Effect::*;
    matches!(effect, Skip | SkipIf | Requires | Todo | Configure | Timeout | Retry)
}

/// Whether a modifier is called for a new runner, and not to declare a test.
fn takes_arguments(effect: &Effect) -> bool {
    matches!(effect, Effect::Each | Effect::SkipIf | Effect::RunIf | Effect::Conditional | Effect::Plain)
}

fn title_of(title: Option<&Term>) -> String {
    match title {
        Some(title) if title.form() == Form::Closure || title.is(Form::Name, CONTEXT) => String::new(),
        Some(title) if title.form() == Form::Text => title.text().to_owned(),
        _ => title
            .iter()
            .flat_map(|title| title.leaves())
            .map(|leaf| leaf.text().trim())
            .take(12)
            .collect::<Vec<_>>()
            .join(" "),
    }
}

/// Whether a node is the template of a tagged template.
pub fn is_tagged(node: Node) -> bool {
    let follows_tag = |call: Node| call.kind() == Kind::Call && call.bytes().end == node.bytes().end;
    node.slot() == Slot::Argument && node.parent().is_some_and(follows_tag)
}
