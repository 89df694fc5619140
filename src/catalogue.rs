//! The built-in rules. Rule help, the rule reference and SARIF text all come from here.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::finding::Level;

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub level: Level,
    /// One line.
    pub summary: String,
    pub flags: String,
    pub silent: String,
    /// Why it matters.
    pub why: String,
    /// What to do.
    pub fix: String,
}

#[derive(Deserialize)]
struct Catalogue {
    rule: Vec<Rule>,
}

static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| toml::from_str(include_str!("../rules/catalogue.toml")).expect("the catalogue is valid"));

pub fn rules() -> &'static [Rule] {
    &CATALOGUE.rule
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    rules().iter().find(|rule| rule.id == id)
}
