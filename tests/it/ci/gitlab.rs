//! Each kind of GitLab pipeline.

use super::{Fork, LIST_FILES, TOPIC_FILES, ZEROS, assert_refused, judged_files};
use crate::support::{BINARY, Project, Run};

const SETTING: &str = "GIT_DEPTH";

/// The names in `variables` lack their `CI_` prefix.
fn pipeline(clone: &Project, variables: &[(&str, &str)]) -> Run {
    let mut command = clone.command(BINARY);
    command.env("GITLAB_CI", "true").env("CI_DEFAULT_BRANCH", "main").env("CI_COMMIT_BEFORE_SHA", ZEROS);
    command.env("CI_COMMIT_SHA", clone.git(&["rev-parse", "HEAD"])).env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "");
    command.envs(variables.iter().map(|(name, value)| (format!("CI_{name}"), value)));
    Run::of(command.args(LIST_FILES).args(["--accept-label", "ok"]), "")
}

#[test]
fn a_merge_request_is_judged_from_its_diff_base() {
    let Fork { origin, start, head, .. } = Fork::new();
    let variables = [("MERGE_REQUEST_IID", "7"), ("MERGE_REQUEST_DIFF_BASE_SHA", &start)];
    let run = pipeline(&origin.ci_checkout(&head, 20), &variables);
    assert_eq!(judged_files(&run), TOPIC_FILES);
    assert_eq!(run.json()["compared"], format!("merge request !7, {}..{}", &start[..7], &head[..7]));
    assert_refused(&pipeline(&origin.ci_checkout(&head, 2), &variables), SETTING);
}

#[test]
fn merged_results_and_trains_leave_out_other_peoples_commits() {
    let Fork { origin, start, head, main, .. } = Fork::new();
    let ahead_on_the_train = origin.add("ahead.txt");
    for target in [&main, &ahead_on_the_train] {
        let merge = origin.trial_merge(target, &head);
        let variables = [
            ("MERGE_REQUEST_IID", "7"),
            ("MERGE_REQUEST_DIFF_BASE_SHA", &start),
            ("MERGE_REQUEST_TARGET_BRANCH_SHA", &main),
            ("MERGE_REQUEST_SOURCE_BRANCH_SHA", &head),
        ];
        assert_eq!(judged_files(&pipeline(&origin.ci_checkout(&merge, 2), &variables)), TOPIC_FILES);
        assert_refused(&pipeline(&origin.ci_checkout(&merge, 1), &variables), SETTING);
    }
}

#[test]
fn branch_pipelines_judge_the_push_the_branch_or_the_last_commit() {
    let Fork { origin, first, head, main, .. } = Fork::new();
    let (clone, discarded) = (origin.ci_checkout(&head, 0), "1".repeat(40));
    let pushed = |clone: &Project, before: &str| {
        pipeline(clone, &[("COMMIT_BRANCH", "topic"), ("PIPELINE_SOURCE", "push"), ("COMMIT_BEFORE_SHA", before)])
    };
    assert_eq!(judged_files(&pushed(&clone, &first)), [TOPIC_FILES[1]]);
    for before in [ZEROS, &discarded] {
        assert_eq!(judged_files(&pushed(&clone, before)), TOPIC_FILES);
        assert_refused(&pushed(&origin.ci_checkout(&head, 20), before), SETTING);
    }
    let manual = pipeline(&origin.ci_checkout(&main, 20), &[("COMMIT_BRANCH", "main"), ("PIPELINE_SOURCE", "web")]);
    assert_eq!(judged_files(&manual), ["other-people.txt"]);
}

#[test]
fn a_label_accepts_only_the_commit_that_it_names() {
    let Fork { origin, start, first, head, .. } = Fork::new();
    let labels = format!("bug,ok,ok-{}", &first[..16]);
    let variables =
        [("MERGE_REQUEST_IID", "7"), ("MERGE_REQUEST_DIFF_BASE_SHA", &start), ("MERGE_REQUEST_LABELS", &labels)];
    let labelled = pipeline(&origin.ci_checkout(&first, 0), &variables);
    assert_eq!((labelled.status, &labelled.json()["findings"][0]["accepted"]), (0, &true.into()));
    let later = pipeline(&origin.ci_checkout(&head, 0), &variables);
    assert_eq!(later.status, 1);
    assert!(later.stdout.contains(&format!("ok-{}", &head[..16])), "{}", later.stdout);
}
