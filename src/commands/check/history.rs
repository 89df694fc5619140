//! `unhush history`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

use super::outputs::Outputs;
use crate::change::Repo;
use crate::change::log::{self, Query};
use crate::commands::selection::Policy;
use crate::finding::FailOn;
use crate::history::{History, Terms, parse_since};
use crate::report::count;
use crate::report::history::{Format, render};

/// How many commits are judged when nothing says which.
const RECENT_COMMITS: usize = 200;

#[derive(Args)]
pub struct Arguments {
    /// A revision or A..B, as for git log [default: the last 200 commits]
    #[arg(value_name = "RANGE")]
    range: Option<String>,
    /// Judge at most this many commits, newest first
    #[arg(short = 'n', long, value_name = "COUNT")]
    max_count: Option<usize>,
    /// Only commits since a date (2026-01-31) or a distance back ("2 weeks ago", 30d)
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Only commits with this in the name or address of an author or co-author (repeatable)
    #[arg(long, value_name = "TEXT")]
    author: Vec<String>,
    /// Judge each merge as one change, in place of the commits that it brought
    #[arg(long)]
    first_parent: bool,
    #[command(flatten)]
    policy: Policy,
    /// The lowest level that fails the run
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    #[command(flatten)]
    outputs: Outputs<Format>,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        self.outputs.validate()?;
        self.policy.validate()?;
        // SAFETY: no other thread has used libgit2 yet.
        unsafe { log::bound_caches()? };
        let repo = Repo::discover(Path::new("."))?;
        let query = self.query();
        let log = repo.log(&query)?;

        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} commits {msg}")?;
        let progress =
            ProgressBar::new(log.commits.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        let terms = Terms { paths: self.policy.paths(&repo)?, governing: &|change| self.policy.governing(change) };
        let history = History::of(&repo, &log, label(&query, log.commits.len()), &terms, &progress)?;
        drop(progress);

        self.outputs.write(|format| render(&history, format))?;
        if let Some(first) = history.failures.first() {
            let number = count(history.failures.len(), "commit");
            bail!("{number} could not be judged. {}: {}", first.id.short(), first.why);
        }
        Ok(crate::commands::status(history.fails(self.fail_on)))
    }

    fn query(&self) -> Query {
        let unbounded = self.range.is_none() && self.since.is_none();
        Query {
            range: self.range.clone().unwrap_or_else(|| "HEAD".to_owned()),
            since: self.since,
            authors: self.author.clone(),
            limit: self.max_count.or(unbounded.then_some(RECENT_COMMITS)),
            first_parent: self.first_parent,
        }
    }
}

fn label(query: &Query, found: usize) -> String {
    let mut label = match query.limit {
        Some(limit) if limit == found => format!("the last {} of {}", count(found, "commit"), query.range),
        _ => format!("the commits of {}", query.range),
    };
    if !query.authors.is_empty() {
        label += &format!(" by {}", query.authors.join(" or "));
    }
    if let Some(since) = query.since {
        label += &format!(" since {}", since.strftime("%Y-%m-%d %H:%M UTC"));
    }
    label
}
