//! What stands in the place of a check that is no longer implied.

use super::contrast::{contradicts, is_negation};
use super::kinship::{is_flag, is_strong};
use super::likeness::{is_written_alike, root_likeness, row_likeness, says_the_same, spells_out};
use super::{Change, Loss, MAX_TRIED, Settling, loss, retain_not_implied, row_id};
use crate::facts::claim::{Atom, Relation};
use crate::facts::term::{ARGUMENT, Form, THROWN, Term};
use crate::facts::tests::{Check, Mute, Test};
use crate::facts::words::Bag;
use crate::pairing::comparison::{are_related, classify};
use crate::pairing::implication::{implies, is_existence};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Round {
    /// A new check on the same value.
    SameRoot,
    /// The same claim about another value.
    SameClaim,
    /// A claim that is written much alike, where the old value is no longer computed at all.
    Rebuilt,
    /// A vague check on the same value under another name, which often only guards the real successor.
    Vague,
    /// Another claim about a value that is computed in a like way.
    SimilarRoot,
}

impl<'f> Settling<'_, 'f> {
    pub(super) fn is_still_computed(&self, root: &Term) -> bool {
        let id = root.value().id();
        self.by_root.contains_key(&root.id())
            || self.comparison.after.is_some_and(|after| {
                after.bound.contains(&id) || after.actions.iter().any(|action| action.term.id() == id)
            })
    }

    /// Whether a new check can stand for an old one, as far as their rows go.
    pub(super) fn rows_fit(&self, old: &Check, new: &Check, same_root: bool) -> bool {
        let is_edited_row = !self.rows[1].contains(&row_id(old)) && !self.rows[0].contains(&row_id(new));
        match (&old.row, &new.row) {
            (Some(before), Some(after)) if before.value.id() != after.value.id() => {
                is_edited_row && (same_root || row_likeness(&before.value, &after.value) >= 0.5)
            }
            _ => true,
        }
    }

    /// Looks for what stands in a lost check's place. `Some(None)` is a harmless replacement.
    pub(super) fn replaced(&mut self, old: &'f Check, lost: &[&'f Atom], round: Round) -> Option<Option<Loss<'f>>> {
        let root = &lost.first()?.root;
        if round == Round::Rebuilt && self.is_still_computed(root) {
            return None;
        }
        // The error that a callback got is made much like its other arguments, and must not take their successors.
        if old.is_error_check && root.is_operation(ARGUMENT) && round == Round::SimilarRoot {
            return None;
        }
        let is_free = |new: &&Check| !self.used.contains(&(*new as *const Check));
        // An `unwrap` on the way to a new check is no successor of its own.
        let is_step_of_another = |new: &Check| {
            new.is_implicit
                && self.comparison.fresh.iter().take(MAX_TRIED).any(|other| !other.is_implicit && is_free(other))
        };
        let candidates: Vec<&Check> = match round {
            Round::SameRoot | Round::Vague => self
                .on_same_root(old)
                .into_iter()
                .filter(|(_, twin)| twin.is_none())
                .map(|(new, _)| new)
                .filter(|new| is_free(new) && !is_step_of_another(new))
                .filter(|new| is_aside(old, new) == (round == Round::Vague))
                .collect(),
            _ => self
                .comparison
                .fresh
                .iter()
                .copied()
                .filter(is_free)
                .filter(|new| !new.is_implicit && (!new.is_error_check || !is_strong(old) || round == Round::SameClaim))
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
                Round::SameRoot | Round::Vague => related.then_some(1.0),
                Round::SameClaim => says_the_same(old, new).filter(|_| new.is_live()),
                Round::Rebuilt => is_written_alike(old, new).filter(|_| new.is_live()),
                Round::SimilarRoot if is_filler => Some(0.0),
                Round::SimilarRoot if stops_short(root, new) => Some(0.5),
                Round::SimilarRoot => Some(root_likeness(root, &first.root)).filter(|alike| related && *alike >= 0.5),
            };
            let is_ghost = new.mute == Some(Mute::Discarded)
                && (!same_place || lost.iter().all(|atom| atom.relation == Relation::Throws && atom.negated));
            alike
                .filter(|_| {
                    !is_ghost && !self.leaves_out(new, old) && self.rows_fit(old, new, first.root.id() == root.id())
                })
                .map(|alike| alike + f32::from(same_place) + f32::from(new.id == old.id))
        };
        let scored = candidates.iter().rev().filter_map(|new| Some((likeness(new)?, *new)));
        let (_, new) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        self.spent.insert(new);
        // One object check, or one error in place of a value, can stand for several old checks, so it stays free.
        let throws =
            |check: &Check| check.atoms().iter().any(|atom| atom.relation == Relation::Throws && !atom.negated);
        // So can an unknown matcher that is given several values.
        if !(has_many_values(new) && round == Round::SameRoot)
            && new.atoms().len() <= old.atoms().len().max(2)
            && (!throws(new) || throws(old) || round != Round::SameRoot)
        {
            self.used.insert(new);
        }
        Some(self.replacement(old, lost, new, round))
    }

    /// Whether an unknown matcher is given the values of other lost checks, and not of this one.
    fn leaves_out(&self, new: &Check, old: &Check) -> bool {
        let is_given = |old: &Check| {
            let given =
                |value: &Term| new.claims.iter().flat_map(|it| it.expected.leaves()).any(|it| it.id() == value.id());
            old.claims.iter().all(|claim| claim.expected.leaves().filter(|leaf| leaf.is_literal()).all(given))
        };
        has_many_values(new)
            && !is_given(old)
            && self.comparison.missing.iter().take(MAX_TRIED).any(|other| is_given(other))
    }

    fn replacement(&self, old: &'f Check, lost: &[&'f Atom], new: &'f Check, round: Round) -> Option<Loss<'f>> {
        let compares_itself = new.is_self_comparison && !old.is_self_comparison;
        if let Some(mute) = new.mute.or(compares_itself.then_some(Mute::SelfComparison)) {
            return Some(loss(Change::Muted(mute), old, new, lost.to_vec()));
        }
        let mut lost = lost.to_vec();
        retain_not_implied(&mut lost, new, |_, _| true);
        match round {
            Round::Rebuilt => return self.new_guard(old, new),
            Round::SimilarRoot if lost.first().is_some_and(|atom| stops_short(&atom.root, new)) => {
                return Some(loss(Change::Weakened, old, new, lost));
            }
            _ => {}
        }
        if round == Round::SameClaim || lost.is_empty() {
            return self.same_claims(old, new);
        }
        if is_negation(old, new) && !self.input_changed(old, lost[0], new) {
            return Some(loss(Change::Flipped, old, new, lost));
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
        let change_of = |atom: &&Atom| match classify(atom, &news) {
            Change::Weakened if news.iter().any(|new| contradicts(new, atom)) => Change::Rewritten,
            change => change,
        };
        let mut changes = lost.iter().take(4 * MAX_TRIED).map(change_of).peekable();
        let only_if_thrown = matches!(lost[..], [atom] if atom.relation == Relation::Throws && !atom.negated)
            && new.atoms().iter().all(|atom| atom.path.first().is_some_and(|field| field == THROWN));
        if only_if_thrown {
            return Some(loss(Change::Guarded, old, new, lost.clone()));
        }
        // Where the outcome itself is another, its lost details are no separate weakening.
        let is_new_outcome = changes.peek() == Some(&Change::Rewritten) && lost[0].relation == Relation::Throws;
        let change = if is_new_outcome { Change::Rewritten } else { changes.max()? };
        if change == Change::Snapshot && lost[0].expected.as_text().is_some_and(|recorded| spells_out(new, recorded)) {
            return self.new_guard(old, new);
        }
        let is_bound = |atom: &&Atom| {
            use Relation::{Above, AtLeast, AtMost, Below, Contains, EndsWith, Matches, StartsWith};
            let is_on_error = atom.path.first().is_some_and(|field| field == THROWN);
            (matches!(atom.relation, Above | AtLeast | Below | AtMost)
                || matches!(atom.relation, Contains | Matches | StartsWith | EndsWith) && !is_on_error)
                && news.iter().any(|new| new.relation == atom.relation && new.path == atom.path)
        };
        let follows_input =
            matches!(change, Change::Respelled | Change::Rewritten | Change::FieldDropped | Change::Flipped)
                || change == Change::Weakened && lost.iter().all(is_bound);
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

/// The first part of what an unknown matcher expects is its own name.
fn has_many_values(check: &Check) -> bool {
    matches!(check.atoms(), [atom] if atom.relation == Relation::Other && atom.expected.parts().len() > 2)
}

/// Whether a new check pins nothing down, and is written about something else than the old one, which did.
fn is_aside(old: &Check, new: &Check) -> bool {
    let says_much = |check: &Check| is_strong(check) && !is_flag(check);
    let names = |check: &Check| check.claims.first().map(|claim| claim.subject.written_words()).unwrap_or_default();
    new.is_live() && says_much(old) && !says_much(new) && names(old).shared(&names(new)) == 0
}

/// Whether a check says only that a value is there, or throws, where the old one went on to compute `root` from it.
fn stops_short(root: &Term, new: &Check) -> bool {
    let is_on_the_way = |atom: &Atom| root.chain().skip(1).any(|link| link.id() == atom.root.id());
    let is_vague = |atom: &Atom| is_existence(atom) || atom.relation == Relation::Throws;
    new.is_live() && new.atoms().iter().all(|atom| is_vague(atom) && is_on_the_way(atom))
}
