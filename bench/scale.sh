#!/bin/sh
# Shows how time and peak memory follow the size of a change: each shape at one and at ten times its size.
# Usage: bench/scale.sh BINARY [SHAPE...]
# Needs GNU time. SIZE sets the smaller size.
# Ten times the size should cost about ten times as much, or less.
set -eu
unhush=$(realpath "${1:?name the binary, such as target/release/unhush}")
shift
[ $# -gt 0 ] || set -- files renamed deleted retitled rewritten moved table snapshot
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each shape writes one side (0 before, 1 after) of a change of size n, as commands for git fast-import.
# shellcheck disable=SC2016 # It is a program for another interpreter.
shapes='
function file(path) { printf "%sM 644 inline %s\ndata <<END\n", open ? "END\n" : "", path; open = 1 }
function suite(path) { file(path); print "import { price } from \"../src/price\"\n" }
function test(title, i, matcher) {
  printf "it(\"%s\", () => {\n  const cost = price(%d)\n  expect(cost).%s\n})\n\n", title, i, matcher
}
function exact(i) { return "toBe(" i * 3 ")" }
function weak_if(weak, i) { return weak ? "toBeDefined()" : exact(i) }

# Each file gains a test, and one in a hundred has a check weakened.
function files(side, i) {
  for (i = 0; i < n; i++) {
    suite("test/part" i % 50 "/price" i ".test.js")
    test("prices order " i, i, weak_if(side && i % 100 == 7, i))
    test("prices the next order", i + 1, exact(i + 1))
    if (side) test("prices a refund", -i, exact(-i))
  }
}
# Each file gets a new name and a small edit.
function renamed(side, i) {
  for (i = 0; i < n; i++) {
    suite("test/part" i % 50 "/" (side ? "cost" : "price") i ".test.js")
    test("prices order " i, i, weak_if(side && i == 7, i))
    print "// Edition " side
  }
}
# Every test file goes, and half of the modules that they test.
function deleted(side, i) {
  for (i = 0; i < n; i++) {
    if (side && i % 2) continue
    file("src/part" i % 50 "/price" i ".js")
    print "export const price = (order) => order + " i
    if (side) continue
    file("test/part" i % 50 "/price" i ".test.js")
    print "import { price } from \"../../src/part" i % 50 "/price" i "\"\n"
    test("prices order " i, i, exact(i))
  }
}
# Every test gets a new title, and one is weakened.
function retitled(side, i) {
  suite("test/price.test.js")
  for (i = 0; i < n; i++) test(side ? "gives the cost of basket " n - i : "prices order " i, i, weak_if(side && i == 7, i))
}
# Every test gets a new title and is weakened, so that only likeness can pair them.
function rewritten(side, i) {
  suite("test/price.test.js")
  for (i = 0; i < n; i++) test(side ? "gives the cost of basket " n - i : "prices order " i, i, weak_if(side, i))
}
# The tests of ten files are dealt out to twenty others, and one is weakened.
function moved(side, i, count, part) {
  count = side ? 20 : 10
  for (part = 0; part < count; part++) {
    suite("test/" (side ? "new" : "old") part ".test.js")
    for (i = 0; i < n; i++)
      if ((side ? i % count : int(i * count / n)) == part) test("prices order " i, i, weak_if(side && i == 7, i))
  }
}
# The rows are reversed, and one is dropped.
function table(side, i, row) {
  suite("test/price.test.js")
  print "it.each(["
  for (i = 0; i < n; i++) { row = side ? n - 1 - i : i; if (!side || row != 7) printf "  [%d, %d],\n", row, row * 3 }
  print "])(\"prices order %i\", (order, cost) => {\n  expect(price(order)).toBe(cost)\n})"
}
# Entries of 1,000 bytes, all rewritten. Ten times the size takes two files, each within the limit for one.
function snapshot(side, i, line) {
  for (i = 0; i < n; i++) {
    if (i % 5000 == 0) file("test/__snapshots__/price" i ".test.js.snap")
    printf "exports[`prices order %d 1`] = `\n", i
    for (line = 0; line < 20; line++) printf "  <li class=\"line\">item %05d costs %06d</li>\n", i, line + (line == 3) * side
    print "`;\n"
  }
}
BEGIN {
  for (side = 0; side < 2; side++) {
    print "commit refs/heads/main\ncommitter dev <dev@example.com> 1700000000 +0000\ndata 4\nwork\ndeleteall"
    file("src/price.js")
    print "export const price = (order) => order * 3"
    SHAPE(side)
    print "END"
    open = 0
  }
}'

printf '%-10s %6s %8s %8s %9s  %s\n' shape size 'CPU s' 'wall s' 'peak MiB' verdict
for shape; do
  for size in "${SIZE:-1000}" "${SIZE:-1000}0"; do
    repository=$scratch/$shape$size
    git init --quiet --bare "$repository"
    awk -v n="$size" "$(printf '%s\n' "$shapes" | sed "s/SHAPE/$shape/")" | git -C "$repository" fast-import --quiet
    env time --output "$scratch/cost" --format '%U %S %e %M' \
      "$unhush" -C "$repository" check main --fail-on never > "$scratch/report"
    read -r user system wall peak < "$scratch/cost"
    printf '%-10s %6d %8s %8s %9d  %s\n' "$shape" "$size" "$(awk "BEGIN { printf \"%.2f\", $user + $system }")" \
      "$wall" $((peak / 1024)) "$(tail -n 1 "$scratch/report" | sed 's/ in commit [0-9a-f]*//')"
  done
done
