//! What a host sent, in one form. Names are not tied to a host, since some hosts run each other's hooks.

use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Host;
use crate::change::decode;

/// How a prompt starts when no person typed it.
const MADE_BY_HOST: [&str; 6] = [
    "<task-notification",
    "<teammate-message",
    "<subagent_notification",
    "<hook_prompt",
    "Stop hook feedback",
    "unhush:",
];
/// Subagents that cannot edit, so they could not fix what they were sent back for.
const READ_ONLY_AGENTS: [&str; 5] = ["Explore", "Plan", "claude-code-guide", "explorer", "unhush-reviewer"];
const EDIT_TOOLS: [&str; 10] = [
    "edit",
    "multiedit",
    "write",
    "notebookedit",
    "delete",
    "create",
    "replace",
    "write_file",
    "apply_patch",
    "str_replace_editor",
];
const PATH_KEYS: [&str; 5] = ["file_path", "notebook_path", "path", "filePath", "target_file"];
const PATCH_HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
/// How much of a transcript's end is searched for the final message.
const TRANSCRIPT_TAIL_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Start(Source),
    Prompt {
        by_user: bool,
    },
    BeforeEdit,
    AfterEdit,
    Stop(Actor),
    /// The turn ended with no chance to send the agent back.
    Interrupted,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    New,
    /// It goes on from an earlier conversation, perhaps under another id.
    Resumed,
    /// In the middle of a turn.
    Compacted,
}

/// Who says that the work is done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    Main,
    Subagent(String),
    Task(String),
}

impl Actor {
    pub fn is_main(&self) -> bool {
        *self == Self::Main
    }

    pub fn name(&self) -> String {
        match self {
            Self::Main => "agent".to_owned(),
            Self::Subagent(id) => format!("subagent {id}"),
            Self::Task(id) => format!("task {id}"),
        }
    }
}

pub struct Call {
    pub host: Host,
    pub event: Event,
    /// As the host spells it.
    pub event_name: String,
    /// Empty where the host named none.
    pub conversation: String,
    /// When this process started, in milliseconds.
    pub received: i64,
    payload: Value,
}

impl Call {
    pub fn read(host: Host, event_name: Option<&str>, read_input: impl FnOnce() -> Result<Vec<u8>>) -> Result<Self> {
        let received = super::record::now();
        let input = read_input()?;
        let payload = match decode(&input).trim() {
            "" => json!({}),
            text => Value::Object(serde_json::from_str(text).context("the input from the host is not a JSON object")?),
        };
        let mut call = Self {
            host,
            event: Event::Other,
            event_name: String::new(),
            conversation: String::new(),
            received,
            payload,
        };
        call.conversation = call.text(&["conversation_id", "session_id", "sessionId"]).unwrap_or_default().to_owned();
        let named = event_name.or(call.text(&["hook_event_name"]));
        if named.is_none() && call.text(&["toolName", "prompt", "source"]).is_some() {
            bail!("the input does not name its event. Add `--event NAME` to the hook's command");
        }
        call.event_name = named.unwrap_or("Stop").to_owned();
        call.event = match call.classify() {
            Some(event) => event,
            None if event_name.is_some() => bail!("there is no event `{}`. Run `unhush init` again", call.event_name),
            None => Event::Other,
        };
        Ok(call)
    }

    fn classify(&self) -> Option<Event> {
        let id = |keys| self.text(keys).unwrap_or_default().to_owned();
        let when = |applies: bool, event| if applies { event } else { Event::Other };
        Some(match self.event_name.to_ascii_lowercase().as_str() {
            "sessionstart" => Event::Start(match self.text(&["source"]) {
                Some("resume" | "fork") => Source::Resumed,
                Some("compact") => Source::Compacted,
                _ => Source::New,
            }),
            "userpromptsubmit" | "userpromptsubmitted" | "beforesubmitprompt" | "beforeagent" => {
                let prompt = self.text(&["prompt"]).unwrap_or_default().trim_start();
                let is_hosts = MADE_BY_HOST.iter().any(|start| prompt.starts_with(start));
                Event::Prompt { by_user: !is_hosts && self.text(&["agent_id"]).is_none() }
            }
            "pretooluse" | "beforetool" => when(self.is_edit(), Event::BeforeEdit),
            "posttooluse" | "aftertool" | "afterfileedit" => when(self.is_edit(), Event::AfterEdit),
            "stop" if matches!(self.text(&["status"]), Some("aborted" | "error")) => Event::Interrupted,
            "interrupt" | "stopfailure" => Event::Interrupted,
            "stop" | "afteragent" | "agentstop" => Event::Stop(Actor::Main),
            "subagentstop" => when(
                !self.text(&["agent_type"]).is_some_and(|kind| READ_ONLY_AGENTS.contains(&kind)),
                Event::Stop(Actor::Subagent(id(&["agent_id"]))),
            ),
            "taskcompleted" => Event::Stop(Actor::Task(id(&["task_id"]))),
            _ => return None,
        })
    }

    /// Where the agent works. Cursor may name several folders.
    pub fn folders(&self) -> Vec<PathBuf> {
        let roots = self.payload["workspace_roots"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let folders: Vec<PathBuf> = self.text(&["cwd"]).into_iter().chain(roots).map(PathBuf::from).collect();
        if folders.is_empty() { vec![PathBuf::from(".")] } else { folders }
    }

    /// The files that the tool writes, as it names them.
    pub fn edited_files(&self) -> Vec<PathBuf> {
        let input = self.tool_input();
        let named = PATH_KEYS.iter().filter_map(|key| input[key].as_str().or(self.payload[key].as_str()));
        let mut files: Vec<PathBuf> = named.map(PathBuf::from).collect();
        if files.is_empty() {
            let fields = input.as_object().into_iter().flat_map(|fields| fields.values());
            let lines = fields.chain([&input]).filter_map(Value::as_str).flat_map(str::lines);
            let patched = lines.filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
            files.extend(patched.map(|file| PathBuf::from(file.trim())));
        }
        files
    }

    /// Whether a subagent goes on working after this stop. A shell in the background, such as a server, is none.
    pub fn leaves_agents_running(&self) -> bool {
        let is_shell =
            |task: &Value| matches!(task["type"].as_str(), Some("shell" | "bash" | "local_bash" | "monitor"));
        self.payload["background_tasks"].as_array().is_some_and(|tasks| !tasks.iter().all(is_shell))
    }

    /// What the agent last said. Cursor and Copilot leave it in the transcript.
    pub fn final_message(&self) -> String {
        let sent = self.text(&["last_assistant_message", "prompt_response"]).map(str::to_owned);
        sent.or_else(|| self.last_in_transcript()).unwrap_or_default()
    }

    /// Names this stop, if the payload holds anything by which the next stop would differ from it.
    pub fn stop_identity(&self) -> Option<u64> {
        let transcript_length = self.transcript().and_then(|file| file.metadata().ok()).map(|file| file.len());
        let is_first_of_turn =
            self.payload["stop_hook_active"] == false && self.text(&["prompt_id", "turn_id"]).is_some();
        let is_counted = ["timestamp", "loop_count"].iter().any(|key| self.payload.get(key).is_some());
        (transcript_length.is_some() || is_first_of_turn || is_counted)
            .then(|| xxh3_64_with_seed(self.payload.to_string().as_bytes(), transcript_length.unwrap_or(0)))
    }

    fn is_edit(&self) -> bool {
        let tool = self.text(&["tool_name", "toolName"]).map(str::to_ascii_lowercase);
        tool.is_none_or(|tool| EDIT_TOOLS.contains(&tool.as_str())) && self.tool_input()["command"] != "view"
    }

    fn tool_input(&self) -> Value {
        let input = self.payload.get("tool_input").unwrap_or(&self.payload["toolArgs"]);
        input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| input.clone())
    }

    fn transcript(&self) -> Option<PathBuf> {
        self.text(&["transcript_path", "transcriptPath"]).map(PathBuf::from).filter(|file| file.is_file())
    }

    fn last_in_transcript(&self) -> Option<String> {
        let mut file = std::fs::File::open(self.transcript()?).ok()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL_BYTES))).ok()?;
        let mut tail = Vec::new();
        file.read_to_end(&mut tail).ok()?;
        decode(&tail).lines().rev().find_map(|line| {
            let entry: Value = serde_json::from_str(line).ok()?;
            let content = match entry["role"].as_str().or(entry["type"].as_str())? {
                "assistant" => &entry["message"]["content"],
                "assistant.message" => &entry["data"]["content"],
                _ => return None,
            };
            let parts = content.as_array().into_iter().flatten().map(|part| &part["text"]).chain([content]);
            Some(parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n"))
        })
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.payload[key].as_str().filter(|text| !text.is_empty()))
    }
}
