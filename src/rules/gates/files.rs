//! What gates need to know of the repository's other files.

use std::sync::Arc;

use super::Gates;
use crate::change::{State, path};
use crate::facts::settings::{Kind, NAMES};

pub fn inside<'a>(folder: &str, file: &'a str) -> &'a str {
    if folder.is_empty() { file } else { file.strip_prefix(folder).unwrap_or(file).trim_start_matches('/') }
}

fn collect(state: &State, folder: &str, root: &str, out: &mut Vec<String>) {
    for entry in state.list(folder) {
        if !entry.is_folder {
            out.push(entry.path);
        } else if !NAMES.is_beside_the_point(Kind::Any, inside(root, &entry.path)) {
            collect(state, &entry.path, root, out);
        }
    }
}

impl Gates<'_> {
    /// Whether the change deletes a folder or a file that this text names.
    pub fn names_something_deleted(&self, text: &str) -> bool {
        let words: Vec<&str> = text.split([' ', ':', '=', '/', ',', '"']).filter(|word| word.len() > 2).collect();
        let moved = self.change.files.iter().filter(|file| file.after.is_none() || file.old_path().is_some());
        moved.filter_map(|file| file.before.as_ref()).any(|old| {
            let is_named = |place: &str| words.contains(&path::file_name(place)) || words.contains(&path::stem(place));
            let is_telling = |place: &str| NAMES.kind(path::stem(place)).is_none() || place == old.path;
            let is_file_named = words.contains(&path::file_name(&old.path)) && !old.path.ends_with(".sh");
            is_file_named
                || path::ancestors(&old.path)
                    .any(|folder| is_named(folder) && is_telling(folder) && self.is_gone(folder))
        })
    }

    /// The files under a folder after the change, without entering what no check is about.
    pub fn files_under(&self, folder: &str) -> Arc<[String]> {
        self.listings.get(folder.to_owned(), || {
            let mut files = Vec::new();
            collect(&self.change.after, folder, folder, &mut files);
            files.into()
        })
    }

    /// Whether a package is left with no source or tests of those that it had.
    pub fn has_lost_all_code(&self, folder: &str) -> bool {
        let is_code =
            |file: &str| NAMES.is_in_source_folder(inside(folder, file)) || NAMES.is_among_tests(inside(folder, file));
        let mut deleted = self.change.files.iter().filter(|file| file.after.is_none()).map(|file| file.path());
        !folder.is_empty()
            && deleted.any(|file| path::is_within(file, folder) && is_code(file))
            && !self.files_under(folder).iter().any(|file| is_code(file))
    }

    /// Whether a folder that held files holds none now.
    pub fn is_gone(&self, folder: &str) -> bool {
        fn holds_file(state: &State, folder: &str) -> bool {
            state.list(folder).iter().any(|entry| !entry.is_folder || holds_file(state, &entry.path))
        }
        !folder.is_empty() && self.change.before.is_folder(folder) && !holds_file(&self.change.after, folder)
    }
}
