//! Tests that stand in documentation.

use std::ops::Range;
use std::sync::Arc;

use super::walker::{Run, Walker};
use super::{Excuse, Test};
use crate::facts::claim::{Claim, Relation};
use crate::facts::pack::{Examples, Names};
use crate::facts::syntax::{Document, Kind, Node};
use crate::facts::term::Term;
use crate::facts::{Site, literal, words};

impl Walker<'_> {
    pub fn examples(&mut self, is_touched: &dyn Fn(&Site) -> bool) {
        let root = self.document.root();
        match &self.tables.examples {
            Some(Examples::Session { prompt, skip }) => {
                let strings =
                    root.descendants().filter(|node| node.kind() == Kind::Text && node.text().contains(prompt));
                let docstrings =
                    strings.filter(|node| node.parent().is_some_and(|holder| holder.kind() == Kind::Block));
                docstrings.for_each(|node| self.session(node, prompt, skip));
            }
            Some(Examples::Fenced { comments, running, skipping }) => {
                for block in fenced_blocks(self.document, comments) {
                    if is_touched(&self.document.site(block[0].start..block[block.len() - 1].end)) {
                        self.fenced(&block, running, skipping);
                    }
                }
            }
            Some(Examples::Output { .. }) => {
                for function in root.children().filter(|node| node.kind() == Kind::Function) {
                    self.printed_output(function);
                }
            }
            None => {}
        }
    }

    fn example_run(title: &str, site: Site, digest: u64) -> Run {
        let test = Test { title: vec![format!("{title} (doctest)")], site, digest, has_body: true, ..Test::default() };
        Run { test, is_test: true, ..Run::default() }
    }

    /// Each prompt with the output below it is a check.
    fn session(&mut self, docstring: Node, prompt: &str, skip: &str) {
        let owner = docstring.ancestors().map(Node::name).find(|name| !name.is_empty()).unwrap_or("module");
        let first_line = docstring.site().first;
        let text = &docstring.text()[..literal::content(docstring.text()).0.end];
        let mut lines = (first_line..).zip(text.lines().map(str::trim)).peekable();
        self.isolated(Self::example_run(owner, docstring.site(), words::digest(text)), |walker| {
            while let Some((first, line)) = lines.next() {
                let Some((_, code)) = line.split_once(prompt) else { continue };
                let mut output: Vec<&str> = Vec::new();
                while let Some((_, line)) = lines.next_if(|(_, line)| !line.is_empty() && !line.starts_with(prompt)) {
                    output.push(line);
                }
                let site = walker.document.site(
                    walker.document.line_range(first).start
                        ..walker.document.line_range(first + output.len() as u32).end,
                );
                if code.contains(skip) {
                    let skipped = walker.skip(None, Excuse::None, &[], &site);
                    walker.run.test.marks.skips.extend(skipped);
                }
                let code = code.split_once("# doctest").map_or(code, |(code, _)| code);
                let step = Term::operation("", words::of(code).map(Term::name).collect());
                output.retain(|line| !line.starts_with("... "));
                if output.is_empty() {
                    walker.act(step, false);
                } else {
                    walker
                        .record(
                            vec![Claim::new(step, Relation::Equals, Term::string(&output.join("\n")))],
                            "",
                            docstring,
                        )
                        .site = site;
                }
            }
        });
    }

    /// Parses a block's lines as code, in their own places, and runs them as a test.
    fn fenced(&mut self, block: &[Range<usize>], running: &Names, skipping: &Names) {
        let document = self.document;
        let fence = document.text[block[0].clone()].trim().trim_start_matches('`');
        let is_skipped = words::of(fence).any(|word| skipping.has(word));
        if !is_skipped && !words::of(fence).all(|word| running.has(word)) {
            return;
        }
        let site = document.site(block[0].start..block[block.len() - 1].end);
        let lines = block[1..]
            .iter()
            .map(|line| document.text[line.clone()].trim())
            .map(|line| line.strip_prefix("# ").unwrap_or(line));
        let code: String = "\n".repeat(site.first as usize) + &lines.collect::<Vec<_>>().join("\n");
        let Ok(example) = Document::parse(&document.path, &Arc::from(code), document.grammar) else { return };
        let below =
            std::iter::successors(document.node_from(block[0].start), |node| document.node_from(node.bytes().end));
        let owner = below.map(Node::name).take(8).find(|name| !name.is_empty()).unwrap_or("module");
        let mut run = Self::example_run(owner, site, example.root().digest());
        let has_checks = example.text.contains("assert");
        if is_skipped {
            run.test.marks.skips.extend(self.skip(None, Excuse::Example, &[], &document.site(block[0].clone())));
        }
        self.isolated(run, |walker| {
            let outer = std::mem::replace(&mut walker.in_test_code, true);
            walker.scoped(None, |walker| {
                walker.block(&example.root().statements());
                let main = walker.lookup("main");
                walker.enter(&main, &[]);
            });
            if !has_checks {
                walker.implicit_check(&Term::name("the example"), example.root());
            }
            walker.in_test_code = outer;
        });
    }

    /// The comments that give an example function's output.
    fn output_comments<'d>(&self, function: Node<'d>) -> Option<&'d [Range<usize>]> {
        let Some(Examples::Output { comments: starts, .. }) = &self.tables.examples else { return None };
        let comments = function.document.comments_in(function.bytes());
        let is_start = |comment: &Range<usize>| {
            starts.iter().any(|start| function.document.text[comment.clone()].starts_with(start))
        };
        Some(&comments[comments.iter().rposition(is_start)?..])
    }

    /// False for an example function that is compiled and never run.
    pub fn is_run_example(&self, function: Node) -> bool {
        let is_example =
            matches!(&self.tables.examples, Some(Examples::Output { functions, .. }) if functions.has(function.name()));
        !is_example || self.output_comments(function).is_some()
    }

    fn printed_output(&mut self, function: Node) {
        let Some(comments) = self.output_comments(function) else { return };
        let Some(index) = self.finished.iter().position(|test| test.site == function.site()) else { return };
        let bytes = comments[0].start..comments[comments.len() - 1].end;
        let written = function.document.text[bytes.clone()].split_once(':').map_or("", |(_, output)| output);
        let output: Vec<&str> = written
            .lines()
            .map(|line| line.trim().trim_start_matches('/').trim())
            .filter(|line| !line.is_empty())
            .collect();
        std::mem::swap(&mut self.run.test, &mut self.finished[index]);
        let claim = Claim::new(
            Term::operation("output", vec![Term::name(&self.run.test.digest.to_string())]),
            Relation::Equals,
            Term::string(&output.join("\n")),
        );
        self.record(vec![claim], "", function).site = function.document.site(bytes);
        std::mem::swap(&mut self.run.test, &mut self.finished[index]);
    }
}

/// The lines of each fenced block in documentation comments: the opening fence, then the code.
fn fenced_blocks(document: &Document, starts: &Names) -> Vec<Vec<Range<usize>>> {
    let (mut blocks, mut is_open): (Vec<Vec<Range<usize>>>, bool) = (Vec::new(), false);
    for comment in &document.comments {
        let text = &document.text[comment.clone()];
        let Some(start) = starts.iter().find(|start| text.starts_with(start)) else { continue };
        let line = comment.start + start.len()..comment.end;
        if text[start.len()..].trim_start().starts_with("```") {
            is_open = !is_open;
            blocks.extend(is_open.then(|| vec![line]));
        } else if let Some(block) = blocks.last_mut().filter(|_| is_open) {
            block.push(line);
        }
    }
    blocks
}
