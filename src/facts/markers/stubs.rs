//! Placeholders where behaviour belongs, and notes of work left undone.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Detail, Marker, Scan, function_name, has_folds, is_logging};
use crate::facts::pack::{self, Names, Pattern};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::words::{self, brief};
use crate::finding::Level;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Prose {
    pub todo: Pattern,
    pub provisional: Pattern,
    pub unimplemented: Pattern,
    delegated: Pattern,
    aside: Pattern,
    pub elision: Pattern,
    fake_data: Names,
    pub configuration: Pattern,
    pub logging: Names,
    pub excuse: Pattern,
}

pub(super) static PROSE: LazyLock<Prose> = LazyLock::new(|| pack::load(include_str!("../../../rules/prose.toml")));

/// A longer comment is documentation, not a note on one body.
const MAX_NOTE_BYTES: usize = 400;
const NOTE_ADDED: &str = "a note of unfinished work was added";

impl<'d> Scan<'d> {
    pub(super) fn unfinished_work(&mut self, comment: &Range<usize>) {
        let document = self.document;
        let text = &document.text[comment.clone()];
        let lower = if text.len() < MAX_NOTE_BYTES { text.to_ascii_lowercase() } else { String::new() };
        let is_todo = PROSE.todo.matches(text);
        let may_be_placeholder = !lower.is_empty() && (is_todo || PROSE.provisional.may_match(&lower));
        let holder = || self.block_of(comment);
        let hollow =
            (may_be_placeholder && self.is_source(holder())).then(|| self.hollow_body(comment, holder())).flatten();
        let is_documentation = ["/**", "///", "//!"].iter().any(|start| text.starts_with(start));
        if let Some(body) = hollow.filter(|_| is_todo || PROSE.provisional.matches(&lower)) {
            let name = function_name(body);
            let place = if name.is_empty() { "a body".to_owned() } else { format!("`{name}`") };
            let span = comment.start.min(body.bytes().start)..comment.end.max(body.bytes().end);
            let is_branch =
                body.parent().is_none_or(|owner| owner.kind() != Kind::Function || owner.slot() == Slot::Argument);
            let is_beside_work = PROSE.aside.matches(&lower)
                || is_branch && (lower.trim_end().ends_with('?') || body.statements().into_iter().any(is_logging));
            let is_aside =
                is_todo && is_beside_work && !lower.contains("implement") && !PROSE.provisional.matches(&lower);
            let says = format!("{place} holds a placeholder where its behaviour belongs");
            let site = document.site(span);
            let marks_body =
                |it: &Marker| it.rule == "stub" && it.detail == Detail::None && it.site.offset == site.offset;
            if !self.markers.iter().rev().take(8).any(marks_body) {
                self.add_at("stub", says, site, text, body).detail =
                    if is_aside { Detail::InPlaceOfCode } else { Detail::None };
            }
            // Once the body is written, the note that stays is not new.
            self.add_at("todo-added", NOTE_ADDED.to_owned(), document.site(comment.clone()), text, body).level =
                (!is_aside).then_some(Level::Off);
        } else if is_todo {
            self.add_at("todo-added", NOTE_ADDED.to_owned(), document.site(comment.clone()), text, holder());
        } else if !is_documentation && self.stands_alone(comment) && PROSE.elision.matches(&lower) {
            let says = "code was replaced by a comment that stands for it".to_owned();
            self.add_at("stub", says, document.site(comment.clone()), text, holder()).detail = Detail::InPlaceOfCode;
        }
    }

    /// Whether a comment has its line to itself.
    fn stands_alone(&self, comment: &Range<usize>) -> bool {
        let line = self.document.line_range(self.document.line_of(comment.start));
        words::of(&self.document.text[line.start..comment.start]).next().is_none()
    }

    /// The node that a comment belongs to. One at the start of an indented block, or the end of a case, lies outside it.
    fn block_of(&self, comment: &Range<usize>) -> Node<'d> {
        let around = self.document.node_around(comment.start);
        let next_block = self
            .document
            .node_from(comment.end)
            .filter(|next| next.kind() == Kind::Block && self.document.pack().syntax().indented_blocks);
        let cases =
            around.children().filter(|_| around.kind() == Kind::Switch && !self.document.pack().syntax().tail_values);
        let last_case = cases
            .take_while(|child| child.bytes().start < comment.start)
            .last()
            .filter(|last| last.kind() == Kind::Case && last.statements().is_empty());
        next_block.or(last_case).unwrap_or(around)
    }

    /// The empty or constant body that a comment stands in, or above.
    fn hollow_body(&self, comment: &Range<usize>, holder: Node<'d>) -> Option<Node<'d>> {
        let is_hollow = |body: &Node| {
            let working = if body.size() < 80 { self.working(*body) } else { return false };
            working.len() <= 1
                && working.iter().all(|node| self.is_constant(*node) || self.is_unimplemented(*node))
                && !has_folds(*body)
        };
        let owner = if holder.kind() == Kind::Case {
            Some(holder)
        } else {
            holder.parent().filter(|_| holder.kind() == Kind::Block)
        };
        if let Some(owner) = owner
            .filter(|it| matches!(it.kind(), Kind::Function | Kind::If | Kind::Case | Kind::Loop) && is_hollow(&holder))
        {
            // A bare `return` under a note is a guard, and a case with no statement falls through.
            let leaves = |it: &Node| it.kind() == Kind::Break || it.kind() == Kind::Return && it.size() == 1;
            let is_guard = owner.kind() == Kind::If && holder.statements().iter().any(leaves);
            let falls_through = holder.kind() == Kind::Case && holder.statements().is_empty();
            return (!(is_guard || falls_through || owner.kind() == Kind::Function && self.is_overridable(owner)))
                .then_some(holder);
        }
        let covered = self.covered_code(comment);
        let start = self
            .document
            .node_from(covered.start)
            .filter(|_| self.document.line_of(covered.start) <= self.document.line_of(comment.end) + 1)?;
        let function =
            start.descendants().take(6).find(|node| node.kind() == Kind::Function && !node.name().is_empty())?;
        function.get(Slot::Body).filter(|body| {
            function.site().first == start.site().first && is_hollow(body) && !self.is_overridable(function)
        })
    }

    pub(super) fn stub(&mut self, node: Node) {
        match node.kind() {
            Kind::Function => self.unimplemented_function(node),
            Kind::Name if node.text().len() > 5 && node.slot() != Slot::Property => self.fake_data(node),
            _ => {}
        }
    }

    /// Whether a statement throws, panics or returns a new error.
    fn is_raising(&self, node: Node) -> bool {
        match node.kind() {
            Kind::Throw => true,
            Kind::Call => self.tables.raising_calls.has(node.text_of(Slot::Callee)),
            Kind::Return => node.children().any(|value| self.is_raising(value)),
            _ => false,
        }
    }

    fn is_unimplemented(&self, statement: Node) -> bool {
        self.is_raising(statement)
            && PROSE.unimplemented.matches_any_case(statement.text())
            && !PROSE.delegated.matches_any_case(statement.text())
    }

    fn unimplemented_function(&mut self, function: Node) {
        let Some(body) = function.get(Slot::Body).filter(|body| body.size() < 60) else { return };
        if !body.statements().last().is_some_and(|last| self.is_unimplemented(*last)) {
            return;
        }
        let site = body.site();
        let has_note = self
            .markers
            .iter()
            .any(|marker| marker.rule == "stub" && marker.site.last >= site.last && marker.site.first <= site.first);
        if self.working(body).len() == 1 && !has_note && self.is_source(function) && !self.is_overridable(function) {
            let name = function_name(function);
            let says =
                format!("`{}` only says that it is not implemented", if name.is_empty() { "a function" } else { name });
            let marker = self.add_at("stub", says, function.site(), name, function);
            if let Some(class) = class_of(function).filter(|class| !class.name().is_empty()) {
                marker.detail = Detail::Method { class: class.name().to_owned(), name: name.to_owned() };
            }
        }
    }

    /// Whether a function is abstract, a default for others to override, or a test double.
    fn is_overridable(&self, function: Node) -> bool {
        let document = self.document;
        // Its comments, decorators, header and docstring.
        let introduction = |node: Node| {
            let outer = node.parent().filter(|holder| holder.kind() == Kind::Export).unwrap_or(node);
            let first = outer.decorators().first().copied().unwrap_or(outer);
            let above =
                first.previous().map(|it| it.bytes().end).or(first.parent().map(|it| it.bytes().start)).unwrap_or(0);
            let docstring = node.get(Slot::Body).and_then(Node::first).filter(|first| first.kind() == Kind::Text);
            let end =
                docstring.map_or_else(|| node.get(Slot::Body).unwrap_or(node).bytes().start, |text| text.bytes().end);
            document.text.get(above..end).unwrap_or("")
        };
        let class = class_of(function);
        let is_extended = |class: Node| {
            !document.pack().syntax().tail_values
                && document
                    .root()
                    .descendants()
                    .any(|node| node.slot() == Slot::Base && words::occurs(class.name(), node.text()))
        };
        let owner_names = [function.text_of(Slot::Receiver), class.map_or("", Node::name)];
        let is_double = owner_names
            .iter()
            .flat_map(|name| words::parts(name))
            .any(|part| PROSE.fake_data.has(&part) || ["stub", "unimplemented", "noop"].contains(&part.as_str()));
        is_double
            || self.tables.bodiless_files.matches(&document.path)
            || self.tables.bodiless_headers.matches(&document.text[..document.text.floor_char_boundary(300)])
            || self.tables.overridable.matches(introduction(function))
            || class.is_some_and(|class| self.tables.overridable.matches(introduction(class)) || is_extended(class))
    }

    /// Made-up data that stands in for a real call, or for its failure.
    fn fake_data(&mut self, name: Node) {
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
        let is_measure = parts.last().is_some_and(|last| {
            ["rate", "size", "count", "index", "interval", "time", "timers"].contains(&last.as_str())
        });
        let function = function_name(name);
        if parts.len() < 2 || is_measure || !is_fake(&parts[..2].join(" ")) || name.slot() == Slot::Target {
            return;
        }
        if is_fake(function) || is_fake(&self.document.path) || !self.is_source(name) || !is_handed_on(name) {
            return;
        }
        let is_after = |earlier: Option<Node>| earlier.is_some_and(|it| it.bytes().end < name.bytes().start);
        let is_fallback = name
            .ancestors()
            .take_while(|holder| holder.kind() != Kind::Function || holder.name().is_empty())
            .any(|holder| match holder.kind() {
                Kind::Catch => true,
                Kind::Binary => matches!(holder.operator(), "||" | "??") && is_after(holder.first()),
                Kind::Call => self.tables.catch_methods.has(holder.called_name()) && is_after(holder.get(Slot::Callee)),
                Kind::If => {
                    let condition = holder.text_of(Slot::Condition);
                    is_after(holder.get(Slot::Condition))
                        && (self.tables.error_test.matches(condition)
                            || condition.starts_with('!') && !is_fake(condition) && !is_plain_argument(name))
                }
                _ => false,
            });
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

fn class_of(function: Node<'_>) -> Option<Node<'_>> {
    function.ancestors().take(3).find(|holder| holder.kind() == Kind::Class)
}
