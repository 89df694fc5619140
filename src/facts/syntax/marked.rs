//! A set of lines that is asked about in ranges.

use super::outline::Lines;
use crate::change::{Hunk, Side};

/// Some lines of a file, and some places between lines.
pub struct Marked(Vec<[u32; 2]>);

impl Marked {
    /// An empty range marks the place above its start.
    pub fn new(line_count: usize, ranges: impl Iterator<Item = Lines>) -> Self {
        let mut sums = vec![[0, 0]; line_count + 2];
        for range in ranges {
            sums[range.start + 1][1] = 1;
            range.for_each(|line| sums[line + 1][0] = 1);
        }
        for at in 1..sums.len() {
            sums[at] = [sums[at][0] + sums[at - 1][0], sums[at][1] + sums[at - 1][1]];
        }
        Self(sums)
    }

    pub fn edits(line_count: usize, hunks: &[Hunk], side: Side) -> Self {
        Self::new(line_count, hunks.iter().map(|hunk| hunk.range(side)))
    }

    /// How many of these lines are marked.
    pub fn count(&self, lines: &Lines) -> usize {
        let sum = |at: usize| self.0[at.min(self.0.len() - 1)][0];
        (sum(lines.end) - sum(lines.start)) as usize
    }

    /// Whether one of these lines is marked, or a place between them.
    pub fn touches(&self, lines: &Lines) -> bool {
        let places = |at: usize| self.0[at.min(self.0.len() - 1)][1];
        self.count(lines) > 0 || places(lines.end) > places(lines.start + 1)
    }
}
