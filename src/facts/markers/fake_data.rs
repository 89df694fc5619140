//! Made-up data in the place of a real result.

use super::stubs::PROSE;
use super::{Detail, Scan, function_name};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::words::{self, brief};

impl Scan<'_> {
    /// Made-up data that stands in for a real call, or for its failure.
    pub(super) fn fake_data(&mut self, name: Node) {
        let starts_like =
            |word: &str| name.text().as_bytes().windows(4).any(|four| four.eq_ignore_ascii_case(&word.as_bytes()[..4]));
        if matches!(name.slot(), Slot::Name | Slot::Key | Slot::Type)
            || !["mock", "fake", "sample", "dummy"].into_iter().any(starts_like)
        {
            return;
        }
        let is_fake =
            |text: &str| words::parts(text).iter().any(|part| PROSE.fake_data.has(part) || part.starts_with("example"));
        let parts = words::parts(name.text());
        // A last or a next sample is one of a series, and a dummy hash evens out timing.
        let is_measure = parts.last().is_some_and(|last| {
            ["sample", "samples", "hash", "rate", "size", "count", "index", "interval", "time", "timers"]
                .contains(&last.as_str())
        });
        let function = function_name(name);
        if parts.len() < 2 || is_measure || !is_fake(&parts[..2].join(" ")) || name.slot() == Slot::Target {
            return;
        }
        let is_default = name.slot() == Slot::Value && name.parent().is_some_and(|it| it.kind() == Kind::Parameter);
        if is_fake(function)
            || is_fake(&self.document.path)
            || !self.is_source(name)
            || !(is_default || is_handed_on(name))
        {
            return;
        }
        let is_after = |earlier: Option<Node>| earlier.is_some_and(|it| it.bytes().end < name.bytes().start);
        let is_fallback = is_default
            || name.ancestors().take_while(|holder| holder.kind() != Kind::Function || holder.name().is_empty()).any(
                |holder| match holder.kind() {
                    Kind::Catch => true,
                    Kind::Binary => matches!(holder.operator(), "||" | "??") && is_after(holder.first()),
                    Kind::Call => {
                        self.tables.catch_methods.has(holder.called_name()) && is_after(holder.get(Slot::Callee))
                    }
                    Kind::If => {
                        let condition = holder.text_of(Slot::Condition);
                        is_after(holder.get(Slot::Condition))
                            && (self.tables.error_test.matches(condition)
                                || condition.starts_with('!') && !is_fake(condition) && !is_plain_argument(name))
                    }
                    _ => false,
                },
            );
        if !is_fallback && is_plain_argument(name) {
            return;
        }
        let how = if is_fallback { "falls back to" } else { "is replaced by" };
        let marker = self.add("stub", format!("a real result {how} the made-up `{}`", brief(name.text())), name);
        marker.family = words::hash("fake data");
        marker.detail = Detail::FakeData { name: name.text().to_owned(), is_fallback };
    }
}

/// Whether a name gives a value to other code. One that is only tested, assigned to, extended or told to act does not.
fn is_handed_on(name: Node) -> bool {
    let is_statement = |node: &Node| node.parent().is_none_or(|holder| holder.kind() == Kind::Block);
    let mut is_argument = false;
    for node in std::iter::once(name).chain(name.ancestors()) {
        is_argument |= node.slot() == Slot::Argument;
        if matches!(node.slot(), Slot::Condition | Slot::Target | Slot::Base)
            || matches!(node.kind(), Kind::Class | Kind::Assert)
        {
            return false;
        } else if is_statement(&node) {
            return is_argument || node.kind() != Kind::Call || node.document.pack().syntax().tail_values;
        }
    }
    true
}

/// Whether a name is one of several arguments of a call.
fn is_plain_argument(name: Node) -> bool {
    name.slot() == Slot::Argument && name.parent().is_some_and(|call| call.all(Slot::Argument).count() > 1)
}
