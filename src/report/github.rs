//! The log, annotations and job summary of a GitHub Actions step.

use std::fmt::Write;

use super::{Status, count, escape};
use crate::finding::{Finding, Verdict};

/// GitHub shows this many annotations of each kind for one step.
const ANNOTATIONS: usize = 10;
/// GitHub drops a step's summary if it is longer.
const SUMMARY_BYTES: usize = 1 << 20;

/// The annotations, worst first, and then the whole text report.
pub fn render(verdict: &Verdict) -> String {
    let entries = super::entries(verdict);
    let mut out = String::new();
    let mut left_out = 0;
    for (status, command) in [(Status::Block, "error"), (Status::Warn, "warning"), (Status::Accepted, "notice")] {
        let mut of_status = entries.iter().filter(|finding| Status::of(finding) == status);
        out.extend(of_status.by_ref().take(ANNOTATIONS).map(|finding| annotation(command, finding)));
        left_out += of_status.count();
    }
    out += &super::text::render(verdict);
    if left_out > 0 {
        let rest = count(left_out, "finding");
        let _ =
            writeln!(out, "GitHub's limit leaves {rest} without an annotation. This log and the job summary hold all.");
    }
    out
}

/// `used` is how many bytes the step's summary holds already.
pub fn job_summary(verdict: &Verdict, used: u64) -> String {
    let room = SUMMARY_BYTES.saturating_sub(used.try_into().unwrap_or(usize::MAX));
    format!("\n{}", super::markdown::render(verdict, room.saturating_sub(1)))
}

fn annotation(command: &str, finding: &Finding) -> String {
    let (file, title) = (escape::command_property(&finding.path), escape::command_property(&finding.rule));
    let (line, end) = (finding.line, super::last_line(finding));
    let body =
        format!("{}\n{}{} (id {})", super::marked_message(finding), super::diff(finding), finding.help, finding.id);
    format!(
        "::{command} file={file},line={line},endLine={end},title=unhush {title}::{}\n",
        escape::command_message(&body)
    )
}
