//! The git repository that a CI job builds unhush from.
//!
//! It is written into the job and not kept in a CI variable, which a fork's pull request may not see.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::Regex;

const URL: &str = "UNHUSH_GIT_URL";
const REVISION: &str = "UNHUSH_GIT_REV";

/// No quote, space, `$` or user name, so that it is safe in YAML and holds no token.
static PLAIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?-u:[\w.:/~+%-])+$").expect("the pattern is valid"));

/// Fills in the settings of `job` that are still empty, from the environment or from how this binary was installed.
pub fn fill(job: &str) -> Result<String> {
    let named = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let (url, revision) = match named(URL) {
        Some(url) => (Some(url), named(REVISION)),
        None => installed_from().filter(|_| job.contains(&empty(URL))).unzip(),
    };
    let mut job = job.to_owned();
    for (name, value) in [(URL, url), (REVISION, revision)] {
        let Some(value) = value else { continue };
        if !PLAIN.is_match(&value) {
            bail!("{name} would be committed, so it must hold no user name, token, space or quote");
        }
        job = job.replace(&empty(name), &format!("{name}: \"{value}\""));
    }
    Ok(job)
}

/// What the user must still fill in.
pub fn next_step(job: &str, path: &str) -> Option<String> {
    if job.contains(&empty(URL)) {
        return Some(format!(
            "In {path}, set {URL} to a git URL of unhush that CI can read, and {REVISION} to a commit of it. \
             The job builds unhush from there, and fails until it is set"
        ));
    }
    job.contains(&empty(REVISION))
        .then(|| format!("In {path}, set {REVISION} to a commit, to pin the version of unhush"))
}

pub fn is_setting(line: &str) -> bool {
    [URL, REVISION].iter().any(|name| line.trim_start().starts_with(&format!("{name}:")))
}

fn empty(name: &str) -> String {
    format!("{name}: \"\"")
}

/// The URL and commit that `cargo install --git` recorded beside this binary.
fn installed_from() -> Option<(String, String)> {
    let binary = std::env::current_exe().ok()?;
    let record = std::fs::read_to_string(binary.parent()?.parent()?.join(".crates.toml")).ok()?;
    let entry = record.lines().find(|line| line.starts_with("\"unhush "))?;
    let (address, revision) = entry.split_once("(git+")?.1.split_once(')')?.0.rsplit_once('#')?;
    let url = address.split('?').next().filter(|url| url.starts_with("https://") && PLAIN.is_match(url))?;
    Some((url.to_owned(), revision.to_owned()))
}
