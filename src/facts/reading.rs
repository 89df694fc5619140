//! Parses as little of a changed file as its facts need.

use std::sync::Arc;

use super::pack::Grammar;
use super::syntax::outline::{Lines, Marked, Outline};
use super::syntax::plain_tests::Deferred;
use super::syntax::{Document, Refusal, focus, fold, import_edits, layout, plain_tests, untouched};
use super::{Library, SIDES, Site, markers, words};
use crate::change::{ChangedFile, Hunk, Side};

/// One side of a file, parsed.
#[derive(Default)]
pub struct Reading {
    /// `None` where nothing on this side can matter.
    pub document: Option<Arc<Document>>,
    /// The lines that are all there with what they rest on. `None` stands for all that the document has.
    complete: Option<Marked>,
}

/// Both sides of a file without what the change cannot affect.
#[derive(Default)]
pub struct Partial {
    pub sides: [Reading; 2],
    /// The new tests that were left for later.
    pub deferred: Vec<Deferred>,
}

impl Reading {
    pub fn covers(&self, site: &Site) -> bool {
        self.complete.as_ref().is_none_or(|lines| lines.touches(&(site.first as usize - 1..site.last as usize)))
    }
}

pub fn whole(file: &ChangedFile, side: Side, library: &Library) -> Result<Reading, Refusal> {
    let document = file.version(side).map(|version| library.parsed(side, &version.path)).transpose()?.flatten();
    Ok(Reading { document, complete: None })
}

/// What is left out of the test code of each side.
#[derive(Default)]
struct TestFolds {
    folds: [Vec<Lines>; 2],
    deferred: Vec<Deferred>,
    /// Whether what is left holds an edit.
    is_edited: bool,
}

/// `None` if leaving things out does not prove safe.
pub fn partial(file: &ChangedFile, grammar: &'static Grammar, is_all_tests: bool, may_defer: bool) -> Option<Partial> {
    let (syntax, tables) = (grammar.pack.syntax(), grammar.pack.markers());
    let needs_declarations = !is_all_tests && markers::needs_declarations(file, tables);
    if !is_all_tests && markers::needs_whole_file(file, tables, needs_declarations)
        || markers::reopens_directive(file, tables)
    {
        return None;
    }
    // Where only the edits themselves can be markers, the text after the last one is not even outlined.
    let is_local = !is_all_tests && !needs_declarations && syntax.starts.inline_tests.is_none();
    let outline_of = |text| Outline { tolerates_errors: !is_all_tests, ..Outline::new(text, syntax) };
    let mut outlines =
        SIDES.map(|side| outline_of(if is_local { file.text_through_edits(side) } else { file.text(side) }));
    let mut focus = if is_all_tests { Default::default() } else { focus::lines(file, &outlines, tables) };
    if needs_declarations {
        focus::add_declarations(file, &outlines, tables, &mut focus);
    }
    let has_focus = focus.iter().any(|lines| !lines.is_empty());
    if is_local && has_focus {
        outlines = SIDES.map(|side| outline_of(file.text(side)));
    }
    let test_parts =
        outlines.each_ref().map(|outline| if is_all_tests { vec![outline.all()] } else { outline.inline_tests() });
    let TestFolds { folds: [old, new], deferred, is_edited } =
        fold_tests(file, &outlines, &test_parts, grammar, may_defer);
    if !has_focus && !is_edited {
        return Some(Partial { deferred, ..Partial::default() });
    }
    if Document::is_embedded(file.path(), grammar) || is_all_tests && old.is_empty() && new.is_empty() {
        return None;
    }
    let read = |side: Side, mut folds: Vec<Lines>| {
        let (outline, focus, tests) = (&outlines[side as usize], &focus[side as usize], &test_parts[side as usize]);
        let Some(version) = file.version(side).filter(|_| is_edited || !focus.is_empty()) else {
            return Some(Reading::default());
        };
        let marked = Marked::new(outline.lines.len(), focus.iter().cloned());
        outline.between(tests).for_each(|source| focus::fold_around(outline, source, &marked, tables, &mut folds));
        let document = outline.parse_without(&fold::merged(folds), &version.path, grammar)?;
        let complete = (!is_all_tests).then(|| Marked::new(outline.lines.len(), focus.iter().chain(tests).cloned()));
        Some(Reading { document: Some(document), complete })
    };
    let (before, after) = rayon::join(|| read(Side::Before, old), || read(Side::After, new));
    Some(Partial { sides: [before?, after?], deferred })
}

fn fold_tests(
    file: &ChangedFile,
    outlines: &[Outline; 2],
    parts: &[Vec<Lines>; 2],
    grammar: &Grammar,
    may_defer: bool,
) -> TestFolds {
    if parts.iter().all(Vec::is_empty) {
        return TestFolds::default();
    }
    let edits = |hunks: &[Hunk], side: Side| Marked::edits(outlines[side as usize].lines.len(), hunks, side);
    let mut hunks: Vec<Hunk> = file.hunks().to_vec();
    hunks.retain(|hunk| !layout::is_all_that_changes(hunk, outlines));
    let mut after = untouched::Side::new(&outlines[1], edits(&hunks, Side::After), &parts[1]);
    let plain = if may_defer { plain_tests::find(&after, grammar.pack.markers()) } else { Default::default() };
    // An edit that only adds such tests leaves the suite around them as it was.
    let is_deferred = Marked::new(outlines[1].lines.len(), plain.folds.iter().cloned());
    let is_written =
        |line: &usize| !outlines[1].lines[*line].code.is_empty() && is_deferred.count(&(*line..line + 1)) == 0;
    hunks.retain(|hunk| !hunk.before.is_empty() || hunk.range(Side::After).any(|line| is_written(&line)));
    after.edits = edits(&hunks, Side::After);
    let sides = [untouched::Side::new(&outlines[0], edits(&hunks, Side::Before), &parts[0]), after];
    let is_used = |name: &str| words::occurs(name, outlines[0].text);
    // An attribute above inline tests decides whether they run.
    let is_beside_edit = |side: usize| {
        parts[side].iter().any(|part| part.start > 0 && sides[side].edits.touches(&(part.start - 1..part.start + 1)))
    };
    let is_edited = !import_edits::are_idle(&sides, &is_used) || (0..2).any(is_beside_edit);
    let mut folds = untouched::folds(file.hunks(), &sides, &plain.folds);
    folds[1].extend(plain.folds);
    TestFolds { folds, deferred: plain.tests, is_edited }
}

/// Which declarations a file is parsed with.
#[derive(Clone, Copy, PartialEq)]
pub enum Declarations {
    All,
    /// Those that the wanted tests lead to.
    Used,
}

/// A file with only the tests that `is_wanted` accepts, by their lines and their text.
pub fn only_tests(
    path: &str,
    text: &str,
    grammar: &'static Grammar,
    is_wanted: &dyn Fn(&Lines, &str) -> bool,
    declarations: Declarations,
) -> Option<Arc<Document>> {
    let outline = Outline::new(text, grammar.pack.syntax());
    let is_wanted = |lines: &Lines| is_wanted(lines, outline.text_of(lines));
    let statements = fold::statements(&outline, outline.all(), &|span| is_wanted(&span.lines), 0);
    let mut folds: Vec<Lines> = Vec::new();
    if declarations == Declarations::Used && !fold::has_wanted(&statements, &is_wanted) {
        return outline.parse_without(&[outline.all()], path, grammar);
    }
    fold::unwanted_tests(&statements, &is_wanted, &mut folds);
    if declarations == Declarations::Used {
        // The source around inline tests is not walked.
        let tests = outline.inline_tests();
        let source = outline.between(&tests).filter(|_| !tests.is_empty()).flat_map(|part| outline.statements(part));
        folds.extend(source.map(|span| span.lines).filter(|lines| !is_wanted(lines)));
        folds.extend(fold::unused_declarations(&outline, &statements, &folds, &|lines| !is_wanted(lines)));
    }
    (!folds.is_empty()).then(|| outline.parse_without(&fold::merged(folds), path, grammar))?
}
