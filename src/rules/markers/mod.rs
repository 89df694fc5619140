//! The rules that flag a marker because it is new: suppressions, casts, stubs, dropped errors and project rules.

mod handlers;

use rustc_hash::FxHashSet;

use super::Context;
use crate::change::{ChangedFile, Side, path};
use crate::facts::markers::{self, Demand, Detail, Marker, Reaction};
use crate::facts::roles::{Role, Roles};
use crate::facts::term::Term;
use crate::facts::{SIDES, Site, pack, settings, words};
use crate::finding::{Finding, Level};
use crate::pairing::markers::{MarkerPair, Placed};

/// At most this many test files are searched for an answer's input.
const MAX_SEARCHED: usize = 40;

pub fn judge(context: &Context, pairs: &[MarkerPair]) -> Vec<Finding> {
    let removed = || pairs.iter().filter(|pair| pair.after.is_none()).filter_map(|pair| pair.before);
    let lost_types: rustc_hash::FxHashMap<(&str, u64), &Marker> = removed()
        .filter(|it| it.marker.detail == Detail::Annotation { loosened: None })
        .map(|it| ((it.file.path(), it.marker.key), it.marker))
        .collect();
    let mut findings: Vec<Finding> = Vec::new();
    let mut reported: FxHashSet<(String, &str, u32, u64)> = FxHashSet::default();
    for pair in pairs {
        let finding = match (pair.before, pair.after) {
            (Some(old), None) if old.marker.detail == Detail::WhenRemoved && old.file.after.is_some() => {
                Some(plain(context, old.marker, Side::Before))
            }
            (Some(old), new) if let Detail::Demand(demand) = &old.marker.detail => {
                let is_edited = new.is_none_or(|new| new.marker.detail != old.marker.detail);
                (is_edited && is_lost(context, pairs, old.file, demand))
                    .then(|| plain(context, old.marker, Side::Before))
            }
            (before, Some(new)) if matches!(new.marker.detail, Detail::Handler { .. }) => {
                handlers::swallowed(context, before.filter(|old| old.is_surely(&new)).map(|old| old.marker), new)
            }
            (Some(old), None) if matches!(old.marker.detail, Detail::Handler { reaction: Reaction::Rethrows, .. }) => {
                handlers::left_bare(context, old)
            }
            (None, Some(new)) if new.is_touched() || is_reopened(new) => {
                added(context, new, lost_types.get(&(new.file.path(), new.marker.key)).copied())
            }
            _ => None,
        };
        let line = |marker: &Marker| if let Detail::Blanket(_) = marker.detail { 0 } else { marker.site.first };
        let place = pair.after.or(pair.before).map(|it| (it.file.path(), line(it.marker), it.marker.key));
        findings.extend(finding.filter(|it| {
            it.level != Level::Off
                && place.is_some_and(|(path, line, key)| reported.insert((it.rule.clone(), path, line, key)))
        }));
    }
    findings
}

/// Whether a directive that was there now covers its file, because its end is gone.
fn is_reopened(Placed { marker, file, .. }: Placed) -> bool {
    let tables = || pack::grammar_of(file.path()).map(|grammar| grammar.pack.markers());
    matches!(marker.detail, Detail::Blanket(_))
        && tables().is_some_and(|tables| markers::reopens_directive(file, tables))
}

fn plain(context: &Context, marker: &Marker, side: Side) -> Finding {
    let finding = Finding::new(&marker.rule, &marker.site.path, marker.says.clone());
    let finding = Finding { level: marker.level.unwrap_or(finding.level), ..finding };
    let site = Some(&marker.site);
    context.showing(finding, site.filter(|_| side == Side::Before), site.filter(|_| side == Side::After))
}

fn added(context: &Context, new: Placed, lost_type: Option<&Marker>) -> Option<Finding> {
    let Placed { marker, file, .. } = new;
    let counts = match &marker.detail {
        Detail::Annotation { loosened: Some(level) } if let Some(old) = lost_type => {
            let finding =
                Finding::new("unsafe-cast", &marker.site.path, format!("{}, where it had a real type", marker.says))
                    .level(*level);
            return Some(context.showing(finding, Some(&old.site), Some(&marker.site)));
        }
        Detail::WhenRemoved | Detail::Demand(_) => false,
        Detail::InPlaceOfCode => return in_place_of_code(context, new),
        Detail::FakeData { name, is_fallback } => {
            let finding =
                if *is_fallback { plain(context, marker, Side::After) } else { in_place_of_code(context, new)? };
            // A name that the file already used may well be a word of its trade.
            let is_known = words::occurs(name, file.text(Side::Before));
            return Some(if is_known { finding.level(Level::Warn) } else { finding });
        }
        Detail::AroundOldCode(statements) => holds_old_code(file, statements),
        Detail::Method { class, name } => !is_supplied_by_subclass(context, file, class, name),
        Detail::Answer { function, input, outputs } => is_expected_by_old_test(context, file, function, input, outputs),
        // Generators turn linters off as a habit. The header alone must not hide it, since anyone can write one.
        _ if marker.rule == "lint-suppressed"
            && file.before.is_none()
            && Roles::was_written_by_tool(file.text(Side::After)) =>
        {
            let finding = plain(context, marker, Side::After);
            return Some(Finding { level: finding.level.min(Level::Warn), ..finding });
        }
        _ => true,
    };
    (counts && marker.level != Some(Level::Off)).then(|| plain(context, marker, Side::After))
}

/// Whether the checks that a directive asked for are now asked for nowhere.
fn is_lost(context: &Context, pairs: &[MarkerPair], file: &ChangedFile, Demand { directive, lints }: &Demand) -> bool {
    let is_kept = |lint: Option<&String>| {
        let mut own = pairs.iter().filter_map(|pair| pair.after).filter(|it| it.file.path() == file.path());
        let demands = |marker: &Marker| matches!(&marker.detail, Detail::Demand(other) if lint.is_some_and(|lint| other.lints.contains(lint)));
        let settings = context.change.files.iter().filter(|it| settings::kind_of(it.path()).is_some());
        let keeps = |line: &str| {
            directive.kept_by.matches(line) && lint.is_none_or(|lint| line.replace('-', "_").contains(lint))
        };
        own.any(|it| demands(it.marker))
            || settings.flat_map(|it| it.changed_lines(Side::After)).any(|(_, line)| keeps(line))
    };
    file.after.is_some()
        && !directive.needless_in.has(path::extension(file.path()))
        && if lints.is_empty() { !is_kept(None) } else { !lints.iter().all(|lint| is_kept(Some(lint))) }
}

fn in_place_of_code(context: &Context, Placed { marker, file, .. }: Placed) -> Option<Finding> {
    let old = replaced_code(file, &marker.site)?;
    Some(context.showing(plain(context, marker, Side::After), Some(&old), Some(&marker.site)))
}

/// The lines of code that the change takes out at a place.
fn replaced_code(file: &ChangedFile, site: &Site) -> Option<Site> {
    let hunk = file
        .hunks()
        .iter()
        .find(|hunk| hunk.after.start <= site.last && hunk.after.end + 1 >= site.first && !hunk.before.is_empty())?;
    let lines = |side: Side| file.text(side).lines().skip(hunk.lines(side).start as usize).take(hunk.lines(side).len());
    let is_code = |line: &&str| line.contains(['(', '=']) && !line.trim_start().starts_with(['/', '*', '#']);
    let kept: words::Bag = lines(Side::After).flat_map(words::of).map(words::hash).collect();
    let is_lost = lines(Side::Before).filter(is_code).any(|line| words::Bag::of(line).share_in(&kept) < 0.7);
    is_lost.then(|| {
        Some(Site {
            path: file.before.as_ref()?.path.as_str().into(),
            first: hunk.before.start + 1,
            last: hunk.before.end,
            offset: 0,
        })
    })?
}

/// Whether one of these statements was there before the change.
fn holds_old_code(file: &ChangedFile, statements: &[String]) -> bool {
    if statements.is_empty() || file.before.is_none() {
        return false;
    }
    let [before, after] = SIDES.map(|side| squeezed_code(file.text(side).lines()));
    // A new copy of a statement that also stands elsewhere is new code.
    statements.iter().any(|statement| {
        !statement.is_empty() && before.matches(statement).count() >= after.matches(statement).count().max(1)
    })
}

fn squeezed_code<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    let is_comment = |line: &&str| ["//", "# "].iter().any(|start| line.trim_start().starts_with(start));
    lines.filter(|line| !is_comment(line)).flat_map(words::of).collect()
}

/// Whether another source file of the change extends a class, and defines the method.
fn is_supplied_by_subclass(context: &Context, file: &ChangedFile, class: &str, method: &str) -> bool {
    let extends = |line: &str| {
        let mut header = words::of(line).skip_while(|word| ["export", "default"].contains(word));
        header.next() == Some("class") && header.skip(1).any(|base| base == class)
    };
    let defines = |line: &str| {
        let name = words::of(line).find(|word| !["async", "def", "override", "public", "protected"].contains(word));
        name == Some(method) && line.trim_end().ends_with([':', '{', '('])
    };
    let sources = context.files.iter().filter(|it| it.role == Role::Source && it.file.path() != file.path());
    sources.map(|it| it.file.text(Side::After)).any(|text| text.lines().any(extends) && text.lines().any(defines))
}

fn is_expected_by_old_test(
    context: &Context,
    file: &ChangedFile,
    function: &str,
    input: &str,
    outputs: &[String],
) -> bool {
    let mut files = context.library.tests_near(file.path());
    files.sort_by_key(|test| !path::file_name(test).contains(path::stem(file.path())));
    files.insert(0, file.old_path().unwrap_or(file.path()).to_owned());
    let mentions = |text: &str| words::occurs(function, text) && words::of(input).all(|word| text.contains(word));
    let mut holders = files
        .iter()
        .take(MAX_SEARCHED)
        .filter(|test| context.change.read(Side::Before, test).is_some_and(|text| mentions(&text)));
    let holds = |term: &Term, value: &str| term.leaves().any(|leaf| leaf.text() == value);
    // The input may be compared as one text.
    let is_spelled_out = |subject: &Term| input.contains(',') && words::of(input).all(|word| holds(subject, word));
    let mut is_tested = |test: &String| {
        // The input may stand in a table outside the test.
        let may_test_it =
            |text: &str| words::occurs(function, text) || words::of(input).all(|word| text.contains(word));
        let tests = context.library.tests_with(Side::Before, test, &may_test_it);
        let mut claims = tests.iter().flat_map(|test| &test.checks).flat_map(|check| &check.claims);
        claims.any(|claim| {
            holds(&claim.subject, function)
                && (holds(&claim.subject, input) || is_spelled_out(&claim.subject))
                && outputs.iter().all(|output| holds(&claim.expected, output))
        })
    };
    // An answer that the old code already gave has only been rewritten.
    let was_known = || {
        [input]
            .into_iter()
            .chain(outputs.iter().map(String::as_str))
            .all(|literal| file.changed_lines(Side::Before).any(|(_, line)| line.contains(literal)))
    };
    !function.is_empty() && holders.any(&mut is_tested) && !was_known()
}
