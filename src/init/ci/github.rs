//! A GitHub Actions workflow in a file of its own.

use anyhow::{Result, bail};

use super::{Outcome, Target, block, origin};
use crate::change::decode;

const WORKFLOW: &str = include_str!("github.yml");

pub fn add(existing: Option<&str>) -> Result<Outcome> {
    if existing.is_some_and(|text| !block::runs_unhush(text)) {
        bail!("it is another workflow. Rename it and run again");
    }
    let text = origin::fill(existing.unwrap_or(WORKFLOW))?;
    let mut next_steps = Vec::from_iter(origin::next_step(&text, Target::Github.path()));
    if existing.is_none() {
        next_steps.push("Make `unhush` a required status check of your default branch".into());
        next_steps.push("Create the label that reviewers accept findings with: gh label create unhush-accept".into());
    }
    Ok(Outcome { text: Some(text), next_steps })
}

pub fn remove(existing: Option<&str>) -> Result<Outcome> {
    let mut next_steps = Vec::new();
    let Some(text) = existing.filter(|text| block::runs_unhush(text)) else {
        return Ok(Outcome { text: existing.map(str::to_owned), next_steps });
    };
    if essence(text) != essence(WORKFLOW) {
        bail!("it was edited, and deleting it would lose that. Delete it, or its unhush job, by hand");
    }
    next_steps.push("If `unhush` is a required status check, take it off that list".into());
    Ok(Outcome { text: None, next_steps })
}

/// The workflow without the versions that are meant to be updated.
fn essence(workflow: &str) -> Vec<String> {
    let text = decode(workflow.as_bytes());
    let lines = text.trim_end().lines().filter(|line| !origin::is_setting(line) && !line.contains("actions/checkout@"));
    lines.map(str::to_owned).collect()
}
