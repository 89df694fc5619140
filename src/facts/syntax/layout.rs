//! Edits that only lay the same code out anew, as a formatter does.

use super::outline::{Lines, Outline};
use crate::change::Hunk;
use crate::facts::{SIDES, words};

/// A line break after one of these ends the statement.
const RESTRICTED: [&str; 5] = ["return", "throw", "yield", "break", "continue"];

pub fn is_all_that_changes(hunk: &Hunk, outlines: &[Outline; 2]) -> bool {
    let [before, after] = SIDES.map(|side| (&outlines[side as usize], hunk.range(side)));
    let is_same_depth = || {
        let indents = |(outline, lines): &(&Outline, Lines)| {
            let written = outline.lines[lines.clone()].iter().filter(|line| !line.code.is_empty());
            written.map(|line| line.indent).collect::<Vec<usize>>()
        };
        indents(&before) == indents(&after)
    };
    tokens(&before).eq(tokens(&after))
        && [&before, &after].into_iter().all(is_simple)
        && (!before.0.tables.indented_blocks || is_same_depth())
}

/// Whether white space in these lines surely means nothing outside short strings.
fn is_simple((outline, lines): &(&Outline, Lines)) -> bool {
    outline.lines[lines.clone()].iter().all(|line| {
        line.is_blank()
            || line.is_code()
                && !line.code.contains(&outline.tables.long_quote)
                && !line.code.contains(['/', '#', '\\'])
                && !words::of(line.code)
                    .last()
                    .is_some_and(|last| RESTRICTED.contains(&last) && line.code.ends_with(last))
    })
}

/// Words, strings without their quotes, and signs other than a trailing comma.
fn tokens<'t>((outline, lines): &(&Outline<'t>, Lines)) -> impl Iterator<Item = (bool, &'t str)> + use<'t> {
    let (mut rest, keeps_commas) = (outline.text_of(lines), outline.tables.indented_blocks);
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_ascii_start();
            let first = rest.chars().next()?;
            let is_text = matches!(first, '"' | '\'');
            let length = match first {
                _ if is_text => rest[1..].find(first).map_or(rest.len(), |at| at + 2),
                _ => rest.bytes().position(|byte| !words::is_word(byte)).unwrap_or(rest.len()).max(1),
            };
            let (token, tail) = rest.split_at(length);
            rest = tail;
            let is_trailing = || token == "," && !keeps_commas && tail.trim_ascii_start().starts_with([')', ']', '}']);
            if !is_trailing() {
                return Some((is_text, if is_text { token.trim_matches(first) } else { token }));
            }
        }
    })
}
