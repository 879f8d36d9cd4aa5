import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { jsonl, threads, turn } from "./support/fixtures.mjs";
import { KEY, SERVICE_ID, besideGateway, heldByScope } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, radio, whoGoesWhere } = steps;
const visit = visitor();
const says = (n, user) => turn(n, { thread: `t${n}`, question: `I am ${user}, ${n}.`, answer: "Hello.", user });
const said = (n, user) => [`I am ${user}, ${n}.`, "Hello."];
const memory = (actor_id, assistant_id) => ({ strategy_type: "semantic", content: `A fact about ${actor_id}.`, actor_id, assistant_id });
const csv = (text) => ({ name: "ids.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
const SEPARATE = /^Keep each person separate/;
const OWN_AGENTS = /^An agent for each person/;
const SHARED = /^One agent, with a shared profile/;

async function beginImport(page, lines, connection) {
  await steps.goTo(page, "Import");
  if (await button(page, "Start over").count()) await button(page, "Start over").click();
  await steps.dropFiles(page, jsonl("input.jsonl", lines));
  if (connection) await steps.chooseMemoryCore(page, connection);
  await steps.pressImport(page);
  await dialog(page).waitFor();
}

async function finishImport(page) {
  await steps.confirmImport(page);
  return steps.outcome(page);
}

test("the next day, a file in which only bob speaks goes to bob, and the dialog says so", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  const connection = at({ userId: "carol", agentId: "bot" });
  await beginImport(page, [says(0, "alice"), says(1, "bob")], connection);
  await radio(page, SEPARATE).check();
  await radio(page, SHARED).check();
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["alice → user alice, agent bot", "bob → user bob, agent bot"]);
  await finishImport(page);

  await page.reload();
  await beginImport(page, [says(2, "bob")], connection);
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["bob → user bob, agent bot"]);
  assert.deepEqual([await radio(page, SEPARATE).isChecked(), await radio(page, SHARED).isChecked()], [true, true]);
  await radio(page, /^Treat them as one person/).check();
  assert.deepEqual(await whoGoesWhere(dialog(page), "carol"), ["bob → user carol, agent bot"]);
  await radio(page, SEPARATE).check();
  await finishImport(page);
  assert.deepEqual(await whoGoesWhere(page), ["bob → user bob, agent bot"]);
  assert.deepEqual(await heldByScope(gateway), { "bot/alice": said(0, "alice"), "bot/bob": [...said(1, "bob"), ...said(2, "bob")] });
});

test("in this browser too, a search for bob after an import by person goes to bob", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("first.jsonl", [says(0, "alice"), says(1, "bob")]));
  await steps.importIntoBrowser(page);
  await steps.startOver(page);
  await steps.dropFiles(page, jsonl("next.jsonl", [says(2, "alice"), says(3, "bob")]));
  await steps.search(page, "bob");
  await button(page, "Untick those").click();
  await page.getByText("1 conversation ticked").waitFor();
  await steps.pressImport(page);
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["bob → user bob, agent default"]);
  assert.equal(await finishImport(page), "Imported 2 messages");
});

test("several people stop before one agent, and an agent for each is remembered with its template", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  await beginImport(page, [says(0, "alice"), says(1, "bob")], at({ agentId: "bot" }));
  await radio(page, SEPARATE).check();
  await dialog(page).getByText("sums up all the users of an agent in one profile").waitFor();
  assert.equal(await button(dialog(page), "Import").isDisabled(), true);
  await radio(page, OWN_AGENTS).check();
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["alice → user alice, agent bot-alice", "bob → user bob, agent bot-bob"]);
  await page.getByLabel("Template").fill("same");
  await dialog(page).getByText("would give everyone the same agent").waitFor();
  assert.equal(await button(dialog(page), "Import").isDisabled(), true);
  await page.getByLabel("Template").fill("care-{user}");
  await finishImport(page);
  await button(page, "Browse").click();
  await steps.bubbles(page).filter({ hasText: "I am alice" }).waitFor();

  await beginImport(page, [says(2, "cy")]);
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["cy → user cy, agent care-cy"]);
  await finishImport(page);
  assert.deepEqual(await heldByScope(gateway), { "care-alice/alice": said(0, "alice"), "care-bob/bob": said(1, "bob"), "care-cy/cy": said(2, "cy") });

  await beginImport(page, [says(3, "alice"), says(4, "bob")], at({ agentId: "another" }));
  await radio(page, SEPARATE).check();
  await radio(page, OWN_AGENTS).waitFor();
  assert.equal(await dialog(page).getByRole("radio", { checked: true }).count(), 1);
});

test("a column of the map gives people their agents, also the next day, and never one agent to two", async (t) => {
  const { page, at } = await besideGateway(t, visit);
  const giveMap = (rows) => dialog(page).locator("input[type=file]").setInputFiles(csv(`person,user,agent\n${rows}`));
  await beginImport(page, [says(0, "alice"), says(1, "bob")], at());
  await radio(page, SEPARATE).check();
  await radio(page, OWN_AGENTS).check();
  await giveMap("alice,u1,a1\nbob,u2,a1\n");
  await dialog(page).getByText("Agent a1 would be given to several users").waitFor();
  await giveMap("alice,u1,a1\nbob,u2,a2\n");
  assert.deepEqual(await whoGoesWhere(dialog(page), "a2"), ["alice → user u1, agent a1", "bob → user u2, agent a2"]);
  await finishImport(page);
  await beginImport(page, [says(2, "bob")]);
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["bob → user u2, agent a2"]);
});

test("a long list of people is cut, with a count", async (t) => {
  const page = await visit(t);
  await beginImport(page, threads(130, (n) => `person-${n}`));
  await radio(page, SEPARATE).check();
  assert.equal((await whoGoesWhere(dialog(page))).length, 100);
  await dialog(page).getByText("…and 30 more").waitFor();
});

test("a map that gives two people one id holds them back until the merge is asked for", async (t) => {
  const page = await visit(t);
  await beginImport(page, [says(0, "alice"), says(1, "bob"), says(2, "cy")]);
  await radio(page, SEPARATE).check();
  await dialog(page).locator("input[type=file]").setInputFiles(csv("alice,u1\nbob,u1\ncy,u2\n"));
  await dialog(page).getByText("2 conversations with no clear owner will be held back").waitFor();
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["cy → user u2, agent default"]);
  await page.getByLabel("Let people share an id").check();
  assert.deepEqual(await whoGoesWhere(dialog(page), "alice"), ["alice → user u1, agent default", "bob → user u1, agent default", "cy → user u2, agent default"]);
  assert.equal(await finishImport(page), "Imported 6 messages");

  await beginImport(page, [says(3, "bob")]);
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["bob → user u1, agent default"]);
});

test("a Traces table without the column that names people asks before its threads go under one id", async (t) => {
  const page = await visit(t);
  const cell = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;
  const row = ({ id, thread_id, start_time, input, output }) => [id, thread_id, start_time, cell(input), cell(output)].join(",");
  await steps.dropFiles(page, csv(["id,thread_id,start_time,input,output", ...threads(3).map(row)].join("\n")));
  await steps.pressImport(page);
  await dialog(page).getByText("Metadata").waitFor();
  assert.equal(await button(dialog(page), "Import").isDisabled(), true);
  await radio(page, /^Treat them as one person/).check();
  assert.equal(await finishImport(page), "Imported 6 messages");
});

test("with User id alice, browsing, exporting and copying give only hers", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  await steps.dropFiles(page, jsonl("memories.jsonl", [memory("alice"), memory("bob")]));
  await steps.importIntoMemoryCore(page, at());
  const expectOnlyHers = (texts) => assert.deepEqual([...new Set(texts.join().match(/about \w+/g))], ["about alice"]);

  await steps.goTo(page, "Browse");
  await steps.chooseMemoryCore(page, at({ userId: "alice" }));
  await button(page, "Memories").click();
  await page.locator(".memory-text").first().waitFor();
  expectOnlyHers(await page.locator(".memory-text").allInnerTexts());
  expectOnlyHers([await readFile(await steps.exportMemories(page), "utf8")]);

  await steps.startOver(page);
  await button(page, "Copy from another store").click();
  await button(dialog(page), "Memory Core").click();
  for (const [label, text] of [["Address", gateway], ["Service id", SERVICE_ID], ["API key", KEY], ["User id", "alice"]]) {
    await dialog(page).getByLabel(label).fill(text);
  }
  await button(dialog(page), "Preview").click();
  await steps.heading(page, "Preview").waitFor();
  expectOnlyHers(await page.locator(".memory-text").allInnerTexts());
});

test("a restore with another agent id asks which agent, and writes where the dialog said", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  const backup = [memory("alice", "oldbot"), memory("bob", "oldbot")];
  await beginImport(page, backup, at({ agentId: "newbot" }));
  await dialog(page).getByText("Each stays with its own: oldbot.").waitFor();
  assert.equal(await button(dialog(page), "Import").isDisabled(), true);
  await radio(page, /^The agent that was given/).check();
  await radio(page, SHARED).check();
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["alice → user alice, agent newbot", "bob → user bob, agent newbot"]);
  await finishImport(page);
  assert.deepEqual(Object.keys(await heldByScope(gateway)), ["newbot/alice", "newbot/bob"]);

  await beginImport(page, backup);
  await radio(page, /^The agents that the records name/).check();
  assert.deepEqual(await whoGoesWhere(dialog(page)), ["alice → user alice, agent oldbot", "bob → user bob, agent oldbot"]);
  await finishImport(page);
  assert.deepEqual(Object.keys(await heldByScope(gateway)).toSorted(), ["newbot/alice", "newbot/bob", "oldbot/alice", "oldbot/bob"]);
});

test("a restore asks before it replaces another profile, and an export says who it covers", async (t) => {
  const { page, at } = await besideGateway(t, visit);
  const extraction_meta = { source: "memory_core", layer: "l3" };
  const backup = (content) => [memory("alice", "bot"), { content, strategy_type: "summary", assistant_id: "bot", extraction_meta }];
  await beginImport(page, backup("First profile"), at({ agentId: "bot" }));
  await finishImport(page);

  for (const [answer, headline] of [[/^Keep the present profile/, "Nothing new to write"], [/^Replace it/, "Imported 1 memory"]]) {
    await beginImport(page, backup("Second profile"));
    await dialog(page).getByText("Which profile?").waitFor();
    assert.equal(await button(dialog(page), "Import").isDisabled(), true);
    await radio(page, answer).check();
    assert.equal(await finishImport(page), headline);
  }
  assert.match(await readFile(await steps.exportMemories(page), "utf8"), /Second profile/);
  await page.getByText(/This covers 1 user\(s\) of team \w+: alice/).waitFor();
  await page.getByText(/use memferry snapshot/).waitFor();
});
