//! Whether the change removes what a test or a check was about.

use std::cell::LazyCell;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Edits;
use super::vocabulary::{code_lines, source_lines, source_part, test_part};
use crate::change::{Side, path};
use crate::facts::pack::Names;
use crate::facts::roles::{self, Role};
use crate::facts::term::{Form, Term, WHOLE_MODULE};
use crate::facts::tests::{Check, Test};
use crate::facts::{FileFacts, words};

/// Words that name no feature.
static COMMON: LazyLock<Names> = LazyLock::new(|| {
    Names::from("and are async await calls const context else false for from function has have its length let mock new not null \
    return self should test that the then this thrown true type undefined use value when with without".to_owned())
});

/// A word that leaves more files than this names no one feature, and only these are searched.
const MAX_HOLDERS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Removal {
    None,
    /// Code that it ran is gone, and nothing shows that this was what it checked.
    Likely,
    /// Something that it names is gone.
    Certain,
}

impl Edits<'_> {
    /// For a whole test.
    pub fn removal_of(&self, test: &Test) -> Removal {
        let checks: Vec<&Check> = test.checks.iter().filter(|check| !check.is_from_hook).collect();
        let checked = checks.iter().flat_map(|check| &check.claims).flat_map(|claim| [&claim.subject, &claim.expected]);
        let terms: Vec<&Term> = checked.chain(test.actions.iter().map(|action| &action.term)).take(200).collect();
        // A row shares its title with the rows that stay.
        let title =
            if test.row.is_some() { String::new() } else { test.title[test.title.len().saturating_sub(2)..].join(" ") };
        match () {
            _ if self.removes(&terms, Some(&title), test) => Removal::Certain,
            _ if self.does_less(test, &checks) || self.loses_topic(test) || self.loses_own_file(test) => {
                Removal::Likely
            }
            _ if self.loses_callee(&terms, test) => Removal::Likely,
            _ => Removal::None,
        }
    }

    /// Whether the change removes something that these terms, or the words of `title`, name.
    pub fn removes(&self, terms: &[&Term], title: Option<&str>, test: &Test) -> bool {
        if self.substantive.is_empty() {
            return false;
        }
        let mut seen: FxHashSet<u64> = FxHashSet::default();
        let leaves: Vec<&Term> = terms
            .iter()
            .flat_map(|term| term.leaves())
            .filter(|leaf| seen.insert(leaf.value().id() ^ leaf.form() as u64))
            .collect();
        let tests_after =
            self.library.change.file(&test.site.path).map_or("", |file| test_part(file.text(Side::After), file.path()));
        // What is only renamed is still there to be tested. A check, unlike a whole test, may have followed it.
        let is_renamed = |word: &str| {
            self.vocabulary().successor(word).is_some_and(|new| title.is_some() || !words::occurs(new, tests_after))
        };
        if leaves.iter().any(|leaf| self.is_import_gone(leaf) && !is_renamed(leaf.text())) {
            return true;
        }
        let still_imported: FxHashSet<&str> =
            leaves.iter().filter(|leaf| leaf.form() == Form::Import).map(|leaf| leaf.text()).collect();
        let texts = leaves.iter().filter(|leaf| leaf.form() != Form::Constant).map(|leaf| leaf.text()).chain(title);
        let named: FxHashSet<&str> =
            texts.flat_map(words::of).filter(|word| is_telling(word) && !still_imported.contains(word)).collect();
        let is_reached = |facts: &FileFacts| self.may_see(test, facts);
        // A word that only a helper has was never in the test's own file, and so cannot be missed there.
        let helpers = LazyCell::new(|| {
            let files: FxHashSet<&str> = test.checks.iter().map(|check| &*check.site.path).collect();
            let others = files.into_iter().filter(|file| *file != &*test.site.path);
            others.filter_map(|file| self.library.change.read(Side::After, file)).collect::<Vec<_>>()
        });
        let is_only_in_helper = |word: &str| {
            helpers.iter().any(|text| words::occurs(word, text))
                && self.library.change.read(Side::Before, &test.site.path).is_some_and(|it| !words::occurs(word, &it))
        };
        named.iter().filter(|word| !is_renamed(word)).any(|word| {
            let reduced_in = self.vocabulary().reduced_in(word);
            let is_untested = !reduced_in.is_empty() && !words::occurs(word, tests_after) && !is_only_in_helper(word);
            let has_vanished = || {
                self.vocabulary().vanished_from(word).take(MAX_HOLDERS).any(is_reached)
                    && (is_untested || !self.is_in_imports(word, &leaves))
            };
            (is_untested
                && !tests_after.is_empty()
                && reduced_in.iter().take(MAX_HOLDERS).any(|facts| is_reached(facts)))
                || has_vanished()
        })
    }

    fn may_see(&self, test: &Test, facts: &FileFacts) -> bool {
        self.may_reach(&test.site.path, facts) || !self.uses_imports_alone(test)
    }

    /// Whether the code that the test sees holds this text less often than it did.
    pub fn removes_text(&self, text: &str, test: &Test) -> bool {
        let count =
            |facts: &FileFacts, side: Side| code_lines(facts, side).filter(|(_, line)| line.contains(text)).count();
        self.subjects().any(|facts| count(facts, Side::Before) > count(facts, Side::After) && self.may_see(test, facts))
    }

    /// Whether a function is gone that has the name of one which these terms call.
    pub fn loses_callee(&self, terms: &[&Term], test: &Test) -> bool {
        let calls = terms.iter().flat_map(|term| term.walk()).filter(|part| part.form() == Form::Call);
        let names: FxHashSet<&str> = calls.filter_map(Term::inner).map(Term::text).collect();
        let holders = names.into_iter().flat_map(|name| self.vocabulary().function_removed_from(name));
        !self.substantive.is_empty() && holders.take(MAX_HOLDERS).any(|facts| self.may_see(test, facts))
    }

    /// Whether the source file that holds the test, or that its file is named for, is deleted.
    fn loses_own_file(&self, test: &Test) -> bool {
        let name = |file: &str| {
            let mut parts = words::parts(path::stem(file));
            parts.retain(|part| !["test", "tests", "spec"].contains(&part.as_str()));
            parts
        };
        let deleted = self.deleted_sources.get_or_init(|| {
            let mut by_name: FxHashMap<Vec<String>, Vec<&FileFacts>> = FxHashMap::default();
            for facts in self.subjects().filter(|facts| facts.role == Role::Source && facts.file.after.is_none()) {
                by_name.entry(name(facts.file.path())).or_default().push(facts);
            }
            by_name
        });
        let own = name(&test.site.path);
        let mut namesakes = deleted.get(&own).into_iter().flatten();
        namesakes.any(|facts| facts.file.path() == &*test.site.path || !own.is_empty() && self.may_see(test, facts))
    }

    /// Whether a file declares this name at its top level.
    pub(super) fn defines(&self, facts: &FileFacts, name: &str) -> bool {
        let is_declaration = |line: &&str| {
            !line.starts_with([' ', '\t'])
                && !line.starts_with("import")
                && !line.starts_with("use ")
                && !line.starts_with("from ")
        };
        facts
            .file
            .text(Side::Before)
            .lines()
            .filter(is_declaration)
            .any(|line| words::of(line).take(4).any(|word| word == name))
    }

    /// Whether a word of the test's title leaves the code that it sees, comments included, and leaves the tests too.
    fn loses_topic(&self, test: &Test) -> bool {
        let lower = |text: &str| text.to_lowercase();
        let tests_after = self
            .library
            .change
            .file(&test.site.path)
            .map(|file| lower(test_part(file.text(Side::After), file.path())))
            .unwrap_or_default();
        let mut topics = words::parts(test.own_title());
        topics.retain(|word| {
            test.row.is_none()
                && word.len() > 4
                && is_telling(word)
                && !tests_after.contains(word)
                && self.vocabulary().successor(word).is_none()
        });
        let mut edited =
            self.subjects().filter(|facts| facts.role == Role::Source).take(if topics.is_empty() { 0 } else { 40 });
        edited.any(|facts| {
            let removed = source_lines(facts, Side::Before).map(|(_, line)| lower(line)).collect::<Vec<_>>().join("\n");
            topics.iter().any(|topic| removed.contains(topic) && !lower(facts.file.text(Side::After)).contains(topic))
                && self.may_see(test, facts)
        })
    }

    /// Whether an imported name was there before the change and is not after it.
    fn is_import_gone(&self, leaf: &Term) -> bool {
        let Some(origin) = leaf.origin() else { return false };
        let (change, files) = (self.library.change, self.files_of(leaf));
        if files.is_empty() {
            // A dependency that left the manifest.
            let quoted = format!("\"{}\"", origin.module);
            let lists = |facts: &FileFacts, side: Side| facts.file.text(side).contains(&quoted);
            let mut manifests = self
                .substantive
                .iter()
                .filter(|facts| facts.role == Role::Other && !roles::is_opaque(facts.file.path()));
            return manifests.any(|facts| lists(facts, Side::Before) && !lists(facts, Side::After));
        }
        let is_whole = matches!(origin.export, WHOLE_MODULE | "default");
        let has_name = |side: Side, file: &str| {
            change
                .read(side, file)
                .is_some_and(|text| is_whole || words::occurs(origin.export, source_part(&text, file)))
        };
        let is_left =
            files.iter().any(|file| has_name(Side::After, change.file(file).map_or(file, |changed| changed.path())));
        let was_code =
            || files.iter().any(|file| self.library.roles.of(file) != Role::Test && has_name(Side::Before, file));
        // Behind `export *`, only the file that defined it shows that it is gone.
        !is_left
            && (was_code() && (is_whole || !self.vocabulary().reduced_in(origin.export).is_empty())
                || self
                    .vocabulary()
                    .vanished_from(origin.export)
                    .take(MAX_HOLDERS)
                    .any(|facts| self.defines(facts, origin.export)))
    }

    /// Whether a module that these terms import still has the word.
    fn is_in_imports(&self, word: &str, leaves: &[&Term]) -> bool {
        let files = leaves.iter().flat_map(|leaf| self.files_of(leaf));
        { files }
            .any(|file| self.library.change.read(Side::After, &file).is_some_and(|text| words::occurs(word, &text)))
    }
}

pub fn is_telling(word: &str) -> bool {
    word.len() > 2 && !COMMON.has(word)
}
