//! Which test before the change is which test after it.

pub mod duplicates;
pub mod heirs;
mod profile;
pub mod restated;
pub mod successor;
pub mod wording;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use profile::Profile;
pub(super) use profile::title_words;

use super::checks::{self, Change, Comparison, Loss};
use super::matching::Matching;
use super::survivors::Survivors;
use crate::change::Side;
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::words::mix;
use crate::facts::{FileFacts, Library};

/// At least one side exists.
#[derive(Default)]
pub struct TestPair<'f> {
    pub before: Option<&'f Test>,
    pub after: Option<&'f Test>,
    /// The checks of `before` that no test makes as strongly any more.
    pub losses: Vec<Loss<'f>>,
    /// The checks of `before` that still stand, here or in another test.
    pub kept: Vec<&'f Check>,
    /// How many checks of `after` stand for no old one.
    pub newcomers: usize,
}

impl<'f> TestPair<'f> {
    /// The checks that nothing stands for.
    pub fn deleted(&self) -> impl Iterator<Item = &'f Check> {
        self.losses.iter().filter(|loss| loss.change == Change::Deleted).map(|loss| loss.before)
    }
}

#[derive(Clone, Copy)]
struct Placed<'f> {
    test: &'f Test,
    file: usize,
}

/// How far to go in looking for a test's partner.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    /// By title or by content.
    Identity,
    Similarity,
}

/// Each test from before the change with its partner, and the tests that are new.
pub(super) fn partners<'f>(
    files: &'f [FileFacts],
    search: Search,
) -> (Vec<(&'f Test, Option<&'f Test>)>, Vec<&'f Test>) {
    let [before, after] = [Side::Before, Side::After].map(|side| {
        let placed = files
            .iter()
            .enumerate()
            .flat_map(|(file, facts)| facts.side(side).tests.iter().map(move |test| Placed { test, file }));
        placed.collect::<Vec<Placed>>()
    });
    let mut matching = match_by_identity(&before, &after);
    if search == Search::Similarity {
        matching.by_similarity(Profile::with_features, Profile::score);
    }
    let partners: Vec<(&Test, Option<&Test>)> =
        before.iter().zip(&matching.partners).map(|(old, new)| (old.test, new.map(|new| after[new].test))).collect();
    let added: Vec<&Test> = matching.single_after().into_iter().map(|new| after[new].test).collect();
    (partners, added)
}

pub fn pair<'f>(files: &'f [FileFacts<'f>], library: &Library) -> Vec<TestPair<'f>> {
    let (partners, added) = partners(files, Search::Similarity);
    let mut subtests: FxHashMap<(&str, &[String]), Vec<&Test>> = FxHashMap::default();
    for test in added.iter().filter(|test| test.runs() && test.title.len() > 1) {
        subtests.entry((&test.site.path, &test.title[..test.title.len() - 1])).or_default().push(test);
    }
    let compare = |&(old, new): &(&'f Test, Option<&'f Test>)| {
        let mut comparison = Comparison::new(old, new);
        // Checks that are wrapped in new subtests are still the test's own.
        let wrapped =
            new.filter(|new| new.has_subtests).and_then(|new| subtests.get(&(&*new.site.path, &new.title[..])));
        comparison
            .fresh
            .extend(wrapped.into_iter().flatten().filter(|_| !old.has_subtests).flat_map(|test| &test.checks));
        comparison
    };
    let comparisons: Vec<Comparison> = partners.par_iter().map(compare).collect();
    let survivors = Survivors::new(&comparisons, &added, library);
    let judged = comparisons.par_iter().map(|comparison| checks::settle(comparison, &survivors));
    let mut pairs: Vec<TestPair> = judged.collect();
    pairs.extend(added.into_iter().map(|test| TestPair { after: Some(test), ..TestPair::default() }));
    pairs
}

fn match_by_identity<'a, 'f>(before: &'a [Placed<'f>], after: &'a [Placed<'f>]) -> Matching<'a, Placed<'f>> {
    let kind = |it: &Placed| std::mem::discriminant(&it.test.kind);
    let row = |it: &Placed| it.test.row.as_ref().map(|row| row.value.id());
    let is_test = |it: &Placed| it.test.kind == TestKind::Test;
    let behaviour = |it: &Placed| {
        it.test
            .checks
            .iter()
            .map(|check| check.id)
            .chain(it.test.actions.iter().map(|action| action.term.id()))
            .fold(0, mix)
    };
    let says_something = |it: &Placed| is_test(it) && !it.test.checks.is_empty();
    let mut matching = Matching::new(before, after);
    matching.by_key(|it| Some((kind(it), it.file, &it.test.title, row(it), behaviour(it))));
    matching.by_key(|it| is_test(it).then(|| (it.test.own_title(), behaviour(it), it.test.digest)));
    matching.by_key(|it| Some((kind(it), it.file, &it.test.title, row(it), it.test.digest)));
    // Titles need not be unique, so equal ones are first told apart by what the tests check.
    let first_root = |it: &Placed| {
        it.test
            .checks
            .iter()
            .find(|check| !check.is_from_hook)
            .and_then(|check| check.claims.first())
            .map(|claim| claim.subject.id())
    };
    matching.by_key(|it| Some((kind(it), it.file, &it.test.title, row(it), first_root(it))));
    matching.by_key(|it| Some((kind(it), it.file, &it.test.title, row(it))));
    matching.by_key(|it| says_something(it).then(|| (it.file, behaviour(it))));
    matching.by_key(|it| says_something(it).then(|| behaviour(it)));
    matching.by_key(|it| (is_test(it) && it.test.has_body).then(|| (it.file, it.test.digest, row(it))));
    matching
}
