//! `unhush verify`.
