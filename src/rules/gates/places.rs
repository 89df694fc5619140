//! Settings that are confined to some files or modules.

use super::compare::Comparison;
use super::patterns::Pattern;
use crate::change::path;
use crate::facts::settings::{Kind, Looser, NAMES, Setting, Syntax};

impl Comparison<'_> {
    /// The files that the tool reads, and that are there on both sides.
    fn standing_files(&self) -> impl Iterator<Item = String> {
        self.files()
            .into_iter()
            .filter(|file| self.gates.change.file(file).is_none_or(|it| it.before.is_some() && it.old_path().is_none()))
    }

    fn place_patterns<'s>(setting: &'s Setting, places: &[String]) -> impl Fn(&str) -> bool + 's {
        let syntax = |place: &String| {
            if place.contains(['/', '*']) && !place.ends_with(".*") { Syntax::Glob } else { Syntax::Module }
        };
        let patterns: Vec<Pattern> = places.iter().map(|place| Pattern::new(setting, place, syntax(place))).collect();
        let by_name: Vec<Pattern> = places.iter().map(|place| Pattern::new(setting, place, Syntax::Glob)).collect();
        move |file| patterns.is_empty() || patterns.iter().chain(&by_name).any(|it| !it.is_negated && it.matches(file))
    }

    /// Whether a setting is confined to files that are new, gone, or beside the point.
    pub fn concerns_no_standing_code(&self, setting: &Setting) -> bool {
        let is_new_project = self.kind == Kind::Tests
            && setting.option.rule.is_none()
            && setting.option.looser == Looser::Filter
            && !self.before.settings.iter().any(|it| it.places == setting.places);
        if setting.places.is_empty() || self.before.tool.extensions.is_empty() {
            return false;
        }
        if is_new_project
            || setting.places.iter().all(|place| NAMES.is_beside_the_point(Kind::Any, place.trim_start_matches("**/")))
        {
            return true;
        }
        let matches = Self::place_patterns(setting, &setting.places);
        let touched: Vec<_> = self
            .gates
            .change
            .files
            .iter()
            .filter(|file| matches(file.path()) || file.old_path().is_some_and(&matches))
            .collect();
        let is_singled_out = self.kind != Kind::Tests
            && self.after.settings.contains(setting)
            && touched
                .iter()
                .any(|file| setting.places.iter().any(|place| file.path().ends_with(path::join("", place).as_str())));
        !touched.is_empty() && !is_singled_out && !self.standing_files().any(|file| matches(&file))
    }

    /// Whether two lists of places may share a file.
    pub fn overlap(&self, ours: &[String], theirs: &[String]) -> bool {
        let Some(setting) = self.after.settings.first() else { return false };
        let (ours, theirs) = (Self::place_patterns(setting, ours), Self::place_patterns(setting, theirs));
        let files: Vec<String> = self.standing_files().filter(|file| ours(file)).collect();
        files.is_empty() || files.iter().any(|file| theirs(file))
    }

    /// A file in the old places and in none of the new ones.
    pub fn left_outside(&self, old: &[String], new: &[String]) -> Option<String> {
        let setting = self.after.settings.first()?;
        let (was, is) = (Self::place_patterns(setting, old), Self::place_patterns(setting, new));
        let is_source = |file: &String| !old.is_empty() || NAMES.is_in_source_folder(file);
        self.standing_files().find(|file| was(file) && !is(file) && self.is_subject(file) && is_source(file))
    }
}
