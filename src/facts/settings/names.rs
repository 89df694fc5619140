//! What the names of scripts, programs and paths mean: `rules/gates/names.toml`.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Kind;
use crate::change::path;

/// A list written as one string.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Words {
    all: Vec<String>,
    /// Where the globs among them are.
    globs: Vec<usize>,
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        let all: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
        Self { globs: (0..all.len()).filter(|index| is_glob(&all[*index])).collect(), all }
    }
}

impl Deref for Words {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.all
    }
}

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.all.iter().any(|own| own == word)
    }

    /// The one of these that the text is, or else the first that it is [`like`].
    pub fn find(&self, text: &str) -> Option<&str> {
        let by_glob = || self.globs.iter().map(|index| &self.all[*index]).find(|pattern| like(pattern, text));
        self.all.iter().find(|own| *own == text).or_else(by_glob).map(String::as_str)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.find(text).is_some()
    }
}

fn is_glob(pattern: &str) -> bool {
    pattern.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'{')) && pattern != "{}"
}

/// A glob over text that is no path: `*` crosses `/`, and brackets and an empty `{}` stand for themselves.
pub fn like(pattern: &str, text: &str) -> bool {
    if pattern == text || !is_glob(pattern) {
        return pattern == text;
    }
    if !pattern.bytes().any(|byte| matches!(byte, b'/' | b'[' | b'!')) && !text.bytes().any(|byte| byte == b'/') {
        return fast_glob::glob_match(pattern, text);
    }
    let plain = |text: &str| text.replace('/', "\u{1}").replace('[', "\u{2}").replace('!', "\u{3}");
    fast_glob::glob_match(plain(pattern), plain(text))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    opt_in: Words,
    rewriting: Words,
    pub(super) launchers: Words,
    pub(super) idle: Vec<String>,
    pub(super) switches: Words,
    pub(super) default_scripts: BTreeMap<String, String>,
    sample_folders: Words,
    version_files: Words,
    emitting: Words,
    not_source: Words,
    not_source_at_top: Words,
    not_covered: Words,
    test_files: Words,
    test_folders: Words,
    test_helpers: Words,
    source_folders: Words,
    code_signs: BTreeMap<String, Vec<String>>,
    named: Vec<Named>,
    pub(super) conditions: Conditions,
}

#[derive(Deserialize)]
struct Named {
    kind: Kind,
    words: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Conditions {
    pub never: Vec<String>,
    pub on_changes: Vec<String>,
    pub after_merge: Vec<String>,
    pub rarely: Vec<String>,
    pub branches: Vec<String>,
    pub source_probes: Vec<String>,
}

pub static NAMES: LazyLock<Names> =
    LazyLock::new(|| toml::from_str(include_str!("../../../rules/gates/names.toml")).expect("the names are valid"));

fn words_of(name: &str) -> Vec<String> {
    name.split(|letter: char| !letter.is_ascii_alphanumeric()).map(str::to_ascii_lowercase).collect()
}

impl Names {
    pub fn is_opt_in(&self, name: &str) -> bool {
        words_of(name).iter().any(|word| self.opt_in.has(word))
    }

    /// Whether a script of this name is there to rewrite files.
    pub fn rewrites(&self, name: &str) -> bool {
        self.rewriting.has(name)
    }

    /// What something with this name checks.
    pub fn kind(&self, name: &str) -> Option<Kind> {
        let words = words_of(name);
        let kind = |words: &[String]| {
            self.named.iter().find(|named| words.iter().any(|word| named.words.has(word))).map(|named| named.kind)
        };
        kind(&words[..1]).filter(|first| *first == Kind::Build).or_else(|| kind(&words))
    }

    pub fn is_sample(&self, file: &str) -> bool {
        path::folder(file).split('/').any(|folder| self.sample_folders.matches(folder))
    }

    /// Whether a compiler is run for the files that it writes, not for its verdict.
    pub fn only_emits(&self, command: &str) -> bool {
        command.split(' ').any(|word| self.emitting.matches(word)) && !command.contains("--noEmit")
    }

    pub fn pins_versions(&self, file: &str) -> bool {
        self.version_files.matches(file)
    }

    pub fn is_test_file(&self, file: &str) -> bool {
        self.test_files.matches(path::file_name(file))
    }

    pub fn is_among_tests(&self, file: &str) -> bool {
        self.is_test_file(file) || file.split('/').any(|part| self.test_folders.has(part))
    }

    pub fn holds_tests(&self, file: &str) -> bool {
        self.is_test_file(file)
            || (self.is_among_tests(file) && !file.split('/').any(|it| self.test_helpers.matches(it)))
    }

    pub fn is_in_source_folder(&self, file: &str) -> bool {
        file.split('/').any(|part| self.source_folders.has(part))
    }

    /// False for a file of nothing but types and re-exports.
    pub fn has_code(&self, file: &str, text: &str) -> bool {
        self.code_signs.get(path::extension(file)).is_none_or(|signs| signs.iter().any(|sign| text.contains(sign)))
    }

    /// Whether a check of this kind loses nothing by leaving the path out.
    pub fn is_beside_the_point(&self, kind: Kind, place: &str) -> bool {
        let has_part = |list: &Words| place.split('/').any(|part| !matches!(part, "." | "..") && list.matches(part));
        let mut parts = place.split('/').filter(|part| !matches!(*part, "" | "." | "<rootDir>"));
        let top = parts
            .next()
            .and_then(|first| if matches!(first, "packages" | "apps" | "crates") { parts.nth(1) } else { Some(first) });
        has_part(&self.not_source)
            || top.is_some_and(|top| self.not_source_at_top.matches(top))
            || (kind == Kind::Coverage && (has_part(&self.not_covered) || self.is_among_tests(place)))
    }
}
