//! Writes a state into a scratch folder.
