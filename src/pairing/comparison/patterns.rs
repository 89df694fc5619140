//! Compares regular expressions by their text.

use crate::facts::claim::Atom;
use crate::facts::words;

pub fn is_looser_pattern(old: &str, new: &str) -> bool {
    let strictness = |pattern: &str| {
        let escaped = |(at, part): (usize, &'_ str)| part.chars().skip(usize::from(at > 0)).collect::<String>();
        let pattern: String = pattern.split('\\').enumerate().map(escaped).collect();
        pattern.matches(['^', '$', '{']).count() as i64
            - (pattern.matches(['|', '?', '*', '+']).count()
                + pattern.matches(".*").count()
                + pattern.matches(".+").count()) as i64
    };
    let keeps_words = words_in(new).iter().all(|word| words_in(old).contains(word)) || new.contains('|');
    let (old, new) = (old.trim_matches('/'), new.trim_matches('/'));
    old.contains(new) || keeps_words && strictness(new) < strictness(old)
}

pub fn pattern_words(atom: &Atom) -> Vec<&str> {
    words_in(atom.expected.text())
}

/// The plain words of a regular expression, outside its classes.
fn words_in(pattern: &str) -> Vec<&str> {
    let outside = pattern.split(['[', ']']).step_by(2).flat_map(|part| {
        part.split('\\').enumerate().map(|(at, text)| if at == 0 { text } else { text.get(1..).unwrap_or("") })
    });
    outside.flat_map(words::of).filter(|word| word.len() > 1 && *word != "$").collect()
}
