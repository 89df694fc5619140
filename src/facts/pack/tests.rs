//! `tests.toml`: a language's runners, assertion libraries and mocks.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Names, Pattern};

/// What a call, a decorator, a modifier or an option does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Test,
    Suite,
    Hook,
    /// Makes a function something other than a test, whatever its name.
    Fixture,
    /// Names the fixtures that a test runs with.
    Uses,
    Skip,
    /// Skips when its first argument holds, or always if that is no condition.
    SkipIf,
    RunIf,
    /// Skips when something is not installed.
    Requires,
    Todo,
    Focus,
    /// Repeats a test for each row of a table.
    Each,
    /// One row.
    Case,
    /// Leaves the runner as it is.
    Plain,
    /// Takes an object of options.
    Configure,
    Timeout,
    Retry,
    /// The test passes only if its body fails.
    ExpectFailure,
    /// Applies its other arguments when the first holds.
    Conditional,
    Fail,
    /// Makes the test fail unless its checks ran.
    Count,
    Log,
    /// Drops the failures of what it wraps.
    Swallow,
    /// Its result must be awaited.
    Async,
    /// Calls back for each element.
    Iterate,
    /// Calls back with its result.
    Then,
    /// Calls back with its error.
    Catch,
    /// Hands the failure of the checks before it to a callback.
    End,
    Entries,
    /// Calls back only if its result is used.
    Lazy,
    /// Runs its argument beside the test.
    Spawn,
    /// Adds a listener, which may be one for the test's failure.
    Listen,
    /// Gives the elements from one place on, or up to another; the first so many; those that meet a condition.
    Slice,
    Take,
    Select,
    /// Takes a field out of its receiver.
    Remove,
    /// Reorders or thins out its operand in place.
    Sort,
    /// Gives its receiver with the first arguments filled in.
    Bind,
    /// Stores its first argument in the variable that its second points to.
    Extract,
    /// Makes a list of its arguments.
    List,
    /// Gives its receiver or argument back.
    Same,
    /// Stops the test from wherever it is called, so it is a precondition more than a verdict.
    Throw,
    /// Fills in the placeholders of a text.
    Format,
    /// True if its receiver holds a value of which its callback says so.
    Holds,
    /// Ends the process.
    Exit,
    Import,
    MockModule,
    /// Watches a function, and calls through unless it is then faked.
    Spy,
    Fake,
    /// Makes a fake call through after all.
    Unfake,
    /// Replaces a function outright.
    Patch,
    /// Makes a mock forget its calls.
    Reset,
    /// Adds matchers.
    Extend,
    /// Puts its argument on the running test as a mark.
    Mark,
    /// Makes a mock.
    Double,
    Negate,
}

/// Written as `effect = "name name …"`.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<Effect, Names>")]
pub struct Effects(FxHashMap<String, Vec<Effect>>);

impl From<BTreeMap<Effect, Names>> for Effects {
    fn from(table: BTreeMap<Effect, Names>) -> Self {
        let mut effects: FxHashMap<String, Vec<Effect>> = FxHashMap::default();
        for (effect, names) in table {
            names.iter().for_each(|name| effects.entry(name.to_owned()).or_default().push(effect));
        }
        Self(effects)
    }
}

impl Effects {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn of(&self, name: &str) -> &[Effect] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Written as `"what it says" = "name name …"`; `facts::template` reads the left side.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<String, Names>")]
pub struct Templates {
    texts: Vec<String>,
    by_name: FxHashMap<String, usize>,
}

impl From<BTreeMap<String, Names>> for Templates {
    fn from(table: BTreeMap<String, Names>) -> Self {
        let numbered = table.values().enumerate();
        let by_name = numbered.flat_map(|(at, names)| names.iter().map(move |name| (name.to_owned(), at))).collect();
        Self { by_name, texts: table.into_keys().collect() }
    }
}

impl Templates {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub fn of(&self, name: &str) -> Option<&str> {
        self.by_name.get(name).map(|at| self.texts[*at].as_str())
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestTables {
    /// The name under which the tables know each library's exports; empty where they stand alone.
    pub libraries: Templates,
    /// The same, for names that need no import.
    pub globals: Templates,
    /// Objects whose fields are a module's exports.
    pub export_objects: Names,
    /// Generic types that fail to compile unless their argument holds.
    pub type_checks: Names,
    /// Generic types and functions that say that two types are the same.
    pub type_equalities: Names,
    /// Functions and decorators, by dotted name. `context` is the test's own context object.
    pub calls: Effects,
    /// Methods, on any receiver.
    pub methods: Effects,
    /// Links in a runner's chain, as in `it.skip.each`.
    pub modifiers: Effects,
    /// Keys of a test's options.
    pub options: Effects,

    /// Functions that start a chain of matchers.
    pub expect: Names,
    /// Links that start such a chain on their receiver.
    pub should: Names,
    /// Links that change the subject, and how.
    pub subjects: Templates,
    /// By name, or as `link.name` where the link before it changes what it says.
    pub matchers: Templates,
    pub matcher_links: Names,
    /// Checks whose type arguments are operands, after the others.
    pub typed_checks: Names,
    /// Matchers that need no call.
    pub property_matchers: Names,
    pub assert_objects: Names,
    /// The first words of a matcher that is given to `expect` as text.
    pub phrases: Names,
    /// The fields in which a value of the tests' own keeps the test's context.
    pub context_fields: Names,
    /// The `asserts` whose names are telling enough to count on any object, or on none.
    pub telling_asserts: Names,
    /// Methods of those objects.
    pub asserts: Templates,
    /// Those that say something else in the files that `dialect_files` matches.
    pub dialect_asserts: Templates,
    pub dialect_files: Pattern,
    /// Functions that check, by dotted name.
    pub functions: Templates,
    /// Methods that check their receiver.
    pub checking_methods: Templates,
    /// Calls that throw unless they find what they look for.
    pub throwing: Names,
    /// Calls that give `null` or an object where they find nothing, so that their result is always defined.
    pub never_undefined: Names,
    /// Unknown functions with such names are taken for checks.
    pub check_names: Names,
    /// What it says when a call or a property is true; with `=` after the name, empty; with `#`, a position.
    pub predicates: Templates,
    /// Calls that read a part of a value.
    pub projections: Templates,
    /// Functions, operators and methods that give the same result for different operands, by what they keep.
    pub views: Templates,
    /// Operators and methods that give a default where a value is missing: the value, then the default.
    pub defaults: Templates,
    /// Words that start code which nothing waits for, unless its result is kept.
    pub background_words: Names,
    /// Functions and methods that ask whether some element, or every one, meets a condition.
    pub some_element: Names,
    pub every_element: Names,
    /// Expected values that stand for a condition.
    pub wildcards: Templates,
    /// Calls that make a pattern.
    pub patterns: Templates,
    /// Other names for the fields that the templates use. With no name, the arguments of a recorded call.
    pub fields: Templates,
    /// Calls that move a fake clock on, and so run the callbacks that wait for it.
    pub clock_calls: Names,
    /// Fields that hold nothing but true or false.
    pub boolean_fields: Names,
    /// Whether `Name(a, b)` is a value with numbered fields, and no call.
    pub has_variants: bool,
    /// Whether an empty collection counts as false.
    pub empty_is_false: bool,
    /// Matchers that were swapped for a looser one: `"strict loose"`.
    pub looser: Vec<Names>,
    /// The same, where it matters only for objects and arrays.
    pub looser_on_objects: Vec<Names>,
    /// Matchers that wait, and so must be awaited, in files that `waiting_files` matches.
    pub waiting_matchers: Names,
    pub waiting_files: Pattern,
    /// Queries that wait, and so must be awaited, by dotted name.
    pub waiting_queries: Names,
    /// Options of a query or a matcher that let more pass: as `key:value`, and those that do so as they grow.
    pub lenient_options: Names,
    pub tolerances: Names,
    /// Methods that make a query find something else as well.
    pub alternatives: Names,
    /// Calls that put their arguments into their receiver, or into the first of them.
    pub writers: Names,
    /// Calls and fields that decide what a page shows.
    pub page_writers: Names,
    /// Error types that cover nearly every error.
    pub general_errors: Names,
    /// Narrower ones, with the types that each covers.
    pub error_families: Templates,
    /// Whether a value must have just as many elements as the names that it is unpacked into.
    pub exact_unpacking: bool,
    /// Error types that a failed check throws.
    pub assertion_errors: Names,
    /// Whether a condition is always a boolean, so that `x == true` says no more than `x`.
    pub typed_booleans: bool,

    /// Parameter names or types that mean the test's context.
    pub context: Names,
    pub receivers: Names,
    pub constructors: Names,
    /// Names of functions that are tests, where tests are declared and not called.
    pub test_functions: Names,
    /// The last names of attributes that make a test, whichever library they are from.
    pub test_attributes: Names,
    pub test_classes: Names,
    pub hook_functions: Names,
    /// The keyword that makes a fixture run for every test.
    pub hook_keyword: Option<String>,
    /// Runners that do not run a test within another.
    pub flat_runners: Names,
    /// Files that their runner passes over when their name starts with an underscore.
    pub hidden_by_underscore: Pattern,
    /// A variable that holds marks for all tests beside it.
    pub marks_variable: Option<String>,
    /// A variable that, set to false, takes the tests beside it out of collection.
    pub collect_variable: Option<String>,
    /// A function that must call the runner itself, and that call.
    pub main_function: Option<(String, String)>,
    /// Whether a file sees the functions of the files beside it.
    pub package_scope: bool,
    /// Whether a field that is left out is the zero of its type.
    pub zero_values: bool,
    /// What stands between the parts of a module's name, where imports are paths and not strings.
    pub module_separator: Option<String>,
    /// How the definition of a macro starts.
    pub macro_definition: Option<String>,
    /// A comment that keeps a file from being built.
    pub build_constraint: Pattern,
    /// A skip that is on only with this flag in the test command.
    pub flag_condition: Option<(String, String)>,
    /// Whether the condition of a skip may be given as text.
    pub text_conditions: bool,
    /// Conditions and reasons that make a skip a warning.
    pub mild_condition: Pattern,
    pub mild_reason: Pattern,
    pub examples: Option<Examples>,
}

/// Tests that stand in documentation.
#[derive(Debug, Deserialize)]
#[serde(tag = "style", rename_all = "snake_case", deny_unknown_fields)]
pub enum Examples {
    /// A prompt and its output, in a string.
    Session { prompt: String, skip: String },
    /// A fenced block of code, in a comment.
    Fenced { comments: Box<Names>, running: Box<Names>, skipping: Box<Names> },
    /// A function whose printed output is given in a comment.
    Output { functions: Names, comments: Vec<String> },
}
