//! The entries of snapshot files.

use super::{literal, words};
use crate::change::{Version, path};

pub struct Entry {
    /// The key as written: the test's title and a counter. Empty where the file is one snapshot.
    pub title: String,
    /// The key's words, the same in every key style.
    pub key: String,
    pub value: String,
    /// Of the value, without what a runner's version may change.
    pub digest: u64,
    /// Counted from 1.
    pub first: u32,
    pub last: u32,
}

pub fn entries(version: &Version) -> Vec<Entry> {
    let Some(text) = version.text().filter(|text| !text.contains('\0')) else {
        return vec![Entry {
            title: String::new(),
            key: String::new(),
            value: String::new(),
            digest: version.digest(),
            first: 0,
            last: 0,
        }];
    };
    let lines: Vec<&str> = text.lines().collect();
    let starts: Vec<(usize, &str, &str)> = lines
        .iter()
        .enumerate()
        .filter_map(|(at, line)| entry_start(line).map(|(title, rest)| (at, title, rest)))
        .collect();
    if starts.is_empty() {
        // insta puts its metadata between two rules.
        let header =
            lines.iter().skip(1).position(|line| *line == "---").filter(|_| lines[0] == "---").map_or(0, |at| at + 2);
        let is_empty_index =
            lines.first().is_some_and(|first| first.contains("Snapshot v") || first.starts_with("# serializer"));
        let value = lines[header..].join("\n");
        let digest = value.trim_end().lines().map(|line| words::hash(line.trim_start())).fold(0, words::mix);
        return Vec::from_iter((!is_empty_index).then(|| Entry {
            title: String::new(),
            key: String::new(),
            value,
            digest,
            first: header as u32 + 1,
            last: lines.len() as u32,
        }));
    }
    let ends = starts.iter().skip(1).map(|(at, ..)| *at).chain([lines.len()]);
    let entry = |(&(at, title, rest), end): (&(usize, &str, &str), usize)| {
        let value = [&[rest], &lines[at + 1..end]].concat().join("\n");
        let value =
            value.trim_end().trim_end_matches("# ---").trim_end_matches(';').trim().trim_matches('`').to_owned();
        let (digest, key) = (words::hash(&literal::snapshot(&value)), words::of(title).collect::<Vec<_>>().join(" "));
        Entry { title: title.to_owned(), key, value, digest, first: at as u32 + 1, last: end as u32 }
    };
    starts.iter().zip(ends).map(entry).collect()
}

/// The title on a line that starts an entry, and the rest of that line.
fn entry_start(line: &str) -> Option<(&str, &str)> {
    let export = line.strip_prefix("exports[`").or_else(|| line.strip_prefix("snapshot[`"));
    export
        .map(|rest| rest.split_once("`] = ").unwrap_or((rest, "")))
        .or_else(|| Some((line.strip_prefix("# name: ")?, "")))
}

impl Entry {
    /// The key without its counter.
    pub fn test_key(&self) -> &str {
        self.key.trim_end_matches(|character: char| character.is_ascii_digit()).trim_end()
    }
}

/// The paths at which the test file of a snapshot file may stand.
pub fn owners(snapshot: &Version) -> Vec<String> {
    let (name, folder) = (path::file_name(&snapshot.path), path::folder(&snapshot.path));
    let bare = name.rsplit_once('.').map_or(name, |(bare, _)| bare);
    let above = path::folder(folder);
    let mut found = vec![path::join(above, bare), path::join(folder, bare), path::join(above, &format!("{bare}.py"))];
    found.extend(
        path::ancestors(&snapshot.path).filter_map(|folder| folder.strip_suffix("-snapshots")).map(str::to_owned),
    );
    let source = snapshot.text().and_then(|text| text.lines().take(4).find_map(|line| line.strip_prefix("source: ")));
    found.extend(
        source.iter().flat_map(|source| path::ancestors(&snapshot.path).map(move |root| path::join(root, source))),
    );
    found
}
