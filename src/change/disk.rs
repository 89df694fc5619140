//! Content that stays on disk until it is asked for.

use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// How long a Git LFS pointer can be.
pub const LFS_POINTER_BYTES: Range<usize> = 120..1024;

/// What tells, without reading a file, that it was written. The numbers are cut to 32 bits, as in git's index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Seconds and nanoseconds.
    pub modified: (u32, u32),
    /// Unlike `modified`, this cannot be set back.
    pub changed: (u32, u32),
    pub inode: u32,
    pub size: u32,
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self {
            modified: (metadata.mtime() as u32, metadata.mtime_nsec() as u32),
            changed: (metadata.ctime() as u32, metadata.ctime_nsec() as u32),
            inode: metadata.ino() as u32,
            size: metadata.len() as u32,
        }
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        let modified = modified.map_or((0, 0), |time| (time.as_secs() as u32, time.subsec_nanos()));
        Self { modified, size: metadata.len() as u32, ..Self::default() }
    }

    pub fn digest(&self) -> u64 {
        let parts = [self.modified.0, self.modified.1, self.changed.0, self.changed.1, self.inode, self.size];
        xxh3_64(parts.map(u32::to_le_bytes).as_flattened())
    }
}

/// A file as it was at one moment. Once it is written again, it can no longer be read.
pub struct DiskFile {
    pub path: PathBuf,
    pub size: u64,
    pub stamp: Stamp,
}

impl DiskFile {
    pub fn new(path: PathBuf, metadata: &Metadata) -> Self {
        Self { path, size: metadata.len(), stamp: Stamp::of(metadata) }
    }

    /// The file that `blob` points to, if it is a Git LFS pointer and this clone has the file.
    pub fn in_lfs(common_dir: &Path, blob: &[u8]) -> Option<Self> {
        let fields = blob.strip_prefix(b"version https://git-lfs.github.com/spec/v1\n")?;
        let fields = str::from_utf8(fields).ok().filter(|_| LFS_POINTER_BYTES.contains(&blob.len()))?;
        let hash = fields.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
        let hash = (hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(hash)?;
        let path = common_dir.join("lfs/objects").join(&hash[..2]).join(&hash[2..4]).join(hash);
        let metadata = path.metadata().ok()?;
        Some(Self::new(path, &metadata))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    /// Git's test: no NUL near the start.
    pub fn is_text(&self) -> bool {
        let mut start = Vec::new();
        self.open().is_some_and(|file| file.take(8000).read_to_end(&mut start).is_ok()) && !start.contains(&0)
    }

    /// The hash of its content, in bounded memory.
    pub fn digest(&self) -> Option<u64> {
        let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 18, self.open()?), Xxh3::new());
        while let chunk @ [_, ..] = reader.fill_buf().ok()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Some(hasher.digest())
    }

    pub fn open(&self) -> Option<File> {
        File::open(&self.path).ok().filter(|file| file.metadata().is_ok_and(|now| Stamp::of(&now) == self.stamp))
    }
}
