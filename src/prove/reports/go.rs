//! The events of `go test -json` for one package.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Case, Status, Wanted};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
}

pub fn read(text: &str, wanted: &Wanted) -> Vec<Case> {
    let mut tests: BTreeMap<String, (Option<Status>, String)> = BTreeMap::new();
    let (mut package_output, mut package_failed) = (String::new(), false);
    for event in text.lines().filter_map(|line| serde_json::from_str::<Event>(line).ok()) {
        let Some(test) = event.test else {
            package_output.push_str(&event.output);
            package_failed |= event.action == "fail";
            continue;
        };
        let (status, output) = tests.entry(test).or_default();
        match event.action.as_str() {
            "pass" => *status = Some(Status::Passed),
            "fail" => *status = Some(Status::Failed),
            "skip" => *status = Some(Status::Skipped),
            _ if ["=== ", "--- "].iter().any(|frame| event.output.trim_start().starts_with(frame)) => {}
            _ => output.push_str(&event.output),
        }
    }
    if tests.is_empty() && package_failed && package_output.lines().count() > 1 {
        let failed = |file: &String| Case {
            file: file.clone(),
            title: Vec::new(),
            status: Status::Failed,
            output: package_output.clone(),
        };
        return wanted.files.iter().map(failed).collect();
    }
    let case = |(name, (status, output)): (String, (Option<Status>, String))| {
        let title: Vec<String> = name.split('/').map(str::to_owned).collect();
        let file = wanted.holding(&format!("func {}(", title[0]))?.clone();
        // A test has no ending of its own when the process dies.
        let status = status.or(output.contains("panic: ").then_some(Status::Failed))?;
        Some(Case { file, title, status, output })
    };
    tests.into_iter().filter_map(case).collect()
}
