//! Pairs deleted files with added ones.
//!
//! Files are compared by their words, not by their lines as in git, so a file that is moved and
//! reformatted at once is still followed. It also works the same for every kind of state.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{ChangedFile, Version, path};

/// The share of word pairs that two files must have in common.
const SIMILAR: f32 = 0.5;
/// The same, for two files of one name.
const SIMILAR_WITH_SAME_NAME: f32 = 0.3;
/// A word pair in more added files than this says nothing, and counting it would be quadratic.
const COMMON: usize = 16;
/// Only this much of a file is compared.
const SAMPLE_BYTES: usize = 32 << 10;
/// Decoding these as text is slow, and finds no words.
const MEDIA: [&str; 9] = ["png", "jpg", "jpeg", "gif", "webp", "avif", "mp4", "woff2", "pdf"];

struct Sample {
    digest: u64,
    word_pairs: FxHashSet<u64>,
}

pub(super) fn follow(files: Vec<ChangedFile>) -> Vec<ChangedFile> {
    let sides = |keep: fn(&ChangedFile) -> Option<Arc<Version>>| files.iter().filter_map(keep).collect::<Vec<_>>();
    let deleted = sides(|file| file.before.clone().filter(|_| file.after.is_none()));
    let added = sides(|file| file.after.clone().filter(|_| file.before.is_none()));
    if deleted.is_empty() || added.is_empty() {
        return files;
    }
    let mut candidates = candidates(&deleted, &added);
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let mut taken: FxHashSet<&str> = FxHashSet::default();
    let mut renamed: Vec<ChangedFile> = Vec::new();
    for (_, old, new) in candidates {
        let (old, new) = (&deleted[old], &added[new]);
        if !taken.contains(old.path.as_str()) && taken.insert(&new.path) {
            taken.insert(&old.path);
            renamed.extend(ChangedFile::new(Some(old.clone()), Some(new.clone())));
        }
    }
    files.into_iter().filter(|file| !taken.contains(file.path())).chain(renamed).collect()
}

/// Scored pairs of an index into `deleted` and an index into `added`.
fn candidates(deleted: &[Arc<Version>], added: &[Arc<Version>]) -> Vec<(f32, usize, usize)> {
    let new_samples: Vec<Sample> = added.par_iter().map(|version| sample(version)).collect();
    let mut holders: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (index, new) in new_samples.iter().enumerate() {
        for key in keys(new, &added[index]) {
            holders.entry(key).or_default().push(index);
        }
    }
    let best_for = |(old_index, version): (usize, &Arc<Version>)| {
        let old = sample(version);
        let mut votes: FxHashMap<usize, usize> = FxHashMap::default();
        for indexes in keys(&old, version).filter_map(|key| holders.get(&key)).filter(|found| found.len() <= COMMON) {
            indexes.iter().for_each(|index| *votes.entry(*index).or_default() += 1);
        }
        let mut likely: Vec<(usize, usize)> = votes.into_iter().collect();
        likely.sort_unstable_by_key(|&(index, votes)| (std::cmp::Reverse(votes), index));
        let scored = likely.into_iter().take(COMMON).filter_map(|(index, _)| {
            Some((score((version, &old), (&added[index], &new_samples[index]))?, old_index, index))
        });
        scored.collect::<Vec<_>>()
    };
    deleted.par_iter().enumerate().flat_map_iter(best_for).collect()
}

fn keys<'a>(sample: &'a Sample, version: &Version) -> impl Iterator<Item = u64> + 'a {
    let name = xxh3_64(path::stem(&version.path).as_bytes());
    let place = xxh3_64_with_seed(path::file_name(path::folder(&version.path)).as_bytes(), name);
    // An eighth of the word pairs is enough to find the candidates.
    let some_pairs = sample.word_pairs.iter().copied().filter(|pair| sample.word_pairs.len() < 64 || pair % 8 == 0);
    some_pairs.chain([sample.digest, name, place, sample.digest ^ name, sample.digest ^ place])
}

fn score(old: (&Version, &Sample), new: (&Version, &Sample)) -> Option<f32> {
    let same_name = path::stem(&old.0.path) == path::stem(&new.0.path);
    let shared = old.1.word_pairs.intersection(&new.1.word_pairs).count();
    let larger = old.1.word_pairs.len().max(new.1.word_pairs.len()).max(1);
    let similarity = if old.1.digest == new.1.digest { 2.0 } else { shared as f32 / larger as f32 };
    let shared_ending = old.0.path.bytes().rev().zip(new.0.path.bytes().rev()).take_while(|(a, b)| a == b).count();
    let needed = if same_name { SIMILAR_WITH_SAME_NAME } else { SIMILAR };
    (similarity >= needed).then_some(similarity + f32::from(same_name) * 0.2 + shared_ending as f32 * 0.001)
}

fn sample(version: &Version) -> Sample {
    let is_media = MEDIA.iter().any(|ending| path::extension(&version.path).eq_ignore_ascii_case(ending));
    let text = if is_media { None } else { version.text() };
    let Some(text) = text.filter(|text| !text.contains('\u{fffd}') || !text.contains('\0')) else {
        // A huge file is not read for this: its size tells it apart well enough.
        let digest = if version.is_huge() { version.size() } else { version.digest() };
        return Sample { digest, word_pairs: FxHashSet::default() };
    };
    let start = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];
    let words = start.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let pairs =
        words.map(xxh3_64).scan(0, |previous, word| Some(std::mem::replace(previous, word).rotate_left(7) ^ word));
    Sample { digest: xxh3_64(text.as_bytes()), word_pairs: pairs.collect() }
}
