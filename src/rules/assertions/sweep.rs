//! A change that rewrites checks by the dozen, as a move to another runner or to tables does.
//!
//! Among so many, some are bound to be misread or paired with the wrong successor. So only a plain loss blocks there: a
//! check with nothing in its place, or one that says less of its very subject.

use rustc_hash::FxHashSet;

use crate::change::{Hunk, Side};
use crate::facts::claim::Atom;
use crate::facts::tests::Check;
use crate::facts::words::{self, Bag};
use crate::facts::{SIDES, Site};
use crate::pairing::checks::{Change, Loss, is_edit_in_place};
use crate::pairing::tests::TestPair;
use crate::pairing::tests::wording::word_counts;
use crate::rules::Context;

const MANY_CHECKS: usize = 20;
/// Fewer checks do where they are shared by many tests.
const SHARED_CHECKS: usize = 5;
const MANY_TESTS: usize = 10;
const MAX_HUNK_LINES: usize = 400;

pub fn is_sweep(pairs: &[TestPair]) -> bool {
    let (mut checks, mut tests): (FxHashSet<&Site>, FxHashSet<&Site>) = Default::default();
    for (before, after) in pairs.iter().filter_map(|pair| pair.before.zip(pair.after)) {
        let now: FxHashSet<(u64, &str)> = after.checks.iter().map(|new| (new.id, new.matcher.as_str())).collect();
        for old in before.checks.iter().filter(|old| !old.is_implicit && !now.contains(&(old.id, &old.matcher))) {
            checks.insert(&old.site);
            tests.insert(&before.site);
        }
    }
    checks.len() >= MANY_CHECKS || checks.len() >= SHARED_CHECKS && tests.len() >= MANY_TESTS
}

/// Whether a loss could be no more than such a misreading.
pub fn is_doubtful(context: &Context, pair: &TestPair, loss: &Loss) -> bool {
    match (loss.change, loss.after) {
        (Change::Deleted, _) => {
            pair.newcomers > 0 && pair.deleted().filter(|old| !old.is_error_check).nth(pair.newcomers).is_none()
                || leaves_its_words(context, loss.before)
        }
        (Change::Rewritten, Some(new)) => !is_edit_in_place(loss) || keeps_expected_values(context, loss.before, new),
        (Change::Weakened | Change::FieldDropped | Change::Flipped, Some(_)) => !is_edit_in_place(loss),
        _ => false,
    }
}

/// Whether only the way to the expected value is another: the matcher, or the calls around the same literals.
fn keeps_expected_values(context: &Context, old: &Check, new: &Check) -> bool {
    let [had, has] = [old, new].map(|check| {
        let literals = check.claims.iter().flat_map(|claim| claim.expected.leaves()).filter(|leaf| leaf.is_literal());
        literals.flat_map(|leaf| words::of(leaf.text())).map(words::hash).collect::<Bag>()
    });
    let is_computed = old.claims.iter().any(|claim| claim.expected.walk().iter().any(|part| part.inner().is_some()));
    if old.matcher == new.matcher {
        return is_computed && !had.is_empty() && had == has;
    }
    let says_empty = |check: &Check| {
        let is_size = |atom: &Atom| atom.path.last().is_some_and(|field| field == "length");
        let is_empty =
            |atom: &Atom| atom.expected.is_nothing() || is_size(atom) && atom.expected.as_number() == Some(0.0);
        check.atoms().iter().any(|atom| !atom.negated && atom.path.len() <= 1 && is_empty(atom))
    };
    says_empty(old) && says_empty(new)
        || has.holds(&had)
        || had.is_all_in(&context.library.code(Side::After, &new.site))
}

/// Whether the edit that takes a check out puts each word of its subject and value back as often.
fn leaves_its_words(context: &Context, check: &Check) -> bool {
    let Some(file) = context.change.file(&check.site.path).filter(|file| file.after.is_some()) else { return false };
    let hunks = &file.hunks()[file.hunks().partition_point(|hunk| hunk.before.end < check.site.first)..];
    let own = &hunks[..hunks.partition_point(|hunk| hunk.before.start < check.site.last)];
    if own.is_empty() || own.iter().any(|hunk| hunk.before.len() > MAX_HUNK_LINES) {
        return false;
    }
    let [old, new] = SIDES.map(|side| {
        let lines = |hunk: &Hunk| Site {
            path: file.version(side).map_or(&*check.site.path, |version| &version.path).into(),
            first: hunk.lines(side).start + 1,
            last: hunk.lines(side).end,
            offset: 0,
        };
        let edited = own.iter().filter(|hunk| !hunk.lines(side).is_empty());
        word_counts(&edited.map(|hunk| context.library.code(side, &lines(hunk)) + "\n").collect::<String>())
    });
    let sides = check.claims.iter().flat_map(|claim| [&claim.subject, &claim.expected]);
    let meant: Bag = sides.flat_map(|side| side.written_words().iter().collect::<Vec<u64>>()).collect();
    let mut written = word_counts(&context.library.code(Side::Before, &check.site));
    let matcher = Bag::of_parts(&check.matcher);
    written.retain(|word, _| meant.has(*word) && !matcher.has(*word));
    !new.is_empty() && written.len() > 1 && written.keys().all(|word| new.get(word) >= old.get(word))
}
