//! Lists, chains, pipelines and compound commands, read for what they do with a failure.

use super::lex::Token;
use super::{Command, Force, Mode};

/// Groups that nest deeper than this are read as flat.
const MAX_DEPTH: usize = 32;
/// A fallback is taken for a second attempt at no more than this many commands before it.
const MAX_RETRIED: usize = 32;

fn weaken(commands: &mut [Command], force: Force) {
    commands.iter_mut().for_each(|command| command.force = command.force.min(force));
}

pub(super) struct Parser {
    /// In reverse order.
    pub tokens: Vec<(Token, usize)>,
    pub mode: Mode,
    pub depth: usize,
    /// Where among the tokens `PIPESTATUS` is last read.
    pub last_pipe_status: usize,
}

impl Parser {
    fn peek(&self) -> Option<&Token> {
        self.tokens.last().map(|(token, _)| token)
    }

    fn keyword(&self) -> &str {
        if let Some(Token::Word(word)) = self.peek() { word } else { "" }
    }

    fn eat(&mut self, token: &Token) -> bool {
        self.tokens.pop_if(|(next, _)| next == token).is_some()
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.keyword() == word && self.tokens.pop().is_some()
    }

    fn skip_ends(&mut self) {
        while self.eat(&Token::End) {}
    }

    /// Statements up to whatever closes the group.
    pub fn list(&mut self) -> Vec<Command> {
        let mut statements: Vec<(Vec<Command>, bool)> = Vec::new();
        let mut reach = Force::Always;
        loop {
            self.skip_ends();
            let closes = matches!(self.keyword(), "then" | "elif" | "else" | "fi" | "done" | "}" | "esac");
            if closes || matches!(self.peek(), None | Some(Token::Close)) {
                break;
            }
            let mut statement = self.chain();
            let in_background = self.eat(&Token::Background);
            let leaves = statement.iter().filter(|command| command.exits_clean()).map(|command| command.force).max();
            weaken(&mut statement, reach);
            reach = reach.min(match leaves {
                Some(Force::Always) if statement.len() == 1 || statement[0].program() == "echo" => Force::Disabled,
                Some(Force::Conditional) => Force::Conditional,
                _ => Force::Always,
            });
            statements.push((statement, self.mode.stops_on_error && !in_background));
            if in_background {
                statements.push((Vec::new(), true));
            }
        }
        let passes_on = |command: &Command| command.reports_failure() && !command.program().contains('=');
        // What the statements after this one do.
        let (mut waits, mut reads_status, mut fails) = (false, false, false);
        for (from_end, (statement, stops)) in statements.iter_mut().rev().enumerate() {
            let is_collected = waits || (reads_status && fails);
            if from_end > 0 && !*stops && !is_collected && !statement.iter().any(passes_on) {
                let results = statement.iter_mut().filter(|command| !command.exits_clean());
                results.for_each(|command| command.force = command.force.min(Force::MayFail));
            }
            waits |= statement.iter().any(|it| it.program() == "wait");
            reads_status |= statement.iter().any(Command::reads_status);
            fails |= statement.iter().any(passes_on);
        }
        statements.into_iter().flat_map(|(commands, _)| commands).collect()
    }

    /// Pipelines joined by `&&` and `||`.
    fn chain(&mut self) -> Vec<Command> {
        let (mut commands, mut unheard) = (self.pipeline(), 0);
        loop {
            let is_fallback = self.eat(&Token::Or);
            if !is_fallback && !self.eat(&Token::And) {
                weaken(&mut commands[..unheard], Force::MayFail);
                return commands;
            }
            self.skip_ends();
            let mut next = self.pipeline();
            let decides = commands.last().map(|last| (last.program(), last.is_condition()));
            match (decides, is_fallback) {
                (Some(("true" | ":" | "echo", _)), true) | (Some(("false" | "exit", _)), false) => {
                    weaken(&mut next, Force::Disabled);
                }
                (Some((_, true)), _) => weaken(&mut next, Force::Conditional),
                _ => {}
            }
            if is_fallback {
                let is_repeated = |command: &Command| {
                    let start = &command.words[..command.words.len().min(2)];
                    next.iter().any(|again| again.words.starts_with(start) && again.program() != "echo")
                };
                let is_handled = next.iter().any(Command::reports_failure);
                let near = commands.len().saturating_sub(MAX_RETRIED);
                unheard = if is_handled { unheard } else { near };
                for command in &mut commands[near..] {
                    command.is_retried |= is_repeated(command);
                    let is_same = next.iter().any(|again| again.words == command.words);
                    if !is_handled && !is_same {
                        command.force = command.force.min(Force::MayFail);
                    }
                }
                let is_retried = commands[near..].iter().any(|command| command.is_retried);
                next.iter_mut().for_each(|again| again.is_retried |= is_retried);
            }
            commands.extend(next);
        }
    }

    fn pipeline(&mut self) -> Vec<Command> {
        let is_negated = self.eat_word("!");
        let (mut commands, mut unheard) = (self.command(), 0);
        while self.eat(&Token::Pipe) {
            self.skip_ends();
            let next = self.command();
            // A reporter such as `tap-spec` fails for the command before it; these never do.
            let drops_status = |it: &Command| {
                matches!(
                    it.program(),
                    "tee" | "cat" | "head" | "tail" | "true" | "grep" | "sed" | "awk" | "sort" | "wc" | ":"
                )
            };
            let is_read_later = self.tokens.len() > self.last_pipe_status;
            if !self.mode.pipefail && !is_read_later && next.iter().any(drops_status) {
                unheard = commands.len();
            }
            commands.extend(next);
        }
        let unheard = if is_negated { commands.len() } else { unheard };
        weaken(&mut commands[..unheard], Force::MayFail);
        commands
    }

    fn command(&mut self) -> Vec<Command> {
        self.depth += 1;
        let commands = match self.keyword() {
            _ if self.depth > MAX_DEPTH => self.simple(),
            "if" => self.conditional(),
            "for" | "while" | "until" | "case" | "{" => self.block(),
            _ if self.peek() == Some(&Token::Open) => self.block(),
            _ => self.simple(),
        };
        while self.eat(&Token::Redirect) {}
        self.depth -= 1;
        commands
    }

    fn conditional(&mut self) -> Vec<Command> {
        self.tokens.pop();
        let is_negated = self.eat_word("!");
        let mut test = self.list();
        let mut branches = Vec::new();
        while ["then", "elif", "else"].iter().any(|word| self.eat_word(word)) {
            branches.push(self.list());
        }
        self.eat_word("fi");
        let is_reported = branches.iter().skip(usize::from(!is_negated)).flatten().any(Command::reports_failure);
        if !is_reported {
            weaken(&mut test, Force::MayFail);
        }
        let is_never = !is_negated && test.iter().all(|command| command.program() == "false");
        let does_work =
            |branch: &Vec<Command>| branch.iter().any(|it| !matches!(it.program(), "echo" | "exit" | "true" | ":"));
        if branches.len() == 1 || !branches.iter().all(does_work) {
            branches.iter_mut().for_each(|branch| weaken(branch, Force::Conditional));
        }
        if let Some(first) = branches.first_mut().filter(|_| is_never) {
            weaken(first, Force::Disabled);
        }
        test.into_iter().chain(branches.into_iter().flatten()).collect()
    }

    /// A group, a loop or a `case`: everything inside counts as run.
    fn block(&mut self) -> Vec<Command> {
        let opener = self.keyword().to_owned();
        self.tokens.pop();
        let mut commands = Vec::new();
        if matches!(opener.as_str(), "for" | "while" | "until") {
            while !self.eat_word("do") && self.tokens.pop().is_some() {}
        }
        commands.extend(self.list());
        while opener == "case" && self.eat(&Token::Close) {
            commands.extend(self.list().into_iter().map(|command| Command { force: Force::Always, ..command }));
        }
        self.tokens.pop();
        // `for attempt in 1 2 3; do check && break; done`
        if commands.iter().any(|command| command.program() == "break") {
            commands.iter_mut().for_each(|command| command.is_retried = true);
        }
        // A `cd` in a subshell ends with it.
        if let Some(cd) = commands.iter().position(|command| command.program() == "cd").filter(|_| opener.is_empty()) {
            commands[cd].words[0] = "pushd".to_owned();
            commands.push(Command { words: vec!["popd".to_owned()], ..commands[cd].clone() });
        }
        commands
    }

    fn simple(&mut self) -> Vec<Command> {
        let line = self.tokens.last().map_or(0, |(_, line)| *line);
        let mut command =
            Command { words: Vec::new(), line, force: Force::Always, is_redirected: false, is_retried: false };
        while let Some((token, _)) = self.tokens.pop_if(|(it, _)| matches!(it, Token::Word(_) | Token::Redirect)) {
            match token {
                Token::Word(word) => command.words.push(word),
                _ => command.is_redirected = true,
            }
        }
        if command.words.is_empty() {
            self.tokens.pop();
            return Vec::new();
        }
        // The body of a function is read where it stands.
        if self.eat(&Token::Open) {
            while !self.eat(&Token::Close) && self.tokens.pop().is_some() {}
            return if self.keyword() == "{" { self.command() } else { Vec::new() };
        }
        if command.program() == "set" {
            for option in &command.words[1..] {
                if option == "pipefail" {
                    self.mode.pipefail = !command.words[1].starts_with('+');
                } else if option == "errexit" || (option.starts_with(['-', '+']) && option.contains('e')) {
                    self.mode.stops_on_error = !command.words[1].starts_with('+');
                }
            }
        }
        vec![command]
    }
}
