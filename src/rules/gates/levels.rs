//! Lint rules: the level at which each applied, before and after.

use super::compare::{Comparison, View};
use super::loosening::{Loosening, quoted};
use crate::change::{Side, path};
use crate::facts::settings::{Looser, Preset, Setting, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Off,
    /// A shared configuration that cannot be read may turn it on.
    Perhaps,
    Warn,
    Error,
}

pub fn severity(value: &str) -> Severity {
    match value.to_ascii_lowercase().as_str() {
        "off" | "0" | "allow" | "none" | "false" | "null" | "ignore" | "expect" => Severity::Off,
        "warn" | "1" | "warning" | "info" | "information" | "hint" => Severity::Warn,
        "perhaps" => Severity::Perhaps,
        _ => Severity::Error,
    }
}

/// Words that mark the stronger of two presets.
const STRENGTHS: [&str; 3] = ["strict", "typecheck", "all"];

/// Whether a setting for `selector` sets `rule`. A code such as `E` sets `E501`, but not `ERA001`.
fn selects(tool: &Tool, selector: &str, rule: &str) -> bool {
    let continues = |rest: &str| selector == "PL" || rest.starts_with(|next: char| next.is_ascii_digit());
    selector == rule || (tool.coded && (selector == "ALL" || rule.strip_prefix(selector).is_some_and(continues)))
}

pub fn base_name(rule: &str) -> &str {
    rule.rsplit('/').next().unwrap_or(rule)
}

impl View {
    fn explicit(&self, rule: &str, places: &[String]) -> Option<&Setting> {
        let applying = self.of(Looser::Rule).filter(|it| it.places.is_empty() || it.places == places);
        let specificity = |it: &&Setting| if it.key == "ALL" { 0 } else { it.key.len() };
        applying.filter(|it| selects(self.tool, &it.key, rule)).max_by_key(specificity)
    }

    /// Whether a rule is known to be on for all files.
    pub fn applies(&self, rule: &str) -> bool {
        self.explicit(rule, &[]).map_or_else(|| self.implied(rule, false), |it| severity(&it.value)) > Severity::Perhaps
    }

    /// Whether it uses a preset of the plugin that a rule is from.
    fn has_preset_of(&self, rule: &str) -> bool {
        let plugin = rule.split_once('/').map(|(plugin, _)| plugin.trim_start_matches('@'));
        let is_its = |preset: &Setting| plugin.is_some_and(|plugin| preset.value.to_lowercase().contains(plugin));
        self.of(Looser::Presets)
            .any(|it| is_its(it) && !self.tool.preset.iter().any(|known| known.names.matches(&it.value)))
    }

    fn presets(&self) -> impl Iterator<Item = &'static Preset> {
        self.tool.preset.iter().filter(|preset| {
            let is_replaced =
                |it: &Setting| preset.until.has(&it.value) || preset.until.has(it.written.trim_start_matches('-'));
            let is_default = preset.names.is_empty() && !self.settings.iter().any(is_replaced);
            is_default || self.of(Looser::Presets).any(|used| preset.names.matches(&used.value))
        })
    }

    /// The level of a rule that no setting names. `hopeful` also counts tools that turn on an unlisted share of theirs.
    fn implied(&self, rule: &str, hopeful: bool) -> Severity {
        let lists = |preset: &&Preset| {
            let is_vague = preset.names.is_empty() && preset.rules.has("*");
            (hopeful || !is_vague)
                && (preset.rules.matches(rule) || preset.rules.iter().any(|it| selects(self.tool, it, rule)))
        };
        let listed =
            self.presets().filter(lists).map(|preset| severity(preset.level.as_deref().unwrap_or("error"))).max();
        // A plugin's preset turns on the plugin's rules, not the linter's own.
        let is_unknown = |used: &Setting| {
            (rule.contains('/') || !used.value.starts_with("plugin:"))
                && !self.tool.preset.iter().any(|preset| preset.names.matches(&used.value))
        };
        listed.unwrap_or(if self.of(Looser::Presets).any(is_unknown) { Severity::Perhaps } else { Severity::Off })
    }
}

impl Comparison<'_> {
    pub fn rule_levels(&self) -> Vec<Loosening> {
        let changed = |own: &'_ View, other: &View| -> Vec<(String, Vec<String>)> {
            own.of(Looser::Rule)
                .filter(|it| !other.settings.contains(it))
                .map(|it| (it.key.clone(), it.places.clone()))
                .collect()
        };
        let mut rules = [changed(self.after, self.before), changed(self.before, self.after)].concat();
        // A broad setting may switch off rules that stand unchanged under it, or that applied by default.
        rules.extend(self.before.of(Looser::Rule).map(|it| (it.key.clone(), it.places.clone())));
        let defaults =
            self.before.presets().filter(|preset| !preset.until.is_empty()).flat_map(|preset| preset.rules.iter());
        rules.extend(defaults.map(|rule| (rule.clone(), Vec::new())));
        rules.sort();
        rules.dedup();
        rules.iter().filter_map(|(rule, places)| self.rule_level(rule, places)).collect()
    }

    fn rule_level(&self, rule: &str, places: &[String]) -> Option<Loosening> {
        let new = self.after.explicit(rule, places);
        let is = new.map_or_else(|| self.after.implied(rule, false), |new| severity(&new.value));
        let (old, was) = self.level_before(rule, places, is)?;
        if is >= was || self.after.tool.retired.matches(base_name(rule)) || self.is_taken_over(rule, was) {
            return None;
        }
        let setting = new.or(old);
        let is_brought_in = || self.after.of(Looser::Rule).any(|it| it.key == rule && severity(&it.value) > is);
        let is_doubtful = was == Severity::Perhaps
            && (is_brought_in() || self.has_new_package() || !self.is_from_standing_preset(rule, setting?));
        let may_be_inherited = new.is_none() && old.is_some() && (self.has_gained_rules() || self.has_new_package());
        if is_doubtful
            || may_be_inherited
            || new.is_some_and(|new| old.is_none_or(|old| old.key != rule) && self.was_as_low_by_another_name(new))
            || self.is_about_dropped_runner(rule)
            || (old.is_none() && self.has_left_source(rule))
            || setting.is_some_and(|it| self.concerns_no_standing_code(it))
        {
            return None;
        }
        let name = quoted(rule);
        let kept = || self.after.of(Looser::Rule).filter(|it| it.key == rule && severity(&it.value) >= was);
        if let Some(narrower) = kept().next().filter(|_| new.is_none()) {
            let file = self.left_outside(places, &kept().flat_map(|it| it.places.clone()).collect::<Vec<_>>())?;
            let what = format!("the rule {name} no longer applies to {}", quoted(&file));
            return Some(Loosening { what, ..self.loosening(String::new(), old, Some(narrower)) });
        }
        let how = if is == Severity::Warn { "turned down" } else { "turned off" };
        let cause = || self.after.settings.iter().find(|it| old.is_none() && !self.before.settings.contains(it));
        // A rule that no setting named may have come into its group with the upgrade.
        let is_known =
            !rule.contains('/') && self.before.presets().any(|it| !it.names.is_empty() && it.rules.has(rule));
        let is_unnamed = new.is_some_and(|it| it.key == rule) && old.is_none_or(|it| it.key != rule);
        let doubt = match () {
            _ if is_unnamed && !is_known && self.is_upgraded() => " as its tool was upgraded, and may be new",
            _ if new.is_none()
                && is == Severity::Perhaps
                && (was == Severity::Warn || self.after.has_preset_of(rule)) =>
            {
                ", unless a preset has it on"
            }
            _ => "",
        };
        let what = format!("the rule {name} was {how}{doubt}");
        Some(Loosening { is_doubtful: !doubt.is_empty(), ..self.loosening(what, old, new.or_else(cause)) })
    }

    /// The level of a rule before the change, with its setting. `None` if these files had it at `is` already.
    fn level_before(&self, rule: &str, places: &[String], is: Severity) -> Option<(Option<&Setting>, Severity)> {
        let earlier = || self.before.of(Looser::Rule).filter(|it| it.key == rule);
        let mut old = self.before.explicit(rule, places);
        if earlier().all(|it| it.places != places) {
            let excused: Vec<String> =
                earlier().filter(|it| severity(&it.value) <= is).flat_map(|it| it.places.clone()).collect();
            if !excused.is_empty() {
                self.left_outside(places, &excused)?;
            }
            let overlapping = earlier().filter(|it| severity(&it.value) > is && self.overlap(places, &it.places));
            old = overlapping.chain(old).max_by_key(|it| severity(&it.value));
        }
        let implied = || match self.has_gained_rules() {
            true => {
                Some(self.before.implied(rule, false)).filter(|it| *it != Severity::Perhaps).unwrap_or(Severity::Off)
            }
            false => self.before.implied(rule, true),
        };
        Some((old, old.map_or_else(implied, |old| severity(&old.value))))
    }

    /// Whether a preset, a group or a stricter mode came in, which may bring rules of its own.
    fn has_gained_rules(&self) -> bool {
        self.after.settings.iter().filter(|it| !self.before.settings.contains(it)).any(|it| match it.option.looser {
            Looser::Presets => {
                !self.after.tool.preset.iter().any(|known| known.names.matches(&it.value) && known.rules.is_empty())
            }
            Looser::Rule => self.after.tool.groups.has(&it.key) && severity(&it.value) > Severity::Off,
            Looser::Level => it.option.order.iter().rev().take(3).any(|strict| *strict == it.value),
            _ => false,
        })
    }

    /// Whether the rule was set for the whole project at the top of its source, and has left there.
    fn has_left_source(&self, rule: &str) -> bool {
        let roots =
            self.gates.change.files.iter().filter(|file| self.after.tool.roots.has(path::file_name(file.path())));
        roots.flat_map(|file| file.changed_lines(Side::Before)).any(|(_, line)| line.contains(rule))
    }

    /// Whether a rule may have come from a preset that was there before.
    fn is_from_standing_preset(&self, rule: &str, setting: &Setting) -> bool {
        let plugin = rule.split('/').next().unwrap_or(rule).trim_start_matches('@');
        let is_shared = |preset: &Setting| !preset.value.contains("configs") && !preset.value.starts_with("plugin:");
        let is_known =
            |preset: &Setting| self.before.tool.preset.iter().any(|known| known.names.matches(&preset.value));
        !rule.contains('/')
            || self.before.of(Looser::Presets).any(|preset| is_shared(preset) && !is_known(preset))
            || self.gates.change.before.read(&setting.site.path).is_some_and(|text| text.contains(plugin))
    }

    pub fn lost_presets(&self) -> Vec<Loosening> {
        let tool = self.before.tool;
        let has_strength = |preset: &Setting, word: &str| {
            let name = preset.value.to_lowercase();
            if word == "all" {
                name.split(['.', '/', ':', '-']).any(|part| part == word)
            } else {
                name.replace('-', "").contains(word)
            }
        };
        let is_replaced = self.after.of(Looser::Presets).any(|it| !self.before.settings.contains(it));
        let is_loss = |lost: &&Setting| {
            let is_empty = tool.preset.iter().any(|known| known.names.matches(&lost.value) && known.rules.is_empty());
            let is_weaker = |word: &&str| {
                has_strength(lost, word) && !self.after.of(Looser::Presets).any(|it| has_strength(it, word))
            };
            let is_kept = self.after.of(Looser::Presets).any(|it| it.value == lost.value);
            let is_inherited = !tool.options.iter().any(|option| option.looser == Looser::Rule);
            !is_kept
                && !is_empty
                && !lost.value.starts_with('.')
                && !self.is_about_dropped_runner(&lost.value)
                && !self.concerns_no_standing_code(lost)
                && (STRENGTHS.iter().any(is_weaker) || !(is_replaced || is_inherited))
        };
        let loosening = |lost: &Setting| {
            self.loosening(format!("the preset {} was dropped", quoted(&lost.value)), Some(lost), None)
        };
        self.before.of(Looser::Presets).filter(is_loss).map(loosening).collect()
    }
}
