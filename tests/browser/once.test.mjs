import assert from "node:assert/strict";
import { test } from "node:test";
import { MEMORIES, jsonl } from "./support/fixtures.mjs";
import { KEY, SERVICE_ID, besideGateway, steer } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog } = steps;
const visit = visitor();

test("this browser is not copied into itself, by default or by choice", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await steps.importIntoBrowser(page);
  await steps.startOver(page);
  await button(page, "Copy from another store").click();
  assert.equal(await button(dialog(page), "Memory Core").getAttribute("aria-pressed"), "true");
  await button(dialog(page), "This browser").click();
  await button(dialog(page), "Preview").click();
  await page.locator(".picker", { hasText: "Choose a store" }).waitFor();
  await assert.rejects(steps.startImport(page), /copy a store into itself/);
});

test("a Gateway is not copied into itself under another spelling of its address", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await steps.importIntoMemoryCore(page, at());
  await steps.startOver(page);
  await button(page, "Copy from another store").click();
  await button(dialog(page), "Memory Core").click();
  for (const [label, text] of [["Address", `${gateway.replace("127.0.0.1", "localhost")}/`], ["Service id", SERVICE_ID], ["API key", KEY]]) {
    await dialog(page).getByLabel(label).fill(text);
  }
  await button(dialog(page), "Preview").click();
  await assert.rejects(steps.startImport(page), /copy a store into itself/);
  assert.equal((await steer(gateway, "rows")).length, MEMORIES.length);
});

test("memories that were imported are written once more only with “Write again”, which is not kept for the next file", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await steps.importIntoBrowser(page);
  await steps.goTo(page, "Import");
  assert.equal(await steps.importIntoBrowser(page), "Nothing new to write");
  await steps.goTo(page, "Import");
  await page.getByLabel("Skip memories that the store already has").check();
  await page.getByLabel("Write again").check();
  assert.equal(await steps.importIntoBrowser(page), "Imported 3 memories");
  await button(page, "Browse").click();
  await page.getByText("6 memories", { exact: true }).waitFor();

  await steps.startOver(page);
  await steps.dropFiles(page, jsonl("mended.jsonl", [...MEMORIES, { ...MEMORIES[0], content: "Another." }]));
  assert.equal(await steps.importIntoBrowser(page), "Imported 1 memory");
  assert.deepEqual(await steps.figures(page), { Written: 1, "Already there": 3 });
});
