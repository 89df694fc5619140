//! What one command runs: a tool, another task, or a program that is known only by name.

use super::names::{NAMES, like};
use super::runs::{Call, Follower, Word, assignment};
use super::shell::Mode;
use super::tasks::{self, Force, Task};
use super::tools::{Kind, TABLES, Tool};
use crate::change::path;

const PACKAGE_MANAGERS: [&str; 6] = ["npm", "pnpm", "yarn", "bun", "deno", "nr"];
const SEQUENCERS: [&str; 4] = ["run-s", "run-p", "npm-run-all", "npm-run-all2"];
const WORKSPACE_RUNNERS: [&str; 4] = ["turbo", "lerna", "nx", "moon"];
const TASK_RUNNERS: [&str; 8] = ["make", "just", "task", "tox", "nox", "poe", "pre-commit", "lint-staged"];
const SHELLS: [&str; 3] = ["sh", "bash", "zsh"];
const FOLDER_FLAGS: [&str; 5] = ["-C", "--prefix", "--dir", "--cwd", "--directory"];
const PACKAGE_FLAGS: [&str; 8] =
    ["--filter", "-F", "--workspace", "--scope", "--ignore", "--exclude", "--projects", "workspace"];
const EVERY_PACKAGE: [&str; 6] = ["-r", "--recursive", "--workspaces", "-ws", "workspaces", "foreach"];

/// `./node_modules/.bin/jest.js` and `jest@29` are `jest`.
fn program(word: &str) -> &str {
    let name = path::file_name(word.rsplit_once('}').map_or(word, |(_, rest)| rest));
    let name = name.split('@').next().unwrap_or(name);
    [".js", ".cjs", ".mjs", ".exe", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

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

/// The tools that a command runs, each with the number of words that name it.
fn tools(words: &[Word]) -> impl Iterator<Item = (&'static Tool, usize)> {
    TABLES.tool.iter().filter_map(|tool| {
        let length = tool.commands.iter().find_map(|command| spells(command, words))?;
        let has_flag = tool.requires.is_empty() || words.iter().any(|(word, _)| tool.requires.matches(word));
        (has_flag && tool.except.iter().all(|other| spells(other, words).is_none())).then_some((tool, length))
    })
}

fn is_idle(words: &[Word]) -> bool {
    NAMES.idle.iter().any(|command| spells(command, words).is_some()) && !words[0].0.contains('/')
}

/// Where, among these words, a command starts that is worth following.
fn inner_command(words: &[Word]) -> Option<usize> {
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
        !is_value && (runs_tasks || tools(rest).next().is_some())
    })
}

fn text(words: &[Word]) -> String {
    words.iter().map(|(word, _)| word.as_str()).collect::<Vec<_>>().join(" ")
}

impl Follower<'_> {
    pub fn command(&mut self, words: &[Word], mut call: Call) {
        let assigned = words.iter().map_while(assignment).collect::<Vec<_>>();
        let words = &words[assigned.len()..];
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
            "concurrently" => {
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
            // A tool without the flag that makes it check.
            _ if TABLES.tool.iter().flat_map(|tool| &tool.commands).any(|command| spells(command, words).is_some()) => {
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
        let named = NAMES.kind(name).filter(|kind| *kind != Kind::Any && !NAMES.is_opt_in(name) && !name.contains('$'));
        match (named, call.purpose) {
            (Some(kind), _) if name.contains(['/', '.']) => self.record("program", Some(kind), name, &words[1..], call),
            (Some(kind), _) | (_, Some(kind)) => self.record("guess", Some(kind), &text(words), &[], call),
            _ if name.starts_with('$') => self.record("guess", Some(Kind::Any), &text(words), &[], call),
            _ => {}
        }
    }

    /// The tasks that `runner` finds for a name or pattern, from this folder upwards.
    fn find_tasks(&self, runner: &str, pattern: &str, folder: &str) -> Vec<Task> {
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

    fn package_script(&mut self, written: &str, arguments: &[Word], call: &Call) -> bool {
        let inside = path::join(&call.folder, "_");
        let name = written.split(' ').next().unwrap_or(written);
        let is_package = |folder: &&str| {
            ["package.json", "deno.json"].iter().any(|it| self.reader.state.file(&path::join(folder, it)).is_some())
        };
        let found = path::ancestors(&inside)
            .find(is_package)
            .map(|folder| self.find_tasks("npm", name, folder))
            .unwrap_or_default();
        found.iter().for_each(|task| self.task_with_hooks(task, arguments, call));
        !found.is_empty()
    }

    fn package_manager(&mut self, words: &[Word], mut call: Call) {
        let manager = program(&words[0].0);
        let (mut packages, mut is_spread, mut is_script) = (Vec::new(), false, manager == "nr");
        let mut rest = &words[1..];
        while let Some(((word, site), after)) = rest.split_first() {
            let (flag, joined) =
                word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
            let is_package_flag = PACKAGE_FLAGS.contains(&flag) || (flag == "-w" && manager == "npm");
            let takes_value = is_package_flag || FOLDER_FLAGS.contains(&flag);
            let value =
                joined.or(after.first().filter(|_| takes_value).map(|(value, _)| value.as_str())).unwrap_or_default();
            match flag {
                "exec" | "dlx" | "x" => return self.command(&after[inner_command(after).unwrap_or(0)..], call),
                "run" | "run-script" | "task" if !is_script => is_script = true,
                _ if is_package_flag => packages.push((format!("--filter={value}"), site.clone())),
                _ if takes_value => call.folder = path::join(&call.folder, value),
                _ if EVERY_PACKAGE.contains(&flag) => is_spread = true,
                _ if flag.starts_with('-') => {}
                _ => break,
            }
            rest = after.get(usize::from(takes_value && joined.is_none())..).unwrap_or_default();
        }
        let Some(((name, _), given)) = rest.split_first() else { return };
        let name = if name == "t" { "test" } else { name };
        let is_builtin =
            matches!(name, "ci" | "install" | "i" | "add" | "audit" | "publish" | "pack" | "dedupe" | "check");
        if !is_script
            && ((manager == "npm" && name != "test") || (is_builtin && (name != "check" || manager == "yarn")))
        {
            return;
        }
        // npm keeps the flags before `--` for itself.
        let dashes = given.iter().position(|(word, _)| word == "--");
        let own = &given[..if manager == "npm" { dashes.unwrap_or(given.len()) } else { 0 }];
        is_spread |= own
            .iter()
            .any(|(word, _)| EVERY_PACKAGE.contains(&word.as_str()) || word.starts_with("--workspace") || word == "-w");
        if let Some(at) = own.iter().position(|(word, _)| word == "--prefix") {
            call.folder = path::join(&call.folder, own.get(at + 1).map_or("", |(folder, _)| folder));
        }
        let is_plain = own.iter().all(|(word, _)| !word.starts_with('-'));
        let passed: Vec<Word> =
            given[if is_plain { 0 } else { own.len() }..].iter().filter(|(word, _)| word != "--").cloned().collect();
        let is_here = !is_spread && packages.is_empty();
        let is_optional = words.iter().any(|(word, _)| word == "--if-present");
        if is_here && (self.package_script(name, &passed, &call) || is_optional) {
            return;
        }
        if inner_command(&rest[..1]).is_some()
            || tools(rest).next().is_some()
            || is_idle(rest) && name != "test"
            || name.contains(['/', '.'])
        {
            return self.command(rest, call);
        }
        packages.extend_from_slice(given);
        self.elsewhere(name, &packages, &call);
    }

    /// A task that is not in the repository, or that each package has its own version of.
    fn elsewhere(&mut self, name: &str, arguments: &[Word], call: &Call) {
        match NAMES.kind(name).filter(|_| !NAMES.is_opt_in(name)) {
            _ if name.contains('$') => self.record("guess", Some(Kind::Any), name, &[], call),
            Some(kind) => self.record("task", Some(kind), name, arguments, call),
            None => call.purpose.into_iter().for_each(|kind| self.record("guess", Some(kind), name, &[], call)),
        }
    }

    fn workspace_runner(&mut self, words: &[Word], call: &Call) {
        let is_name =
            |index: &usize| !words[*index].0.starts_with('-') && !PACKAGE_FLAGS.contains(&words[index - 1].0.as_str());
        let flags = &words[words.iter().position(|(word, _)| word.starts_with('-')).unwrap_or(words.len())..];
        for name in
            (1..words.len()).filter(is_name).map(|index| &words[index].0).filter(|name| NAMES.kind(name).is_some())
        {
            let flags: Vec<Word> = flags.iter().filter(|(word, _)| word != "-t" && word != name).cloned().collect();
            self.elsewhere(name, &flags, call);
        }
    }

    fn task_runner(&mut self, runner: &str, arguments: &[Word], mut call: Call) {
        let mut names: Vec<&str> = Vec::new();
        let mut words = arguments.iter().map(|(word, _)| word.as_str()).take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            match word {
                "-C" | "--directory" => call.folder = path::join(&call.folder, words.next().unwrap_or_default()),
                "-i" | "--ignore-errors" if runner == "make" => call.force = call.force.min(Force::MayFail),
                "-n" | "--dry-run" => call.force = Force::Disabled,
                "-f" | "-j" | "-c" | "-p" | "--python" => drop(words.next()),
                _ if word.starts_with('-') || word.contains('=') || word == "run" => {}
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
