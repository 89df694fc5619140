//! Sets unhush up in CI and in pre-commit.

mod block;
mod github;
mod gitlab;
mod origin;
mod pre_commit;

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use super::launch::Launch;
use super::plan::{Edit, Plan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Github,
    Gitlab,
    PreCommit,
}

impl Target {
    /// The one file that the target edits, from the repository root.
    pub fn path(self) -> &'static str {
        match self {
            Self::Github => ".github/workflows/unhush.yml",
            Self::Gitlab => ".gitlab-ci.yml",
            Self::PreCommit => ".pre-commit-config.yaml",
        }
    }
}

/// What a target makes of its file.
struct Outcome {
    /// `None` for no file.
    text: Option<String>,
    next_steps: Vec<String>,
}

/// What setting `target` up, or with `remove` taking it out, would change. No edit means that it is so already.
pub fn plan(target: Target, root: &Path, remove: bool) -> Result<Plan> {
    let path = target.path();
    // The file is written back, so its byte order mark and line ends must survive the reading.
    let before = match std::fs::read_to_string(root.join(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        read => Some(read.with_context(|| format!("cannot read {path}. Save it as UTF-8 and run again"))?),
    };
    let text = before.as_deref();
    let outcome = match (target, remove) {
        (Target::Github, false) => github::add(text),
        (Target::Github, true) => github::remove(text),
        (Target::Gitlab, false) => gitlab::add(text),
        (Target::Gitlab, true) => block::remove(text),
        (Target::PreCommit, false) => pre_commit::add(text, &Launch::find(root).program()),
        (Target::PreCommit, true) => pre_commit::remove(text),
    };
    let Outcome { text: after, next_steps } = outcome.with_context(|| format!("{path} is left as it is"))?;
    let edit = (after != before).then(|| Edit { path: path.to_owned(), before, after });
    Ok(Plan { edits: edit.into_iter().collect(), next_steps })
}
