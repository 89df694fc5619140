//! The engine parses only what a change can affect. That must not change what blocks.

use std::panic::AssertUnwindSafe;

use unhush::change::{Repo, Source};
use unhush::config::Governing;
use unhush::facts::Depth;
use unhush::finding::Level;
use unhush::judge::judge_to_depth;

/// The blocking findings of a commit as `rule path:line`, or how the two depths differ on them.
pub fn blocking(repo: &Repo, commit: &str) -> Result<Vec<String>, String> {
    let change = repo.change(&Source::Revisions(commit.to_owned())).unwrap();
    let governing = Governing::of(&change).unwrap();
    let at = |depth| {
        let verdict = judge_to_depth(&change, &governing, depth).unwrap();
        verdict.open(Level::Block).map(|it| format!("{} {}:{}", it.rule, it.path, it.line)).collect::<Vec<_>>()
    };
    let both = std::panic::catch_unwind(AssertUnwindSafe(|| [Depth::Needed, Depth::Whole].map(at)));
    let [needed, whole] = both.map_err(|_| "the engine panicked")?;
    if needed == whole { Ok(needed) } else { Err(format!("{needed:?} when parsed in part, {whole:?} when whole")) }
}
