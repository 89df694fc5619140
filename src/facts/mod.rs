//! What one side of one file says: its tests, checks, markers and settings. This is the only user of tree-sitter.

pub mod claim;
pub mod edits;
mod library;
pub mod literal;
pub mod markers;
pub mod modules;
pub mod pack;
pub mod roles;
pub mod settings;
pub mod snapshots;
pub mod syntax;
mod tables;
mod template;
pub mod term;
pub mod tests;
pub mod words;

use std::sync::Arc;

use rayon::prelude::*;

pub use library::{Library, Memo};
use markers::{Marker, ProjectRules};
use pack::Grammar;
use roles::{Role, Roles};
use syntax::{Document, Refusal};
use tests::Test;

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
}

#[derive(Default)]
pub struct SideFacts {
    pub tests: Vec<Test>,
    pub markers: Vec<Marker>,
    /// Kept for files that are no tests, to tell what their edit does.
    pub document: Option<Arc<Document>>,
}

impl FileFacts<'_> {
    pub fn side(&self, side: Side) -> &SideFacts {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }
}

/// How much to parse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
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
    let mut facts = FileFacts { file, role, before: SideFacts::default(), after: SideFacts::default(), refusal: None };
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
    let holds_tests = roles.contains(&Some(Role::Test))
        || SIDES
            .into_iter()
            .zip(grammars)
            .any(|(side, grammar)| grammar.is_some_and(|it| may_hold_tests(file.text(side), it)));
    let documents = match parse(file, grammars, roles.contains(&Some(Role::Test)), depth) {
        Ok(documents) => documents,
        Err(refusal) => return refused(facts, &refusal.to_string()),
    };
    let read_side = |side: Side| {
        let Some(document) = &documents[side as usize] else { return SideFacts::default() };
        let is_touched = |site: &Site| match (&file.before, &file.after) {
            (Some(_), Some(_)) => is_touched(file, side, site),
            (None, _) => role == Role::Test && !roles::is_collected(file.path()),
            _ => false,
        };
        let is_hidden = roles[side as usize] == Some(Role::Generated) && side == Side::After;
        SideFacts {
            tests: if holds_tests && !is_hidden {
                tests::extract(document, side, library, &is_touched)
            } else {
                Vec::new()
            },
            markers: markers::extract(document, roles[side as usize].unwrap_or(role)),
            document: (!roles::is_collected(&document.path) || role != Role::Test).then(|| document.clone()),
        }
    };
    (facts.before, facts.after) = rayon::join(|| read_side(Side::Before), || read_side(Side::After));
    if role == Role::Test && !roles::is_collected(file.path()) {
        tables::add_tests_that_use(&mut facts, library);
    }
    facts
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

type Documents = [Option<Arc<Document>>; 2];

fn parse(
    file: &ChangedFile,
    grammars: [Option<&'static Grammar>; 2],
    is_test: bool,
    depth: Depth,
) -> Result<Documents, Refusal> {
    // A file that moves may leave the runner's reach with all its tests.
    let may_fold = depth == Depth::Touched && (file.old_path().is_none() || !is_test);
    if let [Some(before), Some(after)] = grammars
        && may_fold
        && std::ptr::eq(before, after)
        && let Some(folded) = syntax::fold::parse(file, after, is_test)
    {
        return Ok(folded.map(Some));
    }
    let whole = |side: Side| {
        let version = file.version(side)?;
        Some(Document::parse(&version.path, version.text()?, grammars[side as usize]?))
    };
    let (before, after) = rayon::join(|| whole(Side::Before), || whole(Side::After));
    Ok([before.transpose()?, after.transpose()?])
}
