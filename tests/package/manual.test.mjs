// Runs the samples in the package's documents, in order and against the same services. A comment after a console.log
// gives what it prints, and a sample that starts with a file's name is saved under it for the others to import.
import assert from "node:assert/strict";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";
import { launchChromium } from "../browser/support/chromium.mjs";
import { root } from "../browser/support/paths.mjs";
import { serveFolder } from "../browser/support/static-server.mjs";
import { SAMPLE, project, run } from "./support/installed.mjs";
import { services } from "./support/services.mjs";
import { inOpik, thread } from "./support/traces.mjs";

const folder = await project();
await copyFile(SAMPLE, path.join(folder, "traces.jsonl"));

async function runScript({ opik, gateway, rows }, code) {
  const before = (await rows()).length;
  await writeFile(path.join(folder, "sample.js"), code);
  const env = { OPIK_URL: `${opik}/default/projects`, MEMORY_CORE_URL: gateway, MEMORY_CORE_API_KEY: "key" };
  const { stdout } = await run(process.execPath, ["sample.js"], { cwd: folder, env });
  assert.doesNotMatch(stdout, /^$|undefined/);
  for (const [, printed] of code.matchAll(/console\.log.*; \/\/ (.+)/g)) {
    assert.ok(stdout.split("\n").includes(printed), `${printed} is not in:\n${stdout}`);
  }
  assert.equal((await rows()).length !== before, /importTraces|importMemories|undo/.test(code));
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
  test(document, async (t) => {
    const doubles = await services(t);
    const chats = ["ada", "bo"].flatMap((user_id) => thread(user_id, ["Hello", "Hi"], { metadata: { user_id } }));
    await doubles.tell(doubles.opik, "records", inOpik(chats));
    for (const [index, [, language, code]] of samples.entries()) {
      const name = /^\/\/ (\w+\.js)\n/.exec(code)?.[1];
      if (name) await writeFile(path.join(folder, name), code);
      else await t.test(`sample ${index + 1}`, (one) => (language === "js" ? runScript(doubles, code) : showPage(one, code)));
    }
  });
}

test("setWasmSource takes the file that the package exports", async (t) =>
  runScript(
    await services(t),
    `import { readFileSync } from "node:fs";
    import { setWasmSource, split } from "memferry";
    setWasmSource(readFileSync(new URL(import.meta.resolve("memferry/memferry.wasm"))));
    console.log(await split("a")); // [ 'a' ]`,
  ));
