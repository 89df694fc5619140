//! The tests that the change added, edited or removed, ready to be matched with a runner's results.

use std::ops::Range;

use super::titles::Written;
use crate::change::{Change, Side};
use crate::config::Config;
use crate::pairing::{self, TestName};

pub struct Place {
    pub path: String,
    pub title: Vec<String>,
    pub written: Written,
    /// Counted from 0.
    pub lines: Range<u32>,
}

pub struct Edit {
    pub before: Option<Place>,
    pub after: Option<Place>,
    pub removed_with_feature: bool,
}

pub fn of(change: &Change, config: &Config) -> Vec<Edit> {
    let place = |TestName { path, title, lines }| Place { written: Written::new(&title), path, title, lines };
    let edits = pairing::outline(change, config).into_iter().map(|test| Edit {
        before: test.before.map(place),
        after: test.after.map(place),
        removed_with_feature: test.removed_with_subject,
    });
    edits.collect()
}

impl Edit {
    pub fn place(&self, side: Side) -> Option<&Place> {
        match side {
            Side::Before => self.before.as_ref(),
            Side::After => self.after.as_ref(),
        }
    }

    /// Whether it is the test that a runner reports in `file`. An empty title stands for every test there.
    pub fn is(&self, side: Side, file: &str, title: &[String]) -> bool {
        self.place(side).is_some_and(|place| place.path == file && (title.is_empty() || place.written.matches(title)))
    }
}
