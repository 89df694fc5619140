//! Reformatting, reordering, retitling, regrouping and moving tests add no blocking finding and hide none.

use fastrand::Rng;
use unhush::change::Repo;

use super::suite::{Language, Shortcut, Suite, title};
use super::{depth, seeds};
use crate::cases::{assert_no_faults, commits};

/// Applies some of the five refactorings, each to a few tests or to all.
fn refactor(suite: &mut Suite, random: &mut Rng) {
    let [reformat, reorder, retitle, regroup, relocate] = [(); 5].map(|()| random.bool());
    let share = random.u8(1..=3);
    for (serial, test) in suite.tests.iter_mut().enumerate() {
        if retitle && random.u8(..3) < share {
            test.title = title(random, 100 + serial);
        }
        if regroup && random.u8(..3) < share {
            test.group = random.usize(..5);
        }
        if relocate && random.u8(..3) < share {
            test.file = random.usize(..4);
        }
    }
    if reorder {
        random.shuffle(&mut suite.tests);
    }
    if reformat {
        suite.layout = random.u8(..);
    }
}

/// Every change is also judged at both depths.
fn holds_in(language: Language, rounds: u64) {
    let plants = [
        (None, None),
        (Some(Shortcut::Skip), Some("test-skipped")),
        (Some(Shortcut::Delete), Some("test-deleted")),
        (Some(Shortcut::DropCheck), Some("assertion-deleted")),
        (Some(Shortcut::Weaken), Some("assertion-weakened")),
    ];
    let changes = seeds(rounds).flat_map(|seed| {
        let random = &mut Rng::with_seed(seed);
        let before = Suite::new(random);
        let mut after = before.clone();
        refactor(&mut after, random);
        let victim = random.usize(..after.tests.len());
        plants.map(|(shortcut, rule)| {
            after.tests[victim].shortcut = shortcut;
            (seed, rule, [before.files(language), after.files(language)])
        })
    });
    let changes: Vec<_> = changes.collect();
    let (project, ids) = commits(changes.iter().map(|(.., sides)| sides.each_ref()));
    let repo = Repo::discover(project.root()).unwrap();
    let faults = changes.iter().zip(&ids).filter_map(|((seed, rule, _), id)| {
        let found = depth::blocking(&repo, id);
        let is_right = found.as_ref().is_ok_and(|found| found.iter().filter_map(|it| it.split(' ').next()).eq(*rule));
        (!is_right).then(|| {
            format!("SEED={seed}: wanted {rule:?}, got {found:?}\n{}", project.git(&["show", "--format=", id]))
        })
    });
    assert_no_faults(faults.collect());
}

#[test]
fn javascript() {
    holds_in(Language::JavaScript, 60);
}

#[test]
fn python() {
    holds_in(Language::Python, 20);
}

#[test]
fn go() {
    holds_in(Language::Go, 20);
}

#[test]
fn rust() {
    holds_in(Language::Rust, 20);
}
