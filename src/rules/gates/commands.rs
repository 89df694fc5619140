//! Whether a run from before the change still has its equal among the runs after it.

use super::Gates;
use super::compare::{Comparison, MEASURE, View};
use super::loosening::{Loosening, quoted};
use super::moves::Moves;
use crate::change::{Side, path};
use crate::facts::settings::{Force, Kind, Looser, NAMES, Run, Setting, Sheet, Site, tool};

/// Runs that can stand in for each other.
pub struct Pool<'a> {
    pub gates: &'a Gates<'a>,
    pub moves: &'a Moves,
    pub before: &'a [Run],
    pub after: &'a [Run],
    /// Runs outside the pool that may take over a part of the work.
    pub helpers: &'a [Run],
    /// Where they run, for the message.
    pub place: String,
}

impl From<&Run> for View {
    fn from(run: &Run) -> Self {
        Self { tool: run.tool, folder: run.folder.clone(), settings: run.settings.clone() }
    }
}

fn is_same_tool(old: &Run, new: &Run) -> bool {
    old.tool == new.tool && old.name == new.name
}

fn config_of(run: &Run) -> Option<String> {
    let named = run.settings.iter().rfind(|setting| setting.option.looser == Looser::Config)?;
    Some(path::join(&run.folder, &named.value))
}

/// The lines that make a run what it is, the nearest first.
fn lines_of(run: &Run) -> impl Iterator<Item = Site> {
    run.causes.iter().rev().chain(run.trail.iter().rev()).cloned()
}

impl Pool<'_> {
    /// Empty if the run goes on as strictly as it did. A run that is gone gives a loosening with no lines after.
    pub fn judge(&self, old: &Run) -> Vec<Loosening> {
        if old.force <= Force::MayFail || self.after.contains(old) {
            return Vec::new();
        }
        let is_fresh = |new: &Run| !self.before.contains(new);
        let is_new_tool = |new: &Run| !self.before.iter().any(|known| is_same_tool(known, new));
        let count = |runs: &[Run], new: &Run| runs.iter().filter(|it| is_same_tool(it, new)).count();
        // Work that could not be followed may now be done in the open, and a tool may be given more to do.
        let takes_on_more = |new: &Run| {
            let runs_more = || count(self.after, new) > count(self.before, new);
            new.kind == old.kind
                && if old.tool.kind == Kind::Any { is_fresh(new) || runs_more() } else { is_fresh(new) && runs_more() }
        };
        let mut best: Option<Vec<Loosening>> = None;
        let mut retries: Option<Vec<Loosening>> = None;
        for new in self.after {
            let is_heir = if is_same_tool(old, new) {
                is_fresh(new) || (path::is_within(&old.folder, &new.folder) && config_of(old) == config_of(new))
            } else {
                let is_renamed = is_fresh(new) && !new.name.is_empty() && old.tool == new.tool;
                (is_new_tool(new) || is_renamed || takes_on_more(new)) && can_replace(old, new)
            };
            if !is_heir || (!is_fresh(new) && new.force < old.force) {
                continue;
            }
            let found = self.compare(old, new);
            if found.is_empty() {
                return found;
            }
            let slot = if found.iter().all(Loosening::is_retry) { &mut retries } else { &mut best };
            let is_nearer = |known: &Vec<Loosening>| found.len() < known.len();
            if (is_fresh(new) || found.iter().all(Loosening::is_retry)) && slot.as_ref().is_none_or(is_nearer) {
                *slot = Some(found);
            }
        }
        let has_force = |new: &&Run| new.force >= old.force;
        let is_still_done = match old.kind {
            _ if old.is_guess() || old.force == Force::Rarely => {
                self.after.iter().filter(has_force).any(|new| old.is_guess() || new.kind == old.kind)
            }
            Kind::Types if old.builds && NAMES.only_emits(&old.command) => {
                self.after.iter().filter(has_force).any(|new| new.builds || new.kind == Kind::Build)
            }
            Kind::Build => {
                best.is_none() && self.after.iter().filter(has_force).any(|new| new.builds || new.kind == Kind::Build)
            }
            // A run that only measures can give way to any other. One that sets a floor cannot.
            Kind::Coverage => {
                let may_measure =
                    |new: &Run| new.command.contains("cov") || (new.tool.name == "task" && new.kind == Kind::Tests);
                let sets_floor =
                    old.settings.iter().any(|it| matches!(it.option.looser, Looser::Lower | Looser::Shrunk));
                let is_measured = self.after.iter().filter(has_force).any(|new| {
                    new.kind == old.kind || (new.tool.kind == Kind::Any && is_fresh(new) && may_measure(new))
                });
                let is_floor_kept = !sets_floor || self.moves.has_entered("threshold");
                best.is_none() && is_floor_kept && (is_measured || self.moves.has_entered(MEASURE))
            }
            _ => false,
        };
        let is_covered = || best.is_none() && self.after.iter().filter(has_force).any(|new| self.covers(new, old));
        if is_still_done || is_covered() {
            return Vec::new();
        }
        retries.or(best).unwrap_or_else(|| self.removal(old).into_iter().collect())
    }

    /// Whether a run does the work of another tool as a part of its own.
    fn covers(&self, new: &Run, old: &Run) -> bool {
        let Some(rule) = new.tool.covers.get(&old.tool.name) else { return false };
        path::is_within(&old.folder, &new.folder)
            && if rule.is_empty() { !self.before.contains(new) } else { self.with_config(new).applies(rule) }
    }

    fn removal(&self, old: &Run) -> Option<Loosening> {
        let is_subject_gone = self.gates.is_gone(&old.folder)
            || self.gates.has_lost_all_code(&old.folder)
            || (old.kind != Kind::Guard && self.gates.names_something_deleted(&old.command));
        let what = match old.kind {
            Kind::Coverage => format!("{} no longer measures coverage {}", quoted(&old.command), self.place),
            _ => format!("{} no longer runs {}", quoted(&old.command), self.place),
        };
        let before = old.trail.iter().rev().cloned().collect();
        (!is_subject_gone).then(|| Loosening {
            kind: old.kind,
            option: None,
            what,
            before,
            after: Vec::new(),
            is_doubtful: false,
        })
    }

    fn compare(&self, old: &Run, new: &Run) -> Vec<Loosening> {
        let mut found = Vec::new();
        if new.force < old.force {
            let how = match new.force {
                Force::Disabled => "no longer runs",
                Force::MayFail => "can now fail unnoticed",
                Force::Rarely => "no longer runs on ordinary changes",
                Force::AfterMerge => "now runs only after a merge",
                _ => "now runs only under a condition",
            };
            let what = format!("{} {how} {}", quoted(&new.command), self.place);
            found.push(Loosening {
                kind: old.kind,
                option: None,
                what,
                before: Vec::new(),
                after: Vec::new(),
                is_doubtful: false,
            });
        }
        let is_comparable = old.name == new.name && (old.name.is_empty() || old.kind != Kind::Build);
        if (&old.settings, &old.folder) != (&new.settings, &new.folder) && is_comparable {
            let (mut before, mut after) = (View::from(old), View::from(new));
            self.moves.follow(&mut before, &mut after, true);
            self.add_settings_files(old, new, &mut before, &mut after);
            let helps = |it: &&Run| {
                *it != new && it.kind == old.kind && it.force >= old.force.min(Force::AfterMerge) && it.name == old.name
            };
            let is_picky = |it: &&Run| {
                !self.before.contains(it) || it.settings.iter().any(|it| it.option.looser == Looser::Includes)
            };
            let others: Vec<View> = self
                .after
                .iter()
                .chain(self.helpers)
                .filter(helps)
                .filter(is_picky)
                .map(|it| self.with_config(it))
                .collect();
            found.extend(
                Comparison { gates: self.gates, kind: old.kind, before: &before, after: &after, others: &others }
                    .loosenings(),
            );
        }
        for loosening in &mut found {
            loosening.before.extend(lines_of(old));
            loosening.after.extend(lines_of(new));
        }
        found
    }

    fn with_config(&self, run: &Run) -> View {
        let mut view = View::from(run);
        view.settings.splice(..0, self.sheets(run, Side::After).into_iter().flat_map(|sheet| sheet.settings));
        view
    }

    fn sheets(&self, run: &Run, side: Side) -> Vec<Sheet> {
        let reader = self.gates.reader(side);
        let tools = std::iter::once(run.tool).chain(run.tool.also.iter().filter_map(|name| tool(name)));
        let of_tool = |tool| match config_of(run) {
            Some(file) if reader.state.file(&file).is_some() => reader.sheet(tool, &file).into_iter().collect(),
            named => reader.governing(tool, named.as_ref().unwrap_or(&run.folder)),
        };
        tools.flat_map(of_tool).collect()
    }

    /// Flags count on top of the settings files. Edits of those files are judged elsewhere, but not a switch to another.
    fn add_settings_files(&self, old: &Run, new: &Run, before: &mut View, after: &mut View) {
        let standing = self.sheets(old, Side::Before);
        let is_switch = old.tool == new.tool && config_of(old) != config_of(new) && !new.builds;
        let switched = is_switch.then(|| self.sheets(new, Side::After)).filter(|sheets| !sheets.is_empty());
        // A project that only lists others leaves the settings to them.
        let lists_others = |sheet: &Sheet| {
            let has = |wanted: &dyn Fn(&Setting) -> bool| sheet.settings.iter().any(wanted);
            has(&|it| it.option.looser == Looser::Members) && has(&|it| it.value == Setting::NOTHING)
        };
        let switched = switched.filter(|sheets| !sheets.iter().any(lists_others));
        if is_switch {
            // The file that was named picked a part of the project, as a filter now may.
            after.settings.retain(|it| it.option.looser != Looser::Filter || config_of(old).is_none());
        }
        before.settings.splice(..0, standing.iter().flat_map(|sheet| sheet.settings.clone()));
        after
            .settings
            .splice(..0, switched.as_ref().unwrap_or(&standing).iter().flat_map(|sheet| sheet.settings.clone()));
        before.settings.retain(|it| it.option.looser != Looser::Members);
    }
}

fn can_replace(old: &Run, new: &Run) -> bool {
    match (old.kind, new.kind) {
        (Kind::Guard, _) | (_, Kind::Guard) => false,
        (Kind::Any, _) | (_, Kind::Any) | (Kind::Format, Kind::Lint) => true,
        // The compiler that built the project gave way to a bundler.
        (Kind::Types, Kind::Build) => old.builds && !old.command.contains("--noEmit"),
        (was, is) => was == is,
    }
}
