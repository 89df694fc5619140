//! Callbacks by which a test says that it is over, so that nobody has to await it.

use super::walker::{Closure, Walker};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{CONTEXT, Form, Term};
use crate::facts::words;

const COMPLETIONS: [&str; 7] = ["done", "resolve", "reject", "next", "end", "callback", "cb"];

fn is_completion(word: &str) -> bool {
    COMPLETIONS.contains(&word) || word.ends_with("Done")
}

impl Walker<'_> {
    /// Marks the checks since `first` as ones that count only if their result is awaited.
    pub fn leave_pending(&mut self, first: usize, node: Node) {
        if self.run.test.checks.len() > first && !self.reports_end(node) && !self.moves_clock_after(node) {
            self.run.test.checks[first..].iter_mut().for_each(|check| check.is_pending = true);
        }
    }

    fn moves_clock_after(&self, timer: Node) -> bool {
        let later =
            timer.parent().into_iter().flat_map(Node::descendants).filter(|it| it.bytes().start >= timer.bytes().end);
        timer.called_name().starts_with("set") && { later }.any(|call| self.tables.clock_calls.has(call.called_name()))
    }

    /// Whether the test can end only by way of the block that a check stands in, so that no condition gets round it.
    pub fn ends_only_after(&self, check: Node) -> bool {
        let block = check.ancestors().find(|holder| matches!(holder.kind(), Kind::Block | Kind::Function));
        let last = block.and_then(|block| block.children().last()).filter(|last| last.index != check.index);
        // `done()`, or `finish(done)`
        let call = last.filter(|last| self.run.callbacks > 0 && last.kind() == Kind::Call);
        let name = call.into_iter().flat_map(Node::children).map(Node::text).find(|name| is_completion(name));
        name.zip(self.stack.first()).is_some_and(|(name, test)| words::find(name, test.node().text()).count() == 2)
    }

    /// A chain that ends in the test's `done` callback needs no `await`.
    pub fn settle_chain(&mut self, arguments: &[Term], first_check: usize, node: Node) {
        if self.run.test.checks[first_check..].iter().any(|check| check.is_pending)
            && (arguments.iter().any(|argument| argument.is(Form::Name, CONTEXT))
                || node.all(Slot::Argument).any(|argument| self.reports_end(argument)))
        {
            self.run.test.checks[first_check..].iter_mut().for_each(|check| check.is_pending = false);
        }
    }

    /// Whether code names such a callback, or calls a function that the test got from elsewhere with nothing else to say.
    fn reports_end(&self, code: Node) -> bool {
        let is_signal = |call: Node| {
            let held = call.get(Slot::Callee).and_then(|callee| self.scopes.get(callee.text()));
            held.is_some_and(|held| match self.closure(held) {
                Some(Closure::Function { place, .. }) => words::of(place.node().text()).any(is_completion),
                _ => {
                    held.written().is_some()
                        && call.get(Slot::Argument).is_none()
                        && call
                            .parent()
                            .and_then(|block| block.children().last())
                            .is_some_and(|last| last.index == call.index)
                }
            })
        };
        words::of(code.text()).any(is_completion)
            || code.descendants().filter(|it| it.kind() == Kind::Call).any(is_signal)
    }

    /// Whether a call such as `reject(error)` hands an error to whoever waits for the test.
    pub fn reports_failure(callee: &Term, arguments: &[Term]) -> bool {
        !arguments.is_empty() && callee.written().is_some_and(|name| ["done", "reject"].contains(&name.text()))
    }

    /// Whether the test's `done` is called only within `part`, so that it times out unless that part gets through.
    pub fn ends_only_in(&self, part: Node) -> bool {
        let Some(function) = self.stack.first().map(|place| place.node()) else { return false };
        let Some(name) = function.get(Slot::Parameter).map(Self::parameter_name).filter(|name| is_completion(name))
        else {
            return false;
        };
        let uses = |node: Node| words::find(name, node.text()).count();
        let is_last = part.children().last().is_some_and(|last| uses(last) > 0);
        is_last && uses(function) == uses(part) + 1
    }
}
