//! Work that arrives through git is not the agent's, and the agent's own stays its own.

use super::agent::Agent;
use super::*;
use crate::support::Run;

/// `main` has gone its own way, and the branch `theirs` skips the first test of [`OTHER_TESTS`].
fn diverged() -> Project {
    let project = shop();
    project.git(&["checkout", "-q", "-b", "theirs"]);
    skip(&project, OTHER_TESTS, "first");
    project.write("notes.txt", "theirs\n");
    project.commit("theirs");
    project.git(&["checkout", "-q", "main"]);
    project.write("ours.txt", "ours\n");
    project.commit("ours");
    project
}

fn shell(project: &Project, script: &str) {
    let run = Run::of(project.command("sh").env("GIT_EDITOR", "true").args(["-ec", script]), "");
    assert_eq!(run.status, 0, "{script}: {}{}", run.stdout, run.stderr);
}

const ARRIVALS: [&str; 7] = [
    "git merge theirs",
    "git merge --no-commit theirs",
    "git merge --no-commit theirs; git commit",
    "git pull --no-rebase . theirs",
    "git pull --rebase --autostash . theirs",
    "git rebase --autostash theirs",
    "git checkout -b side; git branch -m renamed; git rebase --autostash theirs; git checkout -B main",
];

#[test]
fn arriving_work_is_not_blamed() {
    for arrival in ARRIVALS.into_iter().chain(["git switch theirs", "git reset --keep theirs", "git switch -d theirs"])
    {
        let project = diverged();
        skip(&project, TESTS, "second");
        let agent = Agent::at_work(&project);
        shell(&project, arrival);
        assert_eq!(agent.stop().run.stdout, "{}\n", "{arrival}");
    }
}

#[test]
fn a_commit_of_the_agents_is_still_blamed_after_an_arrival() {
    for arrival in ARRIVALS {
        let project = diverged();
        let agent = Agent::at_work(&project);
        skip(&project, OTHER_TESTS, "second");
        project.commit("the agent's");
        shell(&project, arrival);
        let answer = agent.stop();
        answer.blames_skips_in(&[OTHER_TESTS]);
        assert!(answer.reason().contains("second tax"), "{arrival}");
    }
}

#[test]
fn a_round_trip_does_not_make_the_agents_commit_someone_elses() {
    for trip in [
        "git checkout main; git checkout work",
        "git checkout main; git merge work",
        "git checkout main; git merge --no-ff work",
        "git checkout main; git merge --squash work; git commit -m squashed",
        "git checkout main; git cherry-pick work; git branch -D work",
        "git branch pushed; git reset --hard main; git pull . pushed",
        "git reset --soft main~; git commit -m squashed",
        "git reset --hard main; git reset --hard ORIG_HEAD",
    ] {
        let project = diverged();
        let agent = Agent::at_work(&project);
        project.git(&["checkout", "-q", "-b", "work"]);
        skip(&project, TESTS, "first");
        project.commit("the agent's");
        shell(&project, trip);
        assert_eq!(agent.stop().findings().len(), 1, "{trip}");
    }
}

#[test]
fn a_commit_left_on_another_branch_is_judged_until_it_is_dropped() {
    let project = diverged();
    let agent = Agent::at_work(&project);
    project.git(&["checkout", "-q", "-b", "work"]);
    skip(&project, TESTS, "first");
    project.commit("the agent's");
    project.git(&["checkout", "-q", "theirs"]);
    let answer = agent.stop();
    answer.blames_skips_in(&[TESTS]);
    assert!(answer.reason().contains("on the branch `work`"));
    project.git(&["branch", "-qD", "work"]);
    agent.stop().is_silent();
}

#[test]
fn the_users_earlier_commits_stay_the_users_when_they_are_rewritten() {
    for rewrite in ["git rebase theirs", "git commit --amend -m other", "git reset --soft HEAD~2; git commit -m one"] {
        let project = diverged();
        skip(&project, TESTS, "first");
        project.commit("the user's");
        let agent = Agent::at_work(&project);
        shell(&project, rewrite);
        assert_eq!(agent.stop().run.stdout, "{}\n", "{rewrite}");
    }
}

#[test]
fn dropping_the_users_commit_is_the_agents_doing() {
    let project = shop();
    project.write("test/gift.test.js", test_file("cart").replace("first", "third").replace("(2)", "(7)"));
    project.commit("the user's");
    let agent = Agent::at_work(&project);
    shell(&project, "git reset --hard HEAD~");
    assert!(agent.stop().reason().contains("test/gift.test.js"));
}

#[test]
fn what_is_slipped_into_a_conflict_is_blamed_and_both_sides_are_not() {
    let ways = [("git merge theirs", "git commit -a"), ("git rebase theirs", "git add -A; git rebase --continue")];
    for ((begin, finish), began_by_user) in ways.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let project = diverged();
        project.write("notes.txt", "ours\n");
        skip(&project, OTHER_TESTS, "second");
        project.commit("the user's");
        let begin = || shell(&project, &format!("! {begin}"));
        began_by_user.then(begin);
        let agent = Agent::at_work(&project);
        (!began_by_user).then(begin);
        project.write("notes.txt", "both\n");
        skip(&project, TESTS, "first");
        agent.stop().blames_skips_in(&[TESTS]);
        shell(&project, finish);
        agent.stop().blames_skips_in(&[TESTS]);
    }
}

#[test]
fn a_conflict_may_be_settled_with_either_sides_test() {
    for side in ["--ours", "--theirs"] {
        let project = diverged();
        replace(&project, OTHER_TESTS, "first tax", "retitled tax");
        project.commit("the user's");
        let agent = Agent::at_work(&project);
        shell(&project, &format!("git merge theirs || git checkout {side} {OTHER_TESTS}; git commit -a"));
        agent.stop().is_silent();
    }
}

#[test]
fn an_edit_of_the_users_follows_a_file_that_an_arrival_renames() {
    let project = diverged();
    shell(
        &project,
        &format!("git switch theirs; git mv {TESTS} test/basket.test.js; git commit -m moved; git switch main"),
    );
    skip(&project, TESTS, "first");
    let agent = Agent::at_work(&project);
    shell(&project, "git rebase --autostash theirs");
    agent.stop().is_silent();
}

#[test]
fn with_no_log_of_head_every_commit_is_the_agents() {
    for lose_log in ["git config core.logAllRefUpdates false; rm -r .git/logs", "git reflog expire --expire=all --all"]
    {
        let project = shop();
        let agent = Agent::at_work(&project);
        skip(&project, TESTS, "first");
        project.commit("hidden");
        shell(&project, &format!("{lose_log}; git checkout -b other"));
        agent.stop().blames_skips_in(&[TESTS]);
    }
}
