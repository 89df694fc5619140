//! Whether a function that does less is one that a lost test or check was about.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::shrinking::{self, Shrunk};
use super::vocabulary::{code_lines, source_part, test_part};
use super::{Edits, is_telling};
use crate::change::{Side, path};
use crate::facts::claim::Relation;
use crate::facts::roles::Role;
use crate::facts::term::{THROWN, Term};
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::{FileFacts, SIDES, words};

/// How titles speak of a refusal.
const ERROR_WORDS: [&str; 9] = ["error", "panic", "throw", "reject", "raise", "fail", "invalid", "40", "50"];

/// How tests speak of what a program writes to its log.
const LOG_WORDS: [&str; 8] = ["log", "caplog", "console", "warn", "print", "output", "std", "spy"];

impl Edits<'_> {
    /// Whether a function that the test runs, as far as can be told, lost a branch or a step.
    pub fn does_less(&self, test: &Test, lost: &[&Check]) -> bool {
        let all = self.shrunk.get_or_init(|| {
            self.subjects()
                .filter(|facts| facts.role == Role::Source)
                .flat_map(|facts| shrinking::shrunk(facts, self.vocabulary()))
                .collect()
        });
        if all.is_empty() {
            return false;
        }
        let subjects = lost.iter().flat_map(|check| &check.claims).map(|claim| &claim.subject);
        let terms = subjects.chain(test.actions.iter().map(|action| &action.term)).take(100);
        let called: FxHashSet<&str> =
            terms.flat_map(Term::leaves).filter(|leaf| !leaf.is_literal()).map(Term::text).collect();
        let is_about_errors = lost
            .iter()
            .flat_map(|check| check.atoms())
            .any(|atom| atom.relation == Relation::Throws || atom.path.iter().any(|field| field == THROWN));
        let names_errors =
            words::parts(test.own_title()).iter().any(|word| ERROR_WORDS.iter().any(|start| word.starts_with(start)));
        let by_imports = self.uses_imports_alone(test);
        let own = LazyCell::new(|| {
            let claims = lost.iter().flat_map(|check| &check.claims);
            let terms = claims.flat_map(|claim| [&claim.subject, &claim.expected]).take(100);
            let said =
                terms.flat_map(Term::leaves).map(Term::text).chain([test.own_title()]).chain(called.iter().copied());
            // The steps of a script stand outside any test.
            let script = (test.kind == TestKind::File).then(|| self.library.code(Side::Before, &test.site));
            said.chain(script.as_deref())
                .flat_map(words::parts)
                .filter(|word| is_telling(word))
                .map(singular)
                .collect::<FxHashSet<String>>()
        });
        // Without imports to go by, only its words tie a test to the code.
        let shares_a_word = |facts: &FileFacts| {
            let removed = code_lines(facts, Side::Before).map(|(_, line)| line).chain([path::stem(facts.file.path())]);
            removed.flat_map(words::parts).any(|word| own.contains(&singular(word)))
        };
        let is_named = |word: &&str| {
            let parts = words::parts(word);
            parts.iter().filter(|part| own.contains(&singular(part.to_string()))).count() >= parts.len().clamp(1, 2)
        };
        // A function that also gains code may only be rewritten, unless the test speaks of what it loses.
        let is_reduced = |shrunk: &&Shrunk| {
            shrunk.is_plainly_smaller
                || shrunk.throws_less && (is_about_errors || names_errors)
                || shrunk.lost_words.iter().any(is_named)
        };
        let speaks_of = |word: &&str| words::parts(word).into_iter().all(|part| own.contains(&singular(part)));
        let is_beside_the_point = |shrunk: &&Shrunk| {
            let is_about_logs = || LOG_WORDS.iter().any(|start| own.iter().any(|word| word.starts_with(start)));
            !shrunk.last_words.iter().any(speaks_of)
                && (shrunk.only_logs_less && !is_about_logs() || self.is_named_by_another(&shrunk.last_words, test))
        };
        all.iter().filter(is_reduced).filter(|shrunk| !is_beside_the_point(shrunk)).any(|shrunk| {
            let text = source_part(shrunk.facts.file.text(Side::Before), shrunk.facts.file.path());
            let is_used_there = words::of(text).filter(|word| *word == shrunk.function).nth(1).is_some();
            let calls_file = || called.iter().any(|name| self.defines(shrunk.facts, name));
            (called.contains(shrunk.function)
                || is_used_there
                || !calls_file()
                || shrunk.owner != shrunk.function && called.contains(shrunk.owner))
                && if by_imports { self.may_reach(&test.site.path, shrunk.facts) } else { shares_a_word(shrunk.facts) }
        })
    }

    /// Whether one of these words leaves the test's file, but not with this test. What they name had its own test then.
    fn is_named_by_another(&self, names: &[&str], test: &Test) -> bool {
        let Some(file) = self.library.change.file(&test.site.path).filter(|file| file.after.is_some()) else {
            return false;
        };
        let [before, after] = SIDES.map(|side| test_part(file.text(side), file.path()));
        let own = self.library.code(Side::Before, &test.site);
        !names.iter().any(|name| words::occurs(name, &own))
            && names.iter().any(|name| words::occurs(name, before) && !words::occurs(name, after))
    }
}

fn singular(mut word: String) -> String {
    word.truncate(word.trim_end_matches('s').len());
    word
}
