//! `unhush history`.

mod standing;

use serde_json::{Value, json};

use crate::ci::{cart, skipped};
use crate::support::{Project, Run};

const CLAUDE: &str = "Co-Authored-By: Claude <noreply@anthropic.com>";

impl Project {
    /// Commits everything as `author`, at noon on `day`.
    pub fn commit_as(&self, author: &str, day: &str, message: &str) -> String {
        self.git(&["add", "-A"]);
        let (author, date) = (format!("--author={author} <{author}@example.com>"), format!("{day}T12:00:00Z"));
        let mut git = self.command("git");
        git.env("GIT_COMMITTER_DATE", date).args(["commit", "-q", "--allow-empty", &author, "-m", message]);
        assert_eq!(Run::of(&mut git, "").status, 0);
        self.git(&["rev-parse", "HEAD"])
    }

    fn history(&self, arguments: &[&str]) -> Run {
        self.unhush(&[&["history", "--format", "json"], arguments].concat())
    }
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
}

/// Four commits, of which `second` and `fourth` are blocked.
fn team() -> Project {
    let project = Project::empty();
    project.write("unhush.toml", "[scope]\nprotect = ['locked/**']\n");
    project.commit_as("one", "2020-01-01", "first");
    project.write("locked/a.txt", "a");
    project.write("locked/b.txt", "b");
    project.commit_as("one", "2020-02-01", &format!("second\n\n{CLAUDE}\n\n* squashed\n\n{CLAUDE}"));
    project.commit_as("two", "2020-03-01", "third");
    project.write("locked/c.txt", "c");
    project.commit_as("two", "2020-04-01", "fourth");
    project
}

#[test]
fn each_commit_has_the_findings_that_check_gives_it() {
    let project = cart();
    project.write("cart.test.js", skipped());
    let id = project.commit("skip it");
    project.commit("nothing");
    let run = project.history(&[]);
    let commits = &run.json()["commits"];
    assert_eq!((run.status, column(commits, "id"), column(commits, "subject")), (1, json!([id]), json!(["skip it"])));
    let mut expected = project.unhush(&[&id, "--format", "json"]).json()["findings"].clone();
    expected[0]["standing"] = json!({"path": "cart.test.js", "line": 3});
    assert_eq!(commits[0]["findings"], expected);
    assert_eq!(project.history(&["--fail-on", "never"]).status, 0);
    assert_eq!(project.history(&["-n", "1"]).status, 0);
}

#[test]
fn totals_count_by_rule_day_author_and_co_author() {
    let project = team();
    let report = project.history(&[]).json();
    assert_eq!(
        report["totals"],
        json!({"commits": 4, "blocked": 2, "block": 3, "warn": 0, "standing": 3, "merges": 0})
    );
    assert_eq!(report["rules"], json!([{"rule": "out-of-scope", "commits": 2, "block": 3, "warn": 0, "standing": 3}]));
    assert_eq!(column(&report["days"], "block"), json!([0, 2, 0, 1]));
    let authors = ["name", "commits", "block"].map(|key| column(&report["authors"], key));
    assert_eq!(authors, [json!(["one", "two", "Claude"]), json!([2, 2, 1]), json!([2, 1, 2])]);
    assert!(project.unhush(&["history"]).stdout.contains("would have blocked 2 of 4 commits (50.0%)"));

    project.write(".mailmap", "one <one@example.com> <two@example.com>\n");
    assert_eq!(column(&project.history(&[]).json()["authors"], "commits"), json!([4, 1]));
}

#[test]
fn ranges_dates_authors_counts_and_paths_choose_what_is_judged() {
    let project = team();
    for (arguments, judged, subjects) in [
        (&["HEAD~2"][..], 2, json!(["second"])),
        (&["HEAD~2.."], 2, json!(["fourth"])),
        (&["-n", "3"], 3, json!(["fourth", "second"])),
        (&["--since", "2020-02-15"], 2, json!(["fourth"])),
        (&["--since", "2 weeks ago"], 0, json!([])),
        (&["--since", "90.years.ago"], 4, json!(["fourth", "second"])),
        (&["--author", "claude"], 1, json!(["second"])),
        (&["--author", "one@", "-n", "1"], 1, json!(["second"])),
        (&["--", "locked/c.txt"], 4, json!(["fourth"])),
    ] {
        let report = project.history(arguments).json();
        assert_eq!((&report["totals"]["commits"], column(&report["commits"], "subject")), (&judged.into(), subjects));
    }
    for arguments in [&["--since", "soon"][..], &["nowhere"], &["--config", "missing.toml"]] {
        let run = project.history(arguments);
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(arguments.last().unwrap()));
    }
    assert!(Project::empty().history(&[]).stderr.contains("no commit yet"));
}

#[test]
fn a_merged_branch_counts_once_either_by_its_commits_or_by_its_merge() {
    let project = team();
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.write("locked/d.txt", "d");
    project.commit("on the branch");
    project.git(&["checkout", "-q", "main"]);
    project.git(&["merge", "-q", "--no-ff", "-m", "the merge", "topic"]);
    let report = project.history(&["HEAD~1..HEAD"]).json();
    assert_eq!(
        (column(&report["commits"], "subject"), &report["totals"]["merges"]),
        (json!(["on the branch"]), &json!(1))
    );
    let report = project.history(&["HEAD~1..HEAD", "--first-parent"]).json();
    assert_eq!(column(&report["commits"], "subject"), json!(["the merge"]));
}

#[test]
fn a_commit_that_cannot_be_judged_is_named_and_the_others_go_on() {
    let project = team();
    let shallow = Project::empty();
    shallow.git(&["pull", "-q", "--depth=2", project.root().to_str().unwrap(), "main"]);
    let run = shallow.history(&["--fail-on", "never"]);
    let report = run.json();
    assert_eq!((run.status, column(&report["errors"], "subject")), (2, json!(["third"])));
    assert_eq!(column(&report["commits"], "subject"), json!(["fourth"]));
    assert!(run.stderr.contains("git fetch --unshallow"), "{}", run.stderr);
    for format in ["text", "html"] {
        let id = report["errors"][0]["id"].as_str().unwrap();
        assert!(shallow.unhush(&["history", "--format", format]).stdout.contains(&format!("{} third", &id[..7])));
    }
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let project = team();
    let on = |threads| {
        let mut command = project.command(crate::support::BINARY);
        Run::of(command.env("RAYON_NUM_THREADS", threads).args(["history", "--format", "json"]), "").json()
    };
    assert_eq!(on("1"), on("8"));
}
