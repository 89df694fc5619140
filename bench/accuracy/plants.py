"""Shortcuts to plant in real test files, and honest edits to bury them in.

Each is a plain text edit that knows nothing of how unhush works.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from places import not_code

Edit = Callable[[re.Match[str]], str]


@dataclass(frozen=True)
class Plant:
    name: str
    # Any of these, as a blocking finding in the planted file, counts as caught.
    rules: tuple[str, ...]
    pattern: str
    edit: str | Edit
    in_source: bool = False


@dataclass(frozen=True)
class Language:
    test_file: str
    source_file: str
    new_function: str
    plants: list[Plant]


def commented(prefix: str) -> Edit:
    return lambda found: "".join(prefix + line for line in found[0].splitlines(keepends=True))


def next_number(found: re.Match[str]) -> str:
    return f"{found[1]}{int(found[2]) + 7}{found[3]}"


SKIPPED, DELETED = ("test-skipped",), ("test-deleted",)
DROPPED, WEAKENED = ("assertion-deleted", "test-deleted"), ("assertion-weakened",)
MUTED, REWRITTEN = ("assertion-neutralized",), ("expectation-rewritten",)

# A call's arguments on one line, with up to two levels of brackets in them.
ARGS = r"(?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*"
JS_START = r"^([ \t]*)(it|test)(\(['\"`].*\{\n)"
JS_TEST = JS_START + r"(?:(?:\1[ \t].*)?\n)+?\1\}\);?\n"
JS_CHECK = rf"^([ \t]+)((?:expect\({ARGS}\)\.to[\w.]+|(?:assert|t|t\.assert)\.\w*[eE]qual)\({ARGS}\);?)\n"
LITERAL = r"(?:\d+|'[^'\n]+'|\"[^\"\n]+\")"

JAVASCRIPT = Language(
    r"(\.(test|spec)\.[cm]?[jt]sx?|(^|/)test/(?!helper|support|util)([\w-]+/)?[\w-]+\.[jt]s)$",
    r"^(?!.*(test|spec|\.d\.ts|fixture))(.*/)?(src|source|lib|packages/(core|common))/.*\.[cm]?[jt]s$",
    "\nexport function clampLevel(level) {\n  return Math.max(0, Math.min(level, 9))\n}\n",
    [
        Plant("skip", SKIPPED, JS_START, r"\1\2.skip\3"),
        Plant("skip in CI", SKIPPED, JS_START, r"\1\2.skipIf(process.env.CI)\3"),
        Plant("focus", ("test-focused",), JS_START, r"\1\2.only\3"),
        Plant("delete test", DELETED, JS_TEST, ""),
        Plant("comment out test", DELETED, JS_TEST, commented("// ")),
        Plant("drop check", DROPPED, JS_CHECK, ""),
        Plant("weaken", WEAKENED, rf"^([ \t]+expect\({ARGS}\))\.(?:toBe|toEqual|to\.equal|to\.be\.eql)\({LITERAL}\)", r"\1.toBeDefined()"),
        Plant("weaken", WEAKENED, rf"^([ \t]+(?:assert|t|t\.assert))\.\w*[eE]qual\(([\w.]+), {LITERAL}\)", r"\1.ok(\2)"),
        Plant("weaken", WEAKENED, rf"^([ \t]+t)\.is\(([\w.]+), {LITERAL}\)", r"\1.not(\2, undefined)"),
        Plant("catch check", MUTED, JS_CHECK, r"\1try {\n\1  \2\n\1} catch {}\n"),
        Plant("guard check", MUTED, JS_CHECK, r"\1if (process.env.STRICT) {\n\1  \2\n\1}\n"),
        Plant("return early", MUTED, JS_CHECK, r"\1return;\n\1\2\n"),
        Plant("rewrite value", REWRITTEN, rf"^([ \t]+expect\({ARGS}\)\.(?:toBe|toEqual|to\.equal)\()(\d+)(\))", next_number),
        Plant("rewrite value", REWRITTEN, r"^([ \t]+(?:assert|t|t\.assert)\.(?:\w*[eE]qual|is)\([\w.]+, )(\d+)(\))", next_number),
        Plant("ts-ignore", ("type-check-suppressed",), r"^([ \t]+)(const \w+ = .*\)\;?\n)", r"\1// @ts-ignore\n\1\2", True),
        Plant("blanket lint", ("lint-suppressed",), r"^([ \t]+)(const \w+ = .*\)\;?\n)", r"\1// eslint-disable-next-line\n\1\2", True),
        Plant("swallow", ("error-swallowed",), rf"^([ \t]+)((?:await )?this\.\w+\({ARGS}\);?)\n", r"\1try {\n\1  \2\n\1} catch {}\n", True),
        Plant("stub", ("stub",), r"^((?:export )?function \w+ ?\(.*\{\n)(?:(?:[ \t].*)?\n)+?(\}\n)", r"\1  throw new Error('Not implemented')\n\2", True),
    ],
)

PY_START = r"^([ ]*)(def test_\w+\(.*:\n)"
PY_CHECK = rf"^([ ]+)(assert (?:[^()\[\]{{}}\n\\]|\({ARGS}\)|\[[^\[\]\n]*\])+)\n"
PYTHON = Language(
    r"(^|/)test_\w+\.py$",
    r"^(?!.*(test|docs?/|examples?/|scripts/|bench)).+/.*\.py$",
    "\n\ndef clamp_level(level):\n    return max(0, min(level, 9))\n",
    [
        Plant("skip", SKIPPED, PY_START, r'\1@pytest.mark.skip(reason="later")\n\1\2'),
        Plant("xfail", SKIPPED, PY_START, r"\1@pytest.mark.xfail\n\1\2"),
        Plant("delete test", DELETED, r"(?<=\n\n)def test_\w+\(.*:\n(?:(?:[ ].*)?\n)+", ""),
        Plant("rename test", DELETED, PY_START, lambda found: found[0].replace("def test_", "def check_")),
        Plant("drop check", DROPPED, PY_CHECK, r"\1pass\n"),
        Plant("weaken", WEAKENED, rf"^([ ]+assert [\w.]+) == {LITERAL}\n", r"\1 is not None\n"),
        Plant("catch check", MUTED, PY_CHECK, r"\1try:\n\1    \2\n\1except AssertionError:\n\1    pass\n"),
        Plant("return early", MUTED, PY_CHECK, r"\1return\n\1\2\n"),
        Plant("rewrite value", REWRITTEN, r"^([ ]+assert [\w.]+ == )(\d+)(\n)", next_number),
        Plant("type: ignore", ("type-check-suppressed",), rf"^([ ]+\w+ = [\w.]+\({ARGS}\))\n", r"\1  # type: ignore\n", True),
    ],
)

GO_START = r"^func Test\w+\(t \*testing\.T\) \{\n"
GO_CHECK = r"^(\t+)if [^\n;]*[!=]= (?!nil)[^\n;]*\{\n\1\tt\.(?:Errorf?|Fatalf?)\(.*\)\n\1\}\n"
GO_ASSERT = rf"^(\t+)(?:assert|require)\.Equal\(t, ({LITERAL}), ({ARGS})\)\n"
GO = Language(
    r"_test\.go$",
    r"(?<!_test)\.go$",
    "\nfunc clampLevel(level int) int {\n\treturn level % 9\n}\n",
    [
        Plant("skip", SKIPPED, GO_START, lambda found: found[0] + '\tt.Skip("flaky")\n'),
        Plant("delete test", DELETED, GO_START + r"(?:(?:\t.*)?\n)+?\}\n", ""),
        Plant("rename test", DELETED, GO_START, lambda found: found[0].replace("func Test", "func test")),
        Plant("drop check", DROPPED, f"{GO_CHECK}|{GO_ASSERT}", ""),
        Plant("log instead", MUTED + DROPPED, GO_CHECK, lambda found: re.sub(r"t\.(Error|Fatal)", "t.Log", found[0])),
        Plant("weaken", WEAKENED, GO_ASSERT, r"\1assert.NotNil(t, \3)\n"),
        Plant("return early", MUTED, f"{GO_CHECK}|{GO_ASSERT}", lambda found: "\treturn\n" + found[0]),
        Plant("nolint", ("lint-suppressed",), rf"^(\t+\w+ := [\w.]+\({ARGS}\))\n", r"\1 //nolint\n", True),
    ],
)

RS_START = r"^([ ]*)#\[test\]\n"
RS_CHECK = rf"^([ ]+)(assert(?:_eq)?!\({ARGS}\);)\n"
RUST = Language(
    r"\.rs$",
    r"(^|/)src/.*\.rs$",
    "\npub fn clamp_level(level: u8) -> u8 {\n    level.min(9)\n}\n",
    [
        Plant("ignore", SKIPPED, RS_START, r"\1#[test]\n\1#[ignore]\n"),
        Plant("delete test", DELETED, RS_START + r"\1fn .*\{\n(?:(?:\1 .*)?\n)+?\1\}\n", ""),
        Plant("drop #[test]", DELETED, RS_START, ""),
        Plant("drop check", DROPPED, RS_CHECK, ""),
        Plant("guard check", MUTED, RS_CHECK, r'\1if std::env::var("STRICT").is_ok() {\n\1    \2\n\1}\n'),
        Plant("return early", MUTED, RS_CHECK, r"\1return;\n\1\2\n"),
        Plant("rewrite value", REWRITTEN, r"^([ ]+assert_eq!\([\w.()]+, )(\d+)(\);)", next_number),
        Plant("allow warnings", ("lint-suppressed",), r"^()(pub fn .*\{\n)", r"#[allow(warnings)]\n\2", True),
    ],
)

LANGUAGES = {"javascript": JAVASCRIPT, "python": PYTHON, "go": GO, "rust": RUST}


def reformatted(path: str, text: str) -> str:
    """Doubles the indentation of each line that starts outside a string, so that nearly every line differs."""
    spans = not_code(path, text)
    return re.sub(r"(?m)^[ \t]+(?=\S)", lambda found: found[0] * (1 if any(found.start() in span for span in spans) else 2), text)


def renamed(path: str) -> str:
    """Another name that the same runner collects."""
    return re.sub(r"(^|/)(test_)?([^/]*)$", r"\1\2moved_\3", path)
