//! Brings into the scratch copy the files that git does not hold and tests may need.

use std::fs;
use std::io::Result;
use std::path::Path;

use super::installed;
use crate::change::export::{Replica, symlink};
use crate::change::{Mode, State, path};
use crate::prove::table::{TABLE, any_glob};

const MAX_FILES: usize = 5000;
const MAX_BYTES: u64 = 200 << 20;

#[derive(Default)]
pub struct LeftOut {
    /// Build output, which may have been made from either side of the change.
    pub built: Vec<String>,
    pub too_large: Vec<String>,
}

impl LeftOut {
    /// What a test that fails in every state may be missing.
    pub fn notes(&self) -> Vec<String> {
        let kinds = [
            (&self.built, "it may be built from other code. If the tests need it, build it in the test command"),
            (&self.too_large, "it is ignored by git and too large to copy"),
        ];
        let lacking = kinds.iter().filter(|(files, _)| !files.is_empty());
        lacking.map(|(files, why)| format!("the scratch copy lacks {}: {why}", files.join(", "))).collect()
    }
}

/// Ignored files are copied, not linked, so that a test which writes to one cannot reach the user's.
pub fn bring(replica: &Replica, state: &State) -> Result<LeftOut> {
    let mut left_out = LeftOut::default();
    let Some(origin) = &replica.origin else { return Ok(left_out) };
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        let held = state.list(&folder);
        for entry in fs::read_dir(origin.join(&folder)).into_iter().flatten().flatten() {
            let Ok(name) = entry.file_name().into_string() else { continue };
            let file = path::join(&folder, &name);
            let is_submodule = || state.file(&file).is_some_and(|version| version.mode == Mode::Submodule);
            let is_folder = entry.file_type()?.is_dir();
            let wanted = match held.binary_search_by(|entry| entry.path.cmp(&file)).map(|index| &held[index]) {
                Ok(known) if known.is_folder => {
                    folders.extend(is_folder.then_some(file));
                    continue;
                }
                Ok(_) => is_folder && is_submodule(),
                Err(_) if is_folder => name == "node_modules" || state.repo().ignores(&format!("{file}/")),
                Err(_) => state.repo().ignores(&file),
            };
            if wanted {
                bring_one(replica, &entry.path(), file, &mut left_out)?;
            }
        }
    }
    Ok(left_out)
}

fn bring_one(replica: &Replica, real: &Path, file: String, left_out: &mut LeftOut) -> Result<()> {
    let (name, table) = (path::file_name(&file), &TABLE.scratch);
    let is_linked = table.linked.iter().any(|it| file == *it || file.ends_with(&format!("/{it}")));
    if name == "node_modules" && real.is_dir() {
        installed::mirror(replica, Path::new(&file))?;
    } else if is_linked || real.join("pyvenv.cfg").exists() {
        symlink(real, &replica.root.join(&file))?;
    } else if any_glob(&table.built, name) {
        left_out.built.push(file);
    } else if !is_left_out(name) {
        match fits(real, &mut (MAX_FILES, MAX_BYTES)) {
            Some(()) => copy(replica, Path::new(&file))?,
            None => left_out.too_large.push(file),
        }
    }
    Ok(())
}

pub fn is_left_out(name: &str) -> bool {
    any_glob(&TABLE.scratch.left_out, name)
}

/// Takes `real` from a budget of files and bytes. `None` once that is spent.
fn fits(real: &Path, budget: &mut (usize, u64)) -> Option<()> {
    let Ok(found) = real.symlink_metadata() else { return Some(()) };
    *budget = (budget.0.checked_sub(1)?, budget.1.checked_sub(found.len())?);
    let entries = found.is_dir().then(|| fs::read_dir(real).ok()).flatten();
    entries
        .into_iter()
        .flatten()
        .flatten()
        .filter(|it| it.file_name() != ".git")
        .try_for_each(|it| fits(&it.path(), budget))
}

/// Copies a file or folder from the working tree. What cannot be read, such as a socket, is passed over.
pub fn copy(replica: &Replica, place: &Path) -> Result<()> {
    let Some(real) = replica.origin.as_ref().map(|origin| origin.join(place)) else { return Ok(()) };
    let (Ok(found), copied) = (real.symlink_metadata(), replica.root.join(place)) else { return Ok(()) };
    if copied.symlink_metadata().is_ok() {
        return Ok(());
    }
    if found.is_symlink() {
        replica.link(place, &fs::read_link(real)?)
    } else if found.is_dir() {
        fs::create_dir_all(copied)?;
        let names = fs::read_dir(real).into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.filter(|name| name != ".git").try_for_each(|name| copy(replica, &place.join(name)))
    } else if found.is_file() && fs::File::open(&real).is_ok() {
        fs::copy(real, copied).map(drop)
    } else {
        Ok(())
    }
}
