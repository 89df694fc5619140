//! The commands that set unhush up.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::print;
use crate::change::Repo;
use crate::config::{Config, FILE_NAME, Trigger};
use crate::init::plan::Edit;
use crate::init::{self, Target};
use crate::report::escape;
use crate::verify::{self, Progress};

#[derive(Subcommand)]
pub enum Command {
    /// Set up an agent's hooks, a CI job or a pre-commit hook
    Init(Init),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of unhush.toml
    Schema,
}

#[derive(Args)]
pub struct Init {
    /// What to set up [default: the agents that the project shows signs of]
    #[arg(value_name = "TARGET")]
    targets: Vec<Target>,
    /// Show the changes as a diff; write and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Undo the set-up
    #[arg(long)]
    remove: bool,
    /// Also have a model review Claude Code's work at each stop, which costs tokens
    #[arg(long, conflicts_with = "remove")]
    reviewer: bool,
    /// Do not run the project's checks afterwards
    #[arg(long)]
    no_verify: bool,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Init(init) => init.run()?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut super::definition(), "unhush", &mut script);
                print(&String::from_utf8(script)?)?;
            }
            Self::Schema => {
                // Draft 7 is the newest that the TOML language servers read.
                let generator = schemars::generate::SchemaSettings::draft07().into_generator();
                let mut schema = generator.into_root_schema_for::<Config>();
                schema.insert("title".into(), FILE_NAME.into());
                print(&format!("{:#}\n", schema.as_value()))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Init {
    fn run(self) -> Result<()> {
        let repo = Repo::discover(Path::new("."))?;
        let (plan, config) = match self.remove {
            true => (init::take_down(&repo, &self.targets)?, Config::default()),
            false => init::set_up(&repo, &self.targets, self.reviewer)?,
        };
        if !self.dry_run {
            init::apply(repo.work_dir()?, &plan.edits)?;
        }
        let describe = if self.dry_run { Edit::diff } else { outcome };
        let report: String = plan.edits.iter().map(describe).collect();
        print(&escape::terminal(if report.is_empty() { "Nothing to change.\n" } else { &report }))?;

        let mut next_steps = plan.next_steps;
        if !self.dry_run && !self.no_verify && config.checks.iter().any(|check| check.on == Trigger::Stop) {
            next_steps.extend(try_checks(&repo, &config)?);
        }
        if !next_steps.is_empty() {
            let steps: String = next_steps.iter().map(|step| format!("- {}\n", escape::line(step))).collect();
            print(&format!("\nNext:\n{steps}"))?;
        }
        Ok(())
    }
}

fn outcome(edit: &Edit) -> String {
    let verb = match (&edit.before, &edit.after) {
        (None, _) => "created",
        (_, None) => "deleted",
        _ => "updated",
    };
    format!("{verb} {}\n", escape::line(&edit.path))
}

/// Says whether the checks pass today, and returns the next step if they do not.
fn try_checks(repo: &Repo, config: &Config) -> Result<Option<String>> {
    let runs = verify::run_checks(repo, &config.checks, Progress::on_terminal())?;
    let evidence: String = runs.iter().map(|run| format!("\n{}", verify::report::check(run))).collect();
    let failed: Vec<&str> = runs.iter().filter(|run| run.failed()).map(|run| run.name.as_str()).collect();
    if failed.is_empty() {
        print(&format!("{evidence}\nThe checks pass today.\n"))?;
        return Ok(None);
    }
    print(&format!("{evidence}\nThe checks do not pass today.\n"))?;
    Ok(Some(format!(
        "Fix what fails ({}), or correct it in {FILE_NAME}. Until then it blocks every turn that changes a file",
        failed.join(", ")
    )))
}
