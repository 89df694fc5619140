//! GitLab CI, the commands of other CI services, and what a job's condition means.

use super::{Action, Force, Role, Step, Task, Terms};
use crate::facts::settings::Kind;
use crate::facts::settings::names::{NAMES, like};
use crate::facts::settings::node::{Node, Value};

/// How many templates deep a job may extend.
const MAX_EXTENDS: usize = 6;

pub fn force_of_condition(condition: &str) -> Force {
    let plain = condition.replace("${{", "").replace("}}", "").replace([' ', '\n', '\'', '"'], "").to_lowercase();
    let conditions = &NAMES.conditions;
    let meanings = [
        (&conditions.never, Force::Disabled),
        (&conditions.on_changes, Force::Always),
        (&conditions.after_merge, Force::AfterMerge),
        (&conditions.rarely, Force::Rarely),
    ];
    let meaning = meanings.iter().find(|(patterns, _)| patterns.iter().any(|pattern| like(pattern, &plain)));
    meaning.map_or(Force::Always, |(_, force)| *force)
}

fn extended(document: &Node, job: &Node, depth: usize) -> Node {
    let templates = job.texts_at("extends").into_iter().rev().filter_map(|name| document.get(name));
    let templates = templates.filter(|_| depth < MAX_EXTENDS);
    templates.fold(job.clone(), |own, template| own.over(&extended(document, template, depth + 1)))
}

fn force_of_when(node: &Node) -> Force {
    match node.text_at("when") {
        _ if node.get("allow_failure").is_some_and(Node::is_true) => Force::MayFail,
        Some("never") => Force::Disabled,
        Some("manual" | "on_failure") => Force::Rarely,
        _ => Force::Always,
    }
}

/// The most that any rule allows, up to the first one that always matches.
fn force_of_rules(rules: &[&Node]) -> Force {
    let is_final = |rule: &&Node| ["if", "changes", "exists"].iter().all(|key| rule.get(key).is_none());
    let reached = &rules[..rules.iter().position(is_final).map_or(rules.len(), |last| last + 1)];
    let force = |rule: &&Node| force_of_when(rule).min(rule.text_at("if").map_or(Force::Always, force_of_condition));
    reached.iter().map(force).max().unwrap_or(Force::Always)
}

pub fn gitlab(document: &Node) -> Vec<Task> {
    let job = |(name, job): &(String, Node)| {
        let job = extended(document, job, 0);
        let mut terms = Terms::stopping();
        terms.mode.pipefail = true;
        name.clone_into(&mut terms.title);
        terms.add_variables(document.entries_at("variables"));
        terms.add_variables(job.entries_at("variables"));
        terms.limit_if(&job, "allow_failure", Force::MayFail);
        let only = |refs: &Node| {
            let force = |name: &str| match name {
                "merge_requests" | "branches" | "pushes" => Force::Always,
                "tags" | "schedules" | "web" | "api" | "triggers" => Force::Rarely,
                _ => Force::AfterMerge,
            };
            refs.get("refs").unwrap_or(refs).items().into_iter().filter_map(Node::text).map(force).max()
        };
        for (key, node) in job.entries().iter().chain(document.entries_at("workflow")) {
            match key.as_str() {
                "when" => terms.limit(force_of_when(&job), &node.site),
                "rules" => terms.limit(force_of_rules(&node.items()), &node.site),
                "only" => terms.limit(only(node).unwrap_or(Force::Always), &node.site),
                "allow_failure" if node.get("exit_codes").is_some() => terms.limit(Force::MayFail, &node.site),
                "retry" if node.get("when").is_none() => {
                    let retries = node.leaves().first().and_then(|count| count.parse::<u32>().ok()).unwrap_or(0);
                    terms.flags.push((format!("--step-attempts={}", retries.saturating_add(1)), node.site.clone()));
                }
                _ => {}
            }
        }
        let steps =
            [job.get("before_script"), job.get("script")].into_iter().flatten().flat_map(|it| terms.shell_steps(it));
        Task::new(name, Role::Ci, "gitlab", &job.site, steps.collect())
    };
    let is_job = |(name, _): &&(String, Node)| !name.starts_with('.') && name != "default";
    let mut tasks: Vec<Task> = document.entries().iter().filter(is_job).map(job).collect();
    let include = |item: &Node| {
        let named = item.leaves().join(" ");
        let action = if named.contains("unhush") {
            Action::Tool("unhush", Vec::new())
        } else {
            Action::Remote(named, Kind::Any)
        };
        Terms::default().step(action, &item.site)
    };
    let included = document.items_at("include").into_iter().map(include).collect();
    tasks.push(Task::new("include", Role::Ci, "gitlab", &document.site, included));
    tasks
}

/// CircleCI, Azure Pipelines, Travis and Bitbucket: the commands under the keys that they share.
pub fn other(document: &Node) -> Vec<Task> {
    fn steps(node: &Node, inherited: &Terms) -> Vec<Step> {
        let of_map = |map: &Node| {
            let mut terms = inherited.clone();
            terms.limit_if(map, "continueOnError", Force::MayFail);
            for switch in ["condition", "enabled"].iter().filter_map(|key| map.get(key)) {
                terms.limit(force_of_condition(switch.text().unwrap_or_default()), &switch.site);
            }
            let of_entry = |(key, inner): &(String, Node)| {
                let is_command = matches!(key.as_str(), "run" | "command" | "script" | "bash");
                [if is_command { terms.shell_steps(inner) } else { Vec::new() }, steps(inner, &terms)].concat()
            };
            map.entries().iter().flat_map(of_entry).collect::<Vec<_>>()
        };
        node.items().into_iter().flat_map(of_map).collect()
    }
    let mut steps = steps(&without_idle_jobs(document), &Terms::stopping());
    // Travis has a command for each language, which it runs where there is no script.
    if let Some(language) = document.get("language").filter(|_| document.get("script").is_none()) {
        let command = language.text().and_then(|name| NAMES.default_scripts.get(name));
        steps.extend(command.map(|it| Terms::stopping().step(Action::Shell(it.clone()), &language.site)));
    }
    vec![Task::new("pipeline", Role::Ci, "ci", &document.site, steps)]
}

/// CircleCI runs only the jobs that a workflow lists.
fn without_idle_jobs(document: &Node) -> Node {
    let listed = document.entries_at("workflows").iter().flat_map(|(_, workflow)| workflow.items_at("jobs"));
    let listed: Vec<&str> = listed.filter_map(|job| job.text().or_else(|| Some(&job.entries().first()?.0))).collect();
    let pruned = |(key, node): &(String, Node)| {
        let runs = |(name, _): &&(String, Node)| listed.contains(&name.as_str());
        let jobs = || node.site.holding(Value::Map(node.entries().iter().filter(runs).cloned().collect()));
        (key.clone(), if key == "jobs" { jobs() } else { node.clone() })
    };
    if listed.is_empty() {
        document.clone()
    } else {
        document.site.holding(Value::Map(document.entries().iter().map(pruned).collect()))
    }
}
