//! Finds the files on disk that differ from the index, a folder at a time and in parallel.

use std::fs::DirEntry;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::ignore::{self, Earlier, Rules};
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
    let reader = Reader::new(repo, index.stamp.modified)?;
    let rules = Rules::outside_the_tree(repo, setting("core.ignoreCase"))?;
    let earlier = before.map(|before| Earlier::new(before, reader.root, rules.clone()));
    let walk = Walk { reader, earlier, is_sparse: setting("core.sparseCheckout") };
    let root = Folder { prefix: Vec::new(), entries: &index.entries, rules: Some(rules) };
    let mut found: Overlay = walk.folder(root)?.into_iter().collect();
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
    earlier: Option<Earlier<'a>>,
    is_sparse: bool,
}

struct Folder<'a> {
    /// Empty for the root, else ending in `/`.
    prefix: Vec<u8>,
    /// All that the index has under it.
    entries: &'a [Entry],
    /// `None` where the folder itself is ignored.
    rules: Option<Rules>,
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
    fn folder(&self, Folder { prefix, entries, rules }: Folder) -> Result<Differences> {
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
        let rules = rules.map(|rules| with_own_rules(rules, &prefix, &on_disk));

        let Tracked { files, mut folders, missing } = Tracked::claim(&mut on_disk, entries, &prefix, &place);
        let is_deleted = |entry: &&Entry| entry.mode.is_some() && !(self.is_sparse && entry.skip_worktree);
        let deleted = missing.into_iter().flatten().filter(is_deleted);
        let mut found: Differences = deleted.map(|entry| (path::from_bytes(&entry.path), None)).collect();

        let is_ignored =
            |file: &str| rules.as_ref().is_none_or(|rules| rules.ignore(file, false)) && self.may_ignore(file, false);
        let mut untracked: Vec<(DirEntry, Vec<u8>)> = Vec::new();
        for (name, item) in on_disk {
            let file = [&prefix[..], &name].concat();
            // A state that later ones are measured from must hold all of its rules.
            let is_kept_rule_file = self.earlier.is_none() && name == ignore::FILE_NAME.as_bytes();
            if is_folder(&item) {
                folders.push((file, &[]));
            } else if is_kept_rule_file || !is_ignored(&path::from_bytes(&file)) {
                untracked.push((item, file));
            }
        }
        let tracked = files.par_iter().with_min_len(256).map(|(item, entry)| self.file(&entry.path, item, Some(entry)));
        let added = untracked.par_iter().with_min_len(32).map(|(item, file)| self.file(file, item, None));
        found.extend(tracked.chain(added).filter_map(Result::transpose).collect::<Result<Differences>>()?);
        // The entries keep their folder open.
        drop((files, untracked));

        let below = folders.into_par_iter().map(|(mut prefix, entries)| {
            let name = path::from_bytes(&prefix);
            let rules = rules.clone().filter(|rules| !rules.ignore(&name, true));
            prefix.push(b'/');
            let is_skipped = entries.is_empty() && rules.is_none() && self.may_ignore(&name, true);
            if is_skipped { Ok(Vec::new()) } else { self.folder(Folder { prefix, entries, rules }) }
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

    /// Whether a path that the rules on disk ignore is left out.
    fn may_ignore(&self, file: &str, is_folder: bool) -> bool {
        self.earlier.as_ref().is_none_or(|earlier| earlier.allow_ignoring(file, is_folder))
    }
}

/// `rules`, and those of the folder's own ignore file.
fn with_own_rules(rules: Rules, prefix: &[u8], on_disk: &Listing) -> Rules {
    let rule_file =
        on_disk.get(ignore::FILE_NAME.as_bytes()).filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()));
    match rule_file.and_then(|item| std::fs::read(item.path()).ok()) {
        Some(bytes) => rules.with(path::from_bytes(prefix).len(), &decode(&bytes)),
        None => rules,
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
