//! `unhush history`.
