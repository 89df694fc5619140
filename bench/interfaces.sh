#!/usr/bin/env bash
# Times one change through each way of giving it to `unhush check`, each format and the npm launcher, beside
# tamperguard given the same change in its nearest way.
# Usage: bench/interfaces.sh REPOSITORY FROM [TO]
# Needs hyperfine, Node.js and npm. UNHUSH and TAMPERGUARD name the programs.
set -euo pipefail
[[ $# -ge 2 ]] || { echo "usage: $0 REPOSITORY FROM [TO]" >&2; exit 2; }
root=$(realpath "$(dirname "$0")/..")
unhush=$(realpath "${UNHUSH:-$root/target/release/unhush}")
tamperguard=$(command -v "${TAMPERGUARD:-tamperguard}")
from=$(git -C "$1" rev-parse "$2")
to=$(git -C "$1" rev-parse "${3:-HEAD}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

node "$root/npm/pack.js" "$scratch/packed" "$(rustc --print host-tuple)=$unhush" > /dev/null
npm install --prefix "$scratch/npm" --offline --silent --no-audit --no-fund "$scratch"/packed/*.tgz
git clone --quiet --shared --no-checkout "$1" "$scratch/clone"
cd "$scratch/clone"
git checkout --quiet --detach "$from"
git diff --binary "$from" "$to" > ../change.diff

# measure NAME OURS THEIRS
measure() {
  # Findings give exit status 1, which hyperfine is told to ignore, so an error must show here.
  sh -c "$2 --fail-on never" > /dev/null
  hyperfine --ignore-failure --warmup 2 --runs "${RUNS:-9}" --export-csv ../times "$2" "$3" > /dev/null 2>&1
  awk -F, -v name="$1" 'NR > 1 { median[NR] = $(NF - 4) * 1000 }
    END { printf "%-14s %10.1f %15.1f %6.1f\n", name, median[2], median[3], median[3] / median[2] }' ../times
}

printf '%-14s %10s %15s %6s\n' interface 'unhush ms' 'tamperguard ms' ratio
peer="'$tamperguard' --range $from..$to"
for format in text json github sarif gitlab junit markdown html; do
  measure "$format" "'$unhush' check $from..$to --format $format" "$peer"
done
measure 'npm launcher' "../npm/node_modules/.bin/unhush check $from..$to" "$peer"
measure patch "'$unhush' check --patch ../change.diff" "'$tamperguard' ../change.diff"
git read-tree -u --reset "$to"
measure staged "'$unhush' check --staged" "git diff --staged | '$tamperguard'"
# git diff leaves out new files unless it is told of them.
git reset --quiet --intent-to-add
measure 'working tree' "'$unhush' check" "git diff | '$tamperguard'"
