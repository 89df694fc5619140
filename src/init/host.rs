//! Where each agent keeps its hooks, and what it calls the events.

use std::path::Path;

#[derive(Debug, PartialEq, Eq)]
pub struct Host {
    /// As in `unhush hook NAME`.
    pub name: &'static str,
    /// The file that `init` writes.
    pub settings: &'static str,
    /// The other files, and folders of files, that it loads a project's hooks from.
    pub other_settings: &'static [&'static str],
    /// Paths that show that a project uses it.
    signs: &'static [&'static str],
    pub layout: Layout,
    /// What it is known to read beyond strict JSON.
    pub tolerates: &'static [Extension],
    pub events: &'static [(&'static str, Moment)],
    /// Matches the names of the tools that edit files.
    pub edit_tools: &'static str,
    /// What the user must still do.
    pub next_step: &'static str,
}

/// How a settings file lists the handlers of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// In groups that share a matcher, with timeouts in this many units a second.
    Grouped {
        units_per_second: u64,
    },
    Cursor,
    Copilot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    ByteOrderMark,
    Comments,
    TrailingCommas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// A session or a turn begins.
    Start,
    BeforeEdit,
    AfterEdit,
    Stop,
}

pub const CLAUDE: Host = Host {
    name: "claude",
    settings: ".claude/settings.json",
    other_settings: &[".claude/settings.local.json"],
    signs: &[".claude", "CLAUDE.md", "CLAUDE.local.md"],
    layout: Layout::Grouped { units_per_second: 1 },
    tolerates: &[Extension::ByteOrderMark],
    events: &[
        ("SessionStart", Moment::Start),
        ("UserPromptSubmit", Moment::Start),
        ("PreToolUse", Moment::BeforeEdit),
        ("PostToolUse", Moment::AfterEdit),
        ("Stop", Moment::Stop),
        ("SubagentStop", Moment::Stop),
        ("TaskCompleted", Moment::Stop),
    ],
    edit_tools: "Edit|MultiEdit|Write|NotebookEdit",
    next_step: "Start Claude Code at the repository root. In a subfolder it ignores .claude/settings.json",
};

pub const CODEX: Host = Host {
    name: "codex",
    settings: ".codex/hooks.json",
    other_settings: &[".codex/config.toml"],
    signs: &[".codex"],
    layout: Layout::Grouped { units_per_second: 1 },
    tolerates: &[],
    events: &[
        ("SessionStart", Moment::Start),
        ("UserPromptSubmit", Moment::Start),
        ("PreToolUse", Moment::BeforeEdit),
        ("PostToolUse", Moment::AfterEdit),
        ("Stop", Moment::Stop),
    ],
    edit_tools: "apply_patch|Edit|Write",
    next_step: "In Codex, trust this project and approve the hooks under /hooks. It silently skips unapproved hooks",
};

pub const GEMINI: Host = Host {
    name: "gemini",
    settings: ".gemini/settings.json",
    other_settings: &[],
    signs: &[".gemini", "GEMINI.md"],
    layout: Layout::Grouped { units_per_second: 1000 },
    tolerates: &[Extension::Comments],
    events: &[
        ("SessionStart", Moment::Start),
        ("BeforeAgent", Moment::Start),
        ("BeforeTool", Moment::BeforeEdit),
        ("AfterTool", Moment::AfterEdit),
        ("AfterAgent", Moment::Stop),
    ],
    edit_tools: "^(write_file|replace)$",
    next_step: "Start Gemini CLI at the repository root, and trust the folder. In a subfolder it ignores the hooks",
};

pub const CURSOR: Host = Host {
    name: "cursor",
    settings: ".cursor/hooks.json",
    other_settings: &[],
    signs: &[".cursor", ".cursorrules"],
    layout: Layout::Cursor,
    tolerates: &[],
    events: &[
        ("sessionStart", Moment::Start),
        ("beforeSubmitPrompt", Moment::Start),
        ("preToolUse", Moment::BeforeEdit),
        ("postToolUse", Moment::AfterEdit),
        ("stop", Moment::Stop),
    ],
    edit_tools: "Write|Delete",
    next_step: "Open the repository root in Cursor, and trust the workspace",
};

pub const COPILOT: Host = Host {
    name: "copilot",
    settings: ".github/hooks/unhush.json",
    other_settings: &[".github/hooks", ".github/copilot"],
    signs: &[".github/copilot-instructions.md", ".github/copilot", ".github/hooks", ".github/instructions"],
    layout: Layout::Copilot,
    tolerates: &[],
    events: &[
        ("sessionStart", Moment::Start),
        ("userPromptSubmitted", Moment::Start),
        ("preToolUse", Moment::BeforeEdit),
        ("postToolUse", Moment::AfterEdit),
        ("agentStop", Moment::Stop),
    ],
    edit_tools: "create|edit|str_replace_editor|apply_patch",
    next_step: "Trust the folder in Copilot CLI. The cloud agent needs the hooks on the default branch, \
                and unhush installed by its setup steps",
};

pub const ALL: [&Host; 5] = [&CLAUDE, &CODEX, &GEMINI, &CURSOR, &COPILOT];

/// The hosts that a project shows signs of.
pub fn in_use(root: &Path) -> Vec<&'static Host> {
    let has = |path: &&str| root.join(path).symlink_metadata().is_ok();
    let hosts: Vec<_> = ALL.into_iter().filter(|host| host.signs.iter().any(has)).collect();
    // Many hosts read AGENTS.md, but Codex leaves no other sign.
    if hosts.is_empty() && has(&"AGENTS.md") { vec![&CODEX] } else { hosts }
}

impl Host {
    /// The arguments of unhush for one event.
    pub fn arguments(&self, event: &str) -> String {
        match self.layout {
            // Its payloads do not name the event.
            Layout::Copilot => format!("hook {} --event {event}", self.name),
            _ => format!("hook {}", self.name),
        }
    }

    /// Whether the status of a shell that cannot find unhush would block the agent.
    pub fn blocks_on_failure(&self, moment: Moment) -> bool {
        *self == GEMINI || (*self == COPILOT && moment == Moment::BeforeEdit)
    }

    /// The event at which the main agent stops.
    pub fn stop_event(&self) -> &'static str {
        self.events.iter().find(|(_, moment)| *moment == Moment::Stop).map_or("", |(event, _)| event)
    }
}
