//! The state of one walk, and its order: first the file, then each test that the file declared.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::Scopes;
use super::deferring::Recovery;
use super::doctoring::FieldEdit;
use super::expansion::Macro;
use super::{Guard, Marks, Mute, Row, Test, TestKind};
use crate::change::{Side, path};
use crate::facts::pack::TestTables;
use crate::facts::roles::{self, Role};
use crate::facts::syntax::{Document, Node, Slot};
use crate::facts::term::{Form, Term};
use crate::facts::{Library, Site};

/// Past this many steps in one test, helpers are no longer entered and tables no longer unrolled.
pub const STEPS_PER_TEST: i64 = 400_000;
/// The same for a file, on top of an allowance for each node in it.
const STEPS_PER_FILE: i64 = 2_000_000;

/// A node that outlives the walk of its document.
#[derive(Clone)]
pub struct Place {
    document: Arc<Document>,
    index: u32,
}

impl Place {
    pub fn of(node: Node) -> Self {
        Self { document: node.document.clone(), index: node.index }
    }

    pub fn node(&self) -> Node<'_> {
        Node { document: &self.document, index: self.index }
    }
}

#[derive(Clone)]
pub enum Closure {
    Function {
        place: Place,
        scope: usize,
        receiver: Option<Term>,
    },
    /// A class or an instance. Its members are in `scope`; any others are read from `outside`.
    Object {
        scope: usize,
        outside: Term,
    },
}

#[derive(Default)]
pub struct Suite {
    pub parent: Option<usize>,
    pub title: Vec<String>,
    pub marks: Marks,
    pub hooks: Vec<Term>,
    pub row: Option<Row>,
    pub actions: Arc<[u64]>,
}

/// A test that was declared and has not been run yet.
pub struct Declared {
    pub suite: usize,
    pub title: String,
    pub site: Site,
    pub marks: Marks,
    pub body: Option<Term>,
    pub row: Option<Row>,
    /// The row's cells: by position, or as pairs by name.
    pub cells: Vec<Term>,
    /// Tells apart the tests that one macro makes.
    pub variant: u64,
}

/// What belongs to the test being run.
#[derive(Default)]
pub struct Run {
    pub test: Test,
    pub is_test: bool,
    pub in_hook: bool,
    pub guards: Vec<Guard>,
    pub mute: Option<Mute>,
    pub row: Option<Row>,
    /// How many callbacks deep the walk is. A `throw` in one is the test's input, not its verdict.
    pub callbacks: usize,
    /// What else was handed to the call that is being handed a callback.
    pub handed: Vec<Term>,
    /// Counts `throw`, `fail()` and the like.
    pub failures: usize,
    /// The number of guards at the start of the `try` body or the handler that the walk is in.
    pub trying: Option<usize>,
    pub handling: Option<usize>,
    pub field_edits: Vec<FieldEdit>,
    /// The number of guards at the last `break` out of a loop.
    pub left_loop: Option<usize>,
    pub recoveries: Vec<Recovery>,
    /// What was thrown, while a recovery runs.
    pub recovered: Option<Term>,
    /// Whether the test fails unless its checks ran.
    pub is_counted: bool,
    /// The id of the last expression that was a check, and so no action.
    pub last_check: u64,
    /// The value of the last statement.
    pub last_value: Option<Term>,
    /// What each callback came to, by closure.
    pub forced: FxHashMap<usize, Term>,
    /// The checks that each callback made, by the id of what it came to.
    pub checks_of_callbacks: FxHashMap<u64, Range<usize>>,
    pub entered: FxHashSet<usize>,
    /// The names that hold each value, to tell apart values that were made alike.
    pub twins: FxHashMap<u64, Vec<u64>>,
}

pub struct Walker<'a> {
    pub library: &'a Library<'a>,
    pub side: Side,
    pub document: &'a Arc<Document>,
    pub tables: &'static TestTables,
    pub scopes: Scopes,
    pub closures: Vec<Closure>,
    /// The functions being entered, innermost last.
    pub stack: Vec<Place>,
    pub returned: Option<Term>,
    pub suites: Vec<Suite>,
    pub suite: usize,
    pub declared: Vec<Declared>,
    pub finished: Vec<Test>,
    pub run: Run,
    /// The scope of each imported file, once it is walked.
    pub modules: FxHashMap<String, Option<usize>>,
    /// The imports that lead to no test code, by the id of their origin.
    pub dead_ends: FxHashSet<u64>,
    /// The matchers that the file defines to pass always.
    pub idle_matchers: Vec<String>,
    /// The macros that were looked for, and those among them that can be expanded.
    pub macros: FxHashMap<String, Option<Arc<Macro>>>,
    /// Where each list element was written, by its id.
    pub elements: FxHashMap<u64, Place>,
    /// False in the source part of a file that also holds tests.
    pub in_test_code: bool,
    /// The steps left for this test, and for the file.
    pub steps: i64,
    pub file_steps: i64,
    pub depth: usize,
}

impl<'a> Walker<'a> {
    pub fn new(document: &'a Arc<Document>, side: Side, library: &'a Library<'a>) -> Self {
        let is_hidden = path::file_name(&document.path).starts_with('_')
            && document.pack().tests().hidden_by_underscore.matches(&document.text);
        let is_uncollected =
            (is_hidden || !roles::can_hold_tests(&document.path)) && !library.roles.is_named_test(&document.path);
        let marks = Marks { is_uncollected, ..Marks::default() };
        Self {
            library,
            side,
            document,
            tables: document.pack().tests(),
            scopes: Scopes::default(),
            closures: Vec::new(),
            stack: Vec::new(),
            returned: None,
            suites: vec![Suite { marks, ..Suite::default() }],
            suite: 0,
            declared: Vec::new(),
            finished: Vec::new(),
            run: Run::default(),
            modules: FxHashMap::default(),
            dead_ends: FxHashSet::default(),
            idle_matchers: Vec::new(),
            macros: FxHashMap::default(),
            elements: FxHashMap::default(),
            in_test_code: document.pack().syntax().starts.inline_tests.is_none()
                || library.roles.of(&document.path) == Role::Test,
            steps: STEPS_PER_TEST + i64::from(document.root().size()),
            file_steps: STEPS_PER_FILE + 20 * i64::from(document.root().size()),
            depth: 0,
        }
    }

    pub fn walk(mut self, is_touched: &dyn Fn(&Site) -> bool) -> Vec<Test> {
        let root = self.document.root();
        self.file_marks(root);
        self.note_idle_macros();
        self.module(root);
        self.shared_suites();
        self.close_suite(0);
        if self.declared.is_empty() && !roles::is_collected(&self.document.path) {
            // The hooks of a set-up file run for the tests of other files.
            self.suites[0].hooks.clone().iter().for_each(|hook| _ = self.enter_test(hook, &[]));
        }
        let outside = std::mem::take(&mut self.run).test;
        let functions = self.closures.len();
        for declared in std::mem::take(&mut self.declared) {
            self.run_declared(declared);
        }
        // Source that is read for its examples has no helpers, and what it asserts is no test.
        let is_source =
            self.in_test_code && self.finished.is_empty() && self.library.roles.of(&self.document.path) == Role::Source;
        if !is_source {
            self.helpers(functions, is_touched);
            self.macro_rules(is_touched);
        }
        self.examples(is_touched);
        // Support code is run by the tests that use it, wherever it lies.
        let marks = Marks { is_uncollected: false, ..self.suites[0].marks.clone() };
        if !is_source && (!outside.checks.is_empty() || !marks.mocks.is_empty()) {
            let title = vec![path::file_name(&self.document.path).to_owned()];
            self.finished.push(Test {
                kind: TestKind::File,
                title,
                site: root.site(),
                marks,
                has_body: true,
                ..outside
            });
        }
        self.finished
    }

    /// Gives the current suite the actions from `first` on.
    pub fn close_suite(&mut self, first: usize) {
        self.suites[self.suite].actions = self.run.test.actions.drain(first..).map(|action| action.term.id()).collect();
    }

    pub fn has_steps(&self) -> bool {
        self.steps > 0 && self.file_steps > 0
    }

    fn suites_from(&self, suite: usize) -> Vec<&Suite> {
        let outwards = std::iter::successors(Some(&self.suites[suite]), |suite| Some(&self.suites[suite.parent?]));
        let mut suites: Vec<&Suite> = outwards.collect();
        suites.reverse();
        suites
    }

    /// Runs a test with the hooks of its suites, and then forgets what it assigned.
    pub fn run_declared(&mut self, mut declared: Declared) {
        let suites = self.suites_from(declared.suite);
        suites.iter().for_each(|suite| declared.marks.include(&suite.marks));
        let hooks: Vec<Term> = suites.iter().flat_map(|suite| suite.hooks.clone()).collect();
        let row = declared.row.or_else(|| suites.iter().rev().find_map(|suite| suite.row.clone()));
        let surroundings = suites.iter().map(|suite| suite.actions.clone()).collect();
        let title = self.suites[declared.suite].title.iter().cloned().chain([declared.title]).collect();
        let test = Test { title, site: declared.site, row, marks: declared.marks, surroundings, ..Test::default() };
        self.isolated(Run { test, is_test: true, in_hook: true, ..Run::default() }, |walker| {
            hooks.iter().for_each(|hook| _ = walker.enter_test(hook, &[]));
            walker.run.test.marks.fixtures.clone().iter().for_each(|name| walker.request_fixture(name.text()));
            walker.run.in_hook = false;
            walker.run.mute = walker.run.mute.or(walker.run.test.marks.is_caught.then_some(Mute::Caught));
            walker.run.test.hook_actions = walker.run.test.actions.len();
            walker.test_body(declared.body.as_ref(), &declared.cells);
            walker.run.test.digest ^= declared.variant;
        });
    }

    /// Walks with `run` as the current test, and files the result.
    pub fn isolated(&mut self, run: Run, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.run, run);
        let (undo, first_closure) = (self.scopes.checkpoint(), self.closures.len());
        self.steps = STEPS_PER_TEST;
        walk(self);
        self.run_leftovers(first_closure);
        self.scopes.restore(undo);
        let finished = std::mem::replace(&mut self.run, outer);
        self.finished.push(finished.test);
    }

    pub fn test_body(&mut self, body: Option<&Term>, cells: &[Term]) {
        let Some(body) = body else { return };
        self.run.test.has_body = true;
        self.run.test.digest = match self.closure(body) {
            Some(Closure::Function { place, .. }) => place.node().get(Slot::Body).map_or(0, Node::digest),
            _ => body.id(),
        };
        if self.enter_test(body, cells).is_none() {
            // The body is out of view, so it is taken on trust.
            let site = self.run.test.site.clone();
            self.custom_check("body", std::slice::from_ref(body), site);
        }
        self.expected_failure();
    }

    pub fn closure(&self, term: &Term) -> Option<&Closure> {
        (term.form() == Form::Closure).then(|| self.closures.get(term.text().parse::<usize>().ok()?))?
    }

    pub fn add_closure(&mut self, closure: Closure, id: u64) -> Term {
        self.closures.push(closure);
        Term::closure(self.closures.len() - 1, id)
    }
}

impl Marks {
    pub(super) fn include(&mut self, outer: &Self) {
        self.skips.extend_from_slice(&outer.skips);
        self.limits.extend_from_slice(&outer.limits);
        self.mocks.extend_from_slice(&outer.mocks);
        self.fixtures.extend_from_slice(&outer.fixtures);
        self.focus = self.focus.take().or_else(|| outer.focus.clone());
        self.is_uncollected |= outer.is_uncollected;
        self.is_caught |= outer.is_caught;
    }
}
