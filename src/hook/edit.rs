//! Before and after the agent edits a file. Neither reads the working tree, or waits for a stop that is running.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::host::Reply;
use super::payload::Call;
use super::places::{Place, Places};
use super::store::{self, Store};
use super::{reason, turn};
use crate::change::{Change, Repo, Side, State, decode, path};
use crate::config::{Config, Governing};
use crate::verify::{CheckRun, run_edit_checks};

/// A file of the project that a tool writes.
struct Target {
    repo: Repo,
    path: String,
    on_disk: PathBuf,
    baseline: State,
    config: Config,
}

pub fn before(call: &Call, places: &Places) -> Result<Reply> {
    for target in targets(call, places)? {
        if let Some(objection) = target.config.scope.objection(&target.path)
            && !target.is_ignored()
            // The agent must be able to put back what it has changed in another way.
            && target.is_as_in_baseline()
        {
            return Ok(Reply::object(reason::out_of_scope(&target.path, &objection)));
        }
    }
    Ok(Reply::default())
}

pub fn after(call: &Call, places: &Places) -> Result<Reply> {
    let mut runs: Vec<CheckRun> = Vec::new();
    for target in targets(call, places)?.iter().filter(|target| target.on_disk.is_file()) {
        runs.extend(run_edit_checks(&target.repo, &target.config.checks, &target.path)?);
    }
    let failed: Vec<&CheckRun> = runs.iter().filter(|run| run.failed()).collect();
    Ok(if failed.is_empty() { Reply::default() } else { Reply::object(reason::after_edit(&failed)) })
}

fn targets(call: &Call, places: &Places) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for file in call.edited_files() {
        let (on_disk, folder) = resolve(&std::path::absolute(call.folders()[0].join(file))?);
        let Some(place) = Repo::discover(&folder).ok().and_then(|repo| places.admit(repo)) else { continue };
        let Ok(inside) = on_disk.strip_prefix(place.repo.work_dir()?.canonicalize()?) else { continue };
        let parts: Vec<String> = inside.iter().map(|part| path::from_bytes(part.as_encoded_bytes())).collect();
        let baseline = baseline_at_work(call, &place)?;
        let unchanged = Change::between(baseline.clone(), baseline.clone(), String::new())?;
        let config = Governing::at(&unchanged, Side::Before)?.config;
        targets.push(Target { repo: place.repo, path: parts.join("/"), on_disk, baseline, config });
    }
    Ok(targets)
}

/// The baseline's files. An edit also proves that the agent is at work here, though no prompt may have said so.
fn baseline_at_work(call: &Call, place: &Place) -> Result<State> {
    let repo = &place.repo;
    let record = store::peek(repo.git_dir(), &call.conversation);
    if place.turn_began.is_some()
        && record.as_ref().is_none_or(|record| !record.is_working)
        && let Some(mut store) = Store::open_within(repo, call, Duration::ZERO)
    {
        let baseline = turn::baseline(&mut store, place)?;
        store.record.is_working = true;
        // A loss, or a record that cannot be written, is left for the stop to find and tell.
        let _ = store.losses.is_empty().then(|| store.save());
        return baseline.state(repo);
    }
    match record.and_then(|record| store::peek_baseline(repo, &record)) {
        Some(baseline) => baseline.state(repo),
        None => repo.head(),
    }
}

/// The file that a write to `file` lands in, which need not exist, and the nearest folder above it that does.
fn resolve(file: &Path) -> (PathBuf, PathBuf) {
    let mut resolved = PathBuf::new();
    for part in file.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    let folder = resolved.ancestors().find(|above| above.is_dir()).unwrap_or(&resolved).to_owned();
    (resolved, folder)
}

impl Target {
    /// No stop would judge it.
    fn is_ignored(&self) -> bool {
        self.baseline.file(&self.path).is_none() && self.repo.ignores(&self.path)
    }

    fn is_as_in_baseline(&self) -> bool {
        match self.baseline.file(&self.path) {
            None => !self.on_disk.exists(),
            Some(version) => version
                .text()
                .is_none_or(|text| std::fs::read(&self.on_disk).is_ok_and(|bytes| *decode(&bytes) == **text)),
        }
    }
}
