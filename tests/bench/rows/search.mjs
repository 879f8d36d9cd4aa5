// Searching "this browser": how long it takes, and how well a real model finds what shares no word with the search.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { launchChromiumProfile } from "../../browser/support/chromium.mjs";
import { startEmbeddings } from "../../browser/support/embeddings.mjs";
import { jsonl } from "../../browser/support/fixtures.mjs";
import { binary, root, site } from "../../browser/support/paths.mjs";
import { startServer } from "../../browser/support/process.mjs";
import { parseLines } from "../../browser/support/released.mjs";
import { BROWSER, from, openTab } from "../../browser/support/worker.mjs";

const SEARCHES = 20;
const MS_TO_START_TYPING = 2000;
const request = (search, limit) => ({ ListMemories: { store: BROWSER, search, span: { offset: 0, limit } } });
const isChinese = (text) => /\p{Script=Han}/u.test(text);

/** Gives a function that opens the page's worker, behind the relay, in one profile on disk. */
async function browser(run) {
  const relay = await startServer(binary("memferry"), ["serve", "--port", "0", "--no-open"], { MEMFERRY_PAGE_DIR: site });
  const context = await launchChromiumProfile(run.path());
  run.after(() => Promise.all([context.close(), relay.close()]));
  return () => openTab(context, relay.url);
}

async function makeVectors(tab, service) {
  await tab.call("MakeVectors", service);
  let task;
  while ((task = await tab.call("DescribeVectors")).state === "Running") await tab.page.waitForTimeout(1000);
  assert.deepEqual(task.state, "Complete");
}

async function importFile(tab, file) {
  await tab.page.evaluate(() => document.body.append(Object.assign(document.createElement("input"), { type: "file" })));
  await tab.page.locator("input").setInputFiles(file);
  await tab.page.evaluate((load) => link.call(load, document.querySelector("input").files), { Load: from({ files: { paths: ["memories.jsonl"] } }) });
  return (await tab.run("Import", {})).outcomes.written;
}

/** Runs in the page. */
async function timeCall(call) {
  const started = performance.now();
  const { Ok } = await link.call(call);
  return { ms: performance.now() - started, ...Ok };
}

/** The time includes the double's answer, which takes a few milliseconds. */
export async function search(run, report) {
  const [workload, open, double] = [run.workload("memories", run.size.memories), await browser(run), await startEmbeddings()];
  run.after(double.close);
  const first = await open();
  assert.equal(await importFile(first, workload.file), workload.memories);
  await makeVectors(first, { url: double.url, model: "double" });
  const searches = [];
  for (let n = 0; n < SEARCHES; n++) {
    const span = { offset: Math.floor((n * workload.memories) / SEARCHES), limit: 1 };
    searches.push((await first.call("ListMemories", { store: BROWSER, span })).items[0].content.slice(0, 30));
  }
  await first.page.close();

  const time = async (tab, words) => {
    const { ms, items, note } = await tab.page.evaluate(timeCall, request(words, 50));
    assert.ok(note === null && items.length >= 20);
    return ms;
  };
  const unprepared = await open();
  const cold = await time(unprepared, searches[0]);
  await unprepared.page.close();

  // As in Browse, the list is opened first.
  const [tab, times] = [await open(), []];
  await tab.page.evaluate(timeCall, request("", 50));
  await tab.page.waitForTimeout(MS_TO_START_TYPING);
  for (const words of searches) times.push(await time(tab, words));
  times.sort((a, b) => a - b);
  for (const [which, ours] of [["median", times[SEARCHES / 2]], ["slowest", times.at(-1)], ["with nothing read ahead", cold]]) {
    report.limit({ workload: `${workload.label}, ${which}`, via: "page", ours, limit: 200, unit: "ms" });
  }
}

export async function meaning(run, report) {
  if (!run.options.embeddings) return report.skipped("no --embeddings");
  const [url, model] = run.options.embeddings.split(",");
  const rows = parseLines(readFileSync(path.join(root, "tests/fixtures/meaning/memories.jsonl"), "utf8"));
  const [tab, labelled] = [await (await browser(run))(), rows.filter((row) => row.query)];
  await tab.load(jsonl("memories.jsonl", rows.map((row) => ({ strategy_type: "semantic", content: row.memory }))));
  await tab.run("Import", {});
  const finds = async ({ query, memory }, limit) =>
    (await tab.call("ListMemories", request(query, limit).ListMemories)).items.some((item) => item.content === memory);
  for (const row of labelled) assert.ok(!(await finds(row, rows.length)), `"${row.query}" shares a word with its memory`);

  await makeVectors(tab, { url, model });
  for (const row of labelled) row.isFound = await finds(row, 5);
  const groups = {
    "in all": labelled,
    "within English": labelled.filter((row) => !isChinese(row.query) && !isChinese(row.memory)),
    "within Chinese": labelled.filter((row) => isChinese(row.query) && isChinese(row.memory)),
    "across the two": labelled.filter((row) => isChinese(row.query) !== isChinese(row.memory)),
  };
  for (const [name, group] of Object.entries(groups)) {
    const found = group.filter((row) => row.isFound).length;
    const workload = `In the top five, ${name}: ${found} of ${group.length}`;
    report.share({ workload, via: "page", ours: (100 * found) / group.length, least: group === labelled ? 85 : undefined });
  }
}
