//! A check is not run again on files that it has passed on.

use unhush::change::Repo;

use super::{project, status, verify};
use crate::support::Project;

#[test]
fn a_pass_holds_until_a_file_changes() {
    let project = project("echo ran >> .git/log", "");
    project.write("src/new/c.txt", "c");
    assert_eq!([status(&project), status(&project)], ["passed", "cached"]);
    project.commit("the same files");
    assert_eq!(status(&project), "cached");
    project.write("src/new/c.txt", "d");
    assert_eq!(status(&project), "passed");
    assert_eq!(project.read(".git/log"), "ran\nran\n");
}

#[test]
fn a_failure_is_not_remembered_and_cancels_an_earlier_pass() {
    let project = project("test ! -e .git/broken", "");
    assert_eq!(status(&project), "passed");
    project.write(".git/broken", "");
    assert_eq!(verify(&project, &["--fresh"]).1["status"], "failed");
    assert_eq!(status(&project), "failed");
}

#[test]
fn a_pass_on_files_that_changed_meanwhile_is_not_remembered() {
    let project = project("echo fixed > src/a.txt", "");
    assert_eq!(status(&project), "passed");
    project.write("src/a.txt", "a");
    assert_eq!(status(&project), "passed");
}

#[test]
fn a_damaged_record_costs_only_a_run() {
    let project = project("true", "");
    status(&project);
    project.write(".git/unhush/checks/passes.json", "{\"version\": 1, \"pas");
    assert_eq!([status(&project), status(&project)], ["passed", "cached"]);
}

#[test]
fn an_edit_inside_a_submodule_runs_the_check_again() {
    let (project, inner) = (project("true", ""), Project::new(&[("lib.txt", "1")]));
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        inner.root().to_str().unwrap(),
        "inner",
    ]);
    project.commit("add a submodule");
    assert_eq!([status(&project), status(&project)], ["passed", "cached"]);
    project.write("inner/lib.txt", "2");
    assert_eq!(status(&project), "passed");
}

#[test]
fn the_fingerprint_of_any_working_tree_is_the_tree_that_git_would_write() {
    let files = ["a", "a.b", "a-b/c", "ab/c/d", "ab/c.d", "ab/e", "é/f"];
    let mut random = fastrand::Rng::with_seed(3);
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let project = Project::with_init_options(&[format]);
        project.write("kept", "");
        for _ in 0..10 {
            for file in files {
                match random.u8(..3) {
                    0 => project.write(file, random.u8(..3).to_string()),
                    1 if project.root().join(file).exists() => project.remove(file),
                    _ => {}
                }
            }
            let fingerprint = Repo::discover(project.root()).unwrap().working_tree().unwrap().fingerprint().unwrap();
            project.commit("next");
            assert_eq!(fingerprint, project.git(&["rev-parse", "HEAD^{tree}"]));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_huge_file_is_not_loaded_and_an_edit_to_it_runs_the_check_again() {
    use std::os::unix::fs::FileExt;

    use crate::support::{BINARY, Run};

    let project = project("true", "");
    let huge = std::fs::File::create(project.root().join("src/huge.bin")).unwrap();
    huge.set_len(64 << 30).unwrap();
    let status = || {
        let script = "ulimit -v 4000000; exec \"$0\" verify --format json";
        let run = Run::of(project.command("sh").args(["-c", script, BINARY]).env("RAYON_NUM_THREADS", "2"), "");
        run.json()["checks"][0]["status"].clone()
    };
    assert_eq!([status(), status()], ["passed", "cached"]);
    huge.write_all_at(b"edited", 1 << 30).unwrap();
    assert_eq!([status(), status()], ["passed", "cached"]);
}
