//! On random repositories, the changed files are those that git reports.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{changed, shell};
use crate::support::Project;

const NAMES: [&str; 9] = ["a", "a.b", "a-b", "ab", "b", "c.log", "[d]", "{e,f}", "é g"];
const PATTERNS: [&str; 24] = [
    "a",
    "a/",
    "/a",
    "!a",
    "!a/",
    "*",
    "!*/",
    "*.log",
    "!*.log",
    "a/b",
    "a/*",
    "a/**",
    "**/b",
    "a/**/b",
    "!/a/b",
    "a?b",
    "[a-b]",
    "[!a]",
    "\\[d]",
    "{e,f}",
    "é g  ",
    "#b",
    "*[[:alpha:]]b",
    "a*",
];

fn random_path(random: &mut Rng) -> String {
    Vec::from_iter((0..random.usize(1..4)).map(|_| random.choice(NAMES).unwrap())).join("/")
}

/// Shell that writes a file at `path`, whatever stands there or above it.
fn write(path: &str, content: u32) -> String {
    format!("put '{path}'; echo {content} > '{path}'\n")
}

const PUT: &str = r#"put() { rm -rf "$1"; d=$1
    while case $d in */*) d=${d%/*};; *) false;; esac; do if [ -L "$d" ] || [ -f "$d" ]; then rm "$d"; fi; done
    mkdir -p "$(dirname "$1")"; }
"#;

fn git_reports(project: &Project, script: &str) -> BTreeSet<String> {
    let listed = shell(project, &format!("{script} git diff --cached --name-only --no-renames -z"));
    listed.split_terminator('\0').map(str::to_owned).collect()
}

fn everything_git_would_add(project: &Project) -> BTreeSet<String> {
    git_reports(project, "cp -p .git/index .git/copy; export GIT_INDEX_FILE=.git/copy; git add -A;")
}

#[test]
fn edits_and_staging_in_every_index_format() {
    let formats = ["--index-version 2", "--index-version 4", "--split-index", "--split-index --index-version 4"];
    for (seed, format) in (0..).zip(formats) {
        let (project, mut random) = (Project::empty(), Rng::with_seed(seed));
        let many = "mkdir many; i=0; while [ $i -lt 200 ]; do echo $i > many/$i; i=$((i+1)); done";
        let files: String = (0..20).map(|number| write(&random_path(&mut random), number)).collect();
        shell(&project, &format!("{PUT}{files}{many}; git add -A; git commit -m start; git update-index {format}"));
        project.git(&["config", "splitIndex.maxPercentChange", "100"]);
        for round in 0..8 {
            let step = |_| {
                let path = random_path(&mut random);
                match random.u8(..12) {
                    0..4 => write(&path, random.u32(10..99)),
                    4 => format!("rm -rf './{path}' 2> /dev/null || true\n"),
                    5 => format!("put '{path}'; ln -s nowhere '{path}'\n"),
                    6 => format!("chmod +x many/{} 2> /dev/null || true\n", random.u8(..200)),
                    7 => format!("git add -A -- ':(literal){path}' 2> /dev/null || true\n"),
                    8 => format!("git rm -rqf --cached --ignore-unmatch 'many/{}*'\n", random.u8(1..20)),
                    9 => "git add -A; git write-tree\n".to_owned(),
                    10 => "git add -N .\n".to_owned(),
                    _ => "touch many/*; git add many\n".to_owned(),
                }
            };
            let script: String = (0..6).map(step).collect();
            shell(&project, &format!("{PUT}{script}"));
            assert_eq!(changed(&project, &["--staged"]), git_reports(&project, ""), "{format}, {round}: {script}");
            assert_eq!(changed(&project, &[]), everything_git_would_add(&project), "{format}, {round}: {script}");
        }
    }
}

#[test]
fn ignore_rules() {
    let (project, mut random) = (Project::empty(), Rng::with_seed(1));
    let files: String = (0..150).map(|number| write(&random_path(&mut random), number)).collect();
    shell(&project, &format!("{PUT}{files}put a/a/b; put b/a/b; touch a/a/b b/a/b"));
    for _ in 0..40 {
        let rule_files = [".git/info/exclude", ".gitignore", "a/.gitignore", "b/a/.gitignore"];
        let rules = rule_files.map(|file| {
            let text = Vec::from_iter((0..random.usize(..4)).map(|_| random.choice(PATTERNS).unwrap())).join("\r\n");
            project.write(file, &text);
            text
        });
        shell(&project, &format!("git add -f {}; git commit --allow-empty -m rules", rule_files[1..].join(" ")));
        let untracked = shell(&project, "git ls-files -z --others --exclude-standard");
        assert_eq!(changed(&project, &[]), untracked.split_terminator('\0').map(str::to_owned).collect(), "{rules:?}");
    }
}
