//! Reads one file of the working tree as `git add` would, but runs no filter.

use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use bstr::ByteSlice;
use git2::{AttrCheckFlags, AttrValue, ObjectFormat, ObjectType, Oid, Repository};
use thread_local::ThreadLocal;

use super::index::{Entry, Stage};
use crate::change::disk::{DiskFile, Stamp};
use crate::change::{MAX_FILE_BYTES, Mode, Repo, Version, path};

/// A larger file stays on disk until something asks for its content.
const MAX_HELD_FILE_BYTES: u64 = 1 << 20;
/// So do all files, once this much is held.
const MAX_HELD_BYTES: u64 = 96 << 20;

/// How a file on disk stands to its entry in the index.
pub enum Found {
    Same,
    Gone,
    Other(Arc<Version>),
}

pub struct Reader<'a> {
    repo: &'a Repo,
    pub root: &'a Path,
    format: ObjectFormat,
    index_written: (u32, u32),
    trusts_file_mode: bool,
    has_symlinks: bool,
    converts_line_ends: bool,
    held_bytes: AtomicU64,
    attribute_readers: ThreadLocal<Repository>,
}

impl<'a> Reader<'a> {
    pub fn new(repo: &'a Repo, index_written: (u32, u32)) -> Result<Self> {
        let git = repo.git()?;
        let config = git.config()?;
        Ok(Self {
            repo,
            root: repo.work_dir()?,
            format: git.object_format(),
            index_written,
            trusts_file_mode: cfg!(unix) && config.get_bool("core.fileMode").unwrap_or(true),
            has_symlinks: config.get_bool("core.symlinks").unwrap_or(true),
            converts_line_ends: config.get_bool("core.autocrlf").unwrap_or(false)
                || config.get_string("core.autocrlf").is_ok_and(|value| value == "input"),
            held_bytes: AtomicU64::new(0),
            attribute_readers: ThreadLocal::new(),
        })
    }

    /// `assume-unchanged` and `skip-worktree` are not heeded, since either would hide an edit.
    pub fn read(&self, file: &[u8], metadata: &Metadata, entry: Option<&Entry>) -> Found {
        let Some(mode) = self.mode(metadata, entry.and_then(|entry| entry.mode)) else { return Found::Gone };
        let staged = entry.filter(|entry| entry.stage == Stage::Ready && entry.mode == Some(mode));
        if mode != Mode::Submodule && staged.is_some_and(|entry| self.is_untouched(entry, metadata)) {
            return Found::Same;
        }
        let (name, on_disk) = (path::from_bytes(file), self.root.join(path::to_native(file)));
        let bytes = match mode {
            Mode::Submodule => return Self::submodule(name, &on_disk, staged),
            _ if metadata.is_symlink() => {
                std::fs::read_link(&on_disk).ok().map(|target| target.into_os_string().into_encoded_bytes())
            }
            _ if self.can_hold(metadata.len(), entry.is_some()) => {
                std::fs::read(&on_disk).ok().map(|bytes| self.as_git_stores(file, bytes, entry))
            }
            _ => None,
        };
        let is_staged = staged.is_some_and(|entry| match &bytes {
            Some(bytes) => self.is_content_of(entry, bytes),
            None if entry.stamp.size != metadata.len() as u32 => false,
            None => Oid::hash_file_ext(ObjectType::Blob, &on_disk, self.format).is_ok_and(|id| id == entry.id),
        });
        match bytes {
            _ if is_staged => Found::Same,
            Some(bytes) => {
                self.held_bytes.fetch_add(bytes.len() as u64, Ordering::Relaxed);
                Found::Other(Version::in_memory(name, mode, bytes))
            }
            None => Found::Other(Version::on_disk(name, mode, DiskFile::new(on_disk, metadata))),
        }
    }

    fn mode(&self, metadata: &Metadata, staged: Option<Mode>) -> Option<Mode> {
        match staged {
            _ if metadata.is_symlink() => Some(Mode::Symlink),
            Some(Mode::Submodule) if metadata.is_dir() => staged,
            _ if !metadata.is_file() => None,
            Some(Mode::Symlink) if !self.has_symlinks => staged,
            Some(Mode::Executable) if !self.trusts_file_mode => staged,
            _ if self.trusts_file_mode && is_executable(metadata) => Some(Mode::Executable),
            _ => Some(Mode::File),
        }
    }

    fn is_untouched(&self, entry: &Entry, metadata: &Metadata) -> bool {
        let (mut now, mut written) = (Stamp::of(metadata), self.index_written);
        if entry.stamp.modified.1 == 0 && entry.stamp.changed.1 == 0 {
            // Whatever wrote the index keeps whole seconds.
            (now.modified.1, now.changed.1, written.1) = (0, 0, 0);
        }
        if !cfg!(unix) {
            (now.changed, now.inode) = (entry.stamp.changed, entry.stamp.inode);
        }
        now == entry.stamp && now.modified < written
    }

    fn can_hold(&self, size: u64, is_tracked: bool) -> bool {
        // A tracked file is read whole where it can be, since only then are its line ends converted.
        let limit = if is_tracked { MAX_FILE_BYTES as u64 } else { MAX_HELD_FILE_BYTES };
        size <= limit && self.held_bytes.load(Ordering::Relaxed) < MAX_HELD_BYTES
    }

    fn is_content_of(&self, entry: &Entry, bytes: &[u8]) -> bool {
        Oid::hash_object_ext(ObjectType::Blob, bytes, self.format).is_ok_and(|id| id == entry.id)
    }

    fn as_git_stores(&self, file: &[u8], bytes: Vec<u8>, entry: Option<&Entry>) -> Vec<u8> {
        let converts = bytes.contains_str("\r\n")
            && !bytes.contains(&0)
            && self.is_text(file).unwrap_or(self.converts_line_ends)
            // Git leaves alone a file that was committed with CRLF.
            && !entry.is_some_and(|entry| self.is_content_of(entry, &bytes));
        if converts { bytes.replace("\r\n", "\n") } else { bytes }
    }

    /// What `.gitattributes` says, if anything.
    fn is_text(&self, file: &[u8]) -> Option<bool> {
        let open = || {
            let git = Repository::open(self.repo.git_dir())?;
            // Otherwise libgit2 reads the real index, which is slow and fails if that is split or sparse.
            git.set_index(&mut git2::Index::new_ext(self.format)?).map(|()| git)
        };
        let git = self.attribute_readers.get_or_try(open).ok()?;
        ["text", "eol"].into_iter().find_map(|name| {
            let value = git.get_attr_bytes(&path::to_native(file), name, AttrCheckFlags::FILE_THEN_INDEX).ok()?;
            match AttrValue::always_bytes(value) {
                AttrValue::Unspecified => None,
                value => Some(value != AttrValue::False),
            }
        })
    }

    /// A submodule is the commit that it has checked out. Its files belong to another repository.
    fn submodule(name: String, folder: &Path, staged: Option<&Entry>) -> Found {
        match Repository::open(folder).and_then(|git| git.refname_to_id("HEAD")) {
            Ok(id) if staged.is_none_or(|entry| entry.id != id) => {
                Found::Other(Version::in_memory(name, Mode::Submodule, id.to_string().into_bytes()))
            }
            _ => Found::Same,
        }
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
