//! Where a Rust file stands among Cargo's targets.

use crate::change::{State, path};

pub struct Place {
    /// The folder of its crate.
    pub folder: String,
    /// The options of `cargo test` that name its target.
    pub target: Vec<String>,
    /// The modules that lead to it from the root of that target: `cart::tests` for `src/cart/tests.rs`.
    pub module: Vec<String>,
}

pub fn place_of(file: &str, state: &State) -> Place {
    let manifest = |folder| Some((folder, state.read(&path::join(folder, "Cargo.toml"))?));
    let (folder, manifest) = path::ancestors(file).find_map(manifest).unwrap_or(("", "".into()));
    let local = file[folder.len()..].trim_start_matches('/');
    let manifest: toml::Table = toml::from_str(&manifest).unwrap_or_default();
    let declared = manifest.get("test").and_then(toml::Value::as_array).into_iter().flatten();
    let declared: Vec<(&str, &str)> =
        declared.filter_map(|it| Some((it.get("name")?.as_str()?, it.get("path")?.as_str()?))).collect();
    let finds_its_own = manifest.get("package").and_then(|it| it.get("autotests")?.as_bool()).unwrap_or(true);
    let named = (declared.iter().find(|(_, root)| *root == local))
        .or_else(|| declared.iter().find(|(_, root)| !finds_its_own && path::is_within(local, path::folder(root))));

    let (target, below_root) = match (named, local.strip_prefix("tests/")) {
        (Some((name, root)), _) if *root == local => (vec!["--test", name], ""),
        (Some((name, root)), _) => (vec!["--test", name], &local[path::folder(root).len()..]),
        (None, Some(below)) => {
            let (name, rest) = below.split_once('/').unwrap_or((below.trim_end_matches(".rs"), ""));
            (vec!["--test", name], rest)
        }
        (None, None) => {
            let has_library = state.file(&path::join(folder, "src/lib.rs")).is_some();
            (vec![if has_library { "--lib" } else { "--bins" }], local.trim_start_matches("src/"))
        }
    };
    let names = below_root.trim_end_matches(".rs").split('/').filter(|name| !matches!(*name, "" | "mod" | "main"));
    Place {
        folder: folder.to_owned(),
        target: target.into_iter().map(str::to_owned).collect(),
        module: names.map(str::to_owned).collect(),
    }
}
