//! Go and Rust. Their test and lint commands compile everything, so neither needs a build or a type check.

use super::{Folder, Role};

pub fn go(folder: &Folder, role: Role) -> Option<String> {
    if !folder.has("go.mod") {
        return None;
    }
    let has_linter = ["yml", "yaml", "toml", "json"].iter().any(|format| folder.has(&format!(".golangci.{format}")));
    let command = match role {
        Role::Tests if folder.files().iter().any(|file| file.ends_with("_test.go")) => "go test ./...",
        Role::Lint if has_linter => "golangci-lint run",
        Role::Lint => "go vet ./...",
        _ => return None,
    };
    Some(command.to_owned())
}

pub fn rust(folder: &Folder, role: Role) -> Option<String> {
    let manifest: toml::Table = folder.read("Cargo.toml")?.parse().ok()?;
    let members = if manifest.contains_key("workspace") { " --workspace" } else { "" };
    match role {
        Role::Tests => {
            let has_tests =
                |file: &String| ["test]", "::test(", "/// ```"].iter().any(|mark| folder.mentions(file, mark));
            folder
                .files()
                .iter()
                .filter(|file| file.ends_with(".rs"))
                .any(has_tests)
                .then(|| format!("cargo test{members}"))
        }
        Role::Lint => {
            let strictness = if denies_warnings(&folder.at("")) { " -- -D warnings" } else { "" };
            Some(format!("cargo clippy{members} --all-targets{strictness}"))
        }
        _ => None,
    }
}

/// Whether the project already holds itself to that. Otherwise old warnings would block every turn.
fn denies_warnings(root: &Folder) -> bool {
    let mut scripts = root.state.walk(".github/workflows");
    scripts.extend([".gitlab-ci.yml", "Makefile", "justfile"].map(str::to_owned));
    let is_strict = |line: &str| line.contains("clippy") && line.replace(' ', "").contains("-Dwarnings");
    scripts.iter().filter_map(|file| root.read(file)).any(|text| text.lines().any(is_strict))
}
