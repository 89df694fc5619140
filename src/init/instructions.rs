//! The few lines that tell an agent to verify its work before it says that it is done.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};

use super::files;
use super::host::{self, Host};
use super::launch::Launch;
use super::plan::Plan;
use crate::change::decode;

const START: &str = "<!-- unhush:start -->";
const END: &str = "<!-- unhush:end -->";
const SHARED: &str = "AGENTS.md";
const ALL_FILES: [&str; 4] = [SHARED, "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"];

pub fn add(plan: &mut Plan, root: &Path, hosts: &[&Host], launch: &Launch) {
    let program = launch.program();
    let block = format!("{START}\n\n{}\n{END}", include_str!("text/instructions.md").replace("{unhush}", &program));
    let mut add_to = |path: &str| -> Result<()> {
        let path = files::resolve(root, path)?;
        let before = files::read(root, &path)?;
        let mut text = before.clone().unwrap_or_default();
        match find_block(&path, &text)? {
            Some(range) => text.replace_range(range, &files::with_line_ends_of(&text, &block)),
            None => text = files::with_appended(&text, &format!("{block}\n")),
        }
        plan.change(&path, before, Some(text));
        Ok(())
    };
    // The hook works without these lines, so a file that cannot take them stops nothing.
    let faults: Vec<_> = files_of(root, hosts).iter().filter_map(|path| add_to(path).err()).collect();
    let advice = |fault| format!("{fault:#} and run init again, or tell the agent yourself to run `{program} verify`");
    plan.next_steps.extend(faults.into_iter().map(advice));
}

/// Takes the lines out of every file that none of the `remaining` hosts reads.
pub fn remove(plan: &mut Plan, root: &Path, remaining: &[&Host]) {
    let existing: BTreeSet<_> = ALL_FILES.iter().filter_map(|path| files::resolve(root, path).ok()).collect();
    for path in existing.difference(&files_of(root, remaining)) {
        let Ok(Some(before)) = files::read(root, path) else { continue };
        match find_block(path, &before) {
            Ok(Some(range)) => {
                let after = files::without(&before, range);
                plan.change(path, Some(before), after);
            }
            Ok(None) => {}
            Err(fault) => plan.next_steps.push(format!("{fault} and run again")),
        }
    }
}

/// Each file once, however many links lead to it.
fn files_of(root: &Path, hosts: &[&Host]) -> BTreeSet<String> {
    let real = |path: &str| files::resolve(root, path).unwrap_or_else(|_| path.to_owned());
    hosts.iter().map(|host| real(file_of(root, host))).collect()
}

fn file_of(root: &Path, host: &Host) -> &'static str {
    let exists = |path: &&str| root.join(path).symlink_metadata().is_ok();
    let text = |path: &str| decode(&std::fs::read(root.join(path)).unwrap_or_default()).into_owned();
    let own = if *host == host::CLAUDE {
        // Claude Code reads AGENTS.md only where it finds no CLAUDE.md, so a new one would hide it.
        ["CLAUDE.md", ".claude/CLAUDE.md", SHARED].into_iter().find(exists).unwrap_or("CLAUDE.md")
    } else if *host == host::GEMINI && !text(host.settings).contains(&format!("\"{SHARED}\"")) {
        "GEMINI.md"
    } else {
        SHARED
    };
    // An import, or a link as git checks it out where links are not supported.
    let content = text(own);
    let defers = content == SHARED || content.lines().any(|line| ["@AGENTS.md", "@./AGENTS.md"].contains(&line.trim()));
    if defers { SHARED } else { own }
}

fn find_block(path: &str, text: &str) -> Result<Option<Range<usize>>> {
    let marks = |mark| text.match_indices(mark).map(|(at, _)| at).collect::<Vec<_>>();
    match (&marks(START)[..], &marks(END)[..]) {
        ([], []) => Ok(None),
        ([start], [end]) if start < end => Ok(Some(*start..end + END.len())),
        _ => bail!("{path} must hold {START} and {END} once each, or not at all. Correct it"),
    }
}
