//! Operators, worked out where their operands are known.

use super::formats::percents_filled;
use super::walker::Walker;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{Form, Term};

impl Walker<'_> {
    pub fn unary(&mut self, node: Node) -> Term {
        let operand = node.first().map_or_else(|| Term::name(""), |operand| self.value(operand));
        match (node.operator(), operand.as_number()) {
            ("!", _) if node.text().starts_with("!!") => Term::call(Term::name("Boolean"), &[operand.negated()]),
            ("!", _) => operand.negated(),
            ("-", Some(number)) => Term::of_number(0.0 - number),
            ("&" | "*", _) => operand,
            ("delete", _) if operand.form() == Form::Member => {
                self.note_field_edit(&operand.parts()[0], operand.text(), None);
                Term::operation("delete", vec![operand])
            }
            ("void", Some(_)) => Term::constant("undefined"),
            (operator, _) => Term::operation(operator, vec![operand]),
        }
    }

    pub fn binary(&mut self, node: Node) -> Term {
        let operator = node.operator();
        let (guards, mut operands): (usize, Vec<Term>) = (self.run.guards.len(), Vec::new());
        for child in node.children() {
            match (operator, operands.last()) {
                ("&&", Some(left)) => self.guard(left.clone(), node),
                ("||", Some(left)) => self.guard(left.negated(), node),
                _ => {}
            }
            let value = self.value(child);
            operands.push(self.force(&value));
        }
        self.run.guards.truncate(guards);
        if operands.len() > 2 && operator.starts_with(['<', '>', '=']) {
            // `a < b <= c`
            let between = |(left, right): (Node, Node)| {
                node.respell(
                    node.document.text[left.bytes().end..right.bytes().start].trim_matches([' ', '\n', '(', ')']),
                )
            };
            let operators = node.children().zip(node.children().skip(1)).map(between);
            return Term::operation(
                "&&",
                operators.zip(operands.windows(2)).map(|(it, pair)| Term::operation(it, pair.to_vec())).collect(),
            );
        }
        if let ("==" | "!=", [cell, nothing]) = (operator, operands.as_slice())
            && (nothing.is_nothing() || nothing.as_text() == Some("") && is_never_empty(cell))
            && nothing.is_plain_literal()
            && node.ancestors().find(|holder| holder.kind() != Kind::Binary).is_some_and(|it| it.kind() == Kind::If)
            && node.first().is_some_and(|written| written.kind() != Kind::Call)
            && self.is_filled_cell(cell)
        {
            return Term::constant(if operator == "!=" { "true" } else { "false" });
        }
        let is_condition = node.slot() == Slot::Condition;
        computed(operator, operands.into_iter().map(|it| if is_condition { counted(it) } else { it }).collect())
    }

    /// Whether a value is a cell of the current row in which something is written.
    fn is_filled_cell(&self, value: &Term) -> bool {
        let row = self.run.row.as_ref().or(self.run.test.row.as_ref());
        let holds_it = |cell: &Term| if cell.form() == Form::Pair { &cell.parts()[0] } else { cell }.id() == value.id();
        value.written().is_none()
            && !value.is_nothing()
            && row.is_some_and(|row| row.value.parts().iter().any(holds_it))
    }

    pub fn ternary(&mut self, node: Node) -> Term {
        let condition = self.value_in(node, Slot::Condition);
        if let Some(truth) = condition.truth().filter(|_| condition.is_plain_literal()) {
            return self.value_in(node, if truth { Slot::Then } else { Slot::Else });
        }
        let mut branch = |slot: Slot, holds: Term| {
            let guards = self.run.guards.len();
            self.guard(holds, node);
            let value = self.value_in(node, slot);
            self.run.guards.truncate(guards);
            value
        };
        let (then, otherwise) = (branch(Slot::Then, condition.clone()), branch(Slot::Else, condition.negated()));
        Term::operation("?:", vec![condition, then, otherwise])
    }
}

/// Strings and values written one after another.
pub fn joined(parts: Vec<Term>) -> Term {
    let is_printable = |part: &Term| matches!(part.form(), Form::Text | Form::Number);
    if parts.iter().all(is_printable) {
        return Term::string(&parts.iter().map(Term::text).collect::<String>());
    }
    Term::operation("+", parts.into_iter().filter(|part| !part.is(Form::Text, "")).collect())
}

/// Whether a text is put together from parts, of which one is plainly there.
fn is_never_empty(text: &Term) -> bool {
    (text.form() == Form::List || text.is_operation("+")) && text.parts().iter().any(|part| part.truth() == Some(true))
}

/// The length of a list that a row or an argument spells out.
fn counted(term: Term) -> Term {
    match term.inner().filter(|list| term.is(Form::Member, "length") && list.written().is_none()) {
        Some(list) if list.form() == Form::List && !list.parts().iter().any(Term::is_spread) => {
            Term::of_number(list.parts().len() as f64)
        }
        Some(text) if text.form() == Form::Text => Term::of_number(text.text().len() as f64),
        Some(list) if list.is_nothing() => Term::of_number(0.0),
        _ => term,
    }
}

/// An operation, worked out where its operands are literals.
fn computed(operator: &str, operands: Vec<Term>) -> Term {
    let [left, right] = operands.as_slice() else { return Term::operation(operator, operands) };
    let plain_truth = |term: &Term| term.truth().filter(|_| term.is_plain_literal());
    let are_plain = plain_truth(left).is_some() && plain_truth(right).is_some();
    match (operator, left.as_number().zip(right.as_number())) {
        ("+", Some((a, b))) => Term::of_number(a + b),
        ("-", Some((a, b))) => Term::of_number(a - b),
        ("*", Some((a, b))) => Term::of_number(a * b),
        ("/", Some((a, b))) => Term::of_number(a / b),
        ("**", Some((a, b))) => Term::of_number(a.powf(b)),
        (">", Some((a, b))) if are_plain => Term::constant(if a > b { "true" } else { "false" }),
        ("%", None)
            if let Some(text) = left.as_text().and_then(|format| {
                percents_filled(
                    format,
                    if right.form() == Form::List { right.parts() } else { std::slice::from_ref(right) },
                )
            }) =>
        {
            text
        }
        ("+", None) if left.form() == Form::Text && right.form() == Form::Text && left.text().len() < 1 << 16 => {
            joined(operands)
        }
        ("==" | "!=", _) if are_plain => {
            // A field that a row leaves out has its type's empty value.
            let is_empty = |term: &Term, other: &Term| term.is_nothing() && other.truth() == Some(false);
            let equal = left.id() == right.id() || is_empty(left, right) || is_empty(right, left);
            Term::constant(if equal == (operator == "==") { "true" } else { "false" })
        }
        ("&&" | "||", _) if let Some(truth) = plain_truth(left) => {
            if truth == (operator == "&&") {
                right.clone()
            } else {
                left.clone()
            }
        }
        ("&&" | "||", _) if right.form() == Form::Constant && plain_truth(right) == Some(operator == "&&") => {
            left.clone()
        }
        ("&&", _) if plain_truth(right) == Some(false) => right.clone(),
        _ => Term::operation(operator, operands),
    }
}
