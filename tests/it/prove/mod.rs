//! `unhush prove`. Tests that are not ignored use a runner written in the shell.

mod commands;
pub mod installed;
mod javascript;
mod languages;
mod outcomes;
mod scratch;
mod workspaces;

use std::time::{Duration, Instant};

use crate::support::{Project, Run};

/// Takes a report and test files. Each `it('TITLE', () => expect(NAME).toBe(VALUE));` looks for `NAME = VALUE;` in `src`.
const RUNNER: &str = r#"
report=$1; shift
echo "<testsuite>" > "$report"
for file; do
  sed -n "s/^it('\(.*\)', () => expect(\(.*\)).toBe(\(.*\)));/\1|\2|\3/p" "$file" | while IFS='|' read -r title name value; do
    echo "<testcase classname='$file' name='$title'>"
    grep -q "$name = $value;" src/*.js || echo "<failure>expected $value, got $(grep -h " $name =" src/*.js)</failure>"
    echo "</testcase>"
  done >> "$report"
done
echo "</testsuite>" >> "$report"
"#;

const CONFIG: &str = "[prove]\nrun = \"sh runner.sh {report} {files}\"\n";

/// A module that exports these constants.
fn source(values: &[(&str, u32)]) -> String {
    values.iter().map(|(name, value)| format!("export const {name} = {value};\n")).collect()
}

/// A test file with one test of each constant, titled with its name.
fn tests(values: &[(&str, u32)]) -> String {
    let names: Vec<&str> = values.iter().map(|(name, _)| *name).collect();
    let test = |(name, value): &(&str, u32)| format!("it('{name}', () => expect({name}).toBe({value}));\n");
    format!("import {{ {} }} from './cart.js';\n{}", names.join(", "), values.iter().map(test).collect::<String>())
}

/// A project whose tests of `tax` and `fee` pass, with `more` files.
fn shop(more: &[(&str, &str)]) -> Project {
    let values = [("tax", 20), ("fee", 5)];
    let (source, tests) = (source(&values), tests(&values));
    let files =
        [("runner.sh", RUNNER), ("unhush.toml", CONFIG), ("src/cart.js", &source), ("src/cart.test.js", &tests)];
    Project::new(&[&files, more].concat())
}

/// Changes the tax, and the test with it.
fn mask(project: &Project) {
    project.write("src/cart.js", source(&[("tax", 21), ("fee", 5)]));
    project.write("src/cart.test.js", tests(&[("tax", 21), ("fee", 5)]));
}

fn prove(project: &Project, arguments: &[&str]) -> Run {
    project.unhush(&[&["prove", "--format", "json"], arguments].concat())
}

/// Each test of a JSON report as `outcome path > title`, with the reason in place of `could-not-tell`.
fn outcomes(run: &Run) -> Vec<String> {
    let line = |test: &serde_json::Value| {
        let name = std::iter::once(&test["path"]).chain(test["title"].as_array().unwrap());
        let name: Vec<&str> = name.map(|part| part.as_str().unwrap()).collect();
        format!("{} {}", test.get("why").unwrap_or(&test["outcome"]).as_str().unwrap(), name.join(" > "))
    };
    run.json()["proof"]["tests"].as_array().unwrap().iter().map(line).collect()
}

/// The messages of the `failure-masked` findings.
fn masked(run: &Run) -> Vec<String> {
    let report = run.json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "failure-masked");
    findings.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
}

fn edit(project: &Project, file: &str, from: &str, to: &str) {
    let text = project.read(file);
    assert!(text.contains(from), "{file} lacks {from}");
    project.write(file, text.replace(from, to));
}

/// Waits for something that another process does.
pub fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
