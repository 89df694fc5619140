//! New tests whose text shows that they run and can fail. They matter only as the new home of a lost check.

use std::ops::Range;

use super::fold::{self, Class, Statement};
use super::outline::{Lines, Outline, Span};
use super::untouched::Side;
use crate::facts::pack::MarkerTables;
use crate::facts::{markers, words};

/// What can keep a check in an inner block from failing its test.
const MUTING: [&str; 8] = ["catch", "except", "suppress", "function ", "def ", "false", "False", "[]"];

/// A test that is not parsed yet.
pub struct Deferred {
    pub lines: Lines,
    pub bytes: Range<usize>,
    /// The line that holds its title.
    pub heading: Range<usize>,
}

#[derive(Default)]
pub struct Plain {
    pub tests: Vec<Deferred>,
    /// Those tests, or the new suites that hold no others.
    pub folds: Vec<Lines>,
}

/// The plain new tests of the side after a change, in order.
pub fn find(after: &Side, tables: &MarkerTables) -> Plain {
    let starts = &after.outline.tables.starts;
    let runner_names =
        || starts.plain_test.iter().chain(&starts.plain_check).filter_map(|start| words::of(start).last());
    // A runner or an `expect` of the project's own may do anything.
    let rebinds = |statement: &Statement| match statement.class {
        Class::Declaration(name) => runner_names().any(|own| own == name),
        Class::Import => {
            let text = after.outline.text_of(&statement.span.lines);
            (text.contains("'.") || text.contains("\"."))
                && runner_names().any(|own| words::occurs(own, text.split(['"', '\'']).next().unwrap_or("")))
        }
        _ => false,
    };
    let mut found = Plain::default();
    if !after.statements.iter().any(rebinds) {
        collect(after, &after.statements, tables, &mut found);
    }
    found
}

/// Gives whether all the tests among these statements are plain.
fn collect(after: &Side, all: &[Statement], tables: &MarkerTables, found: &mut Plain) -> bool {
    let (outline, starts) = (after.outline, &after.outline.tables.starts);
    if all.iter().any(|statement| after.reaches_far(statement, &starts.unplain)) {
        return false;
    }
    let mut are_all_plain = true;
    for statement in all {
        let (span, first_fold) = (&statement.span, found.folds.len());
        let is_new = after.edits.count(&(span.head..span.head + 1)) == 1;
        are_all_plain &= match statement.class {
            Class::Test(name) => {
                let hides_another =
                    || outline.tables.indented_blocks && words::find(name, outline.text).nth(1).is_some();
                let is_plain = is_new && is_plain(outline, statement, tables) && !hides_another();
                found.tests.extend(is_plain.then(|| deferred(outline, span)));
                found.folds.extend(is_plain.then(|| span.lines.clone()));
                is_plain
            }
            Class::Suite
                if is_new && outline.tables.indented_blocks && fold::repeated_name(outline, span).is_some() =>
            {
                false
            }
            Class::Suite | Class::Wrapper if has_plain_head(outline, statement) && !statement.inside.is_empty() => {
                let holds_plain = collect(after, &statement.inside, tables, found);
                let written = span.lines.clone().filter(|line| !outline.lines[*line].code.is_empty());
                let is_all_new = || written.into_iter().all(|line| after.edits.count(&(line..line + 1)) == 1);
                let goes_whole = holds_plain && is_new && is_all_new() && is_bland(outline, &span.lines, tables);
                if goes_whole {
                    found.folds.truncate(first_fold);
                    found.folds.push(span.lines.clone());
                }
                goes_whole
            }
            Class::Suite | Class::Wrapper => false,
            _ => {
                statement.inside.is_empty()
                    && !starts.plain_check.iter().any(|it| after.code_of(statement).contains(it))
            }
        };
    }
    are_all_plain
}

fn deferred(outline: &Outline, span: &Span) -> Deferred {
    let bytes = |lines: Lines| outline.offset(lines.start)..outline.offset(lines.end);
    // A table may stand between the runner and the title.
    let after_table = outline.own_lines(span).find(|line| outline.lines[*line].code.starts_with("])("));
    let title = after_table.unwrap_or(span.head);
    Deferred { lines: span.lines.clone(), bytes: bytes(span.lines.clone()), heading: bytes(title..title + 1) }
}

/// Whether a statement's head and decorators are all in their simplest forms.
fn has_plain_head(outline: &Outline, Statement { span, .. }: &Statement) -> bool {
    let starts = &outline.tables.starts;
    let is_plain = |line: usize| {
        let own = &outline.lines[line];
        own.is_prose
            || own.code.is_empty()
            || own.indent > outline.lines[span.head].indent
            || own.code.starts_with([')', ']'])
            || outline.starts_with(line, &starts.plain_test)
    };
    (span.lines.start..=span.head).all(is_plain) && !starts.unplain.occur_in(outline.lines[span.head].code)
}

/// Whether these lines show no sign of a mark on a test, or of a marker.
fn is_bland(outline: &Outline, lines: &Lines, tables: &MarkerTables) -> bool {
    !outline.tables.starts.unplain.occur_in(outline.text_of(lines))
        && markers::signs_in_test(outline, lines.clone(), tables).is_empty()
}

fn is_plain(outline: &Outline, test: &Statement, tables: &MarkerTables) -> bool {
    let (starts, text) = (&outline.tables.starts, outline.text_of(&test.span.lines));
    // A table stands before the body.
    let Some(body) = outline.bodies(&test.span).pop().filter(|_| has_plain_head(outline, test)) else { return false };
    let is_check = |lines: Lines| is_real_check(outline.text_of(&lines).trim(), text, &starts.plain_check);
    let is_failure = |line: usize| {
        let above = outline.lines[line - 1].code;
        outline.starts_with(line, &starts.plain_failure)
            && above.starts_with("if ")
            && (above.contains(" != ") || above.contains(" !"))
    };
    let holds_check = |step: Lines| {
        let code = outline.text_of(&step);
        let inner = (step.start + 1..step.end).filter(|line| outline.lines[*line].is_code());
        is_check(step.clone()) || { inner }.any(|line| {
            is_failure(line)
                || outline.starts_with(line, &starts.plain_check) && is_check(line..outline.statement_end(line))
        }) && !MUTING.iter().any(|word| code.contains(word))
            && !["return", "continue", "break"].iter().any(|word| words::occurs(word, code))
            && !words::of(code).next().is_some_and(|word| starts.declaration.has(word))
    };
    let steps = outline.statements(body).into_iter().map(|step| step.head..step.lines.end);
    let leaves =
        |step: &Lines| ["return", "throw", "raise"].iter().any(|it| outline.lines[step.start].code.starts_with(it));
    steps.take_while(|step| !leaves(step)).any(holds_check) && is_bland(outline, &test.span.lines, tables)
}

/// Whether a statement checks something that is computed.
fn is_real_check(step: &str, test: &str, starts: &[String]) -> bool {
    let Some(subject) = starts.iter().find_map(|start| step.strip_prefix(start)).map(str::trim_start) else {
        return false;
    };
    // Some libraries take the expected value first.
    let is_value_first = !step.contains("expect") && !subject.starts_with(char::is_alphabetic);
    let subject = subject.split_once(", ").filter(|_| is_value_first).map_or(subject, |(_, rest)| rest);
    let subject = subject.strip_prefix("await ").unwrap_or(subject);
    let Some(name) =
        words::of(subject).next().filter(|name| subject.starts_with(name) && name.starts_with(char::is_alphabetic))
    else {
        return false;
    };
    let is_literal = |code: &str| {
        !code.starts_with(|first: char| first.is_alphabetic() || first == '(')
            || ["true", "false", "null", "undefined", "True", "False", "None"]
                .contains(&words::of(code).next().unwrap_or(""))
    };
    let is_constant = is_literal(subject)
        || words::find(name, test).nth(2).is_none()
            && !subject[name.len()..].starts_with(['.', '('])
            && test.split(&format!(" {name} = ")).skip(1).any(is_literal);
    let has_matcher = !step.contains("expect(")
        || (step.contains(".to") || step.contains(".not")) && step.trim_end_matches(';').ends_with(')');
    let is_sure = ["toBeDefined", "OrEqual", ">= 0", "||", " or "].iter().any(|part| step.contains(part));
    !is_constant && has_matcher && !is_sure && words::find(name, subject).nth(1).is_none()
}
