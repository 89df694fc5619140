//! Runs the tests from before a change on the code after it.
