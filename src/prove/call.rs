//! One call of a test command in the scratch copy, and what came of it.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::batch::Batch;
use super::command::TestCommand;
use super::proof::Doubt;
use super::reports::{self, Case, Status, Wanted};
use super::results::{FileResult, Results};
use super::scratch::Scratch;
use super::script::Step;
use super::table::Report;
use crate::change::{State, decode};
use crate::verify::Progress;
use crate::verify::output::Transcript;
use crate::verify::patterns::PATTERNS;
use crate::verify::process::{self, Ending};
use crate::verify::shell::quoted;

/// A larger report is not read.
const MAX_REPORT_BYTES: usize = 128 << 20;

pub struct Caller {
    pub scratch: Scratch,
    pub purpose: String,
    /// Spent in the project's commands.
    pub time: Cell<Duration>,
    /// The test commands that ran, without what unhush added.
    pub commands: RefCell<Vec<String>>,
    timeout: Duration,
    progress: Progress,
}

struct Finished {
    ending: Ending,
    transcript: Transcript,
    /// All the output, where it is the report.
    output: String,
}

impl Caller {
    pub fn new(scratch: Scratch, timeout: Duration, progress: Progress) -> Self {
        Self { scratch, purpose: String::new(), time: Cell::default(), commands: RefCell::default(), timeout, progress }
    }

    /// Runs a step that comes before the tests. Returns their result if it fails.
    pub fn prepare(&self, step: &Step) -> Result<Option<FileResult>> {
        let finished = self.execute(self.command(step, &step.text(), &[], &step.folder), false)?;
        Ok((finished.ending != Ending::Exited(0)).then(|| self.without_result(&finished, Doubt::DidNotLoad)))
    }

    pub fn call(&self, test: &TestCommand, batch: &Batch, state: &State) -> Result<Results> {
        let report_file = self.scratch.report_file();
        let _ = fs::remove_file(&report_file);
        let report_name = report_file.to_string_lossy();
        let filled = |text: &String| text.replace("{report}", &report_name);
        let written = test.step.text();
        let script = written.replace("{report}", &quoted(&report_name)).replace("{files}", "\"$@\"");
        let added = test.runner.iter().flat_map(|runner| &runner.arguments).map(filled);
        let arguments: Vec<String> = added.chain(batch.selection.iter().cloned()).collect();
        let mut command = self.command(&test.step, &script, &arguments, &batch.folder);
        command.envs(test.runner.iter().flat_map(|it| &it.environment).map(|(name, value)| (name, filled(value))));
        if !self.commands.borrow().contains(&written) {
            self.commands.borrow_mut().push(written);
        }

        let report = test.runner.map_or(Report::Junit, |runner| runner.report);
        let is_printed = matches!(report, Report::Go | Report::Libtest);
        let standing = if test.runner.is_none() { xml_files(self.scratch.root()) } else { Vec::new() };
        let finished = self.execute(command, is_printed)?;
        let mut texts: Vec<String> = read_report(&report_file).into_iter().collect();
        if is_printed {
            texts.push(finished.output.clone());
        } else if test.runner.is_none() {
            let new = xml_files(self.scratch.root()).into_iter().filter(|file| standing.binary_search(file).is_err());
            texts.extend(new.filter_map(|(file, _)| read_report(&file)));
        }
        let wanted = Wanted { files: &batch.files, state, scratch: &self.scratch };
        let cases = texts.iter().flat_map(|text| reports::read(report, text, &wanted));
        let has_report = test.runner.is_some() && !is_printed && texts.iter().any(|text| !text.trim().is_empty());
        let mut results = self.results(test, batch, cases.collect(), &finished, has_report);
        for (file, result) in results.iter_mut().filter(|(_, result)| result.has_failure()) {
            result.doubt_missing_imports(&state.read(file).unwrap_or_default());
        }
        Ok(results)
    }

    fn results(
        &self,
        test: &TestCommand,
        batch: &Batch,
        cases: Vec<Case>,
        finished: &Finished,
        has_report: bool,
    ) -> Results {
        let mut results = Results::new();
        let ended_well = finished.ending == Ending::Exited(0);
        // A runner that stopped at an error may also report no tests.
        let ran_no_test = (has_report || finished.transcript.ran_no_test())
            && (ended_well || !PATTERNS.load_error.matches_a_line_of(&finished.transcript.failing_lines()));
        let rest = match finished.ending {
            Ending::Exited(..126) if cases.is_empty() && test.runner.is_none() && !(ended_well && ran_no_test) => {
                let mut by_exit_status = FileResult { shared: test.runs_everything(), ..FileResult::default() };
                let status = if ended_well { Status::Passed } else { Status::Failed };
                let output = self.scratch.relative(&finished.transcript.failing_lines());
                by_exit_status.tests.entry(Vec::new()).or_default().add(status, &output);
                by_exit_status
            }
            _ if ended_well || ran_no_test || !cases.is_empty() => self.without_result(finished, Doubt::DidNotRun),
            _ => self.without_result(finished, Doubt::DidNotLoad),
        };
        for case in cases {
            results.entry(case.file.clone()).or_default().add(case);
        }
        for file in &batch.files {
            let result = results.entry(file.clone()).or_default();
            if result.tests.is_empty() && result.trouble.is_none() {
                *result = rest.clone();
            } else if matches!(finished.ending, Ending::TimedOut | Ending::Killed) {
                result.trouble.clone_from(&rest.trouble);
            }
        }
        results
    }

    fn without_result(&self, finished: &Finished, otherwise: Doubt) -> FileResult {
        let doubt = match finished.ending {
            Ending::TimedOut => Doubt::TimedOut,
            Ending::Killed => Doubt::DidNotLoad,
            ending if ending.is_missing_program() => Doubt::MissingProgram,
            _ => otherwise,
        };
        let output = if doubt == Doubt::DidNotRun { String::new() } else { finished.transcript.failing_lines() };
        FileResult { shared: true, ..FileResult::troubled(doubt, &self.scratch.relative(&output)) }
    }

    fn command(&self, step: &Step, script: &str, arguments: &[String], folder: &str) -> Command {
        let enter = |folder: &str| format!("cd {}", quoted(&self.scratch.root().join(folder).to_string_lossy()));
        let mut parts: Vec<String> =
            step.set_up.iter().flat_map(|(folder, line)| [enter(folder), line.clone()]).collect();
        parts.extend(
            (!parts.is_empty() && !step.set_up.iter().any(|it| it.1.starts_with("cd "))).then(|| enter(folder)),
        );
        parts.push(script.to_owned());
        let mut command = process::shell(&parts.join(" && "), arguments, &self.scratch.root().join(folder));
        self.scratch.confine(&mut command, folder);
        command
    }

    fn execute(&self, command: Command, keep_output: bool) -> Result<Finished> {
        let (mut transcript, mut output) = (Transcript::default(), String::new());
        if !command.get_current_dir().is_some_and(Path::is_dir) {
            transcript.read("the folder that the command runs in is gone");
            return Ok(Finished { ending: Ending::Killed, transcript, output });
        }
        let (start, step) = (Instant::now(), self.progress.step(&self.purpose));
        let ending = process::run(command, self.timeout, |line| {
            transcript.read(line);
            step.show(line);
            if keep_output && output.len() < MAX_REPORT_BYTES {
                output.extend([line, "\n"]);
            }
        })?;
        self.time.set(self.time.get() + start.elapsed());
        Ok(Finished { ending, transcript, output })
    }
}

fn read_report(file: &Path) -> Option<String> {
    let fits = file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_REPORT_BYTES as u64);
    Some(decode(&fs::read(Some(file).filter(|_| fits)?).ok()?).into_owned())
}

/// The XML files under `folder`, sorted, each with the time it was written. One that a command writes is its report.
fn xml_files(folder: &Path) -> Vec<(PathBuf, Option<std::time::SystemTime>)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.as_encoded_bytes().ends_with(b".xml") {
            found.push((entry.path(), entry.metadata().and_then(|found| found.modified()).ok()));
        } else if name != "node_modules" && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.append(&mut xml_files(&entry.path()));
        }
    }
    found.sort();
    found
}
