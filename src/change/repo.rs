//! An open repository that any thread can read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use git2::{ErrorCode, Repository, RepositoryOpenFlags};
use thread_local::ThreadLocal;

use super::worktree::IndexCache;

#[derive(Clone)]
pub struct Repo(Arc<Shared>);

struct Shared {
    git_dir: PathBuf,
    common_dir: PathBuf,
    work_dir: Option<PathBuf>,
    /// A libgit2 handle serves one thread at a time.
    handles: ThreadLocal<Repository>,
    index: IndexCache,
}

/// Git does not hash an object again when it reads it for a diff, and neither do we.
///
/// # Safety
///
/// No other thread may be using libgit2.
pub unsafe fn skip_object_rehashing() {
    // SAFETY: the caller guarantees exclusive use.
    unsafe { git2::opts::strict_hash_verification(false) };
}

impl Repo {
    /// Opens the repository that holds `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let git = Repository::open_ext(folder, RepositoryOpenFlags::CROSS_FS, std::iter::empty::<&Path>()).map_err(
            |error| match error.code() {
                ErrorCode::NotFound => anyhow!(
                    "{} is not inside a git repository. Run unhush in one, or name it with -C DIR",
                    folder.display()
                ),
                ErrorCode::Owner => {
                    anyhow!("{}. If you trust it, run `git config --global --add safe.directory PATH`", error.message())
                }
                _ => anyhow!("cannot open the repository at {}: {}", folder.display(), error.message()),
            },
        )?;
        let shared = Shared {
            git_dir: git.path().to_owned(),
            common_dir: git.commondir().to_owned(),
            work_dir: git.workdir().map(Path::to_owned),
            handles: ThreadLocal::new(),
            index: IndexCache::default(),
        };
        shared.handles.get_or(|| git);
        Ok(Self(Arc::new(shared)))
    }

    /// This worktree's own git directory.
    pub fn git_dir(&self) -> &Path {
        &self.0.git_dir
    }

    /// The git directory that all worktrees of this repository share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    /// The git directories of the main worktree and of each linked one.
    pub fn worktree_git_dirs(&self) -> Vec<PathBuf> {
        let linked = self.common_dir().join("worktrees").read_dir().into_iter().flatten().flatten();
        std::iter::once(self.common_dir().to_owned()).chain(linked.map(|entry| entry.path())).collect()
    }

    /// Whether git's ignore rules cover a repository path.
    pub fn ignores(&self, path: &str) -> bool {
        self.git().is_ok_and(|git| git.is_path_ignored(path) == Ok(true))
    }

    /// The root of the working tree.
    pub fn work_dir(&self) -> Result<&Path> {
        self.0.work_dir.as_deref().context("a bare repository has no working tree. Name a commit or a range")
    }

    /// Where `folder` lies in the working tree, as a repository path.
    pub fn prefix_of(&self, folder: &Path) -> String {
        let inside = || -> Option<PathBuf> {
            let root = self.0.work_dir.as_ref()?.canonicalize().ok()?;
            Some(folder.canonicalize().ok()?.strip_prefix(root).ok()?.to_owned())
        };
        let relative = inside().unwrap_or_default();
        let parts: Vec<String> = relative.iter().map(|part| super::path::from_bytes(part.as_encoded_bytes())).collect();
        parts.join("/")
    }

    pub(super) fn index_cache(&self) -> &IndexCache {
        &self.0.index
    }

    pub(super) fn git(&self) -> Result<&Repository> {
        self.0.handles.get_or_try(|| Repository::open(&self.0.git_dir)).context("cannot open the repository")
    }
}
