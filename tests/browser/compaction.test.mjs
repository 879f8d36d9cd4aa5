// The checkpoint in IndexedDB sheds what later entries have replaced, and keeps what undo needs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonl, threads } from "./support/fixtures.mjs";
import { storedText } from "./support/storage.mjs";
import { profiles } from "./support/worker.mjs";

const profile = profiles();

/** Runs in the page. Appends as another tab would. */
async function append(text) {
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("memferry"));
  const journal = database.transaction("journal", "readwrite").objectStore("journal");
  const [group, last] = (await result(journal.getAllKeys())).at(-1);
  await result(journal.put(new TextEncoder().encode(text), [group, last + 1]));
  database.close();
}

test("a journal that is mostly waste is rewritten, and another tab follows", async (t) => {
  const { tab } = await profile(t);
  const [one, other] = [await tab(), await tab()];
  await one.load(jsonl("some.jsonl", threads(3)));
  const first = await one.run("Import", {});
  const entry = (await storedText(one.page, "journal")).split(/\n?(?=\{"memferry":)/).findLast((line) => line.includes('{"task":{'));
  await one.page.evaluate(append, Array(300).fill(entry).join("\n"));
  assert.equal((await other.call("ListTasks")).length, 1);

  await one.load(jsonl("more.jsonl", threads(5)));
  await one.run("Import", {});
  assert.ok((await storedText(one.page, "journal")).length < 30 * entry.length);
  assert.equal((await other.call("ListTasks")).length, 2);
  await other.call("PlanUndo", { task: first.task.id, sessions: null });
  assert.equal((await other.call("Undo", { task: first.task.id })).rows, 6);
});
