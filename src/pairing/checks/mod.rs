//! What became of each check of one test.

mod contrast;
mod cover;
mod kinship;
mod likeness;
mod replacement;
mod rework;
mod surroundings;

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

pub use kinship::is_strong;
pub use likeness::{row_likeness, spells_out};
use replacement::Round;
pub use rework::is_edit_in_place;
use surroundings::has_looser_matcher;

use super::implication::{implies, is_existence};
use super::matching::Matching;
use super::survivors::{Survivors, retain_unless_in_support};
use super::tests::TestPair;
use crate::facts::claim::{Atom, Relation};
use crate::facts::term::Form;
use crate::facts::tests::{Check, Guard, Mute, Test};
use crate::facts::words::{self, Bag, mix};

/// How many new checks are tried as the rewritten form of a lost one.
const MAX_TRIED: usize = 64;

/// From the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// The expected value is written another way, and may be the same.
    Respelled,
    /// The same is expected of another input.
    Input,
    Rewritten,
    /// An exact object has one field less.
    FieldDropped,
    Snapshot,
    Weakened,
    Flipped,
    /// It now runs only under a condition.
    Guarded,
    Muted(Mute),
    /// The test was rebuilt, and new checks that cannot be compared with this one stand in its place.
    Reworked,
    Deleted,
}

pub struct Loss<'f> {
    pub change: Change,
    pub before: &'f Check,
    pub after: Option<&'f Check>,
    /// What is no longer said.
    pub atoms: Vec<&'f Atom>,
    /// The new condition, for `Guarded`.
    pub guard: Option<&'f Guard>,
}

/// The checks of one test that are plainly the same on both sides, and the rest.
pub struct Comparison<'f> {
    pub before: &'f Test,
    pub after: Option<&'f Test>,
    matched: Vec<(&'f Check, &'f Check)>,
    pub missing: Vec<&'f Check>,
    pub fresh: Vec<&'f Check>,
}

fn row_id(check: &Check) -> Option<u64> {
    check.row.as_ref().map(|row| row.value.id())
}

impl<'f> Comparison<'f> {
    pub fn new(before: &'f Test, after: Option<&'f Test>) -> Self {
        let (old, new) = (before.checks.as_slice(), after.map_or(&[][..], |after| &after.checks));
        let mut matching = Matching::new(old, new);
        // A test often checks one thing at several moments, so order decides where it can.
        let is_same =
            |(old, new): &(&Check, &Check)| (old.id, old.spelling, old.mute) == (new.id, new.spelling, new.mute);
        let head = old.iter().zip(new).take_while(is_same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
        (0..head).for_each(|index| matching.join(index, index));
        (1..=tail).for_each(|back| matching.join(old.len() - back, new.len() - back));
        matching.by_key(|check| Some((check.id, check.spelling, check.mute, check.guards.len())));
        matching.by_key(|check| Some((check.id, check.spelling, check.is_live())));
        matching.by_key(|check| Some((check.spelling, row_id(check), check.is_live())));
        matching.by_key(|check| Some((check.id, check.is_live())));
        matching.by_key(|check| (check.mute == Some(Mute::Tautology)).then_some(()));
        matching.by_key(|check| match &check.claims[..] {
            [claim] if claim.relation == Relation::Equals => {
                let sides = [claim.subject.id(), claim.expected.id()];
                Some((sides[0].min(sides[1]), sides[0].max(sides[1]), claim.negated, check.is_live()))
            }
            _ => None,
        });
        let matched = old
            .iter()
            .zip(&matching.partners)
            .filter_map(|(check, partner)| Some((check, &new[(*partner)?])))
            .collect();
        let missing = matching.single_before().into_iter().map(|index| &old[index]).collect();
        let fresh = matching.single_after().into_iter().map(|index| &new[index]).collect();
        Self { before, after, matched, missing, fresh }
    }
}

pub fn settle<'f>(comparison: &Comparison<'f>, survivors: &Survivors<'_, 'f>) -> TestPair<'f> {
    let mut settling = Settling {
        comparison,
        used: FxHashSet::default(),
        spent: FxHashSet::default(),
        by_root: FxHashMap::default(),
        rows: Default::default(),
    };
    let mut pair = TestPair { before: Some(comparison.before), after: comparison.after, ..TestPair::default() };
    let counts =
        |check: &Check| check.is_live() && !check.is_implicit && (comparison.after.is_some() || !check.is_from_hook);
    let mut outcomes: Vec<(&Check, Option<Loss>)> = Vec::new();
    outcomes.extend(
        comparison
            .matched
            .iter()
            .filter(|(old, _)| counts(old))
            .map(|(old, new)| (*old, settling.same_claims(old, new))),
    );
    let missing: Vec<&Check> = comparison.missing.iter().copied().filter(|check| counts(check)).collect();
    if !missing.is_empty() {
        settling.index();
    }
    // Checks that are merely respelled take their partners first, so that none is taken for another's rewrite.
    let mut lost: Vec<(&Check, Vec<&Atom>)> = Vec::new();
    let support = LazyCell::new(|| survivors.support_of(comparison));
    for check in missing {
        let (mut atoms, implier) = settling.not_implied(check);
        if !atoms.is_empty() && settling.was_redundant(check) {
            atoms.clear();
        }
        if !atoms.is_empty() {
            retain_unless_in_support(&support, check, &mut atoms);
            survivors.retain_lost(comparison, check, &mut atoms);
        }
        match implier {
            _ if !atoms.is_empty() => lost.push((check, atoms)),
            Some(implier) if has_looser_matcher(check, implier) => {
                outcomes.push((check, Some(loss(Change::Weakened, check, implier, Vec::new()))))
            }
            Some(implier) => outcomes.push((check, settling.new_guard(check, implier))),
            None => outcomes.push((check, None)),
        }
    }
    for round in [Round::SameRoot, Round::SameClaim, Round::Rebuilt, Round::Vague, Round::SimilarRoot] {
        lost.retain(|(check, atoms)| {
            settling.replaced(check, atoms, round).map(|loss| outcomes.push((check, loss))).is_none()
        });
    }
    let deleted = lost.into_iter().map(|(before, atoms)| Loss {
        change: Change::Deleted,
        before,
        after: None,
        atoms,
        guard: None,
    });
    for (check, loss) in outcomes {
        match loss {
            Some(loss) => pair.losses.push(loss),
            None => pair.kept.push(check),
        }
    }
    pair.losses.extend(deleted);
    settling.mark_reworked(&mut pair.losses);
    let is_newcomer = |new: &&&Check| new.is_live() && !new.is_implicit && !settling.spent.contains(&(**new as _));
    pair.newcomers = comparison.fresh.iter().filter(is_newcomer).count();
    pair
}

struct Settling<'a, 'f> {
    comparison: &'a Comparison<'f>,
    /// The new checks that already stand for an old one.
    used: FxHashSet<*const Check>,
    /// Those, and the larger ones that stand for some old check and may for more.
    spent: FxHashSet<*const Check>,
    /// The checks after the change by their roots, each with the old check that it plainly is.
    by_root: FxHashMap<u64, Vec<(&'f Check, Option<&'f Check>)>>,
    /// The rows that checks run for, before and after.
    rows: [FxHashSet<Option<u64>>; 2],
}

impl<'f> Settling<'_, 'f> {
    fn index(&mut self) {
        let Comparison { before, after, matched, fresh, .. } = self.comparison;
        for (new, old) in
            fresh.iter().map(|new| (*new, None)).chain(matched.iter().map(|(old, new)| (*new, Some(*old))))
        {
            root_keys(new).iter().for_each(|key| self.by_root.entry(key).or_default().push((new, old)));
        }
        self.rows = [Some(*before), *after].map(|test| test.iter().flat_map(|test| &test.checks).map(row_id).collect());
    }

    fn on_same_root(&self, check: &Check) -> Vec<(&'f Check, Option<&'f Check>)> {
        let keys = root_keys(check);
        let mut found: Vec<_> = keys
            .iter()
            .filter_map(|key| self.by_root.get(&key))
            .flat_map(|found| found.iter().take(4 * MAX_TRIED))
            .copied()
            .collect();
        let mut seen: FxHashSet<*const Check> = FxHashSet::default();
        found.retain(|(new, _)| seen.insert(*new));
        found
    }

    /// The atoms of a check that the test no longer implies, and a check that implies some of the others.
    fn not_implied(&mut self, check: &'f Check) -> (Vec<&'f Atom>, Option<&'f Check>) {
        let mut atoms: Vec<&Atom> = check.atoms().iter().collect();
        let mut implier: Option<&Check> = None;
        let mut on_root = self.on_same_root(check);
        // A check that is still written, and was edited, is judged by that edit and not by what its neighbours say.
        let place =
            |check: &'f Check| check.atoms().first().map(|atom| (atom.root.spelling(), &atom.path, check.epoch));
        if on_root
            .iter()
            .any(|(new, twin)| twin.is_none() && !new.is_implicit && (new.id == check.id || place(new) == place(check)))
        {
            on_root.retain(|(_, twin)| twin.is_none());
        }
        for (new, twin) in on_root.into_iter().filter(|(new, _)| new.is_live()) {
            // A check that stood at another moment of the test does not speak for this one.
            let is_lasting =
                |atom: &&Atom| is_existence(atom) && (atom.root.written().is_some() || atom.root.form() != Form::Call);
            if twin.is_some_and(|twin| twin.epoch != check.epoch && !atoms.iter().all(is_lasting)) {
                continue;
            }
            // Two checks that both stood there, on values that are written differently, were not meant as one.
            let spelling = |check: &Check| check.claims.first().map(|claim| claim.subject.spelling());
            if twin.is_some_and(|twin| twin.id == check.id && spelling(twin) != spelling(check)) {
                continue;
            }
            let count = atoms.len();
            retain_not_implied(&mut atoms, new, |new, old| new.root.is_like(&old.root));
            if atoms.len() < count {
                implier.get_or_insert(new);
                self.spent.insert(new);
            }
            if atoms.is_empty() {
                self.used.extend(
                    (count == check.atoms().len() && new.atoms().len() <= count).then_some(new as *const Check),
                );
                break;
            }
        }
        (atoms, implier)
    }
}

fn loss<'f>(change: Change, before: &'f Check, after: &'f Check, atoms: Vec<&'f Atom>) -> Loss<'f> {
    Loss { change, before, after: Some(after), atoms, guard: None }
}

/// A check is found by its value, or within its row by how that is written.
fn root_keys(check: &Check) -> Bag {
    let row = row_id(check).unwrap_or(0);
    check.atoms().iter().flat_map(|atom| [atom.root.id(), mix(atom.root.spelling(), row)]).collect()
}

fn retain_not_implied(atoms: &mut Vec<&Atom>, new: &Check, same_root: impl Fn(&Atom, &Atom) -> bool) {
    let place = |atom: &Atom| atom.path.iter().map(|field| words::hash(field)).fold(1, mix);
    let news = new.atoms();
    // Two large objects are compared place by place first, which leaves few atoms for the full search.
    if news.len() > 16 && atoms.len() > 16 {
        let by_place: FxHashMap<(u64, u8), &Atom> =
            news.iter().map(|atom| ((place(atom), atom.relation as u8), atom)).collect();
        atoms.retain(|old| {
            !by_place.get(&(place(old), old.relation as u8)).is_some_and(|new| same_root(new, old) && implies(new, old))
        });
    }
    let mut searches = 4 * MAX_TRIED;
    atoms.retain(|old| {
        searches = searches.saturating_sub(1);
        searches == 0 || !news.iter().any(|new| implies(new, old) && same_root(new, old))
    });
}
