//! The engine's vocabulary of nodes. Each pack maps its grammar onto it.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Left out of the tree.
    Dropped,
    /// Replaced by its children, which take its slot.
    Inlined,
    Comment,
    /// Unparsed macro arguments.
    Tokens,

    Name,
    /// A name that is also a key: `{ a }`.
    Shorthand,
    Text,
    Interpolation,
    /// Prose between tags.
    Markup,
    Number,
    Constant,
    Pattern,
    List,
    Map,
    /// A typed literal: `Point { x: 1 }`.
    Record,
    Pair,
    Spread,

    Member,
    Index,
    Call,
    Await,
    Unary,
    Binary,
    Ternary,
    Cast,
    /// An expression that carries a type and asserts nothing.
    Typed,
    NonNull,
    /// Passes an error on: `x?`.
    Propagate,
    /// A pattern used as a condition: `if let`.
    Let,
    /// `x as name`.
    Alias,

    Block,
    Declare,
    Assign,
    /// `+=`, `++`.
    Update,
    If,
    Switch,
    Case,
    Loop,
    Try,
    Catch,
    With,
    Defer,
    Throw,
    Return,
    Break,
    Assert,

    Function,
    Parameter,
    Class,
    Field,
    Module,
    TypeAlias,
    Decorator,
    /// A decorator of the scope that it stands in: `#![allow]`.
    InnerDecorator,
    Import,
    /// A group of imported names.
    ImportList,
    /// All of a module's names.
    Wildcard,
    Export,

    Error,
    Other,
}

/// The part that a node plays in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    None,
    Name,
    Alias,
    Source,
    Target,
    Value,
    Key,
    Type,
    TypeArgument,
    Object,
    Property,
    Callee,
    Argument,
    Parameter,
    Receiver,
    Base,
    Init,
    Condition,
    Then,
    Else,
    Body,
}
