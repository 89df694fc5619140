#!/usr/bin/env node
// Starts the binary that the package manager installed for this platform.
"use strict";

const { spawn } = require("node:child_process");

const platform = `${process.platform}-${process.arch}`;
// Some package managers install both Linux packages. The musl one is static, so it runs on either system.
const packages = process.platform === "linux" ? [`${platform}-musl`, `${platform}-gnu`] : [platform];

function findBinary() {
  for (const name of packages) {
    try {
      return require.resolve(`unhush-${name}/${process.platform === "win32" ? "unhush.exe" : "unhush"}`);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return undefined;
}

/** @param {string} message */
function fail(message) {
  console.error(`unhush: ${message}`);
  // 2 means "could not judge", but from a hook it would block the agent.
  process.exitCode = process.argv[process.argv[2] === "-C" ? 4 : 2] === "hook" ? 1 : 2;
}

/** @param {string} binary */
function run(binary) {
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    // The binary must get to end the checks that it started. Windows tells it directly, and `kill` would not wait.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}. Install unhush again on this machine`));
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 2;
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
  });
}

const binary = findBinary();
if (binary) {
  run(binary);
} else {
  fail(
    `no binary for ${platform} is installed. Install unhush again on this machine, with optional dependencies, ` +
      "or build it with cargo",
  );
}
