//! Sets unhush up in a project. Everything is planned first, so that a fault in one file leaves all alone.

pub mod ci;
mod config;
mod detect;
mod files;
mod hooks;
mod host;
mod instructions;
mod launch;
pub mod plan;
mod reviewer;
mod settings;

use std::path::Path;

use anyhow::{Result, bail};

pub use files::apply;
pub use hooks::installed;

use crate::change::Repo;
use crate::config::Config;
use host::Host;
use launch::Launch;
use plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Claude Code's hooks
    Claude,
    /// Codex's hooks
    Codex,
    /// Gemini CLI's hooks
    Gemini,
    /// Cursor's hooks
    Cursor,
    /// GitHub Copilot's hooks
    Copilot,
    /// A GitHub Actions workflow
    Github,
    /// A GitLab CI job
    Gitlab,
    /// A hook for the pre-commit program
    PreCommit,
}

const HOSTS: [(Target, &Host); 5] = [
    (Target::Claude, &host::CLAUDE),
    (Target::Codex, &host::CODEX),
    (Target::Gemini, &host::GEMINI),
    (Target::Cursor, &host::CURSOR),
    (Target::Copilot, &host::COPILOT),
];

const CI: [(Target, ci::Target); 3] = [
    (Target::Github, ci::Target::Github),
    (Target::Gitlab, ci::Target::Gitlab),
    (Target::PreCommit, ci::Target::PreCommit),
];

/// The plan that sets these targets up, and the configuration that their hooks will run by.
/// No target means the hosts that the project shows signs of.
pub fn set_up(repo: &Repo, targets: &[Target], with_reviewer: bool) -> Result<(Plan, Config)> {
    let root = repo.work_dir()?;
    let hosts = if targets.is_empty() { host::in_use(root) } else { hosts_among(targets) };
    if with_reviewer && !hosts.contains(&&host::CLAUDE) {
        bail!("--reviewer is for Claude Code. Run `unhush init claude --reviewer`");
    }
    let (mut plan, mut config) = (Plan::default(), Config::default());
    if targets.is_empty() || !hosts.is_empty() {
        config = config::add(&mut plan, root, &detect::checks(repo)?, installed(root).is_empty())?;
    }
    if !hosts.is_empty() {
        let launch = Launch::find(root);
        plan.next_steps.extend(launch.next_step());
        for host in &hosts {
            let mut handlers = hooks::handlers(host, &launch, &config);
            if with_reviewer && **host == host::CLAUDE {
                handlers.push(reviewer::handler());
                reviewer::add_agent(&mut plan, root, &launch)?;
            }
            hooks::add(&mut plan, root, host, &handlers)?;
        }
        instructions::add(&mut plan, root, &hosts, &launch);
    } else if targets.is_empty() {
        let names = host::ALL.map(|host| host.name).join("|");
        plan.next_steps.push(format!("This project shows no sign of an agent. Name yours: `unhush init {names}`"));
    }
    Ok((finish(plan, root, targets, false)?, config))
}

/// The plan that undoes [`set_up`]. No target means every host.
pub fn take_down(repo: &Repo, targets: &[Target]) -> Result<Plan> {
    let root = repo.work_dir()?;
    let hosts = if targets.is_empty() { host::ALL.to_vec() } else { hosts_among(targets) };
    let mut plan = Plan::default();
    for host in &hosts {
        hooks::remove(&mut plan, root, host)?;
        if **host == host::CLAUDE {
            reviewer::remove_agent(&mut plan, root)?;
        }
    }
    if !hosts.is_empty() {
        let stays = |host: &&Host| !hosts.contains(host) && !hooks::registrations(root, host).is_empty();
        let remaining: Vec<_> = host::ALL.into_iter().filter(stays).collect();
        instructions::remove(&mut plan, root, &remaining);
        if remaining.is_empty() {
            config::remove(&mut plan, root, &detect::checks(repo)?)?;
        }
    }
    finish(plan, root, targets, true)
}

fn hosts_among(targets: &[Target]) -> Vec<&'static Host> {
    HOSTS.into_iter().filter(|(target, _)| targets.contains(target)).map(|(_, host)| host).collect()
}

/// Adds the CI targets, drops the edits that change nothing, and points the others past any links.
fn finish(mut plan: Plan, root: &Path, targets: &[Target], remove: bool) -> Result<Plan> {
    for (_, target) in CI.into_iter().filter(|(target, _)| targets.contains(target)) {
        let part = ci::plan(target, root, remove)?;
        plan.edits.extend(part.edits);
        plan.next_steps.extend(part.next_steps);
    }
    plan.edits.retain(|edit| edit.before != edit.after);
    for index in 0..plan.edits.len() {
        let real = files::resolve(root, &plan.edits[index].path)?;
        if plan.edits[..index].iter().any(|earlier| earlier.path == real) {
            bail!("two settings files are links to {real}, and each needs its own content. Make them separate files");
        }
        plan.edits[index].path = real;
    }
    Ok(plan)
}
