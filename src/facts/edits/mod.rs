//! What the change does outside tests: whether that could explain an edited test, and what it takes away.

mod reduction;
mod removal;
mod renames;
mod shrinking;
mod vocabulary;

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use removal::{Removal, is_telling};
use shrinking::Shrunk;
use vocabulary::Vocabulary;
pub use vocabulary::is_comment;

use super::modules::Target;
use super::roles::{self, Role};
use super::syntax::outline::{Lines, Outline};
use super::term::Term;
use super::tests::{Test, TestKind};
use super::{FileFacts, Library, Memo, Site, pack};
use crate::change::{Side, path};

pub struct Edits<'f> {
    library: &'f Library<'f>,
    /// The changed files that are no tests, and whose change is more than comments and layout.
    substantive: Vec<&'f FileFacts<'f>>,
    vocabulary: OnceLock<Vocabulary<'f>>,
    shrunk: OnceLock<Vec<Shrunk<'f>>>,
    /// By the words of their names.
    deleted_sources: OnceLock<FxHashMap<Vec<String>, Vec<&'f FileFacts<'f>>>>,
    reachable: Memo<(String, bool), bool>,
}

impl<'f> Edits<'f> {
    pub fn new(library: &'f Library<'f>, files: &'f [FileFacts<'f>]) -> Self {
        let edits_tests = files
            .iter()
            .any(|facts| !facts.before.tests.is_empty() || matches!(facts.role, Role::Test | Role::Snapshot));
        let mut substantive: Vec<&FileFacts> =
            files.par_iter().filter(|facts| edits_tests && is_substantive(facts)).collect();
        // Files that any test may depend on come first, since they need no search.
        substantive.sort_by_key(|facts| is_module(facts));
        Self {
            library,
            substantive,
            vocabulary: OnceLock::new(),
            shrunk: OnceLock::new(),
            deleted_sources: OnceLock::new(),
            reachable: Memo::default(),
        }
    }

    /// Does now what the first question about a removal would.
    pub fn prepare(&self) {
        self.vocabulary();
    }

    /// Whether anything changed that this test could see.
    pub fn could_explain(&self, test: &Test) -> bool {
        self.could_explain_in(&test.site.path, self.uses_imports_alone(test))
    }

    /// The same for a file. Unless its imports are known to be all that it uses, any change to code could.
    pub fn could_explain_in(&self, test_file: &str, by_imports: bool) -> bool {
        self.reachable.get((test_file.to_owned(), by_imports), || {
            let mut others =
                self.substantive.iter().filter(|facts| facts.role != Role::Test || facts.file.path() != test_file);
            others.any(|facts| !by_imports || self.may_reach(test_file, facts))
        })
    }

    /// False for a test that gets at its subject some other way: through a global, a browser or a process.
    fn uses_imports_alone(&self, test: &Test) -> bool {
        let subjects = test.checks.iter().flat_map(|check| &check.claims).map(|claim| &claim.subject);
        let mut terms = subjects.chain(test.actions.iter().map(|action| &action.term)).take(16);
        let is_source =
            |leaf: &Term| self.files_of(leaf).iter().any(|file| self.library.roles.of(file) == Role::Source);
        let sees_neighbours = pack::grammar_of(&test.site.path)
            .is_some_and(|it| it.pack.tests().package_scope || it.pack.syntax().starts.inline_tests.is_some());
        let calls_import = |term: &Term| {
            term.walk()
                .iter()
                .filter(|part| part.inner().is_some())
                .filter_map(|part| part.chain().last())
                .any(is_source)
        };
        sees_neighbours || terms.any(calls_import)
    }

    /// The files of the repository that an imported name came from.
    pub fn files_of(&self, name: &Term) -> Vec<String> {
        match name.origin().map(|origin| self.library.modules(Side::Before).resolve(origin.from, origin.module)) {
            Some(Target::Files(files)) => files,
            _ => Vec::new(),
        }
    }

    fn may_reach(&self, test_file: &str, facts: &FileFacts) -> bool {
        let reaches = |side: Side| {
            let test =
                self.library.change.file(test_file).map_or(Some(test_file), |test| Some(&test.version(side)?.path));
            test.zip(facts.file.version(side))
                .is_some_and(|(test, version)| self.library.modules(side).may_reach(test, &version.path))
        };
        !is_module(facts) || facts.file.path() == test_file || reaches(Side::Before) || reaches(Side::After)
    }

    /// The changed files that hold the code under test, or its data.
    fn subjects(&self) -> impl Iterator<Item = &'f FileFacts<'f>> {
        let is_helper = |facts: &FileFacts| {
            facts.role == Role::Test && facts.before.tests.iter().any(|test| !test.checks.is_empty())
        };
        self.substantive.iter().copied().filter(move |facts| {
            !is_helper(facts) && !roles::is_opaque(facts.file.path()) && facts.role != Role::Generated
        })
    }

    fn vocabulary(&self) -> &Vocabulary<'f> {
        self.vocabulary.get_or_init(|| Vocabulary::new(self.subjects()))
    }
}

/// The new tests of a file that were left unparsed, since their text shows that they run and can fail.
pub fn plain_new_tests(facts: &FileFacts) -> impl Iterator<Item = Site> {
    let site = |lines: &Lines| Site {
        path: facts.file.path().into(),
        first: lines.start as u32 + 1,
        last: lines.end as u32,
        offset: 0,
    };
    let is_parsed =
        |site: &Site| facts.after.tests.iter().any(|test| (site.first..=site.last).contains(&test.site.first));
    facts.deferred.iter().map(move |test| site(&test.lines)).filter(move |site| !is_parsed(site))
}

/// Whether a file is code that a test sees only by importing it.
fn is_module(facts: &FileFacts) -> bool {
    let file = facts.file.path();
    facts.role == Role::Source
        || (facts.role == Role::Test && pack::grammar_of(file).is_some() && !file.contains("fixture"))
}

fn is_substantive(facts: &FileFacts) -> bool {
    let file = facts.file;
    let holds_tests = facts.before.tests.iter().chain(&facts.after.tests).any(|test| test.kind == TestKind::Test);
    let is_test_code = facts.role == Role::Test && (holds_tests || roles::is_collected(file.path()));
    // A new test helper changes nothing that an old test saw.
    let is_new_helper = facts.role == Role::Test && file.before.is_none() && is_module(facts);
    if is_test_code
        || is_new_helper
        || facts.role == Role::Snapshot
        || (roles::is_prose(file.path()) && facts.role != Role::Test)
    {
        return false;
    }
    let is_unread = || {
        roles::is_opaque(file.path())
            || file.before.is_none()
            || file.after.is_none()
            || file.text(Side::After).is_empty()
    };
    // In a test's data, layout is content.
    let is_data =
        facts.role == Role::Test && pack::grammar_of(file.path()).is_none() && path::extension(file.path()) != "json";
    is_unread()
        || is_data && file.text(Side::Before) != file.text(Side::After)
        || !code_bytes(facts, Side::Before).eq(code_bytes(facts, Side::After))
}

/// The edited part of one side, without what a formatter or a comment adds.
fn code_bytes(facts: &FileFacts, side: Side) -> impl Iterator<Item = u8> {
    let file = facts.file;
    let syntax = pack::grammar_of(file.path()).map(|grammar| grammar.pack.syntax());
    let outline = syntax.map(|syntax| Outline::new(file.text_through_edits(side), syntax));
    let lines = vocabulary::source_span(facts, side).filter(move |(line, text)| match &outline {
        Some(outline) => !outline.lines[*line as usize].is_prose,
        None => !is_comment(text),
    });
    let marker = syntax.map(|syntax| syntax.line_comment.as_str());
    let without_comment = move |text| {
        let text: &str = text;
        let mut codes = marker.into_iter().flat_map(|marker| text.match_indices(marker)).map(|(at, _)| &text[..at]);
        codes
            .find(|code| code.ends_with(' '))
            .filter(|code| code.matches(['"', '\'', '`']).count() % 2 == 0)
            .unwrap_or(text)
    };
    // Brackets are layout only where a formatter adds them: around a lone parameter, or at the ends of lines.
    let bytes_of = move |(_, text)| {
        let code = without_comment(text).trim();
        let keeps_brackets =
            !code.contains("=>") && !code.ends_with('(') && !code.starts_with(')') && code.contains(['*', '&', '|']);
        let is_layout = move |byte: &u8| {
            byte.is_ascii_whitespace()
                || syntax.is_some() && (b"'\"`;,".contains(byte) || b"()".contains(byte) && !keeps_brackets)
        };
        // White space inside a string is part of its value.
        let mut in_string = false;
        code.bytes().filter(move |byte| {
            in_string ^= b"'\"`".contains(byte);
            in_string && !b"'\"`".contains(byte) || !is_layout(byte)
        })
    };
    lines.flat_map(bytes_of)
}
