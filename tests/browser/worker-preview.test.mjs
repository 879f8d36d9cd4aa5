import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonl, threads, trace, turn } from "./support/fixtures.mjs";
import { ALL, BROWSER, from, poll, profiles, services } from "./support/worker.mjs";

const profile = profiles();
const opened = async (t, url) => (await profile(t)).tab(url);

test("only the rows that are asked for cross, and ticks decide what is chosen", async (t) => {
  const tab = await opened(t);
  await tab.load(jsonl("traces.jsonl", threads(3000)));
  assert.ok((await tab.events("Glimpse")).length > 0, "conversations appear while reading");

  const { items, total } = await tab.call("ListConversations", { span: { offset: 1500, limit: 2 } });
  assert.deepEqual([total, items.map((row) => row.title)], [3000, ["Question 1500?", "Question 1501?"]]);

  await tab.call("Tick", { which: { Matching: {} }, ticked: false });
  await tab.call("Tick", { which: { Matching: { search: "answer 2999." } }, ticked: true });
  await tab.call("Tick", { which: { One: 7 }, ticked: true });
  await tab.call("Reload", { traces: { include_system: true } });
  const { cost, conversations, messages } = await tab.call("Summarize", {});
  assert.deepEqual([conversations, messages, cost.extraction_calls, cost.model_calls], [2, 4, 2, 6]);

  await tab.call("Save", "Conversations");
  const lines = (await tab.downloads())["conversations.jsonl"].trim().split("\n").map(JSON.parse);
  assert.deepEqual(lines.map((line) => line.thread), ["thread-7", "thread-2999"]);
});

test("a long thread is read a window at a time, before and after it is imported", async (t) => {
  const tab = await opened(t);
  const turns = Array.from({ length: 1200 }, (_, n) => turn(n, { thread: "one", question: `Q${n}`, answer: `A${n}` }));
  await tab.load(jsonl("long.jsonl", turns));
  const span = { offset: 2000, limit: 3 };
  const { messages, row } = await tab.call("ReadConversation", { key: 0, span });
  assert.deepEqual([messages.total, messages.items.map((one) => one.content)], [2400, ["Q1000", "A1000", "Q1001"]]);
  const { batches } = await tab.call("ReadTurns", { key: 0, span });
  assert.equal(batches.reduce((sum, [, size]) => sum + size, 0), 2400);

  await tab.run("Import", {});
  const stored = await tab.call("ReadSession", { store: BROWSER, scope: {}, session_id: row.session_id, span });
  assert.deepEqual([stored.total, stored.items.map((one) => one.content)], [2400, ["Q1000", "A1000", "Q1001"]]);
});

test("the raw trace shows where a message came from, and its paths work as a mapping", async (t) => {
  const tab = await opened(t);
  const input = { ticket: { subject: "Printer", words: "It is on fire." } };
  await tab.load(jsonl("own.jsonl", [trace(0, { input, output: { answer: "Unplug it." } })]));
  const { lines } = await tab.call("ReadRawTrace", { of: { Trace: trace(0).id }, limit: 100 });
  const { path } = lines.items.find((line) => line.value.includes("on fire"));

  await tab.call("Reload", { traces: { mapping: { question: path } } });
  const raw = await tab.call("ReadRawTrace", { of: { Message: { conversation: 0, index: 0 } }, limit: 3 });
  assert.equal(raw.path, "input.ticket.words");
  assert.deepEqual(raw.lines.items.map((line) => line.highlighted && line.value), [false, '"It is on fire."', false]);
});

test("a file that is no export is refused, and leaves nothing to import", async (t) => {
  const tab = await opened(t);
  await tab.call("Load", from("sample"));
  await assert.rejects(tab.load(jsonl("page.html", ["<html></html>"])), { code: "bad_input" });
  await assert.rejects(tab.call("Import", {}), { code: "not_found" });
});

test("changing an option does not read Opik again", async (t) => {
  const { opik, relay, steer } = await services(t);
  await steer(opik, "records", threads(120));
  const tab = await opened(t, relay);
  const link = { url: `${opik}/default/projects` };
  const { projects } = await tab.call("ListProjects", link);
  assert.deepEqual(projects.map(({ id, traces }) => [id, traces]), [[trace(0).project_id, 120]]);
  await tab.call("Load", from({ opik: { ...link, query: { projects: [projects[0].id] } } }));

  const calls = (await steer(opik, "calls")).length;
  const { Traces: again } = await tab.call("Reload", { traces: { no_stitch: true } });
  assert.equal(again.summary.messages, 240);
  assert.equal((await steer(opik, "calls")).length, calls);
  assert.equal((await tab.call("ListConversations", { span: ALL })).total, 120);
});

test("reading Opik can be cancelled, and other calls are answered meanwhile", async (t) => {
  const { opik, relay, steer } = await services(t);
  await steer(opik, "records", threads(5000));
  await steer(opik, "settings", { line_delay_ms: 20 });
  const tab = await opened(t, relay);
  const loading = tab.attempt("Load", from({ opik: { url: `${opik}/default/projects` } }));
  await poll(() => tab.events("Glimpse"), (glimpses) => glimpses.length > 0);
  assert.ok((await tab.call("ListConversations", { span: ALL })).total > 0);
  await assert.rejects(tab.call("Import", {}), { code: "busy" });
  await tab.call("Cancel", "Load");
  assert.equal((await loading).Err.code, "cancelled");
});
