//! Keeps text from the repository from acting on whatever shows it.

/// Makes control and direction-changing characters visible. Line ends and tabs stay.
pub fn terminal(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            safe.extend(character.escape_unicode());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// As [`terminal`], for text that must stay on one line.
pub fn line(text: &str) -> String {
    terminal(text).replace('\n', "\\n")
}
