//! Which markers are new, which are gone, and which are the same marker edited.

use super::matching::Matching;
use crate::change::{ChangedFile, Side};
use crate::facts::markers::{Detail, Marker, Reaction};
use crate::facts::words::mix;
use crate::facts::{FileFacts, is_touched};

#[derive(Clone, Copy)]
pub struct Placed<'f> {
    pub marker: &'f Marker,
    pub file: &'f ChangedFile,
    file_number: usize,
    /// The first hunk that touches it.
    hunk: Option<usize>,
}

/// At least one side exists.
pub struct MarkerPair<'f> {
    pub before: Option<Placed<'f>>,
    pub after: Option<Placed<'f>>,
}

impl Placed<'_> {
    pub fn is_touched(&self) -> bool {
        self.hunk.is_some()
    }

    /// False for handlers that react differently, stand apart, and share only the name of a variable.
    pub fn is_surely(&self, other: &Self) -> bool {
        let calls_nothing = matches!(&other.marker.detail, Detail::Handler { calls, .. } if calls.is_empty());
        let is_near = self.file_number == other.file_number
            && (self.hunk == other.hunk || self.marker.scope == other.marker.scope);
        !calls_nothing || is_near || reaction(self) == reaction(other)
    }
}

pub fn pair<'f>(files: &'f [FileFacts<'f>]) -> Vec<MarkerPair<'f>> {
    let [before, after] = [Side::Before, Side::After].map(|side| {
        let placed = files.iter().enumerate().flat_map(|(file_number, facts)| {
            facts.side(side).markers.iter().map(move |marker| {
                let file = facts.file;
                let is_whole = file.before.is_none() || file.after.is_none();
                let first_hunk = || file.hunks().partition_point(|hunk| hunk.lines(side).end < marker.site.first);
                let hunk = if is_whole { Some(0) } else { is_touched(file, side, &marker.site).then(first_hunk) };
                Placed { marker, file, file_number, hunk }
            })
        });
        placed.collect::<Vec<Placed>>()
    });
    let mut matching = Matching::new(&before, &after);
    let identity = |it: &Placed| mix(it.marker.family, it.marker.key);
    matching.by_key(|it| it.hunk.is_none().then(|| (it.file_number, identity(it), it.marker.scope, reaction(it))));
    // Code can have several handlers, and each is first sought as it was.
    matching.by_key(|it| Some((it.file_number, identity(it), it.marker.scope, reaction(it)?)));
    matching.by_key(|it| Some((it.file_number, identity(it), it.marker.scope)));
    matching.by_key(|it| Some((identity(it), it.marker.scope)));
    matching.by_key(|it| Some((it.file_number, identity(it))));
    matching.by_key(|it| Some(identity(it)));
    matching.by_key(|it| match &it.marker.detail {
        Detail::Handler { reaction, callees, .. } if !callees.is_empty() => Some((it.file_number, *reaction, callees)),
        _ => None,
    });
    matching.by_similarity(|it| (*it, features(it)), similarity);
    let pairs = before
        .iter()
        .zip(&matching.partners)
        .map(|(old, new)| MarkerPair { before: Some(*old), after: new.map(|new| after[new]) });
    pairs
        .chain(matching.single_after().into_iter().map(|new| MarkerPair { before: None, after: Some(after[new]) }))
        .collect()
}

fn reaction(it: &Placed) -> Option<Reaction> {
    if let Detail::Handler { reaction, .. } = it.marker.detail { Some(reaction) } else { None }
}

fn is_one_line(it: &Placed) -> bool {
    it.marker.site.first == it.marker.site.last
}

fn features(it: &Placed) -> Vec<u64> {
    if it.marker.detail == (Detail::Annotation { loosened: None }) {
        return Vec::new();
    }
    let in_file = |feature: u64| mix(it.file_number as u64 + 1, feature);
    let places = [in_file(it.marker.scope), in_file(it.hunk.map_or(0, |hunk| hunk as u64 + 1))];
    it.marker.words.iter().chain(places).map(|feature| mix(it.marker.family, feature)).collect()
}

/// The nearer two markers stand, the less alike they need to be.
fn similarity(old: &Placed, new: &Placed) -> Option<f32> {
    let mut alike = old.marker.words.similarity(&new.marker.words);
    let same_file = old.file_number == new.file_number;
    let same_function = old.marker.scope == new.marker.scope;
    let same_hunk = same_file && old.hunk == new.hunk;
    if let (Detail::Handler { calls: old_calls, .. }, Detail::Handler { calls, .. }) =
        (&old.marker.detail, &new.marker.detail)
    {
        if reaction(old) == reaction(new) {
            // A handler that now covers a part of what it did is the same handler.
            let is_narrowed =
                same_file && new.marker.words.len() > 2 && new.marker.words.share_in(&old.marker.words) > 0.8;
            alike = if is_narrowed { 1.0 } else { alike + 0.1 };
        } else if alike
            < if old_calls.shared(calls) == 0 {
                0.6
            } else if is_one_line(old) {
                0.5
            } else {
                0.0
            }
        {
            // Another reaction to the errors of other code is another handler.
            return None;
        }
    }
    let needed = match (same_file, same_function, same_hunk) {
        _ if matches!(new.marker.detail, Detail::Handler { .. })
            && !(same_hunk && new.marker.site.last > new.marker.site.first + 1) =>
        {
            0.6
        }
        (true, true, true) => 0.0,
        (true, true, false) => 0.3,
        (true, false, true) | (false, true, _) => 0.5,
        (true, false, false) => 0.6,
        (false, false, _) => 0.75,
    };
    (old.marker.family == new.marker.family && alike >= needed).then_some(alike - needed)
}
