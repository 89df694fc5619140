//! Runs a command of the project so that it cannot hang unhush, flood it or outlive it.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::group::Group;

/// Holds the git directory of the repository whose command is running.
pub const RUNNING_FOR: &str = "UNHUSH_RUNNING_FOR";

/// A longer line is cut.
const MAX_LINE_BYTES: usize = 64 << 10;
/// How long output may go on after the command has ended, from a process that it left behind.
const LINGER: Duration = Duration::from_millis(250);
/// How long a command that timed out has to clean up.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    /// Ended by a signal that unhush did not send.
    Killed,
    TimedOut,
}

impl Ending {
    pub fn is_missing_program(self) -> bool {
        matches!(self, Self::Exited(127 | 9009))
    }
}

/// `script` as a shell command in `folder`. `arguments` follow it as arguments, never as shell text.
pub fn shell(script: &str, arguments: &[String], folder: &Path) -> Command {
    let mut command = interpreter(script.trim_end(), arguments);
    command.current_dir(folder).env("CI", "true");
    // A git hook sets these. With them, a test that makes a repository of its own would write to the user's.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"] {
        command.env_remove(variable);
    }
    command
}

fn interpreter(script: &str, arguments: &[String]) -> Command {
    #[cfg(windows)]
    if which::which("sh").is_err() {
        use std::os::windows::process::CommandExt;
        let mut command = Command::new("cmd");
        let mut line = script.to_owned();
        for (index, argument) in arguments.iter().enumerate() {
            command.env(format!("UNHUSH_ARGUMENT_{index}"), argument);
            line.push_str(&format!(" \"%UNHUSH_ARGUMENT_{index}%\""));
        }
        command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
        return command;
    }
    let places_them = ["$1", "${1", "$@", "${@"].iter().any(|parameter| script.contains(parameter));
    let script = if arguments.is_empty() || places_them { script.to_owned() } else { format!("{script} \"$@\"") };
    let mut command = Command::new("sh");
    command.arg("-c").arg(script).arg("sh").args(arguments);
    command
}

/// Runs `command` with no input, and gives `on_line` each line of its output and errors, without colour.
pub fn run(mut command: Command, timeout: Duration, on_line: impl FnMut(&str)) -> Result<Ending> {
    let (reader, writer) = std::io::pipe().context("cannot make a pipe")?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let (group, child) = Group::spawn(command).context("cannot start a shell. Put `sh` on the PATH")?;
    let (sender, events) = mpsc::sync_channel(4);
    watch(reader, child, sender);

    let mut running = Running { events, lines: Lines { partial: Vec::new(), on_line }, status: None, closed: false };
    running.wait(timeout, |running| running.status.is_some());
    let ending = match running.status {
        Some(status) => status.code().map_or(Ending::Killed, Ending::Exited),
        None => {
            group.ask_to_end();
            running.wait(GRACE, |running| running.status.is_some());
            Ending::TimedOut
        }
    };
    running.wait(LINGER, |running| running.closed);
    drop(group);
    running.wait(LINGER, |running| running.closed);
    running.lines.finish();
    Ok(ending)
}

enum Event {
    Output(Vec<u8>),
    Closed,
    Exited(ExitStatus),
}

fn watch(mut output: impl Read + Send + 'static, mut child: Child, events: SyncSender<Event>) {
    let exits = events.clone();
    std::thread::spawn(move || child.wait().map(|status| exits.send(Event::Exited(status)).is_ok()));
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = output.read(&mut buffer) {
            if events.send(Event::Output(buffer[..length].to_vec())).is_err() {
                return;
            }
        }
        let _ = events.send(Event::Closed);
    });
}

struct Running<F> {
    events: Receiver<Event>,
    lines: Lines<F>,
    status: Option<ExitStatus>,
    closed: bool,
}

impl<F: FnMut(&str)> Running<F> {
    fn wait(&mut self, limit: Duration, done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            match limit.checked_sub(start.elapsed()).and_then(|left| self.events.recv_timeout(left).ok()) {
                Some(Event::Output(bytes)) => self.lines.push(&bytes),
                Some(Event::Closed) => self.closed = true,
                Some(Event::Exited(status)) => self.status = Some(status),
                None => return,
            }
        }
    }
}

struct Lines<F> {
    partial: Vec<u8>,
    on_line: F,
}

impl<F: FnMut(&str)> Lines<F> {
    fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let room = MAX_LINE_BYTES - self.partial.len();
            self.partial.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.finish();
            }
        }
    }

    fn finish(&mut self) {
        if self.partial.is_empty() {
            return;
        }
        // A progress bar redraws its line; the last drawing is what a terminal would show.
        let drawn = self.partial.trim_ascii_end().rsplit(|byte| *byte == b'\r').next().unwrap_or_default();
        (self.on_line)(without_colour(&String::from_utf8_lossy(drawn)).trim_end());
        self.partial.clear();
    }
}

pub fn without_colour(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{1b}') {
        return Cow::Borrowed(text);
    }
    // Stripping drops tabs too.
    Cow::Owned(text.split('\t').map(strip_ansi_escapes::strip_str).collect::<Vec<_>>().join("\t"))
}
