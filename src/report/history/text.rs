//! The terminal form of a history. The totals come last, where a terminal leaves them in view.

use std::fmt::Write;

use super::Table;
use crate::finding::Level;
use crate::history::{Flagged, History};
use crate::report::text::{BLOCK, BOLD, DIM, WARN};
use crate::report::{count, escape};

const FINDINGS_A_COMMIT: usize = 5;
const AUTHORS: usize = 15;

pub fn render(history: &History) -> String {
    let mut out: String = history.flagged.iter().rev().map(commit).collect();
    for failure in &history.failures {
        let (id, subject, why) = (failure.id.short(), escape::line(&failure.subject), escape::line(&failure.why));
        let _ = writeln!(out, "{BOLD}{id} {subject}{BOLD:#}\n  {BLOCK}not judged{BLOCK:#}: {why}\n");
    }
    out += &table(&super::by_rule(history), usize::MAX);
    out += &table(&super::by_author(history), AUTHORS);
    let _ = writeln!(out, "{BOLD}{}{BOLD:#}\n{}", super::headline(history), escape::line(&super::details(history)));
    if !history.flagged.is_empty() {
        let _ =
            writeln!(out, "{DIM}To see the code: `unhush check COMMIT`, or add `--format html=history.html`{DIM:#}");
    }
    out
}

fn commit(flagged: &Flagged) -> String {
    let commit = &flagged.commit;
    let (id, subject, names) = (commit.id.short(), escape::line(&commit.subject), escape::line(&super::names(commit)));
    let mut out = format!("{BOLD}{id} {subject}{BOLD:#} {DIM}({}, {names}){DIM:#}\n", commit.day());

    let mut findings: Vec<_> = flagged.findings().collect();
    findings.sort_by_key(|(finding, standing)| (std::cmp::Reverse(finding.level), standing.is_none()));
    for (finding, standing) in findings.iter().take(FINDINGS_A_COMMIT) {
        let style = if finding.level == Level::Block { BLOCK } else { WARN };
        let fate = match standing {
            Some(place) => format!("still stands at {}:{}", place.path, place.line),
            None => format!("since gone from {}", finding.path),
        };
        let [rule, message, fate] = [&finding.rule, &finding.message, &fate].map(|text| escape::line(text));
        let _ = writeln!(out, "  {style}{}[{rule}]{style:#}: {message}\n    {DIM}{fate}{DIM:#}", finding.level.name());
    }
    if let Some(rest) = findings.get(FINDINGS_A_COMMIT..).filter(|rest| !rest.is_empty()) {
        let standing = rest.iter().filter(|(_, standing)| standing.is_some()).count();
        let _ = writeln!(out, "  and {}, {standing} still standing", count(rest.len(), "more finding"));
    }
    for file in &flagged.verdict.unchecked {
        let _ = write!(out, "  {}", crate::report::text::unchecked(file));
    }
    out + "\n"
}

fn table(table: &Table, limit: usize) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    // The name goes last, so that names in any script leave the numbers in line.
    let line = |cells: &[&str]| {
        let widths = table.heads.iter().map(|head| head.len().max(6));
        let numbers: String =
            cells.iter().zip(widths).skip(1).map(|(cell, width)| format!("{cell:>width$}  ")).collect();
        numbers + &escape::line(cells[0])
    };
    let mut out = format!("{BOLD}{}{BOLD:#}\n", line(table.heads));
    for row in table.rows.iter().take(limit) {
        let _ = writeln!(out, "{}", line(&row.iter().map(String::as_str).collect::<Vec<_>>()));
    }
    if table.rows.len() > limit {
        let _ = writeln!(out, "{DIM}and {} more in the json and html forms{DIM:#}", table.rows.len() - limit);
    }
    out + "\n"
}
