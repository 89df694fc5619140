//! A copy of the repository in the temporary folder, with the dependencies that are already installed.

mod ignored;
mod installed;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::table::TABLE;
use crate::change::export::{Replica, normalise};
use crate::change::{Change, State, path};
use crate::verify::group::Janitor;
use crate::verify::process::RUNNING_FOR;

pub use ignored::LeftOut;

const PREFIX: &str = "unhush-prove-";
const LOCK: &str = "lock";
const ADVICE: &str = "cannot make the scratch copy. Free some space, or set TMPDIR to another folder";

pub struct Scratch {
    replica: Replica,
    git_dir: PathBuf,
    python_roots: BTreeSet<String>,
    /// Known once a state has been shown.
    pub left_out: Option<LeftOut>,
    home: Home,
}

/// A temporary folder. Its lock tells other runs that it is in use.
struct Home {
    folder: PathBuf,
    lock: Option<File>,
    _janitor: Option<Janitor>,
}

impl Scratch {
    pub fn new(change: &Change) -> Result<Self> {
        let repo = change.after.repo();
        let home = Home::new().context(ADVICE)?;
        // Some tools go by the name of the project's folder.
        let name =
            repo.work_dir().ok().and_then(Path::file_name).filter(|name| !name.as_encoded_bytes().starts_with(b"."));
        let root = home.folder.join("tree").join(name.unwrap_or("project".as_ref()));
        fs::create_dir_all(&root).and_then(|()| fs::create_dir(home.folder.join("tmp"))).context(ADVICE)?;
        let (git_dir, python_roots) = (repo.git_dir().to_owned(), python_roots(change));
        Ok(Self { replica: Replica::new(repo, root), git_dir, python_roots, left_out: None, home })
    }

    pub fn root(&self) -> &Path {
        &self.replica.root
    }

    pub fn report_file(&self) -> PathBuf {
        self.home.folder.join("report")
    }

    pub fn show(&mut self, state: &State) -> Result<()> {
        self.replica.show(state).context(ADVICE)?;
        if self.left_out.is_none() {
            self.left_out = Some(ignored::bring(&self.replica, state).context(ADVICE)?);
        }
        Ok(())
    }

    /// Copies in the build output that `is_current`. Returns whether there was any.
    pub fn bring_build_output(&mut self, is_current: impl Fn(&str) -> bool) -> Result<bool> {
        let Some(left_out) = &mut self.left_out else { return Ok(false) };
        let current: Vec<String> = left_out.built.extract_if(.., |folder| is_current(folder)).collect();
        for folder in &current {
            ignored::copy(&self.replica, Path::new(folder)).context(ADVICE)?;
        }
        Ok(!current.is_empty())
    }

    /// Points a command that runs in `folder` at this copy, and away from the working tree.
    pub fn confine(&self, command: &mut Command, folder: &str) {
        let inside = std::iter::once(folder).chain(path::ancestors(folder)).map(|folder| self.root().join(folder));
        let environments: &[&str] =
            if std::env::var_os("VIRTUAL_ENV").is_some() { &[] } else { &[".venv/bin", ".venv/Scripts"] };
        let programs =
            inside.flat_map(|folder| ["node_modules/.bin"].iter().chain(environments).map(move |it| folder.join(it)));
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        command.env("PATH", search_path(programs.filter(|it| it.is_dir()).chain(std::env::split_paths(&inherited))));
        // An editable install leads to the working tree; these come before it.
        let python = self.python_roots.iter().map(|folder| self.root().join(folder));
        for (variable, first) in [("PYTHONPATH", python.collect()), ("NODE_PATH", Vec::new())] {
            let inherited = std::env::var_os(variable);
            let moved = inherited.iter().flat_map(std::env::split_paths).map(|folder| self.counterpart(folder));
            let folders = search_path(first.into_iter().chain(moved));
            if !folders.is_empty() {
                command.env(variable, folders);
            }
        }
        command.envs(&TABLE.scratch.environment).env_remove("FORCE_COLOR");
        command.env("TMPDIR", self.home.folder.join("tmp")).env("PWD", normalise(&self.root().join(folder)));
        command.env("CARGO_TARGET_DIR", self.cargo_target()).env(RUNNING_FOR, &self.git_dir);
    }

    /// Kept between runs so that dependencies compile once. In the user's own, Cargo would take our builds for theirs.
    pub fn cargo_target(&self) -> PathBuf {
        self.git_dir.join("unhush").join("cargo")
    }

    /// `text` with the scratch folder's name taken out of its paths.
    pub fn relative(&self, text: &str) -> String {
        let root = format!("{}{}", self.root().display(), std::path::MAIN_SEPARATOR);
        text.replace(&format!("file://{root}"), "").replace(&root, "")
    }

    fn counterpart(&self, folder: PathBuf) -> PathBuf {
        let inside = self.replica.origin.as_ref().and_then(|origin| folder.strip_prefix(origin).ok());
        inside.map_or(folder.clone(), |inside| self.root().join(inside))
    }
}

fn search_path(folders: impl Iterator<Item = PathBuf>) -> OsString {
    std::env::join_paths(folders).unwrap_or_default()
}

/// The folders that Python imports the changed files from.
fn python_roots(change: &Change) -> BTreeSet<String> {
    let has = |folder: &str, name: &str| {
        [&change.before, &change.after].iter().any(|state| state.file(&path::join(folder, name)).is_some())
    };
    let mut roots = BTreeSet::new();
    for file in change.files.iter().map(|file| file.path()).filter(|file| path::extension(file) == "py") {
        let is_project = |folder: &&str| ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|it| has(folder, it));
        if let Some(project) = path::ancestors(file).find(is_project) {
            let source = path::join(project, "src");
            roots.extend((change.after.is_folder(&source) && !has(&source, "__init__.py")).then_some(source));
            roots.insert(project.to_owned());
        }
        let package = path::ancestors(file).filter(|folder| has(folder, "__init__.py")).last();
        roots.extend(package.map(|package| path::folder(package).to_owned()));
    }
    roots
}

impl Home {
    fn new() -> std::io::Result<Self> {
        let temporary = std::env::temp_dir();
        // Runners report real paths, and on macOS the temporary folder is behind a link.
        let temporary = if cfg!(unix) { temporary.canonicalize()? } else { normalise(&temporary) };
        sweep(&temporary);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(&temporary)?.keep();
        let mut home = Self { _janitor: Janitor::of(&folder).ok(), lock: None, folder };
        // The lock gets its name only once it is held, so no other run can take the folder for a leftover.
        let draft = home.folder.join("lock.new");
        home.lock.insert(File::create(&draft)?).lock()?;
        fs::rename(draft, home.folder.join(LOCK))?;
        Ok(home)
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let below = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_real = |folder: &PathBuf| !folder.is_symlink();
        let tops = below(self.folder.join("tree")).filter(is_real).flat_map(below).filter(is_real);
        let parts: Vec<PathBuf> = tops.flat_map(below).collect();
        parts.par_iter().for_each(|part| drop(fs::remove_dir_all(part)));
        self.lock = None;
        remove(&self.folder);
    }
}

/// Removes the folders of runs that died.
fn sweep(temporary: &Path) {
    let entries = fs::read_dir(temporary).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let abandoned = match File::open(entry.path().join(LOCK)) {
            Ok(lock) => lock.try_lock().is_ok(),
            Err(_) => age().is_some_and(|age| age > Duration::from_secs(60)),
        };
        if abandoned && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove(&entry.path());
        }
    }
}

fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() && cfg!(unix) {
        // A test may leave a folder that cannot be written to.
        let _ = Command::new("chmod").args(["-R", "u+rwx"]).arg(folder).output();
        let _ = fs::remove_dir_all(folder);
    }
}
