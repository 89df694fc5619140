//! Checks that are written as a chain: `expect(x).not.toBe(1)`, `x.should.equal(1)` or `expect(x, 'to be', 1)`.

use super::Mute;
use super::walker::Walker;
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::Effect;
use crate::facts::syntax::{Node, Slot};
use crate::facts::template;
use crate::facts::term::{CONTEXT, Form, THROWN, Term};

/// `expect(x).to.not`, or `x.should.not`: all of a chain but its matcher.
pub struct Chain {
    subject: Term,
    negated: bool,
    must_be_awaited: bool,
    /// Whether a link such as `rejects` says that the subject throws.
    throws: bool,
    /// The last link that is more than a filler, such as `type` or `include`.
    link: String,
}

impl Chain {
    pub fn on(subject: &Term) -> Self {
        Self { subject: subject.clone(), negated: false, must_be_awaited: false, throws: false, link: String::new() }
    }
}

impl Walker<'_> {
    /// Reads a chain back to the call or the link that names its subject.
    pub fn chain(&self, end: &Term) -> Option<Chain> {
        let mut links: Vec<(&str, &[Term])> = Vec::new();
        let mut arguments: &[Term] = &[];
        let (subject, starter) = end.chain().find_map(|link| {
            let inner = link.inner()?;
            if link.form() == Form::Call {
                arguments = link.arguments();
                let starter = inner.dotted().filter(|name| self.tables.expect.has(name))?;
                return Some((arguments.first().cloned().unwrap_or_else(|| Term::name("")), starter));
            }
            let arguments = std::mem::take(&mut arguments);
            if link.text() == self.tables.should.iter().next()? && (arguments.is_empty() || end.form() == Form::Call) {
                // Each `.should('…')` stands alone, so those before it are not links.
                let subject = inner.chain().find(|term| {
                    !term.inner().is_some_and(|it| self.tables.should.has(it.text()))
                        && !self.tables.should.has(term.text())
                });
                links.retain(|_| arguments.is_empty());
                return Some((
                    subject.unwrap_or(inner).clone(),
                    if arguments.is_empty() { String::new() } else { link.text().to_owned() },
                ));
            }
            links.push((link.text(), arguments));
            None
        })?;
        if self.tables.should.has(&starter) && !end.inner().is_some_and(|callee| self.tables.should.has(callee.text()))
        {
            return None;
        }
        let must_be_awaited = self.tables.calls.of(&starter).contains(&Effect::Async);
        let link = if self.tables.typed_checks.has(&starter) { "type" } else { "" }.to_owned();
        let mut chain = Chain { must_be_awaited, link, ..Chain::on(&subject) };
        links.into_iter().rev().for_each(|(name, arguments)| self.link(&mut chain, name, arguments));
        Some(chain)
    }

    fn link(&self, chain: &mut Chain, name: &str, arguments: &[Term]) {
        let effects = self.tables.methods.of(name);
        chain.negated |= effects.contains(&Effect::Negate);
        chain.must_be_awaited |= effects.contains(&Effect::Async);
        if self.tables.matcher_links.has(name) {
            name.clone_into(&mut chain.link);
        }
        let given = [std::slice::from_ref(&chain.subject), arguments].concat();
        if let Some(subject) = self.tables.subjects.of(name).and_then(|text| template::term(text, &given)) {
            chain.throws |= subject.is(Form::Member, THROWN);
            chain.subject = subject;
        }
    }

    /// `expect(x, 'not to equal', y)`.
    pub fn phrased_check(&mut self, arguments: &[Term], node: Node) -> bool {
        let [subject, phrase, rest @ ..] = arguments else { return false };
        let is_message = node.slot() == Slot::Object
            && node.parent().is_some_and(|it| !self.tables.should.has(it.text_of(Slot::Property)));
        let is_phrase = |term: &Term| term.as_text().is_some_and(|text| self.is_phrase(text) || !rest.is_empty());
        if is_message || !(is_phrase(phrase) || phrase.is_operation("?:") && phrase.parts().iter().any(is_phrase)) {
            return false;
        }
        match phrase.as_text() {
            Some(phrase) => self.phrase(Chain::on(subject), phrase, rest, node),
            None => self.matcher(Chain::on(subject), "one of several", &arguments[1..], node),
        }
        true
    }

    fn is_phrase(&self, text: &str) -> bool {
        text.split_once(' ').is_some_and(|(first, _)| self.tables.phrases.has(first))
    }

    fn phrase(&mut self, chain: Chain, phrase: &str, arguments: &[Term], node: Node) {
        let (negated, phrase) = phrase.strip_prefix("not ").map_or((false, phrase), |rest| (true, rest));
        let mut name = String::new();
        for word in phrase.split(' ') {
            let (initial, tail) = word.split_at(word.ceil_char_boundary(usize::from(!name.is_empty())));
            name.extend([&initial.to_uppercase(), tail]);
        }
        self.matcher(Chain { negated, ..chain }, &name, arguments, node);
    }

    /// `.should('not.have.text', 'a')`.
    pub fn named_matcher(&mut self, mut chain: Chain, arguments: &[Term], node: Node) {
        let Some((spelled, rest)) = arguments.split_first().and_then(|(first, rest)| Some((first.as_text()?, rest)))
        else {
            return;
        };
        if self.is_phrase(spelled) {
            return self.phrase(chain, spelled, rest, node);
        }
        let (links, name) = spelled.rsplit_once('.').unwrap_or(("", spelled));
        links.split('.').for_each(|link| self.link(&mut chain, link, &[]));
        self.matcher(chain, name, rest, node);
    }

    pub fn matcher(&mut self, chain: Chain, name: &str, arguments: &[Term], node: Node) {
        let given = [std::slice::from_ref(&chain.subject), arguments].concat();
        let linked = (!chain.link.is_empty()).then(|| self.tables.matchers.of(&format!("{}.{name}", chain.link)));
        let text = linked.flatten().or_else(|| self.tables.matchers.of(name));
        let claims = text.and_then(|text| template::claims(text, &given));
        let mut claims =
            Claim::all_negated_if(claims.unwrap_or_else(|| vec![Claim::other(name, &given)]), chain.negated);
        claims
            .extend(chain.throws.then(|| Claim::new(chain.subject.clone(), Relation::Throws, Term::constant("true"))));
        let is_idle = !chain.must_be_awaited && self.mute_uncalled(&claims, node);
        let waits = self.tables.waiting_matchers.has(name)
            && (self.tables.waiting_files.matches(&node.document.text)
                || chain.subject.chain().any(|link| link.is(Form::Name, CONTEXT)));
        // The place of a link, where a chain holds several checks.
        let link = node
            .get(Slot::Callee)
            .and_then(|callee| callee.get(Slot::Property))
            .filter(|_| self.tables.should.has(node.called_name()));
        let idleness = self.idleness_of(name);
        let takes_options = waits || claims.iter().any(|claim| claim.relation == Relation::Snapshot);
        let check = self.record(claims, name, node);
        check.options = arguments.last().filter(|last| takes_options && last.form() == Form::Map).cloned();
        check.mute = check.mute.or(idleness);
        check.is_implicit |= is_idle;
        check.is_pending = chain.must_be_awaited || waits;
        if let Some(link) = link {
            check.site = node.document.site(link.bytes().start..node.bytes().end);
        }
    }

    /// An expression that ends a chain without a call: `expect(x).to.be.true`, or a chain that lost its matcher.
    pub fn unfinished_check(&mut self, value: &Term, node: Node, is_used: bool) -> bool {
        let is_property = value.form() == Form::Member && self.tables.property_matchers.has(value.text());
        let Some(chain) = (is_property || !is_used)
            .then(|| self.chain(if is_property { &value.parts()[0] } else { value }))
            .flatten()
        else {
            return false;
        };
        if is_property {
            self.matcher(chain, value.text(), &[], node);
        } else if value.form() == Form::Call && value.parts()[0].text().contains("Type") {
            let claim = match value.arguments() {
                [subject, expected] => Claim::new(subject.clone(), Relation::Extends, expected.clone()),
                given => Claim::other("type", given),
            };
            self.record(vec![claim], "type", node);
        } else {
            // One library's start of a chain is another's whole check.
            let is_whole = value.inner().is_some_and(|callee| self.tables.functions.of(callee.text()).is_some());
            self.record(vec![Claim::truthy(chain.subject)], "", node).mute = (!is_whole).then_some(Mute::NoMatcher);
        }
        true
    }
}
