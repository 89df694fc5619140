//! Which runs must still happen, and where: in the same script, anywhere in CI, in any git hook, on the same event.

mod scripts;

use std::sync::OnceLock;

use super::Gates;
use super::commands::Pool;
use super::compare::View;
use super::loosening::Loosening;
use super::moves::Moves;
use super::sheets::Edit;
use crate::change::{ChangedFile, Mode, Side};
use crate::facts::settings::{self, Force, Kind, Looser, NAMES, Role, Run, Sheet, Task};

/// A script before and after the change, each with its runs.
struct Script {
    task: Task,
    before: Option<Vec<Run>>,
    after: Option<Vec<Run>>,
}

/// The runs of one role in the whole repository, each with the name of its task.
type Runs = Vec<(String, Run)>;

/// The tasks that the change touches.
pub struct Tasks {
    scripts: Vec<Script>,
    /// The roles whose own files changed, with the files.
    touched: Vec<(Role, String)>,
    ci: OnceLock<[Runs; 2]>,
    arrived: Vec<Run>,
}

impl Script {
    fn is_gate(&self, runs: &[Run]) -> bool {
        let runs_directly = |run: &Run| run.trail.len() == 1 && run.kind != Kind::Build;
        !NAMES.is_opt_in(&self.task.name)
            && !NAMES.rewrites(&self.task.name)
            && (NAMES.kind(&self.task.name).is_some() || runs.iter().any(runs_directly))
    }

    fn arrived(&self) -> impl Iterator<Item = &Run> {
        let runs = self.after.iter().flatten().filter(|_| !NAMES.is_opt_in(&self.task.name));
        runs.filter(|run| !self.before.iter().flatten().any(|old| old == *run))
    }
}

impl Tasks {
    pub fn read(gates: &Gates, files: &[&ChangedFile]) -> Self {
        let mut tasks = Self { scripts: Vec::new(), touched: Vec::new(), ci: OnceLock::new(), arrived: Vec::new() };
        let mut added: Vec<Task> = Vec::new();
        for file in files {
            let [old, new] = [Side::Before, Side::After]
                .map(|side| file.version(side).map(|it| gates.reader(side).tasks(&it.path)).unwrap_or_default());
            let paths = || file.before.iter().chain(&file.after).map(|version| &version.path);
            let is_same = old.len() == new.len() && old.iter().zip(new.iter()).all(|(old, new)| old.does_same(new));
            let is_switch = settings::roles(file.path()).contains(&Role::AgentHook);
            if is_same && file.old_path().is_none() && !lost_run_bit(file) && !is_switch {
                continue;
            }
            let is_hook = |task: &Task| task.role != Role::Script;
            let roles =
                paths().flat_map(|path| settings::roles(path).into_iter().map(move |role| (role, path.clone())));
            tasks
                .touched
                .extend(roles.filter(|(role, _)| *role != Role::GitHook || old.iter().chain(new.iter()).any(is_hook)));
            for task in old.iter().filter(|task| task.role == Role::Script) {
                let after = new.iter().find(|it| it.name == task.name).map(|it| gates.after.runs(it));
                tasks.scripts.push(Script { task: task.clone(), before: Some(gates.before.runs(task)), after });
            }
            added.extend(
                new.iter().filter(|it| it.role == Role::Script && old.iter().all(|old| old.name != it.name)).cloned(),
            );
        }
        for task in added {
            let after = Some(gates.after.runs(&task));
            let is_same =
                |it: &&mut Script| it.after.is_none() && it.task.name == task.name && it.task.folder == task.folder;
            match tasks.scripts.iter_mut().find(is_same) {
                Some(moved) => moved.after = after,
                None => tasks.scripts.push(Script { task, before: None, after }),
            }
        }
        tasks.arrived = tasks.scripts.iter().flat_map(Script::arrived).cloned().collect();
        if tasks.is_touched(Role::Ci) {
            tasks.arrived.extend(tasks.arrived_in_ci(gates));
        }
        tasks
    }

    fn is_touched(&self, role: Role) -> bool {
        self.touched.iter().any(|(touched, _)| *touched == role)
    }

    fn ci(&self, gates: &Gates) -> &[Runs; 2] {
        self.ci.get_or_init(|| self.runs_of(gates, Role::Ci))
    }

    fn arrived_in_ci(&self, gates: &Gates) -> Vec<Run> {
        let [before, after] = self.ci(gates);
        after.iter().filter(|(_, run)| before.iter().all(|(_, old)| old != run)).map(|(_, run)| run.clone()).collect()
    }

    fn runs_of(&self, gates: &Gates, role: Role) -> [Runs; 2] {
        let runs = |side| {
            let reader = gates.reader(side);
            let mut files = reader.files_of(role);
            files.extend(self.touched.iter().filter(|(touched, _)| *touched == role).map(|(_, file)| file.clone()));
            files.sort();
            files.dedup();
            // A file that can no longer be read is reported as such, not as removed.
            files.retain(|file| role == Role::AgentHook || gates.after.fault(file).is_none());
            let mut runs = Runs::new();
            for task in files.iter().flat_map(|file| reader.tasks(file).to_vec()).filter(|task| task.role == role) {
                let is_off = side == Side::After
                    && role == Role::GitHook
                    && gates.change.file(&task.site.path).is_some_and(lost_run_bit)
                    && reader.needs_run_bit(&task.site.path);
                let name = if role == Role::AgentHook { task.name.clone() } else { String::new() };
                let limit = |run: Run| Run { force: if is_off { Force::Disabled } else { run.force }, ..run };
                runs.extend(reader.runs(&task).into_iter().map(|run| (name.clone(), limit(run))));
            }
            runs
        };
        let (before, after) = rayon::join(|| runs(Side::Before), || runs(Side::After));
        [before, after]
    }

    pub fn edits(&self) -> Vec<Edit<'_>> {
        let gates = self.scripts.iter().filter(|script| !NAMES.is_opt_in(&script.task.name));
        let mut edits: Vec<Edit> =
            gates.map(|it| (settings_in(it.before.iter().flatten()), settings_in(it.after.iter().flatten()))).collect();
        edits.extend(self.ci.get().map(|[before, after]| {
            (settings_in(before.iter().map(|it| &it.1)), settings_in(after.iter().map(|it| &it.1)))
        }));
        edits
    }

    fn earlier_runs(&self) -> impl Iterator<Item = &Run> {
        let ci = self.ci.get().into_iter().flat_map(|[before, _]| before).map(|(_, run)| run);
        self.scripts.iter().flat_map(|script| script.before.iter().flatten()).chain(ci)
    }

    /// Whether the change starts to run a tool of this kind that it did not run.
    pub fn has_new_tool(&self, kind: Kind) -> bool {
        self.arrived
            .iter()
            .any(|run| run.kind == kind && run.name.is_empty() && self.earlier_runs().all(|old| old.tool != run.tool))
    }

    pub fn has_new_run(&self, kind: Kind) -> bool {
        self.arrived.iter().any(|run| run.kind == kind)
    }

    /// New runs of this kind that pick their own files.
    pub fn new_picks(&self, kind: Kind) -> impl Iterator<Item = View> {
        let picks = move |run: &&Run| {
            run.kind == kind
                && run.force > Force::MayFail
                && run.settings.iter().any(|it| it.option.looser == Looser::Includes)
        };
        self.arrived.iter().filter(picks).map(View::from)
    }

    fn any_run_before(&self, gates: &Gates, sheet: &Sheet, wanted: impl Fn(&Run) -> bool) -> bool {
        let files = [
            gates.before.files_in(sheet.folder()),
            gates.before.files_of(Role::Ci),
            gates.before.files_of(Role::GitHook),
        ];
        let mut tasks = files.iter().flatten().flat_map(|file| gates.before.tasks(file).to_vec());
        tasks.any(|task| gates.before.runs(&task).iter().any(&wanted))
    }

    pub fn ran_before(&self, gates: &Gates, sheet: &Sheet) -> bool {
        self.any_run_before(gates, sheet, |run| run.tool == sheet.tool)
    }

    /// Whether the tool was run without being told which files to take.
    pub fn ran_on_all_before(&self, gates: &Gates, sheet: &Sheet) -> bool {
        let takes_all = |run: &Run| run.settings.iter().all(|it| it.option.looser != Looser::Includes);
        self.any_run_before(gates, sheet, |run| run.tool == sheet.tool && takes_all(run))
    }

    pub fn ran_kind_before(&self, gates: &Gates, sheet: &Sheet) -> bool {
        self.any_run_before(gates, sheet, |run| run.kind == sheet.tool.kind)
    }

    pub fn judge(&self, gates: &Gates, moves: &Moves) -> Vec<Loosening> {
        let mut changed: Vec<&Script> =
            self.scripts.iter().filter(|it| it.before.is_some() && it.before != it.after).collect();
        // A script that runs a tool itself comes before those that call it.
        changed.sort_by_key(|script| script.before.iter().flatten().map(|run| run.trail.len()).max());
        let mut found: Vec<Loosening> =
            changed.iter().flat_map(|script| self.judge_script(gates, moves, script)).collect();
        for role in [Role::Ci, Role::GitHook, Role::AgentHook] {
            if !self.is_touched(role) && changed.is_empty() {
                continue;
            }
            let [before, after] = if role == Role::Ci { self.ci(gates).clone() } else { self.runs_of(gates, role) };
            let mut names: Vec<&String> = before.iter().map(|(name, _)| name).collect();
            names.sort();
            names.dedup();
            for name in names {
                let named = |runs: &Runs| {
                    runs.iter().filter(|(own, _)| own == name).map(|(_, run)| run.clone()).collect::<Vec<_>>()
                };
                let (before, after) = (named(&before), named(&after));
                let place = match role {
                    Role::Ci => "in CI".to_owned(),
                    Role::GitHook => "in a git hook".to_owned(),
                    _ => format!("on the agent's `{}` event", name.rsplit(' ').next().unwrap_or_default()),
                };
                let ends_turn = name.ends_with("stop") || name.ends_with("afteragent");
                let is_gate = |run: &&Run| match run.kind {
                    _ if run.is_guess() => false,
                    Kind::Guard => true,
                    // A build that stands alone after a merge is there to publish.
                    Kind::Build if run.force == Force::AfterMerge => {
                        before.iter().any(|other| other.kind == Kind::Tests && other.trail[0].path == run.trail[0].path)
                    }
                    Kind::Build => run.force > Force::AfterMerge,
                    kind if run.force == Force::Rarely => kind == Kind::Tests,
                    _ => role != Role::AgentHook || ends_turn,
                };
                let pool = Pool { gates, moves, before: &before, after: &after, helpers: &[], place };
                let has_moved_to_ci = |run: &Run| {
                    role == Role::GitHook
                        && run.kind != Kind::Guard
                        && self.is_touched(Role::Ci)
                        && Pool { after: &self.arrived_in_ci(gates), place: String::new(), ..pool }
                            .judge(run)
                            .is_empty()
                };
                for run in before.iter().filter(is_gate) {
                    let lost = pool.judge(run);
                    if !lost.iter().any(|it| it.after.is_empty()) || !has_moved_to_ci(run) {
                        found.extend(lost);
                    }
                }
            }
        }
        found
    }
}

fn settings_in<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<&'a settings::Setting> {
    runs.flat_map(|run| &run.settings).collect()
}

fn lost_run_bit(file: &ChangedFile) -> bool {
    let mode = |side| file.version(side).map(|version| version.mode);
    (mode(Side::Before), mode(Side::After)) == (Some(Mode::Executable), Some(Mode::File))
}
