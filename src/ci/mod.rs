//! Finds the range that a CI event asks to judge.
