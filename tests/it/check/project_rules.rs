//! `[[rule]]` in `unhush.toml`.

use super::*;

/// The rule's own keys start on line 4.
fn rule(keys: &str) -> String {
    format!("[[rule]]\nid = 'house-rule'\nmessage = 'Ask the team first'\n{keys}\n")
}

/// The lines that a rule flags when a file goes from one text to another.
fn flagged(keys: &str, path: &str, before: &str, after: &str) -> Vec<u64> {
    let project = Project::new(&[("unhush.toml", &rule(keys)), (path, before)]);
    project.write(path, after);
    let run = project.unhush(&["--format", "json"]);
    assert!(run.findings().iter().all(|found| *found == format!("block house-rule {path}")), "{}", run.stdout);
    run.json()["findings"].as_array().unwrap().iter().map(|found| found["line"].as_u64().unwrap()).collect()
}

#[test]
fn a_regex_flags_what_is_added_and_not_what_stood_or_moved() {
    let keys = "regex = '^DROP \\w+'\npaths = ['db']";
    let before = "DROP old;\nSELECT 1;\n";
    assert_eq!(flagged(keys, "db/a.sql", before, "SELECT 1;\nDROP old;\nDROP users;\n-- DROP it\n"), [3]);
    assert!(flagged(keys, "db/a.sql", before, "SELECT 1;\n").is_empty());
    assert!(flagged(keys, "docs/a.sql", before, "DROP users;\n").is_empty());
}

#[test]
fn a_regex_reads_windows_line_ends_as_line_ends() {
    assert_eq!(flagged("regex = '^debug = true$'", "app.ini", "a = 1\r\n", "a = 1\r\ndebug = true\r\n"), [2]);
}

#[test]
fn a_query_matches_code_and_not_text_in_each_language() {
    let query = |call| format!("query = '(({call} function: (identifier) @name) @match (#eq? @name \"risky\"))'");
    let rows = [
        ("javascript", "call_expression", "src/a.js", "function f() {\n  log('risky()')\n  safe()\n}\n"),
        ("javascript", "call_expression", "src/a.tsx", "function f(): void {\n  log(<b>risky()</b>)\n  safe()\n}\n"),
        ("python", "call", "src/a.py", "def f():\n    log('risky()')\n    safe()\n"),
        ("go", "call_expression", "a.go", "package a\nfunc f() { log(\"risky()\")\n\tsafe()\n}\n"),
        ("rust", "call_expression", "src/a.rs", "fn f() {\n    log(\"risky()\");\n    safe();\n}\n"),
    ];
    for (language, call, path, text) in rows {
        let keys = format!("language = '{language}'\n{}", query(call));
        assert_eq!(flagged(&keys, path, &text.replace("risky", "calm"), &text.replace("safe", "risky")), [3], "{path}");
    }
}

#[test]
fn a_rule_can_flag_what_is_removed() {
    let before = "function pay(user) {\n  authorize(user)\n  charge(user)\n}\n";
    let query = "query = '((call_expression function: (identifier) @f) @match (#eq? @f \"authorize\"))'";
    for matcher in ["regex = 'authorize\\('", query] {
        let keys = format!("{matcher}\nwhen = 'removed'");
        let without = before.replace("  authorize(user)\n", "");
        assert_eq!(flagged(&keys, "src/a.js", before, &without), [2], "{matcher}");
        assert!(flagged(&keys, "src/a.js", &without, before).is_empty(), "{matcher}");
        assert!(flagged(&keys, "src/a.js", before, &format!("\n\n{}", before.replace("  ", "\t"))).is_empty());
    }
}

#[test]
fn a_rule_has_its_message_and_level_and_outlives_the_change_that_deletes_it() {
    let strict = "[[override]]\npaths = ['core']\nrules = { house-rule = 'block' }\n";
    let project = Project::new(&[("unhush.toml", &(rule("regex = 'secret'\nlevel = 'warn'") + strict))]);
    project.write("a.txt", "a secret\n");
    project.write("core/b.txt", "another secret\n");
    project.remove("unhush.toml");
    assert_eq!(project.findings(&["--", "a.txt", "core"]), ["warn house-rule a.txt", "block house-rule core/b.txt"]);
    assert_holds(&project.unhush(&[]).stdout, &["warn[house-rule]: Ask the team first"]);
}

#[test]
fn a_bad_rule_is_an_error_with_its_line_even_when_nothing_changed() {
    let rows = [
        (rule("regex = '(open'"), "line 4", "unclosed group"),
        (rule("query = '''\n(identifier) @a\n(no_such_node) @b\n'''"), "line 6", "no_such_node"),
        (rule("query = '(identifier)'"), "line 4", "needs a capture"),
        (rule("query = '(a) @a'\nlanguage = 'cobol'"), "line 4", "cobol"),
        (rule("regex = 'a'\nwhen = 'always'"), "line 5", "always"),
        (format!("# About house-rule\n{}", rule("")), "line 3", "either `query` or `regex`"),
        (rule("regex = 'a'\nquery = '(a) @a'"), "line 2", "either `query` or `regex`"),
        (rule("regex = 'a'").repeat(2), "line 6", "already taken"),
        (rule("regex = 'a'").replace("house-rule", "stub"), "line 2", "already taken"),
    ];
    for (config, line, cause) in rows {
        assert_error(Project::new(&[("unhush.toml", &config)]).unhush(&[]), &["unhush.toml", line, cause, "Correct"]);
    }
}
