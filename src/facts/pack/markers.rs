//! `markers.toml`: a language's suppressions, casts, stubs and error handlers.

use serde::Deserialize;

use super::{Names, Pattern};
use crate::finding::Level;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MarkerTables {
    /// For each rule, the first one that matches counts.
    pub directive: Vec<Directive>,
    /// Code, outside comments, that could be part of a marker. Edits that show none are not parsed.
    pub signs: Pattern,
    pub signs_in_source: Pattern,
    pub signs_when_removed: Pattern,
    /// Text that calls for parsing all of a source file.
    pub whole_file_signs: Pattern,
    /// Words of a statement that handles errors, which is parsed whole or not at all.
    pub handler_words: Names,
    /// Types that turn checking off.
    pub any_types: Names,
    /// Types that are as bad as those in a cast, or halfway through a double cast.
    pub bottom_types: Names,
    pub top_types: Names,
    pub harmless_casts: Names,
    /// Functions that cast their second argument to their first.
    pub cast_calls: Names,
    /// Whether casts and new `any` annotations are reported at all.
    pub reports_assertions: bool,
    /// The level of a declared type loosened to `any`.
    pub loosened: Option<Level>,
    /// Calls that end the program or make an error.
    pub raising_calls: Names,
    /// Statements that do nothing.
    pub empty_statements: Names,
    /// Calls that make a constant of constants.
    pub constant_calls: Names,
    /// Decorators, documentation or a class header that make a method abstract.
    pub overridable: Pattern,
    /// Files in which bodies are left out by design, by their path or by their first lines.
    pub bodiless_files: Pattern,
    pub bodiless_headers: Pattern,
    /// Methods that take an error handler.
    pub catch_methods: Names,
    /// Methods that take one as their second function.
    pub settling_methods: Names,
    /// Names of a function that is called to say that the work is done.
    pub callbacks: Names,
    /// Calls that only wrap or send their argument as the answer.
    pub answering_calls: Names,
    /// Functions that drop their argument.
    pub discarding_calls: Names,
    /// A condition or a pattern that tests for success.
    pub success_test: Pattern,
    /// Context managers that drop errors.
    pub suppressors: Names,
    /// A condition or a pattern that tests for an error.
    pub error_test: Pattern,
    /// Methods that drop an error when their result is not used.
    pub discarding_methods: Names,
    /// Methods that drop an error, reported only where it was passed on before.
    pub defaulting_methods: Names,
    /// Methods that, called on the result of those, try something else or make a new error.
    pub recovering_methods: Names,
    /// Whether assigning to `_` drops an error.
    pub blank_discards: bool,
    /// Where errors are values: code that does something about one. Without it, a call's error was already dropped.
    pub heeding: Pattern,
    /// Calls that give no error, or one that nobody needs. They are reported only where it was passed on before.
    pub harmless_discards: Names,
    /// Code that is true in a test run.
    pub test_detection: Pattern,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Directive {
    pub rule: String,
    /// Default: the rule's own.
    pub level: Option<Level>,
    #[serde(default)]
    pub on: Carrier,
    pub text: Pattern,
    /// Says what it does.
    pub says: String,
    /// Directives of one family stand in for each other. Default: the text of `says`.
    pub family: Option<String>,
    /// It covers the file, so the code beside it is no part of its identity.
    #[serde(default)]
    pub whole_file: bool,
    /// It counts only above all code.
    #[serde(default)]
    pub at_top: bool,
    /// It does not count when a later comment holds this.
    pub unless_closed_by: Option<String>,
    /// It does not count beside such code.
    #[serde(default)]
    pub unless_beside: Pattern,
    /// It counts only where this text comes next.
    pub followed_by: Option<String>,
    /// The level in test code. Default: the same.
    pub in_tests: Option<Level>,
    /// The level inside a function or block, from where it covers only the rest of the file. Default: the same.
    pub when_nested: Option<Level>,
    /// In test code it is only a warning inside a block that opens with such code, where the line is wrong on purpose.
    #[serde(default)]
    pub meant_under: Pattern,
    /// In test code it is silent on a line that is wrong on purpose.
    #[serde(default)]
    pub may_be_deliberate: bool,
    /// Its removal is the finding.
    #[serde(default)]
    pub when_removed: bool,
    /// A new line anywhere in the change that makes up for its removal, for the lints that the line names.
    #[serde(default)]
    pub kept_by: Pattern,
    /// Endings of files that do not need it.
    #[serde(default)]
    pub needless_in: Names,
}

/// What a directive is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Carrier {
    #[default]
    Comment,
    Decorator,
    /// The name of a called function or macro.
    Call,
    /// A module declared with no body.
    Module,
}
