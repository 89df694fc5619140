//! `unhush check` in CI and in pre-commit, patches, and acceptance.

mod accept;
mod github;
mod gitlab;
mod patch;
mod pre_commit;
mod setup;
mod workflows;

use serde_json::Value;

use crate::support::{BINARY, Project, Run};

pub const PASSING: &str =
    "import { total } from './cart';\n\ntest('adds up', () => {\n  expect(total([1, 2])).toBe(3);\n});\n";
pub const SOURCE: &str =
    "export function total(prices) {\n  return prices.reduce((sum, price) => sum + price, 0);\n}\n";
const ZEROS: &str = "0000000000000000000000000000000000000000";
/// With every path protected, the findings name exactly the files that were judged.
const LIST_FILES: &[&str] = &["check", "--format", "json", "--protect", "**"];

/// A project with one passing test.
pub fn cart() -> Project {
    Project::new(&[("cart.js", SOURCE), ("cart.test.js", PASSING)])
}

pub fn skipped() -> String {
    PASSING.replace("test(", "test.skip(")
}

impl Project {
    fn add(&self, path: &str) -> String {
        self.write(path, format!("{path}\n"));
        self.commit(path)
    }

    /// A clone as a CI service makes it: one commit, detached. Depth 0 brings all branches and all history.
    fn ci_checkout(&self, commit: &str, depth: usize) -> Project {
        let clone = Project::empty();
        self.git(&["update-ref", "refs/ci/run", commit]);
        clone.git(&["remote", "add", "origin", self.root().to_str().unwrap()]);
        match depth {
            0 => clone.git(&["fetch", "-q", "origin", "refs/ci/run", "+refs/heads/*:refs/remotes/origin/*"]),
            _ => clone.git(&["fetch", "-q", &format!("--depth={depth}"), "origin", "refs/ci/run"]),
        };
        clone.git(&["checkout", "-q", "--detach", commit]);
        clone
    }

    /// The merge that a service makes to try `head` on `target`. No branch moves.
    fn trial_merge(&self, target: &str, head: &str) -> String {
        self.git(&["checkout", "-q", "--detach", target]);
        self.git(&["merge", "-q", "--no-ff", "-m", "trial", head]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// The variables of a GitHub Actions step.
    fn github_event(&self, name: &str, payload: &Value) -> Vec<(&'static str, String)> {
        let file = self.root().join(".git/event.json");
        std::fs::write(&file, payload.to_string()).unwrap();
        let path = file.to_str().unwrap().to_owned();
        vec![("GITHUB_ACTIONS", "true".into()), ("GITHUB_EVENT_NAME", name.into()), ("GITHUB_EVENT_PATH", path)]
    }

    fn on_github(&self, name: &str, payload: &Value, arguments: &[&str]) -> Run {
        Run::of(self.command(BINARY).envs(self.github_event(name, payload)).args(arguments), "")
    }
}

/// A branch `topic` with two commits, and a `main` that has moved on since.
struct Fork {
    origin: Project,
    start: String,
    first: String,
    head: String,
    main: String,
}

const TOPIC_FILES: [&str; 2] = ["topic-1.txt", "topic-2.txt"];

impl Fork {
    fn new() -> Self {
        let origin = cart();
        let start = origin.add("start.txt");
        origin.git(&["checkout", "-q", "-b", "topic"]);
        let (first, head) = (origin.add(TOPIC_FILES[0]), origin.add(TOPIC_FILES[1]));
        origin.git(&["checkout", "-q", "main"]);
        let main = origin.add("other-people.txt");
        Self { origin, start, first, head, main }
    }
}

fn judged_files(run: &Run) -> Vec<String> {
    run.findings().iter().filter_map(|line| line.strip_prefix("block out-of-scope ")).map(str::to_owned).collect()
}

#[track_caller]
fn assert_refused(run: &Run, cause: &str) {
    assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{}", run.stderr);
    assert!(run.stderr.contains(cause), "{}", run.stderr);
}

/// The PATH with the binary under test in front.
fn path_with(folders: &[&std::path::Path]) -> std::ffi::OsString {
    let ours = folders.iter().copied().chain(std::path::Path::new(BINARY).parent()).map(|it| it.to_owned());
    std::env::join_paths(ours.chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()))).unwrap()
}
