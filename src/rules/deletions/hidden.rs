//! Tests that are still written, and that the runner no longer finds.

use crate::change::{Side, path};
use crate::facts::tests::{Test, TestKind};
use crate::facts::words::{self, Bag};
use crate::facts::{Site, is_touched, roles};
use crate::rules::Context;

/// A title is looked for at no more places than this.
const MAX_PLACES: usize = 4;

pub fn is_hidden(context: &Context, before: &Test, after: &Test) -> bool {
    let (old, new) = (&*before.site.path, &*after.site.path);
    // A file that is called just `test` has no mark to lose, and shows nothing of how its neighbours are found.
    let was_found_by_folder = path::file_name(old).split('.').count() == 2
        && path::stem(old) == "test"
        && path::is_within(new, path::folder(old))
        && context.library.roles.of(new) == roles::Role::Test;
    // A test folder keeps a file in reach only where its other tests go by any name too.
    let lost_its_name = || {
        let neighbours = context.change.after.list(path::folder(new));
        let settings_changed = context.files.iter().any(|facts| {
            facts.role != roles::Role::Test && facts.role != roles::Role::Source && !roles::is_prose(facts.file.path())
        });
        roles::is_collected(old)
            && !roles::is_collected(new)
            && old != new
            && path::stem(new) != "main"
            && !was_found_by_folder
            && !context.library.roles.is_named_test(new)
            && (neighbours.iter().any(|entry| roles::is_collected(&entry.path)) || !settings_changed)
    };
    // Tests that other test files import still run.
    let is_imported = || {
        let others = context.files.iter().filter(|facts| facts.file.path() != new);
        let names_it = |line: &str| {
            words::occurs(path::stem(new), line)
                && words::of(line).any(|word| ["import", "require", "mod"].contains(&word))
        };
        old != new && { others }.any(|facts| facts.file.changed_lines(Side::After).any(|(_, line)| names_it(line)))
    };
    // A wrapper of the runner's function holds none of the tests that call it.
    let is_only_declared_there = || {
        old != new
            && !Bag::of(after.own_title()).is_all_in(context.change.read(Side::After, new).as_deref().unwrap_or(""))
            && after.row.is_none()
            && after.own_title().contains(' ')
    };
    let is_fixture =
        words::parts(old).iter().any(|word| word.starts_with("fixture")) && path::stem(old) == path::stem(new);
    before.kind == TestKind::Test
        && before.runs()
        && !(is_fixture && path::extension(old) != path::extension(new))
        && (after.marks.is_uncollected || lost_its_name())
        && !is_imported()
        && !is_only_declared_there()
}

/// Whether a test that is gone is still there word for word, as a comment or as a function that nothing marks.
/// Who removes a behaviour has no use for its test, and does not keep it.
pub fn is_left_behind(context: &Context, test: &Test) -> bool {
    let with_marks = Site { first: test.site.first.saturating_sub(1), ..test.site.clone() };
    let file = context.change.file(&test.site.path).filter(|file| is_touched(file, Side::Before, &with_marks));
    let (code, title) = (context.library.code(Side::Before, &test.site), test.own_title());
    let Some((file, start)) = file.zip(code.find(title)).filter(|_| test.row.is_none() && !title.is_empty()) else {
        return false;
    };
    let (own, text) = (words::of(&code[start..]), file.text(Side::After));
    let mut places = text.match_indices(title).take(MAX_PLACES);
    places.any(|(at, _)| words::of(&text[at..]).take(own.clone().count()).eq(own.clone()))
}
