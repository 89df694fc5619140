//! What is remembered of one conversation in one worktree.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Host;
use crate::change::baseline::Anchor;
use crate::finding::{Finding, Unchecked};
use crate::verify::CheckRun;

/// Milliseconds since 1970.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub conversation: String,
    pub last_call: Option<LastCall>,
    /// `None` where only the stop event is wired up. Everything uncommitted is judged then.
    pub turn_began: Option<i64>,
    /// While this holds there may be unjudged work, so the baseline must not move.
    pub is_working: bool,
    pub baseline: Option<Saved>,
    /// The working tree as the agent left it, if some of its work is still open.
    pub left: Option<Saved>,
    /// By who was sent back.
    pub streaks: BTreeMap<String, Streak>,
    /// The ids of findings that the agent has said out loud, where no baseline can move past them.
    pub handed_over: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastCall {
    pub host: Host,
    pub event: String,
    pub at: i64,
}

/// A stored baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    pub anchor: Anchor,
    /// The name of the file that holds its files, which is also that file's checksum.
    pub snapshot: Option<String>,
}

/// Blocks in a row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Streak {
    pub blocks: u32,
    /// How many of the last ones were for this same `work`.
    pub blocks_unchanged: u32,
    pub work: u64,
    /// The ids of the findings that have failed a stop.
    pub shown: BTreeSet<String>,
    /// The last block, to answer a second call for the same stop.
    pub last: Option<Answered>,
    /// What still failed, once unhush has let go.
    pub let_go: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answered {
    pub host: Host,
    pub stop_identity: Option<u64>,
    pub at: i64,
    pub was_repeated: bool,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    Blocked,
    HandedOver,
    LetGo,
    /// unhush could not judge.
    Error,
}

/// One judged stop, with its evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ruling {
    pub at: i64,
    pub host: Host,
    pub conversation: String,
    pub actor: String,
    pub outcome: Outcome,
    pub checks: Vec<CheckRun>,
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// The agent's own words on each finding that it handed over, by id.
    pub reasons: BTreeMap<String, String>,
    pub notes: Vec<String>,
}
