//! `unhush init github|gitlab|pre-commit`.

use saphyr::{LoadableYamlNode, Yaml};

use super::cart;
use crate::support::{BINARY, Project, Run};

pub const WORKFLOW: &str = ".github/workflows/unhush.yml";
pub const PIPELINE: &str = ".gitlab-ci.yml";
const HOOKS: &str = ".pre-commit-config.yaml";

pub fn yaml(text: &str) -> Yaml<'static> {
    Yaml::load_from_str(text.trim_start_matches('\u{feff}')).unwrap().pop().unwrap()
}

/// Sets a target up twice and takes it out again. Returns the file as it was in between.
fn round_trip(target: &str, path: &str, original: Option<&str>) -> String {
    let project = cart();
    original.iter().for_each(|text| project.write(path, text));
    project.commit("before");
    let init = |more: &[&str]| {
        let run = project.unhush(&[&["init", target], more].concat());
        assert_eq!(run.status, 0, "{original:?}: {}", run.stderr);
        std::fs::read_to_string(project.root().join(path)).ok()
    };
    let set_up = init(&[]).unwrap();
    assert_eq!(init(&[]).as_ref(), Some(&set_up));
    assert_eq!(project.findings(&[]), [""; 0], "setting up is no finding");
    assert_eq!(init(&["--remove"]).as_deref(), original);
    set_up
}

fn as_saved(text: &str) -> [String; 3] {
    [text.to_owned(), text.trim_end().to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))]
}

#[test]
fn the_workflow_reads_only_and_installs_before_it_checks_out() {
    let workflow = yaml(&round_trip("github", WORKFLOW, None));
    let job = &workflow["jobs"]["unhush"];
    assert!(job["permissions"].as_mapping().unwrap().values().all(|access| access.as_str() == Some("read")));
    assert!(job["steps"][0]["run"].as_str().unwrap().starts_with("cargo install"));
    assert!(job["steps"][1]["uses"].as_str().unwrap().starts_with("actions/checkout@"));
}

#[test]
fn a_workflow_with_the_users_own_lines_is_never_overwritten_or_deleted() {
    let project = cart();
    project.unhush(&["init", "github"]);
    let edited = project.read(WORKFLOW) + "      - run: echo mine\n";
    for (text, arguments) in [("name: mine\n", &["init", "github"][..]), (&edited, &["init", "github", "--remove"])] {
        project.write(WORKFLOW, text);
        assert_eq!((project.unhush(arguments).status, project.read(WORKFLOW).as_str()), (2, text));
    }
}

#[test]
fn the_source_of_the_binary_is_asked_for_then_filled_in_and_holds_no_token() {
    for (target, path) in [("github", WORKFLOW), ("gitlab", PIPELINE)] {
        let project = cart();
        let init = |url: &str| {
            let variables = [("UNHUSH_GIT_URL", url), ("UNHUSH_GIT_REV", "0123abc")];
            Run::of(project.command(BINARY).envs(variables).args(["init", target]), "")
        };
        assert!(init("").stdout.contains("set UNHUSH_GIT_URL"));
        let with_token = init("https://user:secret@example.com/unhush.git");
        assert_eq!(with_token.status, 2);
        assert!(!(with_token.stderr + &project.read(path)).contains("secret"));
        assert!(!init("https://example.com/unhush.git").stdout.contains("set UNHUSH_GIT"));
        assert!(project.read(path).contains("UNHUSH_GIT_URL: \"https://example.com/unhush.git\""));
        assert_eq!(project.unhush(&["init", target, "--remove"]).status, 0);
        assert!(!project.root().join(path).exists());
    }
}

#[test]
fn the_gitlab_job_joins_a_stage_that_exists_and_keeps_the_other_jobs() {
    assert_eq!(yaml(&round_trip("gitlab", PIPELINE, None))["unhush"]["stage"].as_str(), Some("test"));
    let pipeline =
        "spec:\n  inputs: {}\n---\nstages: [.pre, build, ship] # mine\nbuild:\n  script: !reference [.a, b]\n";
    for original in as_saved(pipeline) {
        let text = round_trip("gitlab", PIPELINE, Some(&original));
        assert!(text.starts_with(&original));
        assert_eq!(yaml(&text)["unhush"]["stage"].as_str(), Some("build"));
    }
}

#[test]
fn the_hook_joins_the_list_in_any_block_layout() {
    let item = "- repo: meta\n  hooks:\n  - id: identity\n";
    let indented: String = item.lines().map(|line| format!("    {line}\n")).collect();
    let mut layouts = vec![(None, 1)];
    for (text, repos) in [
        (format!("repos:\n{item}"), 2),
        (format!("# mine\nfail_fast: true\nrepos: # all\n\n{indented}\n# for the bot\nci:\n  skip: []\n"), 2),
        ("repos: []\n".to_owned(), 1),
        ("fail_fast: true\n".to_owned(), 1),
    ] {
        layouts.extend(as_saved(&text).map(|saved| (Some(saved), repos)));
    }
    for (original, repos) in layouts {
        let config = yaml(&round_trip("pre-commit", HOOKS, original.as_deref()));
        let list = config["repos"].as_vec().unwrap();
        assert_eq!((list.len(), list[repos - 1]["hooks"][0]["id"].as_str()), (repos, Some("unhush")), "{original:?}");
    }
}

#[test]
fn a_file_that_cannot_take_the_lines_is_left_alone() {
    for (target, path, text) in [
        ("pre-commit", HOOKS, "repos: [{repo: meta, hooks: [{id: identity}]}]\n"),
        ("pre-commit", HOOKS, "repos: [\n"),
        ("gitlab", PIPELINE, "{build: {script: make}}\n"),
        ("gitlab", PIPELINE, "unhush:\n  script: mine\n"),
    ] {
        let project = Project::new(&[(path, text)]);
        let run = project.unhush(&["init", target]);
        assert_eq!((run.status, project.read(path).as_str()), (2, text));
        assert!(run.stderr.contains(path), "{}", run.stderr);
    }
}
