//! Path patterns. `*` does not cross `/`, and a folder stands for all that is under it.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::change::path;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Glob(String);

impl Glob {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, file: &str) -> bool {
        // The literal test lets `app/[id]` name that very folder.
        path::is_within(file, &self.0)
            || std::iter::once(file)
                .chain(path::ancestors(file).filter(|_| !self.0.ends_with('*')))
                .any(|place| fast_glob::glob_match(&self.0, place))
    }
}

impl FromStr for Glob {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let pattern = written.strip_prefix("./").unwrap_or(written).trim_matches('/');
        let fault = match fast_glob::validate(pattern) {
            _ if written.is_empty() => "it is empty".to_owned(),
            _ if pattern.starts_with('!') => "`!` does not negate here".to_owned(),
            _ if pattern.split('/').any(|part| part == "..") => "it leaves the repository".to_owned(),
            Err(error) => error.to_string(),
            Ok(()) => return Ok(Self(if pattern == "." { String::new() } else { pattern.to_owned() })),
        };
        Err(format!("bad glob `{written}`: {fault}. Write it from the repository root, such as `src/**`"))
    }
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        written.parse()
    }
}

pub fn any_match(globs: &[Glob], file: &str) -> bool {
    globs.iter().any(|glob| glob.matches(file))
}
