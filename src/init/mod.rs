//! Sets unhush up in a project.

pub mod ci;
pub mod plan;
