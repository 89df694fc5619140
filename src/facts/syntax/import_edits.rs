//! Which names mean something else after a file's imports were edited, judged by their text.

use rustc_hash::FxHashSet;

use super::fold::{Class, Statement};
use super::untouched::Side;
use crate::facts::words;

const KEYWORDS: [&str; 7] = ["import", "from", "type", "use", "as", "pub", "self"];

#[derive(PartialEq, Eq, Hash)]
struct Binding<'t> {
    name: &'t str,
    module: &'t str,
    /// Its name in that module, if that is another.
    original: Option<&'t str>,
}

fn bindings<'t>(side: &Side<'_, 't>, is_wanted: &dyn Fn(&Statement) -> bool) -> FxHashSet<Binding<'t>> {
    let imports = side.statements.iter().filter(|it| it.class == Class::Import && is_wanted(it));
    let of_import = |text: &'t str| {
        let mut quoted = text.split(['"', '\'']);
        let (bound, module) = match (quoted.next().unwrap_or(""), quoted.next()) {
            (bound, Some(module)) => (bound, module),
            _ => (text.split_once(" import ").or(text.split_once("::{")).or(text.rsplit_once("::")))
                .map_or((text, ""), |(module, bound)| (bound, module)),
        };
        bound.split([',', '{']).filter_map(move |item| {
            let mut names = words::of(item).filter(|word| !KEYWORDS.contains(word));
            let (first, last) = (names.next()?, names.last());
            let is_renamed = item.contains(" as ") || item.contains("::");
            Some(Binding { name: last.filter(|_| is_renamed).unwrap_or(first), module, original: last.map(|_| first) })
        })
    };
    imports.map(|it| side.code_of(it)).filter(|text| !text.starts_with("import type")).flat_map(of_import).collect()
}

/// The names that tests may have used before the change, and that now stand for something else.
pub fn changed_names<'t>(sides: &[Side<'_, 't>; 2]) -> Vec<&'t str> {
    let [before, after] = sides.each_ref().map(|side| bindings(side, &|it| side.is_touched(it)));
    let standing = std::cell::LazyCell::new(|| bindings(&sides[1], &|it| !sides[1].is_touched(it)));
    // A library's name under its own name is what the test meant by it all along.
    let is_plain = |new: &Binding| {
        let is_own = new.module.contains(['.', '~', '#']) || new.module.contains("::") || new.module.starts_with("@/");
        !is_own && new.original.is_none() && !standing.iter().any(|old| old.name == new.name)
    };
    let added = after.difference(&before).filter(|new| !is_plain(new));
    let mut names: Vec<&str> = before.difference(&after).chain(added).map(|binding| binding.name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Whether the edits, if there are any, only rearrange imports or add some that no other code uses.
pub fn are_idle(sides: &[Side; 2], is_used: &dyn Fn(&str) -> bool) -> bool {
    let is_plain_import = |side: &Side, statement: &Statement| {
        let text = side.outline.text_of(&statement.span.lines);
        statement.class == Class::Import
            && !text.contains(&side.outline.tables.line_comment)
            && !text.contains("/*")
            && statement.span.head == statement.span.lines.start
            && !text.starts_with("import '")
            && !text.starts_with("import \"")
    };
    let touches_only_imports =
        |side: &Side| side.statements.iter().all(|it| !side.is_touched(it) || is_plain_import(side, it));
    sides.iter().all(touches_only_imports) && !changed_names(sides).into_iter().any(is_used)
}
