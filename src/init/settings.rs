//! A host's JSON settings, edited in place so that all else keeps its text.

use anyhow::{Context, Result, anyhow, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::host::{Extension, Layout};
use super::{launch, reviewer};

/// JSON as people write it by hand.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// One handler to register.
pub struct Handler {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
    pub action: Action,
    pub seconds: u64,
}

pub enum Action {
    Command(String),
    /// A question that the host puts to a model.
    Prompt(&'static str),
}

pub struct Settings {
    document: CstRootNode,
    top: CstObject,
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self> {
        let document = CstRootNode::parse(text, &SYNTAX).map_err(|error| anyhow!("{error}"))?;
        let top = document.object_value_or_create().context("it is not a JSON object")?;
        Ok(Self { document, top })
    }

    pub fn text(&self) -> String {
        self.document.to_string()
    }

    pub fn value(&self) -> Value {
        self.top.to_serde_value().unwrap_or_default()
    }

    /// What the file holds beyond strict JSON, and the words for it.
    pub fn extensions(&self) -> Vec<(Extension, &'static str)> {
        let text = self.text();
        let fails = |syntax| CstRootNode::parse(&text, &syntax).is_err();
        let found = [
            text.starts_with('\u{feff}').then_some((Extension::ByteOrderMark, "the byte order mark")),
            fails(ParseOptions { allow_comments: false, ..SYNTAX }).then_some((Extension::Comments, "the comments")),
            fails(ParseOptions { allow_trailing_commas: false, ..SYNTAX })
                .then_some((Extension::TrailingCommas, "the trailing commas")),
        ];
        found.into_iter().flatten().collect()
    }

    /// Whether nothing is left but what `add` puts into every file. A comment counts as content.
    pub fn is_empty(&self) -> bool {
        let text: String = self.text().split(|c: char| c.is_whitespace() || c == '\u{feff}').collect();
        text == "{}" || text == r#"{"version":1}"#
    }

    /// Registers a handler, or brings the one from an earlier run up to date.
    pub fn add(&self, layout: Layout, handler: &Handler) -> Result<()> {
        if !matches!(layout, Layout::Grouped { .. }) && self.top.get("version").is_none() {
            self.top.insert(0, "version", 1.into());
        }
        ensure_single(&self.top, "hooks")?;
        let events = self.top.object_value_or_create("hooks").context("`hooks` is not an object")?;
        ensure_single(&events, handler.event)?;
        let not_a_list = || format!("`hooks.{}` is not a list", handler.event);
        let list = events.array_value_or_create(handler.event).with_context(not_a_list)?;

        let (timeout_key, timeout) = match layout {
            Layout::Grouped { units_per_second } => ("timeout", handler.seconds.saturating_mul(units_per_second)),
            Layout::Cursor => ("timeout", handler.seconds),
            Layout::Copilot => ("timeoutSec", handler.seconds),
        };
        let (kind, content, is_same): (_, &str, fn(&CstObject) -> bool) = match &handler.action {
            Action::Command(command) => ("command", command, runs_hook),
            Action::Prompt(prompt) => ("prompt", prompt, is_reviewer),
        };
        if let Some(existing) = handlers(&list).into_iter().find(is_same) {
            if string(&existing, kind).is_some_and(|old| old != content && launch::is_generated(&old)) {
                set(&existing, kind, content.into());
            }
            let allowed = existing.get(timeout_key).and_then(|old| old.to_serde_value()?.as_f64());
            if allowed.is_none_or(|allowed| allowed < timeout as f64) {
                set(&existing, timeout_key, timeout.into());
            }
            return Ok(());
        }

        let matcher = handler.matcher.map(|tools| ("matcher", tools.into()));
        let mut fields = vec![("type", kind.into()), (kind, content.into()), (timeout_key, timeout.into())];
        if layout == Layout::Cursor && handler.event == "stop" {
            // Above unhush's own limit, so that unhush is the one to let go and say why.
            fields.push(("loop_limit", 10.into()));
        }
        if let Layout::Grouped { .. } = layout {
            fields = vec![("hooks", CstInputValue::Array(vec![object(fields)]))];
        }
        list.append(object(matcher.into_iter().chain(fields)));
        Ok(())
    }

    /// Takes out the handlers that `init` wrote, and the containers that this leaves empty.
    pub fn remove_generated(&self) {
        let Some(events) = self.top.object_value("hooks") else { return };
        let mut emptied_event = false;
        for event in events.properties() {
            if event.array_value().is_some_and(|list| empties(&list)) {
                event.remove();
                emptied_event = true;
            }
        }
        if let Some(hooks) = self.top.get("hooks").filter(|_| emptied_event && events.properties().is_empty()) {
            hooks.remove();
        }
    }

    /// Whether any handler of this event runs the hook.
    pub fn runs_hook_on(&self, event: &str) -> bool {
        let list = self.top.object_value("hooks").and_then(|events| events.array_value(event));
        list.is_some_and(|list| handlers(&list).iter().any(runs_hook))
    }
}

/// Removes the generated handlers from a list of handlers or groups. True if that took its last entry.
fn empties(list: &CstArray) -> bool {
    let entries = list.elements();
    for entry in entries.iter().filter_map(CstNode::as_object) {
        let generated = string(&entry, "command").is_some_and(|command| launch::is_generated(&command));
        if generated || is_reviewer(&entry) || entry.array_value("hooks").is_some_and(|group| empties(&group)) {
            entry.remove();
        }
    }
    !entries.is_empty() && list.elements().is_empty()
}

fn handlers(list: &CstArray) -> Vec<CstObject> {
    let members = |entry: CstObject| entry.array_value("hooks").map_or_else(|| vec![entry], |group| handlers(&group));
    list.elements().iter().filter_map(CstNode::as_object).flat_map(members).collect()
}

fn runs_hook(handler: &CstObject) -> bool {
    ["command", "bash", "powershell"].iter().filter_map(|key| string(handler, key)).any(|text| launch::runs_hook(&text))
}

fn is_reviewer(handler: &CstObject) -> bool {
    string(handler, "prompt").is_some_and(|prompt| reviewer::is_prompt(&prompt))
}

fn string(object: &CstObject, key: &str) -> Option<String> {
    object.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// A host reads only the last of two equal keys, so a hook under the first would never run.
fn ensure_single(object: &CstObject, key: &str) -> Result<()> {
    if object.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count() > 1 {
        bail!("the key `{key}` appears twice");
    }
    Ok(())
}
