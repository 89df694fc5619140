//! What a CI service says about the run: which commits to judge, and whether a reviewer accepted them.

pub mod accept;
mod github;
mod gitlab;
mod range;
pub mod unseen;

use anyhow::Result;

use crate::change::{Change, Repo};

pub enum Service {
    Github(github::Event),
    Gitlab,
}

/// What an accept label does in this run.
pub enum Label {
    Accepts {
        note: String,
    },
    /// `advice` is for a run that fails.
    Absent {
        advice: String,
    },
    NotApplicable,
}

impl Service {
    /// `CI=true` alone is not enough: agents and test runners set that too.
    pub fn detect() -> Result<Option<Self>> {
        let is_set = |name| variable(name).as_deref() == Some("true");
        if is_set("GITHUB_ACTIONS") {
            return Ok(Some(Self::Github(github::Event::read()?)));
        }
        Ok(is_set("GITLAB_CI").then_some(Self::Gitlab))
    }

    /// The change that started this run.
    pub fn change(&self, repo: &Repo) -> Result<Change> {
        let range = match self {
            Self::Github(event) => event.range(&range::Checkout::new(repo, github::FULL_HISTORY))?,
            Self::Gitlab => gitlab::range(&range::Checkout::new(repo, gitlab::FULL_HISTORY))?,
        };
        let base = range.base.map_or_else(|| "nothing".to_owned(), |base| base.short());
        let label = format!("{}, {base}..{}", range.what, range.tip.short());
        Change::between(repo.files_at(range.base)?, repo.files_at(Some(range.tip))?, label)
    }

    pub fn label(&self, name: &str) -> Label {
        match self {
            Self::Github(event) => event.label(name),
            Self::Gitlab => gitlab::label(name),
        }
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
