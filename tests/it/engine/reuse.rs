//! Statements that recur are copied and not parsed again. That must give the same tree.

use std::sync::Arc;

use unhush::facts::pack::grammar_of;
use unhush::facts::syntax::Document;

use crate::cases::{self, assert_no_faults};

fn tree(path: &str, text: &str) -> Option<String> {
    let document = Document::parse(path, &Arc::from(text), grammar_of(path)?).ok()?;
    let nodes = document.root().descendants().map(|node| {
        (node.kind(), node.slot(), node.bytes(), node.size(), node.operator(), node.parent().map(|it| it.index))
    });
    Some(format!("{:?} {:?} {}", nodes.collect::<Vec<_>>(), document.comments, document.has_errors))
}

#[test]
fn a_file_gives_the_same_tree_whatever_was_parsed_before_it() {
    let cases = cases::all();
    let files = cases.iter().flat_map(|case| case.before.iter().chain(&case.after).map(move |file| (case, file)));
    let faults = files.filter_map(|(case, (path, text))| {
        // Each thread remembers its own statements, so a new one knows none.
        let afresh = std::thread::scope(|scope| scope.spawn(|| tree(path, text)).join().unwrap());
        (tree(path, text) != afresh).then(|| format!("{}: {path}", case.name))
    });
    assert_no_faults(faults.collect());
}
