//! The one type that every rule makes and every report renders.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Warn,
    Block,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Block => "block",
        }
    }
}

/// A few lines of code. `line` counts from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub line: u32,
    pub text: String,
}

impl Excerpt {
    const MAX_LINES: usize = 12;
    const MAX_LINE_CHARS: usize = 240;

    /// `code` starts on `line`. Long code is cut.
    pub fn new(line: u32, code: &str) -> Self {
        let cut = |line: &str| match line.char_indices().nth(Self::MAX_LINE_CHARS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.to_owned(),
        };
        let mut lines = code.lines();
        let mut kept: Vec<String> = lines.by_ref().take(Self::MAX_LINES).map(cut).collect();
        kept.extend(lines.next().map(|_| "…".to_owned()));
        Self { line, text: kept.join("\n") }
    }

    /// Lines `first` to `last` of a file, counted from 1.
    pub fn of_lines(file: &str, first: u32, last: u32) -> Self {
        let count = (last.saturating_sub(first) as usize).min(Self::MAX_LINES) + 1;
        let lines: Vec<&str> = file.lines().skip(first.saturating_sub(1) as usize).take(count).collect();
        Self::new(first, &lines.join("\n"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Depends on the rule, the file and the code, not on line numbers.
    pub id: String,
    pub rule: String,
    pub level: Level,
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    /// Counts from 1, in the file after the change if it still exists.
    pub line: u32,
    /// One sentence on what is no longer checked.
    pub message: String,
    /// One sentence on what to do.
    pub help: String,
    pub before: Option<Excerpt>,
    pub after: Option<Excerpt>,
    /// Passed by whoever ran unhush.
    #[serde(default)]
    pub accepted: bool,
    /// The titles of the tests that it is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    /// Stands for code that the excerpts leave out, so that the id does not cover a later edit of it.
    #[serde(skip)]
    pub digest: u64,
}

impl Finding {
    /// A finding at the rule's default level. [`crate::judge`] gives it its id and its configured level.
    pub fn new(rule: &str, path: &str, message: impl Into<String>) -> Self {
        let known = crate::catalogue::rule(rule);
        Self {
            id: String::new(),
            rule: rule.to_owned(),
            level: known.map_or(Level::Block, |rule| rule.level),
            path: path.to_owned(),
            old_path: None,
            line: 0,
            message: message.into(),
            help: known.map(|rule| rule.fix.clone()).unwrap_or_default(),
            before: None,
            after: None,
            accepted: false,
            tests: Vec::new(),
            digest: 0,
        }
    }

    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub fn before(self, excerpt: impl Into<Option<Excerpt>>) -> Self {
        Self { before: excerpt.into(), ..self }
    }

    pub fn after(self, excerpt: impl Into<Option<Excerpt>>) -> Self {
        Self { after: excerpt.into(), ..self }
    }

    pub fn digest(self, digest: u64) -> Self {
        Self { digest, ..self }
    }

    pub fn tests(self, tests: Vec<String>) -> Self {
        Self { tests, ..self }
    }
}

/// A changed file that was not judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unchecked {
    pub path: String,
    pub why: String,
    /// Whether it fails the run, as code that should have been judged does.
    pub blocks: bool,
}

/// The lowest level that fails a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    #[default]
    Block,
    Warn,
    Never,
}

/// All that unhush has to say about one change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// Sorted by path and line.
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// Single lines about the run itself.
    pub notes: Vec<String>,
    /// What was compared.
    pub compared: String,
    /// How many changed files were judged.
    pub files: usize,
}

impl Verdict {
    /// The findings of this level that nobody accepted.
    pub fn open(&self, level: Level) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.level == level && !finding.accepted)
    }

    pub fn fails(&self, fail_on: FailOn) -> bool {
        let blocked = self.open(Level::Block).next().is_some() || self.unchecked.iter().any(|file| file.blocks);
        match fail_on {
            FailOn::Block => blocked,
            FailOn::Warn => blocked || self.open(Level::Warn).next().is_some(),
            FailOn::Never => false,
        }
    }
}
