#!/usr/bin/env bash
# Installs unhush in each supported way outside the checkout, and has each install catch a skipped test.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD
# One target folder and the dev profile, so that only unhush itself is compiled again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

smoke() { bash "$checkout/.ci/smoke.sh" "$1"; }

install_crate() {
  local name=$1
  shift
  (cd "$scratch" && cargo install --quiet --locked --debug --root "$name" "$@" 2> "$name.log") ||
    { cat "$scratch/$name.log" >&2; exit 1; }
  smoke "$scratch/$name/bin/unhush"
}

# In the current folder, where `program` is the project's own install: sets the hook up, and stops from a subfolder
# with a skipped test.
hook_blocks() {
  local program=$1 command answer
  git init -q
  mkdir src
  printf 'node_modules\n.venv\n' > .gitignore
  echo 'test("adds", () => { expect(add(1, 2)).toBe(3); });' > src/add.test.js
  "$program" init claude > /dev/null
  git add -A
  git -c user.name=dev -c user.email=dev@example.com -c commit.gpgsign=false commit -q -m "Set up unhush"
  echo 'test.skip("adds", () => { expect(add(1, 2)).toBe(3); });' > src/add.test.js
  command=$(node -p 'require("./.claude/settings.json").hooks.Stop[0].hooks[0].command')
  answer=$(export CLAUDE_PROJECT_DIR=$PWD && cd src &&
    sh -c "$command" <<< "{\"hook_event_name\": \"Stop\", \"session_id\": \"a\", \"cwd\": \"$PWD\"}")
  if [[ $command != *"$program hook claude" || $answer != *'"block"'*test-skipped* ]]; then
    echo "the hook did not block: $command answered $answer" >&2
    exit 1
  fi
  echo "ok: the hook finds $program from a subfolder"
}

echo "-- cargo"
# Cargo could take the checkout's build for that of another source. Different values here keep the builds apart.
apart=profile.dev.package.unhush.codegen-units
install_crate path --path "$checkout"
cargo package --quiet --locked --no-verify --allow-dirty
version=$("$scratch/path/bin/unhush" --version | cut -d ' ' -f 2)
tar -xmf "$CARGO_TARGET_DIR/package/unhush-$version.crate" -C "$scratch"
install_crate crate --path "$scratch/unhush-$version" --config "$apart=15"
# A repository of its own, since the checkout may be shallow or hold uncommitted work.
mkdir "$scratch/repository"
git ls-files -z | tar --null -T - -cf - | tar -xf - -C "$scratch/repository"
git -C "$scratch/repository" init -q
git -C "$scratch/repository" add -A
git -C "$scratch/repository" -c user.name=dev -c user.email=dev@example.com -c commit.gpgsign=false commit -q -m Source
install_crate git --git "file://$scratch/repository" --config "$apart=14" unhush

echo "-- npm"
node npm/pack.js "$scratch/tarballs" "$(rustc --print host-tuple)=$scratch/path/bin/unhush" > /dev/null
mkdir "$scratch/node project"
cd "$scratch/node project"
echo '{"private": true}' > package.json
npm install --loglevel=error --offline --ignore-scripts --no-audit --no-fund --save-dev "$scratch"/tarballs/*.tgz > /dev/null
smoke "$PWD/node_modules/.bin/unhush"
hook_blocks ./node_modules/.bin/unhush

# With no binary, the launcher must neither pass a check nor block an agent.
rm -r node_modules/unhush-*
for expected in "2 check" "1 hook"; do
  status=0
  message=$(node_modules/.bin/unhush "${expected#* }" 2>&1) || status=$?
  [[ $status == "${expected% *}" && $message == *"no binary for"* ]] ||
    { echo "with no binary, ${expected#* } gave $status: $message" >&2; exit 1; }
done

echo "-- wheel"
cd "$checkout"
tools=$CARGO_TARGET_DIR/tools/maturin
[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check maturin==1.17.3
"$tools/bin/maturin" build --quiet --profile dev --out "$scratch/wheels"
mkdir "$scratch/python project"
cd "$scratch/python project"
python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --no-index "$scratch"/wheels/*.whl
smoke "$PWD/.venv/bin/unhush"
hook_blocks ./.venv/bin/unhush
