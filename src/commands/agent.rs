//! The commands for agent hosts.

use std::io::{IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Subcommand, ValueEnum};

use crate::change::Repo;
use crate::hook::status::Status;
use crate::hook::{self, Host, Output};

#[derive(Subcommand)]
pub enum Command {
    /// Answer an agent's hook event, read from standard input
    Hook {
        /// The agent that calls
        #[arg(value_enum)]
        host: Host,
        /// The event, for a host that does not send its name
        #[arg(long, value_name = "NAME")]
        event: Option<String>,
    },
    /// Show whether the hook is installed, and its last verdicts
    Status {
        /// How many verdicts to show
        #[arg(long, default_value_t = 3, value_name = "COUNT")]
        last: usize,
        /// The form of the report
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Hook { host, event } => Ok(emit(&hook::answer(host, event.as_deref(), read_input))),
            Self::Status { last, format } => {
                let status = Status::of(&Repo::discover(Path::new("."))?, last)?;
                super::print(&match format {
                    Format::Text => status.text(),
                    Format::Json => format!("{}\n", status.json()),
                })?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Answers arguments that did not parse, and `--help`.
pub fn usage_error(error: &clap::Error) -> ExitCode {
    let text = error.to_string();
    let problem = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let problem = problem.split_whitespace().collect::<Vec<_>>().join(" ");
    error.use_stderr().then(|| answer_misuse(&problem)).flatten().unwrap_or_else(|| error.exit())
}

/// Tells a host of a fault in the command line, as it would read the usual status 2 as a block.
/// `None` for any other caller.
pub fn answer_misuse(problem: &str) -> Option<ExitCode> {
    is_called_by_host().then(|| emit(&hook::misused(problem)))
}

fn is_called_by_host() -> bool {
    let arguments: Vec<_> = std::env::args_os().take_while(|argument| argument != "--").collect();
    let position = super::command_position(&arguments);
    // An unquoted folder after `-C` may have become no word, or several.
    let is_displaced = position > 1
        && arguments
            .windows(2)
            .any(|pair| pair[0] == "hook" && Host::from_str(&pair[1].to_string_lossy(), false).is_ok());
    let names_hook = is_displaced || arguments.get(position).is_some_and(|argument| argument == "hook");
    names_hook && !std::io::stdin().is_terminal()
}

fn read_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin().read_to_end(&mut input).context("cannot read the input from the host")?;
    }
    Ok(input)
}

fn emit(output: &Output) -> ExitCode {
    // If the host has stopped listening, there is nobody left to tell.
    let _ = std::io::stdout().write_all(output.stdout.as_bytes());
    let _ = std::io::stderr().write_all(output.stderr.as_bytes());
    ExitCode::from(output.status)
}
