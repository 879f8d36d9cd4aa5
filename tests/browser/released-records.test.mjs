// The kinds of task record that the first release could store and that its fixture lacks.
import assert from "node:assert/strict";
import { test } from "node:test";
import { BROWSER, profiles } from "./support/worker.mjs";

const profile = profiles();
const gateway = { url: "http://127.0.0.1:1", service_id: "tests" };
const core = { address: gateway.url, service_id: "tests" };
const scope = { team_id: "", agent_id: "helper", user_id: "ana" };
const filter = { user_ids: ["ana"], session_ids: ["s1"], from: 1, until: 2, strategy_types: ["semantic"] };
const settings = { region: "cn-southwest-2", endpoint: null };
const toCore = { site: { MemoryCore: gateway }, scope, people: "Guard", filter: {}, new_sessions: false, skip_existing: false };

/** Stores a paused task as the release did, and gives what the worker makes of it. */
async function migrated(t, kind, order, keyed) {
  const tab = await (await profile(t)).tab();
  const outcome = { written: 0, already_there: 0, with_messages: false, notes: [], reached: null, restarts: 0 };
  const record = { task: { id: "old", kind, source: "traces.jsonl" }, order, keyed, paused: true, replace: [], backups: [], outcome };
  await tab.page.evaluate(async (json) => {
    const database = await new Promise((done) => (indexedDB.open("memferry").onsuccess = ({ target }) => done(target.result)));
    const transaction = database.transaction("jobs", "readwrite");
    transaction.objectStore("jobs").put(new TextEncoder().encode(json), ["old", 0]);
    await new Promise((done) => (transaction.oncomplete = done));
  }, JSON.stringify(record));
  return tab.call("DescribeJob", "old");
}

test("an import of conversations keeps its map of people and its options", async (t) => {
  const choices = { ...toCore, people: { Each: { map: [["ana", "u1"]] } }, new_sessions: true };
  const { spec, missing_keys } = await migrated(t, "import_traces", { Conversations: { import: choices, stitch: false } }, [{ MemoryCore: gateway }]);
  assert.deepEqual([spec.target, spec.scope, missing_keys], [{ store: core }, scope, [{ MemoryCore: core }]]);
  assert.deepEqual(spec.people, { mode: "each_their_own", ids: { ana: "u1" } });
  assert.deepEqual([spec.profile, spec.merge_people], [{ mode: "shared" }, true]);
  assert.deepEqual([spec.writing.new_sessions, spec.reading.no_stitch], [true, true]);
});

test("an import from a bucket keeps its address, its filter and which key it needs", async (t) => {
  const bucket = { url: "obs://backups/memories.jsonl", settings };
  const order = { Memories: { import: { ...toCore, people: "OneUser", skip_existing: true }, origin: { Bucket: bucket }, filter } };
  const { spec, services, missing_keys } = await migrated(t, "import_memories", order, [{ Bucket: bucket }]);
  assert.deepEqual([services, missing_keys], [[{ MemoryCore: core }, { Bucket: bucket }], [{ Bucket: bucket }]]);
  assert.deepEqual([spec.people.mode, spec.filter.people, spec.filter.from, spec.filter.until], ["one_user", ["ana"], 1, 2]);
  const unsaid = { again: false, one_agent: false, extract_history: null, replace_profile: null, type_map: {} };
  assert.deepEqual(spec.memories, { session_ids: ["s1"], strategy_types: ["semantic"], skip_existing: true, ...unsaid });
});

test("an export to a bucket keeps its file or its folder", async (t) => {
  for (const [url, folder, name] of [["obs://backups/a/b.jsonl", "obs://backups/a/", "b.jsonl"], ["obs://backups/a.json", "obs://backups/a.json", null]]) {
    const order = { Export: { site: "Browser", scope, filter, with_conversations: true, bucket: { url, settings } } };
    const { spec, missing_keys } = await migrated(t, "export", order, [{ Bucket: { url, settings } }]);
    assert.deepEqual([spec.source, spec.target], [{ store: { store: BROWSER, scope, with_conversations: true } }, { backup: { folder, name } }]);
    assert.deepEqual([spec.filter.people, missing_keys], [["ana"], [{ Bucket: { url: folder, settings } }]]);
  }
});
