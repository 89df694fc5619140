//! Loops and tables, which are unrolled, and the cases of a `switch`.

use super::bindings::Binding;
use super::flow::Flow;
use super::runners::Declaration;
use super::walker::Walker;
use super::{Limit, Row};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template::INDEX;
use crate::facts::term::{Form, Term};
use crate::facts::words;

/// A longer table is walked once, for an unknown row.
const MAX_ROWS: usize = 20_000;

impl Walker<'_> {
    pub fn switch(&mut self, node: Node) -> Flow {
        node.all(Slot::Init).for_each(|start| _ = self.statement(start));
        let value = node.get(Slot::Value).map(|value| self.value(value));
        let holders = std::iter::once(node).chain(node.get(Slot::Body).filter(|body| body.kind() == Kind::Block));
        let cases: Vec<Node> = holders.flat_map(Node::children).filter(|case| case.kind() == Kind::Case).collect();
        if let Some(chosen) = value.as_ref().and_then(|value| self.chosen_case(value, &cases)) {
            let depth = self.run.guards.len();
            self.block(&chosen.statements());
            self.run.guards.truncate(depth);
            return Flow::Next;
        }
        let mut earlier: Vec<Term> = Vec::new();
        let is_select = node.text().starts_with("select");
        let passing: Vec<u32> =
            cases.iter().filter(|case| is_select && !self.always_fails(**case)).map(|case| case.index).collect();
        for case in cases {
            let pattern = case.get(Slot::Target).filter(|pattern| pattern.slot() != Slot::Body);
            let written = match (pattern, &value) {
                (Some(pattern), Some(value)) if node.document.pack().syntax().tail_values => {
                    self.matching(pattern, value)
                }
                (Some(_), Some(value)) => {
                    let mut options: Vec<Term> = case
                        .all(Slot::Target)
                        .map(|it| Term::operation("==", vec![value.clone(), self.value(it)]))
                        .collect();
                    if options.len() > 1 { Term::operation("||", options) } else { options.remove(0) }
                }
                (Some(communication), None) if is_select => self.received(communication),
                (Some(pattern), None) => self.value(pattern),
                (None, _) => Term::constant("true"),
            };
            let condition = match (written.truth(), earlier.as_slice()) {
                (Some(true), [only]) => only.negated(),
                (Some(true), [_, ..]) => Term::operation("||", earlier.clone()).negated(),
                _ => written,
            };
            earlier.push(condition.clone());
            if passing == [case.index] && !case.statements().is_empty() {
                // Any other way out of the wait fails the test.
                let depth = self.run.guards.len();
                self.block(&case.statements());
                self.run.guards.truncate(depth);
            } else {
                self.guarded(&condition, case, |walker| walker.block(&case.statements()));
            }
        }
        Flow::Next
    }

    /// The case that a row's cell or an argument picks, where that is known.
    fn chosen_case<'d>(&mut self, value: &Term, cases: &[Node<'d>]) -> Option<Node<'d>> {
        let is_plain = |case: &Node| {
            let is_label = |label: Node| matches!(label.kind(), Kind::Text | Kind::Number | Kind::Constant);
            !case.statements().is_empty()
                && case.all(Slot::Target).all(is_label)
                && !case.document.pack().syntax().tail_values
        };
        if !value.is_plain_literal() || value.truth().is_none() || !cases.iter().all(is_plain) {
            return None;
        }
        let is_it = |label: Term| label.id() == value.id() || value.is_nothing() && label.truth() == Some(false);
        let named = cases.iter().find(|case| case.all(Slot::Target).any(|label| is_it(self.value(label))));
        named.or_else(|| cases.iter().find(|case| case.get(Slot::Target).is_none())).copied()
    }

    /// Binds what a case of a `select` receives, and gives the channel's value.
    fn received(&mut self, communication: Node) -> Term {
        let parts: Vec<Node> = communication.children().collect();
        let [target, .., source] = parts[..] else { return self.value(communication.first().unwrap_or(communication)) };
        let value = self.value(source);
        if source.text().starts_with("<-") {
            self.bind(target, value.clone(), Binding::Declare);
        }
        value
    }

    fn always_fails(&mut self, case: Node) -> bool {
        let callees: Vec<Node> = case.statements().into_iter().filter_map(|it| it.get(Slot::Callee)).collect();
        callees.into_iter().filter(|callee| callee.size() <= 3).any(|callee| {
            let callee = self.value(callee);
            self.effects_of(&callee).contains(&Effect::Fail)
        })
    }

    pub fn repeat(&mut self, node: Node) {
        node.all(Slot::Init).for_each(|start| _ = self.statement(start));
        let header =
            node.get(Slot::Body).map_or("", |body| &node.document.text[node.bytes().start..body.bytes().start]);
        if self.run.is_test
            && words::of(header).any(|word| ["attempt", "attempts", "retry", "retries", "tries"].contains(&word))
        {
            let site = node.document.site(node.bytes().start..node.bytes().start + header.len());
            self.current_marks().limits.push(Limit { site, is_retry: true, value: Term::name("loop") });
        }
        let targets: Vec<Node> = node.all(Slot::Target).collect();
        let Some(table) = node.get(Slot::Value).map(|table| self.value(table)) else {
            let counters =
                node.all(Slot::Init).flat_map(|start| start.all(Slot::Target)).filter(|it| it.kind() == Kind::Name);
            counters.for_each(|name| {
                self.scopes.declare(name.text(), Term::local(Term::name(name.text()), Term::name("#"), 0))
            });
            let depth = self.run.guards.len();
            let condition = self.value_in(node, Slot::Condition);
            if condition.is(Form::Constant, "false") && condition.is_plain_literal() {
                self.guard(condition, node);
            }
            self.body(node.get(Slot::Body));
            self.run.left_loop = None;
            return self.run.guards.truncate(depth);
        };
        let mut is_left = false;
        self.each_row(&table, node, |walker, key, row| {
            if is_left {
                return;
            }
            let cells = match targets.len() {
                2.. => vec![key, row],
                // Go's one loop variable is the key.
                1 if walker.tables.zero_values => {
                    vec![if key.is_literal() {
                        key
                    } else if row.is(Form::Member, "*") {
                        Term::local(Term::name(targets[0].text()), key, 0)
                    } else {
                        Term::operation(INDEX, vec![row])
                    }]
                }
                _ => vec![row],
            };
            targets.iter().zip(cells).for_each(|(target, cell)| walker.bind(*target, cell, Binding::Substitute));
            let depth = walker.run.guards.len();
            walker.body(node.get(Slot::Body));
            is_left = walker.run.left_loop.take() == Some(depth);
        });
    }

    /// `DescribeTable(title, body, Entry(title, cells…), …)` declares a test for each entry.
    pub fn entries(&mut self, body: &Term, arguments: &[Term], node: Node) {
        let outer_row = self.run.row.clone();
        for (entry, written) in arguments.iter().zip(node.all(Slot::Argument)) {
            let effects = entry.inner().map_or(&[][..], |callee| self.effects_of(callee));
            let Some((title, cells)) = entry.arguments().split_first().filter(|_| effects.contains(&Effect::Case))
            else {
                continue;
            };
            let mut declaration = Declaration::new(Effect::Test);
            effects.iter().for_each(|effect| self.apply(*effect, &[], &written.site(), &mut declaration));
            self.run.row = Some(Row { value: Term::list(cells.to_vec()), site: written.site() });
            let title = format!("{} {}", arguments[0].text(), title.text());
            self.declare_one(declaration, title, Some(body.clone()), cells.to_vec(), node);
        }
        self.run.row = outer_row;
    }

    /// Calls `walk` with the key and the value of each row, or once for a table that is not in view.
    pub fn each_row(&mut self, table: &Term, node: Node, mut walk: impl FnMut(&mut Self, Term, Term)) {
        let found = self.follow(table).filter(|found| found.form() == Form::List).or_else(|| self.sliced(table));
        let table = found.as_ref().unwrap_or(table);
        let (depth, outer_row) = (self.run.guards.len(), self.run.row.clone());
        let is_listed = matches!(table.form(), Form::List | Form::Map) && !table.parts().iter().any(Term::is_spread);
        let rows = if is_listed && self.has_steps() && table.parts().len() <= MAX_ROWS { table.parts() } else { &[] };
        for row in rows {
            // A row's number changes when the table is sorted, so it is left unknown.
            let (key, value) = if row.form() == Form::Pair {
                (Term::string(row.text()), &row.parts()[0])
            } else {
                (Term::name("#"), row)
            };
            let site = self.elements.get(&value.id()).map_or(node.site(), |place| place.node().site());
            let whole =
                outer_row.as_ref().map_or(row.clone(), |outer| Term::list(vec![outer.value.clone(), row.clone()]));
            self.run.row = Some(Row { value: whole, site });
            self.scoped(Some(self.scopes.current), |walker| walk(walker, key, value.clone()));
            self.run.guards.truncate(depth);
        }
        self.run.row = outer_row;
        if rows.is_empty() {
            if table.is_plain_literal()
                && table.form() == Form::List
                && table.parts().is_empty()
                && node.text().contains("[]")
            {
                self.guard(Term::constant("false"), node);
            }
            let element = Term::local(Term::name("*"), Term::new(Form::Member, "*", vec![table.clone()]), 0);
            self.scoped(Some(self.scopes.current), |walker| walk(walker, Term::name("#"), element));
            self.run.guards.truncate(depth);
        }
    }
}
