//! The agent hook: one core, and an adapter for each host.
