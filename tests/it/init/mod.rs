//! `unhush init`, and the other commands that set unhush up.

mod detection;
mod distribution;
mod hosts;
mod instructions;
#[cfg(unix)]
mod launching;
mod settings;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::support::{BINARY, Project, Run};

const CLAUDE: &str = ".claude/settings.json";
const PACKAGE: (&str, &str) = ("package.json", r#"{"scripts": {"test": "vitest"}}"#);

/// Runs `init` as one would with unhush installed globally.
fn try_init(project: &Project, arguments: &[&str]) -> Run {
    let inherited = std::env::var_os("PATH").unwrap();
    let folders = Path::new(BINARY).parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited));
    Run::of(project.command(BINARY).env("PATH", std::env::join_paths(folders).unwrap()).arg("init").args(arguments), "")
}

/// A run that must succeed, without the project's checks. Returns what it printed.
fn init(project: &Project, arguments: &[&str]) -> String {
    let run = try_init(project, &[&["--no-verify"], arguments].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

fn json(project: &Project, path: &str) -> Value {
    jsonc_parser::cst::CstRootNode::parse(&project.read(path), &Default::default()).unwrap().to_serde_value().unwrap()
}

/// Every folder, link and file of the working tree, with its content.
fn tree(project: &Project) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    let mut folders = vec![project.root().to_owned()];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with(".git"))
        {
            let content = match path.read_link() {
                Ok(target) => format!("link to {}", target.display()),
                Err(_) if path.is_dir() => {
                    folders.push(path.clone());
                    "folder".to_owned()
                }
                Err(_) => std::fs::read(&path).unwrap().escape_ascii().to_string(),
            };
            found.insert(path.strip_prefix(project.root()).unwrap().display().to_string(), content);
        }
    }
    found
}
