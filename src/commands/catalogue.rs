//! `unhush rules` and `unhush explain`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Subcommand, ValueEnum};

use crate::catalogue::{self, Rule};

#[derive(Subcommand)]
pub enum Command {
    /// List the rules
    Rules {
        /// The form of the list
        #[arg(long, value_enum, default_value = "text")]
        format: ListFormat,
    },
    /// Say what a rule flags, why, and what to do
    Explain { rule: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ListFormat {
    Text,
    Json,
    /// The whole rule reference
    Markdown,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let rules = catalogue::rules();
        let text = match self {
            Self::Rules { format: ListFormat::Text } => rules.iter().map(row).collect(),
            Self::Rules { format: ListFormat::Json } => {
                format!("{}\n", serde_json::json!({"version": 1, "rules": rules}))
            }
            Self::Rules { format: ListFormat::Markdown } => {
                let sections: String = rules.iter().map(|rule| format!("\n## {}", explanation(rule))).collect();
                format!("# Rules\n\n{REFERENCE_INTRODUCTION}\n{sections}")
            }
            Self::Explain { rule } => explanation(
                catalogue::rule(&rule)
                    .with_context(|| format!("there is no rule `{rule}`; `unhush rules` lists them"))?,
            ),
        };
        super::print(&text)?;
        Ok(ExitCode::SUCCESS)
    }
}

const REFERENCE_INTRODUCTION: &str = "\
unhush judges the change, never the standing code. A `block` finding fails the run; a `warn` finding fails it only
with `--fail-on warn`. The examples are JavaScript; [languages.md](languages.md) has the other forms.

`unhush rules --format markdown` prints this page from `rules/catalogue.toml`.";

fn row(rule: &Rule) -> String {
    format!("{:<23} {:<6} {}\n", rule.id, rule.level.name(), rule.summary)
}

fn explanation(rule: &Rule) -> String {
    let Rule { id, level, summary, flags, silent, why, fix } = rule;
    let level = level.name();
    format!(
        "{id}\n\n{summary}. Default: {level}.\n\n- Flags: {flags}\n- Silent on: {silent}\n- Why: {why}\n- What to do: {fix}\n"
    )
}
