//! Finds a check that left one test in another.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::checks::Comparison;
use super::implication::implies;
use super::leads;
use crate::change::Side;
use crate::facts::claim::Atom;
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::words::{Bag, mix};
use crate::facts::{Library, Memo};

/// At most this many checks on one value are compared with a lost one.
const MAX_COMPARED: usize = 256;

const MAX_SEARCHES: usize = 12;

type Found<'f> = (&'f Test, &'f Check);

pub struct Survivors<'a, 'f> {
    comparisons: &'a [Comparison<'f>],
    added: &'a [&'f Test],
    library: &'a Library<'a>,
    /// The checks that the change adds, under the keys of their subjects.
    fresh: OnceLock<FxHashMap<u64, Vec<Found<'f>>>>,
    /// Those among them that stand in helpers and set-up files.
    support: OnceLock<Vec<Found<'f>>>,
    standing: Memo<(String, Bag), Arc<Standing>>,
    /// How often each file was searched.
    searches: Memo<String, Arc<AtomicUsize>>,
}

/// The checks of a whole file after the change, by subject and set-up.
struct Standing {
    tests: Vec<Test>,
    by_key: FxHashMap<u64, Vec<(usize, usize)>>,
}

/// What the test did, before this check, that does not show in the check's subject.
pub fn setup(test: &Test, check: &Check) -> Bag {
    test.actions_before(check).filter(|action| !action.is_named).map(|action| action.term.id()).collect()
}

fn setup_words(test: &Test, check: &Check) -> Bag {
    let earlier = test.actions_before(check).take(16);
    let terms = earlier.map(|action| &action.term).chain(check.claims.iter().map(|claim| &claim.subject));
    terms.flat_map(|term| term.leaves()).filter(|leaf| leaf.is_literal()).map(|leaf| leaf.id()).collect()
}

/// Whether another test does all that could bear on a check, in the same order.
fn repeats_steps(test: &Test, check: &Check, other: &Test, twin: &Check) -> bool {
    let steps = |test: &Test, check: &Check| -> Vec<u64> {
        // The call that runs a callback is finished, and so noted, only after the checks in it.
        if check.is_in_callback {
            return test.actions.iter().map(|action| action.term.id()).collect();
        }
        let earlier = test.checks.iter().take_while(|it| !std::ptr::eq(*it, check)).take(MAX_COMPARED);
        let run_by_checks = (earlier.flat_map(|it| &it.claims))
            .filter(|claim| claim.subject.form() == Form::Call && claim.subject.written().is_none())
            .filter(|claim| claim.expected.is_nothing() || claim.negated)
            .map(|claim| claim.subject.id());
        test.actions_before(check).map(|action| action.term.id()).chain(run_by_checks).collect()
    };
    let reads_state = |term: &&Term| term.written().is_some() && !term.is_literal() && term.form() != Form::Import;
    let is_self_contained =
        !check.is_in_callback && !check.claims.iter().any(|claim| claim.subject.walk().iter().any(reads_state));
    is_self_contained || {
        let mut others = steps(other, twin).into_iter();
        steps(test, check).into_iter().all(|step| others.any(|other| other == step))
    }
}

fn keys(check: &Check, test: &Test) -> impl Iterator<Item = u64> {
    let roots: Bag = check.atoms().iter().flat_map(|atom| [atom.root.id(), atom.root.spelling()]).collect();
    let exact = mix(check.id, setup(test, check).iter().fold(1, mix));
    [exact, check.id].into_iter().chain(roots.iter().collect::<Vec<u64>>())
}

impl<'a, 'f> Survivors<'a, 'f> {
    pub fn new(comparisons: &'a [Comparison<'f>], added: &'a [&'f Test], library: &'a Library<'a>) -> Self {
        Self {
            comparisons,
            added,
            library,
            fresh: OnceLock::new(),
            support: OnceLock::new(),
            searches: Memo::default(),
            standing: Memo::default(),
        }
    }

    /// The checks that the change adds and that can fail.
    fn all_fresh(&self) -> impl Iterator<Item = Found<'f>> {
        let in_added = self.added.iter().flat_map(|test| test.checks.iter().map(|check| (*test, check)));
        let edited = self.comparisons.iter().filter_map(|it| Some((it.after?, &it.fresh)));
        let in_edited = edited.flat_map(|(test, fresh)| fresh.iter().map(move |check| (test, *check)));
        in_added.chain(in_edited).filter(|(test, check)| check.is_live() && test.runs())
    }

    fn fresh(&self) -> &FxHashMap<u64, Vec<Found<'f>>> {
        self.fresh.get_or_init(|| {
            let mut index: FxHashMap<u64, Vec<Found>> = FxHashMap::default();
            for (test, check) in self.all_fresh().filter(|(test, _)| test.kind != TestKind::Helper) {
                keys(check, test).for_each(|key| index.entry(key).or_default().push((test, check)));
            }
            index
        })
    }

    /// Keeps the atoms of a check that no other test now implies.
    pub fn retain_lost(&self, comparison: &Comparison<'f>, check: &Check, atoms: &mut Vec<&Atom>) {
        let test = comparison.before;
        let (own_setup, own_words) = (setup(test, check), OnceCell::new());
        self.retain_unless_in_support(comparison, check, atoms);
        let candidates = keys(check, test)
            .filter_map(|key| self.fresh().get(&key))
            .flat_map(|found| found.iter().take(MAX_COMPARED));
        for (other, survivor) in
            candidates.filter(|(other, _)| comparison.after.is_none_or(|own| !std::ptr::eq(own, *other)))
        {
            // A helper's parameters are unknown, so its checks are found by how they are written.
            let is_helper = test.kind == TestKind::Helper && survivor.spelling == check.spelling;
            let other_setup = setup(other, survivor);
            let has_same_values: OnceCell<bool> = OnceCell::new();
            let same_values = || {
                *has_same_values.get_or_init(|| {
                    let (own, others) =
                        (own_words.get_or_init(|| setup_words(test, check)), setup_words(other, survivor));
                    own.share_in(&others).max(others.share_in(own)) >= 0.9
                })
            };
            let is_split_or_merge = own_setup.share_in(&other_setup) == 1.0
                || !other_setup.is_empty() && other_setup.share_in(&own_setup) == 1.0;
            let implies_any = atoms.iter().any(|old| survivor.atoms().iter().any(|new| implies(new, old)));
            if survivor.guards.len() <= check.guards.len() + 1
                && implies_any
                && (is_helper || is_split_or_merge || same_values())
            {
                let same_root = |new: &Atom, old: &Atom| {
                    new.root.id() == old.root.id()
                        || new.root.spelling() == old.root.spelling() && (is_helper || same_values())
                };
                atoms.retain(|old| !survivor.atoms().iter().any(|new| implies(new, old) && same_root(new, old)));
            }
            if atoms.is_empty() {
                return;
            }
        }
    }

    /// The same for support code that the walk cannot enter from the test: a fixture, a custom command or a set-up file.
    fn retain_unless_in_support(&self, comparison: &Comparison<'f>, check: &Check, atoms: &mut Vec<&Atom>) {
        let Some(after) = comparison.after else { return };
        let calls = |test: &'f Test| {
            test.actions
                .iter()
                .filter_map(|action| action.term.inner())
                .map(Term::text)
                .chain(test.checks.iter().map(|check| check.matcher.as_str()))
        };
        let support = self.support.get_or_init(|| {
            self.all_fresh().filter(|(test, _)| test.kind != TestKind::Test).take(4 * MAX_COMPARED).collect()
        });
        for (holder, survivor) in support.iter().filter(|(holder, _)| !std::ptr::eq(*holder, after)) {
            let text = || self.library.change.read(Side::After, &holder.site.path).unwrap_or_default();
            let names_it = |name: &str| {
                if holder.kind == TestKind::Helper {
                    name == holder.own_title()
                } else {
                    text().contains(&format!("'{name}'")) || text().contains(&format!("\"{name}\""))
                }
            };
            let is_reached = || {
                check.is_from_hook
                    || calls(after).any(|name| {
                        !name.is_empty() && names_it(name) && !calls(comparison.before).any(|old| old == name)
                    })
            };
            let is_same = |new: &Atom, old: &Atom| {
                let given = Atom {
                    expected: if new.expected.is_literal() { new.expected.clone() } else { old.expected.clone() },
                    ..new.clone()
                };
                implies(&given, old)
                    && (new.root.is_like(&old.root)
                        || new.root.form() != Form::Call
                        || new.root.inner().map(Term::text) == old.root.inner().map(Term::text))
            };
            if atoms.iter().any(|old| survivor.atoms().iter().any(|new| is_same(new, old))) && is_reached() {
                atoms.retain(|old| !survivor.atoms().iter().any(|new| is_same(new, old)));
            }
        }
    }

    /// The tests of a file that hold these words. After a few searches it is cheaper to read them all once.
    fn standing(&self, file: &str, needles: &Bag) -> Arc<Standing> {
        let searches = self.searches.get(file.to_owned(), Arc::default);
        let needles = if searches.load(Ordering::Relaxed) < MAX_SEARCHES { needles.clone() } else { Bag::default() };
        self.standing.get((file.to_owned(), needles.clone()), || {
            searches.fetch_add(1, Ordering::Relaxed);
            let holds_needles = |text: &str| needles.is_empty() || Bag::of(text).holds(&needles);
            Arc::new(Standing::new(self.library.tests_with(Side::After, file, &holds_needles)))
        })
    }

    /// The same for the tests that stood in the file all along, which must do exactly the same first.
    pub fn retain_unique(&self, comparison: &Comparison, check: &Check, atoms: &mut Vec<&Atom>) {
        let own_setup = setup(comparison.before, check);
        let (test, change) = (comparison.before, self.library.change);
        let file = change.file(&test.site.path).filter(|file| file.after.is_some()).map(|file| file.path().to_owned());
        let namesakes = || {
            self.library
                .tests_near(&test.site.path)
                .into_iter()
                .filter(|other| crate::change::path::stem(other) == crate::change::path::stem(&test.site.path))
        };
        // A file that is merged into another leaves its checks among the tests of that one.
        let edited = self
            .comparisons
            .iter()
            .take_while(|_| comparison.after.is_none() && self.comparisons.len() < 500)
            .filter_map(|it| it.after)
            .map(|other| other.site.path.to_string());
        let mut files: Vec<String> = file.map_or_else(|| namesakes().take(4).collect(), |file| vec![file]);
        files.extend(edited);
        files.dedup();
        let needles = leads::needles(test, check, &self.library.code(Side::Before, &test.site));
        for file in files.into_iter().take(6) {
            let standing = self.standing(&file, &needles);
            let roots: Bag = atoms.iter().map(|atom| atom.root.id()).collect();
            let found = roots
                .iter()
                .filter_map(|root| standing.by_key.get(&own_setup.iter().fold(root, mix)))
                .flat_map(|found| found.iter().take(MAX_COMPARED));
            for (other, survivor) in
                found.map(|(test, check)| (&standing.tests[*test], &standing.tests[*test].checks[*check]))
            {
                let is_own =
                    comparison.after.is_some_and(|own| own.site.first == other.site.first && own.title == other.title);
                let same_suite_setup = test
                    .surroundings
                    .iter()
                    .flat_map(|ids| ids.iter())
                    .all(|id| other.surroundings.iter().any(|ids| ids.contains(id)));
                if !is_own
                    && same_suite_setup
                    && repeats_steps(test, check, other, survivor)
                    && survivor.guards.len() <= check.guards.len()
                {
                    atoms.retain(|old| {
                        !survivor.atoms().iter().any(|new| new.root.id() == old.root.id() && implies(new, old))
                    });
                }
            }
        }
    }
}

impl Standing {
    fn new(tests: Vec<Test>) -> Self {
        let mut by_key: FxHashMap<u64, Vec<(usize, usize)>> = FxHashMap::default();
        for (test_index, test) in
            tests.iter().enumerate().filter(|(_, test)| test.runs() && test.kind != TestKind::Helper)
        {
            for (check_index, check) in test.checks.iter().enumerate().filter(|(_, check)| check.is_live()) {
                let (roots, setup): (Bag, Bag) =
                    (check.atoms().iter().map(|atom| atom.root.id()).collect(), setup(test, check));
                roots.iter().for_each(|root| {
                    by_key.entry(setup.iter().fold(root, mix)).or_default().push((test_index, check_index))
                });
            }
        }
        Self { tests, by_key }
    }
}
