//! Imports and exports, and following a name into the test code of another file.

use super::Mock;
use super::walker::{Suite, Walker};
use crate::facts::modules::Target;
use crate::facts::pack::Effect;
use crate::facts::roles::Role;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{CONTEXT, Form, Origin, Term, WHOLE_MODULE};
use crate::facts::{literal, words};

/// What a name resolves to when it is part of the code under test.
pub const SOURCE: &str = "source";
/// Re-exports are followed this far.
const MAX_HOPS: usize = 6;

impl Walker<'_> {
    /// The term for a dotted name from the packs.
    pub fn library_root(root: &str) -> Term {
        let mut names = root.split('.');
        let first = Term::name(names.next().unwrap_or(""));
        names.fold(first, |owner, name| owner.member(name))
    }

    pub fn whole_module(&self, name: &str, module: &str, node: Node) -> Term {
        let origin = Origin { module, from: &node.document.path, export: WHOLE_MODULE };
        self.tables.libraries.of(module).map_or_else(|| Term::import(name, origin), Self::library_root)
    }

    pub fn import_or_export(&mut self, node: Node) {
        if let Some(declared) = node.get(Slot::Value) {
            if node.text().starts_with("export default") {
                let value = self.value(declared);
                self.scopes.declare("default", value);
            }
            return node
                .all(Slot::Value)
                .filter(|it| it.get(Slot::Name).is_some() || it.kind() == Kind::Declare)
                .for_each(|it| _ = self.statement(it));
        }
        let module = node.get(Slot::Source).map_or("".into(), |source| literal::string(source.text()));
        // An attribute can swap an import for its mock.
        for attribute in node.decorators().into_iter().filter(|it| {
            it.first().is_some_and(|call| self.tables.calls.of(call.called_name()).contains(&Effect::Patch))
        }) {
            let names = words::of(node.text()).last().map(str::to_owned).into_iter().collect();
            self.current_marks().mocks.push(Mock {
                site: attribute.site(),
                files: Vec::new(),
                owner: String::new(),
                names,
            });
        }
        let names: Vec<Node> = node.children().filter(|child| child.slot() != Slot::Source).collect();
        match &self.tables.module_separator {
            Some(separator) => names.into_iter().for_each(|name| self.import_path(&module, separator, name)),
            None if names.is_empty() && node.kind() == Kind::Export => {
                let whole = self.whole_module("", &module, node);
                self.scopes.add_wildcard(whole);
            }
            None if names.is_empty() && self.tables.package_scope => {
                let name = module
                    .rsplit('/')
                    .find(|part| !part.trim_start_matches('v').bytes().all(|byte| byte.is_ascii_digit()))
                    .unwrap_or("");
                self.scopes.declare(name, self.whole_module(name, &module, node));
            }
            None => names.into_iter().for_each(|name| self.import_names(&module, name)),
        }
    }

    /// The names in `import a, { b as c } from 'm'`.
    fn import_names(&mut self, module: &str, node: Node) {
        let (export, local) = match node.kind() {
            Kind::ImportList => return node.children().for_each(|name| self.import_names(module, name)),
            Kind::Alias => (node.text_of(Slot::Name), node.get(Slot::Alias).or(node.get(Slot::Name))),
            Kind::Wildcard => (WHOLE_MODULE, node.first()),
            _ if node.slot() == Slot::Alias => (WHOLE_MODULE, Some(node)),
            _ => ("default", Some(node)),
        };
        let Some(local) = local.map(Node::text) else { return };
        let value = if module.is_empty() { self.lookup(export) } else { self.imported(module, export, local, node) };
        if local == "." && value.form() == Form::Name {
            // A dot import brings in the library's own names.
            for name in self.tables.calls.names().filter_map(|name| name.strip_prefix(value.text())?.strip_prefix('.'))
            {
                self.scopes.declare(name, value.member(name));
            }
        }
        self.scopes.declare(local, value);
    }

    /// One path of `from a import b` or `use a::{b, c}`, below `prefix`.
    fn import_path(&mut self, prefix: &str, separator: &str, node: Node) {
        let joined = |rest: &str| match (prefix, rest) {
            ("", only) | (only, "" | "self") => only.to_owned(),
            _ if prefix.ends_with(separator) => format!("{prefix}{rest}"),
            _ => format!("{prefix}{separator}{rest}"),
        };
        match node.kind() {
            Kind::ImportList => {
                let prefix = joined(node.text_of(Slot::Source));
                node.children()
                    .filter(|child| child.slot() != Slot::Source)
                    .for_each(|name| self.import_path(&prefix, separator, name));
            }
            Kind::Wildcard => {
                let whole = self.whole_module("", &joined(node.first().map_or("", Node::text)), node);
                self.scopes.add_wildcard(whole);
            }
            _ => {
                let path = joined(node.get(Slot::Name).unwrap_or(node).text());
                let alias = node.get(Slot::Alias).map(Node::text);
                // `import a.b` names a module, and binds `a`.
                let is_module = prefix.is_empty() && node.slot() == Slot::Name;
                match path.rsplit_once(separator).filter(|_| !is_module) {
                    Some((module, export)) => {
                        let module = if module.trim_matches('.').is_empty() { prefix } else { module };
                        let value = self.imported(module, export, export, node);
                        self.scopes.declare(alias.unwrap_or(export), value);
                    }
                    None => {
                        let module =
                            if alias.is_some() { &path } else { path.split(separator).next().unwrap_or(&path) };
                        let name = alias.unwrap_or(module);
                        self.scopes.declare(name, self.whole_module(name, module, node));
                    }
                }
            }
        }
    }

    fn imported(&mut self, module: &str, export: &str, local: &str, node: Node) -> Term {
        let whole = self.whole_module(local, module, node);
        match (export, whole.origin()) {
            ("default", None) if whole.is(Form::Name, "") && self.tables.globals.of(local).is_none() => {
                Term::name(local)
            }
            (WHOLE_MODULE, _) | ("default", None) => whole,
            ("default", Some(origin)) => Term::import(local, Origin { export, ..origin }),
            _ => self.member(&whole, export),
        }
    }

    /// Whether a callee is imported from the code under test.
    pub fn is_from_source(&self, callee: &Term) -> bool {
        let origin = callee.chain().last().and_then(Term::origin);
        let target = origin.map(|origin| self.library.modules(self.side).resolve(origin.from, origin.module));
        matches!(target, Some(Target::Files(files)) if files.iter().all(|file| self.library.roles.of(file) == Role::Source))
    }

    /// What an imported name holds, if it comes from the tests' own code.
    pub fn follow(&mut self, name: &Term) -> Option<Term> {
        name.origin()?;
        let origin = name.parts().iter().map(Term::id).fold(0, words::mix);
        let found = (!self.dead_ends.contains(&origin)).then(|| self.resolve(name, false, 0))?;
        // While a module is being walked, its names are not all there yet.
        self.dead_ends.extend((found.is_none() && self.run.is_test).then_some(origin));
        found
    }

    /// The same from any file of the repository, for a name that is used as a runner or a check.
    pub fn follow_anywhere(&mut self, name: &Term) -> Option<Term> {
        self.resolve(name, true, 0)
    }

    /// The helper that a callee names in another file.
    pub fn follow_call(&mut self, callee: &Term, arguments: &[Term]) -> Option<Term> {
        match callee.form() {
            Form::Import if self.tables.check_names.has(callee.text()) => self.resolve(callee, true, 0),
            Form::Import => self.follow(callee),
            Form::Member if callee.parts()[0].form() == Form::Import => {
                let owner = self.follow(&callee.parts()[0])?;
                Some(self.member(&owner, callee.text()))
            }
            // Searching a package is costly, and a helper that can fail a test is handed the test.
            Form::Name if self.tables.package_scope && !arguments.iter().any(|it| it.is(Form::Name, CONTEXT)) => None,
            Form::Name => self.in_wildcards(self.scopes.current, callee.text(), false, 0),
            _ => None,
        }
    }

    /// What a name holds that another test file of the package declares.
    pub fn in_package(&mut self, name: &Term) -> Option<Term> {
        (name.form() == Form::Name).then(|| self.in_wildcards(self.scopes.current, name.text(), false, 0))?
    }

    fn in_wildcards(&mut self, scope: usize, name: &str, anywhere: bool, hops: usize) -> Option<Term> {
        self.scopes.wildcards(scope).into_iter().find_map(|module| {
            let export = self.member(&module, name);
            self.resolve(&export, anywhere, hops + 1)
        })
    }

    fn resolve(&mut self, name: &Term, anywhere: bool, hops: usize) -> Option<Term> {
        let origin = name.origin().filter(|_| hops < MAX_HOPS)?;
        let Target::Files(files) = self.library.modules(self.side).resolve(origin.from, origin.module) else {
            return None;
        };
        let export = if origin.export == WHOLE_MODULE { "default" } else { origin.export };
        let is_package = files.len() > 1;
        files.iter().filter(|file| **file != origin.from).find_map(|file| {
            let is_test_code = self.library.roles.of(file) == Role::Test;
            let text = || self.library.change.read(self.side, file).unwrap_or_default();
            let names_runner = |text: &str| {
                self.tables
                    .libraries
                    .names()
                    .any(|library| text.contains(&format!("{library}'")) || text.contains(&format!("{library}\"")))
            };
            let declares = |text: &str| {
                let name = export.trim_start_matches('.');
                [format!(" {name}("), format!("{name} = "), format!("{name} struct")].iter().any(|it| text.contains(it))
            };
            if !(is_test_code || anywhere && !is_package && names_runner(&text())) || is_package && !declares(&text()) {
                // A function of the source is no runner, whatever its name.
                return (anywhere && !is_package).then(|| Term::name(SOURCE));
            }
            let scope = self.module_scope(file)?;
            match self.scopes.find(scope, export).cloned() {
                Some(found) if found.form() == Form::Import => self.resolve(&found, anywhere, hops + 1).or(Some(found)),
                Some(found) => Some(found),
                None if is_package => None,
                None => self.in_wildcards(scope, export, anywhere, hops),
            }
        })
    }

    /// Walks another file for its names alone.
    fn module_scope(&mut self, file: &str) -> Option<usize> {
        if let Some(known) = self.modules.get(file) {
            return *known;
        }
        self.modules.insert(file.to_owned(), None);
        let document =
            self.library.helpers(self.side, file).filter(|it| std::ptr::eq(it.pack(), self.document.pack()))?;
        self.suites.push(Suite::default());
        let outer = (
            std::mem::take(&mut self.run),
            std::mem::replace(&mut self.suite, self.suites.len() - 1),
            std::mem::replace(&mut self.in_test_code, true),
            std::mem::take(&mut self.declared),
            std::mem::take(&mut self.finished),
            std::mem::take(&mut self.stack),
            self.returned.take(),
        );
        let scope = self.scoped(None, |walker| {
            walker.module(document.root());
            walker.scopes.current
        });
        (self.run, self.suite, self.in_test_code, self.declared, self.finished, self.stack, self.returned) = outer;
        self.modules.insert(file.to_owned(), Some(scope));
        Some(scope)
    }
}
