//! The command line. Commands wire the stages together and hold no analysis.

mod agent;
mod catalogue;
mod check;
mod runs;
mod selection;
mod setup;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

use crate::report::escape;

/// Finds quiet failures in a git change: skipped tests, weakened assertions, suppressed checks and stubs.
#[derive(Parser)]
#[command(
    name = "unhush",
    version,
    after_help = "With no command, unhush runs `check`. Exit status: 0 passed, 1 failed, 2 could not judge."
)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Check(check::Command),
    #[command(flatten)]
    Runs(runs::Command),
    #[command(flatten)]
    Agent(agent::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Catalogue(catalogue::Command),
}

pub fn main() -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        Err(usage) => return agent::usage_error(&usage),
    };
    if let Some(Err(error)) = cli.directory.as_deref().map(enter) {
        return agent::answer_misuse(&format!("{error:#}")).unwrap_or_else(|| could_not_judge(&error));
    }
    // A panic is "could not judge", never the 101 that a caller could misread.
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(cli.command))) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => could_not_judge(&error),
        Err(_) => ExitCode::from(2),
    }
}

fn could_not_judge(error: &anyhow::Error) -> ExitCode {
    anstream::eprintln!("unhush: {}", escape::terminal(&format!("{error:#}")));
    ExitCode::from(2)
}

/// Where the name of the command stands: after the program, and after `-C DIR` or `-CDIR`.
fn command_position(arguments: &[OsString]) -> usize {
    match arguments.get(1).map(|argument| argument.as_encoded_bytes()) {
        Some(b"-C") => 3,
        Some([b'-', b'C', ..]) => 2,
        _ => 1,
    }
}

/// Parses the arguments, with `check` as the command where none is named.
fn parse() -> Result<Cli, clap::Error> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let first = command_position(&arguments);
    let names_command = |word: &OsString| {
        ["help", "-h", "--help", "-V", "--version"].iter().any(|flag| word == flag)
            || word.to_str().is_some_and(Command::has_subcommand)
    };
    if first <= arguments.len() && !arguments.get(first).is_some_and(names_command) {
        arguments.insert(first, "check".into());
    }
    Cli::try_parse_from(arguments)
}

fn enter(directory: &Path) -> Result<()> {
    // Git names its temporary index relative to where the hook starts.
    if let Some(index) = std::env::var_os("GIT_INDEX_FILE").and_then(|file| std::path::absolute(file).ok()) {
        // SAFETY: no other thread reads the environment yet.
        unsafe { std::env::set_var("GIT_INDEX_FILE", index) };
    }
    std::env::set_current_dir(directory)
        .with_context(|| format!("cannot enter {}. Check the folder after -C", directory.display()))
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Check(command) => command.run(),
        Command::Runs(command) => command.run(),
        Command::Agent(command) => command.run(),
        Command::Setup(command) => command.run(),
        Command::Catalogue(command) => command.run(),
    }
}

/// The whole command line, for completions.
pub fn definition() -> clap::Command {
    Cli::command()
}

/// Writes to standard output, with colour only on a terminal. A reader that has left is no error.
fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(()),
    }
}

fn status(failed: bool) -> ExitCode {
    ExitCode::from(u8::from(failed))
}
