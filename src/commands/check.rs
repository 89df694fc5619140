//! `unhush check` and `unhush history`.

mod history;
mod outputs;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use self::outputs::Outputs;
use super::selection::Selection;
use crate::change::Repo;
use crate::finding::FailOn;
use crate::judge::judge;
use crate::report::{self, Format};

#[derive(Subcommand)]
pub enum Command {
    /// Judge a change (the default command)
    Check(Check),
    /// Judge past commits, each on its own, with totals
    History(history::Arguments),
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    selection: Selection,
    /// The lowest level that fails the run
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    #[command(flatten)]
    outputs: Outputs<Format>,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let check = match self {
            Self::Check(check) => check,
            Self::History(history) => return history.run(),
        };
        check.outputs.validate()?;
        let change = check.selection.change(&Repo::discover(Path::new("."))?)?;
        let verdict = judge(&change, &check.selection.governing(&change)?)?;
        check.outputs.write(|format| report::render(&verdict, format))?;
        Ok(super::status(verdict.fails(check.fail_on)))
    }
}
