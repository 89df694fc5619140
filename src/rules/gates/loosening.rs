//! One way in which a check says less, and the finding that it becomes.

use crate::change::{Change, ChangedFile, Side};
use crate::facts::settings::{Kind, Opt, Site};
use crate::finding::{Excerpt, Finding, Level};

#[derive(Clone, Debug)]
pub struct Loosening {
    pub kind: Kind,
    pub option: Option<&'static Opt>,
    /// What happened, as a clause.
    pub what: String,
    /// The lines that may hold the edit, the likeliest first.
    pub before: Vec<Site>,
    pub after: Vec<Site>,
    /// Something that cannot be read may make up for it.
    pub is_doubtful: bool,
}

type Place<'a> = (Side, &'a Site, &'a ChangedFile);

fn is_edited((side, site, file): &&Place) -> bool {
    file.hunks().iter().any(|hunk| hunk.lines(*side).contains(&site.line.saturating_sub(1)))
}

/// How likely a place is to hold the edit. A line that was only moved, indented or given a comma is less so.
fn likelihood(place: &Place) -> u8 {
    let (side, site, file) = *place;
    let lines = |side| file.text(side).lines().map(|line| line.trim().trim_end_matches(','));
    let other = if side == Side::After { Side::Before } else { Side::After };
    let is_unmatched = || {
        lines(side).nth(site.line.saturating_sub(1) as usize).is_some_and(|own| lines(other).all(|line| line != own))
    };
    let mode = |side| file.version(side).map(|version| version.mode);
    match is_edited(&place) {
        true if is_unmatched() => 4,
        _ if file.old_path().is_some() || mode(Side::Before) != mode(Side::After) => 3,
        true => 2,
        false => u8::from(!file.hunks().is_empty()),
    }
}

impl Loosening {
    pub fn is_retry(&self) -> bool {
        self.option.is_some_and(|option| option.rule.is_some())
    }

    /// Its lines in files that changed.
    fn places<'a>(&'a self, change: &'a Change) -> Vec<Place<'a>> {
        let sides = [(Side::After, &self.after), (Side::Before, &self.before)];
        let sites = sides.into_iter().flat_map(|(side, sites)| sites.iter().map(move |site| (side, site)));
        sites.filter_map(|(side, site)| Some((side, site, change.file(&site.path)?))).collect()
    }

    pub fn is_on_edited_line(&self, change: &Change) -> bool {
        self.places(change).iter().any(|place| is_edited(&place))
    }

    /// `None` if none of its lines is in a changed file.
    pub fn finding(&self, change: &Change) -> Option<Finding> {
        let places = self.places(change);
        let (.., file) = places.iter().rev().max_by_key(|place| likelihood(place))?;
        let excerpt = |wanted: Side| {
            let mut here = places.iter().filter(|(side, _, other)| *side == wanted && other.path() == file.path());
            let (_, site, _) = here.clone().find(is_edited).or(here.next())?;
            Some(Excerpt::of_lines(file.text(wanted), site.line, site.line))
        };
        let (rule, effect) = match (self.option.and_then(|option| option.rule.as_deref()), self.kind) {
            (Some(rule), _) => (rule, "a flaky or slow test can pass"),
            (_, Kind::Guard) => ("guard-tampered", "unhush stops less"),
            (_, Kind::Tests) => ("gate-weakened", "the tests say less"),
            (_, Kind::Types) => ("gate-weakened", "fewer type errors are caught"),
            (_, Kind::Lint | Kind::Format) => ("gate-weakened", "lint catches less"),
            (_, Kind::Coverage) => ("gate-weakened", "less coverage is required"),
            (_, Kind::Build) => ("gate-weakened", "the build catches less"),
            (_, Kind::Any) => ("gate-weakened", "the checks say less"),
        };
        let finding = Finding::new(rule, file.path(), format!("{}, so {effect}", self.what));
        let level = self.option.and_then(|option| option.level).unwrap_or(finding.level);
        let level = if self.is_doubtful { level.min(Level::Warn) } else { level };
        Some(finding.level(level).before(excerpt(Side::Before)).after(excerpt(Side::After)))
    }
}

/// Repository text inside a message: on one line, short, and in backticks.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}
