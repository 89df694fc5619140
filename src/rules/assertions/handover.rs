//! A check that went into a new function whose checks cannot be read, such as a method on a value of unknown type.

use crate::change::Side;
use crate::facts::roles::Role;
use crate::facts::tests::{Check, Test};
use crate::facts::words::{self, Bag};
use crate::facts::{FileFacts, edits};
use crate::pairing::tests::TestPair;
use crate::rules::Context;

/// How the words begin that make a test fail.
const FAILING: [&str; 9] = ["assert", "expect", "require", "fail", "fatal", "error", "panic", "throw", "raise"];
const MAX_FILES: usize = 12;
const MAX_FUNCTIONS: usize = 8;
const MAX_BODY_LINES: usize = 80;

/// The bodies of the functions that the change adds and that a test newly calls, where no check of it stands.
pub struct Handover<'c> {
    bodies: Vec<Vec<&'c str>>,
    caller: Bag,
}

impl<'c> Handover<'c> {
    pub fn of(context: &'c Context, pair: &TestPair) -> Option<Self> {
        let (before, after) = pair.before.zip(pair.after)?;
        let (old, new) =
            (context.library.code(Side::Before, &before.site), context.library.code(Side::After, &after.site));
        let [known, called] = [&old, &new].map(|code| before_brackets(code).map(words::hash).collect::<Bag>());
        let is_newly_called = |name: &str| called.has(words::hash(name)) && !known.has(words::hash(name));
        let holders = context.files.iter().filter(|it| it.role == Role::Test || it.file.path() == &*after.site.path);
        let bodies = holders.take(MAX_FILES).flat_map(|facts| unread_bodies(facts, after, &is_newly_called));
        Some(Self { bodies: bodies.take(MAX_FUNCTIONS).collect(), caller: Bag::of(&new) })
    }

    /// Whether one of them fails on the check's subject, and it or the test has the expected value.
    pub fn takes(&self, check: &Check) -> bool {
        let Some(claim) = check.claims.first() else { return false };
        let subject = claim.subject.written().unwrap_or(&claim.subject);
        let is_named = |name: &str, line: &str| words::occurs(name, line);
        let names = [subject.text(), claim.subject.text(), subject.inner().map_or("", |callee| callee.text())];
        let names = names.map(|name| words::of(name).next().unwrap_or(""));
        let fails = |line: &&str| words::parts(line).iter().any(|part| FAILING.iter().any(|it| part.starts_with(it)));
        let values = claim.expected.leaves().filter(|leaf| leaf.as_text().is_some() || leaf.as_number().is_some());
        let mut values: Vec<&str> = values.flat_map(|leaf| words::of(leaf.text())).collect();
        values.retain(|word| !self.caller.has(words::hash(word)));
        self.bodies.iter().any(|body| {
            let is_check =
                |at: usize| names.iter().any(|name| is_named(name, body[at])) && body[at..].iter().take(2).any(fails);
            (0..body.len()).any(is_check) && values.iter().all(|word| body.iter().any(|line| is_named(word, line)))
        })
    }
}

/// The names that some code calls or declares.
fn before_brackets(code: &str) -> impl Iterator<Item = &str> {
    code.split_inclusive('(').filter(|head| head.ends_with('(')).filter_map(|head| words::of(head).last())
}

fn unread_bodies<'c>(facts: &'c FileFacts, test: &Test, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Vec<&'c str>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let declares = |line: &str| line.trim_end().ends_with(['{', ':']) && before_brackets(line).take(2).any(is_wanted);
    let is_here = |path: &str| path == facts.file.path();
    let body_under = |(at, head): (u32, &'c str)| {
        let below = facts.file.text(Side::After).lines().skip(at as usize + 1).take(MAX_BODY_LINES);
        let mut body: Vec<&str> = below.take_while(|line| line.is_empty() || indent(line) > indent(head)).collect();
        let lines = at + 1..=at + 1 + body.len() as u32;
        let is_read = test.checks.iter().any(|check| is_here(&check.site.path) && lines.contains(&check.site.first));
        let is_own = is_here(&test.site.path) && (test.site.first..=test.site.last).contains(&(at + 1));
        body.retain(|line| !edits::is_comment(line));
        (!is_read && !is_own).then_some(body)
    };
    let heads = facts.file.changed_lines(Side::After).filter(|(_, line)| declares(line));
    heads.take(MAX_FUNCTIONS).filter_map(body_under).collect()
}
