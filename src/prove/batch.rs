//! Divides test files into the calls that a runner needs.

use std::collections::BTreeMap;
use std::path::Path;

use super::command::TestCommand;
use super::reports::module_of;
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
        Selects::Target => (grouped(files, |file| cargo_target(file, state)).into_iter())
            .map(|((folder, mut selection), files)| {
                selection.push("--".to_owned());
                selection.extend_from_slice(&command.passed_on);
                if files.iter().all(|file| !module_of(file).is_empty()) {
                    selection.extend(files.iter().map(|file| module_of(file).join("::") + "::"));
                }
                Batch { files, folder, selection }
            })
            .collect(),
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

/// The folder of the crate that `file` is in, and the options that name its target.
fn cargo_target(file: &str, state: &State) -> (String, Vec<String>) {
    let manifest = |folder| Some((folder, state.read(&path::join(folder, "Cargo.toml"))?));
    let (folder, manifest) = path::ancestors(file).find_map(manifest).unwrap_or(("", "".into()));
    let local = file[folder.len()..].trim_start_matches('/');
    let manifest: toml::Table = toml::from_str(&manifest).unwrap_or_default();
    let declared = manifest.get("test").and_then(toml::Value::as_array).into_iter().flatten();
    let declared: Vec<(&str, &str)> =
        declared.filter_map(|it| Some((it.get("name")?.as_str()?, it.get("path")?.as_str()?))).collect();
    let finds_its_own = manifest.get("package").and_then(|it| it.get("autotests")?.as_bool()).unwrap_or(true);
    let named = (declared.iter().find(|(_, root)| *root == local))
        .or_else(|| declared.iter().find(|(_, root)| !finds_its_own && path::is_within(local, path::folder(root))));
    let options = match (named, local.strip_prefix("tests/")) {
        (Some((name, _)), _) => vec!["--test", name],
        (None, Some(below)) => vec!["--test", below.split(['/', '.']).next().unwrap_or(below)],
        _ if state.file(&path::join(folder, "src/lib.rs")).is_some() => vec!["--lib"],
        _ => vec!["--bins"],
    };
    (folder.to_owned(), options.into_iter().map(str::to_owned).collect())
}
