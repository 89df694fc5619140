//! Which tests of an edited file the change cannot affect, so that they need no parsing.

use rustc_hash::FxHashSet;

use super::outline::{Lines, Marked, Outline, Span};
use crate::change::ChangedFile;
use crate::facts::pack::Names;
use crate::facts::words;

/// Suites nest no deeper than this in the outline.
const MAX_DEPTH: usize = 24;
/// With more changed names than this, searching for them costs more than parsing.
const MAX_NAMES: usize = 200;
/// The lines of the longest declaration that is kept for what it may mean elsewhere.
const SHORT_DECLARATION: usize = 8;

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
    Import,
    Declaration(&'t str),
    Other,
}

/// Splits lines into statements, and those that `opens` accepts into theirs.
pub fn statements<'t>(
    outline: &Outline<'t>,
    within: Lines,
    opens: &dyn Fn(&Span) -> bool,
    depth: usize,
) -> Vec<Statement<'t>> {
    let starts = &outline.tables.starts;
    let statement = |span: Span| {
        let head = outline.lines[span.head].code;
        let name = words::of(head).find(|word| !starts.declaration.has(word)).unwrap_or("");
        let declares = words::of(head).next().is_some_and(|word| starts.declaration.has(word))
            && !head.contains("} =")
            && !head.contains("] =")
            && !name.is_empty();
        let class = match () {
            _ if outline.starts_with(span.head, &starts.suite) => Class::Suite,
            _ if (span.lines.start..=span.head).any(|line| outline.starts_with(line, &starts.test)) => {
                Class::Test(if declares { name } else { "" })
            }
            _ if outline.starts_with(span.head, &starts.import) => Class::Import,
            _ if declares => Class::Declaration(name),
            _ => Class::Other,
        };
        let holds_tests = || {
            class == Class::Suite || (span.head + 1..span.lines.end).any(|line| outline.starts_with(line, &starts.test))
        };
        let is_open =
            !matches!(class, Class::Test(_) | Class::Import) && depth < MAX_DEPTH && opens(&span) && holds_tests();
        let bodies = if is_open { outline.bodies(&span) } else { Vec::new() };
        let inside = bodies.into_iter().flat_map(|body| statements(outline, body, opens, depth + 1)).collect();
        Statement { span, class, inside }
    };
    outline.statements(within).into_iter().map(statement).collect()
}

/// Adds the tests and suites that `is_wanted` turns down to `folds`, in order.
pub fn unwanted_tests(all: &[Statement], is_wanted: &dyn Fn(&Lines) -> bool, folds: &mut Vec<Lines>) {
    for statement in all {
        if matches!(statement.class, Class::Test(_) | Class::Suite) && !is_wanted(&statement.span.lines) {
            folds.push(statement.span.lines.clone());
        } else {
            unwanted_tests(&statement.inside, is_wanted, folds);
        }
    }
}

/// One side of an edited file, from its first line of tests.
pub struct Side<'a, 't> {
    pub outline: &'a Outline<'t>,
    pub edits: Marked,
    pub statements: Vec<Statement<'t>>,
    /// Whether long statements of source may be left out like tests.
    pub folds_source: bool,
}

impl<'a, 't> Side<'a, 't> {
    pub fn new(outline: &'a Outline<'t>, file: &ChangedFile, side: crate::change::Side, first_line: usize) -> Self {
        let edits = Marked::edits(outline.lines.len(), file.hunks(), side);
        let statements = statements(outline, first_line..outline.lines.len(), &|span| edits.touches(&span.lines), 0);
        Self { outline, edits, statements, folds_source: false }
    }

    /// Whether an edit touches a statement outside its blocks.
    fn is_head_touched(&self, statement: &Statement) -> bool {
        // A table in a loop's head looks like one more block.
        let last_body = || self.outline.bodies(&statement.span).pop().filter(|_| !statement.inside.is_empty());
        let heading = statement.span.lines.start..last_body().map_or(statement.span.lines.end, |body| body.start);
        let is_written =
            |line: &usize| !self.outline.lines[*line].code.is_empty() && !self.outline.lines[*line].is_prose;
        match statement.inside.is_empty() {
            true => self.edits.touches(&heading),
            false => {
                self.edits.touches(&(statement.span.head..heading.end))
                    || heading
                        .chain(self.outline.own_lines(&statement.span))
                        .filter(is_written)
                        .any(|line| self.edits.count(&(line..line + 1)) > 0)
            }
        }
    }

    /// The names that edited imports bind, each with its module.
    fn touched_imports(&self) -> FxHashSet<(&'t str, &'t str)> {
        let imports = self
            .statements
            .iter()
            .filter(|statement| statement.class == Class::Import && self.edits.touches(&statement.span.lines));
        let bindings = |text: &'t str| {
            let mut parts = text.split(['"', '\'']);
            let (bound, module) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
            words::of(bound)
                .filter(|word| !["import", "from", "type", "use", "as"].contains(word))
                .map(move |name| (name, module))
        };
        imports
            .map(|statement| self.code_of(statement))
            .filter(|text| !text.starts_with("import type"))
            .flat_map(bindings)
            .collect()
    }

    fn code_of(&self, statement: &Statement) -> &'t str {
        self.outline.text_of(&(statement.span.head..statement.span.lines.end))
    }

    /// The names that a statement gives a value which checks could rest on: not an object that a call sets up.
    fn names_set_by(&self, statement: &Statement<'t>) -> Vec<&'t str> {
        let starts = &self.outline.tables.starts;
        let is_set_up = |line: &str| {
            let Some((target, value)) = line.split_once(" = ") else { return line.trim_start().starts_with("let ") };
            let callee = value.trim_start_matches("await ").trim_start_matches("new ").split('(').next().unwrap_or("");
            let is_call = value.contains('(')
                && callee.starts_with(char::is_alphabetic)
                && !callee.contains(' ')
                && !matches!(callee, "function" | "require");
            is_call
                && !starts.checked_values.occur_in(target)
                && !starts.far_reaching.occur_in(line)
                && !value.contains(".extend")
                && !value.contains("([")
        };
        match statement.class {
            Class::Test(name) => vec![name],
            _ if self.is_long_source(statement) => Vec::new(),
            Class::Declaration(name)
                if statement.inside.is_empty() && !is_set_up(self.outline.lines[statement.span.head].code) =>
            {
                vec![name]
            }
            // The tests in a function run for the suites that call it.
            Class::Declaration(name)
                if !statement.inside.is_empty() && words::find(name, self.outline.text).nth(1).is_some() =>
            {
                vec![name]
            }
            Class::Other if statement.inside.is_empty() => {
                let assignments = self
                    .code_of(statement)
                    .lines()
                    .filter(|line| !is_set_up(line))
                    .filter_map(|line| line.split_once(" = "));
                let is_local = |targets: &str| {
                    targets.starts_with(' ')
                        && words::of(targets).next().is_some_and(|word| starts.declaration.has(word))
                };
                assignments
                    .filter(|(targets, _)| !is_local(targets))
                    .flat_map(|(targets, _)| words::of(targets))
                    .filter(|word| !starts.declaration.has(word))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether an edit of a statement beside the tests acts on all of them, as a skip in a hook or a mock does.
    pub fn reaches_far(&self, statement: &Statement, words: &Names) -> bool {
        let lines = || {
            statement
                .span
                .lines
                .clone()
                .filter(|line| self.edits.count(&(*line..line + 1)) > 0)
                .map(|line| self.outline.lines[line].code)
        };
        let leaves = ["if", "return", "throw", "/*"]
            .iter()
            .any(|start| self.outline.lines[statement.span.head].code.starts_with(start));
        // An edit anywhere in a hook can keep its checks from running.
        let holds_checks =
            || self.outline.tables.starts.plain_check.iter().any(|check| self.code_of(statement).contains(check));
        statement.class == Class::Other
            && statement.inside.is_empty()
            && self.edits.touches(&statement.span.lines)
            && (leaves
                || lines().any(|line| words.occur_in(line))
                || holds_checks() && !self.code_of(statement).contains("it("))
    }

    fn is_long_source(&self, Statement { span, .. }: &Statement) -> bool {
        self.folds_source
            && self.outline.lines[span.head].indent == 0
            && span.lines.end - span.head > SHORT_DECLARATION
            && !self.outline.text_of(&(span.lines.start..span.head + 1)).contains("test")
            && !self.outline.starts_with(span.head, &self.outline.tables.starts.import)
    }

    /// `outer` are the names from around these statements whose meaning an edit may have changed.
    fn untouched_tests(&self, all: &[Statement<'t>], outer: &[&'t str], folds: &mut Vec<Lines>) {
        if all.iter().any(|statement| self.reaches_far(statement, &self.outline.tables.starts.far_reaching)) {
            return;
        }
        let is_touched = |statement: &Statement| self.edits.touches(&statement.span.lines);
        let mentions =
            |lines: &Lines, names: &[&str]| names.iter().any(|name| words::occurs(name, self.outline.text_of(lines)));
        let mut names: Vec<&str> = outer
            .iter()
            .copied()
            .chain(all.iter().filter(|it| is_touched(it)).flat_map(|it| self.names_set_by(it)))
            .collect();
        // A declaration that rests on such a name is one too.
        let mut known = 0;
        while known < names.len() && names.len() < MAX_NAMES {
            let resting = all.iter().filter(|it| {
                !matches!(it.class, Class::Test(_) | Class::Suite) && mentions(&it.span.lines, &names[known..])
            });
            let found: Vec<&str> =
                resting.flat_map(|it| self.names_set_by(it)).filter(|name| !names.contains(name)).collect();
            known = names.len();
            names.extend(found);
        }
        names.retain(|name| !name.is_empty());
        for statement in all.iter().filter(|_| names.len() < MAX_NAMES) {
            let Span { lines, head } = &statement.span;
            if (matches!(statement.class, Class::Test(_) | Class::Suite) || self.is_long_source(statement))
                && !is_touched(statement)
                && !mentions(lines, &names)
            {
                folds.push(lines.clone());
            } else if !mentions(&(*head..head + 1), &names) || matches!(statement.class, Class::Declaration(_)) {
                // A suite that is only mentioned was not looked into before.
                let opened = (!is_touched(statement) && statement.class == Class::Suite)
                    .then(|| self.outline.bodies(&statement.span));
                let inside: Vec<Statement> = opened
                    .into_iter()
                    .flatten()
                    .flat_map(|body| statements(self.outline, body, &|_| false, 0))
                    .collect();
                if !self.is_head_touched(statement) {
                    self.untouched_tests(
                        if is_touched(statement) { &statement.inside } else { &inside },
                        &names,
                        folds,
                    );
                }
            }
        }
    }
}

/// Whether the edits do no more than rearrange imports.
pub fn only_sorts_imports(sides: &[Side; 2]) -> bool {
    let is_plain_import = |side: &Side, statement: &Statement| {
        let text = side.outline.text_of(&statement.span.lines);
        statement.class == Class::Import
            && !text.contains(&side.outline.tables.line_comment)
            && !text.contains("/*")
            && statement.span.head == statement.span.lines.start
    };
    let touches_only_imports =
        |side: &Side| side.statements.iter().all(|it| !side.edits.touches(&it.span.lines) || is_plain_import(side, it));
    sides.iter().all(touches_only_imports)
        && sides[0].touched_imports() == sides[1].touched_imports()
        && sides.iter().any(|side| !side.touched_imports().is_empty())
}

/// The untouched tests, as the same lines on each side.
pub fn untouched_tests(file: &ChangedFile, sides: &[Side; 2]) -> [Vec<Lines>; 2] {
    let imports = sides.each_ref().map(Side::touched_imports);
    let names: Vec<&str> = imports[0].symmetric_difference(&imports[1]).map(|(name, _)| *name).collect();
    let [before, after] = [0, 1].map(|side| {
        let mut folds: Vec<Lines> = Vec::new();
        sides[side].untouched_tests(&sides[side].statements, &names, &mut folds);
        folds
    });
    let (hunks, before) = (file.hunks(), before.into_iter().collect::<FxHashSet<Lines>>());
    let on_both_sides = after.into_iter().filter_map(|lines| {
        let above = hunks[..hunks.partition_point(|hunk| hunk.after.end as usize <= lines.start)].last();
        let start = above.map_or(lines.start, |hunk| lines.start - hunk.after.end as usize + hunk.before.end as usize);
        Some((before.get(&(start..start + lines.len()))?.clone(), lines))
    });
    let (before, after) = on_both_sides.unzip();
    [before, after]
}
