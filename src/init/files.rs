//! Reads and writes the files of a plan, byte for byte and only inside the repository.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::plan::Edit;
use crate::change::path;

/// The number of links in a row after which Linux gives up too.
const MAX_LINKS: usize = 40;

/// The text exactly as saved, so that writing it back changes nothing. `None` where there is no file.
pub fn read(root: &Path, path: &str) -> Result<Option<String>> {
    match std::fs::read(root.join(path)) {
        Ok(bytes) => String::from_utf8(bytes).map(Some).map_err(|_| anyhow!("{path} is not UTF-8. Save it as UTF-8")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(anyhow!("cannot read {path}: {error}. Make it a readable file")),
    }
}

/// The repository path of the file that `path` leads to, which need not exist yet.
pub fn resolve(root: &Path, path: &str) -> Result<String> {
    let real = follow_links(&root.join(path), MAX_LINKS).with_context(|| format!("cannot follow the link {path}"))?;
    let inside = real.strip_prefix(root.canonicalize()?).ok();
    let Some(inside) = inside.filter(|inside| !inside.starts_with(".git")) else {
        bail!("{path} leads out of the working tree, to {}. Replace the link with a file", real.display());
    };
    Ok(repository_path(inside))
}

pub fn repository_path(relative: &Path) -> String {
    relative.iter().map(|part| path::from_bytes(part.as_encoded_bytes())).collect::<Vec<_>>().join("/")
}

/// As `canonicalize`, where the end of the path may be missing.
fn follow_links(path: &Path, links_left: usize) -> Result<PathBuf> {
    if let Ok(real) = path.canonicalize() {
        return Ok(real);
    }
    let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
    let folder = follow_links(folder, links_left)?;
    match folder.join(name).read_link() {
        Ok(target) => follow_links(&folder.join(target), links_left.checked_sub(1).context("it is a loop")?),
        Err(_) => Ok(folder.join(name)),
    }
}

/// `text` with the line ends of `existing`.
pub fn with_line_ends_of(existing: &str, text: &str) -> String {
    if existing.contains("\r\n") { text.replace('\n', "\r\n") } else { text.to_owned() }
}

/// `existing`, an empty line and `addition`. [`without`] undoes it.
pub fn with_appended(existing: &str, addition: &str) -> String {
    if existing.trim_start_matches('\u{feff}').is_empty() {
        return format!("{existing}{addition}");
    }
    // A file with no final line end stays so, which tells `without` how to restore it.
    let tail = if existing.ends_with('\n') { format!("\n{addition}") } else { format!("\n\n{}", addition.trim_end()) };
    format!("{existing}{}", with_line_ends_of(existing, &tail))
}

/// `text` without the lines in `range` and the empty line before them. `None` when nothing is left.
pub fn without(text: &str, range: std::ops::Range<usize>) -> Option<String> {
    fn chomp(text: &str) -> &str {
        text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
    }
    let (head, tail) = (&text[..range.start], &text[range.end..]);
    let head = if chomp(head).ends_with('\n') { chomp(head) } else { head };
    let rest = match tail.strip_prefix("\r\n").or_else(|| tail.strip_prefix('\n')) {
        Some(following) => format!("{head}{following}"),
        None => format!("{}{tail}", chomp(head)),
    };
    (!rest.is_empty()).then_some(rest)
}

/// Carries out the edits, whose paths are resolved. No file changes until every new text is on disk.
pub fn apply(root: &Path, edits: &[Edit]) -> Result<()> {
    let advice = |edit: &Edit| format!("cannot write {}. Check its permissions and run again", edit.path);
    let mut staged = Vec::new();
    for edit in edits {
        let draft = edit.after.as_ref().map(|text| draft(&root.join(&edit.path), text));
        staged.push(draft.transpose().with_context(|| advice(edit))?);
    }
    for (edit, draft) in edits.iter().zip(staged) {
        let file = root.join(&edit.path);
        match draft {
            Some(draft) => draft.persist(&file).map(drop).with_context(|| advice(edit))?,
            None => {
                std::fs::remove_file(&file).with_context(|| advice(edit))?;
                let folders = path::ancestors(&edit.path).filter(|folder| !folder.is_empty());
                // The first folder that still holds something ends this.
                let _ = folders.map(|folder| root.join(folder)).try_for_each(std::fs::remove_dir);
            }
        }
    }
    Ok(())
}

/// A file beside `file` that is ready to take its place.
fn draft(file: &Path, text: &str) -> Result<tempfile::NamedTempFile> {
    let folder = file.parent().context("it has no folder")?;
    std::fs::create_dir_all(folder)?;
    // Opened by hand, because tempfile's own mode would hide a new file from other users.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Ok(existing) = file.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
