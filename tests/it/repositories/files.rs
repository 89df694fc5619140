//! Files that could be missed, misread or run.

use super::{changed, paths_in, set, shell};
use crate::hook::agent::Agent;
use crate::hook::{TESTS, fill, skip};
use crate::support::{BINARY, Project, Run};

fn project() -> Project {
    Project::new(&[("a.txt", "one\n"), ("src/b.txt", "two\n"), (".gitignore", "*.log\n")])
}

#[test]
fn a_change_cannot_ignore_its_own_files() {
    let project = project();
    let base = project.git(&["rev-parse", "HEAD"]);
    project.write(".gitignore", "*.log\nhidden/\n*.js\n");
    project.write("test/.gitignore", "*\n");
    for file in ["hidden/deep/a.txt", "src/c.js", "test/d.txt", "hidden/as-before.log"] {
        project.write(file, file);
    }
    let expected = set(&[".gitignore", "hidden/deep/a.txt", "src/c.js", "test/.gitignore", "test/d.txt"]);
    assert_eq!(changed(&project, &[]), expected);
    project.commit("ignore them");
    assert_eq!(changed(&project, &["--base", &base]), expected);
}

#[test]
fn a_change_cannot_ignore_its_own_files_by_deleting_an_exception() {
    let project = Project::new(&[(".gitignore", "*.js\n"), ("test/.gitignore", "!*.js\n")]);
    project.git(&["rm", "-q", "test/.gitignore"]);
    project.write("test/new.js", "new\n");
    assert_eq!(changed(&project, &[]), set(&["test/.gitignore", "test/new.js"]));
}

#[test]
fn a_change_may_ignore_what_tools_write() {
    let project = project();
    project.write(".gitignore", "*.log\nnode_modules\n/env\n");
    for file in ["web/node_modules/a/index.js", "env/pyvenv.cfg", ".ruff_cache/CACHEDIR.TAG", ".husky/_/h"] {
        project.write(file, file);
    }
    [".ruff_cache/.gitignore", ".husky/_/.gitignore"].iter().for_each(|file| project.write(file, "*\n"));
    assert_eq!(changed(&project, &[]), set(&[".gitignore"]));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let project = project();
    shell(&project, "touch -t 202001010000 a.txt; git add a.txt; echo two > a.txt; touch -t 202001010000 a.txt");
    assert_eq!(changed(&project, &[]), set(&["a.txt"]));
}

#[test]
fn deleting_a_skip_worktree_file_is_seen_outside_a_sparse_checkout() {
    let project = project();
    shell(&project, "git update-index --skip-worktree a.txt; rm a.txt");
    assert_eq!(changed(&project, &[]), set(&["a.txt"]));
}

#[test]
fn changes_outside_a_sparse_index_are_seen() {
    let project = project();
    project.write("far/away/c.txt", "three\n");
    project.write("far/d.txt", "four\n");
    project.write("gone/e.txt", "five\n");
    shell(&project, "git add .; git commit -m more; echo new > gone/e.txt; git commit -am edit");
    shell(&project, "git sparse-checkout set --sparse-index src; git reset --soft HEAD~");
    project.write("far/away/c.txt", "edited\n");
    assert_eq!(changed(&project, &["--staged"]), set(&["gone/e.txt"]));
    assert_eq!(changed(&project, &[]), set(&["far/away/c.txt", "gone/e.txt"]));
}

#[test]
fn a_submodule_changes_when_its_commit_does() {
    let project = project();
    shell(&project, "git -c protocol.file.allow=always submodule add \"$PWD\" lib; git commit -m lib");
    shell(&project, "git -C lib commit --allow-empty -m next");
    assert_eq!(changed(&project, &[]), set(&["lib"]));
    project.git(&["add", "lib"]);
    assert_eq!(changed(&project, &["--staged"]), set(&["lib"]));
}

#[test]
fn the_temporary_index_of_a_commit_is_the_one_judged() {
    for (commit, expected) in [("", &["a.txt"][..]), ("-a", &["a.txt", "src/b.txt"]), ("src/b.txt", &["src/b.txt"])] {
        let project = project();
        let check = format!("'{BINARY}' -C src check --staged --protect '**' --format json > .git/report.json");
        project.write(".git/hooks/pre-commit", format!("#!/bin/sh\n{check}\n"));
        shell(&project, "chmod +x .git/hooks/pre-commit; echo 1 > a.txt; git add a.txt; echo 2 > src/b.txt");
        shell(&project, &format!("! git commit -m refused {commit}"));
        assert_eq!(paths_in(&Run::of(project.command("cat").arg(".git/report.json"), "")), set(expected), "{commit}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn paths_that_are_not_utf_8_stay_apart() {
    let project = Project::empty();
    fill(&project);
    let folders = r#"one=$(printf 'caf\351'); other=$(printf 'caf\350');"#;
    shell(
        &project,
        &format!("{folders} mkdir $one $other; cp {TESTS} $one; cp {TESTS} $other; git add .; git commit -m start"),
    );
    shell(&project, &format!("{folders} echo untracked > $other/$other"));
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    shell(&project, &format!("{folders} cp {TESTS} $one; git checkout {TESTS}"));
    assert_eq!(changed(&project, &[]), set(&["caf%E8/caf%E8", "caf%E9/cart.test.js"]));
    agent.stop().blames_skips_in(&["caf%E9/cart.test.js"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_huge_file_is_never_loaded() {
    let project = project();
    let huge = |file: &str| std::fs::File::create(project.root().join(file)).unwrap().set_len(64 << 30).unwrap();
    huge("users.bin");
    let agent = Agent::at_work(&project);
    huge("agents.bin");
    project.remove("a.txt");
    let within_limits = |arguments: &str, input: &str| {
        let script = format!("ulimit -v 4000000; exec timeout 20 \"$0\" {arguments}");
        Run::of(project.command("sh").args(["-c", &script, BINARY]).env("RAYON_NUM_THREADS", "2"), input)
    };
    assert_eq!(within_limits("check", "").status, 0);
    let stop = within_limits("hook claude", &agent.payload("Stop", serde_json::json!({})));
    assert!(
        stop.status == 0 && !stop.stdout.contains("could not") && !stop.stdout.contains("users.bin"),
        "{}",
        stop.stdout
    );
}

#[test]
fn nothing_of_the_repository_is_run_or_written() {
    let project = project();
    project.write(".gitattributes", "* filter=spy diff=spy\n");
    project.commit("attributes");
    for setting in ["filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "core.fsmonitor"] {
        project.git(&["config", setting, "touch ran; cat"]);
    }
    shell(&project, "touch src/b.txt; printf 'new\\r\\n' > a.txt; mkfifo src/pipe");
    let listing = || shell(&project, "find . -type f -exec cksum {} + | sort");
    let before = listing();
    assert_eq!((changed(&project, &[]), changed(&project, &["--staged"])), (set(&["a.txt"]), set(&[])));
    assert_eq!(listing(), before);
}

#[test]
fn a_damaged_index_is_an_error_or_read_but_never_a_crash() {
    let project = project();
    shell(&project, "git update-index --index-version 4 --split-index; echo 1 > a.txt; git add a.txt; git write-tree");
    let index = std::fs::read(project.root().join(".git/index")).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let mut damaged = index.clone();
        damaged[random.usize(..index.len())] = random.u8(..);
        project.write(".git/index", damaged);
        let run = project.unhush(&["check"]);
        assert!(run.status == 0 || (run.status == 2 && run.stderr.starts_with("unhush: ")), "{}", run.stderr);
    }
    project.write(".git/index", &index[..index.len() / 2]);
    assert!(project.unhush(&["check"]).stderr.contains("delete it and run `git reset`"));
}
