//! Finds a project's own test, type, lint and build commands, from its files alone.

mod compiled;
mod javascript;
mod python;
mod tasks;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::change::{Repo, Source, State, path};
use crate::config::Glob;
use crate::verify::shell::quoted;

/// One `[[check]]`.
pub struct Found {
    pub name: String,
    pub run: String,
    pub when: Vec<String>,
}

/// In running order: tests may need what the build makes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Build,
    Types,
    Lint,
    Tests,
}

impl Role {
    const ALL: [Self; 4] = [Self::Build, Self::Types, Self::Lint, Self::Tests];

    fn label(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Types => "types",
            Self::Lint => "lint",
            Self::Tests => "tests",
        }
    }

    /// The names that projects give to the script or target with this role, best first.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Build => &["build"],
            Self::Types => &["typecheck", "type-check", "check-types", "check:types", "test:types", "tsc", "mypy"],
            Self::Lint => &["lint", "lint:check", "lint:ci"],
            Self::Tests => &["test", "test:ci", "test:run", "test:unit", "tests"],
        }
    }
}

/// The command that has a role in a folder, for one kind of project.
type Detector = fn(&Folder, Role) -> Option<String>;

const DETECTORS: [(&str, Detector); 4] =
    [("js", javascript::command), ("python", python::command), ("go", compiled::go), ("rust", compiled::rust)];

/// Folders whose projects are not the repository's own work.
const FOREIGN: &str = "node_modules vendor third_party testdata fixtures test tests e2e example examples samples \
                       templates playground docs doc website bench benches benchmarks fuzz";

pub fn checks(repo: &Repo) -> Result<Vec<Found>> {
    let change = repo.change(&Source::Uncommitted)?;
    let root = Folder { state: &change.after, root: repo.work_dir()?, path: String::new() };
    let mut commands = Vec::new();
    for (kind, detector) in DETECTORS {
        collect(&root, 2, kind, detector, &mut commands);
    }
    for role in Role::ALL {
        if !commands.iter().any(|command| command.role == role && command.folder.is_empty()) {
            let run = tasks::command(&root, role);
            // A task at the root stands for the same job in every folder.
            commands.retain(|command| run.is_none() || command.role != role);
            commands.extend(run.map(|run| Command { kind: "task", folder: String::new(), role, run }));
        }
    }
    change.ensure_all_read()?;
    commands.sort_by_key(|command| command.role);
    Ok(commands.iter().map(|command| command.check(&commands)).collect())
}

/// Takes the outermost projects of one kind. One with no tests, often only a root for tools, hides none below it.
fn collect(folder: &Folder, depth: usize, kind: &'static str, detector: Detector, commands: &mut Vec<Command>) {
    let start = commands.len();
    for role in Role::ALL {
        let is_above =
            |other: &Command| other.kind == kind && other.role == role && path::is_within(&folder.path, &other.folder);
        if let Some(run) = detector(folder, role).filter(|_| !commands.iter().any(is_above)) {
            commands.push(Command { kind, folder: folder.path.clone(), role, run });
        }
    }
    if depth > 0 && !commands[start..].iter().any(|command| command.role == Role::Tests) {
        folder.children().iter().for_each(|child| collect(child, depth - 1, kind, detector, commands));
    }
}

struct Command {
    kind: &'static str,
    folder: String,
    role: Role,
    run: String,
}

impl Command {
    fn check(&self, all: &[Self]) -> Found {
        let shares_name =
            |other: &Self| other.kind != self.kind && other.role == self.role && other.folder == self.folder;
        let kind = if all.iter().any(shares_name) { self.kind } else { "" };
        let name = [&self.folder, kind, self.role.label()].join(" ").split_whitespace().collect::<Vec<_>>().join(" ");
        if self.folder.is_empty() {
            return Found { name, run: self.run.clone(), when: Vec::new() };
        }
        // Projects of one kind may import each other, so a change to any of them runs the checks of all.
        let siblings = all.iter().filter(|other| other.kind == self.kind).map(|other| other.folder.clone());
        let mut when: Vec<_> = siblings.collect();
        when.sort();
        when.dedup();
        // The root, or a name that is no valid glob, leaves "any path".
        if when.iter().any(|folder| folder.parse::<Glob>().is_err()) {
            when.clear();
        }
        Found { name, run: format!("cd ./{} && {}", quoted(&self.folder), self.run), when }
    }
}

/// A folder of the working tree.
#[derive(Clone)]
struct Folder<'a> {
    state: &'a State,
    root: &'a Path,
    path: String,
}

impl Folder<'_> {
    /// Ignored files count too: lock files and virtualenvs often are.
    fn has(&self, name: &str) -> bool {
        self.root.join(&self.path).join(name).exists()
    }

    fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    fn read(&self, name: &str) -> Option<Arc<str>> {
        self.state.read(&path::join(&self.path, name))
    }

    fn mentions(&self, name: &str, text: &str) -> bool {
        self.read(name).is_some_and(|content| content.contains(text))
    }

    fn json(&self, name: &str) -> Option<serde_json::Value> {
        jsonc_parser::cst::CstRootNode::parse(&self.read(name)?, &Default::default()).ok()?.to_serde_value()
    }

    /// Every file below, as a path from this folder.
    fn files(&self) -> Vec<String> {
        let relative = |file: String| file[self.path.len()..].trim_start_matches('/').to_owned();
        self.state.walk(&self.path).into_iter().map(relative).collect()
    }

    fn at(&self, path: &str) -> Self {
        Self { path: path.to_owned(), ..self.clone() }
    }

    fn children(&self) -> Vec<Self> {
        let is_own =
            |name: &str| !name.starts_with(['.', '_']) && !FOREIGN.split_whitespace().any(|other| other == name);
        let entries = self
            .state
            .list(&self.path)
            .into_iter()
            .filter(|entry| entry.is_folder && is_own(path::file_name(&entry.path)));
        entries.map(|entry| self.at(&entry.path)).collect()
    }

    /// This folder, then those above it.
    fn upwards(&self) -> Vec<Self> {
        let above = path::ancestors(&self.path).filter(|_| !self.path.is_empty());
        std::iter::once(self.path.as_str()).chain(above).map(|path| self.at(path)).collect()
    }
}
