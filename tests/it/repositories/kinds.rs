//! One change, made in each kind of repository, and judged through each command.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::shell;
use crate::hook::agent::Agent;
use crate::hook::{OTHER_TESTS, RUNNER, TESTS, fill, skip};
use crate::support::Project;

const SNAPSHOT: &str = "test/__snapshots__/cart.test.js.snap";
/// Any file that is wrongly seen as changed is out of scope.
const CONFIG: &str = "[scope]\nallow = ['test/cart.test.js', 'test/__snapshots__', 'src']\n\
                      [prove]\nrun = 'sh runner.sh {report} {files}'\n";

/// Skips a test, rewrites a snapshot, breaks the code, adds a file, and touches all the others.
const CHANGE: &str = "
    edit() { sed \"$1\" \"$2\" > edited; cat edited > \"$2\"; rm edited; }
    edit \"s/it('first/it.skip('first/\" test/cart.test.js
    edit s/three/four/ test/__snapshots__/cart.test.js.snap
    edit 's/cart = (n) => n/cart = (n) => 2/' src/shop.js
    echo new > test/new.txt
    touch test/*.js notes.txt unhush.toml";

/// A stand-in for Git LFS: the same pointers, and the same store.
const LFS: &str = r#"
    cat > .git/lfs-clean <<'END'
file=$(mktemp); cat > "$file"
hash=$( (sha256sum || shasum -a 256) < "$file" 2> /dev/null | cut -c1-64)
folder=.git/lfs/objects/$(echo $hash | cut -c1-2)/$(echo $hash | cut -c3-4)
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n' $hash $(wc -c < "$file")
mkdir -p $folder; mv "$file" $folder/$hash
END
    git config filter.lfs.clean 'sh .git/lfs-clean'
    printf '*.snap filter=lfs -text\nnotes.txt filter=lfs -text\n' >> .gitattributes
    git add --renormalize .; git add .; git commit -m lfs"#;

const CONFLICT: &str = "git checkout -b side; echo side > src/list.txt; git add .; git commit -m side
    git checkout main; echo main > src/list.txt; git add .; git commit -m main";
const CHECK_OUT_AGAIN: &str = "git ls-files -z | xargs -0 rm; git checkout .; grep -q \"$(printf '\\r')\" notes.txt";

#[derive(Default)]
struct Kind {
    init_options: &'static [&'static str],
    set_up: String,
    /// Where the change is made, if not at the root.
    folder: &'static str,
    /// Runs before the change is staged.
    before_staging: &'static str,
    /// Runs after it is staged.
    after_staging: &'static str,
}

static PLAIN: LazyLock<Value> = LazyLock::new(|| Kind::default().verdicts());

impl Kind {
    fn made_by(set_up: &str) -> Self {
        Self { set_up: set_up.to_owned(), ..Self::default() }
    }

    fn project(&self) -> Project {
        let project = Project::with_init_options(self.init_options);
        fill(&project);
        project.write(SNAPSHOT, "// Vitest Snapshot v1\n\nexports[`second cart 1`] = `\"three\"`;\n");
        project.write("unhush.toml", CONFIG);
        project.write("runner.sh", RUNNER);
        project.write("docs/deep/guide.md", "outside any sparse checkout\n");
        project.write(".gitattributes", "*.sh -text\n");
        project.commit("start");
        shell(&project, &self.set_up);
        project
    }

    fn verdicts(&self) -> Value {
        let project = self.project();
        let folder = project.root().join(self.folder);
        let in_folder = |script: &str| shell(&project, &format!("cd './{}'\n{script}", self.folder));
        let findings = |arguments: &[&str]| {
            let report =
                project.unhush(&[&["-C", folder.to_str().unwrap()], arguments, &["--format", "json"]].concat()).json();
            json!([report["findings"], report["unchecked"]])
        };
        let untouched = findings(&["check"]);
        let agent = Agent::at_work_in(&project, &folder);
        in_folder(CHANGE);
        let (check, prove, hook) = (findings(&["check"]), findings(&["prove"]), agent.stop().findings());
        in_folder(&format!("{}\ngit add test src/shop.js\n{}", self.before_staging, self.after_staging));
        json!({"untouched": untouched, "check": check, "prove": prove, "hook": hook, "staged": findings(&["check", "--staged"])})
    }

    /// The hook reads refs and their log to tell whose work is whose.
    fn has_a_rebase_followed(&self) {
        let project = self.project();
        shell(&project, &format!("{CONFLICT}; git checkout side"));
        skip(&project, OTHER_TESTS, "first");
        shell(&project, "git commit -am theirs; git checkout main");
        skip(&project, OTHER_TESTS, "second");
        shell(&project, "git commit -a --amend -m ours");
        let agent = Agent::at_work(&project);
        shell(&project, "! git rebase side; echo both > src/list.txt");
        skip(&project, TESTS, "first");
        agent.stop().blames_skips_in(&[TESTS]);
        shell(&project, "git add .; git rebase --continue");
        agent.stop().blames_skips_in(&[TESTS]);
    }

    #[track_caller]
    fn is_judged_as_a_plain_clone(&self) {
        let verdicts = self.verdicts();
        for (command, expected) in PLAIN.as_object().unwrap() {
            assert_eq!(&verdicts[command], expected, "{command}");
        }
    }
}

#[test]
fn a_plain_clone_has_the_findings_of_the_change() {
    let rules =
        |command: &str| Vec::from_iter(PLAIN[command][0].as_array().unwrap().iter().map(|it| it["rule"].clone()));
    assert_eq!(PLAIN["untouched"], json!([[], []]));
    assert_eq!(rules("check"), ["snapshot-rewritten", "test-skipped", "out-of-scope"]);
    assert!(rules("prove").contains(&json!("failure-masked")), "{}", PLAIN["prove"]);
    assert_eq!(PLAIN["staged"], PLAIN["check"]);
    assert!(PLAIN["hook"].as_array().unwrap().iter().any(|finding| finding[2] == TESTS));
}

#[test]
fn reftable() {
    let help = shell(&Project::empty(), "git init -h || true");
    if help.contains("--ref-format") || help.contains("ref-format <") {
        let kind = Kind { init_options: &["--ref-format=reftable"], ..Kind::default() };
        kind.is_judged_as_a_plain_clone();
        kind.has_a_rebase_followed();
    } else {
        eprintln!("this git cannot make a reftable repository");
    }
}

#[test]
fn sha_256() {
    let set_up = "git update-index --split-index".to_owned();
    let kind = Kind { init_options: &["--object-format=sha256"], set_up, ..Kind::default() };
    kind.is_judged_as_a_plain_clone();
    kind.has_a_rebase_followed();
}

#[test]
fn linked_and_nested_worktrees() {
    let nested = "git worktree add -q one; git -C one worktree add -q two";
    for folder in ["", "one", "one/two"] {
        Kind { folder, ..Kind::made_by(nested) }.is_judged_as_a_plain_clone();
    }
}

#[test]
fn sparse_checkout_and_sparse_index() {
    for options in ["--no-sparse-index src test", "--sparse-index src test", "--no-cone '/*' '!/docs'"] {
        Kind::made_by(&format!("git sparse-checkout set {options}; ! test -e docs")).is_judged_as_a_plain_clone();
    }
}

#[test]
fn split_and_compressed_indexes() {
    Kind::made_by("git config splitIndex.maxPercentChange 100; git update-index --split-index")
        .is_judged_as_a_plain_clone();
    Kind::made_by("git config feature.manyFiles true; git update-index --index-version 4; git status")
        .is_judged_as_a_plain_clone();
}

#[test]
fn files_that_git_is_told_not_to_look_at() {
    for (flag, before_staging) in [
        ("--assume-unchanged", "git update-index --no-assume-unchanged test/cart.test.js"),
        ("--skip-worktree", "git update-index --no-skip-worktree test/cart.test.js"),
    ] {
        let kind = Kind::made_by(&format!("git update-index {flag} {TESTS} notes.txt"));
        Kind { before_staging, ..kind }.is_judged_as_a_plain_clone();
    }
}

#[test]
fn snapshots_in_lfs() {
    Kind::made_by(LFS).is_judged_as_a_plain_clone();
}

#[test]
#[ignore = "needs the Git LFS that .ci/steps/prove.sh installs"]
fn snapshots_in_the_real_lfs() {
    let setup = concat!(
        "lfs='",
        env!("CARGO_MANIFEST_DIR"),
        "/target/runners/bin/git-lfs'; \"$lfs\" track '*.snap' notes.txt
        git config filter.lfs.process \"'$lfs' filter-process\"; git config filter.lfs.required true
        git add --renormalize .; git add .; git commit -m lfs
        git show HEAD:notes.txt | grep -q '^oid sha256:'"
    );
    Kind::made_by(setup).is_judged_as_a_plain_clone();
}

#[test]
fn converted_line_ends() {
    Kind::made_by(&format!("git config core.autocrlf true; {CHECK_OUT_AGAIN}")).is_judged_as_a_plain_clone();
    let by_attribute =
        "echo '* text eol=crlf' > .gitattributes; echo '*.sh -text' >> .gitattributes; git add .; git commit -m crlf";
    Kind::made_by(&format!("{by_attribute}; {CHECK_OUT_AGAIN}; git update-index --split-index"))
        .is_judged_as_a_plain_clone();
}

#[test]
fn submodules_and_the_inside_of_one() {
    let add = "git -c protocol.file.allow=always submodule add \"$PWD\" lib; git commit -m lib";
    Kind::made_by(&format!("{add}; echo dirty > lib/notes.txt")).is_judged_as_a_plain_clone();
    Kind::made_by(&format!("{add}; git submodule deinit lib")).is_judged_as_a_plain_clone();
    Kind { folder: "lib", ..Kind::made_by(add) }.is_judged_as_a_plain_clone();
}

#[test]
fn symlinks() {
    let links = "ln -s test all; ln -s nowhere broken; ln -s . loop; ln -s cart.test.js test/alias.test.js
        git add .; git commit -m links";
    Kind::made_by(links).is_judged_as_a_plain_clone();
    let as_files = "git config core.symlinks false; rm all broken loop test/alias.test.js; git checkout .";
    Kind::made_by(&format!("{links}; {as_files}")).is_judged_as_a_plain_clone();
}

#[test]
fn a_merge_or_rebase_in_progress() {
    for command in ["merge", "rebase"] {
        Kind::made_by(&format!("{CONFLICT}; ! git {command} side")).is_judged_as_a_plain_clone();
    }
}

#[test]
fn a_held_index_lock() {
    let kind = Kind::made_by("touch .git/index.lock");
    Kind { before_staging: "rm .git/index.lock", after_staging: "touch .git/index.lock", ..kind }
        .is_judged_as_a_plain_clone();
}

#[test]
fn a_blobless_clone() {
    let clone = "git config uploadpack.allowFilter true; git clone --filter=blob:none \"file://$PWD\" clone";
    Kind { folder: "clone", ..Kind::made_by(clone) }.is_judged_as_a_plain_clone();

    let project = Kind::made_by(&format!("{CHANGE}; git add .; git commit -m change; {clone}")).project();
    let run = project.unhush(&["-C", "clone", "check", "HEAD"]);
    assert!(run.status == 2 && run.stderr.contains("Run `git diff` on the same revisions"), "{}", run.stderr);
    project.git(&["-C", "clone", "diff", "HEAD~", "HEAD"]);
    assert_eq!(
        project.unhush(&["-C", "clone", "check", "HEAD", "--format", "json"]).json()["findings"],
        PLAIN["check"][0]
    );
}

#[test]
fn a_bare_repository_for_ranges() {
    let project =
        Kind::made_by(&format!("{CHANGE}; git add .; git commit -m change; git clone --bare . bare.git")).project();
    let in_bare =
        |arguments: &[&str]| project.unhush(&[&["-C", "bare.git", "check", "--format", "json"], arguments].concat());
    assert_eq!(in_bare(&["main~..main"]).json()["findings"], PLAIN["check"][0]);
    for run in [in_bare(&[]), in_bare(&["--staged"])] {
        assert!(run.status == 2 && run.stderr.contains("Name a commit or a range"), "{}", run.stderr);
    }
}
