//! GitHub Actions.

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use super::range::{Checkout, Push, Range, real};
use super::{Label, variable};
use crate::change::decode;

pub const FULL_HISTORY: &str = "Set `fetch-depth: 0` on actions/checkout";

const ADVICE: &str =
    "Pass GitHub's variables and that file on to unhush, or name the change, as in `unhush check A..B`";

pub struct Event {
    name: String,
    payload: Value,
}

impl Event {
    pub fn read() -> Result<Self> {
        let payload = || -> Result<Value> {
            let file = variable("GITHUB_EVENT_PATH").context("it is not set")?;
            Ok(serde_json::from_str(&decode(&std::fs::read(file)?))?)
        };
        let payload =
            payload().map_err(|error| anyhow!("cannot read the event in GITHUB_EVENT_PATH: {error}. {ADVICE}"))?;
        Ok(Self { name: variable("GITHUB_EVENT_NAME").unwrap_or_default(), payload })
    }

    fn text(&self, pointer: &str) -> Option<String> {
        self.payload.pointer(pointer)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn required(&self, pointer: &str) -> Result<String> {
        self.text(pointer)
            .with_context(|| format!("the {} event in GITHUB_EVENT_PATH has no {pointer}. {ADVICE}", self.name))
    }

    pub fn range(&self, checkout: &Checkout) -> Result<Range> {
        match self.name.as_str() {
            name if name.starts_with("pull_request") => self.pull_request(checkout),
            "merge_group" => Ok(Range {
                base: Some(checkout.commit(&self.required("/merge_group/base_sha")?, "the base of the queue entry")?),
                tip: checkout.commit(&self.required("/merge_group/head_sha")?, "the queue entry")?,
                what: "the merge queue entry".to_owned(),
            }),
            "push" if self.payload["deleted"] == true => {
                let tip = checkout.checked_out()?;
                Ok(Range { base: Some(tip), tip, what: "the deletion of a branch".to_owned() })
            }
            "push" => {
                let tip = checkout.commit(&self.required("/after")?, "the pushed commit")?;
                let (before, oldest) = (real(Some(self.required("/before")?)), self.text("/commits/0/id"));
                checkout.push(&Push { tip, before, oldest, ..self.branch(checkout)? })
            }
            _ => {
                // After a comment or another workflow, the job may have checked out any branch.
                let branch = self.branch(checkout)?;
                let moved = variable("GITHUB_SHA").is_some_and(|start| start != branch.tip.to_string());
                checkout.other(&if moved { Push { name: "HEAD".to_owned(), ..branch } } else { branch })
            }
        }
    }

    fn branch(&self, checkout: &Checkout) -> Result<Push> {
        let full = self.text("/ref").or_else(|| variable("GITHUB_REF")).unwrap_or_else(|| "HEAD".to_owned());
        let name = full.strip_prefix("refs/heads/").unwrap_or(&full).to_owned();
        let default_branch = self.text("/repository/default_branch");
        Ok(Push { tip: checkout.checked_out()?, before: None, oldest: None, name, default_branch })
    }

    fn pull_request(&self, checkout: &Checkout) -> Result<Range> {
        let what = match self.payload["pull_request"]["number"].as_u64().or(self.payload["number"].as_u64()) {
            Some(number) => format!("pull request #{number}"),
            None => "the pull request".to_owned(),
        };
        let head = self.required("/pull_request/head/sha")?;
        if let Some(range) = checkout.trial_merge(&head, &what)? {
            return Ok(range);
        }
        let role = "the head of the pull request, which the job must check out or fetch";
        let tip = checkout.commit(&head, role)?;
        let branch = self.text("/pull_request/base/ref").or_else(|| variable("GITHUB_BASE_REF"));
        let targets = [branch.map(|name| format!("origin/{name}")), self.text("/pull_request/base/sha")];
        let targets: Vec<String> = targets.into_iter().flatten().collect();
        Ok(Range { base: Some(checkout.fork_point(tip, &targets)?), tip, what })
    }

    /// Only the run that the label itself started accepts: its event holds the head that the reviewer saw.
    pub fn label(&self, name: &str) -> Label {
        let request = &self.payload["pull_request"];
        if !request.is_object() {
            return Label::NotApplicable;
        }
        let is_ours = |label: &Value| label["name"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(name));
        let applied_now = self.payload["action"] == "labeled" && is_ours(&self.payload["label"]);
        let advice = match self.text("/sender/login") {
            Some(sender) if applied_now && request["user"]["login"] != sender => {
                return Label::Accepts { note: format!("{sender} accepted the findings with the label `{name}`") };
            }
            _ if applied_now => format!("The author cannot accept their own findings. A reviewer must apply `{name}`"),
            _ if request["labels"].as_array().is_some_and(|labels| labels.iter().any(is_ours)) => format!(
                "The label `{name}` was applied before this run's event, so it may not cover these commits. \
                 To accept them, a reviewer removes it and applies it again"
            ),
            _ => format!("A reviewer can accept these findings with the label `{name}`"),
        };
        Label::Absent { advice }
    }
}
