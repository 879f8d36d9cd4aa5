// What a person has prepared survives Back, a wrong file, a failure and a restart.
import assert from "node:assert/strict";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { MEMORIES, jsonl, threads } from "./support/fixtures.mjs";
import { binary, root, site } from "./support/paths.mjs";
import { startServer } from "./support/process.mjs";
import { KEY, SERVICE_ID, guardGateway, startServices, steer } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, entries, heading } = steps;
const visit = visitor();
const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

/** Writes files by their paths, and gives a function that drags one of those paths, or a folder, onto the page. */
async function dragger(t, page, files) {
  const folder = await mkdtemp(path.join(tmpdir(), "memferry-drop-"));
  t.after(() => rm(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), content);
  }
  const session = await page.context().newCDPSession(page);
  return async (name) => {
    const data = { items: [], files: [path.join(folder, name)], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) await session.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  };
}

test("a preview keeps its ticks through Back, a wrong file and further files", async (t) => {
  const page = await visit(t);
  const all = threads(5);
  const drag = await dragger(t, page, { "cat.png": PNG, "page-2.jsonl": jsonl("", all.slice(3)).buffer, "memories.jsonl": jsonl("", MEMORIES).buffer });
  await steps.dropFiles(page, jsonl("page-1.jsonl", all.slice(0, 3)));
  await entries(page).first().getByRole("checkbox").click();
  await page.getByText("2 of 3 ticked").waitFor();

  await page.goBack();
  await page.locator("input[type=file]").first().setInputFiles([jsonl("list.json", ["Tea"]), jsonl("notes.jsonl", ["Buy milk"])]);
  assert.match(await page.getByRole("alert").innerText(), /list\.json[^]*notes\.jsonl/);
  await button(page, /^Your preview is kept/).click();
  await page.getByText("2 of 3 ticked").waitFor();

  for (const wrong of ["cat.png", "memories.jsonl"]) {
    await drag(wrong);
    await page.getByRole("alert").waitFor();
    await button(page, "Dismiss").click();
    await page.getByText("2 of 3 ticked").waitFor();
  }
  await drag("page-2.jsonl");
  await page.getByText("4 of 5 ticked").waitFor();
  assert.equal(await steps.importIntoBrowser(page), "Imported 8 messages");
});

test("a drop asks before it replaces a preview that it cannot be added to", async (t) => {
  const page = await visit(t);
  const drag = await dragger(t, page, { "chat.jsonl": jsonl("", threads(2)).buffer });
  await steps.trySample(page);
  await drag("chat.jsonl");
  await button(page, "Replace").click();
  await page.getByText("2 of 2 ticked").waitFor();
});

test("a dragged export folder leaves its attachments out", async (t) => {
  const page = await visit(t);
  const [said, attached] = threads(2);
  const drag = await dragger(t, page, {
    "export/tests/project.json": JSON.stringify({ id: said.project_id, name: "tests" }),
    "export/tests/trace_1.json": JSON.stringify({ trace: said, spans: [] }),
    "export/tests/attachments/trace/1/evalset.json": JSON.stringify([attached]),
  });
  await drag("export");
  await page.getByText("1 of 1 ticked").waitFor();
});

test("Opik's projects stay chosen, belong to their link, and say what is not read", async (t) => {
  const { opik, page: url } = await startServices(t, path.join(root, "core/sample.jsonl"));
  await steer(opik, "records", threads(12));
  const page = await visit(t, { url });
  await page.getByLabel("Opik link").fill(`${opik}/default/projects`);
  await button(page, "Connect").click();
  const project = page.getByRole("checkbox", { name: "12 traces" });
  await project.check();
  await page.getByLabel("Trace limit").fill("10");
  await button(page, "中文").click();
  await button(page, "English").click();
  assert.ok(await project.isChecked());

  await page.getByLabel("Opik link").fill(`${opik}/other/projects`);
  await page.getByText("Connect again").waitFor();
  assert.equal(await button(page, "Preview").count(), 0);
  await page.getByLabel("Opik link").fill(`${opik}/default/projects`);

  await steer(opik, "settings", { api_key: KEY });
  await button(page, "Preview").click();
  await page.getByRole("alert").first().waitFor();
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Connect").click();
  assert.ok(await project.isChecked());
  assert.equal(await page.getByRole("alert").count(), 0);
  await button(page, "Preview").click();
  await page.getByText("Only the oldest 10 of 12 traces were read").waitFor();
});

test("Export refuses reversed dates before there is a task, and keeps its form", async (t) => {
  const page = await visit(t);
  await steps.goTo(page, "Export");
  await page.getByLabel("Created from").fill("2026-05-01");
  await page.getByLabel("Created until").fill("2026-04-01");
  await button(page, "Export").click();
  assert.match(await page.getByRole("alert").innerText(), /ends before it begins/);
  await steps.goTo(page, "Tasks");
  await page.getByText("No tasks yet").waitFor();
  await page.goBack();
  assert.equal(await page.getByLabel("Created from").inputValue(), "2026-05-01");
});

test("the link of a restarted relay works in the same tab, and Back keeps its token", async (t) => {
  const serve = (port) => startServer(binary("memferry"), ["serve", "--port", port, "--no-open"], { MEMFERRY_PAGE_DIR: site });
  const first = await serve("0");
  t.after(first.close);
  const page = await visit(t, { url: first.url });
  await steps.goTo(page, "Export");
  await first.close();
  const second = await serve(new URL(first.url).port);
  t.after(second.close);
  await Promise.all([page.waitForEvent("load"), page.goto(second.url)]);
  await button(page, "Try the sample").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
  await page.goBack();
  await heading(page, "Export memories").waitFor();
  assert.ok(page.url().startsWith(second.url));
});

test("Browse from a task asks for the key after a reload, and leaves the destination alone", async (t) => {
  const { gateway, page: url } = await startServices(t);
  const guard = await guardGateway(t, gateway);
  const page = await visit(t, { url });
  await steps.dropFiles(page, jsonl("chat.jsonl", threads(1)));
  await steps.importIntoMemoryCore(page, { url: guard.url, serviceId: SERVICE_ID, key: KEY });
  await page.reload();
  await button(page, "Browse").click();
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await steps.bubbles(page).filter({ hasText: "Answer 0." }).waitFor();
  await steps.goTo(page, "Import");
  await steps.trySample(page);
  assert.match(await page.locator(".picker").innerText(), /This browser/);
});
