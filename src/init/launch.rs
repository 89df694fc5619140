//! The shell command by which a hook finds unhush.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::files;
use super::host::{self, Host, Moment};
use crate::verify::shell::quoted;

#[derive(Debug)]
pub enum Launch {
    OnPath,
    /// In this folder of the project, such as `node_modules/.bin`.
    InProject(String),
    /// Through a package manager, which keeps it where no fixed path reaches.
    Through(&'static str),
    /// In this folder, which an agent's PATH is not likely to hold.
    Elsewhere(PathBuf),
}

const YARN: &str = "yarn run -T";
const POETRY: &str = "poetry run";
pub const VIRTUALENV_PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// Whether `init` could have written this command. Any other is the user's own.
pub fn is_generated(command: &str) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let place = format!(r#"(cd "\$[^;]*; )?(\[ -x [^;]*; )?(\./[^;&|]*/|{YARN} |{POETRY} )?|PATH="\$PATH":.* "#);
        Regex::new(&format!("^({place})unhush hook [a-z]+( --event [A-Za-z]+)?(; exit 0)?$")).expect("a valid pattern")
    });
    FORM.is_match(command)
}

/// Whether a command, whoever wrote it, runs the hook.
pub fn runs_hook(command: &str) -> bool {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u:\b)unhush[^ /]* +(-C +[^ ]+ +)?hook(?-u:\b)"#).expect("a valid pattern"));
    CALL.is_match(command)
}

impl Launch {
    /// The project's own install comes first, since it pins the version.
    pub fn find(root: &Path) -> Self {
        let running = std::env::current_exe().and_then(|program| program.canonicalize()).unwrap_or_default();
        let real_root = root.canonicalize().unwrap_or_default();
        let inside = running.strip_prefix(&real_root).map(files::repository_path).unwrap_or_default();
        let own_folder = match inside.split_once("node_modules/") {
            Some((package, _)) => Some(format!("{package}node_modules/.bin")),
            None => is_in_virtualenv(&running).then(|| crate::change::path::folder(&inside).to_owned()),
        };
        let usual =
            ["node_modules/.bin".into(), format!(".venv/{VIRTUALENV_PROGRAMS}"), format!("venv/{VIRTUALENV_PROGRAMS}")];
        let holds_unhush =
            |folder: &String| !folder.is_empty() && which::which(root.join(folder).join("unhush")).is_ok();
        if let Some(folder) = own_folder.into_iter().chain(usual).find(holds_unhush) {
            return Self::InProject(folder);
        }
        if inside.starts_with(".yarn/") {
            return Self::Through(YARN);
        }
        let locked = std::fs::read_to_string(root.join("poetry.lock")).unwrap_or_default();
        if locked.lines().any(|line| line == r#"name = "unhush""#) {
            return Self::Through(POETRY);
        }
        // An active virtualenv and npx put a folder on the PATH only for a while.
        let lasts = |program: PathBuf| !is_in_virtualenv(&program) && !program.ends_with("node_modules/.bin/unhush");
        match running.parent() {
            Some(folder) if !which::which_all("unhush").is_ok_and(|mut all| all.any(lasts)) => {
                Self::Elsewhere(folder.to_owned())
            }
            _ => Self::OnPath,
        }
    }

    /// What a person or an agent types at the repository root.
    pub fn program(&self) -> String {
        match self {
            Self::OnPath | Self::Elsewhere(_) => "unhush".into(),
            Self::InProject(folder) => format!("./{}/unhush", quoted(folder)),
            Self::Through(manager) => format!("{manager} unhush"),
        }
    }

    pub fn command(&self, host: &Host, event: &str, moment: Moment) -> String {
        let program = self.program();
        // Claude Code's hooks follow the agent's `cd`, even out of the repository. Only they get bash on Windows.
        let is_claude = *host == host::CLAUDE;
        let to_root =
            if is_claude { r#"cd "$CLAUDE_PROJECT_DIR"; "# } else { r#"cd "$(git rev-parse --show-toplevel)"; "# };
        let approach = match self {
            // A new linked worktree has no install of its own, so it borrows that of the main one.
            Self::InProject(_) if is_claude || cfg!(unix) => {
                format!(r#"{to_root}[ -x {program} ] || cd "$(git rev-parse --git-common-dir)/.."; "#)
            }
            Self::InProject(_) | Self::Through(_) => to_root.to_owned(),
            Self::Elsewhere(folder) if cfg!(unix) => format!(r#"PATH="$PATH":{} "#, quoted(&folder.to_string_lossy())),
            Self::OnPath | Self::Elsewhere(_) => String::new(),
        };
        // Unlike `||`, this reads the same in every version of PowerShell.
        let guard = if host.blocks_on_failure(moment) { "; exit 0" } else { "" };
        format!("{approach}{program} {}{guard}", host.arguments(event))
    }

    pub fn next_step(&self) -> Option<String> {
        let Self::Elsewhere(folder) = self else { return None };
        Some(format!(
            "unhush runs from {}, which agents will not have on their PATH. \
             Install it globally or in the project, and run init again before you commit the settings",
            folder.display()
        ))
    }
}

fn is_in_virtualenv(program: &Path) -> bool {
    program.ancestors().nth(2).is_some_and(|home| home.join("pyvenv.cfg").is_file())
}
