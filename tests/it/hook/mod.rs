//! `unhush hook` and `unhush status`.
