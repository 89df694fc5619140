//! The settings that decide how much the project's checks say.
