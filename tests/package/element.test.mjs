import assert from "node:assert/strict";
import { copyFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { launchChromium, watchErrors } from "../browser/support/chromium.mjs";
import { serveFolder } from "../browser/support/static-server.mjs";
import { SAMPLE, project } from "./support/installed.mjs";
import { jsonl, thread } from "./support/traces.mjs";

const folder = await project();
await copyFile(SAMPLE, path.join(folder, "sample.jsonl"));
await writeFile(
  path.join(folder, "index.html"),
  `<!doctype html><html lang="en"><meta charset="utf-8"><title>A dashboard</title>
  <main><h1>A dashboard</h1><memferry-preview></memferry-preview></main>`,
);
const [browser, server] = await Promise.all([launchChromium(), serveFolder(folder)]);
after(() => Promise.all([browser.close(), server.close()]));

/** Sets the properties before the element is defined, as a framework may, under the strict policy. */
async function show(t, properties, viewport) {
  const page = await browser.newPage({ viewport });
  const errors = watchErrors(page);
  t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  await page.goto(server.url);
  const element = page.locator("memferry-preview");
  await element.evaluate((node, values) => void Object.assign(node, values), properties);
  await page.addScriptTag({ type: "module", url: "node_modules/memferry/element.js" });
  await page.locator(".text, [role=alert]").first().waitFor();
  return { page, element, messages: () => page.locator("[part~=message]").allTextContents() };
}

test("markup in a trace stays text", async (t) => {
  const texts = ['<img src=x onerror="document.title=1">', "</p><script>document.title=2</script> &amp;"];
  const { page, messages } = await show(t, { input: thread("<b>id</b>", texts) });
  assert.deepEqual(await messages(), texts);
  assert.equal(await page.locator("memferry-preview img, memferry-preview script").count(), 0);
});

test("it can be searched and walked by keyboard, and tells the page what was chosen", async (t) => {
  const input = [thread("a", ["Apples?", "Red."]), thread("b", ["Pears?", "Green."]), thread("c", ["梨？", "绿色。"])];
  const { page, element, messages } = await show(t, { input: input.flat() });
  await element.evaluate((node) => node.addEventListener("memferry-select", ({ detail }) => (document.title = detail.thread)));
  for (const key of ["Tab", "Tab", "ArrowDown"]) await page.keyboard.press(key);
  assert.deepEqual([await messages(), await page.title()], [["Pears?", "Green."], "b"]);

  await page.keyboard.press("Shift+Tab");
  await page.keyboard.insertText("绿");
  assert.deepEqual(await messages(), ["梨？", "绿色。"]);
  assert.equal(await page.getByRole("status").textContent(), "1 conversation · 2 messages");
});

test("a long list is drawn a hundred at a time", async (t) => {
  const input = Array.from({ length: 150 }, (_, index) => thread(`t${index}`, [`Q${index}`, "A"])).flat();
  const { page } = await show(t, { input });
  assert.equal(await page.locator(".row").count(), 100);
  await page.getByRole("button", { name: "Show more (50 left)" }).click();
  assert.equal(await page.locator(".row").count(), 150);
});

test("a line that cannot be read is mentioned above the rest", async (t) => {
  const { page, messages } = await show(t, { input: `${jsonl(thread("a", ["Q", "A"]))}{"id": oops}\n` });
  assert.match(await page.getByRole("alert").textContent(), /1 part of the input could not be read.*line 2/);
  assert.deepEqual(await messages(), ["Q", "A"]);
});

test("a failure is shown in the element's language", async (t) => {
  const { page, element } = await show(t, { src: "missing.jsonl" });
  assert.match(await page.getByRole("alert").textContent(), /HTTP 404.*check the src/);
  await element.evaluate((node) => (node.lang = "zh-CN"));
  assert.match(await page.getByRole("alert").textContent(), /请检查 src/);
});

for (const [theme, width] of [["light", 1000], ["dark", 1000], ["dark", 360]]) {
  test(`axe finds nothing in the ${theme} theme at ${width} px, and nothing spills sideways`, async (t) => {
    const { page, element } = await show(t, { src: "sample.jsonl" }, { width, height: 800 });
    await element.evaluate((node, value) => node.setAttribute("theme", value), theme);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => globalThis.axe.run());
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
    assert.ok(await page.locator(".transcript").evaluate((node) => node.scrollWidth <= node.clientWidth));
    const text = await element.evaluate((node) => getComputedStyle(node).color);
    assert.equal(Number(/\d+/.exec(text)[0]) > 128, theme === "dark");
  });
}
