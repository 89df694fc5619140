//! Renderers of a history.

mod chart;
mod html;
mod json;
mod text;

use rustc_hash::FxHashMap;

use super::count;
use crate::change::log::Commit;
use crate::history::History;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Html,
}

pub fn render(history: &History, format: Format) -> String {
    match format {
        Format::Text => text::render(history),
        Format::Json => format!("{}\n", json::value(history)),
        Format::Html => html::render(history),
    }
}

/// How often unhush would have blocked.
fn headline(history: &History) -> String {
    let all = history.totals.all;
    if all.commits == 0 {
        return "No commit was judged".to_owned();
    }
    format!("unhush would have blocked {} of {} ({})", all.blocked, count(all.commits, "commit"), all.blocked_share())
}

/// What was found, and what was left out.
fn details(history: &History) -> String {
    let all = history.totals.all;
    let found = format!("{}, {}", count(all.block, "blocking finding"), count(all.warn, "warning"));
    let mut line =
        format!("{found} in {}; {} still standing at {}", history.label, history.standing(), history.tip.short());
    for (number, noun, fate) in
        [(history.merges, "merge", "left out"), (history.failures.len(), "commit", "not judged")]
    {
        if number > 0 {
            line += &format!("; {} {fate}", count(number, noun));
        }
    }
    line
}

fn names(commit: &Commit) -> String {
    let mut names: Vec<&str> = commit.authors.iter().map(|person| person.name.as_str()).collect();
    names.dedup();
    names.join(", ")
}

/// Totals with a name in the first column and numbers in the others.
struct Table {
    heads: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

fn by_rule(history: &History) -> Table {
    let rows = history.rules().into_iter().map(|total| {
        let numbers = [total.commits, total.block, total.warn, total.standing];
        std::iter::once(total.rule.to_owned()).chain(numbers.map(|number| number.to_string())).collect()
    });
    Table { heads: &["rule", "commits", "block", "warn", "standing"], rows: rows.collect() }
}

fn by_author(history: &History) -> Table {
    let authors = history.totals.authors();
    let mut namesakes: FxHashMap<&str, usize> = FxHashMap::default();
    authors.iter().for_each(|author| *namesakes.entry(&author.person.name).or_default() += 1);
    let rows = authors.iter().map(|author| {
        let person = &author.person;
        let name = if namesakes[person.name.as_str()] > 1 { person.to_string() } else { person.name.clone() };
        let tally = author.tally;
        let [commits, blocked, block, warn] =
            [tally.commits, tally.blocked, tally.block, tally.warn].map(|n| n.to_string());
        vec![name, commits, blocked, tally.blocked_share(), block, warn]
    });
    Table { heads: &["author or co-author", "commits", "blocked", "share", "block", "warn"], rows: rows.collect() }
}

impl crate::history::Tally {
    fn blocked_share(self) -> String {
        format!("{:.1}%", 100.0 * self.blocked as f64 / self.commits.max(1) as f64)
    }
}
