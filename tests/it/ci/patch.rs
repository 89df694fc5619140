//! `--patch`.

use serde_json::Value;

use super::{LIST_FILES, PASSING, assert_refused, cart, judged_files, skipped};
use crate::support::{BINARY, Project, Run};

fn judge(project: &Project, patch: &str, more: &[&str]) -> Run {
    Run::of(project.command(BINARY).args(LIST_FILES).args(["--patch", "-"]).args(more), patch)
}

fn output(project: &Project, arguments: &[&str]) -> String {
    Run::of(project.command("git").args(arguments), "").stdout
}

fn numbered(word: &str) -> String {
    (0..30).map(|number| format!("{word} {number}\n")).collect()
}

/// A project whose branch `topic` holds every kind of edit, with `main` checked out.
fn every_edit() -> Project {
    let project = cart();
    project.write("src/old.txt", numbered("moved"));
    project.write("src/same.txt", numbered("same"));
    project.write("gone.txt", numbered("gone"));
    project.write("two words é.txt", "no line end");
    project.write("logo.png", b"\x89PNG\0one");
    project.commit("more");
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.write("cart.test.js", skipped());
    project.git(&["mv", "src/old.txt", "src/new.txt"]);
    project.write("src/new.txt", numbered("moved") + "and edited\n");
    project.commit("first");
    project.git(&["mv", "src/same.txt", "same.txt"]);
    project.remove("gone.txt");
    project.write("two words é.txt", "still no line end");
    project.write("logo.png", b"\x89PNG\0two");
    project.write("lib/added.txt", "-- dashes\n@@ -1 +1 @@\n");
    project.write("empty.txt", "");
    project.write("src/new.txt", numbered("moved") + "and edited twice\n");
    project.commit("second");
    project.git(&["checkout", "-q", "main"]);
    project
}

#[test]
fn every_form_of_a_git_diff_gives_the_findings_of_its_commits_and_writes_nothing() {
    let project = every_edit();
    let expected = project.unhush(&[LIST_FILES, &["main..topic"]].concat());
    assert!(expected.findings().contains(&"block test-skipped cart.test.js".to_owned()));
    for form in [
        &["diff", "--binary", "main", "topic"][..],
        &["diff", "--binary", "--no-renames", "main", "topic"],
        &["diff", "--binary", "--no-prefix", "-U0", "main", "topic"],
        &["format-patch", "--stdout", "main..topic"],
    ] {
        let run = judge(&project, &output(&project, form), &[]);
        assert_eq!((run.status, &run.json()["findings"]), (1, &expected.json()["findings"]), "{form:?}");
    }
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_patch_as_windows_saves_it_reads_the_same() {
    let project = every_edit();
    let patch = output(&project, &["diff", "--binary", "main", "topic"]);
    let crlf = format!("\u{feff}{}", patch.replace('\n', "\r\n"));
    let utf16: Vec<u8> = crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [crlf.as_bytes(), &utf16, patch.trim_end().as_bytes()] {
        project.write(".git/saved.diff", saved);
        let run = project.unhush(&[LIST_FILES, &["--patch", ".git/saved.diff"]].concat());
        assert_eq!(run.json()["findings"], judge(&project, &patch, &[]).json()["findings"]);
    }
}

#[test]
fn a_patch_of_a_file_with_crlf_and_a_byte_order_mark_applies() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let project = Project::new(&[("cart.test.js", &saved(PASSING))]);
    project.write("cart.test.js", saved(&skipped()));
    assert!(
        judge(&project, &output(&project, &["diff"]), &[])
            .findings()
            .contains(&"block test-skipped cart.test.js".into())
    );
}

#[test]
fn a_plain_unified_diff_applies() {
    let project = Project::new(&[("src/a.txt", "one\n")]);
    for (old, new) in [("src/a.txt.orig", "src/a.txt"), ("old/src/a.txt", "new/src/a.txt"), ("./src/a.txt", "/tmp/b")] {
        let patch = format!("--- {old}\t2026-01-01\n+++ {new}\t2026-01-02\n@@ -1 +1 @@\n-one\n+two\n");
        assert_eq!(judged_files(&judge(&project, &patch, &[])), ["src/a.txt"], "{old}");
    }
    let open_ended = "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1 +1 @@\n-one\n+two\n\\ No newline at end of file\n";
    let back = "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1 +1 @@\n-two\n\\ No newline at end of file\n+3\n";
    let added = "--- /dev/null\n+++ b/b.txt\n@@ -0,0 +1 @@\n+b\n";
    assert_eq!(judged_files(&judge(&project, &[open_ended, back, added].concat(), &[])), ["b.txt", "src/a.txt"]);
}

#[test]
fn content_that_the_patch_leaves_out_is_named_and_blocks_if_it_is_code() {
    let project = every_edit();
    let unchecked = |patch: &str| -> Vec<(Value, Value)> {
        let report = judge(&project, patch, &[]).json();
        report["unchecked"].as_array().unwrap().iter().map(|it| (it["path"].clone(), it["blocks"].clone())).collect()
    };
    assert_eq!(unchecked(&output(&project, &["diff", "main", "topic"])), [("logo.png".into(), false.into())]);
    project.write(".git/info/attributes", "*.js -diff\n");
    project.write("cart.test.js", skipped());
    project.write("new.test.js", skipped());
    project.git(&["add", "-A"]);
    let hidden = unchecked(&output(&project, &["diff", "--staged"]));
    assert_eq!(hidden, [("cart.test.js".into(), true.into()), ("new.test.js".into(), true.into())]);
}

#[test]
fn a_patch_that_does_not_apply_says_so_and_applies_to_the_named_base() {
    let project = every_edit();
    let patch = output(&project, &["diff", "main", "topic"]);
    project.git(&["checkout", "-q", "topic"]);
    let run = judge(&project, &patch, &[]);
    assert_refused(&run, "does not apply to HEAD: in `cart.test.js`");
    assert_refused(&run, "--base");
    assert_eq!(judge(&project, &patch, &["--base", "main"]).status, 1);
}

#[test]
fn what_is_not_a_whole_patch_never_passes() {
    let project = Project::new(&[("a.txt", "one\ntwo\n")]);
    let head = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n";
    for (patch, cause) in [
        (String::new(), "is empty"),
        ("HTTP 404: Not Found\n".to_owned(), "cannot be read"),
        (format!("{head}@@ -1,2 +1,2 @@\n-one\n"), "cannot be read"),
        (format!("{head}@@ -1 +1 @@\n-one\n+1\njunk\n@@ -2 +2 @@\n-two\n+2\n"), "1 of its 2 hunks"),
        (format!("{head}\u{1b}[36m@@ -1 +1 @@\u{1b}[m\n-one\n+1\n"), "0 of its 1 hunks"),
        (format!("{head}@@\u{a0}-1\u{a0}+1\u{a0}@@\n-one\n+1\n"), "0 of its 1 hunks"),
        (format!("{head}@@\n-one\n+1\n"), "no hunk for `b/a.txt`"),
        ("--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-one\n+1\n".to_owned(), "`b.txt` is not there"),
        ("--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+1\n".to_owned(), "`a.txt` is already there"),
        ("--- a/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n".to_owned(), "holds more"),
        ("--- /dev/null\n+++ b/../out.txt\n@@ -0,0 +1 @@\n+1\n".to_owned(), "outside the repository"),
    ] {
        assert_refused(&judge(&project, &patch, &[]), cause);
    }
    assert_refused(&project.unhush(&["--patch", "missing.diff"]), "missing.diff");
}

#[test]
fn a_change_of_mode_needs_no_hunk() {
    let patch = "diff --git a/cart.js b/cart.js\nold mode 100644\nnew mode 100755\n";
    assert_eq!(judged_files(&judge(&cart(), patch, &[])), ["cart.js"]);
}
