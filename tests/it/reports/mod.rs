//! The report formats. `outside` holds the tests that need other programs.

mod outside;

use serde_json::{Value, json};

use crate::ci::{PASSING, SOURCE, skipped};
use crate::support::{BINARY, Project, Run};

/// Text that would act in a log, a page, XML or Markdown.
const TITLE: &str = "</pre><img src=x onerror=alert(1)> ]]> ``` [a](b) @team ##[error]x 100%0A {0} \u{1b}[31m \u{202e}";
const PATH: &str = if cfg!(unix) { "a, b: <i>\"é\"\n::error::x.test.js" } else { "a, b é.test.js" };
const FORMATS: [&str; 8] = ["text", "json", "github", "sarif", "gitlab", "junit", "markdown", "html"];

/// An uncommitted change with a skipped test, a deleted test file and a warning.
fn change() -> Project {
    let titled = |test: &str| test.replace("adds up", TITLE);
    let other = PASSING.replace("adds up", "is empty").replace("[1, 2]", "[]").replace("(3)", "(0)");
    let project = Project::new(&[("cart.js", SOURCE), (PATH, &titled(PASSING)), ("empty.test.js", &other)]);
    project.write(PATH, titled(&skipped()));
    project.remove("empty.test.js");
    project.write("cart.js", format!("// TODO: round the total\n{SOURCE}"));
    project
}

fn report(project: &Project, format: &str, more: &[&str]) -> Run {
    project.unhush(&[&["--format", format], more].concat())
}

fn rules_of(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap().to_owned()).collect()
}

const WORST_FIRST: [&str; 3] = ["test-skipped", "test-deleted", "todo-added"];

#[test]
fn one_run_writes_every_format_as_each_would_print_and_with_the_same_status() {
    let project = change();
    let arguments = FORMATS.map(|format| format!("--format={format}=.git/reports/{format}"));
    let all = project.unhush(&arguments.each_ref().map(String::as_str));
    assert_eq!((all.status, &all.stdout), (1, &project.unhush(&[]).stdout));
    for format in FORMATS {
        let alone = report(&project, format, &[]);
        assert_eq!((alone.status, &alone.stdout), (1, &project.read(&format!(".git/reports/{format}"))), "{format}");
        assert!(
            WORST_FIRST.iter().all(|rule| alone.stdout.contains(rule)) && !alone.stdout.contains('\u{1b}'),
            "{format}"
        );
        let accepted = report(&project, format, &["--accept", "all"]);
        assert!(accepted.status == 0 && accepted.stdout.to_lowercase().contains("accepted"), "{format}");
    }
}

#[test]
fn a_report_that_cannot_be_delivered_is_an_error() {
    let project = change();
    for (arguments, cause) in [
        (&["--format=json", "--format=sarif"][..], "standard output"),
        (&["--format=json=a", "--format=sarif=a"], "two formats"),
        (&["--format=json=cart.js/a"], "cannot write"),
        (&["--format=pdf"], "possible values"),
    ] {
        let run = project.unhush(arguments);
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn every_format_names_a_file_that_was_not_judged() {
    let project = crate::ci::cart();
    let patch = "diff --git a/cart.js b/cart.js\nBinary files a/cart.js and b/cart.js differ\n";
    for format in FORMATS {
        let run = Run::of(project.command(BINARY).args(["--patch", "-", "--format", format]), patch);
        assert!(run.status == 1 && run.stdout.contains("calls it binary"), "{format}: {}", run.stdout);
    }
}

#[test]
fn repository_text_starts_no_workflow_command() {
    let log = report(&change(), "github", &[]).stdout;
    let commands: Vec<&str> = log.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.len(), 3, "{log}");
    for (command, (kind, rule)) in commands.iter().zip(["error", "error", "warning"].iter().zip(WORST_FIRST)) {
        let properties = command.strip_prefix(&format!("::{kind} ")).unwrap().split_once("::").unwrap().0;
        let keys: Vec<&str> = properties.split(',').map(|pair| pair.split_once('=').unwrap().0).collect();
        assert_eq!(keys, ["file", "line", "endLine", "title"]);
        assert!(properties.ends_with(rule));
    }
    assert!(commands[0].contains("100%250A") && !log.contains("##["));
}

#[test]
fn annotations_keep_to_the_limit_and_the_summary_holds_the_rest_within_its_own() {
    let project = change();
    (0..15).for_each(|number| project.write(&format!("0/{number}.txt"), format!("{number}")));
    let with_summary = |earlier: &str| {
        project.write(".git/summary", earlier);
        let mut command = project.command(BINARY);
        let run =
            Run::of(command.env("GITHUB_STEP_SUMMARY", ".git/summary").args(["--format=github", "--protect=0/**"]), "");
        (run.stdout, project.read(".git/summary"))
    };
    let (log, summary) = with_summary("earlier");
    let errors: Vec<&str> = log.lines().filter(|line| line.starts_with("::error ")).collect();
    assert!(errors.len() == 10 && errors[1].contains("test-deleted") && log.contains("leaves 7 findings"), "{log}");
    assert!(summary.starts_with("earlier\n## unhush") && summary.contains("is empty"), "{summary}");
    assert_eq!(summary.matches("\n### ").count(), 18);

    let (_, summary) = with_summary(&"x".repeat((1 << 20) - 2000));
    assert!(summary.len() <= 1 << 20 && summary.contains("test-skipped") && summary.contains("more findings"));
}

#[test]
fn sarif_has_what_github_requires_and_fingerprints_that_survive_moved_lines() {
    let project = change();
    let sarif = || report(&project, "sarif", &["--accept", "test-deleted"]).json()["runs"][0].clone();
    let run = sarif();
    assert_eq!(rules_of(&run["results"], "ruleId"), ["test-skipped", "todo-added", "test-deleted"]);
    for result in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        for text in [&rule["shortDescription"], &rule["fullDescription"], &rule["help"], &result["message"]] {
            assert!((1..=1024).contains(&text["text"].as_str().unwrap().len()));
        }
        let place = &result["locations"][0]["physicalLocation"];
        assert!(
            ["startLine", "startColumn", "endLine", "endColumn"]
                .iter()
                .all(|key| place["region"][key].as_u64() >= Some(1))
        );
        assert_eq!(result["suppressions"].is_array(), result["ruleId"] == "test-deleted");
    }
    let uri = run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri.starts_with("a%2C%20b") && percent_encoding::percent_decode_str(uri).decode_utf8().unwrap() == PATH);

    project.write(PATH, format!("\n\n{}", project.read(PATH)));
    let moved = &sarif()["results"][0];
    assert_eq!(moved["locations"][0]["physicalLocation"]["region"]["startLine"], 5);
    assert!(moved["partialFingerprints"]["primaryLocationLineHash"].is_string());
    assert_eq!(moved["partialFingerprints"], run["results"][0]["partialFingerprints"]);
}

#[test]
fn the_gitlab_report_is_an_array_with_one_fingerprint_a_finding() {
    let issues = report(&change(), "gitlab", &[]).json();
    assert_eq!(rules_of(&issues, "check_name"), WORST_FIRST);
    assert_eq!(rules_of(&issues, "severity"), ["critical", "critical", "minor"]);
    assert_eq!(issues[0]["location"], json!({"path": PATH, "lines": {"begin": 3}}));
    assert_eq!(rules_of(&issues, "fingerprint").iter().collect::<std::collections::BTreeSet<_>>().len(), 3);
    assert_eq!(report(&crate::ci::cart(), "gitlab", &[]).json(), json!([]));
}

#[test]
fn junit_is_well_formed_and_fails_what_the_run_fails() {
    let project = change();
    for (arguments, failures, skipped) in [
        (&[][..], 2, 0),
        (&["--fail-on", "warn"], 3, 0),
        (&["--fail-on", "never"], 0, 0),
        (&["--accept", "test-deleted"], 1, 1),
        (&["--", "nothing"], 0, 0),
    ] {
        let xml = report(&project, "junit", arguments).stdout;
        let document = roxmltree::Document::parse(&xml).unwrap();
        let count = |tag: &str| document.descendants().filter(|node| node.has_tag_name(tag)).count();
        assert_eq!((count("failure"), count("skipped"), count("img")), (failures, skipped, 0));
        let total = |name| document.root_element().attribute(name).unwrap().parse::<usize>().unwrap();
        assert_eq!((total("failures"), total("tests")), (failures, count("testcase")));
    }
}
