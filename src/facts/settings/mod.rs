//! What a project's settings files say: the options of its tools, and the commands that its tasks run.
//!
//! A file is parsed into a [`node::Node`]. The tables in `rules/gates/` turn that into a [`Sheet`] of settings for each
//! tool, and into [`Task`]s, which are followed down to the [`Run`]s of tools that check something.

mod arguments;
mod files;
mod formats;
mod launch;
mod names;
mod node;
mod packages;
mod reader;
mod runs;
mod sheet;
mod shell;
mod tasks;
mod tools;

pub use files::{FileKind, kind_of, only_versions_changed};
pub use names::{NAMES, like};
pub use node::Site;
pub use reader::Reader;
pub use runs::Run;
pub use sheet::{Setting, Sheet};
pub use tasks::{Force, Role, Task, roles};
pub use tools::{Kind, Looser, Opt, Preset, Syntax, Tool, tool};

use crate::change::State;

/// The commands that run the project's tests, from the scripts and recipes at its root and from its CI.
pub fn test_commands(state: &State) -> Vec<String> {
    let reader = Reader::new(state);
    let files = [reader.files_in(""), reader.files_of(Role::Ci)].concat();
    let tasks = files.iter().flat_map(|file| reader.tasks(file).to_vec());
    let runs =
        tasks.filter(|task| task.role == Role::Ci || !NAMES.is_opt_in(&task.name)).flat_map(|it| reader.runs(&it));
    let mut commands: Vec<String> = runs.filter(|run| run.kind == Kind::Tests).map(|run| run.command).collect();
    commands.sort();
    commands.dedup();
    commands
}
