//! Splits a claim into claims about single places.

use super::{ANY_ERROR, Atom, Claim, IGNORED, MAX_DEPTH, Relation, said_by, views, wildcard};
use crate::facts::pack::TestTables;
use crate::facts::term::{Form, THROWN, Term};
use crate::facts::words;

/// An expected value splits into no more atoms than this.
const MAX_ATOMS: usize = 20_000;

impl Claim {
    /// Splits it into claims about single places, so that one `toEqual` and a check for each field compare.
    pub fn atoms(&self, tables: &TestTables, out: &mut Vec<Atom>) {
        let is_about_value = !self.relation.is_static() && self.relation != Relation::Throws;
        match views::unblurred(&self.subject, &self.expected, tables).filter(|_| is_about_value) {
            Some((subject, expected)) => Self { subject, expected, ..*self }.split(tables, 0, out),
            None => self.split(tables, 0, out),
        }
    }

    fn split(&self, tables: &TestTables, depth: usize, out: &mut Vec<Atom>) {
        use Relation::*;
        let Self { subject, relation, negated, expected } = self;
        let mut each = |claims: Vec<Self>| {
            Self::all_negated_if(claims, *negated).iter().for_each(|claim| claim.split(tables, depth + 1, out));
        };
        let instead = |relation: Relation, expected: Term| vec![Self::new(subject.clone(), relation, expected)];
        let at = |key: &str, relation: Relation, expected: &Term| {
            Self::new(Term::new(Form::Member, key, vec![subject.clone()]), relation, expected.clone())
        };
        let is_whole = !expected.parts().iter().any(Term::is_spread);
        let fields = |relation: Relation| {
            expected
                .parts()
                .iter()
                .filter(|entry| entry.form() == Form::Pair)
                .map(move |entry| at(entry.text(), relation, &entry.parts()[0]))
        };
        match (*relation, expected.form()) {
            _ if depth > MAX_DEPTH => {}
            (Equals, Form::Name) if expected.text() == IGNORED => return,
            // A field that is copied from the subject says nothing of it.
            (Equals, Form::Member) if depth > 0 && !negated && subject.id() == expected.value().id() => return,
            (Equals | Subset, Form::Map) if !negated && let Some(own) = without_copied(subject, expected) => {
                let is_empty = own.parts().is_empty();
                return each(if is_empty { vec![Self::truthy(subject.clone())] } else { instead(Subset, own) });
            }
            // `Point{}` is the zero of its type.
            (Equals, Form::Map) if tables.zero_values && expected.parts().is_empty() && !expected.text().is_empty() => {
                return each(instead(Equals, Term::zero()));
            }
            (Equals | Subset | Like | ErrorLike, _) if let Some(claims) = wildcard(subject, expected, tables) => {
                return each(claims);
            }
            (Matches | Like, Form::Call) if let Some(claims) = said_by(&tables.patterns, subject, expected) => {
                return each(claims);
            }
            (ErrorLike, Form::Call) if said_by(&tables.patterns, subject, expected).is_some() => {
                return each(vec![at("message", Like, expected)]);
            }
            (Satisfies, _) => return each(super::satisfied(subject, expected, tables)),
            (Instance, _) if let Some(name) = sample_type(expected) => {
                return each(instead(Instance, Term::name(name)));
            }
            (Instance, Form::Operation) if expected.is_operation("|") => {
                let union = std::iter::successors(Some(expected), |rest| {
                    rest.parts().first().filter(|_| rest.is_operation("|"))
                });
                let mut classes: Vec<Term> =
                    union.map(|it| it.parts().last().filter(|_| it.is_operation("|")).unwrap_or(it).clone()).collect();
                classes.reverse();
                return each(instead(Instance, Term::list(classes)));
            }
            (Equals, Form::Call)
                if !negated && tables.has_variants && expected.parts()[0].text().starts_with(char::is_uppercase) =>
            {
                let items =
                    expected.arguments().iter().enumerate().map(|(index, item)| at(&index.to_string(), Equals, item));
                return each(
                    instead(Instance, Term::name(expected.parts()[0].text())).into_iter().chain(items).collect(),
                );
            }
            (Equals, Form::Call)
                if !negated
                    && !tables.zero_values
                    && expected.arguments().len() == 1
                    && expected.parts()[0].text().ends_with("Error") =>
            {
                return each(instead(ErrorLike, expected.clone()));
            }
            // A pattern with alternatives.
            (Equals, Form::Operation) if !negated && tables.has_variants && expected.is_operation("||") => {
                let options = expected.walk().into_iter().filter(|it| it.is_operation("||")).flat_map(Term::parts);
                let options = options.filter(|option| !option.is_operation("||")).cloned();
                return each(instead(AnyOf, Term::list(options.collect())));
            }
            // Some libraries match a pattern against the error's name and message together.
            (ErrorLike, Form::Pattern) if let Some(rest) = without_error_name(expected.text()) => {
                return each(vec![at("message", Like, &Term::new(Form::Pattern, &rest, Vec::new()))]);
            }
            (Subset, Form::Pattern) if depth > 0 => return each(instead(Matches, expected.clone())),
            (Equals, Form::Map) if !negated => {
                let keys = expected
                    .parts()
                    .iter()
                    .map(|entry| if entry.is_spread() { entry.clone() } else { Term::string(entry.text()) });
                let is_open = expected.parts().iter().any(|entry| {
                    entry.is_spread() && entry.parts().iter().all(|rest| matches!(rest.text().trim(), "z" | ""))
                });
                let mut claims = if is_open { Vec::new() } else { instead(Keys, Term::list(keys.collect())) };
                claims.extend(
                    (!expected.text().is_empty())
                        .then(|| Self::new(subject.clone(), Instance, Term::name(expected.text()))),
                );
                return each(claims.into_iter().chain(fields(Equals)).collect());
            }
            (Subset, Form::Map) if !negated && !expected.parts().is_empty() => {
                let field = |claim: Self| match claim.expected.form() {
                    Form::Map | Form::List | Form::Pattern => claim,
                    _ => Self { relation: Equals, ..claim },
                };
                return each(fields(Subset).map(field).collect());
            }
            // A pattern such as `[first, ..]`.
            (Equals, Form::List)
                if let [items @ .., rest] = expected.parts()
                    && rest.is(Form::Name, "..") =>
            {
                return each(
                    items.iter().enumerate().map(|(index, item)| at(&index.to_string(), Equals, item)).collect(),
                );
            }
            (Equals | Subset, Form::List) if is_whole && (!negated || expected.parts().is_empty()) => {
                let items =
                    expected.parts().iter().enumerate().map(|(index, item)| at(&index.to_string(), *relation, item));
                return each(
                    [at("length", Equals, &Term::of_number(expected.parts().len() as f64))]
                        .into_iter()
                        .chain(items)
                        .collect(),
                );
            }
            (Subset, _) if expected.is_literal() && expected.form() != Form::Map => {
                return each(instead(Equals, expected.clone()));
            }
            (Subset, _) if depth > 1 => return each(instead(Equals, expected.clone())),
            (ContainsAll, Form::List) => {
                return each(expected.parts().iter().flat_map(|item| instead(Contains, item.clone())).collect());
            }
            (Keys, Form::List)
                if let [inner] = expected.parts()
                    && inner.form() == Form::List =>
            {
                return each(instead(Keys, inner.clone()));
            }
            (Keys, Form::List) if !expected.parts().is_sorted_by_key(key_order) => {
                let mut keys = expected.parts().to_vec();
                keys.sort_by(|a, b| key_order(a).cmp(&key_order(b)));
                return each(instead(Keys, Term::list(keys)));
            }
            (ContainsAll, _) => return each(instead(Contains, expected.clone())),
            (RoundsTo, _) if let [value, digits] = expected.parts() => {
                let tolerance =
                    digits.as_number().map_or(digits.clone(), |digits| Term::of_number(10f64.powf(-digits) / 2.0));
                return each(instead(Near, Term::list(vec![value.clone(), tolerance])));
            }
            (ErrorLike, Form::Map) => {
                let field = |claim: Self| match claim.subject.text() {
                    "instanceOf" => Self::new(subject.clone(), Instance, claim.expected),
                    _ if claim.expected.form() == Form::Pattern => Self { relation: Matches, ..claim },
                    _ => claim,
                };
                return each(fields(Equals).map(field).collect());
            }
            (ErrorLike, Form::Call) if let [message, ..] = expected.arguments() => {
                return each(vec![
                    Self::new(subject.clone(), ErrorLike, expected.parts()[0].clone()),
                    at("message", Equals, message),
                ]);
            }
            (ErrorLike, _) if expected.dotted().is_some_and(|name| tables.general_errors.has(&name)) => return,
            (ErrorLike, Form::Name | Form::Import | Form::Member | Form::List) => {
                return each(instead(Instance, expected.clone()));
            }
            (ErrorLike, _) if expected.is_nothing() => return,
            (ErrorLike, _) => return each(vec![at("message", Like, expected)]),
            (Like, Form::Pattern) => return each(instead(Matches, expected.clone())),
            (Like, Form::Map | Form::List) => return each(instead(Subset, expected.clone())),
            (Like, _) => return each(instead(Contains, expected.clone())),
            (Matches, Form::Pattern | Form::Text) if let Some((relation, text)) = plain_text(expected) => {
                return each(instead(relation, Term::string(&text)));
            }
            (Instance, _) if expected.text() != ANY_ERROR && tables.general_errors.has(expected.text()) => {
                return each(instead(Instance, Term::name(ANY_ERROR)));
            }
            _ => {}
        }
        if out.len() < MAX_ATOMS {
            let mut path: Vec<String> = subject
                .chain()
                .take_while(|term| term.form() == Form::Member)
                .map(|term| term.text().to_owned())
                .collect();
            let root = subject.chain().nth(path.len()).unwrap_or(subject).clone();
            path.reverse();
            respell(&mut path, tables);
            let header = expected.as_text().filter(|_| path.last().is_some_and(|field| field == "headers"));
            let expected = header.map_or(expected.clone(), |name| Term::string(&name.to_ascii_lowercase()));
            let family = tables.error_families.of(expected.text()).filter(|_| *relation == Instance && !negated);
            let atom = Atom { root, path, relation: *relation, negated: *negated, expected };
            let wider = family.map(|family| Atom { expected: Term::name(family), ..atom.clone() });
            out.extend(std::iter::once(atom).chain(wider));
        }
    }
}

/// The fields that an expected value has of its own, if it spreads the subject.
fn without_copied(subject: &Term, expected: &Term) -> Option<Term> {
    let is_copy = |entry: &&Term| entry.is_spread() && entry.parts().first().is_some_and(|it| it.id() == subject.id());
    let overridden = expected.parts().iter().find(is_copy)?.parts().get(1).map_or(&[][..], Term::parts);
    let is_own = |entry: &&Term| entry.form() == Form::Pair && overridden.iter().all(|key| key.text() != entry.text());
    Some(Term::map("", expected.parts().iter().filter(is_own).cloned().collect()))
}

/// `/^bad/` for `/^TypeError: bad/`.
fn without_error_name(pattern: &str) -> Option<String> {
    let (head, message) = pattern.split_once("Error: ")?;
    let name = head.trim_start_matches(['/', '^']);
    name.chars().all(char::is_alphanumeric).then(|| format!("{}{message}", &head[..head.len() - name.len()]))
}

/// As in a map, spreads come first.
fn key_order(key: &Term) -> (bool, &str) {
    (!key.is_spread(), key.text())
}

/// The type that a sample value stands for, as `&target` does in `errors.As(err, &target)`.
fn sample_type(sample: &Term) -> Option<&str> {
    match sample.form() {
        Form::Name => words::of(sample.text().split_once(' ')?.1).last(),
        Form::Map | Form::List => Some(sample.text()).filter(|name| !name.is_empty()),
        Form::Call if sample.parts()[0].text() == "new" => Some(sample.arguments().first()?.text()),
        _ => None,
    }
}

/// Gives the fields of a path the names that the packs' templates use.
fn respell(path: &mut Vec<String>, tables: &TestTables) {
    if let [.., first, _, _] = path.as_slice()
        && first == THROWN
        && let Some(field) = tables.fields.of(&path[path.len() - 3..].join("."))
    {
        path.splice(path.len() - 2.., [field.to_owned()]);
    }
    for at in (0..path.len()).rev() {
        let above = |steps: usize| at.checked_sub(steps).map_or("", |at| path[at].as_str());
        match tables.fields.of(&path[at]) {
            _ if above(1) == "headers" => path[at].make_ascii_lowercase(),
            // Calls are counted from 1 by the matchers, and from 0 in the list.
            _ if above(1) == "nth"
                && let Ok(count) = path[at].parse::<usize>() =>
            {
                path[at] = count.saturating_sub(1).to_string();
                path[at - 1] = "calls".to_owned();
            }
            _ if path[at] == "-1" => path[at] = "last".to_owned(),
            // The arguments of a recorded call stand for the call.
            Some("") if above(2) == "calls" || tables.fields.of(above(1)).is_some_and(|it| it.contains("calls.")) => {
                path.remove(at);
            }
            Some(fields) if !fields.is_empty() => {
                let is_repeated = |(index, field): &(usize, &str)| *index == 0 && above(1) == *field;
                let fields: Vec<String> =
                    fields.split('.').enumerate().filter(|it| !is_repeated(it)).map(|(_, it)| it.to_owned()).collect();
                path.splice(at..=at, fields);
            }
            _ => {}
        }
    }
}

/// The text that a pattern asks for, if it has no wildcards.
fn plain_text(pattern: &Term) -> Option<(Relation, String)> {
    let source = if pattern.form() == Form::Pattern {
        pattern.text().strip_prefix('/')?.strip_suffix('/')?
    } else {
        pattern.text()
    };
    let (from_start, to_end) = (source.starts_with('^'), source.ends_with('$') && !source.ends_with("\\$"));
    let mut characters = source.get(usize::from(from_start)..source.len() - usize::from(to_end))?.chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        match character {
            '\\' => text.push(characters.next().filter(char::is_ascii_punctuation)?),
            '*' | '+' | '?' | '(' | '[' | '{' | '|' | '^' | '$' => return None,
            _ => text.push(character),
        }
    }
    let relation = match (from_start, to_end) {
        (true, true) => Relation::Equals,
        (true, false) => Relation::StartsWith,
        (false, true) => Relation::EndsWith,
        (false, false) => Relation::Contains,
    };
    Some((relation, text))
}
