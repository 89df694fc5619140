//! The Markdown form of a verdict, for a job summary or a comment.

use std::fmt::Write;

use super::{Status, count, escape};
use crate::finding::{Finding, Verdict};

/// Room for the line that says what was cut.
const CLOSING_BYTES: usize = 100;

/// Leaves out the mildest findings where the whole would be over `max_bytes`.
pub fn render(verdict: &Verdict, max_bytes: usize) -> String {
    let mut out = format!("## unhush\n\n**{}**\n", escape::markdown(&super::text::summary(verdict)));
    for note in &verdict.notes {
        let _ = write!(out, "\n> Note: {}\n", sentence(note));
    }
    let entries = super::entries(verdict);
    for (index, finding) in entries.iter().enumerate() {
        let section = section(finding);
        if out.len() + section.len() + CLOSING_BYTES > max_bytes {
            let _ = write!(out, "\nThe log holds {}.\n", count(entries.len() - index, "more finding"));
            break;
        }
        out += &section;
    }
    out
}

fn sentence(text: &str) -> String {
    super::with_code(text, escape::markdown, escape::code_span)
}

fn section(finding: &Finding) -> String {
    let (status, rule) = (Status::of(finding).name(), escape::code_span(&finding.rule));
    let place = escape::code_span(&format!("{}:{}", finding.path, finding.line));
    let was = finding.old_path.as_ref().map(|old| format!(" (was {})", escape::code_span(old))).unwrap_or_default();
    // Repository text never starts a line, where it could open a block.
    let mut out = format!("\n### {status}: {rule}\n\nIn {place}{was}: {}\n\n", sentence(&finding.message));
    let diff = super::diff(finding);
    if !diff.is_empty() {
        let fence = escape::fence(&diff, 3);
        let _ = write!(out, "{fence}diff\n{diff}{fence}\n\n");
    }
    let _ = writeln!(out, "Help: {} (id `{}`)", sentence(&finding.help), finding.id);
    out
}
