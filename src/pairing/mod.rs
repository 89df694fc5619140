//! Decides which fact before the change is which fact after it: by identity, then by similarity.

pub mod checks;
mod comparison;
mod implication;
pub mod leads;
pub mod markers;
mod matching;
mod outline;
mod survivors;
pub mod tests;

pub use outline::{TestName, TestOutline, outline};
