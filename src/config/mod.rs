//! `unhush.toml`, and which version of it governs a change.

mod globs;
mod schema;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use toml::Spanned;

pub use globs::{Glob, any_match};
pub use schema::{Check, Config, Direction, Files, Hook, Override, ProjectRule, Prove, Scope, Tests, Trigger};

use crate::catalogue;
use crate::change::{Change, Side, decode};
use crate::finding::Level;

pub const FILE_NAME: &str = "unhush.toml";

/// The configuration that a change is judged by.
#[derive(Clone, Debug, Default)]
pub struct Governing {
    pub config: Config,
    /// The text that it came from, for the positions in errors.
    pub text: String,
    /// The file that `--config` named in place of the repository's own.
    pub named: Option<String>,
    /// Says so when the change's own version of the file was set aside.
    pub note: Option<String>,
}

impl Governing {
    /// The file from before the change. A first file counts too, but only where it is stricter.
    pub fn of(change: &Change) -> Result<Self> {
        if change.before.file(FILE_NAME).is_some() {
            let note = format!("{FILE_NAME} is edited in this change, so its earlier version applies");
            return Ok(Self { note: change.file(FILE_NAME).map(|_| note), ..Self::at(change, Side::Before)? });
        }
        let first = Self::at(change, Side::After)?;
        let config = first.config.without_loosening();
        let note = format!("{FILE_NAME} is new in this change, so the settings in it that loosen do not apply yet");
        Ok(Self { note: (config != first.config).then_some(note), config, ..first })
    }

    /// The file on one side of a change, or the defaults where there is none.
    pub fn at(change: &Change, side: Side) -> Result<Self> {
        let text = change.read(side, FILE_NAME);
        change.ensure_all_read()?;
        let advice = match side {
            Side::Before => "Correct and commit it, or name another file with --config",
            Side::After => "Correct it and run again",
        };
        Self::from_text(text.as_deref().unwrap_or_default()).map_err(|error| anyhow!("{FILE_NAME}: {error}\n{advice}"))
    }

    /// A file that whoever runs unhush has named.
    pub fn from_file(file: &Path) -> Result<Self> {
        let name = file.display();
        let bytes =
            std::fs::read(file).with_context(|| format!("cannot read {name}. Check the path after --config"))?;
        let read =
            Self::from_text(&decode(&bytes)).map_err(|error| anyhow!("{name}: {error}\nCorrect it and run again"))?;
        Ok(Self { named: Some(name.to_string()), ..read })
    }

    fn from_text(text: &str) -> Result<Self> {
        Ok(Self { config: Config::parse(text)?, text: text.to_owned(), named: None, note: None })
    }
}

/// Where the file names rules, for the positions in errors.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RuleIds {
    rule: Vec<Declared>,
    rules: BTreeMap<Spanned<String>, Level>,
    r#override: Vec<RuleIds>,
}

#[derive(Deserialize)]
struct Declared {
    id: Spanned<String>,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text).map_err(|error| anyhow!("{}", error.to_string().trim_end()))?;
        let ids: RuleIds = toml::from_str(text)?;
        let line_of = |id: &Spanned<String>| text[..id.span().start].matches('\n').count() + 1;
        for (index, (rule, Declared { id })) in config.project_rules.iter().zip(&ids.rule).enumerate() {
            let (line, id) = (line_of(id), &rule.id);
            if catalogue::rule(id).is_some() || config.project_rules[..index].iter().any(|other| other.id == *id) {
                bail!("line {line}: the rule id `{id}` is already taken");
            }
            if rule.query.is_some() == rule.regex.is_some() {
                bail!("line {line}: the rule `{id}` needs either `query` or `regex`");
            }
        }
        let mut named = ids.rules.keys().chain(ids.r#override.iter().flat_map(|entry| entry.rules.keys()));
        if let Some(id) = named.find(|id| config.default_level(id.get_ref()).is_none()) {
            bail!("line {}: there is no rule `{}`; `unhush rules` lists them", line_of(id), id.get_ref());
        }
        Ok(config)
    }

    /// The level that this configuration sets for a rule at a path, if it sets one.
    pub fn level(&self, rule: &str, path: &str) -> Option<Level> {
        let overrides = self.overrides.iter().rev().filter(|entry| any_match(&entry.paths, path));
        overrides.map(|entry| &entry.rules).chain([&self.rules]).find_map(|levels| levels.get(rule).copied())
    }

    /// The level of a built-in or project rule that nothing overrides.
    pub fn default_level(&self, id: &str) -> Option<Level> {
        let own = self.project_rules.iter().find(|rule| rule.id == id);
        own.map(|rule| rule.level.unwrap_or(Level::Block)).or_else(|| Some(catalogue::rule(id)?.level))
    }

    /// Only what makes unhush stricter than it is with no configuration.
    pub fn without_loosening(&self) -> Self {
        // A name under `[tests]` could pass off a function that runs or checks nothing as one that does.
        let mut strict = Self { files: Files::default(), tests: Tests::default(), ..self.clone() };
        for levels in strict.overrides.iter_mut().map(|entry| &mut entry.rules).chain([&mut strict.rules]) {
            levels.retain(|id, level| *level == Level::Block || catalogue::rule(id).is_none());
        }
        strict
    }
}

impl Scope {
    /// Why a change to this path is out of scope, if it is.
    pub fn objection(&self, path: &str) -> Option<String> {
        if let Some(glob) = self.protect.iter().find(|glob| glob.matches(path)) {
            return Some(format!("protected by `{}`", glob.as_str()));
        }
        let allowed = || self.allow.iter().map(Glob::as_str).collect::<Vec<_>>().join(", ");
        (!self.allow.is_empty() && !any_match(&self.allow, path))
            .then(|| format!("outside the allowed paths ({})", allowed()))
    }
}
