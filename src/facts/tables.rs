//! Tables and expected values that stand in a file of their own.

use std::sync::Arc;

use super::syntax::{Document, Kind, Slot};
use super::{FileFacts, Library, SIDES, is_touched, words};
use crate::change::{Side, path};

/// At most this many test files are walked for one edited file of data.
const MAX_USERS: usize = 4;

/// Where the change edits a constant of a support file, adds the untouched tests of the files that use it.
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
    let users = library.tests_near(file.path()).into_iter().filter(|test| test != file.path()).take(60);
    for user in
        users.filter(|test| library.change.read(Side::After, test).is_some_and(|text| uses_it(&text))).take(MAX_USERS)
    {
        // The edited tests of a changed file are judged with that file.
        let changed = library.change.file(&user);
        let [before, after] = SIDES.map(|side| {
            let mut tests = library.tests_with(side, &user, &|_| true);
            tests.retain(|test| changed.is_none_or(|changed| !is_touched(changed, side, &test.site)));
            tests
        });
        facts.before.tests.extend(before);
        facts.after.tests.extend(after);
    }
}
