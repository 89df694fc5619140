//! Git's ignore rules. They come from text, so the rules from before a change work like those on disk.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::change::{Repo, State, decode, path};

pub const FILE_NAME: &str = ".gitignore";

/// Folders that tools fill. A change may ignore these, or a first `.gitignore` would have them all judged.
const TOOL_FOLDERS: &str = "node_modules bower_components jspm_packages .pnpm-store .yarn dist build out target \
    coverage htmlcov .nyc_output test-results playwright-report storybook-static .next .nuxt .output .svelte-kit \
    .astro .angular .expo .turbo .vercel .wrangler .cache .parcel-cache .gradle .terraform .direnv .idea \
    __pycache__ .tox .nox .eggs .hypothesis .husky";

/// Files by which a tool marks a folder as its own.
const TOOL_MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

/// The ignore rules from before a change. They are read only for folders in which something is ignored now.
pub struct Earlier<'a> {
    state: &'a State,
    root: &'a Path,
    outermost: Rules,
    /// `None` for a folder that was ignored whole.
    by_folder: Mutex<FxHashMap<String, Option<Rules>>>,
}

impl<'a> Earlier<'a> {
    pub fn new(state: &'a State, root: &'a Path, outermost: Rules) -> Self {
        Self { state, root, outermost, by_folder: Mutex::default() }
    }

    /// Whether a path was ignored already, or belongs to a tool.
    pub fn allow_ignoring(&self, file: &str, is_folder: bool) -> bool {
        let folders = is_folder.then_some(file).into_iter().chain(path::ancestors(file));
        self.rules_in(path::folder(file)).is_none_or(|rules| rules.ignore(file, is_folder))
            || folders.filter(|folder| !folder.is_empty()).any(|folder| self.is_tool_folder(folder))
    }

    fn rules_in(&self, folder: &str) -> Option<Rules> {
        let by_folder = || self.by_folder.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = by_folder().get(folder) {
            return known.clone();
        }
        let outer = match folder {
            "" => Some(self.outermost.clone()),
            _ => self.rules_in(path::folder(folder)).filter(|rules| !rules.ignore(folder, true)),
        };
        let file = path::join(folder, FILE_NAME);
        let rules = outer.map(|outer| match self.state.read(&file) {
            Some(text) => outer.with(file.len() - FILE_NAME.len(), &text),
            None => outer,
        });
        by_folder().insert(folder.to_owned(), rules.clone());
        rules
    }

    fn is_tool_folder(&self, folder: &str) -> bool {
        let name = path::file_name(folder);
        TOOL_FOLDERS.split(' ').any(|known| known == name)
            || name.ends_with(".egg-info")
            || TOOL_MARKERS.iter().any(|marker| self.root.join(folder).join(marker).exists())
    }
}

/// The rules that hold in one folder. Cheap to clone.
#[derive(Clone, Default)]
pub struct Rules {
    innermost: Option<Arc<RuleFile>>,
    fold_case: bool,
}

struct RuleFile {
    /// The length of its folder's prefix.
    depth: usize,
    patterns: Vec<Pattern>,
    outer: Option<Arc<RuleFile>>,
}

struct Pattern {
    glob: String,
    ignores: bool,
    folders_only: bool,
    /// With no `/` in it, it matches a name at any depth.
    any_depth: bool,
}

impl Rules {
    /// The rules that no change can hold: the user's own, and this clone's.
    pub fn outside_the_tree(repo: &Repo, fold_case: bool) -> Result<Self> {
        let git = repo.git()?;
        let default = || {
            let home = std::env::var_os("XDG_CONFIG_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
            Some(home.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
        };
        let users = git.config()?.get_path("core.excludesFile").ok().or_else(default);
        let mut rules = Self { innermost: None, fold_case };
        for file in users.into_iter().chain([git.commondir().join("info/exclude")]) {
            if let Ok(bytes) = std::fs::read(repo.work_dir()?.join(file)) {
                rules = rules.with(0, &decode(&bytes));
            }
        }
        Ok(rules)
    }

    /// These rules, and those of an ignore file in the folder whose prefix is `depth` long.
    pub fn with(&self, depth: usize, text: &str) -> Self {
        let patterns = self.folded(text).lines().filter_map(Pattern::parse).collect();
        Self { innermost: Some(Arc::new(RuleFile { depth, patterns, outer: self.innermost.clone() })), ..*self }
    }

    /// Whether this very path is ignored. The folders above it are not looked at.
    pub fn ignore(&self, file: &str, is_folder: bool) -> bool {
        let file = self.folded(file);
        let name = path::file_name(&file);
        let mut files = std::iter::successors(self.innermost.as_deref(), |rules| rules.outer.as_deref());
        let decisive = files.find_map(|rules| {
            rules.patterns.iter().rev().find(|pattern| {
                let subject = if pattern.any_depth { name } else { &file[rules.depth..] };
                (is_folder || !pattern.folders_only) && fast_glob::glob_match(&pattern.glob, subject)
            })
        });
        decisive.is_some_and(|pattern| pattern.ignores)
    }

    fn folded<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.fold_case { Cow::Owned(text.to_ascii_lowercase()) } else { Cow::Borrowed(text) }
    }
}

impl Pattern {
    fn parse(line: &str) -> Option<Self> {
        let trimmed = line.trim_end_matches(' ');
        let line = if trimmed.ends_with('\\') { line.get(..=trimmed.len())? } else { trimmed };
        if line.is_empty() || line.starts_with('#') {
            return None;
        }
        let (ignores, line) = line.strip_prefix('!').map_or((true, line), |rest| (false, rest));
        let (folders_only, line) = line.strip_suffix('/').map_or((false, line), |rest| (true, rest));
        let glob = to_glob(line.strip_prefix('/').unwrap_or(line));
        fast_glob::validate(&glob).ok()?;
        Some(Self { glob, ignores, folders_only, any_depth: !line.contains('/') })
    }
}

/// Git knows no braces, and no `!` inside a pattern. It does know named classes.
fn to_glob(pattern: &str) -> String {
    let mut glob = String::with_capacity(pattern.len());
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(letter) if letter.is_alphanumeric() => glob.push(letter),
                escaped => glob.extend(['\\'].into_iter().chain(escaped)),
            },
            '{' | '}' => glob.extend(['\\', character]),
            '!' if glob.is_empty() => glob.push_str("\\!"),
            _ => glob.push(character),
        }
    }
    let classes = [
        ("[:digit:]", "0-9"),
        ("[:xdigit:]", "0-9A-Fa-f"),
        ("[:lower:]", "a-z"),
        ("[:upper:]", "A-Z"),
        ("[:alpha:]", "A-Za-z"),
        ("[:alnum:]", "0-9A-Za-z"),
        ("[:space:]", " \t"),
    ];
    if glob.contains("[:") { classes.iter().fold(glob, |glob, (name, range)| glob.replace(name, range)) } else { glob }
}
