// Living with an import: the next night's run, checking it, taking some of it back, and backing it up.
import assert from "node:assert/strict";
import { test } from "node:test";
import { importFrom, project } from "./support/installed.mjs";
import { services } from "./support/services.mjs";
import { contents, inOpik, jsonl, thread } from "./support/traces.mjs";

const { exportMemories, fromOpik, importMemories, importTraces, listTasks, planUndo, undo, verify } = await importFrom(
  await project(),
);

const chat = (name) => thread(name, [`I am ${name}.`, "Hi."], { metadata: { user_id: name } });
const traces = [...chat("ada"), ...chat("bo")];
const undone = (rows, memories, memories_kept = 0) => ({ rows, memories, memories_kept, memories_shared: 0 });
const said = (rows) => rows.filter(({ role }) => role === "user").map((row) => `${row.user_id}: ${row.content}`).sort();

/** The doubles, with the options for a store and for an import into it. */
async function start(t) {
  const doubles = await services(t);
  const lines = [];
  const journal = { read: () => lines, append: (more) => lines.push(...more) };
  const store = { memory: { url: doubles.gateway, service_id: "test", key: "key" }, journal };
  const scope = { team_id: "team", agent_id: "agent" };
  return { ...doubles, store, scope, into: { ...store, scope, people: { mode: "each_their_own" }, profile: { mode: "shared" } } };
}

async function afterAnImport(t) {
  const context = await start(t);
  const { report } = await importTraces(traces, context.into);
  return { ...context, task: report.task_id };
}

/** A call of the Gateway's own API, as someone else would make it. */
async function post(gateway, route, body) {
  const headers = { authorization: "Bearer key", "x-tdai-service-id": "test" };
  return (await (await fetch(`${gateway}/v3/${route}`, { method: "POST", headers, body: JSON.stringify(body) })).json()).data;
}

test("with a journal, the next import asks Opik only for what is new", async (t) => {
  const { opik, into, rows, tell, ask } = await start(t);
  const source = fromOpik({ url: `${opik}/default/projects` });
  const downloaded = async () => (await ask(opik, "calls")).reduce((sum, call) => sum + call.full_rows, 0);
  await tell(opik, "records", inOpik(traces));
  assert.equal((await importTraces(source, into)).summary.traces, 2);

  const before = await downloaded();
  assert.equal((await importTraces(source, into)).summary.traces, 0);
  assert.equal(await downloaded(), before);

  const nextDay = { start_time: "2026-01-02T09:00:00Z", end_time: "2026-01-02T09:00:05Z" };
  await tell(opik, "records", inOpik([{ ...chat("cy")[0], ...nextDay }], 2));
  const { summary, report } = await importTraces(source, into);
  assert.deepEqual([summary.traces, report.imported_messages], [1, 2]);
  assert.deepEqual(said(await rows()), ["ada: I am ada.", "bo: I am bo.", "cy: I am cy."]);

  const whole = await importTraces(source, { ...into, journal: undefined });
  assert.deepEqual([whole.summary.traces, whole.report.imported_messages], [3, 0]);
});

test("verify finds a lost row, and puts it back only when asked", async (t) => {
  const { gateway, into, scope, rows } = await afterAnImport(t);
  assert.deepEqual((await verify(traces, into)).counts, { same: 4, missing: 0, doubled: 0, not_ours: 0 });

  const lost = (await rows()).find((row) => row.content === "I am bo.");
  await post(gateway, "conversation/delete", { ...scope, user_id: "bo", message_ids: [lost.id] });
  const found = await verify(jsonl(traces), into);
  assert.deepEqual([found.counts.missing, found.repair], [1, null]);
  assert.deepEqual(found.sessions.flatMap(({ findings }) => findings.map(({ excerpt }) => excerpt)), ["I am bo."]);
  await assert.rejects(verify(traces, { ...into, repair: "no" }), { code: "usage" });
  assert.equal((await rows()).length, 3);

  const { counts, repair } = await verify(new Blob([jsonl(traces)]).stream(), { ...into, repair: true });
  assert.deepEqual([counts.same, counts.missing, repair.imported_messages], [4, 0, 1]);
  assert.deepEqual(said(await rows()), ["ada: I am ada.", "bo: I am bo."]);
});

test("undo takes back one person with their memories, and then the rest", async (t) => {
  const { gateway, store, scope, task, rows } = await afterAnImport(t);
  const memoriesOf = async (user_id) => (await post(gateway, "atomic/query", { ...scope, user_id })).total;
  const plan = await planUndo({ ...store, only: { user_ids: ["ada"] } });
  assert.deepEqual([plan.task_id, plan.whole_task, plan.rows], [task, false, 2]);
  assert.deepEqual(plan.memories.map((memory) => memory.scope.user_id), ["ada"]);
  assert.equal((await rows()).length, 4);

  assert.deepEqual(await undo(JSON.parse(JSON.stringify(plan)), store), undone(2, 1));
  assert.deepEqual(said(await rows()), ["bo: I am bo."]);
  assert.deepEqual([await memoriesOf("ada"), await memoriesOf("bo")], [0, 1]);
  assert.deepEqual((await listTasks(store.journal)).map(({ id, undone }) => [id, undone]), [[task, false]]);

  assert.deepEqual(await undo(await planUndo({ ...store, task }), { ...store, memories: "keep" }), undone(2, 0, 1));
  assert.deepEqual([await rows(), await memoriesOf("bo")], [[], 1]);
  assert.equal((await listTasks(store.journal))[0].undone, true);

  assert.deepEqual(await undo(await planUndo({ ...store, task }), store), undone(0, 1));
  assert.equal(await memoriesOf("bo"), 0);
});

test("a person who was undone stays out until asked for", async (t) => {
  const { store, into, rows } = await afterAnImport(t);
  await undo(await planUndo({ ...store, only: { user_ids: ["ada"] } }), store);
  const { outcomes } = (await importTraces(traces, into)).report;
  assert.deepEqual([outcomes.written, outcomes.already_there, outcomes.left_out], [0, 2, 2]);
  const { counts, taken_back } = await verify(traces, { ...into, repair: true });
  assert.deepEqual([counts.missing, taken_back.length], [0, 1]);
  assert.deepEqual(said(await rows()), ["bo: I am bo."]);

  await importTraces(traces, { ...into, writing: { include_undone: true } });
  assert.deepEqual(said(await rows()), ["ada: I am ada.", "bo: I am bo."]);
});

test("several people share an agent only by choice, and the choice is remembered", async (t) => {
  const { store, scope, into, rows } = await start(t);
  const refused = importTraces(traces, { ...into, profile: undefined });
  await assert.rejects(refused, { code: "shared_profile", message: /agent_per_person/ });
  assert.deepEqual(await rows(), []);

  await importTraces(traces, { ...into, profile: { mode: "agent_per_person", agents: { bo: "bo's" } } });
  await importTraces(chat("cy"), { ...store, scope, people: into.people });
  const agents = (await rows()).filter(({ role }) => role === "user").map((row) => `${row.user_id} in ${row.agent_id}`);
  assert.deepEqual(agents.sort(), ["ada in agent-ada", "bo in bo's", "cy in agent-cy"]);
});

test("a map that gives two people one id holds them back until the merge is asked for", async (t) => {
  const { into, rows } = await start(t);
  const merging = { ...into, people: { mode: "each_their_own", ids: { ada: "1", bo: "1" } } };
  const { report } = await importTraces(traces, merging);
  assert.deepEqual([report.outcomes.held_back, report.held_back.length, await rows()], [4, 2, []]);
  await importTraces(traces, { ...merging, merge_people: true });
  assert.deepEqual(said(await rows()), ["1: I am ada.", "1: I am bo."]);
});

test("doubles are removed only once the caller has saved them", async (t) => {
  const { gateway, into, scope, rows } = await afterAnImport(t);
  const { session_id, role, content, timestamp } = (await rows()).find((row) => row.content === "I am bo.");
  const copy = { role, content, timestamp: new Date(timestamp).toISOString() };
  await post(gateway, "conversation/add", { ...scope, user_id: "bo", session_id, messages: [copy] });
  assert.equal((await verify(traces, { ...into, repair: true })).counts.doubled, 1);

  const full = new Error("The disk is full");
  await assert.rejects(verify(traces, { ...into, replace: () => Promise.reject(full) }), full);
  assert.equal((await rows()).length, 5);

  let saved;
  const { counts } = await verify(traces, { ...into, replace: async (file) => (saved = await file.text()) });
  assert.deepEqual(counts, { same: 4, missing: 0, doubled: 0, not_ours: 0 });
  assert.deepEqual(saved.trim().split("\n").map((line) => JSON.parse(line).actor_id), ["bo", "bo", "bo"]);
  assert.deepEqual(said(await rows()), ["ada: I am ada.", "bo: I am bo."]);
});

test("memories are restored once, unless they are asked for again", async (t) => {
  const { store, scope, rows } = await start(t);
  const file = jsonl([{ actor_id: "ada", content: "Ada likes tea.", strategy_type: "semantic" }]);
  const restore = async (memories) => (await importMemories(file, { ...store, scope, memories })).report.outcomes;
  assert.equal((await restore()).written, 1);
  assert.deepEqual([(await restore()).already_there, (await rows()).length], [1, 1]);
  assert.deepEqual([(await restore({ again: true })).written, (await rows()).length], [1, 2]);
});

test("undo can keep to one session", async (t) => {
  const { store, rows } = await afterAnImport(t);
  const { session_id } = (await rows()).find((row) => row.user_id === "bo");
  await undo(await planUndo({ ...store, only: { session_ids: [session_id] } }), store);
  assert.deepEqual(said(await rows()), ["ada: I am ada."]);
});

test("a mistaken undo is refused, and its key goes to no other store", async (t) => {
  const { gateway, store, scope, rows, ask } = await afterAnImport(t);
  const plan = await planUndo(store);
  await ask(gateway, "calls");
  const elsewhere = { ...store.memory, url: (await services(t)).gateway };
  for (const [call, message] of [
    [() => planUndo({ ...store, only: { user_id: "ada" } }), /user_id/],
    [() => planUndo({ ...store, scope: { ...scope, user_id: "ada" } }), /scope/],
    [() => undo(plan, { ...store, only: { user_ids: ["ada"] } }), /only/],
    [() => undo(plan, { ...store, dry_run: true }), /dry_run/],
    [() => undo(plan, { ...store, memory: elsewhere }), /another store/],
  ]) {
    await assert.rejects(call, { code: "usage", message });
  }
  assert.deepEqual(await ask(gateway, "calls"), []);
  await assert.rejects(planUndo({ ...store, only: { user_ids: ["adda"] } }), { code: "usage", message: /adda/ });
  await assert.rejects(planUndo({ memory: store.memory }), { code: "not_found", message: /journal/ });
  assert.equal((await rows()).length, 4);
});

test("an export restores into another store, where it can be verified and undone", async (t) => {
  const { store, scope } = await afterAnImport(t);
  const { files, report } = await exportMemories({ ...store, scope, name: "all.jsonl", with_conversations: true });
  assert.deepEqual(files.map((file) => file.name), ["all.jsonl", "all.conversations.jsonl", "all.manifest.json"]);
  assert.deepEqual([report.manifest.users, report.manifest.memories, report.manifest.messages], [["ada", "bo"], 2, 4]);

  const other = await start(t);
  const into = { ...other.store, scope };
  await assert.rejects(importMemories([new File(["{}\n", files[0]], "all.jsonl"), files[2]], into), { code: "mismatch" });
  await assert.rejects(importMemories(files[0].stream(), into), { code: "bad_input", message: /streams/ });
  const forAda = { ...into, scope: { ...scope, user_id: "ada" } };
  await assert.rejects(importMemories(files, forAda), { code: "usage", message: /filter\.people/ });
  await assert.rejects(importMemories(jsonl(traces), into), { code: "bad_input", message: /importTraces/ });
  assert.deepEqual(await other.rows(), []);

  assert.equal((await importMemories(files, into)).report.records.written, 6);
  const restored = (await other.rows()).filter((row) => row.session_id.startsWith("opik:"));
  assert.deepEqual(said(restored), ["ada: I am ada.", "bo: I am bo."]);
  assert.deepEqual((await verify(files, into)).counts, { same: 6, missing: 0, doubled: 0, not_ours: 0 });
  await undo(await planUndo(other.store), other.store);
  assert.deepEqual(await other.rows(), []);
});

test("one person's memories can be exported, and imported as text or bytes", async (t) => {
  const { gateway, store, scope, tell } = await start(t);
  const memory = (user_id) => ({ ...scope, service_id: "test", user_id, content: `${user_id} likes 茶` });
  await tell(gateway, "memories", ["ada", "bo"].map(memory));
  const { files } = await exportMemories({ ...store, scope, filter: { people: ["bo"] } });
  for (const input of [await files[0].text(), await files[0].arrayBuffer()]) {
    const other = await start(t);
    await importMemories(input, { ...other.store, scope });
    const rows = await other.rows();
    assert.deepEqual(rows.map((row) => row.user_id), ["bo"]);
    assert.match(contents(rows)[0], /bo likes 茶/);
  }
});

test("an export that fails, finds nothing or would ignore an option gives no file", async (t) => {
  const { gateway, store, scope, tell } = await afterAnImport(t);
  const exportWith = (more) => exportMemories({ ...store, scope, with_conversations: true, ...more });
  await assert.rejects(exportWith({ filter: { people: ["adda"] } }), { code: "not_found", message: /adda/ });
  await assert.rejects(exportWith({ scope: { ...scope, user_id: "ada" } }), { code: "usage", message: /user_id/ });
  await assert.rejects(exportWith({ filter: { search: "a" } }), { code: "usage", message: /filter\.search/ });
  await assert.rejects(exportWith({ scope: {} }), { code: "usage", message: /scope\.team_id/ });
  await tell(gateway, "read-faults", Array.from({ length: 20 }, () => ({ status: 500 })));
  await assert.rejects(exportWith({ writing: { patience: { retries: 0 } } }), { code: "service" });
  const [last] = await listTasks(store.journal);
  assert.deepEqual([last.kind, last.state, last.paths], ["export", "failed", []]);
});

test("calls that change anything wait for an import, and can be aborted meanwhile", async (t) => {
  const { store, scope, into, rows } = await afterAnImport(t);
  const plan = await planUndo(store);
  let release;
  let holder;
  await new Promise((hasLock) => {
    const append = () => (release ? undefined : new Promise((resolve) => hasLock((release = resolve))));
    holder = importTraces(chat("cy"), { ...into, journal: { read: () => [], append } });
  });
  for (const call of [
    (signal) => undo(plan, { ...store, signal }),
    (signal) => verify(traces, { ...into, repair: true, signal }),
    (signal) => exportMemories({ ...store, scope, signal }),
  ]) {
    await assert.rejects(call(AbortSignal.timeout(200)), { name: "TimeoutError" });
  }
  const waiting = undo(plan, store);
  assert.equal((await rows()).length, 4);
  release();
  await Promise.all([holder, waiting]);
  assert.deepEqual(said(await rows()), ["cy: I am cy."]);
});
