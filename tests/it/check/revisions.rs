//! Which change each argument names.

use super::*;
use crate::support::BINARY;

const A: &str = "a.test.js";
const B: &str = "web/b.test.js";
const C: &str = "web/deep/c.test.js";
const FOCUSED: &str = "it.only('is new', () => {\n  expect(fresh()).toBe(1)\n})\n";

#[test]
fn a_deleted_and_an_edited_file_are_judged_and_left_alone() {
    let project = Project::new(&[("a.txt", "a"), ("b.txt", "b")]);
    project.remove("a.txt");
    project.write("b.txt", "edited");
    assert_eq!(project.findings(&["--allow", "src"]), ["block out-of-scope a.txt", "block out-of-scope b.txt"]);
    assert_eq!(project.read("b.txt"), "edited");
}

#[test]
fn uncommitted_is_staged_unstaged_and_untracked_but_not_ignored() {
    let project = with_tests(&[A, B], &[(".gitignore", "ignored/\n")]);
    skip(&project, &[A, B]);
    project.git(&["add", A]);
    project.write("x/new.test.js", FOCUSED);
    project.write("ignored/new.test.js", FOCUSED);
    let expected = [skipped(&[A, B]), vec!["block test-focused x/new.test.js".into()]].concat();
    assert_eq!(project.findings(&[]), expected);
    assert_eq!(project.unhush(&["--format", "json"]).findings(), expected);
}

#[test]
fn staged_is_the_content_of_the_index_that_git_names() {
    let project = with_tests(&[A, B], &[]);
    std::fs::copy(project.root().join(".git/index"), project.root().join(".git/other")).unwrap();
    let with_other = |program, arguments: &[&str]| {
        Run::of(project.command(program).env("GIT_INDEX_FILE", ".git/other").args(arguments), "")
    };
    skip(&project, &[A, B]);
    project.git(&["add", A]);
    assert_eq!(with_other("git", &["add", B]).status, 0);
    project.write(A, test_in(A));
    assert_eq!(project.findings(&["--staged"]), skipped(&[A]));
    for folder in [".", "web"] {
        assert_eq!(with_other(BINARY, &["-C", folder, "--staged", "--format", "json"]).findings(), skipped(&[B]));
    }
}

/// `main` skips A, and `topic`, which is checked out, skips B.
fn diverged() -> Project {
    let project = with_tests(&[A, B, C], &[]);
    project.git(&["branch", "topic"]);
    skip(&project, &[A]);
    project.commit("on main");
    project.git(&["checkout", "-q", "topic"]);
    skip(&project, &[B]);
    project.commit("on topic");
    project
}

#[test]
fn base_runs_from_the_merge_base_to_the_working_tree() {
    let project = diverged();
    skip(&project, &[C]);
    assert_eq!(project.findings(&["--base", "main"]), skipped(&[B, C]));
    assert_eq!(project.unhush(&["--base", "main", "--format", "json"]).json()["files"], 2);
}

#[test]
fn ranges_mean_what_they_mean_to_git_diff() {
    let project = diverged();
    project.git(&["tag", "-a", "-m", "release", "v1", "main"]);
    skip(&project, &[C]);
    let ranges = [("main..topic", B), ("main...topic", B), ("topic...v1", A), ("main..", B), ("...main", A)];
    for (range, path) in ranges {
        let run = project.unhush(&["check", "--format", "json", range]);
        assert_eq!(run.findings(), skipped(&[path]), "{range}");
        assert_eq!(run.json()["files"], project.git(&["diff", "--name-only", range]).lines().count(), "{range}");
    }
}

#[test]
fn a_commit_is_judged_against_its_first_parent_or_against_nothing() {
    let project = diverged();
    project.git(&["merge", "-q", "-m", "merge", "main"]);
    assert_eq!(project.findings(&["HEAD"]), skipped(&[A]));
    assert_eq!(project.findings(&["HEAD^"]), skipped(&[B]));
    assert_eq!(Project::new(&[(A, FOCUSED)]).findings(&["HEAD"]), ["block test-focused a.test.js"]);
}

#[test]
fn a_repository_with_no_commit_is_all_new() {
    let project = Project::empty();
    assert_eq!(project.unhush(&[]).status, 0);
    project.write(A, FOCUSED);
    assert_eq!(project.findings(&[]), ["block test-focused a.test.js"]);
    assert_eq!(project.findings(&["--staged"]), NONE);
    project.git(&["add", A]);
    assert_eq!(project.findings(&["--staged"]), ["block test-focused a.test.js"]);
}

#[test]
fn paths_narrow_the_report_and_count_from_the_current_folder() {
    let project = with_tests(&[A, B, C], &[]);
    skip(&project, &[A, B, C]);
    let rows: [(&str, &[&str], &[&str]); 8] = [
        (".", &["web"], &[B, C]),
        (".", &["./web/deep/", A], &[A, C]),
        (".", &["we"], &[]),
        (".", &["web/*.js"], &[B]),
        (".", &["."], &[A, B, C]),
        ("web", &[], &[A, B, C]),
        ("web", &["."], &[B, C]),
        ("web", &["deep", "../a.test.js"], &[A, C]),
    ];
    for (folder, paths, expected) in rows {
        let mut command = project.command(BINARY);
        let run =
            Run::of(command.current_dir(project.root().join(folder)).args(["--format=json", "--"]).args(paths), "");
        assert_eq!(run.findings(), skipped(expected), "{paths:?} in {folder}");
        assert_eq!(run.json()["files"], expected.len());
    }
}

#[test]
fn a_test_that_moved_out_of_the_named_paths_is_not_lost() {
    let project = with_tests(&[A, B], &[]);
    project.write(A, test_in(A) + &test_in(B));
    project.write(B, "");
    assert_eq!(project.findings(&["--", "web"]), NONE);
}

#[test]
fn renames_are_followed_and_found_under_either_name() {
    let project = Project::new(&[(A, &(test_in(A) + &test_in(B) + TEST))]);
    project.remove(A);
    project.write(B, test_in(A) + &test_in(B) + TEST);
    assert_eq!(project.findings(&[]), NONE);
    project.write(B, test_in(A) + &test_in(B) + SKIPPED);
    for path in [A, B] {
        let run = project.unhush(&["--format", "json", "--", path]);
        assert_eq!(run.findings(), skipped(&[B]));
        assert_eq!(run.json()["findings"][0]["old_path"], A);
    }
}
