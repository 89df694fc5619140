//! What `rules/runners.toml` says of runners, their settings and the scratch copy.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::change::path;
use crate::verify::patterns::RUNNERS_TOML;
use crate::verify::shell::unquoted;

#[derive(Deserialize)]
pub struct Table {
    pub scratch: Ignored,
    pub settings: Settings,
    #[serde(rename = "runner")]
    pub runners: Vec<Runner>,
}

pub static TABLE: LazyLock<Table> = LazyLock::new(|| toml::from_str(RUNNERS_TOML).expect("the runner table is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ignored {
    pub linked: Vec<String>,
    pub built: Vec<String>,
    pub left_out: Vec<String>,
    pub environment: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub files: Vec<String>,
    pub shared_files: Vec<(String, String)>,
    pub keys: Vec<(String, String)>,
    pub set_up: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    commands: Vec<String>,
    pub default: Option<String>,
    #[serde(default)]
    stands_in_for: Vec<String>,
    extensions: Vec<String>,
    pub imports: Option<String>,
    #[serde(default)]
    pub selects: Selects,
    pub report: Report,
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    pub dropped: Vec<String>,
    pub valued: Vec<String>,
}

/// How a runner is told which files to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selects {
    #[default]
    Files,
    /// By a regular expression over the path.
    Pattern,
    /// Its report does not say which file a test is in.
    OneFile,
    /// By the folder that it runs in.
    Package,
    /// By a Cargo target and a module in it.
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Report {
    Junit,
    Jest,
    Tap,
    Go,
    Libtest,
}

pub fn any_glob(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| fast_glob::glob_match(glob, name))
}

impl Runner {
    /// The runner that `words` call, with the words up to its own options, and those options.
    pub fn called_by(words: &[String]) -> Option<(&'static Self, Vec<String>, Vec<String>)> {
        TABLE.runners.iter().find_map(|runner| {
            if let Some(end) = runner.commands.iter().find_map(|command| end_of(command, words)) {
                return Some((runner, words[..end].to_vec(), words[end..].to_vec()));
            }
            runner.stands_in_for.iter().find_map(|command| end_of(command, words))?;
            Some((runner, vec![runner.default.clone()?], Vec::new()))
        })
    }

    pub fn runs(&self, file: &str) -> bool {
        self.extensions.iter().any(|extension| extension == path::extension(file))
    }
}

/// Where the options of `command` start in `words`. Wrappers such as `npx` or `uv run` may come before it.
fn end_of(command: &str, words: &[String]) -> Option<usize> {
    let (program, second) = command.split_once(' ').map_or((command, None), |(first, second)| (first, Some(second)));
    let is_program = |word: &String| {
        let word = unquoted(word);
        let name = path::file_name(&word);
        let bare = [".js", ".mjs", ".cjs", ".cmd", ".exe"].iter().find_map(|ending| name.strip_suffix(ending));
        !word.starts_with('-') && !word.contains('=') && bare.unwrap_or(name) == program
    };
    let start = words.iter().position(is_program)? + 1;
    if matches!(words[0].as_str(), "echo" | "rm" | "mkdir") || words[..start].iter().any(|word| word == "install") {
        return None;
    }
    match second {
        None => Some(start),
        Some(option) if option.starts_with('-') => words[start..].iter().any(|word| word == option).then_some(start),
        // Cargo takes a toolchain first.
        Some(subcommand) => {
            let place = start + words[start..].iter().position(|word| !word.starts_with('+'))?;
            (words[place] == subcommand).then_some(place + 1)
        }
    }
}
