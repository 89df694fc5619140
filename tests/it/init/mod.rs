//! `unhush init`.
