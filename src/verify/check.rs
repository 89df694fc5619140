//! One of the project's checks, run, and the evidence that it left.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::output::Transcript;
use super::process::{self, Ending, RUNNING_FOR};
use super::progress::Progress;
use crate::change::Repo;
use crate::config::Check;

/// Seconds that a command may take where the configuration sets no timeout.
pub const DEFAULT_TIMEOUT: u64 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    /// It passed earlier on the same files. The evidence is from then.
    Cached,
    /// Nothing in its `when` changed.
    Skipped,
    Failed,
    TimedOut,
    MissingProgram,
    /// It exited with 0, and its runner executed no test.
    NoTests,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    pub name: String,
    pub command: String,
    pub status: Status,
    pub exit_code: Option<i32>,
    pub seconds: f64,
    /// The failing lines, or the last lines of a success. It is the project's text: escape it before showing it.
    pub output: String,
}

impl CheckRun {
    pub(super) fn skipped(check: &Check) -> Self {
        let (name, command) = (check.name.clone(), check.run.clone());
        Self { name, command, status: Status::Skipped, exit_code: None, seconds: 0.0, output: String::new() }
    }

    /// Runs `check` at the root of the working tree.
    pub(super) fn of(repo: &Repo, check: &Check, arguments: &[String], progress: &Progress) -> Result<Self> {
        if std::env::var_os(RUNNING_FOR).is_some_and(|git_dir| git_dir == repo.git_dir()) {
            bail!("a check calls unhush to run the checks, which would never end. Take that call out of the check");
        }
        let mut command = process::shell(&check.run, arguments, repo.work_dir()?);
        command.env(RUNNING_FOR, repo.git_dir());
        let timeout = Duration::from_secs(check.timeout.unwrap_or(DEFAULT_TIMEOUT));
        let (start, step) = (Instant::now(), progress.step(&check.name));
        let mut transcript = Transcript::default();
        let ending = process::run(command, timeout, |line| {
            transcript.read(line);
            step.show(line);
        })?;
        let status = match ending {
            Ending::Exited(0) if transcript.ran_no_test() => Status::NoTests,
            Ending::Exited(0) => Status::Passed,
            Ending::TimedOut => Status::TimedOut,
            _ if ending.is_missing_program() => Status::MissingProgram,
            _ => Status::Failed,
        };
        let output = match ending {
            Ending::Exited(0) => transcript.last_lines(),
            _ => transcript.failing_lines(),
        };
        let exit_code = if let Ending::Exited(code) = ending { Some(code) } else { None };
        let seconds = start.elapsed().as_millis() as f64 / 1000.0;
        Ok(Self { status, exit_code, seconds, output, ..Self::skipped(check) })
    }

    pub fn failed(&self) -> bool {
        !matches!(self.status, Status::Passed | Status::Cached | Status::Skipped)
    }

    /// What happened, to follow the check's name: `failed with exit status 1 in 2.3 s`.
    pub fn outcome(&self) -> String {
        let time = format!("{:.1} s", self.seconds);
        match (self.status, self.exit_code) {
            (Status::Passed, _) => format!("passed with exit status 0 in {time}"),
            (Status::Cached, _) => format!("passed earlier on these same files, with exit status 0 in {time}"),
            (Status::Skipped, _) => "was skipped: nothing in its `when` changed".to_owned(),
            (Status::Failed, Some(code)) => format!("failed with exit status {code} in {time}"),
            (Status::Failed, None) => format!("was ended by a signal after {time}"),
            (Status::TimedOut, _) => format!("timed out and was ended after {time}"),
            (Status::MissingProgram, code) => {
                format!("could not run: a program was not found (exit status {}). Install it", code.unwrap_or(127))
            }
            (Status::NoTests, _) => format!("executed no test, so its exit status 0 in {time} proves nothing"),
        }
    }
}
