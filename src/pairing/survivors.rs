//! Finds a check that left one test in another.

use std::cell::OnceCell;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::Comparison;
use super::implication::implies;
use crate::change::Side;
use crate::facts::Library;
use crate::facts::claim::Atom;
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::words::{Bag, mix};

/// At most this many checks on one value are compared with a lost one.
pub(super) const MAX_COMPARED: usize = 256;

type Found<'f> = (&'f Test, &'f Check);

pub struct Survivors<'a, 'f> {
    comparisons: &'a [Comparison<'f>],
    added: &'a [&'f Test],
    library: &'a Library<'a>,
    /// The checks that the change adds, under the keys of their subjects.
    fresh: OnceLock<FxHashMap<u64, Vec<Found<'f>>>>,
    /// Those among them that stand in helpers and set-up files.
    support: OnceLock<Vec<Found<'f>>>,
}

/// What the test did, before this check, that does not show in the check's subject.
pub fn setup(test: &Test, check: &Check) -> Bag {
    test.actions_before(check).filter(|action| !action.is_named).map(|action| action.term.id()).collect()
}

/// Whether a check stands in the test's own lines, and not in a helper or a hook.
pub fn is_written_in(test: &Test, check: &Check) -> bool {
    check.site.path == test.site.path && (test.site.first..=test.site.last).contains(&check.site.first)
}

fn setup_words(test: &Test, check: &Check) -> Bag {
    let earlier = test.actions_before(check).take(16);
    let terms = earlier.map(|action| &action.term).chain(check.claims.iter().map(|claim| &claim.subject));
    terms.flat_map(|term| term.leaves()).filter(|leaf| leaf.is_literal()).map(|leaf| leaf.id()).collect()
}

/// Keeps the atoms of a check that none of these checks in support code makes.
pub fn retain_unless_in_support(support: &[(&Check, bool)], check: &Check, atoms: &mut Vec<&Atom>) {
    let is_same = |new: &Atom, old: &Atom| {
        let is_same_root = new.root.is_like(&old.root)
            || new.root.form() != Form::Call
            || new.root.inner().map(Term::text) == old.root.inner().map(Term::text);
        let expected = if new.expected.is_literal() { &new.expected } else { &old.expected };
        is_same_root && implies(&Atom { expected: expected.clone(), ..new.clone() }, old)
    };
    for (survivor, _) in support.iter().filter(|(_, is_called)| *is_called || check.is_from_hook) {
        atoms.retain(|old| !survivor.atoms().iter().take(MAX_COMPARED).any(|new| is_same(new, old)));
    }
}

fn keys(check: &Check, test: &Test) -> impl Iterator<Item = u64> {
    let roots: Bag = check.atoms().iter().flat_map(|atom| [atom.root.id(), atom.root.spelling()]).collect();
    let exact = mix(check.id, setup(test, check).iter().fold(1, mix));
    [exact, check.id].into_iter().chain(roots.iter().collect::<Vec<u64>>())
}

impl<'a, 'f> Survivors<'a, 'f> {
    pub fn new(comparisons: &'a [Comparison<'f>], added: &'a [&'f Test], library: &'a Library<'a>) -> Self {
        Self { comparisons, added, library, fresh: OnceLock::new(), support: OnceLock::new() }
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
                    // Most values in a helper are the same for every caller.
                    let shares_helper = !is_written_in(test, check) && !is_written_in(other, survivor);
                    own.share_in(&others).max(others.share_in(own)) >= if shares_helper { 1.0 } else { 0.9 }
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

    /// The new checks in support code that the walk cannot enter from a test: a fixture, a custom command or a set-up
    /// file. Each comes with whether the test newly calls for it by name.
    pub fn support_of(&self, comparison: &Comparison<'f>) -> Vec<(&'f Check, bool)> {
        let Some(after) = comparison.after else { return Vec::new() };
        let calls = |test: &'f Test| -> FxHashSet<&str> {
            let callees = test.actions.iter().filter_map(|action| action.term.inner()).map(Term::text);
            callees.chain(test.checks.iter().map(|check| check.matcher.as_str())).collect()
        };
        let support = self.support.get_or_init(|| {
            self.all_fresh().filter(|(test, _)| test.kind != TestKind::Test).take(4 * MAX_COMPARED).collect()
        });
        let (old_calls, mut new_calls) = (calls(comparison.before), calls(after));
        new_calls.retain(|name| !name.is_empty() && !old_calls.contains(name));
        let is_called = |holder: &Test| {
            if holder.kind == TestKind::Helper {
                return new_calls.contains(holder.own_title());
            }
            let text = self.library.change.read(Side::After, &holder.site.path).unwrap_or_default();
            new_calls.iter().any(|name| text.contains(&format!("'{name}'")) || text.contains(&format!("\"{name}\"")))
        };
        let by_holder = support.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).filter(|it| !std::ptr::eq(it[0].0, after));
        let with_call = |found: &'_ [Found<'f>]| {
            let is_called = is_called(found[0].0);
            found.iter().map(|(_, check)| (*check, is_called)).collect::<Vec<_>>()
        };
        by_holder.flat_map(with_call).collect()
    }
}
