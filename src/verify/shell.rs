//! The text of a check: plain shell syntax (lists of commands, and groups of them), and the scripts that it can call.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::change::{State, path};

pub enum Item {
    /// Its words as written, without redirections, pipes and `||` alternatives.
    Command(Vec<String>),
    Open,
    Close,
}

/// `None` for loops, conditions, background jobs and the like.
pub fn split(script: &str) -> Option<Vec<Item>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?sx) \\\n | \#[^\n]* | && | \|\| | [0-9&]?[<>]+&? | [;\n|]
            | (?: '[^']*' | "(?:\\.|[^"\\])*" | \\. | \$\([^()]*\) | [^\ \t\r\n;&|()<>'"\\`] )+ | [^\ \t\r]"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut items = Vec::new();
    let mut words: Vec<String> = Vec::new();
    let mut in_tail = false;
    for token in TOKEN.find_iter(script).map(|found| found.as_str()).chain([";"]) {
        match token {
            "&&" | ";" | "\n" | ")" => {
                items.extend((!words.is_empty()).then(|| Item::Command(std::mem::take(&mut words))));
                items.extend((token == ")").then_some(Item::Close));
                in_tail = false;
            }
            "(" if words.is_empty() && !in_tail => items.push(Item::Open),
            "&" | "(" | "`" | "'" | "\"" | "{" | "<<" => return None,
            "if" | "for" | "while" | "until" | "case" | "!" if words.is_empty() => return None,
            _ if token == "\\\n" || token.starts_with('#') => {}
            _ if in_tail || is_operator(token) => in_tail = true,
            _ => words.push(token.to_owned()),
        }
    }
    Some(items)
}

fn is_operator(token: &str) -> bool {
    token.starts_with('|') || token.trim_start_matches(|c: char| c == '&' || c.is_ascii_digit()).starts_with(['<', '>'])
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}

/// A word without its quotes.
pub fn unquoted(word: &str) -> String {
    shlex::split(word).filter(|parts| parts.len() == 1).map_or_else(|| word.to_owned(), |parts| parts.concat())
}

/// One word for a POSIX shell.
pub fn quoted(text: &str) -> String {
    // It refuses only a NUL byte, which no path holds.
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// The scripts in the `package.json` of `folder`, by name. Null if there are none.
pub fn package_scripts(state: &State, folder: &str) -> Value {
    let manifest = state.read(&path::join(folder, "package.json"));
    let manifest = manifest.and_then(|text| serde_json::from_str::<Value>(&text).ok());
    manifest.and_then(|mut manifest| manifest.get_mut("scripts").map(Value::take)).unwrap_or_default()
}

/// The script that a package manager runs for this word.
pub fn script_name(word: &str) -> &str {
    if matches!(word, "t" | "tst") { "test" } else { word }
}
