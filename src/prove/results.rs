//! What one run says of each test file.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::proof::Doubt;
use super::reports::{Case, Status};
use crate::verify::output::{cut, is_noise};
use crate::verify::patterns::PATTERNS;
use crate::verify::process::without_colour;

const MAX_OUTPUT_LINES: usize = 30;

pub type Results = BTreeMap<String, FileResult>;

#[derive(Clone, Debug, Default)]
pub struct FileResult {
    /// A command that has only its exit status to give has one test, with an empty title.
    pub tests: BTreeMap<Vec<String>, Tally>,
    /// Why the file gave no result, or no whole one, with the runner's words.
    pub trouble: Option<(Doubt, String)>,
    /// Whether this is the result of a whole call, which its other files have too.
    pub shared: bool,
}

/// Tests may share a title, and one test may run in several projects.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub passed: u32,
    pub failed: u32,
    /// A failure that says nothing of the behaviour under test.
    pub doubt: Option<Doubt>,
    /// Of the first failure.
    pub output: String,
    later_outputs: Vec<String>,
}

impl FileResult {
    pub fn troubled(doubt: Doubt, output: &str) -> Self {
        Self { trouble: Some((doubt, condense(output))), ..Self::default() }
    }

    pub fn add(&mut self, case: Case) {
        match case.status {
            Status::Failed if case.title.is_empty() => {
                let is_empty = PATTERNS.empty_file.matches(&case.output);
                let doubt = if is_empty { Doubt::DidNotRun } else { Doubt::DidNotLoad };
                self.trouble = Some((doubt, condense(&case.output)));
            }
            _ if case.title.is_empty() => {}
            status => self.tests.entry(case.title).or_default().add(status, &case.output),
        }
    }

    /// Under Vitest and CommonJS, a test that imports a name that is gone loads and then fails where it calls it.
    pub fn doubt_missing_imports(&mut self, test_file: &str) {
        static IMPORTS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"import [^{};]*\{([^}]*)\}|\{([^{}]*)\} *= *require\(").expect("the pattern is valid")
        });
        let is_imported = |name: &str| {
            let lists = IMPORTS.captures_iter(test_file).filter_map(|found| found.get(1).or(found.get(2)));
            lists.flat_map(|list| list.as_str().split([',', ' ', '\n', '\t', ':'])).any(|imported| imported == name)
        };
        for tally in self.tests.values_mut() {
            let first = tally.output.lines().next().unwrap_or_default().trim_start_matches("TypeError: ");
            let name = first.strip_suffix(" is not a function").or(first.strip_suffix(" is not a constructor"));
            if name.is_some_and(is_imported) {
                tally.doubt = Some(Doubt::DidNotLoad);
            }
        }
    }

    pub fn has_failure(&self) -> bool {
        self.tests.values().any(|tally| tally.failed > 0)
    }

    pub fn doubt(&self) -> Option<Doubt> {
        self.trouble.as_ref().map(|(doubt, _)| *doubt)
    }
}

impl Tally {
    pub fn add(&mut self, status: Status, output: &str) {
        match status {
            Status::Passed => self.passed += 1,
            Status::Skipped => {}
            Status::Failed => {
                self.failed += 1;
                let output = without_colour(output);
                if PATTERNS.timed_out.matches_a_line_of(&output) {
                    self.doubt = Some(Doubt::TimedOut);
                } else if PATTERNS.did_not_load.matches_a_line_of(&output) {
                    self.doubt = Some(Doubt::DidNotLoad);
                }
                match self.failed {
                    1 => self.output = condense(&output),
                    _ => self.later_outputs.push(condense(&output)),
                }
            }
        }
    }

    /// The output of a failure that `earlier` did not have.
    pub fn new_failure(&self, earlier: &Self) -> &str {
        let is_new = |output: &&String| earlier.outputs().all(|known| known != *output);
        self.outputs().find(is_new).unwrap_or(&self.output)
    }

    fn outputs(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.output).chain(&self.later_outputs)
    }
}

/// A failure without blank lines, colour and foreign stack frames.
fn condense(output: &str) -> String {
    let output = without_colour(output);
    let mut lines: Vec<&str> = output.lines().map(str::trim_end).filter(|it| !it.is_empty() && !is_noise(it)).collect();
    // pytest prints the whole test, and marks the lines that matter.
    if lines.iter().any(|line| line.starts_with("E   ")) {
        let last = lines.last().copied();
        lines.retain(|line| line.starts_with("E ") || line.starts_with("> ") || Some(*line) == last);
    }
    let margin = lines.iter().map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    let mut kept: Vec<String> = lines.iter().take(MAX_OUTPUT_LINES).map(|line| cut(&line[margin..])).collect();
    kept.extend((lines.len() > MAX_OUTPUT_LINES).then(|| "…".to_owned()));
    kept.join("\n")
}
