//! Tasks that are run by name: package scripts, tox, nox, Task and shell scripts.

use super::{Action, Force, Role, Step, Task, Terms};
use crate::change::path;
use crate::facts::settings::names::like;
use crate::facts::settings::node::{Node, Value};
use crate::facts::settings::sheet::split_list;
use crate::facts::settings::shell::{self, Mode};

/// A table of names, each with a command, a list of them, or a table that holds them.
fn table(entries: &[(String, Node)], runner: &'static str) -> Vec<Task> {
    let task = |(name, node): &(String, Node)| {
        let mut terms = Terms::default();
        terms.limit_if(node, "ignore_error", Force::MayFail);
        terms.limit_if(node, "ignore_fail", Force::MayFail);
        terms.add_variables(node.entries_at("env"));
        let call =
            |item: &Node| Some(terms.step(Action::Task(item.text().or(item.text_at("task"))?.into()), &item.site));
        let run = |item: &Node| {
            let mut terms = terms.clone();
            terms.limit_if(item, "ignore_error", Force::MayFail);
            terms.shell_steps(item.get("cmd").unwrap_or(item)).pop().or_else(|| call(item))
        };
        let called = ["deps", "dependencies", "sequence", "composite"].iter().flat_map(|key| node.items_at(key));
        let commands = ["cmd", "cmds", "command", "shell"].iter().find_map(|key| node.get(key)).unwrap_or(node);
        let steps = called.filter_map(call).chain(commands.items().into_iter().filter_map(run)).collect();
        Task::new(name, Role::Script, runner, &node.site, steps)
    };
    entries.iter().map(task).collect()
}

pub fn package(document: &Node) -> Vec<Task> {
    ["scripts", "tasks"].iter().flat_map(|key| table(document.entries_at(key), "npm")).collect()
}

pub fn taskfile(document: &Node) -> Vec<Task> {
    table(document.entries_at("tasks"), "task")
}

pub fn python_project(document: &Node) -> Vec<Task> {
    let tables = [("tool.poe.tasks", "poe"), ("tool.pdm.scripts", "pdm"), ("tool.hatch.envs.default.scripts", "hatch")];
    let mut tasks: Vec<Task> =
        tables.iter().flat_map(|(key, runner)| table(document.entries_at(key), runner)).collect();
    if let Some(tox) = document.at("tool.tox") {
        let named = tox.entries_at("env").iter().map(|(name, node)| (name.as_str(), node));
        tasks.extend(tox_tasks(tox, tox.get("env_run_base").map(|base| (TOX_BASE, base)).into_iter().chain(named)));
    }
    tasks
}

/// The name given to the environment that the others inherit from.
const TOX_BASE: &str = "test";

pub fn tox_ini(document: &Node) -> Vec<Task> {
    let sections = document.entries().iter().filter(|(name, _)| name == "testenv");
    let environments = sections.map(|(_, section)| match section.entries() {
        [(name, inner)] if matches!(inner.value, Value::Map(_)) => (name.as_str(), inner),
        _ => (TOX_BASE, section),
    });
    tox_tasks(document.get("tox").unwrap_or(document), environments)
}

fn tox_tasks<'a>(settings: &Node, environments: impl Iterator<Item = (&'a str, &'a Node)>) -> Vec<Task> {
    let task = |(name, node): (&str, &Node)| {
        let mut terms = Terms::default();
        terms.limit_if(node, "ignore_outcome", Force::MayFail);
        Task::new(name, Role::Script, "tox", &node.site, tox_steps(node, &terms))
    };
    let mut tasks: Vec<Task> = environments.map(task).collect();
    let listed = ["envlist", "env_list"].iter().flat_map(|key| settings.items_at(key));
    let calls = listed.flat_map(|item| {
        // `coverage-{combine,report}` names several.
        let known = |pattern: &str| {
            let named: Vec<String> =
                tasks.iter().map(|task| task.name.clone()).filter(|name| like(pattern, name)).collect();
            if named.is_empty() { vec![TOX_BASE.to_owned()] } else { named }
        };
        let names = split_list(item.text().unwrap_or_default()).into_iter().filter(|name| !name.is_empty());
        names.flat_map(known).map(|name| Terms::default().step(Action::Task(name), &item.site))
    });
    let calls = calls.collect();
    tasks.insert(0, Task::new("default", Role::Script, "tox", &settings.site, calls));
    tasks
}

fn tox_steps(environment: &Node, terms: &Terms) -> Vec<Step> {
    let Some(Node { value: Value::List(commands), .. }) = environment.get("commands") else { return Vec::new() };
    let mut steps: Vec<Step> = Vec::new();
    for command in commands {
        let words = command.items().into_iter().filter_map(Node::text);
        let line = command.text().map_or_else(|| shlex::try_join(words).unwrap_or_default(), str::to_owned);
        let line = line.replace("{posargs}", "").replace(" []", "").replace("{envpython}", "python");
        let line = match line.split_once("{posargs:").and_then(|(start, rest)| Some((start, rest.split_once('}')?))) {
            Some((start, (default, end))) => format!("{start}{default}{end}"),
            None => line,
        };
        if let Some(Step { action: Action::Shell(open), .. }) = steps.last_mut()
            && open.ends_with('\\')
        {
            *open += &format!("\n {line}");
            continue;
        }
        // `lint: ruff check` runs only in the environments with that factor.
        let line = line.split_once(": ").filter(|(factor, _)| !factor.contains(' ')).map_or(&*line, |(_, rest)| rest);
        let mut terms = terms.clone();
        if line.starts_with('-') {
            terms.limit(Force::MayFail, &command.site);
        }
        steps.push(terms.step(Action::Shell(line.trim_start_matches('-').replace('{', "${")), &command.site));
    }
    steps
}

pub fn nox(document: &Node) -> Vec<Task> {
    let step = |statement: &Node| {
        let call = statement.text()?.strip_prefix("session.run(")?;
        let literals = call.split(',').map(str::trim).filter(|argument| argument.starts_with(['"', '\'']));
        let words = literals.flat_map(|literal| shell::words(literal.trim_end_matches(')'))).collect::<Vec<_>>();
        let mut terms = Terms::default();
        if call.contains("success_codes") && call.contains('1') {
            terms.limit(Force::MayFail, &statement.site);
        }
        Some(terms.step(Action::Shell(shlex::try_join(words.iter().map(String::as_str)).ok()?), &statement.site))
    };
    let session = |(name, body): &(String, Node)| {
        Task::new(name, Role::Script, "nox", &body.site, body.items().into_iter().filter_map(step).collect())
    };
    document.entries().iter().map(session).collect()
}

pub fn shell_file(document: &Node) -> Task {
    let first_line = document.text().and_then(|text| text.lines().next()).unwrap_or_default();
    let mode = Mode { stops_on_error: first_line.starts_with("#!") && first_line.contains(" -e"), pipefail: false };
    let steps = Terms { mode, ..Terms::default() }.shell_steps(document);
    let task = Task::new(path::stem(&document.site.path), Role::Script, "sh", &document.site, steps);
    // Such scripts are run from the project's folder, not from their own.
    let is_shelf =
        matches!(path::file_name(&task.folder), "scripts" | "script" | "bin" | "ci" | ".ci" | "tools" | "hack");
    Task { folder: if is_shelf { path::folder(&task.folder) } else { &task.folder }.to_owned(), ..task }
}
