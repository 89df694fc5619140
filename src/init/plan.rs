//! What a set-up target would change, so that writing and `--dry-run` share one description.

use crate::change::decode;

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

impl Plan {
    pub fn change(&mut self, path: &str, before: Option<String>, after: Option<String>) {
        self.edits.push(Edit { path: path.to_owned(), before, after });
    }
}

impl Edit {
    /// A unified diff, for the reader.
    pub fn diff(&self) -> String {
        let name = |side: &str, text: &Option<String>| match text {
            Some(_) => format!("{side}/{}", self.path),
            None => "/dev/null".to_owned(),
        };
        let [before, after] = [&self.before, &self.after].map(|text| decode(text.as_deref().unwrap_or("").as_bytes()));
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(name("a", &self.before)).set_modified_filename(name("b", &self.after));
        options.create_patch(&before, &after).to_string()
    }
}
