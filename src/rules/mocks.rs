//! `subject-mocked`: an existing test that now mocks the very thing it tests.

use super::vacuous::is_double;
use super::{Context, grouped, naming, titles};
use crate::change::{Side, path};
use crate::facts::modules::Target;
use crate::facts::term::{Form, Term};
use crate::facts::tests::{Mock, Test, TestKind};
use crate::facts::{Site, roles, words};
use crate::finding::Finding;
use crate::pairing::tests::TestPair;

/// At most this many test files are walked for one mock of a set-up file.
const MAX_FILES: usize = 8;

pub fn judge(context: &Context, pairs: &[TestPair]) -> Vec<Finding> {
    let mut mocked: Vec<(&Site, String)> = Vec::new();
    for (before, after) in pairs.iter().filter_map(|pair| Some((pair.before, pair.after?))) {
        let is_same = |old: &Mock, new: &Mock| {
            old.names == new.names
                && old.files.iter().map(|it| path::stem(it)).eq(new.files.iter().map(|it| path::stem(it)))
        };
        let new_mocks = after
            .marks
            .mocks
            .iter()
            .filter(|new| !before.is_some_and(|before| before.marks.mocks.iter().any(|old| is_same(old, new))));
        match (before, &after.kind) {
            (Some(before), TestKind::Test) => {
                mocked.extend(
                    new_mocks
                        .filter(|mock| replaces_subject(context, mock, before))
                        .map(|mock| (&mock.site, after.full_title())),
                );
                mocked.extend(is_shadowed(context, before, after).then(|| (&after.site, after.full_title())));
            }
            // A set-up file mocks for the tests of other files.
            (_, TestKind::File) if !roles::is_collected(&after.site.path) || has_main_function(pairs, after) => {
                for mock in new_mocks {
                    for tests in files_under(context, mock).iter().map(|file| context.library.tests(Side::Before, file))
                    {
                        mocked.extend(
                            titles(tests.iter().filter(|test| replaces_subject(context, mock, test)))
                                .into_iter()
                                .map(|title| (&mock.site, title)),
                        );
                    }
                }
            }
            _ => {}
        }
    }
    let finding = |group: Vec<(&Site, String)>| {
        let (site, mut tests): (&Site, Vec<String>) =
            (group[0].0, group.iter().map(|(_, title)| title.clone()).collect());
        tests.dedup();
        let finding = Finding::new(
            "subject-mocked",
            &site.path,
            format!("the code that {} checks is now replaced by a mock", naming(&tests)),
        );
        context.showing(finding.tests(tests), None, Some(site))
    };
    grouped(mocked.into_iter().map(|it| (it.0, it))).into_iter().map(finding).collect()
}

fn has_main_function(pairs: &[TestPair], file: &Test) -> bool {
    let is_main = |test: &Test| test.kind == TestKind::Link(Vec::new()) && test.site.path == file.site.path;
    pairs.iter().filter_map(|pair| pair.after).any(is_main)
}

/// The test files whose subject a set-up file's mock may be: a module's own, or those below it that name the function.
fn files_under(context: &Context, mock: &Mock) -> Vec<String> {
    let mut files = context.library.tests_near(mock.files.first().map_or(&*mock.site.path, String::as_str));
    files.retain(|file| match mock.files.first() {
        Some(module) => is_named_after(file, module),
        None => {
            let names_it = |text: &str| {
                mock.names.iter().any(|name| words::occurs(name, text))
                    && text.to_lowercase().contains(&mock.owner.to_lowercase())
            };
            *file != *mock.site.path
                && file.starts_with(path::folder(&mock.site.path))
                && context.change.read(Side::Before, file).is_some_and(|text| names_it(&text))
        }
    });
    files.truncate(MAX_FILES);
    files
}

fn is_named_after(test_file: &str, module: &str) -> bool {
    let subject =
        if path::stem(module) == "index" { path::file_name(path::folder(module)) } else { path::stem(module) };
    path::stem(test_file).trim_start_matches("test_").trim_end_matches("_test") == subject
}

/// The functions whose results a test checks. What a mock was called with is about its caller instead.
fn subjects(test: &Test) -> impl Iterator<Item = &Term> {
    let atoms = test
        .checks
        .iter()
        .filter(|check| check.is_live() && !check.is_implicit && !check.is_error_check)
        .filter_map(|check| check.atoms().first());
    atoms.filter(|atom| !atom.path.iter().any(|field| field == "mock")).filter_map(|atom| match atom.root.form() {
        Form::Call => atom.root.inner(),
        // A result that is handed to a callback.
        _ if atom.root.is_operation("argument") => atom.root.parts().get(1),
        // A result of which the test picks some parts.
        Form::Operation if atom.root.is_operation("") => {
            atom.root.walk().into_iter().find(|it| it.form() == Form::Call && it.written().is_some())?.inner()
        }
        _ => None,
    })
}

fn replaces_subject(context: &Context, mock: &Mock, test: &Test) -> bool {
    let is_from_module = |term: &Term| {
        let resolved =
            term.origin().map(|origin| context.library.modules(Side::Before).resolve(origin.from, origin.module));
        matches!(resolved, Some(Target::Files(files)) if files.iter().any(|file| mock.files.contains(file)))
    };
    let is_replaced = |callee: &Term| {
        mock.names.is_empty()
            || callee.chain().any(|link| link.form() != Form::Call && mock.names.iter().any(|name| name == link.text()))
    };
    if mock.files.is_empty() {
        // Another module's function may have the same name as the one that is tested.
        let may_be_it = |callee: &&Term| match callee.origin() {
            Some(origin) => {
                !matches!(context.library.modules(Side::Before).resolve(origin.from, origin.module), Target::External)
            }
            None => {
                !mock.owner.starts_with(char::is_lowercase)
                    || mock.owner == "prototype"
                    || callee.chain().any(|link| {
                        link.text() == mock.owner
                            || link.form() == Form::Import && mock.names.iter().any(|name| name == link.text())
                    })
                    || callee.form() == Form::Name
            }
        };
        return subjects(test).filter(may_be_it).any(|callee| {
            mock.names.iter().any(|name| {
                name == callee.text() || callee.chain().last().is_some_and(|root| root.is(Form::Import, name))
            })
        });
    }
    // A component is handed to a renderer, so its own test file is known by its name.
    let is_own_module = mock.names.is_empty() && mock.files.iter().any(|file| is_named_after(&test.site.path, file));
    let is_used = || test.actions.iter().flat_map(|action| action.term.leaves()).any(is_from_module);
    subjects(test).any(|callee| is_replaced(callee) && callee.chain().any(is_from_module)) || is_own_module && is_used()
}

/// Whether the test file now defines a function of the name that it tests.
fn is_shadowed(context: &Context, before: &Test, after: &Test) -> bool {
    let defines = |side: Side, test: &Test, name: &Term| {
        let text = context.change.read(side, &test.site.path).unwrap_or_default();
        ["fn", "func", "def", "function", "let", ")"]
            .iter()
            .map(|word| text.matches(&format!("{word} {}", name.text())).count())
            .sum::<usize>()
    };
    let is_moved = |name: &Term| {
        let others =
            context.files.iter().filter(|it| it.role == roles::Role::Test && it.file.path() != &*after.site.path);
        let declares = |line: &str| !line.starts_with([' ', '\t']) && words::of(line).nth(1) == Some(name.text());
        others.flat_map(|it| it.file.changed_lines(Side::Before)).any(|(_, line)| declares(line))
    };
    let is_method_of_source = |callee: &Term| {
        callee.inner().is_some_and(|owner| match owner.inner().filter(|_| owner.form() == Form::Call) {
            Some(class) => class.text().starts_with(char::is_uppercase) || class.text() == "new",
            None => owner.form() == Form::Map && !owner.text().is_empty(),
        })
    };
    let is_from_source = |callee: &Term| match callee
        .origin()
        .map(|origin| context.library.modules(Side::Before).resolve(origin.from, origin.module))
    {
        Some(Target::Files(files)) => files.iter().any(|file| context.library.roles.of(file) == roles::Role::Source),
        Some(_) => false,
        // A name of the package or of the module around the tests, unless the tests defined it all along.
        None => {
            (callee.form() == Form::Name || is_method_of_source(callee))
                && defines(Side::After, after, callee) > defines(Side::Before, before, callee)
                && !is_moved(callee)
        }
    };
    let is_now_double = |name: &str| {
        let is_double = |callee: &Term| after.checks.first().is_some_and(|check| is_double(callee, check));
        subjects(after).any(|callee| callee.written().is_some_and(|it| it.is(Form::Name, name)) && is_double(callee))
    };
    let is_now_from_mocks = |old: &Term| {
        let is_mock = |callee: &Term| callee.origin().is_some_and(|origin| origin.module.contains("__mocks__"));
        !is_mock(old) && subjects(after).any(|callee| callee.text() == old.text() && is_mock(callee))
    };
    subjects(before).any(|callee| {
        let name = Term::name(callee.text()).id();
        (after.helpers.contains(&name) && !before.helpers.contains(&name)
            || callee.form() == Form::Import && (is_now_double(callee.text()) || is_now_from_mocks(callee)))
            && is_from_source(callee)
            && !context.edits.removes(&[&Term::name(callee.text())], None, before)
    })
}
