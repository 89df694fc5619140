//! Settings that moved between files, or between a file and a command.

use super::compare::View;
use super::pools::Tasks;
use super::sheets::Sheets;
use crate::change::path;
use crate::facts::settings::{Looser, Setting};

/// The settings that left or entered a file or a command anywhere in the change.
#[derive(Default)]
pub struct Moves {
    left: Vec<(Setting, bool)>,
    entered: Vec<(Setting, bool)>,
}

impl Moves {
    pub fn of(sheets: &Sheets, tasks: &Tasks) -> Self {
        let mut moves = Self::default();
        for (edits, is_flag) in [(sheets.edits(), false), (tasks.edits(), true)] {
            for (before, after) in edits {
                let only_in = |own: &[&Setting], other: &[&Setting]| {
                    let is_there =
                        |it: &Setting| other.iter().any(|known| *known == it && std::ptr::eq(known.option, it.option));
                    own.iter().filter(|it| !is_there(it)).map(|it| ((*it).clone(), is_flag)).collect::<Vec<_>>()
                };
                moves.left.extend(only_in(&before, &after));
                moves.entered.extend(only_in(&after, &before));
            }
        }
        moves
    }

    pub fn has_entered(&self, name: &str) -> bool {
        self.entered.iter().any(|(setting, _)| setting.option.name == name && setting.value != "false")
    }

    /// Gives each side what the other has only because it moved from or to another file.
    pub fn follow(&self, before: &mut View, after: &mut View, is_flag: bool) {
        let missing = |pool: &[(Setting, bool)], has: &View, lacks: &View| -> Vec<Setting> {
            let is_list = |it: &Setting| {
                matches!(it.option.looser, Looser::Excludes | Looser::Grown | Looser::Shrunk | Looser::Presets)
            };
            let wanted =
                has.settings.iter().filter(|it| is_list(it) || !lacks.settings.iter().any(|own| own.sets_same(it)));
            let wanted: Vec<&Setting> = wanted.filter(|it| !lacks.settings.contains(it)).collect();
            let is_move = |(moved, was_flag): &&(Setting, bool)| {
                let is_near = path::is_within(&moved.base, &has.folder) || path::is_within(&has.folder, &moved.base);
                let is_apart = |it: &Setting| {
                    it.site.path != moved.site.path || *was_flag != is_flag || !std::ptr::eq(it.option, moved.option)
                };
                is_near && wanted.iter().any(|it| it.sets_same(moved) && is_apart(it))
            };
            pool.iter().filter(is_move).map(|(moved, _)| moved.clone()).collect()
        };
        let (came, mut went) = (missing(&self.left, after, before), missing(&self.entered, before, after));
        let only_loosens = [Looser::On, Looser::Grown, Looser::Excludes, Looser::Includes, Looser::Filter];
        went.retain(|it| !only_loosens.contains(&it.option.looser));
        before.settings.splice(..0, came);
        after.settings.splice(..0, went);
    }
}
