//! The commands that run the project's own code.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};

use super::selection::Selection;
use crate::change::Repo;
use crate::finding::FailOn;
use crate::verify::{self, Progress};

#[derive(Subcommand)]
pub enum Command {
    /// Run the project's own checks, then judge the change
    Verify(Verify),
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
struct Shared {
    #[command(flatten)]
    selection: Selection,
    /// The lowest level of finding that fails the run
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    shared: Shared,
    /// Also run the checks that have already passed on these files
    #[arg(long)]
    fresh: bool,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let repo = Repo::discover(Path::new("."))?;
        match self {
            Self::Verify(verify) => verify.run(&repo),
        }
    }
}

impl Verify {
    fn run(self, repo: &Repo) -> Result<ExitCode> {
        let Shared { selection, fail_on, format } = self.shared;
        let change = selection.change(repo)?;
        let options = verify::Options { may_end_elsewhere: true, fresh: self.fresh, progress: Progress::on_terminal() };
        let verification = verify::verify(&change, &selection.governing(&change)?, || selection.change(repo), options)?;
        super::print(&match format {
            Format::Text => verify::report::text(&verification, fail_on),
            Format::Json => format!("{}\n", verify::report::json(&verification, fail_on)),
        })?;
        Ok(super::status(verification.fails(fail_on)))
    }
}
