//! Remembers which command passed on which files.

use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CheckRun, Status};
use crate::change::Repo;
use crate::config::Check;

const VERSION: u32 = 1;
const MAX_PASSES: usize = 64;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// Newest first.
    passes: Vec<Pass>,
}

#[derive(Serialize, Deserialize)]
struct Pass {
    tree: String,
    run: CheckRun,
}

/// A record that cannot be read or written only costs a run, so neither is an error.
pub struct Passes {
    file: PathBuf,
    passes: Vec<Pass>,
}

impl Passes {
    pub fn load(repo: &Repo) -> Self {
        let file = repo.git_dir().join("unhush").join("checks").join("passes.json");
        let stored = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
        Self { file, passes: stored.filter(|stored| stored.version == VERSION).map_or(Vec::new(), |it| it.passes) }
    }

    pub fn find(&self, tree: &str, check: &Check) -> Option<CheckRun> {
        let pass = self.passes.iter().find(|pass| pass.tree == tree && pass.run.command == check.run)?;
        Some(CheckRun { name: check.name.clone(), status: Status::Cached, ..pass.run.clone() })
    }

    /// Replaces what is known of these commands on `tree`. Passes count only if the files `held_still` meanwhile.
    pub fn record(mut self, tree: &str, runs: &[&CheckRun], held_still: bool) {
        let known = self.passes.len();
        self.passes.retain(|pass| pass.tree != tree || runs.iter().all(|run| run.command != pass.run.command));
        let passed = runs.iter().filter(|run| held_still && run.status == Status::Passed);
        let mut passes: Vec<Pass> = passed.map(|run| Pass { tree: tree.to_owned(), run: (*run).clone() }).collect();
        if passes.is_empty() && self.passes.len() == known {
            return;
        }
        passes.append(&mut self.passes);
        passes.truncate(MAX_PASSES);
        let _ = self.write(&Stored { version: VERSION, passes });
    }

    fn write(&self, stored: &Stored) -> std::io::Result<()> {
        let folder = self.file.with_file_name("");
        std::fs::create_dir_all(&folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&serde_json::to_vec(stored)?)?;
        draft.persist(&self.file)?;
        Ok(())
    }
}
