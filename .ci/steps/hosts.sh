#!/usr/bin/env bash
# Runs the hook under the real Claude Code, Codex and Gemini CLI, against a scripted model.
# Needs Linux, Node.js 20 or later, `make`, `unshare` and `ip`. Arguments pick tests by name.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/tools/hosts

npm install --prefix "$tools" --loglevel=error --no-audit --no-fund --prefer-offline \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 vitest@3.2.4 > /dev/null
cargo test --locked --test it -- --ignored hook::
cargo test --locked --test hosts --no-run

# In a network of their own, the clients can reach the scripted model and nothing else.
export UNHUSH_HOST_MODULES=$tools/node_modules
isolate=(unshare --net)
[[ $EUID == 0 ]] || isolate+=(--map-root-user)
PATH=$PATH:/usr/sbin:/sbin "${isolate[@]}" sh -c 'ip link set lo up && exec "$@"' sh \
  cargo test --locked --offline --test hosts -- --ignored "$@"
