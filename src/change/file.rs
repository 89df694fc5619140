//! One file on one side of a change, and the pair of both sides.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use git2::Oid;
use serde::{Deserialize, Serialize};

use super::Side;
use super::disk::{self, DiskFile};
use super::hunks;
use super::state::Objects;

/// A larger file is not read as text.
pub const MAX_FILE_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl Mode {
    /// `None` for a folder.
    pub(super) fn from_git(mode: i32) -> Option<Self> {
        match mode & 0o170_000 {
            0o100_000 if mode & 0o100 != 0 => Some(Self::Executable),
            0o100_000 => Some(Self::File),
            0o120_000 => Some(Self::Symlink),
            0o160_000 => Some(Self::Submodule),
            _ => None,
        }
    }
}

/// A file as it stands in one state. Its content is read on first use.
pub struct Version {
    pub path: String,
    pub mode: Mode,
    pub(super) content: Content,
    text: OnceLock<Option<Arc<str>>>,
}

pub(super) enum Content {
    Stored(Oid, Arc<Objects>),
    InMemory(Vec<u8>),
    /// Too large to hold, or unreadable.
    OnDisk(DiskFile),
}

/// Content as it is lent out.
enum Lent<'a> {
    Bytes(&'a [u8]),
    File(&'a DiskFile),
}

/// Bytes as text, with no byte order mark and with `\n` line ends.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if memchr::memchr(b'\r', text.as_bytes()).is_some() { Cow::Owned(text.replace("\r\n", "\n")) } else { text }
}

impl Version {
    pub fn in_memory(path: String, mode: Mode, bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { path, mode, content: Content::InMemory(bytes), text: OnceLock::new() })
    }

    pub(super) fn stored(path: String, mode: Mode, id: Oid, objects: &Arc<Objects>) -> Arc<Self> {
        Arc::new(Self { path, mode, content: Content::Stored(id, objects.clone()), text: OnceLock::new() })
    }

    pub(super) fn on_disk(path: String, mode: Mode, file: DiskFile) -> Arc<Self> {
        Arc::new(Self { path, mode, content: Content::OnDisk(file), text: OnceLock::new() })
    }

    /// Lends the whole content to `read`, however large.
    /// `None` for a file that cannot be read, or a missing object, which fails the run later.
    pub fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        self.lend(|content| match content {
            Lent::Bytes(bytes) => Some(read(bytes)),
            Lent::File(file) => file.read().map(|bytes| read(&bytes)),
        })
    }

    /// As [`Self::with_bytes`], but a file on disk is not loaded.
    pub(super) fn with_reader<T>(&self, read: impl FnOnce(&mut dyn Read) -> T) -> Option<T> {
        self.lend(|content| match content {
            Lent::Bytes(mut bytes) => Some(read(&mut bytes)),
            Lent::File(file) => file.open().map(|mut file| read(&mut file)),
        })
    }

    /// `None` for a link, a submodule, an unreadable file, or one over [`MAX_FILE_BYTES`].
    pub fn text(&self) -> Option<&Arc<str>> {
        let read = || self.with_bytes(|bytes| Arc::from(decode(bytes)));
        self.text.get_or_init(|| (self.is_regular() && !self.is_huge()).then(read).flatten()).as_ref()
    }

    pub fn is_regular(&self) -> bool {
        matches!(self.mode, Mode::File | Mode::Executable)
    }

    /// The length of the content, found without loading a large file. 0 for a missing object.
    pub fn size(&self) -> u64 {
        if let Content::Stored(id, objects) = &self.content
            && self.mode != Mode::Submodule
        {
            let stored = objects.read(&self.path, |git| Ok(git.odb()?.read_header(*id)?.0)).unwrap_or(0);
            if !disk::LFS_POINTER_BYTES.contains(&stored) || !objects.uses_lfs() {
                return stored as u64;
            }
        }
        let size = self.lend(|content| match content {
            Lent::Bytes(bytes) => Some(bytes.len() as u64),
            Lent::File(file) => Some(file.size),
        });
        size.unwrap_or(0)
    }

    pub fn is_huge(&self) -> bool {
        self.size() > MAX_FILE_BYTES as u64
    }

    /// A hash of the content that is the same in every kind of state.
    pub fn digest(&self) -> u64 {
        let digest = self.lend(|content| match content {
            Lent::Bytes(bytes) => Some(xxhash_rust::xxh3::xxh3_64(bytes)),
            Lent::File(file) => file.digest(),
        });
        digest.unwrap_or_default()
    }

    /// As [`Self::digest`], but a huge file on disk is known by its size and times, so this is always quick.
    pub fn quick_digest(&self) -> u64 {
        match &self.content {
            Content::OnDisk(file) if self.is_huge() => file.stamp.digest(),
            _ => self.digest(),
        }
    }

    pub fn same_content(&self, other: &Self) -> bool {
        match (&self.content, &other.content) {
            (Content::Stored(ours, _), Content::Stored(theirs, _)) => ours == theirs,
            (Content::OnDisk(ours), Content::OnDisk(theirs)) if ours.path == theirs.path => ours.stamp == theirs.stamp,
            _ if self.size() != other.size() => false,
            _ if self.is_huge() => self.digest() == other.digest(),
            _ => self.with_bytes(|ours| other.with_bytes(|theirs| ours == theirs)) == Some(Some(true)),
        }
    }

    /// Its object, if it comes from git.
    pub(super) fn id(&self) -> Option<Oid> {
        match &self.content {
            Content::Stored(id, _) => Some(*id),
            _ => None,
        }
    }

    /// A Git LFS pointer stands for the file that it names, where the clone has that.
    fn lend<T>(&self, read: impl FnOnce(Lent) -> Option<T>) -> Option<T> {
        match &self.content {
            Content::InMemory(bytes) => read(Lent::Bytes(bytes)),
            Content::OnDisk(file) => read(Lent::File(file)),
            Content::Stored(id, _) if self.mode == Mode::Submodule => read(Lent::Bytes(id.to_string().as_bytes())),
            Content::Stored(id, objects) => objects.read(&self.path, |git| {
                let database = git.odb()?;
                let object = database.read(*id)?;
                Ok(match DiskFile::in_lfs(git.commondir(), object.data()) {
                    Some(file) => read(Lent::File(&file)),
                    None => read(Lent::Bytes(object.data())),
                })
            })?,
        }
    }
}

/// Lines that were replaced, counted from 0. Either range may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub before: Range<u32>,
    pub after: Range<u32>,
}

impl Hunk {
    pub fn lines(&self, side: Side) -> &Range<u32> {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }

    /// The same, to index with.
    pub fn range(&self, side: Side) -> Range<usize> {
        self.lines(side).start as usize..self.lines(side).end as usize
    }
}

/// At least one side exists, and the sides differ.
pub struct ChangedFile {
    pub before: Option<Arc<Version>>,
    pub after: Option<Arc<Version>>,
    hunks: OnceLock<Vec<Hunk>>,
}

impl ChangedFile {
    /// `None` when nothing differs.
    pub(super) fn new(before: Option<Arc<Version>>, after: Option<Arc<Version>>) -> Option<Self> {
        let unchanged = match (&before, &after) {
            (Some(old), Some(new)) => old.path == new.path && old.mode == new.mode && old.same_content(new),
            (None, None) => true,
            _ => false,
        };
        (!unchanged).then(|| Self { before, after, hunks: OnceLock::new() })
    }

    pub fn version(&self, side: Side) -> Option<&Arc<Version>> {
        match side {
            Side::Before => self.before.as_ref(),
            Side::After => self.after.as_ref(),
        }
    }

    /// The path after the change, or before it for a deleted file.
    pub fn path(&self) -> &str {
        self.after.as_ref().or(self.before.as_ref()).map_or("", |version| &version.path)
    }

    /// The path before the change, for a renamed file.
    pub fn old_path(&self) -> Option<&str> {
        self.before.as_ref().map(|version| version.path.as_str()).filter(|old| *old != self.path())
    }

    /// Empty where the file is absent or is not read as text.
    pub fn text(&self, side: Side) -> &str {
        self.version(side).and_then(|version| version.text()).map_or("", |text| text)
    }

    pub fn hunks(&self) -> &[Hunk] {
        self.hunks.get_or_init(|| hunks::between(self.text(Side::Before), self.text(Side::After)))
    }

    /// The start of the text, up to the line after the last edit.
    pub fn text_through_edits(&self, side: Side) -> &str {
        let (text, last) = (self.text(side), self.hunks().last().map_or(0, |hunk| hunk.lines(side).end));
        memchr::memchr_iter(b'\n', text.as_bytes()).nth(last as usize).map_or(text, |end| &text[..=end])
    }

    /// The lines that only this side has, each with its number counted from 0.
    pub fn changed_lines(&self, side: Side) -> impl Iterator<Item = (u32, &str)> {
        let text = self.text(side);
        let (mut ends, mut next_line, mut start) = (memchr::memchr_iter(b'\n', text.as_bytes()), 0, 0);
        self.hunks().iter().flat_map(move |hunk| hunk.lines(side).clone()).map(move |line| {
            if let Some(skipped) = (line - next_line).checked_sub(1) {
                start = ends.nth(skipped as usize).map_or(text.len(), |end| end + 1);
            }
            let end = ends.next().map_or(text.len(), |end| end + 1);
            next_line = line + 1;
            (line, text[std::mem::replace(&mut start, end)..end].lines().next().unwrap_or(""))
        })
    }
}
