//! Reads a command's output in bounded memory: the lines worth showing, and whether any test ran.

use std::collections::VecDeque;

use super::patterns::{Meaning, PATTERNS, Pattern};

const MAX_LINE_CHARS: usize = 240;
/// Output this short is shown whole when the command fails.
const SHORT_OUTPUT: usize = 30;
const MAX_FAILING_LINES: usize = 60;
const LINES_AFTER_FAILURE: usize = 16;
const LAST_LINES: usize = 6;

/// A line and its place among those that are not blank.
type Line = (u64, String);

#[derive(Default)]
pub struct Transcript {
    count: u64,
    last: VecDeque<Line>,
    failures: Passages,
    suspects: Passages,
    tally: Tally,
}

impl Transcript {
    pub fn read(&mut self, line: &str) {
        if line.is_empty() {
            return;
        }
        self.count += 1;
        self.tally.read(line);
        if !is_noise(line) {
            self.failures.read(self.count, line, &PATTERNS.failure, self.last.back());
            self.suspects.read(self.count, line, &PATTERNS.suspect, self.last.back());
        }
        if self.last.len() == SHORT_OUTPUT {
            self.last.pop_front();
        }
        self.last.push_back((self.count, cut(line)));
    }

    /// Whether a test runner spoke, and by its own account ran nothing.
    pub fn ran_no_test(&self) -> bool {
        let tally = &self.tally;
        tally.heard_a_runner && tally.ran == 0 && tally.presumed <= tally.excepted
    }

    pub fn last_lines(&self) -> String {
        join(self.ending(LAST_LINES))
    }

    /// The lines that describe failures, and then the summary at the end.
    pub fn failing_lines(&self) -> String {
        let passages = [&self.failures, &self.suspects].into_iter().find(|passages| !passages.lines.is_empty());
        match passages {
            Some(passages) if self.count > SHORT_OUTPUT as u64 => {
                let shown = passages.lines.last().map_or(0, |(place, _)| *place);
                join(passages.lines.iter().chain(self.ending(LAST_LINES).filter(|(place, _)| *place > shown)))
            }
            _ => join(self.last.iter()),
        }
    }

    fn ending(&self, lines: usize) -> impl Iterator<Item = &Line> {
        self.last.iter().skip(self.last.len().saturating_sub(lines))
    }
}

/// Whether a line is a passing test, or a stack frame outside the project.
pub fn is_noise(line: &str) -> bool {
    PATTERNS.noise.matches(line)
}

pub fn cut(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// The lines as text, with a mark where some are left out between them.
fn join<'a>(lines: impl Iterator<Item = &'a Line>) -> String {
    let mut shown: Vec<&str> = Vec::new();
    let mut expected = None;
    for (place, text) in lines {
        if expected.is_some_and(|expected| expected != *place) {
            shown.push("…");
        }
        shown.push(text);
        expected = Some(place + 1);
    }
    shown.join("\n")
}

/// The first lines that match a pattern, each with the lines around it.
#[derive(Default)]
struct Passages {
    lines: Vec<Line>,
    wanted: usize,
}

impl Passages {
    fn read(&mut self, place: u64, line: &str, start: &Pattern, previous: Option<&Line>) {
        if self.lines.len() >= MAX_FAILING_LINES {
            return;
        }
        if start.matches(line) {
            // ESLint names the file on the line before.
            let unseen = previous.filter(|previous| self.lines.last() != Some(previous) && !is_noise(&previous.1));
            self.lines.extend(unseen.cloned());
            self.wanted = 1 + LINES_AFTER_FAILURE;
        }
        if self.wanted > 0 {
            self.wanted -= 1;
            self.lines.push((place, cut(line)));
        }
    }
}

#[derive(Default)]
struct Tally {
    heard_a_runner: bool,
    ran: u64,
    presumed: u64,
    excepted: u64,
}

impl Tally {
    fn read(&mut self, line: &str) {
        // Once a test has run, nothing later changes the answer.
        if self.ran > 0 {
            return;
        }
        let Some((meaning, pattern)) = PATTERNS.tally.iter().find(|(_, pattern)| pattern.matches(line)) else { return };
        let number = pattern.number(line).unwrap_or(1);
        match meaning {
            Meaning::Nothing => return,
            Meaning::Ran => self.ran = number,
            Meaning::Presumed => self.presumed = self.presumed.saturating_add(number),
            Meaning::Excepted => self.excepted += 1,
            Meaning::None => {}
        }
        self.heard_a_runner = true;
    }
}
