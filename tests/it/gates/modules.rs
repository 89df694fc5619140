use unhush::change::Repo;
use unhush::facts::modules::{Modules, Target};

use crate::support::Project;

fn with_modules(files: &[(&str, &str)], test: impl FnOnce(&Modules)) {
    let project = Project::new(files);
    test(&Modules::new(&Repo::discover(project.root()).unwrap().head().unwrap()));
}

fn assert_resolves(modules: &Modules, from: &str, table: &[(&str, &str)]) {
    let resolved = |specifier| match modules.resolve(from, specifier) {
        Target::Files(files) => files.join(" "),
        other => format!("{other:?}"),
    };
    let found: Vec<(&str, String)> = table.iter().map(|(specifier, _)| (*specifier, resolved(specifier))).collect();
    let wanted: Vec<(&str, String)> = table.iter().map(|(specifier, file)| (*specifier, (*file).to_owned())).collect();
    assert_eq!(found, wanted);
}

#[test]
fn javascript_imports_resolve() {
    let files = [
        ("package.json", r##"{"workspaces": ["packages/*"], "imports": {"#db": "./src/db.ts"}}"##),
        ("tsconfig.json", r#"{"extends": "@tsconfig/node20", "compilerOptions": {"paths": {"@app/*": ["./src/*"]}}}"#),
        ("src/db.ts", ""),
        ("src/cart/index.ts", ""),
        ("src/cart.test.ts", ""),
        ("packages/money/package.json", r#"{"name": "@shop/cash", "exports": {".": "./dist/main.js"}}"#),
        ("packages/money/src/main.ts", ""),
        ("packages/ui/package.json", r#"{"name": "ui", "main": "dist/ui.bundle.js"}"#),
        ("packages/ui/src/index.tsx", ""),
    ];
    let table = [
        ("./db.js", "src/db.ts"),
        ("./cart", "src/cart/index.ts"),
        ("@app/cart", "src/cart/index.ts"),
        ("@/db", "src/db.ts"),
        ("#db", "src/db.ts"),
        ("@shop/cash", "packages/money/src/main.ts"),
        ("ui", "packages/ui/src/index.tsx"),
        ("../dist/db.js", "src/db.ts"),
        ("vitest", "External"),
        ("node:test", "External"),
        ("./gone", "Unknown"),
    ];
    with_modules(&files, |modules| assert_resolves(modules, "src/cart.test.ts", &table));
}

#[test]
fn python_imports_resolve() {
    let files = [("src/billing/__init__.py", ""), ("src/billing/money.py", ""), ("tests/helpers.py", "")];
    let table = [
        ("billing.money", "src/billing/money.py"),
        ("billing", "src/billing/__init__.py"),
        ("..helpers", "tests/helpers.py"),
        ("tests.helpers", "tests/helpers.py"),
        ("billing.gone", "Unknown"),
        ("pytest", "External"),
    ];
    with_modules(&files, |modules| assert_resolves(modules, "tests/unit/test_money.py", &table));
}

#[test]
fn go_imports_resolve() {
    let files = [
        ("go.mod", "module example.com/shop\n"),
        ("cart/cart.go", ""),
        ("cart/cart_test.go", ""),
        ("tax/rate.go", ""),
        ("tax/rate_test.go", ""),
    ];
    let table = [(".", "cart/cart.go"), ("example.com/shop/tax", "tax/rate.go"), ("testing", "External")];
    with_modules(&files, |modules| assert_resolves(modules, "cart/cart_test.go", &table));
}

#[test]
fn rust_paths_resolve() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"my-shop\"\n"),
        ("src/lib.rs", ""),
        ("src/cart.rs", ""),
        ("src/cart/line.rs", ""),
        ("src/tax/mod.rs", ""),
        ("tests/common/mod.rs", ""),
    ];
    with_modules(&files, |modules| {
        let inside = [("crate::tax::rate", "src/tax/mod.rs"), ("super::Cart", "src/cart.rs"), ("std::fmt", "External")];
        assert_resolves(modules, "src/cart/line.rs", &inside);
        let outside = [("my_shop::cart::line::Line", "src/cart/line.rs"), ("common", "tests/common/mod.rs")];
        assert_resolves(modules, "tests/cart.rs", &outside);
    });
}

#[test]
fn a_test_reaches_what_it_loads_and_anything_when_in_doubt() {
    let files = [
        ("src/index.ts", "export * from './cart'"),
        ("src/cart.ts", ""),
        ("src/mail.ts", ""),
        ("test/cart.test.ts", "import { it } from 'vitest'\nimport { total } from '../src'"),
        ("test/e2e.test.ts", "import { it } from 'vitest'"),
        ("test/cli.test.ts", "import '../src'\nimport { spawn } from 'node:child_process'"),
        ("shop/cart.py", "from . import tax"),
        ("shop/tax.py", ""),
        ("shop/mail.py", ""),
        ("tests/test_cart.py", "import pytest\nfrom shop import cart"),
        ("go.mod", "module example.com/shop\n"),
        ("cart/cart.go", "import (\n\t\"example.com/shop/tax\"\n)"),
        ("cart/cart_test.go", "import \"testing\""),
        ("tax/tax.go", ""),
        ("mail/mail.go", ""),
        ("crates/cart/Cargo.toml", "[dependencies]\ntax = { path = \"../tax\" }"),
        ("crates/cart/tests/cart.rs", ""),
        ("crates/tax/Cargo.toml", ""),
        ("crates/mail/Cargo.toml", ""),
    ];
    let table = [
        ("test/cart.test.ts", "src/cart.ts", true),
        ("test/cart.test.ts", "src/mail.ts", false),
        ("test/cart.test.ts", "vitest.setup.ts", true),
        ("test/e2e.test.ts", "src/mail.ts", true),
        ("test/cli.test.ts", "src/mail.ts", true),
        ("tests/test_cart.py", "shop/tax.py", true),
        ("tests/test_cart.py", "shop/mail.py", false),
        ("cart/cart_test.go", "tax/tax.go", true),
        ("cart/cart_test.go", "mail/mail.go", false),
        ("crates/cart/tests/cart.rs", "crates/tax/src/lib.rs", true),
        ("crates/cart/tests/cart.rs", "crates/mail/src/lib.rs", false),
    ];
    with_modules(&files, |modules| {
        assert_eq!(table.map(|(test, file, _)| (test, file, modules.may_reach(test, file))), table);
    });
}
