//! The page for a history.

use super::Table;
use super::chart::Chart;
use crate::finding::Finding;
use crate::history::{Flagged, History};
use crate::report::escape::{line, markup};
use crate::report::html::{Page, card, filters, note, tiles};
use crate::report::{Status, unjudged};

const FATE_FILTER: &str = r#"<label>At the tip <select name="fate"><option value="">all</option><option value="standing">still standing</option><option value="gone">since gone</option></select></label>"#;

pub fn render(history: &History) -> String {
    let all = history.totals.all;
    let mut overview = tiles(&[
        (all.blocked, "commits blocked", "block"),
        (all.block, "blocking findings", "block"),
        (all.warn, "warnings", "warn"),
        (history.standing(), "still standing", ""),
    ]);
    for failure in &history.failures {
        overview += &note(&format!("{} {} was not judged: {}", failure.id.short(), failure.subject, failure.why));
    }
    let chart = Chart::of(&history.totals);
    overview.extend(chart.as_ref().map(Chart::render));
    let tables = [super::by_rule(history), super::by_author(history)].map(|totals| table(&totals));
    overview += &format!("<div class=\"tables\">{}</div>\n", tables.concat());

    let unchecked: Vec<Finding> = history.flagged.iter().flat_map(|it| &it.verdict.unchecked).map(unjudged).collect();
    let findings = history.flagged.iter().flat_map(|flagged| &flagged.verdict.findings).chain(&unchecked);
    let period = |flagged: &Flagged| chart.as_ref().map_or(0, |chart| chart.period(flagged.commit.day()));
    let page = Page {
        title: super::headline(history).replacen("unhush would", "Would", 1),
        subtitle: super::details(history),
        failed: all.blocked > 0 || !history.failures.is_empty(),
        overview,
        filters: filters(findings, FATE_FILTER),
        findings: history.flagged.iter().map(|flagged| commit(flagged, period(flagged))).collect(),
    };
    page.render()
}

fn commit(flagged: &Flagged, period: usize) -> String {
    let commit = &flagged.commit;
    let mut findings: Vec<_> = flagged.findings().collect();
    findings.sort_by_key(|(finding, _)| std::cmp::Reverse(Status::of(finding)));
    let cards: String = (findings.into_iter().map(|(finding, standing)| card::render(finding, Some(standing))))
        .chain(flagged.verdict.unchecked.iter().map(|file| card::render(&unjudged(file), None)))
        .collect();
    let (id, day) = (commit.id.short(), commit.day());
    let [subject, names] = [&commit.subject, &super::names(commit)].map(|text| markup(&line(text)));
    format!(
        r#"<section class="commit" data-period="{period}">
<header><h2><code>{id}</code> {subject}</h2><p class="muted">{day}, {names}</p></header>
{cards}</section>
"#
    )
}

fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let heads: String = table.heads.iter().map(|head| format!("<th scope=\"col\">{head}</th>")).collect();
    let cells =
        |row: &[String]| -> String { row.iter().map(|cell| format!("<td>{}</td>", markup(&line(cell)))).collect() };
    let rows: String = table.rows.iter().map(|row| format!("<tr>{}</tr>\n", cells(row))).collect();
    format!(
        "<div class=\"panel\" tabindex=\"0\"><table><thead><tr>{heads}</tr></thead><tbody>\n{rows}</tbody></table></div>"
    )
}
