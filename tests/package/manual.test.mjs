// Runs the samples in the package's documents. A comment after a console.log gives what it prints.
import assert from "node:assert/strict";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";
import { launchChromium } from "../browser/support/chromium.mjs";
import { root } from "../browser/support/paths.mjs";
import { serveFolder } from "../browser/support/static-server.mjs";
import { SAMPLE, project, run } from "./support/installed.mjs";
import { services } from "./support/services.mjs";

const folder = await project();
await copyFile(SAMPLE, path.join(folder, "traces.jsonl"));

async function runScript(t, code) {
  const { gateway, rows } = await services(t);
  await writeFile(path.join(folder, "sample.js"), code);
  const env = { MEMORY_CORE_URL: gateway, MEMORY_CORE_API_KEY: "key" };
  const { stdout } = await run(process.execPath, ["sample.js"], { cwd: folder, env });
  assert.doesNotMatch(stdout, /^$|undefined/);
  for (const [, printed] of code.matchAll(/console\.log.*; \/\/ (.+)/g)) {
    assert.ok(stdout.split("\n").includes(printed), `${printed} is not in:\n${stdout}`);
  }
  assert.equal((await rows()).length > 0, code.includes("importTraces"));
}

async function showPage(t, code) {
  await writeFile(path.join(folder, "index.html"), `<!doctype html><meta charset="utf-8">${code}`);
  const [browser, server] = await Promise.all([launchChromium(), serveFolder(folder)]);
  t.after(() => Promise.all([browser.close(), server.close()]));
  const page = await browser.newPage();
  await page.goto(server.url);
  assert.notEqual(await page.locator("[part~=message]").first().textContent(), "");
}

for (const document of ["core/js/README.md", "docs/embedding.md"]) {
  const samples = [...(await readFile(path.join(root, document), "utf8")).matchAll(/^```(js|html)\n(.*?)^```/gms)];
  assert.ok(samples.length > 0);
  for (const [index, [, language, code]] of samples.entries()) {
    test(`${document}, sample ${index + 1}`, (t) => (language === "js" ? runScript : showPage)(t, code));
  }
}

test("setWasmSource takes the file that the package exports", (t) =>
  runScript(
    t,
    `import { readFileSync } from "node:fs";
    import { setWasmSource, split } from "memferry";
    setWasmSource(readFileSync(new URL(import.meta.resolve("memferry/memferry.wasm"))));
    console.log(await split("a")); // [ 'a' ]`,
  ));
