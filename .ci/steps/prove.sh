#!/usr/bin/env bash
# Runs verify and prove against the real Vitest, Jest, node:test, Mocha, Playwright, pytest, go test and cargo test,
# and every command against the real Git LFS.
# Needs Node.js 20 or later, Python 3 and micromamba. Arguments pick tests by name.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/runners

python_packages=(pytest==9.2.0)
conda_packages=(git-lfs=3.7.1 go-nocgo=1.26.3 shellcheck=0.11.0)
wanted="${python_packages[*]} ${conda_packages[*]} $(cksum < tests/runners/package-lock.json)"

if [[ $(cat "$tools/installed" 2>/dev/null) != "$wanted" ]]; then
  rm -rf "$tools"
  mkdir -p "$tools/bin"
  cp tests/runners/package*.json "$tools"
  npm ci --prefix "$tools" --loglevel=error --ignore-scripts --no-audit --no-fund > /dev/null
  python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --disable-pip-version-check "${python_packages[@]}"
  micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge "${conda_packages[@]}"
  # Only these go on the path: a project's other runners must come from its own node_modules.
  ln -s ../node_modules/pnpm/bin/pnpm.cjs "$tools/bin/pnpm"
  ln -s ../venv/bin/pytest ../conda/bin/go ../conda/bin/git-lfs "$tools/bin"
  echo "$wanted" > "$tools/installed"
fi

"$tools/conda/bin/shellcheck" .ci/steps/prove.sh bench/*.sh
[[ $# -ge 1 ]] || set -- prove:: verify:: repositories::
cargo test --locked --test it -- --ignored "$@"
