//! Reuses a `node_modules` in the scratch copy, with its workspace links leading to that copy.
//!
//! Each installed package is a link to the real one. Node resolves a package's own imports from where it really
//! lies, so one that depends on a workspace package is copied instead.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Result;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;
use serde_json::Value;

use super::ignored::{copy, is_left_out};
use crate::change::export::{Replica, normalise, symlink};

/// Where pnpm and Bun keep each package, beside links to its dependencies.
const STORES: [&str; 2] = [".pnpm", ".bun"];

/// `place` is a `node_modules` in the working tree.
pub fn mirror(replica: &Replica, place: &Path) -> Result<()> {
    let Some(origin) = &replica.origin else { return Ok(()) };
    let (real, copied) = (origin.join(place), replica.root.join(place));
    let entries = entries(&real);
    let links = entries.iter().filter(|entry| entry.leads_to_workspace(origin));
    let dependants = dependants(links.map(|entry| entry.name.clone()).collect(), || declared_dependencies(&entries));

    let scopes: BTreeSet<&str> = entries.iter().filter_map(|entry| Some(entry.name.split_once('/')?.0)).collect();
    fs::create_dir(&copied)?;
    scopes.iter().try_for_each(|scope| fs::create_dir(copied.join(scope)))?;
    entries.par_iter().try_for_each(|entry| {
        let (name, place) = (entry.name.as_str(), place.join(&entry.name));
        let is_hidden = name.starts_with('.');
        if is_hidden && is_left_out(name) {
            Ok(())
        } else if STORES.contains(&name) {
            mirror_store(replica, origin, &place)
        } else if name == ".bin" && entry.target.is_none() {
            copy(replica, &place).and_then(|()| redirect_launchers(&copied.join(name), origin, &replica.root))
        } else if entry.target.is_some() || dependants.contains(name) || !entry.real.is_dir() {
            copy(replica, &place)
        } else {
            symlink(&entry.real, &copied.join(name))
        }
    })
}

/// pnpm's launchers put folders of the working tree on `NODE_PATH`, where Node would find what the copy lacks.
fn redirect_launchers(folder: &Path, origin: &Path, root: &Path) -> Result<()> {
    let [from, to] = [origin, root].map(|tree| tree.join("").into_os_string().into_encoded_bytes());
    for launcher in entries(folder).iter().filter(|entry| entry.target.is_none() && entry.real.is_file()) {
        let text = fs::read(&launcher.real)?;
        if text.contains_str("NODE_PATH") {
            fs::write(&launcher.real, text.replace(&from, &to))?;
        }
    }
    Ok(())
}

fn mirror_store(replica: &Replica, origin: &Path, place: &Path) -> Result<()> {
    let (real, copied) = (origin.join(place), replica.root.join(place));
    let units = entries(&real);
    // The store's own `node_modules` has a link to every package, those of the workspace too.
    let packages_in = |unit: &Entry| if unit.name == "node_modules" { "" } else { "node_modules" };
    let contents: Vec<(&Entry, Vec<Entry>)> =
        units.par_iter().map(|unit| (unit, entries(&unit.real.join(packages_in(unit))))).collect();
    let direct = contents.iter().filter(|(unit, packages)| {
        injected_from(origin, &unit.name).is_some() || packages.iter().any(|it| it.leads_to_workspace(origin))
    });
    let unit_of = |package: &Entry| {
        Some(package.target.as_ref()?.strip_prefix(&real).ok()?.iter().next()?.to_string_lossy().into_owned())
    };
    let edges =
        || contents.iter().map(|(unit, it)| (unit.name.clone(), it.iter().filter_map(unit_of).collect())).collect();
    let dependants = dependants(direct.map(|(unit, _)| unit.name.clone()).collect(), edges);
    if dependants.is_empty() {
        return symlink(&real, &copied);
    }
    fs::create_dir(&copied)?;
    contents.par_iter().try_for_each(|(unit, packages)| {
        let place = place.join(&unit.name);
        match injected_from(origin, &unit.name) {
            Some(source) => packages.iter().filter(|package| package.target.is_none()).try_for_each(|package| {
                let link = replica.root.join(&place).join("node_modules").join(&package.name);
                fs::create_dir_all(link.with_file_name(""))?;
                symlink(&replica.root.join(&source), &link)
            }),
            None if dependants.contains(&unit.name) || unit.name == "node_modules" => copy(replica, &place),
            None => symlink(&unit.real, &copied.join(&unit.name)),
        }
    })
}

/// The workspace folder that pnpm copied into a unit such as `cart@file+packages+cart_react@19.0.0`.
fn injected_from(origin: &Path, unit: &str) -> Option<String> {
    let folder = unit.split_once("@file+")?.1.replace('+', "/");
    let ends = folder.match_indices('_').map(|(end, _)| end).chain([folder.len()]);
    ends.map(|end| folder[..end].to_owned())
        .find(|it| !it.contains("..") && origin.join(it).join("package.json").exists())
}

struct Entry {
    /// With its scope.
    name: String,
    real: PathBuf,
    /// Where it leads, if it is a link.
    target: Option<PathBuf>,
}

impl Entry {
    fn leads_to_workspace(&self, origin: &Path) -> bool {
        let inside = self.target.as_ref().and_then(|target| target.strip_prefix(origin).ok());
        inside.is_some_and(|inside| !inside.components().any(|part| part == Component::Normal("node_modules".as_ref())))
    }
}

fn entries(folder: &Path) -> Vec<Entry> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (Ok(name), Ok(kind), real) = (entry.file_name().into_string(), entry.file_type(), entry.path()) else {
            continue;
        };
        // In a store, `@scope+name@1.0.0` is a unit and not a scope.
        if kind.is_dir() && name.starts_with('@') && !name.contains('+') {
            found.extend(entries(&real).into_iter().map(|it| Entry { name: format!("{name}/{}", it.name), ..it }));
        } else {
            let target = kind.is_symlink().then(|| fs::read_link(&real).ok()).flatten();
            found.push(Entry { name, target: target.map(|target| normalise(&folder.join(target))), real });
        }
    }
    found
}

type Edges = BTreeMap<String, Vec<String>>;

fn declared_dependencies(packages: &[Entry]) -> Edges {
    let read = |package: &Entry| {
        let manifest: Value = serde_json::from_slice(&fs::read(package.real.join("package.json")).ok()?).ok()?;
        let kinds = ["dependencies", "peerDependencies", "optionalDependencies"];
        let names = kinds.iter().filter_map(|kind| manifest[kind].as_object()).flat_map(|named| named.keys().cloned());
        Some((package.name.clone(), names.collect()))
    };
    packages.par_iter().filter(|package| package.target.is_none()).filter_map(read).collect()
}

/// `found`, and all that depends on it at any distance.
fn dependants(mut found: BTreeSet<String>, edges: impl FnOnce() -> Edges) -> BTreeSet<String> {
    let mut edges = if found.is_empty() { Edges::new() } else { edges() };
    loop {
        let known = found.len();
        edges.retain(|name, needs| {
            let depends = needs.iter().any(|need| found.contains(need));
            found.extend(depends.then(|| name.clone()));
            !depends
        });
        if found.len() == known {
            return found;
        }
    }
}
