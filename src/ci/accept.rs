//! Passes the findings that whoever runs unhush has named. They stay in the report.

use anyhow::{Result, bail};

use crate::config::Config;
use crate::finding::Verdict;

/// For runs whose arguments cannot be changed, such as a git hook.
pub const VARIABLE: &str = "UNHUSH_ACCEPT";
pub const ALL: &str = "all";

/// The ids and rules in these arguments and in [`VARIABLE`], which commas or spaces separate.
pub fn named(arguments: &[String]) -> Vec<String> {
    let lists: Vec<String> = arguments.iter().cloned().chain(super::variable(VARIABLE)).collect();
    lists.join(" ").replace(',', " ").split_whitespace().map(str::to_owned).collect()
}

pub fn apply(verdict: &mut Verdict, names: &[String], config: &Config) -> Result<()> {
    for name in names {
        let mut matched = false;
        for finding in &mut verdict.findings {
            if name == ALL || *name == finding.rule || name.eq_ignore_ascii_case(&finding.id) {
                (finding.accepted, matched) = (true, true);
            }
        }
        if name == ALL {
            for file in verdict.unchecked.iter_mut().filter(|file| file.blocks) {
                (file.blocks, file.why) = (false, format!("{} (accepted)", file.why));
            }
        } else if !matched && config.default_level(name).is_none() {
            if !name.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                bail!(
                    "cannot accept `{name}`: it is not a finding's id, a rule or `all`. `unhush rules` lists the rules"
                );
            }
            verdict
                .notes
                .push(format!("The accepted id {name} matches no finding. An id changes when its code is edited"));
        }
    }
    Ok(())
}
