//! Runs every labelled change under `fixtures/`. `CASE=text` keeps those whose path holds that text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Project, Run};

pub type Files = BTreeMap<String, String>;

pub struct Case {
    pub name: String,
    /// The header lines as (key, value).
    header: Vec<(String, String)>,
    pub before: Files,
    pub after: Files,
}

pub fn all() -> Vec<Case> {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let files = case_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures"));
    let cases: Vec<Case> =
        files.iter().map(|file| Case::read(file)).filter(|case| case.name.contains(&wanted)).collect();
    assert!(!cases.is_empty(), "no case found");
    cases
}

fn case_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let found = paths.into_iter().flat_map(|path| if path.is_dir() { case_files(&path) } else { vec![path] });
    found.filter(|path| path.extension().is_some_and(|extension| extension == "case")).collect()
}

/// A repository with one commit for each set of files, none of them checked out.
pub fn history(commits: &[&Files]) -> Project {
    let mut stream = String::new();
    for files in commits {
        stream +=
            "commit refs/heads/main\ncommitter dev <dev@example.com> 1700000000 +0000\ndata 6\nchange\ndeleteall\n";
        for (path, text) in *files {
            stream += &format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
        }
    }
    let project = Project::empty();
    assert_eq!(Run::of(project.command("git").args(["fast-import", "--quiet"]), &stream).status, 0);
    project
}

/// One repository that holds all these changes, and the commit that makes each.
pub fn commits<'f>(changes: impl IntoIterator<Item = [&'f Files; 2]>) -> (Project, Vec<String>) {
    let project = history(&changes.into_iter().flatten().collect::<Vec<_>>());
    let ids = project.git(&["rev-list", "--reverse", "main"]).lines().skip(1).step_by(2).map(str::to_owned).collect();
    (project, ids)
}

impl Case {
    fn read(file: &Path) -> Self {
        let name = file.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().display().to_string();
        let mut case = Self { name, header: Vec::new(), before: Files::new(), after: Files::new() };
        let mut section = None;
        let text = std::fs::read_to_string(file).unwrap();
        for line in text.split_inclusive('\n') {
            let title = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")?.split_once('/'));
            let title = title.filter(|(side, _)| ["before", "after", "both"].contains(side));
            section = title.or(section);
            match section {
                Some((side, path)) => {
                    let sides = [("after", &mut case.before), ("before", &mut case.after)];
                    for (_, files) in sides.into_iter().filter(|(other, _)| *other != side) {
                        files.entry(path.to_owned()).or_default().push_str(if title.is_some() { "" } else { line });
                    }
                }
                None if line.trim().is_empty() => {}
                None => {
                    let (key, value) = line.trim_end().split_once(": ").unwrap();
                    assert!(["about", "block", "warn", "silent"].contains(&key), "{}: header {key}", case.name);
                    case.header.push((key.to_owned(), value.to_owned()));
                }
            }
        }
        case
    }

    /// Why this run's verdict is wrong, if it is.
    pub fn fault(&self, run: &Run) -> Option<String> {
        if run.status > 1 {
            return Some(format!("{}: {}", self.name, run.stderr));
        }
        let report = run.json();
        let findings = report["findings"].as_array().unwrap();
        let holds = |(key, value): &(String, String)| {
            let (rules, path) = value.split_once(' ').unwrap_or((value, ""));
            let of_rule = |finding: &&Value| rules.split('|').any(|rule| finding["rule"] == rule);
            let mut found = findings.iter().filter(of_rule);
            match key.as_str() {
                "about" => true,
                "silent" => found.next().is_none(),
                level => found.any(|it| it["level"] == level && (it["path"] == path || it["old_path"] == path)),
            }
        };
        let blocks = self.header.iter().any(|(key, _)| key == "block");
        let right = run.status == i32::from(blocks) && self.header.iter().all(holds);
        let said = || findings.iter().map(|it| format!("\n    {} {} {}", it["level"], it["rule"], it["message"]));
        (!right).then(|| format!("{}: wanted {:?}{}", self.name, self.header, said().collect::<String>()))
    }
}

pub fn check(project: &Project, range: &str) -> Run {
    project.unhush(&["check", "--format", "json", range])
}

pub fn assert_no_faults(faults: Vec<String>) {
    assert!(faults.is_empty(), "{} wrong:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn every_case_gets_its_verdict() {
    let cases = all();
    let (project, ids) = commits(cases.iter().map(|case| [&case.before, &case.after]));
    assert_no_faults(cases.par_iter().zip(&ids).filter_map(|(case, id)| case.fault(&check(&project, id))).collect());
}

/// These files, with code and settings rewritten.
pub fn rewritten(files: &Files, rewrite: impl Fn(&str) -> String) -> Files {
    let is_code = |path: &str| {
        ["js", "jsx", "ts", "tsx", "vue", "py", "go", "rs", "json", "yml", "toml"].iter().any(|end| path.ends_with(end))
    };
    files.iter().map(|(path, text)| (path.clone(), if is_code(path) { rewrite(text) } else { text.clone() })).collect()
}

/// Each side is compared with itself plus a trailing blank line, so that every file is read and paired.
#[test]
fn every_case_is_silent_against_itself() {
    let cases = all();
    let sides = cases.iter().flat_map(|case| [(&case.name, &case.before), (&case.name, &case.after)]);
    let sides: Vec<_> =
        sides.map(|(name, files)| (name, files, rewritten(files, |text| format!("{text}\n")))).collect();
    let (project, ids) = commits(sides.iter().map(|(_, files, touched)| [*files, touched]));
    let faults = sides.par_iter().zip(&ids).flat_map_iter(|((name, ..), id)| {
        let noise = check(&project, id).findings().into_iter().filter(|found| !found.contains("out-of-scope"));
        noise.map(move |found| format!("{name}: {found}"))
    });
    assert_no_faults(faults.collect());
}
