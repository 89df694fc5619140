//! Source that answers one literal input with a literal.

use super::{Detail, Scan, function_name};
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::{literal, words};

impl Scan<'_> {
    /// `if (input === 'x') return 'y'`. Whether a test holds both is for the rule to find out.
    pub(super) fn literal_answer(&mut self, node: Node) {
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
            let marker = self.add("test-special-cased", says, node);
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
