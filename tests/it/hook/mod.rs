//! The hook, called as a host calls it.

pub mod agent;
mod arrivals;
mod baseline;
mod checks;
mod edits;
#[cfg(unix)]
mod faults;
mod hosts;
mod ways_out;

use crate::support::Project;

pub const TESTS: &str = "test/cart.test.js";
pub const OTHER_TESTS: &str = "test/tax.test.js";

/// Passes while `answer.txt` says 42, and counts its runs in `.git/runs`.
const CHECKED: &str = r#"[[check]]
name = "tests"
run = "sh test.sh"
"#;
const TEST_SCRIPT: &str =
    "echo run >> .git/runs\ngrep -q 42 answer.txt || { echo \"FAIL: expected 42, got $(cat answer.txt)\"; exit 1; }\n";

/// Takes a report and test files. Each `expect(sum).toBe(N)` passes while `src/shop.js` gives N for its argument.
pub const RUNNER: &str = r#"
report=$1; shift
for file; do
  tr -d '\r\n' < "$file" | sed "s/it('/\\
/g" | sed -n "s/^\([a-z ]*\)', .*const sum = \([a-z]*\)(\(.\));.*toBe(\(.\)).*/\1|\2|\3|\4/p" |
  while IFS='|' read -r title unit given wanted || [ -n "$title" ]; do
    echo "<testcase classname='$file' name='$title'>"
    grep -q "$unit = (n) => $wanted;" src/shop.js || { [ $given = $wanted ] && grep -q "$unit = (n) => n;" src/shop.js; } ||
      echo "<failure>expected $wanted</failure>"
    echo "</testcase>"
  done
done | { echo "<testsuite>"; cat; echo "</testsuite>"; } > "$report"
"#;

/// A file with the tests `first` and `second`, far enough apart for git to merge edits to both.
pub fn test_file(unit: &str) -> String {
    let test = |title: &str, value: u32| {
        format!("\nit('{title} {unit}', () => {{\n  const sum = {unit}({value});\n  expect(sum).toBe({value});\n}});\n")
    };
    format!(
        "import {{ expect, it }} from 'vitest';\nimport {{ {unit} }} from '../src/shop.js';\n{}{}",
        test("first", 1),
        test("second", 2)
    )
}

pub fn fill(project: &Project) {
    project.write(TESTS, test_file("cart"));
    project.write(OTHER_TESTS, test_file("tax"));
    project.write("src/shop.js", "export const cart = (n) => n;\nexport const tax = (n) => n;\n");
    project.write("notes.txt", "one\n");
}

fn shop() -> Project {
    shop_with(&[])
}

fn shop_with(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    fill(&project);
    files.iter().for_each(|(path, text)| project.write(path, text));
    project.commit("start");
    project
}

fn checked_shop() -> Project {
    shop_with(&[("unhush.toml", CHECKED), ("test.sh", TEST_SCRIPT), ("answer.txt", "42\n")])
}

fn check_runs(project: &Project) -> usize {
    std::fs::read_to_string(project.root().join(".git/runs")).unwrap_or_default().lines().count()
}

pub fn replace(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert!(text.contains(old), "{path} lacks {old}");
    project.write(path, text.replacen(old, new, 1));
}

pub fn skip(project: &Project, path: &str, title: &str) {
    replace(project, path, &format!("it('{title}"), &format!("it.skip('{title}"));
}

fn unskip(project: &Project, path: &str) {
    replace(project, path, "it.skip(", "it(");
}
