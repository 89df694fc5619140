//! The words that a change takes out of the code under test.

use rustc_hash::FxHashMap;

use super::renames;
use crate::change::{ChangedFile, Side};
use crate::facts::pack::SyntaxTables;
use crate::facts::syntax::fold::{self, Class};
use crate::facts::syntax::outline::{Lines, Outline};
use crate::facts::{FileFacts, pack, words};

#[derive(Default)]
pub struct Vocabulary<'f>(FxHashMap<&'f str, Use<'f>>);

#[derive(Default)]
struct Use<'f> {
    removed: usize,
    added: usize,
    removed_from: Vec<&'f FileFacts<'f>>,
    /// Its new name.
    successor: Option<&'f str>,
}

impl<'f> Vocabulary<'f> {
    pub fn new(files: impl Iterator<Item = &'f FileFacts<'f>>) -> Self {
        let (mut uses, files): (FxHashMap<&str, Use>, Vec<_>) = (FxHashMap::default(), files.collect());
        for facts in &files {
            for word in code_lines(facts.file, Side::Before).flat_map(|(_, line)| words::of(line)) {
                let Use { removed, removed_from, .. } = uses.entry(word).or_default();
                *removed += 1;
                removed_from
                    .extend(removed_from.last().is_none_or(|last| !std::ptr::eq(*last, *facts)).then_some(*facts));
            }
        }
        for word in
            files.iter().flat_map(|facts| code_lines(facts.file, Side::After)).flat_map(|(_, line)| words::of(line))
        {
            uses.get_mut(word).into_iter().for_each(|known| known.added += 1);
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

pub fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "*/", "# ", "<!--"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Where a source file's inline tests begin.
pub fn inline_tests_start(text: &str, file: &str) -> Option<usize> {
    let start = pack::grammar_of(file)?.pack.syntax().starts.inline_tests.as_ref()?;
    let opens_module = |at: &usize| {
        let mut lines = text[*at..].lines();
        lines.next().is_some_and(|line| words::occurs("test", line))
            && lines.next().is_some_and(|line| line.starts_with("mod ") && line.ends_with('{'))
    };
    text.match_indices(start).map(|(at, _)| at).find(opens_module)
}

pub fn source_part<'t>(text: &'t str, file: &str) -> &'t str {
    &text[..inline_tests_start(text, file).unwrap_or(text.len())]
}

pub fn test_part<'t>(text: &'t str, file: &str) -> &'t str {
    &text[inline_tests_start(text, file).unwrap_or(0)..]
}

/// The changed lines of one side, outside comments and inline tests.
pub fn code_lines(file: &ChangedFile, side: Side) -> impl Iterator<Item = (u32, &str)> {
    source_lines(file, side).filter(|(_, text)| !is_comment(text))
}

/// The changed lines of one side, outside inline tests.
pub fn source_lines(file: &ChangedFile, side: Side) -> impl Iterator<Item = (u32, &str)> {
    outside_tests(file, side, file.changed_lines(side))
}

/// The same with the lines between the edits, since a diff of moved indentation pairs lines that only look alike.
pub fn source_span(file: &ChangedFile, side: Side) -> impl Iterator<Item = (u32, &str)> {
    let first = file.hunks().first().map_or(0, |hunk| hunk.lines(side).start);
    let end = file.hunks().last().map_or(0, |hunk| hunk.lines(side).end);
    outside_tests(file, side, (0..end).zip(file.text(side).lines()).skip(first as usize))
}

fn outside_tests<'t>(
    file: &ChangedFile,
    side: Side,
    lines: impl Iterator<Item = (u32, &'t str)>,
) -> impl Iterator<Item = (u32, &'t str)> {
    let text = file.text(side);
    let end = inline_tests_start(text, file.path()).map_or(u32::MAX, |start| text[..start].lines().count() as u32);
    let tests = loose_tests(text, file.path());
    let is_in_test = move |line: usize| {
        tests.get(tests.partition_point(|test| test.end <= line)).is_some_and(|test| test.contains(&line))
    };
    lines.filter(move |(line, _)| *line < end && !is_in_test(*line as usize))
}

/// The lines of the tests that stand among a source file's own functions, in no module.
fn loose_tests(text: &str, file: &str) -> Vec<Lines> {
    let has_some = |syntax: &&SyntaxTables| {
        syntax.starts.inline_tests.is_some()
            && syntax.starts.test.iter().any(|start| text.contains(&format!("\n{start}")))
    };
    let Some(syntax) = pack::grammar_of(file).map(|grammar| grammar.pack.syntax()).filter(has_some) else {
        return Vec::new();
    };
    let outline = Outline::new(text, syntax);
    let statements = fold::statements(&outline, outline.all(), &|_| false, 0).into_iter();
    statements.filter(|statement| matches!(statement.class, Class::Test(_))).map(|test| test.span.lines).collect()
}
