//! Checks that read as they did, in a test that now sees to their outcome itself.

mod leniency;

use rustc_hash::FxHashSet;

use crate::facts::claim::{Atom, Relation, View};
use crate::facts::pack::Effect;
use crate::facts::term::{Form, THROWN, Term};
use crate::facts::tests::{Check, Test, TestKind};
use crate::finding::{Finding, Level};
use crate::pairing::checks::{Change, Loss};
use crate::pairing::tests::TestPair;
use crate::rules::{Context, grouped, naming, titles};
use leniency::{is_more_lenient, is_turned_round, wants_it};

/// Only so many of the steps before a check are looked at, and so many of its atoms.
const MAX_STEPS: usize = 4;
const MAX_ATOMS: usize = 32;

const STAGED: (&str, &str) = ("assertion-neutralized", "{} now puts in place the value that it then checks");
const DETACHED: (&str, &str) = ("assertion-neutralized", "a check of {} no longer involves the code under test");
const LENIENT: (&str, &str) = ("assertion-weakened", "a check of {} now passes for more values");

pub fn judge(context: &Context, pairs: &[TestPair]) -> Vec<Finding> {
    let mut rigged = Vec::new();
    for pair in pairs {
        let Some((before, after)) = pair.before.zip(pair.after) else { continue };
        // With as many checks as before, their order tells which is which.
        if before.kind != TestKind::Test
            || before.digest == after.digest
            || stated(before).count() != stated(after).count()
        {
            continue;
        }
        let is_lost = |loss: &&Loss| loss.change > Change::Input;
        let lost: FxHashSet<*const Check> = pair.losses.iter().filter(is_lost).map(|it| it.before as _).collect();
        let edit = Edit::new(before, after);
        for (old, new) in stated(before).zip(stated(after)) {
            if is_turned_round(old, new) {
                rigged.push((&new.site, (LENIENT, before, old, new)));
            } else if is_same_question(old, new) && !lost.contains(&(old as _)) {
                rigged.extend(edit.verdict(old, new).map(|verdict| (&new.site, (verdict, before, old, new))));
            }
        }
    }
    let finding = |group: Vec<((&'static str, &str), &Test, &Check, &Check)>| {
        let ((rule, says), test, old, new) = group[0];
        let tests = titles(group.iter().map(|it| it.1));
        // Beside a change to the code, the step or the option may be what the new behaviour calls for.
        let level = if context.edits.could_explain(test) { Level::Warn } else { Level::Block };
        let finding = Finding::new(rule, &new.site.path, says.replace("{}", &naming(&tests)));
        context.showing(finding.level(level).tests(tests), Some(&old.site), Some(&new.site))
    };
    grouped(rigged).into_iter().map(finding).collect()
}

fn stated(test: &Test) -> impl Iterator<Item = &Check> {
    test.checks.iter().filter(|check| !check.is_implicit)
}

fn is_same_question(old: &Check, new: &Check) -> bool {
    let kind = |check: &Check| check.claims.first().map(|claim| (claim.relation, claim.negated));
    old.is_live() && new.is_live() && !old.is_error_check && kind(old) == kind(new)
}

struct Edit<'f> {
    before: &'f Test,
    after: &'f Test,
    old_steps: FxHashSet<u64>,
    /// Whether the test still does all that it did.
    only_adds: bool,
}

impl<'f> Edit<'f> {
    fn new(before: &'f Test, after: &'f Test) -> Self {
        let [old_steps, new_steps]: [FxHashSet<u64>; 2] =
            [before, after].map(|test| test.actions.iter().map(|action| action.term.id()).collect());
        Self { before, after, only_adds: old_steps.is_subset(&new_steps), old_steps }
    }

    fn verdict(&self, old: &Check, new: &Check) -> Option<(&'static str, &'static str)> {
        let expected = |check: &Check| check.claims.first().map(|claim| claim.expected.value().id());
        match () {
            _ if is_more_lenient(old, new) => Some(LENIENT),
            _ if expected(old) != expected(new) => None,
            _ if is_blurred_earlier(old, new) || self.only_adds && self.is_reordered(new) => Some(LENIENT),
            _ if self.only_adds && (self.is_overwritten(old, new) || self.is_supplied(new)) => Some(STAGED),
            _ => self.is_detached(old, new).then_some(DETACHED),
        }
    }

    /// The local still gets the result, and is then given a literal or is stepped.
    fn is_overwritten(&self, old: &Check, new: &Check) -> bool {
        let (Some(was), Some(is)) = (old.claims.first(), new.claims.first()) else { return false };
        old.spelling == new.spelling
            && was.subject.form() == Form::Call
            && is.subject.written().is_some_and(|name| is.subject.is(Form::Name, name.text()))
            && self.after.bound.contains(&was.subject.value().id())
    }

    /// The new steps between the last of the old ones and a check.
    fn last_added(&self, check: &Check) -> impl Iterator<Item = &'f Term> {
        let steps = self.after.actions_before(check).map(|action| &action.term);
        steps.take_while(|step| !self.old_steps.contains(&step.id())).take(MAX_STEPS)
    }

    /// A new step sorts a list within the result, whose order the check states.
    fn is_reordered(&self, check: &Check) -> bool {
        let sorts = |method: &&Term| check.tables.methods.of(method.text()).contains(&Effect::Sort);
        self.last_added(check).filter_map(|step| step.inner().filter(sorts)?.inner()).any(|list| {
            let is_on_element = |atom: &Atom| {
                list.chain().skip(1).any(|it| it.id() == atom.root.id())
                    && atom.path.windows(2).any(|pair| pair[0] == list.text() && pair[1] == "1")
            };
            check.atoms().iter().take(MAX_ATOMS).any(is_on_element)
        })
    }

    /// A new step writes a value that the check looks for.
    fn is_supplied(&self, check: &Check) -> bool {
        self.last_added(check).filter_map(|step| Some((step, written_by(step, check)?))).any(|(step, values)| {
            let holds = |term: &Term, sought: &Term| {
                term.leaves().any(|leaf| {
                    leaf.value().id() == sought.value().id()
                        || leaf
                            .as_text()
                            .zip(sought.as_text())
                            .is_some_and(|(all, it)| it.len() > 1 && all.contains(it))
                })
            };
            let was_input = |sought: &Term| {
                let mut old_steps = self.before.actions.iter().take(MAX_ATOMS);
                step.is_operation("throw") && old_steps.any(|action| holds(&action.term, sought))
            };
            sought_by(check).any(|sought| values.iter().any(|value| holds(value, sought)) && !was_input(sought))
        })
    }

    /// The value came from an import, and is now worked out from literals in a test that uses none.
    fn is_detached(&self, old: &Check, new: &Check) -> bool {
        let (Some(was), Some(is)) = (old.claims.first(), new.claims.first()) else { return false };
        let imports = |term: &Term| term.leaves().any(|leaf| leaf.form() == Form::Import);
        was.subject.form() == Form::Call
            && was.subject.parts()[0].origin().is_some_and(|origin| origin.module.starts_with('.'))
            && is.subject.form() == Form::Call
            && is.subject.chain().last().is_some_and(|start| start.is_literal() && !start.parts().is_empty())
            && !imports(&is.subject)
            && !self.after.actions_before(new).any(|action| imports(&action.term))
    }
}

/// The check is written as it was, and the local that it reads now holds less of the result.
fn is_blurred_earlier(old: &Check, new: &Check) -> bool {
    if old.spelling != new.spelling || old.id == new.id {
        return false;
    }
    let (Some(was), Some(is)) = (old.atoms().first(), new.atoms().first()) else { return false };
    let blurs = |field: &&String| View::of(field).is_some_and(|view| view != View::Mapped);
    was.root.value().id() == is.root.value().id()
        && matches!(was.relation, Relation::Equals | Relation::Keys)
        && !was.negated
        && is.path.len() > was.path.len()
        && is.path.iter().filter(|field| !blurs(field)).eq(&was.path)
}

/// The values that a step writes to where the check reads: into its result, onto the page, or as its error.
fn written_by<'t>(step: &'t Term, check: &Check) -> Option<&'t [Term]> {
    let atom = check.atoms().first()?;
    let is_in_result =
        |place: &Term| atom.root.form() == Form::Call && place.chain().any(|it| it.id() == atom.root.id());
    let tables = check.tables;
    match (step.form(), step.parts()) {
        (Form::Operation, [place, value @ ..]) if step.text() == "=" => (is_in_result(place)
            && atom.path.iter().any(|field| field == place.text())
            || tables.page_writers.has(place.text()) && atom.relation != Relation::Throws && is_on_page(check))
        .then_some(value),
        (Form::Operation, thrown) if step.text() == "throw" => {
            check.atoms().iter().any(|atom| atom.path.first().is_some_and(|it| it == THROWN)).then_some(thrown)
        }
        (Form::Call, [callee, given @ ..]) if tables.page_writers.has(callee.text()) => {
            is_on_page(check).then_some(given)
        }
        (Form::Call, [callee, given @ ..]) if tables.writers.has(callee.text()) => match given {
            _ if callee.inner().is_some_and(is_in_result) => Some(given),
            [target, rest @ ..] => is_in_result(target).then_some(rest),
            [] => None,
        },
        _ => None,
    }
}

fn is_on_page(check: &Check) -> bool {
    check.tables.waiting_matchers.has(&check.matcher) || queries(check).next().is_some()
}

/// The calls by which a check finds its element.
pub fn queries(check: &Check) -> impl Iterator<Item = &Term> {
    let is_query = |name: &str| check.tables.throwing.has(name) || check.tables.never_undefined.has(name);
    let links = check.claims.first().into_iter().flat_map(|claim| claim.subject.chain());
    links.filter(move |link| link.form() == Form::Call && is_query(link.parts()[0].text()))
}

/// The texts and numbers that a check wants to find.
fn sought_by(check: &Check) -> impl Iterator<Item = &Term> {
    let atoms = check.atoms().iter().take(MAX_ATOMS).filter(|atom| atom.path.last().is_none_or(|it| it != "length"));
    let expected = atoms.filter(|atom| !atom.negated).map(|atom| &atom.expected);
    let is_by_text = |query: &&Term| query.parts()[0].text().ends_with("Text") && wants_it(check);
    let asked = queries(check).filter(is_by_text).flat_map(Term::arguments);
    expected.chain(asked).filter(|value| matches!(value.form(), Form::Text | Form::Number))
}
