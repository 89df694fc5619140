//! The shell steps of the generated jobs and of the action, run as the service would run them.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use saphyr::Yaml;
use serde_json::json;

use super::accept::labelled;
use super::github::pull_request;
use super::setup::{PIPELINE, WORKFLOW, yaml};
use super::{cart, path_with, skipped};
use crate::support::{Project, Run};

/// A trial merge of a pull request that skips a test, with the ids of its base and head.
fn checkout() -> (Project, String, String) {
    let origin = cart();
    let base = origin.git(&["rev-parse", "HEAD"]);
    origin.write("cart.test.js", skipped());
    let head = origin.commit("skip");
    (origin.ci_checkout(&origin.trial_merge(&base, &head), 0), base, head)
}

fn generated(target: &str, path: &str) -> Yaml<'static> {
    let project = cart();
    project.unhush(&["init", target]);
    yaml(&project.read(path))
}

/// Runs a script with `stand_in` as the name and body of a program that needs the network.
fn run(clone: &Project, script: &Yaml, variables: &[(&str, String)], stand_in: (&str, &str)) -> Run {
    let program = format!(".git/bin/{}", stand_in.0);
    clone.write(&program, format!("#!/bin/sh\n{}\n", stand_in.1));
    std::fs::set_permissions(clone.root().join(program), PermissionsExt::from_mode(0o755)).unwrap();
    let mut bash = clone.command("bash");
    bash.env("PATH", path_with(&[&clone.root().join(".git/bin")])).envs(variables.iter().cloned());
    Run::of(bash.args(["-ec", script.as_str().unwrap()]), "")
}

const CARGO: (&str, &str) = ("cargo", "echo \"$PWD $*\"");

#[test]
#[ignore = "needs bash"]
fn an_accepted_pull_request_passes_and_lands_through_the_queue_and_no_other_does() {
    let (clone, base, head) = checkout();
    let workflow = generated("github", WORKFLOW);
    let steps = &workflow["jobs"]["unhush"]["steps"];
    let judge = |name, event: &serde_json::Value, accept: &str| {
        let own = vec![("ACCEPT_LABEL", "unhush-accept".into()), ("UNHUSH_ACCEPT", accept.into())];
        run(&clone, &steps[3]["run"], &[clone.github_event(name, event), own].concat(), CARGO)
    };
    let opened = judge("pull_request", &pull_request(&base, &head), "");
    assert_eq!(opened.status, 1);
    assert!(opened.stdout.starts_with("::error file=cart.test.js,line=3,"), "{}", opened.stdout);
    let accepted = labelled(pull_request(&base, &head), "labeled", "unhush-accept", "reviewer");
    assert_eq!(judge("pull_request", &accepted, "").status, 0);

    let entry = json!({"merge_group": {"base_sha": base, "head_sha": clone.git(&["rev-parse", "HEAD"])}});
    for (labels, status) in [("bug unhush-accept", 0), ("bug not-unhush-accept", 1)] {
        clone.write(".git/output", "");
        let variables = [
            ("GITHUB_REF", format!("refs/heads/gh-readonly-queue/release/pr-1/pr-7-{base}")),
            ("GITHUB_REPOSITORY", "owner/name".into()),
            ("GITHUB_OUTPUT", ".git/output".into()),
            ("ACCEPT_LABEL", "unhush-accept".into()),
        ];
        let gh = format!("test \"$2\" = repos/owner/name/pulls/7 && printf '%s\\n' {labels}");
        assert_eq!(run(&clone, &steps[2]["run"], &variables, ("gh", &gh)).status, 0);
        assert_eq!(
            judge("merge_group", &entry, clone.read(".git/output").trim_start_matches("accept=")).status,
            status
        );
    }
}

#[test]
#[ignore = "needs bash"]
fn the_install_steps_build_the_named_commit_or_say_what_to_set() {
    let clone = cart();
    let (workflow, pipeline) = (generated("github", WORKFLOW), generated("gitlab", PIPELINE));
    for script in [&workflow["jobs"]["unhush"]["steps"][0]["run"], &pipeline["unhush"]["script"][0]] {
        let install = |url: &str| {
            run(&clone, script, &[("UNHUSH_GIT_URL", url.into()), ("UNHUSH_GIT_REV", "0123abc".into())], CARGO)
        };
        assert!(install("URL").stdout.ends_with(" install --locked --git URL --rev 0123abc unhush\n"));
        assert!(install("").status != 0 && install("").stderr.contains("UNHUSH_GIT_URL"));
    }
}

#[test]
#[ignore = "needs bash"]
fn the_gitlab_job_fails_and_leaves_the_reports_that_it_declares() {
    let (clone, base, _) = checkout();
    let job = &generated("gitlab", PIPELINE)["unhush"];
    let variables = [("GITLAB_CI", "true".into()), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", base)];
    assert_eq!(run(&clone, &job["script"][1], &variables, CARGO).status, 1);
    for report in [&job["artifacts"]["paths"][0], &job["artifacts"]["reports"]["codequality"]] {
        assert!(clone.read(report.as_str().unwrap()).contains("test-skipped"));
    }
}

#[test]
#[ignore = "needs bash"]
fn the_action_passes_its_inputs_on_as_data() {
    let (clone, base, head) = checkout();
    let action = yaml(include_str!("../../../action.yml"));
    let with = |inputs: &[(&'static str, &str)]| {
        let mut variables = clone.github_event("pull_request", &pull_request(&base, &head));
        variables.extend([("FAIL_ON", "block".into()), ("BINARY", "unhush".into())]);
        variables.extend(inputs.iter().map(|(name, value)| (*name, (*value).to_owned())));
        run(&clone, &action["runs"]["steps"][1]["run"], &variables, CARGO).status
    };
    assert_eq!(with(&[("REPORTS", "sarif=out/a $(b).sarif\n\nhtml=out/*.html\n")]), 1);
    assert!(
        clone.read("out/a $(b).sarif").contains("test-skipped") && clone.read("out/*.html").contains("test-skipped")
    );
    assert_eq!(with(&[("UNHUSH_ACCEPT", "test-skipped")]), 0);
    assert_eq!(with(&[("FAIL_ON", "never")]), 0);
    assert_eq!(with(&[("RANGE", &format!("{base}..{base}"))]), 0);
}
