//! Scripts that are run through a package manager or a workspace tool.

use super::launch::{inner_command, is_idle, is_tool, program};
use super::names::NAMES;
use super::runs::{Call, Follower, Word};
use crate::change::path;

const FOLDER_FLAGS: [&str; 5] = ["-C", "--prefix", "--dir", "--cwd", "--directory"];
const PACKAGE_FLAGS: [&str; 8] =
    ["--filter", "-F", "--workspace", "--scope", "--ignore", "--exclude", "--projects", "workspace"];
const EVERY_PACKAGE: [&str; 6] = ["-r", "--recursive", "--workspaces", "-ws", "workspaces", "foreach"];

impl Follower<'_> {
    pub fn package_script(&mut self, written: &str, arguments: &[Word], call: &Call) -> bool {
        let inside = path::join(&call.folder, "_");
        let name = written.split(' ').next().unwrap_or(written);
        let is_package = |folder: &&str| {
            ["package.json", "deno.json"].iter().any(|it| self.reader.state.file(&path::join(folder, it)).is_some())
        };
        // pnpm runs all the scripts that a `/regex/` matches.
        let regex = name.strip_prefix('/').and_then(|it| regex::Regex::new(it.strip_suffix('/')?).ok());
        let mut found = path::ancestors(&inside)
            .find(is_package)
            .map(|folder| self.find_tasks("npm", if regex.is_some() { "*" } else { name }, folder))
            .unwrap_or_default();
        found.retain(|task| regex.as_ref().is_none_or(|regex| regex.is_match(&task.name)));
        found.iter().for_each(|task| self.task_with_hooks(task, arguments, call));
        !found.is_empty()
    }

    pub fn package_manager(&mut self, words: &[Word], mut call: Call) {
        let manager = program(&words[0].0);
        let (mut packages, mut is_spread, mut is_script) = (Vec::new(), false, manager == "nr");
        let mut rest = &words[1..];
        while let Some(((word, site), after)) = rest.split_first() {
            let (flag, joined) =
                word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
            let is_package_flag = PACKAGE_FLAGS.contains(&flag) || (flag == "-w" && manager == "npm");
            let takes_value = is_package_flag || FOLDER_FLAGS.contains(&flag);
            let value =
                joined.or(after.first().filter(|_| takes_value).map(|(value, _)| value.as_str())).unwrap_or_default();
            match flag {
                "exec" | "dlx" | "x" => return self.command(&after[inner_command(after).unwrap_or(0)..], call),
                "run" | "run-script" | "task" if !is_script => is_script = true,
                _ if is_package_flag => packages.push((format!("--filter={value}"), site.clone())),
                _ if takes_value => call.folder = path::join(&call.folder, value),
                _ if EVERY_PACKAGE.contains(&flag) => is_spread = true,
                _ if flag.starts_with('-') => {}
                _ => break,
            }
            rest = after.get(usize::from(takes_value && joined.is_none())..).unwrap_or_default();
        }
        let Some(((name, _), given)) = rest.split_first() else { return };
        let name = if name == "t" { "test" } else { name };
        let is_builtin =
            matches!(name, "ci" | "install" | "i" | "add" | "audit" | "publish" | "pack" | "dedupe" | "check");
        if !is_script
            && ((manager == "npm" && name != "test") || (is_builtin && (name != "check" || manager == "yarn")))
        {
            return;
        }
        // npm keeps the flags before `--` for itself.
        let dashes = given.iter().position(|(word, _)| word == "--");
        let own = &given[..if manager == "npm" { dashes.unwrap_or(given.len()) } else { 0 }];
        is_spread |= own
            .iter()
            .any(|(word, _)| EVERY_PACKAGE.contains(&word.as_str()) || word.starts_with("--workspace") || word == "-w");
        if let Some(at) = own.iter().position(|(word, _)| word == "--prefix") {
            call.folder = path::join(&call.folder, own.get(at + 1).map_or("", |(folder, _)| folder));
        }
        let is_plain = own.iter().all(|(word, _)| !word.starts_with('-'));
        let passed: Vec<Word> =
            given[if is_plain { 0 } else { own.len() }..].iter().filter(|(word, _)| word != "--").cloned().collect();
        let is_here = !is_spread && packages.is_empty();
        let is_optional = words.iter().any(|(word, _)| word == "--if-present");
        if is_here && (self.package_script(name, &passed, &call) || is_optional) {
            return;
        }
        if inner_command(&rest[..1]).is_some()
            || is_tool(rest)
            || is_idle(rest) && name != "test"
            || name.contains(['/', '.'])
        {
            return self.command(rest, call);
        }
        packages.extend_from_slice(given);
        self.elsewhere(name, &packages, &call);
    }

    pub fn workspace_runner(&mut self, words: &[Word], call: &Call) {
        let is_name =
            |index: &usize| !words[*index].0.starts_with('-') && !PACKAGE_FLAGS.contains(&words[index - 1].0.as_str());
        let flags = &words[words.iter().position(|(word, _)| word.starts_with('-')).unwrap_or(words.len())..];
        let named = (1..words.len()).filter(is_name).map(|index| words[index].0.as_str());
        let listed = words.iter().filter_map(|(word, _)| word.strip_prefix("--target")?.split_once('='));
        let names = named.chain(listed.map(|(_, names)| names)).flat_map(|names| names.split(','));
        for name in names.filter(|name| NAMES.kind(name).is_some()) {
            let flags: Vec<Word> = flags.iter().filter(|(word, _)| word != "-t" && word != name).cloned().collect();
            self.elsewhere(name, &flags, call);
        }
    }
}
