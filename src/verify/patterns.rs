//! The patterns in `rules/runners.toml` that give a runner's output its meaning.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

pub const RUNNERS_TOML: &str = include_str!("../../rules/runners.toml");

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    Nothing,
    Ran,
    Presumed,
    Excepted,
    None,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patterns {
    pub tally: Vec<(Meaning, Pattern)>,
    pub failure: Pattern,
    pub suspect: Pattern,
    pub noise: Pattern,
    pub timed_out: Pattern,
    pub did_not_load: Pattern,
    pub load_error: Pattern,
    pub empty_file: Pattern,
    pub declares_a_test: Pattern,
}

pub static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        output: Patterns,
    }
    toml::from_str::<File>(RUNNERS_TOML).expect("the runner table is valid").output
});

/// Compiled on first use.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub fn matches(&self, line: &str) -> bool {
        self.regex().is_match(line.as_bytes())
    }

    pub fn matches_a_line_of(&self, text: &str) -> bool {
        text.lines().any(|line| self.matches(line))
    }

    /// The number in its first group.
    pub fn number(&self, line: &str) -> Option<u64> {
        line.get(self.regex().captures(line.as_bytes())?.get(1)?.range())?.parse().ok()
    }

    fn regex(&self) -> &Regex {
        // Unicode classes take many times longer to compile.
        let compile = || RegexBuilder::new(&self.source).unicode(false).build().expect("the pattern is valid");
        self.compiled.get_or_init(compile)
    }
}
