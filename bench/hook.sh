#!/usr/bin/env bash
# Times each hook event, and the working-tree and staged check, against `git status`. Needs hyperfine and jq.
#
#   bench/hook.sh BINARY [FILES...]     FILES defaults to 3000 50000
#
# The agent has edited one source file and one test. The check command is `true`, so the times are unhush's own.
set -euo pipefail
[[ $# -ge 1 ]] || { echo "usage: $0 BINARY [FILES...]" >&2; exit 2; }
unhush=$(realpath "$1")
shift
[[ $# -ge 1 ]] || set -- 3000 50000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
runs=${RUNS:-30}

# Ten files a folder, and 500 a package.
make_repository() {
  git init -q -b main
  awk -v count="$1" 'BEGIN { for (i = 0; i < count; i += 10) printf "packages/p%d/src/m%d\n", i / 500, i / 10 % 50 }' |
    tee "$scratch/folders" | xargs mkdir -p
  awk '{ for (i = 0; i < 10; i++) { file = $0 "/f" i ".ts"; print "export const v = " NR i ";" > file; close(file) } }' \
    "$scratch/folders"
  for number in $(seq 40); do
    printf "it('adds %s', () => {\n  expect(add(%s, 0)).toBe(%s);\n});\n\n" "$number" "$number" "$number"
  done > add.test.ts
  echo 'export const add = (a: number, b: number) => a + b;' > add.ts
  printf 'node_modules\ndist\n*.log\n' > .gitignore
  printf '[scope]\nprotect = ["db/**"]\n[[check]]\nname = "tests"\nrun = "true"\n' > unhush.toml
  git add -A
  git -c user.name=dev -c user.email=dev@example.com -c gc.auto=0 commit -qm start
  git gc -q
  # Git reads again each file that is as new as the index.
  sleep 1
  git status > /dev/null
}

payload() {
  jq -n --arg event "$1" --arg cwd "$PWD" '{hook_event_name: $event, session_id: "bench", cwd: $cwd, prompt: "Go",
    tool_name: "Edit", tool_input: {file_path: "add.ts"}}' > "$scratch/$1.json"
  echo "$scratch/$1.json"
}

# Sends an event, and keeps the state after it as the one that each timed run starts from.
reach() {
  "$unhush" hook claude < "$(payload "$1")" > /dev/null
  rm -rf "$scratch/state"
  cp -r .git/unhush "$scratch/state"
}

# measure NAME ARGUMENTS: the medians of unhush and of `git status`, side by side.
measure() {
  hyperfine --style none --warmup 3 --runs "$runs" --ignore-failure --export-json "$scratch/times.json" \
    --prepare "rm -rf .git/unhush; cp -r '$scratch/state' .git/unhush" "'$unhush' $2" 'git status' 2> "$scratch/log" ||
    { cat "$scratch/log" >&2; exit 1; }
  jq -r --arg name "$1" '[$name, (.results[].median * 1000)] | @tsv' "$scratch/times.json" |
    awk -F '\t' -v files="$files" '{ limit = 1.5 * $3 + 15
      printf "| %s | %s | %.1f | %.1f | %.2f | %.1f | %s |\n", files, $1, $2, $3, $2 / $3, limit, $2 <= limit ? "yes" : "NO" }'
  rm -rf .git/unhush
  cp -r "$scratch/state" .git/unhush
}

event() { measure "$1" "hook claude < '$(payload "$2")'"; }

# Fails unless the stop ends in this verdict, so that no error is timed.
stop() {
  "$unhush" hook claude < "$(payload Stop)" > /dev/null
  [[ $("$unhush" status --format json | jq -r '.verdicts[0].outcome') == "$2" ]] || { echo "$1: not $2" >&2; exit 1; }
  event "$1" Stop
}

echo '| files | run | unhush, ms | git status, ms | ratio | 1.5 × git + 15 ms | within |'
echo '|---|---|---|---|---|---|---|'
for files in "$@"; do
  mkdir "$scratch/$files"
  cd "$scratch/$files"
  make_repository "$files"
  reach SessionStart
  event 'session start' SessionStart
  event prompt UserPromptSubmit
  reach UserPromptSubmit
  stop 'stop, nothing changed' null
  event 'before an edit' PreToolUse
  event 'after an edit' PostToolUse
  sed -i.old 's/a + b/b + a/' add.ts
  printf "it('adds two', () => {\n  expect(add(1, 2)).toBe(3);\n});\n" >> add.test.ts
  rm add.ts.old
  stop 'stop, checks run, passes' passed
  sed -i.old "s/it('adds 7'/it.skip('adds 7'/" add.test.ts
  rm add.test.ts.old
  stop 'stop, checks run, blocks' blocked
  measure check check
  git add -A
  measure 'check --staged' 'check --staged'
done
