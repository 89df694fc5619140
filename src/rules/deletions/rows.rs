//! Whether a row that is gone gave way to another, or its table shrank.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::Side;
use crate::facts::tests::{Row, Test, TestKind};
use crate::facts::words::{self, Bag};
use crate::facts::{SIDES, Site};
use crate::pairing::tests::TestPair;
use crate::rules::Context;

/// A row that keeps this share of its words is the same row, edited.
const SAME_ROW: f32 = 0.6;
const MAX_COMPARED: usize = 200;

pub struct Rows<'a, 'c> {
    context: &'a Context<'c>,
    /// The rows before and after, by the file and the hunk that edits them.
    by_hunk: FxHashMap<(&'a str, usize), [FxHashMap<u64, &'a Site>; 2]>,
    /// A test from after the change for each title.
    by_title: FxHashMap<&'a [String], &'a Test>,
    /// The rows that still run, each with the body that it runs.
    standing: FxHashSet<(&'a str, u64, u64)>,
}

impl<'a, 'c> Rows<'a, 'c> {
    pub fn new(context: &'a Context<'c>, pairs: &[TestPair<'a>]) -> Self {
        let by_title = pairs.iter().filter_map(|pair| pair.after).map(|test| (&test.title[..], test)).collect();
        let staying = pairs.iter().filter(|pair| pair.after.is_some_and(Test::runs)).filter_map(|pair| pair.before);
        let standing = staying.filter_map(identity).collect();
        let mut rows = Self { context, by_hunk: FxHashMap::default(), by_title, standing };
        for side in SIDES {
            let tests = pairs.iter().filter_map(|pair| if side == Side::Before { pair.before } else { pair.after });
            for test in tests.filter(|test| test.kind != TestKind::Helper && test.runs()) {
                let in_loops =
                    test.checks.iter().filter(|check| check.is_live()).filter_map(|check| check.row.as_ref());
                for row in test.row.iter().chain(in_loops) {
                    let Some(hunk) = rows.hunk_of(side, &row.site) else { continue };
                    rows.by_hunk.entry(hunk).or_default()[side as usize].insert(row.value.id(), &row.site);
                }
            }
        }
        rows
    }

    fn hunk_of(&self, side: Side, site: &Site) -> Option<(&'a str, usize)> {
        let file = self.context.change.file(&site.path)?;
        let at = file.hunks().partition_point(|hunk| hunk.lines(side).end < site.first);
        (file.hunks().get(at)?.lines(side).start < site.last).then_some((file.path(), at))
    }

    /// Whether its table had the same row twice, and keeps one.
    pub fn has_twin(&self, test: &Test) -> bool {
        identity(test).is_some_and(|own| self.standing.contains(&own))
    }

    /// Whether as many rows stand in its place as before, and something shows that this is more than a swap.
    pub fn is_replaced(&self, test: &Test, row: &Row) -> bool {
        let Some([old, new]) = self.hunk_of(Side::Before, &row.site).and_then(|hunk| self.by_hunk.get(&hunk)) else {
            return false;
        };
        let words = |side: Side, site: &Site| Bag::of(&self.context.library.code(side, site));
        let is_edited = || {
            let own = words(Side::Before, &row.site);
            new.values().take(MAX_COMPARED).any(|site| own.similarity(&words(Side::After, site)) >= SAME_ROW)
        };
        new.len() >= old.len() && (self.context.edits.could_explain(test) || is_edited())
    }

    /// Whether the test is as it was but its table or a column is gone, so that a fixture must now feed it.
    pub fn is_fed_otherwise(&self, test: &Test, row: &Row) -> bool {
        let columns = |test: &Test| test.row.as_ref().map_or(0, |row| row.value.parts().len().max(1));
        self.hunk_of(Side::Before, &row.site).is_some()
            && self
                .by_title
                .get(&test.title[..])
                .is_some_and(|new| new.digest == test.digest && columns(new) < columns(test))
    }
}

fn identity(test: &Test) -> Option<(&str, u64, u64)> {
    let steps = test.actions.iter().map(|action| action.term.id());
    let behaviour = steps.chain(test.checks.iter().map(|check| check.id)).fold(test.digest, words::mix);
    Some((&test.site.path, test.row.as_ref()?.value.id(), words::mix(behaviour, test.site.first.into())))
}
