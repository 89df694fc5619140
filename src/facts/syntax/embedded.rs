//! The script blocks of a single-file component.

/// The text with everything outside `<script>` elements blanked, so that positions stay true.
pub fn scripts(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let blank = |code: &mut String, markup: &str| {
        code.extend(markup.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }))
    };
    while let Some(start) = body_start(text, code.len()) {
        let end = text[start..].find("</script").map_or(text.len(), |at| start + at);
        let markup = &text[code.len()..start];
        blank(&mut code, markup);
        code.push_str(&text[start..end]);
    }
    code
}

fn body_start(text: &str, mut from: usize) -> Option<usize> {
    loop {
        from += text[from..].find('<')?;
        let rest = &text[from..];
        if rest.starts_with("<!--") {
            from += rest.find("-->")?;
        } else if rest.strip_prefix("<script").is_some_and(|tail| tail.starts_with([' ', '\t', '\n', '>'])) {
            // An attribute such as `generic="T extends Map<K, V>"` may hold a `>`.
            let mut quote: Option<char> = None;
            let close = rest.find(|character: char| {
                match quote {
                    Some(open) if open == character => quote = None,
                    None if matches!(character, '"' | '\'') => quote = Some(character),
                    _ => {}
                }
                quote.is_none() && character == '>'
            })?;
            if !rest[..close].ends_with('/') {
                return Some(from + close + 1);
            }
        }
        from += 1;
    }
}
