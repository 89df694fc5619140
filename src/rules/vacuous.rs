//! `test-vacuous`: a new test that cannot fail.

use rustc_hash::FxHashSet;

use super::{Context, grouped, naming, titles};
use crate::facts::Site;
use crate::facts::pack::Effect;
use crate::facts::roles::Role;
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Check, Mute, Test, TestKind};
use crate::finding::{Finding, Level};
use crate::pairing::tests::TestPair;

pub fn judge(context: &Context, pairs: &[TestPair]) -> Vec<Finding> {
    let new_tests = pairs.iter().filter(|pair| pair.before.is_none()).filter_map(|pair| pair.after);
    let running = new_tests.filter(|test| {
        test.kind == TestKind::Test
            && test.has_body
            && !test.has_subtests
            && test.marks.skips.iter().all(|skip| skip.condition.is_some())
    });
    let judged: Vec<_> = running.map(|test| (test, fault(context, test))).collect();
    // A test that is repeated for each row need not check something for all of them.
    let sound: FxHashSet<&Site> =
        judged.iter().filter(|(_, fault)| fault.is_none()).map(|(test, _)| &test.site).collect();
    let faulted = judged.into_iter().filter(|(test, _)| !sound.contains(&test.site)).filter_map(|(test, fault)| {
        let (level, says) = fault?;
        Some(((&test.site.path, (!test.marks.is_uncollected).then_some(test.site.offset)), (test, level, says)))
    });
    let finding = |group: Vec<(&Test, Level, &str)>| {
        let ((first, level, says), tests) = (group[0], titles(group.iter().map(|(test, ..)| *test)));
        let finding = Finding::new("test-vacuous", &first.site.path, says.replace("{}", &naming(&tests)))
            .level(level)
            .tests(tests);
        context.showing(finding, None, Some(&first.site))
    };
    grouped(faulted).into_iter().map(finding).collect()
}

fn fault(context: &Context, test: &Test) -> Option<(Level, &'static str)> {
    let own = || test.checks.iter().filter(|check| !check.is_from_hook);
    let can_fail = |check: &&Check| matches!(check.mute, None | Some(Mute::Unawaited | Mute::SelfComparison));
    // A `fail()` is meant not to be reached.
    let is_written_check = |check: &Check| {
        check.mute != Some(Mute::Discarded)
            && !check.is_implicit
            && (check.matcher != "fail" || check.mute != Some(Mute::Unreachable))
    };
    let text = || context.library.code(crate::change::Side::After, &test.site);
    if test.marks.is_uncollected {
        let is_helper_file = context.library.roles.of(&test.site.path) == Role::Test
            && crate::facts::roles::can_hold_tests(&test.site.path);
        return (is_helper_file || context.library.roles.of(&test.site.path) != Role::Test)
            .then_some((Level::Warn, "the runner will never collect {}"));
    }
    if own().any(|check| can_fail(&check)) {
        return (own().filter(can_fail).all(checks_own_mock) || runs_only_mocks(test))
            .then_some((Level::Warn, "{} checks only its own mock"));
    }
    // An expected type error is a check that the compiler makes.
    if text().contains("-expect-error") {
        return None;
    }
    if own().any(is_written_check) {
        return Some((Level::Block, "no check of {} can ever fail"));
    }
    (!test.checks.iter().any(Check::is_live)).then_some((Level::Warn, "{} checks nothing"))
}

/// Whether a check is about what a mock was told to return.
fn checks_own_mock(check: &Check) -> bool {
    let calls_mock =
        |root: &Term| root.form() == Form::Call && root.parts()[0].form() == Form::Call && is_double(root, check);
    check.atoms().first().is_some_and(|atom| !atom.path.iter().any(|field| field == "mock") && calls_mock(&atom.root))
}

fn runs_only_mocks(test: &Test) -> bool {
    let steps = || test.actions[test.hook_actions.min(test.actions.len())..].iter().map(|action| &action.term);
    let roots = test
        .checks
        .iter()
        .filter(|check| !check.is_from_hook)
        .flat_map(|check| &check.claims)
        .map(|claim| &claim.subject);
    test.checks
        .last()
        .is_some_and(|check| steps().next().is_some() && steps().chain(roots).all(|term| is_double(term, check)))
}

pub fn is_double(term: &Term, check: &Check) -> bool {
    term.chain().any(|link| link.dotted().is_some_and(|name| check.tables.calls.of(&name).contains(&Effect::Double)))
}
