//! A parsed file, in one vocabulary for all languages.
//!
//! One walk lowers the tree-sitter tree through the pack's tables. That costs less than compiling
//! a query does, and nothing after it needs to know a grammar.

mod embedded;
pub mod focus;
pub mod fold;
pub mod import_edits;
mod kinds;
pub mod layout;
mod line_scan;
mod lower;
mod marked;
pub mod outline;
pub mod plain_tests;
mod reuse;
pub mod untouched;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub use kinds::{Kind, Slot};
pub use lower::{Refusal, parse_tree, use_fast_allocator};

use super::pack::{Grammar, Pack};
use super::{Site, words};

pub struct Document {
    pub path: Arc<str>,
    pub grammar: &'static Grammar,
    /// The file's text, with folded lines left blank.
    pub text: Arc<str>,
    pub comments: Vec<Range<usize>>,
    pub has_errors: bool,
    /// In source order, each followed by its descendants.
    nodes: Vec<Stored>,
    line_starts: Vec<u32>,
}

struct Stored {
    kind: Kind,
    slot: Slot,
    start: u32,
    end: u32,
    parent: u32,
    /// The index after its last descendant.
    next: u32,
    operator: Range<u32>,
}

#[derive(Clone, Copy)]
pub struct Node<'d> {
    pub document: &'d Arc<Document>,
    pub index: u32,
}

impl Document {
    pub fn parse(path: &str, text: &Arc<str>, grammar: &'static Grammar) -> Result<Arc<Self>, Refusal> {
        let (code, is_plain) = (Self::code(path, text, grammar), !Self::is_embedded(path, grammar));
        let shortened = is_plain.then(|| reuse::shortened(&code, grammar)).flatten();
        let lowered =
            match shortened.and_then(|(short, stand_ins)| lower::with_stand_ins(&code, &short, &stand_ins, grammar)) {
                Some(lowered) => lowered,
                None => lower::lower(&code, grammar)?,
            };
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        let document = Arc::new(Self {
            path: path.into(),
            grammar,
            text: text.clone(),
            comments: lowered.comments,
            has_errors: lowered.has_errors,
            nodes: lowered.nodes,
            line_starts: std::iter::once(0).chain(line_ends).collect(),
        });
        if is_plain && !document.has_errors {
            reuse::remember(&document, lowered.statements);
        }
        Ok(document)
    }

    /// What the grammar reads: the text, with fillers for markup around scripts and for syntax that it does not know.
    pub fn code<'t>(path: &str, text: &'t str, grammar: &Grammar) -> Cow<'t, str> {
        let mut code: Cow<str> =
            if Self::is_embedded(path, grammar) { embedded::scripts(text).into() } else { text.into() };
        let syntax = grammar.pack.syntax();
        for (pattern, filler) in [(&syntax.unknown_syntax, ' '), (&syntax.keywords_as_names, '_')] {
            for bytes in pattern.ranges(&code).collect::<Vec<Range<usize>>>() {
                let is_kept = |byte: u8| byte == b'\n' || filler == '_' && !byte.is_ascii_alphabetic();
                let filled: String = code[bytes.clone()]
                    .bytes()
                    .map(|byte| if is_kept(byte) { char::from(byte) } else { filler })
                    .collect();
                code.to_mut().replace_range(bytes, &filled);
            }
        }
        code
    }

    pub fn is_embedded(path: &str, grammar: &Grammar) -> bool {
        grammar.pack.syntax().embedded.has(crate::change::path::extension(path))
    }

    pub fn pack(&self) -> &'static Pack {
        self.grammar.pack
    }

    pub fn root(self: &Arc<Self>) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    /// The line that holds a byte, counted from 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start as usize <= offset) as u32
    }

    /// The bytes of a line, counted from 1. Empty past the end.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start = |line: u32| self.line_starts.get(line as usize).map_or(self.text.len(), |at| *at as usize);
        start(line.saturating_sub(1))..start(line)
    }

    pub fn site(&self, bytes: Range<usize>) -> Site {
        let last = self.line_of(bytes.end.saturating_sub(1).max(bytes.start));
        Site { path: self.path.clone(), first: self.line_of(bytes.start), last, offset: bytes.start as u32 }
    }

    /// The comments that start within these bytes.
    pub fn comments_in(&self, bytes: Range<usize>) -> &[Range<usize>] {
        let from = |offset: usize| self.comments.partition_point(|comment| comment.start < offset);
        &self.comments[from(bytes.start)..from(bytes.end.max(bytes.start))]
    }

    /// The first node that starts at or after a byte.
    pub fn node_from(self: &Arc<Self>, offset: usize) -> Option<Node<'_>> {
        let index = self.nodes.partition_point(|node| (node.start as usize) < offset).max(1);
        (index < self.nodes.len()).then_some(Node { document: self, index: index as u32 })
    }

    /// The smallest node that holds a byte.
    pub fn node_around(self: &Arc<Self>, offset: usize) -> Node<'_> {
        let index = self.nodes.partition_point(|node| node.start as usize <= offset).saturating_sub(1);
        let last = Node { document: self, index: index as u32 };
        std::iter::once(last).chain(last.ancestors()).find(|node| node.bytes().end > offset).unwrap_or(self.root())
    }
}

impl<'d> Node<'d> {
    fn stored(self) -> &'d Stored {
        &self.document.nodes[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn kind(self) -> Kind {
        self.stored().kind
    }

    pub fn slot(self) -> Slot {
        self.stored().slot
    }

    pub fn bytes(self) -> Range<usize> {
        self.stored().start as usize..self.stored().end as usize
    }

    pub fn text(self) -> &'d str {
        self.document.text.get(self.bytes()).unwrap_or("")
    }

    pub fn site(self) -> Site {
        self.document.site(self.bytes())
    }

    /// The operator, in its common spelling.
    pub fn operator(self) -> &'d str {
        let Range { start, end } = self.stored().operator;
        self.respell(self.document.text.get(start as usize..end as usize).unwrap_or(""))
    }

    pub fn respell(self, written: &'d str) -> &'d str {
        self.document.pack().syntax().spellings.get(written).map_or(written, String::as_str)
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.stored().parent))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |index: u32| (index < self.stored().next).then(|| self.at(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.stored().next))
    }

    /// This node and all below it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.stored().next).map(move |index| self.at(index))
    }

    pub fn size(self) -> u32 {
        self.stored().next - self.index
    }

    pub fn previous(self) -> Option<Self> {
        let parent = self.parent()?.index;
        let before = self.at(self.index - 1);
        std::iter::once(before).chain(before.ancestors()).take_while(|node| node.index > parent).last()
    }

    pub fn all(self, slot: Slot) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.slot() == slot)
    }

    pub fn get(self, slot: Slot) -> Option<Self> {
        self.all(slot).next()
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    /// The text in a slot, or nothing.
    pub fn text_of(self, slot: Slot) -> &'d str {
        self.get(slot).map_or("", Self::text)
    }

    /// The statements of a block or of a case; any other node is one statement.
    pub fn statements(self) -> Vec<Self> {
        match self.kind() {
            Kind::Block => self.children().collect(),
            Kind::Case => self.all(Slot::Body).flat_map(Self::statements).collect(),
            _ => vec![self],
        }
    }

    /// The decorators and attributes that stand before this declaration.
    pub fn decorators(self) -> Vec<Self> {
        let above = std::iter::successors(self.previous(), |node| node.previous());
        let mut found: Vec<Self> = above.take_while(|node| node.kind() == Kind::Decorator).collect();
        found.reverse();
        found
    }

    /// Whether an attribute makes this declaration a test, or builds it only for tests.
    pub fn is_marked_for_tests(self) -> bool {
        let says_test = |text: &str| words::of(text).any(|word| word.ends_with("test") || word == "test_case");
        self.decorators()
            .iter()
            .map(|it| it.text())
            .any(|text| says_test(text) && !text.contains("not(") && !text.contains("cfg_attr"))
    }

    /// The name of a declaration, or of what it is assigned to.
    pub fn name(self) -> &'d str {
        let holder = self.parent().filter(|_| self.slot() == Slot::Value);
        let named = self
            .get(Slot::Name)
            .or_else(|| holder?.children().find(|it| matches!(it.slot(), Slot::Target | Slot::Key)));
        named.map_or("", |name| name.get(Slot::Property).unwrap_or(name).text())
    }

    /// The last name of a callee: `c` for `a.b.c()`.
    pub fn called_name(self) -> &'d str {
        self.get(Slot::Callee).map_or("", |callee| callee.get(Slot::Property).unwrap_or(callee).text())
    }

    /// A hash of the code that ignores layout, comments and the kind of quotes.
    pub fn digest(self) -> u64 {
        self.descendants().fold(0, |digest, node| words::mix(digest, node.own_digest()))
    }

    /// The same, without the nodes below.
    pub fn own_digest(self) -> u64 {
        let text = match self.kind() {
            Kind::Markup => return words::digest(self.text()),
            Kind::Text if self.size() == 1 => return words::hash(&super::literal::string(self.text())),
            Kind::Text => self.text(),
            Kind::Name | Kind::Shorthand | Kind::Number | Kind::Constant | Kind::Pattern => self.text(),
            Kind::Other | Kind::Error if self.size() == 1 => return words::digest(self.text()),
            // A bare name and a parenthesised one are the same parameter.
            Kind::Parameter => return 0,
            _ => self.operator(),
        };
        words::mix(self.kind() as u64 + 1, words::hash(text))
    }
}
