//! A state as a whole: its files written to a folder, and its identity.

mod fingerprint;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::{Mode, Repo, State, Version, path};

/// A folder that stands in for the working tree. Nothing is ever written through a link in it.
pub struct Replica {
    /// The working tree, unless the repository is bare.
    pub origin: Option<PathBuf>,
    pub root: PathBuf,
    shown: Option<State>,
}

impl Replica {
    /// `root` is an empty folder.
    pub fn new(repo: &Repo, root: PathBuf) -> Self {
        Self { origin: repo.work_dir().ok().map(normalise), root, shown: None }
    }

    /// Makes the folder hold `state`. After the first time, only the files that differ are written.
    pub fn show(&mut self, state: &State) -> Result<()> {
        let versions: Vec<Arc<Version>> = match self.shown.take() {
            None => state.walk("").iter().filter_map(|file| state.file(file)).collect(),
            Some(shown) => {
                let files = shown.differences(state)?;
                for version in files.iter().filter_map(|file| file.before.as_ref()) {
                    self.remove(&version.path)?;
                }
                files.into_iter().filter_map(|file| file.after).collect()
            }
        };
        let mut folders: BTreeMap<&str, Vec<&Version>> = BTreeMap::new();
        for version in &versions {
            folders.entry(path::folder(&version.path)).or_default().push(version);
        }
        let needed: BTreeSet<&str> = versions.iter().flat_map(|version| path::ancestors(&version.path)).collect();
        needed.into_iter().try_for_each(|folder| self.make_folder(folder))?;
        // Threads that create files in one folder only wait for each other.
        folders.par_iter().try_for_each(|(_, files)| files.iter().try_for_each(|version| self.write(version)))?;
        state.ensure_all_read()?;
        self.shown = Some(state.clone());
        Ok(())
    }

    /// Makes at `place` the link that has `target` in the working tree. If that leads into the tree, this one stays
    /// in the replica.
    pub fn link(&self, place: &Path, target: &Path) -> io::Result<()> {
        let destination = match &self.origin {
            Some(origin) => {
                let real = normalise(&origin.join(place).with_file_name("").join(target));
                real.strip_prefix(origin).map_or(real.clone(), |inside| self.root.join(inside))
            }
            None => target.to_owned(),
        };
        symlink(&destination, &self.root.join(place))
    }

    fn place(&self, file: &str) -> Result<PathBuf> {
        if !Path::new(file).components().all(|part| matches!(part, Component::Normal(_))) {
            bail!("`{file}` is not a path inside the repository");
        }
        Ok(self.root.join(file))
    }

    fn remove(&self, file: &str) -> Result<()> {
        let is_link = |folder: &str| self.root.join(folder).is_symlink();
        if path::ancestors(file).any(is_link) || fs::remove_file(self.place(file)?).is_err() {
            return Ok(());
        }
        // Git has no empty folders, and Python would take one for a package.
        for folder in path::ancestors(file).filter(|folder| !folder.is_empty()) {
            if fs::remove_dir(self.root.join(folder)).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn make_folder(&self, folder: &str) -> Result<()> {
        let place = self.place(folder)?;
        let made = match place.symlink_metadata() {
            Ok(found) if found.is_dir() => Ok(()),
            Ok(_) => fs::remove_file(&place).and_then(|()| fs::create_dir(&place)),
            Err(_) => fs::create_dir(&place),
        };
        made.with_context(|| format!("cannot make {}", place.display()))
    }

    fn write(&self, version: &Version) -> Result<()> {
        let place = self.place(&version.path)?;
        let create = |content: &mut dyn Read| match version.mode {
            Mode::Submodule => Ok(()),
            Mode::Symlink => {
                let mut target = Vec::new();
                content.read_to_end(&mut target)?;
                self.link(Path::new(&version.path), Path::new(&path::from_bytes(&target)))
            }
            _ => io::copy(content, &mut new_file(&place, version.mode)?).map(drop),
        };
        let attempt = || version.with_reader(create).unwrap_or(Ok(()));
        let written = match attempt() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place)).and_then(|()| attempt())
            }
            other => other,
        };
        written.with_context(|| format!("cannot write {}", place.display()))
    }
}

fn new_file(place: &Path, mode: Mode) -> io::Result<fs::File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if mode == Mode::Executable { 0o777 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = mode;
    options.write(true).create_new(true).open(place)
}

/// `path` with `.` and `..` resolved by name alone.
pub fn normalise(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
    }
    resolved
}

#[cfg(unix)]
pub fn symlink(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Few Windows accounts may make links, but any may copy a file or make a junction.
#[cfg(not(unix))]
pub fn symlink(target: &Path, place: &Path) -> io::Result<()> {
    if target.is_file() {
        return fs::copy(target, place).map(drop);
    }
    std::os::windows::fs::symlink_dir(target, place).or_else(|error| {
        let mut junction = std::process::Command::new("cmd");
        junction.env("UNHUSH_PLACE", normalise(place)).env("UNHUSH_TARGET", normalise(target));
        std::os::windows::process::CommandExt::raw_arg(
            &mut junction,
            r#"/d /c mklink /j "%UNHUSH_PLACE%" "%UNHUSH_TARGET%""#,
        );
        if junction.output()?.status.success() { Ok(()) } else { Err(error) }
    })
}
