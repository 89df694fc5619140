//! Each GitHub event, on real merges and shallow clones.

use serde_json::{Value, json};

use super::{Fork, LIST_FILES, TOPIC_FILES, ZEROS, assert_refused, judged_files};
use crate::support::{BINARY, Run};

const SETTING: &str = "fetch-depth: 0";

pub fn pull_request(base: &str, head: &str) -> Value {
    json!({"action": "synchronize", "sender": {"login": "author"}, "pull_request": {
        "number": 7, "user": {"login": "author"}, "labels": [],
        "base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "topic"},
    }})
}

fn push(branch: &str, before: &str, after: &str) -> Value {
    json!({"ref": format!("refs/heads/{branch}"), "before": before, "after": after, "repository": {"default_branch": "main"}})
}

#[test]
fn a_pull_request_is_its_trial_merge_against_the_first_parent_even_if_the_event_has_an_older_base() {
    let Fork { origin, start, head, main, .. } = Fork::new();
    let merge = origin.trial_merge(&main, &head);
    let event = pull_request(&start, &head);
    for depth in [0, 2] {
        let run = origin.ci_checkout(&merge, depth).on_github("pull_request", &event, LIST_FILES);
        assert_eq!(judged_files(&run), TOPIC_FILES);
        assert_eq!(run.json()["compared"], format!("pull request #7, {}..{}", &main[..7], &merge[..7]));
    }
    assert_refused(&origin.ci_checkout(&merge, 1).on_github("pull_request", &event, &[]), SETTING);
}

#[test]
fn a_checked_out_head_is_judged_from_the_merge_base_also_after_it_merged_the_target() {
    let Fork { origin, start, head, main, .. } = Fork::new();
    let updated = origin.trial_merge(&head, &main);
    for tip in [&head, &updated] {
        let event = pull_request(&start, tip);
        assert_eq!(
            judged_files(&origin.ci_checkout(tip, 0).on_github("pull_request", &event, LIST_FILES)),
            TOPIC_FILES
        );
        assert_refused(&origin.ci_checkout(tip, 2).on_github("pull_request", &event, &[]), SETTING);
    }
}

#[test]
fn a_pull_request_that_was_merged_since_is_still_judged() {
    let Fork { origin, head, main, .. } = Fork::new();
    origin.git(&["merge", "-q", "--no-ff", "-m", "land", "topic"]);
    let run = origin.ci_checkout(&head, 0).on_github("pull_request", &pull_request(&main, &head), LIST_FILES);
    assert_eq!(judged_files(&run), TOPIC_FILES);
}

#[test]
fn pull_request_target_judges_the_head_and_never_the_checked_out_base() {
    let Fork { origin, head, main, .. } = Fork::new();
    let event = pull_request(&main, &head);
    let run = origin.ci_checkout(&main, 0).on_github("pull_request_target", &event, LIST_FILES);
    assert_eq!(judged_files(&run), TOPIC_FILES);
    assert_refused(&origin.ci_checkout(&main, 1).on_github("pull_request_target", &event, &[]), "check out or fetch");
}

#[test]
fn a_shallow_clone_that_hides_the_true_merge_base_is_refused() {
    let Fork { origin, start, head, .. } = Fork::new();
    // Both tips reach `start` in few steps, while the later common commit `main` lies deep under the target.
    let tip = origin.trial_merge(&origin.trial_merge(&start, &head), "main");
    origin.git(&["checkout", "-q", "main"]);
    for number in 0..6 {
        origin.add(&format!("later-{number}.txt"));
    }
    let side = origin.git(&["commit-tree", "-p", &start, "-m", "side", &format!("{start}^{{tree}}")]);
    let target = origin.trial_merge("main", &side);
    origin.git(&["update-ref", "refs/heads/main", &target]);

    let clone = origin.ci_checkout(&tip, 4);
    clone.git(&["fetch", "-q", "--depth=3", "origin", "main:refs/remotes/origin/main"]);
    assert_eq!(clone.git(&["merge-base", "HEAD", "origin/main"]), start);
    assert_refused(&clone.on_github("pull_request", &pull_request(&target, &tip), &[]), SETTING);
}

#[test]
fn a_merge_queue_entry_leaves_out_the_entries_ahead_of_it() {
    let Fork { origin, head, .. } = Fork::new();
    let ahead = origin.add("ahead.txt");
    let entry = origin.trial_merge(&ahead, &head);
    let event = json!({"merge_group": {"base_sha": ahead, "head_sha": entry}});
    assert_eq!(judged_files(&origin.ci_checkout(&entry, 2).on_github("merge_group", &event, LIST_FILES)), TOPIC_FILES);
    assert_refused(&origin.ci_checkout(&entry, 1).on_github("merge_group", &event, &[]), SETTING);
}

#[test]
fn a_push_is_all_the_commits_that_it_brought() {
    let Fork { origin, start, first, head, .. } = Fork::new();
    let clone = origin.ci_checkout(&head, 0);
    assert_eq!(judged_files(&clone.on_github("push", &push("topic", &first, &head), LIST_FILES)), [TOPIC_FILES[1]]);
    for branch in ["topic", "main"] {
        let event = push(branch, &start, &head);
        assert_eq!(judged_files(&clone.on_github("push", &event, LIST_FILES)), TOPIC_FILES);
        assert_refused(&origin.ci_checkout(&head, 2).on_github("push", &event, &[]), SETTING);
    }
}

#[test]
fn a_new_or_force_pushed_branch_is_judged_against_the_default_branch() {
    let Fork { origin, head, .. } = Fork::new();
    let (clone, discarded) = (origin.ci_checkout(&head, 0), "1".repeat(40));
    for (before, kind) in [(ZEROS, "new branch"), (&discarded, "force push")] {
        let event = push("topic", before, &head);
        let run = clone.on_github("push", &event, LIST_FILES);
        assert_eq!(judged_files(&run), TOPIC_FILES);
        assert!(run.json()["compared"].as_str().unwrap().contains(kind), "{}", run.stdout);
        assert_refused(&origin.ci_checkout(&head, 1).on_github("push", &event, &[]), SETTING);
    }
}

#[test]
fn a_force_push_to_the_default_branch_never_compares_it_with_itself() {
    let Fork { origin, start, first, head, main } = Fork::new();
    let judged =
        |tip: &str, event: &Value| judged_files(&origin.ci_checkout(tip, 0).on_github("push", event, LIST_FILES));
    assert_eq!(judged(&head, &push("main", &main, &head)), TOPIC_FILES);
    assert_eq!(judged(&start, &push("main", &main, &start)), ["other-people.txt"]);

    origin.git(&["reset", "-q", "--hard", &head]);
    let mut event = push("main", &main, &head);
    assert_refused(&origin.ci_checkout(&head, 0).on_github("push", &event, &[]), &format!("git fetch origin {main}"));
    event["commits"] = json!([{"id": first}, {"id": head}]);
    assert_eq!(judged(&head, &event), TOPIC_FILES);
}

#[test]
fn the_first_push_is_judged_whole() {
    let Fork { origin, start, .. } = Fork::new();
    let run = origin.ci_checkout(&start, 1).on_github("push", &push("main", ZEROS, &start), LIST_FILES);
    assert_eq!(judged_files(&run), ["cart.js", "cart.test.js", "start.txt"]);
}

#[test]
fn a_manual_run_judges_its_branch_or_the_last_commit() {
    let Fork { origin, head, main, .. } = Fork::new();
    let event = |branch: &str| json!({"ref": format!("refs/heads/{branch}"), "repository": {"default_branch": "main"}});
    let run =
        |tip, depth, branch| origin.ci_checkout(tip, depth).on_github("workflow_dispatch", &event(branch), LIST_FILES);
    assert_eq!(judged_files(&run(&head, 0, "topic")), TOPIC_FILES);
    assert_eq!(judged_files(&run(&main, 2, "main")), ["other-people.txt"]);
    assert_refused(&run(&main, 1, "main"), SETTING);
}

#[test]
fn an_event_that_cannot_be_read_is_an_error() {
    let project = super::cart();
    assert_refused(&Run::of(project.command(BINARY).env("GITHUB_ACTIONS", "true"), ""), "GITHUB_EVENT_PATH");
    for name in ["pull_request", "merge_group", "push"] {
        assert_refused(&project.on_github(name, &json!({}), &[]), "GITHUB_EVENT_PATH");
    }
}

#[test]
fn only_a_bare_check_under_a_service_leaves_uncommitted_work_and_it_says_so() {
    let Fork { origin, start, main, .. } = Fork::new();
    origin.write("draft.txt", "draft");
    assert_eq!(judged_files(&Run::of(origin.command(BINARY).env("CI", "true").args(LIST_FILES), "")), ["draft.txt"]);

    let event = push("main", &start, &main);
    let named = origin.on_github("push", &event, &[LIST_FILES, &["--base", "HEAD"]].concat());
    assert_eq!(judged_files(&named), ["draft.txt"]);
    let bare = origin.on_github("push", &event, LIST_FILES);
    assert_eq!(judged_files(&bare), ["other-people.txt"]);
    assert!(bare.json()["notes"][0].as_str().unwrap().contains("Uncommitted changes were not judged"));

    origin.write(".git/checks.toml", "[[check]]\nname = 'git'\nrun = 'git --version'\n");
    let verify = ["verify", "--format", "json", "--protect", "**", "--config", ".git/checks.toml"];
    assert_eq!(judged_files(&Run::of(origin.command(BINARY).env("CI", "true").args(verify), "")), ["draft.txt"]);
    let named = origin.on_github("push", &event, &[&verify[..], &["--base", "HEAD"]].concat());
    assert_eq!(judged_files(&named), ["draft.txt"]);
}
