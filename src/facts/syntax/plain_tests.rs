//! New tests whose text shows that they run and can fail. They matter only as the new home of a lost check.

use super::fold::{Class, Side, Statement};
use super::outline::Lines;
use crate::facts::pack::MarkerTables;
use crate::facts::{markers, words};

/// The plain new tests of the side after a change, in order.
pub fn find(after: &Side, tables: &MarkerTables) -> Vec<Lines> {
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
    let mut found: Vec<Lines> = Vec::new();
    if !after.statements.iter().any(rebinds) {
        collect(after, &after.statements, tables, &mut found);
    }
    found
}

fn collect(after: &Side, all: &[Statement], tables: &MarkerTables, found: &mut Vec<Lines>) {
    let (outline, starts) = (after.outline, &after.outline.tables.starts);
    if all.iter().any(|statement| after.reaches_far(statement, &starts.unplain)) {
        return;
    }
    for statement in all {
        let (span, head) = (&statement.span, outline.lines[statement.span.head].code);
        match statement.class {
            Class::Test(name)
                if after.edits.count(&(span.head..span.head + 1)) == 1 && is_plain(after, statement, tables) =>
            {
                let is_unique = name.is_empty() || words::find(name, outline.text).nth(1).is_none();
                found.extend(is_unique.then(|| span.lines.clone()));
            }
            Class::Suite if outline.starts_with(span.head, &starts.plain_test) && !starts.unplain.occur_in(head) => {
                collect(after, &statement.inside, tables, found)
            }
            _ => {}
        }
    }
}

fn is_plain(after: &Side, test: &Statement, tables: &MarkerTables) -> bool {
    let (outline, starts, span) = (after.outline, &after.outline.tables.starts, &test.span);
    let (text, bodies) = (outline.text_of(&span.lines), outline.bodies(span));
    let is_start = |line: usize| {
        outline.lines[line].is_prose
            || outline.lines[line].code.is_empty()
            || outline.starts_with(line, &starts.plain_test)
    };
    let [body] = bodies.as_slice() else { return false };
    let steps = outline.statements(body.clone());
    let steps = steps.iter().map(|step| outline.text_of(&(step.head..step.lines.end)).trim());
    let mut reached = steps
        .take_while(|step| !["return", "throw", "raise", "for", "while"].iter().any(|start| step.starts_with(start)));
    (span.lines.start..=span.head).all(is_start)
        && reached.any(|step| is_real_check(step, text, &starts.plain_check))
        && !starts.unplain.occur_in(text)
        && markers::signs_in_test(outline, span.lines.clone(), tables).is_empty()
}

/// Whether a statement checks something that is computed.
fn is_real_check(step: &str, test: &str, starts: &[String]) -> bool {
    let Some(subject) = starts.iter().find_map(|start| step.strip_prefix(start)).map(str::trim_start) else {
        return false;
    };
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
    let is_constant = is_literal(subject) || test.split(&format!(" {name} = ")).skip(1).any(is_literal);
    let has_matcher = !step.contains("expect(")
        || (step.contains(".to") || step.contains(".not")) && step.trim_end_matches(';').ends_with(')');
    let is_sure = ["toBeDefined", "OrEqual", ">= 0", "||", " or "].iter().any(|part| step.contains(part));
    !is_constant && has_matcher && !is_sure && words::find(name, subject).nth(1).is_none()
}
