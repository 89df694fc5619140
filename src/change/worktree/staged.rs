//! Compares the index with `HEAD`, passing over each folder whose tree is known to be the same.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::index::{Child, Entry, Index, Stage, children};
use crate::change::state::Overlay;
use crate::change::{State, path};

pub fn state(head: &State, index: &Index) -> Result<State> {
    let mut overlay = Overlay::new();
    compare(head, index, b"", &index.entries, &mut overlay);
    head.ensure_all_read()?;
    Ok(head.with(overlay))
}

fn compare(head: &State, index: &Index, prefix: &[u8], entries: &[Entry], overlay: &mut Overlay) {
    let folder = path::from_bytes(prefix.strip_suffix(b"/").unwrap_or(prefix));
    let is_closed = entries.first().is_some_and(|entry| entry.mode.is_none() && *entry.path == *prefix);
    if is_closed || index.trees.get(prefix).is_some_and(|id| head.tree_at(&folder) == Some(*id)) {
        return;
    }
    let mut seen: FxHashSet<(String, bool)> = FxHashSet::default();
    for (name, child) in children(entries, prefix.len()) {
        let file = path::from_bytes(&[prefix, name].concat());
        match child {
            Child::Folder(under) => compare(head, index, &[prefix, name, b"/"].concat(), under, overlay),
            Child::File(entry) if entry.stage == Stage::Announced => continue,
            Child::File(entry) => {
                let is_committed = || {
                    let committed = head.file(&file);
                    committed.is_some_and(|old| old.id() == Some(entry.id) && Some(old.mode) == entry.mode)
                };
                if entry.stage == Stage::Ready && !is_committed() {
                    overlay.insert(file.clone(), entry.mode.map(|mode| head.stored(file.clone(), mode, entry.id)));
                }
            }
        }
        seen.insert((file, matches!(child, Child::Folder(_))));
    }
    for gone in head.list(&folder).into_iter().filter(|old| !seen.contains(&(old.path.clone(), old.is_folder))) {
        for file in if gone.is_folder { head.walk(&gone.path) } else { vec![gone.path] } {
            overlay.insert(file, None);
        }
    }
}
