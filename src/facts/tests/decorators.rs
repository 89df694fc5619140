//! What decorators and variables of marks put on a test, and the runs that their tables make.

use super::runners::Declaration;
use super::walker::Walker;
use super::{Excuse, Marks, Row};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Kind, Node, Slot};
use crate::facts::template::KEYWORDS;
use crate::facts::term::{Form, Term};

/// One run of a test that decorators repeat.
#[derive(Clone, Default)]
pub struct Case {
    pub cells: Vec<Term>,
    pub marks: Marks,
    pub row: Option<Row>,
}

/// The product of several tables is cut here.
const MAX_CASES: usize = 20_000;

impl Walker<'_> {
    /// What decorators say, and the runs that their tables make.
    pub fn decorated(&mut self, decorators: &[Node]) -> (Declaration, Vec<Case>) {
        let mut declaration = Declaration::new(Effect::Plain);
        let (mut cases, mut listed): (Vec<Case>, Vec<Case>) = (vec![Case::default()], Vec::new());
        for decorator in decorators {
            let Some(written) = decorator.first() else { continue };
            let (callee, arguments) = match written.kind() {
                Kind::Call => (self.value_in(written, Slot::Callee), self.arguments(written)),
                _ => split_call(&self.value(written)),
            };
            let (callee, arguments) = if arguments.is_empty() {
                split_call(&self.follow(&callee).unwrap_or(callee))
            } else {
                (callee, arguments)
            };
            declaration.marks.is_caught |= self.catches_failures(&callee);
            // `#[case::name(…)]`
            let effects = callee
                .chain()
                .map(|name| self.effects_of(name))
                .find(|effects| !effects.is_empty())
                .unwrap_or(if self.tables.test_attributes.has(callee.text()) { &[Effect::Test] } else { &[] });
            for effect in effects {
                match effect {
                    Effect::Each => cases = self.multiplied(cases, &arguments, *decorator),
                    Effect::Case => {
                        let row = Row { value: Term::list(arguments.clone()), site: decorator.site() };
                        listed.push(Case { cells: arguments.clone(), marks: Marks::default(), row: Some(row) });
                    }
                    Effect::Uses => declaration.marks.fixtures.extend_from_slice(&arguments),
                    Effect::Patch => declaration.marks.mocks.extend(self.patch(&arguments, *decorator)),
                    _ => self.apply(*effect, &arguments, &decorator.site(), &mut declaration),
                }
            }
        }
        (declaration, if listed.is_empty() { cases } else { listed })
    }

    /// Each case so far, once for each row of `parametrize(names, rows)`.
    fn multiplied(&mut self, cases: Vec<Case>, arguments: &[Term], node: Node) -> Vec<Case> {
        let [names, table, ..] = arguments else { return cases };
        let names: Vec<&str> = match names.as_text() {
            Some(text) => text.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
            None => names.parts().iter().map(Term::text).collect(),
        };
        let mut product: Vec<Case> = Vec::new();
        let is_empty = table.form() == Form::List && table.parts().is_empty() && table.written().is_none();
        self.each_row(table, node, |walker, _, row| {
            let site = walker.run.row.as_ref().map_or(node.site(), |row| row.site.clone());
            let is_known = walker.run.row.is_some();
            let mut declaration = Declaration::new(Effect::Plain);
            declaration.marks.skips.extend(is_empty.then(|| walker.skip(None, Excuse::None, &[], &site)).flatten());
            let values: Vec<Term> = match row.inner().filter(|callee| walker.effects_of(callee).contains(&Effect::Case))
            {
                Some(_) => {
                    let marks = row.arguments().last().and_then(|keywords| keywords.field("marks"));
                    marks.into_iter().for_each(|marks| walker.apply_marks(marks, &site, &mut declaration));
                    row.arguments().iter().filter(|cell| !cell.is(Form::Map, KEYWORDS)).cloned().collect()
                }
                None if names.len() == 1 => vec![row],
                None => (0..names.len()).map(|index| row.member(&index.to_string())).collect(),
            };
            for case in cases.iter().take(MAX_CASES.saturating_sub(product.len())) {
                let mut case = case.clone();
                case.cells.extend(names.iter().zip(&values).map(|(name, value)| Term::pair(name, value.clone())));
                case.marks.include(&declaration.marks);
                case.row =
                    is_known.then(|| Row { value: Term::map("", case.cells.clone()), site: site.clone() }).or(case.row);
                product.push(case);
            }
        });
        product
    }

    /// Applies one mark, or a list of them.
    fn apply_marks(&mut self, marks: &Term, site: &crate::facts::Site, declaration: &mut Declaration) {
        for mark in if marks.form() == Form::List { marks.parts() } else { std::slice::from_ref(marks) } {
            let (callee, arguments) = split_call(mark);
            self.effects_of(&callee).iter().for_each(|effect| self.apply(*effect, &arguments, site, declaration));
        }
    }

    /// A variable such as `pytestmark`, which acts on all tests beside it.
    pub fn marks_variable(&mut self, target: Node, value: &Term) {
        let is = |variable: &Option<String>| variable.as_deref() == Some(target.text());
        if is(&self.tables.marks_variable) {
            let mut declaration = Declaration::new(Effect::Plain);
            self.apply_marks(value, &target.parent().unwrap_or(target).site(), &mut declaration);
            self.current_marks().include(&declaration.marks);
        } else if is(&self.tables.collect_variable) && value.truth() == Some(false) {
            self.current_marks().is_uncollected = true;
        }
    }
}

/// A call's callee and arguments. Anything else is a callee with none.
fn split_call(term: &Term) -> (Term, Vec<Term>) {
    match term.form() {
        Form::Call => (term.parts()[0].clone(), term.arguments().to_vec()),
        _ => (term.clone(), Vec::new()),
    }
}
