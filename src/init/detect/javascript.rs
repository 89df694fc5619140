//! Projects of npm, pnpm, Yarn, Bun and Deno.

use serde_json::Value;

use super::{Folder, Role};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

const MANAGERS: [(Manager, &str, &[&str]); 4] = [
    (Manager::Pnpm, "pnpm", &["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
    (Manager::Yarn, "yarn", &["yarn.lock"]),
    (Manager::Bun, "bun", &["bun.lock", "bun.lockb"]),
    (Manager::Npm, "npm", &["package-lock.json", "npm-shrinkwrap.json"]),
];

pub fn command(folder: &Folder, role: Role) -> Option<String> {
    let deno = folder.json("deno.json").or_else(|| folder.json("deno.jsonc"));
    let is_deno = folder.has("deno.lock") && Manager::named_in(folder).is_none();
    match folder.json("package.json") {
        Some(package) if !is_deno => node(folder, &package, role),
        package => {
            let script = package.and_then(|package| script(&package["scripts"], role));
            script.map(|name| format!("deno task {name}")).or_else(|| self::deno(folder, &deno?, role))
        }
    }
}

fn node(folder: &Folder, package: &Value, role: Role) -> Option<String> {
    let manager = folder.upwards().iter().find_map(Manager::named_in).unwrap_or(Manager::Npm);
    let scripts = &package["scripts"];
    if let Some(name) = script(scripts, role) {
        return Some(manager.run(name));
    }
    let uses = |tool: &str| ["devDependencies", "dependencies"].iter().any(|list| package[list].get(tool).is_some());
    match role {
        Role::Tests if package.get("workspaces").is_some() || folder.has("pnpm-workspace.yaml") => {
            let is_member = |file: &&String| file.ends_with("/package.json");
            let has_tests = |file: &String| {
                folder.json(file).is_some_and(|member| script(&member["scripts"], role) == Some("test"))
            };
            let in_members =
                folder.files().iter().filter(is_member).any(has_tests).then(|| manager.test_members(folder));
            in_members.or_else(|| test_runner(folder, manager, uses))
        }
        Role::Tests => test_runner(folder, manager, uses),
        Role::Types if uses("typescript") => {
            let runs_compiler = |role| {
                script(scripts, role)
                    .and_then(|name| scripts[name].as_str())
                    .is_some_and(|text| words(text).any(|word| word.ends_with("tsc")))
            };
            // With references, the root configuration often holds no files and would pass whatever happens.
            let is_whole = folder.json("tsconfig.json")?.get("references").is_none();
            (is_whole && !Role::ALL.into_iter().any(runs_compiler)).then(|| manager.exec("tsc --noEmit"))
        }
        _ => None,
    }
}

fn test_runner(folder: &Folder, manager: Manager, uses: impl Fn(&str) -> bool) -> Option<String> {
    let runners = [("vitest", "vitest run"), ("jest", "jest"), ("mocha", "mocha"), ("ava", "ava")];
    let declared = runners.into_iter().find(|(tool, _)| uses(tool)).map(|(_, command)| manager.exec(command));
    declared.or_else(|| {
        let tests = test_files(folder);
        let imports = |module: &str| tests.iter().any(|file| folder.mentions(file, module));
        let built_in = [("bun:test", "bun test"), ("node:test", "node --test")];
        built_in.into_iter().find(|(module, _)| imports(module)).map(|(_, command)| command.to_owned())
    })
}

fn deno(folder: &Folder, settings: &Value, role: Role) -> Option<String> {
    let built_in = match role {
        Role::Build => None,
        Role::Types => Some("deno check ."),
        Role::Lint => Some("deno lint"),
        Role::Tests => (!test_files(folder).is_empty()).then_some("deno test"),
    };
    script(&settings["tasks"], role).map(|name| format!("deno task {name}")).or(built_in.map(str::to_owned))
}

fn test_files(folder: &Folder) -> Vec<String> {
    let is_test = |file: &String| {
        [".test.", "_test.", ".spec.", "/test.", "/test/"].iter().any(|mark| format!("/{file}").contains(mark))
    };
    folder.files().into_iter().filter(is_test).collect()
}

/// The name of the script with this role that ends by itself and rewrites no source.
fn script(scripts: &Value, role: Role) -> Option<&'static str> {
    // Elsewhere `check` may mean anything.
    let checks_types =
        scripts["check"].as_str().is_some_and(|text| text.starts_with("tsc") || text.contains("svelte-check"));
    let mut names = role.names().iter().copied().chain((role == Role::Types && checks_types).then_some("check"));
    names.find(|name| is_check(scripts, name, 3))
}

/// Looks also at the scripts that this one calls, `depth` calls deep.
fn is_check(scripts: &Value, name: &str, depth: usize) -> bool {
    // Deno also writes a task as an object.
    let Some(text) = scripts[name].as_str().or(scripts[name]["command"].as_str()) else { return false };
    let unfit =
        ["--watch", "--watchAll", "--ui", "watch", "--fix", "--write", "--apply", "--update", "--updateSnapshot"];
    let previous = std::iter::once("").chain(words(text));
    let is_unfit = |(previous, word): (&str, &str)| {
        let is_call =
            ["run", "task", "npm", "pnpm", "yarn"].contains(&previous) && word != name && scripts.get(word).is_some();
        unfit.contains(&word) || (is_call && depth > 0 && !is_check(scripts, word, depth - 1))
    };
    !text.trim().is_empty() && !text.contains("no test specified") && !previous.zip(words(text)).any(is_unfit)
}

fn words(script: &str) -> impl Iterator<Item = &str> {
    script.split([' ', ';', '&', '"', '\'']).filter(|word| !word.is_empty())
}

impl Manager {
    fn named_in(folder: &Folder) -> Option<Self> {
        let package = folder.json("package.json").unwrap_or_default();
        let declared = package["packageManager"].as_str().and_then(|value| value.split('@').next());
        let by_name = MANAGERS.iter().find(|(_, name, _)| declared == Some(name));
        by_name.or_else(|| MANAGERS.iter().find(|(.., files)| folder.has_any(files))).map(|(manager, ..)| *manager)
    }

    fn run(self, script: &str) -> String {
        // `bun test` is Bun's own runner, not the script.
        let verb = if script == "test" && self != Self::Bun { "" } else { "run " };
        let name = MANAGERS.iter().find(|(manager, ..)| *manager == self).map_or("npm", |(_, name, _)| name);
        format!("{name} {verb}{script}")
    }

    /// Runs an installed program, and never downloads one.
    fn exec(self, command: &str) -> String {
        match self {
            Self::Npm => format!("npx --no-install {command}"),
            Self::Pnpm => format!("pnpm exec {command}"),
            Self::Yarn => format!("yarn run {command}"),
            Self::Bun => format!("bun run {command}"),
        }
    }

    fn test_members(self, folder: &Folder) -> String {
        let command = match self {
            Self::Npm => "npm test --workspaces --if-present",
            Self::Pnpm => "pnpm --recursive test",
            Self::Yarn if folder.mentions("yarn.lock", "__metadata:") => "yarn workspaces foreach --all run test",
            Self::Yarn => "yarn workspaces run test",
            Self::Bun => "bun run --filter \"*\" test",
        };
        command.to_owned()
    }
}
