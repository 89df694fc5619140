//! JUnit XML: one test case a finding, which fails if the finding fails the run.

use super::escape::{line, markup};
use super::{NOT_JUDGED, Status};
use crate::finding::{FailOn, Finding, Verdict};

pub fn render(verdict: &Verdict, fail_on: FailOn) -> String {
    let fails = |finding: &Finding| match (Status::of(finding), fail_on) {
        (_, FailOn::Never) | (Status::Accepted, _) => false,
        (Status::Warn, _) => fail_on == FailOn::Warn && finding.rule != NOT_JUDGED,
        (Status::Block, _) => true,
    };
    let entries = super::entries(verdict);
    let summary = std::iter::once(super::text::summary(verdict)).chain(verdict.notes.iter().cloned());
    let summary = markup(&summary.map(|text| line(&text)).collect::<Vec<_>>().join("\n"));
    // Some readers fail on a report with no test.
    let cases = match &entries[..] {
        [] => "    <testcase classname=\"unhush\" name=\"no findings\"/>\n".to_owned(),
        _ => entries.iter().map(|finding| case(finding, fails(finding))).collect(),
    };
    let (tests, failures) = (entries.len().max(1), entries.iter().filter(|finding| fails(finding)).count());
    let skipped = entries.iter().filter(|finding| finding.accepted).count();
    let totals = format!(r#"name="unhush" tests="{tests}" failures="{failures}" errors="0""#);
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites {totals}>
  <testsuite {totals} skipped="{skipped}">
{cases}    <system-out>{summary}</system-out>
  </testsuite>
</testsuites>
"#
    )
}

fn case(finding: &Finding, fails: bool) -> String {
    let [path, rule] = [&finding.path, &finding.rule].map(|text| markup(&line(text)));
    let (id, number, message) = (&finding.id, finding.line, markup(&super::marked_message(finding)));
    let details = format!("{message}\n{}{}", markup(&super::diff(finding)), markup(&finding.help));
    let outcome = match Status::of(finding) {
        _ if fails => format!(r#"<failure type="{rule}" message="{message}">{details}</failure>"#),
        Status::Accepted => format!(r#"<skipped message="{message}"/>"#),
        status => format!("<system-out>{}: {details}</system-out>", status.name()),
    };
    format!(
        r#"    <testcase classname="{path}" name="{rule} {id}" file="{path}" line="{number}">
      {outcome}
    </testcase>
"#
    )
}
