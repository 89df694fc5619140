//! Counts by day, author and rule.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::History;
use crate::change::log::{Commit, Person};
use crate::finding::{FailOn, Level, Verdict};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub commits: usize,
    /// Commits that `check` would have failed.
    pub blocked: usize,
    /// Blocking findings.
    pub block: usize,
    /// Warnings.
    pub warn: usize,
}

#[derive(Serialize)]
pub struct AuthorTotal {
    #[serde(flatten)]
    pub person: Person,
    #[serde(flatten)]
    pub tally: Tally,
    /// When the name was used. The latest name stands for the address.
    #[serde(skip)]
    named: Timestamp,
}

#[derive(Default, Serialize)]
pub struct RuleTotal<'a> {
    pub rule: &'a str,
    /// Commits with a finding of this rule.
    pub commits: usize,
    pub block: usize,
    pub warn: usize,
    pub standing: usize,
}

#[derive(Default)]
pub struct Totals {
    pub all: Tally,
    /// By the day of the commit, in UTC.
    pub days: BTreeMap<Date, Tally>,
    authors: BTreeMap<String, AuthorTotal>,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.commits += other.commits;
        self.blocked += other.blocked;
        self.block += other.block;
        self.warn += other.warn;
    }
}

impl Commit {
    /// The day of the commit, in UTC.
    pub fn day(&self) -> Date {
        TimeZone::UTC.to_datetime(self.time).date()
    }
}

impl Totals {
    pub(super) fn add(&mut self, commit: &Commit, verdict: &Verdict) {
        let tally = Tally {
            commits: 1,
            blocked: verdict.fails(FailOn::Block).into(),
            block: verdict.open(Level::Block).count(),
            warn: verdict.open(Level::Warn).count(),
        };
        self.all += tally;
        *self.days.entry(commit.day()).or_default() += tally;
        for person in &commit.authors {
            let first = || AuthorTotal { person: person.clone(), tally: Tally::default(), named: commit.time };
            let total = self.authors.entry(person.key()).or_insert_with(first);
            total.tally += tally;
            if (commit.time, &person.name) > (total.named, &total.person.name) {
                (total.named, total.person) = (commit.time, person.clone());
            }
        }
    }

    /// Those with the most blocked commits first. A commit counts for each of its authors.
    pub fn authors(&self) -> Vec<&AuthorTotal> {
        let mut authors: Vec<&AuthorTotal> = self.authors.values().collect();
        authors.sort_by_key(|author| Reverse((author.tally.blocked, author.tally.commits)));
        authors
    }
}

impl History {
    /// Those with the most blocking findings first.
    pub fn rules(&self) -> Vec<RuleTotal<'_>> {
        let mut rules: BTreeMap<&str, (RuleTotal, Option<usize>)> = BTreeMap::new();
        for (index, flagged) in self.flagged.iter().enumerate() {
            for (finding, standing) in flagged.findings() {
                let (total, last_commit) = rules.entry(&finding.rule).or_default();
                total.rule = &finding.rule;
                total.commits += usize::from(last_commit.replace(index) != Some(index));
                *(if finding.level == Level::Block { &mut total.block } else { &mut total.warn }) += 1;
                total.standing += usize::from(standing.is_some());
            }
        }
        let mut rules: Vec<RuleTotal> = rules.into_values().map(|(total, _)| total).collect();
        rules.sort_by_key(|total| Reverse((total.block, total.warn)));
        rules
    }
}
