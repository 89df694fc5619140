//! The project's own rules, as markers.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use regex::{Regex, RegexBuilder};
use tree_sitter::{Query, QueryCursor, QueryError, StreamingIterator};

use super::{Detail, MAX_CODE_BYTES, Marker};
use crate::change::{ChangedFile, Side};
use crate::config::{Direction, FILE_NAME, Governing, ProjectRule, any_match};
use crate::facts::Site;
use crate::facts::pack::{self, GRAMMARS};
use crate::facts::syntax::{Document, parse_tree};
use crate::finding::Level;

#[derive(Default)]
pub struct ProjectRules<'c>(Vec<(&'c ProjectRule, Matcher<'c>)>);

enum Matcher<'c> {
    Regex(Regex),
    /// Compiled for each grammar when a file needs it.
    Query {
        source: &'c str,
        language: &'c str,
        compiled: Vec<OnceLock<Result<Query, QueryError>>>,
    },
}

impl<'c> ProjectRules<'c> {
    pub fn compile(governing: &'c Governing) -> Result<Self> {
        let compile = |rule: &'c ProjectRule| {
            let matcher = Matcher::new(rule).map_err(|(row, cause)| {
                let span = rule.regex.as_ref().or(rule.query.as_ref()).map_or(0..0, toml::Spanned::span);
                let (above, quoted) = (governing.text.get(..span.start).unwrap_or(""), governing.text.get(span).unwrap_or(""));
                // TOML drops a line end right after three quotes.
                let line = above.matches('\n').count() + 1 + row + usize::from(quoted.get(3..4) == Some("\n"));
                let file = governing.named.as_deref().unwrap_or(FILE_NAME);
                anyhow!("{file}: line {line}: the rule `{}` is not valid: {cause}\nCorrect it, or name another file with --config", rule.id)
            })?;
            Ok((rule, matcher))
        };
        governing.config.project_rules.iter().map(compile).collect::<Result<_>>().map(Self)
    }

    pub fn markers(&self, file: &ChangedFile, side: Side) -> Vec<Marker> {
        let Some(version) = file.version(side).filter(|version| version.path != FILE_NAME) else { return Vec::new() };
        let mut markers: Vec<Marker> = Vec::new();
        for (rule, matcher) in
            self.0.iter().filter(|(rule, _)| rule.paths.is_empty() || any_match(&rule.paths, &version.path))
        {
            let text = file.text(side);
            let mut matches = matcher.find(&version.path, text);
            matches.sort_by_key(|bytes| (bytes.start, bytes.end));
            matches.dedup();
            let (mut line, mut counted) = (1, 0);
            for bytes in matches {
                line += text[counted..bytes.start].matches('\n').count() as u32;
                counted = bytes.start;
                let last = line + text[bytes.clone()].trim_end().matches('\n').count() as u32;
                let site = Site { path: version.path.as_str().into(), first: line, last, offset: bytes.start as u32 };
                markers.push(Marker {
                    level: Some(rule.level.unwrap_or(Level::Block)),
                    detail: if rule.when == Direction::Removed { Detail::WhenRemoved } else { Detail::None },
                    ..Marker::new(&rule.id, rule.message.clone(), site, whole_lines(text, bytes))
                });
            }
        }
        markers
    }
}

/// A match with the rest of its lines, which tells it from the same words elsewhere.
fn whole_lines(text: &str, bytes: Range<usize>) -> &str {
    let before = &text[text.floor_char_boundary(bytes.start.saturating_sub(200))..bytes.start];
    let after = &text[bytes.end..text.floor_char_boundary(bytes.end + MAX_CODE_BYTES)];
    &text[bytes.start - before.rsplit('\n').next().map_or(0, str::len)
        ..bytes.end + after.find('\n').unwrap_or(after.len())]
}

impl<'c> Matcher<'c> {
    /// An error comes with its row in the pattern.
    fn new(rule: &'c ProjectRule) -> Result<Self, (usize, String)> {
        let Some(source) = &rule.query else {
            let source = rule.regex.as_ref().map_or("", |source| source.get_ref());
            return RegexBuilder::new(source)
                .multi_line(true)
                .build()
                .map(Self::Regex)
                .map_err(|error| (0, error.to_string()));
        };
        let language = rule.language.as_deref().filter(|name| *name != "typescript").unwrap_or("javascript");
        let matcher = Self::Query {
            source: source.get_ref(),
            language,
            compiled: GRAMMARS.iter().map(|_| OnceLock::new()).collect(),
        };
        let attempts = || (0..GRAMMARS.len()).filter_map(|grammar| matcher.query(grammar));
        let fault = match (attempts().find_map(|attempt| attempt.as_ref().ok()), attempts().next()) {
            (_, None) => Some((0, format!("there is no pack for the language `{language}`"))),
            (Some(query), _) if query.capture_names().is_empty() => {
                Some((0, "its query needs a capture, such as `@match`".to_owned()))
            }
            (None, Some(Err(error))) => Some((error.row, error.to_string())),
            _ => None,
        };
        fault.map_or(Ok(matcher), Err)
    }

    /// `None` for a grammar of another language.
    fn query(&self, grammar: usize) -> Option<&Result<Query, QueryError>> {
        let Self::Query { source, language, compiled } = self else { return None };
        (GRAMMARS[grammar].pack.name == *language)
            .then(|| compiled[grammar].get_or_init(|| Query::new(&(GRAMMARS[grammar].language)(), source)))
    }

    fn find(&self, path: &str, text: &str) -> Vec<Range<usize>> {
        if let Self::Regex(regex) = self {
            return regex.find_iter(text).map(|found| found.range()).filter(|bytes| !bytes.is_empty()).collect();
        }
        let Some(grammar) = pack::grammar_of(path) else { return Vec::new() };
        let Some(Ok(query)) = GRAMMARS.iter().position(|it| std::ptr::eq(it, grammar)).and_then(|at| self.query(at))
        else {
            return Vec::new();
        };
        let Ok(tree) = parse_tree(&Document::code(path, text, grammar), grammar) else { return Vec::new() };
        let wanted = query.capture_index_for_name("match").unwrap_or(0);
        let mut cursor = QueryCursor::new();
        let (mut matches, mut found) = (cursor.matches(query, tree.root_node(), text.as_bytes()), Vec::new());
        while let Some(each) = matches.next() {
            found.extend(each.nodes_for_capture_index(wanted).map(|node| node.byte_range()));
        }
        found
    }
}
