//! Commits and their authors.
