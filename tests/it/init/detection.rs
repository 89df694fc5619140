//! The checks that `init` finds.

use unhush::config::Config;

use super::{PACKAGE, init};
use crate::support::Project;

/// Each check as `name: command [when]`.
fn checks(files: &[(&str, &str)]) -> Vec<String> {
    let project = Project::new(files);
    init(&project, &[]);
    let line = |check: &unhush::config::Check| {
        let when: String = check.when.iter().map(|glob| format!(" [{}]", glob.as_str())).collect();
        format!("{}: {}{when}", check.name, check.run)
    };
    Config::parse(&project.read("unhush.toml")).unwrap().checks.iter().map(line).collect()
}

fn of_package(package: &str) -> Vec<String> {
    checks(&[("package.json", package), ("tsconfig.json", "{ /* strict */ }")])
}

#[test]
fn the_package_manager_comes_from_the_manifest_or_the_lock_file() {
    for (lock, run) in [
        ("package-lock.json", "npm test"),
        ("pnpm-lock.yaml", "pnpm test"),
        ("yarn.lock", "yarn test"),
        ("bun.lock", "bun run test"),
        ("deno.lock", "deno task test"),
    ] {
        assert_eq!(checks(&[PACKAGE, (lock, "")]), [format!("tests: {run}")]);
    }
    let declared = "\u{feff}{\r\n\"packageManager\": \"pnpm@10.0.0\", \"scripts\": {\"test\": \"jest\"}}\r\n";
    assert_eq!(checks(&[("package.json", declared), ("yarn.lock", "")]), ["tests: pnpm test"]);
}

#[test]
fn scripts_fill_each_role() {
    let package = r#"{"scripts": {"test": "jest", "lint": "eslint .", "type-check": "tsc", "build": "vite build"}}"#;
    assert_eq!(
        of_package(package),
        ["build: npm run build", "types: npm run type-check", "lint: npm run lint", "tests: npm test"]
    );
    assert_eq!(of_package(r#"{"scripts": {"check": "tsc --noEmit"}}"#), ["types: npm run check"]);
    assert_eq!(of_package(r#"{"devDependencies": {"typescript": "5"}}"#), ["types: npx --no-install tsc --noEmit"]);
    assert_eq!(
        of_package(r#"{"scripts": {"build": "tsc"}, "devDependencies": {"typescript": "5"}}"#),
        ["build: npm run build"]
    );
}

#[test]
fn scripts_that_never_end_or_rewrite_files_are_passed_over() {
    let scripts =
        r#"{"scripts": {"test": "jest --watch", "test:ci": "jest", "lint": "npm run js", "js": "eslint --fix ."}}"#;
    assert_eq!(of_package(scripts), ["tests: npm run test:ci"]);
    let watching = r#"{"scripts": {"test": "vitest watch"}, "devDependencies": {"vitest": "3"}}"#;
    assert_eq!(of_package(watching), ["tests: npx --no-install vitest run"]);
    assert!(of_package(r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#).is_empty());
    assert!(of_package("{ broken").is_empty());
}

#[test]
fn built_in_runners_and_workspaces() {
    assert_eq!(checks(&[("package.json", "{}"), ("a.test.ts", "import 'bun:test'")]), ["tests: bun test"]);
    assert_eq!(checks(&[("package.json", "{}"), ("test/a.js", "import 'node:test'")]), ["tests: node --test"]);
    let deno = [("deno.jsonc", r#"{"tasks": {"test": {"command": "deno test -A"}}}"#)];
    assert_eq!(checks(&deno), ["types: deno check .", "lint: deno lint", "tests: deno task test"]);
    let workspace = [("package.json", "{}"), ("pnpm-workspace.yaml", ""), ("packages/a/package.json", PACKAGE.1)];
    assert_eq!(checks(&workspace), ["tests: pnpm --recursive test"]);
}

#[test]
fn python_tools_run_in_the_project_s_environment() {
    let manifest = ("pyproject.toml", "[tool.pytest.ini_options]\n[tool.ruff.lint]\n[tool.mypy]\nfiles = ['app']\n");
    let expected = ["types: uv run mypy", "lint: uv run ruff check --no-fix", "tests: uv run python -m pytest"];
    assert_eq!(checks(&[manifest, ("uv.lock", "")]), expected);
    let test = ("tests/test_a.py", "def test_a(): ...\n");
    let poetry = [("pyproject.toml", "[tool.poetry]\n"), ("mypy.ini", ""), ("src/a.py", ""), test];
    assert_eq!(checks(&poetry), ["types: poetry run mypy src", "tests: poetry run python -m pytest"]);
    if cfg!(unix) {
        assert_eq!(
            checks(&[test, (".venv/pyvenv.cfg", ""), (".gitignore", ".venv")]),
            ["tests: .venv/bin/python -m pytest"]
        );
        assert_eq!(
            checks(&[("tests/test_a.py", "import unittest\n")]),
            ["tests: python3 -m unittest discover -s tests"]
        );
        assert_eq!(checks(&[("manage.py", ""), ("shop/tests.py", "")]), ["tests: python3 manage.py test"]);
    }
}

#[test]
fn go_and_rust() {
    let go = [("go.mod", ""), ("a_test.go", ""), (".golangci.yml", "")];
    assert_eq!(checks(&go), ["lint: golangci-lint run", "tests: go test ./..."]);
    assert_eq!(checks(&go[..1]), ["lint: go vet ./..."], "a run with no tests would fail");
    let rust = [
        ("Cargo.toml", "[workspace]\n"),
        ("a/src/lib.rs", "#[test]"),
        (".github/workflows/ci.yml", "cargo clippy -- -D warnings"),
    ];
    assert_eq!(
        checks(&rust),
        ["lint: cargo clippy --workspace --all-targets -- -D warnings", "tests: cargo test --workspace"]
    );
    assert_eq!(checks(&[("Cargo.toml", ""), rust[1]]), ["lint: cargo clippy --all-targets", "tests: cargo test"]);
}

#[test]
fn tasks_fill_the_roles_that_are_left() {
    let makefile = ("Makefile", "build := x\r\n.PHONY: test\r\nlint check: deps\r\n\tsh run.sh\r\n");
    assert_eq!(checks(&[makefile]), ["lint: make lint", "tests: make check"]);
    assert_eq!(checks(&[makefile, PACKAGE]), ["lint: make lint", "tests: npm test"]);
    let justfile = ("justfile", "@test *args:\n  sh t.sh\nbuild target:\n  cc\nlint:\n  ruff check --fix\n");
    assert_eq!(checks(&[justfile]), ["tests: just test"]);
}

#[test]
fn mixed_repositories_get_a_check_for_each_project() {
    assert_eq!(
        checks(&[PACKAGE, ("pytest.ini", ""), ("uv.lock", "")]),
        ["js tests: npm test", "python tests: uv run python -m pytest"]
    );
    let files = [
        ("apps/my web/package.json", PACKAGE.1),
        ("yarn.lock", ""),
        ("api/go.mod", ""),
        ("examples/package.json", PACKAGE.1),
        ("scratch/package.json", PACKAGE.1),
        (".gitignore", "scratch\n"),
    ];
    let expected = [
        "api lint: cd ./api && go vet ./... [api]",
        "apps/my web tests: cd ./'apps/my web' && yarn test [apps/my web]",
    ];
    assert_eq!(checks(&files), expected);
}

#[test]
fn a_project_with_no_checks_is_told_so() {
    let output = init(&Project::new(&[]), &["claude"]);
    assert!(output.contains("Add your test command to unhush.toml"), "{output}");
}
