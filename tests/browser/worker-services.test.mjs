import assert from "node:assert/strict";
import { test } from "node:test";
import { MEMORIES, jsonl, threads } from "./support/fixtures.mjs";
import { binary } from "./support/paths.mjs";
import { startServer } from "./support/process.mjs";
import { ALL, BROWSER, from, poll, profiles, services } from "./support/worker.mjs";

const profile = profiles();
const MARKER = "marker-key-5f1c9e";
const scope = { user_id: "ana" };
const everyone = { scope: { user_id: "" }, profile: { mode: "shared" } };
const relayKey = ({ gateway }) => ({ MEMORY_CORE_URL: gateway, MEMORY_CORE_API_KEY: MARKER });

/** Runs in the page: every key and value that the origin has stored, as text. */
async function everythingStored() {
  const answer = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
  const found = [JSON.stringify([{ ...localStorage }, { ...sessionStorage }, document.cookie, await caches.keys()])];
  for (const { name } of await indexedDB.databases()) {
    const database = await answer(indexedDB.open(name));
    for (const table of database.objectStoreNames) {
      const store = database.transaction(table).objectStore(table);
      const [keys, values] = await Promise.all([answer(store.getAllKeys()), answer(store.getAll())]);
      found.push(JSON.stringify(keys), await new Blob(values).text());
    }
  }
  return found.join("\n");
}

test("a connection test tells blocked from down from a wrong key from a wrong address", async (t) => {
  const { opik, gateway, relay, steer, core } = await services(t);
  await steer(gateway, "settings", { api_key: "right" });
  const { tab, url } = await profile(t);
  const [direct, relayed] = [await tab(), await tab(relay)];
  const stopped = await startServer(binary("doubles"));
  await stopped.close();
  const at = (address) => ({ ...core, address });
  const verdict = async (where, store, key = "right") => {
    await where.call("SetKey", { service: { MemoryCore: store }, key });
    return (await where.attempt("TestConnection", { store, scope })).Err;
  };

  assert.match((await verdict(direct, core)).message.en, /memferry serve/);
  assert.equal((await verdict(direct, core)).code, "blocked");
  assert.equal((await verdict(direct, at(stopped.url))).code, "unreachable");
  assert.equal((await verdict(relayed, at(stopped.url))).code, "unreachable");
  assert.equal((await verdict(relayed, core, "wrong")).code, "auth");
  assert.equal((await verdict(relayed, at(opik))).code, "wrong_address");
  assert.equal(await verdict(relayed, core), undefined);
  assert.equal((await tab(`${url}#token=stale`)).started.problems[0].code, "wrong_address");
});

test("after a closed tab the key is asked for again, and it is in no storage, URL, reply or download", async (t) => {
  const { opik, gateway, relay, steer, core } = await services(t);
  await steer(opik, "records", threads(60));
  await steer(opik, "settings", { api_key: MARKER });
  await steer(gateway, "settings", { api_key: MARKER, latency_ms: 30 });
  const { context, tab } = await profile(t);
  const seen = [];
  context.on("request", (request) => seen.push(request.url(), request.headers()["x-memferry-target"]));
  context.on("console", (message) => seen.push(message.text()));

  const first = await tab(relay);
  const link = { url: `${opik}/default/projects?search=${MARKER}` };
  for (const service of [{ Opik: link }, { MemoryCore: core }]) await first.call("SetKey", { service, key: MARKER });
  await first.call("Load", from({ opik: link }));
  await first.onFirstWrite("close");
  const id = await first.call("Import", { store: core, scope });
  await first.interrupted();
  await first.page.close();

  const second = await tab(relay);
  assert.deepEqual((await second.until(id, (view) => view.hold?.Keys)).hold.Keys, [{ MemoryCore: core }]);
  await second.call("SetKey", { service: { MemoryCore: core }, key: `${MARKER}-mistyped` });
  await second.call("ResumeTask", id);
  assert.equal((await second.ended(id)).task.error.code, "auth");
  await second.call("SetKey", { service: { MemoryCore: core }, key: MARKER });
  await second.call("ResumeTask", id);
  await second.succeeded(id);
  assert.equal((await steer(gateway, "rows")).length, 120);

  await second.call("Verify", { Task: id });
  await second.call("SaveVerification");
  await second.run("Export", { store: core, scope, with_conversations: true });
  const [stored, downloads] = [await second.page.evaluate(everythingStored), await second.downloads()];
  assert.ok(stored.includes("Question 59?") && JSON.stringify(downloads).includes("Question 59?"), "the search can find");
  assert.ok(seen.some((address) => address?.includes("/conversation/add")), "the worker's requests were seen");
  const told = await second.page.evaluate(() => link.events);
  assert.ok(!JSON.stringify([stored, downloads, seen, told]).includes(MARKER));
});

test("with the relay's key a task carries on unasked, through lost replies, and can be undone", async (t) => {
  const { gateway, relay, steer, core } = await services(t, relayKey);
  await steer(gateway, "settings", { api_key: MARKER, latency_ms: 30 });
  await steer(gateway, "faults", ["none", "lose_reply", { drop_row: 1 }]);
  const { tab } = await profile(t);
  const first = await tab(relay);
  assert.equal(first.started.relay.memory_key, true);
  await first.load(jsonl("traces.jsonl", threads(60)));
  await first.onFirstWrite("close");
  const task = await first.call("Import", { store: core, scope });
  await first.interrupted();
  await first.page.close();

  const second = await tab(relay);
  await second.succeeded(task);
  assert.equal((await second.call("ListSessions", { store: core, scope, span: ALL })).total, 60);
  assert.equal((await second.call("PlanUndo", { task, sessions: null })).rows, 120);
  await second.call("Undo", { task });
  assert.deepEqual(await steer(gateway, "rows"), []);
});

test("a task that keeps ending with its tab is paused instead of restarted", async (t) => {
  const { gateway, relay, steer, core } = await services(t, relayKey);
  await steer(gateway, "faults", Array(20).fill("hang"));
  const { tab } = await profile(t);
  let current = await tab(relay);
  await current.load(jsonl("traces.jsonl", threads(1)));
  const id = await current.call("Import", { store: core, scope });
  for (let run = 0; run < 4; run++) {
    await poll(() => current.events("Task"), (views) => views.some((view) => view.hold === "Queued"));
    await current.page.close();
    current = await tab(relay);
  }
  assert.equal((await current.until(id, (view) => view.hold && view.hold !== "OtherTab")).hold, "Paused");
});

test("a session full of repeats is replaced, and its old rows stay with the task", async (t) => {
  const { gateway, relay, steer, core } = await services(t);
  const { tab } = await profile(t);
  const first = await tab(relay);
  await first.call("SetKey", { service: { MemoryCore: core }, key: "any" });
  await first.load(jsonl("traces.jsonl", threads(1)));
  const { row, messages } = await first.call("ReadConversation", { key: 0, span: ALL });
  const dated = ({ role, content, timestamp }) => ({ role, content, timestamp: new Date(timestamp), recorded_at: new Date(timestamp) });
  const twice = [...messages.items, ...messages.items].map(dated);
  await fetch(`${gateway}/v3/conversation/add`, {
    method: "POST",
    headers: { authorization: "Bearer any", "x-tdai-service-id": "tests" },
    body: JSON.stringify({ ...scope, session_id: row.session_id, messages: twice }),
  });

  assert.equal((await first.call("Verify", { Loaded: { store: core, scope } })).replaceable, 1);
  const { task, downloads } = await first.run("Replace", { sessions: null });
  assert.deepEqual((await steer(gateway, "rows")).map((one) => one.content), ["Question 0?", "Answer 0."]);
  const second = await tab(relay);
  await second.call("Download", { task: task.id, name: downloads[0] });
  assert.equal((await second.downloads())[downloads[0]].trim().split("\n").length, 4);
});

test("memories go from a file to this browser to Memory Core, and the bad ones can be saved", async (t) => {
  const { relay, core } = await services(t);
  const tab = await (await profile(t)).tab(relay);
  await tab.load(jsonl("memories.jsonl", [...MEMORIES, '{"content":"No type."}']));
  const { task } = await tab.run("Import", {});
  assert.deepEqual([task.done, task.failed], [3, 1]);
  await tab.call("Save", { TaskFailures: task.id });
  assert.deepEqual(Object.values(await tab.downloads()), ['{"content":"No type."}\n']);

  await tab.call("SetKey", { service: { MemoryCore: core }, key: "any" });
  await tab.call("Load", from({ store: { store: BROWSER } }));
  const copy = await tab.run("Import", { store: core, ...everyone });
  assert.equal((await tab.call("Verify", { Task: copy.task.id })).counts.same, 3);
  const found = await tab.call("ListMemories", { store: core, scope: { user_id: "bo" }, span: ALL });
  assert.deepEqual([...new Set(found.items.map((record) => record.actor_id))], ["bo"]);
  assert.equal(found.items[0].content, MEMORIES[1].content);
});

test("memories come back the same through a bucket, and a missing CORS rule is named", async (t) => {
  const seaweed = await startServer(binary("seaweed"));
  t.after(seaweed.close);
  const tab = await (await profile(t)).tab();
  const bucket = async (url) => {
    const address = { url, settings: { endpoint: seaweed.url } };
    await tab.call("SetKey", { service: { Bucket: address }, access_key: "test-access-key", key: "test-secret-key" });
    return address;
  };
  await tab.load(jsonl("memories.jsonl", MEMORIES));
  await tab.run("Import", {});
  const before = await tab.call("ListMemories", { store: BROWSER, span: ALL });
  const { task } = await tab.run("Export", { bucket: await bucket("s3://memories/backups") });
  assert.equal(task.paths[0], `s3://memories/backups/memories_${task.id}.jsonl`);
  const refused = await tab.ended(await tab.call("Export", { bucket: await bucket("s3://no-cors") }));
  assert.match(refused.task.error.message.en, /ETag/);
  assert.doesNotMatch(await tab.page.evaluate(everythingStored), /test-(secret|access)-key/);

  await tab.call("ClearStorage");
  const { url, settings } = await bucket(task.paths[0]);
  await tab.call("Load", { ...from({ files: { paths: [url] } }), bucket: settings });
  await tab.run("Import", {});
  assert.deepEqual(await tab.call("ListMemories", { store: BROWSER, span: ALL }), before);
});

test("a copy whose source refused its key reads with the one that is entered next", async (t) => {
  const { gateway, relay, steer, core } = await services(t);
  const tab = await (await profile(t)).tab(relay);
  await tab.call("SetKey", { service: { MemoryCore: core }, key: "old" });
  await tab.load(jsonl("memories.jsonl", MEMORIES));
  await tab.run("Import", { store: core, ...everyone });
  const { Memories: found } = await tab.call("Load", from({ store: { store: core, scope: { user_id: "" } } }));

  await steer(gateway, "settings", { api_key: "new" });
  const id = await tab.call("Import", {});
  assert.equal((await tab.ended(id)).task.error.code, "auth");
  await tab.call("SetKey", { service: { MemoryCore: core }, key: "new" });
  await tab.call("ResumeTask", id);
  assert.ok(found.records >= MEMORIES.length);
  assert.equal((await tab.succeeded(id)).outcomes.written, found.records);
});

test("a task id survives a copy from Memory Core to this browser and back", async (t) => {
  const { gateway, relay, core } = await services(t);
  const tab = await (await profile(t)).tab(relay);
  await tab.call("SetKey", { service: { MemoryCore: core }, key: "any" });
  await tab.load(jsonl("traces.jsonl", threads(1)));
  await tab.run("Import", { store: core, scope: { ...scope, task_id: "trip" } });
  for (const [store, to] of [[core, {}], [BROWSER, { store: core, scope: { team_id: "second", user_id: "" } }]]) {
    await tab.call("Load", from({ store: { store, scope: { user_id: "" }, with_conversations: true } }));
    await tab.run("Import", to);
  }
  const copies = (await (await fetch(`${gateway}/double/rows`)).json()).filter((row) => row.team_id === "second");
  assert.deepEqual(copies.map((row) => row.task_id), ["trip", "trip", "trip"]);
});

test("messages name the page's own fields, and no flag, variable or setting that it lacks", async (t) => {
  const { opik, gateway, relay, steer, core } = await services(t);
  await steer(opik, "records", threads(2, (n) => ["ana", "bo"][n]));
  const tab = await (await profile(t)).tab(relay);
  const refusal = async (...request) => (await tab.attempt(...request)).Err.message;
  const expectNames = ({ en, zh }, english, chinese) => {
    assert.ok(en.includes(english) && zh.includes(chinese), `${en} ${zh}`);
    assert.doesNotMatch(`${en} ${zh}`, /--\w|\b[A-Z]+_[A-Z_]+\b|\b[A-Z][a-z]+[A-Z][a-z]+\b|environment|command line|  | [.,;。]/);
  };
  const link = { url: `${opik}/default/projects` };

  await tab.call("Load", from({ opik: link }));
  expectNames(await refusal("Import", {}), "“Keep each person separate”", "“按用户分开保存”");
  await tab.call("SetKey", { service: { MemoryCore: core }, key: "any" });
  const each = (ids) => ({ store: core, people: { mode: "each_their_own", ids } });
  expectNames(await refusal("Import", each(null)), "“An agent for each person”", "“同一个智能体，共用画像”");
  const { held_back } = await tab.call("PlanImport", each({ ana: "u1", bo: "u1" }));
  expectNames(held_back.items[0].why, "“Let people share an id”", "“允许多人共用一个 ID”");
  expectNames(await refusal("ListProjects", { url: link.url.replace("//", "//me:secret@") }), "“API key”", "“API 密钥”");
  expectNames(await refusal("Load", from({ files: { paths: ["obs://backups/a.jsonl"] } })), "“Region”", "“区域”");

  await tab.load(jsonl("memories.jsonl", MEMORIES));
  const plan = (more) => tab.call("PlanImport", { store: core, scope, ...more });
  expectNames((await plan()).notes[0], "“Treat them as one person”", "“视为同一个人”");
  await tab.load(jsonl("unowned.jsonl", [{ strategy_type: "semantic", content: "Nobody's." }]));
  expectNames((await plan({ scope: { user_id: "" } })).refusal.message, "“User id”", "“用户 ID”");
  await tab.run("Import", {});
  expectNames((await tab.call("PlanImport", {})).notes[0], "“Write again”", "“再次写入”");

  await steer(gateway, "settings", { api_key: "right" });
  expectNames(await refusal("TestConnection", { store: core, scope }), "“API key”", "“API 密钥”");
  // Without the waits, the rate limit outlasts every retry at once. Time limits are longer, and stay.
  await tab.page.workers()[0].evaluate(() => {
    const wait = setTimeout;
    globalThis.setTimeout = (then, millis) => wait(then, millis < 30_000 ? 0 : millis);
  });
  await steer(opik, "faults", Array(1000).fill({ rate_limit: 20 }));
  expectNames(await refusal("Load", from({ opik: link })), "; try again later.", "；请稍后重试。");
});
