//! Two sets of a tool's settings, compared option by option.

use super::Gates;
use super::loosening::{Loosening, quoted};
use crate::change::path;
use crate::facts::settings::{Kind, Looser, NAMES, Opt, Setting, Tool, kind_of, like};

/// The name of the options that turn coverage on.
pub const MEASURE: &str = "measure";

/// The settings that a tool works with in a folder.
#[derive(Clone)]
pub struct View {
    pub tool: &'static Tool,
    pub folder: String,
    /// A later one overrides an earlier one.
    pub settings: Vec<Setting>,
}

impl View {
    pub fn of(&self, looser: Looser) -> impl DoubleEndedIterator<Item = &Setting> + Clone {
        self.settings.iter().filter(move |setting| setting.option.looser == looser)
    }

    fn like<'a>(&'a self, other: &'a Setting) -> impl DoubleEndedIterator<Item = &'a Setting> + Clone {
        self.settings.iter().filter(|own| own.sets_same(other) && (own.places.is_empty() || own.places == other.places))
    }

    /// The setting that decides what `other` sets, in the same place.
    fn deciding<'a>(&'a self, other: &'a Setting) -> Option<&'a Setting> {
        let leader = || self.settings.iter().rfind(|own| Some(&own.option.name) == other.option.follows.as_ref());
        self.like(other).rfind(|own| !own.places.is_empty()).or(self.like(other).next_back()).or_else(leader)
    }
}

pub struct Comparison<'a> {
    pub gates: &'a Gates<'a>,
    pub kind: Kind,
    pub before: &'a View,
    pub after: &'a View,
    /// Other checks of the same kind that may take over what this one drops.
    pub others: &'a [View],
}

impl Comparison<'_> {
    pub fn loosenings(&self) -> Vec<Loosening> {
        if self.before.settings == self.after.settings && self.before.folder == self.after.folder {
            return Vec::new();
        }
        let mut found = [self.values(), self.lists(), self.dropped_files()].concat();
        if self.before.tool == self.after.tool {
            found.extend(self.rule_levels());
            found.extend(self.lost_presets());
        } else {
            let is_shared = |option: &Opt| {
                let is_same = |it: &Opt| it.name == option.name && it.looser == option.looser;
                [self.before, self.after].iter().all(|view| view.tool.options.iter().any(is_same))
            };
            found.retain(|loosening| loosening.option.is_none_or(is_shared));
        }
        found
    }

    pub fn loosening(&self, what: String, before: Option<&Setting>, after: Option<&Setting>) -> Loosening {
        let site = |setting: Option<&Setting>| setting.map(|setting| setting.site.clone()).into_iter().collect();
        let places = after
            .or(before)
            .map(|setting| setting.places.join(", "))
            .filter(|it| !it.is_empty() && !it.starts_with('#'));
        let what = places.map_or(what.clone(), |places| format!("{what} for {}", quoted(&places)));
        let option = after.or(before).map(|setting| setting.option);
        Loosening { kind: self.kind, option, what, before: site(before), after: site(after), is_doubtful: false }
    }

    /// Options that hold one value.
    fn values(&self) -> Vec<Loosening> {
        let compare = |setting: &Setting| {
            let option = setting.option;
            let renamed = self.as_before(setting);
            let (old, new) = (self.before.deciding(&renamed), self.after.deciding(setting));
            let is_unset = old.is_none() || new.is_none();
            if strictness(option, new)? >= strictness(option, old)? || (is_unset && option.only_if_set) {
                return None;
            }
            let is_idle = option
                .serves
                .as_ref()
                .is_some_and(|name| self.before.settings.iter().all(|it| it.option.name != *name));
            if is_idle
                || (new.is_none() && (self.may_inherit(option) || self.is_handed_on(setting)))
                || self.concerns_no_standing_code(setting)
                || self.gates.leaves_no_test_out(setting)
            {
                return None;
            }
            let name = quoted(if option.looser == Looser::Higher && !setting.key.is_empty() {
                &setting.key
            } else {
                &new.or(old)?.written
            });
            let what = match (option.looser, old, new) {
                (_, _, None) => format!("{name} was removed"),
                (Looser::On, ..) => format!("{name} was turned on"),
                (Looser::Off, ..) => format!("{name} was turned off"),
                (_, Some(old), Some(new)) => {
                    format!("{name} went from {} to {}", quoted(&old.value), quoted(&new.value))
                }
                (_, None, Some(new)) => format!("{name} was set to {}", quoted(&new.value)),
            };
            let is_doubtful = new.is_none() && self.has_unknown_base();
            let what = if is_doubtful { format!("{what}, and its base cannot be read") } else { what };
            Some(Loosening { is_doubtful, ..self.loosening(what, old, new) })
        };
        let settings = self.after.settings.iter().chain(&self.before.settings);
        settings.filter(|setting| setting.option.looser.is_single()).filter_map(compare).collect()
    }

    /// The setting with its places under the names that they had before the change.
    fn as_before(&self, setting: &Setting) -> Setting {
        let old_name = |place: &String| {
            let old = self.gates.change.file(&path::join(&setting.base, place))?.old_path()?;
            let mut places = self.before.settings.iter().flat_map(|it| &it.places);
            places.find(|known| path::join(&setting.base, known) == old).cloned()
        };
        Setting {
            places: setting.places.iter().map(|it| old_name(it).unwrap_or(it.clone())).collect(),
            ..setting.clone()
        }
    }

    /// Whether a project that now checks no file itself left the setting with one that does.
    fn is_handed_on(&self, setting: &Setting) -> bool {
        let mut includes = self.after.of(Looser::Includes).peekable();
        let is_hollow = includes.peek().is_some() && includes.all(|it| it.value == Setting::NOTHING);
        is_hollow && self.others.iter().any(|other| other.settings.contains(setting))
    }

    /// Whether a shared configuration that cannot be read may supply the option.
    fn may_inherit(&self, option: &Opt) -> bool {
        let supplies =
            |name: &str| self.after.tool.preset.iter().any(|it| it.names.matches(name) && it.rules.has(&option.name));
        let presets = self.after.of(Looser::Presets).filter(|preset| !preset.value.starts_with('.'));
        presets.into_iter().any(|preset| supplies(&preset.value) || !self.before.settings.contains(preset))
    }

    /// Whether the settings are laid over a file from a package or a generator, of which nothing is known.
    fn has_unknown_base(&self) -> bool {
        let tool = self.after.tool;
        let is_unknown = |name: &str| !name.starts_with('.') && !tool.preset.iter().any(|it| it.names.matches(name));
        // Frameworks write a base into a hidden folder that is not committed.
        let is_generated = |base: &Setting| {
            let file = path::join(&base.base, &base.value);
            path::file_name(path::folder(&file)).starts_with('.')
                && !self.gates.change.after.is_folder(path::folder(&file))
        };
        tool.extends.is_some()
            && self.after.of(Looser::Presets).any(|base| is_unknown(&base.value) || is_generated(base))
    }

    fn lists(&self) -> Vec<Loosening> {
        let has = |view: &View, item: &Setting| view.like(item).any(|own| own.value == item.value);
        let added = self.after.settings.iter().filter(|item| !has(self.before, item));
        let mut found: Vec<Loosening> = added.filter_map(|item| self.added(item)).collect();
        found.extend(
            self.before.settings.iter().filter(|it| !has(self.after, it)).filter_map(|item| self.removed(item)),
        );
        found
    }

    fn added(&self, item: &Setting) -> Option<Loosening> {
        let old = self.before.like(item);
        let is_looser = match item.option.looser {
            Looser::Grown if self.gates.leaves_no_test_out(item) => false,
            Looser::Grown if self.after.tool.kind == Kind::Any && NAMES.is_sample(&item.value) => false,
            Looser::Grown => {
                !self.is_about_new_rules(item) && !self.is_split(item) && !self.concerns_no_standing_code(item)
            }
            Looser::Allowance => old.clone().next().is_some(),
            Looser::Longer => self.after.like(item).count() > old.clone().count(),
            Looser::Filter => {
                old.clone().next().is_none() && !self.is_split(item) && !self.concerns_no_standing_code(item)
            }
            _ => false,
        };
        // A whole folder or scope of packages may well be all that have this check.
        let is_doubtful = item.option.name == "packages"
            && !item.value.starts_with('!')
            && ["/*", "/**"].iter().any(|end| item.value.ends_with(end));
        let what =
            format!("{} was added{}", describe(item), if is_doubtful { ", which may leave packages out" } else { "" });
        is_looser.then(|| Loosening { is_doubtful, ..self.loosening(what, None, Some(item)) })
    }

    fn removed(&self, item: &Setting) -> Option<Loosening> {
        let mut new = self.after.like(item);
        let still_exists = || {
            let place = path::join(&item.base, &item.value);
            let is_code =
                |file: &String| self.before.tool.extensions.has(path::extension(file)) || kind_of(file).is_some();
            self.gates.change.after.file(&place).is_some() || self.gates.files_under(&place).iter().any(is_code)
        };
        let is_looser = match item.option.looser {
            Looser::Shrunk if self.gates.is_retired_feature(item) => false,
            Looser::Shrunk => !self.after.settings.iter().any(|it| Some(&it.written) == item.option.yields.as_ref()),
            Looser::Allowance => new.next().is_none(),
            Looser::Members => {
                let names = |own: &Setting| {
                    let (own, old) = (path::join("", &own.value), path::join("", &item.value));
                    fast_glob::glob_match(&own, &old) || path::is_within(&own, &old) || path::is_within(&old, &own)
                };
                // A project outside this one is named because this one uses it, and is checked in its own right.
                item.value != "." && !item.value.starts_with("..") && still_exists() && !new.any(names)
            }
            Looser::Filter => {
                let picks: Vec<&str> = new.flat_map(|it| alternatives(&it.value)).collect();
                let is_kept = |old: &str| {
                    // A package may be named with its scope.
                    picks
                        .iter()
                        .any(|new| new.starts_with('@') && new.split_once('/').is_some_and(|(_, name)| name == old))
                        || picks
                            .iter()
                            .any(|new| new.split(" and ").all(|part| old.split(" and ").any(|it| like(part, it))))
                };
                // Two wildcards may well name the same things.
                let is_respelled =
                    |old: &str| old.contains('*') && picks.iter().any(|new| new.contains('*') && !new.starts_with('!'));
                let is_lost =
                    |old: &str| !is_kept(old) && !is_respelled(old) && !self.gates.names_something_deleted(old);
                !picks.is_empty() && alternatives(&item.value).any(is_lost) && !self.is_split(item)
            }
            _ => false,
        };
        let narrower =
            self.after.like(item).find(|it| item.option.looser == Looser::Filter && !self.before.settings.contains(it));
        let what = match narrower {
            Some(narrower) => format!("{} became {}", describe(item), quoted(&narrower.value)),
            None => format!("{} was removed", describe(item)),
        };
        is_looser.then(|| self.loosening(what, Some(item), narrower))
    }

    /// Whether another run picks by name what this one may have stopped picking.
    fn is_split(&self, item: &Setting) -> bool {
        // What a filter leaves out by name, only one of its own sort can be seen to pick up.
        let leaves_out = |it: &Setting| it.value.starts_with("not ");
        let is_match = |it: &&Setting| it.option.name == item.option.name || !leaves_out(it) && !leaves_out(item);
        let picks_more =
            |other: &View| other.of(Looser::Filter).filter(is_match).any(|it| !self.after.settings.contains(it));
        self.others.iter().any(|other| other.tool == self.after.tool && picks_more(other))
    }

    /// An exception that comes with the rule it excepts from takes nothing away.
    fn is_about_new_rules(&self, item: &Setting) -> bool {
        let mut enabled =
            self.after.of(Looser::Rule).filter(|rule| !self.before.settings.iter().any(|it| it.sets_same(rule)));
        let mut named = item.value.split(' ').chain([item.option.name.as_str()]);
        enabled.any(|rule| rule.value != "off" && item.value.split(' ').any(|word| word.starts_with(&rule.key)))
            || named.any(|rule| self.after.applies(rule) && !self.before.applies(rule))
    }
}

fn alternatives(filter: &str) -> impl Iterator<Item = &str> {
    filter.split(['|', ',']).flat_map(|part| part.split(" or ")).map(|part| part.trim_matches(['(', ')', ' ']))
}

fn describe(item: &Setting) -> String {
    if item.value == item.written || item.written.is_empty() || item.value.contains('*') && item.written.contains(' ') {
        quoted(if item.written.is_empty() { &item.value } else { &item.written })
    } else if item.written.starts_with('-') {
        quoted(&format!("{} {}", item.written, item.value))
    } else {
        format!("{} in {}", quoted(&item.value), quoted(&item.written))
    }
}

/// Higher is stricter. `None` where there is no telling.
fn strictness(option: &Opt, setting: Option<&Setting>) -> Option<f64> {
    let Some(value) = setting.map(|setting| setting.value.as_str()).or(option.default.as_deref()) else {
        return match option.looser {
            Looser::On => Some(1.0),
            Looser::Off | Looser::Lower => Some(if option.looser == Looser::Off { 0.0 } else { f64::NEG_INFINITY }),
            _ => None,
        };
    };
    let is_on = !["false", "0", "no", "none", "off", "null"].iter().any(|off| value.eq_ignore_ascii_case(off));
    match option.looser {
        Looser::On => Some(f64::from(!is_on)),
        Looser::Off => Some(f64::from(is_on)),
        Looser::Lower => Setting::number(value),
        Looser::Higher if Some(value) == option.unlimited.as_deref() => Some(f64::NEG_INFINITY),
        Looser::Higher => Setting::number(value).map(|number| -number),
        _ => option.order.iter().position(|level| level == value).map(|index| index as f64),
    }
}
