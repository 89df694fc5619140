#!/usr/bin/env bash
# Lints the npm package's JavaScript, the install scripts and this repository's workflows.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/tools/packaging

npm install --prefix "$tools" --loglevel=error --no-audit --no-fund --prefer-offline \
  oxlint@1.100.0 typescript@7.1.2 @types/node@20.19.43 > /dev/null
"$tools/node_modules/.bin/oxlint" --deny-warnings npm
"$tools/node_modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --module nodenext --resolveJsonModule \
  --typeRoots "$tools/node_modules/@types" --types node npm/pack.js npm/bin/unhush.js

[[ -x $tools/conda/bin/actionlint ]] ||
  micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge actionlint=1.7.12 shellcheck=0.11.0
[[ -x $tools/venv/bin/pip ]] || python3 -m venv "$tools/venv"
"$tools/venv/bin/pip" install --quiet --disable-pip-version-check zizmor==1.34.0
PATH=$tools/conda/bin:$PATH
shellcheck .ci/smoke.sh .ci/steps/install.sh .ci/steps/packaging-lint.sh
actionlint
"$tools/venv/bin/zizmor" --quiet --offline --persona pedantic .github/workflows
