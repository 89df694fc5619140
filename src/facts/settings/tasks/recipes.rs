//! The targets of a Makefile and the recipes of a justfile.

use rustc_hash::FxHashMap;

use super::{Action, Force, Role, Task, Terms};
use crate::facts::settings::node::{Node, Site};
use crate::facts::settings::shell::Mode;

/// A line longer than this has variables that expand without end.
const MAX_LINE: usize = 1 << 14;

#[derive(Default)]
struct Recipe {
    names: Vec<String>,
    needs: String,
    body: Vec<(Site, String)>,
}

#[derive(Default)]
struct File {
    variables: FxHashMap<String, String>,
    terms: Terms,
    recipes: Vec<(Site, Recipe)>,
}

/// Lines with their continuations joined, and without comments.
fn logical_lines(document: &Node) -> Vec<(Site, String)> {
    let mut lines: Vec<(Site, String)> = Vec::new();
    for (index, line) in document.text().unwrap_or_default().lines().enumerate() {
        match lines.last_mut() {
            Some((_, open)) if open.ends_with('\\') => {
                open.pop();
                *open += &format!(" {}", line.trim());
            }
            _ if line.trim().is_empty() || (line.trim_start().starts_with('#') && !line.contains("#!")) => {}
            _ => lines.push((document.site.below(index), line.to_owned())),
        }
    }
    lines
}

impl File {
    fn read(document: &Node, in_body: impl Fn(&str) -> bool, names: impl Fn(&str) -> Vec<String>) -> Self {
        let mut file = Self::default();
        for (site, line) in logical_lines(document) {
            if in_body(&line) {
                file.recipes
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, it)| it.body.push((site.clone(), line.trim().into())));
                continue;
            }
            let line = line.split(" #").next().unwrap_or_default();
            // `$(warning see: x)`, where `$(BIN): x` is a target.
            let is_call = line.starts_with("$(") && line.split(')').next().is_some_and(|call| call.contains(' '));
            let is_name = |name: &str| !name.trim().trim_start_matches("export ").contains([' ', ':']);
            let assignment =
                line.split_once('=').map(|(name, value)| (name.trim_end_matches([':', '?', '+']), name, value));
            if let Some((name, written, value)) = assignment.filter(|(name, ..)| is_name(name)) {
                file.assign(name.trim(), value.trim(), written.ends_with('+'), &site);
            } else if let Some((head, needs)) =
                line.split_once(':').filter(|_| !line.starts_with(['[', '#']) && !is_call && !line.contains(":="))
            {
                let (needs, command) = needs.split_once(';').unwrap_or((needs, ""));
                let body = Some(command.trim()).filter(|it| !it.is_empty()).map(|it| (site.clone(), it.to_owned()));
                file.recipes
                    .push((site, Recipe { names: names(head), needs: needs.into(), body: body.into_iter().collect() }));
            }
        }
        file
    }

    fn assign(&mut self, name: &str, value: &str, appends: bool, site: &Site) {
        let is_quoted = site.path.to_lowercase().ends_with("justfile");
        let value = if is_quoted { value.trim_matches(['"', '\'']) } else { value };
        let exported = name.strip_prefix("export ").map(str::trim);
        self.terms.variables.extend(exported.map(|name| (name.to_owned(), value.to_owned(), site.clone())));
        let known = self.variables.entry(exported.unwrap_or(name).to_owned()).or_default();
        *known = if appends { format!("{known} {value}") } else { value.to_owned() };
    }

    /// Fills in the variables that are written between one of these pairs of marks.
    fn expand(&self, line: &str, marks: &[(&str, &str)]) -> String {
        let mut line = line.to_owned();
        for (open, close) in marks.iter().cycle().take(marks.len() * 4) {
            let mut parts = line.split(open);
            let mut filled = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let known =
                    part.split_once(close).and_then(|(name, rest)| Some((self.variables.get(name.trim())?, rest)));
                match known.filter(|_| filled.len() < MAX_LINE) {
                    Some((value, rest)) => filled.extend([value, rest]),
                    None => filled.extend([open, part]),
                }
            }
            line = filled;
        }
        line
    }

    fn tasks(&self, runner: &'static str, expand: impl Fn(&str) -> String) -> Vec<Task> {
        let ignores: Vec<_> =
            self.recipes.iter().filter(|(_, it)| it.names.iter().any(|own| own == ".IGNORE")).collect();
        let mut places: FxHashMap<&str, usize> = FxHashMap::default();
        let mut tasks: Vec<Task> = Vec::new();
        for (site, recipe) in &self.recipes {
            for name in recipe.names.iter().filter(|name| !name.starts_with('.')) {
                let mut terms = self.terms.clone();
                let covers =
                    |ignored: &Recipe| ignored.needs.trim().is_empty() || ignored.needs.split(' ').any(|it| it == name);
                ignores.iter().filter(|(_, it)| covers(it)).for_each(|(site, _)| terms.limit(Force::MayFail, site));
                let flags = self.variables.get("MAKEFLAGS").map_or("", String::as_str);
                if flags.split(' ').any(|flag| matches!(flag, "-i" | "--ignore-errors")) {
                    terms.limit(Force::MayFail, site);
                }
                terms.mode.pipefail = ["SHELL", ".SHELLFLAGS"]
                    .iter()
                    .any(|it| self.variables.get(*it).is_some_and(|it| it.contains("pipefail")));
                let needs = expand(&recipe.needs);
                let needs = needs.split([' ', '\t', '(', ')']).filter(|need| !need.is_empty());
                let mut steps: Vec<_> = needs.map(|need| self.terms.step(Action::Task(need.into()), site)).collect();
                if let Some((first, _)) = recipe.body.first().filter(|(_, line)| line.starts_with("#!")) {
                    let script: Vec<String> = recipe.body.iter().map(|(_, line)| expand(line)).collect();
                    steps.push(Terms { mode: Mode::default(), ..terms }.step(Action::Shell(script.join("\n")), first));
                } else {
                    steps.extend(recipe.body.iter().map(|(site, line)| {
                        let (line, mut terms) = (expand(line), terms.clone());
                        let command = line.trim_start_matches(['@', '-', '+', ' ']);
                        if line[..line.len() - command.len()].contains('-') {
                            terms.limit(Force::MayFail, site);
                        }
                        terms.step(Action::Shell(command.to_owned()), site)
                    }));
                }
                let place = *places.entry(name).or_insert(tasks.len());
                match tasks.get_mut(place) {
                    Some(task) => task.steps.extend(steps),
                    None => tasks.push(Task::new(name, Role::Script, runner, site, steps)),
                }
            }
        }
        // The first task is the one that runs when none is named.
        tasks.sort_by_key(|task| Some(&task.name) != self.variables.get(".DEFAULT_GOAL"));
        tasks
    }
}

pub fn make(document: &Node) -> Vec<Task> {
    let names = |head: &str| head.split_whitespace().map(str::to_owned).collect();
    let mut file = File::read(document, |line| line.starts_with('\t'), names);
    for (name, program) in [("MAKE", "make"), ("GO", "go"), ("CARGO", "cargo"), ("PYTHON", "python")] {
        let known = file.variables.entry(name.to_owned()).or_default();
        if known.is_empty() || known.contains('$') {
            program.clone_into(known);
        }
    }
    file.tasks("make", |line| unrolled(&file.expand(line, &[("$(", ")"), ("${", "}")])).replace("$$", "$"))
}

/// A line with `$(foreach name,list,body)` replaced by its body.
fn unrolled(line: &str) -> String {
    let unroll = || {
        let (start, call) = line.split_once("$(foreach ")?;
        let mut depth = 0;
        let mut marks = call.char_indices().filter(|(_, letter)| {
            depth += i32::from(*letter == '(') - i32::from(*letter == ')');
            depth < 0 || (depth == 0 && *letter == ',')
        });
        let (body, _) = marks.nth(1)?;
        let (end, _) = marks.find(|(_, letter)| *letter == ')')?;
        Some(format!("{start}{}{}", &call[body + 1..end], &call[end + 1..]))
    };
    unroll().unwrap_or_else(|| line.to_owned())
}

pub fn just(document: &Node) -> Vec<Task> {
    let name = |head: &str| head.trim_start_matches('@').split_whitespace().take(1).map(str::to_owned).collect();
    let file = File::read(document, |line| line.starts_with([' ', '\t']), name);
    file.tasks("just", |line| file.expand(line, &[("{{", "}}")]).replace("{{", "${{"))
}
