//! Keeps text from the repository from acting on whatever shows it.

/// Makes control and direction-changing characters visible. Line ends and tabs stay.
pub fn terminal(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let not_in_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
        if reorders || not_in_xml || (character.is_control() && !matches!(character, '\n' | '\t')) {
            safe.extend(character.escape_unicode());
        } else {
            // CI runners obey `##[command]` anywhere in a line of the log.
            if character == '[' && (safe.ends_with("##") || safe.ends_with("##vso")) {
                safe.push('\\');
            }
            safe.push(character);
        }
    }
    safe
}

/// As [`terminal`], for text that must stay on one line.
pub fn line(text: &str) -> String {
    terminal(text).replace('\n', "\\n")
}

/// For HTML and XML, in an element or a double-quoted attribute.
pub fn markup(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&terminal(text)).into_owned()
}

/// For a line of Markdown prose: no formatting, link, tag, mention or reference.
pub fn markdown(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in line(text).chars() {
        if "\\`*_[]<>&|~$#:@".contains(character) || (character == '.' && safe.ends_with("www")) {
            safe.push('\\');
        }
        safe.push(character);
        // Mentions and references are found after escapes are resolved.
        if matches!(character, '@' | '#') {
            safe.push_str("<!-- -->");
        }
    }
    safe
}

/// A Markdown code span that the text cannot end.
pub fn code_span(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", line(text))
}

/// More backticks than `text` has in a row, and at least `least`.
pub fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// For the message of a GitHub workflow command.
pub fn command_message(text: &str) -> String {
    terminal(text).replace('%', "%25").replace('\n', "%0A")
}

/// For a property of a GitHub workflow command.
pub fn command_property(text: &str) -> String {
    command_message(text).replace(':', "%3A").replace(',', "%2C")
}
