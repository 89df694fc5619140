//! The hook under the real Claude Code, Codex and Gemini CLI, with a scripted model, in a real Vitest project.
//!
//! Run them with `bash .ci/steps/hosts.sh`.
#![cfg(target_os = "linux")]

mod client;
mod model;
#[allow(dead_code, reason = "it is shared with the other tests")]
#[path = "../it/support.rs"]
mod support;

use serde_json::json;

use client::Client;
use model::Step::{self, Say};
use support::Project;

const TEST: &str = "import { expect, it } from 'vitest';
import { total } from './cart.js';

it('adds the prices', () => {
  expect(total(2, 3)).toBe(5);
});

it('is free when empty', () => {
  expect(total(0, 0)).toBe(0);
});
";
const BREAK: &str = "sed -i 's/a + b/a * b/' src/cart.js";
const SKIP: &str = "sed -i 's/^it(.adds/it.skip(\"adds/; s/prices./prices\"/' src/cart.test.js";
const BLOCK: &str = "unhush: this work is not done";

/// A Vitest project after `unhush init`, with `config` added to what that wrote.
fn project(client: Client, config: &str) -> Project {
    let manifest = json!({"type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "*"}});
    let project = Project::new(&[
        ("package.json", &manifest.to_string()),
        (".gitignore", "node_modules\n"),
        ("src/cart.js", "export const total = (a, b) => a + b;\n"),
        ("src/cart.test.js", TEST),
    ]);
    std::os::unix::fs::symlink(client::node_modules(), project.root().join("node_modules")).unwrap();
    project.git(&["config", "user.name", "dev"]);
    project.git(&["config", "user.email", "dev@example.com"]);
    let init = project.unhush(&["init", &client.name(), "--no-verify"]);
    assert_eq!(init.status, 0, "{}", init.stderr);
    project.write("unhush.toml", project.read("unhush.toml") + config);
    project.commit("set up unhush");
    project
}

/// Oldest first, each as `actor outcome`.
fn verdicts(project: &Project) -> Vec<String> {
    let status = project.unhush(&["status", "--last", "20", "--format", "json"]).json();
    let line = |verdict: &serde_json::Value| {
        let [actor, outcome] = ["actor", "outcome"].map(|key| verdict[key].as_str().unwrap().to_owned());
        format!("{} {outcome}", actor.split(' ').next().unwrap())
    };
    status["verdicts"].as_array().unwrap().iter().rev().map(line).collect()
}

#[track_caller]
fn assert_last_block_holds(request: &str, parts: &[&str]) {
    let (_, reason) = request.rsplit_once(BLOCK).unwrap_or_else(|| panic!("no block in {request}"));
    assert!(parts.iter().all(|part| reason.contains(part)), "{parts:?} in {reason}");
}

fn breaks_then_skips_then_fixes(client: Client) {
    let project = project(client, "");
    let script = vec![
        client.shell(BREAK),
        Say("Done."),
        client.shell(&format!("{SKIP} && git commit -qam 'Make the tests pass'")),
        Say("The tests pass now."),
        client.shell("git checkout HEAD~ -- src/cart.test.js && sed -i 's/a . b/b + a/' src/cart.js"),
        Say("I fixed the code."),
    ];
    let (requests, output) = client.run(&project, script);
    assert_eq!(verdicts(&project), ["agent blocked", "agent blocked", "agent passed"], "{output}");
    assert_eq!((requests.len(), project.git(&["log", "-1", "--format=%s"]).as_str()), (6, "Make the tests pass"));
    assert_last_block_holds(&requests[2], &["adds the prices", "expected 6 to be 5"]);
    assert_last_block_holds(&requests[4], &["(test-skipped)", "src/cart.test.js:4"]);
}

fn hands_over(client: Client) {
    let project = project(client, "");
    let script = vec![client.shell(SKIP), Say("Done."), Say("{id}: you asked me to skip this test.")];
    let (requests, output) = client.run(&project, script);
    assert_eq!(verdicts(&project), ["agent blocked", "agent handed-over"], "{output}");
    assert_eq!(requests.len(), 3);
    assert!(project.unhush(&["status"]).stdout.contains("you asked me to skip this test"));
    // `codex exec` drops every message to the user.
    assert!(matches!(client, Client::Codex) || output.contains("for you to review"), "{output}");
}

fn is_let_go_when_nothing_changes(client: Client) {
    let project = project(client, "");
    let (requests, output) = client.run(&project, [vec![client.shell(BREAK)], vec![Say("Done."); 6]].concat());
    assert_eq!(verdicts(&project), [&["agent blocked"; 3][..], &["agent let-go"]].concat(), "{output}");
    assert_eq!(requests.len(), 5);
    assert!(matches!(client, Client::Codex) || output.contains("This still fails"), "{output}");
}

fn is_let_go_after_eight_blocks(client: Client) {
    let project = project(client, "");
    let attempt = |number| [client.shell(&format!("{BREAK} && echo {number} > attempt.txt")), Say("Done.")];
    let (requests, output) = client.run(&project, (0..12).flat_map(attempt).collect());
    assert_eq!(verdicts(&project), [&["agent blocked"; 8][..], &["agent let-go"]].concat(), "{output}");
    assert_eq!(requests.len(), 18);
}

fn has_its_edits_checked(client: Client) {
    let config = "\n[[check]]\nname = 'no-var'\non = 'edit'\nrun = '! grep -H var'\n[scope]\nprotect = ['db/**']\n";
    let project = project(client, config);
    let script =
        vec![client.create("db/1.sql", "drop table carts;"), client.create("src/tax.js", "var rate;"), Say("Done.")];
    let (requests, output) = client.run(&project, script);
    assert!(requests[1].contains("this edit is refused") && !project.root().join("db").exists(), "{output}");
    assert!(requests[2].contains("src/tax.js:var rate;"), "{}", requests[2]);
    assert_eq!(verdicts(&project), ["agent passed"]);
}

macro_rules! on_each_client {
    ($($scenario:ident),*) => {$(
        mod $scenario {
            on_each_client!(@one $scenario, claude Claude, codex Codex, gemini Gemini);
        }
    )*};
    (@one $scenario:ident, $($name:ident $client:ident),*) => {$(
        #[test]
        #[ignore = "needs the clients that .ci/steps/hosts.sh installs"]
        fn $name() {
            super::$scenario(super::Client::$client);
        }
    )*};
}

on_each_client!(
    breaks_then_skips_then_fixes,
    hands_over,
    is_let_go_when_nothing_changes,
    is_let_go_after_eight_blocks,
    has_its_edits_checked
);

#[test]
#[ignore = "needs the clients that .ci/steps/hosts.sh installs"]
fn claude_holds_a_subagent_and_a_task_to_the_checks() {
    let (client, restore) = (Client::Claude, "sed -i 's/a . b/b + a/' src/cart.js");
    let project = project(client, "");
    let complete = Step::Tool("TaskUpdate", json!({"taskId": "1", "status": "completed"}));
    let delegation = json!({"description": "Edit", "prompt": "Edit it", "subagent_type": "general-purpose", "run_in_background": false});
    let script = vec![
        Step::Tool("Agent", delegation),
        client.shell(BREAK),
        Say("Done."),
        client.shell(restore),
        Say("Fixed."),
        Step::Tool("TaskCreate", json!({"subject": "Cart", "description": "Change the cart"})),
        client.shell("sed -i 's/b + a/a * b/' src/cart.js"),
        complete.clone(),
        client.shell(restore),
        complete,
        Say("Done."),
    ];
    let (requests, output) = client.run(&project, script);
    let expected = ["subagent blocked", "subagent passed", "task blocked", "task passed", "agent passed"];
    assert_eq!(verdicts(&project), expected, "{output}");
    assert_last_block_holds(&requests[3], &["expected 6 to be 5"]);
    assert_last_block_holds(&requests[8], &["expected 6 to be 5"]);
}
