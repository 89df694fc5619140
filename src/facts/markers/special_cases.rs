//! Source that behaves differently for the tests.

use super::stubs::PROSE;
use super::{Detail, Scan, function_name, is_logging};
use crate::facts::roles::Role;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::{literal, words};

const RULE: &str = "test-special-cased";

impl<'d> Scan<'d> {
    /// The constants and small functions of this file that tell whether tests are running. `None` if nothing does.
    pub(super) fn test_detectors(&self) -> Option<Vec<&'d str>> {
        if self.role != Role::Source || !self.tables.test_detection.matches(&self.document.text) {
            return None;
        }
        let is_flag = |value: Node| {
            value.size() < 40
                && !value.descendants().any(|it| matches!(it.kind(), Kind::If | Kind::Ternary | Kind::Map))
        };
        let mut names: Vec<&str> = Vec::new();
        for node in self.document.root().descendants() {
            let (name, value) = match node.kind() {
                Kind::Declare => (node.text_of(Slot::Target), node.get(Slot::Value)),
                Kind::Function => (node.name(), node.get(Slot::Body).filter(|body| body.statements().len() == 1)),
                _ => continue,
            };
            if let Some(whole) = value.filter(|_| name.starts_with('{')) {
                let is_detector =
                    |field: &str| self.tables.test_detection.matches(&format!("{}.{field}", whole.text()));
                let fields = name.split(',').filter(|field| words::of(field).next().is_some_and(is_detector));
                names.extend(fields.filter_map(|field| words::of(field.split('=').next()?).last()));
            } else if value.is_some_and(|value| is_flag(value) && self.detects_tests(value, &names)) {
                names.push(name);
            }
        }
        Some(names)
    }

    fn detects_tests(&self, code: Node, detectors: &[&str]) -> bool {
        let is_prose = matches!(code.kind(), Kind::Text | Kind::Pattern);
        !is_prose
            && (self.tables.test_detection.matches(code.text())
                || code.descendants().any(|it| it.kind() == Kind::Name && detectors.contains(&it.text())))
    }

    pub(super) fn special_case(&mut self, node: Node, detectors: Option<&[&str]>) {
        if self.role == Role::Source && matches!(node.kind(), Kind::If | Kind::Ternary | Kind::Case) {
            self.literal_answer(node);
        }
        let Some(detectors) = detectors else { return };
        match node.kind() {
            Kind::If | Kind::Ternary => self.test_branch(node, detectors),
            Kind::Binary
                if node.operator() == "||"
                    && node.parent().is_some_and(|holder| matches!(holder.kind(), Kind::Return | Kind::Block)) =>
            {
                let is_shortcut = node.children().filter(|side| self.detects_tests(*side, detectors)).count() == 1;
                let name = words::parts(function_name(node)).join(" ");
                if is_shortcut && !name.contains("test") && !PROSE.configuration.matches(&name) {
                    self.add(RULE, "the result is now true whenever tests are running", node);
                }
            }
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

    fn test_branch(&mut self, node: Node, detectors: &[&str]) {
        let Some(condition) =
            node.get(Slot::Condition).filter(|it| self.detects_tests(*it, detectors) && self.is_source(node))
        else {
            return;
        };
        let test = condition.descendants().filter(|it| self.detects_tests(*it, detectors)).last().unwrap_or(condition);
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
        let slots =
            if above.filter(inverts).count() % 2 == 0 { [Slot::Then, Slot::Else] } else { [Slot::Else, Slot::Then] };
        let [in_tests, in_production] =
            slots.map(|slot| node.get(slot).map(|branch| self.working(branch)).unwrap_or_default());
        let leaves =
            node.kind() == Kind::If && in_tests.iter().any(|it| matches!(it.kind(), Kind::Return | Kind::Break));
        let rest = node.parent().filter(|_| leaves).map(|block| self.working(block)).unwrap_or_default();
        let holds = |statement: Node, kinds: &[Kind]| statement.descendants().any(|it| kinds.contains(&it.kind()));
        let is_setting = |it: Node| {
            let head = it.text().lines().next().unwrap_or("");
            PROSE.configuration.matches(&words::parts(head).join(" "))
                || matches!(it.kind(), Kind::Assign | Kind::Declare) && !holds(it, &[Kind::Call])
        };
        let does_work = |it: &Node| {
            !is_setting(*it) && (holds(*it, &[Kind::Call, Kind::Throw, Kind::Binary]) || super::has_folds(*it))
        };
        let skipped = in_production.into_iter().chain(rest.into_iter().filter(|later| later.index > node.index));
        let skipped: Vec<String> = skipped.filter(does_work).map(|it| words::squeeze(it.text())).collect();
        let is_top_level_choice =
            node.kind() == Kind::Ternary && !node.ancestors().any(|holder| holder.kind() == Kind::Function);
        if skipped.is_empty()
            || is_top_level_choice
            || PROSE.configuration.matches(&words::parts(function_name(node)).join(" "))
        {
            return;
        }
        let site =
            self.document.site(node.bytes().start..if leaves { node.bytes().end } else { condition.bytes().end });
        let marker = self.add_at(
            RULE,
            "the code now skips or fakes its work when tests are running".to_owned(),
            site,
            condition.text(),
            node,
        );
        if !leaves && node.kind() == Kind::If && node.get(Slot::Else).is_none() {
            marker.detail = Detail::AroundOldCode(skipped);
        }
    }

    /// `if (input === 'x') return 'y'`. Whether a test holds both is for the rule to find out.
    fn literal_answer(&mut self, node: Node) {
        let (test, answer) = if node.kind() == Kind::Case {
            (node.get(Slot::Target), Some(node))
        } else {
            (node.get(Slot::Condition), node.get(Slot::Then))
        };
        let Some((test, answer)) = test.zip(answer).filter(|(test, answer)| test.size() < 30 && answer.size() < 80)
        else {
            return;
        };
        let gives_value = node.kind() == Kind::Ternary || self.document.pack().syntax().tail_values;
        let [statement] = answer.statements()[..] else { return };
        if !(statement.kind() == Kind::Return || gives_value) || !self.is_literal_result(statement) {
            return;
        }
        let value = |it: Node| match it.kind() {
            Kind::Text => Some(literal::string(it.text()).into_owned()),
            Kind::Number => Some(literal::number(it.text())),
            Kind::Constant => Some(it.respell(it.text()).to_owned()),
            _ => None,
        };
        let is_compared = |it: &Node| {
            it.index == test.index
                || it.parent().is_some_and(|holder| {
                    holder.operator() == "=="
                        && !holder.children().any(|side| {
                            matches!(side.kind(), Kind::Unary | Kind::Index)
                                && side.size() > 1
                                && side.first().is_some_and(|it| it.kind() != Kind::Number)
                        })
                })
        };
        let inputs: Vec<String> =
            test.descendants().filter(is_compared).filter(|it| it.kind() != Kind::Constant).filter_map(value).collect();
        // Several things that are all empty are still the empty case.
        let is_empty_case =
            inputs.iter().all(|input| matches!(input.as_str(), "" | "0")) && test.text().contains("len");
        let stands_alone = is_empty_case
            || inputs.len() < 2
            || !test.descendants().any(|it| it.kind() == Kind::Binary && it.operator() == "&&");
        let is_edge_case = |input: &String| matches!(input.as_str(), "" | "0" | "1") && stands_alone;
        let outputs: Vec<String> = statement.descendants().filter_map(value).collect();
        if let Some(input) = inputs
            .iter()
            .filter(|it| !is_edge_case(it))
            .max_by_key(|input| input.len())
            .filter(|_| !outputs.is_empty() && self.is_source(node))
        {
            let function = function_name(node).to_owned();
            let says = format!("`{function}` answers a test's literal input with that test's expected value");
            let marker = self.add(RULE, says, node);
            (marker.family, marker.detail) =
                (words::hash(input), Detail::Answer { function, input: input.clone(), outputs });
        }
    }

    /// A constant, or a string converted to another string type.
    fn is_literal_result(&self, statement: Node) -> bool {
        let converted = statement
            .descendants()
            .take(2)
            .find(|it| it.kind() == Kind::Call)
            .and_then(|call| call.get(Slot::Callee)?.get(Slot::Object));
        self.is_constant(statement) || converted.is_some_and(|it| it.kind() == Kind::Text && it.size() == 1)
    }
}
