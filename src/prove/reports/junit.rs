//! JUnit XML, as Vitest, Mocha, Playwright, pytest and many others write it.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node};

use super::{Case, Status, Wanted};
use crate::change::path;

pub fn read(text: &str, wanted: &Wanted) -> Vec<Case> {
    // Runners let through colour codes and other control characters, which XML forbids.
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)(?:\x1b|&#x0*1b;|&#27;)\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#x0*(?:[0-8bcef]|1[0-9a-f]);|&#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]);";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let legal = CONTROL.replace_all(text, "");
    let Ok(document) = Document::parse(legal.trim_start()) else { return Vec::new() };
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    cases.filter_map(|node| case(node, wanted)).collect()
}

fn case(node: Node, wanted: &Wanted) -> Option<Case> {
    let child = |names: &[&str]| node.children().find(|child| names.contains(&child.tag_name().name()));
    let failure = child(&["failure", "error"]);
    let status = match (failure, child(&["skipped"])) {
        (Some(_), _) => Status::Failed,
        (None, Some(_)) => Status::Skipped,
        (None, None) => Status::Passed,
    };
    let output = failure.map_or(String::new(), |failure| {
        let body: String = failure.children().filter_map(|part| part.text()).collect();
        if body.trim().is_empty() { failure.attribute("message").unwrap_or_default().to_owned() } else { body }
    });
    let name = node.attribute("name").unwrap_or_default();
    let class = node.attribute("classname").unwrap_or_default();
    if class.is_empty() || class == name {
        let itself = wanted.named(name).or_else(|| module(name, wanted).filter(|it| it.1.is_empty()).map(|it| it.0));
        if let Some(file) = itself {
            return Some(Case { file: file.clone(), title: Vec::new(), status, output });
        }
    }
    let (file, mut title) = place(node, class, name, wanted)?;
    title.extend(name.split(" > ").flat_map(|part| part.split(" › ")).map(str::to_owned));
    Some(Case { file: file.clone(), title, status, output })
}

/// The file of a test, and the suites that its class name adds to its title.
fn place<'a>(node: Node, class: &str, name: &str, wanted: &'a Wanted) -> Option<(&'a String, Vec<String>)> {
    if let Some(file) = wanted.named(class) {
        return Some((file, Vec::new()));
    }
    if let Some(found) = module(class, wanted) {
        return Some(found);
    }
    let suites = if class.is_empty() || name.starts_with(class) { Vec::new() } else { vec![class.to_owned()] };
    let stated = node.ancestors().find_map(|node| node.attribute("file").or(node.attribute("filepath")));
    let file = match stated {
        Some(file) => wanted.named(file)?,
        None => {
            let by_suite = node.ancestors().skip(1).find_map(|suite| wanted.named(suite.attribute("name")?));
            let is_another_file =
                wanted.files.iter().any(|file| class.ends_with(&format!(".{}", path::extension(file))));
            let only = wanted.files.first().filter(|_| wanted.files.len() == 1);
            by_suite.or_else(|| only.or_else(|| wanted.holding(name)).filter(|_| !is_another_file))?
        }
    };
    Some((file, suites))
}

/// Reads `tests.test_cart.TestTotal` as a file and the classes in it.
fn module<'a>(class: &str, wanted: &'a Wanted) -> Option<(&'a String, Vec<String>)> {
    let parts: Vec<&str> = class.split('.').collect();
    (1..=parts.len()).rev().find_map(|depth| {
        let file = wanted.named(&format!("{}.py", parts[..depth].join("/")))?;
        Some((file, parts[depth..].iter().map(|part| part.to_string()).collect()))
    })
}
