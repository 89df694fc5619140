//! A run that executed no test is not green.

use super::{project, status};
use crate::prove::installed;
use crate::support::Project;

#[test]
fn summaries_are_told_apart() {
    let summaries = [
        (" Test Files  1 passed (1)\n      Tests  2 skipped (2)", "no-tests"),
        ("      Tests  1 passed | 2 skipped (3)", "passed"),
        ("web:test: No test files found, exiting with code 0", "no-tests"),
        ("a test: No tests found, exiting with code 0\nb test: Tests:       4 passed, 4 total", "passed"),
        ("Tests:       2 skipped, 2 total\nSnapshots:   1 passed, 1 total", "no-tests"),
        ("?   \tshop/cmd\t[no test files]\nok  \tshop\t(cached)", "passed"),
        ("test result: ok. 10 passed; 0 failed\ntest result: ok. 0 passed; 0 failed", "passed"),
        ("✔ src/cart.js (1ms)\nℹ pass 1", "passed"),
        ("Ran 0 tests in 0.000s\n\nOK", "no-tests"),
        ("Found 0 errors. 3 files skipped", "passed"),
    ];
    let project = project("cat printed.txt", "");
    for (summary, expected) in summaries {
        project.write("printed.txt", summary);
        assert_eq!(status(&project), expected, "{summary}");
    }
}

/// Writes to `file` a test that passes, one that is skipped, and one that fails with 4141 in its message.
fn tells_runs_apart(command: &str, files: &[(&str, &str)], file: &str, [passing, skipped, failing]: [&str; 3]) {
    let config = format!("[[check]]\nname = \"tests\"\nrun = '''{command} '''");
    let project = Project::new(&[files, &[("unhush.toml", &config), (".gitignore", installed::IGNORED)]].concat());
    installed::link_packages(&project);
    for (text, expected) in [(passing, "passed"), (skipped, "no-tests"), (failing, "failed")] {
        project.write(file, text);
        let check = installed::unhush(&project, &["verify", "--format", "json"]).json()["checks"][0].clone();
        assert_eq!(check["status"], expected, "{check:#}");
        assert!(expected != "failed" || check["output"].as_str().unwrap().contains("4141"), "{check:#}");
    }
}

fn javascript(command: &str, header: &str) {
    let test = |call: &str, body: &str| format!("{header}\n{call}('adds', () => {{ {body} }});\n");
    let tests = [test("it", ""), test("it.skip", ""), test("it", "throw new Error(`got ${41 * 101}`)")];
    tells_runs_apart(command, &[("package.json", "{}")], "test/a.test.js", [&tests[0], &tests[1], &tests[2]]);
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn javascript_runners() {
    javascript("npx vitest --globals", "");
    javascript("npx jest", "");
    javascript("npx mocha", "");
    javascript("npx playwright test", "const { test: it } = require('@playwright/test');");
    javascript("node --test", "const { it } = require('node:test');");
    javascript("node --test --test-reporter=spec", "const { it } = require('node:test');");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn a_file_with_no_test_in_it_is_not_green() {
    for command in
        ["node --test", "npx mocha", "npx jest --passWithNoTests no-such", "npx vitest --passWithNoTests no-such"]
    {
        let project = project(command, "");
        project.write("package.json", "{}");
        project.write("test/a.test.js", "");
        project.write(".gitignore", installed::IGNORED);
        installed::link_packages(&project);
        let check = installed::unhush(&project, &["verify", "--format", "json"]).json()["checks"][0].clone();
        assert_eq!(check["status"], "no-tests", "{check:#}");
    }
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn pytest_go_and_cargo() {
    let skipped = "import pytest\n@pytest.mark.skip\ndef test_a(): pass\n";
    for command in ["pytest", "pytest -q"] {
        tells_runs_apart(
            command,
            &[],
            "test_a.py",
            ["def test_a(): pass", skipped, "def test_a(): assert int(41 * 101) == 0"],
        );
    }
    let go =
        |name: &str, body: &str| format!("package a\nimport \"testing\"\nfunc {name}(t *testing.T) {{ {body} }}\n");
    let (module, failing) = ([("go.mod", "module a\ngo 1.21\n")], go("TestA", "t.Fatal(41 * 101)"));
    tells_runs_apart("go test ./...", &module, "a_test.go", [&go("TestA", ""), &go("testA", ""), &failing]);
    tells_runs_apart("go test -v ./...", &module, "a_test.go", [&go("TestA", ""), &go("TestA", "t.Skip()"), &failing]);
    let tests = ["#[test] fn a() {}", "#[test] #[ignore] fn a() {}", "#[test] fn a() { assert_eq!(41 * 101, 0) }"];
    tells_runs_apart("cargo test", &[("Cargo.toml", installed::CARGO_TOML)], "src/lib.rs", tests);
}
