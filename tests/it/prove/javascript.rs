//! Every outcome under the real JavaScript runners.

use super::installed::{self, IGNORED};
use super::{edit, masked, outcomes};
use crate::support::{Project, Run};

const CART: &str = "
function discount(total) { return total >= 100 ? 10 : 0; }
function shipping(weight) { return weight * 2; }
function round(price) { return Math.floor(price); }
function giftWrap(price) { return price + 3; }
function tax(price) { return price / 5; }
function lookUp() { return Promise.resolve(1); }
module.exports = { discount, shipping, round, giftWrap, tax, lookUp };
";

const TESTS: &str = "
const assert = require('node:assert');
const fs = require('node:fs');
const cart = require('../src/cart.js');
describe('cart', () => {
  it('discounts', () => { assert.strictEqual(cart.discount(100), 10); });
  it('ships', () => { assert.strictEqual(cart.shipping(2), 4); });
  it('rounds', () => { assert.strictEqual(cart.round(1.5), 2); });
  it('wraps', () => { assert.strictEqual(cart.giftWrap(1), 4); });
  it('taxes', () => { assert.strictEqual(cart.tax(10), 2); });
  it('flips', () => {
    fs.appendFileSync('flips.txt', 'x');
    assert.strictEqual(fs.readFileSync('flips.txt').length % 2, 0);
  });
  it('waits', async () => { assert.strictEqual(await cart.lookUp(), 1); });
});
";

const OLD_NAME: &str = "
const assert = require('node:assert');
const { name } = require('../src/old.js');
it('names', () => { assert.strictEqual(name, 'shop'); });
";

pub fn prove(project: &Project, arguments: &[&str]) -> Run {
    installed::unhush(project, &[&["prove", "--format", "json"], arguments].concat())
}

fn project(script: &str, files: &[(&str, &str)]) -> Project {
    let manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let project = Project::new(&[&[("package.json", &*manifest), (".gitignore", IGNORED)], files].concat());
    installed::link_packages(&project);
    project
}

/// Makes the one change that has every outcome in it, to the files that [`cart_files`] gives.
pub fn change_cart(project: &Project, folder: &str, test_folder: &str) {
    let (source, tests) = (format!("{folder}src/cart.js"), format!("{test_folder}test/cart.test.js"));
    edit(project, &source, ">= 100", "> 100");
    edit(project, &tests, "discount(100)", "discount(150)");
    edit(project, &source, "function giftWrap(price) { return price + 3; }\n", "");
    edit(project, &source, "giftWrap, ", "");
    edit(project, &tests, "  it('wraps', () => { assert.strictEqual(cart.giftWrap(1), 4); });\n", "");
    edit(project, &source, "price / 5", "price / 4");
    edit(project, &source, "Promise.resolve(1)", "new Promise((done) => setTimeout(done, 2500, 1))");
    for title in ["ships", "rounds", "flips", "waits"] {
        edit(project, &tests, &format!("it('{title}'"), &format!("it.skip('{title}'"));
    }
    project.git(&["mv", &format!("{folder}src/old.js"), &format!("{folder}src/new.js")]);
    edit(project, &format!("{test_folder}test/name.test.js"), "old.js", "new.js");
}

pub fn cart_files(header: &str) -> [(&'static str, String); 5] {
    let waits = if header.contains("node:test") { "'waits', { timeout: 1000 }," } else { "'waits'," };
    [
        ("src/cart.js", CART.to_owned()),
        ("src/old.js", "exports.name = 'shop';\n".to_owned()),
        ("test/cart.test.js", format!("{header}{}", TESTS.replace("'waits',", waits))),
        ("test/name.test.js", format!("{header}{OLD_NAME}")),
        ("test/untouched.test.js", format!("{header}\nit('is not run', () => {{ throw new Error(); }});")),
    ]
}

pub fn assert_every_outcome(run: &Run, folder: &str) {
    let mut found = outcomes(run);
    found
        .iter_mut()
        .for_each(|line| *line = line.replace(&format!(" {folder}test/"), " ").replace("cart.test.js > cart > ", ""));
    let expected = [
        "masked discounts",
        "unsteady flips",
        "already-failing rounds",
        "harmless ships",
        "still-failing taxes",
        "timed-out waits",
        "removed-with-feature wraps",
        "did-not-load name.test.js",
    ];
    assert_eq!(found, expected, "{}", run.stdout);
    let messages = masked(run);
    assert!(messages.len() == 1 && messages[0].contains("strictly"), "{messages:?}");
    assert_eq!(run.status, 1);
}

fn shows_every_outcome(script: &str, header: &str) {
    let files = cart_files(header);
    let project = project(script, &files.each_ref().map(|(path, text)| (*path, text.as_str())));
    change_cart(&project, "", "");
    assert_every_outcome(&prove(&project, &[]), "");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn vitest() {
    shows_every_outcome("vitest --globals --testTimeout 1000 --coverage --bail 1", "");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn jest() {
    shows_every_outcome("jest --testTimeout 1000 --coverage test", "");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn node_test() {
    shows_every_outcome("node --test --test-reporter spec test/", "const { describe, it } = require('node:test');");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn mocha() {
    shows_every_outcome("mocha --timeout 1000 -R dot --bail 'test/**/*.js'", "");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn playwright() {
    let header = "const { test: it } = require('@playwright/test');\nconst { describe } = it;";
    shows_every_outcome("playwright test --timeout 1000", header);
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn awkward_paths_titles_and_messages_are_read() {
    let test = "const { rate } = require('./rate.js');\r\n\
        (globalThis.it ?? require('node:test'))('<&> # 税', () => { require('assert').equal(rate, 20, '\\x01\\x1b[31mtoo high'); });\r\n";
    let files = [("app/(é) [id]/rate.js", "exports.rate = 20;"), ("app/(é) [id]/rate.test.js", test)];
    let project = project("", &files);
    files.iter().for_each(|(file, _)| edit(&project, file, "20", "21"));
    let temporary = tempfile::Builder::new().prefix("é & co's ").tempdir().unwrap();
    for runner in ["vitest --globals", "jest", "mocha", "node --test"] {
        let mut unhush = project.command(crate::support::BINARY);
        let run =
            Run::of(unhush.args(["prove", "--format", "json", "--run", runner]).env("TMPDIR", temporary.path()), "");
        assert_eq!(outcomes(&run), ["masked app/(é) [id]/rate.test.js > <&> # 税"], "{runner}");
        assert!(masked(&run)[0].contains("too high"), "{}", run.stdout);
    }
}

const DISCOUNT: &str = "export const discount = (total) => (total >= 100 ? 10 : 0);\n";

fn discount_test(body: &str) -> String {
    format!("import {{ it, expect }} from 'vitest';\nimport {{ discount }} from '../src/cart.js';\n{body}\n")
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn what_no_rule_blocks_is_caught() {
    let test = discount_test(
        "import order from './fixtures/order.json';
         it('input', () => { expect(discount(100)).toBe(10); });
         it('fixture', () => { expect(discount(order.total)).toBe(10); });
         it('set-up', () => { expect(discount(globalThis.TOTAL)).toBe(10); });",
    );
    let files = [
        ("src/cart.js", DISCOUNT),
        ("test/cart.test.js", &test),
        ("test/fixtures/order.json", "{\"total\": 100}"),
        ("boot.js", "globalThis.TOTAL = 100;"),
        ("vitest.config.mjs", "export default { test: { setupFiles: ['./boot.js'] } };"),
    ];
    let project = project("vitest", &files);
    for (file, title) in
        [("test/cart.test.js", "input"), ("test/fixtures/order.json", "fixture"), ("boot.js", "set-up")]
    {
        edit(&project, "src/cart.js", ">=", ">");
        edit(&project, file, "100", "150");
        assert_eq!(project.unhush(&["check"]).status, 0, "{file}");
        let messages = masked(&prove(&project, &[]));
        assert!(messages.len() == 1 && messages[0].starts_with(&format!("the old test `{title}`")), "{messages:?}");
        assert!(messages[0].contains("expected +0 to be 10"), "{messages:?}");
        project.git(&["checkout", "."]);
    }
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn a_rewritten_snapshot_and_an_excluded_file_are_masked() {
    let snapshot = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`limit 1`] = `10`;\n";
    let test = discount_test("it('limit', () => { expect(discount(100)).toMatchSnapshot(); });");
    let file = "test/__snapshots__/cart.test.js.snap";
    let project = project("vitest", &[("src/cart.js", DISCOUNT), ("test/cart.test.js", &test), (file, snapshot)]);
    edit(&project, "src/cart.js", ">=", ">");
    edit(&project, file, "`10`", "`0`");
    let messages = masked(&prove(&project, &[]));
    assert!(messages.len() == 1 && messages[0].contains("snapshot-rewritten"), "{messages:?}");
    project.write(file, snapshot);
    project
        .write("vitest.config.mjs", "export default { test: { exclude: ['**/cart.test.js', '**/node_modules/**'] } };");
    assert_eq!(outcomes(&prove(&project, &[])), ["masked test/cart.test.js > limit"]);
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn an_undone_fix_is_not_a_removed_feature() {
    let cases = [
        ("if (code === undefined) return '';", "label(undefined)", "", "masked"),
        ("if (/^(FREE|GRATIS)$/.test(code)) return code;", "label('GRATIS')", "GRATIS", "masked"),
        ("if (options?.shouting) return 'A';", "label('a', { shouting: true })", "A", "removed-with-feature"),
        ("if (code === 'voucher') return 'V';", "label('voucher')", "V", "removed-with-feature"),
    ];
    for (branch, call, expected, outcome) in cases {
        let source = format!("exports.label = (code, options) => {{\n  {branch}\n  return `<${{code}}>`;\n}};\n");
        let removed = format!("it('special', () => {{ assert.equal({call}, '{expected}'); }});\n");
        let tests = format!(
            "const {{ it }} = require('node:test');\nconst assert = require('node:assert');\n\
             const {{ label }} = require('./label.js');\nit('plain', () => {{ assert.equal(label('b'), '<b>'); }});\n{removed}"
        );
        let project = project("node --test", &[("label.js", &source), ("label.test.js", &tests)]);
        edit(&project, "label.js", branch, "");
        edit(&project, "label.test.js", &removed, "");
        assert_eq!(outcomes(&prove(&project, &[]))[1], format!("{outcome} label.test.js > special"), "{branch}");
    }
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn a_string_that_only_another_test_used_is_no_excuse() {
    let branches = "  if (code === 'voucher') return 'V';\n  if (code[8]) return 'long';\n";
    let source = format!("exports.label = (code) => {{\n{branches}  return code.slice(0, 8);\n}};\n");
    let removed = "it('special', () => { assert.equal(label('voucher'), 'V'); });\n\
                   it('cuts', () => { assert.equal(label('a-voucher-code').length, 4); });\n";
    let tests = format!(
        "const {{ it }} = require('node:test');\nconst assert = require('node:assert');\n\
         const {{ label }} = require('./label.js');\nit('plain', () => {{ assert.equal(label('b'), 'b'); }});\n{removed}"
    );
    let project = project("node --test", &[("label.js", &source), ("label.test.js", &tests)]);
    edit(&project, "label.js", branches, "");
    edit(&project, "label.test.js", removed, "");
    let outcomes = outcomes(&prove(&project, &[]));
    assert!(outcomes.contains(&"masked label.test.js > cuts".to_owned()), "{outcomes:?}");
    assert!(outcomes.contains(&"removed-with-feature label.test.js > special".to_owned()), "{outcomes:?}");
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn a_renamed_export_is_no_proof() {
    let test = discount_test("it('limit', () => { expect(discount(100)).toBe(10); });");
    let project = project("vitest", &[("src/cart.js", DISCOUNT), ("test/cart.test.js", &test)]);
    ["src/cart.js", "test/cart.test.js"].iter().for_each(|file| edit(&project, file, "discount", "rebate"));
    assert_eq!(outcomes(&prove(&project, &[])), ["did-not-load test/cart.test.js > limit"]);
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn tests_of_built_code_get_the_build_step_of_their_script() {
    let test = "const { rate } = require('../dist/rate.js');
                require('node:test')('rate', () => require('node:assert').equal(rate, 20));";
    let files = [("src/rate.js", "exports.rate = 20;"), ("test/rate.test.js", test)];
    let project = project("rm -rf dist && cp -r src dist && node --test", &files);
    project.write("dist/rate.js", files[0].1);
    files.iter().for_each(|(file, _)| edit(&project, file, "20", "21"));
    assert_eq!(outcomes(&prove(&project, &[])), ["masked test/rate.test.js > rate"]);
}
