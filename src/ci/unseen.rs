//! Files whose content a patch leaves out.

use crate::change::{Change, path};
use crate::facts::pack::grammar_of;
use crate::finding::{Unchecked, Verdict};

const SETTINGS: [&str; 7] = ["json", "jsonc", "yml", "yaml", "toml", "ini", "cfg"];

/// Lists these files as not judged. An attribute can make git call any file binary, so text among them fails the run.
pub fn report(verdict: &mut Verdict, unseen: Vec<String>, change: &Change) {
    for file in unseen.into_iter().filter(|file| change.covers(file)) {
        let was_text = change.before.read(&file).is_some_and(|text| !text.contains(['\0', '\u{fffd}']));
        let blocks = was_text || grammar_of(&file).is_some() || SETTINGS.contains(&path::extension(&file));
        match verdict.unchecked.iter().position(|known| known.path == file) {
            Some(index) => drop(verdict.unchecked.remove(index)),
            None => verdict.files = verdict.files.saturating_sub(1),
        }
        let why = "the patch calls it binary and leaves its content out; `git diff --binary` includes it".to_owned();
        verdict.unchecked.push(Unchecked { path: file, why, blocks });
    }
    verdict.unchecked.sort_by(|a, b| a.path.cmp(&b.path));
}
