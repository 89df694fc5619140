//! The index and the working tree as states.
//!
//! libgit2 is not asked for either: it cannot read a split or sparse index, it believes `assume-unchanged`,
//! it lets a change ignore its own files, and it looks at one file at a time.

mod ignore;
mod index;
mod index_format;
mod read;
mod staged;
mod walk;

use anyhow::{Result, bail};

use super::{Repo, State};
use index::Index;
pub(super) use index::IndexCache;

impl Repo {
    /// What the next commit would hold.
    pub fn staged(&self) -> Result<State> {
        self.work_dir()?;
        // `git commit -a` and `git commit PATH` stage into a temporary index.
        let file = match std::env::var_os("GIT_INDEX_FILE").map(std::path::PathBuf::from) {
            Some(file) if !file.exists() => bail!("GIT_INDEX_FILE names {}, which is missing", file.display()),
            Some(file) => file,
            None => self.git_dir().join("index"),
        };
        let head = self.head()?;
        staged::state(&head, &Index::read(&file, &head)?)
    }

    /// The files on disk, without those that git ignores both now and at `HEAD`.
    pub fn working_tree(&self) -> Result<State> {
        self.working_tree_since(&self.head()?)
    }

    /// The files on disk, without those that git ignores both now and in `before`.
    pub fn working_tree_since(&self, before: &State) -> Result<State> {
        self.files_on_disk(Some(before))
    }

    /// With no earlier state, the ignore files on disk are trusted.
    pub(super) fn files_on_disk(&self, before: Option<&State>) -> Result<State> {
        self.work_dir()?;
        let head = self.head()?;
        let index = self.index_cache().read(&self.git_dir().join("index"), &head)?;
        let staged = staged::state(&head, &index)?;
        Ok(staged.with(walk::unstaged(self, &index, before)?))
    }
}
