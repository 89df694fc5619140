//! A file's statements, guessed from its indentation, so that some can be left out of the parse.
//!
//! Each run of lines that is left out is replaced by a comment. The guess is trusted only if every
//! such comment is parsed as one, away from any syntax error.

use std::ops::Range;
use std::sync::Arc;

pub use super::line_scan::Line;
use super::line_scan::{self, INSIDE};
pub use super::marked::Marked;
use super::{Document, Kind};
use crate::facts::pack::{Grammar, SyntaxTables};
use crate::facts::words;

/// The text of the comment that stands for folded lines.
pub const PLACEHOLDER: &str = "<folded>";
/// How a line starts when it goes on with the statement above it.
const CONTINUATIONS: [&str; 7] = ["else", "elif ", "except", "finally", "catch", "case ", "default:"];

/// Counted from 0.
pub type Lines = Range<usize>;

pub struct Outline<'t> {
    pub text: &'t str,
    pub tables: &'static SyntaxTables,
    pub lines: Vec<Line<'t>>,
    /// Whether a syntax error beside a fold whose brackets balance is put down to the code, and not to the fold.
    pub tolerates_errors: bool,
}

/// One statement, with the comments and decorators above it.
#[derive(Clone)]
pub struct Span {
    pub lines: Lines,
    /// Its first line after those.
    pub head: usize,
}

impl<'t> Outline<'t> {
    pub fn new(text: &'t str, tables: &'static SyntaxTables) -> Self {
        Self { text, tables, tolerates_errors: false, lines: line_scan::lines(text, tables) }
    }

    pub fn all(&self) -> Lines {
        0..self.lines.len()
    }

    pub fn offset(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.text.len(), |line| line.start)
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.start <= offset).saturating_sub(1)
    }

    pub fn text_of(&self, lines: &Lines) -> &'t str {
        &self.text[self.offset(lines.start)..self.offset(lines.end)]
    }

    pub fn starts_with(&self, line: usize, starts: &[String]) -> bool {
        starts.iter().any(|start| words::starts(self.lines[line].code, start))
    }

    /// The test code in a source file, in order: what an attribute or a comment makes a test, or builds only for tests.
    pub fn inline_tests(&self) -> Vec<Lines> {
        let starts = &self.tables.starts;
        let Some(condition) = &starts.inline_tests else { return Vec::new() };
        let is_mark = |line: usize| {
            let Line { code, indent, .. } = self.lines[line];
            let is_condition =
                || words::starts(code, condition) && words::occurs("test", code) && !code.contains("not(test");
            indent == 0 && (is_condition() || self.starts_with(line, &starts.test))
        };
        let Some(first) = self.all().find(|line| is_mark(*line)) else { return Vec::new() };
        let is_preface = |line: &usize| self.lines[*line].is_prose || self.starts_with(*line, &starts.decorator);
        let spans = self.statements(first - (0..first).rev().take_while(is_preface).count()..self.lines.len());
        spans.into_iter().filter(|span| (span.lines.start..=span.head).any(is_mark)).map(|span| span.lines).collect()
    }

    /// The runs of lines that lie outside these, which are in order.
    pub fn between(&self, parts: &[Lines]) -> impl Iterator<Item = Lines> {
        let starts = std::iter::once(0).chain(parts.iter().map(|lines| lines.end));
        let ends = parts.iter().map(|lines| lines.start).chain([self.lines.len()]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|lines| !lines.is_empty())
    }

    /// Whether a line goes on with a statement of this indentation.
    fn continues(&self, line: usize, indent: usize) -> bool {
        let Line { code, indent: own_indent, .. } = self.lines[line];
        let is_label = || code.strip_suffix(':').is_some_and(|name| words::of(name).next() == Some(name));
        own_indent > indent
            || code.starts_with([')', ']', '}', '{', '.', '|', '?', ':', '>'])
            || CONTINUATIONS.iter().any(|start| words::starts(code, start))
            || code == "where"
            || !self.tables.indented_blocks && is_label()
    }

    /// Whether the code above these lines is finished, and the code below does not go on with them.
    pub fn stands_alone(&self, lines: &Lines) -> bool {
        let (own, is_written) = (&self.lines[lines.start], |line: &&Line| !line.code.is_empty() && !line.is_prose);
        let is_finished = |above: &Line| {
            let opens_block = above.code.ends_with(if self.tables.indented_blocks { ':' } else { '{' });
            opens_block || above.indent >= own.indent && !above.code.ends_with(|last| "([,=>+-&|?:\\".contains(last))
        };
        let below = (lines.end..self.lines.len()).find(|line| !self.lines[*line].code.is_empty());
        let is_left = |below: usize| {
            let Line { code, indent, .. } = self.lines[below];
            indent < own.indent
                || !self.continues(below, own.indent) && !code.starts_with(['(', '[', '`', '+', '-', ';'])
        };
        !own.code.starts_with(['(', '[', '`', '+', '-', '/', '<', '*'])
            && self.lines[..lines.start].iter().rfind(is_written).is_none_or(is_finished)
            && below.is_none_or(is_left)
    }

    /// The line after the statement that starts on this one.
    pub fn statement_end(&self, head: usize) -> usize {
        let goes_on = |line: &usize| {
            self.lines[*line].code.is_empty()
                || self.lines[*line].indent >= self.lines[head].indent && self.continues(*line, self.lines[head].indent)
        };
        head + 1 + (head + 1..self.lines.len()).take_while(goes_on).count()
    }

    pub fn statements(&self, within: Lines) -> Vec<Span> {
        let mut written = within.filter(|line| !self.lines[*line].code.is_empty()).peekable();
        let mut spans: Vec<Span> = Vec::new();
        while let Some(first) = written.next() {
            let indent = self.lines[first].indent;
            let (mut head, mut last) = (first, first);
            while let Some(&line) = written.peek() {
                let (own_indent, continues) = (self.lines[line].indent, self.continues(line, indent));
                let is_preface = self.lines[head].is_prose && !self.lines[head].code.starts_with('"')
                    || self.starts_with(head, &self.tables.starts.decorator);
                if !continues && !is_preface {
                    break;
                }
                (head, last) =
                    (if continues && (own_indent > indent || !self.lines[head].is_prose) { head } else { line }, line);
                written.next();
            }
            spans.push(Span { lines: first..last + 1, head });
        }
        spans
    }

    /// The lines of a statement that stand at its own indentation.
    pub fn own_lines(&self, span: &Span) -> impl Iterator<Item = usize> {
        let indent = self.lines[span.head].indent;
        (span.head..span.lines.end)
            .filter(move |line| self.lines[*line].indent <= indent && !self.lines[*line].code.is_empty())
    }

    /// The insides of a statement's blocks.
    pub fn bodies(&self, span: &Span) -> Vec<Lines> {
        let own: Vec<usize> = self.own_lines(span).collect();
        let opens = |line: &Line| {
            let is_label =
                self.tables.indented_blocks || line.code.starts_with("case ") || line.code.starts_with("default");
            !line.is_prose
                && line.indent != INSIDE
                && (line.code.ends_with(':') && is_label || line.code.ends_with('{') && !self.tables.indented_blocks)
        };
        let ends = own.iter().skip(1).copied().chain([span.lines.end]);
        own.iter()
            .zip(ends)
            .filter(|(line, _)| opens(&self.lines[**line]))
            .map(|(line, end)| line + 1..end)
            .filter(|body| !body.is_empty())
            .collect()
    }

    /// Whether these lines close as many brackets as they open.
    fn is_balanced(&self, lines: &Lines) -> bool {
        let code = self.lines[lines.clone()].iter().filter(|line| !line.is_prose).flat_map(|line| line.code.bytes());
        code.map(|byte| i64::from(b"([{".contains(&byte)) - i64::from(b")]}".contains(&byte))).sum::<i64>() == 0
    }

    /// Parses the text with these lines left blank. They are in order and do not overlap.
    pub fn parse_without(&self, folds: &[Lines], path: &str, grammar: &'static Grammar) -> Option<Arc<Document>> {
        let (mut text, mut placeholders, mut next): (String, Vec<usize>, usize) = Default::default();
        for fold in folds {
            let kept = self.text_of(&(next..fold.start));
            let joins_last = !placeholders.is_empty() && kept.trim_ascii().is_empty();
            text.push_str(kept);
            if !joins_last {
                let first = self.lines[fold.clone()].iter().find(|line| !line.code.is_empty() && line.indent != INSIDE);
                text.push_str(first.map_or("", |line| &self.text[line.start..line.start + line.indent]));
                // An indented block must hold a statement.
                text.push_str(if self.tables.indented_blocks { "... " } else { "" });
                placeholders.push(text.len());
                text.extend([self.tables.line_comment.as_str(), PLACEHOLDER]);
            }
            text.extend(std::iter::repeat_n('\n', fold.len()));
            next = fold.end;
        }
        text.push_str(self.text_of(&(next..self.lines.len())));
        let document = Document::parse(path, &text.into(), grammar).ok()?;
        let in_place = placeholders.iter().all(|at| document.comments_in(*at..at + 1).len() == 1);
        let is_near_fold = |error: super::Node| {
            let above = document.text[..error.bytes().start].trim_ascii_end();
            above.ends_with(PLACEHOLDER)
                || error.text().contains(PLACEHOLDER)
                || error.text().starts_with([')', '}', ']'])
        };
        let is_sound = !document.has_errors
            || self.tolerates_errors && folds.iter().all(|fold| self.is_balanced(fold))
            || !document.root().descendants().filter(|node| node.kind() == Kind::Error).any(is_near_fold);
        (in_place && is_sound).then(|| document.clone())
    }
}
