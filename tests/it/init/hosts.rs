//! What `init` writes for each host, and how it is undone.

use serde_json::json;

use super::{CLAUDE, PACKAGE, init, json, tree, try_init};
use crate::hook::agent::Agent;
use crate::support::Project;

const ALL: [&str; 5] = ["claude", "codex", "gemini", "cursor", "copilot"];

fn events(project: &Project, path: &str) -> String {
    json(project, path)["hooks"].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

fn installed(project: &Project) -> Vec<String> {
    unhush::init::installed(project.root()).into_iter().map(|(host, file)| format!("{host} {file}")).collect()
}

#[test]
fn claude_gets_every_event() {
    let project = Project::new(&[PACKAGE]);
    let output = init(&project, &["claude"]);
    assert!(output.starts_with("created unhush.toml\ncreated .claude/settings.json\ncreated CLAUDE.md\n"), "{output}");
    assert_eq!(
        events(&project, CLAUDE),
        "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SubagentStop TaskCompleted"
    );
    let hooks = &json(&project, CLAUDE)["hooks"];
    assert_eq!(
        hooks["Stop"],
        json!([{"hooks": [{"type": "command", "command": "unhush hook claude", "timeout": 660}]}])
    );
    assert_eq!(hooks["PreToolUse"][0]["matcher"], "Edit|MultiEdit|Write|NotebookEdit");
    assert!(serde_json::from_str::<serde_json::Value>(&project.read(CLAUDE)).is_ok(), "Claude Code reads strict JSON");
}

#[test]
fn each_other_host_gets_its_own_form() {
    let project = Project::new(&[PACKAGE]);
    let output = init(&project, &ALL[1..]);
    assert!(output.contains("approve the hooks under /hooks"), "{output}");
    assert_eq!(events(&project, ".codex/hooks.json"), "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop");

    assert_eq!(events(&project, ".gemini/settings.json"), "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent");
    let stop = json!({"type": "command", "command": "unhush hook gemini; exit 0", "timeout": 660_000});
    assert_eq!(json(&project, ".gemini/settings.json")["hooks"]["AfterAgent"], json!([{"hooks": [stop]}]));

    let cursor = json(&project, ".cursor/hooks.json");
    let stop = json!({"type": "command", "command": "unhush hook cursor", "timeout": 660, "loop_limit": 10});
    assert_eq!((&cursor["version"], &cursor["hooks"]["stop"]), (&json!(1), &json!([stop])));

    let copilot = json(&project, ".github/hooks/unhush.json");
    let stop = json!({"type": "command", "command": "unhush hook copilot --event agentStop", "timeoutSec": 660});
    assert_eq!((&copilot["version"], &copilot["hooks"]["agentStop"]), (&json!(1), &json!([stop])));
}

#[test]
fn twice_changes_nothing_and_remove_restores_everything() {
    let project = Project::new(&[PACKAGE, ("AGENTS.md", "# Notes\n"), (".github/CODEOWNERS", "")]);
    let original = tree(&project);
    let arguments = [&ALL[..], &["--reviewer"]].concat();
    init(&project, &arguments);
    let once = tree(&project);
    assert_eq!(installed(&project).len(), 5);
    assert!(init(&project, &arguments).starts_with("Nothing to change.\n"));
    assert_eq!(tree(&project), once);
    init(&project, &["--remove"]);
    assert_eq!(tree(&project), original);
    assert_eq!(init(&project, &["--remove"]), "Nothing to change.\n");
}

#[test]
fn what_init_writes_is_no_finding() {
    let lived_in = [
        ("AGENTS.md", "# Notes\n"),
        (CLAUDE, r#"{"permissions": {"allow": ["Bash(ls)"]}}"#),
        (".gitlab-ci.yml", "unit:\n  script: make test\n"),
    ];
    let others = ["claude --reviewer", "github", "gitlab", "pre-commit"];
    for (targets, files) in ALL.iter().chain(&others).flat_map(|targets| [(targets, &[][..]), (targets, &lived_in)]) {
        let project = Project::new(&[&[("Makefile", "test:\n\ttrue\n")], files].concat());
        let running_init = Agent::at_work(&project);
        init(&project, &Vec::from_iter(targets.split(' ')));
        assert_eq!(project.findings(&[]), [""; 0], "{targets}");
        running_init.stop().is_silent();

        let first_turn = Agent::unseen(&project, "after init");
        first_turn.start("startup");
        first_turn.prompt();
        first_turn.stop().is_silent();
        // A host that loads the hooks in the middle of a turn sends only the stop.
        let joined_late = Agent::unseen(&project, "no start").stop();
        assert!(!joined_late.run.stdout.contains("guard-tampered"), "{targets}: {}", joined_late.reply);

        project.commit("set up unhush");
        assert_eq!(project.findings(&["HEAD"]), [""; 0], "{targets}");
    }
}

#[test]
fn removing_one_host_keeps_what_the_others_need() {
    let project = Project::new(&[PACKAGE]);
    init(&project, &["codex", "cursor"]);
    assert_eq!(init(&project, &["--remove", "cursor"]), "deleted .cursor/hooks.json\n");
    assert_eq!(installed(&project), ["codex .codex/hooks.json"]);
}

#[test]
fn a_dry_run_shows_the_diff_and_neither_writes_nor_runs() {
    let project = Project::new(&[("Makefile", "test:\n\ttouch ran\n"), ("CLAUDE.md", "# \x1b[2JNotes\n")]);
    let original = tree(&project);
    let output = try_init(&project, &["--dry-run"]).stdout;
    assert!(
        output.contains("--- /dev/null\n+++ b/unhush.toml\n") && output.contains("+run = \"make test\"\n"),
        "{output}"
    );
    assert!(output.contains("--- a/CLAUDE.md\n") && output.contains(" # \\u{1b}[2JNotes\n"), "{output}");
    assert_eq!(tree(&project), original);
}

#[test]
fn with_no_target_the_signs_decide() {
    let hosts = |files: &[(&str, &str)]| {
        let project = Project::new(files);
        project.write("src/a.txt", "");
        init(&project, &["-C", "src"]);
        unhush::init::installed(project.root()).into_iter().map(|(host, _)| host).collect::<Vec<_>>()
    };
    assert_eq!(hosts(&[("CLAUDE.md", ""), ("AGENTS.md", ""), (".cursor/rules/a.mdc", "")]), ["claude", "cursor"]);
    assert_eq!(hosts(&[("GEMINI.md", ""), (".github/copilot-instructions.md", "")]), ["gemini", "copilot"]);
    assert_eq!(hosts(&[("AGENTS.md", "")]), ["codex"]);

    let output = init(&Project::new(&[PACKAGE]), &[]);
    assert!(output.contains("created unhush.toml") && output.contains("no sign of an agent"), "{output}");
}

#[test]
fn hooks_wired_by_hand_count_as_installed() {
    let project = Project::new(&[
        (".claude/settings.local.json", r#"{"hooks": {"Stop": [{"hooks": [{"command": "npx unhush hook claude"}]}]}}"#),
        (
            ".codex/config.toml",
            "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = 'unhush hook codex'\n",
        ),
        (".github/hooks/own.json", r#"{"hooks": {"agentStop": [{"bash": "unhush hook copilot --event agentStop"}]}}"#),
        (".cursor/hooks.json", r#"{"hooks": {"sessionStart": [{"command": "unhush hook cursor"}]}}"#),
        (".gemini/settings.json", "{"),
    ]);
    let expected = ["claude .claude/settings.local.json", "codex .codex/config.toml", "copilot .github/hooks/own.json"];
    assert_eq!(installed(&project), expected);
}

#[test]
fn the_reviewer_is_a_prompt_and_a_subagent_that_cannot_write() {
    let project = Project::new(&[PACKAGE]);
    let refused = try_init(&project, &["codex", "--reviewer"]);
    assert!(refused.status == 2 && refused.stderr.contains("is for Claude Code"), "{}", refused.stderr);

    init(&project, &["claude", "--reviewer"]);
    let prompt = &json(&project, CLAUDE)["hooks"]["Stop"][1]["hooks"][0];
    assert_eq!(prompt["type"], "prompt");
    assert!(prompt["prompt"].as_str().unwrap().ends_with("$ARGUMENTS"));
    let agent = ".claude/agents/unhush-reviewer.md";
    assert!(project.read(agent).contains("\ntools: Read, Grep, Glob\n"));

    project.write(agent, project.read(agent) + "Mind the money code.\n");
    init(&project, &["claude", "--reviewer"]);
    assert!(init(&project, &["--remove"]).contains("was edited, so it stays"));
    assert!(project.read(agent).ends_with("Mind the money code.\n"));
}

#[test]
fn it_says_whether_the_checks_pass_today() {
    let output_with = |run: &str| {
        let project = Project::new(&[("unhush.toml", &format!("[[check]]\nname = 'unit'\nrun = '{run}'\n"))]);
        let run = try_init(&project, &["claude"]);
        assert_eq!((run.status, installed(&project).len()), (0, 1), "{}", run.stderr);
        run.stdout
    };
    assert!(output_with("exit 0").contains("The checks pass today."));
    let red = output_with("echo 2 is not 3 && exit 1");
    assert!(red.contains("| 2 is not 3") && red.contains("do not pass today") && red.contains("fails (unit)"), "{red}");
}

#[test]
fn ci_targets_are_written_and_removed_only_when_named() {
    let project = Project::new(&[PACKAGE]);
    let original = tree(&project);
    let targets = ["github", "gitlab", "pre-commit"];
    let created =
        "created .github/workflows/unhush.yml\ncreated .gitlab-ci.yml\ncreated .pre-commit-config.yaml\n\nNext:";
    assert!(init(&project, &targets).starts_with(created));
    assert_eq!(init(&project, &["--remove"]), "Nothing to change.\n");
    init(&project, &[&targets[..], &["--remove"]].concat());
    assert_eq!(tree(&project), original);
}
