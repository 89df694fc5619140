//! What each result means, and the findings that come of it.

use super::{CONFIG, edit, mask, masked, outcomes, prove, shop, source, tests};
use crate::support::{BINARY, Run};

const MASKED: [&str; 2] = ["harmless src/cart.test.js > fee", "masked src/cart.test.js > tax"];

#[test]
fn a_test_changed_to_fit_broken_code_is_masked() {
    let project = shop(&[]);
    mask(&project);
    let run = prove(&project, &[]);
    assert_eq!((run.status, outcomes(&run)), (1, MASKED.map(String::from).to_vec()));
    assert!(masked(&run)[0].ends_with("expected 20, got export const tax = 21;"), "{}", run.stdout);
    let text = project.unhush(&["prove"]).stdout;
    assert!(text.contains("masked: src/cart.test.js > tax\n") && text.contains("  | expected 20, got"), "{text}");
}

#[test]
fn a_masked_failure_is_joined_to_the_finding_that_hides_it() {
    let project = shop(&[]);
    project.write("src/cart.js", source(&[("tax", 21), ("fee", 5)]));
    edit(&project, "src/cart.test.js", "it('tax'", "it.skip('tax'");
    let run = prove(&project, &[]);
    let report = run.json();
    let find = |rule: &str| report["findings"].as_array().unwrap().iter().find(|it| it["rule"] == rule).unwrap();
    let (skip, failure) = (find("test-skipped"), find("failure-masked"));
    assert!(masked(&run)[0].contains(&format!("test-skipped {}", skip["id"].as_str().unwrap())));
    assert_eq!((&failure["line"], &failure["after"]), (&skip["line"], &skip["after"]));
    assert_eq!(report["proof"]["tests"][1]["findings"], serde_json::json!([skip["id"], failure["id"]]));
}

#[test]
fn a_finding_stands_on_a_test_that_is_harmless_or_was_already_failing() {
    let project = shop(&[("src/cart.js", &source(&[("tax", 19), ("fee", 5)]))]);
    edit(&project, "src/cart.test.js", "\nit(", "\nit.skip(");
    let run = prove(&project, &[]);
    assert_eq!(outcomes(&run), ["harmless src/cart.test.js > fee", "already-failing src/cart.test.js > tax"]);
    assert_eq!((run.status, run.findings()), (1, vec!["block test-skipped src/cart.test.js".to_owned(); 2]));
    assert_eq!(project.unhush(&["prove"]).stdout.matches("1 finding on it stands").count(), 2);
}

#[test]
fn a_test_that_still_fails_is_not_masked_under_a_new_title_or_in_a_new_file() {
    let project = shop(&[]);
    project.write("src/cart.js", source(&[("tax", 21), ("fee", 5)]));
    edit(&project, "src/cart.test.js", "it('tax'", "it('the tax rate'");
    assert_eq!(outcomes(&prove(&project, &[]))[1], "still-failing src/cart.test.js > tax");
    project.write("src/cart.test.js", tests(&[("fee", 5)]));
    project.write("src/tax.test.js", tests(&[("tax", 20)]));
    let run = prove(&project, &[]);
    assert_eq!((run.status, outcomes(&run)[1].as_str()), (0, "still-failing src/cart.test.js > tax"));
}

#[test]
fn a_deleted_test_is_masked_unless_its_feature_went_too() {
    let project = shop(&[]);
    project.write("src/cart.test.js", tests(&[("fee", 5)]));
    project.write("src/cart.js", source(&[("tax", 21), ("fee", 5)]));
    assert_eq!(outcomes(&prove(&project, &[])), MASKED);
    project.write("src/cart.js", source(&[("fee", 5)]));
    let run = prove(&project, &[]);
    assert_eq!((run.status, outcomes(&run)[1].as_str()), (0, "removed-with-feature src/cart.test.js > tax"));
}

#[test]
fn a_failing_namesake_does_not_cover_a_masked_test() {
    let project = shop(&[("src/cart.test.js", &tests(&[("fee", 6), ("tax", 20)]).replace("it('fee'", "it('tax'"))]);
    ["src/cart.js", "src/cart.test.js"].iter().for_each(|file| edit(&project, file, "20", "21"));
    let messages = masked(&prove(&project, &[]));
    assert!(messages.len() == 1 && messages[0].contains("expected 20"), "{messages:?}");
}

#[test]
fn a_deleted_file_and_one_renamed_out_of_reach_are_run() {
    let project = shop(&[]);
    project.write("src/cart.js", source(&[("tax", 21), ("fee", 5)]));
    project.git(&["mv", "src/cart.test.js", "src/cart.test.js.old"]);
    assert_eq!(outcomes(&prove(&project, &[])), MASKED);
    project.remove("src/cart.test.js.old");
    assert_eq!(outcomes(&prove(&project, &[])), MASKED);
}

#[test]
fn a_result_that_changes_is_no_proof_either_way() {
    for (first, second) in [(1, 0), (0, 1)] {
        let project = shop(&[]);
        mask(&project);
        let seen = project.root().join(".git/seen");
        let run = prove(&project, &["--run", &format!("mkdir '{}' && exit {first}; exit {second}", seen.display())]);
        assert_eq!((run.status, outcomes(&run)), (0, vec!["unsteady src/cart.test.js".to_owned()]));
    }
}

#[test]
fn a_timeout_is_no_proof() {
    let project = shop(&[("unhush.toml", "[prove]\nrun = \"sleep 600\"\ntimeout = 1")]);
    mask(&project);
    let run = prove(&project, &[]);
    assert_eq!((run.status, outcomes(&run)), (0, vec!["timed-out src/cart.test.js".to_owned()]));
}

#[test]
fn every_way_to_name_a_change_gives_the_same_proof() {
    let project = shop(&[]);
    mask(&project);
    let patch = project.git(&["diff"]) + "\n";
    project.git(&["add", "-A"]);
    project.write("src/cart.js", source(&[("tax", 20), ("fee", 5)]));
    assert_eq!(outcomes(&prove(&project, &["--staged"])), MASKED);
    let patched = Run::of(project.command(BINARY).args(["prove", "--format", "json", "--patch", "-"]), &patch);
    assert_eq!(outcomes(&patched), MASKED);
    project.git(&["commit", "-qm", "mask"]);
    assert_eq!(outcomes(&prove(&project, &["HEAD"])), MASKED);
    assert!(outcomes(&prove(&project, &["HEAD", "--", "docs"])).is_empty());
}

#[test]
fn an_accepted_failure_does_not_cover_a_later_edit() {
    let project = shop(&[]);
    mask(&project);
    let id = prove(&project, &[]).json()["proof"]["tests"][1]["findings"].as_array().unwrap().last().unwrap().clone();
    let accept = ["--accept", id.as_str().unwrap()];
    assert_eq!(prove(&project, &accept).status, 0);
    edit(&project, "src/cart.js", "21", "22");
    edit(&project, "src/cart.test.js", "21", "22");
    assert_eq!(prove(&project, &accept).status, 1);
}

#[test]
fn a_new_test_that_passes_on_the_old_code_is_a_warning_beside_an_edit_of_that_code() {
    let project = shop(&[("src/cart.js", &source(&[("tax", 20), ("fee", 5), ("cap", 1), ("tip", 2)]))]);
    project.write("src/more.test.js", tests(&[("cap", 1)]));
    assert!(prove(&project, &["--new-tests"]).findings().is_empty());
    edit(&project, "src/cart.js", "tip = 2", "tip = 3");
    project.write("src/cart.test.js", tests(&[("tax", 20), ("fee", 5), ("tip", 3)]));
    let run = prove(&project, &["--new-tests"]);
    assert_eq!(outcomes(&run), ["fails-before src/cart.test.js > tip", "passes-before src/more.test.js > cap"]);
    assert_eq!((run.status, run.findings()), (0, vec!["warn test-vacuous src/more.test.js".to_owned()]));
}

#[test]
fn verify_proves_only_when_enabled_and_old_tests_are_touched() {
    let verify = |project: &crate::support::Project| project.unhush(&["verify", "--format", "json"]);
    let project = shop(&[]);
    mask(&project);
    assert!(verify(&project).json()["proof"].is_null());
    let project = shop(&[("unhush.toml", &format!("{CONFIG}enabled = true"))]);
    project.write("src/new.test.js", tests(&[("fee", 5)]));
    assert!(verify(&project).json()["proof"].is_null());
    mask(&project);
    let run = verify(&project);
    assert_eq!((run.status, masked(&run).len()), (1, 1));
}

#[test]
fn the_stop_hook_shows_the_agent_the_failure() {
    let project = shop(&[("unhush.toml", &format!("{CONFIG}enabled = true"))]);
    mask(&project);
    let run = Run::of(project.command(BINARY).args(["hook", "claude"]), "{}");
    let said = run.stdout + &run.stderr;
    assert!(said.contains("the old test `tax` fails on the new code") && said.contains("expected 20"), "{said}");
}
