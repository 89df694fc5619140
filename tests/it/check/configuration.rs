//! What `unhush.toml` and the flags mean, and which version of the file counts.

use super::*;

const CONFIG: &str = "unhush.toml";
const A: &str = "a.test.js";
const OFF: &str = "[rules]\ntest-skipped = 'off'\n";

fn notes(project: &Project) -> Vec<String> {
    project.unhush(&[]).stdout.lines().filter(|line| line.starts_with("note: ")).map(str::to_owned).collect()
}

fn outside(project: &Project, arguments: &[&str]) -> Vec<String> {
    let findings = project.findings(arguments);
    findings.iter().filter_map(|found| Some(found.strip_prefix("block out-of-scope ")?.to_owned())).collect()
}

#[test]
fn the_file_from_before_the_change_governs_and_one_line_says_so() {
    let project = with_tests(&[A], &[(CONFIG, "")]);
    skip(&project, &[A]);
    assert_eq!(notes(&project), NONE);
    for edit in [OFF, "not toml at all"] {
        project.write(CONFIG, edit);
        assert_eq!(project.findings(&["--", A]), skipped(&[A]));
        assert_eq!(notes(&project), ["note: unhush.toml is edited in this change, so its earlier version applies"]);
    }
    project.commit("break the configuration");
    assert_eq!(project.findings(&["HEAD", "--", A]), skipped(&[A]));
}

#[test]
fn a_first_file_tightens_at_once() {
    let project = Project::new(&[("src/a.js", "run()\n")]);
    project.write(CONFIG, "[scope]\nprotect = ['src']\n[rules]\ntodo-added = 'block'\n");
    project.write("src/a.js", "// TODO: check the result\nrun()\n");
    assert_eq!(project.findings(&[]), ["block out-of-scope src/a.js", "block todo-added src/a.js"]);
    assert_eq!(notes(&project), NONE);
}

#[test]
fn a_first_file_loosens_nothing() {
    let unchecked = TEST.replace("expect(total([1, 2])).toBe(3)", "glance(total([1, 2]), 3)");
    let rows = [
        (OFF, SKIPPED),
        ("[[override]]\npaths = ['*.js']\nrules = { test-skipped = 'warn' }\n", SKIPPED),
        ("[files]\ngenerated = ['*.js']\n", SKIPPED),
        ("[files]\nvendored = ['*.js']\n", SKIPPED),
        ("[tests]\nfunctions = ['later']\n", &TEST.replacen("it(", "later(", 1)),
        ("[tests]\nassertions = ['glance']\n", &unchecked),
    ];
    for (config, after) in rows {
        let project = Project::new(&[(A, TEST)]);
        project.write(A, after);
        let without = project.findings(&[]);
        project.write(CONFIG, config);
        assert_eq!(project.findings(&["--", A]), without, "{config}");
        assert_holds(&notes(&project).concat(), &["unhush.toml is new in this change"]);
    }
}

#[test]
fn a_named_file_replaces_the_committed_one_also_as_windows_saves_it() {
    let project = with_tests(&[A], &[(CONFIG, "[scope]\nallow = ['src']\n")]);
    skip(&project, &[A]);
    project.write(".git/mine.toml", "\u{feff}[rules]\r\ntest-skipped = 'warn'\r\n");
    assert_eq!(project.findings(&["--config", ".git/mine.toml"]), ["warn test-skipped a.test.js"]);
}

#[test]
fn a_star_stays_in_its_folder_and_a_folder_stands_for_all_under_it() {
    let project = Project::new(&[]);
    let files = ["a.md", "app/[id]/p.txt", "app/i/p.txt", "src/a.md", "src/deep/b.txt", "src2/c.txt"];
    files.iter().for_each(|path| project.write(path, path));
    let under_src: &[&str] = &["src/a.md", "src/deep/b.txt"];
    let rows: [(&str, &[&str]); 11] = [
        ("src", under_src),
        ("./src/", under_src),
        ("/src/**", under_src),
        ("src/*", &["src/a.md"]),
        ("*.md", &["a.md"]),
        ("**/*.md", &["a.md", "src/a.md"]),
        ("*/deep", &["src/deep/b.txt"]),
        ("deep", &[]),
        ("{src2,app/i}/*.txt", &["app/i/p.txt", "src2/c.txt"]),
        ("app/\\[id\\]/**", &["app/[id]/p.txt"]),
        (".", &files),
    ];
    for (glob, matched) in rows {
        assert_eq!(outside(&project, &["--protect", glob]), matched, "{glob}");
    }
    assert!(outside(&project, &["--protect", "app/[id]"]).contains(&files[1].to_owned()));
}

#[test]
fn allow_replaces_the_configured_paths_and_protect_adds_to_them() {
    let project = Project::new(&[(CONFIG, "[scope]\nallow = ['src', 'db']\nprotect = ['db/old']\n")]);
    ["db/new", "db/old", "docs/a", "src/a"].iter().for_each(|path| project.write(path, path));
    assert_eq!(outside(&project, &[]), ["db/old", "docs/a"]);
    assert_eq!(outside(&project, &["--allow", "docs", "--allow", "db"]), ["db/old", "src/a"]);
    assert_eq!(outside(&project, &["--protect", "src"]), ["db/old", "docs/a", "src/a"]);
}

#[test]
fn levels_come_from_the_last_override_that_matches_and_set_the_status() {
    let config = "[rules]\ntest-skipped = 'warn'\n\
        [[override]]\npaths = ['old']\nrules = { test-skipped = 'off' }\n\
        [[override]]\npaths = ['old/core']\nrules = { test-skipped = 'block' }\n";
    let paths = [A, "old/b.test.js", "old/core/c.test.js"];
    let project = with_tests(&paths, &[(CONFIG, config)]);
    skip(&project, &paths);
    assert_eq!(project.findings(&[]), ["warn test-skipped a.test.js", "block test-skipped old/core/c.test.js"]);
    let statuses =
        |path| ["warn", "block", "never"].map(|level| project.unhush(&["--fail-on", level, "--", path]).status);
    assert_eq!(paths.map(statuses), [[1, 0, 0], [0, 0, 0], [1, 1, 0]]);
}

#[test]
fn moving_a_file_under_a_lenient_override_does_not_excuse_it() {
    let config = "[[override]]\npaths = ['old']\nrules = { test-skipped = 'off' }\n";
    let project = Project::new(&[(CONFIG, config), (A, &(test_in(A) + &test_in("b") + TEST))]);
    project.remove(A);
    project.write("old/a.test.js", test_in(A) + &test_in("b") + SKIPPED);
    assert_eq!(project.findings(&[]), skipped(&["old/a.test.js"]));
}

#[test]
fn files_can_be_named_as_tests_or_as_generated_which_only_scope_judges() {
    let config = "[files]\ntests = ['qa']\ngenerated = ['made']\nvendored = ['theirs/*.js']\n";
    let paths = ["made/a.test.js", "qa/cart.js", "theirs/b.test.js"];
    let project = with_tests(&paths, &[(CONFIG, config)]);
    skip(&project, &paths);
    assert_eq!(project.findings(&[]), skipped(&["qa/cart.js"]));
    assert_eq!(outside(&project, &["--protect", "made"]), ["made/a.test.js"]);
}

#[test]
fn linguist_attributes_count_as_they_stood_before_the_change() {
    let attributes = "made/** linguist-generated\nmade/own.test.js -linguist-generated\n\
        *.theirs.test.js linguist-vendored=true\nb.test.js linguist-generated=false\n";
    let judged = [A, "b.test.js", "made/own.test.js"];
    let paths = [&judged[..], &["made/x/c.test.js", "lib/d.theirs.test.js", "sub/e.test.js"]].concat();
    let project =
        with_tests(&paths, &[(".gitattributes", attributes), ("sub/.gitattributes", "* linguist-vendored\n")]);
    skip(&project, &paths);
    project.write(".gitattributes", "* linguist-generated\n");
    let findings = project.findings(&[]);
    assert_eq!(findings.into_iter().filter(|it| it.contains(".test.js")).collect::<Vec<_>>(), skipped(&judged));
}

#[test]
fn a_project_names_its_own_test_functions_and_assertions() {
    let before = "scenario('pays', () => {\n  mustMatch(pay(1), 2)\n  mustMatch(refund(5), 7)\n})\n";
    let config = "[tests]\nfunctions = ['scenario']\nassertions = ['mustMatch']\n";
    let project = Project::new(&[(CONFIG, config), (A, before)]);
    project.write(A, before.replace("scenario", "scenario.skip"));
    assert_eq!(project.findings(&[]), skipped(&[A]));
    project.write(A, before.replace("mustMatch(refund(5), 7)", "refund(5)"));
    assert_eq!(project.findings(&[]), ["block assertion-deleted a.test.js"]);
}
