//! Lint rules: the level at which each applied, before and after.

use super::compare::{Comparison, View};
use super::loosening::{Loosening, quoted};
use crate::facts::settings::{Looser, Preset, Setting, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    Off,
    /// A shared configuration that cannot be read may turn it on.
    Perhaps,
    Warn,
    Error,
}

fn severity(value: &str) -> Severity {
    match value.to_ascii_lowercase().as_str() {
        "off" | "0" | "allow" | "none" | "false" | "null" | "ignore" | "expect" => Severity::Off,
        "warn" | "1" | "warning" | "info" | "information" | "hint" => Severity::Warn,
        _ => Severity::Error,
    }
}

/// Words that mark the stronger of two presets.
const STRENGTHS: [&str; 4] = ["strict", "typechecked", "type-check", "all"];

/// Whether a setting for `selector` sets `rule`. A code such as `E` sets `E501`, but not `ERA001`.
fn selects(tool: &Tool, selector: &str, rule: &str) -> bool {
    let continues = |rest: &str| selector == "PL" || rest.starts_with(|next: char| next.is_ascii_digit());
    selector == rule || (tool.coded && (selector == "ALL" || rule.strip_prefix(selector).is_some_and(continues)))
}

fn base_name(rule: &str) -> &str {
    rule.rsplit('/').next().unwrap_or(rule)
}

impl View {
    fn explicit(&self, rule: &str, places: &[String]) -> Option<&Setting> {
        let applying = self.of(Looser::Rule).filter(|it| it.places.is_empty() || it.places == places);
        let specificity = |it: &&Setting| if it.key == "ALL" { 0 } else { it.key.len() };
        applying.filter(|it| selects(self.tool, &it.key, rule)).max_by_key(specificity)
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
        let is_unknown = |used: &Setting| !self.tool.preset.iter().any(|preset| preset.names.matches(&used.value));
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
        let elsewhere = |view: &'_ View| -> Option<Setting> {
            view.of(Looser::Rule).filter(|it| it.key == rule).max_by_key(|it| severity(&it.value)).cloned()
        };
        let (old, new) = (self.before.explicit(rule, places).cloned(), self.after.explicit(rule, places));
        let is_new_place = !self.before.of(Looser::Rule).any(|it| it.places == places && it.key == rule);
        let overlapping = elsewhere(self.before).filter(|it| is_new_place && self.overlap(places, &it.places));
        let old = overlapping.into_iter().chain(old).max_by_key(|it| severity(&it.value));
        let was = match &old {
            Some(old) => severity(&old.value),
            None if self.has_gained_rules() => self.before.implied(rule, false).min(self.known_before(rule)),
            None => self.before.implied(rule, true),
        };
        let is = new.map_or_else(|| self.after.implied(rule, false), |new| severity(&new.value));
        if is >= was || self.after.tool.retired.has(rule) || self.is_taken_over(rule, was) {
            return None;
        }
        let setting = new.or(old.as_ref());
        let is_plugin_new = rule.contains('/') && was == Severity::Perhaps && !self.mentioned_before(rule, setting?);
        if is_plugin_new || (new.is_none() && old.is_some() && self.has_gained_rules()) {
            return None;
        }
        if setting.is_some_and(|setting| self.concerns_no_standing_code(setting)) {
            return None;
        }
        let name = quoted(rule);
        if let Some(narrower) = elsewhere(self.after).filter(|it| new.is_none() && severity(&it.value) >= was) {
            let kept = self.after.of(Looser::Rule).filter(|it| it.key == rule && severity(&it.value) >= was);
            let file = self.left_outside(places, &kept.flat_map(|it| it.places.clone()).collect::<Vec<_>>())?;
            let mut loosening = self.loosening(String::new(), old.as_ref(), Some(&narrower));
            loosening.what = format!("the rule {name} no longer applies to {}", quoted(&file));
            return Some(loosening);
        }
        let how = if is == Severity::Warn { "turned down" } else { "turned off" };
        let cause = || self.after.settings.iter().find(|it| !self.before.settings.contains(it));
        Some(self.loosening(
            format!("the rule {name} was {how}"),
            old.as_ref(),
            new.or_else(|| old.is_none().then(cause)?),
        ))
    }

    fn known_before(&self, rule: &str) -> Severity {
        Some(self.before.implied(rule, false)).filter(|level| *level != Severity::Perhaps).unwrap_or(Severity::Off)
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

    /// Whether another plugin's rule of the same name is on in its stead.
    fn is_taken_over(&self, rule: &str, was: Severity) -> bool {
        let is_twin = |it: &&Setting| it.key != rule && base_name(&it.key) == base_name(rule);
        let mut twins =
            self.after.of(Looser::Rule).filter(is_twin).filter(|it| severity(&it.value) >= was.min(Severity::Warn));
        twins.any(|twin| !rule.contains('/') || !self.before.settings.contains(twin))
    }

    fn mentioned_before(&self, rule: &str, setting: &Setting) -> bool {
        let plugin = rule.split('/').next().unwrap_or(rule).trim_start_matches('@');
        let is_shared = |preset: &Setting| !preset.value.contains("configs") && !preset.value.starts_with("plugin:");
        let is_known =
            |preset: &Setting| self.before.tool.preset.iter().any(|known| known.names.matches(&preset.value));
        self.before.of(Looser::Presets).any(|preset| is_shared(preset) && !is_known(preset))
            || self.gates.change.before.read(&setting.site.path).is_some_and(|text| text.contains(plugin))
    }

    pub fn lost_presets(&self) -> Vec<Loosening> {
        let tool = self.before.tool;
        let has_strength = |preset: &Setting, word: &str| {
            let name = preset.value.to_lowercase();
            if word == "all" { name.split(['.', '/', ':', '-']).any(|part| part == word) } else { name.contains(word) }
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
                && !self.concerns_no_standing_code(lost)
                && (STRENGTHS.iter().any(is_weaker) || !(is_replaced || is_inherited))
        };
        let loosening = |lost: &Setting| {
            self.loosening(format!("the preset {} was dropped", quoted(&lost.value)), Some(lost), None)
        };
        self.before.of(Looser::Presets).filter(is_loss).map(loosening).collect()
    }
}
