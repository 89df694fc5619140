//! Finds the files on disk that differ from the index, a folder at a time and in parallel.

use std::fs::DirEntry;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::ignore::{self, Rules};
use super::index::{Child, Entry, Index, children};
use super::read::{Found, Reader};
use crate::change::state::Overlay;
use crate::change::{Mode, Repo, State, Version, decode, path};

/// A path and what is there. `None` is a deleted file.
type Difference = (String, Option<Arc<Version>>);
type Differences = Vec<Difference>;

pub fn unstaged(repo: &Repo, index: &Index, before: Option<&State>) -> Result<Overlay> {
    let config = repo.git()?.config()?;
    let setting = |name| config.get_bool(name).unwrap_or(false);
    let walk =
        Walk { reader: Reader::new(repo, index.stamp.modified)?, before, is_sparse: setting("core.sparseCheckout") };
    let rules = Rules::outside_the_tree(repo, setting("core.ignoreCase"))?;
    let ignored = Ignored { now: Some(rules.clone()), before: before.map(|_| rules) };
    let mut found: Overlay =
        walk.folder(Folder { prefix: Vec::new(), entries: &index.entries, ignored })?.into_iter().collect();
    // A file that the earlier state holds is not deleted by being ignored.
    for (file, _) in before.iter().flat_map(|before| before.overlay.iter()).filter(|(_, version)| version.is_some()) {
        let is_tracked = || index.entries.binary_search_by(|entry| (*entry.path).cmp(file.as_bytes())).is_ok();
        if !found.contains_key(file)
            && !is_tracked()
            && let Ok(metadata) = walk.reader.root.join(file).symlink_metadata()
        {
            found.extend(difference(file.as_bytes(), walk.reader.read(file.as_bytes(), &metadata, None)));
        }
    }
    Ok(found)
}

struct Walk<'a> {
    reader: Reader<'a>,
    before: Option<&'a State>,
    is_sparse: bool,
}

struct Folder<'a> {
    /// Empty for the root, else ending in `/`.
    prefix: Vec<u8>,
    /// All that the index has under it.
    entries: &'a [Entry],
    ignored: Ignored,
}

/// The ignore rules in a folder, as they are now and as they were. `None` ignores everything.
struct Ignored {
    now: Option<Rules>,
    before: Option<Rules>,
}

impl Ignored {
    fn file(&self, file: &str) -> bool {
        [&self.now, &self.before].into_iter().flatten().all(|rules| rules.ignore(file, false))
    }

    fn under(&self, folder: &str, root: &Path) -> Self {
        let [now, before] = [&self.now, &self.before].map(|all| all.clone().filter(|all| !all.ignore(folder, true)));
        let before = before.filter(|_| now.is_some() || !ignore::is_tool_folder(&root.join(folder)));
        Self { now, before }
    }

    fn everything(&self) -> bool {
        self.now.is_none() && self.before.is_none()
    }
}

/// What a folder lists, by name.
type Listing = FxHashMap<Vec<u8>, DirEntry>;

/// The index's names in one folder, by what stands in their place on disk.
#[derive(Default)]
struct Tracked<'a> {
    files: Vec<(DirEntry, &'a Entry)>,
    folders: Vec<(Vec<u8>, &'a [Entry])>,
    missing: Vec<&'a [Entry]>,
}

impl<'a> Tracked<'a> {
    /// Leaves in `on_disk` what is untracked.
    fn claim(on_disk: &mut Listing, entries: &'a [Entry], prefix: &[u8], place: &Path) -> Self {
        let mut tracked = Self::default();
        for (name, child) in children(entries, prefix.len()) {
            let listed = on_disk.remove_entry(name).or_else(|| on_disk.remove_entry(&other_spelling(place, name)?));
            match (child, listed) {
                (Child::Folder(under), Some((_, item))) if is_folder(&item) => {
                    tracked.folders.push(([prefix, name].concat(), under));
                }
                (Child::File(entry), Some((_, item))) if !is_folder(&item) || entry.mode == Some(Mode::Submodule) => {
                    tracked.files.push((item, entry));
                }
                (child, other_kind) => {
                    on_disk.extend(other_kind);
                    tracked.missing.push(match child {
                        Child::File(entry) => std::slice::from_ref(entry),
                        Child::Folder(under) => under,
                    });
                }
            }
        }
        tracked
    }
}

impl Walk<'_> {
    fn folder(&self, Folder { prefix, entries, mut ignored }: Folder) -> Result<Differences> {
        let place = self.reader.root.join(path::to_native(&prefix));
        let listing = match std::fs::read_dir(&place).and_then(Iterator::collect::<std::io::Result<Vec<DirEntry>>>) {
            // Git could not add these files either.
            Err(_) if entries.is_empty() && !prefix.is_empty() => return Ok(Vec::new()),
            listing => listing.with_context(|| format!("cannot list {}", place.display()))?,
        };
        let mut on_disk: Listing =
            listing.into_iter().map(|item| (item.file_name().into_encoded_bytes(), item)).collect();
        let is_another_repository = on_disk.remove(&b".git"[..]).is_some() && !prefix.is_empty();
        if is_another_repository && entries.is_empty() {
            return Ok(Vec::new());
        }
        self.add_rules(&mut ignored, &prefix, &place, on_disk.get(ignore::FILE_NAME.as_bytes()));

        let Tracked { files, mut folders, missing } = Tracked::claim(&mut on_disk, entries, &prefix, &place);
        let is_deleted = |entry: &&Entry| entry.mode.is_some() && !(self.is_sparse && entry.skip_worktree);
        let deleted = missing.into_iter().flatten().filter(is_deleted);
        let mut found: Differences = deleted.map(|entry| (path::from_bytes(&entry.path), None)).collect();

        let mut untracked: Vec<(DirEntry, Vec<u8>)> = Vec::new();
        for (name, item) in on_disk {
            let file = [&prefix[..], &name].concat();
            // A state that later ones are measured from must hold all of its rules.
            let is_kept_rule_file = self.before.is_none() && name == ignore::FILE_NAME.as_bytes();
            if is_folder(&item) {
                folders.push((file, &[]));
            } else if is_kept_rule_file || !ignored.file(&path::from_bytes(&file)) {
                untracked.push((item, file));
            }
        }
        let tracked = files.par_iter().with_min_len(256).map(|(item, entry)| self.file(&entry.path, item, Some(entry)));
        let added = untracked.par_iter().with_min_len(32).map(|(item, file)| self.file(file, item, None));
        found.extend(tracked.chain(added).filter_map(Result::transpose).collect::<Result<Differences>>()?);
        // The entries keep their folder open.
        drop((files, untracked));

        let below = folders.into_par_iter().map(|(mut prefix, entries)| {
            let ignored = ignored.under(&path::from_bytes(&prefix), self.reader.root);
            prefix.push(b'/');
            let is_skipped = entries.is_empty() && ignored.everything();
            if is_skipped { Ok(Vec::new()) } else { self.folder(Folder { prefix, entries, ignored }) }
        });
        found.extend(below.collect::<Result<Vec<Differences>>>()?.into_iter().flatten());
        Ok(found)
    }

    fn file(&self, file: &[u8], item: &DirEntry, entry: Option<&Entry>) -> Result<Option<Difference>> {
        let found = match item.metadata() {
            Ok(metadata) => self.reader.read(file, &metadata, entry),
            Err(error) if error.kind() == ErrorKind::NotFound => Found::Gone,
            Err(error) => return Err(error).with_context(|| format!("cannot read {}", item.path().display())),
        };
        Ok(difference(file, found))
    }

    fn add_rules(&self, ignored: &mut Ignored, prefix: &[u8], place: &Path, rule_file: Option<&DirEntry>) {
        let rule_file = rule_file.filter(|item| item.file_type().is_ok_and(|kind| kind.is_file()));
        // Reading the earlier rules of every folder would cost a whole tree, so deleted ones are passed over.
        let Some(bytes) = rule_file.and_then(|item| std::fs::read(item.path()).ok()) else { return };
        let (prefix, text) = (path::from_bytes(prefix), decode(&bytes));
        let name = format!("{prefix}{}", ignore::FILE_NAME);
        ignored.now = ignored.now.take().map(|rules| rules.with(prefix.len(), &text));
        let earlier = match self.before.and_then(|before| before.read(&name)) {
            Some(earlier) => earlier,
            // A tool's folder often ignores itself, with a file that is never committed.
            None if !prefix.is_empty() && place.ancestors().take(2).any(|folder| self.is_tool_folder(folder)) => {
                text.into()
            }
            None => return,
        };
        ignored.before = ignored.before.take().map(|rules| rules.with(prefix.len(), &earlier));
    }

    fn is_tool_folder(&self, folder: &Path) -> bool {
        folder != self.reader.root && ignore::is_tool_folder(folder)
    }
}

fn is_folder(item: &DirEntry) -> bool {
    item.file_type().is_ok_and(|kind| kind.is_dir())
}

fn difference(file: &[u8], found: Found) -> Option<Difference> {
    match found {
        Found::Same => None,
        Found::Gone => Some((path::from_bytes(file), None)),
        Found::Other(version) => Some((version.path.clone(), Some(version))),
    }
}

/// The name under which a file system that folds case or accents lists `name`.
fn other_spelling(folder: &Path, name: &[u8]) -> Option<Vec<u8>> {
    let file = folder.join(path::to_native(name));
    file.symlink_metadata().ok()?;
    Some(file.canonicalize().ok()?.file_name()?.as_encoded_bytes().to_vec())
}
