//! The worktrees that a conversation works in.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::payload::Call;
use super::store;
use crate::change::Repo;

pub struct Place {
    pub repo: Repo,
    /// When the turn began, in milliseconds, if the conversation has come here from another worktree.
    pub turn_began_elsewhere: Option<i64>,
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

    /// Whether `repo` is one of these, or another worktree of one.
    pub fn include(&self, repo: &Repo) -> bool {
        self.all.iter().any(|place| place.repo.common_dir() == repo.common_dir())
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
    Ok(vec![Place { repo, turn_began_elsewhere: None }])
}

fn worktrees_known_to(conversation: &str, repo: Repo) -> Option<Vec<Place>> {
    let known = repo.worktree_git_dirs().into_iter().filter(|git_dir| store::exists(git_dir, conversation));
    let (here, elsewhere): (Vec<PathBuf>, Vec<PathBuf>) = known.partition(|git_dir| git_dir == repo.git_dir());
    if here.is_empty() && elsewhere.is_empty() {
        return None;
    }
    let turn_began_elsewhere =
        elsewhere.iter().filter_map(|git_dir| store::peek(git_dir, conversation)?.turn_began).max();
    let others = elsewhere.iter().filter_map(|git_dir| Repo::discover(git_dir).ok());
    let others = others.filter(|other| other.work_dir().is_ok_and(Path::exists));
    let mut places = vec![Place { repo, turn_began_elsewhere }];
    places.extend(others.map(|repo| Place { repo, turn_began_elsewhere: None }));
    Some(places)
}
