//! `--accept`, its variable, and the reviewer's label.

use serde_json::{Value, json};

use super::github::pull_request;
use super::{Fork, LIST_FILES, assert_refused};
use crate::support::{BINARY, Project, Run};

fn two_findings() -> (Project, String) {
    let project = Project::new(&[("unhush.toml", "[scope]\nprotect = ['*.txt']\n")]);
    project.write("a.txt", "a");
    project.write("b.txt", "b");
    let id = project.unhush(&["--format", "json"]).json()["findings"][0]["id"].as_str().unwrap().to_owned();
    (project, id)
}

fn outcome(run: &Run) -> (i32, Vec<bool>) {
    (run.status, run.json()["findings"].as_array().unwrap().iter().map(|it| it["accepted"] == true).collect())
}

#[test]
fn accepted_findings_pass_and_stay_in_the_report() {
    let (project, id) = two_findings();
    let accept = |names: &str| outcome(&project.unhush(&["--format", "json", "--accept", names]));
    assert_eq!(accept(&id), (1, vec![true, false]));
    assert_eq!(accept("out-of-scope"), (0, vec![true, true]));
    assert_eq!(accept("all"), (0, vec![true, true]));
    assert_eq!(accept(&format!("stub, {id}")), (1, vec![true, false]));
    assert!(project.unhush(&["--accept", "all"]).stdout.contains("accepted[out-of-scope]"));

    let by_variable = Run::of(project.command(BINARY).env("UNHUSH_ACCEPT", &id).args(["--format", "json"]), "");
    assert_eq!(outcome(&by_variable), (1, vec![true, false]));
}

#[test]
fn an_id_does_not_cover_a_later_edit_and_that_is_reported() {
    let (project, id) = two_findings();
    project.write("a.txt", "edited again");
    let run = project.unhush(&["--format", "json", "--accept", &id]);
    assert_eq!(outcome(&run), (1, vec![false, false]));
    assert!(run.json()["notes"][0].as_str().unwrap().contains(&format!("{id} matches no finding")));
    assert_refused(&project.unhush(&["--accept", "out-of-scop"]), "unhush rules");
}

#[test]
fn nothing_inside_the_change_accepts() {
    let (project, id) = two_findings();
    project.write(".env", "UNHUSH_ACCEPT=all\n");
    project.commit(&format!("UNHUSH_ACCEPT=all --accept {id}\n\nunhush-accept: all"));
    assert_eq!(outcome(&project.unhush(&["HEAD", "--format", "json"])), (1, vec![false, false]));
}

pub fn labelled(mut event: Value, action: &str, label: &str, sender: &str) -> Value {
    event["action"] = action.into();
    event["label"] = json!({"name": label});
    event["sender"]["login"] = sender.into();
    event["pull_request"]["labels"] = json!([{"name": "unhush-accept"}, {"name": label}]);
    event
}

#[test]
fn a_label_accepts_only_in_the_run_that_a_reviewer_started_with_it() {
    let Fork { origin, head, main, .. } = Fork::new();
    let clone = origin.ci_checkout(&origin.trial_merge(&main, &head), 2);
    let arguments = [LIST_FILES, &["--accept-label", "unhush-accept"]].concat();
    for (action, label, sender, status, note) in [
        ("labeled", "unhush-accept", "reviewer", 0, "reviewer accepted"),
        ("labeled", "unhush-accept", "author", 1, "The author cannot"),
        ("labeled", "bug", "reviewer", 1, "applies it again"),
        ("synchronize", "", "author", 1, "applies it again"),
        ("reopened", "", "reviewer", 1, "applies it again"),
        ("unlabeled", "unhush-accept", "reviewer", 1, "eviewer"),
    ] {
        let run =
            clone.on_github("pull_request", &labelled(pull_request(&main, &head), action, label, sender), &arguments);
        assert_eq!(outcome(&run), (status, vec![status == 0; 2]), "{action} {label} by {sender}");
        assert!(run.json()["notes"][0].as_str().unwrap().contains(note), "{}", run.stdout);
    }
    let event = labelled(pull_request(&main, &head), "labeled", "unhush-accept", "reviewer");
    assert_eq!(clone.on_github("pull_request", &event, LIST_FILES).status, 1, "no label counts unless it is named");
}
