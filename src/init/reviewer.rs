//! A second opinion from a model, for Claude Code: a question at each stop, and a subagent.

use std::path::Path;

use anyhow::Result;

use super::launch::Launch;
use super::plan::Plan;
use super::settings::{Action, Handler};
use super::{files, host};
use crate::change::decode;

const PROMPT: &str = include_str!("text/reviewer-prompt.txt");
const AGENT: &str = include_str!("text/reviewer.md");
const AGENT_PATH: &str = ".claude/agents/unhush-reviewer.md";

pub fn handler() -> Handler {
    Handler { event: host::CLAUDE.stop_event(), matcher: None, action: Action::Prompt(PROMPT.trim_end()), seconds: 60 }
}

/// Only the label counts, so that the user can reword the question.
pub fn is_prompt(prompt: &str) -> bool {
    prompt.starts_with("unhush review:")
}

pub fn add_agent(plan: &mut Plan, root: &Path, launch: &Launch) -> Result<()> {
    let before = files::read(root, AGENT_PATH)?;
    match &before {
        Some(text) if !is_unedited(text) => {}
        _ => {
            let text = AGENT.replace("{unhush}", &launch.program());
            let after = files::with_line_ends_of(before.as_deref().unwrap_or_default(), &text);
            plan.change(AGENT_PATH, before, Some(after));
        }
    }
    Ok(())
}

pub fn remove_agent(plan: &mut Plan, root: &Path) -> Result<()> {
    match files::read(root, AGENT_PATH)? {
        Some(text) if is_unedited(&text) => plan.change(AGENT_PATH, Some(text), None),
        Some(_) => {
            plan.next_steps.push(format!("{AGENT_PATH} was edited, so it stays. Delete it if you are done with it"))
        }
        None => {}
    }
    Ok(())
}

fn is_unedited(text: &str) -> bool {
    let (head, tail) = AGENT.split_once("{unhush}").unwrap_or_default();
    let text = decode(text.as_bytes());
    let program = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    program.is_some_and(|program| program.ends_with("unhush"))
}
