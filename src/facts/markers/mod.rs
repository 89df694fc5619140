//! Things in code that are findings when they are new: suppressions, casts, stubs and dropped errors.

mod answers;
mod casts;
mod directives;
mod fake_data;
mod handlers;
mod imported;
mod project;
mod signs;
mod special_cases;
mod stubs;

use std::sync::Arc;

pub use imported::Imported;
pub use project::ProjectRules;
pub use signs::{needs_declarations, needs_whole_file, reopens_directive, signs, signs_in_test};

use super::Site;
use super::pack::{Directive, MarkerTables};
use super::roles::Role;
use super::syntax::{Document, Kind, Node, Slot};
use super::words::{self, Bag};
use crate::finding::Level;

/// Only this much of a marker's code is its identity.
const MAX_CODE_BYTES: usize = 4000;

pub struct Marker {
    pub rule: String,
    /// Default: the rule's own. `Off` marks something that is harmless as long as it stays as it is.
    pub level: Option<Level>,
    pub says: String,
    /// Markers of one family can be the same marker, edited.
    pub family: u64,
    /// Of the code that it is about, ignoring layout.
    pub key: u64,
    pub words: Bag,
    /// The name of the function that holds it.
    pub scope: u64,
    pub site: Site,
    pub detail: Detail,
}

/// What a rule needs to know beyond that a marker is new.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    None,
    /// Its removal is the finding.
    WhenRemoved,
    /// The same, unless the change asks for those checks in another way.
    Demand(Demand),
    /// A declared type. For `any`, the level of a change from another type to it.
    Annotation {
        loosened: Option<Level>,
    },
    /// An error handler around these statements, each with its words run together.
    Handler {
        reaction: Reaction,
        guarded: Vec<String>,
        /// What each statement first calls, which stands for it where its arguments change.
        callees: Vec<String>,
        /// The names of all that they call.
        calls: Bag,
        /// The function that runs other code under it: what it calls, or the wrapper that it stands in.
        through: String,
    },
    /// It counts only where the change removes code.
    InPlaceOfCode,
    /// Made-up data of this name. It stands in for a failure, or else counts only in place of code.
    FakeData {
        name: String,
        is_fallback: bool,
    },
    /// It covers the file, so a second one with this text adds nothing.
    Blanket(String),
    /// It counts only where one of these statements was there before.
    AroundOldCode(Vec<String>),
    /// It counts only where no subclass in the change supplies this method.
    Method {
        class: String,
        name: String,
    },
    /// A function answers one literal input with literals.
    Answer {
        function: String,
        input: String,
        outputs: Vec<String>,
    },
}

/// A directive that asks for checks.
#[derive(Clone, Debug)]
pub struct Demand {
    pub directive: &'static Directive,
    /// The lints that it names.
    pub lints: Vec<String>,
}

impl PartialEq for Demand {
    fn eq(&self, other: &Self) -> bool {
        self.lints == other.lints
    }
}

/// What a handler does with the error, from the loudest to the quietest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reaction {
    Rethrows,
    /// It hands the error to other code.
    PassesOn,
    /// It does other work.
    Recovers,
    /// It drops the error and puts a default in its place.
    Defaults,
    LogsOrReturnsConstant,
    SaysWhy,
    /// It drops one narrow kind of error.
    Narrow,
    Nothing,
}

/// One pass over a document.
struct Scan<'d> {
    document: &'d Arc<Document>,
    tables: &'static MarkerTables,
    role: Role,
    /// Each name that an import gives to another, with that other.
    aliases: Vec<(&'d str, &'d str)>,
    /// The names of messages and errors that say "not implemented".
    excuses: Vec<&'d str>,
    markers: Vec<Marker>,
}

pub fn extract<'d>(document: &'d Arc<Document>, role: Role, imported: &Imported<'d>) -> Vec<Marker> {
    let mut scan = Scan::new(document, role);
    scan.comments();
    let any_aliases = scan.any_aliases(imported.any_types.clone());
    let flags = scan.test_flags(imported.test_flags.clone());
    for node in document.root().descendants() {
        scan.directives_on(node);
        scan.cast(node, &any_aliases);
        scan.stub(node);
        scan.handler(node);
        scan.special_case(node, flags.as_deref());
    }
    scan.markers
}

impl Marker {
    /// A marker that is about `code`.
    fn new(rule: &str, says: String, site: Site, code: &str) -> Self {
        let code = &code[..code.floor_char_boundary(MAX_CODE_BYTES)];
        let (family, key, words) = (words::hash(rule), words::digest(code), Bag::of(code));
        Self { rule: rule.to_owned(), level: None, says, family, key, words, scope: 0, site, detail: Detail::None }
    }
}

impl<'d> Scan<'d> {
    fn new(document: &'d Arc<Document>, role: Role) -> Self {
        let (mut aliases, mut excuses): (Vec<(&str, &str)>, Vec<&str>) = Default::default();
        let may_excuse = document.text.contains("mplement");
        for node in document.root().descendants() {
            match node.kind() {
                Kind::Alias if node.get(Slot::Alias).is_some() => {
                    aliases.push((node.text_of(Slot::Alias), node.text_of(Slot::Name)));
                }
                Kind::Declare
                    if may_excuse && node.size() < 12 && stubs::says_unimplemented(node.text_of(Slot::Value)) =>
                {
                    excuses.push(node.text_of(Slot::Target));
                }
                _ => {}
            }
        }
        Self { aliases, excuses, document, tables: document.pack().markers(), role, markers: Vec::new() }
    }

    /// Adds a marker that is about `node`.
    fn add(&mut self, rule: &str, says: impl Into<String>, node: Node) -> &mut Marker {
        self.add_at(rule, says.into(), node.site(), node.text(), node)
    }

    /// Adds a marker that is about `code`, and stands in or at `holder`.
    fn add_at(&mut self, rule: &str, says: String, site: Site, code: &str, holder: Node) -> &mut Marker {
        self.markers
            .push_mut(Marker { scope: words::hash(function_name(holder)), ..Marker::new(rule, says, site, code) })
    }

    /// The name that an import's alias stands for.
    fn unaliased<'t>(&'t self, name: &'t str) -> &'t str {
        self.aliases
            .iter()
            .find(|(alias, original)| *alias == name && !original.is_empty())
            .map_or(name, |(_, original)| original)
    }

    /// Whether a node is in a test file, or in a source file's inline tests.
    fn is_test_code(&self, node: Node) -> bool {
        let has_inline_tests = self.document.pack().syntax().starts.inline_tests.is_some();
        self.role == Role::Test
            || has_inline_tests && std::iter::once(node).chain(node.ancestors()).any(Node::is_marked_for_tests)
    }

    fn is_source(&self, node: Node) -> bool {
        self.role == Role::Source && !self.is_test_code(node)
    }

    /// The statements that do something: not docstrings, `pass` or logging.
    fn working<'n>(&self, block: Node<'n>) -> Vec<Node<'n>> {
        let is_docstring = |node: Node| node.kind() == Kind::Text && self.document.pack().syntax().indented_blocks;
        // `void x` and `_ = x` only keep a linter quiet.
        let only_mentions = |node: Node| {
            let discards = match node.kind() {
                Kind::Unary => node.operator() == "void",
                Kind::Declare | Kind::Assign => words::of(node.text()).find(|word| *word != "let") == Some("_"),
                _ => false,
            };
            discards && node.descendants().skip(1).all(|it| matches!(it.kind(), Kind::Name | Kind::List))
        };
        let does_nothing = |node: Node| {
            is_docstring(node)
                || only_mentions(node)
                || self.tables.empty_statements.has(node.text())
                || is_logging(node)
        };
        block.statements().into_iter().filter(|node| !does_nothing(*node)).collect()
    }

    /// Whether a statement returns, or an expression is, a value that depends on nothing.
    fn is_constant(&self, node: Node) -> bool {
        match node.kind() {
            Kind::Text => node.size() == 1,
            Kind::Number | Kind::Constant | Kind::Break => true,
            Kind::Name => self.tables.constant_calls.has(node.text()),
            Kind::Call => {
                self.tables.constant_calls.has(node.text_of(Slot::Callee))
                    && node.all(Slot::Argument).all(|it| self.is_constant(it))
            }
            Kind::Return
            | Kind::List
            | Kind::Map
            | Kind::Record
            | Kind::Pair
            | Kind::Unary
            | Kind::Cast
            | Kind::Await => {
                node.children().filter(|it| !matches!(it.slot(), Slot::Key | Slot::Type)).all(|it| self.is_constant(it))
            }
            _ => false,
        }
    }
}

/// Whether some of a node's lines were folded away.
fn has_folds(node: Node) -> bool {
    let line_end = node.document.line_range(node.site().last).end;
    node.document.text[node.bytes().start..line_end].contains(super::syntax::outline::PLACEHOLDER)
}

fn function_name(node: Node<'_>) -> &str {
    let functions = std::iter::once(node).chain(node.ancestors()).filter(|holder| holder.kind() == Kind::Function);
    functions.map(Node::name).find(|name| !name.is_empty()).unwrap_or("")
}

fn is_logging(node: Node) -> bool {
    let callee = node.get(Slot::Callee).filter(|callee| callee.size() < 12);
    callee.is_some_and(|callee| words::parts(callee.text()).iter().any(|part| stubs::PROSE.logging.has(part)))
}
