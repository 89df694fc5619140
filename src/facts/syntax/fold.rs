//! Sorts a file's statements into tests, suites and the rest, so that those which cannot matter need no parsing.

use rustc_hash::FxHashMap;

use super::outline::{Lines, Outline, Span};
use crate::facts::words;

/// Suites nest no deeper than this in the outline.
const MAX_DEPTH: usize = 24;

pub struct Statement<'t> {
    pub span: Span,
    pub class: Class<'t>,
    /// The statements in its blocks, where those hold tests and were looked into.
    pub inside: Vec<Statement<'t>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class<'t> {
    /// With its name, where tests are declared.
    Test(&'t str),
    Suite,
    /// A loop or a condition around tests.
    Wrapper,
    Import,
    Declaration(&'t str),
    Other,
}

impl Statement<'_> {
    /// Whether it is tests and nothing that others use.
    pub fn is_tests(&self) -> bool {
        matches!(self.class, Class::Test(_) | Class::Suite | Class::Wrapper)
    }
}

/// Splits lines into statements, and those that `opens` accepts into theirs.
pub fn statements<'t>(
    outline: &Outline<'t>,
    within: Lines,
    opens: &dyn Fn(&Span) -> bool,
    depth: usize,
) -> Vec<Statement<'t>> {
    let statement = |span: Span| {
        let class = class_of(outline, &span);
        let is_open = match class {
            Class::Suite | Class::Wrapper => opens(&span),
            Class::Declaration(_) | Class::Other => opens(&span) && holds_tests(outline, &span),
            Class::Test(_) | Class::Import => false,
        };
        let inside = if is_open && depth < MAX_DEPTH { inside(outline, &span, opens, depth + 1) } else { Vec::new() };
        Statement { span, class, inside }
    };
    outline.statements(within).into_iter().map(statement).collect()
}

pub fn inside<'t>(
    outline: &Outline<'t>,
    span: &Span,
    opens: &dyn Fn(&Span) -> bool,
    depth: usize,
) -> Vec<Statement<'t>> {
    outline.bodies(span).into_iter().flat_map(|body| statements(outline, body, opens, depth)).collect()
}

/// The name of a class, if the file has it more than once.
pub fn repeated_name<'t>(outline: &Outline<'t>, class: &Span) -> Option<&'t str> {
    words::of(outline.lines[class.head].code).nth(1).filter(|name| words::find(name, outline.text).nth(1).is_some())
}

fn holds_tests(outline: &Outline, span: &Span) -> bool {
    (span.head + 1..span.lines.end).any(|line| outline.starts_with(line, &outline.tables.starts.test))
}

fn class_of<'t>(outline: &Outline<'t>, span: &Span) -> Class<'t> {
    let (starts, head) = (&outline.tables.starts, outline.lines[span.head].code);
    // A method is named after its receiver.
    let unowned = head.split_once(") ").filter(|_| head.starts_with("func (")).map_or(head, |(_, rest)| rest);
    let name = words::of(unowned).find(|word| !starts.declaration.has(word)).unwrap_or("");
    let declares = words::of(head).next().is_some_and(|word| starts.declaration.has(word))
        && !head.contains("} =")
        && !head.contains("] =")
        && !name.is_empty();
    let after_name = head.strip_prefix(name).unwrap_or("");
    match () {
        _ if outline.starts_with(span.head, &starts.suite) => Class::Suite,
        _ if (span.lines.start..=span.head).any(|line| outline.starts_with(line, &starts.test)) => {
            Class::Test(if declares { name } else { "" })
        }
        _ if starts.test_macro.as_ref().is_some_and(|start| after_name.starts_with(start)) && !declares => {
            Class::Test("")
        }
        _ if outline.starts_with(span.head, &starts.import) => Class::Import,
        _ if declares => Class::Declaration(name),
        _ if outline.tables.indented_blocks && after_name.starts_with(" = ") && !starts.far_reaching.occur_in(head) => {
            Class::Declaration(name)
        }
        _ if outline.starts_with(span.head, &starts.wrapper) && holds_tests(outline, span) => Class::Wrapper,
        _ => Class::Other,
    }
}

/// Adds the tests and suites that `is_wanted` turns down to `folds`, in order.
pub fn unwanted_tests(all: &[Statement], is_wanted: &dyn Fn(&Lines) -> bool, folds: &mut Vec<Lines>) {
    for statement in all {
        if statement.is_tests() && !is_wanted(&statement.span.lines) {
            folds.push(statement.span.lines.clone());
        } else {
            unwanted_tests(&statement.inside, is_wanted, folds);
        }
    }
}

/// Whether `is_wanted` accepts a statement that holds no others.
pub fn has_wanted(all: &[Statement], is_wanted: &dyn Fn(&Lines) -> bool) -> bool {
    all.iter()
        .any(|it| if it.inside.is_empty() { is_wanted(&it.span.lines) } else { has_wanted(&it.inside, is_wanted) })
}

/// The functions, types and data that `may_go` accepts, and that no code outside `folds` leads to.
pub fn unused_declarations(
    outline: &Outline,
    all: &[Statement],
    folds: &[Lines],
    may_go: &dyn Fn(&Lines) -> bool,
) -> Vec<Lines> {
    let mut unused: FxHashMap<&str, Vec<Lines>> = FxHashMap::default();
    let mut open: Vec<&Statement> = all.iter().collect();
    while let Some(Statement { span, class, inside }) = open.pop() {
        match class {
            Class::Declaration(name) if inside.is_empty() && is_inert(outline, span, name) && may_go(&span.lines) => {
                unused.entry(name).or_default().push(span.lines.clone());
            }
            _ => open.extend(inside),
        }
    }
    if unused.is_empty() {
        return Vec::new();
    }
    let left_out = merged(folds.iter().chain(unused.values().flatten()).cloned().collect());
    let mut used: Vec<Lines> = outline.between(&left_out).collect();
    while let Some(lines) = used.pop() {
        used.extend(words::of(outline.text_of(&lines)).filter_map(|word| unused.remove(word)).flatten());
    }
    unused.into_values().flatten().collect()
}

/// Whether a declaration does nothing until its name is used.
fn is_inert(outline: &Outline, span: &Span, name: &str) -> bool {
    let head = outline.lines[span.head].code;
    let value = head.split_once(" = ").map(|(_, value)| value.trim_start_matches("async "));
    let is_decorated = (span.lines.start..span.head).any(|line| !outline.lines[line].is_prose);
    value.is_none_or(|value| value.starts_with(['(', '[', '{', '<', '`', '"']) || head.starts_with("type "))
        && !head.ends_with('=')
        && (!is_decorated || outline.tables.tail_values)
        && !outline.tables.starts.run_by_name.has(name)
}

/// In order, and without those that lie in another.
pub fn merged(mut folds: Vec<Lines>) -> Vec<Lines> {
    folds.sort_by_key(|lines| (lines.start, std::cmp::Reverse(lines.end)));
    folds.dedup_by(|next, last| next.start < last.end);
    folds
}
