//! `unhush check` and `unhush history`.

mod history;
mod outputs;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

use self::outputs::Outputs;
use super::selection::Selection;
use crate::change::{Repo, Source};
use crate::ci::{self, Label, Service, accept};
use crate::finding::{FailOn, Verdict};
use crate::judge::judge;
use crate::report::{self, Format};

#[derive(Subcommand)]
pub enum Command {
    /// Judge a change (the default command)
    ///
    /// With no change named, it judges everything uncommitted. In GitHub Actions and GitLab CI, it judges the pull
    /// request or push that started the run.
    Check(Check),
    /// Judge past commits, each on its own, with totals
    History(history::Arguments),
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    selection: Selection,
    /// Judge a unified diff applied in memory to HEAD, or to --base; `-` reads standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["revisions", "staged"])]
    patch: Option<PathBuf>,
    /// Pass these findings, which stay in the report (repeatable; also read from UNHUSH_ACCEPT)
    #[arg(long, value_name = "ID|RULE|all")]
    accept: Vec<String>,
    /// In CI, pass all findings if a reviewer gave this label to the commits being judged
    #[arg(long, value_name = "LABEL")]
    accept_label: Option<String>,
    /// The lowest level that fails the run
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    fail_on: FailOn,
    #[command(flatten)]
    outputs: Outputs<Format>,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Check(check) => check.run(),
            Self::History(history) => history.run(),
        }
    }
}

impl Check {
    fn run(self) -> Result<ExitCode> {
        self.outputs.validate()?;
        let repo = Repo::discover(Path::new("."))?;
        let (mut unseen, mut leaves_work) = (Vec::new(), false);
        let change = if let Some(file) = &self.patch {
            let patched = repo.patched(file, self.selection.base())?;
            unseen = patched.unseen;
            self.selection.narrow(patched.change, &repo)?
        } else if !self.selection.names_a_change()
            && let Some(service) = Service::detect()?
        {
            leaves_work = repo.change(&Source::Uncommitted).is_ok_and(|work| !work.files.is_empty());
            self.selection.narrow(service.change(&repo)?, &repo)?
        } else {
            self.selection.change(&repo)?
        };
        let governing = self.selection.governing(&change)?;
        let mut verdict = judge(&change, &governing)?;
        ci::unseen::report(&mut verdict, unseen, &change);
        if leaves_work {
            verdict.notes.push("Uncommitted changes were not judged. `unhush check --base HEAD` judges them".into());
        }

        accept::apply(&mut verdict, &accept::named(&self.accept), &governing.config)?;
        match self.label()? {
            Label::Accepts { note } => {
                accept::apply(&mut verdict, &[accept::ALL.to_owned()], &governing.config)?;
                verdict.notes.push(note);
            }
            Label::Absent { advice } if verdict.fails(self.fail_on) => verdict.notes.push(advice),
            _ => {}
        }

        self.outputs.write(|format| report::render(&verdict, format, self.fail_on))?;
        if self.outputs.includes(|format| format == Format::Github) {
            append_job_summary(&verdict)?;
        }
        Ok(super::status(verdict.fails(self.fail_on)))
    }

    fn label(&self) -> Result<Label> {
        let Some(name) = self.accept_label.as_deref().filter(|name| !name.is_empty()) else {
            return Ok(Label::NotApplicable);
        };
        Ok(Service::detect()?.map_or(Label::NotApplicable, |service| service.label(name)))
    }
}

fn append_job_summary(verdict: &Verdict) -> Result<()> {
    let Some(path) = ci::variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let append = || -> std::io::Result<()> {
        let mut file = std::fs::File::options().create(true).append(true).open(&path)?;
        let summary = report::github::job_summary(verdict, file.metadata()?.len());
        file.write_all(summary.as_bytes())
    };
    append().with_context(|| format!("cannot write the job summary to {path}. Check GITHUB_STEP_SUMMARY"))
}
