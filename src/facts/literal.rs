//! The values of string and number literals, however they are spelled.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::pack::{self, Templates};

/// Where the content of a string literal lies, and whether its backslashes are plain text.
pub fn content(literal: &str) -> (Range<usize>, bool) {
    let Some(open) = literal.find(['"', '\'', '`']) else { return (0..literal.len(), true) };
    let (prefix, rest) = literal.split_at(open);
    let is_triple = rest.len() >= 6 && (rest.starts_with("\"\"\"") || rest.starts_with("'''"));
    let quotes = if is_triple { 3 } else { 1 };
    let end = literal.len().saturating_sub(quotes + prefix.matches('#').count()).max(open + quotes);
    (open + quotes..end, prefix.contains(['r', 'R']))
}

pub fn string(literal: &str) -> Cow<'_, str> {
    let (bytes, is_raw) = content(literal);
    let inside = literal.get(bytes).unwrap_or(literal);
    if is_raw { inside.into() } else { unescape(inside) }
}

pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut value = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        value.push_str(plain);
        let mut characters = escape.chars();
        let letter = characters.next();
        rest = characters.as_str();
        match (letter, code_point(letter, rest)) {
            (_, Some((character, length))) => {
                value.push(character);
                rest = &rest[length..];
            }
            (Some('n'), _) => value.push('\n'),
            (Some('t'), _) => value.push('\t'),
            (Some('r'), _) => value.push('\r'),
            (Some('\n') | None, _) => {}
            (Some(other), _) if other.is_alphanumeric() => value.extend(['\\', other]),
            (Some(other), _) => value.push(other),
        }
    }
    (value + rest).into()
}

/// The character of `\x41`, `\u0041` or `\u{41}`, and the length of its digits.
fn code_point(letter: Option<char>, rest: &str) -> Option<(char, usize)> {
    let length = match letter? {
        'u' if rest.starts_with('{') => rest.bytes().take(10).position(|byte| byte == b'}')? + 1,
        'u' => 4,
        'x' => 2,
        _ => return None,
    };
    let digits = rest.get(..length)?.trim_matches(['{', '}']);
    let number = u32::from_str_radix(digits, 16).ok()?;
    // Half of a surrogate pair is no character, so one for private use stands for it.
    Some((char::from_u32(number).or_else(|| char::from_u32(number.checked_add(0xF_0000)?))?, length))
}

/// The one spelling of a number: `1000` for `1_000`, `1e3` and `0x3e8`.
pub fn number(literal: &str) -> String {
    let digits = literal.replace('_', "").to_ascii_lowercase();
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| digits.starts_with(prefix));
    // A type suffix, as in `5u32` and `5n`, does not change the value.
    let end = digits
        .find(|letter: char| "uin".contains(letter) || (radix.is_none() && letter == 'f'))
        .unwrap_or(digits.len());
    let whole = match radix {
        Some((_, radix)) => digits.get(2..end).and_then(|digits| i128::from_str_radix(digits, radix).ok()),
        None => digits[..end].parse().ok(),
    };
    whole
        .map(|whole| whole.to_string())
        .or_else(|| Some(digits[..end].parse::<f64>().ok()?.to_string()))
        .unwrap_or(digits)
}

/// The one spelling of a regular expression. The Unicode flags change how it is read, and not how much it accepts.
pub fn pattern(literal: &str) -> String {
    let (source, flags) = literal.split_at(literal.rfind('/').unwrap_or(0));
    let same = [("(?:", "("), ("[0-9]", "\\d"), ("[a-zA-Z0-9_]", "\\w"), ("[A-Za-z0-9_]", "\\w"), ("[^]", "[\\s\\S]")];
    same.iter().fold(source.to_owned(), |source, (long, short)| source.replace(long, short))
        + &flags.replace(['u', 'v'], "")
}

/// A snapshot's text without what a runner's version or a formatter may change: indentation, escapes and type labels.
pub fn snapshot(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    // Runners differ in whether they name a plain error.
    let message = lines.strip_prefix("[Error: ").and_then(|rest| rest.strip_suffix(']'));
    let lines = message.map(|message| format!("\"{message}\"")).unwrap_or(lines);
    lines.replace('\\', "").replace("Object {", "{").replace("Array [", "[")
}

/// The value of a library's constant, such as `http.StatusNotFound` or `HTTPStatus.NOT_FOUND`.
pub fn well_known(owner: &str, name: &str) -> Option<f64> {
    static STATUSES: LazyLock<Templates> = LazyLock::new(|| pack::load(include_str!("../../rules/statuses.toml")));
    if let Some(number) = name.strip_prefix("HTTP_").and_then(|rest| rest.split('_').next()?.parse().ok()) {
        return Some(number);
    }
    let is_list = owner.contains("Status") || owner == "codes" || owner == "status";
    let reason = name.strip_prefix("Status").or(name.strip_prefix("HTTP_STATUS_")).or(is_list.then_some(name))?;
    let is_http = reason.len() < name.len() || ["http", "code"].iter().any(|word| owner.to_lowercase().contains(word));
    is_http.then(|| STATUSES.of(&reason.replace('_', "").to_ascii_lowercase())?.parse().ok())?
}
