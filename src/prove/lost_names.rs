//! Tells a feature that was removed from a behaviour that was changed.
//!
//! The rules excuse a deleted test on any sign that its subject went, since they cannot run it. Here the test is known
//! to run and to fail, so it takes a firmer sign: the code has lost a name or a string that the test used.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::sides::Sides;
use crate::change::Side;

/// Values of a language, which no project defines.
const BUILT_IN: [&str; 8] = ["undefined", "null", "true", "false", "None", "True", "False", "nil"];

#[derive(PartialEq, Eq, Hash)]
enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
}

/// Whether the lines taken out of `test_file`, apart from those of `other_tests`, use something that the code has lost.
pub fn are_used_by(test_file: &str, other_tests: &[&Range<u32>], sides: &Sides) -> bool {
    let Some(tests) = sides.change.file(test_file) else { return false };
    let own = tests.changed_lines(Side::Before).filter(|(line, _)| !other_tests.iter().any(|test| test.contains(line)));
    let used = tokens(own.map(|(_, line)| line));
    sides.changed_code().filter_map(|path| sides.change.file(path)).any(|code| {
        let removed = tokens(code.changed_lines(Side::Before).map(|(_, line)| line));
        let mut shared = removed.intersection(&used).peekable();
        shared.peek().is_some() && {
            let kept = tokens(code.text(Side::After).lines());
            shared.any(|token| !kept.contains(token))
        }
    })
}

fn tokens<'a>(lines: impl Iterator<Item = &'a str>) -> FxHashSet<Token<'a>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"'[^']*'|"[^"]*"|`[^`$]*`|//.*|[A-Za-z_$][A-Za-z0-9_$]*"#).expect("the pattern is valid")
    });
    let code = lines.filter(|line| !["/*", "* ", "# "].iter().any(|mark| line.trim_start().starts_with(mark)));
    let token = |written: &'a str| match written.strip_prefix(['\'', '"', '`']).map(|rest| &rest[..rest.len() - 1]) {
        // An option on a command line is a name in the code.
        Some(text) if text.starts_with("--") => Some(Token::Name(text[2..].split(['=', ' ']).next().unwrap_or(text))),
        Some(text) => (!text.is_empty()).then_some(Token::Text(text)),
        None => (!written.starts_with("//") && !BUILT_IN.contains(&written)).then_some(Token::Name(written)),
    };
    code.flat_map(|line| TOKEN.find_iter(line)).filter_map(|found| token(found.as_str())).collect()
}
