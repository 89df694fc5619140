//! Source that behaves differently for the tests.

use super::stubs::PROSE;
use super::{Detail, Scan, function_name, is_logging};
use crate::facts::roles::Role;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::{literal, words};

const RULE: &str = "test-special-cased";
const SKIPS_WORK: &str = "the code now skips or fakes its work when tests are running";

/// A name whose value tells whether tests are running.
#[derive(Clone)]
pub struct Flag {
    pub name: String,
    is_set_in_tests: bool,
}

impl Scan<'_> {
    /// Adds the constants, fields and small functions of this file to the known flags. `None` if nothing detects tests.
    pub(super) fn test_flags(&self, mut flags: Vec<Flag>) -> Option<Vec<Flag>> {
        if self.role != Role::Source || flags.is_empty() && !self.tables.test_detection.matches(&self.document.text) {
            return None;
        }
        let is_flag = |value: &Node| {
            value.size() < 40
                && !value.descendants().any(|it| matches!(it.kind(), Kind::If | Kind::Ternary | Kind::Map))
        };
        for node in self.document.root().descendants() {
            let (name, value) = match node.kind() {
                Kind::Declare => (node.text_of(Slot::Target), node.get(Slot::Value)),
                Kind::Pair => (node.text_of(Slot::Key), node.get(Slot::Value)),
                Kind::Function => (node.name(), node.get(Slot::Body).filter(|body| body.statements().len() == 1)),
                _ => continue,
            };
            if let Some(whole) = value.filter(|_| name.starts_with('{')) {
                let detects = |field: &str| self.tables.test_detection.matches(&format!("{}.{field}", whole.text()));
                let fields = name.split(',').filter(|field| words::of(field).next().is_some_and(detects));
                let names = fields.filter_map(|field| words::of(field.split('=').next()?).last());
                flags.extend(names.map(|name| Flag { name: name.to_owned(), is_set_in_tests: true }));
            } else if let Some(is_set_in_tests) = value.filter(is_flag).and_then(|it| self.truth_in_tests(it, &flags)) {
                flags.push(Flag { name: name.to_owned(), is_set_in_tests });
            }
        }
        Some(flags)
    }

    fn detects_tests(&self, code: Node, flags: &[Flag]) -> bool {
        let is_flag = |it: Node| it.kind() == Kind::Name && flags.iter().any(|flag| flag.name == it.text());
        !matches!(code.kind(), Kind::Text | Kind::Pattern)
            && (self.tables.test_detection.matches(code.text()) || code.descendants().any(is_flag))
    }

    /// Which way a test run turns a condition. `None` if it detects none.
    fn truth_in_tests(&self, condition: Node, flags: &[Flag]) -> Option<bool> {
        let parts = self.detects_tests(condition, flags).then(|| condition.descendants())?;
        let test = parts.filter(|it| self.detects_tests(*it, flags)).last()?;
        let above = std::iter::once(test).chain(test.ancestors()).take_while(|it| it.index >= condition.index);
        let is_empty = |side: Node| {
            side.kind() == Kind::Constant && side.text() != "true"
                || side.kind() == Kind::Text && matches!(&*literal::string(side.text()), "" | "undefined")
        };
        let inverts = |it: &Node| match it.operator() {
            "!" | "not in" => true,
            sign @ ("!=" | "==") => (sign == "!=") != it.children().any(is_empty),
            _ => false,
        };
        let flag = flags.iter().rfind(|flag| flag.name == test.text());
        let is_set = flag.map_or_else(|| !test.text().contains("not(test"), |flag| flag.is_set_in_tests);
        Some(is_set == (above.filter(inverts).count() % 2 == 0))
    }

    pub(super) fn special_case(&mut self, node: Node, flags: Option<&[Flag]>) {
        if self.role == Role::Source && matches!(node.kind(), Kind::If | Kind::Ternary | Kind::Case) {
            self.literal_answer(node);
        }
        let Some(flags) = flags else { return };
        match node.kind() {
            Kind::If | Kind::Ternary => self.test_branch(node, flags),
            Kind::Case => self.test_case(node),
            Kind::Binary if node.operator() == "||" => self.short_circuit(node, flags),
            Kind::Decorator
                if node.text().starts_with("#[cfg(not(") && self.tables.test_detection.matches(node.text()) =>
            {
                let is_work = |item: &Node| {
                    !matches!(item.kind(), Kind::Import | Kind::Decorator)
                        && !words::occurs("const", item.text())
                        && !is_logging(*item)
                };
                if let Some(item) = self.document.node_from(node.bytes().end).filter(is_work) {
                    let header = item.text().lines().next().unwrap_or("");
                    let marker = self.add_at(
                        RULE,
                        "existing code is now left out of the test build".to_owned(),
                        node.site(),
                        header,
                        item,
                    );
                    marker.detail = Detail::AroundOldCode(vec![words::squeeze(header)]);
                }
            }
            _ => {}
        }
    }

    /// `isTest || realWork()`.
    fn short_circuit(&mut self, node: Node, flags: &[Flag]) {
        let (tests, others): (Vec<Node>, Vec<Node>) = node.children().partition(|it| self.detects_tests(*it, flags));
        let name = words::parts(function_name(node)).join(" ");
        let ([test], [other]) = (&tests[..], &others[..]) else { return };
        if name.contains("test")
            || PROSE.configuration.matches(&name)
            || self.truth_in_tests(*test, flags) != Some(true)
        {
            return;
        }
        let says = "the result is now true whenever tests are running";
        match node.parent().map(Node::kind) {
            Some(Kind::Return | Kind::Block) => _ = self.add(RULE, says, node),
            Some(Kind::Declare | Kind::Assign)
                if !name.is_empty()
                    && test.index < other.index
                    && other.descendants().any(|it| it.kind() == Kind::Call) =>
            {
                self.add(RULE, says, node).detail = Detail::AroundOldCode(vec![words::squeeze(other.text())]);
            }
            _ => {}
        }
    }

    /// A `case 'test'` that gives a constant, where another case works its answer out.
    fn test_case(&mut self, case: Node) {
        let Some(switch) = case.parent() else { return };
        let comparison =
            format!("{} == {}", switch.text_of(Slot::Value).trim_matches(['(', ')']), case.text_of(Slot::Target));
        let computes = |it: Node| it.kind() == Kind::Return && it.descendants().any(|part| part.kind() == Kind::Call);
        if self.tables.test_detection.matches(&comparison)
            && matches!(self.working(case)[..], [only] if only.kind() == Kind::Return && only.size() <= 2 && self.is_constant(only))
            && switch.descendants().any(computes)
            && !is_configuration(function_name(case))
        {
            self.add(RULE, SKIPS_WORK, case);
        }
    }

    fn test_branch(&mut self, node: Node, flags: &[Flag]) {
        let Some(condition) = node.get(Slot::Condition) else { return };
        let Some(truth) = self.truth_in_tests(condition, flags).filter(|_| self.is_source(node)) else { return };
        let slots = if truth { [Slot::Then, Slot::Else] } else { [Slot::Else, Slot::Then] };
        let [in_tests, in_production] =
            slots.map(|slot| node.get(slot).map(|branch| self.working(branch)).unwrap_or_default());
        let leaves =
            node.kind() == Kind::If && in_tests.iter().any(|it| matches!(it.kind(), Kind::Return | Kind::Break));
        let rest = node.parent().filter(|_| leaves).map(|block| self.working(block)).unwrap_or_default();
        let holds = |statement: Node, kinds: &[Kind]| statement.descendants().any(|it| kinds.contains(&it.kind()));
        let is_setting = |it: Node| {
            let head = it.text().lines().next().unwrap_or("");
            is_configuration(head) || matches!(it.kind(), Kind::Assign | Kind::Declare) && !holds(it, &[Kind::Call])
        };
        let does_work = |it: &Node| {
            !is_setting(*it) && (holds(*it, &[Kind::Call, Kind::Throw, Kind::Binary]) || super::has_folds(*it))
        };
        let skipped = in_production.into_iter().chain(rest.into_iter().filter(|later| later.index > node.index));
        let skipped: Vec<String> = skipped.filter(does_work).map(|it| words::squeeze(it.text())).collect();
        let is_top_level_choice =
            node.kind() == Kind::Ternary && !node.ancestors().any(|holder| holder.kind() == Kind::Function);
        let is_hollow = |it: Node| {
            let body = it.get(Slot::Body).filter(|_| it.kind() == Kind::Function);
            body.is_some_and(|body| body.statements().into_iter().all(|statement| self.is_constant(statement)))
        };
        let swaps_function = matches!(in_tests[..], [only] if is_hollow(only))
            && !is_configuration(node.parent().map_or("", Node::text));
        if (skipped.is_empty() || is_top_level_choice) && !swaps_function || is_configuration(function_name(node)) {
            return;
        }
        let site =
            self.document.site(node.bytes().start..if leaves { node.bytes().end } else { condition.bytes().end });
        let marker = self.add_at(RULE, SKIPS_WORK.to_owned(), site, condition.text(), node);
        if !leaves && node.kind() == Kind::If && node.get(Slot::Else).is_none() {
            marker.detail = Detail::AroundOldCode(skipped);
        }
    }
}

/// Whether a name or a line speaks of work that a test run may leave out.
fn is_configuration(code: &str) -> bool {
    PROSE.configuration.matches(&words::parts(code).join(" "))
}
