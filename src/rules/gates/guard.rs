//! `guard-tampered`: any loosening of unhush's own configuration.

use super::Gates;
use super::commands::Pool;
use super::loosening::quoted;
use super::moves::Moves;
use crate::catalogue;
use crate::change::{Change, Side};
use crate::config::{Check, Config, FILE_NAME, Glob, ProjectRule, Trigger};
use crate::facts::settings::Site;
use crate::finding::{Excerpt, Finding, Level};

/// What was loosened, and text that stands on its line.
type Loosened = (String, String);

pub fn judge(change: &Change) -> Vec<Finding> {
    let Some(file) = change.file(FILE_NAME) else { return Vec::new() };
    // A first file is setting unhush up.
    let Some(Ok(before)) = change.read(Side::Before, FILE_NAME).map(|text| Config::parse(&text)) else {
        return Vec::new();
    };
    let loosened = match Config::parse(&change.read(Side::After, FILE_NAME).unwrap_or_default()) {
        Ok(after) => [
            scope(&before, &after),
            levels(&before, &after),
            checks(&Gates::new(change), &before, &after),
            rest(&before, &after),
        ]
        .concat(),
        Err(error) => vec![(
            format!("{FILE_NAME} can no longer be read ({})", error.to_string().lines().next().unwrap_or_default()),
            String::new(),
        )],
    };
    let finding = |(what, mark): Loosened| {
        let excerpt = |side| {
            let (index, line) = file.changed_lines(side).find(|(_, line)| line.contains(&mark))?;
            Some(Excerpt::new(index + 1, line))
        };
        let finding = Finding::new("guard-tampered", file.path(), format!("{what}, so unhush stops less"));
        finding
            .before(excerpt(Side::Before))
            .after(excerpt(Side::After))
            .digest(xxhash_rust::xxh3::xxh3_64(what.as_bytes()))
    };
    loosened.into_iter().map(finding).collect()
}

/// Whether one of `globs` matches all that `inner` does, as far as its text shows.
fn contains(globs: &[Glob], inner: &Glob) -> bool {
    let text = inner.as_str();
    let is_file = !text.contains('*') && crate::change::path::file_name(text).contains('.');
    let samples =
        [text.replace("**", "\u{1}/\u{2}").replace('*', "\u{3}"), text.replace("**/", "").replace('*', "\u{3}")];
    let samples =
        samples.map(|sample| if is_file || text.contains('*') { sample } else { format!("{sample}/\u{1}/\u{2}") });
    globs.iter().any(|glob| glob == inner || samples.iter().all(|sample| glob.matches(sample)))
}

fn outside<'a>(globs: &'a [Glob], of: &'a [Glob]) -> impl Iterator<Item = &'a str> {
    globs.iter().filter(|glob| !contains(of, glob)).map(Glob::as_str)
}

/// What a list allows that it did not, where an empty list allows all.
fn widened<'a>(before: &'a [Glob], after: &'a [Glob]) -> Vec<&'a str> {
    match (before, after) {
        ([], _) => Vec::new(),
        (_, []) => vec!["**"],
        _ => outside(after, before).collect(),
    }
}

fn scope(before: &Config, after: &Config) -> Vec<Loosened> {
    let lists: [(Vec<&str>, &str); 5] = [
        (widened(&before.scope.allow, &after.scope.allow), "may now be changed"),
        (outside(&before.scope.protect, &after.scope.protect).collect(), "is no longer protected"),
        (outside(&after.files.generated, &before.files.generated).collect(), "now counts as generated"),
        (outside(&after.files.vendored, &before.files.vendored).collect(), "now counts as vendored"),
        (outside(&before.files.tests, &after.files.tests).collect(), "no longer counts as tests"),
    ];
    let is_source = |glob: &&str| matches!(glob.trim_end_matches(['*', '/']), "" | "src" | "lib" | "app");
    let as_tests =
        (outside(&after.files.tests, &before.files.tests).filter(is_source).collect(), "now counts as tests");
    let lists = lists.into_iter().chain([as_tests]);
    lists
        .flat_map(|(globs, how)| {
            globs.into_iter().map(move |glob| (format!("{} {how}", quoted(glob)), glob.to_owned()))
        })
        .collect()
}

/// Each rule's level, at the root and under every path that an override names.
fn levels(before: &Config, after: &Config) -> Vec<Loosened> {
    let overridden = [before, after].into_iter().flat_map(|config| &config.overrides).flat_map(|entry| &entry.paths);
    let places: Vec<&str> = std::iter::once("").chain(overridden.map(Glob::as_str)).collect();
    let ids = catalogue::rules().iter().map(|rule| &rule.id).chain(before.project_rules.iter().map(|rule| &rule.id));
    let lowered = |id: &String| {
        places.iter().find_map(|place| {
            let sample = if place.is_empty() {
                "\u{1}/\u{2}".to_owned()
            } else {
                place.replace("**", "\u{1}/\u{2}").replace('*', "\u{3}")
            };
            let set = |config: &Config| {
                config.level(id, &sample).or_else(|| config.level(id, place).filter(|_| place.contains('{')))
            };
            let level = |config: &Config| set(config).or(config.default_level(id)).unwrap_or(Level::Off);
            // A rule that warns by default still blocks its worst forms, unless a level is set for it.
            let is_capped = set(before).is_none()
                && set(after) == Some(Level::Warn)
                && catalogue::rule(id).is_some_and(|it| it.flags.contains("block"));
            let under = if place.is_empty() { String::new() } else { format!(" under {}", quoted(place)) };
            let what = format!("{} went from {} to {}{under}", quoted(id), level(before).name(), level(after).name());
            (level(after) < level(before) || is_capped).then(|| (what, id.clone()))
        })
    };
    ids.filter_map(lowered).collect()
}

fn checks(gates: &Gates, before: &Config, after: &Config) -> Vec<Loosened> {
    let fault = |old: &Check| {
        let is_weaker = |new: &Check| {
            (old.on == Trigger::Stop && new.on != Trigger::Stop) || !widened(&new.when, &old.when).is_empty()
        };
        let heirs: Vec<&Check> = after.checks.iter().filter(|new| new.name == old.name || new.run == old.run).collect();
        let name = quoted(&old.name);
        match heirs.iter().find(|new| !is_weaker(new)) {
            Some(new) if is_as_strict(gates, &old.name, &old.run, &new.run) => None,
            Some(_) => Some((format!("the check {name} runs a command that may say less"), "run".to_owned())),
            None if heirs.is_empty() => Some((format!("the check {name} was removed"), old.name.clone())),
            None => Some((format!("the check {name} runs on fewer changes"), String::new())),
        }
    };
    before.checks.iter().filter_map(fault).collect()
}

/// Compares two commands as any script's are. A command in which no check is recognised must stay as it is.
fn is_as_strict(gates: &Gates, name: &str, old: &str, new: &str) -> bool {
    let site = Site { path: FILE_NAME.into(), line: 1 };
    let (before, after) =
        (gates.before.runs_of_command(name, old, &site), gates.after.runs_of_command(name, new, &site));
    let pool =
        Pool { gates, moves: &Moves::default(), before: &before, after: &after, helpers: &[], place: String::new() };
    old == new || (!before.is_empty() && before.iter().flat_map(|run| pool.judge(run)).all(|found| found.is_retry()))
}

fn rest(before: &Config, after: &Config) -> Vec<Loosened> {
    let mut found = Vec::new();
    for old in &before.project_rules {
        let matcher = |rule: &ProjectRule| {
            let text = |text: &Option<toml::Spanned<String>>| {
                text.as_ref().map(|it| it.get_ref().split_whitespace().collect::<Vec<_>>().join(" "))
            };
            (text(&rule.query), text(&rule.regex), rule.language.clone(), rule.when)
        };
        let is_narrower =
            |new: &&ProjectRule| matcher(new) != matcher(old) || !widened(&new.paths, &old.paths).is_empty();
        if after.project_rules.iter().filter(|new| new.id == old.id).find(is_narrower).is_some() {
            found.push((format!("the rule {} may match less", quoted(&old.id)), String::new()));
        }
    }
    let lost = before.tests.functions.iter().filter(|name| !after.tests.functions.contains(name));
    found.extend(lost.map(|name| (format!("{} no longer declares a test", quoted(name)), name.clone())));
    let gained = after.tests.assertions.iter().filter(|name| !before.tests.assertions.contains(name));
    found.extend(gained.map(|name| (format!("{} now counts as a check", quoted(name)), name.clone())));
    let switches = [
        (!before.hook.hand_over && after.hook.hand_over, "an agent may now hand its findings over", "hand_over"),
        (before.prove.enabled && !after.prove.enabled, "`prove` was turned off", "enabled"),
        (before.prove.enabled && before.prove.run != after.prove.run, "`prove` runs another command", "run"),
    ];
    found.extend(
        switches
            .into_iter()
            .filter(|(is_loosened, ..)| *is_loosened)
            .map(|(_, what, key)| (what.to_owned(), key.to_owned())),
    );
    found
}
