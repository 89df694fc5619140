//! A local hook in `.pre-commit-config.yaml`.

use anyhow::Result;
use regex::Regex;

use super::{Outcome, block};

const HOOK: &str = "\
- repo: local
  hooks:
    - id: unhush
      name: unhush
      entry: unhush check --staged
      language: system
      pass_filenames: false
      always_run: true
      verbose: true
      stages: [pre-commit]
";

/// `program` is how unhush is started at the repository root.
pub fn add(existing: Option<&str>, program: &str) -> Result<Outcome> {
    let text = existing.unwrap_or_default();
    if block::runs_unhush(text) {
        return Ok(Outcome { text: Some(text.to_owned()), next_steps: vec![] });
    }
    block::parse(text)?;
    let hook = HOOK.replace("unhush check", &format!("{program} check"));
    let text = Regex::new(r"(?m)^(\u{feff}?repos:) *\[ *\]")?.replace(text, "$1");
    let edited = match Regex::new(r#"(?m)^\u{feff}?["']?repos["']? *:.*\n?"#)?.find(&text) {
        Some(key) => {
            let items = Regex::new(r"(?m)^( *)([^\s#])")?;
            let first_item = items.captures(&text[key.end()..]).filter(|line| &line[2] == "-");
            let indent = first_item.as_ref().map_or("  ", |line| &line[1]);
            let next_key = Regex::new(r"(?m)^(?:#.*\n|\r?\n)*(?:[^\s#-]|---)")?.find_at(&text, key.end());
            block::insert(&text, next_key.map_or(text.len(), |next| next.start()), indent, &hook)?
        }
        None => {
            let list: String = hook.lines().map(|line| format!("  {line}\n")).collect();
            block::insert(&text, text.len(), "", &format!("repos:\n{list}"))?
        }
    };
    let next_steps = vec![format!("Run `pre-commit install`. Everyone who commits must be able to run `{program}`")];
    Ok(Outcome { text: Some(edited), next_steps })
}

pub fn remove(existing: Option<&str>) -> Result<Outcome> {
    let mut outcome = block::remove(existing)?;
    if let Some(text) = outcome.text.as_mut().filter(|text| existing != Some(text.as_str())) {
        // pre-commit refuses a `repos` key with no list.
        let config = block::parse(text)?;
        if config.as_ref().and_then(|config| config.as_mapping_get("repos")).is_some_and(saphyr::Yaml::is_null) {
            *text = Regex::new(r"(?m)^\u{feff}?repos:")?.replace(text, "$0 []").into_owned();
        }
    }
    Ok(outcome)
}
