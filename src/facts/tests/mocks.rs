//! Calls and assignments that put a fake in place of real code.

use super::Mock;
use super::walker::Walker;
use crate::facts::claim::result_of;
use crate::facts::modules::Target;
use crate::facts::pack::Effect;
use crate::facts::syntax::Node;
use crate::facts::term::{Form, Term};

impl Walker<'_> {
    pub fn mock_call(&mut self, effect: Effect, callee: &Term, arguments: &[Term], node: Node) {
        let mock = match effect {
            Effect::MockModule => self.module_mock(arguments, node),
            Effect::Patch => self.patch(arguments, node),
            Effect::Spy if arguments.get(2).is_some_and(|fake| fake.form() != Form::Text) => {
                self.patch(arguments, node)
            }
            Effect::Fake => {
                let is_spy = |link: &&Term| {
                    link.form() == Form::Call && self.effects_of(&link.parts()[0]).contains(&Effect::Spy)
                };
                // An import can be told what to return once its module is spied on.
                let imported = callee.inner().filter(|function| function.form() == Form::Import).map(|function| Mock {
                    site: node.site(),
                    files: Vec::new(),
                    owner: String::new(),
                    names: vec![function.text().to_owned()],
                });
                callee.chain().find(is_spy).and_then(|spy| self.patch(spy.arguments(), node)).or(imported)
            }
            Effect::Unfake => {
                self.current_marks().mocks.retain(|mock| mock.site.offset != node.site().offset);
                None
            }
            _ => None,
        };
        self.current_marks().mocks.extend(mock);
    }

    fn module_mock(&mut self, arguments: &[Term], node: Node) -> Option<Mock> {
        let named = arguments.first()?;
        let module = named.origin().map(|origin| origin.module).or(named.as_text())?;
        let Target::Files(files) = self.library.modules(self.side).resolve(&node.document.path, module) else {
            return None;
        };
        let factory = arguments.get(1).map(|factory| result_of(&self.force(factory)));
        if factory.as_ref().is_some_and(|options| options.field("spy").is_some()) {
            return None;
        }
        // A factory that spreads the real module replaces only what it names.
        let partial = factory.filter(|made| made.form() == Form::Map && made.parts().iter().any(Term::is_spread));
        let replaced = partial.iter().flat_map(Term::parts).filter(|entry| entry.form() == Form::Pair);
        let names: Vec<String> = replaced.map(|entry| entry.text().to_owned()).collect();
        (partial.is_none() || !names.is_empty()).then(|| Mock { site: node.site(), files, owner: String::new(), names })
    }

    /// `patch("a.b.name")`, or `patch(owner, "name")` where the owner comes from an import.
    pub fn patch(&self, arguments: &[Term], node: Node) -> Option<Mock> {
        if arguments.last().is_some_and(|keywords| keywords.field("wraps").is_some()) {
            return None;
        }
        let (owner, name) = match arguments {
            [path, ..] if path.form() == Form::Text => {
                let mut names = path.text().rsplit('.');
                names.next().map(|name| (names.next().unwrap_or(""), name))?
            }
            [owner, name, ..] if owner.chain().last()?.form() == Form::Import => (owner.text(), name.as_text()?),
            _ => return None,
        };
        Some(Mock { site: node.site(), files: Vec::new(), owner: owner.to_owned(), names: vec![name.to_owned()] })
    }

    /// An assignment to a name that this file does not declare.
    pub fn replaced_function(&mut self, name: &str, value: &Term, target: Node) {
        let is_double = value.chain().any(|link| self.effects_of(link).contains(&Effect::Double));
        if !name.is_empty() && (is_double || value.form() == Form::Closure) {
            let mock = Mock {
                site: target.parent().unwrap_or(target).site(),
                files: Vec::new(),
                owner: String::new(),
                names: vec![name.to_owned()],
            };
            self.current_marks().mocks.push(mock);
        }
    }
}
