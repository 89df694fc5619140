//! Named lists of commands: scripts, recipes, CI jobs and hooks.

mod ci;
mod github;
mod hooks;
mod recipes;
mod scripts;

use super::node::{Node, Site};
use super::shell::Mode;
use super::{Reader, kind_of};
use crate::change::path;

/// What starts a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A person or another task, by its name.
    Script,
    Ci,
    GitHook,
    AgentHook,
    /// Only another task.
    Part,
}

impl Role {
    pub(super) fn folders(self) -> &'static [&'static str] {
        match self {
            Self::Ci => &["", ".github/workflows", ".circleci", ".gitlab", ".gitlab/ci"],
            Self::GitHook => &["", ".husky", ".githooks", ".hooks"],
            Self::AgentHook => &[".claude", ".codex", ".gemini", ".cursor", ".github/hooks"],
            Self::Script | Self::Part => &[""],
        }
    }
}

/// How surely a failing command stops a change, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Force {
    Disabled,
    MayFail,
    /// By hand, on a schedule or for a release.
    Rarely,
    AfterMerge,
    Conditional,
    Always,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub name: String,
    pub role: Role,
    /// The program that runs it by name.
    pub(super) runner: &'static str,
    /// Where it runs.
    pub folder: String,
    pub site: Site,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub action: Action,
    pub site: Site,
    pub terms: Terms,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Shell(String),
    /// Another task of the same file.
    Task(String),
    /// Every task of another file.
    File(String),
    /// A tool from the tables, with its arguments.
    Tool(&'static str, Vec<String>),
    /// Something kept outside the repository, which may check anything.
    Remote(String, super::Kind),
}

/// What a step takes from the job, file or command around it.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    pub force: Force,
    /// The lines that weakened it.
    pub causes: Vec<Site>,
    pub mode: Mode,
    pub folder: String,
    pub variables: Vec<(String, String, Site)>,
    /// Arguments for every tool that it runs.
    pub flags: Vec<(String, Site)>,
    /// What the step is called, for guessing what an unknown command does.
    pub title: String,
}

impl Default for Terms {
    fn default() -> Self {
        let (causes, mode, folder, variables, flags, title) = Default::default();
        Self { force: Force::Always, causes, mode, folder, variables, flags, title }
    }
}

impl Terms {
    fn stopping() -> Self {
        Self { mode: Mode::STOPPING, ..Self::default() }
    }

    fn limit(&mut self, force: Force, cause: &Site) {
        if force < self.force {
            self.force = force;
            self.causes.push(cause.clone());
        }
    }

    /// Limits the force if the node has this key set to true.
    fn limit_if(&mut self, node: &Node, key: &str, force: Force) {
        if let Some(switch) = node.items_at(key).into_iter().find(|switch| switch.is_true()) {
            self.limit(force, &switch.site);
        }
    }

    fn add_variables(&mut self, table: &[(String, Node)]) {
        let variable = |(name, node): &(String, Node)| Some((name.clone(), node.text()?.to_owned(), node.site.clone()));
        self.variables.extend(table.iter().filter_map(variable));
    }

    fn step(&self, action: Action, site: &Site) -> Step {
        Step { action, site: site.clone(), terms: self.clone() }
    }

    /// A step for each command in a string or a list of strings.
    fn shell_steps(&self, commands: &Node) -> Vec<Step> {
        let step = |item: &Node| Some(self.step(Action::Shell(item.text()?.to_owned()), &item.site));
        commands.items().into_iter().filter_map(step).collect()
    }
}

impl Task {
    fn new(name: &str, role: Role, runner: &'static str, site: &Site, steps: Vec<Step>) -> Self {
        let folder = if role == Role::Script { path::folder(&site.path) } else { "" };
        Self { name: name.to_owned(), role, runner, folder: folder.to_owned(), site: site.clone(), steps }
    }

    pub(super) fn of_command(name: &str, command: &str, site: &Site) -> Self {
        // Whatever it is called, it is there to check something.
        let title = if super::NAMES.kind(name).is_some() { name } else { "check" }.to_owned();
        Self::new(name, Role::Part, "sh", site, Terms { title, ..Terms::default() }.shell_steps(&site.text(command)))
    }

    /// Whether both do the same, wherever they stand in their files.
    pub fn does_same(&self, other: &Self) -> bool {
        fn essence(step: &Step) -> impl PartialEq {
            let Terms { force, mode, folder, variables, flags, .. } = &step.terms;
            let variables: Vec<_> = variables.iter().map(|(name, value, _)| (name, value)).collect();
            (&step.action, force, mode, folder, variables, flags.iter().map(|(flag, _)| flag).collect::<Vec<_>>())
        }
        self.name == other.name && self.steps.iter().map(essence).eq(other.steps.iter().map(essence))
    }
}

fn sources(file: &str) -> impl Iterator<Item = &'static str> {
    kind_of(file).into_iter().flat_map(|kind| &kind.readers).filter_map(|reader| reader.strip_prefix(':'))
}

/// The roles of the tasks that a file may hold.
pub fn roles(file: &str) -> Vec<Role> {
    let role = |source| match source {
        "github" | "gitlab" | "other-ci" => Role::Ci,
        "git-hook" | "lefthook" | "pre-commit" | "hook-table" => Role::GitHook,
        "agent" => Role::AgentHook,
        _ => Role::Script,
    };
    sources(file).map(role).collect()
}

pub(super) fn read(reader: &Reader, file: &str) -> Vec<Task> {
    let from = |source| {
        let Some(document) = reader.document(file) else { return Vec::new() };
        match source {
            "package" => scripts::package(&document),
            "python-project" => scripts::python_project(&document),
            "tox" => scripts::tox_ini(&document),
            "nox" => scripts::nox(&document),
            "taskfile" => scripts::taskfile(&document),
            "shell" => vec![scripts::shell_file(&document)],
            "make" => recipes::make(&document),
            "just" => recipes::just(&document),
            "github" => github::read(&document),
            "gitlab" => ci::gitlab(&document),
            "other-ci" => ci::other(&document),
            "git-hook" => vec![hooks::git_hook(reader, &document)],
            "lefthook" => hooks::lefthook(&document),
            "pre-commit" => hooks::pre_commit(&document),
            "hook-table" => hooks::tables(&document),
            "agent" => hooks::agent(reader, &document),
            _ => Vec::new(),
        }
    };
    sources(file).flat_map(from).collect()
}

pub(super) use scripts::shell_file;

/// Whether a file may have tasks for this runner, which saves reading the others.
pub(super) fn may_hold(file: &str, runner: &str) -> bool {
    sources(file).any(|source| match source {
        "package" => runner == "npm",
        "python-project" => matches!(runner, "tox" | "poe" | "pdm" | "hatch"),
        "taskfile" => runner == "task",
        "hook-table" => runner == "lint-staged",
        _ => source == runner,
    })
}
