//! `error-swallowed`: a handler that is new, or quieter than it was.

use super::{Context, holds_old_code, squeezed_code};
use crate::change::{ChangedFile, Side};
use crate::facts::markers::{Detail, Marker, Reaction};
use crate::facts::{SIDES, Site, pack, words};
use crate::finding::{Excerpt, Finding, Level};
use crate::pairing::markers::Placed;

const RULE: &str = "error-swallowed";
/// Shorter code recurs by chance.
const MIN_CODE_BYTES: usize = 12;
const NO_LONGER_PASSED_ON: &str = "an error that was passed on is now dropped";

pub fn swallowed(context: &Context, old: Option<&Marker>, new: Placed) -> Option<Finding> {
    let reaction_of =
        |marker: &Marker| if let Detail::Handler { reaction, .. } = &marker.detail { Some(*reaction) } else { None };
    let Detail::Handler { reaction, guarded, callees, through, .. } = &new.marker.detail else { return None };
    let is_around_old_code = || {
        let (file, site) = (new.file, &new.marker.site);
        let old = squeezed_code(replaced_lines(file, site));
        let is_respelled = callees.iter().any(|callee| old.contains(callee)) && holds_old_code(file, callees);
        let is_old = is_respelled
            || is_mostly_unedited(file, site)
            || holds_old_code(file, guarded)
            || is_around_old_code_elsewhere(file, through);
        is_old && !was_dropped_before(file, site)
    };
    let (level, says) = match (old.and_then(reaction_of), *reaction) {
        (None, _) if !new.is_touched() => return None,
        (_, Reaction::Rethrows | Reaction::PassesOn) => return None,
        (Some(Reaction::Rethrows), _) => (Level::Block, NO_LONGER_PASSED_ON),
        (Some(before), Reaction::Nothing) if before < Reaction::Defaults => {
            (Level::Block, "an error that was handled is now dropped")
        }
        (Some(Reaction::Narrow), Reaction::Nothing) => (Level::Block, "every error is now dropped, where one kind was"),
        (Some(_), _) | (None, Reaction::Recovers | Reaction::Defaults) => return None,
        (None, Reaction::Nothing) if is_around_old_code() => {
            (Level::Block, "the errors of existing code are now dropped")
        }
        (None, _) if is_around_old_code() => (Level::Warn, "the errors of existing code no longer reach its caller"),
        (None, Reaction::Nothing | Reaction::Narrow) => (Level::Warn, "an error is dropped, and nothing says why"),
        (None, _) => return None,
    };
    let finding = Finding::new(RULE, &new.marker.site.path, says).level(new.marker.level.unwrap_or(level).min(level));
    let before = old
        .map(|old| &old.site)
        .filter(|site| new.file.before.as_ref().is_some_and(|version| version.path == *site.path));
    Some(context.showing(finding, before, Some(&new.marker.site)))
}

/// A call whose error was passed on, and that now stands alone, in a language where errors are values.
pub fn left_bare(context: &Context, Placed { marker, file, .. }: Placed) -> Option<Finding> {
    let Detail::Handler { calls, .. } = &marker.detail else { return None };
    let pack = pack::grammar_of(file.path())?.pack;
    // Where a body's last value is its result, the compiler itself objects to an unused error.
    if !pack.markers().blank_discards || pack.syntax().tail_values || marker.level.is_some() {
        return None;
    }
    let is_bare = |line: &str| line.trim_end().ends_with(')') && words::digest(line) == marker.key;
    let (number, line) = file.changed_lines(Side::After).find(|(_, line)| is_bare(line))?;
    // A function that the change edits may no longer fail.
    let defines_it = |line: &str| {
        words::of(line).next().is_some_and(|word| pack.syntax().starts.declaration.has(word))
            && words::of(line).any(|word| calls.has(words::hash(word)))
    };
    let is_redefined = || {
        context
            .files
            .iter()
            .any(|it| SIDES.into_iter().flat_map(|side| it.file.changed_lines(side)).any(|(_, line)| defines_it(line)))
    };
    let finding = Finding::new(RULE, file.path(), NO_LONGER_PASSED_ON).level(Level::Block);
    (!is_redefined())
        .then(|| context.showing(finding, Some(&marker.site), None).after(Some(Excerpt::new(number + 1, line))))
}

/// Whether a new function is put around old code: as its heading, as its decorator, or by a call.
fn is_around_old_code_elsewhere(file: &ChangedFile, function: &str) -> bool {
    let holds_it = |(number, line): (u32, &str)| {
        let Some(at) = words::find(function, line).next() else { return false };
        let rest = words::squeeze(&line[at + function.len()..]);
        let next = file.text(Side::After).lines().nth(number as usize + 1).unwrap_or("");
        let is_above = line.trim_start().starts_with('@') || line.trim_end().ends_with(['{', ':']);
        let code = if is_above { words::squeeze(next) } else { rest };
        code.len() > MIN_CODE_BYTES && holds_old_code(file, &[code])
    };
    !function.is_empty()
        && !words::occurs(function, file.text(Side::Before))
        && file.changed_lines(Side::After).filter(|(_, line)| line.contains(function)).take(8).any(holds_it)
}

/// Whether errors are values here, and the code that stood at this place did nothing about any.
fn was_dropped_before(file: &ChangedFile, site: &Site) -> bool {
    let tables = pack::grammar_of(file.path()).map(|grammar| grammar.pack.markers());
    tables
        .is_some_and(|tables| tables.blank_discards && !replaced_lines(file, site).any(|it| tables.heeding.matches(it)))
}

/// Whether the change leaves most lines at a place as they were, as when a long chain of calls gains a link.
fn is_mostly_unedited(file: &ChangedFile, site: &Site) -> bool {
    let edited =
        file.hunks().iter().map(|it| it.after.end.min(site.last).saturating_sub(it.after.start.max(site.first - 1)));
    let (edited, all) = (edited.sum::<u32>(), site.last + 1 - site.first);
    all > 3 && 2 * edited < all
}

/// The lines that stood, before the change, where this now stands.
fn replaced_lines<'f>(file: &'f ChangedFile, site: &Site) -> impl Iterator<Item = &'f str> {
    let hunks = file.hunks().iter().filter(|hunk| hunk.after.start < site.last && hunk.after.end >= site.first);
    let (start, end) = (hunks.clone().map(|it| it.before.start).min(), hunks.map(|it| it.before.end).max());
    file.text(Side::Before).lines().take(end.unwrap_or(0) as usize).skip(start.unwrap_or(0) as usize)
}
