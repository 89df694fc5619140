//! Which files a check covers. Patterns are judged by the files that they match, not by how they read.

use super::compare::{Comparison, View};
use super::files::inside;
use super::loosening::{Loosening, quoted};
use super::patterns::Pattern;
use crate::change::path;
use crate::facts::roles::Roles;
use crate::facts::settings::{Kind, Looser, NAMES, Setting};

struct Selection<'a> {
    folder: &'a str,
    patterns: Vec<Pattern<'a>>,
    /// The places that pick their own files.
    projects: Vec<&'a [String]>,
}

impl<'a> Selection<'a> {
    fn new(view: &'a View, defaults: &'a [Setting]) -> Self {
        // Paths on the command line take the place of those in the settings.
        let is_given = |it: &Setting| it.written == it.value || it.written.starts_with('-');
        let is_overridden =
            |it: &&Setting| !is_given(it) && view.of(Looser::Includes).any(|own| own.sets_same(it) && is_given(own));
        let includes = view.of(Looser::Includes).filter(|it| !is_overridden(it));
        let defaults = defaults.iter().filter(|it| !view.settings.iter().any(|own| own.sets_same(it)));
        let patterns: Vec<Pattern> =
            includes.chain(defaults).chain(view.of(Looser::Excludes)).map(Pattern::of).collect();
        let placed = patterns.iter().filter(|it| !it.setting.places.is_empty());
        let has_projects = placed.clone().any(Self::is_include);
        let mut projects: Vec<&[String]> = placed.filter(|_| has_projects).map(|it| &it.setting.places[..]).collect();
        projects.sort();
        projects.dedup();
        Self { folder: &view.folder, patterns, projects }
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
        if self.projects.is_empty() {
            return self.objection_among(file, |_| true).map(Some);
        }
        let objections =
            self.projects.iter().map(|own| self.objection_among(file, |places| places.is_empty() || places == *own));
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

impl Comparison<'_> {
    pub fn is_subject(&self, file: &str) -> bool {
        let has_code = || self.gates.change.after.read(file).is_some_and(|text| NAMES.has_code(file, &text));
        self.before.tool.extensions.has(path::extension(file))
            && (self.kind != Kind::Tests || NAMES.holds_tests(file))
            && !NAMES.is_beside_the_point(self.kind, inside(&self.before.folder, file))
            && (self.kind != Kind::Coverage || has_code())
    }

    /// The files that the tool reads.
    pub fn files(&self) -> Vec<String> {
        let all = self.gates.files_under(&self.before.folder);
        all.iter().filter(|file| self.before.tool.extensions.has(path::extension(file))).cloned().collect()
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
        let mut files = self.files();
        // Where there is a source folder, coverage is about nothing else.
        if self.kind == Kind::Coverage && files.iter().any(|file| NAMES.is_in_source_folder(file)) {
            files.retain(|file| NAMES.is_in_source_folder(file));
        }
        let mut found: Vec<(Option<&Setting>, Vec<&String>)> = Vec::new();
        for file in files.iter().filter(|file| self.kind != Kind::Tests || NAMES.is_among_tests(file)) {
            let Some(cause) = new.objection(file).filter(|_| old.has(file) && self.is_subject(file)) else { continue };
            let is_standing = self.gates.change.before.file(file).is_some();
            let was_out = || self.gates.change.file(file).and_then(|it| it.old_path()).is_some_and(|was| !old.has(was));
            let is_singled_out = || {
                !was_out()
                    && cause.is_some_and(|it| {
                        !Selection::is_include(it) && !it.setting.option.spares_new && it.names_only(file)
                    })
            };
            // Another tool names its files in its own way.
            let is_comparable =
                self.before.tool == self.after.tool || cause.is_some_and(|it| !Selection::is_include(it));
            if is_comparable
                && (is_standing || is_singled_out())
                && !others.iter().any(|other| other.has(file))
                && !self.has_own_settings(file)
                && !self.gates.change.before.read(file).is_some_and(|text| Roles::was_written_by_tool(&text))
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
            Kind::Tests => NAMES.is_among_tests(plain) || NAMES.is_in_source_folder(plain),
            _ => plain.contains('/') && NAMES.is_in_source_folder(plain),
        };
        let excludes = Selection::is_include(&pattern) == pattern.is_negated;
        let is_left_to_another =
            |it: &Setting| !setting.places.is_empty() && !it.places.is_empty() && it.places != setting.places;
        (excludes
            && !self.after.of(Looser::Includes).any(is_left_to_another)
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
}

/// What a tool picks where it is given no paths.
fn default_paths(view: &View) -> Vec<Setting> {
    let options = view.tool.options.iter().filter(|option| option.looser == Looser::Includes);
    options.flat_map(|option| Setting::by_default(option, &view.folder)).collect()
}
