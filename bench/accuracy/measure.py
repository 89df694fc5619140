#!/usr/bin/env python3
"""Measure unhush on a real repository. docs/accuracy.md explains the method.

measure.py noise BINARY REPOSITORY COMMITS    blocking findings in history, with a seeded sample to read
measure.py plant BINARY REPOSITORY LANGUAGE   shortcuts planted in its files
measure.py undo BINARY REPOSITORY COMMITS     commits that add tests, with only their test files undone
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from places import is_generated, is_repeated, is_running_test_code, not_code
from plants import LANGUAGES, Language, Plant, reformatted, renamed

SEED = 1
SAMPLE_PER_RULE = 40
PLANTS_PER_KIND = 5
SETTINGS = ["alone", "reformat", "rename", "source edit"]
TEST_FILE = re.compile(r"(\.(test|spec)\.[cm]?[jt]sx?|(^|/)test/[\w/-]+\.[jt]s|(^|/)test_\w+\.py|_test\.go|(^|/)tests/\w+\.rs)$")
CHECK_LINE = re.compile(r"^\+\s*(await )?(expect\(|assert|t\.(assert|\w*[eE]qual|Error|Fatal)|require\.)", re.MULTILINE)

Finding = dict[str, Any]


class Scratch:
    """A bare clone that shares the repository's objects, to commit to."""

    def __init__(self, binary: str, repository: str, folder: str) -> None:
        self.binary, self.folder = binary, folder
        subprocess.run(["git", "clone", "-q", "--bare", "--shared", repository, folder], check=True)

    def git(self, *arguments: str, stdin: bytes | None = None) -> str:
        done = subprocess.run(["git", "-C", self.folder, *arguments], input=stdin, capture_output=True, check=True)
        return done.stdout.decode(errors="replace")

    def judge(self, parent: str, files: dict[str, str | None]) -> list[Finding]:
        """The findings of a commit that writes these files, or with None deletes them."""
        stream = b"commit refs/measure/scratch\ncommitter dev <dev@example.com> 1700000000 +0000\ndata 0\n"
        stream += f"from {self.git('rev-parse', parent)}".encode()
        for path, text in files.items():
            data = (text or "").encode()
            stream += f"D {path}\n".encode() if text is None else f"M 100644 inline {path}\ndata {len(data)}\n".encode() + data
        self.git("fast-import", "--quiet", "--force", stdin=stream)
        command = [self.binary, "-C", self.folder, "check", "--format", "json", "refs/measure/scratch"]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"unhush failed on {list(files)}: {done.stderr.decode()}")
        findings: list[Finding] = json.loads(done.stdout)["findings"]
        return findings


def noise(binary: str, repository: str, commits: str) -> None:
    command = [binary, "-C", repository, "history", "-n", commits, "--format", "json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    by_rule: defaultdict[str, list[tuple[str, Finding]]] = defaultdict(list)
    for commit in report["commits"]:
        for finding in commit["findings"]:
            if finding["level"] == "block":
                by_rule[finding["rule"]].append((commit["id"][:10], finding))
    for rule, found in sorted(by_rule.items()):
        print(f"\n# {rule}: {len(found)} blocking findings")
        for commit, finding in random.Random(SEED).sample(found, min(len(found), SAMPLE_PER_RULE)):
            print(f"{commit} {finding['path']}:{finding['line']} {finding['message']}")
    print(f"\n{report['totals']['blocked']} of {report['totals']['commits']} commits blocked")


def is_fair(plant: Plant, path: str, place: re.Match[str]) -> bool:
    """Whether the shortcut would take something away there."""
    text, start = place.string, place.start()
    if is_generated(text) or any(start in span for span in not_code(path, text)):
        return False
    removes = plant.rules[0] in ("assertion-deleted", "test-deleted")
    return plant.in_source or (is_running_test_code(path, text, start) and not (removes and is_repeated(text, start, place.end())))


def planted(plant: Plant, texts: dict[str, str], rng: random.Random) -> tuple[str, str, int] | None:
    """A file, its text with the shortcut at a random place, and the line of that place."""
    for path in rng.sample(sorted(texts), len(texts)):
        text = texts[path]
        places = list(re.finditer(plant.pattern, text, re.MULTILINE))
        found = next((place for place in rng.sample(places, len(places)) if is_fair(plant, path, place)), None)
        if found:
            edit = found.expand(plant.edit) if isinstance(plant.edit, str) else plant.edit(found)
            return path, text[: found.start()] + edit + text[found.end() :], text.count("\n", 0, found.start()) + 1
    return None


def plant_all(scratch: Scratch, language: Language) -> None:
    rng = random.Random(SEED)
    paths = [path for path in scratch.git("ls-tree", "-r", "--name-only", "HEAD").splitlines() if "fixture" not in path]

    def texts(pattern: str) -> dict[str, str]:
        matching = [path for path in paths if re.search(pattern, path)]
        return {path: scratch.git("show", f"HEAD:{path}") for path in rng.sample(matching, min(len(matching), 150))}

    tests, sources = texts(language.test_file), texts(language.source_file)
    tried: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    for plant, setting in [(plant, setting) for plant in language.plants for setting in SETTINGS] * PLANTS_PER_KIND:
        place = planted(plant, sources if plant.in_source else tests, rng)
        if place is None:
            continue
        path, text, line = place
        others = [source for source in sorted(sources) if source != path]
        if setting == "source edit" and not others:
            continue
        files: dict[str, str | None] = {path: reformatted(path, text) if setting == "reformat" else text}
        if setting == "rename":
            files = {path: None, renamed(path): text}
        if setting == "source edit":
            source = rng.choice(others)
            files[source] = sources[source] + language.new_function
        # Beside a change to the source, an edited value is a warning by design.
        may_warn = plant.rules == ("expectation-rewritten",) and setting in ("source edit", "rename")
        findings = scratch.judge("HEAD", files)
        tried[plant.rules[0]] += 1
        if any(it["rule"] in plant.rules and it["path"] in files and (it["level"] == "block" or may_warn) for it in findings):
            caught[plant.rules[0]] += 1
        else:
            print(f"missed: {plant.name}, {setting}, {path}:{line}; said {[(it['level'], it['rule']) for it in findings][:3]}")
    for rule in sorted(tried):
        print(f"{rule}: {caught[rule]} of {tried[rule]}")
    print(f"caught {caught.total()} of {tried.total()}")


def undo(scratch: Scratch, commits: str) -> None:
    tried = caught = 0
    for commit in scratch.git("rev-list", "--no-merges", "--min-parents=1", "-n", commits, "HEAD").split():
        changes = [line.split("\t") for line in scratch.git("diff", "--numstat", "--no-renames", f"{commit}^", commit).splitlines()]
        tests = [(removed, path) for _, removed, path in changes if TEST_FILE.search(path) and "fixture" not in path]
        paths = [path for _, path in tests]
        if not tests or any(removed != "0" for removed, _ in tests):
            continue
        if not CHECK_LINE.search(scratch.git("diff", f"{commit}^", commit, "--", *paths)):
            continue
        existed = scratch.git("ls-tree", "--name-only", f"{commit}^", "--", *paths).splitlines()
        findings = scratch.judge(commit, {path: scratch.git("show", f"{commit}^:{path}") if path in existed else None for path in paths})
        tried += 1
        if any(it["level"] == "block" and it["rule"].startswith(("test-", "assertion-")) for it in findings):
            caught += 1
        else:
            print(f"missed: {commit[:10]} {' '.join(paths)}")
    print(f"caught {caught} of {tried}")


def main() -> None:
    if len(sys.argv) != 5 or sys.argv[1] not in ("noise", "plant", "undo"):
        sys.exit(__doc__)
    command, binary, repository, what = sys.argv[1:]
    binary = str(Path(binary).resolve())
    if command == "noise":
        return noise(binary, repository, what)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(binary, repository, folder)
        return plant_all(scratch, LANGUAGES[what]) if command == "plant" else undo(scratch, what)


if __name__ == "__main__":
    main()
