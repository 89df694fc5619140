//! Divides test files into the calls that a runner needs.

use std::collections::BTreeMap;
use std::path::Path;

use super::cargo;
use super::command::TestCommand;
use super::table::Selects;
use crate::change::{State, path};

/// Keeps a command line well within what a system allows.
const MAX_FILES: usize = if cfg!(windows) { 40 } else { 400 };

/// One call of a runner.
pub struct Batch {
    pub files: Vec<String>,
    pub folder: String,
    /// The arguments that select the files.
    pub selection: Vec<String>,
}

/// `root` holds `state`.
pub fn divide(command: &TestCommand, files: &[String], state: &State, root: &Path) -> Vec<Batch> {
    let folder = &command.step.folder;
    let batch = |files: &[String], name: &dyn Fn(&String) -> String| Batch {
        files: files.to_vec(),
        folder: folder.clone(),
        selection: files.iter().map(name).collect(),
    };
    let absolute = |file: &String| root.join(file).to_string_lossy().into_owned();
    let relative = |file: &String| format!("./{}", file[folder.len()..].trim_start_matches('/'));
    let Some(runner) = command.runner else {
        return match command.runs_everything() {
            true => vec![Batch { files: files.to_vec(), folder: folder.clone(), selection: Vec::new() }],
            false => files.chunks(1).map(|file| batch(file, &relative)).collect(),
        };
    };
    match runner.selects {
        Selects::OneFile => files.chunks(1).map(|file| batch(file, &absolute)).collect(),
        Selects::Files => distinct(files, state).iter().map(|files| batch(files, &absolute)).collect(),
        Selects::Pattern => {
            let pattern = |file: &String| format!("{}$", regex::escape(file));
            distinct(files, state).iter().map(|files| batch(files, &pattern)).collect()
        }
        Selects::Package => (grouped(files, |file| path::folder(file).to_owned()).into_iter())
            .map(|(folder, files)| Batch { files, folder, selection: Vec::new() })
            .collect(),
        Selects::Target => {
            let target = |file: &str| {
                let place = cargo::place_of(file, state);
                (place.folder, place.target)
            };
            let batch = |((folder, mut selection), files): ((String, Vec<String>), Vec<String>)| {
                selection.push("--".to_owned());
                selection.extend_from_slice(&command.passed_on);
                let modules: Vec<Vec<String>> = files.iter().map(|file| cargo::place_of(file, state).module).collect();
                if modules.iter().all(|module| !module.is_empty()) {
                    selection.extend(modules.iter().map(|module| module.join("::") + "::"));
                }
                Batch { files, folder, selection }
            };
            grouped(files, target).into_iter().map(batch).collect()
        }
    }
}

fn grouped<K: Ord>(files: &[String], key: impl Fn(&str) -> K) -> BTreeMap<K, Vec<String>> {
    let mut groups: BTreeMap<K, Vec<String>> = BTreeMap::new();
    files.iter().for_each(|file| groups.entry(key(file)).or_default().push(file.clone()));
    groups
}

/// A report names a file from the root of its package, so files that share such a name must not share a call.
fn distinct(files: &[String], state: &State) -> Vec<Vec<String>> {
    let is_package = |folder: &&str| {
        ["package.json", "pyproject.toml"].iter().any(|name| state.file(&path::join(folder, name)).is_some())
    };
    let local =
        |file: &str| file[path::ancestors(file).find(is_package).map_or(0, str::len)..].trim_matches('/').to_owned();
    let mut rounds: Vec<Vec<String>> = Vec::new();
    for namesakes in grouped(files, local).into_values() {
        rounds.resize(rounds.len().max(namesakes.len()), Vec::new());
        rounds.iter_mut().zip(namesakes).for_each(|(round, file)| round.push(file));
    }
    rounds.iter().flat_map(|round| round.chunks(MAX_FILES)).map(<[String]>::to_vec).collect()
}
