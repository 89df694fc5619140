//! What one command runs: a tool, another task, or a program that is known only by name.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::names::{NAMES, like};
use super::runs::{Call, Follower, Word, assignment};
use super::shell::Mode;
use super::tasks::{self, Force, Task};
use super::tools::{Kind, TABLES, Tool};
use crate::change::path;

/// The rest of a longer command is not read.
const MAX_WORDS: usize = 200;
const PACKAGE_MANAGERS: [&str; 6] = ["npm", "pnpm", "yarn", "bun", "deno", "nr"];
const SEQUENCERS: [&str; 4] = ["run-s", "run-p", "npm-run-all", "npm-run-all2"];
const WORKSPACE_RUNNERS: [&str; 4] = ["turbo", "lerna", "nx", "moon"];
const TASK_RUNNERS: [&str; 9] = ["prek", "make", "just", "task", "tox", "nox", "poe", "pre-commit", "lint-staged"];
const SHELLS: [&str; 3] = ["sh", "bash", "zsh"];

/// `./node_modules/.bin/jest.js` and `jest@29` are `jest`.
pub fn program(word: &str) -> &str {
    let name = path::file_name(word.rsplit_once('}').map_or(word, |(_, rest)| rest));
    let name = name.split('@').next().unwrap_or(name);
    [".js", ".cjs", ".mjs", ".exe", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// The commands of the tables by their program, each with the words after it. An idle command has no tool.
type Commands = FxHashMap<&'static str, Vec<(Option<&'static Tool>, &'static str)>>;

static COMMANDS: LazyLock<Commands> = LazyLock::new(|| {
    let of_tools = TABLES.tool.iter().flat_map(|tool| tool.commands.iter().map(move |command| (Some(tool), command)));
    let mut commands = Commands::default();
    for (tool, command) in of_tools.chain(NAMES.idle.iter().map(|command| (None, command))) {
        commands.entry(command.split(' ').next().unwrap_or_default()).or_default().push((tool, command));
    }
    commands
});

/// How many of the words spell this command.
fn spells(command: &str, words: &[Word]) -> Option<usize> {
    let mut written = words.iter().enumerate().filter(|(_, (word, _))| !word.starts_with('+'));
    let mut last = 0;
    for part in command.split(' ') {
        let (index, (word, _)) = written.next()?;
        last = (part == if index == 0 { program(word) } else { word }).then_some(index)?;
    }
    Some(last + 1)
}

/// The commands of the tables that these words start with, each with its number of words.
fn spelled(words: &[Word]) -> impl Iterator<Item = (Option<&'static Tool>, usize)> {
    let candidates = words.first().and_then(|(first, _)| COMMANDS.get(program(first))).into_iter().flatten();
    candidates.filter_map(|(tool, command)| Some((*tool, spells(command, words)?)))
}

/// The tools that a command runs, each with the number of words that name it.
fn tools(words: &[Word]) -> Vec<(&'static Tool, usize)> {
    let checks = |(tool, _): &(&Tool, usize)| {
        let has_flag = tool.requires.is_empty() || words.iter().any(|(word, _)| tool.requires.matches(word));
        has_flag && tool.except.iter().all(|other| spells(other, words).is_none())
    };
    let mut tools: Vec<_> = spelled(words).filter_map(|(tool, length)| Some((tool?, length))).filter(checks).collect();
    tools.dedup_by_key(|(tool, _)| *tool);
    tools
}

/// Whether a command is of a tool in the tables, even without the flag that makes it check.
pub fn is_tool(words: &[Word]) -> bool {
    spelled(words).any(|(tool, _)| tool.is_some())
}

pub fn is_idle(words: &[Word]) -> bool {
    spelled(words).any(|(tool, _)| tool.is_none()) && !words[0].0.contains('/')
}

/// Where, among these words, a command starts that is worth following.
pub fn inner_command(words: &[Word]) -> Option<usize> {
    (0..words.len()).find(|&index| {
        let (name, rest) = (program(&words[index].0), &words[index..]);
        let is_value = index > 0
            && matches!(
                words[index - 1].0.as_str(),
                "--with" | "--group" | "--extra" | "-p" | "--package" | "--from" | "--only-group"
            );
        let runs_tasks = [&PACKAGE_MANAGERS[..], &SEQUENCERS, &WORKSPACE_RUNNERS, &TASK_RUNNERS, &SHELLS]
            .iter()
            .any(|list| list.contains(&name));
        !is_value && (runs_tasks || !tools(rest).is_empty())
    })
}

fn text(words: &[Word]) -> String {
    words.iter().map(|(word, _)| word.as_str()).collect::<Vec<_>>().join(" ")
}

impl Follower<'_> {
    pub fn command(&mut self, words: &[Word], mut call: Call) {
        let assigned = words.iter().map_while(assignment).collect::<Vec<_>>();
        let words = &words[assigned.len()..words.len().min(assigned.len() + MAX_WORDS)];
        call.variables.extend(assigned);
        let Some(((first, site), arguments)) = words.split_first().filter(|_| !is_idle(words)) else { return };
        let mut is_known = false;
        for (tool, length) in tools(words) {
            let end =
                tool.wraps.then(|| inner_command(&words[length..])).flatten().map_or(words.len(), |at| length + at);
            self.record(&tool.name, None, &text(&words[..length]), &words[length..end], &call);
            self.command(&words[end..], call.clone());
            is_known = true;
        }
        match program(first) {
            _ if is_known => {}
            name if PACKAGE_MANAGERS.contains(&name) => self.package_manager(words, call),
            name if WORKSPACE_RUNNERS.contains(&name) => self.workspace_runner(words, &call),
            name if TASK_RUNNERS.contains(&name) => self.task_runner(name, arguments, call),
            name if SEQUENCERS.contains(&name) => {
                for (name, _) in arguments {
                    self.package_script(name, &[], &call);
                }
            }
            "concurrently" | "conc" => {
                for (command, _) in arguments.iter().filter(|(word, _)| word.contains([' ', ':'])) {
                    if !command.split_once(':').is_some_and(|(_, name)| self.package_script(name, &[], &call)) {
                        self.script(command, Mode::default(), site, &[], call.clone());
                    }
                }
            }
            name if SHELLS.contains(&name) => match arguments.iter().position(|(word, _)| !word.starts_with('-')) {
                Some(at) if at > 0 && arguments[at - 1].0.ends_with('c') => {
                    self.script(&arguments[at].0, Mode::default(), site, &[], call);
                }
                Some(at) => self.unknown(&arguments[at..], &call),
                None => {}
            },
            name if NAMES.launchers.has(name) || spells("go run", words).or(spells("go tool", words)).is_some() => {
                let is_script = |(word, _): &Word| !word.starts_with('-') && !word.contains('=') && word != "run";
                let known = inner_command(arguments);
                let start = known.or_else(|| arguments.iter().position(is_script)).unwrap_or(arguments.len());
                call.variables.extend(arguments[..start].iter().filter_map(assignment));
                let own =
                    arguments.get(start).and_then(|(script, _)| self.find_tasks(name, script, &call.folder).pop());
                match own {
                    Some(task) => self.task(&task, &arguments[start + 1..], &call),
                    None => self.command(&arguments[start..], call),
                }
            }
            _ if is_tool(words) => {}
            // A program that is handed a known command runs it.
            _ if !first.contains(['/', '.']) && inner_command(arguments) == Some(0) && arguments.len() > 1 => {
                self.command(arguments, call);
            }
            _ => self.unknown(words, &call),
        }
    }

    /// A shell script is followed. Any other program counts for what its name, or its task's name, says.
    fn unknown(&mut self, words: &[Word], call: &Call) {
        let name = words[0].0.trim_start_matches("./");
        let file = path::join(&call.folder, name);
        let is_shell = |text: &str| {
            let first = text.lines().next().unwrap_or_default();
            file.ends_with(".sh") || (first.starts_with("#!") && first.split([' ', '/']).any(|it| SHELLS.contains(&it)))
        };
        let script = (words[0].0.contains(['/', '.'])
            && self.reader.state.read(&file).is_some_and(|text| is_shell(&text)))
        .then(|| self.reader.document(&file));
        if let Some(script) = script.flatten() {
            let known = self.runs.len();
            self.task(&tasks::shell_file(&script), &[], call);
            if self.runs[known..].iter().any(|run| !run.is_guess()) {
                return;
            }
        }
        let named =
            NAMES.kind(name).filter(|kind| *kind != Kind::Any && !NAMES.is_opt_in(name) && !name.contains(['$', '*']));
        // `invoke test`, `cargo xtask lint`: a task runner that is not known.
        let asked = || {
            words
                .iter()
                .skip(1)
                .take(2)
                .find_map(|(word, _)| NAMES.kind(word).filter(|_| word.chars().all(char::is_alphabetic)))
        };
        match (named, call.purpose.or_else(|| asked().filter(|_| words.len() <= 3))) {
            (Some(kind), _) if name.contains(['/', '.']) => self.record("program", Some(kind), name, &words[1..], call),
            (Some(kind), _) | (_, Some(kind)) => self.record("guess", Some(kind), &text(words), &[], call),
            _ if name.starts_with('$') => self.record("guess", Some(Kind::Any), &text(words), &[], call),
            _ => {}
        }
    }

    /// The tasks that `runner` finds for a name or pattern, from this folder upwards.
    pub fn find_tasks(&self, runner: &str, pattern: &str, folder: &str) -> Vec<Task> {
        let files = self.reader.files_in(folder);
        let files = files.iter().filter(|file| tasks::may_hold(file, runner));
        let tasks = files.flat_map(|file| {
            self.reader
                .tasks(file)
                .iter()
                .filter(|task| task.runner == runner && like(pattern, &task.name))
                .cloned()
                .collect::<Vec<_>>()
        });
        tasks.collect()
    }

    /// A task that is not in the repository, or that each package has its own version of.
    pub fn elsewhere(&mut self, name: &str, arguments: &[Word], call: &Call) {
        match NAMES.kind(name).filter(|_| !NAMES.is_opt_in(name)) {
            _ if name.contains('$') => self.record("guess", Some(Kind::Any), name, &[], call),
            Some(kind) => self.record("task", Some(kind), name, arguments, call),
            None => call.purpose.into_iter().for_each(|kind| self.record("guess", Some(kind), name, &[], call)),
        }
    }

    fn task_runner(&mut self, runner: &str, arguments: &[Word], mut call: Call) {
        let runner = if runner == "prek" { "pre-commit" } else { runner };
        let mut names: Vec<&str> = Vec::new();
        let mut words = arguments.iter().map(|(word, _)| word.as_str()).take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            match word {
                "-C" | "--directory" => call.folder = path::join(&call.folder, words.next().unwrap_or_default()),
                "-i" | "--ignore-errors" if runner == "make" => call.force = call.force.min(Force::MayFail),
                "-n" | "--dry-run" => call.force = Force::Disabled,
                "-f" | "-j" | "-c" | "-p" | "--python" => drop(words.next()),
                "-e" | "-m" if runner == "tox" => names.extend(words.next().unwrap_or_default().split(',')),
                _ if word.starts_with('-') || word.contains('=') || word == "run" || runner == "tox" => {}
                _ => names.extend(word.split(',')),
            }
        }
        if matches!(runner, "pre-commit" | "lint-staged") || (names.is_empty() && runner == "nox") {
            names = vec!["*"];
        }
        let first = self.find_tasks(runner, "*", &call.folder).into_iter().next();
        if names.is_empty() {
            names.push(first.as_ref().map_or("default", |task| &task.name));
        }
        for name in names {
            let mut found = self.find_tasks(runner, name, &call.folder);
            if found.is_empty() && runner == "tox" {
                found = self.find_tasks(runner, if name.contains('$') { "*" } else { "test" }, &call.folder);
            }
            found.iter().for_each(|task| self.task(task, &[], &call));
            if found.is_empty() {
                let purpose = if runner == "tox" || runner == "nox" { "test" } else { "lint" };
                self.elsewhere(if name == "*" || runner == "tox" { purpose } else { name }, &[], &call);
            }
        }
    }
}
