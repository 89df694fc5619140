//! Placeholders where behaviour belongs, and notes of work left undone.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Detail, Marker, Scan, function_name, has_folds, is_logging};
use crate::facts::pack::{self, Names, Pattern};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::words;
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
    pub fake_data: Names,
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
            // A body that holds nothing else has lost its code, be it in another file.
            let is_function = holder().parent().is_some_and(|it| it.kind() == Kind::Function && !it.name().is_empty());
            let is_body = is_function && holder().size() == 1 && !has_folds(holder()) && self.is_source(holder());
            self.add_at("stub", says, document.site(comment.clone()), text, holder()).detail =
                if is_body { Detail::None } else { Detail::InPlaceOfCode };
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
        // With no semicolon, a statement takes in the comment after it.
        let around_last = around.parent().filter(|it| it.kind() == Kind::Block && around.kind() == Kind::Return);
        next_block.or(last_case).or(around_last).unwrap_or(around)
    }

    /// The empty or constant body that a comment stands in, or above.
    fn hollow_body(&self, comment: &Range<usize>, holder: Node<'d>) -> Option<Node<'d>> {
        let is_hollow = |body: &Node| {
            let working = if body.size() < 80 { self.working(*body) } else { return false };
            working.len() <= 1
                && working
                    .iter()
                    .all(|node| self.is_constant(*node) || self.is_unimplemented(*node) || self.is_canned(*node))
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

    /// Whether a statement returns or sends an object that is made of constants, or only calls back.
    fn is_canned(&self, statement: Node) -> bool {
        let is_returned = statement.kind() == Kind::Return;
        let call = if is_returned { statement.first() } else { Some(statement) }.filter(|it| it.kind() == Kind::Call);
        call.is_some_and(|call| {
            let callee = call.text_of(Slot::Callee);
            let makes_object = is_returned
                && !self.tables.blank_discards
                && callee.starts_with(char::is_uppercase)
                && !callee.contains('.');
            let is_answer = self.tables.answering_calls.has(callee) && call.get(Slot::Argument).is_some();
            let calls_back = self.tables.callbacks.has(callee)
                && statement.ancestors().nth(1).is_some_and(|it| it.kind() == Kind::Function && !it.name().is_empty());
            (makes_object || calls_back || is_answer) && call.all(Slot::Argument).all(|it| self.is_constant(it))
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
            Kind::Name => self.tables.blank_discards && self.excuses.contains(&node.text()),
            Kind::Return => node.children().any(|value| self.is_raising(value)),
            _ => false,
        }
    }

    fn is_unimplemented(&self, statement: Node) -> bool {
        let names_excuse = || words::of(statement.text()).any(|word| self.excuses.contains(&word));
        self.is_raising(statement) && (says_unimplemented(statement.text()) || names_excuse())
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
        let is_message = |it: &Node| it.kind() == Kind::Declare && self.excuses.contains(&it.text_of(Slot::Target));
        let is_all = self.working(body).iter().filter(|it| !is_message(it)).count() == 1;
        if is_all && !has_note && self.is_source(function) && !self.is_overridable(function) {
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
}

pub(super) fn says_unimplemented(code: &str) -> bool {
    PROSE.unimplemented.matches_any_case(code) && !PROSE.delegated.matches_any_case(code)
}

fn class_of(function: Node<'_>) -> Option<Node<'_>> {
    function.ancestors().take(3).find(|holder| holder.kind() == Kind::Class)
}
