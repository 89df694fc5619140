//! What one side of one file says: its tests, checks, markers and settings. This is the only user of tree-sitter.

pub mod claim;
pub mod edits;
mod library;
pub mod literal;
pub mod markers;
pub mod modules;
pub mod pack;
mod reading;
pub mod roles;
pub mod settings;
pub mod snapshots;
pub mod syntax;
mod tables;
mod template;
pub mod term;
pub mod tests;
pub mod words;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

pub use library::{Library, Memo};
use markers::{Marker, ProjectRules};
use pack::Grammar;
use reading::{Declarations, Reading};
use roles::{Role, Roles};
use syntax::outline::{Lines, Outline};
use syntax::plain_tests::Deferred;
use syntax::{Document, Refusal};
use tests::{Test, TestKind};

use crate::change::{ChangedFile, MAX_FILE_BYTES, Side};

pub const SIDES: [Side; 2] = [Side::Before, Side::After];

/// Lines of a file, counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub path: Arc<str>,
    pub first: u32,
    pub last: u32,
    /// Tells apart two things on one line.
    pub offset: u32,
}

/// The facts of one changed file. Tests and code that the change cannot affect may be left out, on both sides alike.
pub struct FileFacts<'c> {
    pub file: &'c ChangedFile,
    pub role: Role,
    pub before: SideFacts,
    pub after: SideFacts,
    /// Why it was not judged, and whether that fails the run.
    pub refusal: Option<(String, bool)>,
    /// The new tests that are not parsed yet.
    deferred: Vec<Deferred>,
    inline_tests: [OnceLock<Vec<Lines>>; 2],
}

#[derive(Default)]
pub struct SideFacts {
    pub tests: Vec<Test>,
    pub markers: Vec<Marker>,
}

impl FileFacts<'_> {
    pub fn side(&self, side: Side) -> &SideFacts {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }

    /// Whether a line, counted from 0, is test code in a file of source.
    fn is_inline_test(&self, side: Side, line: usize) -> bool {
        let tests = self.inline_tests[side as usize].get_or_init(|| {
            let (text, grammar) = (self.file.text(side), pack::grammar_of(self.file.path()));
            let syntax =
                grammar.filter(|it| it.pack.syntax().starts.inline_tests.is_some() && may_hold_tests(text, it));
            syntax.map(|it| Outline::new(text, it.pack.syntax()).inline_tests()).unwrap_or_default()
        });
        tests.get(tests.partition_point(|test| test.end <= line)).is_some_and(|test| test.contains(&line))
    }
}

/// How much to parse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// As `Touched`, but plain new tests wait until [`FileFacts::read_deferred`] asks for them.
    Needed,
    /// Only what the change can affect.
    Touched,
    /// Every changed file whole. It gives the same verdict, more slowly.
    Whole,
}

pub fn gather<'c>(library: &Library<'c>, project_rules: &ProjectRules, depth: Depth) -> Vec<FileFacts<'c>> {
    let facts_of = |file: &'c ChangedFile| {
        let mut facts = read_file(file, library, depth);
        if facts.role != Role::Generated {
            facts.before.markers.extend(project_rules.markers(file, Side::Before));
            facts.after.markers.extend(project_rules.markers(file, Side::After));
        }
        facts
    };
    library.change.files.par_iter().with_max_len(1).map(facts_of).collect()
}

/// Whether the change edits these lines, or takes lines out between them.
pub fn is_touched(file: &ChangedFile, side: Side, site: &Site) -> bool {
    let hunks = file.hunks();
    let next = hunks.get(hunks.partition_point(|hunk| hunk.lines(side).end < site.first));
    next.is_some_and(|hunk| hunk.lines(side).start < site.last)
}

fn read_file<'c>(file: &'c ChangedFile, library: &Library<'c>, depth: Depth) -> FileFacts<'c> {
    let roles = SIDES.map(|side| file.version(side).map(|version| library.roles.of(&version.path)));
    // A file that moves into a generated folder is still judged.
    let role = roles.into_iter().rev().flatten().find(|role| *role != Role::Generated).unwrap_or(Role::Generated);
    let mut facts = FileFacts {
        file,
        role,
        before: SideFacts::default(),
        after: SideFacts::default(),
        refusal: None,
        deferred: Vec::new(),
        inline_tests: Default::default(),
    };
    if role == Role::Test && roles::is_other_language(file.path()) {
        facts.refusal = Some(("not analysed: there is no rule pack for its language".to_owned(), false));
    }
    let grammars =
        SIDES.map(|side| file.version(side).filter(|it| it.is_regular()).and_then(|it| pack::grammar_of(&it.path)));
    if matches!(role, Role::Generated | Role::Snapshot) || grammars.iter().all(Option::is_none) {
        return facts;
    }
    if Roles::was_written_by_tool(file.text(Side::Before)) {
        return FileFacts { role: Role::Generated, ..facts };
    }
    if SIDES.iter().any(|side| file.version(*side).is_some_and(|it| it.is_regular() && it.text().is_none())) {
        return refused(facts, &format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    let is_test = roles.contains(&Some(Role::Test));
    let holds_tests = is_test
        || SIDES
            .into_iter()
            .zip(grammars)
            .any(|(side, grammar)| grammar.is_some_and(|it| may_hold_tests(file.text(side), it)));
    let in_source = grammars[1].filter(|_| role == Role::Source);
    let imported = in_source.map(|grammar| markers::Imported::find(file, grammar, library)).unwrap_or_default();
    let depth = if imported.is_empty() { depth } else { Depth::Whole };
    let readings = match read(&mut facts, grammars, library, is_test, holds_tests, depth) {
        Ok(readings) => readings,
        Err(refusal) => return refused(facts, &refusal.to_string()),
    };
    let read_side = |side: Side| {
        let reading = &readings[side as usize];
        let Some(document) = &reading.document else {
            return SideFacts::default();
        };
        let is_hidden = roles[side as usize] == Some(Role::Generated) && side == Side::After;
        let mut markers = markers::extract(document, roles[side as usize].unwrap_or(role), &imported);
        markers.retain(|marker| reading.covers(&marker.site));
        SideFacts {
            tests: if holds_tests && !is_hidden { tests_of(file, role, side, document, library) } else { Vec::new() },
            markers,
        }
    };
    (facts.before, facts.after) = rayon::join(|| read_side(Side::Before), || read_side(Side::After));
    if let (Some(document), true) =
        (&readings[0].document, role == Role::Test && !roles::is_collected(file.path()) && file.after.is_some())
    {
        tables::add_tests_that_use(&mut facts, document, library);
    }
    facts
}

fn read(
    facts: &mut FileFacts,
    grammars: [Option<&'static Grammar>; 2],
    library: &Library,
    is_test: bool,
    holds_tests: bool,
    depth: Depth,
) -> Result<[Reading; 2], Refusal> {
    let file = facts.file;
    let mut present =
        SIDES.into_iter().filter(|side| file.version(*side).is_some()).map(|side| grammars[side as usize]);
    let grammar = present
        .next()
        .flatten()
        .filter(|first| present.all(|other| other.is_some_and(|other| std::ptr::eq(*first, other))));
    // A file that moves may leave the runner's reach with all its tests.
    let is_partial = depth != Depth::Whole && (file.old_path().is_none() || !holds_tests);
    let may_defer = depth == Depth::Needed && roles::can_hold_tests(file.path());
    let partial = grammar.filter(|_| is_partial).and_then(|grammar| {
        let is_all_tests = is_test || holds_tests && grammar.pack.syntax().starts.inline_tests.is_none();
        reading::partial(file, grammar, is_all_tests, may_defer)
    });
    if let Some(partial) = partial {
        facts.deferred = partial.deferred;
        return Ok(partial.sides);
    }
    let (before, after) =
        rayon::join(|| reading::whole(file, Side::Before, library), || reading::whole(file, Side::After, library));
    Ok([before?, after?])
}

fn tests_of(file: &ChangedFile, role: Role, side: Side, document: &Arc<Document>, library: &Library) -> Vec<Test> {
    let is_edited = |site: &Site| match (&file.before, &file.after) {
        (Some(_), Some(_)) => is_touched(file, side, site),
        (None, _) => role == Role::Test && !roles::is_collected(file.path()),
        _ => false,
    };
    tests::extract(document, side, library, &is_edited)
}

impl FileFacts<'_> {
    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// Parses the deferred tests that `is_wanted` accepts, by the line of their title and their text.
    pub fn read_deferred(&mut self, library: &Library, is_wanted: &dyn Fn(&str, &str) -> bool) {
        let Some(grammar) = pack::grammar_of(self.file.path()).filter(|_| self.has_deferred()) else { return };
        let (path, text) = (self.file.path(), self.file.text(Side::After));
        let is_wanted = |test: &&Deferred| is_wanted(&text[test.heading.clone()], &text[test.bytes.clone()]);
        let wanted: Vec<&Lines> = self.deferred.iter().filter(is_wanted).map(|test| &test.lines).collect();
        let holds_wanted = |lines: &Lines| {
            wanted.get(wanted.partition_point(|it| it.end <= lines.start)).is_some_and(|it| it.start < lines.end)
        };
        let parse = || {
            reading::only_tests(path, text, grammar, &|lines, _| holds_wanted(lines), Declarations::Used)
                .or_else(|| library.parsed(Side::After, path).ok()?)
        };
        if let Some(document) = (!wanted.is_empty()).then(parse).flatten() {
            let tests = tests::extract(&document, Side::After, library, &|_| false).into_iter();
            self.after.tests.extend(tests.filter(|test| {
                test.kind == TestKind::Test && holds_wanted(&(test.site.first as usize - 1..test.site.first as usize))
            }));
        }
    }
}

fn refused<'c>(facts: FileFacts<'c>, cause: &str) -> FileFacts<'c> {
    let why = format!("{cause}. Split it, or list it under [files] generated in unhush.toml");
    FileFacts { refusal: Some((why, true)), ..facts }
}

/// Whether a file that is not named as a test has tests in it all the same.
fn may_hold_tests(text: &str, grammar: &Grammar) -> bool {
    let starts = &grammar.pack.syntax().starts;
    starts.tests_in_source.iter().any(|start| {
        text.starts_with(start.trim_start()) || memchr::memmem::find(text.as_bytes(), start.as_bytes()).is_some()
    })
}
