//! Tables and expected values that stand in a file of their own.

use std::sync::Arc;

use super::syntax::{Document, Kind, Slot};
use super::{FileFacts, Library, SIDES, is_touched, tests, words};
use crate::change::{Side, path};

/// At most this many test files are walked for one edited file of data.
const MAX_USERS: usize = 4;

/// Where the change edits a constant of a support file, adds the tests of the untouched files that use it.
pub fn add_tests_that_use(facts: &mut FileFacts, document: &Arc<Document>, library: &Library) {
    let file = facts.file;
    let statements = document
        .root()
        .children()
        .map(|node| node.get(Slot::Value).filter(|_| node.kind() == Kind::Export).unwrap_or(node));
    let holds_data = |node: &super::syntax::Node| {
        node.get(Slot::Value).is_some_and(|value| value.kind() != Kind::Function && value.kind() != Kind::Call)
    };
    let loses_lines = |site: super::Site| {
        is_touched(file, Side::Before, &site)
            && file.changed_lines(Side::Before).any(|(line, _)| (site.first..=site.last).contains(&(line + 1)))
    };
    let edited = statements.filter(|node| {
        matches!(node.kind(), Kind::Declare | Kind::Assign) && holds_data(node) && loses_lines(node.site())
    });
    let names: Vec<&str> = edited.filter_map(|node| words::of(node.text_of(Slot::Target)).last()).collect();
    if names.is_empty() {
        return;
    }
    let uses_it = |text: &str| {
        text.contains(path::stem(file.path()))
            && names.iter().any(|name| *name == "exports" || words::occurs(name, text))
    };
    let untouched =
        library.tests_near(file.path()).into_iter().filter(|test| library.change.file(test).is_none()).take(60);
    for user in untouched
        .filter(|test| library.change.read(Side::Before, test).is_some_and(|text| uses_it(&text)))
        .take(MAX_USERS)
    {
        let Some(whole) = library.parsed(Side::Before, &user).ok().flatten() else { continue };
        let [before, after] = SIDES.map(|side| tests::extract(&whole, side, library, &|_| false));
        facts.before.tests.extend(before);
        facts.after.tests.extend(after);
    }
}
