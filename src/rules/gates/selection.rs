//! Which files a check covers. Patterns are judged by the files that they match, not by how they read.

use super::Gates;
use super::compare::{Comparison, View};
use super::loosening::{Loosening, quoted};
use super::patterns::Pattern;
use crate::change::{State, path};
use crate::facts::settings::{Kind, Looser, NAMES, Setting, Syntax};

struct Selection<'a> {
    folder: &'a str,
    patterns: Vec<Pattern<'a>>,
}

impl<'a> Selection<'a> {
    fn new(view: &'a View, defaults: &'a [Setting]) -> Self {
        // Paths on the command line take the place of those in the settings.
        let is_given = |it: &Setting| it.written == it.value || it.written.starts_with('-');
        let is_overridden =
            |it: &&Setting| !is_given(it) && view.of(Looser::Includes).any(|own| own.sets_same(it) && is_given(own));
        let includes = view.of(Looser::Includes).filter(|it| !is_overridden(it));
        let defaults = defaults.iter().filter(|it| !view.settings.iter().any(|own| own.sets_same(it)));
        Self {
            folder: &view.folder,
            patterns: includes.chain(defaults).chain(view.of(Looser::Excludes)).map(Pattern::of).collect(),
        }
    }

    fn is_include(pattern: &Pattern) -> bool {
        pattern.setting.option.looser == Looser::Includes
    }

    fn has(&self, file: &str) -> bool {
        self.objection(file).is_none()
    }

    /// The pattern that keeps a file out, or `Some(None)` for a file outside the folder.
    fn objection(&self, file: &str) -> Option<Option<&Pattern<'a>>> {
        let is_named = || {
            self.patterns
                .iter()
                .any(|it| Self::is_include(it) && it.setting.value.starts_with("..") && it.matches(file))
        };
        if !path::is_within(file, self.folder) && !is_named() {
            return Some(None);
        }
        // Each project of a runner has patterns of its own, and one project is enough.
        let placed = self.patterns.iter().filter(|it| !it.setting.places.is_empty());
        if !placed.clone().any(Self::is_include) {
            return self.objection_among(file, |_| true).map(Some);
        }
        let objections = placed
            .map(|project| self.objection_among(file, |places| places.is_empty() || places == project.setting.places));
        objections.collect::<Option<Vec<_>>>().map(|all| all.into_iter().max_by_key(|it| !Self::is_include(it)))
    }

    fn objection_among(&self, file: &str, applies: impl Fn(&[String]) -> bool) -> Option<&Pattern<'a>> {
        let patterns = self.patterns.iter().filter(|it| applies(&it.setting.places));
        let mut lists: Vec<&str> = patterns.clone().map(|it| it.setting.option.name.as_str()).collect();
        lists.dedup();
        lists.into_iter().rev().find_map(|name| {
            let list = patterns.clone().filter(|it| it.setting.option.name == name);
            match list.clone().rfind(|it| it.matches(file)) {
                Some(last) => (Self::is_include(last) == last.is_negated).then_some(last),
                None => list.clone().find(|it| Self::is_include(it) && !it.is_negated),
            }
        })
    }
}

/// The files under a folder, without entering what no check is about.
fn files_under(state: &State, folder: &str, root: &str, out: &mut Vec<String>) {
    for entry in state.list(folder) {
        if !entry.is_folder {
            out.push(entry.path);
        } else if !NAMES.is_beside_the_point(Kind::Any, inside(root, &entry.path)) {
            files_under(state, &entry.path, root, out);
        }
    }
}

fn inside<'a>(folder: &str, file: &'a str) -> &'a str {
    file.strip_prefix(folder).unwrap_or(file).trim_start_matches('/')
}

impl Comparison<'_> {
    fn is_subject(&self, file: &str) -> bool {
        let is_helper = || {
            let name = path::file_name(file);
            ["helper", "util", "setup", "conftest", "__init__", "support", "common"]
                .iter()
                .any(|word| file.contains(word))
                || name.starts_with('_')
        };
        let is_test = || NAMES.is_test_file(file) || (NAMES.is_among_tests(file) && !is_helper());
        self.before.tool.extensions.has(path::extension(file))
            && (self.kind != Kind::Tests || is_test())
            && !NAMES.is_beside_the_point(self.kind, inside(&self.before.folder, file))
    }

    fn files(&self, state: &State) -> Vec<String> {
        let mut files = Vec::new();
        files_under(state, &self.before.folder, &self.before.folder, &mut files);
        files.retain(|file| self.before.tool.extensions.has(path::extension(file)));
        files
    }

    /// The files that the tool is about, and that are there on both sides.
    fn standing_files(&self) -> impl Iterator<Item = String> {
        self.files(&self.gates.change.after).into_iter().filter(|file| self.gates.change.before.file(file).is_some())
    }

    pub fn dropped_files(&self) -> Vec<Loosening> {
        let is_paths = |it: &&Setting| matches!(it.option.looser, Looser::Includes | Looser::Excludes);
        let only_in = |own: &'_ View, other: &View| -> Vec<Setting> {
            own.settings.iter().filter(is_paths).filter(|it| !other.settings.contains(it)).cloned().collect()
        };
        let (added, removed) = (only_in(self.after, self.before), only_in(self.before, self.after));
        let may_drop = |it: &Setting| {
            it.option.looser == Looser::Includes
                || !NAMES.is_beside_the_point(self.kind, it.value.trim_start_matches("**/"))
        };
        let has_lost = |it: &Setting| it.option.looser == Looser::Includes || it.value.starts_with('!');
        if !added.iter().any(may_drop) && !removed.iter().any(has_lost) && self.before.folder == self.after.folder {
            return Vec::new();
        }
        // What a new block of settings leaves out was never in it.
        let mut after = self.after.clone();
        let is_known = |places: &Vec<String>| self.before.settings.iter().any(|it| it.places == *places);
        after.settings.retain(|it| self.kind == Kind::Tests || it.places.is_empty() || is_known(&it.places));
        let defaults = [self.before, self.after].map(default_paths);
        let (old, new) = (Selection::new(self.before, &defaults[0]), Selection::new(&after, &defaults[1]));
        let others: Vec<Selection> = self.others.iter().map(|other| Selection::new(other, &[])).collect();
        let files = self.files(&self.gates.change.after);
        let mut found: Vec<(Option<&Setting>, Vec<&String>)> = Vec::new();
        for file in &files {
            let Some(cause) = new.objection(file).filter(|_| old.has(file) && self.is_subject(file)) else { continue };
            let is_standing = self.gates.change.before.file(file).is_some();
            let is_singled_out = || cause.is_some_and(|it| !Selection::is_include(it) && it.names_only(file));
            if (is_standing || is_singled_out())
                && !others.iter().any(|other| other.has(file))
                && !self.has_own_settings(file)
            {
                let cause = cause.map(|pattern| pattern.setting);
                match found.iter_mut().find(|(known, _)| *known == cause) {
                    Some((_, files)) => files.push(file),
                    None => found.push((cause, vec![file])),
                }
            }
        }
        let report = |(cause, files): &(Option<&Setting>, Vec<&String>)| {
            let what = match files.len() {
                1 => format!("{} is now left out", quoted(files[0])),
                count => format!("{} and {} more are now left out", quoted(files[0]), count - 1),
            };
            let lost = removed.iter().find(|it| Pattern::of(it).matches(files[0]));
            Loosening {
                option: None,
                ..self.loosening(what, lost, cause.filter(|it| added.contains(it) || lost.is_none()))
            }
        };
        let mut loosenings: Vec<Loosening> = found.iter().map(report).collect();
        loosenings.extend(added.iter().filter_map(|it| self.excluded_in_advance(it, &files)));
        loosenings.extend(self.confined(&added, &files));
        loosenings
    }

    /// A pattern that matches no file yet still counts where it plainly names source or tests.
    fn excluded_in_advance(&self, setting: &Setting, files: &[String]) -> Option<Loosening> {
        let pattern = Pattern::of(setting);
        let plain = setting.value.replace("<rootDir>", "").replace(['\\', '^', '$'], "");
        let plain = plain.trim_start_matches(['!', '.', '/']).trim_start_matches("**/");
        let names_code = match self.kind {
            Kind::Tests => NAMES.is_among_tests(plain) || plain.split('/').any(|it| NAMES.source_folders.has(it)),
            _ => plain.contains('/') && plain.split('/').any(|it| NAMES.source_folders.has(it)),
        };
        let excludes = Selection::is_include(&pattern) == pattern.is_negated;
        (excludes
            && names_code
            && !NAMES.is_beside_the_point(self.kind, plain)
            && !files.iter().any(|it| self.is_subject(it))
            && self.others.is_empty())
        .then(|| self.loosening(format!("{} is now left out", quoted(plain)), None, Some(setting)))
    }

    /// Naming single tests, or files that are not there, where everything was run.
    fn confined(&self, added: &[Setting], files: &[String]) -> Option<Loosening> {
        let was_open = |it: &Setting| {
            !self
                .before
                .settings
                .iter()
                .any(|old| old.sets_same(it) && (old.value.contains("::") || NAMES.is_test_file(&old.value)))
        };
        let is_single = |it: &Setting| {
            it.value.contains("::")
                || (NAMES.is_test_file(&it.value)
                    && !it.value.contains(['*', '{'])
                    && !files.iter().any(|file| self.is_subject(file)))
        };
        let mut includes = added.iter().filter(|it| it.option.looser == Looser::Includes && self.kind == Kind::Tests);
        let single = includes.find(|it| is_single(it) && was_open(it) && self.others.is_empty())?;
        Some(self.loosening(format!("only {} is now run", quoted(&single.value)), None, Some(single)))
    }

    /// Whether a project further down checks the file with settings of its own.
    fn has_own_settings(&self, file: &str) -> bool {
        self.after.tool.required
            && self.gates.after.governing(self.after.tool, path::folder(file)).iter().any(|sheet| {
                let view =
                    View { tool: sheet.tool, folder: sheet.folder().to_owned(), settings: sheet.settings.clone() };
                view.folder.len() > self.after.folder.len() && Selection::new(&view, &[]).has(file)
            })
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
        let is_source = |file: &String| !old.is_empty() || file.split('/').any(|part| NAMES.source_folders.has(part));
        self.standing_files().find(|file| was(file) && !is(file) && self.is_subject(file) && is_source(file))
    }
}

/// What a tool picks where it is given no paths.
fn default_paths(view: &View) -> Vec<Setting> {
    let options = view.tool.options.iter().filter(|option| option.looser == Looser::Includes);
    options.flat_map(|option| Setting::by_default(option, &view.folder)).collect()
}

impl Gates<'_> {
    /// Whether the change deletes a folder or a file that this text names.
    pub fn names_something_deleted(&self, text: &str) -> bool {
        let words: Vec<&str> = text.split([' ', ':', '=', '/', ',', '"']).filter(|word| word.len() > 2).collect();
        let moved = self.change.files.iter().filter(|file| file.after.is_none() || file.old_path().is_some());
        moved.filter_map(|file| file.before.as_ref()).any(|old| {
            let is_named = |place: &str| words.contains(&path::file_name(place)) || words.contains(&path::stem(place));
            let is_telling = |place: &str| NAMES.kind(path::stem(place)).is_none() || place == old.path;
            let is_file_named = words.contains(&path::file_name(&old.path)) && !old.path.ends_with(".sh");
            is_file_named
                || path::ancestors(&old.path)
                    .any(|folder| is_named(folder) && is_telling(folder) && self.is_gone(folder))
        })
    }
}
