//! What `cargo test` prints for one target.

use std::collections::BTreeMap;

use super::{Case, Status, Wanted};
use crate::change::path;

/// The modules that lead to `file` from the root of its target: `cart::tests` for `src/cart/tests.rs`.
pub fn module_of(file: &str) -> Vec<&str> {
    let parts: Vec<&str> = file.trim_end_matches(".rs").split('/').collect();
    let folders = &parts[..parts.len() - 1];
    // Under `tests`, the first name is the target's own.
    let start = match folders.iter().rposition(|part| *part == "src") {
        Some(place) => place + 1,
        None => folders.iter().position(|part| *part == "tests").map_or(parts.len(), |place| place + 2),
    };
    let end = parts.len() - usize::from(matches!(path::stem(file), "mod" | "main" | "lib"));
    parts.get(start..end).unwrap_or_default().to_vec()
}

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
    let case = |(name, status): (&str, Status)| {
        let parts: Vec<&str> = name.split("::").collect();
        let homes = wanted.files.iter().map(|file| (module_of(file), file));
        let (module, file) = homes.filter(|(module, _)| parts.starts_with(module)).max_by_key(|it| it.0.len())?;
        let title = parts[module.len()..].iter().map(|part| part.to_string()).collect();
        Some(Case { file: file.clone(), title, status, output: outputs.remove(name).unwrap_or_default() })
    };
    results.into_iter().filter_map(case).collect()
}
