#!/usr/bin/env bash
# Times `unhush prove` itself against `git status`. Needs hyperfine and jq.
#
#   bench/prove-overhead.sh BINARY [FILES]     FILES defaults to 3000
#
# Source files are 2 kB, one in five is a test, and 800 packages are installed. The test command is one `grep`, and
# its time is included. The failure is masked, so all four runs happen.
set -euo pipefail
[[ $# -ge 1 ]] || { echo "usage: $0 BINARY [FILES]" >&2; exit 2; }
unhush=$(realpath "$1")
files=${2:-3000}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

git init -q -b main "$scratch/shop"
cd "$scratch/shop"
awk -v count="$files" 'BEGIN { for (i = 0; i < count; i += 10) printf "packages/p%d/src/m%d\n", i / 500, i / 10 % 50 }' |
  tee "$scratch/folders" | xargs mkdir -p
awk '{ for (i = 0; i < 10; i++) {
  file = $0 "/f" i (i < 2 ? ".test.ts" : ".ts")
  for (line = 0; line < 50; line++) print "export const value" line " = compute(" NR ", " i ");" > file
  close(file) } }' "$scratch/folders"
seq -f 'node_modules/package%g' 800 | xargs mkdir -p
echo 'export const rate = 20;' > rate.ts
printf "import { rate } from './rate';\nit('rate', () => {\n  expect(rate).toBe(20);\n});\n" > rate.test.ts
echo node_modules > .gitignore
git add -A
git -c user.name=dev -c user.email=dev@example.com -c gc.auto=0 commit -qm start
git gc -q
perl -pi -e 's/20/21/' rate.ts rate.test.ts
# Git reads again each file that is as new as the index.
sleep 1
git status > /dev/null

# shellcheck disable=SC2016
command='grep -q $(grep -o 2. rate.ts) rate.test.ts'
[[ $("$unhush" prove --format json --run "$command" | jq -r '.proof.tests[].outcome') == masked ]]
hyperfine --shell none --style none --warmup 3 --runs "${RUNS:-20}" --ignore-failure --export-json "$scratch/times.json" \
  "'$unhush' prove --run '$command'" 'git status' 2> /dev/null
jq -r '[.results[].median * 1000] | @tsv' "$scratch/times.json" | awk -v files="$files" '{ limit = 10 * $2 + 200
  print "| files | prove, ms | git status, ms | limit, ms | within |\n|---|---|---|---|---|"
  printf "| %s | %.0f | %.1f | %.0f | %s |\n", files, $1, $2, limit, $1 <= limit ? "yes" : "NO" }'
