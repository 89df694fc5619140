//! A job at the end of `.gitlab-ci.yml`.

use anyhow::{Result, bail};
use saphyr::Yaml;

use super::{Outcome, Target, block, origin};

const JOB: &str = include_str!("gitlab.yml");

pub fn add(existing: Option<&str>) -> Result<Outcome> {
    let text = existing.unwrap_or_default();
    let mut next_steps = Vec::new();
    let text = if block::runs_unhush(text) {
        origin::fill(text)?
    } else {
        let pipeline = block::parse(text)?;
        let get = |key| pipeline.as_ref().and_then(|pipeline| pipeline.as_mapping_get(key));
        if get("unhush").is_some() {
            bail!("it has another job named `unhush`. Rename that job and run again");
        }
        if pipeline.is_some() && get("workflow").is_none() {
            next_steps.push(
                "The unhush job runs in merge request pipelines. Make sure that your other jobs do too \
                 (`workflow: rules`), or a merge request could merge on this job alone"
                    .into(),
            );
        }
        let job = JOB.replacen("stage: test", &format!("stage: {}", stage(get("stages"))), 1);
        block::insert(text, text.len(), "", &origin::fill(&job)?)?
    };
    next_steps.extend(origin::next_step(&text, Target::Gitlab.path()));
    Ok(Outcome { text: Some(text), next_steps })
}

/// `test`, unless the pipeline names its stages and that is not among them.
fn stage(stages: Option<&Yaml>) -> String {
    let names: Vec<&str> = stages.and_then(Yaml::as_vec).into_iter().flatten().filter_map(Yaml::as_str).collect();
    match names.iter().find(|name| !name.starts_with('.')) {
        Some(first) if !names.contains(&"test") => serde_json::Value::from(*first).to_string(),
        _ => "test".to_owned(),
    }
}
