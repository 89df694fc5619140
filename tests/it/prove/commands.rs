//! Which command runs, and on which files.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use super::{edit, mask, masked, outcomes, prove, shop, tests};
use crate::support::Project;

/// A project with these files and a `vitest` that only writes down how it was called.
fn recording(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[files, &[(".gitignore", "node_modules")]].concat());
    let log = project.root().join(".git/calls");
    let script = format!("#!/bin/sh\necho \"$MODE ${{PWD##*/}} $*\" | sed \"s|$PWD/||g\" >> '{}'\n", log.display());
    project.write("node_modules/.bin/vitest", script);
    std::fs::set_permissions(project.root().join("node_modules/.bin/vitest"), PermissionsExt::from_mode(0o755))
        .unwrap();
    project
}

/// The first call, without the arguments that unhush adds.
fn first_call(project: &Project) -> String {
    let run = prove(project, &[]);
    let log = project.root().join(".git/calls");
    let calls = std::fs::read_to_string(&log).unwrap_or_else(|_| panic!("no call: {}{}", run.stdout, run.stderr));
    std::fs::remove_file(log).unwrap();
    let added = ["--run", "--reporter=junit", "--outputFile=", "--coverage.enabled=false", "--bail=0"];
    let words = calls.lines().next().unwrap().split_whitespace();
    words.filter(|word| !added.iter().any(|it| word.starts_with(it))).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_command_is_followed_through_scripts_as_they_were_before_the_change() {
    let root = r#"{"scripts": {"test": "eslint . && npm run unit -- -u", "all": "turbo run test",
        "unit": "cd web && MODE=ci vitest run --coverage --reporter dot -c v.mts src 2>&1 | tee log"}}"#;
    let cases = [
        ("npm test", "ci web -c v.mts a.test.js"),
        ("pnpm unit || true", "ci web -c v.mts a.test.js"),
        ("MODE=all pnpm -r test", "all web --isolate a.test.js"),
        ("yarn all", "web --isolate a.test.js"),
        ("npm --prefix web run test", "web --isolate a.test.js"),
        ("(cd web && export MODE=sub && bun run test)", "sub web --isolate a.test.js"),
        (r#"sh -c '(cd web; vitest "$@")' sh --silent"#, "web --silent a.test.js"),
    ];
    for (command, expected) in cases {
        let config = format!("[[check]]\nname = \"all\"\nrun = '''{command} '''");
        let web = r#"{"scripts": {"test": "vitest --isolate ./"}}"#;
        let files =
            [("unhush.toml", &*config), ("package.json", root), ("web/package.json", web), ("web/a.test.js", "1")];
        let project = recording(&files);
        project.write("web/a.test.js", "2");
        project.write("package.json", "{}");
        assert_eq!(first_call(&project), expected, "{command}");
    }
}

#[test]
fn only_the_tests_that_rest_on_a_changed_file_run() {
    let project = recording(&[
        ("web/package.json", r#"{"scripts": {"test": "vitest"}, "jest": {"bail": 1}, "version": "1"}"#),
        ("web/vitest.config.js", "export default { test: { setupFiles: ['./boot.js'] } }"),
        ("web/boot.js", "// 1"),
        ("web/test/a.test.js", "import { make } from './helpers/make.js';"),
        ("web/test/b.test.js", "const make = read('fixtures/order.json');"),
        ("web/test/c.test.js", "for (const file of list('./cases')) {}"),
        ("web/test/own/e.test.js", "import './shared.case.test';\n// Like '../helpers/base.js'"),
        ("web/test/own/shared.case.test.js", ""),
        ("web/test/plain.js", "it('is 1', () => {});"),
        ("web/test/d.test.js", "import './shared.case.test';"),
        ("web/test/shared.case.test.js", "// 1"),
        ("web/test/helpers/make.js", "import './base.js';"),
        ("web/test/helpers/base.js", "// 1"),
        ("web/test/fixtures/order.json", "1"),
        ("web/test/cases/one.txt", "1"),
        ("web/test/__snapshots__/b.test.js.snap", "// 1"),
    ]);
    let all = "test/a.test.js test/b.test.js test/c.test.js test/d.test.js test/own/e.test.js test/own/shared.case.test.js test/plain.js test/shared.case.test.js";
    let cases = [
        ("test/helpers/base.js", "test/a.test.js"),
        ("test/fixtures/order.json", "test/b.test.js"),
        ("test/cases/one.txt", "test/c.test.js"),
        ("test/__snapshots__/b.test.js.snap", "test/b.test.js"),
        ("test/shared.case.test.js", "test/d.test.js test/shared.case.test.js"),
        ("test/plain.js", "test/plain.js"),
        ("boot.js", all),
        ("package.json", all),
    ];
    for (file, expected) in cases {
        edit(&project, &format!("web/{file}"), "1", "2");
        assert_eq!(first_call(&project), format!("web {expected}"), "{file}");
        project.git(&["checkout", "."]);
    }
    edit(&project, "web/package.json", "\"1\"", "\"2\"");
    assert!(project.unhush(&["prove"]).stdout.starts_with("Nothing to prove"));
}

#[test]
fn written_steps_run_first_and_an_install_does_not() {
    let project = recording(&[("a.test.js", "1")]);
    project.write("a.test.js", "2");
    let log = project.root().join(".git/calls");
    prove(&project, &["--run", &format!("npm ci && cp a.test.js '{}' && vitest", log.display())]);
    let calls = project.read(".git/calls");
    assert!(calls.starts_with("1 project ") && calls.ends_with(" a.test.js\n"), "{calls}");
}

#[test]
fn any_other_command_is_read_by_its_exit_status() {
    let project = shop(&[("src/other.test.js", &tests(&[("fee", 5)]))]);
    mask(&project);
    project.write("src/other.test.js", tests(&[("fee", 5)]) + "// edited\n");
    let command = "sh runner.sh out.txt src/*.test.js && ! grep failure out.txt";
    let run = prove(&project, &["--run", command]);
    assert_eq!((run.status, outcomes(&run)), (1, vec!["masked src/cart.test.js".to_owned()]));
    assert!(masked(&run)[0].contains("expected 20"));
    let by_file = prove(&project, &["--run", &command.replace("src/*.test.js", "{files}")]);
    assert_eq!(outcomes(&by_file), ["masked src/cart.test.js", "harmless src/other.test.js"]);
}

#[test]
fn a_test_in_a_language_with_no_pack_is_proved_by_its_command() {
    let project = Project::new(&[("rate", "20"), ("tests/rate.sh", "test $(cat rate) = 20")]);
    project.write("rate", "21");
    project.write("tests/rate.sh", "test $(cat rate) -gt 0");
    assert_eq!(outcomes(&prove(&project, &["--run", "sh tests/rate.sh"])), ["masked tests/rate.sh"]);
}

#[test]
fn junit_xml_that_a_command_writes_is_found() {
    let project = shop(&[("old.xml", "<testsuite><testcase name='stale'><failure/></testcase></testsuite>")]);
    mask(&project);
    let run = prove(&project, &["--run", "mkdir -p reports; sh runner.sh reports/junit.xml src/cart.test.js"]);
    assert_eq!(outcomes(&run), ["harmless src/cart.test.js > fee", "masked src/cart.test.js > tax"]);
}

#[test]
fn a_command_that_is_absent_or_cannot_run_is_an_error() {
    let project = shop(&[("unhush.toml", "")]);
    mask(&project);
    let run = project.unhush(&["prove"]);
    assert!(run.status == 2 && run.stderr.contains("--run COMMAND"), "{}", run.stderr);
    let run = prove(&project, &["--run", "no-such-runner"]);
    assert_eq!((run.status, outcomes(&run)), (2, vec!["missing-program src/cart.test.js".to_owned()]));
}

#[test]
fn a_failure_to_load_is_no_proof() {
    let project = shop(&[]);
    mask(&project);
    let run =
        prove(&project, &["--run", "grep -q 20 src/cart.js || { echo \"Error: Cannot find module 'x'\"; false; }"]);
    assert_eq!((run.status, outcomes(&run)), (0, vec!["did-not-load src/cart.test.js".to_owned()]));
}
