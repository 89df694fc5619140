//! The tests of one file, and what each one checks.
//!
//! The file is walked as a runner would run it: names are bound, helpers are entered and tables are
//! unrolled, but nothing is computed. So a check is the same fact whether it is written in the test,
//! in a helper or over a table row.

mod assertions;
mod assignments;
mod bindings;
mod calls;
mod chains;
mod collection;
mod cuts;
mod declarations;
mod decorators;
mod deferring;
mod doctoring;
mod effects;
mod endings;
mod entering;
mod errors;
mod examples;
mod expansion;
mod fixtures;
mod flow;
mod formats;
mod idle;
mod imports;
mod leftovers;
mod loops;
mod macros;
mod marking;
mod members;
mod mocks;
mod operations;
mod recording;
mod runners;
mod staging;
mod types;
mod values;
mod walker;

use std::sync::{Arc, OnceLock};

use super::claim::{Atom, Claim};
use super::pack::TestTables;
use super::syntax::Document;
use super::term::Term;
use super::{Library, Site};
use crate::change::Side;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TestKind {
    #[default]
    Test,
    /// A function that tests call, walked on its own because the change edits it.
    Helper,
    /// The checks and mocks that stand outside any test.
    File,
    /// A declaration that makes these files' tests part of the build.
    Link(Vec<String>),
}

#[derive(Default)]
pub struct Test {
    pub kind: TestKind,
    /// The titles of its suites, then its own.
    pub title: Vec<String>,
    pub site: Site,
    /// The table row that it was made for.
    pub row: Option<Row>,
    pub marks: Marks,
    pub checks: Vec<Check>,
    /// What it does, beside checking, in order.
    pub actions: Vec<Action>,
    /// How many of those its hooks do.
    pub hook_actions: usize,
    /// The ids of what each suite around it does, outside hooks.
    pub surroundings: Vec<Arc<[u64]>>,
    /// The ids of the values that it gave a name.
    pub bound: Vec<u64>,
    /// The ids of the names that it declares.
    pub names: Vec<u64>,
    /// The ids of the functions and methods of its own file that it calls, but for those that call on to one of their name.
    pub helpers: Vec<u64>,
    /// Of its body, ignoring layout.
    pub digest: u64,
    pub has_body: bool,
    pub has_subtests: bool,
}

#[derive(Clone)]
pub struct Action {
    pub term: Term,
    /// Whether its result was given a name, and so shows in the checks that use it.
    pub is_named: bool,
    /// The id of the row that it was done for.
    pub row: Option<u64>,
}

#[derive(Clone)]
pub struct Row {
    pub value: Term,
    pub site: Site,
}

/// What is put on a test, or on a suite around it.
#[derive(Clone, Default)]
pub struct Marks {
    pub skips: Vec<Skip>,
    pub focus: Option<Site>,
    pub limits: Vec<Limit>,
    pub mocks: Vec<Mock>,
    /// The fixtures that it runs with, beside those that its parameters name.
    pub fixtures: Vec<Term>,
    /// The test passes only if its body fails, with these details.
    pub expects_failure: Option<(Site, Vec<Term>)>,
    /// Whether the runner would never find it.
    pub is_uncollected: bool,
    /// Whether a decorator catches its failures.
    pub is_caught: bool,
}

#[derive(Clone)]
pub struct Skip {
    pub site: Site,
    /// `None` skips always.
    pub condition: Option<Term>,
    pub excuse: Excuse,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excuse {
    None,
    /// A test that is yet to be written.
    Todo,
    /// An example in documentation, which need not run unless it did before.
    Example,
    /// The reason names a service or a device that the test needs.
    NeedsService,
    /// It skips only under a special tool.
    SpecialTool,
    /// It skips only when the test command has this flag.
    Flag(&'static str),
}

#[derive(Clone)]
pub struct Limit {
    pub site: Site,
    pub is_retry: bool,
    pub value: Term,
}

#[derive(Clone)]
pub struct Mock {
    pub site: Site,
    /// The files of the mocked module, for a module mock.
    pub files: Vec<String>,
    /// The last name of what holds the replaced function, where that is known.
    pub owner: String,
    /// The functions that are replaced. Empty means all of the module.
    pub names: Vec<String>,
}

#[derive(Clone)]
pub struct Check {
    pub claims: Vec<Claim>,
    /// Equal for the same claims about the same values.
    pub id: u64,
    /// Equal for the same claims about subjects that are written alike.
    pub spelling: u64,
    pub matcher: String,
    /// The options of a matcher, which are no part of its claims.
    pub options: Option<Term>,
    pub site: Site,
    /// It runs only when all of these hold.
    pub guards: Vec<Guard>,
    pub mute: Option<Mute>,
    pub row: Option<Row>,
    /// How many actions came before it.
    pub epoch: usize,
    /// A call that throws on failure. It can imply a check, but its loss is none.
    pub is_implicit: bool,
    pub is_from_hook: bool,
    pub is_in_callback: bool,
    /// Both sides are computed alike. That is how a cache is tested, so it counts only where the check once said more.
    pub is_self_comparison: bool,
    /// It tests that an error value is empty.
    pub is_error_check: bool,
    pub tables: &'static TestTables,
    is_pending: bool,
    atoms: OnceLock<Vec<Atom>>,
}

#[derive(Clone)]
pub struct Guard {
    pub condition: Term,
    pub site: Site,
}

/// Why a check cannot fail its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mute {
    Caught,
    Unreachable,
    Unawaited,
    NoMatcher,
    Tautology,
    SelfComparison,
    /// The comparison is made and its result is dropped.
    Discarded,
    NeverCalled,
}

/// The tests in a document. `is_touched` says whether the change edits a range of lines.
pub fn extract(
    document: &Arc<Document>,
    side: Side,
    library: &Library,
    is_touched: &dyn Fn(&Site) -> bool,
) -> Vec<Test> {
    let depth = super::roles::depth_in_data(&document.path).filter(|_| !library.roles.is_named_test(&document.path));
    if depth.is_some_and(|depth| depth > 0) {
        return Vec::new();
    }
    let mut tests = walker::Walker::new(document, side, library).walk(is_touched);
    // Helpers are often kept right beside the data, and what looks like a test there is an input.
    tests.retain(|test| depth.is_none() || test.kind != TestKind::Test);
    tests
}

/// Whether a function's name says that it checks something.
pub fn is_checking_name(name: &str) -> bool {
    const CHECKING: [&str; 7] = ["assert", "expect", "check", "verify", "ensure", "should", "want"];
    let parts = super::words::parts(name);
    parts.len() > 1 && parts.iter().any(|part| CHECKING.contains(&part.as_str()))
}

impl Test {
    pub fn own_title(&self) -> &str {
        self.title.last().map_or("", String::as_str)
    }

    pub fn full_title(&self) -> String {
        self.title.join(" > ")
    }

    /// The checks that it spells out and that can fail, without those of its hooks.
    pub fn verdicts(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.is_live() && !check.is_implicit && !check.is_from_hook)
    }

    /// The last actions before one of its checks, latest first, without those for other rows.
    pub fn actions_before<'t>(&'t self, check: &Check) -> impl Iterator<Item = &'t Action> + use<'t> {
        let row = check.row.as_ref().map(|row| row.value.id());
        let earlier = self.actions[..check.epoch.min(self.actions.len())].iter().rev().take(128);
        earlier.filter(move |action| row.is_none() || action.row.is_none() || action.row == row)
    }

    /// Whether it runs anywhere at all.
    pub fn runs(&self) -> bool {
        !self.marks.is_uncollected && self.marks.skips.iter().all(|skip| skip.condition.is_some())
    }
}

impl Check {
    pub fn atoms(&self) -> &[Atom] {
        self.atoms.get_or_init(|| {
            let mut atoms: Vec<Atom> = Vec::new();
            self.claims.iter().for_each(|claim| claim.atoms(self.tables, &mut atoms));
            atoms
        })
    }

    /// Whether it can fail the test.
    pub fn is_live(&self) -> bool {
        self.mute.is_none()
    }
}

impl Guard {
    pub fn atoms(&self, tables: &TestTables) -> Vec<Atom> {
        let (mut claims, mut atoms): (Vec<Claim>, Vec<Atom>) = Default::default();
        Claim::truthy(self.condition.clone()).normalised(tables, &mut claims);
        claims.iter().for_each(|claim| claim.atoms(tables, &mut atoms));
        atoms
    }
}
