//! `unhush check`: revisions, configuration and errors.

use crate::support::Project;

#[test]
fn a_deleted_and_an_edited_file_are_judged_and_left_alone() {
    let project = Project::new(&[("a.txt", "a"), ("b.txt", "b")]);
    project.remove("a.txt");
    project.write("b.txt", "edited");
    assert_eq!(project.findings(&["--allow", "src"]), ["block out-of-scope a.txt", "block out-of-scope b.txt"]);
    assert_eq!(project.read("b.txt"), "edited");
}
