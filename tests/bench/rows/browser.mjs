// From the click on Import to "done", search index and read-back included, against bulk puts of the same records.
import assert from "node:assert/strict";
import { cli } from "../hosts/cli.mjs";
import { inPage, timeImport, timePreview } from "../hosts/page.mjs";

export async function browserWrite(run, report) {
  const traces = run.workload("history", run.size.traces);
  const memories = run.workload("memories", run.size.memories);
  const conversations = (await cli.preview(run, traces.file)).output;
  for (const [workload, records, count] of [[traces, conversations, traces.messages], [memories, memories.file, memories.memories]]) {
    const ours = await inPage(run, async (tab) => {
      await timePreview(tab, workload);
      return timeImport(tab);
    });
    const theirs = await inPage(run, async (tab) => {
      await tab.evaluate(() => document.body.append(Object.assign(document.createElement("input"), { type: "file", id: "records" })));
      await tab.locator("#records").setInputFiles(records);
      return tab.evaluate(putInBulk);
    });
    assert.deepEqual([ours.imported, theirs.imported], [count, count]);
    report.compare({ workload: workload.label, via: "page", ours: ours.seconds, peer: "bare IndexedDB", theirs: theirs.seconds, target: 0.5 });
  }
}

/** Runs in the page. One record for each message or memory, no index; only the puts are timed, not the parsing. */
async function putInBulk() {
  const opening = indexedDB.open("bare");
  opening.onupgradeneeded = () => opening.result.createObjectStore("records");
  await new Promise((resolve) => (opening.onsuccess = resolve));

  const result = { seconds: 0, imported: 0 };
  const put = async (records) => {
    const started = performance.now();
    const transaction = opening.result.transaction("records", "readwrite");
    const store = transaction.objectStore("records");
    for (const record of records) store.put(record, result.imported++);
    await new Promise((oncomplete, onabort) => Object.assign(transaction, { oncomplete, onabort }));
    result.seconds += (performance.now() - started) / 1000;
  };

  let [rest, waiting] = ["", []];
  for await (const text of document.querySelector("#records").files[0].stream().pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const record of lines.map((line) => JSON.parse(line))) {
      waiting.push(...(record.messages?.map((message) => ({ session_id: record.session_id, ...message })) ?? [record]));
    }
    if (waiting.length < 10_000) continue;
    await put(waiting);
    waiting = [];
  }
  await put(waiting);
  return result;
}
