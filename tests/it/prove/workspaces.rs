//! Workspaces that pnpm and npm really linked.

use super::installed::{self, IGNORED};
use super::javascript::{assert_every_outcome, cart_files, change_cart, prove};
use super::{edit, outcomes};
use crate::support::Project;

fn install(project: &Project, command: &str) {
    let run = installed::run(project, "sh", &["-c", command]);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    project.commit("lock");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn every_outcome_shows_through_the_links_of_a_pnpm_workspace() {
    let vitest = std::fs::read_to_string(installed::folder().join("node_modules/vitest/package.json")).unwrap();
    let version = serde_json::from_str::<serde_json::Value>(&vitest).unwrap()["version"].clone();
    let app = format!(
        r#"{{"name": "app", "scripts": {{"test": "vitest --globals --testTimeout 1000"}},
            "dependencies": {{"@shop/cart": "workspace:*", "vitest": {version}}}}}"#
    );
    let project = Project::new(&[
        (".gitignore", IGNORED),
        ("package.json", r#"{"private": true, "scripts": {"test": "pnpm -r test"}}"#),
        ("pnpm-workspace.yaml", "packages: ['packages/*']"),
        ("unhush.toml", "[[check]]\nname = \"tests\"\nrun = \"pnpm test\""),
        ("packages/cart/package.json", r#"{"name": "@shop/cart", "version": "1.0.0"}"#),
        ("packages/app/package.json", &app),
    ]);
    for (file, text) in cart_files("") {
        let package = if file.starts_with("src") { "cart" } else { "app" };
        project.write(&format!("packages/{package}/{file}"), text.replace("../src", "@shop/cart/src"));
    }
    install(&project, "pnpm install --prefer-offline --ignore-scripts --no-frozen-lockfile");
    change_cart(&project, "packages/cart/", "packages/app/");
    assert_every_outcome(&prove(&project, &[]), "packages/app/");
    // The working tree now holds the old code, so a link that led there would make the test look harmless.
    let change = project.commit("change");
    project.git(&["checkout", "-q", "HEAD~"]);
    assert_every_outcome(&prove(&project, &[&change]), "packages/app/");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn files_of_one_name_in_two_npm_workspaces_are_kept_apart() {
    let test = "import { rate } from 'rates';\nit('rate', () => { expect(rate).toBeLessThan(LIMIT); });";
    let project = Project::new(&[
        (".gitignore", IGNORED),
        ("package.json", r#"{"workspaces": ["packages/*"], "scripts": {"test": "vitest --globals"}}"#),
        ("vitest.config.mjs", "export default { test: { projects: ['packages/*'] } };"),
        ("packages/rates/package.json", r#"{"name": "rates", "type": "module", "main": "index.js"}"#),
        ("packages/rates/index.js", "export const rate = 20;"),
        ("packages/rates/index.test.js", &test.replace("LIMIT", "30")),
        ("packages/app/package.json", r#"{"name": "app", "type": "module"}"#),
        ("packages/app/index.test.js", &test.replace("LIMIT", "21")),
    ]);
    install(&project, "npm install --offline --no-audit");
    installed::link_packages(&project);
    edit(&project, "packages/rates/index.js", "20", "25");
    edit(&project, "packages/rates/index.test.js", "30", "99");
    edit(&project, "packages/app/index.test.js", "21", "99");
    let expected = ["masked packages/app/index.test.js > rate", "harmless packages/rates/index.test.js > rate"];
    assert_eq!(outcomes(&prove(&project, &[])), expected);
}
