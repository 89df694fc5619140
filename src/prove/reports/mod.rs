//! Reads the runners' own reports. Each reader makes [`Case`]s.

mod go;
mod jest;
mod junit;
mod libtest;
mod tap;

use std::collections::BTreeSet;

use super::scratch::Scratch;
use super::table::Report;
use crate::change::{State, path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

#[derive(Debug)]
pub struct Case {
    pub file: String,
    /// Empty for a failure of the file itself.
    pub title: Vec<String>,
    pub status: Status,
    pub output: String,
}

/// The files that a report should be about. Tests in any other are passed over.
pub struct Wanted<'a> {
    pub files: &'a [String],
    pub state: &'a State,
    /// Where the runner saw them.
    pub scratch: &'a Scratch,
}

pub fn read(report: Report, text: &str, wanted: &Wanted) -> Vec<Case> {
    let cases = match report {
        Report::Junit => junit::read(text, wanted),
        Report::Jest => jest::read(text, wanted),
        Report::Tap => tap::read(text, wanted),
        Report::Go => go::read(text, wanted),
        Report::Libtest => libtest::read(text, wanted),
    };
    // A test fails when one of its subtests does, and that is not a second failure.
    let failures = cases.iter().filter(|case| case.status == Status::Failed);
    let parents: BTreeSet<(String, Vec<String>)> = failures
        .flat_map(|case| (1..case.title.len()).map(|depth| (case.file.clone(), case.title[..depth].to_vec())))
        .collect();
    let leaves = cases.into_iter().filter(|case| !parents.contains(&(case.file.clone(), case.title.clone())));
    leaves.map(|case| Case { output: wanted.scratch.relative(&case.output), ..case }).collect()
}

impl Wanted<'_> {
    /// The file that a runner means by `name`, which starts at the repository root or at some folder below it.
    fn named(&self, name: &str) -> Option<&String> {
        let name = path::join("", &self.scratch.relative(name).replace('\\', "/"));
        let ending = format!("/{}", name.trim_start_matches("../"));
        let exact = self.files.iter().find(|file| **file == name);
        exact.or_else(|| self.files.iter().find(|file| format!("/{file}").ends_with(&ending)))
    }

    fn holding(&self, text: &str) -> Option<&String> {
        self.files.iter().find(|file| self.state.read(file).is_some_and(|content| content.contains(text)))
    }
}
