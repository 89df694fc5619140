//! The scratch copy holds what tests need, and the user's files are never touched.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;
use unhush::change::Repo;
use unhush::change::export::Replica;

use super::{eventually, mask, outcomes, prove, shop};
use crate::support::{BINARY, Project, Run};

fn prove_in(project: &Project, temporary: &Path, command: &str) -> Command {
    let mut unhush = project.command(BINARY);
    unhush.args(["prove", "--format", "json", "--run", command]).env("TMPDIR", temporary);
    unhush
}

/// Every file of the project and of its git directory, with a checksum.
fn contents(project: &Project) -> String {
    Run::of(project.command("sh").args(["-c", "find . -type f -exec cksum {} + | sort; find . | sort"]), "").stdout
}

fn is_empty(folder: &TempDir) -> bool {
    std::fs::read_dir(folder).unwrap().next().is_none()
}

#[test]
fn tests_that_write_reach_nothing_of_the_users_and_leave_nothing() {
    let (project, temporary) = (shop(&[(".gitignore", ".env\ndata/\nnode_modules/\n")]), TempDir::new().unwrap());
    for file in [".env", "data/db", "node_modules/.cache/x", "node_modules/dep/index.js"] {
        project.write(file, "mine");
    }
    symlink(project.root().join("src"), project.root().join("absolute")).unwrap();
    project.git(&["add", "absolute"]);
    mask(&project);
    let before = contents(&project);
    let command = "cat .env data/db node_modules/dep/index.js && mkdir -p node_modules/.cache \"$TMPDIR/a/b\" && \
                   echo x | tee -a .env data/db absolute/cart.js node_modules/.cache/x && chmod a-w \"$TMPDIR/a\"";
    let run = Run::of(&mut prove_in(&project, temporary.path(), command), "");
    assert_eq!(outcomes(&run), ["harmless src/cart.test.js"]);
    assert_eq!(contents(&project), before);
    assert!(is_empty(&temporary));
}

#[test]
fn a_pointer_to_git_lfs_is_replaced_by_its_file() {
    let hash = "ab".repeat(32);
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 5\n");
    let project = Project::new(&[("model.bin", &pointer)]);
    project.write(&format!(".git/lfs/objects/ab/ab/{hash}"), "large");
    let (repo, copy) = (Repo::discover(project.root()).unwrap(), TempDir::new().unwrap());
    std::fs::write(copy.path().join("model.bin"), "in the way").unwrap();
    Replica::new(&repo, copy.path().to_owned()).show(&repo.working_tree().unwrap()).unwrap();
    assert_eq!(std::fs::read_to_string(copy.path().join("model.bin")).unwrap(), "large");
}

#[test]
fn an_interrupt_or_a_kill_leaves_nothing() {
    for signal in ["-INT", "-KILL"] {
        let (project, temporary, marks) = (shop(&[]), TempDir::new().unwrap(), TempDir::new().unwrap());
        mask(&project);
        let before = contents(&project);
        let command = format!("touch '{}/started'; sleep 600", marks.path().display());
        let mut unhush = prove_in(&project, temporary.path(), &command).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| !is_empty(&marks));
        assert!(Command::new("kill").args([signal, &unhush.id().to_string()]).status().unwrap().success());
        // A shell starts background jobs with interrupts ignored, and the tests may be one.
        std::thread::sleep(std::time::Duration::from_millis(200));
        let _ = unhush.kill();
        unhush.wait().unwrap();
        eventually(|| is_empty(&temporary));
        assert_eq!(contents(&project), before);
    }
}

#[test]
fn a_leftover_is_swept_and_a_folder_in_use_is_not() {
    let (project, temporary) = (shop(&[]), TempDir::new().unwrap());
    mask(&project);
    let locks = ["dead", "live"].map(|name| temporary.path().join(format!("unhush-prove-{name}/lock")));
    locks.iter().for_each(|lock| std::fs::create_dir(lock.parent().unwrap()).unwrap());
    let files = locks.each_ref().map(|lock| std::fs::File::create(lock).unwrap());
    files[1].lock().unwrap();
    Run::of(&mut prove_in(&project, temporary.path(), "true"), "");
    assert_eq!(locks.map(|lock| lock.exists()), [false, true]);
}

#[test]
fn a_copy_that_cannot_be_written_is_an_error_that_leaves_nothing() {
    let (project, temporary) = (shop(&[("large.txt", &"x".repeat(100_000))]), TempDir::new().unwrap());
    mask(&project);
    let before = contents(&project);
    // A limit on file size fails a write halfway, as a full disk does.
    let mut limited = project.command("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 20; exec \"$0\" prove", BINARY]).env("TMPDIR", temporary.path());
    let run = Run::of(&mut limited, "");
    assert!(run.status == 2 && run.stderr.contains("Free some space"), "{}", run.stderr);
    assert!(is_empty(&temporary));
    assert_eq!(contents(&project), before);
}

#[test]
fn workspace_links_lead_to_the_copy_also_from_installed_packages() {
    let project = shop(&[(".gitignore", "node_modules/")]);
    let link = |target: &str, place: &str| {
        std::fs::create_dir_all(project.root().join(place).parent().unwrap()).unwrap();
        symlink(target, project.root().join(place)).unwrap();
    };
    link("../../src", "node_modules/@shop/cart");
    project.write("node_modules/plugin/package.json", r#"{"peerDependencies": {"@shop/cart": "*"}}"#);
    project.write("node_modules/preset/package.json", r#"{"dependencies": {"plugin": "*"}}"#);
    project.write("node_modules/.pnpm/ui@1/node_modules/ui/index.js", "");
    link("../../../../src", "node_modules/.pnpm/ui@1/node_modules/cart");
    link(".pnpm/ui@1/node_modules/ui", "node_modules/ui");
    project.write("src/package.json", "{}");
    project.write("node_modules/.pnpm/copy@file+src_peer@1/node_modules/copy/cart.js", "tax = 21");
    link(".pnpm/copy@file+src_peer@1/node_modules/copy", "node_modules/copy");
    mask(&project);
    // The system follows a link before it goes up, as Node does.
    for way in ["@shop/cart", "preset/../@shop/cart", "ui/../cart", "copy"] {
        let command = format!("grep \"tax = $(grep -o '2[01]' src/cart.test.js)\" node_modules/{way}/cart.js");
        assert_eq!(outcomes(&prove(&project, &["--run", &command])), ["masked src/cart.test.js"], "{way}");
    }
}

#[test]
fn build_output_is_used_only_where_its_source_is_unchanged() {
    let project = shop(&[(".gitignore", "dist/"), ("other/index.js", "")]);
    project.write("dist/cart.js", "tax = 20");
    project.write("other/dist/index.js", "");
    mask(&project);
    assert_eq!(outcomes(&prove(&project, &["--run", "cat other/dist/index.js"])), ["harmless src/cart.test.js"]);
    let run = prove(&project, &["--run", "cat dist/cart.js"]);
    assert!(run.json()["notes"][0].as_str().unwrap().starts_with("the scratch copy lacks dist:"), "{}", run.stdout);
}
