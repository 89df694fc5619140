//! `out-of-scope`: a file touched outside the allowed paths, or inside a protected one.

use crate::change::{Change, ChangedFile};
use crate::config::Scope;
use crate::finding::Finding;

pub fn judge(change: &Change, scope: &Scope) -> Vec<Finding> {
    change.files.iter().filter_map(|file| out_of_scope(file, scope)).collect()
}

fn out_of_scope(file: &ChangedFile, scope: &Scope) -> Option<Finding> {
    let mut versions = file.after.iter().chain(&file.before);
    let (path, objection) = versions.find_map(|version| Some((&version.path, scope.objection(&version.path)?)))?;
    let verb = match (&file.before, &file.after) {
        (None, _) => "added",
        (_, None) => "deleted",
        _ if file.old_path().is_none() => "changed",
        _ if path == file.path() => "moved here",
        _ => "moved away",
    };
    let digest = file.after.as_ref().map_or(0, |version| version.digest());
    let mut finding = Finding::new("out-of-scope", file.path(), format!("`{path}` was {verb}, and it is {objection}"));
    if file.before.is_some() && file.after.is_some() {
        finding.line = file.hunks().first().map_or(1, |hunk| hunk.after.start + 1);
    }
    Some(finding.digest(digest))
}
