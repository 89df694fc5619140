//! Thin renderers of a verdict.

pub mod escape;
pub mod history;
pub mod json;
pub mod text;

use crate::finding::Verdict;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn render(verdict: &Verdict, format: Format) -> String {
    match format {
        Format::Text => text::render(verdict),
        Format::Json => format!("{}\n", json::value(verdict)),
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
