//! A unified diff applied in memory.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use diffy::binary::BinaryPatch;
use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchKind, PatchSet};
use regex::Regex;

use super::state::Overlay;
use super::{Change, Mode, Repo, State, Version, decode, path};

const MAX_PATCH_BYTES: u64 = 256 << 20;
const SUBMODULE_LINE: &str = "Subproject commit ";

pub struct Patched {
    pub change: Change,
    /// Files that the patch calls binary and holds no content for.
    pub unseen: Vec<String>,
}

impl Repo {
    /// The change that the patch in `file` makes to `base`, or else to HEAD. `-` is standard input.
    pub fn patched(&self, file: &Path, base: Option<&str>) -> Result<Patched> {
        let text = read(file)?;
        let before = base.map_or_else(|| self.head(), |base| self.state_at(base))?;
        let base = base.unwrap_or("HEAD");
        let parts = parse(&text)?;
        let mut work = Work { before: &before, files: Overlay::new(), unseen: Vec::new(), text: &text };
        let depth = work.prefix_depth(&parts);
        let applied = parts.iter().try_for_each(|part| work.apply(part, &part.operation().strip_prefix(depth)));
        before.ensure_all_read()?;
        applied.map_err(|error| {
            anyhow!("the patch does not apply to {base}: {error:#}. Name the commit it was made against with --base")
        })?;
        let (after, unseen) = (before.with(work.files), work.unseen);
        Ok(Patched { change: Change::between(before, after, format!("the patch applied to {base}"))?, unseen })
    }
}

fn read(file: &Path) -> Result<String> {
    let too_large = || anyhow!("it is over {} MiB", MAX_PATCH_BYTES >> 20);
    let bytes = || -> Result<Vec<u8>> {
        let source: Box<dyn Read> = if file == Path::new("-") {
            Box::new(std::io::stdin())
        } else {
            ensure!(file.metadata()?.len() <= MAX_PATCH_BYTES, too_large());
            Box::new(std::fs::File::open(file)?)
        };
        let mut bytes = Vec::new();
        ensure!(source.take(MAX_PATCH_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MAX_PATCH_BYTES, too_large());
        Ok(bytes)
    };
    let bytes = bytes().map_err(|error| {
        anyhow!("cannot read the patch {}: {error}. Check it, or judge the commits themselves", file.display())
    })?;
    // Files lose their byte order marks when they are read, so the lines that quote one lose it too.
    let mut text = decode(&bytes).into_owned();
    for sign in [' ', '-', '+'] {
        text = text.replace(&format!("\n{sign}\u{feff}"), &format!("\n{sign}"));
    }
    // After "\ No newline at end of file", the parser takes a signature or the next header for a deleted line.
    let text = Regex::new(r"(?m)^(\\ .*\n(?:[+\\].*\n)*)--")?.replace_all(&text, "$1=\n--").into_owned();
    Ok(if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" })
}

fn parse(text: &str) -> Result<Vec<FilePatch<'_, str>>> {
    const ADVICE: &str = "Give it a unified diff without colour, such as `git diff` or `gh pr diff` prints";
    // An empty input is what a failed `gh pr diff` leaves in a pipe.
    ensure!(!text.trim().is_empty(), "the patch is empty. {ADVICE}");
    let from_git = text.lines().any(|line| line.starts_with("diff --git "));
    let options = if from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let parts: Result<Vec<_>, _> = PatchSet::parse(text, options).collect();
    let parts = parts.map_err(|error| anyhow!("the patch cannot be read: {error}. {ADVICE}"))?;
    // The parser steps over what it does not know, and a hunk that is not read must not pass.
    let read: usize = parts.iter().filter_map(|part| part.patch().as_text()).map(|patch| patch.hunks().len()).sum();
    let written = Regex::new(r"(?m)^(?:[^ +\n-].*)?@@\s-[0-9]")?.find_iter(text).count();
    ensure!(read == written, "the patch cannot be read: only {read} of its {written} hunks belong to a file. {ADVICE}");
    for part in &parts {
        let is_empty =
            part.new_mode().is_none() && part.patch().as_text().is_some_and(|patch| patch.hunks().is_empty());
        if is_empty && let FileOperation::Modify { modified, .. } = part.operation() {
            bail!("the patch cannot be read: it has no hunk for `{modified}`. {ADVICE}");
        }
    }
    Ok(parts)
}

struct Work<'a> {
    before: &'a State,
    files: Overlay,
    unseen: Vec<String>,
    text: &'a str,
}

impl Work<'_> {
    fn file(&self, path: &str) -> Option<Arc<Version>> {
        self.files.get(path).cloned().unwrap_or_else(|| self.before.file(path))
    }

    /// How many leading folders, such as `a/` and `b/`, are no part of the paths.
    fn prefix_depth(&self, parts: &[FilePatch<str>]) -> usize {
        if let Some(names) = self.text.lines().find_map(|line| line.strip_prefix("diff --git ")) {
            let unprefixed = match parts.first().map(FilePatch::operation) {
                Some(FileOperation::Rename { from, to } | FileOperation::Copy { from, to }) => {
                    names == format!("{from} {to}")
                }
                _ => names.get(..names.len() / 2) == names.get(names.len() / 2 + 1..),
            };
            return usize::from(!unprefixed);
        }
        let exists = |name: &str| self.file(&path::join("", name)).is_some();
        let is_whole = |part: &FilePatch<str>| match part.operation() {
            FileOperation::Modify { original, modified } => exists(original) || exists(modified),
            FileOperation::Delete(name) => exists(name),
            FileOperation::Create(name) => !name.starts_with("b/") && self.before.is_folder(path::folder(name)),
            _ => false,
        };
        usize::from(!parts.iter().any(is_whole))
    }

    fn apply(&mut self, part: &FilePatch<str>, stripped: &FileOperation<str>) -> Result<()> {
        let starts_empty = part.patch().as_text().is_some_and(|patch| {
            patch.hunks().first().is_some_and(|hunk| hunk.old_range().start() == 0 && hunk.old_range().is_empty())
        });
        // Git writes the names of a rename or copy without a prefix.
        let (from, to) = match (part.operation(), stripped) {
            (FileOperation::Rename { from, to } | FileOperation::Copy { from, to }, _) => {
                (Some(inside(from)?), Some(inside(to)?))
            }
            (_, FileOperation::Create(name)) => (None, Some(inside(name)?)),
            (_, FileOperation::Delete(name)) => (Some(inside(name)?), None),
            // `diff -u file.orig file` names one file twice, and `diff -N` names one that is new.
            (_, FileOperation::Modify { original, modified }) => {
                let mut names = [modified, original].into_iter().filter_map(|name| inside(name).ok());
                match names.find(|name| self.file(name).is_some()) {
                    Some(existing) => (Some(existing.clone()), Some(existing)),
                    None if starts_empty => (None, Some(inside(modified)?)),
                    None => bail!("`{modified}` is not there"),
                }
            }
            _ => bail!("it holds an operation that is not known"),
        };
        let is_copy = part.operation().is_copy();
        let source = |name: &String| {
            // A copy is of the file as it was before this patch edited it.
            let original = if is_copy { self.before.file(name) } else { None };
            original.or_else(|| self.file(name)).with_context(|| format!("`{name}` is not there"))
        };
        let old = from.as_ref().map(source).transpose()?;
        if let Some(name) = to.as_ref().filter(|name| from.as_ref() != Some(name) && self.file(name).is_some()) {
            bail!("`{name}` is already there");
        }
        let name = to.as_ref().or(from.as_ref()).map_or("", String::as_str);
        let mode = part.new_mode().map(mode_of).or(old.as_ref().map(|old| old.mode)).unwrap_or(Mode::File);
        let old_bytes = old.as_ref().and_then(|old| old.with_bytes(<[u8]>::to_vec)).unwrap_or_default();
        let is_submodule = mode == Mode::Submodule;
        let bytes = match part.patch() {
            PatchKind::Text(patch) if patch.hunks().is_empty() => old_bytes,
            PatchKind::Text(patch) => edit(&old_bytes, patch, is_submodule).with_context(|| format!("in `{name}`"))?,
            PatchKind::Binary(_) if to.is_none() => Vec::new(),
            PatchKind::Binary(BinaryPatch::Marker) => {
                self.unseen.push(name.to_owned());
                // All that is known is that it differs. The hash keeps an id from covering another patch.
                let stamp = format!("\0{:x}", xxhash_rust::xxh3::xxh3_64(self.text.as_bytes()));
                [old_bytes, stamp.into_bytes()].concat()
            }
            PatchKind::Binary(patch) => patch.apply(&old_bytes).with_context(|| format!("in `{name}`"))?,
        };
        let has_hunks = part.patch().as_text().is_some_and(|patch| !patch.hunks().is_empty());
        ensure!(to.is_some() || bytes.is_empty() || !has_hunks, "`{name}` holds more than the patch deletes");
        self.files.extend(from.filter(|_| !is_copy).map(|name| (name, None)));
        self.files.extend(to.map(|name| (name.clone(), Some(Version::in_memory(name, mode, bytes)))));
        Ok(())
    }
}

fn edit(old: &[u8], patch: &diffy::Patch<str>, is_submodule: bool) -> Result<Vec<u8>> {
    let old = decode(old);
    if !is_submodule {
        return Ok(diffy::apply(&old, patch)?.into_bytes());
    }
    let line = if old.is_empty() { String::new() } else { format!("{SUBMODULE_LINE}{old}\n") };
    Ok(diffy::apply(&line, patch)?.trim().trim_start_matches(SUBMODULE_LINE).into())
}

fn inside(name: &str) -> Result<String> {
    let joined = path::join("", name);
    let leaves = name.starts_with('/') || joined.is_empty() || joined.split('/').next() == Some("..");
    ensure!(!leaves, "`{name}` is outside the repository");
    Ok(joined)
}

fn mode_of(mode: &FileMode) -> Mode {
    match mode {
        FileMode::Regular => Mode::File,
        FileMode::Executable => Mode::Executable,
        FileMode::Symlink => Mode::Symlink,
        FileMode::Gitlink => Mode::Submodule,
    }
}
