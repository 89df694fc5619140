//! Runs the project's own checks.
