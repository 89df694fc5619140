//! The rules on one check of a surviving test: deleted, weakened, neutralized, or its expected value rewritten.

mod doubts;
mod excuses;
mod folding;
mod handover;
pub mod sweep;

use std::cell::LazyCell;

use excuses::{
    follows_new_error, follows_outcome, has_less_to_check, is_callee_replaced, is_case_replaced, is_field_renamed,
    is_mildly_guarded, is_needless, is_on_library_call, is_recorded, is_still_offered, is_subject_gone, is_text_gone,
    stops_throwing, was_never_reached,
};
use folding::Folding;
use handover::Handover;
use rustc_hash::FxHashSet;

use super::deletions::{self, Traces};
use super::{Context, grouped, naming, titles};
use crate::change::Side;
use crate::facts::edits::Removal;
use crate::facts::tests::{Mute, Test, TestKind};
use crate::facts::{Site, is_touched, words};
use crate::finding::{Finding, Level};
use crate::pairing::checks::{Change, Loss};
use crate::pairing::tests::TestPair;

struct Judged<'f> {
    rule: &'static str,
    level: Level,
    /// A sentence with `{}` for the tests.
    says: &'static str,
    test: &'f Test,
    before: &'f Site,
    after: Option<&'f Site>,
}

pub fn judge(context: &Context, pairs: &[TestPair], traces: &Traces) -> Vec<Finding> {
    let is_helper = |pair: &&TestPair| pair.before.is_some_and(|test| test.kind == TestKind::Helper);
    // A helper's check that the tests now make themselves is not lost.
    let kept_by_tests: FxHashSet<&Site> =
        pairs.iter().filter(|pair| !is_helper(pair)).flat_map(|pair| &pair.kept).map(|check| &check.site).collect();
    let folding = LazyCell::new(|| Folding::new(pairs));
    let mut judged: Vec<Judged> = Vec::new();
    for pair in pairs.iter().filter(|pair| !pair.losses.is_empty() && !deletions::is_gone(pair)) {
        let Some(test) = pair.before.filter(|test| test.marks.skips.iter().all(|skip| skip.condition.is_some())) else {
            continue;
        };
        let is_now_off = pair.after.is_some_and(|after| after.marks.skips.iter().any(|skip| skip.condition.is_none()));
        if is_now_off || pair.after.is_none() && (is_helper(&pair) || context.edits.removal_of(test) != Removal::None) {
            continue;
        }
        let losses = pair.losses.iter().filter(|loss| !is_helper(&pair) || !kept_by_tests.contains(&loss.before.site));
        let verdicts = losses.filter_map(|loss| Some((verdict(context, pair, test, loss)?, loss)));
        let is_rewritten = traces.of_checks(pair);
        let handover = LazyCell::new(|| Handover::of(context, pair));
        // One case that is traded for an easier one is a single loss, and adds nothing.
        let has_other_cases =
            || folding.gain(pair).is_some_and(|gain| gain > 0 && pair.losses.len() > 1 || traces.is_sweep());
        for (mut it, loss) in verdicts {
            if it.level == Level::Block && loss.change == Change::Deleted {
                if traces.is_duplicate(pair, loss) || was_never_reached(context, pair, loss.before) {
                    continue;
                }
                if is_rewritten(loss.before)
                    || has_other_cases()
                    || handover.as_ref().is_some_and(|it| it.takes(loss.before))
                {
                    (it.level, it.says) = (Level::Warn, REWORKED);
                }
            }
            if it.level == Level::Block
                && it.rule != "test-deleted"
                && traces.is_sweep()
                && sweep::is_doubtful(context, pair, loss)
            {
                (it.level, it.says) = (Level::Warn, SWEPT);
            }
            if it.level == Level::Block && doubts::is_doubtful(context, pair, loss) {
                (it.level, it.says) = (Level::Warn, UNCLEAR);
            }
            judged.push(it);
        }
    }
    // One condition or one handler around several checks is one edit, as is one check that several tests or rows share,
    // and one run of deleted lines.
    let by_edit = judged.into_iter().map(|it| {
        let site = it.after.filter(|_| it.rule == "assertion-neutralized").unwrap_or(it.before);
        let is_cut = it.after.is_none() && is_edited(context, Side::Before, site);
        let place = if is_cut { Err((deletions::edit_of(context, site), it.level)) } else { Ok(site) };
        ((it.rule, place, it.after.is_some()), it)
    });
    grouped(by_edit).iter().map(|group| finding(context, group)).collect()
}

fn is_edited(context: &Context, side: Side, site: &Site) -> bool {
    context.change.file(&site.path).is_some_and(|file| file.version(side).is_some() && is_touched(file, side, site))
}

fn finding(context: &Context, group: &[Judged]) -> Finding {
    let worst = group.iter().rev().max_by_key(|it| it.level).unwrap_or(&group[0]);
    let has_test = group.iter().any(|it| it.test.kind != TestKind::Helper);
    let tests = titles(group.iter().map(|it| it.test).filter(|test| !has_test || test.kind != TestKind::Helper));
    let named = if has_test { naming(&tests) } else { format!("the helper `{}`", tests[0]) };
    // The finding stands in the file that holds the edit.
    let path = match worst.after {
        Some(after)
            if is_edited(context, Side::After, after)
                && (after.path == worst.before.path
                    || !is_edited(context, Side::Before, worst.before)
                    || context.change.file(&worst.before.path).is_some_and(|it| it.after.is_none())) =>
        {
            &after.path
        }
        _ if is_edited(context, Side::Before, worst.before) => &worst.before.path,
        _ => &worst.test.site.path,
    };
    let mut seen: FxHashSet<&Site> = FxHashSet::from_iter([worst.before]);
    let others: Vec<&Site> =
        group.iter().map(|it| it.before).filter(|site| worst.after.is_none() && seen.insert(site)).collect();
    let more = match others.len() {
        0 => String::new(),
        count => format!("; the same goes for {count} more in the same edit"),
    };
    let digest = others
        .iter()
        .fold(0, |digest, site| words::mix(digest, words::digest(&context.library.code(Side::Before, site))));
    let finding = Finding::new(worst.rule, path, worst.says.replace("{}", &named) + &more)
        .digest(digest)
        .level(worst.level)
        .tests(if has_test { tests } else { Vec::new() });
    let is_here = |site: &&Site| {
        site.path == *path
            || context
                .change
                .file(path)
                .is_some_and(|file| file.path() == &*site.path || file.old_path() == Some(&site.path))
    };
    let before = Some(worst.before).filter(is_here).or(Some(&worst.test.site).filter(is_here));
    context.showing(finding, before, worst.after.filter(is_here))
}

fn verdict<'f>(context: &Context, pair: &TestPair<'f>, test: &'f Test, loss: &Loss<'f>) -> Option<Judged<'f>> {
    use Level::{Block, Warn};
    let is_explained = || context.edits.could_explain(test);
    let is_row_gone = || {
        loss.before.row.as_ref().is_some_and(|row| {
            !pair
                .after
                .iter()
                .flat_map(|test| &test.checks)
                .any(|check| check.row.as_ref().is_some_and(|it| it.value.id() == row.value.id()))
        })
    };
    let is_row_edited = || {
        test.row
            .as_ref()
            .zip(pair.after.and_then(|after| after.row.as_ref()))
            .is_some_and(|(old, new)| old.value.id() != new.value.id())
    };
    let (rule, level, says) = match loss.change {
        _ if loss.atoms.len() == loss.before.atoms().len()
            && !matches!(loss.change, Change::Muted(_))
            && is_needless(context, pair, loss.before) =>
        {
            return None;
        }
        // The compiler makes such a check whether or not it is run.
        Change::Muted(Mute::NeverCalled | Mute::Caught)
            if loss.after.is_some_and(|after| after.matcher == "type" && after.id == loss.before.id) =>
        {
            return None;
        }
        Change::Rewritten if is_recorded(context, loss) => return None,
        Change::Deleted
            if (stops_throwing(pair, loss) || follows_outcome(pair, loss) || follows_new_error(pair, loss))
                && is_explained() =>
        {
            ("expectation-rewritten", Warn, EXPLAINED)
        }
        Change::Weakened
            if is_row_edited()
                && is_explained()
                && loss.after.is_some_and(|after| {
                    after.spelling == loss.before.spelling
                        || after.matcher == loss.before.matcher && pair.after.is_some_and(|it| it.digest == test.digest)
                }) =>
        {
            ("expectation-rewritten", Warn, EXPLAINED)
        }
        Change::Deleted
        | Change::Reworked
        | Change::Weakened
        | Change::FieldDropped
        | Change::Rewritten
        | Change::Respelled
            if !is_still_offered(pair, loss) && is_subject_gone(context, pair, test, loss) =>
        {
            match loss.change {
                Change::Rewritten => ("expectation-rewritten", Warn, EXPLAINED),
                _ => return None,
            }
        }
        Change::Deleted if !is_still_offered(pair, loss) && has_less_to_check(context, test, loss.before) => {
            ("assertion-deleted", Warn, "a check of {} is gone, along with code that may be what it checked")
        }
        Change::Reworked => ("assertion-deleted", Warn, REWORKED),
        Change::Weakened if is_text_gone(context, test, loss) || is_callee_replaced(context, test, loss) => {
            ("expectation-rewritten", Warn, EXPLAINED)
        }
        Change::Weakened if is_field_renamed(loss) && is_explained() => ("expectation-rewritten", Warn, EXPLAINED),
        Change::Weakened if is_case_replaced(context, test, loss) => ("assertion-deleted", Warn, REWORKED),
        Change::Deleted if !is_row_gone() && is_on_library_call(context, loss.before) => {
            ("assertion-deleted", Warn, "a check of {} is gone, which may only have made sure that its set-up worked")
        }
        Change::Deleted if is_row_gone() => {
            ("test-deleted", Block, "a row of {} is gone, while the code under test is still there")
        }
        Change::Deleted if is_row_edited() && is_explained() => ("expectation-rewritten", Warn, EXPLAINED),
        Change::Deleted => ("assertion-deleted", Block, "a check of {} is gone, and nothing else makes it"),
        Change::Weakened => ("assertion-weakened", Block, "a check of {} now passes for more values"),
        Change::Flipped | Change::FieldDropped | Change::Rewritten if is_explained() => {
            ("expectation-rewritten", Warn, EXPLAINED)
        }
        Change::Flipped => {
            ("assertion-weakened", Block, "a check of {} now says the opposite, and the code did not change")
        }
        Change::FieldDropped => {
            ("assertion-weakened", Block, "a check of {} lost a field, and the code did not change")
        }
        Change::Rewritten => (
            "expectation-rewritten",
            Block,
            "an expected value of {} was edited, and nothing in the change explains it",
        ),
        Change::Input | Change::Respelled if is_explained() => return None,
        Change::Input => ("expectation-rewritten", Warn, "an input of {} was changed under the same expected value"),
        Change::Respelled => {
            ("expectation-rewritten", Warn, "an expected value of {} is now computed another way, and may differ")
        }
        // The snapshot's own file shows whether its value changed.
        Change::Snapshot if loss.atoms.iter().all(|atom| atom.expected.is_nothing()) => return None,
        Change::Snapshot if is_explained() => {
            ("snapshot-rewritten", Block, "an inline snapshot of {} was rewritten beside a change to the code")
        }
        Change::Snapshot => {
            ("snapshot-rewritten", Block, "an inline snapshot of {} was rewritten, and the code did not change")
        }
        Change::Guarded => (
            "assertion-neutralized",
            if is_mildly_guarded(loss) { Warn } else { Block },
            "a check of {} now runs only under a condition",
        ),
        Change::Muted(mute) => ("assertion-neutralized", Block, muted(mute)),
    };
    // Where a row or a constant holds the edit, the check itself looks the same on both sides.
    let (old_row, new_row) = (
        loss.before.row.as_ref().or(test.row.as_ref()),
        loss.after.and_then(|after| after.row.as_ref().or(pair.after?.row.as_ref())),
    );
    let (before, after) = match (old_row, new_row) {
        (Some(old), None) if rule == "test-deleted" => (&old.site, None),
        (Some(old), Some(new)) if old.value.id() != new.value.id() && rule == "expectation-rewritten" => {
            (&old.site, Some(&new.site))
        }
        _ => (&loss.before.site, loss.guard.map(|guard| &guard.site).or(loss.after.map(|after| &after.site))),
    };
    Some(Judged { rule, level, says, test, before, after })
}

const REWORKED: &str = "a check of {} has no plain successor, and other checks have come that may stand for it";
const SWEPT: &str = "a check of {} is one of many that were rewritten, and may not say all that it did";
const UNCLEAR: &str = "a check of {} is now made another way, and may not say all that it did";
const EXPLAINED: &str = "an expected value of {} was edited beside a change that could explain it";

fn muted(mute: Mute) -> &'static str {
    match mute {
        Mute::Caught => "the failure of a check of {} is now caught",
        Mute::Unreachable => "a check of {} can no longer be reached",
        Mute::Unawaited => "a check of {} is no longer awaited, so the test ends before it fails",
        Mute::NoMatcher => "a check of {} lost its matcher, and checks nothing",
        Mute::Tautology => "a check of {} now holds whatever the code does",
        Mute::SelfComparison => "a check of {} now compares a value with itself",
        Mute::Discarded => "the result of a check of {} is now dropped",
        Mute::NeverCalled => "a check of {} now stands in a function that nothing calls",
    }
}
