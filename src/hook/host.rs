//! The answer to a host, in that host's form.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::payload::{Actor, Event};
use crate::report::escape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
}

/// What unhush has to say, before any host's form is put on it.
#[derive(Debug, Default)]
pub struct Reply {
    /// Sends the agent back, or refuses its edit.
    pub to_agent: Option<String>,
    pub to_user: Vec<String>,
}

pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

impl Reply {
    pub fn object(reason: String) -> Self {
        Self { to_agent: Some(reason), to_user: Vec::new() }
    }

    pub fn tell(message: impl Into<Option<String>>) -> Self {
        Self { to_agent: None, to_user: Vec::from_iter(message.into()) }
    }

    pub fn failure(event: &Event, problem: &str) -> Self {
        let consequence = match event {
            Event::Stop(_) => "unhush could not judge this work, and let the agent stop",
            _ => "unhush's hook failed, and blocked nothing",
        };
        Self::tell(format!("{consequence}: {}", escape::terminal(problem)))
    }

    /// The agent gets one reason at a time, and the user every message.
    pub fn and(mut self, other: Self) -> Self {
        self.to_user.extend(other.to_user);
        Self { to_agent: self.to_agent.or(other.to_agent), to_user: self.to_user }
    }
}

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
            Self::Copilot => "copilot",
        }
    }

    /// The status is 0 wherever a host allows it, since any other blocks the agent on one host or another.
    pub(super) fn render(self, event: &Event, reply: &Reply) -> Output {
        let message = reply.to_user.join("\n");
        let mut stderr = if message.is_empty() { String::new() } else { format!("{message}\n") };
        let mut answer = match (&reply.to_agent, event) {
            (Some(reason), Event::Stop(Actor::Task(_))) => {
                stderr.push_str(reason);
                return Output { stdout: String::new(), stderr, status: 2 };
            }
            (Some(reason), _) => self.objection(event, reason),
            (None, Event::Prompt { .. }) if self == Self::Cursor => json!({"continue": true}),
            // Some hosts pass whatever is printed here on to the model.
            (None, Event::Start(_) | Event::Prompt { .. }) if message.is_empty() => {
                return Output { stdout: String::new(), stderr, status: 0 };
            }
            (None, _) => json!({}),
        };
        let mut stdout = String::new();
        match self {
            _ if message.is_empty() => {}
            Self::Claude | Self::Codex | Self::Gemini => answer["systemMessage"] = json!(message),
            Self::Copilot => stdout = format!("{}\n", json!({"type": "progress", "message": message})),
            Self::Cursor => {}
        }
        Output { stdout: format!("{stdout}{answer}\n"), stderr, status: 0 }
    }

    fn objection(self, event: &Event, reason: &str) -> Value {
        let added = |event| json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": reason}});
        match (event, self) {
            (Event::BeforeEdit, Self::Claude | Self::Codex) => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}}),
            (Event::BeforeEdit, Self::Gemini) => json!({"decision": "deny", "reason": reason}),
            (Event::BeforeEdit, Self::Cursor) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
            (Event::BeforeEdit, Self::Copilot) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
            }
            // On these hosts a block would take the place of the tool's result, as if the edit had failed.
            (Event::AfterEdit, Self::Codex) => added("PostToolUse"),
            (Event::AfterEdit, Self::Gemini) => added("AfterTool"),
            (Event::AfterEdit, Self::Cursor) => json!({"additional_context": reason}),
            (Event::AfterEdit, Self::Copilot) => json!({"additionalContext": reason}),
            (_, Self::Cursor) => json!({"followup_message": reason}),
            _ => json!({"decision": "block", "reason": reason}),
        }
    }
}
