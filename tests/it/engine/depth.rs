//! The engine parses only what a change can affect. That must not change what blocks.

use std::panic::AssertUnwindSafe;

use unhush::change::{Repo, Source};
use unhush::config::Governing;
use unhush::facts::Depth;
use unhush::finding::Level;
use unhush::judge::judge_to_depth;

use crate::cases::{self, assert_no_faults, commits};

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

#[test]
fn every_case_and_its_reverse_block_alike_at_each_depth() {
    let cases = cases::all();
    let (project, ids) = commits(cases.iter().map(|case| [&case.before, &case.after]));
    let repo = Repo::discover(project.root()).unwrap();
    let faults = cases.iter().zip(&ids).flat_map(|(case, id)| {
        let fault =
            |(way, range): (&str, String)| Some(format!("{}{way}: {}", case.name, blocking(&repo, &range).err()?));
        [("", id.clone()), (" reversed", format!("{id}..{id}^"))].map(fault)
    });
    assert_no_faults(faults.flatten().collect());
}

#[test]
#[ignore = "needs a clone of a real project, named by REPOSITORY"]
fn real_commits_and_their_reverses_block_alike_at_each_depth() {
    let repo = Repo::discover(std::env::var("REPOSITORY").unwrap().as_ref()).unwrap();
    let ranges = super::seeds(200).flat_map(|back| [format!("@~{back}"), format!("@~{back}..@~{back}^")]);
    assert_no_faults(ranges.filter_map(|range| Some(format!("{range}: {}", blocking(&repo, &range).err()?))).collect());
}
