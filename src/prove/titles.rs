//! Matches a title as it is written in a test with the title that a runner reports.

use std::sync::LazyLock;

use regex::Regex;

/// A title as written. Placeholders match anything, and so do the subtests and table rows below it.
pub struct Written {
    /// The letters and digits between the placeholders.
    pieces: Vec<String>,
}

impl Written {
    pub fn new<S: AsRef<str>>(title: impl IntoIterator<Item = S>) -> Self {
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"%[sdifjopvq#$]|\$\{[^}]*\}|\$[A-Za-z0-9_.]+").expect("the pattern is valid"));
        let joined: Vec<String> = title.into_iter().map(|part| part.as_ref().to_owned()).collect();
        Self { pieces: PLACEHOLDER.split(&joined.join(" ")).map(letters).collect() }
    }

    pub fn matches(&self, reported: &[String]) -> bool {
        let mut so_far = String::new();
        reported.iter().any(|part| {
            // pytest puts a row's values in brackets.
            let without_row = so_far.clone() + &letters(part.split('[').next().unwrap_or(part));
            so_far.push_str(&letters(part));
            self.is(&so_far) || self.is(&without_row)
        })
    }

    fn is(&self, reported: &str) -> bool {
        match self.pieces.as_slice() {
            [] => false,
            [whole] => whole == reported,
            [first, middle @ .., last] => {
                let inner = reported.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
                inner.is_some_and(|inner| {
                    middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece.as_str())?.1)).is_some()
                })
            }
        }
    }
}

/// Runners join and escape titles each in their own way, so spaces, quotes and underscores are set aside.
fn letters(text: &str) -> String {
    text.chars().filter(|character| !character.is_whitespace() && !"_'\"`\\>›".contains(*character)).collect()
}
