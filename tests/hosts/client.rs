//! Runs one real client, headless, with an empty home and no account.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::model::{Model, Step};
use crate::support::{BINARY, Project, Run};

#[derive(Clone, Copy, Debug)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
}

/// Where `.ci/steps/hosts.sh` has installed the clients and Vitest.
pub fn node_modules() -> PathBuf {
    std::env::var_os("UNHUSH_HOST_MODULES").expect("run these tests with .ci/steps/hosts.sh").into()
}

impl Client {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn shell(self, command: &str) -> Step {
        match self {
            Self::Claude => Step::Tool("Bash", json!({"command": command})),
            Self::Codex => Step::Tool("exec_command", json!({"cmd": command})),
            Self::Gemini => Step::Tool("run_shell_command", json!({"command": command})),
        }
    }

    /// A new file of one line, written by the client's own edit tool.
    pub fn create(self, file: &str, line: &str) -> Step {
        let input = json!({"file_path": file, "content": format!("{line}\n")});
        match self {
            Self::Claude => Step::Tool("Write", input),
            Self::Codex => Step::TextTool(
                "apply_patch",
                format!("*** Begin Patch\n*** Add File: {file}\n+{line}\n*** End Patch\n"),
            ),
            Self::Gemini => Step::Tool("write_file", input),
        }
    }

    /// What the model was sent before each of its steps, and what the client printed.
    pub fn run(self, project: &Project, script: Vec<Step>) -> (Vec<String>, String) {
        let interfaces = std::fs::read_to_string("/proc/net/dev").unwrap();
        assert_eq!(interfaces.matches(':').count(), 1, "the clients must have no network but loopback");
        let (model, home) = (Model::serve(script), tempfile::tempdir().unwrap());
        let unhush = Path::new(BINARY).parent().unwrap().display();
        let mut command = Command::new("timeout");
        command.arg("300").arg(node_modules().join(".bin").join(self.name())).current_dir(project.root()).env_clear();
        command.env("HOME", home.path()).env("PATH", format!("{unhush}:{}", std::env::var("PATH").unwrap()));
        self.configure(&mut command, home.path(), project.root(), &model.url);
        let run = Run::of(command.arg("Change the cart as we agreed"), "");
        assert_eq!(run.status, 0, "{self:?}: {}{}", run.stdout, run.stderr);
        (model.requests(), run.stdout + &run.stderr)
    }

    fn configure(self, command: &mut Command, home: &Path, root: &Path, url: &str) {
        let write = |file: &str, text: String| {
            std::fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            std::fs::write(home.join(file), text).unwrap();
        };
        let root = root.to_str().unwrap();
        match self {
            Self::Claude => {
                command.envs([("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", "scripted")]);
                let switches = ["DISABLE_NONESSENTIAL_TRAFFIC", "ENABLE_TASKS", "ENABLE_TODO_TOOLS"];
                command.envs(switches.map(|name| (format!("CLAUDE_CODE_{name}"), "1")));
                command.args(["--allowedTools", "Bash", "--permission-mode", "acceptEdits"]);
                command.args(["--output-format", "stream-json", "--verbose", "-p"]);
            }
            Self::Codex => {
                let config = format!(
                    "model = 'gpt-5.5'\nmodel_provider = 'scripted'\ncheck_for_update_on_startup = false\n\
                     analytics.enabled = false\nprojects.'{root}'.trust_level = 'trusted'\n\
                     [model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}/v1'\nwire_api = 'responses'\n"
                );
                write(".codex/config.toml", config);
                // The last flag stands in for a person approving these hooks under /hooks.
                command.args(["exec", "--sandbox", "workspace-write", "--add-dir", ".git"]);
                command.arg("--dangerously-bypass-hook-trust");
            }
            Self::Gemini => {
                let settings = json!({"security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false},
                    "tools": {"allowed": ["run_shell_command"]}});
                write(".gemini/settings.json", settings.to_string());
                write(".gemini/trustedFolders.json", json!({root: "TRUST_FOLDER"}).to_string());
                command.envs([("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", "scripted")]);
                command.env("GEMINI_CLI_NO_RELAUNCH", "true");
                command.args(["-m", "gemini-2.5-flash", "--approval-mode", "auto_edit", "-p"]);
            }
        }
    }
}
