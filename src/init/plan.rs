//! What a set-up target would change, so that writing and `--dry-run` share one description.

/// One file to create, rewrite or delete.
pub struct Edit {
    /// From the repository root.
    pub path: String,
    /// `None` where the file does not exist.
    pub before: Option<String>,
    /// `None` deletes the file.
    pub after: Option<String>,
}

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// What the user must still do by hand.
    pub next_steps: Vec<String>,
}
