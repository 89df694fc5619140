//! A line on standard error that shows what is running. It is drawn only on a terminal.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::cut;
use crate::report::escape;

/// The default shows nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    visible: bool,
}

/// Clears its line when dropped.
pub struct Step(Option<ProgressBar>);

impl Progress {
    pub fn on_terminal() -> Self {
        Self { visible: std::io::stderr().is_terminal() }
    }

    pub fn step(&self, name: &str) -> Step {
        let style = self.visible.then(|| ProgressStyle::with_template("{spinner} {prefix} {elapsed} {wide_msg}").ok());
        Step(style.flatten().map(|style| {
            let bar = ProgressBar::new_spinner().with_style(style).with_prefix(escape::line(name));
            bar.enable_steady_tick(Duration::from_millis(100));
            bar.with_finish(ProgressFinish::AndClear)
        }))
    }
}

impl Step {
    /// Shows the command's latest line.
    pub fn show(&self, line: &str) {
        if let Some(bar) = self.0.as_ref().filter(|_| !line.is_empty()) {
            bar.set_message(escape::line(&cut(line.trim_start())));
        }
    }
}
