//! Settings and module resolution.
