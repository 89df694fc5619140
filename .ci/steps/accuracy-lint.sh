#!/usr/bin/env bash
# Lints and type-checks the scripts that measure accuracy.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/tools/accuracy

[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
"$tools/bin/ruff" check --no-cache bench/accuracy
"$tools/bin/mypy" --strict --cache-dir "$tools/mypy-cache" bench/accuracy
