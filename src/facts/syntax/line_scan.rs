//! Tells, without parsing, which lines of a file are code, comments or the inside of a string.

use crate::facts::pack::SyntaxTables;
use crate::facts::words;

/// The indentation given to a line that starts inside a string or a block comment.
pub const INSIDE: usize = usize::MAX;

pub struct Line<'t> {
    pub(super) start: usize,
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

/// What is open at the end of the lines that were read.
#[derive(Default)]
struct Open {
    string: bool,
    /// The number of `#` that close that string, if it is raw.
    raw: Option<usize>,
    docstring: bool,
    comments: usize,
}

pub fn lines<'t>(text: &'t str, tables: &SyntaxTables) -> Vec<Line<'t>> {
    let quote = tables.long_quote.as_str();
    let mut quotes = memchr::memmem::find_iter(text.as_bytes(), quote).peekable();
    let ends = memchr::memchr_iter(b'\n', text.as_bytes())
        .map(|at| at + 1)
        .chain((!text.ends_with('\n') && !text.is_empty()).then_some(text.len()));
    let (mut start, mut open) = (0, Open::default());
    let line_of = |end: usize| {
        let line = &text[start..end];
        let code = line.trim_ascii_start();
        let indent = if open.string || open.comments > 0 { INSIDE } else { line.len() - code.len() };
        let code = code.trim_ascii_end();
        let in_block = !open.string && (open.comments > 0 || !tables.indented_blocks && code.starts_with("/*"));
        let is_comment = in_block || !open.string && words::starts(code, &tables.line_comment);
        open.docstring =
            if open.string { open.docstring } else { tables.indented_blocks && words::starts(code, quote) };
        let has_code_after = in_block && open.pass_comment(code, tables);
        let mut code_start = start;
        while let Some(at) = quotes.next_if(|at| *at < end) {
            if !is_comment && open.pass_quote(text, code_start, at, tables) {
                code_start = at + quote.len();
            }
        }
        let is_prose = is_comment && !has_code_after || open.docstring;
        Line { start: std::mem::replace(&mut start, end), indent, code, is_prose }
    };
    let mut lines: Vec<Line> = Vec::with_capacity(memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1);
    lines.extend(ends.map(line_of));
    lines
}

impl Open {
    /// Reads a line of a block comment. Gives whether code follows its end.
    fn pass_comment(&mut self, line: &str, tables: &SyntaxTables) -> bool {
        let bytes = line.as_bytes();
        for at in memchr::memchr_iter(b'/', bytes) {
            if bytes[..at].ends_with(b"*") && self.comments > 0 {
                self.comments -= 1;
                if self.comments == 0 {
                    return at + 1 < bytes.len();
                }
            } else if bytes.get(at + 1) == Some(&b'*') && (self.comments == 0 || tables.nested_comments) {
                self.comments += 1;
            }
        }
        false
    }

    /// Reads the long quote at `at`, after code from `code_start`. Gives whether it opens or closes a string.
    fn pass_quote(&mut self, text: &str, code_start: usize, at: usize, tables: &SyntaxTables) -> bool {
        let (above, below) = (&text.as_bytes()[..at], &text.as_bytes()[at + tables.long_quote.len()..]);
        let last = |wanted: u8| above.iter().rev().take_while(|byte| **byte == wanted).count();
        let counts = match self.raw.filter(|_| self.string) {
            Some(hashes) => below.iter().take_while(|byte| **byte == b'#').count() >= hashes,
            None => last(b'\\') % 2 == 0 && (self.string || !ends_in_literal(&text[code_start.min(at)..at], tables)),
        };
        if counts {
            let prefix = tables.raw_prefix.as_ref();
            self.raw = prefix.filter(|it| above[..at - last(b'#')].ends_with(it.as_bytes())).map(|_| last(b'#'));
            self.string = !self.string;
        }
        counts
    }
}

/// Whether the start of a line ends inside a short string, a regular expression or a comment.
fn ends_in_literal(code: &str, tables: &SyntaxTables) -> bool {
    let (bytes, mut open): (&[u8], Option<u8>) = (code.as_bytes(), None);
    if tables.long_quote == "\"" {
        return code.ends_with('\'') || memchr::memchr_iter(b'/', bytes).any(|at| bytes[..at].ends_with(b" /"));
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
