//! Makes a check run the scripts of the baseline, so that editing a script does not change what the check proves.
//!
//! No file is put back for this. Where a command calls a script that was edited, the call is replaced by the
//! script's earlier text.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use crate::change::{Change, Side, path};
use crate::config::{Governing, Trigger};
use crate::finding::Finding;
use crate::judge::settle;
use crate::prove::{self, prove};
use crate::verify::Verification;
use crate::verify::shell::{package_scripts, script_name};

/// Scripts that call scripts are followed this far.
const MAX_DEPTH: usize = 6;

/// A program at the start of a command, with the words that name what it runs.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xm-u)
        (?<lead> (?: ^ | [;&|(] ) [\s@]* (?: (?: \w+=[!-~]* | exec | env | cross-env | time ) \s+ )* )
        (?: (?: npm | pnpm | yarn | bun ) (?: \ + (?: -s | --silent | --if-present | run-script | run ) \b )*
                \ + (?<script> \w[\w:.-]* ) (?: \ + (?: -s | --silent ) \b )* (?: \ + -- \B )?
          | (?<make> make ) \b
          | cd \ + (?: \./ )? ['"]? (?<folder> [\w.@][\w./@-]* )
          | (?: (?<interpreter> sh | bash | zsh | node | tsx | python3? ) (?<flags> (?: \ + -[eux]+ )* ) \ + )?
                (?<file> [\w.][\w./-]* )
        )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Options with which npm, pnpm, Yarn or make runs something other than the folder's own script.
const ELSEWHERE: &str =
    "-w -ws -r -C -F -f --ws --workspace --workspaces --recursive --filter --prefix --dir --cwd --directory --file";

/// Where a command runs, and how many more scripts may be followed from it.
#[derive(Clone, Copy)]
struct Site<'a> {
    change: &'a Change,
    folder: &'a str,
    depth: usize,
    is_in_make: bool,
}

pub struct Pinned {
    pub governing: Governing,
    /// Edited scripts whose earlier text runs.
    replaced: BTreeSet<String>,
    /// Edited programs that can run only as they are now.
    unreplaced: BTreeSet<String>,
}

pub fn pin(governing: &Governing, change: &Change) -> Pinned {
    let mut pinned = Pinned { governing: governing.clone(), replaced: BTreeSet::new(), unreplaced: BTreeSet::new() };
    let mut config = governing.config.clone();
    for check in config.checks.iter_mut().filter(|check| check.on == Trigger::Stop) {
        check.run = pinned.rewrite(&check.run, Site { change, folder: "", depth: MAX_DEPTH, is_in_make: false });
    }
    // `prove` finds the test runner in the commands as they are written, so it must not see these.
    config.prove.enabled &= pinned.replaced.is_empty();
    pinned.governing.config = config;
    pinned
}

impl Pinned {
    /// Shows each check by its configured command, and adds what could not be done with the pinned ones.
    pub fn complete(&self, verification: &mut Verification, governing: &Governing, change: &Change) {
        let names = Vec::from_iter(self.replaced.iter().map(String::as_str)).join(", ");
        for (pinned, written) in self.governing.config.checks.iter().zip(&governing.config.checks) {
            for run in
                verification.checks.iter_mut().filter(|run| run.command == pinned.run && pinned.run != written.run)
            {
                run.command = format!("{}  # with {names} as before the change", written.run.trim());
            }
        }
        let unproven = self.unreplaced.iter().map(|file| {
            let message = "a check runs this program and it was edited, so the check may no longer prove what it did";
            let digest = change.after.file(file).map_or(0, |version| version.digest());
            Finding::new("gate-weakened", file, message).digest(digest)
        });
        verification.verdict.findings.extend(settle(unproven.collect(), change, governing));
        if governing.config.prove.enabled
            && !self.governing.config.prove.enabled
            && let Err(error) = prove(change, governing, &mut verification.verdict, &prove::Options::default())
        {
            verification.verdict.notes.push(format!("prove could not run the old tests: {error:#}"));
        }
    }

    fn rewrite(&mut self, command: &str, site: Site) -> String {
        self.rewrite_as(command, site, &mut |earlier| earlier)
    }

    /// `embed` makes each new call fit the text that it stands in.
    fn rewrite_as(&mut self, command: &str, site: Site, embed: &mut dyn FnMut(String) -> String) -> String {
        let Some(depth) = site.depth.checked_sub(1) else { return command.to_owned() };
        let mut folder = site.folder.to_owned();
        let replace = |call: &Captures| {
            if let Some(entered) = call.name("folder") {
                folder = path::join(&folder, entered.as_str());
            }
            let site = Site { folder: &folder, depth, ..site };
            let earlier = match (call.name("script"), call.name("make"), call.name("file")) {
                (.., Some(_)) => self.script_file(call, site),
                _ if runs_elsewhere(call, command) => None,
                (Some(name), ..) => self.package_script(name.as_str(), site),
                (_, Some(_), _) if !site.is_in_make => self.makefile(site),
                _ => None,
            };
            earlier.map_or_else(|| call[0].to_owned(), |earlier| format!("{}{}", &call["lead"], embed(earlier)))
        };
        CALL.replace_all(command, replace).into_owned()
    }

    /// A call of the earlier `name` in `package.json`, if it or anything that it calls was edited.
    fn package_script(&mut self, name: &str, site: Site) -> Option<String> {
        let [before, after] = [&site.change.before, &site.change.after].map(|it| package_scripts(it, site.folder));
        let name = script_name(name);
        before[name].as_str()?;
        let mut is_edited = false;
        let mut steps = Vec::new();
        for step in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
            if before[&step] != after[&step] {
                is_edited = true;
                self.replaced.insert(format!("the script `{step}`"));
            }
            let Some(text) = before[&step].as_str() else { continue };
            let rewritten = self.rewrite(text, site);
            is_edited |= rewritten != text;
            steps.push(format!("({}{}\n)", rewritten.trim_end(), if step == name { " \"$@\"" } else { "" }));
        }
        let programs: String = (0..6).map(|up| format!("$PWD/{}node_modules/.bin:", "../".repeat(up))).collect();
        let script = format!("export PATH=\"{programs}$PATH\"; {}", steps.join(" && "));
        is_edited.then(|| Some(format!("sh -c {} sh", quoted(&script)?)))?
    }

    fn makefile(&mut self, site: Site) -> Option<String> {
        let names = ["GNUmakefile", "makefile", "Makefile"];
        let [before, after] = [Side::Before, Side::After].map(|side| names.iter().find_map(|it| site.read(side, it)));
        let (is_edited, earlier) = (before != after, before?);
        // A recipe cannot hold a script's text, so that travels in a variable.
        let mut calls: Vec<String> = Vec::new();
        let mut embed = |call: String| {
            calls.push(format!("{call} \"$@\""));
            format!("sh -c \"$$UNHUSH_CALL_{}\" sh", calls.len())
        };
        // Which targets will run is not known, so a program in one of them is no finding.
        let unreplaced = self.unreplaced.clone();
        let lines = earlier.lines().map(|line| match line.starts_with('\t') {
            true => self.rewrite_as(line, Site { is_in_make: true, ..site }, &mut embed) + "\n",
            false => format!("{line}\n"),
        });
        let rewritten: String = lines.collect();
        self.unreplaced = unreplaced;
        self.replaced.extend(is_edited.then(|| "the Makefile".to_owned()));
        let variables =
            (1..).zip(&calls).map(|(number, call)| Some(format!("UNHUSH_CALL_{number}={} ", quoted(call)?)));
        let (variables, text) = (variables.collect::<Option<String>>()?, quoted(&rewritten)?);
        (is_edited || !calls.is_empty())
            .then(|| format!("env {variables}sh -c 'printf %s \"$0\" | make -f - \"$@\"' {text}"))
    }

    fn script_file(&mut self, call: &Captures, site: Site) -> Option<String> {
        let (written, interpreter) = (&call["file"], call.name("interpreter").map(|name| name.as_str()));
        let file = path::join(site.folder, written);
        let earlier = (interpreter.is_some() || written.contains('/')).then(|| site.read(Side::Before, written))??;
        let is_edited = site.read(Side::After, written).as_ref() != Some(&earlier);
        let shebang = earlier.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh");
        let program =
            interpreter.or_else(|| shebang.split_whitespace().map(path::file_name).find(|word| *word != "env"));
        let Some(shell) = program.filter(|program| matches!(*program, "sh" | "bash" | "zsh")) else {
            self.unreplaced.extend((is_edited && !is_test(&file)).then_some(file));
            return None;
        };
        let rewritten = self.rewrite(&earlier, site);
        if !is_edited && *rewritten == *earlier {
            return None;
        }
        self.replaced.extend(is_edited.then_some(file));
        let flags = match call.name("flags") {
            Some(flags) => flags.as_str().to_owned(),
            None => shebang.split_whitespace().filter(|word| word.starts_with('-')).flat_map(|it| [" ", it]).collect(),
        };
        // A script finds its folder by one of these, and only `$0` is set for text on the command line.
        let script = rewritten.replace("BASH_SOURCE[0]", "0").replace("BASH_SOURCE", "0");
        Some(format!("{shell}{flags} -c {} {written}", quoted(&script)?))
    }
}

impl Site<'_> {
    fn read(&self, side: Side, file: &str) -> Option<Arc<str>> {
        self.change.read(side, &path::join(self.folder, file))
    }
}

fn runs_elsewhere(call: &Captures, command: &str) -> bool {
    let rest = &command[call.get_match().start() + call["lead"].len()..];
    let words = rest.split([';', '&', '|', '\n']).next().unwrap_or_default().split([' ', '=']);
    words.take_while(|word| *word != "--").any(|word| ELSEWHERE.split(' ').any(|option| option == word))
}

/// A file of tests is judged by the rules. A program that runs them is not.
fn is_test(file: &str) -> bool {
    let name = path::file_name(file);
    let is_tooling = name.starts_with("run") || ["scripts", "tools", "bin", "ci"].contains(&path::folder(file));
    !is_tooling && (file.contains("test") || file.contains("spec"))
}

fn quoted(text: &str) -> Option<String> {
    shlex::try_quote(text).ok().map(String::from)
}
