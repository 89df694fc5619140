//! pytest, `go test` and `cargo test`.

use super::installed::{self, CARGO_TOML, IGNORED};
use super::javascript::prove;
use super::{edit, masked, outcomes};
use crate::support::Project;

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn pytest_imports_the_copy_and_not_an_editable_install() {
    let tests = "import pytest\nfrom shop import discount\n\n\
        class TestDiscount:\n    def test_limit(self, total):\n        assert discount(total) == 10\n\n\
        @pytest.mark.parametrize('total', [5, 7])\ndef test_small(total):\n    assert discount(total) == 0\n\n\
        def test_broken():\n    assert discount(0) == 1\n";
    let project = Project::new(&[
        (".gitignore", IGNORED),
        ("pyproject.toml", "[project]\nname = \"shop\"\n"),
        ("unhush.toml", "[[check]]\nname = \"tests\"\nrun = \".venv/bin/python -m pytest -x tests\""),
        ("src/shop/__init__.py", "def discount(total):\n    return 10 if total >= 100 else 0\n"),
        ("src/shop/old.py", "NAME = 'shop'\n"),
        ("tests/conftest.py", "import pytest\n\n@pytest.fixture\ndef total():\n    return 100\n"),
        ("tests/test_cart.py", tests),
        ("tests/test_name.py", "from shop.old import NAME\n\ndef test_name():\n    assert NAME == 'shop'\n"),
    ]);
    let editable = r#"python3 -m venv --without-pip .venv && site=$(echo .venv/lib/*/site-packages) &&
        printf '%s\n' "$PWD/src" "$0"/venv/lib/*/site-packages > "$site/shop.pth""#;
    assert_eq!(installed::run(&project, "sh", &["-c", editable, installed::folder().to_str().unwrap()]).status, 0);
    edit(&project, "src/shop/__init__.py", ">= 100", ">= 101");
    edit(&project, "tests/conftest.py", "100", "150");
    project.git(&["mv", "src/shop/old.py", "src/shop/new.py"]);
    edit(&project, "tests/test_name.py", "old", "new");
    let run = prove(&project, &[]);
    let expected = [
        "masked tests/test_cart.py > TestDiscount > test_limit",
        "already-failing tests/test_cart.py > test_broken",
        "harmless tests/test_cart.py > test_small[5]",
        "harmless tests/test_cart.py > test_small[7]",
        "did-not-load tests/test_name.py",
    ];
    assert_eq!(outcomes(&run), expected);
    assert!(masked(&run)[0].contains("assert 0 == 10"), "{}", run.stdout);
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn go_test_names_the_row_that_was_softened() {
    let tests = r#"package cart

import "testing"

func TestDiscount(t *testing.T) {
	for _, row := range []struct {
		name        string
		total, want int
	}{
		{"at the limit", 100, 10},
		{"small", 5, 0},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := Discount(row.total); got != row.want {
				t.Errorf("got %d, want %d", got, row.want)
			}
		})
	}
}
"#;
    let name_test =
        "package name\n\nimport \"testing\"\n\nfunc TestName(t *testing.T) {\n\tif Old != 1 {\n\t\tt.Fail()\n\t}\n}\n";
    let project = Project::new(&[
        ("go.mod", "module shop\n\ngo 1.21\n"),
        ("unhush.toml", "[[check]]\nname = \"tests\"\nrun = \"go test -cover -timeout 60s ./...\""),
        (
            "cart/cart.go",
            "package cart\n\nfunc Discount(total int) int {\n\tif total >= 100 {\n\t\treturn 10\n\t}\n\treturn 0\n}\n",
        ),
        ("cart/cart_test.go", tests),
        ("name/name.go", "package name\n\nconst Old = 1\n"),
        ("name/name_test.go", name_test),
    ]);
    edit(&project, "cart/cart.go", ">=", ">");
    edit(&project, "cart/cart_test.go", "100", "150");
    ["name/name.go", "name/name_test.go"].iter().for_each(|file| edit(&project, file, "Old", "New"));
    let run = prove(&project, &[]);
    let expected = [
        "masked cart/cart_test.go > TestDiscount > at_the_limit",
        "harmless cart/cart_test.go > TestDiscount > small",
        "did-not-load name/name_test.go",
    ];
    assert_eq!(outcomes(&run), expected);
    assert!(masked(&run)[0].contains("got 0, want 10"), "{}", run.stdout);
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn cargo_test_proves_test_files_and_cannot_tell_for_inline_modules() {
    let test =
        |name: &str, path: &str| format!("#[test]\nfn {name}() {{\n    assert_eq!({path}::discount(100), 10);\n}}\n");
    let library = format!(
        "pub fn discount(total: u32) -> u32 {{\n    if total >= 100 {{ 10 }} else {{ 0 }}\n}}\n\n#[cfg(test)]\nmod tests {{\n{}}}\n",
        test("inline", "super")
    );
    let project = Project::new(&[
        (".gitignore", IGNORED),
        ("Cargo.toml", CARGO_TOML),
        ("src/lib.rs", &library),
        ("tests/cart.rs", &test("limit", "shop")),
        ("tests/it/main.rs", "mod prices;\nmod untouched;\n"),
        ("tests/it/prices.rs", &test("nested", "shop")),
        ("tests/it/untouched.rs", &test("left", "shop")),
    ]);
    edit(&project, "src/lib.rs", ">=", ">");
    for file in ["src/lib.rs", "tests/cart.rs", "tests/it/prices.rs"] {
        edit(&project, file, "(100)", "(150)");
    }
    let run = prove(&project, &[]);
    let expected = [
        "inseparable src/lib.rs > tests > inline",
        "masked tests/cart.rs > limit",
        "masked tests/it/prices.rs > nested",
    ];
    assert_eq!(outcomes(&run), expected);
    assert!(masked(&run)[0].contains("left: 0 right: 10"), "{}", run.stdout);
    assert!(!project.root().join("target").exists());
}

#[test]
#[ignore = "needs the runners that .ci/steps/prove.sh installs"]
fn cargo_test_follows_a_declared_target_to_its_module() {
    let manifest = format!("{CARGO_TOML}autotests = false\n[[test]]\nname = \"all\"\npath = \"tests/root.rs\"\n");
    let test = "#[test]\nfn rate() {\n    assert_eq!(shop::RATE, 20);\n}\n";
    let project = Project::new(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", "pub const RATE: u32 = 20;\n"),
        ("tests/root.rs", "mod prices;\nmod untouched;\n"),
        ("tests/prices.rs", test),
        ("tests/untouched.rs", test),
    ]);
    ["src/lib.rs", "tests/prices.rs"].iter().for_each(|file| edit(&project, file, "20", "21"));
    assert_eq!(outcomes(&prove(&project, &[])), ["masked tests/prices.rs > rate"]);

    project.write("tests/root.rs", "mod prices;\nmod untouched;\nmod util;\n");
    project.write("tests/util.rs", "pub const EXPECTED: u32 = 21;\n");
    project.write("tests/prices.rs", format!("use crate::util;\n{}", test.replace("20", "util::EXPECTED")));
    project.commit("share the expected value");
    ["src/lib.rs", "tests/util.rs"].iter().for_each(|file| edit(&project, file, "21", "22"));
    assert_eq!(outcomes(&prove(&project, &[]))[0], "masked tests/prices.rs > rate");
}
