//! `syntax.toml`: how a grammar's nodes map to the engine's own.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use tree_sitter::Language;

use super::{Names, Pack, Pattern};
use crate::facts::syntax::{Kind, Slot};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SyntaxTables {
    pub kinds: BTreeMap<Kind, Names>,
    /// Each entry is `field`, `node.field`, or `node.N` for the Nth child that has no field.
    pub slots: BTreeMap<Slot, Names>,
    /// Other spellings of operators and constants.
    pub spellings: FxHashMap<String, String>,
    pub line_comment: String,
    /// The quote of strings that may span lines.
    pub long_quote: String,
    /// What stands before that quote where a backslash escapes nothing.
    pub raw_prefix: Option<String>,
    pub nested_comments: bool,
    /// Whether indentation, not a closing bracket, ends a block.
    pub indented_blocks: bool,
    /// Whether a block's last expression is its value.
    pub tail_values: bool,
    /// File endings whose code stands in `<script>` elements.
    pub embedded: Names,
    /// Macros whose arguments are parsed as expressions.
    pub expression_macros: Names,
    /// The nodes whose children are statements, and a short statement that may stand in any of them.
    pub statement_lists: Names,
    pub stand_in: String,
    /// Valid code that the grammar cannot parse, and that no fact depends on.
    pub unknown_syntax: Pattern,
    /// Keywords that are names in some places, where the grammar does not allow it. The pattern matches only ASCII.
    pub keywords_as_names: Pattern,
    pub starts: Starts,
}

/// How a statement's first line starts. With these, untouched tests are left out before parsing.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Starts {
    pub test: Vec<String>,
    pub suite: Vec<String>,
    /// Loops and conditions, which may stand around tests.
    pub wrapper: Vec<String>,
    /// What follows the name of a macro that makes a test.
    pub test_macro: Option<String>,
    pub import: Vec<String>,
    /// Lines that belong to the statement below them.
    pub decorator: Vec<String>,
    /// Keywords that come before a declared name.
    pub declaration: Names,
    /// Declarations that count although no code names them.
    pub run_by_name: Names,
    /// Words that make a statement beside the tests act on all of them.
    pub far_reaching: Names,
    /// Parts of the names of values that checks rest on.
    pub checked_values: Names,
    /// Tests, suites and checks in their simplest forms, and words that rule those out.
    pub plain_test: Vec<String>,
    pub plain_check: Vec<String>,
    /// Calls that fail a test, and so are checks under a condition.
    pub plain_failure: Vec<String>,
    pub unplain: Names,
    /// Text that shows that a source file holds tests.
    pub tests_in_source: Vec<String>,
    /// Where the tests begin in a source file.
    pub inline_tests: Option<String>,
}

pub struct Grammar {
    pub pack: &'static Pack,
    pub extensions: &'static [&'static str],
    pub language: fn() -> Language,
    ids: OnceLock<Ids>,
}

/// The tables by the grammar's own numbers.
pub struct Ids {
    kinds: Vec<Kind>,
    statement_lists: Vec<bool>,
    by_field: Vec<Slot>,
    /// For each node kind: a field, or a place among the children without one.
    by_parent: Vec<Vec<(ChildPlace, Slot)>>,
}

impl Grammar {
    pub const fn new(pack: &'static Pack, extensions: &'static [&'static str], language: fn() -> Language) -> Self {
        Self { pack, extensions, language, ids: OnceLock::new() }
    }

    pub fn ids(&self) -> &Ids {
        self.ids.get_or_init(|| Ids::new(self.pack.syntax(), &(self.language)()))
    }
}

/// A child's field id, or else its position among the children that have none.
type ChildPlace = Result<u16, u16>;

impl Ids {
    fn new(tables: &SyntaxTables, language: &Language) -> Self {
        let kinds: FxHashMap<&str, Kind> =
            tables.kinds.iter().flat_map(|(kind, names)| names.iter().map(|name| (name, *kind))).collect();
        let mut by_field = vec![Slot::None; language.field_count() + 1];
        let mut by_parent: FxHashMap<&str, Vec<(ChildPlace, Slot)>> = FxHashMap::default();
        let field_id = |name: &str| language.field_id_for_name(name).map(u16::from);
        for (slot, entry) in tables.slots.iter().flat_map(|(slot, names)| names.iter().map(|name| (*slot, name))) {
            match entry.split_once('.') {
                None => field_id(entry).into_iter().for_each(|id| by_field[usize::from(id)] = slot),
                Some((parent, child)) => {
                    let place = child.parse().ok().map(Err).or(field_id(child).map(Ok));
                    by_parent.entry(parent).or_default().extend(place.map(|place| (place, slot)));
                }
            }
        }
        let names = || (0..language.node_kind_count() as u16).map(|id| language.node_kind_for_id(id).unwrap_or(""));
        Self {
            kinds: names().map(|name| kinds.get(name).copied().unwrap_or(Kind::Other)).collect(),
            by_parent: names().map(|name| by_parent.get(name).cloned().unwrap_or_default()).collect(),
            statement_lists: names().map(|name| tables.statement_lists.has(name)).collect(),
            by_field,
        }
    }

    pub fn kind(&self, id: u16) -> Kind {
        self.kinds.get(usize::from(id)).copied().unwrap_or(Kind::Error)
    }

    pub fn holds_statements(&self, id: u16) -> bool {
        self.statement_lists.get(usize::from(id)) == Some(&true)
    }

    /// `place` is the child's field, or its number among the children without one.
    pub fn slot(&self, parent: u16, place: ChildPlace) -> Slot {
        let special = self.by_parent.get(usize::from(parent)).and_then(|all| all.iter().find(|(at, _)| *at == place));
        match (special, place) {
            (Some((_, slot)), _) => *slot,
            (None, Ok(field)) => self.by_field[usize::from(field)],
            (None, Err(_)) => Slot::None,
        }
    }
}
