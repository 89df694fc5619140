//! The real runners, which `.ci/steps/prove.sh` installs.

use std::path::PathBuf;

use crate::support::{BINARY, Project, Run};

pub const IGNORED: &str = "node_modules\ntarget\ndist\nCargo.lock\n__pycache__\n.pytest_cache\n.venv\ntest-results\n";
pub const CARGO_TOML: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

pub fn folder() -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("target/runners");
    assert!(folder.join("node_modules").exists(), "run .ci/steps/prove.sh first");
    folder
}

/// Gives the project a `node_modules` of its own with the runners in it.
pub fn link_packages(project: &Project) {
    std::fs::create_dir_all(project.root().join("node_modules")).unwrap();
    for entry in std::fs::read_dir(folder().join("node_modules")).unwrap().flatten() {
        let place = project.root().join("node_modules").join(entry.file_name());
        if !place.exists() {
            unhush::change::export::symlink(&entry.path(), &place).unwrap();
        }
    }
}

/// Runs a program with pnpm, pytest and Go on the path.
pub fn run(project: &Project, program: &str, arguments: &[&str]) -> Run {
    let inherited = std::env::var_os("PATH").unwrap();
    let own = [folder().join("bin")];
    let path = std::env::join_paths(own.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    Run::of(project.command(program).args(arguments).env("PATH", path).env_remove("CARGO_TARGET_DIR"), "")
}

pub fn unhush(project: &Project, arguments: &[&str]) -> Run {
    run(project, BINARY, arguments)
}
