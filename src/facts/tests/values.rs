//! Expressions as terms.

use super::bindings::Binding;
use super::members::holds_context;
use super::operations::joined;
use super::walker::{Place, Walker};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, Term};
use crate::facts::{literal, template, words};

/// Beyond the deepest file that is parsed, so that only helpers within helpers reach it.
const MAX_DEPTH: usize = 2500;

impl Walker<'_> {
    pub fn value(&mut self, node: Node) -> Term {
        if self.depth > MAX_DEPTH {
            return Term::name("…");
        }
        self.steps -= 1;
        self.file_steps -= 1;
        self.depth += 1;
        let value = self.evaluate(node);
        self.depth -= 1;
        value
    }

    pub fn value_in(&mut self, node: Node, slot: Slot) -> Term {
        node.get(slot).map_or_else(|| Term::constant("undefined"), |child| self.value(child))
    }

    fn evaluate(&mut self, node: Node) -> Term {
        match node.kind() {
            // A function or a variable hides no macro or attribute of its name.
            Kind::Name if self.names_macro(node) => Some(self.lookup(node.text()))
                .filter(|it| it.written().is_none() && it.form() != Form::Closure)
                .unwrap_or_else(|| Term::name(node.text())),
            Kind::Name | Kind::Shorthand => self.lookup(node.text()),
            Kind::Text => self.string(node),
            Kind::Markup => Term::string(&words::of(node.text()).collect::<Vec<_>>().join(" ")),
            Kind::Number => Term::new(Form::Number, &literal::number(node.text()), Vec::new()),
            Kind::Constant => Term::constant(node.respell(node.text())),
            Kind::Pattern => Term::new(Form::Pattern, &literal::pattern(node.text()), Vec::new()),
            Kind::List if node.first().is_none_or(|first| first.kind() != Kind::Pair) => self.list(node.children()),
            Kind::List | Kind::Map => self.map("", node),
            Kind::Record => self.typed_literal(node),
            Kind::Pair => self.entry(node),
            Kind::Spread => Term::operation("...", node.children().map(|part| self.value(part)).collect()),
            Kind::Member => {
                let owner = self.value_in(node, Slot::Object);
                let is_written_out =
                    node.get(Slot::Object).is_some_and(|owner| matches!(owner.kind(), Kind::Map | Kind::Cast));
                let key = node.text_of(Slot::Property);
                if is_written_out && owner.form() == Form::Map { owner.member(key) } else { self.member(&owner, key) }
            }
            // The grammar takes the macro `str![…]` for an element of a type.
            Kind::Index if node.text_of(Slot::Key) == "!" => {
                let texts = node.descendants().filter(|it| it.kind() == Kind::Text).take(1);
                let given: Vec<Term> = texts.map(|text| self.value(text)).collect();
                Term::call(Term::name(node.text_of(Slot::Object)), &given)
            }
            Kind::Index | Kind::Other if let Some(slice) = self.slice(node) => slice,
            Kind::Index => {
                let (owner, key) = (self.value_in(node, Slot::Object), self.value_in(node, Slot::Key));
                key.as_text().map_or_else(|| template::index(&owner, &key), |key| self.member(&owner, key))
            }
            Kind::Call => self.call(node),
            Kind::Await => {
                let first_check = self.run.test.checks.len();
                let value = node.first().map_or_else(|| Term::constant("undefined"), |inner| self.value(inner));
                self.run.test.checks[first_check..].iter_mut().for_each(|check| check.is_pending = false);
                value
            }
            Kind::Typed if let Some(value) = self.bare_type_check(node) => value,
            // `f[int](x)` reads like a conversion to a generic type.
            Kind::Typed
                if self.tables.zero_values
                    && let Some((name, _)) = node.text().split_once('[')
                    && node.first().is_some_and(|first| first.slot() == Slot::Type)
                    && name != "map"
                    && name.starts_with(char::is_alphabetic) =>
            {
                Term::call(self.lookup(name), &[self.value_in(node, Slot::Value)])
            }
            Kind::Cast | Kind::Typed | Kind::NonNull | Kind::Interpolation => {
                node.get(Slot::Value).or(node.first()).map_or_else(|| Term::name(""), |inner| self.value(inner))
            }
            Kind::Propagate => {
                let fallible = node.first().map_or_else(|| Term::name(""), |inner| self.value(inner));
                self.implicit_check(&fallible, node);
                fallible.member("value")
            }
            Kind::Unary => self.unary(node),
            Kind::Binary => self.binary(node),
            Kind::Ternary => self.ternary(node),
            Kind::Let => {
                let value = self.value_in(node, Slot::Value);
                node.get(Slot::Target).map_or(value.clone(), |pattern| self.matching(pattern, &value))
            }
            Kind::Function if node.get(Slot::Body).is_some() => self.function(node),
            Kind::Class => self.class(node),
            Kind::Declare | Kind::Assign | Kind::Update => self.assignment(node),
            Kind::Block | Kind::If | Kind::Switch | Kind::Loop | Kind::Return | Kind::Break => {
                self.statement_value(node)
            }
            _ => self.construct(node),
        }
    }

    /// Any other node, as an operation on its children.
    fn construct(&mut self, node: Node) -> Term {
        if node.size() == 1 {
            return Term::name(node.text());
        }
        // In a type, `typeof x` stands for `x`.
        if let Some(value) = node.first().filter(|_| node.text().starts_with("typeof ") && node.children().count() == 1)
        {
            return self.value(value);
        }
        if let Some(selection) = self.selection(node) {
            return selection;
        }
        for name in node.text().strip_prefix("del ").into_iter().flat_map(|names| names.split(',')) {
            self.unbind_tests(name.trim(), node);
        }
        let part = |child: Node| {
            let value = if child.slot() == Slot::Name && node.kind() != Kind::Other {
                Term::name(child.text())
            } else {
                self.value(child)
            };
            (!value.is(Form::Text, "") || child.kind() != Kind::Markup).then(|| self.force(&value))
        };
        let parts: Vec<Term> = node.children().filter_map(part).collect();
        if let ([removed], true) = (&parts[..], node.text().starts_with("del ")) {
            removed.inner().into_iter().for_each(|owner| self.note_field_edit(owner, removed.text(), None));
        }
        Term::operation("", parts)
    }

    fn string(&mut self, node: Node) -> Term {
        if node.size() == 1 {
            let is_bytes = node.text().starts_with(['b', 'B']);
            return Term::new(
                Form::Text,
                &literal::string(node.text()),
                Vec::from_iter(is_bytes.then(|| Term::name("b"))),
            );
        }
        let (start, (content, _)) = (node.bytes().start, literal::content(node.text()));
        let (mut parts, mut at): (Vec<Term>, usize) = (Vec::new(), start + content.start);
        let plain =
            |from: usize, to: usize| Term::string(&literal::unescape(node.document.text.get(from..to).unwrap_or("")));
        if super::runners::is_tagged(node) {
            let header = plain(at, node.first().map_or(at, |first| first.bytes().start));
            return Term::operation(
                "`",
                [header].into_iter().chain(node.children().map(|cell| self.value(cell))).collect(),
            );
        }
        let is_template = node.first().is_some_and(|first| first.kind() != Kind::Text);
        for child in node.children() {
            parts.extend(is_template.then(|| plain(at, child.bytes().start)));
            parts.push(self.value(child));
            at = child.bytes().end;
        }
        parts.extend(is_template.then(|| plain(at, start + content.end)));
        joined(parts)
    }

    pub fn list<'d>(&mut self, items: impl Iterator<Item = Node<'d>>) -> Term {
        let mut values: Vec<Term> = Vec::new();
        for item in items {
            let value = self.value(item);
            self.elements.insert(value.id(), Place::of(item));
            match value.parts() {
                [spread] if value.is_spread() && spread.form() == Form::List => {
                    values.extend_from_slice(spread.parts())
                }
                _ => values.push(value),
            }
        }
        Term::list(values)
    }

    fn map(&mut self, type_name: &str, node: Node) -> Term {
        let mut entries: Vec<Term> = Vec::new();
        for child in node.children().filter(|child| child.slot() != Slot::Type) {
            let entry = self.entry(child);
            match entry.parts() {
                [spread] if entry.is_spread() && spread.form() == Form::Map => {
                    entries.extend_from_slice(spread.parts())
                }
                // A result that is spread last may override the fields before it.
                [spread]
                    if entry.is_spread()
                        && !entries.is_empty()
                        && !self.tables.has_variants
                        && spread.form() == Form::Call =>
                {
                    let keys = Term::list(entries.iter().map(|it| Term::string(it.text())).collect());
                    entries.push(Term::operation("...", vec![spread.clone(), keys]));
                }
                _ => entries.push(entry),
            }
        }
        Term::map(type_name, entries)
    }

    pub fn entry(&mut self, node: Node) -> Term {
        match (node.kind(), node.get(Slot::Key)) {
            (Kind::Pair, Some(key)) => {
                let value = self.value(node.get(Slot::Value).unwrap_or(key));
                if value.form() == Form::List || value.form() == Form::Map {
                    self.elements.insert(value.id(), Place::of(node));
                }
                Term::pair(&Self::key_text(key), value)
            }
            (Kind::Name | Kind::Shorthand, _) => Term::pair(node.text(), self.value(node)),
            (Kind::Function, _) => Term::pair(node.name(), self.value(node)),
            (Kind::Pair, None) => self.construct(node),
            _ => self.value(node),
        }
    }

    pub fn key_text(key: Node) -> String {
        if key.kind() == Kind::Text { literal::string(key.text()).into_owned() } else { key.text().to_owned() }
    }

    /// A typed literal. Rows written without field names get them from the type.
    fn typed_literal(&mut self, node: Node) -> Term {
        let declared = node.get(Slot::Type);
        let type_name = declared
            .filter(|it| matches!(it.kind(), Kind::Name | Kind::Member))
            .and_then(|it| words::of(it.text()).last());
        let Some(body) = node.get(Slot::Body).filter(|body| body.kind() == Kind::List) else {
            return self.map(type_name.unwrap_or(""), node);
        };
        let value = self.value(body);
        let mut fields: Vec<String> = declared.map(|declared| self.field_names(declared)).unwrap_or_default();
        if let Some(name) =
            type_name.filter(|_| fields.is_empty() && value.form() == Form::List && holds_context(&value))
        {
            let declared = self.in_package(&Term::name(&format!("type {name}")));
            fields.extend(declared.iter().flat_map(Term::parts).map(|field| field.text().to_owned()));
        }
        let mut keyed = |row: &Term, type_name: &str| {
            let entries = match row.form() {
                Form::Map => row.parts().to_vec(),
                Form::List
                    if row.parts().len() == fields.len() || (row.parts().is_empty() && !type_name.is_empty()) =>
                {
                    fields.iter().zip(row.parts()).map(|(key, cell)| Term::pair(key, cell.clone())).collect()
                }
                Form::List if !type_name.is_empty() => return Term::new(Form::List, type_name, row.parts().to_vec()),
                _ => return row.clone(),
            };
            let named = Term::map(type_name, entries);
            self.elements.get(&row.id()).cloned().map(|place| self.elements.insert(named.id(), place));
            named
        };
        match (type_name, value.form()) {
            (Some(type_name), _) => keyed(&value, type_name),
            _ if fields.is_empty() => value,
            (None, Form::List) => Term::list(value.parts().iter().map(|row| keyed(row, "")).collect()),
            (None, _) => {
                let pairs = value.parts().iter().filter(|entry| entry.form() == Form::Pair);
                Term::map("", pairs.map(|entry| Term::pair(entry.text(), keyed(&entry.parts()[0], ""))).collect())
            }
        }
    }

    /// The fields of the outermost struct in a type.
    pub fn field_names(&self, declared: Node) -> Vec<String> {
        if let Some(holder) = declared.descendants().find(|node| node.kind() == Kind::Field).and_then(Node::parent) {
            return holder
                .children()
                .flat_map(|field| field.all(Slot::Name))
                .map(|name| name.text().to_owned())
                .collect();
        }
        let named = words::of(declared.text()).last().and_then(|name| self.scopes.get(&format!("type {name}")));
        named.map(|fields| fields.parts().iter().map(|field| field.text().to_owned()).collect()).unwrap_or_default()
    }

    /// Binds a pattern's names, and gives the condition under which it matches.
    pub fn matching(&mut self, pattern: Node, value: &Term) -> Term {
        let shape = self.shape(pattern);
        let is_binder = pattern.kind() != Kind::Name || shape.is(Form::Name, "_");
        if is_binder && pattern.kind() != Kind::Member {
            self.bind(pattern, value.clone(), Binding::Declare);
        }
        if shape.is(Form::Name, "_") {
            Term::constant("true")
        } else {
            Term::operation("==", vec![value.clone(), shape])
        }
    }

    /// A pattern as an expected value, with `_` for each name that it binds.
    pub fn shape(&mut self, pattern: Node) -> Term {
        let binders = pattern.descendants().filter(|node| {
            let is_value = !matches!(node.slot(), Slot::Callee | Slot::Object | Slot::Property | Slot::Type);
            matches!(node.kind(), Kind::Name | Kind::Shorthand)
                && is_value
                && !node.text().starts_with(char::is_uppercase)
        });
        self.scoped(Some(self.scopes.current), |walker| {
            binders.for_each(|name| walker.scopes.declare(name.text(), Term::name("_")));
            if pattern.text() == "_" { Term::name("_") } else { walker.value(pattern) }
        })
    }
}
