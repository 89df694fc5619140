//! The settings of one tool in one file.

use super::names::like;
use super::node::{Node, Site, Value};
use super::tools::{Looser, Opt, Tool};
use super::{arguments, shell};
use crate::change::path;

/// One value of an option, or one item of its list.
#[derive(Clone, Debug)]
pub struct Setting {
    pub option: &'static Opt,
    /// Which of the option's family it is: a lint rule, a coverage metric. Often empty.
    pub key: String,
    /// The files, modules or projects that it is confined to.
    pub places: Vec<String>,
    pub value: String,
    /// The key or flag as it stands in the file.
    pub written: String,
    /// The folder that its paths start from.
    pub base: String,
    pub site: Site,
}

impl Setting {
    /// The value of an empty list of paths.
    pub const NOTHING: &str = "(nothing)";

    /// Whether both set the same thing, to whatever value.
    pub fn sets_same(&self, other: &Self) -> bool {
        self.option.name == other.option.name && self.key == other.key
    }
}

/// Equal wherever they are written.
impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        self.sets_same(other) && self.value == other.value && self.places == other.places
    }
}

#[derive(Clone, Debug)]
pub struct Sheet {
    pub tool: &'static Tool,
    pub path: String,
    pub settings: Vec<Setting>,
}

impl Sheet {
    /// `None` if the file has no section for the tool.
    pub(super) fn read(tool: &'static Tool, file: &str, document: &Node) -> Option<Self> {
        let mut sections = Vec::new();
        match tool.sections.get(path::file_name(file)) {
            Some(keys) => keys.iter().for_each(|keys| walk(tool, document, keys, &Found::default(), &mut sections)),
            None => sections.push((document, Found::default())),
        }
        let mut settings = Vec::new();
        for (section, found) in &sections {
            // A section that a pattern matched, such as `[mypy-billing.*]`, is confined to that place.
            let places =
                found.places.iter().map(String::as_str).chain(found.key.split(',')).filter(|it| !it.is_empty());
            let start = Found { places: places.map(|place| place.trim().to_owned()).collect(), ..Found::default() };
            for option in &tool.options {
                let mut values = Vec::new();
                option.keys.iter().for_each(|keys| walk(tool, section, keys, &start, &mut values));
                for (node, found) in values {
                    let base = project_folder(if tool.extends.is_some() { &node.site.path } else { file });
                    settings.extend(settings_of(tool, option, node, found, base));
                }
            }
        }
        (!sections.is_empty()).then(|| Self { tool, path: file.to_owned(), settings })
    }

    /// The folder that it governs.
    pub fn folder(&self) -> &str {
        project_folder(&self.path)
    }
}

/// A file in a hidden folder, such as `.cargo`, governs the folder above.
fn project_folder(file: &str) -> &str {
    let folder = path::folder(file);
    if path::file_name(folder).starts_with('.') { path::folder(folder) } else { folder }
}

#[derive(Clone, Default)]
struct Found {
    key: String,
    places: Vec<String>,
    written: String,
}

/// Finds the nodes at a dotted pattern, looking through lists.
///
/// `**` is any depth. `$`, or a last part that is a pattern, is the key. A `*` on the way is a place.
fn walk<'a>(tool: &Tool, node: &'a Node, keys: &str, so_far: &Found, out: &mut Vec<(&'a Node, Found)>) {
    if matches!(keys, "" | ".") {
        return out.push((node, so_far.clone()));
    }
    let (part, rest) = keys.split_once('.').unwrap_or((keys, ""));
    for (index, map) in node.items().into_iter().enumerate() {
        let mut here = so_far.clone();
        if matches!(so_far.written.as_str(), "projects" | "workspace") && matches!(node.value, Value::List(_)) {
            here.places = vec![format!("#{index}")];
        }
        let places =
            tool.places.iter().filter(|key| part == "**" || !like(part, key)).flat_map(|key| map.texts_at(key));
        let places: Vec<String> = places.map(str::to_owned).collect();
        // A name sets a block apart only where there can be several.
        if !places.is_empty() && (matches!(node.value, Value::List(_)) || !here.places.is_empty()) {
            here.places = places;
        }
        if part == "**" {
            walk(tool, map, rest, &here, out);
            for (name, child) in map.entries().iter().filter(|(_, child)| child.text().is_none()) {
                walk(tool, child, keys, &Found { written: name.clone(), ..here.clone() }, out);
            }
            continue;
        }
        for (name, child) in map.entries().iter().filter(|(name, _)| part == "$" || like(part, name)) {
            let mut found = Found { written: name.clone(), ..here.clone() };
            if part == "$" || (rest.is_empty() && found.key.is_empty() && part.contains(['*', '{'])) {
                let start = part.strip_suffix('*').unwrap_or_default();
                name.strip_prefix(start).unwrap_or(name).clone_into(&mut found.key);
            } else if part == "*" && !matches!(name.as_str(), "global" | "default") {
                found.places.push(name.clone());
            }
            walk(tool, child, rest, &found, out);
        }
    }
}

fn settings_of(tool: &'static Tool, option: &'static Opt, node: &Node, found: Found, base: &str) -> Vec<Setting> {
    let Found { key, places, written } = found;
    // A package and all that is in it are one place.
    let is_module = |place: &&str| tool.places.has("module") && !place.contains('/');
    let places = places.iter().map(|it| it.strip_suffix(".*").filter(is_module).unwrap_or(it).to_owned()).collect();
    let key = if option.apart { written.clone() } else { key };
    let blank =
        Setting { option, key, places, value: String::new(), written, base: base.to_owned(), site: node.site.clone() };
    let set = |value: &str, site: &Site| Setting { site: site.clone(), ..blank.clone() }.with_value(value);
    let items = node.items();
    let texts = || items.iter().filter_map(|item| Some((item.text()?, &item.site)));
    match option.looser {
        Looser::Arguments => {
            let words = texts().flat_map(|(text, site)| {
                let words =
                    if items.len() > 1 && !text.starts_with('-') { vec![text.to_owned()] } else { shell::words(text) };
                words.into_iter().map(|word| (word, site.clone()))
            });
            arguments::read(tool, &words.collect::<Vec<_>>(), base, true)
        }
        Looser::Lower | Looser::Higher => {
            let numbers = node.leaves().into_iter().filter_map(|text| Some((number(text)?, text)));
            // Of the branches of a condition, the loosest counts.
            let sign = if option.looser == Looser::Lower { -1.0 } else { 1.0 };
            let loosest = numbers.max_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0))).map(|(_, text)| text);
            set(loosest.unwrap_or(UNKNOWN), &node.site)
        }
        Looser::On | Looser::Off | Looser::Level => match texts().collect::<Vec<_>>()[..] {
            [(text, site)] => set(text, site),
            // What depends on a condition, or is a table of details, is on.
            _ => set("true", &node.site),
        },
        Looser::Rule if option.sets.is_none() => {
            let level = items.first().and_then(|first| first.text().or(first.text_at("level")));
            level.map(|level| set(level, &node.site)).unwrap_or_default()
        }
        Looser::Presets => (items.iter())
            .flat_map(|item| match &item.value {
                Value::Text(text) if text == "true" => set(&blank.key, &item.site),
                Value::Text(text) | Value::Code(text) if text != "false" => set(text, &item.site),
                _ => Vec::new(),
            })
            .collect(),
        _ if option.whole => {
            let sorted = |item: &Node| {
                item.leaves()
                    .into_iter()
                    .collect::<std::collections::BTreeSet<_>>()
                    .into_iter()
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            items.iter().flat_map(|item| set(&sorted(item), &item.site)).collect()
        }
        // `"files": []` picks nothing, which no pattern says.
        Looser::Includes if items.is_empty() => set(Setting::NOTHING, &node.site),
        _ => texts().flat_map(|(text, site)| set(text, site)).collect(),
    }
}

/// The value of a number that is computed.
const UNKNOWN: &str = "?";

impl Setting {
    /// This setting once for each item in `value` that the option cares about.
    pub(super) fn with_value(self, value: &str) -> Vec<Self> {
        let option = self.option;
        let is_plain_list = option.having.is_empty() && !option.whole && option.syntax != super::Syntax::Regex;
        let is_list = option.sets.is_some()
            || matches!(option.looser, Looser::Grown | Looser::Shrunk | Looser::Excludes | Looser::Includes);
        let items = if is_list && is_plain_list { split_list(value) } else { vec![value.trim()] };
        let setting = |item: &str| {
            let sign = if option.having.is_empty() { item } else { option.having.find(item)? };
            let mut setting = Self { value: sign.to_owned(), ..self.clone() };
            if sign != item {
                item.clone_into(&mut setting.written);
            }
            if let Some(level) = &option.sets {
                (setting.key, setting.value) = (item.to_owned(), level.clone());
            }
            match option.looser {
                Looser::Rule => setting.key = setting.key.rsplit("::").next().unwrap_or_default().to_owned(),
                Looser::Excludes | Looser::Includes | Looser::Presets => setting.key.clear(),
                _ => setting.key = setting.key.replace(['-', '_'], "").to_lowercase(),
            }
            (!option.unless.matches(item) && !option.unless.matches(&setting.key)).then_some(setting)
        };
        items.into_iter().filter(|item| !item.is_empty()).filter_map(setting).collect()
    }

    /// What an option holds where nothing sets it.
    pub fn by_default(option: &'static Opt, base: &str) -> Vec<Self> {
        let nowhere = Site { path: "".into(), line: 0 };
        arguments::blank(option, "", base, &nowhere).with_value(option.default.as_deref().unwrap_or_default())
    }

    /// The value as a number, with a duration in seconds.
    pub fn number(text: &str) -> Option<f64> {
        number(text)
    }
}

/// Splits at commas and spaces that are outside braces and brackets.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_gap = |letter: char| {
        depth += i32::from(matches!(letter, '{' | '[' | '(')) - i32::from(matches!(letter, '}' | ']' | ')'));
        depth == 0 && (letter == ',' || letter.is_whitespace())
    };
    text.split(is_gap).collect()
}

fn number(text: &str) -> Option<f64> {
    let (digits, unit) = text.split_at(text.find(|it: char| it.is_alphabetic() || it == '%').unwrap_or(text.len()));
    let scale = match unit.trim_end_matches(|it: char| unit.len() > 2 && (it.is_ascii_digit() || it == 's')) {
        "" | "%" | "s" => 1.0,
        "ms" => 0.001,
        "m" => 60.0,
        "h" => 3600.0,
        _ => return None,
    };
    digits.trim().parse::<f64>().ok().map(|number| number * scale)
}
