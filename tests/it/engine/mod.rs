//! Invariants and limits of the engine. `ROUNDS=n` sets how many changes the seeded tests try, and `SEED=n` which.

mod depth;
mod files;
mod fuzz;
mod limits;
mod refactoring;
mod reuse;
mod suite;

use std::ops::Range;

fn seeds(rounds: u64) -> Range<u64> {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("SEED", 0);
    first..first + number("ROUNDS", rounds)
}
