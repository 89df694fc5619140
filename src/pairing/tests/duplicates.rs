//! Whether a lost check is one that another test made all along. This parses a file again, so it is the last resort.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::TestPair;
use crate::change::{Side, path};
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::words::{Bag, mix};
use crate::facts::{Library, Memo};
use crate::pairing::checks::Loss;
use crate::pairing::implication::implies;
use crate::pairing::leads;
use crate::pairing::survivors::{MAX_COMPARED, setup};

/// If a file may be searched this often, it is cheaper to read all its tests once.
const MAX_SEARCHES: usize = 48;
const MAX_FILES: usize = 6;
/// In a change to more tests than this, their files are too many to be where a test was merged.
const MAX_EDITED: usize = 500;

pub struct Duplicates<'a, 'c> {
    library: &'a Library<'c>,
    /// The files of the tests that the change edits.
    edited: Vec<&'a str>,
    standing: Memo<(String, Bag, String), Arc<Standing>>,
    /// About how often each file may be searched. A count of real searches would depend on the order of threads.
    demand: FxHashMap<String, usize>,
}

/// The checks of a whole file after the change, by subject and set-up.
struct Standing {
    tests: Vec<Test>,
    by_key: FxHashMap<u64, Vec<(usize, usize)>>,
}

impl<'a, 'c> Duplicates<'a, 'c> {
    pub fn new(library: &'a Library<'c>, pairs: &[TestPair<'a>]) -> Self {
        let mut edited: Vec<&str> =
            pairs.iter().filter_map(|pair| Some(&*pair.before.and(pair.after)?.site.path)).collect();
        edited.truncate(if edited.len() < MAX_EDITED { MAX_EDITED } else { 0 });
        edited.dedup();
        let mut duplicates = Self { library, edited, standing: Memo::default(), demand: FxHashMap::default() };
        let mut losers: FxHashMap<(&str, bool), (&Test, usize)> = FxHashMap::default();
        for (pair, test) in pairs.iter().filter_map(|pair| Some((pair, pair.before?))) {
            let searches = pair.deleted().count().div_ceil(4);
            if searches > 0 {
                losers.entry((&test.site.path, pair.after.is_none())).or_insert((test, 0)).1 += searches;
            }
        }
        for ((_, is_gone), (test, searches)) in losers {
            for file in duplicates.files(test, is_gone) {
                *duplicates.demand.entry(file).or_default() += searches;
            }
        }
        duplicates
    }

    /// Whether tests that do exactly the same first say all that is lost.
    pub fn cover(&self, pair: &TestPair, loss: &Loss) -> bool {
        let (Some(test), check) = (pair.before.filter(|_| !loss.atoms.is_empty()), loss.before) else { return false };
        let (own_setup, mut atoms) = (setup(test, check), loss.atoms.clone());
        let needles = leads::needles(test, check, &self.library.code(Side::Before, &test.site));
        let single = pair.after.filter(|test| test.row.is_none() && !test.has_subtests);
        let own_code = single.map(|test| self.library.code(Side::After, &test.site)).unwrap_or_default();
        let has_same_suite_setup = |other: &Test| {
            let mut steps = test.surroundings.iter().flat_map(|ids| ids.iter());
            steps.all(|id| other.surroundings.iter().any(|ids| ids.contains(id)))
        };
        self.files(test, pair.after.is_none()).iter().any(|file| {
            let standing = self.standing(file, &needles, &own_code);
            let roots: Bag = atoms.iter().map(|atom| atom.root.id()).collect();
            let found = roots.iter().filter_map(|root| standing.by_key.get(&own_setup.iter().fold(root, mix)));
            for &(other, twin) in found.flat_map(|found| found.iter().take(MAX_COMPARED)) {
                let (other, twin) = (&standing.tests[other], &standing.tests[other].checks[twin]);
                let is_own =
                    pair.after.is_some_and(|own| own.site.first == other.site.first && own.title == other.title);
                if !is_own
                    && has_same_suite_setup(other)
                    && repeats_steps(test, check, other, twin)
                    && twin.guards.len() <= check.guards.len()
                {
                    atoms.retain(|old| {
                        !twin.atoms().iter().any(|new| new.root.id() == old.root.id() && implies(new, old))
                    });
                }
            }
            atoms.is_empty()
        })
    }

    /// A file that is merged into another leaves its checks among the tests of that one.
    fn files(&self, test: &Test, is_gone: bool) -> Vec<String> {
        let namesakes = || {
            let near = self.library.tests_near(&test.site.path).into_iter();
            near.filter(|other| path::stem(other) == path::stem(&test.site.path)).take(4).collect()
        };
        let own = self.library.change.file(&test.site.path).filter(|file| file.after.is_some());
        let mut files: Vec<String> = own.map_or_else(namesakes, |file| vec![file.path().to_owned()]);
        files.extend(self.edited.iter().filter(|_| is_gone).take(MAX_FILES).map(|file| file.to_string()));
        files.dedup();
        files.truncate(MAX_FILES);
        files
    }

    /// The tests of a file that hold these words, apart from the one that is searched for.
    fn standing(&self, file: &str, needles: &Bag, own_code: &str) -> Arc<Standing> {
        let is_narrow = self.demand.get(file).is_none_or(|searches| *searches < MAX_SEARCHES) && !needles.is_empty();
        let (needles, own_code) = if is_narrow { (needles.clone(), own_code) } else { Default::default() };
        self.standing.get((file.to_owned(), needles.clone(), own_code.to_owned()), || {
            let is_wanted = |text: &str| !is_narrow || text != own_code && needles.is_all_in(text);
            Arc::new(Standing::new(self.library.tests_with(Side::After, file, &is_wanted)))
        })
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

/// Whether another test does all that could bear on a check, in the same order.
fn repeats_steps(test: &Test, check: &Check, other: &Test, twin: &Check) -> bool {
    // What a spy saw depends on every call before it.
    let is_on_spy = check.atoms().iter().any(|atom| atom.path.iter().any(|field| field == "calls"));
    let steps = |test: &Test, check: &Check| -> Vec<u64> {
        // The call that runs a callback is finished, and so noted, only after the checks in it.
        if check.is_in_callback {
            return test.actions.iter().map(|action| action.term.id()).collect();
        }
        let earlier = test.checks.iter().take_while(|it| !std::ptr::eq(*it, check)).take(MAX_COMPARED);
        let run_by_checks = (earlier.flat_map(|it| &it.claims))
            .filter(|claim| claim.subject.form() == Form::Call && claim.subject.written().is_none())
            .filter(|claim| is_on_spy || claim.expected.is_nothing() || claim.negated)
            .map(|claim| claim.subject.id());
        test.actions_before(check).map(|action| action.term.id()).chain(run_by_checks).collect()
    };
    let reads_state = |term: &&Term| {
        (term.written().is_some() || test.names.contains(&term.id()))
            && !term.is_literal()
            && term.form() != Form::Import
    };
    let is_self_contained = !check.is_in_callback
        && !is_on_spy
        && !check
            .claims
            .iter()
            .flat_map(|claim| [&claim.subject, &claim.expected])
            .any(|side| side.walk().iter().any(reads_state));
    is_self_contained || {
        let mut others = steps(other, twin).into_iter();
        steps(test, check).into_iter().all(|step| others.any(|other| other == step))
    }
}
