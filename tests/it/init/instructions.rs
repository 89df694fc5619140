//! The lines in CLAUDE.md, AGENTS.md and GEMINI.md.

use super::{init, tree};
use crate::support::Project;

fn files_with_lines(project: &Project) -> Vec<String> {
    tree(project).into_iter().filter(|(_, text)| text.contains("<!-- unhush:start -->")).map(|(path, _)| path).collect()
}

#[test]
fn they_go_where_the_host_reads() {
    let place = |host: &str, files: &[(&str, &str)]| {
        let project = Project::new(files);
        init(&project, &[host]);
        files_with_lines(&project).join(" ")
    };
    assert_eq!(place("claude", &[]), "CLAUDE.md");
    assert_eq!(place("claude", &[("AGENTS.md", "a\n")]), "AGENTS.md");
    assert_eq!(place("claude", &[("AGENTS.md", "a\n"), ("CLAUDE.md", "b\n")]), "CLAUDE.md");
    assert_eq!(place("claude", &[("AGENTS.md", "a\n"), ("CLAUDE.md", "\u{feff}@AGENTS.md\r\n")]), "AGENTS.md");
    assert_eq!(place("claude", &[("AGENTS.md", "a\n"), ("CLAUDE.md", "AGENTS.md")]), "AGENTS.md");
    assert_eq!(place("codex", &[("CLAUDE.md", "b\n")]), "AGENTS.md");
    assert_eq!(place("gemini", &[("AGENTS.md", "a\n")]), "GEMINI.md");
    assert_eq!(place("gemini", &[(".gemini/settings.json", r#"{"context": {"fileName": "AGENTS.md"}}"#)]), "AGENTS.md");
}

#[test]
fn removing_them_restores_every_byte() {
    for own in [
        "# Notes\n",
        "# Notes",
        "# Notes\n\n\n",
        "\u{feff}# 笔记\r\n\r\nMore\r\n",
        "a\r\nb",
        "a\r\nb\n",
        "\u{feff}",
        "\n",
    ] {
        let project = Project::new(&[("CLAUDE.md", own)]);
        init(&project, &["claude"]);
        let text = project.read("CLAUDE.md");
        assert!(text.starts_with(own) && text.contains("Run `unhush verify`"), "{text:?}");
        assert_eq!(text.contains("start -->\r\n"), own.contains('\r'));
        assert!(init(&project, &["claude"]).starts_with("Nothing to change."));
        init(&project, &["--remove"]);
        assert_eq!(project.read("CLAUDE.md"), own);
    }
}

#[test]
fn text_after_them_stays() {
    let project = Project::new(&[("CLAUDE.md", "Before\n")]);
    init(&project, &["claude"]);
    project.write("CLAUDE.md", project.read("CLAUDE.md") + "\nAfter\n");
    init(&project, &["--remove"]);
    assert_eq!(project.read("CLAUDE.md"), "Before\n\nAfter\n");
}

#[test]
fn a_file_that_cannot_take_them_is_left_alone_and_named() {
    for (own, cause) in [(&b"caf\xe9\n"[..], "not UTF-8"), (b"<!-- unhush:start -->\nMy own notes\n", "once each")] {
        let project = Project::new(&[]);
        project.write("CLAUDE.md", own);
        let output = init(&project, &["claude"]);
        assert!(output.contains("created .claude/settings.json") && output.contains(cause), "{output}");
        assert_eq!(std::fs::read(project.root().join("CLAUDE.md")).unwrap(), own);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_file_gets_them_once_and_stays_a_link() {
    for files in [&[("AGENTS.md", "# Notes\n")][..], &[]] {
        let project = Project::new(files);
        std::os::unix::fs::symlink("AGENTS.md", project.root().join("CLAUDE.md")).unwrap();
        let original = tree(&project);
        init(&project, &["claude", "codex"]);
        assert_eq!(files_with_lines(&project), ["AGENTS.md"]);
        init(&project, &["--remove", "codex"]);
        assert_eq!(project.read("CLAUDE.md").matches("unhush verify").count(), 1);
        init(&project, &["--remove", "claude"]);
        assert_eq!(tree(&project), original);
    }
}
