//! Sets unhush up in CI and in pre-commit.
