//! `gate-weakened` and `guard-tampered`: a check loosened where it is configured.

use crate::change::Change;
use crate::config::Config;
use crate::finding::Verdict;

/// The findings about settings, and the settings files that could not be read.
pub fn judge(_change: &Change, _config: &Config) -> Verdict {
    Verdict::default()
}
