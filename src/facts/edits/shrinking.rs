//! Functions that stay and do less: they lose a branch or a step, and gain less.

use rustc_hash::FxHashMap;

use super::is_telling;
use super::vocabulary::{Vocabulary, code_lines};
use crate::change::{Hunk, Side};
use crate::facts::syntax::outline::{Line, Lines, Outline};
use crate::facts::{FileFacts, pack, words};

/// At most this share of what a shrinking function loses may come back as new words.
const NEW_WORDS: f32 = 0.25;
const MODIFIERS: [&str; 5] = ["default", "static", "private", "public", "protected"];
/// What opens a branch within a line.
const FORKS: [&str; 8] = [" ? ", " | ", " if ", " && ", " || ", " ?? ", " and ", " or "];
/// How a line begins that only writes to a log.
const LOGGERS: [&str; 8] = ["console", "log", "logger", "logging", "print", "println", "eprintln", "tracing"];
/// So few lines do one thing.
const ONE_THING: i32 = 4;
const RAISING: [&str; 4] = ["throw", "raise", "panic", "Err"];

pub struct Shrunk<'f> {
    pub facts: &'f FileFacts<'f>,
    /// The outermost function, class or variable around the edit.
    pub owner: &'f str,
    /// The function itself, where that is a method.
    pub function: &'f str,
    /// It gains next to nothing for what it loses.
    pub is_plainly_smaller: bool,
    pub throws_less: bool,
    /// The words that it loses, if it loses more than it gains.
    pub lost_words: Vec<&'f str>,
    /// It loses nothing but lines that write to a log.
    pub only_logs_less: bool,
    /// Where it loses just one thing, the words of that which its file no longer has.
    pub last_words: Vec<&'f str>,
}

/// What a function loses, less what it gains.
#[derive(Default)]
struct Balance<'f> {
    words: FxHashMap<&'f str, i32>,
    /// Lines, and branches within lines.
    steps: i32,
    logs: i32,
}

pub fn shrunk<'f>(facts: &'f FileFacts<'f>, vocabulary: &Vocabulary) -> Vec<Shrunk<'f>> {
    let hunks = facts.file.hunks();
    let removes_lines = hunks.iter().any(|hunk| !hunk.before.is_empty());
    let Some(grammar) = pack::grammar_of(facts.file.path()).filter(|_| removes_lines && facts.file.after.is_some())
    else {
        return Vec::new();
    };
    let outline = Outline::new(facts.file.text(Side::Before), grammar.pack.syntax());
    let place =
        |hunk: &Hunk| holders(&outline, hunk.before.start as usize..hunk.before.end as usize, !hunk.after.is_empty());
    let places: Vec<Option<(&str, &str)>> = hunks.iter().map(place).collect();
    let mut balances: FxHashMap<(&str, &str), Balance> = FxHashMap::default();
    for (side, weight) in [(Side::Before, 1), (Side::After, -1)] {
        for (line, text) in code_lines(facts, side).filter(|(_, text)| !text.trim().is_empty()) {
            let Some(place) = places[hunks.partition_point(|hunk| hunk.lines(side).end <= line)] else { continue };
            let balance = balances.entry(place).or_default();
            let forks: usize = FORKS.iter().map(|fork| text.trim_start().matches(fork).count()).sum();
            balance.steps += weight * (1 + forks as i32);
            balance.logs += weight * i32::from(words::of(text).next().is_some_and(|word| LOGGERS.contains(&word)));
            words::of(text).for_each(|word| *balance.words.entry(word).or_default() += weight);
        }
    }
    let judge = |((owner, function), balance): ((&'f str, &'f str), Balance<'f>)| {
        // Words that moved to another function are not lost.
        let losses =
            || balance.words.iter().filter(|(word, count)| **count > 0 && !vocabulary.reduced_in(word).is_empty());
        let lost: i32 = losses().map(|(_, count)| count).sum();
        let gained: i32 = balance.words.values().filter(|count| **count < 0).map(|count| -count).sum();
        let lost_words: Vec<&str> = losses().map(|(word, _)| *word).collect();
        let throws_less = RAISING.iter().any(|word| lost_words.contains(word));
        let has_left = |word: &&str| is_telling(word) && !words::occurs(word, facts.file.text(Side::After));
        // An expression that keeps its branches and its names computes something else, and not less.
        let is_smaller = lost > gained && (balance.steps > 0 || lost_words.iter().any(has_left));
        (is_smaller || throws_less).then(|| Shrunk {
            facts,
            owner,
            function,
            is_plainly_smaller: is_smaller && gained as f32 <= lost as f32 * NEW_WORDS,
            throws_less,
            only_logs_less: balance.logs > 0 && balance.logs == balance.steps,
            last_words: lost_words
                .iter()
                .copied()
                .filter(|word| balance.steps <= ONE_THING && has_left(word))
                .collect(),
            lost_words: if is_smaller { lost_words } else { Vec::new() },
        })
    };
    balances.into_iter().filter_map(judge).collect()
}

/// The names of the outermost definition and of the function around some lines. A hunk that takes a whole definition
/// away has none: it removes a name, which is told by the name.
fn holders<'t>(outline: &Outline<'t>, lines: Lines, is_replaced: bool) -> Option<(&'t str, &'t str)> {
    let declaration = &outline.tables.starts.declaration;
    let is_code = |line: &&Line| !line.code.is_empty() && !line.is_prose;
    let mut indent =
        outline.lines.get(lines.start..)?.iter().find(is_code)?.indent.saturating_add(usize::from(lines.is_empty()));
    let above = outline.lines[..lines.start].iter().rev().filter(is_code).filter(|line| {
        let is_holder = line.indent < indent && !line.code.starts_with([')', '}', '>']);
        indent = if is_holder { line.indent } else { indent };
        is_holder
    });
    let mut heads: Vec<&str> = above.map(|line| line.code).collect();
    let name = |head: &'t str| {
        words::of(head.split_once(") ").filter(|_| head.starts_with("func (")).map_or(head, |(_, rest)| rest))
            .find(|word| !declaration.has(word) && !MODIFIERS.contains(word))
    };
    // A definition of one statement is edited where it stands.
    let own = &outline.lines[lines];
    let is_one_statement = own.iter().filter(is_code).filter(|line| line.indent == 0).count() == 1;
    let is_definition = |code: &&str| words::of(code).next().is_some_and(|word| declaration.has(word));
    let outer = heads.pop().or(own
        .first()
        .map(|line| line.code)
        .filter(is_definition)
        .filter(|_| is_replaced && is_one_statement))?;
    let is_class = words::of(outer).take(4).any(|word| word == "class" || word == "impl");
    Some((name(outer)?, name(if is_class { heads.pop()? } else { outer })?))
}
