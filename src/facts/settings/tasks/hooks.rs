//! Git hooks, and the hooks of coding agents.

use super::{Action, Force, Role, Step, Task, Terms};
use crate::change::path;
use crate::facts::settings::Reader;
use crate::facts::settings::node::Node;
use crate::facts::settings::shell::{self, Mode};
use crate::facts::settings::tools::TABLES;

/// No hook can judge a change in less time than this.
const SHORTEST_TIMEOUT_SECONDS: f64 = 2.0;

pub fn git_hook(reader: &Reader, document: &Node) -> Task {
    let file = &document.site.path;
    let (is_husky, folder) = (file.contains(".husky/"), path::folder(path::folder(file)).to_owned());
    let manifest = reader.document(&path::join(&folder, "package.json")).filter(|_| is_husky);
    let mut terms = Terms { mode: Mode { stops_on_error: is_husky, pipefail: false }, folder, ..Terms::default() };
    // With no script to install it, the hook runs only where someone has done so by hand.
    if let Some(scripts) = manifest.as_ref().and_then(|manifest| manifest.get("scripts"))
        && !scripts.leaves().iter().any(|command| command.contains("husky"))
    {
        terms.limit(Force::Conditional, &scripts.site);
    }
    Task::new(path::file_name(file), Role::GitHook, "git", &document.site, terms.shell_steps(document))
}

/// Hooks and lint-staged commands that are kept as a table, in `package.json` or a file of their own.
pub fn tables(document: &Node) -> Vec<Task> {
    let is_manifest = document.site.path.ends_with("package.json");
    let steps = |table: &[(String, Node)]| table.iter().flat_map(|(_, it)| Terms::default().shell_steps(it)).collect();
    let staged = if is_manifest { document.entries_at("lint-staged") } else { document.entries() };
    let hooks = ["simple-git-hooks", "husky.hooks", "gitHooks"].iter().flat_map(|key| document.entries_at(key));
    let hook = |entry: &(String, Node)| {
        Task::new(&entry.0, Role::GitHook, "git", &entry.1.site, steps(std::slice::from_ref(entry)))
    };
    hooks.map(hook).chain([Task::new("staged", Role::Part, "lint-staged", &document.site, steps(staged))]).collect()
}

pub fn lefthook(document: &Node) -> Vec<Task> {
    fn steps(node: &Node, inherited: &Terms) -> Vec<Step> {
        let mut terms = inherited.clone();
        terms.limit_if(node, "skip", Force::Disabled);
        terms.folder = node.text_at("root").map_or(terms.folder, str::to_owned);
        let commands = node.entries_at("commands").iter().map(|(_, command)| command);
        let inner = commands.chain(node.items_at("jobs")).chain(node.get("group")).flat_map(|it| steps(it, &terms));
        let run = node
            .get("run")
            .and_then(|run| Some(terms.step(Action::Shell(run.text()?.replace(" {", " ${")), &run.site)));
        inner.chain(run).collect()
    }
    let hook = |(name, node): &(String, Node)| {
        Task::new(name, Role::GitHook, "lefthook", &node.site, steps(node, &Terms::default()))
    };
    document.entries().iter().map(hook).collect()
}

pub fn pre_commit(document: &Node) -> Vec<Task> {
    let step = |hook: &Node| {
        let id = hook.get("id")?;
        let mut terms = Terms { title: id.text()?.to_owned(), ..Terms::default() };
        let stages = hook.get("stages").or(document.get("default_stages"));
        if let Some(stages) = stages.filter(|stages| stages.leaves() == ["manual"]) {
            terms.limit(Force::Rarely, &stages.site);
        }
        for (key, node) in
            document.entries().iter().chain(hook.entries()).filter(|(key, _)| key == "exclude" || key == "files")
        {
            terms.flags.push((format!("--hook-{key}={}", node.text().unwrap_or_default()), node.site.clone()));
        }
        for argument in hook.items_at("args") {
            terms.flags.push((argument.text().unwrap_or_default().to_owned(), argument.site.clone()));
        }
        match hook.get("entry") {
            Some(entry) => terms.shell_steps(entry).pop(),
            None => {
                let tool = TABLES.tool.iter().find(|tool| tool.hooks.matches(&terms.title))?;
                Some(terms.step(Action::Tool(&tool.name, Vec::new()), &id.site))
            }
        }
    };
    let hooks = document.items_at("repos").into_iter().flat_map(|repo| repo.items_at("hooks"));
    vec![Task::new("pre-commit", Role::GitHook, "pre-commit", &document.site, hooks.filter_map(step).collect())]
}

/// A task for each event, named with the host's folder: `.claude stop`.
pub fn agent(reader: &Reader, document: &Node) -> Vec<Task> {
    let folder = path::folder(&document.site.path);
    let mut host = Terms::default();
    for settings in reader.files_in(folder).iter().filter_map(|file| reader.document(file)) {
        host.limit_if(&settings, "disableAllHooks", Force::Disabled);
        let switches =
            ["features.hooks", "features.codex_hooks", "hooksConfig.enabled", "hooks.enabled", "tools.enableHooks"];
        let switches = switches.iter().filter_map(|key| settings.at(key)).filter(|it| it.text() == Some("false"));
        let disabled = ["hooksConfig.disabled", "hooks.disabled"].iter().flat_map(|key| settings.items_at(key));
        for switch in switches.chain(disabled.filter(|name| name.text().is_some_and(|it| it.contains("unhush")))) {
            host.limit(Force::Disabled, &switch.site);
        }
    }
    // These hosts skip a file that has comments or trailing commas.
    let is_strict = document.site.path.ends_with(".json") && matches!(path::file_name(folder), ".claude" | ".codex");
    let text = reader.state.read(&document.site.path).unwrap_or_default();
    if let Some(error) = serde_json::from_str::<serde::de::IgnoredAny>(&text).err().filter(|_| is_strict) {
        host.limit(Force::Disabled, &document.site.at(error.line()));
    }
    let seconds_per_unit = if folder.ends_with(".gemini") { 0.001 } else { 1.0 };
    let handler = |handler: &Node| {
        let mut terms = host.clone();
        terms.limit_if(handler, "async", Force::MayFail);
        let is_short = |timeout: &&Node| {
            timeout
                .text()
                .and_then(|it| it.parse::<f64>().ok())
                .is_some_and(|it| it * seconds_per_unit < SHORTEST_TIMEOUT_SECONDS)
        };
        for timeout in ["timeout", "timeoutSec"].iter().filter_map(|key| handler.get(key)).filter(is_short) {
            terms.limit(Force::Disabled, &timeout.site);
        }
        let command = handler.get("command").or(handler.get("bash"))?;
        let arguments = shlex::try_join(handler.texts_at("args")).unwrap_or_default();
        Some(terms.step(Action::Shell(format!("{} {arguments}", command.text()?)), &command.site))
    };
    let task = |event: &str, node: &Node, steps| {
        Task::new(&format!("{folder} {}", event.to_lowercase()), Role::AgentHook, "agent", &node.site, steps)
    };
    let event = |(name, groups): &(String, Node)| {
        let handlers = groups.items().into_iter().flat_map(|group| group.get("hooks").unwrap_or(group).items());
        task(name, groups, handlers.filter_map(handler).collect())
    };
    let plugins =
        document.entries_at("enabledPlugins").iter().filter(|(name, it)| name.starts_with("unhush@") && it.is_true());
    let plugin_events = plugins.flat_map(|(_, node)| {
        let step = host.step(Action::Tool("unhush", shell::words("hook")), &node.site);
        ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"].map(|name| task(name, node, vec![step.clone()]))
    });
    document.entries_at("hooks").iter().map(event).chain(plugin_events).collect()
}
