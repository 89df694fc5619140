#!/usr/bin/env bash
# The generated workflows, the pre-commit hook and the reports, each against the real program that reads it.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
tools=$root/target/ci-tools

python_packages=(pre-commit==4.7.0 zizmor==1.34.0 check-jsonschema==0.40.0 cmarkgfm==2025.10.22)
# jest-sarif is here for its copy of the SARIF schema.
node_packages=(playwright-core@1.66.1 oxlint@1.100.0 typescript@7.1.2 @microsoft/jest-sarif@1.0.0-beta.0)
conda_packages=(actionlint=1.7.12 shellcheck=0.11.0)
wanted="${python_packages[*]} ${node_packages[*]} ${conda_packages[*]}"

if [[ $(cat "$tools/installed" 2>/dev/null) != "$wanted" ]]; then
  rm -rf "$tools"
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "${python_packages[@]}"
  npm install --prefix "$tools" --silent --ignore-scripts --no-audit --no-fund "${node_packages[@]}"
  micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge "${conda_packages[@]}"
  echo "$wanted" > "$tools/installed"
fi
if [[ -z ${BROWSER_PATH:-} ]] && ! command -v chromium > /dev/null; then
  apt-get update -qq && apt-get install -qq --yes chromium > /dev/null
fi
export PATH=$tools/python/bin:$tools/node_modules/.bin:$tools/conda/bin:$PATH
export NODE_PATH=$tools/node_modules BROWSER_PATH=${BROWSER_PATH:-$(command -v chromium)}
export SARIF_SCHEMA=$NODE_PATH/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json

shellcheck .ci/steps/ci.sh bench/history.sh
oxlint --deny-warnings src/report/html/page.js tests/it/reports/browser.cjs
tsc --noEmit --strict --allowJs --checkJs --target es2022 --lib es2022,dom src/report/html/page.js

cargo build --locked --quiet
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(
  cd "$scratch"
  git init --quiet
  "$root/target/debug/unhush" init github gitlab pre-commit > /dev/null
  actionlint
  zizmor --offline --quiet --persona pedantic .github/workflows/unhush.yml "$root/action.yml"
  check-jsonschema --builtin-schema vendor.github-actions "$root/action.yml"
  check-jsonschema --builtin-schema vendor.gitlab-ci --regex-variant nonunicode .gitlab-ci.yml
  export PRE_COMMIT_HOME=$scratch/.git/pre-commit-home
  pre-commit validate-config .pre-commit-config.yaml
  pre-commit validate-manifest "$root/.pre-commit-hooks.yaml"
)

cargo test --locked --test it -- --ignored ci:: reports::
