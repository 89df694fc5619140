//! The written commands, run by a shell as the hosts run them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{CLAUDE, init, json, tree};
use crate::support::{BINARY, Project, Run};

/// The PATH of whoever runs the tests, without any folder that holds an unhush.
fn path_without_unhush() -> std::ffi::OsString {
    let inherited = std::env::var_os("PATH").unwrap();
    std::env::join_paths(std::env::split_paths(&inherited).filter(|folder| !folder.join("unhush").exists())).unwrap()
}

fn install_stand_in(project: &Project, folder: &str) {
    let path = format!("{folder}/unhush");
    project.write(&path, "#!/bin/sh\necho \"found $*\"\n");
    std::fs::set_permissions(project.root().join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

fn command(project: &Project, settings: &str, event: &str) -> String {
    let entry = &json(project, settings)["hooks"][event][0];
    entry["command"].as_str().or(entry["hooks"][0]["command"].as_str()).unwrap().to_owned()
}

fn run(project: &Project, command: &str, started_in: &Path, now_in: &Path) -> Run {
    let mut shell = project.command("sh");
    shell.args(["-c", command]).current_dir(now_in).env("PATH", path_without_unhush());
    Run::of(shell.env("CLAUDE_PROJECT_DIR", started_in), "{}")
}

#[test]
fn a_project_s_own_install_is_found_from_anywhere() {
    for folder in ["node_modules/.bin", ".venv/bin"] {
        let project = Project::new(&[("src/deep/a.txt", ""), (".gitignore", "node_modules\n.venv\n")]);
        install_stand_in(&project, folder);
        init(&project, &["claude", "codex"]);
        assert!(project.read("CLAUDE.md").contains(&format!("`./{folder}/unhush verify`")));
        let outside = tempfile::tempdir().unwrap();
        let worktree = outside.path().join("linked tree");
        project.git(&["worktree", "add", "-q", "--detach", worktree.to_str().unwrap()]);

        let (root, deep) = (project.root(), project.root().join("src/deep"));
        let claude = command(&project, CLAUDE, "Stop");
        for (started_in, now_in) in [(root, root), (root, &deep), (root, outside.path()), (&worktree, &worktree)] {
            assert_eq!(run(&project, &claude, started_in, now_in).stdout, "found hook claude\n", "{now_in:?}");
        }
        let codex = command(&project, ".codex/hooks.json", "Stop");
        for now_in in [root, &deep, &worktree.join("src")] {
            assert_eq!(run(&project, &codex, outside.path(), now_in).stdout, "found hook codex\n", "{now_in:?}");
        }
    }
}

#[test]
fn running_again_follows_the_install_and_remove_knows_every_form() {
    let project = Project::new(&[("node_modules/.bin/other", "")]);
    let original = tree(&project);
    init(&project, &["gemini"]);
    let stop = || command(&project, ".gemini/settings.json", "AfterAgent");

    install_stand_in(&project, "node_modules/.bin");
    init(&project, &["gemini"]);
    assert!(stop().ends_with("; ./node_modules/.bin/unhush hook gemini; exit 0"), "{}", stop());

    project.remove("node_modules/.bin/unhush");
    project.write("poetry.lock", "[[package]]\r\nname = \"unhush\"\r\n");
    init(&project, &["gemini"]);
    assert!(stop().ends_with("; poetry run unhush hook gemini; exit 0"), "{}", stop());

    project.remove("poetry.lock");
    init(&project, &["--remove"]);
    assert_eq!(tree(&project), original);
}

#[test]
fn a_binary_off_the_path_is_found_and_the_user_is_told() {
    let project = Project::new(&[]);
    let output =
        Run::of(project.command(BINARY).args(["init", "claude"]).env("PATH", path_without_unhush()), "").stdout;
    assert!(output.contains("which agents will not have on their PATH"), "{output}");
    let version = command(&project, CLAUDE, "Stop").replace("hook claude", "--version");
    assert!(run(&project, &version, project.root(), project.root()).stdout.starts_with("unhush "));
    init(&project, &["claude"]);
    assert_eq!(command(&project, CLAUDE, "Stop"), "unhush hook claude");
}

#[test]
fn a_missing_binary_is_reported_and_blocks_no_host() {
    let project = Project::new(&[]);
    init(&project, &["gemini", "copilot"]);
    let blocking = [
        (".gemini/settings.json", "AfterAgent"),
        (".gemini/settings.json", "BeforeAgent"),
        (".github/hooks/unhush.json", "preToolUse"),
    ];
    for (settings, event) in blocking {
        let run = run(&project, &command(&project, settings, event), project.root(), project.root());
        assert!(run.status == 0 && run.stderr.contains("unhush") && run.stderr.contains("not found"), "{}", run.stderr);
    }
}
