//! Which tests of an edited file the change cannot affect, so that they need no parsing.

use rustc_hash::FxHashSet;

use super::fold::{self, Class, Statement};
use super::import_edits;
use super::outline::{Lines, Marked, Outline};
use crate::change::Hunk;
use crate::facts::pack::Names;
use crate::facts::{SIDES, words};

/// With more changed names than this, searching for them costs more than parsing.
const MAX_NAMES: usize = 200;
/// How a statement can end the file or the suite early.
const EXITS: [&str; 5] = ["return", "throw", "raise", "exit", "skip"];

/// The statements of one side of an edited file that are test code.
pub struct Side<'a, 't> {
    pub outline: &'a Outline<'t>,
    pub edits: Marked,
    pub statements: Vec<Statement<'t>>,
}

impl<'a, 't> Side<'a, 't> {
    pub fn new(outline: &'a Outline<'t>, edits: Marked, parts: &[Lines]) -> Self {
        let of_part = |part: &Lines| fold::statements(outline, part.clone(), &|span| edits.touches(&span.lines), 0);
        Self { outline, statements: parts.iter().flat_map(of_part).collect(), edits }
    }

    pub fn is_touched(&self, statement: &Statement) -> bool {
        self.edits.touches(&statement.span.lines)
    }

    /// Whether an edit touches a statement outside its blocks.
    fn is_head_touched(&self, statement: &Statement) -> bool {
        // A table in a loop's head looks like one more block.
        let last_body = || self.outline.bodies(&statement.span).pop().filter(|_| !statement.inside.is_empty());
        let heading = statement.span.lines.start..last_body().map_or(statement.span.lines.end, |body| body.start);
        let is_written =
            |line: &usize| !self.outline.lines[*line].code.is_empty() && !self.outline.lines[*line].is_prose;
        match statement.inside.is_empty() {
            true => self.edits.touches(&heading),
            false => {
                self.edits.touches(&(statement.span.head..heading.end))
                    || heading
                        .chain(self.outline.own_lines(&statement.span))
                        .filter(is_written)
                        .any(|line| self.edits.count(&(line..line + 1)) > 0)
            }
        }
    }

    pub fn code_of(&self, statement: &Statement) -> &'t str {
        self.outline.text_of(&(statement.span.head..statement.span.lines.end))
    }

    /// Whether a line makes an object by a call, which checks do not rest on as they do on a value.
    fn is_set_up(&self, line: &str) -> bool {
        let starts = &self.outline.tables.starts;
        let Some((target, value)) = line.split_once(" = ") else { return line.starts_with("let ") };
        let callee = value.trim_start_matches("await ").trim_start_matches("new ").split('(').next().unwrap_or("");
        let is_call = value.contains('(')
            && callee.starts_with(char::is_alphabetic)
            && !callee.contains(' ')
            && !matches!(callee, "function" | "require");
        is_call
            && !starts.checked_values.occur_in(target)
            && !starts.far_reaching.occur_in(line)
            && !starts.unplain.occur_in(line)
            && !value.contains(".extend")
            && !value.contains("([")
    }

    /// The names that the affected parts of a statement give a value which checks could rest on.
    fn names_set_by(&self, statement: &Statement<'t>, is_affected: &dyn Fn(&Lines) -> bool) -> Vec<&'t str> {
        let (outline, span) = (self.outline, &statement.span);
        match statement.class {
            // A new class of the same name hides an earlier one.
            Class::Suite if outline.tables.indented_blocks && is_affected(&(span.head..span.head + 1)) => {
                Vec::from_iter(fold::repeated_name(outline, span))
            }
            Class::Suite | Class::Wrapper | Class::Import | Class::Test("") => Vec::new(),
            _ if !is_affected(&span.lines) => Vec::new(),
            // A later test of the same name hides it.
            Class::Test(name) => Vec::from_iter(outline.tables.indented_blocks.then_some(name)),
            Class::Declaration(name) if statement.inside.is_empty() => {
                Vec::from_iter((!self.is_set_up(outline.lines[span.head].code)).then_some(name))
            }
            // The tests in a function run for the suites that call it.
            Class::Declaration(name) => Vec::from_iter(words::find(name, outline.text).nth(1).map(|_| name)),
            Class::Other if statement.inside.is_empty() => {
                let assigned = |line: usize| {
                    let (code, indent) = (outline.lines[line].code, outline.lines[line].indent);
                    let (targets, value) = code.split_once(" = ")?;
                    let is_declared =
                        words::of(targets).take(2).any(|word| outline.tables.starts.declaration.has(word));
                    let is_field =
                        targets.contains('.') && !["this.", "self.", "exports."].iter().any(|it| targets.contains(it));
                    let is_flag = matches!(value.trim_end_matches(';'), "true" | "false");
                    let is_inner =
                        |next: &usize| outline.lines[*next].indent > indent || outline.lines[*next].code.is_empty();
                    let extent = || line..line + 1 + (line + 1..span.lines.end).take_while(is_inner).count();
                    let counts = !(is_declared && line > span.head || is_field || is_flag || self.is_set_up(code));
                    (counts && is_affected(&extent())).then_some(targets)
                };
                let names = (span.head..span.lines.end).filter_map(assigned).flat_map(words::of);
                names.filter(|word| !outline.tables.starts.declaration.has(word)).collect()
            }
            Class::Other => Vec::new(),
        }
    }

    /// Whether an edit of a statement beside the tests acts on all of them, as a skip in a hook or a mock does.
    pub fn reaches_far(&self, statement: &Statement, words: &Names) -> bool {
        if !self.runs_by_itself(statement) || !statement.inside.is_empty() || !self.is_touched(statement) {
            return false;
        }
        let (head, code) = (self.outline.lines[statement.span.head].code, self.code_of(statement));
        let leaves = ["return", "throw", "/*"].iter().any(|start| head.starts_with(start))
            || head.starts_with("if") && EXITS.iter().any(|exit| code.contains(exit));
        let mut edited = statement.span.lines.clone().filter(|line| self.edits.count(&(*line..line + 1)) > 0);
        leaves || edited.any(|line| words.occur_in(self.outline.lines[line].code))
    }

    /// Whether a statement beside the tests runs although no test names it.
    fn runs_by_itself(&self, Statement { span, class, .. }: &Statement) -> bool {
        let hooks = &self.outline.tables.starts.run_by_name;
        let is_decorated_as_hook =
            || words::of(self.outline.text_of(&(span.lines.start..span.head))).any(|it| hooks.has(it));
        match class {
            Class::Declaration(name) => {
                hooks.has(name) || self.outline.tables.indented_blocks && is_decorated_as_hook()
            }
            _ => *class == Class::Other,
        }
    }

    /// An edit anywhere in a hook can keep its checks from running.
    fn is_edited_checking_hook(&self, statement: &Statement) -> bool {
        let code = self.code_of(statement);
        statement.class == Class::Other
            && statement.inside.is_empty()
            && self.is_touched(statement)
            && self.outline.tables.starts.plain_check.iter().any(|check| code.contains(check))
            && !code.contains("it(")
    }

    fn mentions(&self, lines: &Lines, names: &[&str]) -> bool {
        names.iter().any(|name| words::occurs(name, self.outline.text_of(lines)))
    }

    /// `outer` are the names from around these statements whose meaning an edit may have changed.
    fn untouched_tests(&self, all: &[Statement<'t>], outer: &[&'t str], found: &mut Untouched) {
        let far_reaching = &self.outline.tables.starts.far_reaching;
        if all.iter().any(|it| self.reaches_far(it, far_reaching) || self.is_edited_checking_hook(it)) {
            return;
        }
        let (mut names, mut known): (Vec<&str>, usize) = (outer.to_vec(), 0);
        let mut fresh: Vec<&str> =
            all.iter().flat_map(|it| self.names_set_by(it, &|lines| self.edits.touches(lines))).collect();
        // A declaration that rests on such a name is one too.
        while names.len() < MAX_NAMES {
            for name in fresh {
                if !names.contains(&name) && names.len() < MAX_NAMES {
                    names.push(name);
                }
            }
            let Some(latest) = names.get(known..).filter(|latest| !latest.is_empty()) else { break };
            let resting = all.iter().filter(|it| !it.is_tests());
            fresh = resting.flat_map(|it| self.names_set_by(it, &|lines| self.mentions(lines, latest))).collect();
            known = names.len();
        }
        for statement in all.iter().filter(|_| names.len() < MAX_NAMES) {
            let (span, is_touched) = (&statement.span, self.is_touched(statement));
            if !is_touched && !self.mentions(&span.lines, &names) {
                if statement.is_tests() { &mut found.tests } else { &mut found.others }.push(span.lines.clone());
            } else if (!self.mentions(&(span.head..span.head + 1), &names)
                || matches!(statement.class, Class::Declaration(_)))
                && !self.is_head_touched(statement)
            {
                // A suite that is only mentioned was not looked into before.
                let opened = (!is_touched && statement.class == Class::Suite)
                    .then(|| fold::inside(self.outline, span, &|_| false, 0));
                self.untouched_tests(opened.as_ref().unwrap_or(&statement.inside), &names, found);
            }
        }
    }
}

/// The statements that no edit touches or bears on.
#[derive(Default)]
struct Untouched {
    tests: Vec<Lines>,
    others: Vec<Lines>,
}

/// The untouched tests, and the declarations that only they or `deferred` use, alike on each side.
pub fn folds(hunks: &[Hunk], sides: &[Side; 2], deferred: &[Lines]) -> [Vec<Lines>; 2] {
    let names = import_edits::changed_names(sides);
    let [before, after] = sides.each_ref().map(|side| {
        let mut found = Untouched::default();
        side.untouched_tests(&side.statements, &names, &mut found);
        found
    });
    let tests = on_both_sides(hunks, before.tests, after.tests);
    let unused = |side: usize, others: Vec<Lines>, deferred: &[Lines]| {
        let others: FxHashSet<Lines> = others.into_iter().collect();
        let Side { outline, statements, .. } = &sides[side];
        fold::unused_declarations(outline, statements, &[&tests[side], deferred].concat(), &|it| others.contains(it))
    };
    let [old, new] = on_both_sides(hunks, unused(0, before.others, &[]), unused(1, after.others, deferred));
    [[&tests[0][..], &old].concat(), [&tests[1][..], &new].concat()]
}

/// The runs of lines that each side could leave out. Where one could leave out more, the smaller run counts.
fn on_both_sides(hunks: &[Hunk], before: Vec<Lines>, after: Vec<Lines>) -> [Vec<Lines>; 2] {
    let (offered, mut agreed): ([Vec<Lines>; 2], [Vec<Lines>; 2]) =
        ([before, after].map(fold::merged), Default::default());
    for (own, other) in [(SIDES[0], SIDES[1]), (SIDES[1], SIDES[0])] {
        let counterpart =
            |line: usize| match hunks[..hunks.partition_point(|hunk| hunk.range(own).start <= line)].last() {
                Some(hunk) => Some(line.checked_sub(hunk.range(own).end)? + hunk.range(other).end),
                None => Some(line),
            };
        for lines in &offered[own as usize] {
            let Some((first, last)) = counterpart(lines.start).zip(counterpart(lines.end - 1)) else { continue };
            let others = &offered[other as usize];
            let holder = others[..others.partition_point(|it| it.start <= first)].last().filter(|it| last < it.end);
            if let Some(holder) = holder {
                agreed[own as usize].push(lines.clone());
                // A suite may end in new tests, on one side only.
                agreed[other as usize].push(if holder.start == first { holder.clone() } else { first..last + 1 });
            }
        }
    }
    agreed
}
