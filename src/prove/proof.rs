//! What `prove` found, by test.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The old test still passes.
    Harmless,
    /// A new test fails on the old code, as it should.
    FailsBefore,
    RemovedWithFeature,
    CouldNotTell,
    AlreadyFailing,
    /// The change broke the test and hid nothing.
    StillFailing,
    /// A new test passes on the old code too.
    PassesBefore,
    Masked,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Harmless => "harmless today",
            Self::FailsBefore => "seen to fail",
            Self::RemovedWithFeature => "removed with its feature",
            Self::CouldNotTell => "could not tell",
            Self::AlreadyFailing => "already failing",
            Self::StillFailing => "still failing",
            Self::PassesBefore => "already passing",
            Self::Masked => "masked",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Harmless => "the old test still passes",
            Self::FailsBefore => "it fails on the code from before the change",
            Self::RemovedWithFeature => "the code that it tested is gone too",
            Self::CouldNotTell => "this is no proof either way",
            Self::AlreadyFailing => "it failed before the change too",
            Self::StillFailing => "it passed before the change, and fails as it stands now",
            Self::PassesBefore => "it passes on the code from before the change",
            Self::Masked => "it passed before, fails on the new code, and the change made it stop failing",
        }
    }
}

/// Why nothing could be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    DidNotLoad,
    /// Not even on the code that it was written for.
    NeverLoaded,
    TimedOut,
    Unsteady,
    DidNotRun,
    NoEarlierResult,
    NoLaterResult,
    Inseparable,
    NotByTest,
    NoCommand,
    MissingProgram,
}

impl Doubt {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::DidNotLoad => "it did not load",
            Self::NeverLoaded => "it did not load in the scratch copy, even with the code that it was written for",
            Self::TimedOut => "it timed out",
            Self::Unsteady => "a second run gave a different result",
            Self::DidNotRun => "the runner did not run it",
            Self::NoEarlierResult => "it fails on the new code, but gave no result before the change",
            Self::NoLaterResult => "it fails on the new code, but its new version gave no result",
            Self::Inseparable => "it shares its file with the source",
            Self::NotByTest => "a test went with its feature, and the command does not say which test failed",
            Self::NoCommand => "no test command runs this file",
            Self::MissingProgram => "a program of the test command was not found",
        }
    }

    /// Whether the fault lies in how the tests are run, not in the change.
    fn is_of_the_set_up(self) -> bool {
        matches!(self, Self::NeverLoaded | Self::NoCommand | Self::MissingProgram)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestProof {
    /// For an old test, its file before the change.
    pub path: String,
    /// Its suites and its own title. Empty when only the file or the command as a whole is known.
    pub title: Vec<String>,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Doubt>,
    /// Whether the change added, edited or removed this very test.
    pub edited: bool,
    /// The runner's account of the failure. It is the project's text: escape it before showing it.
    pub output: String,
    /// The ids of the findings about this test.
    pub findings: Vec<String>,
}

impl TestProof {
    pub(super) fn new(path: &str, title: &[String], outcome: Outcome, output: &str) -> Self {
        let (path, title, output) = (path.to_owned(), title.to_vec(), output.to_owned());
        Self { path, title, outcome, why: None, edited: false, output, findings: Vec::new() }
    }

    pub(super) fn doubtful(path: &str, title: &[String], why: Doubt, output: &str) -> Self {
        Self { why: Some(why), ..Self::new(path, title, Outcome::CouldNotTell, output) }
    }

    /// `src/cart.test.ts > cart > adds tax`.
    pub fn name(&self) -> String {
        std::iter::once(&self.path).chain(&self.title).map(String::as_str).collect::<Vec<_>>().join(" > ")
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proof {
    pub tests: Vec<TestProof>,
    /// The test commands that ran, without the arguments that unhush added.
    pub commands: Vec<String>,
    /// The time spent in them.
    pub seconds: f64,
}

impl Proof {
    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &TestProof> {
        self.tests.iter().filter(move |test| test.outcome == outcome)
    }

    /// Whether there were tests to run and the command could run none of them.
    pub fn could_not_run(&self) -> bool {
        let is_set_up = |test: &TestProof| test.why.is_some_and(Doubt::is_of_the_set_up);
        self.tests.iter().any(is_set_up) && self.tests.iter().all(|test| test.outcome == Outcome::CouldNotTell)
    }
}
