//! Which findings still stand at the tip, and which commit brought them.

use crate::ci::{PASSING, SOURCE, cart, skipped};
use crate::support::Project;

/// Each finding, newest commit first, as `subject: rule place`.
fn fates(project: &Project) -> Vec<String> {
    let report = project.history(&[]).json();
    let mut fates = Vec::new();
    for commit in report["commits"].as_array().unwrap() {
        for finding in commit["findings"].as_array().unwrap() {
            let place = match finding["standing"]["path"].as_str() {
                Some(path) => format!("{path}:{}", finding["standing"]["line"]),
                None => "gone".to_owned(),
            };
            fates.push(format!(
                "{}: {} {place}",
                commit["subject"].as_str().unwrap(),
                finding["rule"].as_str().unwrap()
            ));
        }
    }
    fates
}

fn after(edits: &[(&str, &str, &str)]) -> Project {
    let project = cart();
    for (subject, path, text) in edits {
        project.write(path, text);
        project.commit(subject);
    }
    project
}

#[test]
fn a_finding_is_followed_through_a_reformat_and_a_rename() {
    let reformatted = format!("// The cart.\n\n{}", skipped().replace('\'', "\"").replace(';', ""));
    let project = after(&[("skip", "cart.test.js", &skipped()), ("format", "cart.test.js", &reformatted)]);
    project.git(&["mv", "cart.test.js", "cart.spec.js"]);
    project.commit("rename");
    assert_eq!(fates(&project), ["skip: test-skipped cart.spec.js:5"]);
}

#[test]
fn a_fault_that_was_repaired_and_made_again_belongs_to_the_later_commit() {
    let skip = skipped();
    let edits =
        [("skip", "cart.test.js", &*skip), ("repair", "cart.test.js", PASSING), ("again", "cart.test.js", &skip)];
    assert_eq!(fates(&after(&edits[..2])), ["skip: test-skipped gone"]);
    assert_eq!(fates(&after(&edits)), ["again: test-skipped cart.test.js:3", "skip: test-skipped gone"]);
}

#[test]
fn a_deleted_test_stands_until_it_is_back() {
    let other = "\ntest('is empty', () => {\n  expect(total([])).toBe(0);\n});\n";
    let (both, edited) = (format!("{PASSING}{other}"), format!("{PASSING}// Nothing else.\n"));
    let edits = [
        ("add", "cart.test.js", &*both),
        ("delete", "cart.test.js", PASSING),
        ("edit", "cart.test.js", &edited),
        ("restore", "cart.test.js", &both),
    ];
    assert!(
        matches!(&fates(&after(&edits[..3]))[..], [fate] if fate.starts_with("delete: test-deleted cart.test.js:"))
    );
    assert_eq!(fates(&after(&edits)), ["delete: test-deleted gone"]);
}

#[test]
fn equal_lines_from_two_commits_each_keep_their_own_commit_until_the_file_goes() {
    let one = format!("{SOURCE}// @ts-ignore\nstart();\n");
    let two = format!("// @ts-ignore\nstart();\n{one}");
    let project = after(&[("one", "cart.js", &one), ("two", "cart.js", &two)]);
    assert_eq!(fates(&project), ["two: type-check-suppressed cart.js:1", "one: type-check-suppressed cart.js:6"]);
    project.remove("cart.js");
    project.remove("cart.test.js");
    project.commit("drop the cart");
    assert_eq!(fates(&project), ["two: type-check-suppressed gone", "one: type-check-suppressed gone"]);
}

#[test]
fn a_cast_stands_while_its_line_is_edited_and_ends_when_it_is_taken_out() {
    let (cast, edited) = ("send(order as any);\n", "\nsend(order as any, retries);\n");
    let edits =
        [("cast", "send.ts", cast), ("edit", "send.ts", edited), ("repair", "send.ts", "send(order, retries);\n")];
    assert_eq!(fates(&after(&edits[..2])), ["cast: unsafe-cast send.ts:2"]);
    assert_eq!(fates(&after(&edits)), ["cast: unsafe-cast gone"]);
}

#[test]
fn a_deleted_test_file_stands_though_the_findings_inside_it_are_gone() {
    let project = after(&[("note", "cart.test.js", &format!("{PASSING}// @ts-nocheck\n"))]);
    project.remove("cart.test.js");
    project.commit("delete");
    assert_eq!(fates(&project), ["delete: test-deleted cart.test.js:3", "note: type-check-suppressed gone"]);
}
