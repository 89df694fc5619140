//! The commands for agent hosts.

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {}
    }
}

/// Answers arguments that did not parse, and `--help`.
pub fn usage_error(error: &clap::Error) -> ExitCode {
    error.exit()
}
