//! Which files hold settings.

use std::sync::LazyLock;

use crate::change::{ChangedFile, Side, path};
use crate::facts::words;

/// A line of `rules/gates/files.txt`.
#[derive(Debug)]
pub struct FileKind {
    glob: &'static str,
    /// How the names that it matches can start and end, which rules out most paths at no cost.
    start: &'static str,
    endings: Vec<String>,
    pub(super) format: &'static str,
    pub(super) readers: Vec<&'static str>,
}

static KINDS: LazyLock<Vec<FileKind>> = LazyLock::new(|| {
    let kind = |line: &'static str| {
        let mut words = line.split_whitespace();
        let glob = words.next().filter(|word| !word.starts_with('#'))?;
        let start = glob.split(['*', '{', '[']).next()?;
        Some(FileKind { glob, start, endings: endings(glob), format: words.next()?, readers: words.collect() })
    };
    include_str!("../../../rules/gates/files.txt").lines().filter_map(kind).collect()
});

/// The plain text at the end of a glob, for each choice in its last braces.
fn endings(glob: &str) -> Vec<String> {
    let plain_end = |text: &str| text.rsplit(['*', '}', ']']).next().unwrap_or("").trim_start_matches('/').to_owned();
    let Some((head, choices)) = glob.strip_suffix('}').and_then(|glob| glob.rsplit_once('{')) else {
        return vec![plain_end(glob)];
    };
    choices.split(',').map(|choice| plain_end(&format!("{head}{choice}"))).collect()
}

pub fn kind_of(file: &str) -> Option<&'static FileKind> {
    let name = path::file_name(file);
    KINDS.iter().find(|kind| {
        let subject = if kind.glob.contains('/') { file } else { name };
        (kind.start.is_empty() || words::starts(subject, kind.start))
            && kind.endings.iter().any(|ending| subject.ends_with(ending))
            && fast_glob::glob_match(kind.glob, subject)
    })
}

impl FileKind {
    /// Whether several tools keep their settings in it, as in a manifest.
    pub fn is_shared(&self) -> bool {
        self.readers.contains(&"+shared")
    }

    /// Whether the file applies only where a command names it.
    pub fn is_variant(&self) -> bool {
        self.readers.contains(&"+variant")
    }
}

/// Whether every changed line pins a version, as in a release or a dependency update.
pub fn only_versions_changed(file: &ChangedFile) -> bool {
    let pins_version = |line: &str| {
        let Some((_, value)) = line.split_once("\": \"").or_else(|| line.split_once("version = \"")) else {
            return line.trim_start_matches([' ', '-']).starts_with("uses: actions/");
        };
        let value = value.trim_end_matches([',', '"']).trim_start_matches(['^', '~']);
        let value = value.strip_prefix("pnpm@").unwrap_or(value);
        value.starts_with(|first: char| first.is_ascii_digit()) && value.contains('.') && !value.contains([' ', '"'])
    };
    let is_edited = file.old_path().is_none() && file.before.is_some() && file.after.is_some();
    is_edited
        && !file.hunks().is_empty()
        && [Side::Before, Side::After].iter().all(|side| file.changed_lines(*side).all(|(_, line)| pins_version(line)))
}
