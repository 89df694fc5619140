//! Functions, classes and modules, which in some languages are tests and suites by their names or decorators.

use super::bindings::own;
use super::runners::Declaration;
use super::walker::{Closure, Walker};
use super::{Excuse, Marks, Row, Test, TestKind};
use crate::facts::modules::Target;
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template::KEYWORDS;
use crate::facts::term::{Form, Term};
use crate::facts::words;

/// One run of a test that decorators repeat.
#[derive(Clone, Default)]
struct Case {
    cells: Vec<Term>,
    marks: Marks,
    row: Option<Row>,
}

/// The product of several tables is cut here.
const MAX_CASES: usize = 20_000;

impl Walker<'_> {
    pub fn module(&mut self, root: Node) {
        if self.tables.package_scope {
            let package = self.whole_module("", ".", root);
            self.scopes.add_wildcard(package);
        }
        self.block(&root.statements());
    }

    /// Functions can be called above where they are declared.
    pub fn hoist(&mut self, statements: &[Node]) {
        for statement in
            statements.iter().map(|it| if it.kind() == Kind::Export { it.get(Slot::Value).unwrap_or(*it) } else { *it })
        {
            let is_function = statement.kind() == Kind::Function && statement.get(Slot::Body).is_some();
            if is_function
                && statement.get(Slot::Name).is_some()
                && (self.in_test_code || statement.is_marked_for_tests())
            {
                let function = self.function(statement);
                self.scopes.declare(&Self::declared_name(statement), function);
            } else if statement.kind() == Kind::TypeAlias {
                let fields = statement.get(Slot::Value).map(|declared| self.field_names(declared)).unwrap_or_default();
                let fields = Term::list(fields.iter().map(|field| Term::string(field)).collect());
                self.scopes.declare(&format!("type {}", statement.name()), fields);
            }
        }
    }

    fn declared_name(function: Node) -> String {
        let is_method = function.parent().and_then(Node::parent).is_some_and(|owner| owner.kind() == Kind::Class);
        if is_method || function.get(Slot::Receiver).is_some() {
            own(function.name())
        } else {
            function.name().to_owned()
        }
    }

    pub fn declaration(&mut self, node: Node) {
        match node.kind() {
            Kind::Function => self.declared_function(node),
            Kind::Class if self.in_test_code => {
                let class = self.class(node);
                if self.run.is_test {
                    // A class that a test defines is one of its inputs.
                    let written =
                        node.decorators().into_iter().chain([node]).fold(0, |sum, it| words::mix(sum, it.digest()));
                    self.act(Term::name(&written.to_string()), true);
                }
                if !node.document.pack().syntax().tail_values {
                    self.scopes.declare(node.name(), Term::local(Term::name(node.name()), class, 0));
                }
            }
            Kind::Module => self.declared_module(node),
            Kind::InnerDecorator => {
                let (declaration, _) = self.decorated(&[node]);
                self.current_marks().include(&declaration.marks);
            }
            Kind::TypeAlias if self.tables.type_checks.iter().next().is_some() => {
                let value = self.value_in(node, Slot::Value);
                self.type_checks_in(&value, node);
                self.scopes.declare(node.name(), Term::local(Term::name(node.name()), value, 0));
            }
            _ => {}
        }
    }

    fn declared_function(&mut self, node: Node) {
        let name = node.name();
        if node.get(Slot::Name).is_none() {
            return self.returned = Some(self.function(node));
        }
        if self.run.is_test && node.document.pack().syntax().indented_blocks && !node.decorators().is_empty() {
            // Inside a test, decorators are what is tested: they make the function something else.
            let mut parts: Vec<Term> =
                node.decorators().iter().filter_map(|it| it.first()).map(|it| self.value(it)).collect();
            let function = self.lookup(&Self::declared_name(node));
            parts.push(self.force(&function));
            let decorated = Term::call(Term::name("decorated"), &parts);
            self.act(decorated.clone(), parts.iter().all(|part| !part.chain().any(|link| link.written().is_some())));
            return self.scopes.declare(&Self::declared_name(node), Term::local(Term::name(name), decorated, 0));
        }
        if self.run.is_test || !(self.in_test_code || node.is_marked_for_tests()) {
            return;
        }
        let body = self.function(node);
        if let Some((_, call)) = self.tables.main_function.as_ref().filter(|(main, _)| main == name) {
            // A function that it replaces stays so for the whole package.
            let steps = node.get(Slot::Body).into_iter().flat_map(Node::children);
            let replaces = |step: &Node| step.get(Slot::Value).is_some_and(|it| it.kind() == Kind::Function);
            steps.filter(|step| step.kind() == Kind::Assign && replaces(step)).for_each(|step| _ = self.value(step));
            let passes_on = node.descendants().any(|it| {
                it.called_name() == call
                    || it.slot() == Slot::Argument
                        && it.text() == Self::parameter_name(node.get(Slot::Parameter).unwrap_or(node))
            });
            let skip = self.skip(None, Excuse::None, &[], &node.site()).filter(|_| !passes_on);
            let marks = Marks { skips: skip.into_iter().collect(), ..Marks::default() };
            return self.finished.push(Test {
                kind: TestKind::Link(Vec::new()),
                title: vec![name.to_owned()],
                site: node.site(),
                marks,
                ..Test::default()
            });
        }
        let (mut declaration, cases) = self.decorated(&node.decorators());
        if self.tables.hook_functions.has(name) {
            declaration.kind = Effect::Hook;
        } else if declaration.kind == Effect::Plain && self.tables.test_functions.has(name) && self.is_run_example(node)
        {
            declaration.kind = Effect::Test;
        }
        if !matches!(declaration.kind, Effect::Test | Effect::Hook) {
            return;
        }
        declaration.marks.is_uncollected |= self.is_of_unused_suite(node);
        // A later function of the same name hides this one from the runner.
        let (suite, is_free) = (self.suite, node.get(Slot::Receiver).is_none() && self.run.guards.is_empty());
        if is_free
            && node.document.pack().syntax().indented_blocks
            && self.scopes.get(&format!("test {suite} {name}")).is_some()
        {
            self.declared
                .iter_mut()
                .filter(|earlier| earlier.suite == suite && earlier.title == name)
                .for_each(|earlier| earlier.marks.is_uncollected = true);
        }
        self.scopes.declare(&format!("test {suite} {name}"), body.clone());
        let outer_row = self.run.row.clone();
        for case in cases {
            let mut declaration = declaration.clone();
            declaration.marks.include(&case.marks);
            self.run.row = case.row;
            self.declare_one(declaration, name.to_owned(), Some(body.clone()), case.cells, node);
        }
        self.run.row = outer_row;
    }

    /// What decorators say, and the runs that their tables make.
    fn decorated(&mut self, decorators: &[Node]) -> (Declaration, Vec<Case>) {
        let mut declaration = Declaration::new(Effect::Plain);
        let (mut cases, mut listed): (Vec<Case>, Vec<Case>) = (vec![Case::default()], Vec::new());
        for decorator in decorators {
            let Some(written) = decorator.first() else { continue };
            let (callee, arguments) = match written.kind() {
                Kind::Call => (self.value_in(written, Slot::Callee), self.arguments(written)),
                _ => split_call(&self.value(written)),
            };
            let (callee, arguments) = if arguments.is_empty() {
                split_call(&self.follow(&callee).unwrap_or(callee))
            } else {
                (callee, arguments)
            };
            // `#[case::name(…)]`
            let effects = callee
                .chain()
                .map(|name| self.effects_of(name))
                .find(|effects| !effects.is_empty())
                .unwrap_or(if self.tables.test_attributes.has(callee.text()) { &[Effect::Test] } else { &[] });
            for effect in effects {
                match effect {
                    Effect::Each => cases = self.multiplied(cases, &arguments, *decorator),
                    Effect::Case => {
                        let row = Row { value: Term::list(arguments.clone()), site: decorator.site() };
                        listed.push(Case { cells: arguments.clone(), marks: Marks::default(), row: Some(row) });
                    }
                    Effect::Patch => declaration.marks.mocks.extend(self.patch(&arguments, *decorator)),
                    _ => self.apply(*effect, &arguments, &decorator.site(), &mut declaration),
                }
            }
        }
        (declaration, if listed.is_empty() { cases } else { listed })
    }

    /// Each case so far, once for each row of `parametrize(names, rows)`.
    fn multiplied(&mut self, cases: Vec<Case>, arguments: &[Term], node: Node) -> Vec<Case> {
        let [names, table, ..] = arguments else { return cases };
        let names: Vec<&str> = match names.as_text() {
            Some(text) => text.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
            None => names.parts().iter().map(Term::text).collect(),
        };
        let mut product: Vec<Case> = Vec::new();
        self.each_row(table, node, |walker, _, row| {
            let site = walker.run.row.as_ref().map_or(node.site(), |row| row.site.clone());
            let is_known = walker.run.row.is_some();
            let mut declaration = Declaration::new(Effect::Plain);
            let values: Vec<Term> = match row.inner().filter(|callee| walker.effects_of(callee).contains(&Effect::Case))
            {
                Some(_) => {
                    let marks = row.arguments().last().and_then(|keywords| keywords.field("marks"));
                    marks.into_iter().for_each(|marks| walker.apply_marks(marks, &site, &mut declaration));
                    row.arguments().iter().filter(|cell| !cell.is(Form::Map, KEYWORDS)).cloned().collect()
                }
                None if names.len() == 1 => vec![row],
                None => (0..names.len()).map(|index| row.member(&index.to_string())).collect(),
            };
            for case in cases.iter().take(MAX_CASES.saturating_sub(product.len())) {
                let mut case = case.clone();
                case.cells.extend(names.iter().zip(&values).map(|(name, value)| Term::pair(name, value.clone())));
                case.marks.include(&declaration.marks);
                case.row =
                    is_known.then(|| Row { value: Term::map("", case.cells.clone()), site: site.clone() }).or(case.row);
                product.push(case);
            }
        });
        product
    }

    /// Applies one mark, or a list of them.
    fn apply_marks(&mut self, marks: &Term, site: &crate::facts::Site, declaration: &mut Declaration) {
        for mark in if marks.form() == Form::List { marks.parts() } else { std::slice::from_ref(marks) } {
            let (callee, arguments) = split_call(mark);
            self.effects_of(&callee).iter().for_each(|effect| self.apply(*effect, &arguments, site, declaration));
        }
    }

    /// A variable such as `pytestmark`, which acts on all tests beside it.
    pub fn marks_variable(&mut self, target: Node, value: &Term) {
        let is = |variable: &Option<String>| variable.as_deref() == Some(target.text());
        if is(&self.tables.marks_variable) {
            let mut declaration = Declaration::new(Effect::Plain);
            self.apply_marks(value, &target.parent().unwrap_or(target).site(), &mut declaration);
            self.current_marks().include(&declaration.marks);
        } else if is(&self.tables.collect_variable) && value.truth() == Some(false) {
            self.current_marks().is_uncollected = true;
        }
    }

    /// Marks that a comment puts on the whole file.
    pub fn file_marks(&mut self, root: Node) {
        let above_code = root.document.comments_in(0..root.first().map_or(0, |first| first.bytes().start));
        let text_of = |comment: &std::ops::Range<usize>| &root.document.text[comment.clone()];
        // Later ones repeat the first in an older notation.
        if let Some(comment) = above_code.iter().find(|comment| self.tables.build_constraint.matches(text_of(comment)))
        {
            let constraint = text_of(comment).split_once("build ").map_or("", |(_, constraint)| constraint.trim());
            let condition = (constraint != "ignore").then(|| Term::name(constraint));
            let skip = self.skip(condition, Excuse::None, &[], &root.document.site(comment.clone()));
            self.current_marks().skips.extend(skip);
        }
    }

    pub fn class(&mut self, node: Node) -> Term {
        let bases: Vec<Term> = node.all(Slot::Base).map(|base| self.value(base)).collect();
        let bases: Vec<Term> = bases.into_iter().map(|base| self.follow(&base).unwrap_or(base)).collect();
        let (mut declaration, _) = self.decorated(&node.decorators());
        let is_test_class = |name: &str| self.tables.test_classes.has(name);
        let is_collected = is_test_class(node.name()) || node.all(Slot::Base).any(|base| base.text().contains("Test"));
        declaration.marks.is_uncollected =
            !is_collected && !self.is_named_again(node) || is_collected && self.has_constructor(node);
        let scope = self.scoped(Some(self.scopes.current), |walker| {
            let scope = walker.scopes.current;
            for base in &bases {
                if let Some(Closure::Object { scope: inherited, .. }) = walker.closure(base) {
                    walker.scopes.inherit(scope, *inherited);
                }
            }
            let members = node.get(Slot::Body).map(Node::statements).unwrap_or_default();
            let (fields, statements): (Vec<Node>, Vec<Node>) =
                members.into_iter().partition(|member| member.kind() == Kind::Field);
            for field in fields.into_iter().filter(|field| field.get(Slot::Value).is_some()) {
                let value = walker.value_in(field, Slot::Value);
                walker.scopes.declare(&own(field.name()), value);
            }
            walker.in_suite(node.name().to_owned(), declaration.marks, |walker| _ = walker.block(&statements));
            scope
        });
        let name = Term::name(node.name());
        self.add_closure(Closure::Object { scope, outside: name.clone() }, name.id())
    }

    fn declared_module(&mut self, node: Node) {
        let is_for_tests = self.in_test_code || node.is_marked_for_tests();
        let (declaration, _) = self.decorated(&node.decorators());
        let Some(body) = node.get(Slot::Body) else {
            let module = self.whole_module(node.name(), node.name(), node);
            self.scopes.declare(node.name(), module);
            if let (true, Target::Files(files)) =
                (is_for_tests, self.library.modules(self.side).resolve(&node.document.path, node.name()))
            {
                let title = vec![node.name().to_owned()];
                self.finished.push(Test {
                    kind: TestKind::Link(files),
                    title,
                    site: node.site(),
                    marks: declaration.marks,
                    ..Test::default()
                });
            }
            return;
        };
        let outer = std::mem::replace(&mut self.in_test_code, is_for_tests);
        self.scoped(Some(self.scopes.current), |walker| {
            walker.in_suite(node.name().to_owned(), declaration.marks, |walker| _ = walker.block(&body.statements()));
        });
        self.in_test_code = outer;
    }
}

/// A call's callee and arguments. Anything else is a callee with none.
fn split_call(term: &Term) -> (Term, Vec<Term>) {
    match term.form() {
        Form::Call => (term.parts()[0].clone(), term.arguments().to_vec()),
        _ => (term.clone(), Vec::new()),
    }
}
