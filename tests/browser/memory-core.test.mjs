import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";
import { jsonl, threads } from "./support/fixtures.mjs";
import { root } from "./support/paths.mjs";
import { KEY, SERVICE_ID, askGateway, guardGateway, startServices, storedMessages } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, figures } = steps;
const visit = visitor();
const at = (url, key = KEY) => ({ url, serviceId: SERVICE_ID, key });
const said = (count) => Array.from({ length: count }, (_, n) => [`Question ${n}?`, `Answer ${n}.`]).flat();
const contents = async (gateway) => (await storedMessages(gateway)).map((row) => row.content);

test("a link goes to Memory Core through the relay, and the settings but not the key are remembered", async (t) => {
  const services = await startServices(t, path.join(root, "core/sample.jsonl"));
  const page = await visit(t, { url: services.page });
  await steps.openOpikLink(page, `${services.opik}/default/projects`, { projects: ["Juniper assistant"] });
  const { Conversations, Messages } = await figures(page);
  assert.equal(await steps.importIntoMemoryCore(page, at(services.gateway)), `Imported ${Messages} messages`);
  assert.equal((await storedMessages(services.gateway)).length, Messages);
  await button(page, "Browse").click();
  await page.getByText(`${Conversations} conversations`, { exact: true }).waitFor();

  await page.reload();
  await page.locator(".picker").click();
  await button(dialog(page), "Memory Core").click();
  assert.equal(await page.getByLabel("Address").inputValue(), services.gateway);
  assert.equal(await page.getByLabel("API key").inputValue(), "");
  assert.ok(!JSON.stringify([page.url(), await page.context().storageState({ indexedDB: true })]).includes(KEY));
});

test("the connection test tells a wrong key from a wrong address from a blocked call", async (t) => {
  const services = await startServices(t);
  const guard = await guardGateway(t, services.gateway);
  const verdict = async (page, connection) => {
    await steps.describeMemoryCore(page, connection);
    await button(page, "Test connection").click();
    const words = await dialog(page).locator(".notice").innerText();
    await button(page, "Cancel").click();
    return words;
  };
  const [relayed, direct] = [await visit(t, { url: services.page }), await visit(t)];
  await Promise.all([steps.goTo(relayed, "Browse"), steps.goTo(direct, "Browse")]);
  assert.match(await verdict(relayed, at(guard.url, "wrong")), /key/);
  assert.match(await verdict(relayed, at(services.opik)), /address/);
  assert.match(await verdict(direct, at(guard.url)), /memferry serve/);
  assert.match(await verdict(relayed, at(guard.url)), /^Connected/);
});

test("an import carries on after a reload in the middle of a write, and a second run writes nothing", async (t) => {
  const services = await startServices(t);
  const guard = await guardGateway(t, services.gateway, { holdAt: 5 });
  const file = jsonl("traces.jsonl", threads(60));
  const page = await visit(t, { url: services.page });
  await steps.dropFiles(page, file);
  await steps.chooseMemoryCore(page, at(guard.url));
  await steps.startImport(page);
  await guard.holding;
  await page.reload();

  await page.getByLabel("API key").fill(KEY);
  assert.ok((await contents(services.gateway)).length < 120);
  await button(page, "Carry on").click();
  await steps.outcome(page);
  assert.deepEqual(await contents(services.gateway), said(60));

  const writes = guard.writes;
  await steps.goTo(page, "Import");
  await steps.dropFiles(page, file);
  assert.equal(await steps.importIntoMemoryCore(page, at(guard.url)), "Nothing new to write");
  assert.equal(guard.writes, writes);
});

test("an import can be paused and resumed", async (t) => {
  const services = await startServices(t);
  const guard = await guardGateway(t, services.gateway, { holdAt: 2 });
  const page = await visit(t, { url: services.page });
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(60)));
  await steps.chooseMemoryCore(page, at(guard.url));
  await steps.startImport(page);
  await guard.holding;
  await button(page, "Pause").click();
  await steps.heading(page, "Paused").waitFor();
  guard.release();
  assert.ok((await contents(services.gateway)).length < 120);
  await button(page, "Resume").click();
  assert.equal(await steps.outcome(page), "Imported 120 messages");
});

test("verify repairs a lost row, and undo leaves a row that somebody else added", async (t) => {
  const services = await startServices(t);
  const page = await visit(t, { url: services.page });
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(3)));
  await steps.importIntoMemoryCore(page, at(services.gateway));
  const rows = await storedMessages(services.gateway);
  await askGateway(services.gateway, "conversation/delete", { message_ids: [rows[4].id] });
  await askGateway(services.gateway, "conversation/add", { session_id: rows[0].session_id, messages: [{ role: "user", content: "Mine." }] });

  await button(page, "Verify").click();
  await button(dialog(page), "Repair").waitFor();
  assert.deepEqual(await figures(dialog(page)), { Same: 5, Missing: 1, Doubled: 0, "Not ours": 1 });
  await button(dialog(page), "Repair").click();
  await dialog(page).waitFor({ state: "hidden" });
  assert.equal(await steps.outcome(page), "Imported 6 messages");
  assert.deepEqual(await contents(services.gateway), [...said(3), "Mine."]);

  await page.reload();
  await button(page, "Undo…").click();
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await button(dialog(page), "Remove").click();
  await steps.heading(page, "Undone").waitFor();
  assert.deepEqual(await contents(services.gateway), ["Mine."]);
});

test("a session that holds repeats is replaced after asking, and its old rows are saved first", async (t) => {
  const services = await startServices(t);
  const page = await visit(t, { url: services.page });
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(2)));
  await steps.importIntoMemoryCore(page, at(services.gateway));
  const [{ session_id, role, content, timestamp }] = await storedMessages(services.gateway);
  await askGateway(services.gateway, "conversation/add", { session_id, messages: [{ role, content, timestamp, recorded_at: timestamp }] });

  await button(page, "Verify").click();
  await button(page, "Replace…").click();
  const [backup] = await Promise.all([page.waitForEvent("download"), button(page, "Replace").click()]);
  assert.equal((await readFile(await backup.path(), "utf8")).trim().split("\n").length, 3);
  await button(page, /^replaced_/).waitFor();
  assert.equal(await steps.outcome(page), "Imported 4 messages");
  assert.deepEqual(await contents(services.gateway), said(2));
});

test("reading from Opik can be stopped, and then limited", async (t) => {
  const services = await startServices(t, path.join(root, "core/sample.jsonl"));
  const slow = (line_delay_ms) => fetch(`${services.opik}/double/settings`, { method: "POST", body: JSON.stringify({ line_delay_ms }) });
  const page = await visit(t, { url: services.page });
  await slow(600_000);
  await page.getByLabel("Opik link").fill(`${services.opik}/default/projects`);
  await button(page, "Connect").click();
  await button(page, "Preview").click();
  await page.getByRole("progressbar").waitFor();
  await button(page, "Stop").click();

  await slow(0);
  await page.getByLabel("Trace limit").fill("3");
  await button(page, "Preview").click();
  await steps.heading(page, "Preview").waitFor();
  assert.equal((await figures(page))["Traces read"], 3);
});
