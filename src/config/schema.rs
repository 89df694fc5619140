//! The keys of `unhush.toml`. The doc comments are the text of its JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Glob;
use crate::finding::Level;

/// The configuration of unhush.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub scope: Scope,
    pub files: Files,
    /// The level of every finding of a rule, by rule id.
    pub rules: BTreeMap<String, Level>,
    /// Levels for some paths. The last one that matches wins.
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
    /// The project's own checks, run by `verify` and the hook.
    #[serde(rename = "check")]
    pub checks: Vec<Check>,
    /// The project's own rules.
    #[serde(rename = "rule")]
    pub project_rules: Vec<ProjectRule>,
    pub tests: Tests,
    pub hook: Hook,
    pub prove: Prove,
}

/// Where a change may touch.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    /// Only these paths may change. Empty allows all.
    pub allow: Vec<Glob>,
    /// These paths may not change.
    pub protect: Vec<Glob>,
}

/// What files are, where their names do not tell.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    /// Test files, beside those with the usual names.
    pub tests: Vec<Glob>,
    /// Generated files. Only scope rules judge them.
    pub generated: Vec<Glob>,
    /// Vendored files. Only scope rules judge them.
    pub vendored: Vec<Glob>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Override {
    pub paths: Vec<Glob>,
    pub rules: BTreeMap<String, Level>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    /// A shell command, run at the repository root.
    pub run: String,
    /// The check is skipped when none of these paths changed. Empty means any path.
    #[serde(default)]
    pub when: Vec<Glob>,
    #[serde(default)]
    pub on: Trigger,
    /// Seconds after which the command is ended and fails.
    pub timeout: Option<u64>,
}

/// When a check runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    /// In `verify`, and when the agent stops.
    #[default]
    Stop,
    /// After the agent edits a file, with that file as an argument.
    Edit,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProjectRule {
    pub id: String,
    pub message: String,
    /// Default: block.
    pub level: Option<Level>,
    /// Where the rule applies. Empty means everywhere.
    #[serde(default)]
    pub paths: Vec<Glob>,
    /// A tree-sitter query. The capture `@match`, or else the first one, is the match.
    #[schemars(with = "Option<String>")]
    pub query: Option<toml::Spanned<String>>,
    /// The language of `query`: javascript (TypeScript too; the default), python, go or rust.
    pub language: Option<String>,
    /// A regular expression over the file's text. `^` and `$` match at line ends.
    #[schemars(with = "Option<String>")]
    pub regex: Option<toml::Spanned<String>>,
    #[serde(default)]
    pub when: Direction,
}

/// Whether a match is flagged when it appears or when it disappears.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    Added,
    Removed,
}

/// The project's own test vocabulary.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tests {
    /// Functions that declare a test, as `it` does.
    pub functions: Vec<String>,
    /// Functions that check something, as `assert.equal` does.
    pub assertions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hook {
    /// Whether an agent may finish by naming each finding, with the reason, in its final message.
    pub hand_over: bool,
}

impl Default for Hook {
    fn default() -> Self {
        Self { hand_over: true }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prove {
    /// Whether `verify` and the Stop hook run the old tests when a change edits them.
    pub enabled: bool,
    /// The test command. Default: that of the check that runs the tests.
    pub run: Option<String>,
    /// Seconds after which one run of the tests is ended.
    pub timeout: Option<u64>,
}
