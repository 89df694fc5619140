//! Texts with placeholders, read as the template strings that they equal.

use super::operations::joined;
use super::walker::Walker;
use crate::facts::template::KEYWORDS;
use crate::facts::term::{Form, Term};

impl Walker<'_> {
    /// `"a {} {name:?}"` with its values.
    pub fn braces_filled(&self, format: &str, values: &[Term]) -> Option<Term> {
        let keywords = values.last().filter(|last| last.is(Form::Map, KEYWORDS));
        let (mut parts, mut next, mut rest): (Vec<Term>, usize, &str) = (Vec::new(), 0, format);
        while let Some((plain, after)) = rest.split_once('{') {
            parts.push(Term::string(&plain.replace("}}", "}")));
            if let Some(after) = after.strip_prefix('{') {
                parts.push(Term::string("{"));
                rest = after;
                continue;
            }
            let (placeholder, after) = after.split_once('}')?;
            let (name, style) = placeholder.split_at(placeholder.find([':', '!']).unwrap_or(placeholder.len()));
            next += usize::from(name.is_empty());
            let value = match name.parse::<usize>().ok().or(name.is_empty().then(|| next - 1)) {
                Some(index) => values.get(index)?.clone(),
                None => keywords.and_then(|all| all.field(name)).cloned().unwrap_or_else(|| self.lookup(name)),
            };
            // A template string's own `!r` is not kept either.
            parts.push(if style.starts_with(':') { Term::operation(style, vec![value]) } else { value });
            rest = after;
        }
        parts.push(Term::string(&rest.replace("}}", "}")));
        Some(merged(parts))
    }
}

/// `"a %s"` with its values. `None` where a placeholder does more than print one.
pub fn percents_filled(format: &str, values: &[Term]) -> Option<Term> {
    let (mut pieces, mut values) = (format.split('%'), values.iter());
    let mut parts = vec![Term::string(pieces.next()?)];
    for piece in pieces {
        let plain = piece.strip_prefix(['s', 'd', 'v', 'r'])?;
        parts.extend([values.next()?.clone(), Term::string(plain)]);
    }
    values.next().is_none().then(|| merged(parts))
}

fn merged(mut parts: Vec<Term>) -> Term {
    parts.retain(|part| !part.is(Form::Text, ""));
    match parts.as_slice() {
        [only] if !only.is_literal() => only.clone(),
        _ => joined(parts),
    }
}
