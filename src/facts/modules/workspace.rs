//! The packages of a JavaScript workspace, by name.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use saphyr::{LoadableYamlNode, Yaml};
use serde_json::Value;

use super::Cache;
use crate::change::{State, path};

const DEPENDENCY_TABLES: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub(super) struct Workspace {
    pub state: State,
    manifests: Cache<String, Option<Arc<Value>>>,
    members: OnceLock<Vec<String>>,
    by_name: OnceLock<FxHashMap<String, String>>,
}

impl Workspace {
    pub fn new(state: &State) -> Self {
        Self { state: state.clone(), manifests: Cache::default(), members: OnceLock::new(), by_name: OnceLock::new() }
    }

    fn manifest(&self, folder: &str) -> Option<Arc<Value>> {
        let read = || serde_json::from_str(&self.state.read(&path::join(folder, "package.json"))?).ok().map(Arc::new);
        self.manifests.get(folder.to_owned(), read)
    }

    fn name(&self, folder: &str) -> Option<String> {
        Some(self.manifest(folder)?["name"].as_str()?.to_owned())
    }

    /// The version of a package that the nearest manifest above `from` asks for, with that manifest's folder.
    pub fn declared<'a>(&self, from: &'a str, name: &str) -> Option<(&'a str, String)> {
        path::ancestors(from).find_map(|folder| {
            let manifest = self.manifest(folder)?;
            DEPENDENCY_TABLES.iter().find_map(|table| Some((folder, manifest[table][name].as_str()?.to_owned())))
        })
    }

    /// The folder of the package `name`, as seen from the file `from`.
    pub fn folder(&self, from: &str, name: &str) -> Option<String> {
        let is_named = |folder: &&str| self.name(folder).is_some_and(|own| own == name);
        if let Some(own) = path::ancestors(from).find(is_named) {
            return Some(own.to_owned());
        }
        let (declarer, version) = self.declared(from, name).unwrap_or_default();
        if let Some(place) = version.strip_prefix("file:").or(version.strip_prefix("link:")) {
            return Some(path::join(declarer, place));
        }
        // Reading every manifest is slow, so a version that could come from a registry gets only a glance.
        let alike = self.members().iter().map(String::as_str).filter(|it| name.ends_with(path::file_name(it)));
        let found = alike.into_iter().find(is_named).map(str::to_owned);
        let may_be_local = version.starts_with("workspace:") || matches!(version.as_str(), "" | "*");
        found.or_else(|| may_be_local.then(|| self.by_name().get(name).cloned()).flatten())
    }

    pub fn by_name(&self) -> &FxHashMap<String, String> {
        let named = |folder: &String| Some((self.name(folder)?, folder.clone()));
        self.by_name.get_or_init(|| self.members().iter().filter_map(named).collect())
    }

    fn members(&self) -> &[String] {
        self.members.get_or_init(|| self.patterns().iter().flat_map(|pattern| self.expand(pattern)).collect())
    }

    fn patterns(&self) -> Vec<String> {
        let mut patterns = Vec::new();
        if let Some(manifest) = self.manifest("") {
            let listed = manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
            patterns.extend(listed.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
        }
        let pnpm = self.state.read("pnpm-workspace.yaml").unwrap_or_default();
        for document in Yaml::load_from_str(&pnpm).unwrap_or_default() {
            let listed = document.as_mapping_get("packages").and_then(Yaml::as_sequence);
            patterns.extend(listed.into_iter().flatten().filter_map(Yaml::as_str).map(str::to_owned));
        }
        if patterns.is_empty() {
            patterns.push("{packages,libs,apps}/*".to_owned());
        }
        patterns
    }

    /// The folders that a pattern names, with `**` read as one level.
    fn expand(&self, pattern: &str) -> Vec<String> {
        let parts = pattern.split('/').filter(|part| !matches!(*part, "" | "."));
        parts.take_while(|_| !pattern.starts_with('!')).fold(vec![String::new()], |folders, part| {
            let entries = folders.iter().flat_map(|folder| self.state.list(folder)).filter(|entry| entry.is_folder);
            entries.map(|entry| entry.path).filter(|it| fast_glob::glob_match(part, path::file_name(it))).collect()
        })
    }
}
