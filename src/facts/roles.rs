//! What each file is: test, source, snapshot or generated.

use std::sync::{Arc, LazyLock, RwLock};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::pack::{self, Names, Pattern};
use crate::change::{Change, Side, path};
use crate::config::{Config, any_match};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tests, their helpers and their data.
    Test,
    Snapshot,
    /// A tool's configuration, written as code.
    Tooling,
    Source,
    /// Generated or vendored.
    Generated,
    /// Anything that is not code in a known language.
    Other,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tables {
    test_folders: Names,
    collected: Names,
    collected_prefixes: Vec<(String, String)>,
    collected_folders: Names,
    collected_endings: Names,
    uncollected_folders: Names,
    code_endings: Names,
    test_support: Names,
    snapshot_folders: Names,
    snapshots: Names,
    test_snapshots: Names,
    pending_snapshots: Names,
    tooling: Names,
    generated_folders: Names,
    generated: Names,
    generated_header: Pattern,
    prose: Names,
    prose_folders: Names,
    opaque: Names,
    other_languages: Names,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| pack::load(include_str!("../../rules/files.toml")));

/// A header that calls a file generated stands within this many bytes.
const HEADER_BYTES: usize = 400;
/// A file whose lines are this long on average is minified.
const MINIFIED_LINE_BYTES: usize = 1000;

/// A pattern of one `.gitattributes`, and whether it sets or unsets a linguist attribute.
type Attributes = Vec<(String, bool)>;

pub struct Roles<'c> {
    change: &'c Change,
    config: &'c Config,
    attributes: RwLock<FxHashMap<String, Arc<Attributes>>>,
    known: RwLock<FxHashMap<String, Role>>,
}

fn in_folder(file: &str, folders: &Names) -> bool {
    path::folder(file).split('/').any(|folder| folders.has(folder))
}

fn has_test_name(file: &str) -> bool {
    let name = path::file_name(file);
    let has_prefix = |(prefix, ending): &(String, String)| {
        !prefix.is_empty() && name.starts_with(prefix) && path::extension(file) == ending
    };
    TABLES.collected.has(name) || TABLES.collected_prefixes.iter().any(has_prefix)
}

/// Whether runners collect a file by its name.
pub fn is_collected(file: &str) -> bool {
    let is_any_name = |(prefix, ending): &(String, String)| prefix.is_empty() && path::extension(file) == ending;
    let by_folder = TABLES.collected_prefixes.iter().any(is_any_name) && path::file_name(path::folder(file)) == "tests";
    (has_test_name(file) || by_folder)
        && TABLES.code_endings.has(path::extension(file))
        && !in_folder(file, &TABLES.uncollected_folders)
}

/// Whether some runner would collect the tests in a file, by its name or its folder.
pub fn can_hold_tests(file: &str) -> bool {
    let ending = path::extension(file);
    is_collected(file)
        || TABLES.collected_prefixes.iter().any(|(prefix, any)| prefix.is_empty() && any == ending)
        || (TABLES.collected_endings.has(ending)
            && in_folder(file, &TABLES.collected_folders)
            && depth_in_data(file).is_none())
}

/// How many folders lie between a file and the folder of test data that it is in. `None` for one that runners collect.
pub fn depth_in_data(file: &str) -> Option<usize> {
    let is_data = |folder: &str| ["fixtures", "__fixtures__", "testdata"].contains(&folder);
    let by_name = path::file_name(file).contains(".fixture.").then_some(0);
    let depth = path::folder(file).rsplit('/').position(is_data).or(by_name)?;
    (!is_collected(file)).then_some(depth)
}

pub fn is_test_folder(name: &str) -> bool {
    TABLES.collected_folders.has(name)
}

/// Whether a file cannot change what a test sees.
pub fn is_prose(file: &str) -> bool {
    TABLES.prose.has(path::file_name(file)) || in_folder(file, &TABLES.prose_folders)
}

/// Whether a file is a lock file or binary.
pub fn is_opaque(file: &str) -> bool {
    TABLES.opaque.has(path::file_name(file)) && pack::grammar_of(file).is_none()
}

/// Whether a file is code in a language that has no pack.
pub fn is_other_language(file: &str) -> bool {
    TABLES.other_languages.has(path::extension(file))
}

impl<'c> Roles<'c> {
    pub fn new(change: &'c Change, config: &'c Config) -> Self {
        Self { change, config, attributes: RwLock::default(), known: RwLock::default() }
    }

    pub fn of(&self, file: &str) -> Role {
        remembered(&self.known, file, || self.by_path(file))
    }

    fn by_path(&self, file: &str) -> Role {
        let name = path::file_name(file);
        let is_test = self.is_named_test(file)
            || has_test_name(file)
            || TABLES.test_support.has(name)
            || in_folder(file, &TABLES.test_folders);
        let is_snapshot = TABLES.snapshots.has(name)
            || (in_folder(file, &TABLES.snapshot_folders)
                && !is_collected(file)
                && (is_test || pack::grammar_of(file).is_none()))
            || (is_test && TABLES.test_snapshots.has(name));
        match () {
            _ if in_folder(file, &TABLES.generated_folders) => Role::Generated,
            // Teams mark snapshots as generated to fold them in review.
            _ if is_snapshot && !TABLES.pending_snapshots.has(name) && !self.is_configured_generated(file) => {
                Role::Snapshot
            }
            _ if TABLES.generated.has(name) && !is_collected(file)
                || self.is_configured_generated(file)
                || self.is_attributed(file) =>
            {
                Role::Generated
            }
            _ if is_test => Role::Test,
            _ if pack::grammar_of(file).is_none() => Role::Other,
            _ if TABLES.tooling.has(name) => Role::Tooling,
            _ => Role::Source,
        }
    }

    /// Whether the configuration calls it a test file.
    pub fn is_named_test(&self, file: &str) -> bool {
        any_match(&self.config.files.tests, file)
    }

    fn is_configured_generated(&self, file: &str) -> bool {
        any_match(&self.config.files.generated, file) || any_match(&self.config.files.vendored, file)
    }

    /// Whether a file's own text, before the change, shows that a tool wrote it.
    pub fn was_written_by_tool(text: &str) -> bool {
        let header = &text[..text.floor_char_boundary(HEADER_BYTES)];
        let lines = || memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
        // One long line of data does not make ordinary code minified.
        let is_dense_code =
            || memchr::memchr_iter(b'(', text.as_bytes()).count() > (text.len() / 200).max(20 * lines());
        TABLES.generated_header.matches(header)
            || (text.len() > 5 * MINIFIED_LINE_BYTES && text.len() / lines() > MINIFIED_LINE_BYTES && is_dense_code())
    }

    /// `linguist-generated` or `linguist-vendored`, as set before the change.
    fn is_attributed(&self, file: &str) -> bool {
        let setting = path::ancestors(file).find_map(|folder| {
            let relative = file[folder.len()..].trim_start_matches('/');
            let applies = |pattern: &str| match pattern.contains('/') {
                true => fast_glob::glob_match(pattern.trim_start_matches('/'), relative),
                false => fast_glob::glob_match(pattern, path::file_name(file)),
            };
            remembered(&self.attributes, folder, || self.read_attributes(folder))
                .iter()
                .rev()
                .find(|(pattern, _)| applies(pattern))
                .map(|(_, is_set)| *is_set)
        });
        setting == Some(true)
    }

    fn read_attributes(&self, folder: &str) -> Arc<Attributes> {
        let text = self.change.read(Side::Before, &path::join(folder, ".gitattributes")).unwrap_or_default();
        let entry = |line: &str| {
            let mut fields = line.split_whitespace();
            let pattern = fields.next().filter(|pattern| !pattern.starts_with(['#', '!']))?;
            let attribute =
                fields.rfind(|field| field.contains("linguist-generated") || field.contains("linguist-vendored"))?;
            Some((pattern.to_owned(), !attribute.starts_with(['-', '!']) && !attribute.ends_with("=false")))
        };
        Arc::new(text.lines().filter_map(entry).collect())
    }
}

/// Unlike a `Memo`, it neither copies the key nor takes the lock alone when the value is known.
fn remembered<V: Clone>(known: &RwLock<FxHashMap<String, V>>, key: &str, compute: impl FnOnce() -> V) -> V {
    if let Some(value) = known.read().ok().and_then(|known| known.get(key).cloned()) {
        return value;
    }
    let value = compute();
    if let Ok(mut known) = known.write() {
        known.insert(key.to_owned(), value.clone());
    }
    value
}
