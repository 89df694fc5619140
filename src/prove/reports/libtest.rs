//! What `cargo test` prints for one target.

use std::collections::BTreeMap;

use super::{Case, Status, Wanted};
use crate::prove::cargo;

pub fn read(text: &str, wanted: &Wanted) -> Vec<Case> {
    let mut outputs: BTreeMap<&str, String> = BTreeMap::new();
    let mut results = Vec::new();
    let mut printing = None;
    for line in text.lines() {
        if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            printing = Some(name);
        } else if line == "failures:" {
            printing = None;
        } else if let Some(name) = printing {
            if !line.starts_with("note: run with") {
                outputs.entry(name).or_default().extend([line, "\n"]);
            }
        } else if let Some((name, ending)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
            let status = match ending {
                "ok" => Status::Passed,
                "FAILED" => Status::Failed,
                _ => Status::Skipped,
            };
            results.push((name.trim_end_matches(" - should panic"), status));
        }
    }
    let homes: Vec<_> = wanted.files.iter().map(|file| (cargo::place_of(file, wanted.state).module, file)).collect();
    let case = |(name, status): (&str, Status)| {
        let parts: Vec<String> = name.split("::").map(str::to_owned).collect();
        let (module, file) =
            homes.iter().filter(|(module, _)| parts.starts_with(module)).max_by_key(|it| it.0.len())?;
        let title = parts[module.len()..].to_vec();
        Some(Case { file: (*file).clone(), title, status, output: outputs.remove(name).unwrap_or_default() })
    };
    results.into_iter().filter_map(case).collect()
}
