//! Follows a shell command through package scripts to the programs that it runs.

use crate::change::{State, path};
use crate::verify::shell::{Item, is_assignment, package_scripts, script_name, split, unquoted};

/// Scripts that call scripts deeper than this are left as they are written.
const MAX_DEPTH: usize = 8;
const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

/// One program, with what the shell had been told before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    pub folder: String,
    /// Commands such as `export` that must run in the same shell, each with its folder.
    pub set_up: Vec<(String, String)>,
    /// As written, with their quotes. A script too intricate to follow is one word.
    pub words: Vec<String>,
    /// Which part of the outermost command it came from.
    pub part: usize,
}

impl Step {
    pub fn text(&self) -> String {
        self.words.join(" ")
    }
}

pub struct Scripts<'a> {
    pub state: &'a State,
    /// The packages that a command for the whole workspace is followed into.
    pub packages: &'a [String],
}

impl Scripts<'_> {
    pub fn steps(&self, script: &str, folder: &str) -> Vec<Step> {
        self.follow(script, Step { folder: folder.to_owned(), ..Step::default() }, 0)
    }

    pub fn script(&self, folder: &str, name: &str) -> Option<String> {
        package_scripts(self.state, folder)[name].as_str().map(str::to_owned)
    }

    fn follow(&self, script: &str, mut shell: Step, depth: usize) -> Vec<Step> {
        let Some(commands) = split(script) else { return vec![Step { words: vec![script.to_owned()], ..shell }] };
        let mut steps = Vec::new();
        let mut outer_shells = Vec::new();
        for (index, item) in commands.into_iter().enumerate() {
            let Item::Command(words) = item else {
                match item {
                    Item::Open => outer_shells.push(shell.clone()),
                    _ => shell = outer_shells.pop().unwrap_or(shell),
                }
                continue;
            };
            shell.part = if depth == 0 { index } else { shell.part };
            match (words[0].as_str(), words.get(1)) {
                ("cd", Some(folder)) if !folder.starts_with(['/', '$', '~', '"']) => {
                    shell.folder = path::join(&shell.folder, &unquoted(folder));
                }
                (first, _)
                    if matches!(first, "cd" | "export" | "source" | "." | "set" | "unset" | "ulimit")
                        || words.iter().all(|word| is_assignment(word)) =>
                {
                    shell.set_up.push((shell.folder.clone(), words.join(" ")));
                }
                _ => {
                    let step = Step { words, ..shell.clone() };
                    let called = (depth < MAX_DEPTH).then(|| self.called_by(&step, depth));
                    steps.extend(called.filter(|called| !called.is_empty()).unwrap_or_else(|| vec![step]));
                }
            }
        }
        steps
    }

    /// The steps of the scripts that `step` calls.
    fn called_by(&self, step: &Step, depth: usize) -> Vec<Step> {
        let is_prefix = |word: &&String| is_assignment(word) || matches!(word.as_str(), "env" | "cross-env" | "npx");
        let (prefix, words) = step.words.split_at(step.words.iter().take_while(is_prefix).count());
        let mut set_up = step.set_up.clone();
        let assignments = prefix.iter().filter(|word| is_assignment(word));
        set_up.extend(assignments.map(|word| (step.folder.clone(), format!("export {word}"))));
        let inside = |folder: &str| Step {
            folder: folder.to_owned(),
            set_up: set_up.clone(),
            part: step.part,
            words: Vec::new(),
        };
        if let [shell, option, text, rest @ ..] = words
            && matches!((shell.as_str(), option.as_str()), ("sh" | "bash", "-c"))
        {
            let text = unquoted(text).replace("\"$@\"", &rest.get(1..).unwrap_or_default().join(" "));
            return self.follow(&text, inside(&step.folder), depth + 1);
        }
        let Some(call) = Call::of(words) else { return Vec::new() };
        let own = [path::join(&step.folder, &call.folder)];
        let mut steps = Vec::new();
        for folder in if call.everywhere { self.packages } else { &own[..] } {
            for name in &call.scripts {
                let Some(body) = self.script(folder, name) else { continue };
                let bodies = self.script(folder, &format!("pre{name}")).into_iter();
                for body in bodies.chain([format!("{body} {}", call.arguments.join(" "))]) {
                    steps.extend(self.follow(body.trim_end(), inside(folder), depth + 1));
                }
            }
        }
        steps
    }
}

/// A package manager or task runner asked to run scripts.
#[derive(Default)]
struct Call {
    scripts: Vec<String>,
    arguments: Vec<String>,
    folder: String,
    everywhere: bool,
}

impl Call {
    fn of(words: &[String]) -> Option<Self> {
        let (program, rest) = words.split_first()?;
        let plain = || rest.iter().filter(|word| !word.starts_with('-')).map(|word| unquoted(word));
        match program.as_str() {
            "run-s" | "run-p" | "npm-run-all" => Some(Self { scripts: plain().collect(), ..Self::default() }),
            "turbo" | "lerna" | "nx" => Some(Self { scripts: plain().collect(), everywhere: true, ..Self::default() }),
            "node" if rest.first()? == "--run" => Self::of_manager("npm", &rest[1..]),
            // `bun test` is Bun's own runner, not the script.
            "bun" if rest.first()? == "test" => None,
            manager if MANAGERS.contains(&manager) => Self::of_manager(manager, rest),
            _ => None,
        }
    }

    fn of_manager(manager: &str, words: &[String]) -> Option<Self> {
        let mut call = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').map_or((word.as_str(), None), |(a, b)| (a, Some(b)));
            let mut value = || attached.map(unquoted).or_else(|| words.next().map(|word| unquoted(word)));
            match option {
                "--" => call.arguments.extend(words.by_ref().cloned()),
                // Only npm reads options of its own after the name of the script.
                _ if !call.scripts.is_empty() && (manager != "npm" || !word.starts_with('-')) => {
                    call.arguments.push(word.clone());
                }
                "--prefix" | "-C" | "--dir" | "--cwd" => call.folder = value()?,
                "-w" if manager == "pnpm" => {}
                "--filter" | "-F" | "--workspace" | "-w" | "workspace" => call.everywhere = value().is_some(),
                "-r" | "--recursive" | "--workspaces" | "-ws" | "--ws" | "workspaces" | "foreach" => {
                    call.everywhere = true;
                }
                "turbo" | "lerna" | "nx" => {
                    return Self::of(&std::iter::once(word).chain(words).cloned().collect::<Vec<_>>());
                }
                "run" | "run-script" => {}
                _ if word.starts_with('-') => {}
                _ => call.scripts.push(script_name(&unquoted(word)).to_owned()),
            }
        }
        Some(call)
    }
}
