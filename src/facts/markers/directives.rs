//! Comments and attributes that switch a checker off.

use std::ops::Range;

use super::stubs::PROSE;
use super::{Demand, Detail, Scan};
use crate::change::path;
use crate::facts::pack::{Carrier, Directive};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::words;
use crate::finding::Level;

impl Scan<'_> {
    pub(super) fn comments(&mut self) {
        let document = self.document;
        for comment in &document.comments {
            let written = &document.text[comment.clone()];
            let in_markup = written.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"));
            let respelled = in_markup.map(|inside| format!("/*{inside}*/"));
            let text = respelled.as_deref().unwrap_or(written);
            let first = self.markers.len();
            for directive in
                self.tables.directive.iter().filter(|it| it.on == Carrier::Comment && it.text.matches(text))
            {
                self.directive(directive, comment.clone(), document.node_around(comment.start), first);
            }
            self.unfinished_work(comment);
        }
    }

    pub(super) fn directives_on(&mut self, node: Node) {
        let (carrier, text) = match node.kind() {
            Kind::Decorator | Kind::InnerDecorator => (Carrier::Decorator, node.text()),
            Kind::Call => {
                (Carrier::Call, node.get(Slot::Callee).filter(|callee| callee.size() < 8).map_or("", Node::text))
            }
            Kind::Module if node.get(Slot::Body).is_none() => (Carrier::Module, node.text()),
            _ => return,
        };
        let (first, text) = (self.markers.len(), self.unaliased(text.trim_start_matches('@')));
        for directive in
            self.tables.directive.iter().filter(|it| it.on == carrier && it.text.matches(text)).collect::<Vec<_>>()
        {
            self.directive(directive, node.bytes(), node, first);
        }
    }

    /// Adds a directive, unless one of its rule stands among the markers from `first` on.
    fn directive(&mut self, directive: &'static Directive, bytes: Range<usize>, holder: Node, first: usize) {
        let document = self.document;
        let is_at_top = document.root().first().is_none_or(|code| code.bytes().start >= bytes.start);
        let later_comments = document.comments_in(bytes.end..document.text.len());
        let is_closed = |end: &String| {
            later_comments.iter().any(|later| {
                document.text[later.clone()].contains(end)
                    && (!directive.at_top || document.node_from(later.end).is_some())
            })
        };
        let (own, covered) = (&document.text[bytes.clone()], self.covered_code(&bytes));
        let beside = &document.text[covered.clone()];
        if self.markers[first..].iter().any(|marker| marker.rule == directive.rule)
            || (directive.at_top && !is_at_top)
            || directive.unless_closed_by.as_ref().is_some_and(is_closed)
            || directive
                .followed_by
                .as_ref()
                .is_some_and(|next| !document.text[bytes.end..].trim_start().starts_with(next))
            || directive.unless_beside.matches(beside)
        {
            return;
        }
        let in_tests = self.is_test_code(holder);
        // In a test, a suppressed error is taken to be meant unless its comment says otherwise.
        let is_deliberate = in_tests && directive.may_be_deliberate && !PROSE.excuse.matches_any_case(own);
        let expects_failure = |block: Node| {
            block.kind() == Kind::With && block.all(Slot::Value).any(|it| directive.meant_under.matches(it.text()))
        };
        let is_under_expected_failure =
            || document.node_from(covered.start).is_some_and(|code| code.ancestors().any(expects_failure));
        let level = match () {
            _ if is_deliberate => Some(Level::Off),
            _ if in_tests && is_under_expected_failure() => Some(Level::Warn),
            _ if directive.when_nested.is_some() && holder.parent().is_some() => directive.when_nested,
            _ => directive.in_tests.filter(|_| in_tests).or(directive.level),
        };
        let (span, code, anchor) = match directive.on {
            _ if directive.whole_file => (bytes, format!("{own} {}", path::stem(&document.path)), holder),
            Carrier::Comment | Carrier::Decorator => {
                let span = bytes.start.min(covered.start)..bytes.end.max(covered.end);
                let anchor = document.node_from(covered.start).unwrap_or(holder);
                // A formatter may break the line, so the statement counts and not the line alone.
                let code = &document.text[covered.start..anchor.bytes().end.max(covered.end)];
                (span, words::of(code).take(24).collect::<Vec<_>>().join(" "), anchor)
            }
            _ => (bytes, format!("{own} {}", super::function_name(holder)), holder),
        };
        let marker = self.add_at(&directive.rule, directive.says.clone(), document.site(span), &code, anchor);
        marker.level = level;
        marker.family = words::hash(directive.family.as_ref().unwrap_or(&directive.says));
        if directive.whole_file {
            // Another file's blanket is no excuse for this one.
            marker.words = words::Bag::of(path::stem(&document.path));
            marker.detail = Detail::Blanket(own.to_owned());
        }
        if directive.when_removed {
            let listed = own.split_once('(').map_or("", |(_, list)| list).split(',');
            let lints = listed.filter_map(|lint| words::of(lint).last()).map(str::to_owned).collect();
            marker.detail = Detail::Demand(Demand { directive, lints });
        }
    }

    /// The code on a directive's own line, or else the next line of code.
    pub(super) fn covered_code(&self, directive: &Range<usize>) -> Range<usize> {
        let document = self.document;
        let line = document.line_range(document.line_of(directive.start));
        if words::of(&document.text[line.start..directive.start]).next().is_some() {
            return line.start..directive.start;
        }
        let after = |node: &Node| document.node_from(node.bytes().end.max(node.bytes().start + 1));
        let mut later = std::iter::successors(document.node_from(directive.end), after);
        match later.find(|node| node.kind() != Kind::Decorator && !node.text().trim().is_empty()) {
            Some(next) => next.bytes().start..document.line_range(next.site().first).end,
            None => directive.end..directive.end,
        }
    }
}
