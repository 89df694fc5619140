//! A shell script as words and operators. Expansions are kept as they are written.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    Word(String),
    /// `;` or the end of a line.
    End,
    And,
    Or,
    Pipe,
    Background,
    Open,
    Close,
    /// Standard output goes to a file.
    Redirect,
}

struct Lexer<'a> {
    letters: Peekable<Chars<'a>>,
    line: usize,
    heredoc: Option<String>,
}

/// Each token with its line, counted from 0.
pub fn tokens(script: &str) -> Vec<(Token, usize)> {
    let mut lexer = Lexer { letters: script.chars().peekable(), line: 0, heredoc: None };
    let mut tokens = Vec::new();
    while let Some(letter) = lexer.letters.peek().copied() {
        let line = lexer.line;
        tokens.extend(lexer.token(letter).map(|token| (token, line)));
    }
    tokens
}

fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl Lexer<'_> {
    fn next(&mut self) -> Option<char> {
        let letter = self.letters.next();
        self.line += usize::from(letter == Some('\n'));
        letter
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.letters.next_if_eq(&wanted).is_some()
    }

    fn rest_of_line(&mut self) -> String {
        std::iter::from_fn(|| self.letters.next_if(|letter| *letter != '\n')).collect()
    }

    fn token(&mut self, letter: char) -> Option<Token> {
        if letter == '#' {
            self.rest_of_line();
            return None;
        }
        if !ends_word(letter) {
            let word = self.word()?;
            let is_descriptor = word.parse::<u8>().is_ok() && self.eat('>');
            return if is_descriptor { self.redirect().filter(|_| word == "1") } else { Some(Token::Word(word)) };
        }
        self.next();
        match letter {
            '\n' => {
                if let Some(end) = self.heredoc.take() {
                    while self.rest_of_line().trim() != end && self.next().is_some() {}
                }
                Some(Token::End)
            }
            ';' => Some(Token::End),
            '&' if self.eat('&') => Some(Token::And),
            '&' if self.eat('>') => self.redirect(),
            '&' => Some(Token::Background),
            '|' if self.eat('|') => Some(Token::Or),
            '|' => {
                self.eat('&');
                Some(Token::Pipe)
            }
            '(' => Some(Token::Open),
            ')' => Some(Token::Close),
            '>' => self.redirect(),
            '<' => {
                let is_heredoc = self.eat('<') && !self.eat('<');
                self.eat('-');
                self.heredoc = self.operand().filter(|_| is_heredoc);
                None
            }
            _ => None,
        }
    }

    fn redirect(&mut self) -> Option<Token> {
        let _ = self.eat('>') || self.eat('&');
        self.operand().map(|_| Token::Redirect)
    }

    fn operand(&mut self) -> Option<String> {
        while self.eat(' ') {}
        self.word()
    }

    fn word(&mut self) -> Option<String> {
        let mut word: Option<String> = None;
        let mut quote = None;
        while let Some(letter) = self.letters.peek().copied().filter(|it| quote.is_some() || !ends_word(*it)) {
            self.next();
            if letter == '\\' && quote != Some('\'') && self.letters.peek() == Some(&'\n') {
                self.next();
                continue;
            }
            let text = word.get_or_insert_default();
            match (letter, quote) {
                (_, Some(open)) if letter == open => quote = None,
                (_, Some('\'')) => text.push(letter),
                ('\'' | '"', None) => quote = Some(letter),
                ('\\', _) if quote.is_none() || matches!(self.letters.peek(), Some('"' | '\\')) => {
                    text.extend(self.next())
                }
                ('`', _) => {
                    text.push('`');
                    text.extend(std::iter::from_fn(|| self.next().filter(|inner| *inner != '`')));
                }
                ('$', _) if matches!(self.letters.peek(), Some('(' | '{')) => {
                    text.push('$');
                    let mut depth = 0;
                    while let Some(inner) = self.next() {
                        text.push(inner);
                        depth += i32::from(matches!(inner, '(' | '{')) - i32::from(matches!(inner, ')' | '}'));
                        if depth == 0 {
                            break;
                        }
                    }
                }
                _ => text.push(letter),
            }
        }
        word
    }
}
