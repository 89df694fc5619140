//! `unhush check`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::selection::Selection;
use crate::change::Repo;
use crate::finding::FailOn;
use crate::judge::judge;
use crate::report::{self, Format};

#[derive(Subcommand)]
pub enum Command {
    /// Judge a change (the default command)
    Check(Check),
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    selection: Selection,
    /// The lowest level that fails the run
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Check(check) = self;
        let change = check.selection.change(&Repo::discover(Path::new("."))?)?;
        let verdict = judge(&change, &check.selection.governing(&change)?)?;
        super::print(&report::render(&verdict, check.format))?;
        Ok(super::status(verdict.fails(check.fail_on)))
    }
}
