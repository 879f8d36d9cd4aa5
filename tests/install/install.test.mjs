// Each way of getting the program gives one that works from any directory.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { dist, root } from "../browser/support/paths.mjs";
import { startServer } from "../browser/support/process.mjs";
import { codeBlock } from "../deployment/manual.mjs";

const scratch = mkdtempSync(path.join(tmpdir(), "memferry-install-"));
after(() => rmSync(scratch, { recursive: true }));

/** Runs a user's command in a new folder that holds links to `dist/`'s files. Returns the folder. */
function install(command, variables = {}) {
  const cwd = mkdtempSync(path.join(scratch, "home-"));
  const { MEMFERRY_BUILT_PAGE: _, ...inherited } = process.env;
  const env = { ...inherited, CARGO_INSTALL_ROOT: cwd, CARGO_TARGET_DIR: path.join(scratch, "target"), ...variables };
  execFileSync("bash", ["-ec", `ln -s "$0"/memferry-* .\n${command}`, dist], { cwd, env, stdio: "inherit" });
  return cwd;
}

function assertImports(memferry) {
  const cwd = mkdtempSync(path.join(scratch, "elsewhere-"));
  const sample = path.join(root, "core/sample.jsonl");
  execFileSync(memferry, ["import", sample, "--one-user", "--out", "out.jsonl"], { cwd, stdio: "pipe" });
  assert.ok(readFileSync(path.join(cwd, "out.jsonl"), "utf8").split("\n").length > 2);
}

async function assertServesPage(memferry) {
  const server = await startServer(memferry, ["serve", "--port", "0", "--no-open"]);
  try {
    assert.ok(WebAssembly.validate(await (await fetch(new URL("memferry.wasm", server.url))).arrayBuffer()));
  } finally {
    await server.close();
  }
}

test("the archive holds the binary with its page, and completions", async () => {
  const folder = install("tar -xzf memferry-*.tar.gz --strip-components 1");
  const memferry = path.join(folder, "memferry");
  assert.match(execFileSync(memferry, ["--version"], { encoding: "utf8" }), /^memferry \d+\.\d+\.\d+/);
  assert.equal(readdirSync(path.join(folder, "completions")).length, 4);
  assert.match(readFileSync(path.join(folder, "completions/memferry.bash"), "utf8"), /--dry-run/);
  assertImports(memferry);
  await assertServesPage(memferry);
});

test("the crates install with their page", async () => {
  const memferry = path.join(install(codeBlock("sh")), "bin/memferry");
  assertImports(memferry);
  await assertServesPage(memferry);
});

const fromGit = `cargo install --locked --git '${pathToFileURL(root)}' memferry`;

test("an install from git builds the page", async () => {
  const memferry = path.join(install(fromGit), "bin/memferry");
  assertImports(memferry);
  await assertServesPage(memferry);
});

test("without the page, importing works and serve names the missing step", () => {
  const memferry = path.join(install(fromGit, { MEMFERRY_BUILT_PAGE: "" }), "bin/memferry");
  assertImports(memferry);
  const serve = spawnSync(memferry, ["serve", "--port", "0", "--no-open"], { encoding: "utf8", timeout: 10_000 });
  assert.equal(serve.status, 1);
  assert.match(serve.stderr, /rustup target add wasm32-unknown-unknown/);
});
