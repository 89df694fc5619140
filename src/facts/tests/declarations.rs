//! Functions, classes and modules, which in some languages are tests and suites by their names or decorators.

use super::bindings::own;
use super::walker::{Closure, Walker};
use super::{Excuse, Marks, Test, TestKind};
use crate::facts::modules::Target;
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::Term;
use crate::facts::words;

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
                if node.all(Slot::Base).all(|base| base.text() != node.name()) {
                    self.unbind_tests(node.name(), node);
                }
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
