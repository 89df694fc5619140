//! Fuzzing of the readers that have a syntax of their own, on top of the damage that any file gets.

mod patches;
mod settings;

use fastrand::Rng;
use rayon::prelude::*;

use super::{mutate, place, seeds};
use crate::cases::{Files, assert_no_faults, commits};
use crate::support::{BINARY, Project, Run};

/// Damages a text, often with a piece of `syntax`, and now and then with a long run of one.
fn mutate_with(text: &mut String, donor: &str, syntax: &[&str], random: &mut Rng) {
    let (at, piece) = (place(text, random), syntax[random.usize(..syntax.len())]);
    match random.u8(..20) {
        0 => text.insert_str(at, &piece.repeat(random.usize(2..3000))),
        1..10 => text.insert_str(at, piece),
        _ => mutate(text, donor, random),
    }
}

/// Commits one change for each seed. `fault` is given the repository, the binary and the commit, and gives a bad run.
fn in_batches(
    change: impl Fn(&mut Rng) -> [Files; 2],
    fault: impl Fn(&Project, &str, &str, &mut Rng) -> Option<Run> + Sync,
) {
    let binary = std::env::var("FUZZ_BINARY").unwrap_or(BINARY.to_owned());
    for batch in seeds(100).collect::<Vec<_>>().chunks(500) {
        let mut randoms: Vec<Rng> = batch.iter().map(|seed| Rng::with_seed(*seed)).collect();
        let changes: Vec<_> = randoms.iter_mut().map(&change).collect();
        let (project, ids) = commits(changes.iter().map(|sides| sides.each_ref()));
        let faults = (batch, &changes, &ids, randoms).into_par_iter().filter_map(|(seed, sides, id, mut random)| {
            let run = fault(&project, &binary, id, &mut random)?;
            Some(format!("SEED={seed}: status {}: {}\n{sides:?}", run.status, run.stderr))
        });
        assert_no_faults(faults.collect());
    }
}
