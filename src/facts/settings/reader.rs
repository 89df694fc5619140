//! Reads the settings files of one state of the repository, each at most once.

use std::sync::Arc;

use super::node::Node;
use super::tasks::{self, Role, Task};
use super::tools::{TABLES, Tool};
use super::{Sheet, arguments, formats, kind_of};
use crate::change::{Mode, State, decode, path};
use crate::facts::modules::Cache;

/// How many files deep one may inherit from another.
const MAX_INHERITANCE: usize = 6;

pub struct Reader {
    pub state: State,
    documents: Cache<String, Option<Result<Arc<Node>, String>>>,
    tasks: Cache<String, Arc<[Task]>>,
    listings: Cache<String, Vec<String>>,
}

impl Reader {
    pub fn new(state: &State) -> Self {
        let (documents, tasks, listings) = Default::default();
        Self { state: state.clone(), documents, tasks, listings }
    }

    /// Why a settings file that exists cannot be read.
    pub fn fault(&self, file: &str) -> Option<String> {
        match self.parse(file, 0) {
            None => self.state.file(file).map(|_| "it is a link, or too large".to_owned()),
            Some(parsed) => parsed.err(),
        }
    }

    pub(super) fn document(&self, file: &str) -> Option<Arc<Node>> {
        self.parse(file, 0)?.ok()
    }

    fn parse(&self, file: &str, depth: usize) -> Option<Result<Arc<Node>, String>> {
        let by_extension = match path::extension(file) {
            "json" | "jsonc" => "json",
            "yml" | "yaml" => "yaml",
            "toml" => "toml",
            "ini" | "cfg" => "ini",
            "js" | "cjs" | "mjs" | "ts" | "cts" | "mts" => "script",
            _ => "text",
        };
        let import = |specifier: &str| {
            let found = self.beside(file, specifier).filter(|_| depth < MAX_INHERITANCE)?;
            Some(Node::clone(&*self.parse(&found, depth + 1)?.ok()?))
        };
        self.documents.get(file.to_owned(), || {
            let format = kind_of(file).map_or(by_extension, |kind| kind.format);
            Some(formats::parse(format, file, &self.state.read(file)?, &import).map(Arc::new))
        })
    }

    /// The file that a relative path in `file` names, through one link.
    fn beside(&self, file: &str, relative: &str) -> Option<String> {
        let place = path::join(path::folder(file), relative.starts_with('.').then_some(relative)?);
        let candidates = ["", ".json", ".ts", ".js", ".mjs", ".cjs", ".mts"].map(|ending| format!("{place}{ending}"));
        let found = candidates.iter().find_map(|candidate| self.state.file(candidate))?;
        let target = || found.with_bytes(|bytes| path::join(path::folder(&found.path), &decode(bytes)));
        if found.mode == Mode::Symlink { target() } else { Some(found.path.clone()) }
    }

    /// A document laid over those that its `key` names.
    fn inherited(&self, file: &str, key: &str, depth: usize) -> Option<Node> {
        let document = self.document(file)?;
        let parents = document.texts_at(key).into_iter().rev().filter(|_| depth < MAX_INHERITANCE);
        let parents = parents.filter_map(|parent| self.inherited(&self.beside(file, parent)?, key, depth + 1));
        Some(parents.fold(Node::clone(&document), |own, parent| own.over(&parent)))
    }

    /// The settings in a file, for each tool that reads it.
    pub fn sheets(&self, file: &str) -> Vec<Sheet> {
        let Some(kind) = kind_of(file).filter(|kind| kind.readers.iter().any(|it| !it.starts_with(':'))) else {
            return Vec::new();
        };
        let reads = |tool: &&Tool| {
            kind.readers.contains(&tool.name.as_str())
                || (kind.is_shared() && tool.sections.contains_key(path::file_name(file)))
        };
        TABLES.tool.iter().filter(reads).filter_map(|tool| self.sheet(tool, file)).collect()
    }

    /// The settings for a tool in a file of any name.
    pub fn sheet(&self, tool: &'static Tool, file: &str) -> Option<Sheet> {
        let mut sheet = match &tool.extends {
            Some(key) => Sheet::read(tool, file, &self.inherited(file, key, 0)?)?,
            None => Sheet::read(tool, file, &*self.document(file)?)?,
        };
        for implied in &tool.implied {
            if self.major_version(file, &implied.dependency).is_some_and(|major| major >= implied.since) {
                let flag = (implied.flag.clone(), self.document(file)?.site.clone());
                sheet.settings.splice(..0, arguments::read(tool, &[flag], "", true));
            }
        }
        Some(sheet)
    }

    /// From version 9, Husky hands its hooks to a shell.
    pub fn needs_run_bit(&self, hook: &str) -> bool {
        !hook.contains(".husky/") || self.major_version(hook, "husky").is_none_or(|major| major < 9)
    }

    fn major_version(&self, file: &str, dependency: &str) -> Option<u32> {
        let manifests = path::ancestors(file).map(|folder| path::join(folder, "package.json"));
        manifests.chain(["pnpm-workspace.yaml".to_owned()]).find_map(|manifest| {
            let document = self.document(&manifest)?;
            let tables = ["devDependencies", "dependencies", "catalog"];
            let version = tables.iter().find_map(|table| document.get(table)?.get(dependency)?.text())?;
            version.trim_start_matches(['^', '~', '>', '=']).split('.').next()?.parse().ok()
        })
    }

    /// The settings that a tool finds by itself in a folder, or else in the nearest one above.
    pub fn governing(&self, tool: &'static Tool, folder: &str) -> Vec<Sheet> {
        let own = |folder: &str| {
            let files = self.files_in(folder).into_iter().filter(|file| {
                kind_of(file).is_some_and(|kind| {
                    let is_read = kind.readers.contains(&tool.name.as_str());
                    !kind.is_variant() && (is_read || tool.sections.contains_key(path::file_name(file)))
                })
            });
            files.filter_map(|file| self.sheet(tool, &file)).collect::<Vec<_>>()
        };
        let inside = path::join(folder, "_");
        path::ancestors(&inside).map(own).find(|sheets| !sheets.is_empty()).unwrap_or_default()
    }

    pub fn tasks(&self, file: &str) -> Arc<[Task]> {
        self.tasks.get(file.to_owned(), || tasks::read(self, file).into())
    }

    /// The settings files directly in a folder.
    pub fn files_in(&self, folder: &str) -> Vec<String> {
        self.listings.get(folder.to_owned(), || {
            let files = self.state.list(folder).into_iter().filter(|entry| !entry.is_folder).map(|entry| entry.path);
            files.filter(|file| kind_of(file).is_some()).collect()
        })
    }

    /// The files in the usual places that may hold tasks of a role.
    pub fn files_of(&self, role: Role) -> Vec<String> {
        let files = role.folders().iter().flat_map(|folder| self.files_in(folder));
        files.filter(|file| tasks::roles(file).contains(&role)).collect()
    }
}
