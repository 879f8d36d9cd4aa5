import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { MEMORIES, jsonl, threads } from "./support/fixtures.mjs";
import { binary } from "./support/paths.mjs";
import { startServer } from "./support/process.mjs";
import { KEY, SERVICE_ID, startServices, storedMessages } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog } = steps;
const visit = visitor();
const lines = async (file) => (await readFile(file, "utf8")).trim().split("\n");

async function withMemories(t, options) {
  const page = await visit(t, options);
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  assert.equal(await steps.importIntoBrowser(page), "Imported 3 memories");
  return page;
}

test("export, import into an empty browser and export again gives the same records", async (t) => {
  const exported = await lines(await steps.exportMemories(await withMemories(t)));
  assert.deepEqual(exported.map((line) => JSON.parse(line).content), MEMORIES.map((memory) => memory.content));

  const second = await visit(t);
  await steps.dropFiles(second, jsonl("backup.jsonl", exported));
  await steps.importIntoBrowser(second);
  assert.deepEqual(await lines(await steps.exportMemories(second)), exported);
});

/** Starts a bucket server for the page's origin, and gives a step that fills in a form for it. */
async function startBucket(t, owner) {
  const seaweed = await startServer(binary("seaweed"), [new URL(owner.url()).origin]);
  t.after(seaweed.close);
  return async (page, label, url) => {
    await page.getByLabel(label, { exact: true }).fill(url);
    await page.getByLabel("Custom endpoint").fill(seaweed.url);
    await page.getByLabel("Access key").fill("test-access-key");
    await page.getByLabel("Secret key").fill("test-secret-key");
  };
}

test("the same round trip works through a bucket", async (t) => {
  const first = await withMemories(t);
  const describeBucket = await startBucket(t, first);
  await steps.goTo(first, "Export");
  await button(first, "Bucket").click();
  await describeBucket(first, "Folder", "s3://memories/backups");
  await button(first, "Export").click();
  assert.equal(await steps.outcome(first), "Exported 3 memories");
  const file = await first.getByText(/^s3:.*(?<!\.conversations)\.jsonl$/).innerText();

  const second = await visit(t);
  await button(second, "Import from a bucket").click();
  await describeBucket(second, "File", file);
  await button(dialog(second), "Preview").click();
  await steps.importIntoBrowser(second);
  await first.goBack();
  await button(first, "Download").click();
  assert.deepEqual(await lines(await steps.exportMemories(second)), await lines(await steps.exportMemories(first)));
});

test("imported memories can be searched at once, in English and Chinese", async (t) => {
  const page = await withMemories(t);
  await button(page, "Browse").click();
  for (const [words, found] of [["window seats", MEMORIES[0]], ["发布", MEMORIES[1]]]) {
    assert.equal(await steps.search(page, words), "1 memory");
    assert.equal(await page.locator(".memory-text").innerText(), found.content);
  }
});

test("a bad record is skipped with its line, and can be saved to mend", async (t) => {
  const page = await visit(t);
  const bad = { strategy_type: "semantic", actor_id: "ana" };
  await steps.dropFiles(page, jsonl("memories.jsonl", [MEMORIES[0], bad, MEMORIES[2]]));
  await page.getByText("Line 2", { exact: true }).waitFor();
  assert.equal(await steps.importIntoBrowser(page), "Imported 2 memories");
  const [saved] = await Promise.all([page.waitForEvent("download"), button(page, "Save them to mend").click()]);
  assert.deepEqual((await lines(await saved.path())).map((line) => JSON.parse(line)), [bad]);
});

test("memories are copied from this browser to Memory Core, each to its own person", async (t) => {
  const services = await startServices(t);
  const page = await withMemories(t, { url: services.page });
  await steps.startOver(page);
  await button(page, "Copy from another store").click();
  await button(dialog(page), "This browser").click();
  await button(dialog(page), "Preview").click();
  await steps.heading(page, "Preview").waitFor();
  await steps.importIntoMemoryCore(page, { url: services.gateway, serviceId: SERVICE_ID, key: KEY });
  const rows = await storedMessages(services.gateway, "bo");
  assert.equal(rows.length, 1);
  assert.ok(rows[0].content.includes(MEMORIES[1].content));
});

test("conversations staged in this browser go on to Memory Core", async (t) => {
  const services = await startServices(t);
  const page = await visit(t, { url: services.page });
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(2)));
  await steps.importIntoBrowser(page);
  await steps.startOver(page);
  await button(page, "Copy from another store").click();
  await button(dialog(page), "This browser").click();
  await button(dialog(page), "Preview").click();
  await steps.heading(page, "Preview").waitFor();
  const connection = { url: services.gateway, serviceId: SERVICE_ID, key: KEY };
  assert.equal(await steps.importIntoMemoryCore(page, connection), "Imported 4 records");
  const stored = (await storedMessages(services.gateway)).map((row) => row.content);
  assert.deepEqual(stored, ["Question 0?", "Answer 0.", "Question 1?", "Answer 1."]);
});

test("a filter that is typed and not applied, or is only commas, never lets everything through", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await page.getByText("Import only some").click();
  await page.getByLabel("User ids").fill("bo");
  assert.equal(await page.locator(".send .primary").getAttribute("aria-disabled"), "true");
  await button(page, "Apply the filter").click();
  assert.equal(await steps.importIntoBrowser(page), "Imported 1 memory");

  await steps.goTo(page, "Export");
  await page.getByLabel("User ids").fill(",");
  await button(page, "Export").click();
  assert.match(await page.getByRole("alert").innerText(), /blank id/);
});

test("a copy from Memory Core takes only the user that is named", async (t) => {
  const services = await startServices(t);
  const page = await visit(t, { url: services.page });
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await steps.importIntoMemoryCore(page, { url: services.gateway, serviceId: SERVICE_ID, key: KEY });
  await steps.startOver(page);
  await button(page, "Copy from another store").click();
  await button(dialog(page), "Memory Core").click();
  for (const [label, text] of [["Address", services.gateway], ["Service id", SERVICE_ID], ["API key", KEY], ["User id", "bo"]]) {
    await dialog(page).getByLabel(label).fill(text);
  }
  await button(dialog(page), "Preview").click();
  await steps.heading(page, "Preview").waitFor();
  assert.equal((await steps.figures(page)).People, 1);
});

test("an export is not aimed at the file that was imported, asks before it replaces one, and never empties it", async (t) => {
  const [first, second] = [await withMemories(t), await visit(t)];
  const describeBucket = await startBucket(t, first);
  const file = "s3://memories/good.jsonl";
  const exportTo = async (page, users = "") => {
    await steps.goTo(page, "Export");
    await page.getByLabel("User ids").fill(users);
    await button(page, "Bucket").click();
    await describeBucket(page, "Folder", file);
    await button(page, "Export").click();
  };
  const memoriesInFile = async () => {
    await steps.goTo(second, "Import");
    await button(second, "Import from a bucket").click();
    await describeBucket(second, "File", file);
    await button(dialog(second), "Preview").click();
    await steps.heading(second, "Preview").waitFor();
    const { Memories } = await steps.figures(second);
    await button(second, "Start over").click();
    return Memories;
  };
  await exportTo(first);
  await steps.outcome(first);
  assert.equal(await memoriesInFile(), 3);
  await steps.goTo(second, "Export");
  await button(second, "Bucket").click();
  assert.equal(await second.getByLabel("Folder").inputValue(), "");

  await exportTo(first, "bob");
  await button(dialog(first), "Replace").click();
  await assert.rejects(steps.outcome(first), /Nothing was found to export for user bob/);
  await exportTo(first, "bo");
  await button(dialog(first), "Cancel").click();
  assert.equal(await memoriesInFile(), 3);

  await button(first, "Export").click();
  await button(dialog(first), "Replace").click();
  await steps.outcome(first);
  assert.equal(await memoriesInFile(), 1);
});

test("several people's memories can be given to one user of Memory Core, and keep their ids in this browser", async (t) => {
  const services = await startServices(t);
  const page = await visit(t, { url: services.page });
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await steps.importIntoBrowser(page);
  await steps.goTo(page, "Import");
  const oneUser = dialog(page).getByRole("checkbox", { name: "Treat them as one person" });
  await button(page, "Import").click();
  await dialog(page).getByText("has imported these memories already").waitFor();
  assert.equal(await oneUser.count(), 0);
  await button(page, "Cancel").click();

  await steps.chooseMemoryCore(page, { url: services.gateway, serviceId: SERVICE_ID, key: KEY, userId: "cy" });
  await button(page, "Import").click();
  await oneUser.check();
  await button(dialog(page), "Import").click();
  assert.equal(await steps.outcome(page), "Imported 3 memories");
  assert.equal((await storedMessages(services.gateway, "cy")).length, 3);
});
