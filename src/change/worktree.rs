//! The index and the working tree as states.

use std::path::Path;

use anyhow::{Context, Result};
use git2::{Delta, DiffOptions, Index};

use super::state::Overlay;
use super::{Mode, Repo, State, Version, path};

impl Repo {
    /// What the next commit would hold.
    pub fn staged(&self) -> Result<State> {
        let git = self.git()?;
        // `git commit -a` and `git commit PATH` stage into a temporary index.
        let index = match std::env::var_os("GIT_INDEX_FILE") {
            Some(file) => Index::open(Path::new(&file)),
            None => git.index(),
        };
        let index = index.context("cannot read the index")?;
        let head = self.head()?;
        let diff = git.diff_tree_to_index(head.tree()?.as_ref(), Some(&index), None)?;
        let overlay: Overlay = diff
            .deltas()
            .map(|delta| {
                (
                    path::from_bytes(delta.new_file().path_bytes().unwrap_or_default()),
                    head.version_of(&delta.new_file()),
                )
            })
            .collect();
        Ok(head.with(overlay))
    }

    /// The files on disk, without those that git ignores.
    pub fn working_tree(&self) -> Result<State> {
        let root = self.work_dir()?;
        let head = self.head()?;
        let mut options = DiffOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).update_index(false);
        let diff = self.git()?.diff_tree_to_workdir_with_index(head.tree()?.as_ref(), Some(&mut options))?;
        let mut overlay = Overlay::new();
        for delta in diff.deltas() {
            let file = delta.new_file();
            let name = path::from_bytes(file.path_bytes().unwrap_or_default());
            let version = match (delta.status(), file.path(), Mode::from_git(file.mode().into())) {
                (Delta::Deleted, ..) | (_, None, _) | (.., None) => None,
                (_, Some(on_disk), Some(mode)) => {
                    let bytes = std::fs::read(root.join(on_disk)).with_context(|| format!("cannot read {name}"))?;
                    Some(Version::in_memory(name.clone(), mode, bytes))
                }
            };
            overlay.insert(name, version);
        }
        Ok(head.with(overlay))
    }
}
