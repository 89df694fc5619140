//! A three-way merge of states, in memory.

use std::cell::LazyCell;
use std::sync::Arc;

use anyhow::Result;
use git2::{FileFavor, MergeFileInput, MergeFileOptions};

use crate::change::{ChangedFile, State, Version, renames};

type File = Option<Arc<Version>>;

/// What stands where both sides changed the same lines.
#[derive(Clone, Copy)]
pub enum Conflicts<'a> {
    KeepOld,
    TakeNew,
    /// Whichever comes closest to how they were really settled.
    Nearest(&'a State),
}

/// `onto`, changed as `from` was changed to make `to`.
pub fn carry(onto: &State, from: &State, to: &State, conflicts: Conflicts) -> Result<State> {
    let moves_in_onto = LazyCell::new(|| from.differences(onto).map(renames::follow).unwrap_or_default());
    let mut edits = Vec::new();
    for file in from.differences(to)? {
        let path = file.path();
        let moved = || moves_in_onto.iter().find(|other| other.old_path() == Some(path))?.after.clone();
        let old = onto.file(path).or_else(|| file.before.as_ref().and(file.after.as_ref()).and_then(|_| moved()));
        let path = old.as_ref().map_or(path, |old| &old.path).to_owned();
        edits.push((path.clone(), merge(&path, &file.before, old, &file.after, conflicts)));
    }
    for state in [onto, from, to] {
        state.ensure_all_read()?;
    }
    Ok(onto.with(edits))
}

fn merge(path: &str, base: &File, old: File, new: &File, conflicts: Conflicts) -> File {
    let same = |one: &File, other: &File| ChangedFile::new(one.clone(), other.clone()).is_none();
    if same(&old, base) || same(&old, new) {
        return new.clone();
    }
    let favouring = |favour| match (merge_lines(path, base, &old, new, favour), favour) {
        (Some(merged), _) => Some(merged),
        (None, FileFavor::Theirs) => new.clone(),
        (None, _) => old.clone(),
    };
    match conflicts {
        Conflicts::KeepOld => favouring(FileFavor::Ours),
        Conflicts::TakeNew => favouring(FileFavor::Theirs),
        Conflicts::Nearest(outcome) => {
            let candidates = [FileFavor::Ours, FileFavor::Theirs, FileFavor::Union].map(favouring);
            candidates.into_iter().min_by_key(|candidate| distance(candidate.clone(), outcome.file(path))).flatten()
        }
    }
}

/// `None` unless both sides are text.
fn merge_lines(path: &str, base: &File, old: &File, new: &File, favour: FileFavor) -> File {
    let (old, new) = (old.as_ref()?, new.as_ref()?);
    let base_text = match base {
        Some(base) => base.text()?,
        None => "",
    };
    let texts = [base_text, old.text()?, new.text()?];
    if texts.iter().any(|text| text.contains('\0')) {
        return None;
    }
    let [base_side, old_side, new_side] = texts.map(|text| {
        let mut side = MergeFileInput::new();
        side.content(text.as_bytes());
        side
    });
    let merged =
        git2::merge_file(&base_side, &old_side, &new_side, Some(MergeFileOptions::new().favor(favour))).ok()?;
    // Decoding drops a byte order mark and CRLF, so a side that won whole is kept as it is.
    let whole = [old, new].into_iter().zip(&texts[1..]).find(|(_, text)| text.as_bytes() == merged.content());
    let bytes = whole.and_then(|(side, _)| side.with_bytes(<[u8]>::to_vec));
    let mode = if base.as_ref().is_some_and(|base| base.mode == new.mode) { old.mode } else { new.mode };
    Some(Version::in_memory(path.to_owned(), mode, bytes.unwrap_or_else(|| merged.content().to_vec())))
}

fn distance(one: File, other: File) -> usize {
    let lines = |file: ChangedFile| file.hunks().iter().map(|hunk| hunk.before.len() + hunk.after.len()).sum::<usize>();
    ChangedFile::new(one, other).map_or(0, |file| 1 + lines(file))
}
