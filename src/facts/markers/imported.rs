//! Aliases of `any` that an edit takes from another file.

use crate::change::{ChangedFile, Side};
use crate::facts::modules::Target;
use crate::facts::pack::Grammar;
use crate::facts::syntax::outline::Outline;
use crate::facts::{Library, words};
use crate::finding::Level;

/// So many types that are new to one file are a rewrite of it.
const MAX_NAMES: usize = 8;
const MAX_LINES: usize = 2000;

/// The newly imported names that take the place of a declared type, or are cast to, and stand for `any`.
pub fn imported<'f>(file: &'f ChangedFile, grammar: &'static Grammar, library: &Library) -> Vec<&'f str> {
    let tables = grammar.pack.markers();
    if tables.loosened != Some(Level::Block) || file.before.is_none() {
        return Vec::new();
    }
    let mut names = new_types(file);
    names.retain(|name| {
        let declares = |line: &str| {
            let Some((left, right)) = line.split_once('=').filter(|_| !line.starts_with([' ', '\t'])) else {
                return false;
            };
            words::occurs(name, left) && tables.any_types.has(right.trim().trim_end_matches(';'))
        };
        let module = module_of(name, file.text(Side::After), grammar);
        let Some(Target::Files(files)) = module.map(|it| library.modules(Side::After).resolve(file.path(), it)) else {
            return false;
        };
        files.iter().filter_map(|it| library.change.read(Side::After, it)).any(|text| text.lines().any(declares))
    });
    names
}

fn new_types(file: &ChangedFile) -> Vec<&str> {
    let was_typed = |head: &str| file.changed_lines(Side::Before).any(|(_, line)| line.contains(head));
    let replaces_code = |(number, _): &(u32, &str)| {
        let hunks = file.hunks();
        hunks.get(hunks.partition_point(|hunk| hunk.after.end <= *number)).is_some_and(|hunk| !hunk.before.is_empty())
    };
    let mut names: Vec<&str> = Vec::new();
    for (_, line) in file.changed_lines(Side::After).filter(replaces_code).take(MAX_LINES) {
        for name in words::of(line).filter(|word| word.starts_with(char::is_uppercase)) {
            let start = name.as_ptr().addr() - line.as_ptr().addr();
            let Some(sign) = [": ", " as "].into_iter().find(|sign| line[..start].ends_with(sign)) else { continue };
            let at = start - sign.len();
            let head = &line[line[..at].rfind([' ', '(']).map_or(0, |start| start + 1)..at + sign.len()];
            if names.len() < MAX_NAMES
                && !names.contains(&name)
                && !words::occurs(name, file.text(Side::Before))
                && (sign != ": " || was_typed(head))
            {
                names.push(name);
            }
        }
    }
    names
}

/// What the import that first mentions a name takes it from.
fn module_of<'t>(name: &str, text: &'t str, grammar: &'static Grammar) -> Option<&'t str> {
    let outline = Outline::new(text, grammar.pack.syntax());
    let line = outline.line_at(words::find(name, text).next()?);
    let statement = outline.statements(outline.all()).into_iter().find(|span| span.lines.contains(&line))?;
    let code = &text[outline.offset(statement.head)..outline.offset(statement.lines.end)];
    let (_, rest) =
        code.split_once("from ").filter(|_| outline.starts_with(statement.head, &outline.tables.starts.import))?;
    Some(rest.split_whitespace().next()?.trim_matches(['"', '\'', ';']))
}
