//! Parses as little of a changed file as its facts need.

use std::sync::Arc;

use super::pack::Grammar;
use super::syntax::outline::{Lines, Marked, Outline};
use super::syntax::{Document, Refusal, focus, fold, plain_tests};
use super::{Library, SIDES, markers};
use crate::change::{ChangedFile, Side};

/// One side of a file, parsed.
pub struct Reading {
    /// `None` where nothing on this side can matter.
    pub document: Option<Arc<Document>>,
    /// Markers above this line count only on the lines of `focus`; the rest of that part is not all there.
    pub tests_start: usize,
    pub focus: Option<Marked>,
}

pub fn whole(file: &ChangedFile, side: Side, library: &Library) -> Result<Reading, Refusal> {
    let document = file.version(side).map(|version| library.parsed(side, &version.path)).transpose()?.flatten();
    Ok(Reading { document, tests_start: 0, focus: None })
}

/// Both sides without what the change cannot affect, and the new tests that were left for later. `None` if that does not prove safe.
pub fn partial(
    file: &ChangedFile,
    grammar: &'static Grammar,
    is_test: bool,
    may_defer: bool,
) -> Option<([Reading; 2], Vec<Lines>)> {
    let (syntax, tables) = (grammar.pack.syntax(), grammar.pack.markers());
    // Where code far from the edits matters, the file is read like a test file: statement by statement.
    let needs_whole_file = !is_test && markers::needs_whole_file(file);
    let folds_source = !is_test && !needs_whole_file && markers::needs_declarations(file, tables);
    let is_test = is_test || needs_whole_file || folds_source;
    let unread = || Reading { document: None, tests_start: 0, focus: None };
    let is_quiet = |outlines: &[Outline; 2], focus: &[Marked; 2]| {
        focus.iter().zip(outlines).all(|(focus, outline)| !focus.touches(&(0..outline.lines.len() + 1)))
    };
    if !is_test && syntax.starts.inline_tests.is_none() {
        let starts = SIDES.map(|side| Outline::new(file.text_through_edits(side), syntax));
        if is_quiet(&starts, &focus::lines(file, &starts, tables)) {
            return Some(([unread(), unread()], Vec::new()));
        }
    }
    let outlines = SIDES.map(|side| Outline { tolerates_errors: !is_test, ..Outline::new(file.text(side), syntax) });
    let tests_start = outlines.each_ref().map(|outline| if is_test { 0 } else { outline.inline_tests_start() });
    let mut folds: [Vec<Lines>; 2] = Default::default();
    let focus = (!is_test).then(|| focus::lines(file, &outlines, tables));
    let has_tests = tests_start.iter().zip(&outlines).any(|(start, outline)| *start < outline.lines.len());
    if !has_tests && focus.as_ref().is_some_and(|focus| is_quiet(&outlines, focus)) {
        return Some(([unread(), unread()], Vec::new()));
    }
    if Document::is_embedded(file.path(), grammar) {
        return None;
    }
    for (side, focus) in focus.iter().flatten().enumerate() {
        focus::fold_around(&outlines[side], 0..tests_start[side], focus, tables, &mut folds[side]);
    }
    let sides = SIDES.map(|side| fold::Side {
        folds_source,
        ..fold::Side::new(&outlines[side as usize], file, side, tests_start[side as usize])
    });
    if is_test && file.before.is_some() && fold::only_sorts_imports(&sides) {
        return Some(([unread(), unread()], Vec::new()));
    }
    folds.iter_mut().zip(fold::untouched_tests(file, &sides)).for_each(|(folds, tests)| folds.extend(tests));
    let deferred = if may_defer { plain_tests::find(&sides[1], tables) } else { Vec::new() };
    folds[1].extend_from_slice(&deferred);
    folds[1].sort_by_key(|lines| lines.start);
    if is_test && folds.iter().all(Vec::is_empty) {
        return None;
    }
    let parse = |side: Side| {
        let (outline, folds) = (&outlines[side as usize], &folds[side as usize]);
        let edits_tests = (0..2).any(|side| {
            sides[side].edits.touches(&(tests_start[side].saturating_sub(1)..outlines[side].lines.len() + 1))
                && tests_start[side] < outlines[side].lines.len()
        });
        let is_needed =
            is_test || edits_tests || focus.as_ref().is_some_and(|focus| focus[side as usize].touches(&outline.all()));
        match file.version(side).filter(|_| is_needed) {
            Some(version) => outline.parse_without(folds, &version.path, grammar).map(Some),
            None => Some(None),
        }
    };
    let (before, after) = rayon::join(|| parse(Side::Before), || parse(Side::After));
    let [old_focus, new_focus] = focus.map_or([None, None], |focus| focus.map(Some));
    let before = Reading { document: before?, tests_start: tests_start[0], focus: old_focus };
    Some(([before, Reading { document: after?, tests_start: tests_start[1], focus: new_focus }], deferred))
}

/// A file with only the tests that `is_wanted` accepts, by their lines and their text.
pub fn only_tests(
    path: &str,
    text: &str,
    grammar: &'static Grammar,
    is_wanted: &dyn Fn(&Lines, &str) -> bool,
) -> Option<Arc<Document>> {
    let outline = Outline::new(text, grammar.pack.syntax());
    let statements =
        fold::statements(&outline, outline.all(), &|span| is_wanted(&span.lines, outline.text_of(&span.lines)), 0);
    let mut folds: Vec<Lines> = Vec::new();
    fold::unwanted_tests(&statements, &|lines| is_wanted(lines, outline.text_of(lines)), &mut folds);
    (!folds.is_empty()).then(|| outline.parse_without(&folds, path, grammar))?
}
