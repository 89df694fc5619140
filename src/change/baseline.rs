//! The state that an agent's work is measured from.
