//! `unhush prove`.
