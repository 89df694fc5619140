//! A Python file of settings. A variable is the strings put into it, and a function is the list of its statements.

use tree_sitter::Node as Syntax;

use super::{MAX_DEPTH, children, syntax_tree};
use crate::facts::settings::node::{Node, Site, Value};

/// The key for the tests that a file with a collection hook names.
const NAMED_TESTS: &str = "named_tests";

/// The key for files that are left out under a condition about the platform or the version of Python.
const ON_SOME_PLATFORMS: &str = "collect_ignore_on_some_platforms";

struct Module<'a> {
    top: &'a Site,
    text: &'a str,
}

pub fn read(top: &Site, text: &str) -> Node {
    let mut entries = Vec::new();
    if let Some(tree) = syntax_tree(tree_sitter_python::LANGUAGE.into(), text) {
        Module { top, text }.read(tree.root_node(), &mut entries);
    }
    top.holding(Value::Map(entries))
}

/// The outermost nodes under `node` that are wanted.
fn find<'a>(node: Syntax<'a>, wanted: &dyn Fn(&str) -> bool, depth: usize) -> Vec<Syntax<'a>> {
    let inside = |child: Syntax<'a>| if wanted(child.kind()) { vec![child] } else { find(child, wanted, depth + 1) };
    if depth > MAX_DEPTH { Vec::new() } else { children(node).into_iter().flat_map(inside).collect() }
}

impl Module<'_> {
    fn node(&self, node: Syntax) -> Node {
        let words: Vec<&str> = self.text[node.byte_range()].split_whitespace().collect();
        self.top.below(node.start_position().row).text(words.join(" "))
    }

    fn strings(&self, node: Syntax) -> Vec<Node> {
        find(node, &|kind| kind == "string_content", 0).into_iter().map(|string| self.node(string)).collect()
    }

    fn depends_on_platform(&self, statement: Syntax) -> bool {
        let branch =
            statement.parent().and_then(|block| block.parent()).and_then(|it| it.child_by_field_name("condition"));
        let text = &self.text[branch.unwrap_or(statement).byte_range()];
        ["sys.version_info", "sys.platform", "platform.", "os.name", "PY", "WIN"].iter().any(|sign| text.contains(sign))
    }

    fn read(&self, root: Syntax, entries: &mut Vec<(String, Node)>) {
        let mut named = Vec::new();
        let mut selects = false;
        for part in find(root, &|kind| matches!(kind, "function_definition" | "expression_statement"), 0) {
            let source = &self.text[part.byte_range()];
            let mut words = source.split(|letter: char| letter != '_' && !letter.is_alphanumeric());
            let is_function = part.kind() == "function_definition";
            let name = words.find(|word| !matches!(*word, "def" | "async")).unwrap_or_default();
            let items = if is_function {
                let is_simple =
                    |kind: &str| matches!(kind, "expression_statement" | "return_statement" | "delete_statement");
                find(part, &is_simple, 0).into_iter().map(|statement| self.node(statement)).collect()
            } else {
                self.strings(part)
            };
            let is_selector = matches!(name, "pytest_collection_modifyitems" | "pytest_ignore_collect");
            selects |=
                is_selector && ["skip", "xfail", "items[:]", "remove", "return "].iter().any(|it| source.contains(it));
            if is_selector || !(is_function || name.starts_with("collect_ignore")) {
                let names_test = |node: &Node| node.text().is_some_and(|it| it.contains("test_") && !it.contains(' '));
                named.extend(self.strings(part).into_iter().filter(names_test));
            }
            let is_for_platform = name.starts_with("collect_ignore") && self.depends_on_platform(part);
            let name = if is_for_platform { ON_SOME_PLATFORMS } else { name };
            entries.push((name.to_owned(), self.top.below(part.start_position().row).holding(Value::List(items))));
        }
        if selects {
            entries.push((NAMED_TESTS.to_owned(), self.top.holding(Value::List(named))));
        }
    }
}
