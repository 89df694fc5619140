//! Functions that stay and do less: they lose a branch or a step, and gain next to nothing.

use rustc_hash::FxHashMap;

use super::vocabulary::{Vocabulary, code_lines};
use crate::change::Side;
use crate::facts::syntax::{Kind, Node};
use crate::facts::{FileFacts, words};

/// At most this share of what a shrinking function loses may come back as new words.
const NEW_WORDS: f32 = 0.25;
const RAISING: [&str; 4] = ["throw", "raise", "panic", "Err"];

pub struct Shrunk<'f> {
    pub facts: &'f FileFacts<'f>,
    /// The outermost function, class or variable around the edit.
    pub owner: &'f str,
    /// The function itself, where that is a method.
    pub function: &'f str,
    /// It gains other code too, and only its lost `throw` is certain.
    pub only_throws_less: bool,
}

pub fn shrunk<'f>(facts: &'f FileFacts<'f>, vocabulary: &Vocabulary) -> Vec<Shrunk<'f>> {
    let (Some(document), Some(_)) = (&facts.before.document, &facts.after.document) else { return Vec::new() };
    let hunks = facts.file.hunks();
    // A hunk that takes a whole definition away removes a name, which is told by the name.
    let place = |hunk: usize| {
        let lines = &hunks[hunk].before;
        let start = document.line_range(lines.start + 1).start;
        let around = document.node_around(start);
        let holders = || {
            std::iter::once(around)
                .chain(around.ancestors())
                .filter(|node| node.site().first <= lines.start && node.index > 0)
        };
        let named = |kinds: &[Kind]| {
            holders().filter(|node| kinds.contains(&node.kind())).map(name_of).filter(|name| !name.is_empty()).last()
        };
        let function = named(&[Kind::Function]).or(named(&[Kind::Declare]))?;
        Some((named(&[Kind::Function, Kind::Class, Kind::Declare])?, function))
    };
    let places: Vec<Option<(&str, &str)>> = (0..hunks.len()).map(place).collect();
    let mut balances: FxHashMap<(&str, &str), FxHashMap<&str, i32>> = FxHashMap::default();
    for (side, weight) in [(Side::Before, 1), (Side::After, -1)] {
        for (line, text) in code_lines(facts.file, side) {
            let Some(place) = places[hunks.partition_point(|hunk| hunk.lines(side).end <= line)] else { continue };
            let balance = balances.entry(place).or_default();
            words::of(text).for_each(|word| *balance.entry(word).or_default() += weight);
        }
    }
    let judge = |((owner, function), balance): ((&'f str, &'f str), FxHashMap<&str, i32>)| {
        // Words that moved to another function are not lost.
        let is_lost = |word: &str| !vocabulary.reduced_in(word).is_empty();
        let lost: i32 =
            balance.iter().filter(|(word, count)| **count > 0 && is_lost(word)).map(|(_, count)| count).sum();
        let gained: i32 = balance.values().filter(|count| **count < 0).map(|count| -count).sum();
        let shrinks = lost >= 2 && gained as f32 <= lost as f32 * NEW_WORDS;
        let throws_less = RAISING.iter().any(|word| balance.get(word).is_some_and(|count| *count > 0) && is_lost(word));
        (shrinks || throws_less).then_some(Shrunk { facts, owner, function, only_throws_less: !shrinks })
    };
    balances.into_iter().filter_map(judge).collect()
}

fn name_of(node: Node<'_>) -> &str {
    if node.kind() == Kind::Declare { node.text_of(crate::facts::syntax::Slot::Target) } else { node.name() }
}
