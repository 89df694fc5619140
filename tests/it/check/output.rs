//! The text report, and the catalogue.

use super::*;
use crate::support::BINARY;

const A: &str = "a.test.js";

fn last_line(project: &Project, arguments: &[&str]) -> String {
    project.unhush(arguments).stdout.lines().last().unwrap().to_owned()
}

#[test]
fn a_finding_shows_its_place_both_sides_and_what_to_do() {
    let project = Project::new(&[(A, TEST)]);
    project.write(A, format!("\n{}", TEST.replace("toBe(3)", "toBeDefined()")));
    let run = project.unhush(&[]);
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
    assert!(run.stdout.starts_with("block[assertion-weakened]: "), "{}", run.stdout);
    let code = ["2 -   expect(total([1, 2])).toBe(3)\n", "3 +   expect(total([1, 2])).toBeDefined()\n"];
    assert_holds(&run.stdout, &["--> a.test.js:3\n", code[0], code[1], "= help: ", "= id: "]);
}

#[test]
fn the_last_line_says_what_was_compared_so_that_empty_is_not_clean() {
    let project = with_tests(&[A], &[]);
    let start = &project.git(&["rev-parse", "HEAD"])[..7];
    assert_eq!(last_line(&project, &["HEAD..HEAD"]), format!("Nothing to judge in {start}..{start} (0 files judged)"));
    assert_eq!(last_line(&project, &["HEAD"]), format!("No findings in commit {start} (1 file judged)"));
    skip(&project, &[A]);
    project.write("src/a.js", "// TODO: check the result\nrun()\n");
    assert_eq!(last_line(&project, &[]), "1 blocking finding, 1 warning in uncommitted changes (2 files judged)");
    assert_eq!(last_line(&project, &["--staged"]), "Nothing to judge in staged changes (0 files judged)");
}

#[test]
fn a_pipe_gets_no_colour_and_a_terminal_gets_no_control_character_of_the_repository() {
    let hostile = "\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}\u{8}\u{202e}";
    let path = if cfg!(unix) { format!("a{hostile}\r\n.test.js") } else { A.to_owned() };
    let project = Project::new(&[(&path, &TEST.replace("adds", hostile))]);
    project.write(&path, SKIPPED.replace("adds", hostile));
    let is_plain = |text: &str| !text.contains(|it: char| it == '\u{202e}' || (it.is_control() && it != '\n'));

    let piped = project.unhush(&[]).stdout;
    assert!(is_plain(&piped) && piped.contains("\\u{1b}[2J"), "{piped:?}");
    let coloured = Run::of(project.command(BINARY).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"), "").stdout;
    assert_ne!(coloured, piped);
    assert_eq!(regex::Regex::new("\u{1b}\\[[0-9;]*m").unwrap().replace_all(&coloured, ""), piped);
    assert!(is_plain(&project.unhush(&[hostile]).stderr));
}

#[test]
fn a_deleted_file_is_one_finding_that_names_its_tests() {
    let tests = format!("import {{ total }} from './total'\n{TEST}{}", TEST.replace("adds", "sums").replace('2', "-1"));
    let project = Project::new(&[(A, &tests), ("total.js", "export const total = (all) => all[0] + all[1]\n")]);
    project.remove(A);
    assert_eq!(project.findings(&[]), ["block test-deleted a.test.js"]);
    assert_holds(project.unhush(&[]).stdout.lines().next().unwrap(), &["adds", "sums"]);
}

#[test]
fn tests_in_a_language_with_no_pack_are_named_as_not_analysed() {
    let paths = ["spec/cart_spec.rb", "src/CartTest.java", "src/Cart.java"];
    let project = Project::new(&paths.map(|path| (path, "before\n")));
    paths.iter().for_each(|path| project.write(path, "after\n"));
    let run = project.unhush(&[]);
    assert_eq!(run.status, 0);
    let named = ["not judged: spec/cart_spec.rb: not analysed", "not judged: src/CartTest.java: not analysed"];
    assert_holds(&run.stdout, &[named[0], named[1], "2 unjudged files in uncommitted changes (1 file judged)"]);
}

#[test]
fn every_rule_is_listed_and_explained_outside_a_repository() {
    let project = Project::empty();
    std::fs::remove_dir_all(project.root().join(".git")).unwrap();
    let (list, json) = (project.unhush(&["rules"]).stdout, project.unhush(&["rules", "--format", "json"]).json());
    let rules = json["rules"].as_array().unwrap();
    assert!(list.contains("test-skipped") && list.lines().count() == rules.len(), "{list}");
    for (rule, row) in rules.iter().zip(list.lines()) {
        let [id, level, why, fix] = ["id", "level", "why", "fix"].map(|key| rule[key].as_str().unwrap());
        assert_eq!(row.split_whitespace().take(2).collect::<Vec<_>>(), [id, level]);
        assert!(!why.is_empty() && !fix.is_empty(), "{id}");
        assert_holds(&project.unhush(&["explain", id]).stdout, &[id, level, why, fix]);
    }
    assert_error(project.unhush(&["explain", "test-skip"]), &["no rule `test-skip`", "unhush rules"]);
}
