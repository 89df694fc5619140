//! Whether a lost test or check was written anew, judged by where its own words went.
//!
//! Pairing goes by form, and loses a test that is merged, split or put to another API or runner. Its title, inputs and
//! expected values still turn up in what the tests gain, which those of a deleted test do not.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::TestPair;
use super::wording::{Counts, code_lines, line_counts, surplus, text_of, word_counts};
use crate::change::Side;
use crate::facts::edits;
use crate::facts::term::Term;
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::words::{self, Bag};
use crate::facts::{FileFacts, Library, Memo, Site, is_touched};

/// The share of its own words that a test keeps when it is written anew: alone, beside a change to its subject, and
/// where more test code than it had stands in its place.
const KEPT: f32 = 0.6;
const KEPT_BESIDE_EDIT: f32 = 0.4;
const KEPT_IN_PLACE: f32 = 0.3;
/// Fewer checks than this have too few words to be followed by them.
const MANY: usize = 3;
/// A word that more tests gain than this leads to none of them.
const MAX_HOLDERS: usize = 200;
const MAX_FILES: usize = 20;

pub struct Heirs<'a, 'c> {
    library: &'a Library<'c>,
    /// The tests that run and that gain something.
    sites: Vec<Site>,
    /// Those that were parsed, by file.
    tests: FxHashMap<&'a str, Vec<&'a Test>>,
    /// For each word and each line, those that gain it.
    by_word: FxHashMap<u64, Vec<usize>>,
    by_line: FxHashMap<u64, Vec<usize>>,
    old_files: Memo<Arc<str>, Arc<Counts>>,
    added_words: Memo<Arc<str>, Arc<Bag>>,
    /// How many words the tests of each file gain.
    gains: FxHashMap<Arc<str>, u32>,
}

impl<'a, 'c> Heirs<'a, 'c> {
    pub fn new(library: &'a Library<'c>, files: &[FileFacts], pairs: &[TestPair<'a>]) -> Self {
        let (sites, tests, by_word, by_line, old_files, added_words, gains) = Default::default();
        let mut heirs = Self { library, sites, tests, by_word, by_line, old_files, added_words, gains };
        let mut seen: FxHashSet<&Site> = FxHashSet::default();
        for pair in pairs {
            let can_fail = |test: &&Test| test.checks.is_empty() || test.checks.iter().any(Check::is_live);
            let Some(after) = pair.after.filter(|test| test.kind != TestKind::Helper && test.runs()).filter(can_fail)
            else {
                continue;
            };
            let row = |test: &Test| test.row.as_ref().map(|row| row.value.id());
            let is_same = pair.before.is_some_and(|old| old.digest == after.digest && row(old) == row(after));
            if !is_same && seen.insert(after.row.as_ref().map_or(&after.site, |row| &row.site)) {
                // A test that takes in its subtests or its rows gains all that they had.
                let before = (pair.before.filter(|old| after.has_subtests || !old.has_subtests))
                    .filter(|old| after.row.is_some() || old.row.is_none());
                let old = match library.change.file(&after.site.path) {
                    // What stands outside tests is named for its file, and so has no partner when that moves.
                    Some(file) if after.kind == TestKind::File => file.text(Side::Before).to_owned(),
                    _ => before.map(|old| text_of(library, Side::Before, old)).unwrap_or_default(),
                };
                heirs.tests.entry(&after.site.path).or_default().push(after);
                heirs.add(after.site.clone(), &old, &text_of(library, Side::After, after));
            }
        }
        for site in files.iter().flat_map(edits::plain_new_tests) {
            heirs.add(site.clone(), "", &library.code(Side::After, &site));
        }
        heirs
    }

    fn add(&mut self, site: Site, old: &str, new: &str) {
        let (words, lines) = ([old, new].map(word_counts), [old, new].map(line_counts));
        for (index, [old, new]) in [(&mut self.by_word, &words), (&mut self.by_line, &lines)] {
            let gained = new.iter().filter(|(key, count)| old.get(key).is_none_or(|old| old < count));
            gained.for_each(|(key, _)| index.entry(*key).or_default().push(self.sites.len()));
        }
        *self.gains.entry(site.path.clone()).or_default() += surplus(&words[1], &words[0]);
        self.sites.push(site);
    }

    /// Whether the test or row that stood here lives on.
    pub fn has_rewrite_of(&self, site: &Site, is_subject_edited: impl Fn() -> bool) -> bool {
        let share = self.share_kept(&site.path, &self.library.code(Side::Before, site));
        if self.is_outgrown(site) {
            return share >= KEPT_IN_PLACE;
        }
        share >= KEPT || share >= KEPT_BESIDE_EDIT && is_subject_edited()
    }

    /// The words of every input and expected value that these checks spell out.
    pub fn values_of<'t>(&self, test: &'t Test, site: &Site, checks: impl Iterator<Item = &'t Check>) -> Bag {
        let written = Bag::of(&self.library.code(Side::Before, site));
        let sides = checks.flat_map(|check| &check.claims).flat_map(|claim| [&claim.subject, &claim.expected]);
        let literals = sides
            .chain(test.actions.iter().skip(test.hook_actions).map(|action| &action.term))
            .take(MAX_HOLDERS)
            .flat_map(Term::leaves)
            .filter(|leaf| leaf.is_literal() && leaf.parts().is_empty());
        let spelled = |word: &u64| written.holds(&Bag::from_iter([*word]));
        literals.flat_map(|leaf| words::of(leaf.text())).map(words::hash).filter(spelled).collect()
    }

    /// Whether the lines that a file gains have these values, as a table does that stands apart from its test.
    pub fn have_table_with(&self, site: &Site, values: &Bag) -> bool {
        let Some(file) = self.library.change.file(&site.path).filter(|_| values.len() >= MANY) else { return false };
        let added = || {
            let lines = file.changed_lines(Side::After).map(|(_, line)| line).collect::<Vec<_>>().join("\n");
            Arc::new(
                code_lines(&lines)
                    .filter(|line| !edits::is_comment(line))
                    .flat_map(words::of)
                    .map(words::hash)
                    .collect(),
            )
        };
        self.gains.contains_key(file.path()) && self.added_words.get(site.path.clone(), added).holds(values)
    }

    /// Whether one of the tests that gain something has all these values.
    /// An easier test shares most words with the one that it pushes out, but not those.
    pub fn keep(&self, site: &Site, values: &Bag) -> bool {
        let own_file = self.library.change.file(&site.path).map_or(&*site.path, |file| file.path());
        let (beside, mut elsewhere): (Vec<&Site>, Vec<&Site>) =
            self.sites.iter().partition(|heir| *heir.path == *own_file);
        // In another file, the set-up may have gone to a hook.
        elsewhere.dedup_by_key(|heir| heir.path.clone());
        let files =
            elsewhere.iter().take(MAX_FILES).filter_map(|heir| self.library.change.read(Side::After, &heir.path));
        beside.iter().take(MAX_HOLDERS).any(|heir| Bag::of(&self.library.code(Side::After, heir)).holds(values)) || {
            files
        }
        .any(|text| Bag::of(&text).holds(values))
    }

    /// Whether the tests of a file gain about as much as these tests of it lose.
    pub fn make_up_for(&self, file: &str, losers: &[&TestPair]) -> bool {
        let mut seen: FxHashSet<&Site> = FxHashSet::default();
        let lost = losers.iter().filter_map(|pair| Some((pair.before?, pair.after))).map(|(before, after)| {
            let site = before.row.as_ref().map_or(&before.site, |row| &row.site);
            let new = after.map(|test| text_of(self.library, Side::After, test)).unwrap_or_default();
            let old = if after.is_some() {
                text_of(self.library, Side::Before, before)
            } else {
                self.library.code(Side::Before, site)
            };
            u32::from(seen.insert(site)) * surplus(&word_counts(&old), &word_counts(&new))
        });
        self.gains.get(file).is_some_and(|gained| *gained as f32 >= KEPT * lost.sum::<u32>() as f32)
    }

    /// The tests that gain something by the edits that take these lines out.
    pub fn in_place_of(&self, site: &Site) -> impl Iterator<Item = &'a Test> {
        let file = self.library.change.file(&site.path);
        let hunks = file.map_or(&[][..], |file| file.hunks());
        let mut own = hunks.iter().filter(|hunk| hunk.before.end >= site.first && hunk.before.start < site.last);
        let lines = own.next().map(|first| first.after.start..own.next_back().unwrap_or(first).after.end);
        let is_there = move |heir: &&Test| {
            lines.as_ref().is_some_and(|lines| lines.end >= heir.site.first && lines.start < heir.site.last)
        };
        let beside = file.and_then(|file| self.tests.get(file.path())).into_iter().flatten().copied();
        beside.take(MAX_HOLDERS).filter(is_there).take(MAX_FILES)
    }

    /// Whether the edits that take these lines out put clearly more in.
    fn is_outgrown(&self, site: &Site) -> bool {
        let hunks = self.library.change.file(&site.path).map_or(&[][..], |file| file.hunks());
        let own = hunks.iter().filter(|hunk| hunk.before.end >= site.first && hunk.before.start < site.last);
        let (removed, added) = own.fold((0, 0), |(old, new), hunk| (old + hunk.before.len(), new + hunk.after.len()));
        2 * added >= 3 * removed.max(2)
    }

    /// How much of some code's own words the tests of its file gain together, or any one test alone.
    fn share_kept(&self, path: &Arc<str>, code: &str) -> f32 {
        if self.sites.is_empty() {
            return 0.0;
        }
        let read = || Arc::new(word_counts(&self.library.change.read(Side::Before, path).unwrap_or_default()));
        let in_old_file = self.old_files.get(path.clone(), read);
        let file = self.library.change.file(path).map_or(&**path, |file| file.path());
        let (mut whole, mut in_file, mut by_test) = (f32::EPSILON, 0.0, FxHashMap::<usize, f32>::default());
        for (word, count) in word_counts(code) {
            // A word is the code's own as far as the rest of its file does without it.
            let weight = count as f32 / in_old_file.get(&word).map_or(count, |all| count.max(*all)) as f32;
            let holders = self.by_word.get(&word).map_or(&[][..], Vec::as_slice);
            whole += weight;
            in_file += weight * f32::from(holders.iter().any(|holder| *self.sites[*holder].path == *file));
            holders.iter().take(MAX_HOLDERS).for_each(|holder| *by_test.entry(*holder).or_default() += weight);
        }
        by_test.into_values().fold(in_file, f32::max) / whole
    }

    /// Those of one test's lost checks that went to other tests, where they stand under another set-up.
    pub fn moved<'f>(&self, lost: &[&'f Check]) -> FxHashSet<&'f Site> {
        // A check that is still written where it was lost a row or a caller, and did not move.
        let is_edited = |site: &&Site| {
            self.library.change.file(&site.path).is_some_and(|file| is_touched(file, Side::Before, site))
        };
        let sites: FxHashSet<&Site> = lost.iter().map(|check| &check.site).collect();
        let code = |site: &Site| self.library.code(Side::Before, site);
        if let Some(first) = sites.iter().next().filter(|_| sites.len() >= MANY && sites.iter().all(is_edited))
            && self.share_kept(&first.path, &sites.iter().map(|site| code(site)).collect::<String>()) >= KEPT
        {
            return sites;
        }
        let homes = |site: &Site| {
            let lines: Vec<&Vec<usize>> =
                line_counts(&code(site)).keys().map(|line| self.by_line.get(line)).collect::<Option<_>>()?;
            let rarest = lines.iter().min_by_key(|holders| holders.len())?.iter().take(MAX_HOLDERS);
            Some(
                rarest
                    .copied()
                    .filter(|home| lines.iter().all(|it| it.binary_search(home).is_ok()))
                    .collect::<Vec<usize>>(),
            )
        };
        let found: Vec<(&Site, Vec<usize>)> = sites.iter().filter_map(|site| Some((*site, homes(site)?))).collect();
        // A common check turns up in a new test by chance, but two together or a rare one do not.
        let is_shared = |home: &usize| found.iter().filter(|(_, homes)| homes.contains(home)).nth(1).is_some();
        let is_rare = |site: &Site| {
            let (text, own) = (self.library.change.read(Side::Before, &site.path).unwrap_or_default(), code(site));
            word_counts(&own).len() > MANY && text.matches(own.trim()).nth(1).is_none()
        };
        let is_moved =
            |(site, homes): &&(&Site, Vec<usize>)| homes.iter().any(is_shared) || !homes.is_empty() && is_rare(site);
        found.iter().filter(is_moved).map(|(site, _)| *site).collect()
    }
}
