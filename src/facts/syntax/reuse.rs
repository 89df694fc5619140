//! Statements that recur, as most do on the other side of a change, are parsed once.
//!
//! The parser reads a short stand-in for each run of known statements, and their lowered nodes are copied in its place.
//! If a stand-in does not come out as a statement, the text is parsed as it is.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Document;
use super::outline::Outline;
use crate::facts::pack::Grammar;
use crate::facts::words;

/// A shorter statement is parsed as fast as its stand-in.
pub const MIN_BYTES: usize = 16;
/// Each thread forgets its statements when it holds this much text.
const MAX_HELD_BYTES: usize = 2 << 20;
/// Of the statements that share a first line, this many of the latest are tried.
const MAX_TRIED: usize = 6;

/// Where one statement lies in a document.
#[derive(Clone)]
pub struct Extent {
    pub bytes: Range<u32>,
    pub nodes: Range<u32>,
    pub comments: Range<u32>,
}

/// A known statement, and where it recurs.
pub struct Recurrence {
    pub document: Arc<Document>,
    pub extent: Extent,
    pub start: usize,
}

pub struct StandIn {
    /// In the shortened text.
    pub bytes: Range<usize>,
    /// How much shorter the text is, up to its end.
    pub saved: usize,
    pub statements: Vec<Recurrence>,
}

#[derive(Default)]
struct Known {
    documents: Vec<Arc<Document>>,
    by_first_line: FxHashMap<u64, Vec<(usize, Extent)>>,
    held_bytes: usize,
}

thread_local!(static KNOWN: RefCell<Known> = RefCell::default());

fn indent_at(text: &str, start: usize) -> usize {
    text.as_bytes()[..start].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

pub fn remember(document: &Arc<Document>, statements: Vec<Extent>) {
    KNOWN.with_borrow_mut(|known| {
        if known.held_bytes > MAX_HELD_BYTES {
            *known = Known::default();
        }
        for extent in statements {
            let code = &document.text[extent.bytes.start as usize..extent.bytes.end as usize];
            let first_line = &code[..memchr::memchr(b'\n', code.as_bytes()).unwrap_or(code.len())];
            known.by_first_line.entry(words::hash(first_line)).or_default().push((known.documents.len(), extent));
        }
        known.documents.push(document.clone());
        known.held_bytes += document.text.len();
    });
}

/// The text with stand-ins for its known statements. `None` if it has none.
pub fn shortened(text: &str, grammar: &'static Grammar) -> Option<(String, Vec<StandIn>)> {
    let found = KNOWN.with_borrow(|known| (!known.documents.is_empty()).then(|| known.recurrences(text, grammar)))?;
    let (mut short, mut stand_ins, mut copied): (String, Vec<StandIn>, usize) = Default::default();
    for statement in found {
        let (between, end) = (&text[copied..statement.start], statement.start + statement.extent.bytes.len());
        let is_neighbour = |last: &StandIn| {
            between.trim_ascii().is_empty() && indent_at(&short, last.bytes.start) == indent_at(text, statement.start)
        };
        if !stand_ins.last().is_some_and(is_neighbour) {
            short.push_str(between);
            let start = short.len();
            short.push_str(&grammar.pack.syntax().stand_in);
            stand_ins.push(StandIn { bytes: start..short.len(), saved: 0, statements: Vec::new() });
        }
        let last = stand_ins.last_mut()?;
        last.saved = end - short.len();
        last.statements.push(statement);
        copied = end;
    }
    (!stand_ins.is_empty()).then(|| (short + &text[copied..], stand_ins))
}

impl Known {
    fn recurrences(&self, text: &str, grammar: &'static Grammar) -> Vec<Recurrence> {
        let outline = Outline::new(text, grammar.pack.syntax());
        let (mut found, mut next): (Vec<Recurrence>, usize) = Default::default();
        for line in outline.all().filter(|line| outline.lines[*line].is_code()) {
            let start = outline.offset(line) + outline.lines[line].indent;
            let candidates = (start >= next).then(|| self.by_first_line.get(&words::hash(outline.lines[line].code)));
            let recurs = |(document, extent): &&(usize, Extent)| {
                let (document, bytes) =
                    (&self.documents[*document], extent.bytes.start as usize..extent.bytes.end as usize);
                let is_indented_alike =
                    !outline.tables.indented_blocks || indent_at(&document.text, bytes.start) == indent_at(text, start);
                std::ptr::eq(document.grammar, grammar)
                    && text[start..]
                        .strip_prefix(&document.text[bytes.clone()])
                        .is_some_and(|rest| rest.starts_with('\n'))
                    && is_indented_alike
                    && outline.stands_alone(&(line..outline.line_at(start + bytes.len()) + 1))
            };
            let latest = candidates.flatten().into_iter().flatten().rev().take(MAX_TRIED);
            if let Some((document, extent)) = { latest }.find(recurs) {
                next = start + extent.bytes.len();
                found.push(Recurrence { document: self.documents[*document].clone(), extent: extent.clone(), start });
            }
        }
        found
    }
}
