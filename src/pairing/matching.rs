//! Pairs the items of two lists, in rounds from the surest way to the least sure.

use std::collections::VecDeque;
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A feature of more items than this does not help to find a partner, and following it would be quadratic.
const COMMON: usize = 48;
/// How many likely partners of each item are scored.
const CANDIDATES: usize = 12;
/// Fewer items are not worth another thread.
const BATCH: usize = 16;

pub struct Matching<'a, T> {
    pub before: &'a [T],
    pub after: &'a [T],
    /// For each item before, the index of its partner after.
    pub partners: Vec<Option<usize>>,
    pub is_taken: Vec<bool>,
}

impl<'a, T: Sync> Matching<'a, T> {
    pub fn new(before: &'a [T], after: &'a [T]) -> Self {
        Self { before, after, partners: vec![None; before.len()], is_taken: vec![false; after.len()] }
    }

    pub fn join(&mut self, old: usize, new: usize) {
        (self.partners[old], self.is_taken[new]) = (Some(new), true);
    }

    pub fn single_before(&self) -> Vec<usize> {
        (0..self.before.len()).filter(|old| self.partners[*old].is_none()).collect()
    }

    pub fn single_after(&self) -> Vec<usize> {
        (0..self.after.len()).filter(|new| !self.is_taken[*new]).collect()
    }

    /// Pairs single items that have equal keys, in order.
    pub fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(&'a T) -> Option<K>) {
        let (before, after, olds) = (self.before, self.after, self.single_before());
        if olds.is_empty() {
            return;
        }
        let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        for new in self.single_after() {
            key(&after[new]).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(new));
        }
        for old in olds {
            if let Some(new) = key(&before[old]).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.join(old, new);
            }
        }
    }

    /// Pairs single items, best score first. Only items that share a rare feature are scored.
    pub fn by_similarity<P: Send + Sync>(
        &mut self,
        profile: impl Fn(&'a T) -> (P, Vec<u64>) + Sync,
        score: impl Fn(&P, &P) -> Option<f32> + Sync,
    ) {
        let (olds, news) = (self.single_before(), self.single_after());
        if olds.is_empty() || news.is_empty() {
            return;
        }
        let profiles: Vec<(P, Vec<u64>)> =
            news.par_iter().with_min_len(BATCH).map(|new| profile(&self.after[*new])).collect();
        let mut holders: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (index, (_, features)) in profiles.iter().enumerate() {
            features.iter().for_each(|feature| holders.entry(*feature).or_default().push(index));
        }
        let offers = |&old: &usize| -> Vec<(f32, usize, usize)> {
            let (own, features) = profile(&self.before[old]);
            let mut votes: FxHashMap<usize, f32> = FxHashMap::default();
            for sharers in
                features.iter().filter_map(|feature| holders.get(feature)).filter(|sharers| sharers.len() <= COMMON)
            {
                sharers.iter().for_each(|index| *votes.entry(*index).or_default() += 1.0 / sharers.len() as f32);
            }
            let mut likely: Vec<(usize, f32)> = votes.into_iter().collect();
            likely.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            let scored = |(index, _): (usize, f32)| Some((score(&own, &profiles[index].0)?, old, news[index]));
            likely.into_iter().take(CANDIDATES).filter_map(scored).collect()
        };
        let mut scored: Vec<(f32, usize, usize)> = olds.par_iter().with_min_len(BATCH).flat_map_iter(offers).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        for (_, old, new) in scored {
            if self.partners[old].is_none() && !self.is_taken[new] {
                self.join(old, new);
            }
        }
    }
}
