//! What is left in the tests of something that they lost. Each search is made only when a finding would block.

use std::cell::{LazyCell, OnceCell};

use rustc_hash::FxHashSet;

use super::rows::Rows;
use crate::facts::Site;
use crate::facts::tests::{Check, Test};
use crate::pairing::checks::{Change, Loss};
use crate::pairing::tests::TestPair;
use crate::pairing::tests::duplicates::Duplicates;
use crate::pairing::tests::heirs::Heirs;
use crate::rules::Context;

/// So many checks that are put in other words are a move to a style that cannot be read.
const MIGRATION: usize = 3;

pub struct Traces<'a, 'c> {
    context: &'a Context<'c>,
    pairs: &'a [TestPair<'a>],
    duplicates: OnceCell<Duplicates<'a, 'c>>,
    heirs: OnceCell<Heirs<'a, 'c>>,
    rows: OnceCell<Rows<'a, 'c>>,
    restated: OnceCell<FxHashSet<&'a Site>>,
}

impl<'a, 'c> Traces<'a, 'c> {
    pub fn new(context: &'a Context<'c>, pairs: &'a [TestPair<'a>]) -> Self {
        let (duplicates, heirs, rows, restated) = Default::default();
        Self { context, pairs, duplicates, heirs, rows, restated }
    }

    pub fn is_duplicate(&self, pair: &TestPair, loss: &Loss) -> bool {
        self.duplicates.get_or_init(|| Duplicates::new(self.context.library, self.pairs)).cover(pair, loss)
    }

    /// Whether a test with no partner seems to live on in another form.
    pub fn of_test(&self, test: &Test) -> bool {
        test.row
            .as_ref()
            .is_some_and(|row| self.rows().is_replaced(test, row) || self.rows().is_fed_otherwise(test, row))
            || self.heirs().has_rewrite_of(test, self.context.edits.could_explain(test))
    }

    /// The same for each deleted check of a test.
    pub fn of_checks<'p>(&'p self, pair: &'p TestPair) -> impl Fn(&Check) -> bool + 'p {
        let moved = LazyCell::new(|| match pair.before {
            Some(test) if pair.after.is_none() && self.of_test(test) => {
                deleted(pair).map(|check| &check.site).collect()
            }
            _ => self.heirs().moved(&deleted(pair).collect::<Vec<_>>()),
        });
        move |check| {
            check.row.as_ref().zip(pair.before).is_some_and(|(row, test)| self.rows().is_replaced(test, row))
                || moved.contains(&check.site)
                || self.restated().contains(&check.site)
        }
    }

    fn heirs(&self) -> &Heirs<'a, 'c> {
        self.heirs.get_or_init(|| Heirs::new(self.context.library, self.context.files, self.pairs))
    }

    fn rows(&self) -> &Rows<'a, 'c> {
        self.rows.get_or_init(|| Rows::new(self.context, self.pairs))
    }

    fn restated(&self) -> &FxHashSet<&'a Site> {
        self.restated.get_or_init(|| {
            let of = |pair: &'a TestPair<'a>| self.heirs().restated(pair, &deleted(pair).collect::<Vec<_>>());
            Some(self.pairs.iter().flat_map(of).collect::<FxHashSet<_>>())
                .filter(|all| all.len() >= MIGRATION)
                .unwrap_or_default()
        })
    }
}

fn deleted<'f>(pair: &TestPair<'f>) -> impl Iterator<Item = &'f Check> {
    pair.losses.iter().filter(|loss| loss.change == Change::Deleted).map(|loss| loss.before)
}
