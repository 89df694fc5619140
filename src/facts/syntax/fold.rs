//! Leaves code that a change cannot affect out of the parse.
//!
//! Blocks are found by indentation, which is only a guess. Each one is replaced by a comment, and
//! the guess is trusted only if the rest parses cleanly with every such comment in its place.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Document;
use crate::change::{ChangedFile, Hunk, Side};
use crate::facts::pack::{Grammar, SyntaxTables};
use crate::facts::words;

/// The text of the comment that stands for folded lines.
pub const PLACEHOLDER: &str = "<folded>";
/// A shorter body may be a stub, and saves little.
const MIN_BODY_LINES: usize = 4;

/// The indentation given to a line that starts inside a string.
const IN_STRING: usize = usize::MAX;

type Lines = Range<usize>;

/// Both sides of an edited file without their untouched parts, if that proves safe.
pub fn parse(file: &ChangedFile, grammar: &'static Grammar, is_test: bool) -> Option<[Arc<Document>; 2]> {
    let versions = [file.before.as_ref()?, file.after.as_ref()?];
    let tables = grammar.pack.syntax();
    let sides = [Side::Before, Side::After].map(|side| Outline::new(file.text(side), side, file.hunks(), tables));
    let folds = plan(file, &sides, is_test);
    if folds.is_empty() {
        return None;
    }
    let parse_side = |side: usize| {
        sides[side].parse_without(folds.iter().map(|fold| fold[side].clone()), &versions[side].path, grammar)
    };
    let (before, after) = rayon::join(|| parse_side(0), || parse_side(1));
    Some([before?, after?])
}

/// A file without its tests, for the helpers in it, if that proves safe.
pub fn parse_helpers(path: &str, text: &str, grammar: &'static Grammar) -> Option<Arc<Document>> {
    let outline = Outline::new(text, Side::Before, &[], grammar.pack.syntax());
    let mut folds: Vec<Lines> = Vec::new();
    outline.untouched_tests(&outline.statements(0..outline.lines.len()), &FxHashSet::default(), &mut folds);
    (!folds.is_empty()).then(|| outline.parse_without(folds.into_iter(), path, grammar))?
}

/// The lines to fold, on both sides.
fn plan(file: &ChangedFile, [before, after]: &[Outline; 2], is_test: bool) -> Vec<[Lines; 2]> {
    let tests_from = |side: &Outline| if is_test { 0 } else { side.inline_tests_start() };
    let mut names: FxHashSet<&str> = FxHashSet::default();
    let mut imports: [FxHashSet<(&str, &str)>; 2] = Default::default();
    let mut statements = [before, after].map(|side| side.statements(tests_from(side)..side.lines.len()));
    for (side, statements) in [before, after].into_iter().zip(&mut statements) {
        side.touched_names(statements, &mut names, &mut imports[usize::from(side.side == Side::After)]);
    }
    names.extend(imports[0].symmetric_difference(&imports[1]).map(|(name, _)| *name));
    while after.spread(&statements[1], &mut names) {}

    let mut old_folds: Vec<Lines> = Vec::new();
    before.untouched_tests(&statements[0], &names, &mut old_folds);
    let old_folds: FxHashSet<Lines> = old_folds.into_iter().collect();
    let mut folds = after.untouched_bodies(0..tests_from(after));
    let bodies = folds.len();
    after.untouched_tests(&statements[1], &names, &mut folds);

    let hunks = file.hunks();
    let both = folds.into_iter().enumerate().filter_map(|(index, lines)| {
        let above = hunks[..hunks.partition_point(|hunk| hunk.after.end as usize <= lines.start)].last();
        let start = above.map_or(lines.start, |hunk| lines.start - hunk.after.end as usize + hunk.before.end as usize);
        let old = start..start + lines.len();
        (index < bodies || old_folds.contains(&old)).then_some([old, lines])
    });
    both.collect()
}

struct Outline<'t> {
    side: Side,
    text: &'t str,
    tables: &'static SyntaxTables,
    lines: Vec<Line<'t>>,
    /// How many edits lie above each line: changed lines count twice, and places where lines left once.
    edits: Vec<[u32; 2]>,
}

struct Line<'t> {
    start: usize,
    indent: usize,
    code: &'t str,
}

struct Statement<'t> {
    lines: Lines,
    class: Class<'t>,
    inside: Vec<Statement<'t>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class<'t> {
    /// With its name, where tests are declared.
    Test(&'t str),
    Suite,
    Import,
    Comment,
    Declaration(&'t str),
    Other,
}

impl<'t> Outline<'t> {
    fn new(text: &'t str, side: Side, hunks: &[Hunk], tables: &'static SyntaxTables) -> Self {
        let (mut start, mut in_string) = (0, false);
        let line_of = |line: &'t str| {
            let code = line.trim_ascii_start();
            // The lines of a long string belong to the statement that opens it, however they are indented.
            let indent = if in_string { IN_STRING } else { line.len() - code.len() };
            if in_string || !(code.starts_with(&tables.line_comment) || code.starts_with(['*', '/'])) {
                let quotes = tables
                    .long_quotes
                    .iter()
                    .flat_map(|quote| code.match_indices(quote))
                    .filter(|(at, _)| !code[..*at].ends_with('\\'));
                in_string ^= quotes.count() % 2 == 1;
            }
            start += line.len();
            Line { start: start - line.len(), indent, code: code.trim_ascii_end() }
        };
        let lines: Vec<Line> = text.split_inclusive('\n').map(line_of).collect();
        let mut edits = vec![[0, 0]; lines.len() + 2];
        for range in hunks.iter().map(|hunk| hunk.lines(side)) {
            range.clone().for_each(|line| edits[line as usize + 1][0] = 1);
            edits[range.start as usize + 1][1] = 1;
        }
        for at in 1..edits.len() {
            edits[at] = [0, 1].map(|kind| edits[at][kind] + edits[at - 1][kind]);
        }
        Self { side, text, tables, lines, edits }
    }

    /// Whether one of these lines changed, or lines were taken out between them.
    fn is_touched(&self, lines: &Lines) -> bool {
        self.edits[lines.end][0] > self.edits[lines.start][0]
            || self.edits[lines.end][1] > self.edits[lines.start + 1][1]
    }

    fn offset(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.text.len(), |line| line.start)
    }

    fn text_of(&self, lines: &Lines) -> &'t str {
        &self.text[self.offset(lines.start)..self.offset(lines.end)]
    }

    fn inline_tests_start(&self) -> usize {
        let is_start =
            |line: &Line| self.tables.starts.inline_tests.as_ref().is_some_and(|start| line.code.starts_with(start));
        self.lines.iter().position(is_start).unwrap_or(self.lines.len())
    }

    fn opens_block(&self, line: usize) -> bool {
        self.lines[line].code.ends_with(if self.tables.indented_blocks { ':' } else { '{' })
            && !self.is_comment(line)
            && self.lines[line].indent != IN_STRING
    }

    fn is_comment(&self, line: usize) -> bool {
        [self.tables.line_comment.as_str(), "/*", "*"].iter().any(|start| self.lines[line].code.starts_with(start))
    }

    /// The insides of the blocks that no edit touches.
    fn untouched_bodies(&self, within: Lines) -> Vec<Lines> {
        let mut folds: Vec<Lines> = Vec::new();
        let mut line = within.start;
        while line < within.end {
            let indent = self.lines[line].indent;
            let is_end = |at: &usize| {
                self.is_touched(&(line..at + 1))
                    || (!self.lines[*at].code.is_empty() && self.lines[*at].indent <= indent)
            };
            let end = self.opens_block(line).then(|| (line + 1..within.end).find(is_end)).flatten();
            let closes = |end: usize| self.tables.indented_blocks || self.lines[end].code.starts_with('}');
            match end.filter(|end| end - line > MIN_BODY_LINES && !self.is_touched(&(line..end + 1)) && closes(*end)) {
                Some(end) => {
                    folds.push(line + 1..end);
                    line = end;
                }
                None => line += 1,
            }
        }
        folds
    }

    /// Splits lines into statements, and touched suites into theirs.
    fn statements(&self, within: Lines) -> Vec<Statement<'t>> {
        let starts_with =
            |line: usize, starts: &[String]| starts.iter().any(|start| self.lines[line].code.starts_with(start));
        let mut written = within.filter(|line| !self.lines[*line].code.is_empty()).peekable();
        let mut statements: Vec<Statement> = Vec::new();
        while let Some(first) = written.next() {
            let indent = self.lines[first].indent;
            let (mut head, mut last) = (first, first);
            while let Some(&line) = written.peek() {
                let continues =
                    self.lines[line].indent > indent || self.lines[line].code.starts_with([')', ']', '}', '.', '`']);
                if !continues && !starts_with(head, &self.tables.starts.decorator) {
                    break;
                }
                (head, last) = (if continues { head } else { line }, line);
                written.next();
            }
            let starts = &self.tables.starts;
            let name = words::of(self.lines[head].code).find(|word| !starts.declaration.has(word)).unwrap_or("");
            let declares = words::of(self.lines[head].code).next().is_some_and(|word| starts.declaration.has(word));
            let class = match () {
                _ if self.is_comment(head) && !self.lines[head].code.contains("build") => Class::Comment,
                _ if starts_with(head, &starts.suite) => Class::Suite,
                _ if (first..=head).any(|line| starts_with(line, &starts.test)) => {
                    Class::Test(if declares { name } else { "" })
                }
                _ if starts_with(head, &starts.import) => Class::Import,
                _ if declares && !self.lines[head].code.contains(" {") | !self.lines[head].code.contains("} =") => {
                    Class::Declaration(name)
                }
                _ => Class::Other,
            };
            let lines = first..last + 1;
            let opens = class == Class::Suite && self.opens_block(head) && !self.is_touched(&(first..head + 1));
            let body = head + 1..last + usize::from(self.tables.indented_blocks);
            let intact = opens && indent < 64 && (self.tables.indented_blocks || !self.is_touched(&(last..last + 1)));
            let inside = if intact && self.is_touched(&lines) { self.statements(body) } else { Vec::new() };
            statements.push(Statement { lines, class, inside });
        }
        statements
    }

    /// Collects the names whose meaning an edit may have changed.
    fn touched_names(
        &self,
        all: &[Statement<'t>],
        names: &mut FxHashSet<&'t str>,
        imports: &mut FxHashSet<(&'t str, &'t str)>,
    ) {
        for statement in all.iter().filter(|statement| self.is_touched(&statement.lines)) {
            match statement.class {
                Class::Declaration(name) | Class::Test(name) if !name.is_empty() => _ = names.insert(name),
                Class::Import => {
                    let text = self.text_of(&statement.lines);
                    let mut parts = text.split(['"', '\'']);
                    let (bound, module) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
                    imports.extend(
                        words::of(bound)
                            .filter(|word| !["import", "from", "type", "use", "as"].contains(word))
                            .map(|name| (name, module)),
                    );
                }
                _ => self.touched_names(&statement.inside, names, imports),
            }
        }
    }

    fn mentions(&self, statement: &Statement, names: &FxHashSet<&str>) -> bool {
        !names.is_empty() && words::of(self.text_of(&statement.lines)).any(|word| names.contains(word))
    }

    /// Adds the declarations that rest on those names, and says whether there were any.
    fn spread(&self, all: &[Statement<'t>], names: &mut FxHashSet<&'t str>) -> bool {
        all.iter().fold(false, |grew, statement| match statement.class {
            Class::Declaration(name) if !names.contains(name) && self.mentions(statement, names) => names.insert(name),
            _ => self.spread(&statement.inside, names) || grew,
        })
    }

    fn untouched_tests(&self, all: &[Statement], names: &FxHashSet<&str>, folds: &mut Vec<Lines>) {
        let is_affected = |statement: &Statement| self.is_touched(&statement.lines) || self.mentions(statement, names);
        // A hook, a mock or an early return acts on every test beside it.
        if all.iter().any(|statement| statement.class == Class::Other && is_affected(statement)) {
            return;
        }
        for statement in all.iter().filter(|statement| matches!(statement.class, Class::Test(_) | Class::Suite)) {
            if !is_affected(statement) {
                folds.push(statement.lines.clone());
            } else if !self.mentions(
                &Statement {
                    lines: statement.lines.start..statement.lines.start + 1,
                    inside: Vec::new(),
                    ..*statement
                },
                names,
            ) {
                self.untouched_tests(&statement.inside, names, folds);
            }
        }
    }

    fn parse_without(
        &self,
        folds: impl Iterator<Item = Lines>,
        path: &str,
        grammar: &'static Grammar,
    ) -> Option<Arc<Document>> {
        let (text, placeholders) = self.without(folds);
        let document = Document::parse(path, &text.into(), grammar).ok()?;
        let in_place = placeholders.iter().all(|at| document.comments_in(*at..at + 1).len() == 1);
        (in_place && !document.has_errors).then_some(document)
    }

    /// The text with each fold replaced by a comment and blank lines, and where those comments start.
    fn without(&self, folds: impl Iterator<Item = Lines>) -> (String, Vec<usize>) {
        let (mut text, mut placeholders, mut next) = (String::new(), Vec::new(), 0);
        for fold in folds {
            text.push_str(self.text_of(&(next..fold.start)));
            let indent = self.lines[fold.clone()].iter().find(|line| !line.code.is_empty() && line.indent != IN_STRING);
            text.push_str(indent.map_or("", |line| &self.text[line.start..line.start + line.indent]));
            if self.tables.indented_blocks {
                // A block there must hold a statement.
                text.push_str("... ");
            }
            placeholders.push(text.len());
            text.extend([self.tables.line_comment.as_str(), PLACEHOLDER]);
            text.extend(std::iter::repeat_n('\n', fold.len()));
            next = fold.end;
        }
        text.push_str(self.text_of(&(next..self.lines.len())));
        (text, placeholders)
    }
}
