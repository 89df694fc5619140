//! A tool's command-line arguments as settings.

use super::names::NAMES;
use super::node::Site;
use super::sheet::Setting;
use super::tools::{Looser, Opt, TABLES, Tool};

/// In a table, the flag that stands for an argument with no flag.
const POSITIONAL: &str = "_";
/// And for one of those after `--`.
const REST: &str = "--rest";

fn takes_value(option: &Opt) -> bool {
    option.valued.unwrap_or(!matches!(option.looser, Looser::On | Looser::Off | Looser::Presets))
}

pub(super) fn blank(option: &'static Opt, written: &str, base: &str, site: &Site) -> Setting {
    let (key, places, value) = Default::default();
    Setting { option, key, places, value, written: written.to_owned(), base: base.to_owned(), site: site.clone() }
}

/// `in_file` is for arguments that a settings file adds to every run.
pub(super) fn read(tool: &'static Tool, words: &[(String, Site)], base: &str, in_file: bool) -> Vec<Setting> {
    let options = || tool.options.iter().chain(&TABLES.options).filter(|option| in_file || !option.in_files);
    let named = |flag: &str| options().find(|option| option.flags.matches(flag));
    let mut settings = Vec::new();
    let mut words = words.iter().peekable();
    let mut past_dashes = false;
    while let Some((word, site)) = words.next() {
        past_dashes |= word == "--";
        if !word.starts_with('-') {
            let takes = |option: &&Opt| option.flags.has(POSITIONAL) && !(past_dashes && named(REST).is_some());
            for option in options().filter(|option| takes(option) || (past_dashes && option.flags.has(REST))) {
                settings.extend(with_value(blank(option, word, base, site), word));
            }
            continue;
        }
        let (flag, joined) = match word.split_once('=') {
            _ if named(word).is_some() => (word.as_str(), None),
            Some((flag, value)) => (flag, Some(value)),
            // `-Dwarnings`
            None => (word.split_at_checked(2))
                .filter(|(flag, _)| named(flag).is_some_and(|option| option.sets.is_some()))
                .map_or((word.as_str(), None), |(flag, value)| (flag, Some(value))),
        };
        let mut next_if = |wanted: &dyn Fn(&str) -> bool| {
            words.next_if(|(next, _)| !next.starts_with('-') && wanted(next)).map(|(next, _)| next.as_str())
        };
        let Some(option) = named(flag) else {
            if joined.is_none()
                && !NAMES.switches.has(flag)
                && !flag.starts_with("--no-")
                && !flag.starts_with("--allow-")
            {
                next_if(&|next| !names_tests(next));
            }
            continue;
        };
        let mut setting = blank(option, flag, base, site);
        setting.key = key_of(option, flag);
        let mut values: Vec<&str> = match joined {
            Some(value) => vec![value],
            None if takes_value(option) => {
                next_if(&|_| true).or((option.looser == Looser::Off).then_some("true")).into_iter().collect()
            }
            None if option.looser.is_single() => {
                vec![next_if(&|next| matches!(next, "true" | "false")).unwrap_or("true")]
            }
            None => vec![flag.trim_start_matches('-')],
        };
        values.extend(std::iter::from_fn(|| next_if(&|_| option.greedy)));
        settings.extend(values.into_iter().flat_map(|value| with_value(setting.clone(), value)));
    }
    settings
}

/// Whether a word after an unknown flag is more likely to pick tests than to be the flag's value.
fn names_tests(word: &str) -> bool {
    NAMES.is_test_file(word)
        || word.contains("::")
        || word.ends_with("/...")
        || (word.contains('*') && NAMES.is_among_tests(word))
}

/// A flag of a family, such as `--{lines,branches}`, names its key.
fn key_of(option: &Opt, flag: &str) -> String {
    let pattern = option.flags.find(flag).unwrap_or_default();
    match pattern.find(['{', '*']) {
        Some(start) if option.looser.is_single() => flag[start..].to_owned(),
        None if option.looser == Looser::On && option.keys.is_empty() => flag.to_owned(),
        _ => String::new(),
    }
}

fn with_value(mut setting: Setting, value: &str) -> Vec<Setting> {
    let option = setting.option;
    // What a variable holds is not known, so it is taken to pick everything.
    if value.contains(['$', '`']) && !value.ends_with('$') && option.having.is_empty() {
        return match option.looser {
            Looser::Includes => setting.with_value("**"),
            Looser::Lower | Looser::Higher => setting.with_value("?"),
            _ => Vec::new(),
        };
    }
    match value.trim_matches(['{', '}']).rsplit_once(':') {
        // `--rule 'no-console: off'`
        Some((rule, level)) if option.looser == Looser::Rule && option.sets.is_none() => {
            rule.trim_matches(['"', '\'', ' ']).clone_into(&mut setting.key);
            setting.with_value(level.trim_matches(['"', '\'', ' ']))
        }
        _ => setting.with_value(value),
    }
}
