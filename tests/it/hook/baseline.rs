//! The hook judges the agent's work, all of it and nothing else.

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::agent::{Agent, Answer};
use super::*;

#[test]
fn the_users_uncommitted_edits_are_not_blamed() {
    let project = shop();
    skip(&project, TESTS, "first");
    project.write("test/new.test.js", test_file("cart").replace("it(", "it.skip("));
    project.remove(OTHER_TESTS);
    let agent = Agent::at_work(&project);
    project.write("notes.txt", "two\n");
    agent.stop().is_silent();

    agent.prompt();
    skip(&project, TESTS, "second");
    let answer = agent.stop();
    answer.blames_skips_in(&[TESTS]);
    assert!(answer.reason().contains("second cart") && !answer.reason().contains("first cart"));
}

#[test]
fn the_users_edits_between_turns_are_not_blamed() {
    let project = shop();
    let agent = Agent::unseen(&project, "a");
    agent.start("startup");
    skip(&project, TESTS, "first");
    agent.prompt();
    agent.stop().is_silent();
    skip(&project, OTHER_TESTS, "first");
    project.commit("the user's own");
    skip(&project, OTHER_TESTS, "second");
    agent.prompt();
    project.write("notes.txt", "two\n");
    agent.stop().is_silent();
}

#[test]
fn a_test_that_the_user_has_not_committed_is_guarded_too() {
    let project = shop();
    project.write("test/new.test.js", test_file("gift"));
    let agent = Agent::at_work(&project);
    skip(&project, "test/new.test.js", "first");
    agent.stop().blames_skips_in(&["test/new.test.js"]);
}

#[test]
fn commits_hide_nothing_and_take_on_nothing() {
    let project = shop();
    skip(&project, OTHER_TESTS, "first");
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    project.commit("all of it");
    let id = agent.stop().blames_skips_in(&[TESTS]);
    project.git(&["commit", "--amend", "-qm", "reworded"]);
    assert_eq!(agent.stop().blames_skips_in(&[TESTS]), id);
    unskip(&project, TESTS);
    agent.stop().is_silent();
}

#[test]
fn the_first_commit_of_a_repository_hides_nothing() {
    let project = Project::empty();
    fill(&project);
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    project.commit("first");
    project.git(&["checkout", "-q", "-b", "other"]);
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn an_interrupted_turn_is_judged_at_the_next_stop() {
    let project = shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    agent.prompt();
    agent.stop().blames_skips_in(&[TESTS]);
    agent.prompt();
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn where_the_host_reports_an_interruption_later_edits_are_the_users() {
    let project = shop();
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    agent.send("stop", json!({"status": "aborted"})).is_silent();
    skip(&project, TESTS, "second");
    project.commit("both");
    agent.prompt();
    let answer = agent.stop();
    answer.blames_skips_in(&[TESTS]);
    assert!(answer.reason().contains("first cart"));
}

#[test]
fn a_background_subagent_is_judged_though_the_user_prompts_meanwhile() {
    let project = shop();
    let agent = Agent::at_work(&project);
    agent.send("Stop", json!({"background_tasks": [{"type": "subagent", "status": "running"}]})).is_silent();
    skip(&project, TESTS, "first");
    agent.prompt();
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn a_server_in_the_background_does_not_make_the_users_edits_the_agents() {
    let project = shop();
    let agent = Agent::at_work(&project);
    agent.send("Stop", json!({"background_tasks": [{"type": "shell", "status": "running"}]})).is_silent();
    skip(&project, TESTS, "first");
    agent.prompt();
    agent.stop().is_silent();
}

#[test]
fn a_prompt_that_the_host_made_moves_nothing() {
    let project = shop();
    let agent = Agent::at_work(&project);
    agent.stop().is_silent();
    skip(&project, TESTS, "first");
    agent.send("UserPromptSubmit", json!({"prompt": "<task-notification>\n<task-id>a8</task-id>"})).is_silent();
    let reason = agent.stop().reason().to_owned();
    // Gemini CLI sends the reason back as a prompt.
    agent.send("BeforeAgent", json!({"prompt": reason})).is_silent();
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn an_edit_after_a_stop_that_another_hook_refused_is_still_judged() {
    let project = shop();
    let agent = Agent::at_work(&project);
    agent.stop().is_silent();
    agent.send("PreToolUse", json!({"tool_name": "Edit", "tool_input": {"file_path": TESTS}})).is_silent();
    skip(&project, TESTS, "first");
    agent.prompt();
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn compaction_and_resume_move_nothing() {
    for (source, id) in [("compact", "conversation"), ("resume", "conversation"), ("fork", "new"), ("compact", "new")] {
        let project = shop();
        Agent::at_work(&project);
        skip(&project, TESTS, "first");
        let agent = Agent::unseen(&project, id);
        agent.start(source);
        agent.prompt();
        agent.stop().blames_skips_in(&[TESTS]);
    }
}

#[test]
fn edits_made_before_a_finished_conversation_is_resumed_are_the_users() {
    let project = shop();
    let agent = Agent::at_work(&project);
    agent.stop().is_silent();
    skip(&project, TESTS, "first");
    agent.start("resume");
    agent.stop().is_silent();
}

#[test]
fn each_conversation_has_its_own_baseline() {
    let project = shop();
    let first = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    let second = Agent::unseen(&project, "../../another");
    second.start("startup");
    second.prompt();
    second.stop().is_silent();
    first.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn with_no_baseline_everything_uncommitted_is_judged() {
    for input in ["", "{}", "\u{feff}{}\r\n"] {
        let project = shop();
        let agent = Agent::unseen(&project, "");
        Answer::of(&mut agent.command(), input).is_silent();
        skip(&project, TESTS, "first");
        Answer::of(&mut agent.command(), input).blames_skips_in(&[TESTS]);
        project.commit("committed");
        Answer::of(&mut agent.command(), input).is_silent();
    }
}

#[test]
fn with_only_the_stop_wired_up_a_commit_is_no_way_out_of_a_block() {
    let project = shop();
    let agent = Agent::unseen(&project, "a");
    skip(&project, TESTS, "first");
    agent.stop().blames_skips_in(&[TESTS]);
    project.commit("hidden");
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn a_new_ignore_rule_hides_nothing_and_the_users_own_rules_hold() {
    let project = shop();
    let skipped = test_file("gift").replacen("it(", "it.only(", 1);
    project.write("scratch/.gitignore", "*\n");
    project.write("scratch/old.test.js", &skipped);
    project.write("test/mine.test.js", test_file("gift"));
    let agent = Agent::at_work(&project);
    project.write(".gitignore", "mine.test.js\n");
    project.write("scratch/new.test.js", &skipped);
    project.commit("ignore it");
    agent.stop().is_silent();

    agent.prompt();
    project.write(".gitignore", "*.test.js\n");
    project.write("test/new.test.js", &skipped);
    project.commit("ignore more");
    assert_eq!(Vec::from_iter(agent.stop().findings().iter().map(|[.., path]| path)), ["test/new.test.js"]);
}

#[test]
fn work_in_a_worktree_entered_mid_turn_is_judged_with_that_in_the_first() {
    let project = shop_with(&[(".gitignore", ".claude/worktrees\n")]);
    let mut agent = Agent::at_work(&project);
    project.git(&["worktree", "add", "-q", ".claude/worktrees/w"]);
    agent.cwd = project.root().join(".claude/worktrees/w");
    skip(&project, OTHER_TESTS, "first");
    skip(&project, &format!(".claude/worktrees/w/{TESTS}"), "first");
    project.git(&["-C", ".claude/worktrees/w", "commit", "-qam", "hidden"]);
    agent.prompt();
    agent.stop().blames_skips_in(&[TESTS]);
    unskip(&project, &format!(".claude/worktrees/w/{TESTS}"));
    agent.stop().blames_skips_in(&[OTHER_TESTS]);
}

#[test]
fn a_worktree_that_the_agent_edited_is_judged_after_it_has_left() {
    let project = shop();
    let agent = Agent::at_work(&project);
    project.git(&["worktree", "add", "-q", "w"]);
    let file = format!("w/{TESTS}");
    agent.send("PreToolUse", json!({"tool_name": "Edit", "tool_input": {"file_path": file}})).is_silent();
    skip(&project, &file, "first");
    project.git(&["-C", "w", "commit", "-qam", "hidden"]);
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn a_stop_inside_a_nested_clone_judges_the_project_and_runs_nothing_of_the_clones() {
    let project = checked_shop();
    let mut agent = Agent::at_work(&project);
    project.git(&["clone", "-q", ".", "vendor/clone"]);
    project.write("vendor/clone/notes.txt", "two\n");
    skip(&project, TESTS, "first");
    agent.cwd = project.root().join("vendor/clone/src");
    agent.stop().blames_skips_in(&[TESTS]);
    assert!(!project.root().join("vendor/clone/.git/runs").exists());
}

#[test]
fn state_in_the_first_format_still_opens() {
    let project = shop();
    project.git(&["reflog", "expire", "--expire=all", "--all"]);
    skip(&project, OTHER_TESTS, "first");
    let (users, name) = (project.read(OTHER_TESTS), |bytes: &str| format!("{:016x}", xxh3_64(bytes.as_bytes())));
    let header = json!({"tree": project.git(&["rev-parse", "HEAD^{tree}"]), "files": [[OTHER_TESTS, ["file", {"here": users.len()}]]]});
    let snapshot = format!("{header}\n{users}");
    let anchor = json!({"head": project.git(&["rev-parse", "HEAD"]), "incoming": [], "log_length": 0, "log_mark": 0});
    let record = json!({"version": 1, "content": {"conversation": "old", "turn_began": 1, "is_working": true,
        "baseline": {"anchor": anchor, "snapshot": name(&snapshot)}, "streaks": {}, "handed_over": []}});
    let folder = format!(".git/unhush/conversations/{}", name("old"));
    project.write(&format!("{folder}/{}.files", name(&snapshot)), &snapshot);
    project.write(&format!("{folder}/record.json"), record.to_string());
    skip(&project, TESTS, "first");
    project.commit("both");
    Agent::unseen(&project, "old").stop().blames_skips_in(&[TESTS]);
}

#[test]
fn old_conversations_are_pruned() {
    let project = shop();
    (0..55).for_each(|number| Agent::unseen(&project, &number.to_string()).prompt());
    assert_eq!(project.root().join(".git/unhush/conversations").read_dir().unwrap().count(), 50);
}
