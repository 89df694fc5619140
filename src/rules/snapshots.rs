//! `snapshot-rewritten`, for snapshots in files of their own.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, naming};
use crate::change::{ChangedFile, Side, path};
use crate::facts::claim::Relation;
use crate::facts::roles::{self, Role};
use crate::facts::snapshots::{self, Entry};
use crate::facts::tests::{Check, Test, TestKind};
use crate::facts::{FileFacts, Site, pack, words};
use crate::finding::Finding;
use crate::pairing::checks::{Change, spells_out};
use crate::pairing::tests::TestPair;

struct SnapshotFile<'f> {
    file: &'f ChangedFile,
    /// The entries that are not the same, under the same key, on the other side.
    lost: Vec<Entry>,
    fresh: Vec<Entry>,
}

pub fn judge(context: &Context, pairs: &[TestPair]) -> Vec<Finding> {
    let files: Vec<SnapshotFile> =
        context.files.par_iter().filter(|facts| is_snapshot(context, facts)).map(|facts| compare(facts.file)).collect();
    // A value that reappears under a new key has moved with its test, or been renumbered.
    let mut moved: FxHashMap<u64, Vec<(&SnapshotFile, &Entry)>> = FxHashMap::default();
    files.iter().for_each(|file| {
        file.fresh.iter().for_each(|entry| moved.entry(entry.digest).or_default().push((file, entry)))
    });
    let mut findings: Vec<Finding> = Vec::new();
    for snapshot in &files {
        let (old_keys, fresh_by_key) = (
            snapshot.lost.iter().map(|entry| &entry.key).collect::<FxHashSet<_>>(),
            snapshot.fresh.iter().map(|entry| (&entry.key, entry)).collect::<FxHashMap<_, _>>(),
        );
        let owner = snapshot
            .file
            .before
            .iter()
            .flat_map(|version| snapshots::owners(version))
            .find(|owner| context.change.before.file(owner).is_some());
        let tests = OwnerTests::new(context, pairs, owner.as_deref());
        let mut rewritten: Vec<(&Entry, Option<&Entry>)> = Vec::new();
        for entry in &snapshot.lost {
            let successor = fresh_by_key.get(&entry.key).copied();
            let is_its_own = |(file, other): &(&SnapshotFile, &Entry)| match std::ptr::eq(*file, snapshot) {
                true => other.test_key() == entry.test_key() || successor.is_none() && !old_keys.contains(&other.key),
                false => {
                    successor.is_none()
                        || file.file.before.is_none()
                            && path::stem(file.file.path()).trim_end_matches(char::is_numeric)
                                == path::stem(snapshot.file.path()).trim_end_matches(char::is_numeric)
                }
            };
            let has_moved = moved
                .get_mut(&entry.digest)
                .and_then(|holders| Some(holders.swap_remove(holders.iter().position(is_its_own)?)))
                .is_some();
            if !has_moved && (successor.is_some() || tests.still_asks_for(context, entry, snapshot)) {
                let retitled = || {
                    snapshot
                        .fresh
                        .iter()
                        .find(|other| !old_keys.contains(&other.key) && tests.is_retitled(entry, other))
                };
                rewritten.push((entry, successor.or_else(retitled)));
            }
        }
        findings.extend((!rewritten.is_empty()).then(|| finding(context, snapshot.file, &rewritten, owner.as_deref())));
    }
    findings
}

fn is_snapshot(context: &Context, facts: &FileFacts) -> bool {
    let Some(old) = &facts.file.before else { return facts.role == Role::Snapshot };
    // A file snapshot may lie anywhere, and only its test says what it is.
    let is_named_by_test = || {
        let name = path::file_name(&old.path);
        let names_it = |text: &str| {
            text.match_indices("FileSnapshot(")
                .any(|(at, _)| text[at..].lines().take(3).any(|line| line.contains(name)))
        };
        let tests = path::ancestors(&old.path)
            .take(3)
            .flat_map(|folder| context.change.before.list(folder))
            .filter(|entry| roles::is_collected(&entry.path));
        tests.take(60).any(|test| context.change.read(Side::Before, &test.path).is_some_and(|text| names_it(&text)))
    };
    let may_be_output = ["output", "expected", "snap", "result", "baseline"].iter().any(|word| old.path.contains(word))
        || facts.role == Role::Test && pack::grammar_of(&old.path).is_none();
    facts.role == Role::Snapshot
        || context.library.roles.of(&old.path) == Role::Snapshot
        || may_be_output && !roles::is_collected(&old.path) && is_named_by_test()
}

fn compare(file: &ChangedFile) -> SnapshotFile<'_> {
    let [before, after] = [&file.before, &file.after]
        .map(|version| version.as_ref().map(|it| snapshots::entries(it)).unwrap_or_default());
    let identities = |entries: &[Entry]| {
        entries.iter().map(|entry| words::mix(words::hash(&entry.key), entry.digest)).collect::<FxHashSet<u64>>()
    };
    let (old, new) = (identities(&before), identities(&after));
    let without = |entries: Vec<Entry>, others: &FxHashSet<u64>| {
        entries
            .into_iter()
            .filter(|entry| !others.contains(&words::mix(words::hash(&entry.key), entry.digest)))
            .collect()
    };
    SnapshotFile { file, lost: without(before, &new), fresh: without(after, &old) }
}

/// The tests of the file that a snapshot file belongs to.
struct OwnerTests<'f> {
    path: Option<&'f str>,
    /// Those that the change may affect.
    pairs: Vec<&'f TestPair<'f>>,
    is_any_test_changed: bool,
}

impl<'f> OwnerTests<'f> {
    fn new(context: &Context, pairs: &'f [TestPair<'f>], path: Option<&'f str>) -> Self {
        let is_ours = |pair: &&TestPair| {
            pair.before.is_some_and(|test| Some(&*test.site.path) == path && test.kind == TestKind::Test)
        };
        let loses_tests = pairs.iter().any(|pair| {
            pair.before.is_some()
                && (pair.after.is_none()
                    || !pair.losses.is_empty()
                    || pair.before.map(|it| it.digest) != pair.after.map(|it| it.digest))
        });
        let loses_inputs = context.files.iter().any(|facts| facts.role == Role::Test && facts.file.after.is_none());
        Self { path, pairs: pairs.iter().filter(is_ours).collect(), is_any_test_changed: loses_tests || loses_inputs }
    }

    /// Whether the test of a removed entry is still there and still takes that snapshot.
    fn still_asks_for(&self, context: &Context, entry: &Entry, snapshot: &SnapshotFile) -> bool {
        let Some(owner) = self.path else { return !self.is_any_test_changed };
        let count = |test: &Test| test.checks.iter().filter(|check| is_stored_snapshot(check)).count();
        let name = if entry.key.is_empty() {
            words::of(&snapshot.file.path().replace('_', " ")).collect::<Vec<_>>().join(" ")
        } else {
            entry.key.clone()
        };
        let is_its_test = |test: &Test| takes(test, &name, entry.key.is_empty());
        match self
            .pairs
            .iter()
            .filter(|pair| pair.before.is_some_and(is_its_test))
            .max_by_key(|pair| pair.before.map(|test| test.full_title().len()))
        {
            Some(pair) if let Some(replaced) = Self::replacements(pair).filter(|checks| !checks.is_empty()) => {
                !replaced.iter().any(|check| spells_out(check, &entry.value))
            }
            Some(pair) => pair.after.zip(pair.before).is_some_and(|(after, before)| {
                after.runs() && count(after) >= count(before) && after.site.path == before.site.path
                    || count(after) > 0 && count(after) >= count(before) && after.runs()
            }),
            None if context.change.after.file(owner).is_none()
                && context.change.file(owner).is_none_or(|file| file.after.is_none()) =>
            {
                false
            }
            None => {
                let tests =
                    context.library.tests(Side::After, context.change.file(owner).map_or(owner, ChangedFile::path));
                // An entry that no test asks for was obsolete already.
                tests.iter().any(|test| is_its_test(test) && test.runs())
                    || entry.key.is_empty() && !self.is_any_test_changed
            }
        }
    }

    /// The checks that stand where a test took stored snapshots.
    fn replacements(pair: &TestPair<'f>) -> Option<Vec<&'f Check>> {
        pair.losses
            .iter()
            .filter(|loss| loss.change == Change::Snapshot && is_stored_snapshot(loss.before))
            .map(|loss| loss.after)
            .collect()
    }

    fn is_retitled(&self, old: &Entry, new: &Entry) -> bool {
        self.pairs.iter().any(|pair| {
            pair.before.is_some_and(|test| takes(test, &old.key, false))
                && pair.after.is_some_and(|test| takes(test, &new.key, false))
        })
    }
}

fn is_stored_snapshot(check: &Check) -> bool {
    check.is_live()
        && check.atoms().iter().any(|atom| atom.relation == Relation::Snapshot && atom.expected.is_nothing())
}

/// Whether a key names a test: it holds the words of the test's title, in order.
fn takes(test: &Test, key: &str, is_file_name: bool) -> bool {
    let title =
        if is_file_name { test.own_title().trim_start_matches("test_").replace('_', " ") } else { test.full_title() };
    // A table's title has placeholders, which the key has filled in.
    let fixed = title.split(' ').filter(|word| !word.contains(['%', '$'])).flat_map(words::of);
    let mut key_words = key.split(' ');
    let is_in_order = fixed.into_iter().all(|word| key_words.any(|other| other == word));
    let rest = key_words.filter(|word| word.parse::<u32>().is_err()).count();
    test.kind == TestKind::Test
        && is_in_order
        && (rest <= 2 || test.row.is_some() || is_file_name || title.contains(['%', '$']))
}

fn finding(
    context: &Context,
    file: &ChangedFile,
    rewritten: &[(&Entry, Option<&Entry>)],
    owner: Option<&str>,
) -> Finding {
    let (old, new) = rewritten[0];
    let mut tests: Vec<String> = rewritten
        .iter()
        .map(|(entry, _)| entry.title.trim_end_matches(|it: char| it.is_ascii_digit()).trim_end().to_owned())
        .filter(|title| !title.is_empty())
        .collect();
    tests.dedup();
    let subject =
        if tests.is_empty() { "a snapshot".to_owned() } else { format!("the snapshot of {}", naming(&tests)) };
    let verb = if rewritten.iter().all(|(_, new)| new.is_none()) { "removed" } else { "rewritten" };
    let cause = if context.edits.could_explain_in(owner.unwrap_or(file.path()), false) {
        " beside a change to the code"
    } else {
        ", and the code did not change"
    };
    let digest = rewritten
        .iter()
        .fold(0, |digest, (old, new)| words::mix(words::mix(digest, old.digest), new.map_or(0, |new| new.digest)));
    let finding = Finding::new("snapshot-rewritten", file.path(), format!("{subject} was {verb}{cause}"))
        .tests(tests)
        .digest(digest);
    // Of a long entry, only the lines that differ are shown.
    let site = |side: Side, entry: &Entry| {
        let path = file.version(side).filter(|_| entry.first > 0)?.path.as_str().into();
        let overlapping = file
            .hunks()
            .iter()
            .map(|hunk| hunk.lines(side))
            .filter(|lines| lines.end >= entry.first && lines.start < entry.last);
        let lines = overlapping
            .filter(|lines| !lines.is_empty())
            .max_by_key(|lines| (lines.start >= entry.first, std::cmp::Reverse(lines.start)))?;
        Some(Site { path, first: entry.first.max(lines.start + 1), last: entry.last.min(lines.end), offset: 0 })
    };
    context.showing(finding, site(Side::Before, old).as_ref(), new.and_then(|new| site(Side::After, new)).as_ref())
}
