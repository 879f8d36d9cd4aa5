// What the first release kept in a browser opens whole. See tests/fixtures/released/v1/README.md.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { startEmbeddings } from "./support/embeddings.mjs";
import { MEMORIES } from "./support/fixtures.mjs";
import { idsOf, readJson, readLines, released, restoreGateway } from "./support/released.mjs";
import { KEY, SERVICE_ID, startServices } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { storedText } from "./support/storage.mjs";
import { visitor } from "./support/visit.mjs";

const { bubbles, button, dialog, entries } = steps;
const visit = visitor();
const GATEWAY = "http://127.0.0.1:28421";
const ROWS = readLines(released("browser/gateway-rows.jsonl"));
/** Newest first, each with what its card shows. The interrupted one never stored a total. */
const TASKS = {
  interrupted: ["71b5bc79fa10", "Import conversations", "Needs a key", "interrupted.jsonl"],
  paused: ["98fa5fc0e41b", "Import memories", "Paused", "paused.jsonl", "0 / 2"],
  copy: ["bf50e23cdd51", "Import memories", "Succeeded", "Memory Core", "11 / 11"],
  export: ["366da2bb2f41", "Export memories", "Succeeded", "This browser", "3 / 3"],
  memories: ["c2748f1e00cc", "Import memories", "Succeeded", "memories.jsonl", "3 / 3"],
  moreTraces: ["41fa90fa3711", "Import conversations", "Succeeded", "more-traces.jsonl", "2 / 2"],
  traces: ["88479a904039", "Import conversations", "Succeeded", "traces.jsonl", "6 / 6"],
};
const CONVERSATIONS = [
  ["I am allergic to peanuts.", "I will keep that in mind."],
  ["发布窗口是什么时候？", "每周四下午。"],
  ["Where is my order?", "It left the depot today.", "Can it go to my office?", "Yes, I have changed the address."],
];

/** Runs in the browser. */
async function fillStorage(dump) {
  for (const [name, value] of Object.entries(dump.localStorage)) localStorage.setItem(name, value);
  const valueOf = ({ class: kind, text, base64, name, type, lastModified }) => {
    const bytes = base64 ? Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)) : new TextEncoder().encode(text);
    if (kind === "File") return new File([bytes], name, { type, lastModified });
    return kind === "Blob" ? new Blob([bytes], { type }) : bytes;
  };
  for (const { name, version, stores } of dump.databases) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, autoIncrement, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
        for (const record of records) store.put(valueOf(record), record.key);
      }
    };
    await new Promise((resolve, reject) => Object.assign(opening, { onsuccess: resolve, onerror: () => reject(opening.error) }));
    opening.result.close();
  }
}

/** Opens the page in a browser that holds the fixture, beside a Gateway that holds what was sent to it. */
async function comeBack(t) {
  const services = await startServices(t);
  const store = await restoreGateway(t, GATEWAY, services.gateway, ROWS);
  const page = await visit(t, { url: "data:text/html,<h1>Not started</h1>" });
  const blank = new URL("/blank", services.page).href;
  await page.route(blank, (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(blank);
  await page.unroute(blank);
  await page.evaluate(fillStorage, readJson(released("browser/storage.json")));
  await steps.open(page, services.page);
  return { page, store };
}

const cards = (page) => page.locator("li.task");

async function openTask(page, [id]) {
  await steps.goTo(page, "Tasks");
  await cards(page).filter({ hasText: id }).getByRole("link").click();
  await page.getByRole("region", { name: "Status" }).waitFor();
}

async function expectTasks(page, tasks) {
  await steps.goTo(page, "Tasks");
  for (const [index, shown] of Object.values(tasks).entries()) {
    await shown.reduce((card, hasText) => card.filter({ hasText }), cards(page).nth(index)).waitFor();
  }
  assert.equal(await cards(page).count(), Object.keys(tasks).length);
}

async function browse(page, shelf, count) {
  await steps.goTo(page, "Browse");
  await button(page, shelf).click();
  await page.getByText(count, { exact: true }).waitFor();
}

async function enterKey(page) {
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
}

async function verify(page) {
  await button(page, "Verify").click();
  await dialog(page).getByText("Everything is there, exactly once.").waitFor();
  await button(dialog(page), "Close").click();
}

async function confirmUndo(page, amount) {
  await dialog(page).getByText(`the ${amount} that this task wrote`).waitFor();
  await button(dialog(page), "Remove").click();
  await steps.heading(page, "Undone").waitFor();
}

test("the tasks are listed with the same ids, states and counts, also after a reload", async (t) => {
  const { page } = await comeBack(t);
  await expectTasks(page, TASKS);
  await page.reload();
  await expectTasks(page, TASKS);
  const headlines = { traces: "Imported 6 messages", memories: "Imported 3 memories", export: "Exported 3 memories", copy: "Imported 11 records" };
  for (const [name, headline] of Object.entries(headlines)) {
    await openTask(page, TASKS[name]);
    assert.equal(await steps.outcome(page), headline);
  }
});

test("the conversations, the memories, their search and the settings are all there", async (t) => {
  const { page } = await comeBack(t);
  await button(page, "Switch to the light theme").waitFor();
  await browse(page, "Conversations", "3 conversations");
  for (const [index, said] of CONVERSATIONS.entries()) {
    await entries(page).nth(index).getByRole("button").click();
    await bubbles(page).filter({ hasText: said[0] }).waitFor();
    assert.deepEqual(await bubbles(page).allTextContents(), said);
  }
  assert.equal(await steps.search(page, "depot"), "1 conversation");

  await browse(page, "Memories", "3 memories");
  for (const [words, found] of [["window seats", MEMORIES[0]], ["发布", MEMORIES[1]], ["kyoto", MEMORIES[2]]]) {
    assert.equal(await steps.search(page, words), "1 memory");
    assert.equal(await page.locator(".memory-text").innerText(), found.content);
  }
  assert.equal(await readFile(await steps.exportMemories(page), "utf8"), await readFile(released("browser/exported.jsonl"), "utf8"));

  await steps.goTo(page, "Browse");
  await page.locator(".picker").click();
  await button(dialog(page), "Memory Core").click();
  assert.equal(await page.getByLabel("Address").inputValue(), GATEWAY);
  assert.equal(await page.getByLabel("Service id").inputValue(), SERVICE_ID);
});

test("the first search gives what was stored a new index, and its memories can get vectors", async (t) => {
  const [{ page }, service] = [await comeBack(t), await startEmbeddings()];
  t.after(service.close);
  for (const isIndexed of [false, true]) {
    assert.equal(/depot.*kyoto/s.test((await storedText(page, "segment_indexes")) + (await storedText(page, "block_indexes"))), isIndexed);
    await browse(page, "Conversations", "3 conversations");
    assert.equal(await steps.search(page, "depo"), "1 conversation");
    assert.equal(await page.locator(".bubble[aria-current]").innerText(), "It left the depot today.");
    await browse(page, "Memories", "3 memories");
    assert.equal(await steps.search(page, "kyot"), "1 memory");
    await page.reload();
  }
  await browse(page, "Memories", "3 memories");
  await button(page, "Search by meaning").click();
  await page.getByLabel("Address").fill(service.url);
  await page.getByLabel("Model").fill("double");
  await button(page, "Make vectors").click();
  await page.getByText("Vectors for 3 of 3 memories").waitFor();
});

test("the interrupted import goes on as the same task, and writes only what is missing", async (t) => {
  const { page, store } = await comeBack(t);
  await openTask(page, TASKS.interrupted);
  await enterKey(page);
  assert.equal(await steps.outcome(page), "Imported 16 messages");
  const added = await store.added();
  assert.deepEqual(added.map((row) => row.content), [2, 3, 4, 5, 6, 7].flatMap((n) => [`Question ${n}?`, `Answer ${n}.`]));
  assert.deepEqual(idsOf(await store.rows()), idsOf([...ROWS, ...added]));
  await expectTasks(page, { ...TASKS, interrupted: [TASKS.interrupted[0], "Succeeded", "16 / 16"] });

  await openTask(page, TASKS.interrupted);
  await button(page, "Undo…").click();
  await confirmUndo(page, "16 messages");
  assert.deepEqual(idsOf(await store.rows()), idsOf(ROWS.filter((row) => row.by === "copy")));
});

test("the paused import goes on from its stored file, and one search finds old and new", async (t) => {
  const { page } = await comeBack(t);
  await openTask(page, TASKS.paused);
  await button(page, "Resume").click();
  assert.equal(await steps.outcome(page), "Imported 2 memories");
  await expectTasks(page, { ...TASKS, paused: [TASKS.paused[0], "Succeeded", "2 / 2"] });
  await browse(page, "Memories", "5 memories");
  for (const words of ["乌龙茶", "trains"]) {
    assert.equal(await steps.search(page, words), "1 memory");
    assert.ok((await page.locator(".memory-text").innerText()).includes(words));
  }
});

test("the finished imports verify, and undo of each removes exactly its own", async (t) => {
  const { page } = await comeBack(t);
  await openTask(page, TASKS.traces);
  await verify(page);
  await button(page, "Undo…").click();
  await confirmUndo(page, "6 messages");
  await browse(page, "Memories", "3 memories");

  await openTask(page, TASKS.memories);
  await verify(page);
  await button(page, "Undo…").click();
  await confirmUndo(page, "3 records");
  await page.reload();
  await browse(page, "Conversations", "1 conversation");
  assert.deepEqual(await entries(page).locator("strong").allTextContents(), [CONVERSATIONS[0][0]]);
  await button(page, "Memories").click();
  await page.getByText("No memories yet").waitFor();
});

test("undo of the copy removes exactly its rows from Memory Core", async (t) => {
  const { page, store } = await comeBack(t);
  await openTask(page, TASKS.copy);
  await button(page, "Undo…").click();
  await enterKey(page);
  await confirmUndo(page, "11 messages");
  assert.deepEqual(idsOf(await store.rows()), idsOf(ROWS.filter((row) => row.by !== "copy")));
});
