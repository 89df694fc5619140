//! The real pre-commit program.

use super::{cart, path_with, skipped};
use crate::support::{Project, Run};

fn run(project: &Project, program: &str, arguments: &[&str], accept: &str) -> Run {
    let mut command = project.command(program);
    command.env("PATH", path_with(&[])).env("PRE_COMMIT_HOME", project.root().join(".git/pre-commit-home"));
    Run::of(command.env("UNHUSH_ACCEPT", accept).args(arguments), "")
}

fn guards_every_way_to_commit(project: &Project) {
    project.write("notes.txt", "notes");
    project.commit("set up");
    assert_eq!(run(project, "pre-commit", &["install"], "").status, 0);
    let commit = |how: &[&str], accept: &str| run(project, "git", &[&["commit", "-m", "work"], how].concat(), accept);
    let refused = |how: &[&str]| {
        let run = commit(how, "");
        assert!(run.status == 1 && run.stderr.contains("block[test-skipped]"), "{how:?}: {}", run.stderr);
        run.stderr.split_once("id: ").and_then(|(_, rest)| rest.rsplit_once("= id: ")).unwrap().1[..8].to_owned()
    };
    project.write("cart.test.js", skipped());
    refused(&["-a"]);
    refused(&["cart.test.js"]);

    project.write("notes.txt", "edited");
    project.git(&["add", "notes.txt"]);
    assert_eq!(commit(&[], "").status, 0, "the skip is not part of this commit");

    project.git(&["add", "cart.test.js"]);
    let accepted = commit(&[], &refused(&[]));
    assert!(accepted.status == 0 && accepted.stderr.contains("accepted[test-skipped]"), "{}", accepted.stderr);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs pre-commit"]
fn the_hook_that_init_writes_guards_commits() {
    let project = cart();
    assert_eq!(project.unhush(&["init", "pre-commit"]).status, 0);
    guards_every_way_to_commit(&project);
}

#[test]
#[ignore = "needs pre-commit"]
fn the_hook_from_the_manifest_guards_commits() {
    let source = Project::new(&[(".pre-commit-hooks.yaml", include_str!("../../../.pre-commit-hooks.yaml"))]);
    let (repo, rev) = (source.root().display(), source.git(&["rev-parse", "HEAD"]));
    let project = cart();
    let config = format!("repos:\n  - repo: {repo}\n    rev: '{rev}'\n    hooks:\n      - id: unhush-system\n");
    project.write(".pre-commit-config.yaml", config);
    guards_every_way_to_commit(&project);
}
