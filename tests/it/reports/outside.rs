//! The reports as other programs read them. `.ci/steps/ci.sh` installs those programs and names them.

use std::path::Path;

use super::{PATH, TITLE, change, report};
use crate::support::{Project, Run};

fn tool(project: &Project, program: &str, arguments: &[&str]) -> String {
    let run = Run::of(project.command(program).args(arguments), "");
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    run.stdout
}

#[test]
#[ignore = "needs check-jsonschema and SARIF_SCHEMA"]
fn sarif_is_valid_against_its_schema() {
    let project = change();
    let rule = "[[rule]]\nid = 'no-todo'\nregex = 'TODO'\nmessage = 'A project rule'\n";
    project.write(".git/own.toml", rule);
    report(&project, "sarif=.git/all.sarif", &["--accept", "test-deleted,0badc0de", "--config", ".git/own.toml"]);
    report(&project, "sarif=.git/none.sarif", &["--", "nothing"]);
    let schema = std::env::var("SARIF_SCHEMA").unwrap();
    let verdict = tool(
        &project,
        "check-jsonschema",
        &["--regex-variant=nonunicode", "--schemafile", &schema, ".git/all.sarif", ".git/none.sarif"],
    );
    assert!(verdict.starts_with("ok"), "{verdict}");
}

#[test]
#[ignore = "needs cmarkgfm"]
fn repository_text_makes_no_markup_in_github_flavoured_markdown() {
    let project = change();
    project.write("www.example.com *a* <b> @team `.txt", "an odd backtick");
    report(&project, "markdown=.git/report.md", &["--protect", "*.txt"]);
    let render = "import cmarkgfm as c; print(c.github_flavored_markdown_to_html(open('.git/report.md', encoding='utf-8').read(), c.Options.CMARK_OPT_UNSAFE))";
    let html = tool(&project, "python3", &["-c", render]);
    let tags = html.split('<').skip(1).filter_map(|rest| rest.trim_start_matches('/').split([' ', '>']).next());
    let tags: std::collections::BTreeSet<&str> = tags.filter(|tag| *tag != "!--").collect();
    assert_eq!(Vec::from_iter(tags), ["code", "h2", "h3", "p", "pre", "strong"], "{html}");
    assert_eq!(html.matches("<h3>").count(), 4);
    assert!(html.contains("&lt;img src=x onerror=alert(1)&gt;"));
}

#[test]
#[ignore = "needs node, playwright-core and chromium"]
fn the_pages_work_in_a_browser() {
    let project = change();
    report(&project, "html=.git/check.html", &[]);
    project.commit_as("one", "2090-01-10", TITLE);
    project.write("cart.js", format!("{}// @ts-ignore\n{}();\n", crate::ci::SOURCE, "long".repeat(50)));
    project.commit_as("two", "2090-01-12", "second");
    project.unhush(&["history", "-n", "2", "--format", "html=.git/history.html"]);
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/reports/browser.cjs");
    let output = tool(&project, "node", &[script.to_str().unwrap(), ".git", &PATH[..4]]);
    assert_eq!(output.matches("passed").count(), 8, "{output}");
}
