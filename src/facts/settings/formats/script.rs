//! A JavaScript or TypeScript configuration file, as the value that it exports. Nothing is run.
//!
//! A call is the list of its arguments, and a condition is the list of its branches.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use tree_sitter::Node as Syntax;

use super::{Import, MAX_DEPTH, children, syntax_tree};
use crate::facts::settings::node::{Node, Site, Value};

/// Constants that use each other can describe a value far larger than the file.
const MAX_NODES: usize = 50_000;

/// Functions that only hand on their arguments.
const WRAPPERS: [&str; 8] = ["define", "merge", "config", "extends", "resolve", "join", "freeze", "fixup"];

struct Script<'a> {
    top: &'a Site,
    text: &'a str,
    import: Import<'a>,
    /// The value of a constant, or the string that an import comes from.
    names: FxHashMap<&'a str, Syntax<'a>>,
    /// Later edits of a constant, such as `config.test.retry = 2`, with their dotted target.
    edits: Vec<(&'a str, Syntax<'a>)>,
    exported: Option<Syntax<'a>>,
    visited: Cell<usize>,
}

pub fn read(top: &Site, text: &str, import: Import) -> Node {
    let nothing = top.holding(Value::Map(Vec::new()));
    let Some(tree) = syntax_tree(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), text) else { return nothing };
    let (names, edits, visited) = Default::default();
    let mut script = Script { top, text, import, names, edits, exported: None, visited };
    script.collect(tree.root_node(), 0);
    script.exported.map_or(nothing, |value| script.edited("module.exports", script.value(value, 0), 0))
}

impl<'a> Script<'a> {
    fn source(&self, node: Syntax) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn collect(&mut self, node: Syntax<'a>, depth: usize) {
        let field = |name| node.child_by_field_name(name);
        match (node.kind(), field("name").or(field("left")).or(field("function"))) {
            ("object" | "array", _) => return,
            ("variable_declarator", Some(name)) => self.names.extend(field("value").map(|it| (self.source(name), it))),
            ("function_declaration", Some(name)) => drop(self.names.insert(self.source(name), node)),
            ("assignment_expression", Some(left)) if self.source(left) == "module.exports" => {
                self.exported = field("right");
            }
            ("assignment_expression", Some(left)) => {
                self.edits.extend(field("right").map(|it| (self.source(left), it)))
            }
            ("call_expression", Some(callee)) => {
                if let Some((target, "push" | "set")) = self.source(callee).rsplit_once('.') {
                    self.edits.extend(field("arguments").map(|it| (target, it)));
                }
            }
            ("export_statement", _) if self.source(node).starts_with("export default") => {
                self.exported = field("value").or(field("declaration"));
            }
            ("import_statement", _) => {
                let default = children(node).first().and_then(|clause| clause.named_child(0));
                self.names.extend(default.map(|name| self.source(name)).zip(Some(node)));
            }
            _ => {}
        }
        if depth < MAX_DEPTH {
            children(node).into_iter().for_each(|child| self.collect(child, depth + 1));
        }
    }

    fn value(&self, node: Syntax<'a>, depth: usize) -> Node {
        let site = self.top.below(node.start_position().row);
        let code = || site.holding(Value::Code(self.source(node).to_owned()));
        if depth > MAX_DEPTH || self.visited.replace(self.visited.get() + 1) > MAX_NODES {
            return code();
        }
        let value = |inner| self.value(inner, depth + 1);
        let field = |name| node.child_by_field_name(name);
        let list = |nodes: Vec<Syntax<'a>>| site.holding(Value::List(nodes.into_iter().map(value).collect()));
        let known = match node.kind() {
            "string" | "template_string" => Some(site.text(unquote(self.source(node)))),
            "regex" => field("pattern").map(|pattern| site.text(self.source(pattern))),
            "number" | "true" | "false" | "null" => Some(site.text(self.source(node).replace('_', ""))),
            "unary_expression" if self.source(node).starts_with('-') => Some(site.text(self.source(node))),
            "array" | "arguments" => Some(list(children(node))),
            "object" => Some(self.object(node, &site, depth)),
            "ternary_expression" => Some(list(field("consequence").into_iter().chain(field("alternative")).collect())),
            "binary_expression" => match field("operator").map(|operator| operator.kind()) {
                Some("*") => (children(node).into_iter().map(|side| value(side).text()?.parse::<f64>().ok()))
                    .product::<Option<f64>>()
                    .map(|product| site.text(product.to_string())),
                Some("&&" | "||" | "??") => Some(list(children(node))),
                _ => None,
            },
            "identifier" | "shorthand_property_identifier" => {
                let name = self.source(node);
                let known = self.names.get(name).map(|found| value(*found));
                known.filter(|it| !matches!(it.value, Value::Code(_))).map(|it| self.edited(name, it, depth))
            }
            "member_expression" => field("object")
                .zip(field("property"))
                .and_then(|(object, property)| value(object).get(self.source(property)).cloned()),
            "import_statement" => field("source").and_then(|source| (self.import)(&unquote(self.source(source)))),
            "call_expression" | "new_expression" => self.call(node, &site, depth),
            "arrow_function" | "function_expression" | "function_declaration" => field("body").map(value),
            "statement_block" => {
                let is_result = |it: &Syntax| it.kind() == "return_statement" || self.source(*it).contains(".set(");
                children(node).into_iter().rfind(is_result).map(value)
            }
            "parenthesized_expression"
            | "as_expression"
            | "satisfies_expression"
            | "await_expression"
            | "spread_element"
            | "return_statement"
            | "expression_statement" => children(node).first().map(|inner| value(*inner)),
            _ => None,
        };
        known.unwrap_or_else(code)
    }

    fn object(&self, node: Syntax<'a>, site: &Site, depth: usize) -> Node {
        let mut entries: Vec<(String, Node)> = Vec::new();
        for member in children(node) {
            let value = self.value(member.child_by_field_name("value").unwrap_or(member), depth + 1);
            let added = match (member.kind(), member.child_by_field_name("key")) {
                ("spread_element", _) => value.items().into_iter().flat_map(spread).collect(),
                (_, Some(key)) => vec![(unquote(self.source(key)), value)],
                _ => vec![(self.source(member).to_owned(), value)],
            };
            entries.retain(|(key, _)| key == SPREAD || added.iter().all(|(new, _)| new != key));
            entries.extend(added);
        }
        site.holding(Value::Map(entries))
    }

    fn call(&self, node: Syntax<'a>, site: &Site, depth: usize) -> Option<Node> {
        let callee = node.child_by_field_name("function").or(node.child_by_field_name("constructor"))?;
        let arguments = self.value(node.child_by_field_name("arguments")?, depth + 1);
        let method = callee.child_by_field_name("property").map_or(self.source(callee), |name| self.source(name));
        let with = |first: Node| Some(site.holding(Value::List(vec![first, arguments.clone()])));
        match method {
            "require" => (self.import)(arguments.leaves().first()?),
            "globalIgnores" => Some(site.holding(Value::Map(vec![("ignores".to_owned(), arguments)]))),
            "concat" | "filter" | "append" => with(self.value(callee.child_by_field_name("object")?, depth + 1)),
            _ if WRAPPERS.iter().any(|wrapper| method.starts_with(wrapper)) => match arguments.items()[..] {
                [only] => Some(only.clone()),
                _ => Some(arguments),
            },
            _ => with(self.value(callee, depth + 1)),
        }
    }

    fn edited(&self, name: &str, mut value: Node, depth: usize) -> Node {
        for (target, new) in &self.edits {
            let Some(keys) = target.strip_prefix(name).filter(|keys| keys.is_empty() || keys.starts_with('.')) else {
                continue;
            };
            let nest = |inner: Node, key: &str| inner.site.clone().holding(Value::Map(vec![(key.to_owned(), inner)]));
            let edit = keys.rsplit('.').filter(|key| !key.is_empty()).fold(self.value(*new, depth + 8), nest);
            value = match new.kind() {
                "arguments" => value.site.clone().holding(Value::List(vec![value, edit])),
                _ => edit.over(&value),
            };
        }
        value
    }
}

/// Settings spread in from elsewhere are kept as something that the object extends.
const SPREAD: &str = "extends";

fn spread(node: &Node) -> Vec<(String, Node)> {
    match node.value {
        Value::Code(_) => vec![(SPREAD.to_owned(), node.clone())],
        _ => node.entries().to_vec(),
    }
}

fn unquote(literal: &str) -> String {
    let inner = ['"', '\'', '`'].iter().find_map(|quote| literal.strip_prefix(*quote)?.strip_suffix(*quote));
    inner.unwrap_or(literal).replace("\\\\", "\\")
}
