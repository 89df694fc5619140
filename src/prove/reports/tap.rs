//! The TAP that `node --test` writes for one file.

use super::{Case, Status, Wanted};

const INDENT: usize = 4;

pub fn read(text: &str, wanted: &Wanted) -> Vec<Case> {
    let Some(file) = wanted.files.first() else { return Vec::new() };
    let mut cases = Vec::new();
    let mut suites: Vec<String> = Vec::new();
    let mut printed = String::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if let Some(name) = content.strip_prefix("# Subtest: ") {
            suites.truncate(indent / INDENT);
            suites.push(name.replace("\\#", "#").replace("\\\\", "\\"));
        } else if let Some(comment) = content.strip_prefix("# ") {
            printed.extend([comment, "\n"]);
        } else if content.starts_with("ok ") || content.starts_with("not ok ") {
            let margin = " ".repeat(indent + 2);
            let mut details = Vec::new();
            if lines.next_if(|next| next.strip_prefix(&margin) == Some("---")).is_some() {
                let block = lines.by_ref().map(|line| line.strip_prefix(&margin).unwrap_or(line));
                details.extend(block.take_while(|line| *line != "..."));
            }
            let has = |detail: &str| details.iter().any(|line| line.starts_with(detail));
            let status = if content.contains(" # SKIP") || content.contains(" # TODO") {
                Status::Skipped
            } else if content.starts_with("ok ") {
                Status::Passed
            } else {
                Status::Failed
            };
            let title = suites[..suites.len().min(indent / INDENT + 1)].to_vec();
            let is_the_file = indent == 0 && (has("exitCode:") || title.iter().any(|it| wanted.named(it).is_some()));
            match status {
                Status::Failed if is_the_file => {
                    cases.push(Case { file: file.clone(), title: Vec::new(), status, output: printed.clone() });
                }
                Status::Passed if is_the_file || has("type: 'suite'") => {}
                _ => cases.push(Case { file: file.clone(), title, status, output: error(&details) }),
            }
        }
    }
    cases
}

/// The `error` and the `stack` of a YAML block.
fn error(details: &[&str]) -> String {
    let mut text = String::new();
    for (key, lead) in [("error: ", ""), ("stack: ", "    at ")] {
        let mut lines = details.iter().skip_while(|line| !line.starts_with(key));
        match lines.next().map(|line| &line[key.len()..]) {
            Some("|-") => {
                let block = lines.map_while(|line| line.strip_prefix("  "));
                text.extend(block.flat_map(|line| [lead, line, "\n"]));
            }
            Some(quoted) => text.extend([quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or(quoted), "\n"]),
            None => {}
        }
    }
    text
}
