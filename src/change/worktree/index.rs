//! Git's index as one sorted list of files, whether it is stored split, sparse or whole.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use git2::{ObjectFormat, Oid};
use rustc_hash::FxHashMap;

use super::index_format::{self, Parsed};
use crate::change::disk::Stamp;
use crate::change::{Mode, State, path};

#[derive(Default)]
pub struct Index {
    /// Sorted by path, with one entry for each.
    pub entries: Vec<Entry>,
    /// The tree that a folder's entries make, where git has kept that up to date.
    pub trees: FxHashMap<Vec<u8>, Oid>,
    /// Of the index file. A file changed in the instant that it was written can look untouched.
    pub stamp: Stamp,
    is_sparse: bool,
}

/// The index as it was last read. A stop reads the working tree twice, before and after the checks.
#[derive(Default)]
pub struct IndexCache(Mutex<Option<Arc<Index>>>);

impl IndexCache {
    pub fn read(&self, file: &Path, head: &State) -> Result<Arc<Index>> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Which folders of a sparse index are open depends on more than its file.
        let is_current =
            |it: &Arc<Index>| !it.is_sparse && file.metadata().is_ok_and(|now| Stamp::of(&now) == it.stamp);
        let index = last.take().filter(is_current).map_or_else(|| Index::read(file, head).map(Arc::new), Ok)?;
        Ok(last.insert(index).clone())
    }
}

pub struct Entry {
    pub path: Box<[u8]>,
    pub id: Oid,
    /// `None` for a whole folder in a sparse index. Its path ends in `/`.
    pub mode: Option<Mode>,
    pub stamp: Stamp,
    pub skip_worktree: bool,
    pub stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Ready,
    InConflict,
    /// By `git add -N`. A commit would leave it out.
    Announced,
}

/// One name in a folder of the index.
pub enum Child<'a> {
    File(&'a Entry),
    Folder(&'a [Entry]),
}

/// The names directly in a folder. `entries` are all those under it, and its prefix is `depth` bytes long.
pub fn children(mut entries: &[Entry], depth: usize) -> impl Iterator<Item = (&[u8], Child<'_>)> {
    std::iter::from_fn(move || {
        let first = entries.first()?;
        let rest = first.path.get(depth..).filter(|rest| !rest.is_empty())?;
        let Some(slash) = memchr::memchr(b'/', rest) else {
            entries = &entries[1..];
            return Some((rest, Child::File(first)));
        };
        // Most folders are small, so the search starts near, where the entries are in the processor's cache.
        let is_inside = |entry: &Entry| entry.path.starts_with(&first.path[..=depth + slash]);
        let mut reach = 16;
        while entries.get(reach).is_some_and(is_inside) {
            reach *= 4;
        }
        let count = entries[..reach.min(entries.len())].partition_point(is_inside);
        let under;
        (under, entries) = entries.split_at(count.max(1));
        Some((&rest[..slash], Child::Folder(under)))
    })
}

impl Index {
    /// A missing file is an empty index.
    pub fn read(file: &Path, head: &State) -> Result<Self> {
        let mut index = Self::read_whole(file, head).with_context(|| {
            format!("cannot read the index {}. If it is damaged, delete it and run `git reset`", file.display())
        })?;
        // The sides of a conflict are neighbours.
        index.entries.dedup_by(|a, b| a.stage == Stage::InConflict && a.path == b.path);
        if index.is_sparse {
            index.entries = open_sparse_folders(index.entries, head)?;
        }
        Ok(index)
    }

    fn read_whole(file: &Path, head: &State) -> Result<Self> {
        let mut opened = match std::fs::File::open(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            opened => opened?,
        };
        let stamp = Stamp::of(&opened.metadata()?);
        let mut bytes = Vec::new();
        opened.read_to_end(&mut bytes)?;
        let id_bytes = if head.repo().git()?.object_format() == ObjectFormat::Sha1 { 20 } else { 32 };
        let parse = |bytes| index_format::parse(bytes, id_bytes).context("its format is not understood");
        let Parsed { mut entries, trees, split, is_sparse } = parse(&bytes)?;
        if let Some(split) = split {
            let shared = std::fs::read(head.repo().git_dir().join(format!("sharedindex.{}", split.shared)))?;
            entries = split.join(parse(&shared)?.entries, entries).context("it does not fit its shared part")?;
        }
        Ok(Self { entries, trees, stamp, is_sparse })
    }
}

/// Lists the files of each sparse folder that could hold a change. The others stay closed, and cost nothing.
fn open_sparse_folders(entries: Vec<Entry>, head: &State) -> Result<Vec<Entry>> {
    let (repo, tree) = (head.repo(), head.tree()?);
    let mut opened = Vec::with_capacity(entries.len());
    for entry in entries {
        let is_settled = || {
            let folder = path::to_native(entry.path.strip_suffix(b"/").unwrap_or(&entry.path));
            let committed = tree.as_ref().and_then(|tree| tree.get_path(&folder).ok());
            committed.is_some_and(|committed| committed.id() == entry.id)
                && !repo.work_dir().is_ok_and(|root| root.join(&folder).exists())
        };
        if entry.mode.is_some() || is_settled() {
            opened.push(entry);
        } else {
            list_tree(repo.git()?, entry.id, &entry.path, &mut opened)?;
        }
    }
    Ok(opened)
}

fn list_tree(git: &git2::Repository, tree: Oid, prefix: &[u8], entries: &mut Vec<Entry>) -> Result<()> {
    for child in &git.find_tree(tree)? {
        let (path, id) = ([prefix, child.name_bytes()].concat(), child.id());
        match Mode::from_git(child.filemode()) {
            None => list_tree(git, id, &[&path[..], b"/"].concat(), entries)?,
            mode => {
                let (path, stamp) = (path.into(), Stamp::default());
                entries.push(Entry { path, id, mode, stamp, skip_worktree: true, stage: Stage::Ready });
            }
        }
    }
    Ok(())
}
