//! Before and after a file is edited.

use serde_json::{Value, json};

use super::agent::Agent;
use super::*;

const SCOPE: &str = "[scope]\nallow = ['src/**', 'test/**']\nprotect = ['src/db/**']\n";

fn is_refused(agent: &Agent, tool: &str, input: Value) -> bool {
    let answer = agent.send("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
    assert_eq!(answer.message(), "");
    answer.reply["hookSpecificOutput"]["permissionDecision"] == "deny"
}

#[test]
fn an_edit_out_of_scope_is_refused_however_the_path_is_written() {
    let project = shop_with(&[("unhush.toml", SCOPE), (".gitignore", "tmp/\n")]);
    let mut agent = Agent::at_work(&project);
    agent.cwd = project.root().join("src");
    project.write("unhush.toml", "");
    let refuses = |file: &str| is_refused(&agent, "Write", json!({"file_path": file}));
    let absolute = |file: &str| project.root().join(file).to_str().unwrap().to_owned();
    for file in ["../notes.txt", "db/new/1.sql", "missing/../db/1.sql", &absolute("docs/new.md")] {
        assert!(refuses(file), "{file}");
    }
    for file in ["shop.js", "new/deep/a.js", "../tmp/scratch.js", "../../outside.txt", &absolute(TESTS)] {
        assert!(!refuses(file), "{file}");
    }
    assert!(!is_refused(&agent, "Read", json!({"file_path": "../notes.txt"})));
    let patch = "*** Begin Patch\n*** Update File: shop.js\n*** Move to: db/shop.js\n*** End Patch";
    assert!(is_refused(&agent, "apply_patch", json!({"command": patch})));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("..", project.root().join("src/up")).unwrap();
        assert!(refuses("up/notes.txt"));
    }
}

#[test]
fn a_file_out_of_scope_may_be_put_back() {
    let project = shop_with(&[("unhush.toml", SCOPE)]);
    let agent = Agent::at_work(&project);
    project.write("notes.txt", "changed by a shell command\n");
    assert!(agent.stop().reason().contains("out-of-scope"));
    assert!(!is_refused(&agent, "Edit", json!({"file_path": "notes.txt"})));
}

#[test]
fn edit_checks_get_the_file_and_report_back() {
    let config = "[[check]]\nname = 'lint'\non = 'edit'\nwhen = ['src/**']\nrun = '! grep -H var'\n";
    let project = shop_with(&[("unhush.toml", config)]);
    let agent = Agent::at_work(&project);
    let edit = |file: &str, text: &str| {
        project.write(file, text);
        agent.send("PostToolUse", json!({"tool_name": "Write", "tool_input": {"file_path": project.root().join(file)}}))
    };
    edit("src/a.js", "let a;\n").is_silent();
    edit("notes.txt", "var\n").is_silent();
    assert!(edit("src/$(touch ran) b.js", "var b;\n").reason().contains("| src/$(touch ran) b.js:var b;"));
    assert!(!project.root().join("ran").exists());
}
