//! A task followed through all that it calls, down to the tools that check something.

use super::names::NAMES;
use super::node::Site;
use super::tasks::{Action, Force, Step, Task};
use super::tools::{Kind, Tool, tool};
use super::{Reader, Setting, arguments, shell};
use crate::change::path;

/// A task that leads to more commands than this is followed no further.
const MAX_COMMANDS: usize = 2_000;
const MAX_CALL_DEPTH: usize = 12;

/// One command that checks something.
#[derive(Clone, Debug)]
pub struct Run {
    pub tool: &'static Tool,
    pub kind: Kind,
    pub command: String,
    /// Tells apart the scripts and programs that share a catch-all tool.
    pub name: String,
    pub settings: Vec<Setting>,
    pub force: Force,
    pub folder: String,
    /// Whether it is part of a task that builds.
    pub builds: bool,
    /// The lines that lead to it, from the task to the command.
    pub trail: Vec<Site>,
    /// The lines that took from its force.
    pub causes: Vec<Site>,
}

/// Equal wherever they are written.
impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        (self.tool, self.kind, &self.name, self.force, &self.folder, &self.settings)
            == (other.tool, other.kind, &other.name, other.force, &other.folder, &other.settings)
    }
}

impl Run {
    /// Whether it is taken for a check only because of the task that it is in.
    pub fn is_guess(&self) -> bool {
        self.tool.name == "guess"
    }
}

pub(super) type Word = (String, Site);

/// What a command takes from all that led to it.
#[derive(Clone)]
pub(super) struct Call {
    pub folder: String,
    pub force: Force,
    pub trail: Vec<Site>,
    pub causes: Vec<Site>,
    pub variables: Vec<(String, String, Site)>,
    /// Arguments for every tool that is reached.
    pub flags: Vec<Word>,
    /// What the names on the way say is checked.
    pub purpose: Option<Kind>,
    pub is_redirected: bool,
    tasks: Vec<(Site, String)>,
}

pub(super) struct Follower<'a> {
    pub reader: &'a Reader,
    pub runs: Vec<Run>,
    commands: usize,
}

impl Reader {
    /// The runs of a command that is run at the root. It stands at `site`, in a task called `name`.
    pub fn runs_of_command(&self, name: &str, command: &str, site: &Site) -> Vec<Run> {
        self.runs(&Task::of_command(name, command, site))
    }

    pub fn runs(&self, task: &Task) -> Vec<Run> {
        let (trail, causes, variables, flags, purpose, is_redirected, tasks) = Default::default();
        let (folder, force) = (task.folder.clone(), Force::Always);
        let call = Call { folder, force, trail, causes, variables, flags, purpose, is_redirected, tasks };
        let mut follower = Follower { reader: self, runs: Vec::new(), commands: 0 };
        follower.task_with_hooks(task, &[], &call);
        follower.runs
    }
}

impl Follower<'_> {
    /// A package script runs with its `pre` and `post` scripts.
    pub fn task_with_hooks(&mut self, task: &Task, arguments: &[Word], call: &Call) {
        let siblings = self.reader.tasks(&task.site.path);
        let hook =
            |when| siblings.iter().find(|it| task.runner == "npm" && it.name.strip_prefix(when) == Some(&task.name));
        hook("pre").into_iter().for_each(|hook| self.task(hook, &[], call));
        self.task(task, arguments, call);
        hook("post").into_iter().for_each(|hook| self.task(hook, &[], call));
    }

    /// `arguments` go to the end of its last command.
    pub fn task(&mut self, task: &Task, arguments: &[Word], call: &Call) {
        let identity = (task.site.clone(), task.name.clone());
        if call.tasks.contains(&identity) || call.tasks.len() > MAX_CALL_DEPTH {
            return;
        }
        let mut call = call.clone();
        call.tasks.push(identity);
        if task.role == super::Role::Script {
            // A target that is a file serves whatever asked for it.
            let inherited = call.purpose.filter(|_| task.runner == "make" && task.name.contains('.'));
            call.purpose = NAMES.kind(&task.name).filter(|_| !NAMES.is_opt_in(&task.name)).or(inherited);
            if task.runner != "sh" {
                call.folder.clone_from(&task.folder);
            }
        }
        for (index, step) in task.steps.iter().enumerate() {
            self.step(step, if index + 1 == task.steps.len() { arguments } else { &[] }, &call);
        }
    }

    fn step(&mut self, step: &Step, arguments: &[Word], outer: &Call) {
        self.commands += 1;
        if self.commands > MAX_COMMANDS {
            return;
        }
        let (terms, mut call) = (&step.terms, outer.clone());
        // A workflow that another one calls runs whenever its caller does.
        let is_called = outer.tasks.len() > 1 && terms.force == Force::Rarely && step.site.path.starts_with(".github/");
        call.force = call.force.min(if is_called { Force::Always } else { terms.force });
        call.causes.extend_from_slice(&terms.causes);
        // A folder that is computed is most often where the repository was checked out.
        if !terms.folder.contains('$') {
            call.folder = path::join(&call.folder, &terms.folder);
        }
        call.variables.extend_from_slice(&terms.variables);
        call.flags.extend_from_slice(&terms.flags);
        call.purpose = NAMES.kind(&terms.title).or(call.purpose);
        // pre-commit leaves out the hooks that this variable names.
        let skips =
            |(name, ids, _): &&(String, String, Site)| name == "SKIP" && ids.split(',').any(|id| id == terms.title);
        if let Some((.., site)) = outer.variables.iter().find(skips).filter(|_| !terms.title.is_empty()) {
            call.force = Force::Disabled;
            call.causes.push(site.clone());
        }
        if let Action::Shell(script) = &step.action {
            return self.script(script, terms.mode, &step.site, arguments, call);
        }
        call.trail.push(step.site.clone());
        match &step.action {
            Action::Task(name) => {
                let tasks = self.reader.tasks(&step.site.path);
                tasks.iter().filter(|task| task.name == *name).for_each(|task| self.task(task, &[], &call));
            }
            Action::File(file) => self.reader.tasks(file).iter().for_each(|task| self.task(task, &[], &call)),
            Action::Tool(name, words) => {
                let words: Vec<Word> = words.iter().map(|word| (word.clone(), step.site.clone())).collect();
                self.record(name, None, name, &words, &call);
            }
            Action::Remote(name, kind) => self.record("guess", Some(*kind), name, &[], &call),
            Action::Shell(_) => {}
        }
    }

    pub fn script(&mut self, script: &str, mode: shell::Mode, start: &Site, arguments: &[Word], mut outer: Call) {
        let commands = shell::commands(script, mode);
        let is_one_line = start.path.ends_with(".json");
        let (start_folder, mut left) = (outer.folder.clone(), Vec::new());
        for (index, command) in commands.iter().enumerate() {
            self.commands += 1;
            if self.commands > MAX_COMMANDS {
                return;
            }
            let site = start.below(if is_one_line { 0 } else { command.line });
            let mut words: Vec<Word> = command.words.iter().map(|word| (fill(word, &outer), site.clone())).collect();
            match &command.words[..] {
                [back, ..] if back == "popd" => outer.folder = left.pop().unwrap_or(outer.folder),
                [cd, place] if cd == "cd" || cd == "pushd" => {
                    left.extend((cd == "pushd").then(|| outer.folder.clone()));
                    let places = [&outer.folder, &start_folder].map(|from| path::join(from, place));
                    let known = places.into_iter().find(|place| self.reader.state.is_folder(place));
                    outer.folder = known.unwrap_or(outer.folder);
                    continue;
                }
                [export, ..] if export == "export" => outer.variables.extend(words.iter().filter_map(assignment)),
                [_] => outer.variables.extend(words.iter().filter_map(assignment)),
                _ => {}
            }
            if index + 1 == commands.len() {
                words.extend_from_slice(arguments);
            }
            let mut call = outer.clone();
            call.force = call.force.min(command.force);
            call.is_redirected |= command.is_redirected;
            call.flags.extend(command.is_retried.then(|| ("--step-attempts=2".to_owned(), site.clone())));
            call.trail.push(site);
            self.command(&words, call);
        }
    }

    /// Notes a run of the tool called `name`. `start` is the command up to its arguments.
    pub fn record(&mut self, name: &str, kind: Option<Kind>, start: &str, words: &[Word], call: &Call) {
        let only_tells = words.iter().any(|(word, _)| word == "--version" || word == "--help");
        let Some(tool) = tool(name).filter(|_| !only_tells) else { return };
        let mut all = Vec::new();
        let mut settings = Vec::new();
        for (index, (variable, value, site)) in call.variables.iter().enumerate() {
            if call.variables[index + 1..].iter().any(|(later, ..)| later == variable) {
                continue;
            }
            if tool.environment.has(variable) {
                all.extend(shell::words(value).into_iter().map(|word| (word, site.clone())));
            }
            for option in tool.options.iter().filter(|option| option.variables.has(variable)) {
                let mut setting = arguments::blank(option, variable, &call.folder, site);
                setting.key = if option.looser == super::Looser::Higher { String::new() } else { variable.clone() };
                settings.extend(setting.with_value(value));
            }
        }
        all.extend(words.iter().chain(&call.flags).cloned());
        settings.extend(arguments::read(tool, &all, &call.folder, false));
        let kind = kind.unwrap_or(tool.kind);
        // An agent's hook gives its verdict on standard output.
        let is_muted = kind == Kind::Guard && call.is_redirected && words.iter().any(|(word, _)| word == "hook");
        let written = std::iter::once(start).chain(words.iter().map(|(word, _)| word.as_str()));
        self.runs.push(Run {
            tool,
            kind,
            command: written.collect::<Vec<_>>().join(" "),
            name: if tool.kind == Kind::Any { start.to_owned() } else { String::new() },
            settings,
            force: if is_muted { call.force.min(Force::MayFail) } else { call.force },
            folder: call.folder.clone(),
            builds: call.purpose == Some(Kind::Build),
            trail: call.trail.clone(),
            causes: call.causes.clone(),
        });
    }
}

pub(super) fn assignment((word, site): &Word) -> Option<(String, String, Site)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then(|| (name.to_owned(), value.to_owned(), site.clone()))
}

/// A word that is or starts with a known variable, with the value filled in. `${PREFIX}pytest` is `pytest`.
fn fill(word: &str, call: &Call) -> String {
    let Some(rest) = word.strip_prefix('$') else { return word.to_owned() };
    let (name, after) = rest.strip_prefix('{').and_then(|inner| inner.split_once('}')).unwrap_or((rest, ""));
    match call.variables.iter().rfind(|(known, value, _)| known == name && !value.contains([' ', '$'])) {
        Some((_, value, _)) => format!("{value}{after}"),
        None => word.to_owned(),
    }
}
