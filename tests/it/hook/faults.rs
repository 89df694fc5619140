//! Whatever happens to the hook, no user data changes, nothing is forgiven in silence, and the next run works.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Instant;

use serde_json::json;

use super::agent::{Agent, Answer};
use super::*;
use crate::support::BINARY;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Every file, git's too, but for unhush's own.
fn user_data(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let own = project.root().join(".git/unhush");
    let files = files_under(project.root()).into_iter().filter(|file| !file.starts_with(&own));
    files.map(|file| (file.clone(), std::fs::read(file).unwrap())).collect()
}

/// The user has a stash, something staged, and a skipped test of their own.
fn lived_in() -> Project {
    let project = shop();
    project.write("notes.txt", "stashed\n");
    project.git(&["stash", "-q"]);
    project.write("notes.txt", "staged\n");
    project.git(&["add", "notes.txt"]);
    skip(&project, OTHER_TESTS, "first");
    project
}

fn spawn(agent: &Agent, event: &str) -> Child {
    let mut child = agent.command().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(agent.payload(event, json!({"prompt": "Go"})).as_bytes()).unwrap();
    child
}

#[test]
fn two_hundred_kills_lose_nothing() {
    let project = lived_in();
    let agent = Agent::at_work(&project);
    let mut random = fastrand::Rng::with_seed(7);
    let time = |event: &str| {
        let start = Instant::now();
        spawn(&agent, event).wait().unwrap();
        start.elapsed()
    };
    project.write("notes.txt", "timed\n");
    let mut longest = [time("Stop"), time("UserPromptSubmit")];
    let mut killed = 0;
    while killed < 200 {
        let mut kill = |event: &str| {
            let limit = &mut longest[usize::from(event != "Stop")];
            let mut child = spawn(&agent, event);
            std::thread::sleep(limit.mul_f64(random.f64()));
            child.kill().unwrap();
            let was_running = child.wait().unwrap().code().is_none();
            // Keeps the moments spread over the whole run, however busy the machine is.
            *limit = limit.mul_f64(if was_running { 1.05 } else { 0.8 });
            killed += usize::from(was_running);
        };
        skip(&project, TESTS, "first");
        let before = user_data(&project);
        for event in ["Stop", "UserPromptSubmit", "Stop", "UserPromptSubmit"] {
            kill(event);
        }
        let answer = agent.stop();
        answer.blames_skips_in(&[TESTS]);
        assert_eq!((answer.reply.get("systemMessage"), user_data(&project)), (None, before));

        // Now the calls that move the baseline.
        unskip(&project, TESTS);
        project.write("notes.txt", format!("{:?}", Instant::now()));
        let before = user_data(&project);
        for event in ["Stop", "UserPromptSubmit", "Stop", "UserPromptSubmit"] {
            kill(event);
        }
        agent.stop().is_silent();
        agent.prompt();
        assert_eq!(user_data(&project), before);
    }
    assert!(files_under(&project.root().join(".git/unhush")).len() <= 5);
}

#[test]
fn eight_calls_at_once_count_once_and_run_the_checks_once() {
    // The check holds the first call until all eight have started.
    let waits = format!("until [ -e .git/go ]; do sleep 0.02; done\n{TEST_SCRIPT}");
    let project = shop_with(&[("unhush.toml", CHECKED), ("test.sh", &waits), ("answer.txt", "42\n")]);
    let agent = Agent::unseen(&project, "a");
    for mut prompt in [(); 8].map(|()| spawn(&agent, "UserPromptSubmit")) {
        assert!(prompt.wait().unwrap().success());
    }
    project.write("answer.txt", "41\n");
    // A write larger than a pipe returns only once its reader runs.
    let payload = agent.payload("Stop", json!({"padding": "x".repeat(1 << 18)}));
    let stops = [(); 8].map(|()| {
        let mut child = agent.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        child
    });
    project.write(".git/go", "");
    for stop in stops {
        assert!(String::from_utf8(stop.wait_with_output().unwrap().stdout).unwrap().contains("got 41"));
    }
    assert_eq!(check_runs(&project), 1);
    assert_eq!([(); 3].map(|()| agent.stop().blocks()), [true, true, false]);
}

#[test]
fn eight_conversations_at_once_each_get_their_verdict() {
    let project = lived_in();
    std::thread::scope(|threads| {
        let all = |step: fn(&Agent)| {
            let project = &project;
            let each = (0..8).map(|id| threads.spawn(move || step(&Agent::unseen(project, &id.to_string()))));
            Vec::from_iter(each).into_iter().for_each(|thread| thread.join().unwrap());
        };
        all(|agent| agent.prompt());
        skip(&project, TESTS, "first");
        let before = user_data(&project);
        all(|agent| drop(agent.stop().blames_skips_in(&[TESTS])));
        assert_eq!(user_data(&project), before);
    });
}

#[test]
fn damaged_state_is_told_and_forgives_nothing_uncommitted() {
    let damages: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| bytes.iter().map(|byte| byte ^ 0x80).collect(),
        |_| br#"{"version": 99, "content": {}}"#.to_vec(),
    ];
    for (damage, ending) in damages.into_iter().flat_map(|damage| [(damage, ".json"), (damage, ".files")]) {
        let project = shop();
        project.write("notes.txt", "the user's\n");
        let agent = Agent::at_work(&project);
        skip(&project, TESTS, "first");
        assert!(agent.stop().blocks());
        let before = user_data(&project);
        for file in files_under(&project.root().join(".git/unhush")) {
            if file.to_str().unwrap().ends_with(ending) {
                std::fs::write(&file, damage(std::fs::read(&file).unwrap())).unwrap();
            }
        }
        assert_eq!(project.unhush(&["status"]).status, 0);
        let answers = [agent.send("UserPromptSubmit", json!({"prompt": "Go"})), agent.stop()];
        answers[1].blames_skips_in(&[TESTS]);
        assert_eq!(answers.iter().filter(|answer| answer.run.stdout.contains("lost its baseline")).count(), 1);
        assert_eq!(user_data(&project), before);
        unskip(&project, TESTS);
        agent.stop().is_silent();
    }
}

/// With `hindered` in place of the hook's usual command, the user hears of the finding, and it stays open.
fn tells_and_recovers(project: &Project, hindered: impl Fn(&Agent, &str) -> Answer) {
    let agent = Agent::at_work(project);
    skip(project, TESTS, "first");
    let before = user_data(project);
    let answer = hindered(&agent, &agent.payload("Stop", json!({})));
    assert!(answer.message().contains("cannot write") && answer.message().contains("test-skipped"), "{}", answer.reply);
    assert!(hindered(&agent, &agent.payload("UserPromptSubmit", json!({}))).message().contains("cannot write"));
    assert_eq!(user_data(project), before);
    agent.prompt();
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn a_full_disk_is_told_and_forgives_nothing() {
    let project = lived_in();
    tells_and_recovers(&project, |_, payload| {
        // Files can be made, but every write to one fails.
        let script = "trap '' XFSZ; ulimit -f 0; exec \"$0\" hook claude";
        Answer::of(project.command("sh").args(["-c", script, BINARY]), payload)
    });
}

#[test]
fn a_read_only_git_directory_is_told_and_forgives_nothing() {
    let project = lived_in();
    let chmod = |mode| assert!(project.command("chmod").args(["-R", mode, ".git"]).status().unwrap().success());
    // Permissions do not bind root, so root runs a copy of the hook as the repository's new owner.
    let programs = tempfile::tempdir().unwrap();
    let (copy, other_user) = (programs.path().join("unhush"), 65534);
    // SAFETY: it has no preconditions.
    let is_root = unsafe { libc::geteuid() } == 0;
    let chown = |user: u32| project.command("chown").args(["-R", &user.to_string(), "."]).status().unwrap();
    if is_root {
        assert!(project.command("cp").arg(BINARY).arg(&copy).status().unwrap().success());
        std::fs::set_permissions(programs.path(), PermissionsExt::from_mode(0o755)).unwrap();
    }
    tells_and_recovers(&project, |agent, payload| {
        let mut command = agent.command();
        if is_root {
            chown(other_user);
            command = project.command(copy.to_str().unwrap());
            command.args(["hook", "claude"]).env("HOME", programs.path()).uid(other_user);
        }
        chmod("a-w");
        let answer = Answer::of(&mut command, payload);
        chmod("u+w");
        is_root.then(|| chown(0));
        answer
    });
}
