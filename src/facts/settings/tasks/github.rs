//! GitHub Actions: a task for each job of a workflow, and one for a composite action.

use super::ci::force_of_condition;
use super::{Action, Force, Role, Step, Task, Terms};
use crate::change::path;
use crate::facts::settings::names::{NAMES, like};
use crate::facts::settings::node::Node;
use crate::facts::settings::shell;
use crate::facts::settings::tools::{Kind, TABLES, Tool};

pub fn read(document: &Node) -> Vec<Task> {
    let mut workflow = Terms::stopping();
    if let Some(action) = document.get("runs") {
        return vec![Task::new(
            "action",
            Role::Part,
            "github",
            &action.site,
            steps(action, &action.items_at("steps"), &workflow),
        )];
    }
    if let Some(events) = document.get("on") {
        let listed = events.items().into_iter().filter_map(|event| Some(force_of_event(event.text()?, event)));
        let detailed = events.entries().iter().map(|(name, filters)| force_of_event(name, filters));
        workflow.limit(listed.chain(detailed).max().unwrap_or(Force::Disabled), &events.site);
    }
    narrow(&mut workflow, document, document);
    let job = |(name, job): &(String, Node)| {
        let mut terms = workflow.clone();
        narrow(&mut terms, job, job);
        Task::new(
            name,
            Role::Ci,
            "github",
            &job.site,
            [steps(job, &job.items_at("steps"), &terms), uses(job, &terms)].concat(),
        )
    };
    document.entries_at("jobs").iter().map(job).collect()
}

fn force_of_event(name: &str, filters: &Node) -> Force {
    let conditions = &NAMES.conditions;
    let branches = filters.texts_at("branches");
    let is_usual =
        |branch: &&str| branch.contains('*') || conditions.branches.iter().any(|it| it != "**" && like(it, branch));
    let ignores = |key, probes: &[String]| {
        filters
            .texts_at(key)
            .iter()
            .any(|glob| probes.iter().any(|probe| *glob == "**" || fast_glob::glob_match(glob, probe)))
    };
    let (paths, types) = (filters.texts_at("paths"), filters.texts_at("types"));
    let is_prose = |glob: &&str| glob.starts_with("docs/") || glob.ends_with(".md");
    let misses_work = (!branches.is_empty() && !branches.iter().any(is_usual))
        || ignores("paths-ignore", &conditions.source_probes)
        || ignores("branches-ignore", &conditions.branches[..1])
        || (!paths.is_empty() && paths.iter().all(is_prose))
        || (!types.is_empty() && !types.iter().any(|kind| matches!(*kind, "synchronize" | "checks_requested")));
    match name {
        _ if misses_work => Force::Rarely,
        "pull_request" | "pull_request_target" | "merge_group" => Force::Always,
        "push" if branches.is_empty() && filters.get("tags").is_some() => Force::Rarely,
        "push" if branches.is_empty() || branches.iter().any(|it| matches!(*it, "*" | "**")) => Force::Always,
        "push" | "workflow_run" => Force::AfterMerge,
        _ => Force::Rarely,
    }
}

/// Applies what a workflow, job or step says about the commands in it.
fn narrow(terms: &mut Terms, node: &Node, job: &Node) {
    if let Some(condition) = node.get("if") {
        terms.limit(force_of_condition(condition.text().unwrap_or_default()), &condition.site);
    }
    let is_always_on = |switch: &&Node| match switch.text().unwrap_or_default().trim_matches(['$', '{', '}', ' ']) {
        "true" => true,
        name => job.at(&format!("strategy.{name}")).is_some_and(|legs| legs.items().into_iter().all(Node::is_true)),
    };
    if let Some(switch) = node.get("continue-on-error").filter(is_always_on) {
        terms.limit(Force::MayFail, &switch.site);
    }
    terms.add_variables(node.entries_at("env"));
    let setting = |key: &str| node.text_at(key).or_else(|| node.at("defaults.run")?.text_at(key));
    if let Some(folder) = setting("working-directory") {
        folder.clone_into(&mut terms.folder);
    }
    if let Some(shell) = setting("shell") {
        terms.mode.pipefail = shell == "bash" || shell.contains("pipefail");
        terms.mode.stops_on_error = !shell.contains("{0}") || shell.contains(" -e");
    }
    node.text_at("name").unwrap_or_default().clone_into(&mut terms.title);
}

fn steps(job: &Node, listed: &[&Node], inherited: &Terms) -> Vec<Step> {
    let of_step = |step: &Node| {
        let mut terms = inherited.clone();
        narrow(&mut terms, step, job);
        if step.get("parallel").is_some() {
            return steps(job, &step.items_at("parallel"), &terms);
        }
        if let Some(attempts) = ["with.max_attempts", "with.attempt_limit"].iter().find_map(|key| step.at(key)) {
            terms.flags.push((format!("--step-attempts={}", attempts.text().unwrap_or("1")), attempts.site.clone()));
        }
        let is_cargo = step.text_at("uses").is_some_and(|action| action.starts_with("actions-rs/cargo"));
        let script = ["run", "with.run", "with.command"].iter().find_map(|key| step.at(key));
        let Some((script, text)) = script.and_then(|script| Some((script, script.text()?))) else {
            return uses(step, &terms);
        };
        let text = if is_cargo {
            format!("cargo {text} {}", step.text_at("with.args").unwrap_or(""))
        } else {
            text.to_owned()
        };
        fill(&text, job, &terms).into_iter().map(|text| terms.step(Action::Shell(text), &script.site)).collect()
    };
    listed.iter().copied().flat_map(of_step).collect()
}

/// The script with `env` filled in, once for each value of a matrix entry that names the command.
fn fill(script: &str, job: &Node, terms: &Terms) -> Vec<String> {
    let expression = |name: String| format!("${{{{ {name} }}}}");
    let mut script = script.to_owned();
    if !script.contains("${{") {
        return vec![script];
    }
    for (name, value, _) in terms.variables.iter().rev() {
        script = script.replace(&expression(format!("env.{name}")), value);
    }
    for (name, values) in job.entries_at("strategy.matrix") {
        let (written, values) = (expression(format!("matrix.{name}")), values.items());
        let is_command = script.starts_with(&written)
            || ["run", "make", "just", "yarn", "pnpm", "-e", "cd", "--manifest-path"]
                .iter()
                .any(|it| script.contains(&format!("{it} {written}")));
        if is_command && values.iter().all(|value| value.text().is_some()) {
            return values
                .iter()
                .filter_map(|value| value.text())
                .map(|value| script.replace(&written, value))
                .collect();
        }
    }
    vec![script]
}

fn uses(step: &Node, terms: &Terms) -> Vec<Step> {
    let Some((site, used)) = step.get("uses").and_then(|node| Some((&node.site, node.text()?))) else {
        return Vec::new();
    };
    let name = used.split('@').next().unwrap_or(used);
    let (is_local, program) = (name.starts_with("./"), path::file_name(name));
    let is_vendored = |tool: &Tool| is_local && tool.kind == Kind::Guard && program == tool.name;
    let tool = TABLES.tool.iter().find(|tool| tool.actions.matches(name) || is_vendored(tool));
    let action = if let Some(tool) = tool {
        let argument = |(key, value): &(String, Node)| match (key.as_str(), value.text().unwrap_or_default()) {
            ("args", text) => shell::words(text),
            ("version", _) => Vec::new(),
            (key, text) => vec![format!("--{key}={text}")],
        };
        Action::Tool(&tool.name, step.entries_at("with").iter().flat_map(argument).collect())
    } else if is_local {
        let is_workflow = name.ends_with(".yml") || name.ends_with(".yaml");
        Action::File(path::join(name, if is_workflow { "" } else { "action.yml" }))
    } else if name.starts_with("pre-commit/action") || name.ends_with("/prek-action") {
        Action::Shell("pre-commit run".to_owned())
    } else if TABLES.tool.iter().flat_map(|tool| &tool.commands).any(|command| command == program) {
        Action::Shell(format!("{program} {}", step.text_at("with.args").unwrap_or_default()))
    } else if name.contains("/.github/workflows/") {
        Action::Remote(name.to_owned(), Kind::Any)
    } else if let Some(kind @ (Kind::Lint | Kind::Format | Kind::Types)) = NAMES.kind(program) {
        Action::Remote(name.to_owned(), kind)
    } else {
        return Vec::new();
    };
    vec![terms.step(action, site)]
}
