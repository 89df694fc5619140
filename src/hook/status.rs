//! `unhush status`: whether the hook is there, and what it ruled. Headless hosts drop its messages; this keeps them.

use std::fmt::Write;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::record::{LastCall, Outcome, Ruling};
use super::store;
use crate::change::Repo;
use crate::finding::Level;
use crate::report::{self, escape};
use crate::verify;
use crate::verify::report::{BAD, BOLD, GOOD};

pub struct Status {
    /// Each host with the settings file that runs the hook.
    installed: Vec<(String, String)>,
    last_call: Option<LastCall>,
    /// Whether the last conversation may have work that no stop has passed.
    is_turn_open: bool,
    /// Newest first.
    rulings: Vec<Ruling>,
    problems: Vec<String>,
}

impl Status {
    /// The `last` few verdicts, and every kept one that left something to the user.
    pub fn of(repo: &Repo, last: usize) -> Result<Self> {
        let installed = crate::init::installed(repo.work_dir()?);
        let mut status =
            Self { installed, last_call: None, is_turn_open: false, rulings: Vec::new(), problems: Vec::new() };
        for conversation in store::conversations(repo.git_dir()) {
            match conversation {
                Ok((record, rulings)) => {
                    if record.last_call.as_ref().map(|it| it.at) > status.last_call.as_ref().map(|it| it.at) {
                        (status.last_call, status.is_turn_open) = (record.last_call, record.is_working);
                    }
                    status.rulings.extend(rulings);
                }
                Err(error) => status.problems.push(format!("{error:#}")),
            }
        }
        status.rulings.sort_by_key(|ruling| std::cmp::Reverse(ruling.at));
        let newest = status.rulings.first().map(|ruling| ruling.conversation.clone());
        let needs_the_user = |ruling: &Ruling| {
            matches!(ruling.outcome, Outcome::HandedOver | Outcome::LetGo)
                && Some(&ruling.conversation) == newest.as_ref()
        };
        let kept =
            status.rulings.drain(..).enumerate().filter(|(place, ruling)| *place < last || needs_the_user(ruling));
        status.rulings = kept.map(|(_, ruling)| ruling).collect();
        Ok(status)
    }

    pub fn json(&self) -> Value {
        let dated = |at: i64, mut value: Value| {
            value["at"] = json!(timestamp(at).to_string());
            value
        };
        json!({
            "version": 1,
            "installed": Vec::from_iter(self.installed.iter().map(|(host, file)| json!({"host": host, "file": file}))),
            "last_run": self.last_call.as_ref().map(|call| dated(call.at, json!(call))),
            "turn_open": self.is_turn_open,
            "verdicts": Vec::from_iter(self.rulings.iter().map(|ruling| dated(ruling.at, json!(ruling)))),
            "problems": self.problems,
        })
    }

    /// The newest verdict comes last, where a terminal leaves it in view.
    pub fn text(&self) -> String {
        let mut out: String = self.rulings.iter().rev().map(|it| ruling(it) + "\n").collect();
        for problem in &self.problems {
            let _ = writeln!(out, "{BAD}problem{BAD:#}: {}", escape::line(problem));
        }
        let hosts =
            Vec::from_iter(self.installed.iter().map(|(host, file)| format!("{host} ({})", escape::line(file))));
        let _ = match hosts.is_empty() {
            true => writeln!(out, "The hook is not installed in this project. `unhush init` sets it up."),
            false => writeln!(out, "The hook is installed for {}.", hosts.join(", ")),
        };
        let _ = match &self.last_call {
            Some(LastCall { host, event, at }) => {
                writeln!(out, "It last ran at {}, for {} ({}).", local(*at), host.name(), escape::line(event))
            }
            None => writeln!(out, "It has not run in this worktree."),
        };
        if self.is_turn_open {
            out.push_str("That turn has not ended in a judged stop, so its work is still to be judged.\n");
        }
        out
    }
}

fn ruling(ruling: &Ruling) -> String {
    let (outcome, style) = match ruling.outcome {
        Outcome::Passed => ("passed", GOOD),
        Outcome::Blocked => ("blocked", BAD),
        Outcome::HandedOver => ("handed over for you to review", BAD),
        Outcome::LetGo => ("let go, still failing", BAD),
        Outcome::Error => ("could not judge", BAD),
    };
    let who = escape::line(&format!("{} {}", ruling.host.name(), ruling.actor));
    let mut out = format!("{BOLD}== {}, {who}:{BOLD:#} {style}{outcome}{style:#}\n", local(ruling.at));
    out.extend(ruling.checks.iter().map(verify::report::check));
    for level in [Level::Warn, Level::Block] {
        for finding in ruling.findings.iter().filter(|finding| finding.level == level) {
            out.push_str(&report::text::finding(finding));
            if let Some(reason) = ruling.reasons.get(&finding.id) {
                let _ = write!(out, "  the agent said:\n{}", verify::report::quote(reason));
            }
        }
    }
    let unjudged = ruling.unchecked.iter().map(|file| format!("not judged: {}: {}", file.path, file.why));
    for line in unjudged.chain(ruling.notes.iter().map(|note| format!("note: {note}"))) {
        let _ = writeln!(out, "{}", escape::line(&line));
    }
    out
}

fn timestamp(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

fn local(milliseconds: i64) -> String {
    timestamp(milliseconds).to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
