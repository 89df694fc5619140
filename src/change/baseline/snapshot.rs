//! A state as bytes: a line of JSON, then the content of the files that git does not hold.

use std::ffi::OsString;

use anyhow::{Context, Result};
use git2::Oid;
use serde::{Deserialize, Serialize};

use crate::change::disk::{DiskFile, Stamp};
use crate::change::file::Content;
use crate::change::{Mode, Repo, State, Version};

/// Past this size, files that stayed on disk are not copied.
const MAX_COPIED_BYTES: usize = 128 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    tree: Option<String>,
    files: Vec<(String, Option<(Mode, Held)>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Held {
    InGit(String),
    /// This many bytes follow the header.
    Here(usize),
    /// Only enough to tell whether it changes.
    OnDisk {
        path: OsString,
        size: u64,
        stamp: Stamp,
    },
}

impl State {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let root = self.repo().work_dir()?;
        let mut contents: Vec<u8> = Vec::new();
        let mut hold = |version: &Version| {
            let start = contents.len();
            let is_worth_copying = |file: &DiskFile| start < MAX_COPIED_BYTES && !version.is_huge() && file.is_text();
            match &version.content {
                Content::Stored(id, _) => return Held::InGit(id.to_string()),
                Content::InMemory(bytes) => contents.extend_from_slice(bytes),
                Content::OnDisk(file) => match is_worth_copying(file).then(|| file.read()).flatten() {
                    Some(bytes) => contents.extend(bytes),
                    None => {
                        let path = file.path.strip_prefix(root).unwrap_or(&file.path).into();
                        return Held::OnDisk { path, size: file.size, stamp: file.stamp };
                    }
                },
            }
            Held::Here(contents.len() - start)
        };
        let files = self.overlay.iter().map(|(path, file)| (path.clone(), file.as_ref().map(|it| (it.mode, hold(it)))));
        let header = Header { tree: self.tree_at("").map(|id| id.to_string()), files: files.collect() };
        Ok([serde_json::to_vec(&header)?, vec![b'\n'], contents].concat())
    }

    pub fn from_bytes(repo: &Repo, bytes: &[u8]) -> Result<Self> {
        let (header, contents) = bytes.split_at(memchr::memchr(b'\n', bytes).context("it is cut short")?);
        let (header, mut contents): (Header, _) = (serde_json::from_slice(header)?, &contents[1..]);
        let git = repo.git()?;
        let object = |id: &str| {
            let id = Oid::from_str_ext(id, git.object_format())?;
            git.odb()?.exists(id).then_some(id).with_context(|| format!("git no longer has the object {id}"))
        };
        let state = Self::new(repo, header.tree.as_deref().map(object).transpose()?);
        let mut version = |path: String, (mode, held)| -> Result<_> {
            Ok(match held {
                // A submodule's commit is in another repository.
                Held::InGit(id) if mode == Mode::Submodule => Version::in_memory(path, mode, id.into_bytes()),
                Held::InGit(id) => state.stored(path, mode, object(&id)?),
                Held::Here(length) => {
                    Version::in_memory(path, mode, contents.split_off(..length).context("it is cut short")?.to_vec())
                }
                Held::OnDisk { path: relative, size, stamp } => {
                    Version::on_disk(path, mode, DiskFile { path: repo.work_dir()?.join(relative), size, stamp })
                }
            })
        };
        let files = header
            .files
            .into_iter()
            .map(|(path, file)| Ok((path.clone(), file.map(|file| version(path, file)).transpose()?)));
        Ok(state.with(files.collect::<Result<Vec<_>>>()?))
    }
}
