//! The identity of a state.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use git2::{ObjectType, Oid, Tree};

use crate::change::file::Content;
use crate::change::{Mode, Repo, State, Version, path};

const FOLDER_MODE: i32 = 0o40_000;

impl State {
    /// Names the content of every file. Committing or staging does not change it, and nothing is written.
    ///
    /// A huge file that git does not hold yet is named by its size and times instead, so it is never loaded.
    pub fn fingerprint(&self) -> Result<String> {
        let edited = self.overlay.keys().flat_map(|file| path::ancestors(file)).collect();
        let root = self.folder_id("", self.tree()?, &edited)?;
        let mut fingerprint = root.map_or(String::new(), |id| id.to_string());
        // A tree names only a submodule's commit, and the files in it may be edited.
        for folder in self.submodule_paths() {
            let folder = self.repo().work_dir()?.join(folder);
            if folder.join(".git").exists() {
                fingerprint = format!("{fingerprint} {}", Repo::discover(&folder)?.working_tree()?.fingerprint()?);
            }
        }
        Ok(fingerprint)
    }

    fn submodule_paths(&self) -> Vec<String> {
        let listed = self.file(".gitmodules").and_then(|_| self.repo().git().ok()?.submodules().ok());
        listed.iter().flatten().map(|module| path::from_bytes(module.path().as_os_str().as_encoded_bytes())).collect()
    }

    /// The id that git would give `folder`, whose committed form is `tree`. `None` if it is empty.
    fn folder_id(&self, folder: &str, tree: Option<Tree>, edited: &BTreeSet<&str>) -> Result<Option<Oid>> {
        if !edited.contains(folder) {
            return Ok(tree.map(|tree| tree.id()));
        }
        let git = self.repo().git()?;
        // Git sorts a folder as if its name ended in a slash.
        let mut entries: BTreeMap<String, (i32, Oid)> = BTreeMap::new();
        for entry in tree.iter().flat_map(Tree::iter) {
            let slash = if entry.filemode() == FOLDER_MODE { "/" } else { "" };
            entries.insert(path::from_bytes(entry.name_bytes()) + slash, (entry.filemode(), entry.id()));
        }
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let mut below = BTreeSet::new();
        for (file, version) in self.overlay.range(prefix.clone()..).take_while(|(file, _)| file.starts_with(&prefix)) {
            let name = &file[prefix.len()..];
            match (name.split_once('/'), version) {
                (Some((child, _)), _) => drop(below.insert(child)),
                (None, Some(version)) => drop(entries.insert(name.to_owned(), self.tree_entry(version)?)),
                (None, None) => drop(entries.remove(name)),
            }
        }
        for child in below {
            let key = format!("{child}/");
            let committed = entries.remove(&key).map(|(_, id)| git.find_tree(id)).transpose()?;
            let id = self.folder_id(&format!("{prefix}{child}"), committed, edited)?;
            entries.extend(id.map(|id| (key, (FOLDER_MODE, id))));
        }
        let mut object = Vec::new();
        for (name, (mode, id)) in &entries {
            object.extend_from_slice(format!("{mode:o} {}\0", name.trim_end_matches('/')).as_bytes());
            object.extend_from_slice(id.as_bytes());
        }
        let id = Oid::hash_object_ext(ObjectType::Tree, &object, git.object_format())?;
        Ok((!entries.is_empty()).then_some(id))
    }

    fn tree_entry(&self, version: &Version) -> Result<(i32, Oid)> {
        let mode = match version.mode {
            Mode::File => 0o100_644,
            Mode::Executable => 0o100_755,
            Mode::Symlink => 0o120_000,
            Mode::Submodule => 0o160_000,
        };
        if let Content::Stored(id, _) = &version.content {
            return Ok((mode, *id));
        }
        let format = self.repo().git()?.object_format();
        let hash = |bytes: &[u8]| Oid::hash_object_ext(ObjectType::Blob, bytes, format);
        let hashed = match version.is_huge() {
            true => Some(hash(&version.quick_digest().to_le_bytes())),
            false => version.with_bytes(hash),
        };
        Ok((mode, hashed.ok_or_else(|| anyhow::anyhow!("cannot read `{}`", version.path))??))
    }
}
