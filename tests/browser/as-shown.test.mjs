// The page does what it shows, and says what a person needs to know.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { MEMORIES, jsonl, threads, trace } from "./support/fixtures.mjs";
import { KEY, SERVICE_ID, besideGateway, guardGateway, startServices, steer } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { bubbles, button, dialog, entries } = steps;
const visit = visitor();
const people = (n) => ["ana", "bo", "chen"][n % 3];

test("pointing finds a list's last item inside a JSON string, and counts the traces that have it", async (t) => {
  const page = await visit(t);
  const asked = ["ask 0", "ask 1", "ask 2"];
  const own = (_, n) => trace(n, { thread_id: "t", input: { blob: JSON.stringify({ past: asked.slice(0, n + 1) }) }, output: { answer: `tell ${n}` } });
  await steps.dropFiles(page, jsonl("traces.jsonl", asked.map(own)));
  await button(page, "Fields").click();
  await button(page.locator(".raw"), '"ask 0"').click();
  await page.getByText("Found in 3 of 3 traces.").waitFor();
  assert.equal(await page.getByLabel("Path").inputValue(), "input.blob.past.-1");
  await button(page, "ask 2").waitFor();
  assert.deepEqual(await bubbles(page).allTextContents(), ["ask 0", "tell 0", "ask 1", "tell 1", "ask 2", "tell 2"]);

  await page.getByLabel("Path").fill("input.blob.psat.-1");
  await button(page, "Apply").click();
  await page.getByText("Found in 0 of 3 traces.").waitFor();
  await page.getByText('No trace has anything at the path "input.blob.psat.-1"').waitFor();
});

test("the list shows why a search matched, drops a stale filter, and dates its chart in local days", async (t) => {
  const page = await visit(t, { timezoneId: "America/Los_Angeles" });
  const traces = threads(3, people);
  Object.assign(traces[2], { start_time: "2026-04-10T20:00:00Z", end_time: "2026-04-10T20:00:01Z" });
  await steps.dropFiles(page, jsonl("traces.jsonl", traces));
  assert.match(await page.locator(".plot figcaption").innerText(), /^Mar 1, 2026[^]*Apr 10, 2026$/);

  await steps.search(page, "opik");
  await page.getByText("Nothing matches").waitFor();
  await steps.search(page, "answer");
  await entries(page).first().locator("mark", { hasText: "Answer" }).waitFor();
  await steps.search(page, traces[1].id);
  await page.getByText("1 of 1 ticked").waitFor();
  await steps.search(page, "");

  await button(page, "Filters").click();
  await page.getByLabel("Person", { exact: true }).selectOption("=ana");
  await page.getByText("1 of 1 ticked").waitFor();
  await button(page, "Fields").click();
  await button(page, "User").click();
  await page.getByLabel("Path").fill("thread_id");
  await button(page, "Apply").click();
  await page.getByText("3 of 3 ticked").waitFor();
});

test("memories: choices end with their file, Browse opens on them, and commas part user ids", async (t) => {
  const page = await visit(t);
  await page.locator("input[type=file]").first().setInputFiles([jsonl("memories.jsonl", MEMORIES), jsonl("traces.jsonl", threads(1))]);
  assert.match(await page.getByRole("alert").innerText(), /one at a time/);
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await page.getByLabel("Skip memories").check();
  await page.getByText("Import only some").click();
  await page.getByLabel("User ids").fill("ana");
  await page.locator(".send .primary[aria-disabled=true]").waitFor();
  await steps.startOver(page);
  await steps.dropFiles(page, jsonl("more.jsonl", [...MEMORIES, { ...MEMORIES[0], actor_id: "chen" }]));
  assert.equal(await page.getByLabel("Skip memories").isChecked(), false);
  await steps.importIntoBrowser(page);

  await page.reload();
  await steps.goTo(page, "Browse");
  await page.getByLabel("User id").fill("ana,bo");
  await page.getByText("3 memories", { exact: true }).waitFor();

  await steps.goTo(page, "Import");
  await steps.dropFiles(page, jsonl("empty.json", [{ page: 1, size: 0, total: 0, content: [] }]));
  await page.getByText("The source is empty").waitFor();
});

test("a slow store is named while it is slow, and a task says whose conversations it holds", async (t) => {
  const { gateway, page: url } = await startServices(t);
  const guard = await guardGateway(t, gateway, { holdAt: 1 });
  const page = await visit(t, { url });
  await steps.dropFiles(page, jsonl("chat.jsonl", threads(2, people)));
  await steps.chooseMemoryCore(page, { url: guard.url, serviceId: SERVICE_ID, key: KEY, agentId: "helper" });
  await steer(gateway, "faults", ["none", { status: 503 }]);
  await steps.startImport(page);
  await page.getByText(`${guard.url} is slow to answer`).waitFor();
  guard.release();
  await page.getByText("A batch was not stored").waitFor();
  assert.equal(await steps.outcome(page), "Imported 4 messages");
  assert.doesNotMatch(await page.locator("main").innerText(), /slow to answer|run this again/);

  await button(page, "Verify").click();
  await page.getByText("Session by session").click();
  assert.match(await dialog(page).locator(".rows").innerText(), /Question 1\?\s+bo · /);
  await button(dialog(page), "Close").click();
  await button(page, "Undo…").click();
  await page.getByLabel("Only some conversations").check();
  await page.getByText("Tick the conversations to undo.").waitFor();
  await page.getByRole("checkbox", { name: /^Question 1\? ?bo · 2 messages/ }).waitFor();
  await button(dialog(page), "Close").click();
  await button(page, "Delete task…").click();
  assert.match(await dialog(page).innerText(), /chat\.jsonl → Memory Core[^]*user ana \/ bo, agent helper/);
});

test("an export lists what it skipped, and does not offer to mend it", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  const held = ["2026-05-01T00:00:00Z", "last spring"].map((created_at) => ({ content: "Likes tea.", created_at, service_id: SERVICE_ID }));
  await steer(gateway, "memories", held);
  await steps.goTo(page, "Export");
  await steps.describeMemoryCore(page, at({ userId: "ana,bo" }));
  await dialog(page).getByText("the comma is taken as a part of their id").waitFor();
  await dialog(page).getByLabel("User id").fill("");
  await button(page, "Use this store").click();
  await dialog(page).waitFor({ state: "hidden" });
  await page.getByLabel("Created from").fill("2026-01-01");
  await button(page, "Export").click();
  await steps.outcome(page);
  await steps.heading(page, "Skipped records: 1").waitFor();
  assert.equal(await button(page, "Save them to mend").count(), 0);
});

test("a list of only public projects says so, and a bucket's CORS rule can be copied", async (t) => {
  // An Opik that shows one project to anyone, and a bucket that allows no page.
  const server = createServer((request, response) => {
    const status = request.url.endsWith("/auth") ? 401 : 200;
    const content = request.url.includes("/projects") ? [{ id: threads(1)[0].project_id, name: "Demo" }] : [];
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ healthy: true, content, total: content.length }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${server.address().port}`;
  const page = await visit(t, { url: (await startServices(t)).page, permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByLabel("Opik link").fill(address);
  await button(page, "Connect").click();
  await page.getByText("Opik shows only public projects").waitFor();

  await page.goBack();
  await button(page, "Import from a bucket").click();
  const typed = { File: "s3://backups/memories.jsonl", "Custom endpoint": address, "Access key": "id", "Secret key": "secret" };
  for (const [label, value] of Object.entries(typed)) await dialog(page).getByLabel(label, { exact: true }).fill(value);
  await button(dialog(page), "Preview").click();
  await button(page, "Copy the CORS rule").click();
  await page.getByText("Copied.").waitFor();
  const [rule] = JSON.parse(await page.evaluate(() => navigator.clipboard.readText()));
  assert.deepEqual(rule.AllowedOrigins, [new URL(page.url()).origin]);
});

test("tasks can be searched and filtered, and Back finds the list as it was left", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("chat.jsonl", threads(1)));
  await steps.importIntoBrowser(page);
  for (let made = 0; made < 20; made++) {
    await steps.goTo(page, "Export");
    await button(page, "Export").click();
    await steps.outcome(page);
  }
  const cards = page.locator("li.task");
  await steps.goTo(page, "Tasks");
  await button(page, "Next page").click();
  await cards.filter({ hasText: "chat.jsonl" }).getByRole("link").click();
  await page.goBack();
  await page.getByText("21–21 of 21").waitFor();

  await page.getByRole("searchbox").fill("CHAT.json");
  await cards.nth(1).waitFor({ state: "detached" });
  await cards.filter({ hasText: "chat.jsonl" }).waitFor();
  await page.getByLabel("State").selectOption({ label: "Failed" });
  await page.getByText("Nothing matches").waitFor();
});

test("small screens keep the list, the chat, the focus and long ids in view", async (t) => {
  const page = await visit(t, { viewport: { width: 1366, height: 650 } });
  await steps.dropFiles(page, jsonl("chat.jsonl", threads(8, (n) => `${"0123456789abcdef".repeat(5)}${n}`)));
  await button(page, "Filters").click();
  await page.locator(".filters").waitFor();
  const list = await page.locator(".virtual").boundingBox();
  assert.ok(list.height >= 128 && list.y + list.height <= 650);

  await page.setViewportSize({ width: 900, height: 700 });
  await bubbles(page).first().click();
  const [raw, chat] = [await page.locator(".inspector").boundingBox(), await page.locator(".chat-pane").boundingBox()];
  assert.ok(chat.width > 360 && chat.x + chat.width <= raw.x + 1);
  await button(page, "Close the pane").click();

  await page.setViewportSize({ width: 360, height: 740 });
  await entries(page).first().getByRole("button").click();
  await bubbles(page).first().click();
  await page.locator(".inspector h2:focus").waitFor();
  await steps.pressImport(page);
  await steps.radio(page, /^Keep each person separate/).check();
  await steps.whoGoesWhere(dialog(page));
  const spills = (box) => [box, ...box.querySelectorAll(".scroller, dt, dd")].some((part) => part.scrollWidth > part.clientWidth);
  assert.equal(await dialog(page).evaluate(spills), false);
});
