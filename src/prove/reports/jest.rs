//! The report of `jest --json`.

use serde::Deserialize;

use super::{Case, Status, Wanted};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

pub fn read(text: &str, wanted: &Wanted) -> Vec<Case> {
    let mut cases = Vec::new();
    for result in serde_json::from_str(text).map_or(Vec::new(), |report: Report| report.test_results) {
        let Some(file) = wanted.named(&result.name) else { continue };
        if result.status == "failed" && result.assertion_results.is_empty() {
            cases.push(Case { file: file.clone(), title: Vec::new(), status: Status::Failed, output: result.message });
        }
        cases.extend(result.assertion_results.into_iter().map(|test| Case {
            file: file.clone(),
            status: match test.status.as_str() {
                "passed" => Status::Passed,
                "failed" => Status::Failed,
                _ => Status::Skipped,
            },
            title: test.ancestor_titles.into_iter().chain([test.title]).collect(),
            output: test.failure_messages.unwrap_or_default().join("\n"),
        }));
    }
    cases
}
