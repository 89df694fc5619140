//! A unified diff applied in memory.
