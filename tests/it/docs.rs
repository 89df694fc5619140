//! The manual agrees with the product, and its links lead somewhere.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::Project;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(file: &Path) -> String {
    std::fs::read_to_string(root().join(file)).unwrap().replace("\r\n", "\n")
}

/// The pages under `docs/`, as paths from the root.
fn pages() -> Vec<PathBuf> {
    let names = root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| Path::new("docs").join(name)).filter(|page| page.extension() == Some("md".as_ref())).collect()
}

/// A page without its fenced code.
fn prose(page: &Path) -> String {
    read(page).split("\n```").step_by(2).collect()
}

fn relative_links(page: &Path) -> Vec<String> {
    let link = Regex::new(r"`[^`\n]*`|\]\(([^):\s]+)\)").unwrap();
    link.captures_iter(&prose(page)).filter_map(|found| Some(found.get(1)?.as_str().to_owned())).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn resolves(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    root().join(&target).exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor))
}

#[test]
fn the_rule_reference_is_current() {
    let printed = Project::empty().unhush(&["rules", "--format", "markdown"]).stdout;
    assert!(read("docs/rules.md".as_ref()) == printed, "run `cargo run -- rules --format markdown > docs/rules.md`");
}

#[test]
fn relative_links_resolve() {
    let mut broken = Vec::new();
    for page in pages().into_iter().chain(["README.md".into()]) {
        let links = relative_links(&page).into_iter().filter(|link| !resolves(&page, link));
        broken.extend(links.map(|link| format!("{}: {link}", page.display())));
    }
    assert!(broken.is_empty(), "broken links: {broken:#?}");
}

#[test]
fn the_readme_links_every_page() {
    let links = relative_links("README.md".as_ref());
    let missing: Vec<PathBuf> = pages().into_iter().filter(|page| !links.iter().any(|it| page == it)).collect();
    assert!(missing.is_empty(), "README.md does not link {missing:?}");
}

#[test]
fn the_example_configuration_works() {
    let page = read("docs/configuration.md".as_ref());
    let example = page.split("```").find_map(|block| block.strip_prefix("toml\n")).unwrap();
    let project = Project::new(&[("unhush.toml", example), ("src/route.ts", "requireUser(request)\nserve()\n")]);
    project.write("src/route.ts", "serve()\n");
    project.write("src/migrations/1.sql", "select 1;\n");
    project.write("test/wait.ts", "await sleep(5)\n");
    project.write("legacy/old.ts", "export const old = value as any\n");
    assert_eq!(
        project.findings(&[]),
        ["block out-of-scope src/migrations/1.sql", "block keep-auth src/route.ts", "block no-sleep test/wait.ts"]
    );
}
