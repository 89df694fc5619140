//! A scratch repository, and the binary run inside it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_unhush");

pub struct Project {
    folder: TempDir,
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// A repository on the branch `main`, with no commit yet.
    pub fn empty() -> Self {
        Self::with_init_options(&[])
    }

    pub fn with_init_options(options: &[&str]) -> Self {
        let project = Self { folder: TempDir::new().unwrap() };
        project.git(&[&["init", "-q", "--template=", "-b", "main"], options].concat());
        project
    }

    /// A repository whose one commit holds these files.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project.commit("start");
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.root().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        std::fs::remove_file(self.root().join(path)).unwrap();
    }

    /// Commits everything and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let run = Run::of(self.command("git").args(arguments), "");
        assert_eq!(run.status, 0, "git {arguments:?}: {}", run.stderr);
        run.stdout.trim().to_owned()
    }

    pub fn unhush(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(arguments), "")
    }

    /// The findings of `check` with these arguments, each as `level rule path`.
    pub fn findings(&self, arguments: &[&str]) -> Vec<String> {
        self.unhush(&[&["check", "--format", "json"], arguments].concat()).findings()
    }

    /// A command at the root that sees none of the git, CI or agent settings of whoever runs the tests.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let foreign = ["GIT_", "GITHUB_", "GITLAB_", "CI", "CLAUDE", "UNHUSH_", "PRE_COMMIT", "CLICOLOR"];
        for (name, _) in std::env::vars_os() {
            if foreign.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.current_dir(self.root()).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "dev").env(format!("GIT_{role}_EMAIL"), "dev@example.com");
        }
        command
    }
}

impl Run {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command may exit without reading its input.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}{}", self.stdout, self.stderr))
    }

    /// Each finding of a JSON report as `level rule path`.
    pub fn findings(&self) -> Vec<String> {
        let line = |finding: &Value| ["level", "rule", "path"].map(|key| finding[key].as_str().unwrap()).join(" ");
        self.json()["findings"].as_array().unwrap().iter().map(line).collect()
    }
}
