//! Lines between two marker comments in a YAML file of the user's, which can be taken out again without a trace.

use anyhow::{Result, anyhow, bail};
use saphyr::{LoadableYamlNode, Yaml};

use super::Outcome;
use crate::change::decode;

const BEGIN: &str = "# unhush: begin (`unhush init --remove` takes these lines out)";
const END: &str = "# unhush: end";

/// The file's last document, which in GitLab follows an optional header. `None` for an empty file.
pub fn parse(text: &str) -> Result<Option<Yaml<'static>>> {
    let documents = Yaml::load_from_str(&decode(text.as_bytes()));
    Ok(documents.map_err(|error| anyhow!("it is not valid YAML ({error}). Correct it and run again"))?.pop())
}

/// Whether a line that is not a comment runs unhush, or names it as a hook or an action.
pub fn runs_unhush(text: &str) -> bool {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.into_iter().any(|line| ["unhush check", "id: unhush", "/unhush@"].iter().any(|sign| line.contains(sign)))
}

/// `text` with `lines` between markers at the offset `at`, which is the start of a line or the end of the file.
pub fn insert(text: &str, at: usize, indent: &str, lines: &str) -> Result<String> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let all = std::iter::once(BEGIN).chain(lines.lines()).chain([END]);
    let block = all.map(|line| format!("{indent}{line}")).collect::<Vec<_>>().join(line_end);
    let (head, tail) = text.split_at(at);
    let edited = match head.trim_start_matches('\u{feff}') {
        open if !open.is_empty() && !open.ends_with('\n') => format!("{head}{line_end}{block}"),
        _ => format!("{head}{block}{line_end}{tail}"),
    };
    let documents = |text: &str| Yaml::load_from_str(&decode(text.as_bytes())).ok().map(|all| all.len().max(1));
    if documents(&edited) != documents(text) {
        bail!("its layout takes no added lines. Write it in block style, or add these by hand:\n{lines}");
    }
    Ok(edited)
}

pub fn remove(text: Option<&str>) -> Result<Outcome> {
    let Some(text) = text else { return Ok(Outcome { text: None, next_steps: vec![] }) };
    let Some(begin) = text.find(BEGIN) else {
        let by_hand = runs_unhush(text).then(|| "unhush was added to this file by hand, so take it out by hand".into());
        return Ok(Outcome { text: Some(text.to_owned()), next_steps: by_hand.into_iter().collect() });
    };
    let Some((_, last_line_rest)) = text[begin..].split_once(END) else {
        bail!("the line `{END}` is missing. Take the unhush lines out by hand");
    };
    let head = text[..begin].trim_end_matches(' ');
    let rest = match last_line_rest.split_once('\n') {
        Some((_, tail)) => format!("{head}{tail}"),
        None => head.strip_suffix("\r\n").or(head.strip_suffix('\n')).unwrap_or(head).to_owned(),
    };
    Ok(Outcome { text: (!rest.is_empty()).then_some(rest), next_steps: vec![] })
}
