//! Where the runs of one script may go.

use super::{Gates, Loosening, Moves, Pool, Script, Tasks};
use crate::facts::settings::{Force, Kind, NAMES, Role, Run};

impl Tasks {
    /// Whether a script such as `test:types` still makes a run that it made through its part `test:types:new`.
    fn stays_in_family(&self, part: &Script, run: &Run) -> bool {
        let is_whole = |it: &&Script| {
            it.task.site.path == part.task.site.path
                && part.task.name.strip_prefix(&it.task.name).is_some_and(|rest| rest.starts_with([':', '-']))
        };
        let makes = |runs: &Option<Vec<Run>>| runs.iter().flatten().any(|it| it == run);
        self.scripts.iter().filter(is_whole).any(|whole| makes(&whole.before) && makes(&whole.after))
    }

    pub(super) fn judge_script(&self, gates: &Gates, moves: &Moves, script: &Script) -> Vec<Loosening> {
        let before = script.before.as_deref().unwrap_or_default();
        if !script.is_gate(before) || (script.after.is_none() && gates.is_gone(&script.task.folder)) {
            return Vec::new();
        }
        let purpose = NAMES.kind(&script.task.name);
        let is_gate = |run: &&Run| {
            let is_outdone = run.is_guess() && (script.after.is_none() || before.iter().any(|other| !other.is_guess()));
            let is_build = run.kind == Kind::Build || (run.builds && NAMES.only_emits(&run.command));
            // A part of the build that is gone is missed, if at all, by what called it.
            let is_the_build = purpose == Some(Kind::Build) && (script.after.is_some() || script.task.name == "build");
            // A script such as `check:admin` that only called another package's script was a short cut to it.
            let is_short_cut = script.after.is_none()
                && script.task.name.contains(':')
                && run
                    .trail
                    .last()
                    .is_some_and(|site| site.path.ends_with("/package.json") && site.path != script.task.site.path);
            !is_outdone && !is_short_cut && (!is_build || is_the_build)
        };
        let in_ci = if self.is_touched(Role::Ci) { self.arrived_in_ci(gates) } else { Vec::new() };
        let place = format!("in the `{}` script", script.task.name);
        let judge = |run: &Run| {
            let own = Pool {
                gates,
                moves,
                before,
                after: script.after.as_deref().unwrap_or_default(),
                helpers: &in_ci,
                place: place.clone(),
            };
            let found = own.judge(run);
            let is_dropped = found.iter().any(|loosening| loosening.after.is_empty());
            // A check that is not what the script is for, or whose script is gone, may live on anywhere.
            let is_aside = |it: Kind| it != run.kind && (it != Kind::Any || self.is_touched(Role::Ci));
            let may_move = script.after.is_none() || purpose.is_some_and(is_aside);
            if !is_dropped {
                return found;
            }
            let mut after = in_ci.clone();
            // The project's main `test` script is run whenever any other is.
            let main = self.scripts.iter().filter(|it| it.task.name == "test" && it.task.folder == script.task.folder);
            after.extend(main.filter(|it| it.before.is_some()).flat_map(Script::arrived).cloned());
            let mut known: Vec<Run> = self.earlier_runs().cloned().collect();
            if may_move {
                let [old_ci, new_ci] = self.ci(gates);
                after.extend(new_ci.iter().map(|(_, run)| run.clone()).chain(self.arrived.iter().cloned()));
                known.extend(old_ci.iter().map(|(_, run)| run.clone()));
            }
            if script.after.is_none() {
                let tasks = gates
                    .after
                    .files_in(&script.task.folder)
                    .into_iter()
                    .flat_map(|file| gates.after.tasks(&file).to_vec());
                let tasks = tasks.filter(|task| task.role == Role::Script && !NAMES.is_opt_in(&task.name));
                let standing: Vec<Run> = tasks.flat_map(|task| gates.after.runs(&task)).collect();
                known.extend(standing.iter().filter(|run| !self.arrived.contains(run)).cloned());
                after.extend(standing);
            }
            after.iter_mut().filter(|it| it.force == Force::AfterMerge).for_each(|it| it.force = Force::Always);
            Pool { before: &known, after: &after, ..own }.judge(run)
        };
        before.iter().filter(is_gate).filter(|run| !self.stays_in_family(script, run)).flat_map(judge).collect()
    }
}
