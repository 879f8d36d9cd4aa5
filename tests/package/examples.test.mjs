import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { after, test } from "node:test";
import { launchChromium, watchErrors } from "../browser/support/chromium.mjs";
import { startServer } from "../browser/support/process.mjs";
import { serveFolder } from "../browser/support/static-server.mjs";
import { SAMPLE, importFrom, project, run } from "./support/installed.mjs";

const browser = await launchChromium();
after(() => browser.close());

async function chooseTheSample(server, folder) {
  const page = await browser.newPage();
  try {
    const { conversations, summary } = await (await importFrom(folder)).preview(await readFile(SAMPLE));
    const errors = watchErrors(page);
    await page.goto(server.url);
    await page.getByText("No conversations to show.").waitFor();

    await page.getByLabel("Opik export").setInputFiles(SAMPLE);
    await page.getByText(`${summary.traces} traces read, 0 unreadable.`).waitFor();
    const shown = await page.locator("[part~=message]").allTextContents();
    assert.deepEqual(shown, conversations[0].messages.map((message) => message.content));

    const notTraces = { name: "notes.html", mimeType: "text/html", buffer: Buffer.from("<html>") };
    await page.getByLabel("Opik export").setInputFiles(notTraces);
    await page.getByText("notes.html").waitFor();
    assert.deepEqual(errors, []);
  } finally {
    await page.close();
    await server.close();
  }
}

test("the plain example works with no build step", async () => {
  const folder = await project("plain");
  await chooseTheSample(await serveFolder(folder, { base: "/some/where/", policy: null }), folder);
});

test("the React example", async (t) => {
  const folder = await project("react");

  await t.test("passes its type check, builds and runs", async () => {
    await run("npm", ["run", "build"], { cwd: folder });
    await chooseTheSample(await serveFolder(path.join(folder, "dist"), { policy: null }), folder);
  });

  await t.test("runs in Vite's development server", async () => {
    const vite = [path.join(folder, "node_modules/vite/bin/vite.js"), folder, "--host=127.0.0.1", "--port=0"];
    await chooseTheSample(await startServer(process.execPath, vite, { NO_COLOR: "1" }), folder);
  });
});
