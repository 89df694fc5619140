//! The words that a change takes out of the code under test.

use rustc_hash::FxHashMap;

use super::renames;
use crate::change::Side;
use crate::facts::{FileFacts, pack, words};

#[derive(Default)]
pub struct Vocabulary<'f>(FxHashMap<&'f str, Use<'f>>);

#[derive(Default)]
struct Use<'f> {
    removed: usize,
    added: usize,
    removed_from: Vec<&'f FileFacts<'f>>,
    /// How many more functions of this name are removed than added.
    functions_lost: isize,
    /// Its new name.
    successor: Option<&'f str>,
}

impl<'f> Vocabulary<'f> {
    pub fn new(files: impl Iterator<Item = &'f FileFacts<'f>>) -> Self {
        let (mut uses, files): (FxHashMap<&str, Use>, Vec<_>) = (FxHashMap::default(), files.collect());
        for facts in &files {
            for word in code_lines(facts, Side::Before).flat_map(|(_, line)| words::of(line)) {
                let Use { removed, removed_from, .. } = uses.entry(word).or_default();
                *removed += 1;
                removed_from
                    .extend(removed_from.last().is_none_or(|last| !std::ptr::eq(*last, *facts)).then_some(*facts));
            }
        }
        for word in files.iter().flat_map(|facts| code_lines(facts, Side::After)).flat_map(|(_, line)| words::of(line))
        {
            uses.get_mut(word).into_iter().for_each(|known| known.added += 1);
        }
        for (side, weight) in [(Side::Before, 1), (Side::After, -1)] {
            let lines = files.iter().flat_map(|facts| code_lines(facts, side));
            for name in lines.filter_map(|(_, line)| function_name(line)) {
                uses.get_mut(name).into_iter().for_each(|known| known.functions_lost += weight);
            }
        }
        for (old, new) in renames::find(&files, |word| uses.contains_key(word)) {
            uses.get_mut(old).into_iter().for_each(|known| known.successor = Some(new));
        }
        Self(uses)
    }

    /// The new name of a word that was only renamed.
    pub fn successor(&self, word: &str) -> Option<&'f str> {
        self.0.get(word)?.successor
    }

    /// The files that lose a word which is removed more often than it is added.
    pub fn reduced_in(&self, word: &str) -> &[&'f FileFacts<'f>] {
        self.0.get(word).filter(|it| it.removed > it.added).map_or(&[], |it| &it.removed_from)
    }

    /// The files that lose a word which names a function that is gone, though others may have the same name.
    pub fn function_removed_from(&self, word: &str) -> &[&'f FileFacts<'f>] {
        let is_gone = |it: &&Use| it.functions_lost > 0 && it.successor.is_none();
        self.0.get(word).filter(is_gone).map_or(&[], |it| &it.removed_from)
    }

    /// The files that no longer hold a word which is added nowhere.
    pub fn vanished_from(&self, word: &str) -> impl Iterator<Item = &'f FileFacts<'f>> {
        let holders = self.0.get(word).filter(|it| it.added == 0).map_or(&[][..], |it| &it.removed_from);
        let holds = move |text: &str| {
            words::occurs(word, text) && text.lines().any(|line| !is_comment(line) && words::occurs(word, line))
        };
        holders
            .iter()
            .copied()
            .filter(move |facts| !holds(source_part(facts.file.text(Side::After), facts.file.path())))
    }
}

/// The name of the function or method that a line declares.
fn function_name(line: &str) -> Option<&str> {
    // A receiver stands ahead of the name.
    let after_receiver = line.strip_prefix("func (").and_then(|rest| Some(rest.split_once(") ")?.1));
    let mut tokens =
        line.split_ascii_whitespace().take(6).skip_while(|it| !["fn", "def", "func", "function"].contains(it));
    words::of(after_receiver.or_else(|| tokens.nth(1)).filter(|rest| !rest.starts_with('('))?).next()
}

pub fn is_comment(line: &str) -> bool {
    matches!(
        line.trim_ascii_start().as_bytes(),
        [b'/', b'/' | b'*', ..] | [b'*', b' ' | b'/', ..] | [b'#', b' ', ..] | [b'<', b'!', b'-', b'-', ..]
    )
}

/// Where a source file's inline tests begin.
pub fn inline_tests_start(text: &str, file: &str) -> Option<usize> {
    let start = pack::grammar_of(file)?.pack.syntax().starts.inline_tests.as_ref()?;
    let opens_module = |at: &usize| {
        let mut lines = text[*at..].lines();
        lines.next().is_some_and(|line| words::occurs("test", line))
            && lines.next().is_some_and(|line| line.starts_with("mod ") && line.ends_with('{'))
    };
    memchr::memmem::find_iter(text.as_bytes(), start).find(opens_module)
}

pub fn source_part<'t>(text: &'t str, file: &str) -> &'t str {
    &text[..inline_tests_start(text, file).unwrap_or(text.len())]
}

pub fn test_part<'t>(text: &'t str, file: &str) -> &'t str {
    &text[inline_tests_start(text, file).unwrap_or(0)..]
}

/// The changed lines of one side, outside comments and inline tests.
pub fn code_lines<'f>(facts: &'f FileFacts, side: Side) -> impl Iterator<Item = (u32, &'f str)> {
    source_lines(facts, side).filter(|(_, text)| !is_comment(text))
}

/// The changed lines of one side, outside inline tests.
pub fn source_lines<'f>(facts: &'f FileFacts, side: Side) -> impl Iterator<Item = (u32, &'f str)> {
    facts.file.changed_lines(side).filter(move |(line, _)| !facts.is_inline_test(side, *line as usize))
}

/// The same with the lines between the edits, since a diff of moved indentation pairs lines that only look alike.
pub fn source_span<'f>(facts: &'f FileFacts, side: Side) -> impl Iterator<Item = (u32, &'f str)> {
    let file = facts.file;
    let first = file.hunks().first().map_or(0, |hunk| hunk.lines(side).start);
    let end = file.hunks().last().map_or(0, |hunk| hunk.lines(side).end);
    let lines = (0..end).zip(file.text(side).lines()).skip(first as usize);
    lines.filter(move |(line, _)| !facts.is_inline_test(side, *line as usize))
}
