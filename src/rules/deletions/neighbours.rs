//! Whether a deleted test lives on in an edited one of its file, which was its copy or takes in its checks.

use rustc_hash::FxHashMap;

use crate::facts::tests::{Check, Test, TestKind};
use crate::pairing::tests::TestPair;
use crate::rules::grouped;

const MAX_COMPARED: usize = 64;
/// So many checks do not turn up together in another test by chance.
const MANY: usize = 3;

/// The tests that stay and run, as they were and as they are, by file.
pub struct Neighbours<'a>(FxHashMap<&'a str, Vec<(&'a Test, &'a Test)>>);

impl<'a> Neighbours<'a> {
    pub fn new(pairs: &[TestPair<'a>]) -> Self {
        let staying = pairs.iter().filter_map(|pair| pair.before.zip(pair.after));
        let edited = staying.filter(|(old, new)| old.kind == TestKind::Test && new.runs() && old.digest != new.digest);
        let by_file = grouped(edited.map(|(old, new)| (&old.site.path, (old, new))));
        Self(by_file.into_iter().map(|tests| (&*tests[0].0.site.path, tests)).collect())
    }

    fn of(&self, test: &Test) -> impl Iterator<Item = &(&'a Test, &'a Test)> {
        self.0.get(&*test.site.path).into_iter().flatten().take(MAX_COMPARED)
    }

    /// What became of the copy is judged there.
    pub fn had_copy_of(&self, test: &Test) -> bool {
        let behaviour = |test: &Test| -> Vec<u64> {
            let steps = test.actions.iter().map(|action| action.term.id());
            test.checks.iter().map(|check| check.id).chain(steps).chain([test.digest]).collect()
        };
        let is_copy = |old: &Test| old.surroundings == test.surroundings && behaviour(old) == behaviour(test);
        test.row.is_none() && self.of(test).any(|(old, _)| old.digest == test.digest && is_copy(old))
    }

    /// Whether one test gains all its checks with their values, or most of many and as many in all.
    pub fn take_in(&self, test: &Test, keeps_values: impl Fn() -> bool) -> bool {
        let own: Vec<&Check> = test.verdicts().take(MAX_COMPARED).collect();
        self.of(test).any(|(old, new)| {
            let count = |test: &Test, own: &Check| test.verdicts().filter(|it| it.spelling == own.spelling).count();
            let gained = own.iter().filter(|check| count(new, check) > count(old, check)).count();
            gained > 0
                && new.verdicts().count() >= old.verdicts().count() + own.len()
                && (gained >= MANY && 4 * gained >= 3 * own.len() || gained == own.len() && keeps_values())
        })
    }
}
