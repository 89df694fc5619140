//! A regular expression from a pack, compiled only when some text could match it.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::Names;

/// Written as `{ has = "words", is = 'regex' }`. The text must hold one of the words, and then match the regex.
/// Either may be left out; with neither, nothing matches.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pattern {
    has: Option<Names>,
    is: Option<String>,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        match (&self.has, &self.is) {
            (None, None) => false,
            (Some(words), _) if !words.occur_in(text) => false,
            (_, None) => true,
            (_, Some(source)) => self.compiled.get_or_init(|| compile(source)).is_match(text.as_bytes()),
        }
    }

    /// Where each match of the regex starts.
    pub fn starts<'t>(&'t self, text: &'t str) -> impl Iterator<Item = usize> + 't {
        self.ranges(text).map(|bytes| bytes.start)
    }

    /// The bytes of each match of the regex, in a text that may match.
    pub fn ranges<'t>(&'t self, text: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
        let source = self.is.as_ref().filter(|_| self.may_match(text));
        let regex = source.map(|source| self.compiled.get_or_init(|| compile(source)));
        regex.into_iter().flat_map(|regex| regex.find_iter(text.as_bytes())).map(|found| found.range())
    }

    /// The quick half of `matches`.
    pub fn may_match(&self, text: &str) -> bool {
        self.has.as_ref().map_or(self.is.is_some(), |words| words.occur_in(text))
    }

    /// For prose: the pattern is written in lower case.
    pub fn matches_any_case(&self, text: &str) -> bool {
        self.matches(&text.to_ascii_lowercase())
    }
}

fn compile(source: &str) -> Regex {
    // Unicode classes would take ten times as long to build.
    let built = RegexBuilder::new(source).unicode(false).build();
    built.unwrap_or_else(|error| panic!("a pattern in rules/ is not valid: {error}"))
}
