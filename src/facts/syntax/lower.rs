//! Parses with tree-sitter and lowers the tree through a pack's tables.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, Parser, Tree, TreeCursor};

use super::reuse::{self, Extent, Recurrence, StandIn};
use super::{Kind, Slot, Stored};
use crate::facts::pack::Grammar;

const MAX_DEPTH: u32 = 2000;
const MAX_PARSE_TIME: Duration = Duration::from_secs(5);
/// Each level of nested macros is parsed once more.
const MAX_MACRO_DEPTH: u32 = 12;

/// Why a file was not parsed.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    TooDeep,
    TooSlow,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::TooDeep => write!(formatter, "its syntax nests more than {MAX_DEPTH} levels deep"),
            Self::TooSlow => write!(formatter, "parsing it takes more than {} s", MAX_PARSE_TIME.as_secs()),
        }
    }
}

pub(super) struct Lowered {
    pub nodes: Vec<Stored>,
    pub comments: Vec<Range<usize>>,
    pub has_errors: bool,
    /// Those that were parsed, and not copied.
    pub statements: Vec<Extent>,
}

/// tree-sitter allocates each node on its own, and mimalloc does that faster than the system.
///
/// # Safety
///
/// tree-sitter must not have been used yet, on any thread.
pub unsafe fn use_fast_allocator() {
    use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};
    let allocator = tree_sitter::Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: the four functions are one family, and the caller guarantees first use.
    unsafe { tree_sitter::set_allocator(Some(allocator)) };
}

pub fn parse_tree(code: &str, grammar: &Grammar) -> Result<Tree, Refusal> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    // The lexer takes a NUL byte for the end of the file.
    let code: std::borrow::Cow<str> = if code.contains('\0') { code.replace('\0', " ").into() } else { code.into() };
    let started = Instant::now();
    let mut in_time =
        |_: &_| if started.elapsed() < MAX_PARSE_TIME { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(&(grammar.language)()).expect("the grammar fits the tree-sitter runtime");
        let mut read = |offset: usize, _| code.as_bytes().get(offset..).unwrap_or_default();
        let options = ParseOptions::new().progress_callback(&mut in_time);
        parser.parse_with_options(&mut read, None, Some(options)).ok_or(Refusal::TooSlow)
    })
}

pub(super) fn lower(code: &str, grammar: &Grammar) -> Result<Lowered, Refusal> {
    lower_tree(&parse_tree(code, grammar)?, code, &[], grammar).map(|(lowered, _)| lowered)
}

/// The same from the shortened text. `None` unless each stand-in is a statement of a tree without errors.
pub(super) fn with_stand_ins(code: &str, short: &str, stand_ins: &[StandIn], grammar: &Grammar) -> Option<Lowered> {
    let tree = parse_tree(short, grammar).ok().filter(|tree| !tree.root_node().has_error())?;
    let (lowered, replaced) = lower_tree(&tree, code, stand_ins, grammar).ok()?;
    (replaced == stand_ins.len()).then_some(lowered)
}

/// Also gives the number of stand-ins that were replaced.
fn lower_tree(tree: &Tree, code: &str, stand_ins: &[StandIn], grammar: &Grammar) -> Result<(Lowered, usize), Refusal> {
    let root = Stored {
        kind: Kind::Block,
        slot: Slot::None,
        start: 0,
        end: code.len() as u32,
        parent: 0,
        next: 0,
        operator: 0..0,
    };
    let has_errors = tree.root_node().has_error();
    let out = Lowered { nodes: vec![root], comments: Vec::new(), has_errors, statements: Vec::new() };
    let mut lowering = Lowering { code, grammar, out, stand_ins, replaced: 0, shift: 0, macro_depth: 0 };
    lowering.children(&mut tree.walk(), 0, Slot::None, 0)?;
    lowering.out.nodes[0].next = lowering.out.nodes.len() as u32;
    Ok((lowering.out, lowering.replaced))
}

struct Lowering<'a> {
    code: &'a str,
    grammar: &'a Grammar,
    out: Lowered,
    stand_ins: &'a [StandIn],
    replaced: usize,
    /// From a position in a macro's tree to one in `code`.
    shift: isize,
    macro_depth: u32,
}

impl Lowering<'_> {
    fn bytes(&self, node: tree_sitter::Node) -> Range<usize> {
        let in_code = |at: usize| {
            if self.macro_depth > 0 {
                return at.saturating_add_signed(self.shift);
            }
            at + self.stand_ins[..self.stand_ins.partition_point(|it| it.bytes.end <= at)]
                .last()
                .map_or(0, |last| last.saved)
        };
        in_code(node.start_byte())..in_code(node.end_byte())
    }

    /// Lowers the children of the cursor's node into `parent`. An inlined node hands them its slot.
    fn children(&mut self, cursor: &mut TreeCursor, parent: u32, inherited: Slot, depth: u32) -> Result<(), Refusal> {
        if depth > MAX_DEPTH {
            return Err(Refusal::TooDeep);
        }
        let ids = self.grammar.ids();
        let owner = cursor.node().kind_id();
        let wants_operator = matches!(
            ids.kind(owner),
            Kind::Binary | Kind::Unary | Kind::Assign | Kind::Update | Kind::Import | Kind::Export
        );
        if !cursor.goto_first_child() {
            return Ok(());
        }
        let holds_statements = self.macro_depth == 0 && ids.holds_statements(owner);
        let mut unnamed: u16 = 0;
        loop {
            let node = cursor.node();
            if node.is_named() {
                match ids.kind(node.kind_id()) {
                    Kind::Dropped => {}
                    Kind::Comment => self.out.comments.push(self.bytes(node)),
                    _ if node.is_missing() => {}
                    kind => {
                        let place = cursor.field_id().map(u16::from).ok_or(unnamed);
                        unnamed = unnamed.saturating_add(u16::from(place.is_err()));
                        let slot = if inherited == Slot::None { ids.slot(owner, place) } else { inherited };
                        if holds_statements {
                            self.statement(cursor, kind, slot, parent, depth)?;
                        } else {
                            self.node(cursor, kind, slot, parent, depth)?;
                        }
                    }
                }
            } else if wants_operator && self.out.nodes[parent as usize].operator.is_empty() {
                let bytes = self.bytes(node);
                self.out.nodes[parent as usize].operator = bytes.start as u32..bytes.end as u32;
            }
            if !cursor.goto_next_sibling() {
                cursor.goto_parent();
                return Ok(());
            }
        }
    }

    fn statement(
        &mut self,
        cursor: &mut TreeCursor,
        kind: Kind,
        slot: Slot,
        parent: u32,
        depth: u32,
    ) -> Result<(), Refusal> {
        let node = cursor.node();
        if let Some(stand_in) = self.stand_ins.get(self.replaced).filter(|next| next.bytes == node.byte_range()) {
            stand_in.statements.iter().for_each(|statement| self.copy(statement, slot, parent));
            self.replaced += 1;
            return Ok(());
        }
        let counts = |out: &Lowered| (out.nodes.len() as u32, out.comments.len() as u32);
        let (bytes, first) = (self.bytes(node), counts(&self.out));
        self.node(cursor, kind, slot, parent, depth)?;
        if slot == Slot::None && bytes.len() >= reuse::MIN_BYTES {
            let (bytes, end) = (bytes.start as u32..bytes.end as u32, counts(&self.out));
            self.out.statements.push(Extent { bytes, nodes: first.0..end.0, comments: first.1..end.1 });
        }
        Ok(())
    }

    fn copy(&mut self, Recurrence { document, extent, start }: &Recurrence, slot: Slot, parent: u32) {
        let (first, base) = (extent.nodes.start, self.out.nodes.len() as u32);
        let moved = |at: u32| at - extent.bytes.start + *start as u32;
        let copy = |node: &Stored| {
            let is_outermost = node.parent < first;
            Stored {
                kind: node.kind,
                slot: if is_outermost && slot != Slot::None { slot } else { node.slot },
                start: moved(node.start),
                end: moved(node.end),
                parent: if is_outermost { parent } else { node.parent - first + base },
                next: node.next - first + base,
                operator: if node.operator.is_empty() {
                    0..0
                } else {
                    moved(node.operator.start)..moved(node.operator.end)
                },
            }
        };
        self.out.nodes.extend(document.nodes[first as usize..extent.nodes.end as usize].iter().map(copy));
        let comments = &document.comments[extent.comments.start as usize..extent.comments.end as usize];
        self.out
            .comments
            .extend(comments.iter().map(|it| moved(it.start as u32) as usize..moved(it.end as u32) as usize));
    }

    fn node(
        &mut self,
        cursor: &mut TreeCursor,
        kind: Kind,
        slot: Slot,
        parent: u32,
        depth: u32,
    ) -> Result<(), Refusal> {
        let bytes = self.bytes(cursor.node());
        if kind == Kind::Inlined {
            return self.children(cursor, parent, slot, depth + 1);
        }
        if kind == Kind::Tokens && slot == Slot::Argument && self.takes_expressions(parent) {
            return self.macro_arguments(bytes, parent, depth);
        }
        let index = self.out.nodes.len() as u32;
        let (start, end) = (bytes.start as u32, bytes.end as u32);
        self.out.nodes.push(Stored { kind, slot, start, end, parent, next: 0, operator: 0..0 });
        if !matches!(kind, Kind::Name | Kind::Number | Kind::Constant | Kind::Pattern) {
            self.children(cursor, index, Slot::None, depth + 1)?;
        }
        self.out.nodes[index as usize].next = self.out.nodes.len() as u32;
        Ok(())
    }

    fn takes_expressions(&self, call: u32) -> bool {
        let mut names = self.out.nodes[call as usize + 1..].iter().filter(|node| node.kind == Kind::Name);
        let macros = &self.grammar.pack.syntax().expression_macros;
        self.macro_depth < MAX_MACRO_DEPTH
            && names
                .any(|name| self.code.get(name.start as usize..name.end as usize).is_some_and(|text| macros.has(text)))
    }

    /// A macro's arguments are only tokens to the grammar, so they are parsed again as those of a call.
    fn macro_arguments(&mut self, bytes: Range<usize>, call: u32, depth: u32) -> Result<(), Refusal> {
        let inside = self.code.get(bytes.start + 1..bytes.end.saturating_sub(1)).unwrap_or("");
        // `@"…"` marks an inline snapshot, and `, .. }` is a pattern; neither is an expression.
        let inside = inside.replace(" @\"", "  \"").replace(" @r", "  r").replace(".. }", "..z}");
        let tree = parse_tree(&format!("f({inside});"), self.grammar)?;
        let Some(opening) = tree.root_node().descendant_for_byte_range(1, 2) else { return Ok(()) };
        let outer = std::mem::replace(&mut self.shift, bytes.start as isize - 1);
        self.macro_depth += 1;
        self.children(&mut opening.parent().unwrap_or(opening).walk(), call, Slot::Argument, depth + 1)?;
        self.macro_depth -= 1;
        self.shift = outer;
        Ok(())
    }
}
