//! Invariants and limits of the engine.
