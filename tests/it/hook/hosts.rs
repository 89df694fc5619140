//! Each host's protocol, and unhush's own errors.

use serde_json::{Value, json};

use super::agent::{Agent, Answer};
use super::*;
use crate::support::BINARY;

const CONFIG: &str = "[scope]\nprotect = ['notes.txt']\n[[check]]\nname = 'lint'\non = 'edit'\nrun = 'false'\n";

/// Calls the hook from outside the repository, as a user-level hook is.
fn call(project: &Project, arguments: &str, payload: &Value) -> Answer {
    let mut command = project.command(BINARY);
    Answer::of(command.current_dir(std::env::temp_dir()).arg("hook").args(arguments.split(' ')), &payload.to_string())
}

fn keys(answer: &Answer) -> Vec<&str> {
    answer.reply.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn codex_and_gemini_get_only_the_keys_that_they_accept() {
    let hosts = [
        (
            "codex",
            ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
            "last_assistant_message",
            "hookSpecificOutput",
        ),
        ("gemini", ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"], "prompt_response", "decision"),
    ];
    for (host, [prompt, before, after, stop], said, refusal) in hosts {
        let project = shop_with(&[("unhush.toml", CONFIG)]);
        let send = |event: &str, message: &str| {
            let payload = json!({"session_id": "s", "cwd": project.root(), "transcript_path": null, "prompt": "Go",
                "hook_event_name": event, said: message, "tool_name": "write_file", "tool_input": {"file_path": "notes.txt"}});
            call(&project, host, &payload)
        };
        assert_eq!(send(prompt, "").run.stdout, "");
        assert_eq!(keys(&send(before, ""))[0], refusal);
        assert_eq!(send(after, "").reply["hookSpecificOutput"]["hookEventName"], after);
        skip(&project, TESTS, "first");
        let blocked = send(stop, "Done");
        assert_eq!(keys(&blocked), ["decision", "reason"]);
        assert_eq!(
            keys(&send(stop, &format!("{}: asked for it", blocked.blames_skips_in(&[TESTS])))),
            ["systemMessage"]
        );
    }
}

#[test]
fn cursor_gets_a_follow_up_and_its_second_call_through_claudes_settings_counts_once() {
    let project = shop_with(&[("unhush.toml", CONFIG)]);
    let transcript = project.root().join(".git/transcript.jsonl");
    let send = |host: &str, event: &str, loops: u32| {
        let payload = json!({"conversation_id": "c", "workspace_roots": [project.root()], "hook_event_name": event,
            "status": "completed", "loop_count": loops, "transcript_path": transcript,
            "tool_name": "Write", "tool_input": {"file_path": "notes.txt"}});
        call(&project, host, &payload)
    };
    skip(&project, OTHER_TESTS, "first");
    assert_eq!(send("cursor", "beforeSubmitPrompt", 0).reply, json!({"continue": true}));
    assert_eq!(send("cursor", "preToolUse", 0).reply["permission"], "deny");
    assert_eq!(keys(&send("cursor", "postToolUse", 0)), ["additional_context"]);
    skip(&project, TESTS, "first");
    let ids = [0, 1, 2].map(|loops| {
        assert_eq!(keys(&send("cursor", "stop", loops)), ["followup_message"]);
        send("claude", "stop", loops).blames_skips_in(&[TESTS])
    });
    let said = json!({"role": "assistant", "message": {"content": [{"type": "text", "text": format!("{} was asked for", ids[0])}]}});
    std::fs::write(&transcript, format!("{said}\n")).unwrap();
    let answer = send("cursor", "stop", 3);
    assert!(keys(&answer).is_empty() && answer.run.stderr.contains("for you to review"));
}

#[test]
fn copilot_names_its_event_in_the_command() {
    let project = shop_with(&[("unhush.toml", CONFIG)]);
    let transcript = project.root().join(".git/events.jsonl");
    let send = |event: &str, tool: &str| {
        let payload = json!({"sessionId": "s", "cwd": project.root(), "transcriptPath": transcript,
            "toolName": tool, "toolArgs": r#"{"path": "notes.txt"}"#});
        call(&project, &format!("copilot --event {event}"), &payload)
    };
    send("sessionStart", "").is_silent();
    send("userPromptSubmitted", "").is_silent();
    send("preToolUse", "view").is_silent();
    assert_eq!(send("preToolUse", "edit").reply["permissionDecision"], "deny");
    assert_eq!(keys(&send("postToolUse", "edit")), ["additionalContext"]);
    skip(&project, TESTS, "first");
    let id = send("agentStop", "").blames_skips_in(&[TESTS]);
    let said = json!({"type": "assistant.message", "data": {"content": format!("{id} was asked for")}});
    std::fs::write(&transcript, format!("{said}\n{{\"type\": \"assistant.turn_end\"}}\n")).unwrap();
    let answer = send("agentStop", "");
    assert!(keys(&answer).is_empty() && answer.run.stdout.starts_with(r#"{"type":"progress","message":"unhush"#));
}

#[test]
fn a_folder_that_cannot_be_entered_blocks_nothing_and_is_told() {
    let project = shop();
    for (arguments, told) in [
        ("-C missing hook claude", "cannot enter missing"),
        ("-Cmissing hook codex", "cannot enter missing"),
        ("hook gemini -C notes.txt", "cannot enter notes.txt"),
        ("-C hook claude", "cannot enter hook"),
        ("-C my shop hook claude", "unexpected argument"),
    ] {
        let answer = Answer::of(project.command(BINARY).args(arguments.split(' ')), "{}");
        assert!(answer.message().contains(told), "{arguments}: {}", answer.reply);
    }
    for arguments in ["-C missing", "-C missing status", "-C missing check -- hook claude"] {
        assert_eq!(project.unhush(&Vec::from_iter(arguments.split(' '))).status, 2, "{arguments}");
    }
}

#[test]
fn its_own_errors_block_nothing_and_are_told() {
    let project = shop();
    skip(&project, TESTS, "first");
    let outside = tempfile::tempdir().unwrap();
    let here = json!({"cwd": project.root()});
    for (arguments, payload, told) in [
        ("clod", &here, "invalid value 'clod'"),
        ("claude --fast", &here, "unexpected argument '--fast'"),
        ("--event stop", &here, "<HOST>"),
        ("claude --event finish", &here, "no event `finish`"),
        ("claude", &json!({"cwd": project.root(), "prompt": "Go"}), "--event NAME"),
        ("gemini", &json!([1]), "not a JSON object"),
        ("codex", &json!({"cwd": outside.path()}), "not inside a git repository"),
    ] {
        let answer = call(&project, arguments, payload);
        assert!(answer.message().contains(told) && answer.run.stderr.contains(told), "{arguments}: {}", answer.reply);
    }
    call(&project, "claude", &json!({"cwd": project.root(), "hook_event_name": "Notification"})).is_silent();
}

#[test]
fn a_broken_configuration_is_told_and_forgives_nothing() {
    let project = shop_with(&[("unhush.toml", "[scoop]\n")]);
    let agent = Agent::at_work(&project);
    skip(&project, TESTS, "first");
    assert!(agent.stop().message().contains("scoop"));
    assert!(project.unhush(&["status"]).stdout.contains("could not judge"));
    project.write("unhush.toml", "[scope]\n");
    agent.prompt();
    agent.stop().blames_skips_in(&[TESTS]);
}

#[test]
fn status_shows_the_installation_the_last_run_and_the_evidence() {
    let project = checked_shop();
    let status = || project.unhush(&["status"]).stdout;
    assert!(status().contains("not installed") && status().contains("has not run"));
    project.write(".codex/hooks.json", r#"{"hooks": {"Stop": [{"hooks": [{"command": "unhush hook codex"}]}]}}"#);
    let agent = Agent::at_work(&project);
    project.write("answer.txt", "41\n");
    skip(&project, TESTS, "first");
    let id = agent.stop().blames_skips_in(&[TESTS]);
    let status = status();
    for part in
        ["installed for codex (.codex/hooks.json)", "for claude (Stop)", "blocked", "got 41", &id, "still to be judged"]
    {
        assert!(status.contains(part), "{part} in {status}");
    }
}
