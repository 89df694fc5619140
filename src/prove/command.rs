//! The commands that run the tests, taken from before the change.

use std::collections::BTreeSet;

use super::script::{Scripts, Step};
use super::table::{Runner, Selects, TABLE, any_glob};
use crate::change::{State, path};
use crate::config::{Check, Config, Trigger};
use crate::verify::shell::unquoted;

#[derive(Clone, Debug)]
pub struct TestCommand {
    /// `None` for a command that runs as it is written.
    pub runner: Option<&'static Runner>,
    /// Without its own choice of files and reports.
    pub step: Step,
    /// The arguments after `--`, for a runner that hands them on.
    pub passed_on: Vec<String>,
    /// The paths that it was written to run.
    scope: Vec<String>,
    /// Steps that the user wrote before it. They always run.
    pub written_first: Vec<Step>,
    /// Steps that a script has before it. They run only if the tests do not work without them.
    pub preparation: Vec<Step>,
}

/// The commands for `files`: the one given, or those of the configuration, or the usual ones.
pub fn find(given: Option<&str>, config: &Config, state: &State, files: &[String]) -> Vec<TestCommand> {
    let has_manifest = |folder: &&str| state.file(&path::join(folder, "package.json")).is_some();
    let nearest: BTreeSet<&str> = files.iter().filter_map(|file| path::ancestors(file).find(has_manifest)).collect();
    let packages: Vec<String> = nearest.iter().filter(|folder| !folder.is_empty()).map(|it| it.to_string()).collect();
    let scripts = Scripts { state, packages: &packages };

    if let Some(given) = given.or(config.prove.run.as_deref()) {
        let places_its_own = given.contains("{files}") || given.contains("{report}");
        let known = if places_its_own { Vec::new() } else { in_script(&scripts, given, "", true) };
        return if known.is_empty() { vec![as_written(given, "")] } else { known };
    }
    let mut commands = Vec::new();
    for check in config.checks.iter().filter(|check| check.on == Trigger::Stop) {
        let known = in_script(&scripts, &check.run, "", false);
        if known.is_empty() && runs_tests(check) {
            commands.push(as_written(&check.run, ""));
        }
        commands.extend(known);
    }
    if commands.is_empty() { usual(&scripts, files) } else { commands }
}

/// By its name, or by a task such as `make test`.
fn runs_tests(check: &Check) -> bool {
    let task = check.run.split_whitespace().skip(1).find(|word| *word != "run").unwrap_or_default();
    let is_test_word = |word: &str| ["test", "tests", "spec", "specs", "unit", "unittest", "e2e"].contains(&word);
    format!("{} {task}", check.name)
        .to_lowercase()
        .split(|character: char| !character.is_alphanumeric())
        .any(is_test_word)
}

/// The `test` script nearest to each file, or the one runner of its language.
fn usual(scripts: &Scripts, files: &[String]) -> Vec<TestCommand> {
    let mut written = BTreeSet::new();
    for file in files {
        let default = TABLE.runners.iter().filter(|runner| runner.runs(file)).find_map(|it| it.default.as_deref());
        let package = || path::ancestors(file).find(|folder| scripts.script(folder, "test").is_some());
        written.extend(default.map(|command| (command, "")).or_else(|| Some(("npm test", package()?))));
    }
    let commands = written.into_iter().flat_map(|(command, folder)| {
        let known = in_script(scripts, command, folder, false);
        if known.is_empty() { vec![as_written(command, folder)] } else { known }
    });
    commands.collect()
}

fn as_written(script: &str, folder: &str) -> TestCommand {
    let step = Step { folder: folder.to_owned(), words: vec![script.to_owned()], ..Step::default() };
    let (passed_on, scope, written_first, preparation) = Default::default();
    TestCommand { runner: None, step, passed_on, scope, written_first, preparation }
}

fn in_script(scripts: &Scripts, script: &str, folder: &str, explicit: bool) -> Vec<TestCommand> {
    let mut commands = Vec::new();
    let mut earlier: Vec<Step> = Vec::new();
    for step in scripts.steps(script, folder) {
        let Some((runner, words, options)) = Runner::called_by(&step.words) else {
            earlier.extend((!installs(&step)).then_some(step));
            continue;
        };
        let (written_first, preparation) = earlier.iter().cloned().partition(|it| explicit && it.part != step.part);
        let step = Step { words, ..step };
        let mut command =
            TestCommand { runner: Some(runner), step, written_first, preparation, ..as_written(script, folder) };
        command.take_options(runner, &options, scripts.state);
        commands.push(command);
    }
    commands
}

/// The scratch copy uses what is installed, and an install could write through its links.
fn installs(step: &Step) -> bool {
    let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
    words == ["yarn"]
        || words.iter().skip(1).any(|word| ["install", "ci", "i", "sync"].contains(word)) && !words.contains(&"run")
}

impl TestCommand {
    fn take_options(&mut self, runner: &Runner, words: &[String], state: &State) {
        let mut words = words.iter().peekable();
        let mut after_dashes = false;
        while let Some(word) = words.next() {
            if word == "--" {
                after_dashes = runner.selects == Selects::Target;
                continue;
            }
            if !word.starts_with('-') {
                self.scope.push(path::join(&self.step.folder, &unquoted(word)));
                continue;
            }
            let is_path = |word: &str| {
                let place = path::join(&self.step.folder, &unquoted(word));
                word.contains(['/', '*']) || state.file(&place).is_some() || state.is_folder(&place)
            };
            let name = word.split('=').next().unwrap_or(word);
            let is_value = |next: &&String| {
                name == word && !next.starts_with('-') && (any_glob(&runner.valued, name) || !is_path(next))
            };
            let option = std::iter::once(word).chain(words.next_if(is_value));
            match (any_glob(&runner.dropped, name), after_dashes) {
                (true, _) => {}
                (false, true) => self.passed_on.extend(option.map(|word| unquoted(word))),
                (false, false) => self.step.words.extend(option.cloned()),
            }
        }
    }

    /// How well it suits a file with this text; greater is better. `None` if it cannot run the file.
    pub fn fit(&self, file: &str, text: &str) -> Option<impl Ord + use<>> {
        let can_run = path::is_within(file, &self.step.folder) && self.runner.is_none_or(|runner| runner.runs(file));
        let imported = self
            .runner
            .and_then(|runner| runner.imports.as_ref())
            .is_some_and(|module| text.contains(&format!("'{module}'")) || text.contains(&format!("\"{module}\"")));
        let in_scope =
            self.scope.iter().any(|place| path::is_within(file, place) || fast_glob::glob_match(place, file));
        can_run.then_some((imported, in_scope, self.step.folder.len()))
    }

    /// Whether it runs the same tests whichever files are wanted.
    pub fn runs_everything(&self) -> bool {
        self.runner.is_none() && !self.step.text().contains("{files}")
    }
}
