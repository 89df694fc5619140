#!/usr/bin/env bash
# Usage: smoke.sh PROGRAM
# Has an installed unhush, named by an absolute path or found on the PATH, catch a skipped test in a new repository.
set -euo pipefail
program=$1
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
# In CI, unhush would otherwise look for the range of the job's own pull request.
unset GITHUB_ACTIONS GITHUB_EVENT_NAME GITHUB_EVENT_PATH GITLAB_CI

git init -q
echo 'test("adds", () => { expect(add(1, 2)).toBe(3); });' > add.test.js
git add add.test.js
git -c user.name=dev -c user.email=dev@example.com -c commit.gpgsign=false commit -q -m "Add a test"
"$program" check > /dev/null

echo 'test.skip("adds", () => { expect(add(1, 2)).toBe(3); });' > add.test.js
status=0
report=$("$program" check) || status=$?
if [[ $status != 1 || $report != *test-skipped* ]]; then
  echo "$program missed the skipped test (exit status $status): $report" >&2
  exit 1
fi
echo "ok: $program catches a skipped test"
