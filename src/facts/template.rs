//! Reads the packs' notation for what a matcher says, such as `$0.length equals $1`.
//!
//! | written | means |
//! |---|---|
//! | `A; B` | both claims |
//! | `?A` | that claim, if its arguments were given |
//! | `A \|\| B` | the first whose arguments were all given |
//! | `!equals` | the negated relation |
//! | `$1`, `$1..`, `$name` | an argument, the list from there on, a keyword argument |
//! | `$1:text` | an argument, if it is text, a `number`, a `pattern`, a `map`, a `list` or any `value`; another word must start a name in it |
//! | `A if $2` | that claim, which needs that argument too |
//! | `zero`, `nullish` | the empty value of any type; `null` or `undefined` |
//! | `<number>` | a static type |
//! | `$2\|5` | an argument, or else a default |
//! | `$0.key`, `$0[$1]` | a field |
//! | `$1($2..)`, `$0.get($1..)` | a call |
//! | `satisfies $1..` | what the matcher `$1` says, with the arguments after it |

use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::claim::{Claim, Relation, result_of};
use super::term::{CONTEXT, Form, Term, ZERO};

/// `None` when the arguments fit none of the alternatives.
pub fn claims(template: &str, arguments: &[Term]) -> Option<Vec<Claim>> {
    template.split(" || ").find_map(|alternative| {
        let written = alternative.split(';').map(str::trim).filter(|text| !text.is_empty());
        let made = written.filter_map(|text| match text.strip_prefix('?') {
            Some(optional) => claim(optional, arguments).map(Some),
            None => Some(claim(text, arguments)),
        });
        made.collect()
    })
}

fn claim(text: &str, arguments: &[Term]) -> Option<Claim> {
    let (text, needed) = text.split_once(" if ").unwrap_or((text, "true"));
    term(needed, arguments)?;
    let mut parts = text.split(' ');
    let (subject, relation) = (parts.next()?, parts.next()?);
    let name: serde::de::value::StrDeserializer<serde::de::value::Error> =
        relation.trim_start_matches('!').into_deserializer();
    let known = Relation::deserialize(name).unwrap_or_else(|error| panic!("`{text}` in rules/ is not valid: {error}"));
    let mut operands: Vec<Term> = parts.map(|part| term(part, arguments)).collect::<Option<_>>()?;
    let expected = match operands.as_slice() {
        [list] if known == Relation::Satisfies && text.ends_with("..") => {
            list.parts().first().map(|_| Term::operation(APPLIED, list.parts().to_vec()))?
        }
        [_, _, ..] => Term::list(operands),
        _ => operands.pop().unwrap_or(Term::constant("true")),
    };
    Some(Claim::new(term(subject, arguments)?, known, expected).negated_if(relation.starts_with('!')))
}

pub fn term(text: &str, arguments: &[Term]) -> Option<Term> {
    if !text.starts_with('$') {
        return Some(match text.parse() {
            Ok(number) if text != "NaN" => Term::of_number(number),
            Err(_) if text.starts_with('\'') => Term::string(text.trim_matches('\'')),
            Err(_) if text.starts_with('<') => Term::name(text.trim_matches(['<', '>'])),
            Err(_) if text == "[]" => Term::list(Vec::new()),
            Err(_) if text == "nullish" => Term::new(Form::Constant, "null", vec![Term::constant("undefined")]),
            Err(_) if text == ZERO => Term::zero(),
            _ if text.starts_with(char::is_uppercase) => Term::name(text),
            _ => Term::constant(text),
        });
    }
    if let Some((callee, (given, field))) =
        text.split_once('(').and_then(|(callee, rest)| Some((callee, rest.split_once(')')?)))
    {
        let (callee, given) = (term(callee, arguments)?, term(given, arguments)?);
        // A function in view has been run already.
        let call = if callee.is_operation("fn") { result_of(&callee) } else { Term::call(callee, given.parts()) };
        return Some(field.split('.').skip(1).fold(call, |owner, key| owner.member(key)));
    }
    if let Some((preferred, default)) = text.split_once('|') {
        return term(preferred, arguments).or_else(|| term(default, arguments));
    }
    if let Some(first) = text[1..].strip_suffix("..") {
        return Some(Term::list(arguments.get(first.parse::<usize>().ok()?..)?.to_vec()));
    }
    let mut steps = text.split(['.', '[']);
    let mut value = argument(steps.next()?, arguments)?;
    for step in steps {
        value = match step.strip_suffix(']') {
            Some(key) => at_path(&result_of(&value), &argument(key, arguments)?),
            None => result_of(&value).member(step),
        };
    }
    Some(value)
}

fn argument(reference: &str, arguments: &[Term]) -> Option<Term> {
    let (name, form) = reference[1..].split_once(':').unwrap_or((&reference[1..], ""));
    let found = match name.parse::<usize>() {
        Ok(index) => arguments.get(index).filter(|argument| !argument.is(Form::Map, KEYWORDS))?,
        Err(_) => arguments.last()?.field(name)?,
    };
    let is_function = found.is_operation("fn") || found.is(Form::Name, CONTEXT);
    let fits = match form {
        "" => true,
        "value" => !is_function,
        "number" => found.form() == Form::Number || (found.form() == Form::Member && !is_function),
        "map" => found.form() == Form::Map,
        "pattern" => found.form() == Form::Pattern || found.inner().is_some_and(|callee| callee.text() == "RegExp"),
        "text" => {
            found.form() == Form::Text
                || found.is_operation("+") && found.parts().iter().any(|it| it.form() == Form::Text)
        }
        "list" => found.form() == Form::List,
        word => found.leaves().any(|leaf| leaf.text().starts_with(word)),
    };
    fits.then(|| found.clone())
}

/// The operation that stands for the number of a row in a loop.
pub const INDEX: &str = "index";
/// The operation that holds a matcher and its arguments.
pub const APPLIED: &str = "applied";
/// The type name of the map that holds a call's keyword arguments.
pub const KEYWORDS: &str = "=";

fn at_path(owner: &Term, key: &Term) -> Term {
    match key.form() {
        Form::Text => key.text().split('.').fold(owner.clone(), |owner, key| owner.member(key)),
        Form::List => key.parts().iter().fold(owner.clone(), |owner, key| index(&owner, key)),
        _ => index(owner, key),
    }
}

/// `owner[key]`.
pub fn index(owner: &Term, key: &Term) -> Term {
    match key.form() {
        Form::Text | Form::Number => owner.member(key.text()),
        Form::Operation
            if key.is_operation(INDEX) && owner.parts().iter().any(|row| row.id() == key.parts()[0].id()) =>
        {
            key.parts()[0].clone()
        }
        _ if key.is_operation(INDEX) || key.is(Form::Name, "#") => owner.member("*"),
        _ => Term::operation("[]", vec![owner.clone(), key.clone()]),
    }
}
