//! A list of names, written in the packs as one string with spaces between them.

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::facts::words;

#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Names {
    entries: Vec<Box<str>>,
    /// Built on first use, since most lists are only read once.
    index: std::sync::OnceLock<Index>,
}

#[derive(Debug, Default)]
struct Index {
    exact: FxHashSet<Box<str>>,
    starts: Vec<Box<str>>,
    endings: Vec<Box<str>>,
    middles: Vec<Box<str>>,
}

impl From<String> for Names {
    fn from(text: String) -> Self {
        Self { entries: text.split_ascii_whitespace().map(Box::from).collect(), ..Self::default() }
    }
}

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|name| &**name)
    }

    /// A `*` at either end of an entry stands for any text.
    pub fn has(&self, name: &str) -> bool {
        let index = self.index.get_or_init(|| Index::new(self));
        index.exact.contains(name)
            || index.starts.iter().any(|start| words::starts(name, start))
            || index
                .endings
                .iter()
                .any(|ending| name.as_bytes().last() == ending.as_bytes().last() && name.ends_with(&**ending))
            || index.middles.iter().any(|middle| name.contains(&**middle))
    }

    /// Whether `text` holds one of the entries.
    pub fn occur_in(&self, text: &str) -> bool {
        self.iter().any(|entry| text.contains(entry))
    }
}

impl Index {
    fn new(names: &Names) -> Self {
        let mut index = Self::default();
        for entry in names.iter() {
            let text = entry.trim_matches('*').into();
            match (entry.starts_with('*'), entry.ends_with('*')) {
                (true, true) => index.middles.push(text),
                (true, false) => index.endings.push(text),
                (false, true) => index.starts.push(text),
                (false, false) => _ = index.exact.insert(text),
            }
        }
        index
    }
}
