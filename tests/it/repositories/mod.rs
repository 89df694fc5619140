//! Every kind of repository, and every state of its files, gives the verdict of a plain clone.
#![cfg(unix)]

mod against_git;
mod files;
mod kinds;

use std::collections::BTreeSet;

use crate::support::{Project, Run};

fn shell(project: &Project, script: &str) -> String {
    let run = Run::of(project.command("sh").env("GIT_EDITOR", "true").args(["-ec", script]), "");
    assert_eq!(run.status, 0, "{script}: {}{}", run.stdout, run.stderr);
    run.stdout
}

/// Every path that `check` sees as changed.
fn changed(project: &Project, arguments: &[&str]) -> BTreeSet<String> {
    paths_in(&project.unhush(&[&["check", "--format", "json", "--protect", "**"], arguments].concat()))
}

fn paths_in(run: &Run) -> BTreeSet<String> {
    let report = run.json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "out-of-scope");
    findings.flat_map(|it| [&it["path"], &it["old_path"]]).filter_map(|path| Some(path.as_str()?.to_owned())).collect()
}

fn set(paths: &[&str]) -> BTreeSet<String> {
    paths.iter().map(|path| (*path).to_owned()).collect()
}
