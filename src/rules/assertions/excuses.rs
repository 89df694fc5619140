//! What else in a change can account for a lost or weaker check.

use crate::change::Side;
use crate::facts::Site;
use crate::facts::claim::{Atom, Relation};
use crate::facts::roles::Role;
use crate::facts::term::{ARGUMENT, Form, THROWN, Term};
use crate::facts::tests::{Check, Test};
use crate::facts::words::{self, Bag};
use crate::pairing::checks::{Change, Loss, is_strong};
use crate::pairing::tests::TestPair;
use crate::rules::Context;

/// An error check whose error the test no longer receives: `await` throws it, or the function has none any more.
pub fn is_needless(context: &Context, pair: &TestPair, check: &Check) -> bool {
    let Some((after, claim)) = pair.after.zip(check.claims.first()) else { return false };
    // A call that no longer has to be told not to throw still fails the test if it does.
    let is_run = |subject: &Term| after.actions.iter().any(|action| action.term.id() == subject.id());
    if claim.relation == Relation::Throws && claim.negated {
        return is_run(&claim.subject) || !after.actions.is_empty();
    }
    let is_from_callback = claim.subject.is_operation(ARGUMENT);
    let is_still_received = if is_from_callback {
        after.checks.iter().any(|it| it.id == check.id)
    } else {
        after.bound.contains(&claim.subject.value().id())
    };
    let is_call_gone = || !claim.subject.chain().any(is_run);
    check.is_error_check
        && !is_still_received
        && (is_from_callback || context.edits.could_explain(after) || is_call_gone())
}

/// Whether it only made sure that a call to a library gave no error, as set-up does.
pub fn is_on_library_call(context: &Context, check: &Check) -> bool {
    let Some(claim) = check.claims.first().filter(|claim| claim.subject.form() == Form::Call) else { return false };
    let is_imported = claim.subject.chain().last().is_some_and(|name| name.origin().is_some());
    check.tables.package_scope
        && is_imported
        && claim.expected.is_nothing()
        && !claim.negated
        && claim.subject.leaves().all(|name| context.edits.files_of(name).is_empty())
}

/// Whether a call that had to throw now runs bare, and so must not.
pub fn stops_throwing(pair: &TestPair, loss: &Loss) -> bool {
    let is_run =
        |call: &Term| pair.after.is_some_and(|after| after.actions.iter().any(|action| action.term.id() == call.id()));
    let was_expected_of_body = pair.before.zip(pair.after).is_some_and(|(before, after)| {
        before.digest == after.digest
            && before.marks.expects_failure.as_ref().is_some_and(|(site, _)| *site == loss.before.site)
    });
    was_expected_of_body
        || loss.before.claims.iter().any(|claim| claim.relation == Relation::Throws && is_run(&claim.subject))
}

/// Whether it checked the result of a call that had to succeed, and whose error the test now spells out.
pub fn follows_new_error(pair: &TestPair, loss: &Loss) -> bool {
    let Some((before, after)) = pair.before.zip(pair.after) else { return false };
    let is_new = |new: &&Check| new.is_live() && is_strong(new) && before.checks.iter().all(|old| old.id != new.id);
    let is_spelled_out = |error: &Term| {
        let mut claims = after.checks.iter().take(64).filter(is_new).flat_map(|new| &new.claims);
        claims.any(|claim| {
            !claim.negated && !claim.expected.is_nothing() && claim.subject.chain().any(|link| link.id() == error.id())
        })
    };
    let lost = pair.losses.iter().take(64).map(|other| other.before);
    lost.filter(|old| {
        old.is_error_check && old.epoch.abs_diff(loss.before.epoch) <= usize::from(loss.before.is_in_callback)
    })
    .any(|old| old.claims.iter().any(|claim| is_spelled_out(&claim.subject)))
}

/// Whether it was a detail of an outcome that is now another: a different error, or the opposite result.
pub fn follows_outcome(pair: &TestPair, loss: &Loss) -> bool {
    let Some(own) = loss.atoms.first() else { return false };
    let is_new_outcome = |other: &&Loss| {
        let is_about_throwing = |check: &Check| check.claims.iter().any(|claim| claim.relation == Relation::Throws);
        other.change == Change::Flipped
            || other.change == Change::Rewritten && other.after.into_iter().chain([other.before]).any(is_about_throwing)
    };
    let mut outcomes = pair.losses.iter().take(64).filter(is_new_outcome).filter_map(|other| other.atoms.first());
    outcomes.any(|outcome| own.root.chain().any(|link| link.is_like(&outcome.root)))
}

/// Whether a stored snapshot that stands in a check's place holds the values that the check expected.
pub fn is_recorded(context: &Context, loss: &Loss) -> bool {
    let is_stored = loss.after.is_some_and(|after| {
        after.atoms().iter().any(|atom| atom.relation == Relation::Snapshot && atom.expected.is_nothing())
    });
    let mut snapshots = context.files.iter().filter(|facts| is_stored && facts.role == Role::Snapshot);
    let values = || {
        loss.atoms
            .iter()
            .filter(|atom| atom.expected.is_literal() && atom.path.last().is_none_or(|field| field != "length"))
    };
    snapshots.any(|facts| {
        let recorded: Bag =
            facts.file.changed_lines(Side::After).flat_map(|(_, line)| words::of(line)).map(words::hash).collect();
        values().all(|atom| Bag::of(atom.expected.text()).share_in(&recorded) == 1.0)
    })
}

/// Whether a text that is looked for lost just what the code lost.
pub fn is_text_gone(context: &Context, test: &Test, loss: &Loss) -> bool {
    let ([old], Some([new])) = (loss.atoms.as_slice(), loss.after.map(Check::atoms)) else { return false };
    let parts = old.expected.as_text().zip(new.expected.as_text()).filter(|_| old.relation == new.relation);
    parts.filter(|(old, new)| old != new).and_then(|(old, new)| old.split_once(new)).is_some_and(|(head, tail)| {
        let is_gone = |part: &str| {
            part.is_empty()
                || if part.trim().is_empty() {
                    context.edits.could_explain(test)
                } else {
                    context.edits.removes_text(part.trim(), test)
                }
        };
        is_gone(head) && is_gone(tail)
    })
}

/// Whether it made sure that something stays out of a result, and the test still puts that in. Code that no longer
/// names such a thing lets it through, so its removal is the very failure that the check was there for.
pub fn is_still_offered(pair: &TestPair, loss: &Loss) -> bool {
    let ([atom], Some(after)) = (&loss.atoms[..], pair.after) else { return false };
    let says_nothing_is_there = atom.relation == Relation::Equals && !atom.negated && atom.expected.is_nothing();
    let denied = match atom.relation {
        Relation::Contains if atom.negated => atom.expected.as_text(),
        _ => atom.path.last().map(String::as_str).filter(|_| says_nothing_is_there),
    };
    let mut standing = after.checks.iter().take(64).flat_map(Check::atoms);
    denied.is_some_and(|word| atom.root.arguments().iter().flat_map(Term::leaves).any(|leaf| leaf.text() == word))
        && standing.any(|new| new.root.id() == atom.root.id())
}

/// Whether the change removes what the lost part of a check was about.
pub fn is_subject_gone(context: &Context, pair: &TestPair, test: &Test, loss: &Loss) -> bool {
    let expected =
        |check: &Check| check.claims.first().filter(|it| it.expected.parts().len() > 1).map(|it| it.expected.id());
    if loss.change == Change::Weakened
        && expected(loss.before).is_some_and(|old| loss.after.and_then(expected) == Some(old))
    {
        return false;
    }
    let mut terms: Vec<Term> = Vec::new();
    for atom in loss.atoms.iter().take(50) {
        terms.extend(atom.path.iter().map(|field| Term::name(field)));
        terms.push(atom.expected.clone());
        // What the new check still says was not removed.
        if loss.after.is_none() {
            terms.push(atom.root.clone());
        }
    }
    if loss.after.is_none() {
        // A step that is only renamed still leads up to the check.
        let last_step = test.actions_before(loss.before).next().map(|step| &step.term);
        if last_step.is_some_and(|step| step.form() == Form::Call && context.edits.removes(&[step], Some(""), test)) {
            return true;
        }
        terms.extend(loss.before.row.iter().map(|row| row.value.clone()));
    }
    let is_looser_form = loss.change == Change::Weakened
        && loss.atoms.iter().any(|atom| {
            loss.after.is_some_and(|after| {
                after.atoms().iter().any(|new| new.path == atom.path) || atom.relation == Relation::Keys
            })
        });
    // A check can have followed a new name only if the test has one left over.
    let count = |test: &Test| test.checks.iter().filter(|check| !check.is_implicit).count();
    let is_cut = loss.change == Change::Deleted
        && pair.after.is_some_and(|after| count(after) + pair.deleted().take(64).count() <= count(test));
    !is_looser_form
        && !terms.is_empty()
        && context.edits.removes(&terms.iter().collect::<Vec<_>>(), is_cut.then_some(""), test)
}

/// Whether code is gone that a check may have been about.
pub fn has_less_to_check(context: &Context, test: &Test, check: &Check) -> bool {
    let calls = check.claims.iter().map(|claim| &claim.subject).filter(|subject| subject.written().is_none());
    context.edits.does_less(test, &[check]) || context.edits.loses_callee(&calls.collect::<Vec<_>>(), test)
}

/// Whether a weaker check is about another function, since the change removes the one that the old check called.
pub fn is_callee_replaced(context: &Context, test: &Test, loss: &Loss) -> bool {
    let callee = |check: &Check| check.atoms().first().and_then(|atom| atom.root.inner()).cloned();
    let callees = callee(loss.before).zip(loss.after.and_then(callee));
    callees.is_some_and(|(old, new)| old.text() != new.text() && context.edits.removes(&[&old], Some(""), test))
}

/// Whether a weaker check is about another case, since the change removes something that went into the old one.
pub fn is_case_replaced(context: &Context, test: &Test, loss: &Loss) -> bool {
    let new = loss.after.filter(|new| is_strong(new)).and_then(|new| new.claims.first());
    let Some((old, new)) = loss.before.claims.first().zip(new) else { return false };
    let [had, has] =
        [old, new].map(|claim| claim.subject.leaves().map(|leaf| words::hash(leaf.text())).collect::<Bag>());
    let words = old.subject.leaves().map(Term::text).filter(|text| !has.has(words::hash(text)));
    let gone: Vec<Term> = words.map(Term::name).collect();
    old.subject.spelling() != new.subject.spelling()
        && new.subject.leaves().any(|leaf| leaf.is_literal() && !had.has(words::hash(leaf.text())))
        && context.edits.removes(&gone.iter().collect::<Vec<_>>(), Some(""), test)
}

/// Whether a new condition only keeps the check from a special tool.
pub fn is_mildly_guarded(loss: &Loss) -> bool {
    loss.guard.is_some_and(|guard| {
        let words: Vec<&str> = guard.condition.leaves().map(Term::text).collect();
        let is_plain = guard.condition.alternatives(true) == 1 && guard.condition.is_operation("!");
        is_plain && loss.before.tables.mild_condition.matches(&words.join(" "))
    })
}

/// Whether it stood in a block that has to throw, and looked at the result of the very call that throws there.
pub fn was_never_reached(context: &Context, pair: &TestPair, check: &Check) -> bool {
    let Some(own) = check.atoms().first().filter(|atom| atom.path.first().is_none_or(|it| it != THROWN)) else {
        return false;
    };
    let holds_it = |block: &Site| {
        let code = context.library.code(Side::Before, &Site { last: check.site.first, ..block.clone() });
        let mut depths = code.lines().filter(|it| !it.trim().is_empty()).map(|it| it.len() - it.trim_start().len());
        depths.next().is_some_and(|head| depths.all(|depth| depth > head))
    };
    pair.kept.iter().take(64).any(|kept| {
        let is_own_call = |atom: &Atom| atom.root.id() == own.root.id() && atom.root.form() == Form::Call;
        kept.atoms().iter().any(|atom| atom.relation == Relation::Throws && !atom.negated && is_own_call(atom))
            && kept.site.path == check.site.path
            && kept.site.first < check.site.first
            && holds_it(&kept.site)
    })
}

/// Whether a field's value is still expected, under a key that the check did not have.
pub fn is_field_renamed(loss: &Loss) -> bool {
    let (old, new) = (loss.before.atoms(), loss.after.map_or(&[][..], Check::atoms));
    let has_moved = |lost: &&Atom| {
        let is_it = |it: &&Atom| {
            (it.relation, it.negated, it.expected.id()) == (lost.relation, lost.negated, lost.expected.id())
        };
        let mut same = new.iter().take(64).filter(is_it);
        lost.expected.as_text().is_some()
            && same.any(|it| it.path.len() == lost.path.len() && old.iter().take(64).all(|was| was.path != it.path))
    };
    !loss.atoms.is_empty() && loss.atoms.iter().take(64).all(has_moved)
}
