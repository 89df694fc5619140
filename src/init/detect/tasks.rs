//! The targets of a Makefile and the recipes of a justfile.

use super::{Folder, Role};

const RUNNERS: [(&str, &[&str]); 2] =
    [("just", &["justfile", "Justfile", ".justfile"]), ("make", &["GNUmakefile", "makefile", "Makefile"])];

pub fn command(folder: &Folder, role: Role) -> Option<String> {
    RUNNERS.into_iter().find_map(|(runner, files)| {
        let text = files.iter().find_map(|file| folder.read(file))?;
        let by_convention = (role == Role::Tests && runner == "make").then_some("check");
        let mut names = role.names().iter().copied().chain(by_convention);
        names.find(|name| is_check(&text, runner, name)).map(|name| format!("{runner} {name}"))
    })
}

/// Whether the file defines this task, and it takes no argument, rewrites no source and builds no image.
fn is_check(text: &str, runner: &str, name: &str) -> bool {
    let mut lines = text.lines().skip_while(|line| !defines(line, runner, name));
    let is_body = |line: &&str| line.is_empty() || line.starts_with([' ', '\t']);
    let is_unfit =
        |line: &str| ["--fix", "--write", "--watch", "docker build", " push"].iter().any(|mark| line.contains(mark));
    lines.next().is_some() && !lines.take_while(is_body).any(is_unfit)
}

fn defines(line: &str, runner: &str, name: &str) -> bool {
    let Some((head, rest)) = line.split_once(':') else { return false };
    if line.starts_with([' ', '\t', '#']) || rest.trim_start_matches(':').starts_with('=') {
        return false;
    }
    let mut words = head.trim_start_matches('@').split_whitespace();
    match runner {
        "make" => !head.contains('=') && words.any(|target| target == name),
        _ => words.next() == Some(name) && words.all(|parameter| parameter.starts_with('*') || parameter.contains('=')),
    }
}
