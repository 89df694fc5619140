//! GitLab CI.

use anyhow::{Context, Result};

use super::range::{Checkout, Push, Range, real};
use super::{Label, variable};

pub const FULL_HISTORY: &str = "Set the variable `GIT_DEPTH: \"0\"` on the job";

/// Enough of a commit id that a later commit cannot cheaply be made to match it.
const LABEL_DIGITS: usize = 16;

fn request(key: &str) -> Option<String> {
    variable(&format!("CI_MERGE_REQUEST_{key}"))
}

fn is_merge_request() -> bool {
    request("IID").or_else(|| request("DIFF_BASE_SHA")).is_some()
}

pub fn range(checkout: &Checkout) -> Result<Range> {
    let tip = checkout.checked_out()?;
    if is_merge_request() {
        let what = request("IID").map_or_else(|| "the merge request".into(), |iid| format!("merge request !{iid}"));
        // On a merge train, the first parent also holds the requests that are ahead of this one.
        if let Some(range) = checkout.trial_merge(&request("SOURCE_BRANCH_SHA").unwrap_or_default(), &what)? {
            return Ok(range);
        }
        let base = request("TARGET_BRANCH_SHA").or_else(|| request("DIFF_BASE_SHA"));
        let base =
            base.context("CI_MERGE_REQUEST_DIFF_BASE_SHA is not set. Name the change, as in `unhush check A..B`")?;
        return Ok(Range { base: Some(checkout.commit(&base, "the base of the merge request")?), tip, what });
    }
    let name = variable("CI_COMMIT_BRANCH").or_else(|| variable("CI_COMMIT_REF_NAME")).unwrap_or_else(|| "HEAD".into());
    let before = real(variable("CI_COMMIT_BEFORE_SHA")).filter(|before| *before != tip.to_string());
    let push = Push { tip, before, oldest: None, name, default_branch: variable("CI_DEFAULT_BRANCH") };
    // GitLab writes zeros for manual and scheduled runs too.
    let was_pushed = push.before.is_some() || variable("CI_PIPELINE_SOURCE").as_deref() == Some("push");
    if was_pushed { checkout.push(&push) } else { checkout.other(&push) }
}

/// A label starts no pipeline here and carries no date, so it must name the commit that it accepts.
pub fn label(prefix: &str) -> Label {
    let head = request("SOURCE_BRANCH_SHA").or_else(|| variable("CI_COMMIT_SHA")).filter(|_| is_merge_request());
    let Some(digits) = head.as_ref().and_then(|head| head.get(..LABEL_DIGITS)) else { return Label::NotApplicable };
    let name = format!("{prefix}-{digits}");
    if request("LABELS").is_some_and(|labels| labels.split(',').any(|label| label.trim() == name)) {
        return Label::Accepts { note: format!("The findings were accepted with the label `{name}`") };
    }
    let advice =
        format!("A reviewer can accept these findings by adding the label `{name}` and running a new pipeline");
    Label::Absent { advice }
}
