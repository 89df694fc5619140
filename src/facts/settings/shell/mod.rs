//! The commands of a shell script, and whether the failure of each fails the script.

mod lex;
mod parse;

use lex::Token;
use parse::Parser;

use super::Force;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// `set -e`
    pub stops_on_error: bool,
    pub pipefail: bool,
}

impl Mode {
    pub const STOPPING: Self = Self { stops_on_error: true, pipefail: false };
}

#[derive(Clone, Debug)]
pub struct Command {
    pub words: Vec<String>,
    /// Counted from 0.
    pub line: usize,
    pub force: Force,
    pub is_redirected: bool,
    /// Its failure leads to a second attempt.
    pub is_retried: bool,
}

pub fn words(text: &str) -> Vec<String> {
    let word = |(token, _)| if let Token::Word(word) = token { Some(word) } else { None };
    lex::tokens(text).into_iter().filter_map(word).collect()
}

pub fn commands(script: &str, mode: Mode) -> Vec<Command> {
    let mut tokens = lex::tokens(script);
    tokens.reverse();
    let reads = |(token, _): &(Token, usize)| matches!(token, Token::Word(word) if word.contains("PIPESTATUS"));
    let last_pipe_status = tokens.iter().position(reads).unwrap_or(usize::MAX);
    let mut parser = Parser { tokens, mode, depth: 0, last_pipe_status };
    let mut commands = Vec::new();
    while !parser.tokens.is_empty() {
        commands.extend(parser.list());
        parser.tokens.pop();
    }
    commands
}

impl Command {
    fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    fn exits_clean(&self) -> bool {
        self.program() == "exit" && self.words.get(1).is_some_and(|status| status == "0")
    }

    /// Whether, as the handler of a failure, it passes the failure on or records it.
    fn reports_failure(&self) -> bool {
        let ends = matches!(self.program(), "exit" | "return") && self.words.get(1).is_none_or(|status| status != "0");
        let records = self.words.len() == 1 && self.program().contains('=');
        ends || records || matches!(self.program(), "false" | "die" | "fail" | "travis_terminate" | "abort" | "error")
    }

    fn is_condition(&self) -> bool {
        matches!(self.program(), "[" | "[[" | "test" | "command" | "which" | "type")
    }

    fn reads_status(&self) -> bool {
        self.words.iter().any(|word| word.contains("$?") || word.contains("PIPESTATUS"))
    }
}
