#!/usr/bin/env bash
# Times `unhush history` against tamperguard run on each commit, and shows how memory follows the number of commits.
# Usage: bench/history.sh REPOSITORY [COMMITS]
# Needs hyperfine and GNU time. UNHUSH and TAMPERGUARD name the programs.
set -euo pipefail
repository=${1:?name a clone, such as one of honojs/hono}
commits=${2:-1000}
unhush=$(realpath "${UNHUSH:-$(dirname "$0")/../target/release/unhush}")
tamperguard=$(command -v "${TAMPERGUARD:-tamperguard}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

git -C "$repository" rev-list --no-merges --min-parents=1 --max-count="$commits" HEAD > "$scratch/commits"
cat > "$scratch/peer" << 'END'
while read -r commit; do "$1" --range "$commit^..$commit" --json --fail-on never || exit; done < "$2"
END
(
  cd "$repository"
  hyperfine --shell none --runs "${RUNS:-3}" \
    --command-name "unhush history" "'$unhush' history -n $commits --fail-on never --format json" \
    --command-name "tamperguard on each commit" "sh '$scratch/peer' '$tamperguard' '$scratch/commits'"
)

peak() {
  { env time --format "%M KiB peak, %e s" "$unhush" -C "$1" history -n "$2" --fail-on never > /dev/null; } 2>&1
}

echo
echo "Clean commits, each of which edits one function:"
git init --quiet --initial-branch main "$scratch/clean"
awk 'BEGIN {
  for (n = 1; n <= 64000; n++) {
    source = "export function total(price) {\n  return price + " n ";\n}\n"
    printf "commit refs/heads/main\ncommitter dev <dev@example.com> %d +0000\ndata 4\nwork\n", 1600000000 + n * 600
    printf "M 644 inline src/part%d.js\ndata %d\n%s\n", n % 20, length(source), source
  }
}' | git -C "$scratch/clean" fast-import --quiet
for number in 1000 4000 16000 64000; do
  printf '%6d commits: %s\n' "$number" "$(peak "$scratch/clean" "$number")"
done

echo
echo "$repository:"
for number in $((commits / 4)) $((commits / 2)) "$commits"; do
  printf '%6d commits: %s\n' "$number" "$(peak "$repository" "$number")"
done
