//! A state of the repository as the file system that oxc_resolver reads.
//!
//! The repository is mounted at `/repo`. Build output that is not committed stands for its source.
//! Beside it, `/node_modules` holds the workspace's packages and an empty file for any shared `tsconfig`.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{FileMetadata, FileSystem, ResolveError};

use super::first_file;
use super::workspace::Workspace;
use crate::change::{State, path};

const ROOT: &str = if cfg!(windows) { r"C:\repo" } else { "/repo" };
const OUTPUT_FOLDERS: [&str; 7] = ["dist", "build", "lib", "out", "esm", "cjs", "es"];
const SOURCE_ENDINGS: [&str; 8] = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", "/index.ts"];

pub(super) struct NodeFiles(pub Option<Arc<Workspace>>);

pub(super) fn mounted(file: &str) -> PathBuf {
    file.split('/').fold(PathBuf::from(ROOT), |place, part| place.join(part))
}

/// The source that a file of build output is made from.
fn source_of(state: &State, output: &str) -> Option<String> {
    if !matches!(path::extension(output), "js" | "mjs" | "cjs") {
        return None;
    }
    let parts: Vec<&str> = path::folder(output).split('/').collect();
    let at = parts.iter().position(|part| OUTPUT_FOLDERS.contains(part))?;
    let inside = parts[at..].iter().copied().skip_while(|part| OUTPUT_FOLDERS.contains(part) || *part == "src");
    let folder = parts[..at].iter().copied().chain(["src"]).chain(inside).collect::<Vec<_>>().join("/");
    first_file(state, SOURCE_ENDINGS.map(|ending| format!("{folder}/{}{ending}", path::stem(output))))
}

enum Place {
    Repository(String),
    Installed(String),
}

impl Workspace {
    fn place(&self, mounted: &Path) -> Option<Place> {
        let names = mounted.components().filter_map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        match names.collect::<Vec<_>>().split_first()? {
            (&"repo", rest) => Some(Place::Repository(rest.join("/"))),
            (&"node_modules", rest) => {
                let (name, inside) = rest.split_at(if rest.first()?.starts_with('@') { 2 } else { 1 }.min(rest.len()));
                let member = self.by_name().get(&name.join("/"));
                Some(member.map_or_else(
                    || Place::Installed(rest.join("/")),
                    |folder| Place::Repository(path::join(folder, &inside.join("/"))),
                ))
            }
            _ => None,
        }
    }

    /// The file of the repository that a mounted path stands for.
    pub(super) fn file_at(&self, mounted: &Path) -> Option<String> {
        let Place::Repository(file) = self.place(mounted)? else { return None };
        if self.state.file(&file).is_some() { Some(file) } else { source_of(&self.state, &file) }
    }
}

fn is_shared_settings(file: &str) -> bool {
    file.ends_with(".json") && path::file_name(file) != "package.json"
}

impl NodeFiles {
    fn workspace(&self) -> io::Result<&Workspace> {
        self.0.as_deref().ok_or(ErrorKind::NotFound.into())
    }
}

impl FileSystem for NodeFiles {
    fn new() -> Self {
        Self(None)
    }

    fn read(&self, place: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(place).map(String::into_bytes)
    }

    fn read_to_string(&self, place: &Path) -> io::Result<String> {
        let workspace = self.workspace()?;
        let text = match workspace.place(place) {
            Some(Place::Repository(file)) => workspace.state.read(&file).map(|text| text.to_string()),
            Some(Place::Installed(file)) if is_shared_settings(&file) => Some("{}".to_owned()),
            _ => None,
        };
        text.ok_or(ErrorKind::NotFound.into())
    }

    fn metadata(&self, place: &Path) -> io::Result<FileMetadata> {
        let workspace = self.workspace()?;
        let is_file = match workspace.place(place) {
            Some(Place::Repository(_)) if workspace.file_at(place).is_some() => true,
            Some(Place::Repository(folder)) if workspace.state.is_folder(&folder) => false,
            Some(Place::Repository(folder)) if OUTPUT_FOLDERS.contains(&path::file_name(&folder)) => false,
            Some(Place::Repository(_)) => return Err(ErrorKind::NotFound.into()),
            Some(Place::Installed(file)) => is_shared_settings(&file),
            None => false,
        };
        Ok(FileMetadata::new(is_file, !is_file, false))
    }

    fn symlink_metadata(&self, place: &Path) -> io::Result<FileMetadata> {
        self.metadata(place)
    }

    fn read_link(&self, _place: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, place: &Path) -> io::Result<PathBuf> {
        Ok(place.to_owned())
    }
}
