//! Python projects: pytest, unittest and Django; mypy and pyright; ruff and flake8.

use super::{Folder, Role};
use crate::change::path;
use crate::init::launch::VIRTUALENV_PROGRAMS;

const MANIFESTS: [&str; 9] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    "Pipfile",
    "requirements.txt",
    "requirements-dev.txt",
    "manage.py",
];

pub fn command(folder: &Folder, role: Role) -> Option<String> {
    if !folder.has_any(&MANIFESTS) && !is_bare_project(folder) {
        return None;
    }
    let project: toml::Table = folder.read("pyproject.toml").and_then(|text| text.parse().ok()).unwrap_or_default();
    let settings = |tool: &str| project.get("tool")?.get(tool);
    let uses = |tool: &str, files: &[&str]| {
        let has_section = |file: &&str| folder.mentions(file, &format!("[{tool}]"));
        settings(tool).is_some() || folder.has_any(files) || ["setup.cfg", "tox.ini"].iter().any(has_section)
    };
    let arguments = match role {
        Role::Tests => tests(folder)?,
        Role::Types if uses("mypy", &["mypy.ini", ".mypy.ini"]) => {
            let names_targets = ["files", "packages", "modules"].iter().any(|key| {
                let in_ini = |file: &&str| {
                    folder.mentions(file, &format!("\n{key} =")) || folder.mentions(file, &format!("\n{key}="))
                };
                settings("mypy").is_some_and(|mypy| mypy.get(key).is_some())
                    || ["mypy.ini", ".mypy.ini"].iter().any(in_ini)
            });
            match () {
                () if names_targets => "mypy",
                () if folder.has("src") => "mypy src",
                () => "mypy .",
            }
        }
        Role::Types if uses("pyright", &["pyrightconfig.json"]) => "pyright",
        Role::Lint if uses("ruff", &["ruff.toml", ".ruff.toml"]) => "ruff check --no-fix",
        Role::Lint if uses("flake8", &[".flake8"]) => "flake8",
        _ => return None,
    };
    Some(in_environment(folder, arguments))
}

/// A repository with no manifest, and with tests at its top or in its `tests` folder.
fn is_bare_project(folder: &Folder) -> bool {
    let holds_tests = |place: &&str| folder.state.list(place).iter().any(|entry| is_test(path::file_name(&entry.path)));
    folder.path.is_empty() && ["", "tests", "test"].iter().any(holds_tests)
}

fn is_test(name: &str) -> bool {
    name.ends_with(".py") && (name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py")
}

fn tests(folder: &Folder) -> Option<&'static str> {
    let files = folder.files();
    let tests: Vec<_> = files.iter().filter(|file| is_test(path::file_name(file))).collect();
    let configures_pytest = folder.has("pytest.ini") || folder.mentions("pyproject.toml", "[tool.pytest");
    let names_pytest = MANIFESTS.iter().any(|file| folder.mentions(file, "pytest"))
        || files.iter().any(|file| path::file_name(file) == "conftest.py");
    let is_unittest = |file: &&String| folder.mentions(file, "unittest") && !folder.mentions(file, "\ndef test");
    let all_in =
        |place: &str| tests.iter().all(|file| path::folder(file) == place && path::file_name(file).starts_with("test"));
    Some(match () {
        () if tests.is_empty() && !configures_pytest => return None,
        () if configures_pytest || names_pytest => "python -m pytest",
        () if folder.has("manage.py") => "python manage.py test",
        () if !tests.iter().all(is_unittest) => "python -m pytest",
        () if all_in("") || (all_in("tests") && folder.has("tests/__init__.py")) => "python -m unittest discover",
        () if all_in("tests") => "python -m unittest discover -s tests",
        () => "python -m pytest",
    })
}

/// The command as it must be written to run with the project's dependencies, with no virtualenv active.
fn in_environment(folder: &Folder, command: &str) -> String {
    let managers = [("uv", "uv.lock"), ("poetry", "poetry.lock"), ("pdm", "pdm.lock"), ("pipenv", "Pipfile")];
    for (depth, above) in folder.upwards().iter().enumerate() {
        let is_declared = |manager: &str| above.mentions("pyproject.toml", &format!("[tool.{manager}]"));
        let by_lock = managers.iter().find(|(_, lock)| above.has(lock));
        if let Some((manager, _)) = by_lock.or_else(|| managers.iter().find(|(manager, _)| is_declared(manager))) {
            return format!("{manager} run {command}");
        }
        if let Some(name) = [".venv", "venv", "env"].iter().find(|name| above.has(&format!("{name}/pyvenv.cfg"))) {
            let programs = format!("{}{name}/{VIRTUALENV_PROGRAMS}/", "../".repeat(depth));
            return programs.replace('/', std::path::MAIN_SEPARATOR_STR) + command;
        }
    }
    if cfg!(windows) { command.to_owned() } else { command.replacen("python ", "python3 ", 1) }
}
