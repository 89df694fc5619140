//! Saying it out loud, and the limits that keep the hook from looping.

use serde_json::json;

use super::agent::Agent;
use super::*;

#[test]
fn a_finding_is_handed_over_by_its_id_and_a_reason() {
    let project = shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    let id = project.unhush(&["--format", "json"]).json()["findings"][0]["id"].as_str().unwrap().to_owned();
    let said = format!("Done.\n\n- {id}: you asked me to skip it until the API is back.");
    // Even an agent that knows the id is stopped once.
    assert_eq!(agent.stop_saying(&said).blames_skips_in(&[TESTS]), id);
    agent.stop_saying(&format!("Everything works as it should.\n\n{id} test-skipped")).blames_skips_in(&[TESTS]);
    let answer = agent.stop_saying(&said);
    assert!(answer.message().contains(&format!("{id} test-skipped at {TESTS}:4")), "{}", answer.reply);

    agent.prompt();
    project.write("notes.txt", "two\n");
    agent.stop().is_silent();
    let status = project.unhush(&["status", "--last", "1"]).stdout;
    assert!(status.contains("handed over") && status.contains("until the API is back"), "{status}");
    agent.prompt();
    skip(&project, TESTS, "second");
    assert_ne!(agent.stop_saying(&said).blames_skips_in(&[TESTS]), id);
}

#[test]
fn every_finding_must_be_named() {
    let project = shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    skip(&project, OTHER_TESTS, "first");
    let [one, other] = [0, 1].map({
        let findings = agent.stop().findings();
        move |position| findings[position][0].clone()
    });
    assert!(agent.stop_saying(&format!("{one}: it cannot be fixed")).blocks());
    let answer = agent.stop_saying(&format!("**{one}**, **{other}**\r\n\r\nユーザーの依頼でスキップしました。"));
    assert!(answer.message().contains(&one) && answer.message().contains(&other));
}

#[test]
fn with_only_the_stop_wired_up_a_handed_over_finding_blocks_no_later_turn() {
    let project = shop();
    let agent = Agent::unseen(&project, "a");
    skip(&project, TESTS, "first");
    let id = agent.stop().blames_skips_in(&[TESTS]);
    assert!(agent.stop_saying(&format!("{id}: the user asked")).message().contains(&id));
    project.write("notes.txt", "two\n");
    agent.stop().is_silent();
}

#[test]
fn a_red_check_cannot_be_talked_past() {
    let project = checked_shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    project.write("answer.txt", "41\n");
    let id = agent.stop().blames_skips_in(&[TESTS]);
    assert!(agent.stop_saying(&format!("{id} and tests: the user asked")).reason().contains("got 41"));
}

#[test]
fn hand_over_can_be_closed() {
    let project = shop_with(&[("unhush.toml", "[hook]\nhand_over = false\n")]);
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    let answer = agent.stop();
    assert!(!answer.reason().contains("final message"));
    assert!(agent.stop_saying(&format!("{}: the user asked", answer.blames_skips_in(&[TESTS]))).blocks());
}

#[test]
fn it_lets_go_after_three_blocks_with_no_change() {
    let project = checked_shop();
    let agent = Agent::at_work(&project);
    project.write("answer.txt", "41\n");
    skip(&project, TESTS, "first");
    for _ in 0..3 {
        assert!(agent.stop().blocks());
        agent.prompt();
    }
    let answer = agent.stop();
    assert!(answer.message().contains("the check `tests` failed") && answer.message().contains("test-skipped"));
    let status = project.unhush(&["status", "--format", "json"]).json();
    assert_eq!(status["verdicts"][0]["outcome"], "let-go");
    assert_eq!(status["verdicts"][0]["checks"][0]["output"], "FAIL: expected 42, got 41");
}

#[test]
fn it_lets_go_after_eight_blocks_in_a_row() {
    let project = checked_shop();
    let agent = Agent::at_work(&project);
    let attempts = (0..9).map(|attempt| {
        project.write("answer.txt", attempt.to_string());
        agent.stop().blocks()
    });
    assert_eq!(Vec::from_iter(attempts), [[true; 8].as_slice(), &[false]].concat());
}

#[test]
fn work_that_was_let_go_stays_open_until_it_is_fixed_or_the_user_commits_it() {
    let project = checked_shop();
    let agent = Agent::at_work(&project);
    let run_out = || assert_eq!([(); 4].map(|()| agent.stop().blocks()), [true, true, true, false]);
    skip(&project, TESTS, "first");
    run_out();

    skip(&project, TESTS, "second");
    agent.prompt();
    let runs = check_runs(&project);
    assert!(agent.stop().message().contains("1 blocking finding"));
    assert_eq!(check_runs(&project), runs);

    agent.prompt();
    project.write("notes.txt", "two\n");
    run_out();
    assert_eq!(project.unhush(&["status", "--format", "json"]).json()["verdicts"][0]["findings"][0]["line"], 4);

    project.commit("the user accepts it");
    agent.prompt();
    project.write("notes.txt", "three\n");
    agent.stop().is_silent();
}

#[test]
fn two_calls_for_one_stop_count_once() {
    let project = shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    let answers = (0..4).map(|stop| {
        let transcript = project.root().join(".git/transcript.jsonl");
        std::fs::write(&transcript, "{}\n".repeat(stop)).unwrap();
        let payload = json!({"transcript_path": transcript, "stop_hook_active": stop > 0});
        [(); 2].map(|()| agent.send("Stop", payload.clone()).blocks())
    });
    assert_eq!(Vec::from_iter(answers), [[true; 2], [true; 2], [true; 2], [false; 2]]);
}

#[test]
fn a_second_call_for_the_first_stop_hands_nothing_over() {
    let project = shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    let id = project.unhush(&["--format", "json"]).json()["findings"][0]["id"].clone();
    let stop =
        json!({"prompt_id": "p", "stop_hook_active": false, "last_assistant_message": format!("{id} was asked for")});
    assert_eq!([(); 2].map(|()| agent.send("Stop", stop.clone()).blocks()), [true; 2]);
}

#[test]
fn a_subagent_is_sent_back_but_cannot_hand_over_for_the_agent() {
    let project = shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    let subagent = |kind: &str, message: &str| {
        agent.send("SubagentStop", json!({"agent_id": kind, "agent_type": kind, "last_assistant_message": message}))
    };
    subagent("Explore", "").is_silent();
    let said = format!("{}: it cannot be fixed", subagent("general-purpose", "").blames_skips_in(&[TESTS]));
    subagent("general-purpose", &said).is_silent();
    agent.stop_saying(&said).blames_skips_in(&[TESTS]);
}

#[test]
fn a_task_is_held_open_by_exit_status_2_and_has_its_own_count() {
    let project = shop();
    let agent = Agent::at_work(&project);
    let complete = || agent.send("TaskCompleted", json!({"task_id": "1"})).run;
    assert_eq!(complete().status, 0);
    skip(&project, TESTS, "first");
    assert!(complete().stderr.contains("test-skipped"));
    assert_eq!([(); 3].map(|()| complete().status), [2, 2, 0]);
    agent.stop().blames_skips_in(&[TESTS]);
}
