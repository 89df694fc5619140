//! What explains a lint rule's change of level: a new name, an upgrade of its tool, or the end of what it was about.

use super::compare::Comparison;
use super::levels::{Severity, base_name, severity};
use crate::change::{ChangedFile, Side, path};
use crate::facts::settings::{FileKind, Kind, Looser, NAMES, Setting, kind_of, tool};

fn has_version(line: &str) -> bool {
    line.split('.').skip(1).any(|it| it.starts_with(char::is_numeric))
}

impl Comparison<'_> {
    /// Whether the tool gave the rule `old` the name `new`.
    fn is_renamed(&self, old: &str, new: &str) -> bool {
        let (old, new) = (base_name(old), base_name(new));
        self.after.tool.renamed.iter().any(|(was, names)| {
            let number = old.strip_prefix(was).filter(|rest| rest.chars().all(|it| it.is_ascii_digit()));
            number.and_then(|number| new.strip_suffix(number)).is_some_and(|name| names.has(name))
        })
    }

    /// Whether a rule of the same name, in another plugin or respelled, is on in its stead.
    pub fn is_taken_over(&self, rule: &str, was: Severity) -> bool {
        let is_respelled = |it: &Setting| {
            it.key.strip_suffix('s') == Some(rule)
                || rule.strip_suffix('s') == Some(&it.key)
                || self.is_renamed(rule, &it.key)
        };
        let is_twin = |it: &&Setting| it.key != rule && (base_name(&it.key) == base_name(rule) || is_respelled(it));
        let mut twins =
            self.after.of(Looser::Rule).filter(is_twin).filter(|it| severity(&it.value) >= was.min(Severity::Warn));
        twins.any(|twin| !rule.contains('/') || !self.before.settings.contains(twin))
    }

    /// Whether the rule was already this low under the name that it had before.
    pub fn was_as_low_by_another_name(&self, new: &Setting) -> bool {
        let is_forerunner = |old: &Setting| {
            let has_moved = base_name(&old.key) == base_name(&new.key) && !self.after.settings.contains(old);
            old.key != new.key && (has_moved || self.is_renamed(&old.key, &new.key))
        };
        let covers = |old: &Setting| old.places.is_empty() || self.left_outside(&new.places, &old.places).is_none();
        let mut as_low = self.before.of(Looser::Rule).filter(|old| severity(&old.value) <= severity(&new.value));
        as_low.any(|old| is_forerunner(old) && covers(old))
    }

    /// Whether a rule or preset is about a test runner that the change takes out of the project.
    pub fn is_about_dropped_runner(&self, name: &str) -> bool {
        let name = name.trim_start_matches("plugin:").trim_start_matches("plugin").trim_start_matches('@');
        let plugin = name.split(['/', '.']).next().unwrap_or(name).trim_end_matches("Plugin").to_lowercase();
        let is_dropped = |file: &ChangedFile| {
            let depends = |side| file.text(side).lines().any(|line| line.contains(&format!("\"{plugin}\": \"")));
            path::file_name(file.path()) == "package.json" && depends(Side::Before) && !depends(Side::After)
        };
        tool(&plugin).is_some_and(|runner| runner.kind == Kind::Tests) && self.gates.change.files.iter().any(is_dropped)
    }

    /// Whether the tool or a plugin comes in or is upgraded, which brings new rules and retires old ones.
    pub fn has_new_package(&self) -> bool {
        let manifests =
            self.gates.change.files.iter().filter(|file| kind_of(file.path()).is_some_and(FileKind::is_shared));
        let pins = |line: &str| line.contains(&self.after.tool.name) && has_version(line);
        manifests.flat_map(|file| file.changed_lines(Side::After)).any(|(_, line)| pins(line))
    }

    /// Whether any file that pins the tool's version now pins another.
    pub fn is_upgraded(&self) -> bool {
        let repins = |file: &ChangedFile, side| {
            let lines: Vec<&str> = file.text(side).lines().collect();
            let edited = file.hunks().iter().flat_map(|hunk| hunk.lines(side).clone()).map(|at| at as usize);
            edited.filter(|at| lines.get(*at).is_some_and(|line| has_version(line))).any(|at| {
                // A bare version stands below the name of what it pins.
                let is_bare = ["rev", "version"].iter().any(|key| lines[at].trim_start().starts_with(key));
                let about = &lines[at.saturating_sub(usize::from(is_bare))..=at];
                about.iter().any(|line| line.contains(&self.after.tool.name))
            })
        };
        let mut files = self.gates.change.files.iter().filter(|file| NAMES.pins_versions(file.path()));
        files.any(|file| repins(file, Side::Before) && repins(file, Side::After))
    }
}
