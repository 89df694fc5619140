//! All the files of a repository at one moment: a git tree, and the files that differ from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock, RwLock};

use anyhow::{Context, Result, bail};
use git2::{DiffFile, DiffOptions, Oid, Tree};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{ChangedFile, Mode, Repo, Version, path};

const MISSING_OBJECT_ADVICE: &str = "A partial clone lacks old objects, and unhush does not fetch. \
    Run `git diff` on the same revisions once, which does, or clone without `--filter`";

/// Files that differ from the tree. `None` is a deleted file.
pub(super) type Overlay = BTreeMap<String, Option<Arc<Version>>>;

/// Cheap to clone. It reads only the folders and files that are asked for.
#[derive(Clone)]
pub struct State {
    base: Arc<Base>,
    pub(super) overlay: Arc<Overlay>,
}

struct Base {
    objects: Arc<Objects>,
    tree: Option<Oid>,
    folders: RwLock<FxHashMap<String, Arc<Folder>>>,
}

type Folder = FxHashMap<String, Child>;

enum Child {
    File(Arc<Version>),
    Folder(Oid),
}

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub path: String,
    pub is_folder: bool,
}

/// Reads objects for code that has no use for a `Result`, and keeps the first failure for the end of the run.
pub(super) struct Objects {
    pub(super) repo: Repo,
    failure: OnceLock<String>,
    uses_lfs: OnceLock<bool>,
}

impl Objects {
    pub(super) fn read<T>(&self, name: &str, read: impl FnOnce(&git2::Repository) -> Result<T>) -> Option<T> {
        let result = self.repo.git().and_then(read);
        result.map_err(|error| self.failure.set(format!("cannot read `{name}`: {error}. {MISSING_OBJECT_ADVICE}"))).ok()
    }

    pub(super) fn uses_lfs(&self) -> bool {
        *self.uses_lfs.get_or_init(|| self.repo.git().is_ok_and(|git| git.commondir().join("lfs").exists()))
    }
}

impl State {
    pub(super) fn new(repo: &Repo, tree: Option<Oid>) -> Self {
        let objects = Arc::new(Objects { repo: repo.clone(), failure: OnceLock::new(), uses_lfs: OnceLock::new() });
        Self { base: Arc::new(Base { objects, tree, folders: RwLock::default() }), overlay: Arc::default() }
    }

    /// This state with some files replaced, added, or with `None` deleted.
    pub fn with(&self, files: impl IntoIterator<Item = (String, Option<Arc<Version>>)>) -> Self {
        let mut overlay = Overlay::clone(&self.overlay);
        overlay.extend(files);
        Self { base: self.base.clone(), overlay: Arc::new(overlay) }
    }

    pub fn file(&self, path: &str) -> Option<Arc<Version>> {
        if let Some(version) = self.overlay.get(path) {
            return version.clone();
        }
        match self.folder(path::folder(path)).get(path::file_name(path))? {
            Child::File(version) => Some(version.clone()),
            Child::Folder(_) => None,
        }
    }

    pub fn read(&self, path: &str) -> Option<Arc<str>> {
        self.file(path)?.text().cloned()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        path.is_empty() || !self.list(path).is_empty()
    }

    /// The files and folders directly in `folder`, sorted. The root is `""`.
    pub fn list(&self, folder: &str) -> Vec<Entry> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let mut entries: BTreeSet<Entry> = (self.folder(folder).iter())
            .map(|(name, child)| Entry {
                path: format!("{prefix}{name}"),
                is_folder: matches!(child, Child::Folder(_)),
            })
            .collect();
        let mut thinned = BTreeSet::new();
        for (path, version) in self.overlay.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix)) {
            let slash = path[prefix.len()..].find('/');
            let end = slash.map_or(path.len(), |at| prefix.len() + at);
            let entry = Entry { path: path[..end].to_owned(), is_folder: slash.is_some() };
            if version.is_some() {
                entries.insert(entry);
            } else if entry.is_folder {
                thinned.insert(entry);
            } else {
                entries.remove(&entry);
            }
        }
        for emptied in thinned.iter().filter(|entry| !self.is_folder(&entry.path)) {
            entries.remove(emptied);
        }
        entries.into_iter().collect()
    }

    /// Every file under `folder`. Its cost follows the size of the repository, so keep it off common paths.
    pub fn walk(&self, folder: &str) -> Vec<String> {
        let entries = self.list(folder).into_iter();
        entries.flat_map(|entry| if entry.is_folder { self.walk(&entry.path) } else { vec![entry.path] }).collect()
    }

    pub fn repo(&self) -> &Repo {
        &self.base.objects.repo
    }

    pub(super) fn tree(&self) -> Result<Option<Tree<'_>>> {
        let git = self.repo().git()?;
        let found = self.base.tree.map(|id| git.find_tree(id)).transpose();
        found.with_context(|| format!("a tree is missing. {MISSING_OBJECT_ADVICE}"))
    }

    /// The id of a folder in the tree, whatever lies over it.
    pub(super) fn tree_at(&self, folder: &str) -> Option<Oid> {
        if folder.is_empty() {
            return self.base.tree;
        }
        match self.folder(path::folder(folder)).get(path::file_name(folder))? {
            Child::Folder(id) => Some(*id),
            Child::File(_) => None,
        }
    }

    /// An object of this repository as a file.
    pub(super) fn stored(&self, path: String, mode: Mode, id: Oid) -> Arc<Version> {
        Version::stored(path, mode, id, &self.base.objects)
    }

    /// One side of a git2 delta, if a file is there.
    pub(super) fn version_of(&self, file: &DiffFile) -> Option<Arc<Version>> {
        let mode = Mode::from_git(file.mode().into()).filter(|_| file.exists())?;
        Some(self.stored(path::from_bytes(file.path_bytes()?), mode, file.id()))
    }

    /// The files that differ in `after`, before renames are followed.
    pub(super) fn differences(&self, after: &Self) -> Result<Vec<ChangedFile>> {
        let overlaid: BTreeSet<&String> = self.overlay.keys().chain(after.overlay.keys()).collect();
        let mut files: Vec<ChangedFile> = Vec::new();
        if self.base.tree != after.base.tree {
            let mut options = DiffOptions::new();
            options.include_typechange(true).skip_binary_check(true);
            let git = self.repo().git()?;
            let diff = git.diff_tree_to_tree(self.tree()?.as_ref(), after.tree()?.as_ref(), Some(&mut options));
            let diff = diff.with_context(|| format!("cannot compare the two trees. {MISSING_OBJECT_ADVICE}"))?;
            let changed = diff.deltas().filter_map(|delta| {
                ChangedFile::new(self.version_of(&delta.old_file()), after.version_of(&delta.new_file()))
            });
            files.extend(changed.filter(|file| !overlaid.contains(&file.path().to_owned())));
        }
        let overlaid = Vec::from_iter(overlaid).into_par_iter().with_min_len(32);
        files.par_extend(overlaid.filter_map(|path| ChangedFile::new(self.file(path), after.file(path))));
        Ok(files)
    }

    pub(super) fn ensure_all_read(&self) -> Result<()> {
        match self.base.objects.failure.get() {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    fn folder(&self, path: &str) -> Arc<Folder> {
        let folders = &self.base.folders;
        if let Some(known) = folders.read().ok().and_then(|known| known.get(path).cloned()) {
            return known;
        }
        let folder = Arc::new(self.tree_at(path).and_then(|id| self.read_folder(path, id)).unwrap_or_default());
        if let Ok(mut known) = folders.write() {
            known.insert(path.to_owned(), folder.clone());
        }
        folder
    }

    fn read_folder(&self, folder: &str, id: Oid) -> Option<Folder> {
        let objects = &self.base.objects;
        objects.read(folder, |git| {
            let tree = git.find_tree(id)?;
            let children = tree.iter().map(|entry| {
                let name = path::from_bytes(entry.name_bytes());
                let child = match Mode::from_git(entry.filemode()) {
                    Some(mode) => Child::File(Version::stored(path::join(folder, &name), mode, entry.id(), objects)),
                    None => Child::Folder(entry.id()),
                };
                (name, child)
            });
            Ok(children.collect())
        })
    }
}
