#!/usr/bin/env bash
# Times `unhush check` against `tamperguard --range`, side by side as whole processes.
# Usage: bench/check.sh REPOSITORY [RANGE...]
# With no range: the last commit that edits a test, the last 20 commits and the last 400.
# Needs hyperfine. UNHUSH and TAMPERGUARD name the programs.
set -euo pipefail
repository=${1:?name a clone, such as one of honojs/hono}
shift
unhush=$(realpath "${UNHUSH:-$(dirname "$0")/../target/release/unhush}")
tamperguard=$(command -v "${TAMPERGUARD:-tamperguard}")
times=$(mktemp)
trap 'rm -f "$times"' EXIT
cd "$repository"

if [ $# -eq 0 ]; then
  commit=$(git log -1 --no-merges --diff-filter=M --format=%h -- '*.test.*' '*.spec.*' '*_test.go' 'tests/*.py' 'tests/*.rs' 'test/*')
  set -- "$commit^..$commit" HEAD~20..HEAD HEAD~400..HEAD
fi

printf '%-26s %6s %10s %15s %6s\n' range files 'unhush ms' 'tamperguard ms' ratio
for range; do
  # Findings give exit status 1, which hyperfine is told to ignore, so an error must show here.
  "$unhush" check "$range" --fail-on never > /dev/null
  hyperfine --shell none --ignore-failure --warmup 2 --runs "${RUNS:-15}" --export-csv "$times" \
    "'$unhush' check $range" "'$tamperguard' --range $range" > /dev/null 2>&1
  awk -F, -v range="$range" -v files="$(git diff --name-only "$range" | wc -l)" '
    NR > 1 { median[NR] = $(NF - 4) * 1000 }
    END { printf "%-26s %6d %10.1f %15.1f %6.1f\n", range, files, median[2], median[3], median[3] / median[2] }' "$times"
done
