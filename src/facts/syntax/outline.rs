//! A file's statements, guessed from its indentation, so that some can be left out of the parse.
//!
//! Each run of lines that is left out is replaced by a comment. The guess is trusted only if every
//! such comment is parsed as one, away from any syntax error.

use std::ops::Range;
use std::sync::Arc;

use super::{Document, Kind};
use crate::change::{Hunk, Side};
use crate::facts::pack::{Grammar, SyntaxTables};
use crate::facts::words;

/// The text of the comment that stands for folded lines.
pub const PLACEHOLDER: &str = "<folded>";
/// The indentation given to a line that starts inside a string or a block comment.
const INSIDE: usize = usize::MAX;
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

pub struct Line<'t> {
    start: usize,
    pub indent: usize,
    /// Without the white space around it.
    pub code: &'t str,
    /// Whether it is a comment or part of a docstring.
    pub is_prose: bool,
}

impl Line<'_> {
    /// Whether it is empty, and not part of a string.
    pub fn is_blank(&self) -> bool {
        self.code.is_empty() && self.indent != INSIDE
    }

    /// Whether it starts with code, and not inside a string or a comment.
    pub fn is_code(&self) -> bool {
        !self.code.is_empty() && !self.is_prose && self.indent != INSIDE
    }
}

/// One statement, with the comments and decorators above it.
#[derive(Clone)]
pub struct Span {
    pub lines: Lines,
    /// Its first line after those.
    pub head: usize,
}

/// Some lines of a file, and some places between lines, to be asked about in ranges.
pub struct Marked(Vec<[u32; 2]>);

impl Marked {
    /// An empty range marks the place above its start.
    pub fn new(line_count: usize, ranges: impl Iterator<Item = Lines>) -> Self {
        let mut sums = vec![[0, 0]; line_count + 2];
        for range in ranges {
            sums[range.start + 1][1] = 1;
            range.for_each(|line| sums[line + 1][0] = 1);
        }
        for at in 1..sums.len() {
            sums[at] = [sums[at][0] + sums[at - 1][0], sums[at][1] + sums[at - 1][1]];
        }
        Self(sums)
    }

    pub fn edits(line_count: usize, hunks: &[Hunk], side: Side) -> Self {
        Self::new(line_count, hunks.iter().map(|hunk| hunk.range(side)))
    }

    /// How many of these lines are marked.
    pub fn count(&self, lines: &Lines) -> usize {
        let sum = |at: usize| self.0[at.min(self.0.len() - 1)][0];
        (sum(lines.end) - sum(lines.start)) as usize
    }

    /// Whether one of these lines is marked, or a place between them.
    pub fn touches(&self, lines: &Lines) -> bool {
        let places = |at: usize| self.0[at.min(self.0.len() - 1)][1];
        self.count(lines) > 0 || places(lines.end) > places(lines.start + 1)
    }
}

impl<'t> Outline<'t> {
    pub fn new(text: &'t str, tables: &'static SyntaxTables) -> Self {
        let quote = tables.long_quote.as_str();
        let mut quotes = memchr::memmem::find_iter(text.as_bytes(), quote).peekable();
        let ends = memchr::memchr_iter(b'\n', text.as_bytes())
            .map(|at| at + 1)
            .chain((!text.ends_with('\n') && !text.is_empty()).then_some(text.len()));
        let (mut start, mut in_string, mut in_docstring, mut comment_depth) = (0, false, false, 0);
        // The number of `#` that close a raw string.
        let mut raw: Option<usize> = None;
        let line_of = |end: usize| {
            let line = &text[start..end];
            let (code, in_comment) = (line.trim_ascii_start(), comment_depth > 0);
            let indent = if in_string || in_comment { INSIDE } else { line.len() - code.len() };
            let is_comment = !in_string
                && (in_comment
                    || words::starts(code, &tables.line_comment)
                    || !tables.indented_blocks && words::starts(code, "/*"));
            in_docstring = if in_string { in_docstring } else { tables.indented_blocks && words::starts(code, quote) };
            if is_comment && (in_comment || code.starts_with("/*")) {
                let opened = if tables.nested_comments { code.matches("/*").count() } else { usize::from(!in_comment) };
                comment_depth = (comment_depth + opened).saturating_sub(code.matches("*/").count());
            }
            let mut code_start = start;
            while let Some(at) = quotes.next_if(|at| *at < end) {
                let (above, below) = (&text.as_bytes()[..at], &text.as_bytes()[at + quote.len()..]);
                let last = |wanted: u8| above.iter().rev().take_while(|byte| **byte == wanted).count();
                let counts = match raw.filter(|_| in_string) {
                    Some(hashes) => below.iter().take_while(|byte| **byte == b'#').count() >= hashes,
                    None => last(b'\\') % 2 == 0 && (in_string || !ends_in_literal(&text[code_start..at], tables)),
                };
                if counts && !is_comment {
                    let prefix = tables.raw_prefix.as_ref();
                    raw = prefix
                        .filter(|prefix| above[..at - last(b'#')].ends_with(prefix.as_bytes()))
                        .map(|_| last(b'#'));
                    (in_string, code_start) = (!in_string, at + quote.len());
                }
            }
            let comment_end = || code.as_bytes().windows(2).position(|pair| pair == b"*/");
            let has_code_after = is_comment && comment_end().is_some_and(|at| !code[at + 2..].trim().is_empty());
            Line {
                start: std::mem::replace(&mut start, end),
                indent,
                code: code.trim_ascii_end(),
                is_prose: is_comment && !has_code_after || in_docstring,
            }
        };
        let mut lines: Vec<Line> = Vec::with_capacity(memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1);
        lines.extend(ends.map(line_of));
        Self { text, tables, tolerates_errors: false, lines }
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

/// Whether the start of a line ends inside a short string, a regular expression or a comment.
fn ends_in_literal(code: &str, tables: &SyntaxTables) -> bool {
    let (bytes, mut open): (&[u8], Option<u8>) = (code.as_bytes(), None);
    if tables.long_quote == "\"" {
        return code.ends_with('\'') || code.contains(" //");
    }
    for (at, byte) in bytes.iter().enumerate().take(400) {
        let starts_pattern = || {
            code[..at].trim_ascii_end().ends_with(['(', '=', ',', ':', '[', '|', '&'])
                || code[..at].trim_ascii().is_empty()
        };
        match (open, byte) {
            _ if at > 0 && bytes[at - 1] == b'\\' => {}
            (None, b'/' | b'#') if words::starts(&code[at..], &tables.line_comment) => return true,
            (None, b'\'' | b'"') => open = Some(*byte),
            (None, b'/') if starts_pattern() => open = Some(b'/'),
            (Some(quote), _) if quote == *byte => open = None,
            _ => {}
        }
    }
    open.is_some()
}
