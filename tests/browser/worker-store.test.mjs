import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import path from "node:path";
import { test } from "node:test";
import { MEMORIES, jsonl, threads, turn } from "./support/fixtures.mjs";
import { target } from "./support/paths.mjs";
import { serveFolder } from "./support/static-server.mjs";
import { ALL, BROWSER, from, poll, profiles } from "./support/worker.mjs";

const profile = profiles();
const HERE = { store: BROWSER, scope: {}, span: ALL };
const exact = (same) => ({ same, missing: 0, doubled: 0, not_ours: 0 });
const held = async (tab) => {
  const { conversations, messages, memories } = await tab.call("MeasureStorage");
  return [conversations, messages, memories];
};
const undo = async (tab, task, sessions = null) => {
  await tab.call("PlanUndo", { task, sessions });
  return (await tab.call("Undo", { task })).rows;
};
// The browser compresses what it stores, and these must be able to fill a quota.
const noise = (n) => createHash("sha512").update(String(n)).digest("base64");
const manyMemories = (count) =>
  jsonl("many.jsonl", Array.from({ length: count }, (_, n) => ({ strategy_type: "semantic", content: `Fact ${n}: ${noise(n)}`, actor_id: "ana" })));

test("this browser passes the conformance suite", async (t) => {
  const host = await serveFolder(path.join(target, "conformance"));
  t.after(host.close);
  const page = await (await profile(t)).context.newPage();
  await page.goto(new URL("conformance.js", host.url).href);
  const [worker] = await Promise.all([page.waitForEvent("worker"), page.evaluate(() => void (globalThis.kept = new Worker("conformance.js")))]);
  await poll(() => worker.evaluate(() => typeof wasm_bindgen === "function"));
  const check = async () => {
    await wasm_bindgen({ module_or_path: "conformance_bg.wasm" });
    await wasm_bindgen.checkConformance();
  };
  await assert.doesNotReject(worker.evaluate(check));
});

test("a second import writes nothing, and undo takes back one task's rows only", async (t) => {
  const tab = await (await profile(t)).tab();
  await tab.load(jsonl("some.jsonl", threads(3)));
  const first = await tab.run("Import", {});
  assert.equal((await tab.run("Import", {})).outcomes.written, 0);
  await tab.load(jsonl("more.jsonl", threads(5)));
  const last = await tab.run("Import", {});
  assert.deepEqual([first.outcomes.written, last.outcomes.written, last.outcomes.already_there], [6, 4, 6]);

  const { sessions } = await tab.call("PlanUndo", { task: first.task.id, sessions: null });
  assert.equal(await undo(tab, first.task.id, [sessions.items[0].id]), 2);
  assert.equal(await undo(tab, first.task.id), 4);
  assert.deepEqual((await tab.call("ListSessions", HERE)).items.map((row) => row.title), ["Question 4?", "Question 3?"]);

  assert.deepEqual((await tab.call("Verify", { Task: last.task.id })).counts, { ...exact(4), missing: 4 });
  await tab.run("Repair");
  assert.deepEqual((await tab.call("Verify", { Task: last.task.id })).counts, exact(8));
  await tab.run("BringBack");
  assert.deepEqual((await tab.call("Verify", { Task: last.task.id })).counts, exact(10));
  await tab.call("DeleteTask", last.task.id);
  assert.deepEqual([(await tab.call("ListTasks")).length, await held(tab)], [2, [5, 10, 0]]);
  await tab.call("ClearStorage");
  assert.deepEqual([await tab.call("ListTasks"), await held(tab)], [[], [0, 0, 0]]);
  assert.equal((await tab.run("Import", {})).outcomes.written, 10);
});

test("several people are refused under one id, and kept apart with a map", async (t) => {
  const tab = await (await profile(t)).tab();
  await tab.load(jsonl("people.jsonl", threads(3, (n) => ["ana", "bo", "cy"][n])));
  await assert.rejects(tab.call("Import", {}), { code: "mixed_people" });
  assert.deepEqual(await tab.call("ListTasks"), []);

  const { ids } = await tab.call("ReadPeopleMap", { name: "ids.csv" }, ["ana,u1\r\nbo,u2\r\n"]);
  const people = { mode: "each_their_own", ids };
  assert.equal((await tab.call("PlanImport", { people })).held_back.total, 1);
  await tab.run("Import", { people });
  assert.deepEqual((await tab.call("ListScopes", BROWSER)).map((scope) => scope.user_id), ["u1", "u2"]);
});

test("conversations and memories are found in English and Chinese, best first", async (t) => {
  const tab = await (await profile(t)).tab();
  const questions = ["Which train is faster?", "Is hiking by train possible?", "我对花生过敏", "花园里生了很多草", "Hello"];
  await tab.load(jsonl("talk.jsonl", questions.map((question, n) => turn(n, { thread: `t${n}`, question, answer: "OK" }))));
  await tab.run("Import", {});
  const titles = async (search) => (await tab.call("ListSessions", { ...HERE, search })).items.map((row) => row.title);
  assert.deepEqual(await titles("hikes trains"), [questions[1], questions[0]]);
  assert.deepEqual(await titles("花生"), [questions[2]]);

  await tab.load(jsonl("memories.jsonl", MEMORIES));
  await tab.run("Import", {});
  const found = async (search, filter = {}) =>
    (await tab.call("ListMemories", { ...HERE, search, filter })).items.map((record) => record.content);
  assert.deepEqual(await found("发布"), [MEMORIES[1].content]);
  assert.deepEqual(await found("seat", { user_ids: ["bo"] }), []);
});

for (const [what, file, all] of [
  ["traces", () => jsonl("many.jsonl", threads(6000)), [6000, 12_000, 0]],
  ["memories", () => manyMemories(40_000), [0, 0, 40_000]],
]) {
  const total = all[1] + all[2];

  test(`an import of ${what} carries on by itself after its tab is closed halfway`, async (t) => {
    const { tab } = await profile(t);
    const first = await tab();
    await first.load(file());
    await first.onFirstWrite("close");
    const id = await first.call("Import", {});
    await first.interrupted();
    assert.ok((await first.until(id, () => true)).progress.done < total, "it was halfway");
    await first.page.close();

    const second = await tab();
    const { written, already_there } = (await second.succeeded(id)).outcomes;
    assert.deepEqual([written, already_there], [total, 0]);
    assert.deepEqual(await held(second), all);
    assert.deepEqual((await second.call("Verify", { Task: id })).counts, exact(total));
    assert.equal(await undo(second, id), total);
  });

  test(`a full storage fails an import of ${what}, loses nothing, and lets it resume`, async (t) => {
    const { context, tab, url } = await profile(t);
    const devtools = await context.newCDPSession(await context.newPage());
    const { origin } = new URL(url);
    await devtools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1_500_000 });
    const only = await tab();
    await only.load(file());
    const id = await only.call("Import", {});
    assert.match((await only.ended(id)).task.error.message.en, /storage is full/);

    await devtools.send("Storage.overrideQuotaForOrigin", { origin });
    await only.call("ResumeTask", id);
    await only.succeeded(id);
    assert.deepEqual(await held(only), all);
    assert.equal(await undo(only, id), total);
  });
}

for (const hasWebLocks of [true, false]) {
  test(`a second tab waits for the first, ${hasWebLocks ? "with" : "without"} Web Locks`, async (t) => {
    const { tab } = await profile(t);
    const [first, second] = [await tab(), await tab()];
    for (const { page } of hasWebLocks ? [] : [first, second]) {
      await page.workers()[0].evaluate(() => delete WorkerNavigator.prototype.locks);
    }
    await first.load(jsonl("many.jsonl", threads(6000)));
    await second.load(jsonl("few.jsonl", threads(6001).slice(-10)));
    await first.onFirstWrite("pause");
    const paused = await first.call("Import", {});
    await first.interrupted();

    const waiting = await second.call("Import", {});
    await second.until(waiting, (view) => view.hold === "OtherTab");
    await assert.rejects(second.call("ClearStorage"), { code: "busy" });
    await first.page.close();
    await second.succeeded(waiting);

    const { hold, task } = await second.until(paused, () => true);
    assert.deepEqual([hold, task.total, task.done > 0], ["Paused", 12_000, true]);
    await second.call("ResumeTask", paused);
    await second.succeeded(paused);
    assert.deepEqual(await held(second), [6001, 12_002, 0]);
  });
}

test("data from a newer memferry is refused, and previewing still works", async (t) => {
  const { tab } = await profile(t);
  const { page } = await tab();
  await page.evaluate(() => new Promise((done) => (indexedDB.open("memferry", 1000).onsuccess = () => done())));
  const older = await tab();
  assert.match(older.started.problems[0].message.en, /newer memferry/);
  assert.ok((await older.call("Load", from("sample"))).Traces.summary.messages > 0);
  await assert.rejects(older.call("Import", {}), { code: "storage" });
});
