//! Error handlers, and what each does with its error.

use super::{Detail, Marker, Reaction, Scan, has_folds, is_logging};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::words;
use crate::finding::Level;

/// Only this much of the code under a handler is searched for calls.
const MAX_GUARDED_NODES: usize = 400;

impl Scan<'_> {
    pub(super) fn handler(&mut self, node: Node) {
        let tables = self.tables;
        match node.kind() {
            Kind::Catch => {
                let tried =
                    node.parent().and_then(|attempt| attempt.get(Slot::Body)).map(Node::statements).unwrap_or_default();
                let written = node.get(Slot::Type).filter(|_| node.get(Slot::Target).is_none());
                let name = node
                    .get(Slot::Target)
                    .or(node.get(Slot::Alias))
                    .or_else(|| written?.get(Slot::Alias))
                    .map_or("", Node::text);
                let reaction = self.narrowed(self.reaction(node, node.get(Slot::Body), name), written);
                self.add_handler(node.parent().unwrap_or(node), &tried, reaction);
            }
            Kind::With => {
                for call in node
                    .all(Slot::Value)
                    .filter(|call| tables.suppressors.has(self.unaliased(call.called_name())))
                    .collect::<Vec<Node>>()
                {
                    let tried = node.get(Slot::Body).map(Node::statements).unwrap_or_default();
                    self.add_handler(node, &tried, self.narrowed(Reaction::Nothing, Some(call)));
                }
            }
            Kind::Call if tables.discarding_calls.has(node.text_of(Slot::Callee)) => {
                let call = node.get(Slot::Argument).filter(|it| it.kind() == Kind::Call);
                self.add_handler(node, call.as_slice(), Reaction::Defaults);
            }
            Kind::Call => self.handling_method(node),
            Kind::If
                if node.get(Slot::Else).is_none() && tables.success_test.matches(node.text_of(Slot::Condition)) =>
            {
                let source = node.get(Slot::Init).or(node.get(Slot::Condition).filter(|it| it.kind() == Kind::Let));
                self.add_handler(node, source.and_then(|it| it.get(Slot::Value)).as_slice(), Reaction::Defaults);
            }
            Kind::Propagate if !result_type(node).starts_with("Option") => {
                _ = self.add_handler(node, node.first().as_slice(), Reaction::Rethrows)
            }
            Kind::Return if tables.blank_discards && node.children().count() == 1 && may_return_error(node) => {
                self.add_handler(
                    node,
                    node.first().filter(|value| value.kind() == Kind::Call).as_slice(),
                    Reaction::Rethrows,
                );
            }
            Kind::Declare | Kind::Assign if tables.blank_discards => {
                let before_value = node
                    .get(Slot::Value)
                    .map_or("", |value| &self.document.text[node.bytes().start..value.bytes().start]);
                let call = node.get(Slot::Value).filter(|value| matches!(value.kind(), Kind::Call | Kind::Await));
                // A `_` inside a pattern or a type drops no error.
                let is_last = before_value.trim_end_matches([' ', '\t', '\n', ':', '=']).ends_with('_');
                match (words::of(before_value).last().filter(|_| is_last), node.all(Slot::Target).count()) {
                    (Some("_"), 0 | 1) => self.add_discard(node, call),
                    (Some("_"), _) => _ = self.add_handler(node, call.as_slice(), Reaction::Defaults),
                    _ => {}
                }
            }
            Kind::If if tables.error_test.matches(node.text_of(Slot::Condition)) => {
                let source = node
                    .get(Slot::Init)
                    .or(node.get(Slot::Condition).filter(|it| it.kind() == Kind::Let))
                    .or(node.previous());
                let name = words::of(node.text_of(Slot::Condition))
                    .filter(|word| word.starts_with(char::is_lowercase))
                    .find(|word| *word != "let");
                let reaction = self.reaction(node, node.get(Slot::Then), name.unwrap_or(""));
                let mut later =
                    node.parent().into_iter().flat_map(Node::children).filter(|later| later.index > node.index);
                let is_returned_later = later
                    .next()
                    .is_some_and(|next| next.kind() == Kind::Return && words::occurs(name.unwrap_or(""), next.text()));
                // An error that is kept in an outer variable outlives a `break`, and a bare `return` gives it back.
                let leaves = |last: &Node| matches!(last.text(), "break" | "return");
                let is_result = words::occurs(name.unwrap_or(""), result_type(node));
                let is_kept = (is_result || source.is_some_and(|it| it.kind() == Kind::Assign))
                    && node.get(Slot::Then).is_some_and(|body| body.statements().last().is_some_and(leaves));
                let reaction = if is_returned_later || is_kept { reaction.min(Reaction::PassesOn) } else { reaction };
                let span = self.document.site(
                    source.map_or(usize::MAX, |source| source.bytes().start).min(node.bytes().start)..node.bytes().end,
                );
                // Other tests of the same error may stand between this one and the call.
                let guarded = source.and_then(|source| source.get(Slot::Value)).or(node.get(Slot::Condition));
                if let Some(marker) = self.add_handler(node, guarded.as_slice(), reaction) {
                    marker.site = span;
                }
            }
            Kind::Case if tables.error_test.matches(node.text_of(Slot::Target)) => {
                let name = words::of(node.text_of(Slot::Target)).nth(1).unwrap_or("");
                let matched = node.parent().and_then(|switch| switch.get(Slot::Value));
                self.add_handler(node, matched.as_slice(), self.reaction(node, node.get(Slot::Body), name));
            }
            _ => {}
        }
    }

    /// `.catch(…)`, `.ok()` and the like.
    fn handling_method(&mut self, call: Node) {
        let (tables, name) = (self.tables, call.called_name());
        let Some(receiver) = call.get(Slot::Callee).and_then(|callee| callee.get(Slot::Object)) else { return };
        let is_statement = || {
            call.parent().is_some_and(|holder| holder.kind() == Kind::Block)
                && self.document.text[call.bytes().end..].starts_with(';')
        };
        let follows_function =
            || call.get(Slot::Argument).is_some_and(|it| matches!(it.kind(), Kind::Function | Kind::Constant));
        let callback = match () {
            _ if tables.catch_methods.has(name) => call.get(Slot::Argument),
            _ if tables.settling_methods.has(name) && follows_function() => call
                .all(Slot::Argument)
                .nth(1)
                .filter(|it| it.kind() == Kind::Function && it.all(Slot::Parameter).count() < 2),
            _ => None,
        };
        if let Some(callback) = callback {
            let error = callback.get(Slot::Parameter).map_or("", |it| it.get(Slot::Target).unwrap_or(it).text());
            let reaction = match callback.kind() {
                Kind::Function => self.reaction(callback, callback.get(Slot::Body), error),
                _ if callback.text().eq_ignore_ascii_case("noop") => Reaction::Nothing,
                _ if callback.text().starts_with("console.") => Reaction::LogsOrReturnsConstant,
                _ => Reaction::PassesOn,
            };
            let reaction = match reaction {
                Reaction::Nothing if gives_fallback(call, callback) => Reaction::LogsOrReturnsConstant,
                Reaction::Nothing if self.has_reason_after(call) => Reaction::SaysWhy,
                other => other,
            };
            self.add_handler(call, &[receiver], reaction);
        } else if tables.discarding_methods.has(name) && is_statement() {
            self.add_discard(call, Some(receiver));
        } else if tables.defaulting_methods.has(name) && receiver.kind() != Kind::Propagate {
            let next = call.parent().filter(|it| it.kind() == Kind::Member).map_or("", |it| it.text_of(Slot::Property));
            let is_propagated = call.parent().is_some_and(|it| it.kind() == Kind::Propagate);
            let reaction = if is_propagated || tables.recovering_methods.has(next) {
                Reaction::PassesOn
            } else {
                Reaction::Defaults
            };
            self.add_handler(call, &[receiver], reaction);
        }
    }

    /// Whether its line ends in a comment that is more than a directive.
    fn has_reason_after(&self, node: Node) -> bool {
        let document = self.document;
        let rest_of_line = node.bytes().end..document.line_range(node.site().last).end;
        let is_directive = |text: &str| self.tables.directive.iter().any(|directive| directive.text.matches(text));
        document.comments_in(rest_of_line).iter().any(|comment| !is_directive(&document.text[comment.clone()]))
    }

    /// Dropping one narrow kind of error is a decision, as a comment would be.
    fn narrowed(&self, reaction: Reaction, caught: Option<Node>) -> Reaction {
        let is_general = |name: &str| self.document.pack().tests().general_errors.has(name);
        let is_narrow = caught.is_some_and(|caught| !words::of(caught.text()).any(is_general));
        if is_narrow && reaction == Reaction::Nothing { Reaction::Narrow } else { reaction }
    }

    fn add_discard(&mut self, statement: Node, call: Option<Node>) {
        let line = statement.site().first;
        let nearby = self.document.line_range(line.saturating_sub(1).max(1)).start..self.document.line_range(line).end;
        let reaction = match () {
            _ if call.is_some_and(|call| self.tables.harmless_discards.has(call.called_name())) => Reaction::Defaults,
            _ if self.document.comments_in(nearby).is_empty() => Reaction::Nothing,
            _ => Reaction::SaysWhy,
        };
        self.add_handler(statement, call.as_slice(), reaction);
    }

    fn add_handler(&mut self, whole: Node, guarded: &[Node], reaction: Reaction) -> Option<&mut Marker> {
        let code = &self.document.text[guarded.first()?.bytes().start..guarded.last()?.bytes().end];
        let level = (!self.is_source(whole)).then_some(Level::Warn);
        let is_call = |node: &Node| node.kind() == Kind::Call && !is_logging(*node);
        let calls = guarded.iter().flat_map(|it| it.descendants()).take(MAX_GUARDED_NODES).filter(is_call);
        let calls = calls.map(|call| words::hash(call.called_name())).collect();
        let statements = guarded.iter().filter(|it| reaction >= Reaction::Defaults && it.size() > 2).take(40);
        let squeezed = |code: &str| Some(words::squeeze(code)).filter(|code| code.len() > 5);
        let callee = |statement: &Node| squeezed(statement.descendants().find(is_call)?.text_of(Slot::Callee));
        let callees = statements.clone().filter_map(callee).collect();
        let through = (reaction == Reaction::Nothing).then(|| runner_of(guarded)).flatten().unwrap_or("").to_owned();
        let guarded = statements.filter_map(|statement| squeezed(statement.text())).collect();
        let marker = self.add_at("error-swallowed", String::new(), whole.site(), code, whole);
        (marker.level, marker.detail) = (level, Detail::Handler { reaction, guarded, callees, calls, through });
        Some(marker)
    }

    fn reaction(&self, handler: Node, body: Option<Node>, error: &str) -> Reaction {
        let Some(body) = body.filter(|body| !has_folds(*body)) else { return Reaction::PassesOn };
        let uses_error = |node: Node| {
            node.descendants().any(|it| matches!(it.kind(), Kind::Name | Kind::Shorthand) && it.text() == error)
        };
        let raises = |node: Node| match node.kind() {
            Kind::Throw | Kind::Propagate => true,
            Kind::Call => self.tables.raising_calls.has(node.text_of(Slot::Callee)),
            Kind::Return => self.tables.blank_discards && (uses_error(node) || gives_error(node)),
            _ => false,
        };
        // What a second attempt does about its own failure is that handler's reaction.
        let is_in_inner_handler =
            |node: Node| node.ancestors().take_while(|it| it.index > body.index).any(|it| it.kind() == Kind::Catch);
        let working = self.working(body);
        // A comment after `pass` lies outside an indented block.
        let end = if self.document.pack().syntax().indented_blocks {
            self.document.line_range(body.site().last).end
        } else {
            body.bytes().end
        };
        let start = if handler.kind() == Kind::If { body.bytes().start } else { handler.bytes().start };
        let gives_value = |it: &Node| {
            it.kind() == Kind::Return
                || body.kind() != Kind::Block && !matches!(it.text(), "()" | "undefined" | "void 0")
        };
        match () {
            _ if body.descendants().any(|node| raises(node) && !is_in_inner_handler(node)) => Reaction::Rethrows,
            _ if working.iter().any(|statement| passes_on(*statement, &uses_error)) => Reaction::PassesOn,
            _ if !working.iter().all(|statement| self.is_constant(*statement)) => Reaction::Recovers,
            _ if body.statements().into_iter().any(is_logging) || working.iter().any(gives_value) => {
                Reaction::LogsOrReturnsConstant
            }
            _ if !self.document.comments_in(start..end).is_empty() => Reaction::SaysWhy,
            _ => Reaction::Nothing,
        }
    }
}

/// The declared result of the function that holds a node.
fn result_type(node: Node<'_>) -> &str {
    node.ancestors().find(|it| it.kind() == Kind::Function).map_or("", |it| it.text_of(Slot::Type))
}

/// What the only call under a handler calls. If that is handed in, the function that it is handed to.
fn runner_of<'d>(guarded: &[Node<'d>]) -> Option<&'d str> {
    let [only] = guarded else { return None };
    let callee = only.descendants().take(3).find(|it| it.kind() == Kind::Call)?.get(Slot::Callee)?;
    let takes_it =
        |it: &Node| it.all(Slot::Parameter).any(|given| words::of(given.text()).next() == Some(callee.text()));
    let wrapper = only.ancestors().filter(|it| it.kind() == Kind::Function).find(takes_it);
    (callee.kind() == Kind::Name).then(|| wrapper.map_or(callee.text(), Node::name))
}

/// False in a function whose declared result is plainly no error.
fn may_return_error(statement: Node) -> bool {
    let result = result_type(statement).to_ascii_lowercase();
    result.is_empty() || result.contains("err") || result.contains("result")
}

/// Whether the last value that a statement returns is named as an error: `ErrClosed`, `parse_err!(…)`.
fn gives_error(statement: Node) -> bool {
    let last =
        statement.children().last().map(|it| it.children().last().filter(|_| it.kind() == Kind::List).unwrap_or(it));
    let name = last.map_or("", |value| value.text().split(['(', '{']).next().unwrap_or_default());
    words::parts(name).iter().any(|part| part.ends_with("err") || part.starts_with("error") || part == "eof")
}

/// Whether a callback's value, be it only `undefined`, is kept in place of the result.
fn gives_fallback(call: Node, callback: Node) -> bool {
    let holder = call.parent().filter(|it| it.kind() == Kind::Await).and_then(Node::parent);
    callback.get(Slot::Body).is_some_and(|body| body.kind() != Kind::Block)
        && holder.is_some_and(|it| matches!(it.kind(), Kind::Declare | Kind::Assign))
}

/// Whether a statement uses the error for more than logging.
fn passes_on(statement: Node, uses_error: &dyn Fn(Node) -> bool) -> bool {
    match statement.kind() {
        _ if is_logging(statement) => false,
        Kind::If | Kind::Block => statement
            .children()
            .filter(|child| child.slot() != Slot::Condition)
            .any(|child| passes_on(child, uses_error)),
        _ => uses_error(statement),
    }
}
