//! Pairs each tool's settings files before and after the change.

use super::Gates;
use super::compare::{Comparison, MEASURE, View};
use super::loosening::Loosening;
use super::moves::Moves;
use super::pools::Tasks;
use crate::change::{Change, ChangedFile, Side, path};
use crate::facts::settings::{Kind, Looser, Setting, Sheet, Site, kind_of, tool};

/// The changed settings, as (before, after).
pub struct Sheets(Vec<(Option<Sheet>, Option<Sheet>)>);

/// Settings before and after, in one file or one task.
pub type Edit<'a> = (Vec<&'a Setting>, Vec<&'a Setting>);

impl From<&Sheet> for View {
    fn from(sheet: &Sheet) -> Self {
        Self { tool: sheet.tool, folder: sheet.folder().to_owned(), settings: sheet.settings.clone() }
    }
}

fn is_variant(sheet: &Sheet) -> bool {
    kind_of(&sheet.path).is_some_and(|kind| kind.is_variant())
}

impl Sheets {
    pub fn read(gates: &Gates, files: &[&ChangedFile]) -> Self {
        let mut pairs = Vec::new();
        for file in files {
            let read = |side| file.version(side).map(|it| gates.reader(side).sheets(&it.path)).unwrap_or_default();
            let mut after = read(Side::After);
            for old in read(Side::Before) {
                let new = after.iter().position(|new| new.tool == old.tool).map(|index| after.remove(index));
                pairs.push((Some(old), new));
            }
            pairs.extend(after.into_iter().map(|new| (None, Some(new))));
        }
        // Settings that left one file and entered another in the same folder, for the same tool or else its successor.
        for same_tool in [true, false] {
            for index in 0..pairs.len() {
                let (Some(old), None) = &pairs[index] else { continue };
                let succeeds = |new: &Sheet| {
                    let is_heir = new.tool == old.tool
                        || (!same_tool && new.tool.kind == old.tool.kind && !old.tool.options.is_empty());
                    is_heir && new.folder() == old.folder() && (!is_variant(new) || is_variant(old))
                };
                if let Some(found) = pairs.iter().position(|pair| matches!(pair, (None, Some(new)) if succeeds(new))) {
                    pairs[index].1 = pairs[found].1.take();
                }
            }
        }
        Self(pairs)
    }

    pub fn edits(&self) -> Vec<Edit<'_>> {
        fn settings(sheet: &Option<Sheet>) -> Vec<&Setting> {
            sheet.iter().flat_map(|sheet| &sheet.settings).collect()
        }
        self.0.iter().map(|(old, new)| (settings(old), settings(new))).collect()
    }

    pub fn judge(&self, gates: &Gates, moves: &Moves, tasks: &Tasks) -> Vec<Loosening> {
        let judge = |(old, new): &(Option<Sheet>, Option<Sheet>)| {
            let (mut before, mut after) = match (old, new) {
                (Some(old), Some(new)) if old.settings == new.settings => return None,
                (Some(old), Some(new)) if old.folder() != new.folder() && gates.is_gone(old.folder()) => {
                    (View { folder: new.folder().to_owned(), ..old.into() }, new.into())
                }
                (Some(old), Some(new)) => (old.into(), new.into()),
                (Some(old), None) => {
                    let after = self.after_removal(gates, old, tasks)?;
                    // What lay under the file is not known where the settings above it are new.
                    let is_new = |it: &&Setting| gates.change.before.file(&it.site.path).is_none();
                    let under = after.settings.iter().filter(|it| !is_new(it));
                    (View { settings: under.chain(&old.settings).cloned().collect(), ..old.into() }, after)
                }
                (None, Some(new)) => self.around_addition(gates, new, tasks)?,
                (None, None) => return None,
            };
            moves.follow(&mut before, &mut after, false);
            let others = new.as_ref().map(|new| self.others(gates, new, tasks)).unwrap_or_default();
            let kind = after.tool.kind;
            let mut found = Comparison { gates, kind, before: &before, after: &after, others: &others }.loosenings();
            found.retain(|it| {
                it.option.is_none_or(|option| option.name != MEASURE) || !tasks.has_new_run(Kind::Coverage)
            });
            // A file that stops inheriting a setting has no line of its own for it.
            for loosening in found.iter_mut().filter(|loosening| !loosening.is_on_edited_line(gates.change)) {
                loosening.after.splice(..0, new.iter().map(|new| first_edit(gates.change, new)));
                loosening
                    .before
                    .splice(..0, old.iter().filter(|_| new.is_none()).map(|old| first_edit(gates.change, old)));
            }
            Some(found)
        };
        self.0.iter().filter_map(judge).flatten().collect()
    }

    /// What applies once a file of settings is gone. `None` if the tool went with it, or would fail loudly.
    fn after_removal(&self, gates: &Gates, old: &Sheet, tasks: &Tasks) -> Option<View> {
        let is_whole_project = gates.is_gone(old.folder())
            || gates.has_lost_all_code(old.folder())
            || !old.tool.extensions.is_empty() && path::file_name(&old.path) == "Cargo.toml";
        let is_replaced =
            tasks.has_new_tool(old.tool.kind) || (old.tool.kind == Kind::Coverage && tasks.has_new_tool(Kind::Tests));
        if is_whole_project || is_variant(old) || is_replaced {
            return None;
        }
        let standing = gates.after.governing(old.tool, old.folder());
        let settings: Vec<Setting> = standing.iter().flat_map(|sheet| sheet.settings.clone()).collect();
        let settings =
            settings.into_iter().filter(|it| !matches!(it.option.looser, Looser::Includes | Looser::Excludes));
        (!standing.is_empty() || !old.tool.required).then(|| View { settings: settings.collect(), ..old.into() })
    }

    /// The two sides of a new file of settings. `None` if it sets up a tool or a project.
    fn around_addition(&self, gates: &Gates, new: &Sheet, tasks: &Tasks) -> Option<(View, View)> {
        if is_variant(new) || !gates.change.before.is_folder(new.folder()) || path::file_name(&new.path) == "Cargo.toml"
        {
            return None;
        }
        let is_baseline = new.tool.commands.is_empty() && new.tool.extensions.is_empty();
        let related = std::iter::once(new.tool).chain(new.tool.also.iter().filter_map(|name| tool(name)));
        let standing: Vec<Sheet> = related
            .filter(|it| it.kind == new.tool.kind)
            .flat_map(|it| gates.before.governing(it, new.folder()))
            .collect();
        let was_in_use = match new.tool.kind {
            // A first baseline is honest beside the stricter settings that call for it.
            _ if is_baseline => {
                self.changed().all(|it| it.path == new.path || !matches!(it.tool.kind, Kind::Lint | Kind::Types))
            }
            _ if !standing.is_empty() => true,
            _ if new.tool.required => false,
            Kind::Tests if new.settings.iter().any(|it| it.option.looser == Looser::Includes) => {
                tasks.ran_on_all_before(gates, new)
            }
            Kind::Tests | Kind::Build => !tasks.has_new_tool(new.tool.kind),
            Kind::Coverage => tasks.ran_kind_before(gates, new),
            _ => tasks.ran_before(gates, new),
        };
        // Most tools add a nested file's settings to those above it, so only what it sets is compared.
        let inherited = standing.iter().filter(|sheet| sheet.tool == new.tool).flat_map(|sheet| sheet.settings.clone());
        let is_nested = standing.iter().all(|sheet| sheet.folder() != new.folder());
        let inherited =
            inherited.filter(|it| !is_nested || !matches!(it.option.looser, Looser::Includes | Looser::Members));
        let before = View { settings: inherited.collect(), ..new.into() };
        let is_replaced =
            |it: &&Setting| it.option.looser == Looser::Includes && new.settings.iter().any(|own| own.sets_same(it));
        // Until now the command line said what to check, and there is no telling what that was.
        let counts = |it: &&Setting| {
            it.option.looser != Looser::Includes || new.tool.kind == Kind::Tests || !standing.is_empty()
        };
        let own = new.settings.iter().filter(counts);
        let settings = before.settings.iter().filter(|it| !is_replaced(it)).chain(own).cloned().collect();
        was_in_use.then(|| (before.clone(), View { settings, ..before }))
    }

    /// The sheets after the change whose settings are new or differ.
    fn changed(&self) -> impl Iterator<Item = &Sheet> {
        let pairs = self.0.iter().filter_map(|(old, new)| Some((old, new.as_ref()?)));
        pairs.filter(|(old, new)| old.as_ref().is_none_or(|old| old.settings != new.settings)).map(|(_, new)| new)
    }

    /// The checks that may take over files from this one: other changed settings, new runs, and sibling projects.
    fn others(&self, gates: &Gates, sheet: &Sheet, tasks: &Tasks) -> Vec<View> {
        let mut sheets: Vec<Sheet> = self.changed().cloned().collect();
        if sheet.tool.options.iter().any(|option| option.looser == Looser::Members) {
            let siblings = gates.after.files_in(sheet.folder()).into_iter().flat_map(|file| gates.after.sheets(&file));
            sheets.extend(siblings.filter(|it| it.tool == sheet.tool));
        }
        let takes_files = |it: &&Sheet| {
            let picks = it.settings.iter().any(|it| it.option.looser == Looser::Includes)
                || it.folder().len() > sheet.folder().len();
            it.path != sheet.path && it.tool.kind == sheet.tool.kind && !it.tool.commands.is_empty() && picks
        };
        let members = sheet.settings.iter().filter(|it| it.option.looser == Looser::Members);
        let named: Vec<Sheet> =
            members.filter_map(|it| gates.after.sheet(sheet.tool, &path::join(&it.base, &it.value))).collect();
        sheets
            .iter()
            .filter(takes_files)
            .chain(&named)
            .map(View::from)
            .chain(tasks.new_picks(sheet.tool.kind))
            .collect()
    }
}

/// The first edited line of a sheet's file.
fn first_edit(change: &Change, sheet: &Sheet) -> Site {
    let line = change.file(&sheet.path).and_then(|file| file.hunks().first()).map_or(0, |hunk| hunk.after.start);
    Site { path: sheet.path.as_str().into(), line: line + 1 }
}
