//! Text as words, which is how code is compared when its layout must not matter.

use std::hash::BuildHasher;

use compact_str::CompactString;

/// The identifiers, numbers and prose words of a text.
pub fn of(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut at = 0;
    std::iter::from_fn(move || {
        let bytes = text.as_bytes();
        let start = at + bytes[at..].iter().position(|byte| is_word(*byte))?;
        at = bytes[start..].iter().position(|byte| !is_word(*byte)).map_or(bytes.len(), |length| start + length);
        Some(&text[start..at])
    })
}

/// The lower-case parts of each word: `parse` and `url` for `parseURL`.
pub fn parts(text: &str) -> Vec<String> {
    written_parts(text).map(str::to_lowercase).collect()
}

/// The same as they are written.
pub fn written_parts(text: &str) -> impl Iterator<Item = &str> {
    of(text).flat_map(|word| word.split('_')).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let mut after_lower = false;
            let starts_part = |character: char| {
                std::mem::replace(&mut after_lower, !character.is_uppercase()) && character.is_uppercase()
            };
            let (part, tail) = rest.split_at(rest.find(starts_part).unwrap_or(rest.len()));
            rest = tail;
            (!part.is_empty()).then_some(part)
        })
    })
}

/// The hash of each of [`parts`].
pub fn part_hashes(text: &str) -> impl Iterator<Item = u64> {
    written_parts(text).map(|part| hash(&lower_case(part)))
}

/// A short word takes no allocation.
pub fn lower_case(word: &str) -> CompactString {
    if !word.is_ascii() {
        return word.to_lowercase().into();
    }
    let mut lower = CompactString::new(word);
    lower.make_ascii_lowercase();
    lower
}

pub fn occurs(word: &str, text: &str) -> bool {
    find(word, text).next().is_some()
}

/// Where a word stands in a text as a whole word.
pub fn find<'t>(word: &'t str, text: &'t str) -> impl Iterator<Item = usize> + 't {
    let is_free = |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)).is_none_or(|byte| !is_word(*byte));
    let places = memchr::memmem::find_iter(text.as_bytes(), word.as_bytes()).filter(|_| !word.is_empty());
    places.filter(move |at| is_free(at.checked_sub(1)) && is_free(Some(at + word.len())))
}

/// `str::starts_with` for hot loops, where most texts differ in their first byte and need no call to compare.
#[inline]
pub fn starts(text: &str, start: &str) -> bool {
    text.as_bytes().first() == start.as_bytes().first() && text.starts_with(start)
}

#[inline]
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

pub fn hash(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// Combines two hashes. The order counts.
pub fn mix(first: u64, second: u64) -> u64 {
    if second == 0 { first } else { rustc_hash::FxBuildHasher.hash_one((first.rotate_left(23), second)) }
}

/// A hash of the words alone.
pub fn digest(text: &str) -> u64 {
    of(text).fold(0, |digest, word| mix(digest, hash(word)))
}

/// The words with nothing between them, to look for one piece of code in another.
pub fn squeeze(text: &str) -> String {
    of(text).collect()
}

/// The start of some code, on one line, for a message.
pub fn brief(code: &str) -> String {
    let line = code.split_whitespace().take(40).collect::<Vec<_>>().join(" ");
    if line.len() > 80 { format!("{}…", &line[..line.floor_char_boundary(80)]) } else { line }
}

/// A set of hashes that can be compared with another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bag(Vec<u64>);

impl FromIterator<u64> for Bag {
    fn from_iter<I: IntoIterator<Item = u64>>(hashes: I) -> Self {
        let mut sorted: Vec<u64> = hashes.into_iter().collect();
        sorted.sort_unstable();
        sorted.dedup();
        Self(sorted)
    }
}

impl Bag {
    pub fn of(text: &str) -> Self {
        of(text).map(hash).collect()
    }

    pub fn of_parts(text: &str) -> Self {
        part_hashes(text).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, hash: u64) -> bool {
        self.0.binary_search(&hash).is_ok()
    }

    pub fn holds(&self, other: &Self) -> bool {
        other.iter().all(|hash| self.has(hash))
    }

    /// Whether a text has all these words.
    pub fn is_all_in(&self, text: &str) -> bool {
        let held: Self = of(text).map(hash).filter(|word| self.has(*word)).collect();
        held.len() == self.len()
    }

    pub fn shared(&self, other: &Self) -> usize {
        self.iter().filter(|hash| other.has(*hash)).count()
    }

    /// From 0, with nothing in common, to 1. Two empty bags give 0.
    pub fn similarity(&self, other: &Self) -> f32 {
        2.0 * self.shared(other) as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }

    /// The share of this bag that the other holds. An empty bag gives 1.
    pub fn share_in(&self, other: &Self) -> f32 {
        if self.is_empty() { 1.0 } else { self.shared(other) as f32 / self.0.len() as f32 }
    }
}
