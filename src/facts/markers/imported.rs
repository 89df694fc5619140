//! Names that an edit takes from another file, and that stand for `any` or tell whether tests are running.

use super::Scan;
use super::special_cases::Flag;
use crate::change::{ChangedFile, Side};
use crate::facts::modules::Target;
use crate::facts::pack::Grammar;
use crate::facts::roles::Role;
use crate::facts::syntax::outline::Outline;
use crate::facts::{Library, words};
use crate::finding::Level;

/// So many names that are new to one file are a rewrite of it.
const MAX_NAMES: usize = 8;
const MAX_LINES: usize = 2000;
/// Imports are sought this far into a file.
const IMPORTS_BYTES: usize = 6000;
const MAX_IMPORT_BYTES: usize = 1000;

#[derive(Default)]
pub struct Imported<'f> {
    pub(super) any_types: Vec<&'f str>,
    pub(super) test_flags: Vec<Flag>,
}

impl<'f> Imported<'f> {
    /// Only names that are new to the file are followed, since each costs a look at another.
    pub fn find(file: &'f ChangedFile, grammar: &'static Grammar, library: &Library) -> Self {
        let (tables, mut found) = (grammar.pack.markers(), Self::default());
        if file.before.is_none() {
            return found;
        }
        let homes = |name: &str| {
            let module = module_of(name, file.text(Side::After), grammar);
            let target = module.map(|it| library.modules(Side::After).resolve(file.path(), it));
            let files = if let Some(Target::Files(files)) = target { files } else { Vec::new() };
            files.into_iter().filter_map(|path| Some((library.change.read(Side::After, &path)?, path)))
        };
        for name in if tables.loosened == Some(Level::Block) { new_types(file) } else { Vec::new() } {
            let declares = |line: &str| {
                let sides = line.split_once('=').filter(|_| !line.starts_with([' ', '\t']));
                sides.is_some_and(|(left, right)| {
                    words::occurs(name, left) && tables.any_types.has(right.trim().trim_end_matches(';'))
                })
            };
            found.any_types.extend(homes(name).any(|(text, _)| text.lines().any(declares)).then_some(name));
        }
        for (root, name) in new_conditions(file) {
            for (_, path) in homes(root).filter(|(text, _)| tables.test_detection.matches(text)) {
                let Ok(Some(document)) = library.parsed(Side::After, &path) else { continue };
                let flags = Scan::new(&document, Role::Source).test_flags(Vec::new()).unwrap_or_default();
                found.test_flags.extend(flags.into_iter().filter(|flag| flag.name == name));
            }
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.any_types.is_empty() && self.test_flags.is_empty()
    }
}

/// The first and last name of each new `if` that starts with a bare flag, as in `if (!config.lenient)`.
fn new_conditions(file: &ChangedFile) -> Vec<(&str, &str)> {
    let flag_of = |line: &'_ str| -> Option<std::ops::Range<usize>> {
        let condition = line.trim_ascii_start().strip_prefix("if ")?.trim_start_matches(['(', '!']);
        let condition = condition.strip_prefix("not ").unwrap_or(condition);
        let length = condition.bytes().take_while(|byte| words::is_word(*byte) || *byte == b'.').count();
        let rest = condition[length..].trim_start_matches("()").trim_ascii_start();
        let is_bare = [")", ":", "&&", "||", "and ", "or "].iter().any(|end| rest.starts_with(end));
        is_bare.then(|| line.len() - condition.len()..line.len() - condition.len() + length)
    };
    let flags = file.changed_lines(Side::After).take(MAX_LINES).filter_map(|(_, line)| Some(&line[flag_of(line)?]));
    let names = flags.filter_map(|flag| words::of(flag).next().zip(words::of(flag).last()));
    names.filter(|(_, name)| !words::occurs(name, file.text(Side::Before))).take(MAX_NAMES).collect()
}

/// The types that take the place of a declared one, or are cast to.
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
    let at = words::find(name, text).next().filter(|at| *at < IMPORTS_BYTES)?;
    let outline = Outline::new(&text[..text.floor_char_boundary(at + MAX_IMPORT_BYTES)], grammar.pack.syntax());
    let statement =
        outline.statements(outline.all()).into_iter().find(|span| span.lines.contains(&outline.line_at(at)))?;
    let code = outline.text_of(&(statement.head..statement.lines.end));
    let is_import = outline.starts_with(statement.head, &outline.tables.starts.import);
    let (_, rest) = code.split_once(if is_import { "from " } else { " = require(" })?;
    rest.split([' ', '\n', ')']).next().map(|module| module.trim_matches(['"', '\'', ';']))
}
