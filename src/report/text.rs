//! The terminal form of a verdict. It always holds colour codes; the output stream drops them off a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::{Status, count, escape};
use crate::finding::{Excerpt, Finding, Level, Unchecked, Verdict};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
const GUTTER: Style = AnsiColor::Blue.on_default().bold();
pub(super) const BLOCK: Style = AnsiColor::Red.on_default().bold();
pub(super) const WARN: Style = AnsiColor::Yellow.on_default().bold();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

pub fn render(verdict: &Verdict) -> String {
    // Blocking findings come last, where a terminal leaves them in view.
    let mut findings: Vec<&Finding> = verdict.findings.iter().collect();
    findings.sort_by_key(|finding| Status::of(finding));
    let mut out: String = findings.into_iter().map(|found| finding(found) + "\n").collect();
    out.extend(verdict.unchecked.iter().map(unchecked));
    for note in &verdict.notes {
        let _ = writeln!(out, "{BOLD}note{BOLD:#}: {}", escape::line(note));
    }
    let _ = writeln!(out, "{BOLD}{}{BOLD:#}", escape::line(&summary(verdict)));
    out
}

pub(super) fn unchecked(file: &Unchecked) -> String {
    let style = if file.blocks { BLOCK } else { WARN };
    format!("{style}not judged{style:#}: {}: {}\n", escape::line(&file.path), escape::line(&file.why))
}

/// One line: what was found, what was compared, and how many files were judged.
pub fn summary(verdict: &Verdict) -> String {
    let tallies = [
        (verdict.open(Level::Block).count(), "blocking finding"),
        (verdict.open(Level::Warn).count(), "warning"),
        (verdict.findings.iter().filter(|finding| finding.accepted).count(), "accepted finding"),
        (verdict.unchecked.len(), "unjudged file"),
    ];
    let found: Vec<String> =
        tallies.iter().filter(|(number, _)| *number > 0).map(|(n, noun)| count(*n, noun)).collect();
    let outcome = match (found.is_empty(), verdict.files) {
        (true, 0) => "Nothing to judge".to_owned(),
        (true, _) => "No findings".to_owned(),
        (false, _) => found.join(", "),
    };
    format!("{outcome} in {} ({} judged)", verdict.compared, count(verdict.files, "file"))
}

pub fn finding(finding: &Finding) -> String {
    let label = Status::of(finding).name();
    let style = match Status::of(finding) {
        Status::Accepted => BOLD,
        Status::Block => BLOCK,
        Status::Warn => WARN,
    };
    let sides = [(&finding.before, '-', REMOVED), (&finding.after, '+', ADDED)];
    let excerpts = || sides.iter().filter_map(|(excerpt, ..)| excerpt.as_ref());
    let last_line = |excerpt: &Excerpt| excerpt.line as usize + excerpt.text.lines().count().saturating_sub(1);
    let width = excerpts().map(last_line).max().unwrap_or(1).to_string().len();
    let pad = " ".repeat(width);

    let mut out = String::new();
    let (rule, message) = (escape::line(&finding.rule), escape::line(&finding.message));
    let _ = writeln!(out, "{style}{label}[{rule}]{style:#}{BOLD}: {message}{BOLD:#}");
    let _ = write!(out, "{pad}{GUTTER}-->{GUTTER:#} {}:{}", escape::line(&finding.path), finding.line);
    let _ = match &finding.old_path {
        Some(old) => writeln!(out, " (was {})", escape::line(old)),
        None => writeln!(out),
    };
    if excerpts().next().is_some() {
        let _ = writeln!(out, "{pad} {GUTTER}|{GUTTER:#}");
        for (excerpt, sign, colour) in sides {
            for (number, code) in excerpt.iter().flat_map(|excerpt| (excerpt.line..).zip(excerpt.text.lines())) {
                let _ =
                    writeln!(out, "{GUTTER}{number:>width$}{GUTTER:#} {colour}{sign} {}{colour:#}", escape::line(code));
            }
        }
        let _ = writeln!(out, "{pad} {GUTTER}|{GUTTER:#}");
    }
    if !finding.help.is_empty() {
        let _ = writeln!(out, "{pad} {GUTTER}={GUTTER:#} {BOLD}help{BOLD:#}: {}", escape::line(&finding.help));
    }
    let _ = writeln!(out, "{pad} {GUTTER}={GUTTER:#} {BOLD}id{BOLD:#}: {}", finding.id);
    out
}
