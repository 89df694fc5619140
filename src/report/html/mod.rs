//! One self-contained page. It reads without scripts; the script adds the filters.

pub(super) mod card;

use std::collections::BTreeSet;

use super::escape::{line, markup};
use super::{Status, count};
use crate::finding::{FailOn, Finding, Verdict};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// All but `title` and `subtitle` are markup.
pub(super) struct Page {
    pub title: String,
    pub subtitle: String,
    pub failed: bool,
    /// What stands between the heading and the findings.
    pub overview: String,
    pub filters: String,
    pub findings: String,
}

pub fn render(verdict: &Verdict, fail_on: FailOn) -> String {
    let entries = super::entries(verdict);
    let of = |status| verdict.findings.iter().filter(|finding| Status::of(finding) == status).count();
    let tiles = tiles(&[
        (of(Status::Block), "blocking", "block"),
        (of(Status::Warn), "warnings", "warn"),
        (of(Status::Accepted), "accepted", "accepted"),
        (verdict.unchecked.len(), "files not judged", "warn"),
    ]);
    let failed = verdict.fails(fail_on);
    let page = Page {
        title: match (failed, entries.is_empty() && verdict.files == 0) {
            (true, _) => "This change fails",
            (_, true) => "Nothing to judge",
            _ => "This change passes",
        }
        .to_owned(),
        subtitle: super::text::summary(verdict),
        failed,
        overview: tiles + &verdict.notes.iter().map(|text| note(text)).collect::<String>(),
        filters: filters(entries.iter(), ""),
        findings: entries.iter().map(|finding| card::render(finding, None)).collect(),
    };
    page.render()
}

impl Page {
    pub fn render(&self) -> String {
        let Self { overview, filters, findings, .. } = self;
        let (title, subtitle) = (markup(&self.title), markup(&line(&self.subtitle)));
        let outcome = if self.failed { "block" } else { "accepted" };
        let version = env!("CARGO_PKG_VERSION");
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<link rel="icon" href="data:,">
<title>unhush: {title}</title>
<style>
{STYLE}</style>
</head>
<body>
<header><p class="brand {outcome}">unhush</p><h1>{title}</h1><p class="muted">{subtitle}</p></header>
<main>
{overview}
{filters}
<div id="findings">
{findings}</div>
<p id="no-match" class="panel muted" hidden>No finding matches these filters.</p>
</main>
<footer class="muted">unhush {version}</footer>
<script>
{SCRIPT}</script>
</body>
</html>
"#
        )
    }
}

/// Each tile is a number, what it counts, and the class that colours it when it is not zero.
pub(super) fn tiles(tiles: &[(usize, &str, &str)]) -> String {
    let tile = |(number, name, class): &(usize, &str, &str)| {
        let class = if *number == 0 { "" } else { class };
        format!(r#"<li class="panel {class}"><b>{number}</b> {name}</li>"#)
    };
    format!("<ul class=\"tiles\">{}</ul>\n", tiles.iter().map(tile).collect::<String>())
}

pub(super) fn note(text: &str) -> String {
    format!("<p class=\"note\">{}</p>\n", sentence(text))
}

fn sentence(text: &str) -> String {
    super::with_code(&line(text), markup, |code| format!("<code>{}</code>", markup(code)))
}

/// The filters for these findings, with `more` as further controls. The script shows them.
pub(super) fn filters<'a>(findings: impl Iterator<Item = &'a Finding>, more: &str) -> String {
    let findings: Vec<&Finding> = findings.collect();
    if findings.is_empty() {
        return String::new();
    }
    let options = |name: fn(&Finding) -> &str| -> String {
        let names: BTreeSet<&str> = findings.iter().map(|finding| name(finding)).collect();
        names.into_iter().map(markup).map(|name| format!(r#"<option value="{name}">{name}</option>"#)).collect()
    };
    let (rules, levels) = (options(|finding| &finding.rule), options(|finding| Status::of(finding).name()));
    let total = count(findings.len(), "finding");
    format!(
        r#"<form id="filters" role="search" hidden>
<label>Rule <select name="rule"><option value="">all</option>{rules}</select></label>
<label>Level <select name="level"><option value="">all</option>{levels}</select></label>
<label class="wide">Path <input name="path" type="search" placeholder="any part of a path" autocomplete="off"></label>
{more}<p class="muted" role="status"><span id="shown"></span> of {total}</p>
</form>"#
    )
}
