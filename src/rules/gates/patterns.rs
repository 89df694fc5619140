//! The many ways in which tools name files.

use regex::Regex;

use super::files::inside;
use crate::change::path;
use crate::facts::settings::{Setting, Syntax};

pub struct Pattern<'a> {
    pub setting: &'a Setting,
    pub is_negated: bool,
    syntax: Syntax,
    glob: String,
    plain: String,
    regex: Option<Regex>,
}

impl<'a> Pattern<'a> {
    pub fn of(setting: &'a Setting) -> Self {
        Self::new(setting, &setting.value, setting.option.syntax)
    }

    pub fn new(setting: &'a Setting, written: &str, syntax: Syntax) -> Self {
        let is_negated = written.starts_with('!') && !written.starts_with("!(");
        let text = if is_negated { written.trim_start_matches('!') } else { written };
        let regex = (syntax == Syntax::Regex).then(|| Regex::new(&text.replace("<rootDir>", "")).ok()).flatten();
        let text = text.split("::").next().unwrap_or(text);
        let text = ["<rootDir>", "${configDir}"].iter().fold(text, |text, root| text.trim_start_matches(root));
        let is_rooted = text.starts_with(['/', '.']) && text.contains('/');
        let mut glob = path::join("", &braces(text));
        if syntax == Syntax::Module && !glob.contains('/') && !glob.ends_with(".py") {
            glob = glob.trim_end_matches(".*").replace('.', "/");
        }
        let floats = match syntax {
            Syntax::Glob => !is_rooted && !glob.contains('/'),
            Syntax::Part | Syntax::Module => !glob.is_empty() && !glob.starts_with(".."),
            _ => false,
        };
        let glob = if floats && !glob.is_empty() { format!("**/{glob}") } else { path::join(&setting.base, &glob) };
        let pieces = glob.split(['{', '[', '\\']).next().unwrap_or_default().split(['*', '?']);
        let plain =
            pieces.map(|piece| piece.trim_matches('/')).max_by_key(|piece| piece.len()).unwrap_or_default().to_owned();
        Self { setting, is_negated, syntax, glob, plain, regex }
    }

    pub fn matches(&self, file: &str) -> bool {
        let inside = inside(&self.setting.base, file);
        if let Some(regex) = &self.regex {
            return regex.is_match(inside)
                || regex.is_match(&format!("/{inside}"))
                || path::is_within(file, &self.glob);
        }
        if self.syntax == Syntax::Package && !self.glob.ends_with("**") {
            // An import path is taken to name the whole module.
            let is_import_path = !self.setting.value.starts_with('.') && self.setting.value.contains('.');
            return match self.glob.strip_suffix("...") {
                Some(root) => is_import_path || path::is_within(file, root.trim_end_matches('/')),
                None => path::folder(file) == self.glob || file == self.glob,
            };
        }
        if self.syntax == Syntax::Part && inside.contains(self.glob.trim_start_matches("**/").trim_matches('*')) {
            return true;
        }
        // Most files are ruled out by the longest piece of plain text in the glob.
        if !self.plain.is_empty() && !file.contains(&self.plain) {
            return false;
        }
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let folders = path::ancestors(file).filter(|folder| folder.len() > self.setting.base.len());
        path::is_within(file, &self.glob)
            || [file, stem].into_iter().chain(folders).any(|place| fast_glob::glob_match(&self.glob, place))
    }

    /// Whether it names this one file, with no wildcard.
    pub fn names_only(&self, file: &str) -> bool {
        let name = path::file_name(self.setting.value.trim_end_matches('$')).replace('\\', "");
        name == path::file_name(file) && self.matches(file)
    }
}

/// `?(c|m)js` as `{,c,m}js`.
fn braces(glob: &str) -> String {
    let mut out = String::new();
    let mut rest = glob;
    while let Some((start, (group, end))) =
        rest.split_once('(').and_then(|(start, it)| Some((start, it.split_once(')')?)))
    {
        let choices = group.replace('|', ",");
        out += &match start.chars().last() {
            Some('?' | '*') => format!("{}{{,{choices}}}", &start[..start.len() - 1]),
            Some('+' | '@') => format!("{}{{{choices}}}", &start[..start.len() - 1]),
            Some('!') => format!("{}*", &start[..start.len() - 1]),
            _ if group.contains('|') => format!("{start}{{{choices}}}"),
            _ => format!("{start}({group})"),
        };
        rest = end;
    }
    out + rest
}
