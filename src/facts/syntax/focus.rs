//! Which lines of edited source could hold a marker, and what must be parsed to understand them.

use rustc_hash::FxHashSet;

use super::outline::{Lines, Marked, Outline};
use crate::change::{ChangedFile, Hunk, Side};
use crate::facts::pack::MarkerTables;
use crate::facts::{SIDES, markers, words};

/// A shorter block is kept whole: it may be a stub, and it saves little.
const MIN_FOLDED_BLOCK: usize = 6;
/// A hunk of at most this many lines is looked at whole on both sides, if at all.
const SMALL_HUNK: usize = 8;
/// A flag's name, or a condition's branch, stands at most this many lines from the sign.
const SHORT_REACH: usize = 2;
/// Flags that are computed from flags are followed to this many names.
const MAX_NAMES: usize = 16;

/// For each side, the lines at the edits that show a sign of a marker, and the matching places on the other side.
pub fn lines(file: &ChangedFile, outlines: &[Outline; 2], tables: &MarkerTables) -> [Vec<Lines>; 2] {
    let mut marked: [Vec<Lines>; 2] = Default::default();
    let mut retyped: FxHashSet<&str> = FxHashSet::default();
    for hunk in file.hunks() {
        let ranges = SIDES.map(|side| hunk.range(side));
        let signs = SIDES.map(|side| {
            let (outline, edited) = (&outlines[side as usize], &ranges[side as usize]);
            // A directive or a `catch` just beside an edit may cover other code now.
            let around = edited.start.saturating_sub(1)..(edited.end + 1).min(outline.lines.len());
            markers::signs(outline, around, tables, side == Side::Before)
        });
        if signs.iter().all(Vec::is_empty) {
            continue;
        }
        retyped.extend(signs[1].iter().filter_map(|line| typed_name(outlines[1].lines[*line].code)));
        let leading_word = |side: usize, line: usize| {
            words::of(outlines[side].lines[line].code).find(|word| !outlines[side].tables.starts.declaration.has(word))
        };
        for (side, edited) in ranges.iter().enumerate() {
            let names: Vec<Option<&str>> =
                signs[1 - side].iter().take(64).map(|line| leading_word(1 - side, *line)).collect();
            let is_counterpart = |line: &usize| {
                edited.len() <= SMALL_HUNK
                    || *line == edited.start
                    || line + 1 == edited.end
                    || names.contains(&leading_word(side, *line))
            };
            let counterparts = edited.clone().filter(|_| !names.is_empty()).filter(is_counterpart);
            marked[side].extend(signs[side].iter().copied().chain(counterparts).map(|line| line..line + 1));
            marked[side].push(if edited.is_empty() && outlines[side].tables.indented_blocks {
                edited.start.saturating_sub(1)..edited.start
            } else {
                edited.start..edited.start
            });
        }
    }
    // A field may move as it gets another type.
    let removed = file.hunks().iter().filter(|_| !retyped.is_empty()).flat_map(|hunk| hunk.range(Side::Before));
    let has_moved = |line: &usize| typed_name(outlines[0].lines[*line].code).is_some_and(|it| retyped.contains(it));
    marked[0].extend(removed.filter(has_moved).map(|line| line..line + 1));
    marked
}

/// The name in a line that starts as `name: Type`.
fn typed_name(code: &str) -> Option<&str> {
    let head = code.split_once(':')?.0;
    words::of(head).last().filter(|_| !head.contains(['(', '{', '=']))
}

/// Adds the statements that declare a test flag or an alias, or that use one, unless no edit comes near them.
pub fn add_declarations(
    file: &ChangedFile,
    outlines: &[Outline; 2],
    tables: &MarkerTables,
    focus: &mut [Vec<Lines>; 2],
) {
    let found = outlines.each_ref().map(|outline| declarations_and_uses(outline, tables));
    let marked = [0, 1].map(|side| Marked::new(outlines[side].lines.len(), found[side].iter().cloned()));
    let is_near =
        |hunk: &&Hunk| SIDES.into_iter().any(|side| marked[side as usize].touches(&with_neighbours(hunk.range(side))));
    let edits: Vec<&Hunk> = file.hunks().iter().filter(is_near).collect();
    for (side, found) in SIDES.into_iter().zip(found).filter(|_| !edits.is_empty()) {
        focus[side as usize].extend(found.into_iter().chain(edits.iter().map(|hunk| hunk.range(side))));
    }
}

fn with_neighbours(lines: Lines) -> Lines {
    lines.start.saturating_sub(1)..lines.end + 1
}

fn declarations_and_uses(outline: &Outline, tables: &MarkerTables) -> Vec<Lines> {
    let declaration = &outline.tables.starts.declaration;
    let declared_name = |line: usize| {
        let mut words = words::of(outline.lines[line].code);
        let is_assigned = outline.lines[line].code.contains(" = ") && outline.lines[line].indent == 0;
        (is_assigned || words.clone().next().is_some_and(|word| declaration.has(word)))
            .then(|| words.find(|word| !declaration.has(word)))?
    };
    let mut open: Vec<usize> = tables.whole_file_signs.starts(outline.text).map(|at| outline.line_at(at)).collect();
    let (mut found, mut names): (Vec<Lines>, Vec<&str>) = Default::default();
    while let Some(line) = open.pop() {
        // The line may go on from the one above, or be all that a small function holds.
        let head = (line.saturating_sub(SHORT_REACH)..=line).rev().find(|line| declared_name(*line).is_some());
        let alias = outline.lines[line].code.rsplit_once(" as ").and_then(|(_, alias)| words::of(alias).next());
        for name in [head.and_then(declared_name), alias].into_iter().flatten() {
            if !names.contains(&name) && names.len() < MAX_NAMES {
                names.push(name);
                open.extend(words::find(name, outline.text).map(|at| outline.line_at(at)));
            }
        }
        let end = outline.statement_end(line).max(line + 1 + SHORT_REACH).min(outline.lines.len());
        found.push(line.saturating_sub(SHORT_REACH)..end);
    }
    found
}

/// Adds the statements that hold no marked line to `folds`, in order.
pub fn fold_around(outline: &Outline, within: Lines, focus: &Marked, tables: &MarkerTables, folds: &mut Vec<Lines>) {
    let spans = outline.statements(within);
    for (index, span) in spans.iter().enumerate() {
        let head = outline.lines[span.head].code;
        // An error test belongs to the call above it, and an alias may rename what the tables know.
        let feeds_next = spans.get(index + 1).is_some_and(|next| {
            focus.touches(&next.lines) && tables.handler_words.occur_in(outline.lines[next.head].code)
        });
        let is_alias = outline.tables.indented_blocks
            && outline.starts_with(span.head, &outline.tables.starts.import)
            && outline.text_of(&span.lines).contains(" as ");
        // The first statement shows which comments stand above all code.
        let is_header = index == 0 && outline.lines[span.head].indent == 0;
        let follows_test =
            index > 0 && head.starts_with("return") && focus.touches(&spans[index - 1].lines) && tables.blank_discards;
        if !focus.touches(&span.lines) && !feeds_next && !is_alias && !follows_test && !is_header {
            folds.push(span.lines.clone());
        } else if !outline.own_lines(span).any(|line| tables.handler_words.occur_in(outline.lines[line].code)) {
            for body in outline.bodies(span).into_iter().filter(|body| body.len() >= MIN_FOLDED_BLOCK) {
                fold_around(outline, body, focus, tables, folds);
            }
        }
    }
}
