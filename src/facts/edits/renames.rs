//! Which words a change only renames, however the lines around them are wrapped.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::vocabulary::code_lines;
use crate::change::Side;
use crate::facts::words::Bag;
use crate::facts::{FileFacts, SIDES, words};

/// What comes before a name where it is defined.
const DEFINING: [&str; 12] =
    ["function", "const", "let", "var", "class", "exports", "def", "func", "fn", "struct", "type", "enum"];

/// The share of a deleted file's words that a new file has if it is the same code.
const SAME_CODE: f32 = 0.7;
const MAX_DELETED: usize = 64;
/// Definitions of fewer words are often alike by chance.
const TELLING_BODY: usize = 10;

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
    // The same goes for a deleted file, unless a new one has its code.
    let all_words = |facts: &FileFacts, side| -> Bag {
        code_lines(facts, side).flat_map(|(_, line)| words::of(line)).map(words::hash).collect()
    };
    let added: LazyCell<Vec<Bag>, _> = LazyCell::new(|| {
        files.iter().filter(|facts| facts.file.before.is_none()).map(|facts| all_words(facts, Side::After)).collect()
    });
    for facts in
        files.iter().filter(|facts| facts.file.after.is_none()).take(if swaps.is_empty() { 0 } else { MAX_DELETED })
    {
        let top_level = code_lines(facts, Side::Before).filter(|(_, line)| !line.starts_with([' ', '\t']));
        let names: FxHashSet<&str> = top_level
            .filter_map(|(_, line)| words::of(line).skip_while(|word| !DEFINING.contains(word)).nth(1))
            .collect();
        let has_moved = LazyCell::new(|| {
            let own = all_words(facts, Side::Before);
            added.iter().any(|new| own.share_in(new) >= SAME_CODE)
        });
        swaps.retain(|(old, new)| !names.contains(old) || defined[1].contains(new) || *has_moved);
    }
    // A word that takes the place of several is new behaviour, and no new name.
    let firsts: FxHashMap<&str, &str> = swaps.iter().map(|(old, new)| (*new, *old)).collect();
    let shared: FxHashSet<&str> = swaps.iter().filter(|(old, new)| firsts[new] != *old).map(|(_, new)| *new).collect();
    swaps.retain(|(_, new)| !shared.contains(new));
    swaps.extend(by_body(files));
    swaps
}

/// The top-level definitions that come back word for word under another name, in whatever file.
fn by_body<'f>(files: &[&'f FileFacts<'f>]) -> Vec<(&'f str, &'f str)> {
    let [old, new] = SIDES.map(|side| files.iter().flat_map(|facts| definitions(facts, side)).collect::<Vec<_>>());
    let [old_names, new_names] = [&old, &new].map(|all| all.iter().map(|(_, name)| *name).collect::<FxHashSet<_>>());
    let newcomers: FxHashMap<u64, &str> = new.into_iter().filter(|(_, name)| !old_names.contains(name)).collect();
    let gone = old.into_iter().filter(|(_, name)| !new_names.contains(name));
    gone.filter_map(|(body, name)| Some((name, *newcomers.get(&body)?))).collect()
}

/// The digest and the name of each definition that begins in a changed line.
fn definitions<'f>(facts: &'f FileFacts<'f>, side: Side) -> Vec<(u64, &'f str)> {
    let lines: Vec<&str> = code_lines(facts, side).map(|(_, line)| line).collect();
    let definition = |lines: &[&'f str]| {
        let mut words = lines.iter().flat_map(|line| words::of(line)).skip_while(|word| !DEFINING.contains(word));
        let name = words.nth(1).filter(|name| !lines[0].starts_with([' ', '\t']) && words::occurs(name, lines[0]))?;
        words.clone().nth(TELLING_BODY)?;
        Some((words.filter(|word| *word != name).map(words::hash).fold(0, words::mix), name))
    };
    lines.chunk_by(|_, next| !next.starts_with(char::is_alphabetic)).filter_map(definition).collect()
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
