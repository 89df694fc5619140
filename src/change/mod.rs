//! The changed files between two states of a repository. This is the only user of git2.
//!
//! Commits, the index, the working tree and a patch are all a [`State`], and a [`Change`] is the
//! difference between two of them.

pub mod baseline;
mod disk;
pub mod export;
mod file;
mod hunks;
pub mod log;
pub mod patch;
pub mod path;
mod renames;
mod repo;
mod revisions;
mod state;
mod worktree;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

pub use file::{ChangedFile, Hunk, MAX_FILE_BYTES, Mode, Version, decode};
pub use repo::{Repo, skip_object_rehashing};
pub use revisions::Source;
pub use state::{Entry, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

pub struct Change {
    /// What was compared, for the reader: `a1b2c3d..working tree`.
    pub label: String,
    pub before: State,
    pub after: State,
    /// Sorted by path, with renames followed.
    pub files: Vec<ChangedFile>,
    /// Where each renamed file is in `files`, by its old path.
    renamed: BTreeMap<String, usize>,
    /// Findings are reported only at or under these paths. Empty means everywhere.
    /// The other files still take part, so a test that moved out of these paths is not lost.
    pub paths: Vec<String>,
}

impl Change {
    pub fn between(before: State, after: State, label: String) -> Result<Self> {
        let mut files = renames::follow(before.differences(&after)?);
        files.sort_by(|a, b| a.path().cmp(b.path()));
        let old_path = |(index, file): (usize, &ChangedFile)| Some((file.old_path()?.to_owned(), index));
        let renamed = files.iter().enumerate().filter_map(old_path).collect();
        Ok(Self { label, before, after, files, renamed, paths: Vec::new() })
    }

    pub fn within(self, paths: Vec<String>) -> Self {
        Self { paths, ..self }
    }

    pub fn state(&self, side: Side) -> &State {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }

    /// The text of any file, changed or not.
    pub fn read(&self, side: Side, path: &str) -> Option<Arc<str>> {
        self.state(side).read(path)
    }

    /// The changed file that has this path after the change, or else had it before.
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        match self.files.binary_search_by(|file| file.path().cmp(path)) {
            Ok(index) => Some(&self.files[index]),
            Err(_) => self.renamed.get(path).map(|index| &self.files[*index]),
        }
    }

    /// Whether findings in `path` were asked for.
    pub fn covers(&self, path: &str) -> bool {
        self.paths.is_empty()
            || self.paths.iter().any(|wanted| path::is_within(path, wanted) || fast_glob::glob_match(wanted, path))
    }

    /// Fails if any read so far hit a missing or corrupt object, which must never pass as clean.
    pub fn ensure_all_read(&self) -> Result<()> {
        self.before.ensure_all_read()?;
        self.after.ensure_all_read()
    }
}
