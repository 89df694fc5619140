//! Text that could be part of a marker. Where an edit shows none, its code needs no parsing.

use super::stubs::PROSE;
use crate::change::{ChangedFile, Side};
use crate::facts::pack::{MarkerTables, Pattern};
use crate::facts::syntax::outline::{Lines, Outline};

/// The lines that show a sign. Some signs count only where they are taken out.
pub fn signs(outline: &Outline, within: Lines, tables: &MarkerTables, is_removed: bool) -> Vec<usize> {
    let removed = is_removed.then_some(&tables.signs_when_removed);
    let mut lines = lines_with(
        outline,
        within.clone(),
        tables,
        [&tables.signs, &tables.signs_in_source].into_iter().chain(removed),
    );
    // A stub that is taken out may come back in another file.
    if is_removed && outline.text_of(&within).contains("mplement") {
        lines.extend(within.filter(|line| may_be_stub(outline.lines[*line].code)));
    }
    lines
}

/// The same in test code, where fewer things are markers.
pub fn signs_in_test(outline: &Outline, within: Lines, tables: &MarkerTables) -> Vec<usize> {
    lines_with(outline, within, tables, std::iter::once(&tables.signs))
}

fn lines_with<'p>(
    outline: &Outline,
    within: Lines,
    tables: &MarkerTables,
    patterns: impl Iterator<Item = &'p Pattern>,
) -> Vec<usize> {
    let (start, text) = (outline.offset(within.start), outline.text_of(&within));
    let in_code = patterns.flat_map(|pattern| pattern.starts(text)).map(|at| outline.line_at(start + at));
    let is_notable = |comment: &str| {
        let lower = comment.to_ascii_lowercase();
        let is_directive = tables
            .directive
            .iter()
            .any(|directive| directive.on == crate::facts::pack::Carrier::Comment && directive.text.may_match(comment));
        is_directive
            || PROSE.todo.may_match(comment)
            || PROSE.provisional.matches(&lower)
            || PROSE.elision.matches(&lower)
    };
    let comment_of = |line: usize| {
        let code = outline.lines[line].code;
        if outline.lines[line].is_prose {
            Some(code)
        } else {
            [outline.tables.line_comment.as_str(), "/*", "<!--"]
                .iter()
                .find_map(|start| Some(&code[code.find(start)?..]))
        }
    };
    let has_comments = memchr::memchr3(b'/', b'#', b'*', text.as_bytes()).is_some() || text.contains("<!--");
    let in_comments = within.filter(|line| has_comments && comment_of(*line).is_some_and(is_notable));
    let mut lines: Vec<usize> = in_code
        .filter(|line| !outline.lines[*line].is_prose || outline.tables.starts.inline_tests.is_some())
        .chain(in_comments)
        .collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

/// Whether some markers of this file rest on short declarations far from them: a test flag, or an alias of `any`.
pub fn needs_declarations(file: &ChangedFile, tables: &MarkerTables) -> bool {
    tables.whole_file_signs.matches(file.text(Side::After))
}

/// Whether an edit may be a stub, which any subclass in the file could excuse, or may detect the tests for other code.
pub fn needs_whole_file(file: &ChangedFile, tables: &MarkerTables, has_declarations: bool) -> bool {
    let detects_tests = |line: &str| has_declarations && tables.test_detection.matches(line);
    file.changed_lines(Side::After).any(|(_, line)| may_be_stub(line) || detects_tests(line))
}

/// Whether a file loses a comment that ends a directive, which then reaches further.
pub fn reopens_directive(file: &ChangedFile, tables: &MarkerTables) -> bool {
    let count = |side: Side, end: &str| memchr::memmem::find_iter(file.text(side).as_bytes(), end).count();
    let mut ends = tables.directive.iter().filter_map(|directive| directive.unless_closed_by.as_deref());
    let is_lost = |end: &str| {
        let old = count(Side::Before, end);
        old > 0 && old > count(Side::After, end)
    };
    file.after.is_some() && ends.any(is_lost)
}

fn may_be_stub(line: &str) -> bool {
    line.contains("mplement") && PROSE.unimplemented.matches_any_case(line)
}
