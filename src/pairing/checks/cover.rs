//! Checks that say nothing more, beside one that spells out the whole value.

use super::{MAX_TRIED, Settling};
use crate::facts::claim::{Atom, Relation};
use crate::facts::term::Form;
use crate::facts::tests::Check;

impl Settling<'_, '_> {
    /// Whether a check that passed beside this one still fixes the value whose size or content it asked about.
    pub(super) fn was_redundant(&self, old: &Check) -> bool {
        let is_beside = |twin: &Check| twin.epoch == old.epoch && twin.guards.len() <= old.guards.len();
        let mut others = self.on_same_root(old).into_iter().take(MAX_TRIED);
        others.any(|(new, twin)| twin.is_some_and(|twin| twin.id == new.id && is_beside(twin)) && fixes(new, old))
    }
}

/// Whether `whole` leaves only one outcome for `part`. It need not be the one that `part` asks for.
pub(super) fn fixes(whole: &Check, part: &Check) -> bool {
    use Relation::{Contains, EndsWith, Equals, Keys, Matches, Snapshot, StartsWith};
    let [claim] = &whole.claims[..] else { return false };
    let is_spelled_out = matches!(claim.expected.form(), Form::Text | Form::List | Form::Map);
    let is_exact = |atom: &Atom| !atom.negated && matches!(atom.relation, Equals | Keys | Snapshot);
    let is_size = |atom: &Atom| atom.path.last().is_some_and(|field| field == "length");
    let is_on_whole = |atom: &Atom| {
        let place = &atom.path[..atom.path.len() - usize::from(is_size(atom))];
        whole.atoms().first().is_some_and(|own| own.root.id() == atom.root.id() && own.path == place)
            && (is_size(atom) || matches!(atom.relation, Contains | Matches | StartsWith | EndsWith))
            && atom.expected.is_literal()
    };
    whole.is_live()
        && is_spelled_out
        && matches!(claim.relation, Equals | Snapshot)
        && whole.atoms().iter().all(is_exact)
        && !part.atoms().is_empty()
        && part.atoms().iter().all(is_on_whole)
}
