//! What cannot be judged exits 2, with the cause and the next step.

use super::*;
use crate::support::BINARY;

#[test]
fn no_repository() {
    let project = Project::empty();
    std::fs::remove_dir_all(project.root().join(".git")).unwrap();
    let run = Run::of(project.command(BINARY).env("GIT_CEILING_DIRECTORIES", project.root().parent().unwrap()), "");
    assert_error(run, &["git repository", "-C"]);
}

#[test]
fn bad_arguments() {
    let project = Project::new(&[("a.txt", "a")]);
    let unrelated = project.git(&["commit-tree", "-m", "apart", "HEAD^{tree}"]);
    let rows: [(&[&str], &[&str]); 12] = [
        (&["nowhere"], &["unknown revision `nowhere`", "fetch it"]),
        (&["main..nowhere"], &["unknown revision `nowhere`"]),
        (&["a.txt"], &["paths go after `--`"]),
        (&["--base", "nowhere"], &["unknown revision `nowhere`"]),
        (&["--base", &unrelated], &["share no history", "Compare them directly"]),
        (&["--staged", "HEAD"], &["cannot be used with", "--help"]),
        (&["--allow", "src/{a"], &["bad glob `src/{a`", "such as"]),
        (&["--allow", "!src"], &["does not negate"]),
        (&["--protect", "../src"], &["leaves the repository"]),
        (&["--config", "none.toml"], &["cannot read none.toml", "Check the path"]),
        (&["-C", "nowhere"], &["cannot enter nowhere", "Check the folder"]),
        (&["--", "../a.txt"], &["outside the repository", "Name a path inside"]),
    ];
    rows.iter().for_each(|(arguments, parts)| assert_error(project.unhush(arguments), parts));
}

#[test]
fn bad_configuration() {
    let rows = [
        ("[scope\n", "line 1", "]"),
        ("[scope]\nalow = ['src']\n", "line 2", "unknown field `alow`"),
        ("[scope]\nallow = 'src'\n", "line 2", "expected a sequence"),
        ("[scope]\n\nprotect = ['src/[a']\n", "line 3", "bad glob"),
        ("[rules]\nstub = 'error'\n", "line 2", "`block`"),
        ("[rules]\ntest-skipped = 'warn'\ntest-skip = 'off'\n", "line 3", "no rule `test-skip`"),
        ("[[override]]\npaths = ['stubs']\nrules = { stubs = 'off' }\n", "line 3", "no rule `stubs`"),
    ];
    for (config, line, cause) in rows {
        let project = Project::empty();
        project.write("unhush.toml", config);
        assert_error(project.unhush(&["--fail-on", "never"]), &["unhush.toml", line, cause, "Correct it"]);
        project.commit("start");
        assert_error(project.unhush(&["--format", "json"]), &["unhush.toml", line, cause, "--config"]);
    }
}

#[test]
fn a_missing_object() {
    let project = with_tests(&["a.test.js"], &[]);
    let blob = project.git(&["rev-parse", "HEAD:a.test.js"]);
    skip(&project, &["a.test.js"]);
    project.commit("skip");
    project.remove(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]));
    assert_error(project.unhush(&["HEAD"]), &[&blob[..7], "fetch"]);
}
