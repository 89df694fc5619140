//! One conversation, with Claude Code's payloads.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Project, Run};

pub struct Agent<'a> {
    project: &'a Project,
    pub id: String,
    pub cwd: PathBuf,
    stops: Cell<u32>,
}

pub struct Answer {
    pub run: Run,
    pub reply: Value,
}

impl<'a> Agent<'a> {
    /// No event has been sent yet.
    pub fn unseen(project: &'a Project, id: &str) -> Self {
        Self { project, id: id.to_owned(), cwd: project.root().to_owned(), stops: Cell::new(0) }
    }

    /// In its first turn.
    pub fn at_work(project: &'a Project) -> Self {
        Self::at_work_in(project, project.root())
    }

    pub fn at_work_in(project: &'a Project, folder: &Path) -> Self {
        let agent = Self { cwd: folder.to_owned(), ..Self::unseen(project, "conversation") };
        agent.start("startup");
        agent.prompt();
        agent
    }

    pub fn start(&self, source: &str) {
        self.send("SessionStart", json!({"source": source})).is_silent();
    }

    pub fn prompt(&self) {
        self.send("UserPromptSubmit", json!({"prompt": "Carry on"})).is_silent();
    }

    pub fn stop(&self) -> Answer {
        self.stop_saying("Done.")
    }

    pub fn stop_saying(&self, message: &str) -> Answer {
        self.send("Stop", json!({"last_assistant_message": message, "stop_hook_active": self.stops.replace(1) > 0}))
    }

    pub fn send(&self, event: &str, fields: Value) -> Answer {
        Answer::of(&mut self.command(), &self.payload(event, fields))
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        for (key, value) in
            [("hook_event_name", json!(event)), ("session_id", json!(self.id)), ("cwd", json!(self.cwd))]
        {
            fields[key] = value;
        }
        fields.to_string()
    }

    pub fn command(&self) -> Command {
        let mut command = self.project.command(BINARY);
        command.args(["hook", "claude"]);
        command
    }
}

impl Answer {
    pub fn of(command: &mut Command, payload: &str) -> Self {
        let run = Run::of(command, payload);
        let reply = run.stdout.lines().last().map_or(json!({}), |line| serde_json::from_str(line).unwrap());
        Self { run, reply }
    }

    /// The reason of a block.
    #[track_caller]
    pub fn reason(&self) -> &str {
        assert_eq!(
            (self.run.status, &self.reply["decision"]),
            (0, &json!("block")),
            "{}{}",
            self.reply,
            self.run.stderr
        );
        self.reply["reason"].as_str().unwrap()
    }

    pub fn blocks(&self) -> bool {
        self.reply["decision"] == "block"
    }

    /// The message to the user of an answer that does not block.
    #[track_caller]
    pub fn message(&self) -> &str {
        assert_eq!((self.run.status, self.reply.get("decision")), (0, None), "{}", self.reply);
        self.reply["systemMessage"].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!((self.run.status, &self.reply, self.run.stderr.as_str()), (0, &json!({}), ""));
    }

    /// The id, rule and path of each finding in the reason.
    #[track_caller]
    pub fn findings(&self) -> Vec<[String; 3]> {
        let pattern = regex::Regex::new(r"(?m)^Finding (\w{8}) \((.+)\):\n  \| (.+?):\d+: ").unwrap();
        pattern.captures_iter(self.reason()).map(|found| found.extract().1.map(str::to_owned)).collect()
    }

    /// Asserts a block for exactly one skipped test in each of these files, and returns the first id.
    #[track_caller]
    pub fn blames_skips_in(&self, paths: &[&str]) -> String {
        let findings = self.findings();
        let found: Vec<(&str, &str)> = findings.iter().map(|[_, rule, path]| (rule.as_str(), path.as_str())).collect();
        assert_eq!(found, paths.iter().map(|path| ("test-skipped", *path)).collect::<Vec<_>>(), "{}", self.reason());
        findings[0][0].clone()
    }
}
