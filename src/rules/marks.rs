//! `test-skipped`, `test-focused` and `test-retried`: marks that are new on a test or its suites.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, grouped, naming, titles};
use crate::change::Side;
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Excuse, Guard, Limit, Skip, Test, TestKind};
use crate::facts::words::{self, Bag};
use crate::facts::{Site, is_touched, settings};
use crate::finding::{Finding, Level};
use crate::pairing::tests::TestPair;

/// Words that, alone in a condition, only tell whether this is CI.
const CI_WORDS: &str = "process env os environ getenv get lookup is isci ci in running github actions gitlab true boolean var ok some std option 1";
/// The shortest default timeout of the common runners, in milliseconds.
const DEFAULT_TIMEOUT: f64 = 2000.0;
/// The rows of a table share their title, so only so many tests are tried as a copy.
const MAX_NAMESAKES: usize = 16;

/// A new mark, and a test that it is on.
struct Marked<'f> {
    rule: &'static str,
    level: Level,
    what: &'static str,
    site: &'f Site,
    test: &'f Test,
    before: Option<&'f Test>,
}

pub fn judge(context: &Context, pairs: &[TestPair]) -> Vec<Finding> {
    let mut marked: Vec<Marked> = Vec::new();
    // A mark that an old test already had is not new on the tests added beside it.
    let mut standing: FxHashSet<&Site> = FxHashSet::default();
    let by_title = LazyCell::new(|| {
        let mut tests: FxHashMap<&[String], Vec<&Test>> = FxHashMap::default();
        pairs.iter().filter_map(|pair| pair.after).for_each(|test| tests.entry(&test.title).or_default().push(test));
        tests
    });
    for (before, test) in pairs.iter().filter_map(|pair| Some((pair.before, pair.after?))) {
        let mut mark = |rule, level, what, site| marked.push(Marked { rule, level, what, site, test, before });
        let (old_skips, new_skips) = partition_skips(before, test);
        standing.extend(old_skips.iter().map(|skip| &skip.site));
        for skip in new_skips.into_iter().filter(|skip| !has_counterpart(skip, test, &by_title[&test.title[..]])) {
            skip_verdict(context, skip, test, before)
                .into_iter()
                .for_each(|(level, what)| mark("test-skipped", level, what, &skip.site));
        }
        if let (Some((site, _)), Some(before)) = (&test.marks.expects_failure, before)
            && before.marks.expects_failure.is_none()
            && (before.digest == test.digest
                || test.checks.iter().any(|check| !check.is_implicit && check.site != *site))
        {
            mark("test-skipped", Level::Block, "now passes only by failing", site);
        }
        match (&test.marks.focus, before.and_then(|before| before.marks.focus.as_ref())) {
            (Some(site), None) => mark("test-focused", Level::Block, "is focused, so the other tests do not run", site),
            (Some(site), Some(_)) => _ = standing.insert(site),
            _ => {}
        }
        for limit in test.marks.limits.iter().filter(|limit| is_raised(limit, before)) {
            mark(
                "test-retried",
                Level::Warn,
                if limit.is_retry { "is now tried again when it fails" } else { "now has a longer timeout" },
                &limit.site,
            );
        }
    }
    let is_edited =
        |it: &Marked| context.change.file(&it.site.path).is_some_and(|file| is_touched(file, Side::After, it.site));
    marked.retain(|it| {
        it.before.is_some()
            || !standing.contains(it.site)
                && (is_edited(it)
                    || it.site.path != it.test.site.path
                    || it.site.first < it.test.site.first && it.rule == "test-focused" && is_edited(it))
    });
    grouped(marked.into_iter().map(|it| ((it.rule, it.site), it))).iter().map(|group| finding(context, group)).collect()
}

fn finding(context: &Context, group: &[Marked]) -> Finding {
    let worst = group.iter().rev().max_by_key(|it| it.level).unwrap_or(&group[0]);
    let tests = titles(group.iter().map(|it| it.test));
    let what = if tests.len() > 1 {
        format!("each of {} {}", naming(&tests), worst.what)
    } else {
        format!("{} {}", naming(&tests), worst.what)
    };
    // A mark in an untouched helper is reported where it is used.
    let site = if context.change.file(&worst.site.path).is_some() && worst.site.path == worst.test.site.path {
        worst.site
    } else {
        &worst.test.site
    };
    let heading = |site: &Site| Site { last: site.last.min(site.first + 2), ..site.clone() };
    let before = worst
        .before
        .filter(|_| site.first == worst.test.site.first)
        .map(|before| Site { last: before.site.first, ..before.site.clone() });
    context.showing(
        Finding::new(worst.rule, &site.path, what).level(worst.level).tests(tests),
        before.as_ref(),
        Some(&heading(site)),
    )
}

/// A test's skips that it had before, and those that are new.
fn partition_skips<'f>(before: Option<&Test>, test: &'f Test) -> (Vec<&'f Skip>, Vec<&'f Skip>) {
    let olds = before.map_or(&[][..], |before| &before.marks.skips);
    let is_same =
        |a: &Skip, b: &Skip| a.condition.as_ref().zip(b.condition.as_ref()).is_some_and(|(a, b)| a.is_like(b));
    let was_off = olds.iter().any(|skip| skip.condition.is_none());
    // A condition that is written another way is no new one, unless it gains an alternative.
    let alternatives =
        |skip: &Skip| skip.condition.as_ref().map_or(usize::MAX, |condition| condition.alternatives(false));
    let mut respelled: usize = olds
        .iter()
        .filter(|old| !test.marks.skips.iter().any(|new| is_same(old, new)))
        .map(alternatives)
        .fold(0, usize::saturating_add);
    test.marks.skips.iter().partition(|new| {
        was_off
            || before
                .zip(new.condition.as_ref())
                .is_some_and(|(before, condition)| was_guarded(before, condition, new, test))
            || olds.iter().any(|old| is_same(old, new))
            || respelled.checked_sub(alternatives(new)).map(|left| respelled = left).is_some()
    })
}

/// Whether a copy of the test, with the same checks, runs just where this one is skipped.
fn has_counterpart(skip: &Skip, test: &Test, namesakes: &[&Test]) -> bool {
    let Some((condition, is_negated)) = skip.condition.as_ref().map(polarity) else { return false };
    let checks = |test: &Test| -> Bag {
        let live = test.checks.iter().filter(|check| check.is_live());
        live.map(|check| words::mix(check.id, check.guards.len() as u64)).collect()
    };
    let is_opposite = |other: &Skip| other.condition.as_ref().map(polarity) == Some((condition, !is_negated));
    namesakes.iter().take(MAX_NAMESAKES).filter(|other| other.site.path == test.site.path).any(|other| {
        other.marks.skips.iter().any(is_opposite)
            && other.marks.skips.iter().all(|it| {
                is_opposite(it) || it.site != skip.site && test.marks.skips.iter().any(|own| own.site == it.site)
            })
            && checks(other).holds(&checks(test))
    })
}

/// The id of a condition without its negations, and whether their number is odd.
fn polarity(condition: &Term) -> (u64, bool) {
    match condition.parts() {
        [inner] if condition.is_operation("!") => Some(inner),
        [callee, inner] if condition.form() == Form::Call && callee.is(Form::Name, "not") => Some(inner),
        _ => None,
    }
    .map(polarity)
    .map_or((condition.id(), false), |(id, is_negated)| (id, !is_negated))
}

/// Whether a skip only takes the place of an `if` that stood around all the test's checks.
fn was_guarded(before: &Test, condition: &Term, skip: &Skip, after: &Test) -> bool {
    // `CI` in `process.env.CI`, and `windows` in `cfg!(windows)`.
    let topics = |term: &Term| -> Bag {
        let owners: Bag = term.walk().into_iter().filter_map(Term::inner).map(Term::id).collect();
        let is_topic = |leaf: &&Term| leaf.form() != Form::Constant && !owners.iter().any(|owner| owner == leaf.id());
        term.leaves().filter(is_topic).map(|leaf| words::hash(leaf.text())).collect()
    };
    let own = topics(condition);
    // One that is about the platform may be written anew as it moves.
    let is_replaced = |guard: &Guard| {
        is_about_environment(condition, skip, after)
            && is_about_environment(&guard.condition.negated(), skip, before)
            && after.checks.iter().all(|check| check.guards.is_empty())
            && after.marks.skips.len() == before.marks.skips.len() + 1
    };
    let is_alike = |guard: &Guard| !own.is_empty() && topics(&guard.condition).holds(&own) || is_replaced(guard);
    let mut checks = before.verdicts().peekable();
    checks.peek().is_some() && checks.all(|check| check.guards.iter().any(is_alike))
}

fn skip_verdict(context: &Context, skip: &Skip, test: &Test, before: Option<&Test>) -> Option<(Level, &'static str)> {
    let is_new = before.is_none();
    if test.kind == TestKind::Helper && is_new || test.kind == TestKind::File {
        return None;
    }
    let passes_flag = |flag: &str| {
        settings::test_commands(&context.change.after)
            .iter()
            .any(|command| command.split_whitespace().any(|word| word == flag))
    };
    match (&skip.excuse, &skip.condition) {
        (Excuse::Todo, _) if is_new && !test.has_body => Some((Level::Warn, "is only announced, and has no body")),
        (Excuse::Todo, _) => Some((Level::Block, "is now a to-do, and no longer counts")),
        (Excuse::Example | Excuse::Flag(_), _) if is_new => None,
        (Excuse::Flag(flag), _) if passes_flag(flag) => {
            Some((Level::Block, "is now skipped under a flag that the test command passes"))
        }
        (Excuse::Flag(_) | Excuse::SpecialTool, _) => Some((Level::Warn, "is now skipped in some runs")),
        (Excuse::NeedsService, None) if is_new => Some((Level::Warn, "runs only on request")),
        (_, None) => {
            Some((Level::Block, if is_new { "is skipped from the start" } else { "no longer runs or counts" }))
        }
        (_, Some(condition)) if is_new && is_about_environment(condition, skip, test) => None,
        (_, Some(_)) => Some((
            Level::Block,
            if is_new {
                "is skipped by a condition that is not about its platform"
            } else {
                "now runs only under a condition"
            },
        )),
    }
}

/// False for being in CI, and for a condition on the very result that the test checks.
fn is_about_environment(condition: &Term, skip: &Skip, test: &Test) -> bool {
    let said: Vec<String> = condition
        .leaves()
        .filter(|leaf| leaf.form() != Form::Constant)
        .flat_map(|leaf| words::parts(leaf.text()))
        .collect();
    let is_ci = !said.is_empty() && said.iter().all(|word| CI_WORDS.split(' ').any(|known| known == word));
    let runs_only_in_ci = condition.is_operation("!") && said.iter().any(|word| word == "ci");
    let is_checked = |term: &Term| {
        term.form() == Form::Call
            && test.checks.iter().any(|check| {
                check.is_live()
                    && !check.is_error_check
                    && check.atoms().first().is_some_and(|atom| atom.root.id() == term.id() && !check.is_implicit)
            })
    };
    (!is_ci || runs_only_in_ci) && !(skip.site.first > test.site.first && condition.walk().into_iter().any(is_checked))
}

fn is_raised(limit: &Limit, before: Option<&Test>) -> bool {
    let Some(before) = before else {
        return limit.is_retry && limit.value.as_number().is_some_and(|count| count > 0.0);
    };
    let olds: Vec<&Limit> = before.marks.limits.iter().filter(|old| old.is_retry == limit.is_retry).collect();
    // A timeout of 0 is none at all.
    let amount = |limit: &Limit| {
        limit.value.as_number().map(|number| if number == 0.0 && !limit.is_retry { f64::INFINITY } else { number })
    };
    let highest = olds.iter().filter_map(|old| amount(old)).reduce(f64::max);
    match (amount(limit), highest) {
        (Some(new), Some(old)) => new > old,
        (Some(new), None) if olds.is_empty() => new > if limit.is_retry { 0.0 } else { DEFAULT_TIMEOUT },
        _ => olds.is_empty(),
    }
}
