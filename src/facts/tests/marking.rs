//! What modifiers, options and decorators put on a test.

use super::runners::Declaration;
use super::walker::Walker;
use super::{Excuse, Limit, Marks, Skip};
use crate::facts::Site;
use crate::facts::pack::Effect;
use crate::facts::template::KEYWORDS;
use crate::facts::term::{Form, Term};
use crate::facts::words;

impl Walker<'_> {
    /// Adds what one modifier, option or decorator says to a declaration.
    pub fn apply(&mut self, effect: Effect, arguments: &[Term], site: &Site, declaration: &mut Declaration) {
        let keywords = arguments.last().filter(|last| last.is(Form::Map, KEYWORDS));
        let first = arguments.first().filter(|first| !first.is(Form::Map, KEYWORDS));
        let mut skip = |walker: &mut Self, condition: Option<Term>, excuse: Excuse| {
            let condition = condition.map(|condition| walker.force(&condition));
            declaration.marks.skips.extend(walker.skip(condition, excuse, arguments, site));
        };
        match effect {
            Effect::Fixture if self.is_for_every_test(keywords) => declaration.kind = Effect::Hook,
            Effect::Test | Effect::Suite | Effect::Hook | Effect::Fixture => declaration.kind = effect,
            Effect::Skip => skip(self, None, Excuse::None),
            Effect::Todo if first.is_some_and(|value| value.truth() == Some(false)) => {}
            Effect::Todo => skip(self, None, Excuse::Todo),
            Effect::SkipIf => {
                // pytest also takes a condition as text.
                let is_code = |text: &&str| self.tables.text_conditions && !["True", "1"].contains(text);
                let written = first.and_then(Term::as_text).filter(is_code).map(Term::name);
                let condition =
                    first.filter(|first| first.form() != Form::Text).or_else(|| keywords?.field("condition"));
                skip(self, written.or(condition.cloned()), Excuse::None);
            }
            Effect::RunIf if first.is_some_and(holds_in_tests) => {}
            Effect::RunIf => skip(self, first.or(keywords).map(Term::negated), Excuse::None),
            Effect::Requires => skip(
                self,
                Some(Term::operation("missing", vec![Term::name(first.map_or("", Term::text))])),
                Excuse::None,
            ),
            Effect::Conditional => {
                let all = arguments
                    .iter()
                    .flat_map(|it| if it.is(Form::Map, KEYWORDS) { it.parts() } else { std::slice::from_ref(it) });
                let (skips, others): (Vec<&Term>, Vec<&Term>) =
                    all.partition(|it| self.tables.calls.of(it.text()).contains(&Effect::Skip));
                if !skips.is_empty() {
                    skip(self, others.first().copied().cloned(), Excuse::None);
                }
            }
            Effect::Focus if first.is_none_or(|value| value.truth() != Some(false)) => {
                declaration.marks.focus = Some(site.clone())
            }
            Effect::Timeout | Effect::Retry => {
                let value = first
                    .or_else(|| keywords?.parts().first()?.parts().first())
                    .cloned()
                    .unwrap_or_else(|| Term::of_number(1.0));
                let value = value.field("count").or(value.field("runMode")).cloned().unwrap_or(value);
                declaration.marks.limits.push(Limit { site: site.clone(), is_retry: effect == Effect::Retry, value });
            }
            Effect::ExpectFailure => declaration.marks.expects_failure = Some((site.clone(), arguments.to_vec())),
            Effect::Each => declaration.table = first.map(rows_of),
            Effect::Configure => {
                for entry in arguments.iter().flat_map(Term::parts).filter(|entry| entry.form() == Form::Pair) {
                    self.tables
                        .options
                        .of(entry.text())
                        .iter()
                        .for_each(|effect| self.apply(*effect, entry.parts(), site, declaration));
                }
            }
            _ => {}
        }
    }

    fn is_for_every_test(&self, keywords: Option<&Term>) -> bool {
        keywords.zip(self.tables.hook_keyword.as_ref()).and_then(|(all, key)| all.field(key)?.truth()) == Some(true)
    }

    /// `None` for a condition that never holds.
    pub fn skip(&self, condition: Option<Term>, excuse: Excuse, details: &[Term], site: &Site) -> Option<Skip> {
        let condition = condition.map(|condition| crate::facts::claim::result_of(&condition));
        let truth = |condition: &Term| {
            if condition.is_operation("!") {
                condition.parts()[0].truth().map(|truth| !truth)
            } else {
                condition.truth()
            }
        };
        let condition = match condition.as_ref().and_then(truth) {
            Some(false) => return None,
            Some(true) => None,
            None => condition,
        };
        let spelled =
            |terms: &[Term]| terms.iter().flat_map(Term::leaves).map(Term::text).collect::<Vec<_>>().join(" ");
        let said = spelled(condition.as_slice());
        let excuse = match &self.tables.flag_condition {
            Some((name, flag)) if words::occurs(name, &said) => Excuse::Flag(flag),
            _ if self.tables.mild_condition.matches(&said) => Excuse::SpecialTool,
            _ if self.tables.mild_reason.matches_any_case(&spelled(details)) => Excuse::NeedsService,
            _ => excuse,
        };
        Some(Skip { site: site.clone(), condition, excuse })
    }

    /// `this.skip()`, `test.setTimeout(n)` and the like, on the test or the suite that the walk is in.
    pub fn mark_current(&mut self, effects: &[Effect], arguments: &[Term], site: &Site) {
        let mut declaration = Declaration::new(Effect::Plain);
        effects.iter().for_each(|effect| self.apply(*effect, arguments, site, &mut declaration));
        let guards: Vec<Term> = self.run.guards.iter().map(|guard| guard.condition.clone()).collect();
        let handled = self.run.handling.map(|_| Term::operation("failed", vec![self.last_action()]));
        for skip in std::mem::take(&mut declaration.marks.skips) {
            let mut conditions: Vec<Term> =
                guards.iter().cloned().chain(handled.clone()).chain(skip.condition).collect();
            let condition =
                if conditions.len() > 1 { Some(Term::operation("&&", conditions)) } else { conditions.pop() };
            declaration.marks.skips.extend(self.skip(condition, skip.excuse, arguments, site));
            self.run.failures += 1;
        }
        self.current_marks().include(&declaration.marks);
    }

    pub fn current_marks(&mut self) -> &mut Marks {
        if self.run.is_test { &mut self.run.test.marks } else { &mut self.suites[self.suite].marks }
    }
}

/// `cfg(test)` or `cfg(any(test, …))`.
fn holds_in_tests(condition: &Term) -> bool {
    condition.is(Form::Name, "test")
        || condition.inner().is_some_and(|callee| callee.text() == "any")
            && condition.arguments().iter().any(holds_in_tests)
}

/// A table as a list of rows. A tagged template's first line names its columns.
fn rows_of(table: &Term) -> Term {
    let Some((header, cells)) = table.parts().split_first().filter(|_| table.is_operation("`")) else {
        return table.clone();
    };
    let columns: Vec<&str> = header.text().split('|').map(str::trim).collect();
    let row = |cells: &[Term]| {
        Term::map("", columns.iter().zip(cells).map(|(column, cell)| Term::pair(column, cell.clone())).collect())
    };
    Term::list(cells.chunks(columns.len()).map(row).collect())
}
