//! The bytes of an index file, versions 2 to 4. See `git help format-index`.

use git2::Oid;
use rustc_hash::FxHashMap;

use super::index::{Entry, Stage};
use crate::change::Mode;
use crate::change::disk::Stamp;

pub fn parse(bytes: &[u8], id_bytes: usize) -> Option<Parsed> {
    Parser { bytes, id_bytes }.file()
}

#[derive(Default)]
pub struct Parsed {
    pub entries: Vec<Entry>,
    pub trees: FxHashMap<Vec<u8>, Oid>,
    pub split: Option<Split>,
    pub is_sparse: bool,
}

/// How an index differs from the shared one that it builds on.
pub struct Split {
    pub shared: Oid,
    deleted: Vec<usize>,
    replaced: Vec<usize>,
}

impl Split {
    pub fn join(self, mut shared: Vec<Entry>, own: Vec<Entry>) -> Option<Vec<Entry>> {
        let mut own = own.into_iter();
        for position in self.replaced {
            let old = shared.get_mut(position)?;
            *old = Entry { path: std::mem::take(&mut old.path), ..own.next()? };
        }
        let kept = shared.into_iter().enumerate().filter(|(position, _)| self.deleted.binary_search(position).is_err());
        let mut entries: Vec<Entry> = own.chain(kept.map(|(_, entry)| entry)).collect();
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);
        Some(entries)
    }
}

/// Each method answers `None` where the bytes are not what git writes.
struct Parser<'a> {
    bytes: &'a [u8],
    id_bytes: usize,
}

impl<'a> Parser<'a> {
    /// More entries than any index has. It bounds what a damaged bitmap can ask for.
    const MAX_ENTRIES: usize = 1 << 26;

    fn file(mut self) -> Option<Parsed> {
        let (signature, version, count) = (self.take(4)?, self.number()?, self.number()? as usize);
        if signature != b"DIRC" || !(2..=4).contains(&version) || count > self.bytes.len() / 62 {
            return None;
        }
        let mut parsed = Parsed { entries: Vec::with_capacity(count), ..Parsed::default() };
        for _ in 0..count {
            let entry = self.entry(version, parsed.entries.last().map_or(&[], |previous| &previous.path))?;
            parsed.entries.push(entry);
        }
        while self.bytes.len() > self.id_bytes {
            let (name, size) = (self.take(4)?, self.number()?);
            let mut extension = Parser { bytes: self.take(size as usize)?, id_bytes: self.id_bytes };
            match name {
                b"TREE" => parsed.trees = extension.trees()?,
                b"link" => parsed.split = Some(extension.split()?).filter(|split| !split.shared.is_zero()),
                b"sdir" => parsed.is_sparse = true,
                // An extension whose name starts with a capital may be passed over.
                [b'A'..=b'Z', ..] => {}
                _ => return None,
            }
        }
        (self.bytes.len() == self.id_bytes).then_some(parsed)
    }

    fn entry(&mut self, version: u32, previous: &[u8]) -> Option<Entry> {
        let length_at_start = self.bytes.len();
        let (words, _) = self.take(40)?.as_chunks();
        let word = |position: usize| u32::from_be_bytes(words[position]);
        let stamp = Stamp { changed: (word(0), word(1)), modified: (word(2), word(3)), inode: word(5), size: word(9) };
        let id = self.id()?;
        let flags = u16::from_be_bytes(self.array()?);
        let more_flags = if flags & 0x4000 == 0 { 0 } else { u16::from_be_bytes(self.array()?) };
        let path = if version == 4 {
            let kept = previous.len().checked_sub(self.variable_number()?)?;
            [&previous[..kept], self.until(0)?].concat().into()
        } else {
            let path = self.until(0)?;
            self.take((length_at_start - self.bytes.len()).wrapping_neg() % 8)?;
            path.into()
        };
        Some(Entry {
            path,
            id,
            mode: Mode::from_git(word(6) as i32),
            stamp,
            skip_worktree: more_flags & 0x4000 != 0,
            stage: match (flags & 0x3000, more_flags & 0x2000) {
                (0, 0) => Stage::Ready,
                (0, _) => Stage::Announced,
                _ => Stage::InConflict,
            },
        })
    }

    /// Folders by their prefix: empty for the root, else ending in `/`.
    fn trees(&mut self) -> Option<FxHashMap<Vec<u8>, Oid>> {
        let mut trees = FxHashMap::default();
        // The prefix of each folder that is still to come, innermost last, with how many are to come.
        let mut parents: Vec<(Vec<u8>, usize)> = Vec::new();
        while !self.bytes.is_empty() {
            while parents.pop_if(|(_, left)| *left == 0).is_some() {}
            let (name, entry_count, folder_count) = (self.until(0)?, self.until(b' ')?, self.until(b'\n')?);
            let prefix = parents.last_mut().map_or(Vec::new(), |(prefix, left)| {
                *left -= 1;
                [prefix, name, b"/"].concat()
            });
            if !entry_count.starts_with(b"-") {
                trees.insert(prefix.clone(), self.id()?);
            }
            parents.push((prefix, str::from_utf8(folder_count).ok()?.parse().ok()?));
        }
        Some(trees)
    }

    fn split(&mut self) -> Option<Split> {
        let shared = self.id()?;
        let (deleted, replaced) =
            if self.bytes.is_empty() { Default::default() } else { (self.bitmap()?, self.bitmap()?) };
        Some(Split { shared, deleted, replaced })
    }

    /// The set positions of an EWAH bitmap: runs of equal words, each followed by literal words.
    fn bitmap(&mut self) -> Option<Vec<usize>> {
        let (_bit_count, word_count) = (self.number()?, self.number()? as usize);
        let mut words = self.take(word_count.checked_mul(8)?)?.as_chunks().0.iter().copied().map(u64::from_be_bytes);
        let (mut positions, mut at) = (Vec::new(), 0usize);
        while let Some(header) = words.next() {
            let run = ((header >> 1) as u32 as usize).checked_mul(64)?;
            let end = at.checked_add(run).filter(|end| *end < Self::MAX_ENTRIES)?;
            if header & 1 == 1 {
                positions.extend(at..end);
            }
            at = end;
            for word in words.by_ref().take((header >> 33) as usize) {
                positions.extend((0..64).filter(|bit| word >> bit & 1 == 1).map(|bit| at + bit));
                at += 64;
            }
        }
        self.take(4).map(|_| positions)
    }

    fn variable_number(&mut self) -> Option<usize> {
        let mut number = 0usize;
        loop {
            let [byte] = self.array()?;
            number |= usize::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Some(number);
            }
            number = number.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    fn id(&mut self) -> Option<Oid> {
        Oid::from_bytes(self.take(self.id_bytes)?).ok()
    }

    fn number(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        let before = self.take(memchr::memchr(end, self.bytes)?)?;
        self.take(1).map(|_| before)
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.bytes.split_off(..count)
    }
}
