//! The arguments that say which change to judge, and by which configuration.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use crate::change::{Change, Repo, Source, path};
use crate::config::{Glob, Governing};

#[derive(Args)]
pub struct Selection {
    /// One commit, A..B or A...B [default: everything uncommitted]
    #[arg(value_name = "REV", group = "source")]
    revisions: Option<String>,
    /// Judge what is staged
    #[arg(long, group = "source")]
    staged: bool,
    /// Judge from the merge base with REF to the working tree
    #[arg(long, value_name = "REF", group = "source")]
    base: Option<String>,
    #[command(flatten)]
    policy: Policy,
}

/// The configuration to judge by, and the paths to report on.
#[derive(Args)]
pub struct Policy {
    /// Allow changes only here, in place of the configured paths (repeatable)
    #[arg(long, value_name = "GLOB")]
    allow: Vec<Glob>,
    /// Forbid changes here too (repeatable)
    #[arg(long, value_name = "GLOB")]
    protect: Vec<Glob>,
    /// Use this file, not the unhush.toml from before the change
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Report only on these paths
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Selection {
    /// Reads the change as it stands now.
    pub fn change(&self, repo: &Repo) -> Result<Change> {
        let source = match (&self.revisions, &self.base) {
            (Some(revisions), _) => Source::Revisions(revisions.clone()),
            (_, Some(base)) => Source::Base(base.clone()),
            _ if self.staged => Source::Staged,
            _ => Source::Uncommitted,
        };
        self.narrow(repo.change(&source)?, repo)
    }

    /// Keeps a change from another source to the paths that were asked for.
    pub fn narrow(&self, change: Change, repo: &Repo) -> Result<Change> {
        Ok(change.within(self.policy.paths(repo)?))
    }

    pub fn names_a_change(&self) -> bool {
        self.revisions.is_some() || self.staged || self.base.is_some()
    }

    pub fn base(&self) -> Option<&str> {
        self.base.as_deref()
    }

    pub fn governing(&self, change: &Change) -> Result<Governing> {
        self.policy.governing(change)
    }
}

impl Policy {
    /// Fails early on a `--config` file that cannot be used.
    pub fn validate(&self) -> Result<()> {
        self.config.iter().try_for_each(|file| Governing::from_file(file).map(drop))
    }

    pub fn paths(&self, repo: &Repo) -> Result<Vec<String>> {
        self.paths.iter().map(|wanted| repository_path(repo, wanted)).collect()
    }

    pub fn governing(&self, change: &Change) -> Result<Governing> {
        let mut governing = match &self.config {
            Some(file) => Governing::from_file(file)?,
            None => Governing::of(change)?,
        };
        let scope = &mut governing.config.scope;
        if !self.allow.is_empty() {
            scope.allow.clone_from(&self.allow);
        }
        scope.protect.extend_from_slice(&self.protect);
        Ok(governing)
    }
}

fn repository_path(repo: &Repo, wanted: &Path) -> Result<String> {
    let (folder, relative) = match repo.work_dir().ok().and_then(|root| wanted.strip_prefix(root).ok()) {
        Some(from_root) => (String::new(), from_root),
        None => (repo.prefix_of(Path::new(".")), wanted),
    };
    let written = path::from_bytes(relative.as_os_str().as_encoded_bytes()).replace(std::path::MAIN_SEPARATOR, "/");
    let joined = path::join(&folder, &written);
    if relative.is_absolute() || joined.split('/').next() == Some("..") {
        bail!("{} is outside the repository. Name a path inside it", wanted.display());
    }
    Ok(joined)
}
