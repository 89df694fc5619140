// Usage: node npm/pack.js OUT_FOLDER RUST_TARGET=BINARY...
// Writes a tarball for each binary, and one for the launcher, which depends on exactly those.
"use strict";

const { execFileSync, execSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/** @type {Record<string, { os: string, cpu: string, libc?: "glibc" | "musl" } | undefined>} */
const PLATFORMS = {
  "x86_64-unknown-linux-gnu": { os: "linux", cpu: "x64", libc: "glibc" },
  "aarch64-unknown-linux-gnu": { os: "linux", cpu: "arm64", libc: "glibc" },
  "x86_64-unknown-linux-musl": { os: "linux", cpu: "x64", libc: "musl" },
  "aarch64-unknown-linux-musl": { os: "linux", cpu: "arm64", libc: "musl" },
  "x86_64-apple-darwin": { os: "darwin", cpu: "x64" },
  "aarch64-apple-darwin": { os: "darwin", cpu: "arm64" },
  "x86_64-pc-windows-msvc": { os: "win32", cpu: "x64" },
  "aarch64-pc-windows-msvc": { os: "win32", cpu: "arm64" },
};
const root = path.dirname(__dirname);

/** Cargo.toml is the one place that holds the version. */
function crateFields() {
  const query = ["metadata", "--no-deps", "--format-version", "1"];
  const [crate] = JSON.parse(execFileSync("cargo", query, { cwd: root, encoding: "utf8" })).packages;
  const { version, description, license, keywords, repository } = crate;
  return { version, description, license, keywords, repository: repository ?? undefined };
}

/**
 * @param {string} out
 * @param {object} manifest
 * @param {Record<string, string>} files The source of each path in the package.
 * @param {string} program The path that is executable.
 */
function pack(out, manifest, files, program) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "unhush-npm-"));
  try {
    const licenses = Object.fromEntries(["LICENSE-MIT", "LICENSE-APACHE"].map((name) => [name, path.join(root, name)]));
    for (const [name, source] of Object.entries({ ...licenses, ...files })) {
      fs.cpSync(source, path.join(folder, name), { dereference: true });
    }
    fs.chmodSync(path.join(folder, program), 0o755);
    fs.writeFileSync(path.join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    const tarball = execSync("npm pack --loglevel=error", { cwd: folder, encoding: "utf8" }).trim();
    fs.cpSync(path.join(folder, tarball), path.join(out, tarball));
    console.log(path.join(out, tarball));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** @param {string} problem @returns {never} */
function usage(problem) {
  console.error(`${problem}\nUsage: node npm/pack.js OUT_FOLDER RUST_TARGET=BINARY...`);
  console.error(`Targets: ${Object.keys(PLATFORMS).join(", ")}`);
  process.exit(2);
}

const [out, ...pairs] = process.argv.slice(2);
if (!out || pairs.length === 0) usage("Name a folder and at least one binary.");
const builds = pairs.map((pair) => {
  const [target = "", binary = ""] = pair.split(/=(.*)/);
  const platform = PLATFORMS[target] ?? usage(`${target} is not a known target.`);
  if (!fs.existsSync(binary)) usage(`There is no binary at "${binary}". Build it first.`);
  return { ...platform, binary };
});

const fields = crateFields();
/** @type {Record<string, string>} */
const optionalDependencies = {};
for (const { os: system, cpu, libc, binary } of builds) {
  const name = `unhush-${system}-${cpu}${libc ? { glibc: "-gnu", musl: "-musl" }[libc] : ""}`;
  const program = system === "win32" ? "unhush.exe" : "unhush";
  // Without `preferUnplugged`, Yarn would keep the binary inside a zip file.
  const manifest = { name, ...fields, os: [system], cpu: [cpu], libc: libc && [libc], preferUnplugged: true };
  pack(out, manifest, { [program]: binary }, program);
  optionalDependencies[name] = fields.version;
}
const launcher = require("./package.json");
const files = {
  [launcher.bin.unhush]: path.join(__dirname, launcher.bin.unhush),
  "README.md": path.join(root, "README.md"),
  "unhush.schema.json": path.join(root, "unhush.schema.json"),
};
pack(out, { ...launcher, ...fields, optionalDependencies }, files, launcher.bin.unhush);
