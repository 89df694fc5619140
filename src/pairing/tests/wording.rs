//! A test as the words and lines that it is written with.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::Side;
use crate::facts::edits::{self, is_telling};
use crate::facts::tests::Test;
use crate::facts::{Library, Site, words};

pub type Counts = FxHashMap<u64, u32>;

/// A test's code, with the rows that it runs for.
pub fn text_of(library: &Library, side: Side, test: &Test) -> String {
    let rows = test.row.iter().chain(test.checks.iter().filter_map(|check| check.row.as_ref())).map(|row| &row.site);
    let is_outside =
        |site: &&Site| site.path != test.site.path || !(test.site.first..=test.site.last).contains(&site.first);
    let sites: FxHashSet<&Site> = rows.filter(is_outside).chain([&test.site]).collect();
    sites.into_iter().map(|site| library.code(side, site)).collect()
}

/// Leaves out comments, unless the code is all in one, as an example in docs is.
pub fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let (is_example, mut is_in_block) = (text.lines().all(edits::is_comment), false);
    text.lines().filter(move |line| {
        let is_comment = is_in_block || edits::is_comment(line);
        is_in_block = (is_in_block || line.trim_start().starts_with("/*")) && !line.contains("*/");
        is_example || !is_comment
    })
}

pub fn word_counts(text: &str) -> Counts {
    let mut counts = Counts::default();
    for part in code_lines(text).flat_map(words::written_parts).map(words::lower_case) {
        if is_telling(&part) || part.starts_with(char::is_numeric) {
            *counts.entry(words::hash(&part)).or_default() += 1;
        }
    }
    counts
}

/// How many more words the first has, word by word.
pub fn surplus(counts: &Counts, other: &Counts) -> u32 {
    counts.iter().map(|(word, count)| count.saturating_sub(other.get(word).copied().unwrap_or(0))).sum()
}

pub fn line_counts(text: &str) -> Counts {
    let mut counts = Counts::default();
    code_lines(text)
        .map(words::digest)
        .filter(|line| *line != 0)
        .for_each(|line| *counts.entry(line).or_default() += 1);
    counts
}
