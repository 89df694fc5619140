//! What one side of one file says: its tests, checks, markers and settings.

pub mod modules;
pub mod settings;
