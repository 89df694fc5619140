//! One finding, with its code before and after side by side.

use std::fmt::Write;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::sentence;
use crate::finding::{Excerpt, Finding};
use crate::history::Place;
use crate::report::Status;
use crate::report::escape::{line, markup, terminal};

/// `standing` is given in a history: where the finding still stands at the tip, if it does.
pub fn render(finding: &Finding, standing: Option<Option<&Place>>) -> String {
    let text = |text: &str| markup(&line(text));
    let (status, rule, path, id) = (Status::of(finding).name(), text(&finding.rule), text(&finding.path), &finding.id);
    let was = finding.old_path.as_ref().map(|old| format!(" (was {})", text(old))).unwrap_or_default();
    let (fate, fate_label) = match standing {
        Some(Some(place)) => {
            let label = format!("still stands at {}:{}", text(&place.path), place.line);
            ("standing", format!(r#"<span class="fate standing">{label}</span>"#))
        }
        Some(None) => ("gone", r#"<span class="fate">since gone</span>"#.to_owned()),
        None => ("", String::new()),
    };
    let (number, message, code, help) =
        (finding.line, sentence(&finding.message), code(finding), sentence(&finding.help));
    format!(
        r#"<article class="finding panel {status}" data-rule="{rule}" data-level="{status}" data-path="{path}{was}" data-fate="{fate}">
<div class="head"><span class="badge">{status}</span><b>{rule}</b><span class="place muted">{path}:{number}{was}</span>{fate_label}</div>
<p class="message">{message}</p>
{code}<p class="help muted"><span>{help}</span><code>{id}</code></p>
</article>
"#
    )
}

fn code(finding: &Finding) -> String {
    let excerpts = [&finding.before, &finding.after];
    if excerpts.iter().all(|excerpt| excerpt.is_none()) {
        return String::new();
    }
    let texts = excerpts.map(|excerpt| excerpt.as_ref().map_or_else(String::new, |it| terminal(&it.text)));
    let lines = texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty() && *line != "…");
    let indent = lines.map(indent_of).min().unwrap_or(0);
    let texts =
        texts.map(|text| text.lines().map(|line| &line[indent_of(line).min(indent)..]).collect::<Vec<_>>().join("\n"));
    let [old, new] = [words(&texts[0]), words(&texts[1])];

    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    // Where only one side exists, marking all of it would say nothing.
    let both = excerpts.iter().all(|excerpt| excerpt.is_some());
    let before = side("before", &finding.before, &old, |index| both && diff.is_removed(index));
    let after = side("after", &finding.after, &new, |index| both && diff.is_added(index));
    format!("<div class=\"sides\">{before}{after}</div>\n")
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Runs of letters and digits, and every other character on its own.
fn words(text: &str) -> Vec<&str> {
    let mut rest = text;
    std::iter::from_fn(|| {
        let first = rest.chars().next()?;
        let run = rest.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(rest.len());
        let word;
        (word, rest) = rest.split_at(run.max(first.len_utf8()));
        Some(word)
    })
    .collect()
}

fn side(name: &str, excerpt: &Option<Excerpt>, words: &[&str], differs: impl Fn(u32) -> bool) -> String {
    let Some(excerpt) = excerpt else { return String::new() };
    let mut marked = String::new();
    for (index, word) in (0..).zip(words) {
        let _ = match markup(word) {
            word if differs(index) && word != "\n" => write!(marked, "<mark>{word}</mark>"),
            word => write!(marked, "{word}"),
        };
    }
    let marked = marked.replace("</mark><mark>", "");
    let lines = (excerpt.line..).zip(marked.lines());
    let lines: String = lines.map(|(number, code)| format!(r#"<code data-line="{number}">{code}</code>"#)).collect();
    format!(r#"<figure class="{name}"><figcaption>{name}</figcaption><pre>{lines}</pre></figure>"#)
}
