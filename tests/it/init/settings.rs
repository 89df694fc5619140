//! The user's own settings survive.

use super::{CLAUDE, PACKAGE, init, json, tree, try_init};
use crate::support::Project;

const OWN: &str = r#"{
    // Équipe 支付
    "permissions": { "allow": ["Bash(ls:*)"], "limit": 1.50 },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "./notify.sh" }] }
        ],
        "Notification": []
    },
    "model": "opus"
}
"#;

#[test]
fn other_settings_keep_their_text_however_they_were_saved() {
    let crlf = OWN.replace('\n', "\r\n");
    let forms = [OWN.to_owned(), format!("\u{feff}{crlf}"), crlf, OWN.replace("    ", "\t"), OWN.trim_end().to_owned()];
    for saved in forms {
        let project = Project::new(&[PACKAGE, (CLAUDE, &saved)]);
        init(&project, &["claude"]);
        let stop = &json(&project, CLAUDE)["hooks"]["Stop"];
        assert_eq!(stop[0]["hooks"][0]["command"], "./notify.sh");
        assert_eq!(stop[1]["hooks"][0]["command"], "unhush hook claude");
        let text = project.read(CLAUDE);
        assert!(text.starts_with(&saved[..saved.find("notify").unwrap()]), "{text}");
        assert_eq!(text.matches("\r\n").count(), if saved.contains('\r') { text.matches('\n').count() } else { 0 });
        assert_eq!(text.contains("    "), saved.contains("    "));
        init(&project, &["--remove"]);
        assert_eq!(project.read(CLAUDE), saved);
    }
}

#[test]
fn an_empty_file_is_no_settings() {
    for saved in ["", "\u{feff}", "\r\n", "// nothing yet\n", "{}"] {
        let project = Project::new(&[(CLAUDE, saved)]);
        init(&project, &["claude"]);
        assert_eq!(json(&project, CLAUDE)["hooks"]["Stop"][0]["hooks"][0]["command"], "unhush hook claude");
    }
}

#[test]
fn a_file_that_cannot_be_understood_stops_everything() {
    let faults: [(&str, &[u8], &str); 8] = [
        (CLAUDE, b"{\n\"a\": 1\n\"b\": 2}", "line 2"),
        (CLAUDE, b"[]", "not a JSON object"),
        (CLAUDE, br#"{"hooks": []}"#, "`hooks` is not an object"),
        (CLAUDE, br#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` is not a list"),
        (CLAUDE, br#"{"hooks": {}, "hooks": {}}"#, "appears twice"),
        (CLAUDE, b"\xff\xfe{\0}\0", "Save it as UTF-8"),
        (CLAUDE, b"{\"a\": \"caf\xe9\"}", "Save it as UTF-8"),
        ("unhush.toml", b"[scopes]\n", "unknown field `scopes`"),
    ];
    for (path, content, cause) in faults {
        let project = Project::new(&[PACKAGE]);
        project.write(path, content);
        let original = tree(&project);
        let run = try_init(&project, &["codex", "claude"]);
        assert!(run.status == 2 && run.stderr.contains(path) && run.stderr.contains(cause), "{cause}: {}", run.stderr);
        assert_eq!(tree(&project), original);
    }
}

#[test]
fn a_command_written_by_hand_is_neither_doubled_nor_removed() {
    let own = r#"{"hooks": {"Stop": [{"hooks": [{"command": "npm test && unhush hook claude", "timeout": 9000}]}]}}"#;
    let project = Project::new(&[(CLAUDE, own)]);
    let original = json(&project, CLAUDE);
    init(&project, &["claude"]);
    assert_eq!(json(&project, CLAUDE)["hooks"]["Stop"], original["hooks"]["Stop"]);
    assert!(init(&project, &["--remove"]).contains("Remove that by hand"));
    assert_eq!(json(&project, CLAUDE), original);
}

#[test]
fn timeouts_grow_with_the_checks() {
    let project = Project::new(&[PACKAGE]);
    init(&project, &["claude"]);
    project
        .write("unhush.toml", project.read("unhush.toml") + "\n[[check]]\nname = 'e2e'\nrun = 'x'\ntimeout = 1000\n");
    init(&project, &["claude"]);
    let hooks = &json(&project, CLAUDE)["hooks"];
    assert_eq!(hooks["Stop"].as_array().unwrap().len(), 1);
    assert_eq!(hooks["Stop"][0]["hooks"][0]["timeout"], 60 + 600 + 1000);
    assert_eq!(hooks["SessionStart"][0]["hooks"][0]["timeout"], 60);
    assert!(init(&project, &["--remove"]).contains("unhush.toml holds your own settings"));
    assert!(project.read("unhush.toml").contains("e2e"));
}

#[test]
fn hooks_that_are_switched_off_are_pointed_out() {
    let project = Project::new(&[(CLAUDE, r#"{"disableAllHooks": true}"#)]);
    assert!(init(&project, &["claude"]).contains("Take `disableAllHooks` out"));
}

#[test]
fn syntax_that_the_host_cannot_read_is_pointed_out() {
    let to_take_out = |host: &str, path: &str| {
        let output = init(&Project::new(&[(path, "\u{feff}// note\n{\"a\": 1,}")]), &[host]);
        ["byte order mark", "comments", "trailing commas"]
            .map(|words| output.contains(&format!("Take the {words} out")))
    };
    assert_eq!(to_take_out("claude", CLAUDE), [false, true, true]);
    assert_eq!(to_take_out("codex", ".codex/hooks.json"), [true, true, true]);
    assert_eq!(to_take_out("gemini", ".gemini/settings.json"), [true, false, true]);
    assert!(!init(&Project::new(&[]), &["codex"]).contains("Take"));
}

#[test]
fn a_configuration_without_checks_gains_them_once() {
    for own in ["[scope]\nallow = ['src']\n", "\u{feff}[scope]\r\nallow = ['src']\r\n", "[scope]\nallow = ['src']"] {
        let project = Project::new(&[PACKAGE, ("unhush.toml", own)]);
        init(&project, &["claude"]);
        let text = project.read("unhush.toml");
        assert!(text.starts_with(own) && text.contains("run = \"npm test\""), "{text}");
        init(&project, &["--remove"]);
        assert_eq!(project.read("unhush.toml"), own);

        init(&project, &["claude"]);
        project.write("unhush.toml", own);
        init(&project, &["claude"]);
        assert_eq!(project.read("unhush.toml"), own, "checks that the user took out stay out");
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::new(&[("config/claude/settings.json", OWN)]);
    let real = project.root().join("config/claude/settings.json");
    symlink("config/claude", project.root().join(".claude")).unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    assert!(init(&project, &["claude"]).contains("updated config/claude/settings.json"));
    assert!(project.root().join(".claude").is_symlink());
    let mode = |path: &str| project.root().join(path).metadata().unwrap().permissions().mode() & 0o777;
    project.write("ordinary", "");
    assert_eq!((mode(CLAUDE), mode("unhush.toml")), (0o600, mode("ordinary")));
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_out_of_the_working_tree() {
    let outside = tempfile::tempdir().unwrap();
    for (target, cause) in
        [(outside.path(), "leads out"), (".git".as_ref(), "leads out"), (".claude".as_ref(), "cannot read")]
    {
        let project = Project::new(&[PACKAGE]);
        std::os::unix::fs::symlink(target, project.root().join(".claude")).unwrap();
        let original = tree(&project);
        let run = try_init(&project, &["claude"]);
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
        assert_eq!(tree(&project), original);
    }
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
}
