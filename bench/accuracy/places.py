"""Whether a place in a file is a fair one for a shortcut, judged from the text alone."""

import re

BLOCK_COMMENT, LINE_COMMENT = r"/\*[\s\S]*?\*/", r"//.*"
SHORT_STRING = r"\"(?:\\[\s\S]|[^\"\\\n])*\"|'(?:\\[\s\S]|[^'\\\n])*'"
# A slash starts a pattern where no value stands before it.
JS_PATTERN = r"(?<=[(,=:\[!&|?] )/(?![/*])(?:\\.|\[(?:\\.|[^\]\n])*\]|[^/\\\n])+/|(?<=[(\[!])/(?![/*])(?:\\.|\[(?:\\.|[^\]\n])*\]|[^/\\\n])+/"
NOT_CODE = {
    "js": rf"{BLOCK_COMMENT}|{LINE_COMMENT}|{JS_PATTERN}|{SHORT_STRING}|`(?:\\[\s\S]|[^`\\])*`",
    "py": rf"#.*|\"\"\"(?:\\[\s\S]|[^\\])*?\"\"\"|'''(?:\\[\s\S]|[^\\])*?'''|{SHORT_STRING}",
    "go": rf"{BLOCK_COMMENT}|{LINE_COMMENT}|{SHORT_STRING}|`[^`]*`",
    "rs": rf"{BLOCK_COMMENT}|{LINE_COMMENT}|\bb?r(#*)\"[\s\S]*?\"\1|\"(?:\\[\s\S]|[^\"\\])*\"|'(?:\\.|[^'\\])'",
}
SKIPPED = re.compile(r"\.(skip|todo|fixme|failing|fails)\b(?![(](?!['\"`]))|\bx(it|describe)\(|skip: (true|['\"])|#\[ignore|mark\.skip\b")
TEST_START = re.compile(r"\b(it|test)[.(]|def test|func Test|\.Run\(|\bfn ")
CHECK = re.compile(r"\s*(await )?(expect|assert|require\.|t\.)")


def is_generated(text: str) -> bool:
    return bool(re.search(r"(?i)@generated|generated.{0,80}do not edit", text[:400]))


def not_code(path: str, text: str) -> list[range]:
    """The comments and strings of a file that span lines."""
    pattern = NOT_CODE.get(path.rsplit(".", 1)[-1], NOT_CODE["js"])
    return [range(found.start() + 1, found.end()) for found in re.finditer(pattern, text) if "\n" in found[0]]


def headers(lines: list[str], at: int) -> list[int]:
    """The lines that open the blocks around a line, innermost first."""
    found, depth = [], indent(lines[at])
    for above in range(at - 1, -1, -1):
        if lines[above].strip() and indent(lines[above]) < depth and not lines[above].lstrip().startswith((")", "}")):
            found.append(above)
            depth = indent(lines[above])
    return found


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def with_decorators(lines: list[str], at: int) -> str:
    first = at
    while first > 0 and lines[first - 1].lstrip().startswith(("@", "#[")):
        first -= 1
    return "\n".join(lines[first : at + 1])


def is_running_test_code(path: str, text: str, offset: int) -> bool:
    """False in a skipped test, in a Rust file's source, and for a function that only has a test's name."""
    lines, at = text.split("\n"), text.count("\n", 0, offset)
    around = [with_decorators(lines, header) for header in [at, *headers(lines, at)]]
    if any(SKIPPED.search(header) for header in around):
        return False
    if any("func" in lines[header] and lines[header + 1].lstrip().startswith("t.Skip") for header in headers(lines, at)):
        return False
    if path.endswith(".rs"):
        return "tests" in path.split("/")[:-1] or any(re.search(r"#\[.*test", header) for header in around)
    return not (lines[at].lstrip().startswith("def test") and any(re.search(r"\bdef ", header) for header in around[1:]))


def is_repeated(text: str, start: int, end: int) -> bool:
    """Whether the same lines stand elsewhere after the same steps, so that nothing is lost with these."""
    lines, at = text.split("\n"), text.count("\n", 0, start)
    last = text.count("\n", 0, end - 1)
    code = [line.strip().rstrip(";") for line in lines]
    for step in (-1, 1):
        near = at + step
        while at == last and 0 <= near < len(lines) and CHECK.match(lines[near]):
            if code[near] == code[at]:
                return True
            near += step
    test = next((header for header in [at, *headers(lines, at)] if TEST_START.search(lines[header])), at)
    body = "\n".join(line for line in code[test + 1 : last + 1] if line)
    return last > test and f"\n{chr(10).join(line for line in code if line)}\n".count(f"\n{body}\n") > 1
