//! Which lines differ between two texts.

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput};

use super::Hunk;

/// The histogram algorithm reads best, but can take quadratic time. Myers' gives up on a shortest diff in time.
const MAX_HISTOGRAM_LINES: usize = 20_000;
/// This much of the equal start and end is still diffed, so that a hunk can slide to where it reads best.
const MARGIN_BYTES: usize = 2048;

pub fn between(before: &str, after: &str) -> Vec<Hunk> {
    let (start, end) = equal_ends(before.as_bytes(), after.as_bytes());
    let mut input = InternedInput::default();
    input.reserve(line_count(before, start, end), line_count(after, start, end));
    input.update_before(before.as_bytes()[start..before.len() - end].lines());
    input.update_after(after.as_bytes()[start..after.len() - end].lines());
    let is_long = input.before.len() + input.after.len() > MAX_HISTOGRAM_LINES;
    let mut diff = Diff::compute(if is_long { Algorithm::Myers } else { Algorithm::Histogram }, &input);
    diff.postprocess_lines(&input);
    let skipped = memchr::memchr_iter(b'\n', &before.as_bytes()[..start]).count() as u32;
    let shifted = |lines: std::ops::Range<u32>| lines.start + skipped..lines.end + skipped;
    diff.hunks().map(|hunk| Hunk { before: shifted(hunk.before), after: shifted(hunk.after) }).collect()
}

fn line_count(text: &str, start: usize, end: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[start..text.len() - end]).count() as u32 + 1
}

/// The bytes of the whole lines that both texts start with, and end with, less the margin.
fn equal_ends(before: &[u8], after: &[u8]) -> (usize, usize) {
    let equal = |pairs: &mut dyn Iterator<Item = (&[u8], &[u8])>| {
        pairs.take_while(|(old, new)| old == new).count().saturating_sub(1) * MARGIN_BYTES
    };
    let head = equal(&mut before.chunks_exact(MARGIN_BYTES).zip(after.chunks_exact(MARGIN_BYTES)));
    let start = memchr::memrchr(b'\n', &before[..head]).map_or(0, |at| at + 1);
    let tail = equal(&mut before[start..].rchunks_exact(MARGIN_BYTES).zip(after[start..].rchunks_exact(MARGIN_BYTES)));
    (start, memchr::memchr(b'\n', &before[before.len() - tail..]).map_or(0, |at| tail - at - 1))
}
