//! The worktrees that a conversation works in.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::payload::Call;
use super::store;
use crate::change::Repo;

pub struct Place {
    pub repo: Repo,
    /// When the turn began, in milliseconds, in this worktree or the one that the conversation came from.
    pub turn_began: Option<i64>,
    /// Whether the conversation may have unjudged work in any worktree.
    pub is_working: bool,
}

pub struct Places {
    /// Never empty. The one that the agent is in comes first.
    pub all: Vec<Place>,
}

impl Places {
    pub fn of(call: &Call) -> Result<Self> {
        let mut all: Vec<Place> = Vec::new();
        let mut failure = None;
        for folder in call.folders() {
            match around(&folder, &call.conversation) {
                Ok(places) => all.extend(places),
                Err(error) => failure = Some(error),
            }
        }
        let mut seen: Vec<PathBuf> = Vec::new();
        all.retain(|place| {
            let git_dir = place.repo.git_dir().to_owned();
            let is_new = !seen.contains(&git_dir);
            seen.push(git_dir);
            is_new
        });
        match failure {
            Some(error) if all.is_empty() => Err(error),
            _ => Ok(Self { all }),
        }
    }

    /// `repo`, if it is one of these or another worktree of one.
    pub fn admit(&self, repo: Repo) -> Option<Place> {
        let related = self.all.iter().find(|place| place.repo.common_dir() == repo.common_dir())?;
        Some(Place { repo, ..*related })
    }
}

/// An agent's `cd` does not leave its work behind. Nor does it make a nested clone the project, whose commands
/// would then be run.
fn around(folder: &Path, conversation: &str) -> Result<Vec<Place>> {
    let here = Repo::discover(folder);
    if !conversation.is_empty() {
        let enclosing = |inner: &Repo| Repo::discover(inner.work_dir().ok()?.parent()?).ok();
        let project = std::iter::once_with(|| Repo::discover(Path::new(&std::env::var_os("CLAUDE_PROJECT_DIR")?)).ok());
        let mut candidates = std::iter::successors(here.as_ref().ok().cloned(), enclosing).chain(project.flatten());
        if let Some(places) = candidates.find_map(|repo| worktrees_known_to(conversation, repo)) {
            return Ok(places);
        }
    }
    let repo = here?;
    repo.work_dir()?;
    Ok(vec![Place { repo, turn_began: None, is_working: false }])
}

fn worktrees_known_to(conversation: &str, repo: Repo) -> Option<Vec<Place>> {
    let mut known = repo.worktree_git_dirs();
    known.retain(|git_dir| store::exists(git_dir, conversation));
    let records = Vec::from_iter(known.iter().map(|git_dir| store::peek(git_dir, conversation).unwrap_or_default()));
    let turn_began = records.iter().map(|record| record.turn_began).max()?;
    let is_working = records.iter().any(|record| record.is_working);
    let others = known.iter().filter(|git_dir| *git_dir != repo.git_dir()).filter_map(|it| Repo::discover(it).ok());
    let others: Vec<Repo> = others.filter(|other| other.work_dir().is_ok_and(Path::exists)).collect();
    Some(std::iter::once(repo).chain(others).map(|repo| Place { repo, turn_began, is_working }).collect())
}
