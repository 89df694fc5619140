//! The script blocks of a single-file component.

/// The text with the markup around `<script>` elements blanked, so that positions stay true.
pub fn scripts(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    // Astro's script stands between two lines of dashes.
    if let Some((script, _)) = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")) {
        code.extend(["   \n", script]);
    }
    while let Some(start) = body_start(text, code.len()) {
        let end = text[start..].find("</script").map_or(text.len(), |at| start + at);
        push_markup(&text[code.len()..start], &mut code);
        code.push_str(&text[start..end]);
    }
    push_markup(&text[code.len()..], &mut code);
    code
}

/// A markup comment can hold a directive or a to-do, so it becomes a script comment of the same length.
fn push_markup(mut markup: &str, code: &mut String) {
    while let Some((elements, rest)) = markup.split_once("<!--")
        && let Some((comment, rest)) = rest.split_once("-->")
    {
        push_elements(elements, code);
        code.extend(["/*  ", &comment.replace("*/", "  "), " */"]);
        markup = rest;
    }
    push_elements(markup, code);
}

/// Blanks markup, except for the expressions in it that hold a cast.
fn push_elements(markup: &str, code: &mut String) {
    let blank =
        |code: &mut String, text: &str| code.extend(text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    let mut done = 0;
    for (at, _) in markup.match_indices(" as ") {
        if let Some(expression) = expression_around(markup, at).filter(|found| found.start > done) {
            blank(code, &markup[done..expression.start - 1]);
            code.extend([";", &markup[expression.clone()], ";"]);
            done = expression.end + 1;
        }
    }
    blank(code, &markup[done..]);
}

/// The bound attribute or the interpolation, on one line, that holds a byte.
fn expression_around(markup: &str, at: usize) -> Option<std::ops::Range<usize>> {
    let line_start = markup[..at].rfind('\n').map_or(0, |end| end + 1);
    let (before, after) = (&markup[line_start..at], markup[at..].lines().next()?);
    if let Some((attribute, value)) = before.rsplit_once("=\"").filter(|(_, value)| !value.contains('"')) {
        let is_bound = attribute.rsplit(' ').next()?.starts_with([':', '@', 'v']) && !attribute.ends_with("value")
            || attribute.ends_with(":value");
        return is_bound.then(|| Some(at - value.len()..at + after.find('"')?))?;
    }
    let open = before
        .rfind('{')
        .filter(|open| !before[*open..].contains('}') && !before[open + 1..].starts_with(['#', ':', '@']))?;
    Some(line_start + open + 1..at + after.find('}')?)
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
