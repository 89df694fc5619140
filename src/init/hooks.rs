//! Registers the hook with a host, takes it out again, and finds where it is registered.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::files;
use super::host::{self, Host, Moment};
use super::launch::{self, Launch};
use super::plan::Plan;
use super::settings::{Action, Handler, Settings};
use crate::change::decode;
use crate::config::{Config, Trigger};
use crate::verify::DEFAULT_TIMEOUT;

/// Seconds for unhush's own work in one call, on the largest repositories.
const OWN_SECONDS: u64 = 60;

/// Each host that runs the hook when it stops, with the project's settings file that says so.
pub fn installed(root: &Path) -> Vec<(String, String)> {
    let of_host = |host: &'static Host| registrations(root, host).into_iter().map(|file| (host.name.to_owned(), file));
    host::ALL.into_iter().flat_map(of_host).collect()
}

/// The settings files in which this host's stop event runs the hook.
pub fn registrations(root: &Path, host: &Host) -> Vec<String> {
    let mut paths = vec![host.settings.to_owned()];
    for place in host.other_settings {
        match root.join(place).read_dir() {
            Ok(entries) => {
                let files = entries.flatten().map(|entry| format!("{place}/{}", entry.file_name().display()));
                paths.extend(files.filter(|file| file.ends_with(".json")));
            }
            Err(_) => paths.push((*place).to_owned()),
        }
    }
    paths.sort();
    paths.dedup();
    paths.retain(|path| std::fs::read(root.join(path)).is_ok_and(|bytes| stops_on_hook(host, path, &decode(&bytes))));
    paths
}

fn stops_on_hook(host: &Host, path: &str, text: &str) -> bool {
    if path.ends_with(".toml") {
        let table: toml::Table = text.parse().unwrap_or_default();
        let stop = table.get("hooks").and_then(|events| events.get(host.stop_event()));
        return stop.is_some_and(|handlers| launch::runs_hook(&handlers.to_string()));
    }
    Settings::parse(text).is_ok_and(|settings| settings.runs_hook_on(host.stop_event()))
}

/// The handlers that a host needs, each with time for the checks that it may run.
pub fn handlers(host: &Host, launch: &Launch, config: &Config) -> Vec<Handler> {
    let handler = |&(event, moment): &(&'static str, Moment)| Handler {
        event,
        matcher: matches!(moment, Moment::BeforeEdit | Moment::AfterEdit).then_some(host.edit_tools),
        action: Action::Command(launch.command(host, event, moment)),
        seconds: OWN_SECONDS.saturating_add(match moment {
            Moment::Start | Moment::BeforeEdit => 0,
            Moment::AfterEdit => seconds_of_checks(config, Trigger::Edit),
            Moment::Stop => seconds_of_checks(config, Trigger::Stop).saturating_add(seconds_of_proof(config)),
        }),
    };
    host.events.iter().map(handler).collect()
}

/// Never less than one check may take, so that a first check can be added without running `init` again.
fn seconds_of_checks(config: &Config, trigger: Trigger) -> u64 {
    let checks = config.checks.iter().filter(|check| check.on == trigger);
    checks.map(|check| check.timeout.unwrap_or(DEFAULT_TIMEOUT)).fold(0, u64::saturating_add).max(DEFAULT_TIMEOUT)
}

/// The old tests run on the new code and, where they fail, on the old code too.
fn seconds_of_proof(config: &Config) -> u64 {
    if config.prove.enabled { config.prove.timeout.unwrap_or(DEFAULT_TIMEOUT).saturating_mul(2) } else { 0 }
}

pub fn add(plan: &mut Plan, root: &Path, host: &Host, handlers: &[Handler]) -> Result<()> {
    let before = files::read(root, host.settings)?;
    let settings = Settings::parse(before.as_deref().unwrap_or_default()).map_err(|error| unusable(host, &error))?;
    handlers
        .iter()
        .try_for_each(|handler| settings.add(host.layout, handler))
        .map_err(|error| unusable(host, &error))?;
    if settings.value()["disableAllHooks"] == true {
        plan.next_steps
            .push(format!("Take `disableAllHooks` out of {}. It keeps the hook from running", host.settings));
    }
    for (_, words) in settings.extensions().iter().filter(|(extension, _)| !host.tolerates.contains(extension)) {
        plan.next_steps.push(format!("Take {words} out of {}, or the agent may ignore the whole file", host.settings));
    }
    plan.next_steps.push(host.next_step.to_owned());
    plan.change(host.settings, before, Some(settings.text()));
    Ok(())
}

pub fn remove(plan: &mut Plan, root: &Path, host: &Host) -> Result<()> {
    let mut remaining = registrations(root, host);
    if let Some(before) = files::read(root, host.settings)? {
        let settings = Settings::parse(&before).map_err(|error| unusable(host, &error))?;
        let untouched = settings.text();
        settings.remove_generated();
        remaining.retain(|path| path != host.settings || settings.runs_hook_on(host.stop_event()));
        if settings.text() != untouched {
            let is_link = root.join(host.settings).is_symlink();
            plan.change(host.settings, Some(before), (is_link || !settings.is_empty()).then(|| settings.text()));
        }
    }
    let by_hand = |path| format!("{path} also runs unhush, in a way that init did not write. Remove that by hand");
    plan.next_steps.extend(remaining.into_iter().map(by_hand));
    Ok(())
}

fn unusable(host: &Host, error: &anyhow::Error) -> anyhow::Error {
    anyhow!("{}: {error}. Nothing was changed. Correct it and run again", host.settings)
}
