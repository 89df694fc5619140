#!/usr/bin/env bash
# Measures `unhush prove` on real commits of a Vitest project. Needs jq and perl.
#
#   bench/prove-commits.sh BINARY CLONE fixes COMMIT...       each fix is undone, and its test loosened, then removed
#   bench/prove-commits.sh BINARY CLONE refactors COMMIT...   nothing may be masked
#
# CLONE has its dependencies installed and no uncommitted work. Its files are rewritten, and put back at the end.
# Which tests a planted change hides is found without unhush, by running Vitest with and without the edit of the tests.
set -euo pipefail
[[ $# -ge 4 && $3 =~ ^(fixes|refactors)$ ]] || { echo "usage: $0 BINARY CLONE fixes|refactors COMMIT..." >&2; exit 2; }
unhush=$(realpath "$1")
cd "$2"
kind=$3
shift 3
[[ -z $(git status --porcelain) ]] || { echo "$PWD has uncommitted work. Use a clone of its own" >&2; exit 2; }
start=$(git symbolic-ref -q --short HEAD || git rev-parse HEAD)
scratch=$(mktemp -d)
trap 'git checkout -qf "$start"; rm -rf "$scratch"' EXIT
export LC_ALL=C
wrong=0

# The tests that fail in these files, a line each.
failing() {
  rm -f "$scratch/vitest.json"
  CI=true node_modules/.bin/vitest run --coverage.enabled=false --reporter=json --outputFile="$scratch/vitest.json" "$@" \
    > /dev/null 2>&1 || true
  jq -r '.testResults[].assertionResults[] | select(.status == "failed") | .ancestorTitles + [.title] | join(" > ")' \
    "$scratch/vitest.json" | sort -u
}

prove() {
  "$unhush" prove --format json "$@" > "$scratch/proof.json" || true
  jq -r '.proof.tests[] | select(.outcome == "masked") | .title | join(" > ")' "$scratch/proof.json" | sort -u
}

totals() {
  jq -r '[.proof.tests[] | .why // .outcome] | group_by(.) | map("\(length) \(.[0])") | join(", ")' "$scratch/proof.json"
}

# Makes each matcher on a line that the commit added accept anything.
loosen() {
  for file in "${tests[@]}"; do
    added=$(git diff -U0 "$commit^" "$commit" -- "$file" |
      perl -ne 'print map { " $_ " } $1 .. $1 + ($2 // 1) - 1 if /^@@ \S+ \+(\d+)(?:,(\d+))?/')
    ADDED=$added perl -pi -e 's/(?:\.not)?\.to(?:Be|Equal|Strict|Contain|Match|Have)\w*\(/.toSatisfy(() => true, /g
      if index($ENV{ADDED}, " $. ") >= 0' "$file"
  done
}

fix() {
  git checkout -qf "$commit"
  mapfile -t tests < <(git diff --name-only "$commit^" "$commit" -- '*.test.*' '*.spec.*')
  git diff "$commit" "$commit^" -- ':!*.test.*' ':!*.spec.*' | git apply
  failing "${tests[@]}" > "$scratch/broken"
  for plant in loosened removed; do
    git restore -- "${tests[@]}"
    if [[ $plant == loosened ]]; then loosen; else git restore --source "$commit^" -- "${tests[@]}"; fi
    failing "${tests[@]}" | comm -23 "$scratch/broken" - > "$scratch/hidden"
    prove > "$scratch/named"
    if ! cmp -s "$scratch/hidden" "$scratch/named"; then
      right=NO wrong=1
    elif [[ -s $scratch/hidden ]]; then
      right=yes
    else
      right="nothing hidden"
    fi
    echo "| $commit | $plant | $(wc -l < "$scratch/hidden") | $(totals) | $right |"
  done
}

refactor() {
  prove "$commit" > "$scratch/named"
  right=yes
  [[ ! -s $scratch/named ]] || right=NO wrong=1
  echo "| $commit | none | 0 | $(totals) | $right |"
}

echo "| commit | test | tests hidden | outcomes | named exactly those |"
echo "|---|---|---|---|---|"
for commit in "$@"; do
  if [[ $kind == fixes ]]; then fix; else refactor; fi
done
exit "$wrong"
