//! A conversation's files under the git directory. Each is replaced whole, so a kill leaves the old or the new.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::payload::Call;
use super::record::{LastCall, Record, Ruling, Saved, now};
use crate::change::baseline::{Anchor, Baseline};
use crate::change::{Repo, State};

/// Covers the record, the rulings, and the snapshots that a record names.
const VERSION: u32 = 1;
const RECORD: &str = "record.json";
const RULINGS: &str = "rulings.json";
const SNAPSHOT_EXTENSION: &str = "files";
const MAX_RULINGS: usize = 20;
const MAX_CONVERSATIONS: usize = 50;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    content: T,
}

/// One conversation in one worktree, held against other calls until it is dropped.
pub struct Store {
    pub record: Record,
    /// What the user must hear about the stored state itself.
    pub losses: Vec<String>,
    repo: Repo,
    folder: PathBuf,
    lock: io::Result<File>,
}

impl Store {
    /// Waits for other calls as long as they take.
    pub fn open(repo: &Repo, call: &Call) -> Self {
        let folder = folder(repo.git_dir(), &call.conversation);
        // On a file system with no locks, calls that overlap may count twice. That is no reason not to judge.
        let lock = lock_file(&folder).inspect(|file| drop(file.lock()));
        Self::load(repo, call, folder, lock)
    }

    /// `None` if another call holds it longer than `patience`, as a stop does while the checks run.
    pub fn open_within(repo: &Repo, call: &Call, patience: Duration) -> Option<Self> {
        let (folder, start) = (folder(repo.git_dir(), &call.conversation), Instant::now());
        let lock = lock_file(&folder);
        while let Ok(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            if start.elapsed() >= patience {
                return None;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Some(Self::load(repo, call, folder, lock))
    }

    fn load(repo: &Repo, call: &Call, folder: PathBuf, lock: io::Result<File>) -> Self {
        let mut store = Self { record: Record::default(), losses: Vec::new(), repo: repo.clone(), folder, lock };
        match read(&store.folder.join(RECORD)) {
            Ok(Some(record)) => store.record = record,
            Ok(None) => prune(repo.git_dir()),
            Err(error) => {
                store.lose(&error, "Commits made since the last judged stop are not judged");
                store.record.is_working = true;
            }
        }
        store.record.conversation.clone_from(&call.conversation);
        store.record.last_call = Some(LastCall { host: call.host, event: call.event_name.clone(), at: now() });
        store
    }

    /// The stored baseline, or as much of it as can still be read.
    pub fn baseline(&mut self) -> Result<Option<Baseline>> {
        let Some(saved) = self.record.baseline.clone() else { return Ok(None) };
        let error = match restore(&self.repo, &self.folder, &saved) {
            Ok(baseline) => return Ok(Some(baseline)),
            Err(error) => error,
        };
        let anchor = if saved.anchor.commit_state(&self.repo).is_ok() {
            self.lose(&error, "Your own uncommitted edits may be among the findings");
            saved.anchor
        } else {
            self.lose(&error, "Commits made since the last judged stop are not judged");
            Anchor::now(&self.repo)?
        };
        let _ = saved.snapshot.map(|name| fs::remove_file(snapshot_file(&self.folder, &name)));
        self.record.baseline = Some(Saved { anchor: anchor.clone(), snapshot: None });
        Ok(Some(Baseline::committed(anchor)))
    }

    pub fn left(&self) -> Option<Baseline> {
        restore(&self.repo, &self.folder, self.record.left.as_ref()?).ok()
    }

    /// Writes a baseline's files. It counts once a saved record names it.
    pub fn keep(&self, baseline: &Baseline) -> Result<Saved> {
        let write_files = |files: &State| -> Result<String> {
            let bytes = files.to_bytes()?;
            let name = checksum(&bytes);
            let file = snapshot_file(&self.folder, &name);
            if !fs::read(&file).is_ok_and(|stored| stored == bytes) {
                self.write(&file, &bytes)?;
            }
            Ok(name)
        };
        Ok(Saved { anchor: baseline.anchor.clone(), snapshot: baseline.files.as_ref().map(write_files).transpose()? })
    }

    /// The baseline of the conversation that last ran here, if that one broke off in the middle of its work.
    pub fn unfinished_baseline(&self) -> Option<Baseline> {
        let (folder, _) = by_recency(self.repo.git_dir()).into_iter().find(|(folder, _)| *folder != self.folder)?;
        let record: Record = read(&folder.join(RECORD)).ok()??;
        restore(&self.repo, &folder, &record.baseline.filter(|_| record.is_working)?).ok()
    }

    pub fn save(&self) -> Result<()> {
        self.write_json(RECORD, &self.record)?;
        let needed = [&self.record.baseline, &self.record.left].map(|saved| saved.as_ref()?.snapshot.as_deref());
        for file in self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_snapshot = file.extension().is_some_and(|extension| extension == SNAPSHOT_EXTENSION);
            if is_snapshot && !needed.contains(&file.file_stem().and_then(|name| name.to_str())) {
                let _ = fs::remove_file(file);
            }
        }
        Ok(())
    }

    pub fn log(&self, ruling: Ruling) -> Result<()> {
        let mut rulings: Vec<Ruling> = read(&self.folder.join(RULINGS)).ok().flatten().unwrap_or_default();
        rulings.insert(0, ruling);
        rulings.truncate(MAX_RULINGS);
        self.write_json(RULINGS, &rulings)
    }

    fn lose(&mut self, error: &anyhow::Error, consequence: &str) {
        self.losses
            .push(format!("unhush lost its baseline ({error:#}), and judges all that is uncommitted. {consequence}."));
    }

    fn write_json(&self, name: &str, content: &impl Serialize) -> Result<()> {
        self.write(&self.folder.join(name), &serde_json::to_vec(&Versioned { version: VERSION, content })?)
    }

    fn write(&self, file: &Path, bytes: &[u8]) -> Result<()> {
        // One name serves every draft, so kills leave no litter. The lock keeps writers apart.
        let draft = self.folder.join("draft");
        let written = match &self.lock {
            Ok(_) => {
                create_private(&draft).and_then(|mut it| it.write_all(bytes)).and_then(|()| fs::rename(&draft, file))
            }
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        };
        let written = written.inspect_err(|_| drop(fs::remove_file(&draft)));
        written.with_context(|| format!("cannot write to {}", self.folder.display()))
    }
}

pub fn exists(git_dir: &Path, conversation: &str) -> bool {
    folder(git_dir, conversation).join(RECORD).exists()
}

/// A record as it stands, without waiting for other calls.
pub fn peek(git_dir: &Path, conversation: &str) -> Option<Record> {
    read(&folder(git_dir, conversation).join(RECORD)).ok().flatten()
}

/// The same for a record's baseline.
pub fn peek_baseline(repo: &Repo, record: &Record) -> Option<Baseline> {
    restore(repo, &folder(repo.git_dir(), &record.conversation), record.baseline.as_ref()?).ok()
}

/// Each conversation's record and rulings, most recent first.
pub fn conversations(git_dir: &Path) -> Vec<Result<(Record, Vec<Ruling>)>> {
    let load = |(folder, _): (PathBuf, _)| {
        Ok((read(&folder.join(RECORD))?.unwrap_or_default(), read(&folder.join(RULINGS))?.unwrap_or_default()))
    };
    by_recency(git_dir).into_iter().map(load).collect()
}

fn restore(repo: &Repo, folder: &Path, saved: &Saved) -> Result<Baseline> {
    saved.anchor.commit_state(repo)?;
    let read_files = |name: &String| {
        let bytes = fs::read(snapshot_file(folder, name)).context("its stored files are missing")?;
        ensure!(checksum(&bytes) == *name, "its stored files are damaged");
        State::from_bytes(repo, &bytes)
    };
    Ok(Baseline { anchor: saved.anchor.clone(), files: saved.snapshot.as_ref().map(read_files).transpose()? })
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        bytes => bytes.with_context(|| format!("cannot read {}", file.display()))?,
    };
    let damaged = || format!("{} is damaged", file.display());
    let stored: Versioned<serde_json::Value> = serde_json::from_slice(&bytes).ok().with_context(damaged)?;
    if stored.version != VERSION {
        bail!("{} was written by another version of unhush", file.display());
    }
    serde_json::from_value(stored.content).ok().with_context(damaged)
}

fn prune(git_dir: &Path) {
    for (position, (folder, written)) in by_recency(git_dir).into_iter().enumerate() {
        if position >= MAX_CONVERSATIONS || written.elapsed().is_ok_and(|age| age > MAX_AGE) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

fn by_recency(git_dir: &Path) -> Vec<(PathBuf, SystemTime)> {
    let entries = root(git_dir).read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<_> =
        entries.filter_map(|it| Some((it.path(), it.metadata().ok()?.modified().ok()?))).collect();
    folders.sort_by_key(|(_, written)| std::cmp::Reverse(*written));
    folders
}

fn root(git_dir: &Path) -> PathBuf {
    git_dir.join("unhush").join("conversations")
}

/// The id is hashed, since a host may send any text.
fn folder(git_dir: &Path, conversation: &str) -> PathBuf {
    root(git_dir).join(checksum(conversation.as_bytes()))
}

fn snapshot_file(folder: &Path, name: &str) -> PathBuf {
    folder.join(crate::change::path::file_name(name)).with_extension(SNAPSHOT_EXTENSION)
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

fn lock_file(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    File::options().write(true).create(true).truncate(false).open(folder.join("lock"))
}

/// A snapshot may hold untracked files that only their owner can read.
fn create_private(file: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(file)
}
