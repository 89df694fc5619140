//! How alike two tests are that share neither title nor body.

use std::sync::LazyLock;

use super::Placed;
use crate::facts::claim::Claim;
use crate::facts::term::{Form, Term};
use crate::facts::tests::TestKind;
use crate::facts::words::{self, Bag, mix};
use crate::pairing::checks;
use crate::pairing::survivors::is_written_in;

/// Title words that say nothing of what is tested.
const FILLER: &str = "a an and be can correctly doctest for if in is it of on properly should test tests that the to when with work works";
/// The score from which two tests with different titles and bodies are one test, edited.
const SAME_TEST: f32 = 0.5;

pub fn title_words(title: &str) -> Bag {
    static SILENT: LazyLock<Bag> = LazyLock::new(|| Bag::of(FILLER));
    words::part_hashes(title).filter(|word| !SILENT.has(*word)).collect()
}

/// What a test is like, as sets that can be compared.
pub(super) struct Profile<'f> {
    placed: Placed<'f>,
    title: Bag,
    /// The values that it checks, and the checks as written.
    roots: Bag,
    spellings: Bag,
    /// Its checks that hold their own input, and all that it writes out.
    claims: Bag,
    verdicts: Bag,
    actions: Bag,
    words: Bag,
    expected: Bag,
    /// The literals that go into it.
    inputs: Bag,
    /// The expected values that are too particular to recur by chance.
    distinctive: Bag,
}

impl<'f> Profile<'f> {
    fn new(placed: &Placed<'f>) -> Self {
        let test = placed.test;
        let own_checks = || test.checks.iter().filter(|check| !check.is_from_hook).take(64);
        let subjects =
            || own_checks().flat_map(|check| &check.claims).flat_map(|claim| [&claim.subject, &claim.expected]);
        let terms = subjects().chain(test.actions.iter().rev().take(64).map(|action| &action.term));
        let has_input = |claim: &Claim| claim.subject.leaves().any(Term::is_literal);
        Self {
            placed: *placed,
            title: title_words(test.own_title()),
            roots: own_checks().filter_map(|check| check.atoms().first()).map(|atom| atom.root.id()).collect(),
            expected: own_checks().flat_map(|check| &check.claims).map(|claim| claim.expected.value().id()).collect(),
            distinctive: (own_checks().flat_map(|check| &check.claims).flat_map(|claim| claim.expected.leaves()))
                .filter(|leaf| {
                    matches!(leaf.form(), Form::Text | Form::Number | Form::Pattern) && leaf.text().len() > 3
                })
                .map(|leaf| words::digest(leaf.text()))
                .collect(),
            inputs: (own_checks().flat_map(|check| &check.claims).map(|claim| &claim.subject))
                .chain(test.actions.iter().skip(test.hook_actions).take(64).map(|action| &action.term))
                .flat_map(Term::leaves)
                .filter(|leaf| leaf.is_literal())
                .map(Term::id)
                .collect(),
            claims: own_checks()
                .filter(|check| !check.is_implicit && check.claims.iter().any(has_input))
                // A helper's check may get its input through the steps, and is then the same for every caller.
                .filter(|check| is_written_in(test, check) || check.epoch <= test.hook_actions)
                .map(|check| check.id)
                .collect(),
            verdicts: own_checks().filter(|check| !check.is_implicit).map(|check| check.spelling).collect(),
            spellings: own_checks().map(|check| check.spelling).collect(),
            actions: test.actions.iter().filter(|action| !action.is_named).map(|action| action.term.id()).collect(),
            words: terms.flat_map(Term::leaves).map(|leaf| words::hash(leaf.text())).collect(),
        }
    }

    pub fn with_features(placed: &Placed<'f>) -> (Self, Vec<u64>) {
        let profile = Self::new(placed);
        let in_file = profile
            .title
            .iter()
            .chain(profile.words.iter())
            .chain(profile.spellings.iter())
            .map(|feature| mix(placed.file as u64 + 1, feature));
        let anywhere =
            profile.roots.iter().chain(profile.actions.iter()).chain(profile.title.iter()).chain(profile.words.iter());
        let features = in_file.chain(anywhere).chain([words::hash(placed.test.own_title())]).collect();
        (profile, features)
    }

    /// How alike the bodies are, from 0 to 0.65.
    fn likeness(&self, other: &Self) -> f32 {
        let acts_alike = if self.actions.is_empty() && other.actions.is_empty() {
            1.0
        } else {
            self.actions.similarity(&other.actions)
        };
        let checks_alike = self.roots.similarity(&other.roots).max(0.4 * self.spellings.similarity(&other.spellings));
        let behaviour = if self.roots.is_empty() || other.roots.is_empty() {
            self.actions.similarity(&other.actions)
        } else {
            checks_alike * (0.4 + 0.6 * acts_alike)
        };
        0.35 * behaviour + 0.3 * self.words.similarity(&other.words)
    }

    fn keeps_distinctive_values(&self, other: &Self) -> bool {
        !self.distinctive.is_empty()
            && other.distinctive.holds(&self.distinctive)
            && self.words.similarity(&other.words) >= 0.5
    }

    pub fn score(&self, other: &Self) -> Option<f32> {
        let (old, new) = (self.placed.test, other.placed.test);
        let same_file = self.placed.file == other.placed.file;
        let same_title = old.own_title() == new.own_title();
        if old.kind != new.kind || (old.kind != TestKind::Test && !same_title) {
            return None;
        }
        if let (Some(old_row), Some(new_row)) = (&old.row, &new.row) {
            let same_input = self.roots.shared(&other.roots) > 0 && self.actions.share_in(&other.actions) == 1.0;
            let alike = checks::row_likeness(&old_row.value, &new_row.value);
            return (same_input || alike >= 0.5 && (same_file || same_title))
                .then_some(f32::from(same_input) + alike + self.likeness(other));
        }
        let title = if same_title { 1.0 } else { self.title.similarity(&other.title) };
        // With another title and other inputs it is another test, unless the title and the verdict stay much the same.
        let has_other_inputs = self.inputs.share_in(&other.inputs) < 1.0 && other.inputs.share_in(&self.inputs) < 1.0;
        let keeps_verdict =
            title >= 0.5 && self.verdicts.shared(&other.verdicts) + self.distinctive.shared(&other.distinctive) > 0;
        if !same_title && has_other_inputs && self.claims.shared(&other.claims) == 0 && !keeps_verdict {
            return None;
        }
        let same_suite = same_file && old.title[..old.title.len() - 1] == new.title[..new.title.len() - 1];
        let nearness = match (same_file, same_title) {
            (true, true) => 0.15,
            (true, false) if same_suite && title >= 0.4 && self.expected.similarity(&other.expected) == 1.0 => 0.1,
            (true, false) if same_suite && self.keeps_distinctive_values(other) => 0.2,
            (true, false) => 0.0,
            (false, _) => -0.04,
        };
        let score = 0.35 * title + self.likeness(other) + nearness;
        (score >= SAME_TEST).then_some(score)
    }
}
