//! The tables of tools and their options in `rules/gates/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::names::Words;
use crate::finding::Level;

/// What a tool checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tests,
    Types,
    Lint,
    Format,
    Coverage,
    Build,
    /// unhush itself.
    Guard,
    /// Something, but there is no telling what.
    #[default]
    Any,
}

/// Which change of an option makes a check say less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Looser {
    #[default]
    On,
    Off,
    Lower,
    Higher,
    /// Earlier in `order`.
    Level,
    /// A list with a new item.
    Grown,
    /// A list without one of its items.
    Shrunk,
    /// A list with more items.
    Longer,
    /// A list of what may be done, where an empty one allows all.
    Allowance,
    /// Picks tests or packages by name: looser when it appears or picks fewer.
    Filter,
    /// Paths that are left out.
    Excludes,
    /// Paths that are checked.
    Includes,
    /// Projects that are checked: looser without one that still exists.
    Members,
    /// Lint rules with their levels.
    Rule,
    /// Shared sets of settings.
    Presets,
    /// Names the file of settings to use.
    Config,
    /// Holds command-line arguments.
    Arguments,
}

/// How a pattern names files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// As in `.gitignore`: without a `/`, it matches at any depth.
    #[default]
    Glob,
    Anchored,
    /// A glob at any depth, or a part of the path.
    Part,
    Regex,
    /// A path or a dotted module.
    Module,
    /// One folder, or with `/...` all under it.
    Package,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Opt {
    /// Options of the same name are one setting, in whichever tool or file.
    pub name: String,
    pub(super) keys: Words,
    pub(super) flags: Words,
    pub(super) variables: Words,
    pub looser: Looser,
    pub default: Option<String>,
    pub unlimited: Option<String>,
    pub order: Words,
    pub follows: Option<String>,
    pub serves: Option<String>,
    pub yields: Option<String>,
    pub only_if_set: bool,
    pub spares_new: bool,
    pub syntax: Syntax,
    pub(super) sets: Option<String>,
    pub(super) having: Words,
    pub(super) unless: Words,
    pub(super) valued: Option<bool>,
    pub(super) greedy: bool,
    pub(super) whole: bool,
    pub(super) apart: bool,
    pub(super) in_files: bool,
    pub rule: Option<String>,
    pub level: Option<Level>,
}

/// Rules that apply without being listed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preset {
    /// Empty for the tool's defaults.
    pub names: Words,
    pub rules: Words,
    pub level: Option<String>,
    /// The presets or keys that replace the defaults.
    pub until: Words,
}

/// A flag that a tool takes for granted from some major version on.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Implied {
    pub dependency: String,
    pub since: u32,
    pub flag: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub kind: Kind,
    pub commands: Vec<String>,
    pub(super) except: Vec<String>,
    pub(super) requires: Words,
    pub(super) wraps: bool,
    pub(super) actions: Words,
    pub(super) hooks: Words,
    pub(super) environment: Words,
    pub(super) sections: BTreeMap<String, Words>,
    pub(super) places: Words,
    pub extends: Option<String>,
    pub(super) implied: Vec<Implied>,
    pub extensions: Words,
    pub also: Words,
    pub required: bool,
    pub coded: bool,
    pub groups: Words,
    pub retired: Words,
    pub renamed: BTreeMap<String, Words>,
    pub covers: BTreeMap<String, String>,
    pub roots: Words,
    pub preset: Vec<Preset>,
    pub options: Vec<Opt>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Tables {
    /// Options of every command.
    pub options: Vec<Opt>,
    pub tool: Vec<Tool>,
}

const SOURCES: [&str; 5] = [
    include_str!("../../../rules/gates/common.toml"),
    include_str!("../../../rules/gates/javascript.toml"),
    include_str!("../../../rules/gates/python.toml"),
    include_str!("../../../rules/gates/go.toml"),
    include_str!("../../../rules/gates/rust.toml"),
];

pub(super) static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut all = Tables::default();
    for source in SOURCES {
        let tables: Tables = toml::from_str(source).expect("the tables of tools are valid");
        all.options.extend(tables.options);
        all.tool.extend(tables.tool);
    }
    let options = all.tool.iter_mut().flat_map(|tool| &mut tool.options).chain(&mut all.options);
    for option in options.filter(|option| option.name.is_empty()) {
        option.name = option.keys.first().or(option.flags.first()).cloned().unwrap_or_default();
    }
    all
});

pub fn tool(name: &str) -> Option<&'static Tool> {
    TABLES.tool.iter().find(|tool| tool.name == name)
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Looser {
    /// Whether the option holds one value, not a list.
    pub fn is_single(self) -> bool {
        matches!(self, Self::On | Self::Off | Self::Lower | Self::Higher | Self::Level)
    }
}
