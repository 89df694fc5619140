//! Judges each commit of a range on its own.
