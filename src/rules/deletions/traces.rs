//! What is left in the tests of something that they lost. Each search is made only when a finding would block.

use std::cell::LazyCell;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::neighbours::Neighbours;
use super::rows::Rows;
use crate::facts::Site;
use crate::facts::tests::{Check, Row, Test, TestKind};
use crate::pairing::checks::{Change, Loss};
use crate::pairing::tests::duplicates::Duplicates;
use crate::pairing::tests::heirs::Heirs;
use crate::pairing::tests::{TestPair, restated, successor};
use crate::rules::assertions::sweep;
use crate::rules::{Context, grouped};

/// So many tests that all leave their words to others were rewritten, whatever became of their values.
const MANY_TESTS: usize = 3;
/// So many checks of one file with no partner are more than any one failure explains.
const OVERHAUL: usize = 8;

pub struct Traces<'a, 'c> {
    context: &'a Context<'c>,
    pairs: &'a [TestPair<'a>],
    loses_many_tests: bool,
    duplicates: OnceLock<Duplicates<'a, 'c>>,
    heirs: OnceLock<Heirs<'a, 'c>>,
    neighbours: OnceLock<Neighbours<'a>>,
    rows: OnceLock<Rows<'a, 'c>>,
    restated: OnceLock<FxHashSet<&'a Site>>,
    overhauled: OnceLock<FxHashSet<&'a str>>,
    is_sweep: OnceLock<bool>,
}

impl<'a, 'c> Traces<'a, 'c> {
    pub fn new(context: &'a Context<'c>, pairs: &'a [TestPair<'a>]) -> Self {
        let (duplicates, heirs, neighbours, rows, restated, overhauled, is_sweep) = Default::default();
        let gone =
            pairs.iter().filter(|pair| pair.after.is_none() && !pair.losses.is_empty()).filter_map(|pair| pair.before);
        let loses_many_tests = gone.filter(|test| test.kind == TestKind::Test).nth(MANY_TESTS - 1).is_some();
        Self { context, pairs, loses_many_tests, duplicates, heirs, neighbours, rows, restated, overhauled, is_sweep }
    }

    pub fn is_sweep(&self) -> bool {
        *self.is_sweep.get_or_init(|| sweep::is_sweep(self.pairs))
    }

    pub fn is_duplicate(&self, pair: &TestPair, loss: &Loss) -> bool {
        self.duplicates.get_or_init(|| Duplicates::new(self.context.library, self.pairs)).cover(pair, loss)
    }

    /// Whether a test with no partner seems to live on in another form.
    pub fn of_test(&self, test: &Test) -> bool {
        match &test.row {
            Some(row) => self.of_row(test, row) || self.rows().is_fed_otherwise(test, row),
            None => self.of_code(test, &test.site) || self.is_merged(test),
        }
    }

    fn is_merged(&self, test: &Test) -> bool {
        let keeps_values =
            || self.heirs().keep(&test.site, &self.heirs().values_of(test, &test.site, test.checks.iter()));
        self.neighbours().take_in(test, keeps_values)
    }

    pub fn neighbours(&self) -> &Neighbours<'a> {
        self.neighbours.get_or_init(|| Neighbours::new(self.pairs))
    }

    fn of_row(&self, test: &Test, row: &Row) -> bool {
        self.rows().is_replaced(test, row) || self.of_code(test, &row.site)
    }

    fn of_code(&self, test: &Test, site: &Site) -> bool {
        let is_for_site = |check: &&Check| {
            !check.is_from_hook && check.row.as_ref().is_none_or(|row| *site == test.site || row.site == *site)
        };
        // This asks every changed file, so it waits until there is an heir.
        let (heirs, is_subject_edited) = (self.heirs(), || self.context.edits.could_explain(test));
        let values = LazyCell::new(|| heirs.values_of(test, site, test.checks.iter().filter(is_for_site)));
        let takes_its_place = |heir: &Test| {
            successor::is_same_case(self.context.library, test, heir, is_subject_edited())
                || successor::is_on_same_topic(test, heir) && self.is_sweep()
        };
        heirs.has_rewrite_of(site, is_subject_edited) && (self.loses_many_tests || heirs.keep(site, &values))
            || self.loses_many_tests && heirs.have_table_with(site, &values)
            || *site == test.site && heirs.in_place_of(site).any(takes_its_place)
            || self.is_in_overhaul(site)
    }

    /// The same for each deleted check of a test.
    pub fn of_checks<'p>(&'p self, pair: &'p TestPair) -> impl Fn(&Check) -> bool + 'p {
        let moved = LazyCell::new(|| match pair.before {
            Some(test) if pair.after.is_none() && self.of_test(test) => {
                pair.deleted().map(|check| &check.site).collect()
            }
            _ => self.heirs().moved(&pair.deleted().collect::<Vec<_>>()),
        });
        move |check| {
            check.row.as_ref().zip(pair.before).is_some_and(|(row, test)| self.of_row(test, row))
                || moved.contains(&check.site)
                || self.restated().contains(&check.site)
                || self.is_in_overhaul(&check.site)
        }
    }

    fn heirs(&self) -> &Heirs<'a, 'c> {
        self.heirs.get_or_init(|| Heirs::new(self.context.library, self.context.files, self.pairs))
    }

    pub fn rows(&self) -> &Rows<'a, 'c> {
        self.rows.get_or_init(|| Rows::new(self.context, self.pairs))
    }

    fn restated(&self) -> &FxHashSet<&'a Site> {
        self.restated.get_or_init(|| restated::find(self.context.library, self.pairs))
    }

    /// Whether new code stands at this place, in a file that loses many checks and gains about as much as it loses.
    fn is_in_overhaul(&self, site: &Site) -> bool {
        let Some(file) = self.context.change.file(&site.path) else { return false };
        let overhauled = self.overhauled.get_or_init(|| {
            let losers = self.pairs.iter().filter(|pair| pair.losses.iter().any(is_unpaired));
            let by_file = grouped(losers.filter_map(|pair| Some((&pair.before?.site.path, pair))));
            let path_if_overhauled = |losers: Vec<&'a TestPair<'a>>| {
                let path = &*losers[0].before?.site.path;
                let places = |pair: &&'a TestPair<'a>| {
                    let own_row = pair.before.and_then(|test| test.row.as_ref());
                    let lost = pair.losses.iter().filter(|loss| is_unpaired(loss)).map(|loss| loss.before);
                    lost.map(move |check| check.row.as_ref().or(own_row).map_or(&check.site, |row| &row.site))
                };
                let sites: FxHashSet<&Site> = losers.iter().flat_map(places).collect();
                let file = self.context.change.file(path)?.path();
                (sites.len() >= OVERHAUL && self.heirs().make_up_for(file, &losers)).then_some(path)
            };
            by_file.into_iter().filter_map(path_if_overhauled).collect()
        });
        let mut own = file.hunks().iter().filter(|hunk| hunk.before.end >= site.first && hunk.before.start < site.last);
        overhauled.contains(&*site.path) && own.any(|hunk| 4 * hunk.after.len() >= hunk.before.len())
    }
}

fn is_unpaired(loss: &Loss) -> bool {
    matches!(loss.change, Change::Deleted | Change::Reworked)
}
