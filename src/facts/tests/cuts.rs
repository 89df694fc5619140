//! Slices and selections, worked out where they take rows from a table that is in view.

use super::walker::Walker;
use crate::facts::claim::SLICE;
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::term::{ARGUMENT, Form, Term};

impl Walker<'_> {
    /// `value[1:3]` or `value[..2]`, where the bounds are plain numbers.
    pub fn slice(&mut self, node: Node) -> Option<Term> {
        let owner = node.first().filter(|owner| owner.bytes().start == node.bytes().start)?;
        let bounds = node.text().get(owner.text().len()..)?.strip_prefix('[')?.strip_suffix(']')?;
        let (from, to) = bounds.split_once(':').or_else(|| bounds.split_once(".."))?;
        let bound = |text: &str, or: f64| if text.is_empty() { Some(or) } else { text.parse().ok() };
        let bounds = [bound(from, 0.0)?, bound(to, f64::INFINITY)?].map(Term::of_number);
        let owner = self.value(owner);
        let is_whole = from.is_empty() && to.is_empty();
        Some(if is_whole { owner } else { Term::operation(SLICE, [&[owner], &bounds[..]].concat()) })
    }

    /// `[x for x in values if condition]`, which only leaves some values out, or `[x.field for x in values]`.
    pub fn selection(&mut self, node: Node) -> Option<Term> {
        let source = node.children().nth(1).filter(|it| it.text().starts_with("for "))?;
        let (result, element, values) = (node.first()?, source.first()?, source.children().last()?);
        match node.children().skip(2).collect::<Vec<_>>()[..] {
            [condition] if condition.text().starts_with("if ") && result.text() == element.text() => {
                Some(Term::operation("if", vec![self.value(values), self.value(condition)]))
            }
            [] if matches!(result.kind(), Kind::Member | Kind::Index) && node.text().starts_with('[') => {
                let read = self.scoped(Some(self.scopes.current), |walker| {
                    walker.scopes.declare(element.text(), Term::operation(ARGUMENT, vec![Term::of_number(0.0)]));
                    walker.value(result)
                });
                Some(Term::call(self.value(values).member("map"), &[Term::operation("fn", vec![read])]))
            }
            _ => None,
        }
    }

    /// The rows that a slice of a listed table keeps.
    pub fn sliced(&self, table: &Term) -> Option<Term> {
        let (whole, bounds, effects) = match table.parts() {
            [whole, bounds @ ..] if table.is_operation(SLICE) => (whole, bounds, &[Effect::Slice][..]),
            [method, bounds @ ..] if table.form() == Form::Call => (method.inner()?, bounds, self.effects_of(method)),
            _ => return None,
        };
        let rows = listed(whole)?;
        let place = |bound: &Term| {
            let (number, length) = (bound.as_number()?, rows.len() as f64);
            Some(if number < 0.0 { number + length } else { number }.clamp(0.0, length) as usize)
        };
        let (from, to) = match (effects, bounds) {
            ([Effect::Slice], [from]) => (place(from)?, rows.len()),
            ([Effect::Slice], [from, to]) => (place(from)?, place(to)?),
            ([Effect::Take], [count]) => (0, place(count)?),
            _ => return None,
        };
        Some(Term::list(rows.get(from..to)?.to_vec()))
    }

    /// The rows that a condition keeps, if each row decides it and the result is looped over.
    pub fn selected(&mut self, table: &Term, condition: &Term, call: Node) -> Option<Term> {
        let holder = call.parent()?;
        let is_table = match holder.kind() {
            Kind::Loop => true,
            Kind::Member => self.tables.methods.of(holder.text_of(Slot::Property)).contains(&Effect::Iterate),
            Kind::Call => self.tables.modifiers.of(holder.called_name()).contains(&Effect::Each),
            _ => false,
        };
        let mut kept: Vec<Term> = Vec::new();
        for row in listed(table).filter(|_| is_table && self.has_steps())? {
            let answer = self.enter(condition, std::slice::from_ref(row)).filter(Term::is_literal)?;
            kept.extend(answer.truth()?.then(|| row.clone()));
        }
        Some(Term::list(kept))
    }
}

fn listed(table: &Term) -> Option<&[Term]> {
    let rows = table.parts();
    (table.form() == Form::List && !rows.is_empty() && !rows.iter().any(Term::is_spread)).then_some(rows)
}
