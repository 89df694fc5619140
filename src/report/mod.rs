//! Thin renderers of a verdict and of a history.

pub mod escape;
pub mod github;
mod gitlab;
pub mod history;
mod html;
pub mod json;
mod junit;
mod markdown;
mod sarif;
pub mod text;

use std::cmp::Reverse;

use crate::catalogue;
use crate::finding::{Excerpt, FailOn, Finding, Level, Unchecked, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
    Gitlab,
    Junit,
    Markdown,
    Html,
}

pub fn render(verdict: &Verdict, format: Format, fail_on: FailOn) -> String {
    match format {
        Format::Text => text::render(verdict),
        Format::Json => format!("{}\n", json::value(verdict)),
        Format::Github => github::render(verdict),
        Format::Sarif => format!("{}\n", sarif::value(verdict)),
        Format::Gitlab => format!("{}\n", gitlab::value(verdict)),
        Format::Junit => junit::render(verdict, fail_on),
        Format::Markdown => markdown::render(verdict, usize::MAX),
        Format::Html => html::render(verdict, fail_on),
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// How a finding is shown, mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Accepted,
    Warn,
    Block,
}

impl Status {
    fn of(finding: &Finding) -> Self {
        match finding.level {
            _ if finding.accepted => Self::Accepted,
            Level::Block => Self::Block,
            _ => Self::Warn,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Warn => "warn",
            Self::Block => "block",
        }
    }
}

/// The findings, and the unjudged files in the same shape so that no format drops them. The worst come first.
fn entries(verdict: &Verdict) -> Vec<Finding> {
    let mut entries: Vec<Finding> =
        verdict.findings.iter().cloned().chain(verdict.unchecked.iter().map(unjudged)).collect();
    // The catalogue starts with the rules about tests, which matter most.
    let rank = |finding: &Finding| catalogue::rules().iter().take_while(|rule| rule.id != finding.rule).count();
    entries.sort_by_cached_key(|finding| (Reverse(Status::of(finding)), rank(finding)));
    entries
}

fn unjudged(file: &Unchecked) -> Finding {
    let level = if file.blocks { Level::Block } else { Level::Warn };
    Finding {
        id: format!("{:08x}", xxhash_rust::xxh3::xxh3_64(file.path.as_bytes()) as u32),
        line: 1,
        help: "Review this file by hand.".to_owned(),
        ..Finding::new(NOT_JUDGED, &file.path, format!("This file was not judged: {}", file.why)).level(level)
    }
}

const NOT_JUDGED: &str = "not-judged";

/// The message, marked where the format has no other way to say that it was accepted.
fn marked_message(finding: &Finding) -> String {
    format!("{}{}", if finding.accepted { "Accepted: " } else { "" }, escape::line(&finding.message))
}

/// The code before and after as the lines of a diff.
fn diff(finding: &Finding) -> String {
    let side = |excerpt: &Option<Excerpt>, sign: char| -> String {
        let lines = excerpt.iter().flat_map(|excerpt| excerpt.text.lines());
        lines.map(|line| format!("{sign} {}\n", escape::line(line))).collect()
    };
    side(&finding.before, '-') + &side(&finding.after, '+')
}

/// The last line of the finding in the file after the change.
fn last_line(finding: &Finding) -> u32 {
    let end = |after: &Excerpt| after.line + after.text.trim_end_matches("\n…").matches('\n').count() as u32;
    finding.after.as_ref().map_or(0, end).max(finding.line)
}

/// Renders a sentence whose code stands between backticks.
fn with_code(sentence: &str, prose: impl Fn(&str) -> String, code: impl Fn(&str) -> String) -> String {
    let parts: Vec<&str> = sentence.split('`').collect();
    if parts.len().is_multiple_of(2)
        || parts.iter().skip(1).take(parts.len().saturating_sub(2)).any(|part| part.is_empty())
    {
        return prose(sentence);
    }
    parts.iter().enumerate().map(|(index, part)| if index % 2 == 1 { code(part) } else { prose(part) }).collect()
}
