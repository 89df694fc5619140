//! Writes the detected checks into `unhush.toml`, and takes them out again.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::detect::Found;
use super::files;
use super::plan::Plan;
use crate::change::decode;
use crate::config::{Config, FILE_NAME};

const HEADING: &str = "# The checks that must pass before an agent may finish. `unhush verify` runs them.\n";
const EXAMPLE: &str = "\n# [[check]]\n# name = \"tests\"\n# run = \"make test\"\n";

/// Plans the file, and returns the configuration that it will hold.
/// An existing file gains checks only when it has none and the hook is new.
pub fn add(plan: &mut Plan, root: &Path, found: &[Found], first_hook: bool) -> Result<Config> {
    let existing = files::read(root, FILE_NAME)?;
    let mut config = parse(existing.as_deref().unwrap_or_default())?;
    if existing.is_none() || (first_hook && config.checks.is_empty() && !found.is_empty()) {
        let after = files::with_appended(existing.as_deref().unwrap_or_default(), &text_of(found));
        // This fails after `check = []`, which asks for no checks.
        if let Ok(with_checks) = parse(&after) {
            config = with_checks;
            plan.change(FILE_NAME, existing, Some(after));
        }
    }
    if config.checks.is_empty() {
        plan.next_steps.push(format!("Add your test command to {FILE_NAME} as a [[check]]. Until then no tests run"));
    }
    Ok(config)
}

/// Takes out the checks only as `add` wrote them, so that no edit is lost.
pub fn remove(plan: &mut Plan, root: &Path, found: &[Found]) -> Result<()> {
    let Some(before) = files::read(root, FILE_NAME)? else { return Ok(()) };
    let written = files::with_line_ends_of(&before, text_of(found).trim_end());
    match before.trim_end().strip_suffix(&written).map(str::len) {
        Some(start) => {
            let after = files::without(&before, start..start + written.len());
            plan.change(FILE_NAME, Some(before), after);
        }
        None => plan.next_steps.push(format!("{FILE_NAME} holds your own settings, so it stays")),
    }
    Ok(())
}

fn parse(text: &str) -> Result<Config> {
    Config::parse(&decode(text.as_bytes()))
        .map_err(|error| anyhow!("{FILE_NAME}: {error}\nNothing was changed. Correct it and run again"))
}

fn text_of(found: &[Found]) -> String {
    let table = |check: &Found| {
        let mut table = toml_edit::Table::new();
        table["name"] = toml_edit::value(&check.name);
        table["run"] = toml_edit::value(&check.run);
        if !check.when.is_empty() {
            table["when"] = toml_edit::value(toml_edit::Array::from_iter(&check.when));
        }
        format!("\n[[check]]\n{table}")
    };
    let body = if found.is_empty() { EXAMPLE.to_owned() } else { found.iter().map(table).collect() };
    format!("{HEADING}{body}")
}
