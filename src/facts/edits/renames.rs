//! Which words a change only renames, however the lines around them are wrapped.

use rustc_hash::{FxHashMap, FxHashSet};

use super::vocabulary::code_lines;
use crate::change::Side;
use crate::facts::{FileFacts, words};

/// What comes before a name where it is defined.
const DEFINING: [&str; 12] =
    ["function", "const", "let", "var", "class", "exports", "def", "func", "fn", "struct", "type", "enum"];

/// A word of a hunk, between its neighbours there.
struct Place<'f> {
    hunk: usize,
    around: [&'f str; 2],
    word: &'f str,
}

/// Each removed word with the new word that stands between its neighbours. `is_removed` tells the words of removed lines.
pub fn find<'f>(files: &[&'f FileFacts<'f>], is_removed: impl Fn(&str) -> bool) -> Vec<(&'f str, &'f str)> {
    let mut swaps: Vec<(&str, &str)> = Vec::new();
    let mut defined: [FxHashSet<&str>; 2] = Default::default();
    for facts in files.iter().filter(|facts| facts.file.before.is_some() && facts.file.after.is_some()) {
        let [old, new] = [Side::Before, Side::After].map(|side| places(facts, side));
        for (places, defined) in [&old, &new].into_iter().zip(&mut defined) {
            defined.extend(places.iter().filter(|it| DEFINING.contains(&it.around[0])).map(|it| it.word));
        }
        let stays: FxHashSet<(usize, [&str; 2], &str)> = new.iter().map(|it| (it.hunk, it.around, it.word)).collect();
        let newcomers: FxHashMap<(usize, [&str; 2]), &str> =
            new.iter().filter(|it| !is_removed(it.word)).map(|it| ((it.hunk, it.around), it.word)).collect();
        let left = old.iter().filter(|it| !stays.contains(&(it.hunk, it.around, it.word)));
        swaps.extend(left.filter_map(|it| Some((it.word, *newcomers.get(&(it.hunk, it.around))?))));
    }
    // Where its definition goes and no other comes, the callers have only turned to something else.
    swaps.retain(|(old, new)| !defined[0].contains(old) || defined[1].contains(new));
    // A word that takes the place of several is new behaviour, and no new name.
    let firsts: FxHashMap<&str, &str> = swaps.iter().map(|(old, new)| (*new, *old)).collect();
    let shared: FxHashSet<&str> = swaps.iter().filter(|(old, new)| firsts[new] != *old).map(|(_, new)| *new).collect();
    swaps.retain(|(_, new)| !shared.contains(new));
    swaps
}

fn places<'f>(facts: &'f FileFacts<'f>, side: Side) -> Vec<Place<'f>> {
    let hunks = facts.file.hunks();
    let with_hunk = |(line, text)| {
        let hunk = hunks.partition_point(|hunk| hunk.lines(side).end <= line);
        words::of(text).map(move |word| (hunk, word))
    };
    let is_replaced = |(hunk, _): &(usize, &str)| !hunks[*hunk].before.is_empty() && !hunks[*hunk].after.is_empty();
    let all: Vec<(usize, &str)> = code_lines(facts, side).flat_map(with_hunk).collect();
    let place = |(at, &(hunk, word)): (usize, &(usize, &'f str))| {
        let neighbour = |at: usize| all.get(at).filter(|(own, _)| *own == hunk).map_or("", |(_, word)| *word);
        Place { hunk, around: [neighbour(at.wrapping_sub(1)), neighbour(at + 1)], word }
    };
    let is_definition = |at: usize| at > 0 && DEFINING.contains(&all[at - 1].1);
    all.iter().enumerate().filter(|(at, it)| is_replaced(it) || is_definition(*at)).map(place).collect()
}
