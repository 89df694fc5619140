//! The commands that run the project's own code.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::Value;

use super::selection::Selection;
use crate::change::patch::Patched;
use crate::change::{Change, Repo};
use crate::ci::{Service, accept};
use crate::config::Governing;
use crate::finding::{FailOn, Verdict};
use crate::judge::judge;
use crate::prove;
use crate::verify::{self, Progress};

#[derive(Subcommand)]
pub enum Command {
    /// Run the project's own checks, then judge the change
    Verify(Verify),
    /// Run the tests from before the change on the code after it
    Prove(Prove),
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
    /// Pass these findings, which stay in the report (repeatable; also read from UNHUSH_ACCEPT)
    #[arg(long, value_name = "ID|RULE|all")]
    accept: Vec<String>,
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

#[derive(Args)]
pub struct Prove {
    #[command(flatten)]
    shared: Shared,
    /// Prove a unified diff applied to HEAD, or to --base; `-` reads standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["revisions", "staged"])]
    patch: Option<PathBuf>,
    /// The test command, in place of the configured one
    #[arg(long, value_name = "COMMAND", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    run: Option<String>,
    /// Run the change's new tests on the code from before it instead
    #[arg(long)]
    new_tests: bool,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let repo = Repo::discover(Path::new("."))?;
        match self {
            Self::Verify(verify) => verify.run(&repo),
            Self::Prove(prove) => prove.run(&repo),
        }
    }
}

impl Shared {
    /// As for `check`, a CI service names the change when the arguments do not.
    fn change(&self, repo: &Repo) -> Result<Change> {
        match if self.selection.names_a_change() { None } else { Service::detect()? } {
            Some(service) => self.selection.narrow(service.change(repo)?, repo),
            None => self.selection.change(repo),
        }
    }

    fn accept(&self, verdict: &mut Verdict, governing: &Governing) -> Result<()> {
        accept::apply(verdict, &accept::named(&self.accept), &governing.config)
    }

    fn print(&self, text: impl FnOnce() -> String, json: impl FnOnce() -> Value) -> Result<()> {
        super::print(&match self.format {
            Format::Text => text(),
            Format::Json => format!("{}\n", json()),
        })
    }
}

impl Verify {
    fn run(self, repo: &Repo) -> Result<ExitCode> {
        let (shared, fail_on) = (&self.shared, self.shared.fail_on);
        let change = shared.change(repo)?;
        let governing = shared.selection.governing(&change)?;
        // A mistyped name should not wait for the checks.
        shared.accept(&mut Verdict::default(), &governing)?;
        let options = verify::Options { may_end_elsewhere: true, fresh: self.fresh, progress: Progress::on_terminal() };
        let mut found = verify::verify(&change, &governing, || shared.change(repo), options)?;
        shared.accept(&mut found.verdict, &governing)?;
        shared.print(|| verify::report::text(&found, fail_on), || verify::report::json(&found, fail_on))?;
        Ok(super::status(found.fails(fail_on)))
    }
}

impl Prove {
    fn run(self, repo: &Repo) -> Result<ExitCode> {
        let shared = &self.shared;
        let change = match &self.patch {
            Some(file) => {
                let Patched { change, unseen } = repo.patched(file, shared.selection.base())?;
                if let Some(path) = unseen.first() {
                    bail!("the patch leaves out the content of {path}. Make it with `git diff --binary`");
                }
                shared.selection.narrow(change, repo)?
            }
            None => shared.change(repo)?,
        };
        let governing = shared.selection.governing(&change)?;
        shared.accept(&mut Verdict::default(), &governing)?;
        let mut verdict = judge(&change, &governing)?;
        let options = prove::Options { run: self.run, new_tests: self.new_tests, progress: Progress::on_terminal() };
        let proof = prove::prove(&change, &governing, &mut verdict, &options)?;
        shared.accept(&mut verdict, &governing)?;
        shared.print(|| prove::report::text(&proof, &verdict), || prove::report::json(&proof, &verdict))?;
        if proof.could_not_run() && !verdict.fails(shared.fail_on) {
            bail!("no test could run. Install the project's dependencies, or pass the test command with --run");
        }
        Ok(super::status(verdict.fails(shared.fail_on)))
    }
}
