//! Each file format as a tree of nodes that know their lines.

mod python;
mod script;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use saphyr::{LoadableYamlNode, MarkedYaml, Scalar, YamlData};
use toml::de::{DeTable, DeValue};

use super::node::{Node, Site, Value};

/// Gives the settings file that a relative import names.
pub type Import<'a> = &'a dyn Fn(&str) -> Option<Node>;

pub fn parse(format: &str, path: &str, text: &str, import: Import) -> Result<Node, String> {
    let top = Site { path: path.into(), line: 1 };
    match format {
        // `.eslintrc` and its like may hold either.
        "json" if !path.contains(".json") && !text.trim_start().starts_with(['{', '/']) => yaml(&top, text),
        "json" => json(&Lines::new(top, text), text),
        "yaml" => yaml(&top, text),
        "toml" => toml(&Lines::new(top, text), text),
        "ini" => Ok(ini(&top, text)),
        "script" => Ok(script::read(&top, text, import)),
        "python" => Ok(python::read(&top, text)),
        "lines" => Ok(top.holding(Value::List(content_lines(&top, text).map(|(at, it)| at.text(it.trim())).collect()))),
        _ => Ok(top.text(text)),
    }
}

struct Lines {
    top: Site,
    ends: Vec<usize>,
}

impl Lines {
    fn new(top: Site, text: &str) -> Self {
        Self { top, ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }

    fn site(&self, offset: usize) -> Site {
        self.top.below(self.ends.partition_point(|end| *end < offset))
    }
}

fn json(lines: &Lines, text: &str) -> Result<Node, String> {
    fn convert(lines: &Lines, value: ast::Value) -> Node {
        lines.site(value.start()).holding(match value {
            ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
            ast::Value::NumberLit(number) => Value::Text(number.value.to_owned()),
            ast::Value::BooleanLit(flag) => Value::Text(flag.value.to_string()),
            ast::Value::NullKeyword(_) => Value::Text("null".to_owned()),
            ast::Value::Array(list) => Value::List(list.elements.into_iter().map(|it| convert(lines, it)).collect()),
            ast::Value::Object(map) => Value::Map(
                map.properties.into_iter().map(|it| (it.name.into_string(), convert(lines, it.value))).collect(),
            ),
        })
    }
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| error.to_string())?.value;
    Ok(root.map_or_else(|| lines.top.holding(Value::Map(Vec::new())), |root| convert(lines, root)))
}

fn yaml(top: &Site, text: &str) -> Result<Node, String> {
    fn convert(top: &Site, lines: &[&str], node: &MarkedYaml) -> Node {
        let start = node.span.start;
        // The text of a block starts below its `|` or `>`.
        let mark = lines.get(start.line().saturating_sub(1)).and_then(|line| line.chars().nth(start.col()));
        top.at(start.line() + usize::from(matches!(mark, Some('|' | '>')))).holding(match &node.data {
            YamlData::Value(Scalar::String(text)) => Value::Text(text.to_string()),
            YamlData::Value(Scalar::Boolean(flag)) => Value::Text(flag.to_string()),
            YamlData::Value(Scalar::Integer(number)) => Value::Text(number.to_string()),
            YamlData::Value(Scalar::FloatingPoint(number)) => Value::Text(number.to_string()),
            YamlData::Sequence(items) => Value::List(items.iter().map(|item| convert(top, lines, item)).collect()),
            YamlData::Tagged(_, inner) => convert(top, lines, inner).value,
            YamlData::Mapping(entries) => {
                let mut own = Vec::new();
                for (key, value) in entries {
                    let (key, mut value) = (convert(top, lines, key), convert(top, lines, value));
                    match key.text().unwrap_or_default() {
                        "<<" => drop(own.splice(..0, value.items().into_iter().flat_map(Node::entries).cloned())),
                        name => {
                            if value.text().is_none() {
                                value.site = key.site.clone();
                            }
                            own.push((name.to_owned(), value));
                        }
                    }
                }
                Value::Map(own)
            }
            _ => Value::Map(Vec::new()),
        })
    }
    let documents = MarkedYaml::load_from_str(text).map_err(|error| error.to_string())?;
    Ok(documents.last().map_or_else(
        || top.holding(Value::Map(Vec::new())),
        |root| convert(top, &text.lines().collect::<Vec<_>>(), root),
    ))
}

fn toml(lines: &Lines, text: &str) -> Result<Node, String> {
    fn table(lines: &Lines, table: &DeTable) -> Value {
        Value::Map(table.iter().map(|(key, value)| (key.get_ref().to_string(), convert(lines, value))).collect())
    }
    fn convert(lines: &Lines, value: &toml::Spanned<DeValue>) -> Node {
        lines.site(value.span().start).holding(match value.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Integer(number) => Value::Text(number.as_str().to_owned()),
            DeValue::Float(number) => Value::Text(number.as_str().to_owned()),
            DeValue::Boolean(flag) => Value::Text(flag.to_string()),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Array(items) => Value::List(items.iter().map(|item| convert(lines, item)).collect()),
            DeValue::Table(inner) => table(lines, inner),
        })
    }
    let fault = |error: toml::de::Error| {
        format!("{} on line {}", error.message(), lines.site(error.span().unwrap_or_default().start).line)
    };
    Ok(lines.top.holding(table(lines, DeTable::parse(text).map_err(fault)?.get_ref())))
}

fn content_lines<'a>(top: &'a Site, text: &'a str) -> impl Iterator<Item = (Site, &'a str)> {
    let lines = text.lines().enumerate().map(|(index, line)| (top.below(index), line));
    lines.filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';']))
}

/// Python's dialect, read here because no crate keeps its lines. `[a:b]` is `b` inside `a`, and a value is a list of lines.
fn ini(top: &Site, text: &str) -> Node {
    type Entries = Vec<(String, Node)>;
    let mut sections: Vec<(&str, Site, Entries)> = Vec::new();
    for (site, line) in content_lines(top, text) {
        let content = line.split(" #").next().unwrap_or(line).trim();
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.split(']').next()) {
            sections.push((name, site, Vec::new()));
        } else if let Some((.., entries)) = sections.last_mut() {
            match (entries.last_mut(), content.split_once(['=', ':'])) {
                (Some((_, Node { value: Value::List(items), .. })), _) if line.starts_with([' ', '\t']) => {
                    items.push(site.text(content));
                }
                (_, Some((key, value))) => {
                    let first = Some(value.trim()).filter(|value| !value.is_empty()).map(|value| site.text(value));
                    entries.push((key.trim().to_owned(), site.holding(Value::List(first.into_iter().collect()))));
                }
                _ => {}
            }
        }
    }
    let nest = |(name, site, entries): (&str, Site, _)| {
        let section = site.holding(Value::Map(entries));
        match name.split_once(':') {
            Some((outer, inner)) => (outer.to_owned(), site.holding(Value::Map(vec![(inner.to_owned(), section)]))),
            None => (name.to_owned(), section),
        }
    };
    top.holding(Value::Map(sections.into_iter().map(nest).collect()))
}

/// Code that nests deeper than this is not a setting.
const MAX_DEPTH: usize = 48;

fn syntax_tree(language: tree_sitter::Language, text: &str) -> Option<tree_sitter::Tree> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&language).ok()?;
    parser.parse(text, None)
}

fn children(node: tree_sitter::Node) -> Vec<tree_sitter::Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}
