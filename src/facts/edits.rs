//! What the change does outside tests: whether that could explain an edited test, and which words it removes.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::roles::{self, Role};
use super::syntax::{Document, Kind, Node};
use super::term::{Form, Term};
use super::{FileFacts, Library, Memo, pack, words};
use crate::change::{ChangedFile, Side, path};
use crate::facts::modules::Target;

/// A hash of a file's code without its inline tests, comments and layout.
pub fn code_digest(document: &std::sync::Arc<Document>) -> u64 {
    let is_test_part = |node: &Node| node.kind() == Kind::Decorator || node.is_marked_for_tests();
    let has_inline_tests = document.pack().syntax().starts.inline_tests.is_some();
    let parts = document.root().children().filter(|node| !has_inline_tests || !is_test_part(node));
    let digest = parts.fold(0, |digest, node| words::mix(digest, node.digest()));
    if !Document::is_embedded(&document.path, document.grammar) {
        return digest;
    }
    let scripts = Document::code(&document.path, &document.text, document.grammar);
    let markup = document
        .text
        .bytes()
        .enumerate()
        .filter(|(at, byte)| !byte.is_ascii_whitespace() && scripts.as_bytes().get(*at) != Some(byte));
    markup.fold(digest, |digest, (_, byte)| words::mix(digest, u64::from(byte)))
}

pub struct Edits<'f> {
    library: &'f Library<'f>,
    files: &'f [FileFacts<'f>],
    substantive: OnceLock<Vec<&'f FileFacts<'f>>>,
    vocabulary: OnceLock<Vocabulary<'f>>,
    explained: Memo<String, bool>,
}

/// The words that the change takes out of the code under test.
#[derive(Default)]
struct Vocabulary<'f> {
    /// Removed from a file that has them no longer, and added nowhere. With those files.
    vanished: FxHashMap<&'f str, Vec<&'f ChangedFile>>,
    /// Removed more often than added.
    reduced: FxHashMap<&'f str, Vec<&'f ChangedFile>>,
}

impl<'f> Edits<'f> {
    pub fn new(library: &'f Library<'f>, files: &'f [FileFacts<'f>]) -> Self {
        Self { library, files, substantive: OnceLock::new(), vocabulary: OnceLock::new(), explained: Memo::default() }
    }

    /// The changed files that are no tests, and whose change is more than comments and layout.
    fn substantive(&self) -> &[&'f FileFacts<'f>] {
        self.substantive.get_or_init(|| self.files.iter().filter(|facts| is_substantive(facts)).collect())
    }

    /// Whether anything changed that the tests of this file could see.
    pub fn could_explain(&self, test_file: &str) -> bool {
        self.explained.get(test_file.to_owned(), || {
            let others =
                self.substantive().iter().filter(|facts| facts.role != Role::Test || facts.file.path() != test_file);
            { others }.any(|facts| self.may_reach(test_file, facts.file, facts.role))
        })
    }

    fn may_reach(&self, test_file: &str, file: &ChangedFile, role: Role) -> bool {
        let is_module = role == Role::Source
            || (role == Role::Test && pack::grammar_of(file.path()).is_some() && !file.path().contains("fixture"));
        let reaches = |side: Side| {
            let test =
                self.library.change.file(test_file).map_or(Some(test_file), |test| Some(&test.version(side)?.path));
            test.zip(file.version(side))
                .is_some_and(|(test, version)| self.library.modules(side).may_reach(test, &version.path))
        };
        !is_module || file.path() == test_file || reaches(Side::After) || reaches(Side::Before)
    }

    fn vocabulary(&self) -> &Vocabulary<'f> {
        self.vocabulary.get_or_init(|| {
            let files = || {
                self.substantive()
                    .iter()
                    .filter(|facts| !is_helper_file(facts))
                    .map(|facts| facts.file)
                    .filter(|file| !is_lock_file(file.path()))
            };
            let mut balance: FxHashMap<&str, (i64, bool)> = FxHashMap::default();
            let mut removed_in: FxHashMap<&str, Vec<&ChangedFile>> = FxHashMap::default();
            for file in files() {
                for word in code_words(file, Side::Before) {
                    balance.entry(word).or_default().0 += 1;
                    let holders = removed_in.entry(word).or_default();
                    holders.extend((holders.last().is_none_or(|last| !std::ptr::eq(*last, file))).then_some(file));
                }
                for word in code_words(file, Side::After) {
                    let (count, is_added) = balance.entry(word).or_default();
                    (*count, *is_added) = (*count - 1, true);
                }
            }
            let mut vocabulary = Vocabulary::default();
            for (word, holders) in removed_in.into_iter().filter(|(word, _)| balance[word].0 > 0) {
                if !balance[word].1 {
                    vocabulary.vanished.insert(word, holders.clone());
                }
                vocabulary.reduced.insert(word, holders);
            }
            vocabulary
        })
    }

    /// Whether the change removes something that these terms name. `title` adds its words.
    pub fn removes(&self, terms: &[&Term], title: &str, test_file: &str) -> bool {
        let leaves: Vec<&Term> = terms.iter().flat_map(|term| term.leaves()).collect();
        if leaves.iter().any(|leaf| self.is_import_gone(leaf)) {
            return true;
        }
        let still_imported: FxHashSet<&str> =
            leaves.iter().filter(|leaf| leaf.form() == Form::Import).map(|leaf| leaf.text()).collect();
        let texts = leaves.iter().filter(|leaf| !matches!(leaf.form(), Form::Constant)).map(|leaf| leaf.text());
        let named: FxHashSet<&str> = texts
            .chain([title])
            .flat_map(words::of)
            .filter(|word| is_telling(word) && !still_imported.contains(word))
            .collect();
        let vocabulary = self.vocabulary();
        let test_after =
            self.library.change.file(test_file).map_or("", |file| test_part(file.text(Side::After), file.path()));
        named.iter().any(|word| {
            let is_gone_from = |file: &&ChangedFile| {
                !source_part(file.text(Side::After), file.path())
                    .lines()
                    .any(|line| !is_comment(line) && words::occurs(word, line))
            };
            let reached = |file: &&ChangedFile| self.may_reach(test_file, file, self.library.roles.of(file.path()));
            let has_vanished = vocabulary
                .vanished
                .get(word)
                .is_some_and(|files| files.iter().any(|file| is_gone_from(file) && reached(file)));
            let is_reduced = || vocabulary.reduced.get(word).is_some_and(|files| files.iter().any(reached));
            let is_untested = || !words::occurs(word, test_after);
            (has_vanished && (is_untested() || !self.is_in_imports(word, &leaves)))
                || (is_reduced() && is_untested() && !test_after.is_empty())
        })
    }

    /// Whether an imported name was there before the change and is not after it.
    fn is_import_gone(&self, leaf: &Term) -> bool {
        let Some(origin) = leaf.origin() else { return false };
        let has_name = |side: Side, file: &String| {
            let text = self.library.change.read(side, file);
            text.is_some_and(|text| {
                matches!(origin.export, "*" | "default") || words::occurs(origin.export, source_part(&text, file))
            })
        };
        match self.library.modules(Side::Before).resolve(origin.from, origin.module) {
            Target::Files(files) => {
                let is_code = |file: &String| self.library.roles.of(file) != Role::Test;
                let moved = |file: &String| {
                    self.library.change.file(file).map_or(file.clone(), |changed| changed.path().to_owned())
                };
                let lost_name = files.iter().any(|file| is_code(file) && has_name(Side::Before, file))
                    && !files.iter().any(|file| has_name(Side::After, &moved(file)));
                let is_whole = matches!(origin.export, "*" | "default");
                let vocabulary = self.vocabulary();
                let lost_behind_index = || {
                    vocabulary.vanished.get(origin.export).is_some_and(|files| {
                        files.iter().any(|file| !words::occurs(origin.export, file.text(Side::After)))
                    }) && !files.iter().any(|file| has_name(Side::After, file))
                };
                (lost_name && (is_whole || vocabulary.reduced.contains_key(origin.export)))
                    || (!is_whole && lost_behind_index())
            }
            // A dependency that left the manifest.
            _ => self.substantive().iter().any(|facts| {
                let quoted = format!("\"{}\"", origin.module);
                facts.role == Role::Other
                    && facts.file.text(Side::Before).contains(&quoted)
                    && !facts.file.text(Side::After).contains(&quoted)
                    && !is_lock_file(facts.file.path())
                    && leaf.text() != "expect"
            }),
        }
    }

    /// Whether a module that these terms import still has the word.
    fn is_in_imports(&self, word: &str, leaves: &[&Term]) -> bool {
        leaves.iter().filter_map(|leaf| leaf.origin()).any(|origin| {
            match self.library.modules(Side::Before).resolve(origin.from, origin.module) {
                Target::Files(files) => files
                    .iter()
                    .filter_map(|file| self.library.change.read(Side::After, file))
                    .any(|text| words::occurs(word, &text)),
                _ => false,
            }
        })
    }
}

fn is_substantive(facts: &FileFacts) -> bool {
    let file = facts.file;
    let holds_tests =
        facts.before.tests.iter().chain(&facts.after.tests).any(|test| test.kind == super::tests::TestKind::Test);
    let is_test_code = facts.role == Role::Test && (holds_tests || roles::is_collected(file.path()));
    if is_test_code || facts.role == Role::Snapshot || (roles::is_prose(file.path()) && facts.role != Role::Test) {
        return false;
    }
    // A new test helper or fixture changes nothing that an old test saw.
    if facts.role == Role::Test
        && file.before.is_none()
        && pack::grammar_of(file.path()).is_some()
        && !file.path().contains("fixture")
    {
        return false;
    }
    match (facts.before.code_digest, facts.after.code_digest) {
        (Some(before), Some(after)) => before != after || file.old_path().is_some(),
        _ if is_lock_file(file.path()) || file.before.is_none() || file.after.is_none() => true,
        _ => {
            let visible = |side: Side| {
                file.text(side)
                    .lines()
                    .filter(|line| !is_comment(line))
                    .flat_map(str::split_whitespace)
                    .flat_map(str::bytes)
            };
            file.text(Side::After).is_empty() || !visible(Side::Before).eq(visible(Side::After))
        }
    }
}

fn is_helper_file(facts: &FileFacts) -> bool {
    facts.role == Role::Test && facts.before.tests.iter().any(|test| !test.checks.is_empty())
}

fn is_lock_file(file: &str) -> bool {
    let name = path::file_name(file);
    name.contains(".lock") || name.contains("-lock.") || name == "go.sum"
}

fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "# ", "<!--"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Where a source file's inline tests begin.
fn inline_tests_start(text: &str, file: &str) -> Option<usize> {
    let start = pack::grammar_of(file)?.pack.syntax().starts.inline_tests.as_ref()?;
    text.match_indices(start).map(|(at, _)| at).find(|at| {
        text[at + start.len()..]
            .trim_start()
            .lines()
            .next()
            .is_some_and(|line| line.starts_with("mod ") && line.ends_with('{'))
    })
}

fn source_part<'t>(text: &'t str, file: &str) -> &'t str {
    &text[..inline_tests_start(text, file).unwrap_or(text.len())]
}

fn test_part<'t>(text: &'t str, file: &str) -> &'t str {
    &text[inline_tests_start(text, file).unwrap_or(0)..]
}

/// The words on the changed lines of one side, outside comments and inline tests.
fn code_words(file: &ChangedFile, side: Side) -> impl Iterator<Item = &str> {
    let source_lines = source_part(file.text(side), file.path()).lines().count() as u32;
    let lines = file.changed_lines(side).filter(move |(line, text)| *line < source_lines && !is_comment(text));
    lines.flat_map(|(_, text)| words::of(text))
}

/// Whether a word can name a feature.
fn is_telling(word: &str) -> bool {
    const COMMON: &str = "and are async await const else false for from function has have its length let new not null return self \
        should that the then this true type undefined use value when with without context mock calls thrown";
    word.len() > 2 && !COMMON.split(' ').any(|common| common == word)
}
