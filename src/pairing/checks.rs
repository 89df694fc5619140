//! What became of each check of one test.

use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::{are_related, classify};
use super::implication::{implies, is_existence};
use super::matching::Matching;
use super::survivors::Survivors;
use super::tests::TestPair;
use crate::facts::claim::{Atom, Claim, Relation};
use crate::facts::literal;
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Check, Guard, Mute, Test, is_checking_name};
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
    /// The variable that it checked is gone, and a check of something else has come.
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

/// How alike two rows are: by their cells, or by the words in them.
pub fn row_likeness(old: &Term, new: &Term) -> f32 {
    let cells = |row: &Term| {
        row.parts()
            .iter()
            .map(|cell| if cell.form() == Form::Pair { &cell.parts()[0] } else { cell })
            .map(Term::id)
            .collect::<Bag>()
    };
    let words = |row: &Term| {
        row.leaves()
            .filter(|leaf| leaf.form() != Form::Pair)
            .flat_map(|leaf| words::of(leaf.text()))
            .map(words::hash)
            .collect::<Bag>()
    };
    let (old_cells, new_cells) = (cells(old), cells(new));
    // A table that gains a column keeps its rows.
    let kept = if old_cells.is_empty() {
        f32::from(new_cells.iter().any(|cell| cell == old.id()))
    } else {
        old_cells.share_in(&new_cells).floor()
    };
    if old.id() == new.id() {
        1.0
    } else {
        old_cells.similarity(&new_cells).max(0.9 * kept).max(words(old).similarity(&words(new)) - 0.1)
    }
}

pub fn settle<'f>(comparison: &Comparison<'f>, survivors: &Survivors<'_, 'f>) -> TestPair<'f> {
    let mut settling =
        Settling { comparison, used: FxHashSet::default(), by_root: FxHashMap::default(), rows: Default::default() };
    let mut pair = TestPair {
        before: Some(comparison.before),
        after: comparison.after,
        losses: Vec::new(),
        kept: Vec::new(),
        duplicates: 0,
    };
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
    for check in missing {
        let (mut atoms, implier) = settling.not_implied(check);
        if !atoms.is_empty() {
            survivors.retain_lost(comparison, check, &mut atoms);
        }
        match implier {
            _ if !atoms.is_empty() => lost.push((check, atoms)),
            Some(implier) => outcomes.push((check, settling.new_guard(check, implier))),
            None => outcomes.push((check, None)),
        }
    }
    for round in [Round::SameRoot, Round::SameClaim, Round::SimilarRoot] {
        lost.retain(|(check, atoms)| {
            settling.replaced(check, atoms, round).map(|loss| outcomes.push((check, loss))).is_none()
        });
    }
    outcomes.extend(lost.into_iter().map(|(before, atoms)| {
        (before, Some(Loss { change: settling.removal(before), before, after: None, atoms, guard: None }))
    }));
    for (check, loss) in outcomes {
        // Looking for a duplicate parses a whole file, so it is the last resort.
        let is_unique = |loss: &Loss| {
            let mut atoms = loss.atoms.clone();
            survivors.retain_unique(comparison, check, &mut atoms);
            !atoms.is_empty()
        };
        let may_be_duplicate = |loss: &Loss| {
            matches!(loss.change, Change::Deleted | Change::Reworked | Change::Weakened) && !loss.atoms.is_empty()
        };
        match loss {
            Some(loss) if may_be_duplicate(&loss) && !is_unique(&loss) => pair.duplicates += 1,
            Some(loss) => pair.losses.push(loss),
            None => pair.kept.push(check),
        }
    }
    pair
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// A new check on the same value.
    SameRoot,
    /// The same claim about another value.
    SameClaim,
    /// Another claim about a value that is computed in a like way.
    SimilarRoot,
}

struct Settling<'a, 'f> {
    comparison: &'a Comparison<'f>,
    /// The new checks that already stand for an old one.
    used: FxHashSet<*const Check>,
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
        for (new, twin) in self.on_same_root(check).into_iter().filter(|(new, _)| new.is_live()) {
            // A check that stood at another moment of the test does not speak for this one.
            if twin.is_some_and(|twin| twin.epoch != check.epoch && !atoms.iter().all(|atom| is_existence(atom))) {
                continue;
            }
            let count = atoms.len();
            retain_not_implied(&mut atoms, new, |new, old| new.root.is_like(&old.root));
            if atoms.len() < count {
                implier.get_or_insert(new);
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

    /// Two checks that say the same, of subjects that are the same or are written alike.
    fn same_claims(&self, old: &'f Check, new: &'f Check) -> Option<Loss<'f>> {
        let is_pair = |pairs: &[crate::facts::pack::Names]| {
            pairs.iter().any(|pair| pair.iter().eq([old.matcher.as_str(), new.matcher.as_str()]))
        };
        let is_object = || {
            old.claims.iter().any(|claim| !matches!(claim.expected.form(), Form::Text | Form::Number | Form::Constant))
        };
        if old.matcher != new.matcher
            && (is_pair(&old.tables.looser) || is_pair(&old.tables.looser_on_objects) && is_object())
        {
            return Some(loss(Change::Weakened, old, new, Vec::new()));
        }
        let has_new_literals = || self.literals_differ(old, new);
        self.new_guard(old, new).or_else(|| has_new_literals().then(|| loss(Change::Input, old, new, Vec::new())))
    }

    /// Whether some literal that fed the old check is gone, and another has come.
    fn literals_differ(&self, old: &Check, new: &Check) -> bool {
        let (before, Some(after)) = (self.comparison.before, self.comparison.after) else { return false };
        let last_action = |test: &'f Test, check: &Check| {
            test.actions_before(check).take(8).find(|action| !action.is_named).map(|action| &action.term)
        };
        let actions = [last_action(before, old), last_action(after, new)];
        if old.id == new.id && actions[0].map(Term::id) == actions[1].map(Term::id) {
            return false;
        }
        let literals = |check: &Check, action: Option<&Term>| {
            let terms = check.claims.iter().map(|claim| &claim.subject).chain(action);
            terms.flat_map(Term::leaves).filter(|leaf| leaf.is_literal()).map(Term::id).collect::<Bag>()
        };
        let same_callee =
            actions[0].and_then(Term::inner).map(Term::id) == actions[1].and_then(Term::inner).map(Term::id);
        let (old, new) =
            (literals(old, actions[0].filter(|_| same_callee)), literals(new, actions[1].filter(|_| same_callee)));
        old.share_in(&new) < 1.0 && new.share_in(&old) < 1.0
    }

    fn new_guard(&self, old: &'f Check, new: &'f Check) -> Option<Loss<'f>> {
        let after = self.comparison.after.filter(|_| !new.guards.is_empty())?;
        let is_same = |a: &Guard, b: &Guard| a.condition.is_like(&b.condition);
        let is_established = |guard: &Guard| {
            let free = after
                .checks
                .iter()
                .filter(|check| check.is_live() && !check.guards.iter().any(|own| is_same(own, guard)));
            let atoms = guard.atoms(new.tables);
            let mut open: Vec<&Atom> = atoms.iter().collect();
            free.take(8 * MAX_TRIED)
                .for_each(|check| retain_not_implied(&mut open, check, |new, old| new.root.is_like(&old.root)));
            open.is_empty()
        };
        // Where the other branch makes a check as strong on the same value, the condition only chooses what to expect.
        let has_twin = |guard: &Guard| {
            let opposite = guard.condition.negated();
            let strength =
                |check: &Check| check.atoms().first().map(|atom| (atom.root.id(), atom.path.clone(), atom.relation));
            after.checks.iter().any(|check| {
                check.is_live()
                    && check.guards.iter().any(|own| own.condition.id() == opposite.id())
                    && strength(check) == strength(new)
            })
        };
        let weight = |guards: &[&Guard]| guards.iter().map(|guard| guard.atoms(new.tables).len().min(2)).sum::<usize>();
        let added: Vec<&Guard> = new
            .guards
            .iter()
            .filter(|guard| {
                !old.guards.iter().any(|own| is_same(own, guard)) && !is_established(guard) && !has_twin(guard)
            })
            .collect();
        let removed: Vec<&Guard> =
            old.guards.iter().filter(|guard| !new.guards.iter().any(|own| is_same(own, guard))).collect();
        (weight(&added) > weight(&removed))
            .then(|| Loss { guard: added.last().copied(), ..loss(Change::Guarded, old, new, Vec::new()) })
    }

    /// A test that is built anew around other variables cannot be compared check by check.
    fn removal(&self, old: &Check) -> Change {
        let variable = old
            .atoms()
            .first()
            .map(|atom| atom.root.written().unwrap_or(&atom.root))
            .filter(|root| root.form() == Form::Name);
        let is_gone =
            variable.zip(self.comparison.after).is_some_and(|(variable, after)| !after.names.contains(&variable.id()));
        let is_strong = |new: &&&Check| {
            new.is_live() && !new.is_implicit && !new.atoms().iter().all(is_existence) && self.rows_fit(old, new, false)
        };
        let successor = self.comparison.fresh.iter().filter(|_| is_gone).take(MAX_TRIED).find(is_strong);
        // A new call to a checking function that is out of view may well make the old check.
        let own_calls: FxHashSet<&str> =
            self.comparison.before.actions.iter().filter_map(|action| action.term.inner()).map(Term::text).collect();
        let new_calls = self
            .comparison
            .after
            .iter()
            .flat_map(|after| &after.actions)
            .filter(|action| !action.is_named)
            .filter_map(|action| action.term.inner())
            .map(Term::text);
        if { new_calls }.any(|name| !own_calls.contains(name) && is_checking_name(name)) {
            return Change::Reworked;
        }
        if successor.is_some() && self.comparison.before.names.contains(&variable.map_or(0, Term::id)) {
            Change::Reworked
        } else {
            Change::Deleted
        }
    }

    /// Whether a new check can stand for an old one, as far as their rows go.
    fn rows_fit(&self, old: &Check, new: &Check, same_root: bool) -> bool {
        let is_edited_row = !self.rows[1].contains(&row_id(old)) && !self.rows[0].contains(&row_id(new));
        match (&old.row, &new.row) {
            (Some(before), Some(after)) if before.value.id() != after.value.id() => {
                is_edited_row && (same_root || row_likeness(&before.value, &after.value) >= 0.5)
            }
            _ => true,
        }
    }

    /// Looks for what stands in a lost check's place. `Some(None)` is a harmless replacement.
    fn replaced(&mut self, old: &'f Check, lost: &[&'f Atom], round: Round) -> Option<Option<Loss<'f>>> {
        let root = &lost.first()?.root;
        let is_free = |new: &&Check| !self.used.contains(&(*new as *const Check));
        let candidates: Vec<&Check> = match round {
            Round::SameRoot => self
                .on_same_root(old)
                .into_iter()
                .filter(|(_, twin)| twin.is_none())
                .map(|(new, _)| new)
                .filter(is_free)
                .collect(),
            _ => self
                .comparison
                .fresh
                .iter()
                .copied()
                .filter(is_free)
                .filter(|new| !new.is_implicit)
                .take(MAX_TRIED)
                .collect(),
        };
        let likeness = |new: &Check| -> Option<f32> {
            let atoms = || new.atoms().iter();
            let first = atoms().find(|atom| atom.root.is_like(root)).or(atoms().next())?;
            let related = atoms().any(|atom| {
                lost.iter().take(MAX_TRIED).any(|old| are_related(atom, old))
                    || old.atoms().iter().take(MAX_TRIED).any(|old| implies(atom, old))
            });
            let same_place = atoms().any(|atom| atom.path == lost[0].path);
            let is_filler = new.mute == Some(Mute::Tautology) && first.root.is_literal();
            let alike = match round {
                Round::SameRoot => related.then_some(1.0),
                Round::SameClaim => says_the_same(old, new).filter(|_| new.is_live()),
                Round::SimilarRoot if is_filler => Some(0.0),
                Round::SimilarRoot => Some(root_likeness(root, &first.root)).filter(|alike| related && *alike >= 0.5),
            };
            let is_ghost = new.mute == Some(Mute::Discarded) && !same_place;
            alike
                .filter(|_| !is_ghost && self.rows_fit(old, new, first.root.id() == root.id()))
                .map(|alike| alike + f32::from(same_place) + f32::from(new.id == old.id))
        };
        let scored = candidates.iter().rev().filter_map(|new| Some((likeness(new)?, *new)));
        let (_, new) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        // One object check can stand for several old ones, so it stays free.
        if new.atoms().len() <= old.atoms().len().max(2) {
            self.used.insert(new);
        }
        Some(self.replacement(old, lost, new, round))
    }

    fn replacement(&self, old: &'f Check, lost: &[&'f Atom], new: &'f Check, round: Round) -> Option<Loss<'f>> {
        if let Some(mute) = new.mute {
            return Some(loss(Change::Muted(mute), old, new, lost.to_vec()));
        }
        let mut lost = lost.to_vec();
        retain_not_implied(&mut lost, new, |_, _| true);
        if round == Round::SameClaim || lost.is_empty() {
            return self.same_claims(old, new);
        }
        // What both checks say tells nothing of the edit, except for the shape of the whole.
        let is_shape = |atom: &Atom| {
            atom.relation == Relation::Keys
                || atom.path.last().is_some_and(|field| field == "length")
                || atom.relation == Relation::Throws
        };
        let is_unchanged = |new: &Atom| {
            old.atoms().iter().take(8).any(|old| old.path == new.path && implies(old, new) && implies(new, old))
        };
        let news: Vec<&Atom> = new.atoms().iter().filter(|atom| is_shape(atom) || !is_unchanged(atom)).collect();
        let mut changes = lost.iter().take(4 * MAX_TRIED).map(|atom| classify(atom, &news)).peekable();
        // Where the outcome itself is another, its lost details are no separate weakening.
        let is_new_outcome = changes.peek() == Some(&Change::Rewritten) && lost[0].relation == Relation::Throws;
        let change = if is_new_outcome { Change::Rewritten } else { changes.max()? };
        if change == Change::Snapshot && lost[0].expected.as_text().is_some_and(|recorded| spells_out(new, recorded)) {
            return self.new_guard(old, new);
        }
        let is_bound = |atom: &&Atom| {
            !matches!(atom.relation, Relation::Equals | Relation::Keys)
                && news.iter().any(|new| new.relation == atom.relation && new.path == atom.path)
        };
        let follows_input =
            matches!(change, Change::Respelled | Change::Rewritten | Change::FieldDropped | Change::Flipped)
                || change == Change::Weakened && lost.iter().all(is_bound) && lost[0].relation != Relation::Near;
        if follows_input && self.input_changed(old, lost[0], new) {
            return self.new_guard(old, new);
        }
        Some(loss(change, old, new, lost))
    }

    fn input_changed(&self, old: &Check, lost: &Atom, new: &Check) -> bool {
        let (before, Some(after)) = (self.comparison.before, self.comparison.after) else { return false };
        // A step that holds no value, such as a pause or a flush, is no new input.
        let is_input = |term: &Term| {
            term.form() != Form::Call
                || term.arguments().iter().any(|it| !it.is_operation("fn"))
                || term.parts()[0].form() == Form::Member
        };
        let steps = |test: &Test, check: &Check, named_too: bool| {
            test.actions_before(check)
                .filter(|action| (named_too || !action.is_named) && is_input(&action.term))
                .map(|action| action.term.id())
                .collect::<Bag>()
        };
        let surroundings = |test: &Test| test.surroundings.iter().flat_map(|ids| ids.iter().copied()).collect::<Bag>();
        let is_fed_otherwise = |term: &Term| !new.atoms().iter().any(|atom| atom.root.id() == term.id());
        is_fed_otherwise(&lost.root)
            || steps(before, old, true).share_in(&steps(after, new, true)) < 1.0
            || steps(after, new, false).share_in(&steps(before, old, true)) < 1.0
            || surroundings(before).share_in(&surroundings(after)) < 1.0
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

/// Whether a check expects just what a snapshot's text records.
pub fn spells_out(check: &Check, recorded: &str) -> bool {
    let recorded = literal::snapshot(recorded);
    let is_inline = |claim: &&Claim| claim.relation == Relation::Snapshot;
    if let Some(inline) = check.claims.iter().find(is_inline).and_then(|claim| claim.expected.as_text()) {
        return literal::snapshot(inline) == recorded;
    }
    // Class names label a snapshot's objects, and are no part of their values.
    let values: Bag = recorded
        .lines()
        .filter(|line| !line.ends_with(" {") || line.contains(':'))
        .flat_map(words::of)
        .filter(|word| *word != "Error")
        .map(words::hash)
        .collect();
    let expected: Bag = check
        .claims
        .iter()
        .flat_map(|claim| claim.expected.leaves())
        .flat_map(|leaf| words::of(leaf.text()))
        .map(words::hash)
        .collect();
    values.share_in(&expected) == 1.0
}

fn root_likeness(old: &Term, new: &Term) -> f32 {
    let callee = |root: &Term| root.inner().map(|callee| callee.text().to_owned());
    let same_callee = callee(old).is_some() && callee(old) == callee(new);
    let same_arguments =
        !old.arguments().is_empty() && old.arguments().iter().map(Term::id).eq(new.arguments().iter().map(Term::id));
    old.bag().similarity(&new.bag()).max(if same_callee || same_arguments { 0.5 } else { 0.0 })
}

/// How surely `new` is `old` with its subject written another way, or fed another input.
fn says_the_same(old: &Check, new: &Check) -> Option<f32> {
    let is_same_claim = |(old, new): (&Atom, &Atom)| implies(&Atom { path: old.path.clone(), ..new.clone() }, old);
    let (olds, news) = (old.atoms(), new.atoms());
    let same_parts = olds.iter().zip(news).skip(1).all(|(old, new)| old.path.last() == new.path.last());
    if olds.len() > news.len() || !same_parts || !olds.iter().zip(news).all(is_same_claim) {
        return None;
    }
    let (old, new) = (olds.first()?, news.first()?);
    let subject_words = |atom: &Atom| {
        let own_name = atom.root.written().or(atom.root.inner()).unwrap_or(&atom.root).text();
        let last = &atom.path[atom.path.len().saturating_sub(2)..];
        Bag::of_parts(&if last.is_empty() {
            own_name.to_owned()
        } else {
            last[usize::from(last[last.len() - 1] != "length" && last.len() > 1)..].join(" ").replace("length", "count")
        })
    };
    let named_alike =
        old.path == new.path && !old.path.is_empty() || subject_words(old).shared(&subject_words(new)) > 0;
    let alike = root_likeness(&old.root, &new.root);
    // `true`, `null` and `0` are expected of many things, while a longer value names its own subject.
    let is_distinctive = olds.len() > 1
        || !old.expected.is_literal()
        || old.expected.form() != Form::Constant && old.expected.text().len() > 1;
    let is_replaced_call = old.path.is_empty() && new.path.is_empty() && alike >= 0.5;
    (named_alike || is_distinctive || is_replaced_call).then_some(alike + f32::from(named_alike))
}
