// Searching "this browser", by words and by meaning.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startEmbeddings } from "./support/embeddings.mjs";
import { jsonl, turn } from "./support/fixtures.mjs";
import { KEY, startServices } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { storedText } from "./support/storage.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog } = steps;
const visit = visitor();
const ESPRESSO = "Starts with espresso.";
const notes = (count) => Array.from({ length: count }, (_, n) => `Note number ${n}.`);
const texts = (page) => page.locator(".memory-text").allTextContents();

async function importMemories(page, contents) {
  await steps.dropFiles(page, jsonl("memories.jsonl", contents.map((content) => ({ strategy_type: "semantic", content }))));
  await steps.importIntoBrowser(page);
}

async function openMemories(page) {
  await steps.goTo(page, "Browse");
  await button(page, "Memories").click();
  await page.locator(".memory-text").first().waitFor();
}

async function double(t, settings) {
  const service = await startEmbeddings(settings);
  t.after(service.close);
  return service;
}

async function connect(page, { url }, key = "") {
  await dialog(page).getByLabel("Address").fill(url);
  await dialog(page).getByLabel("Model").fill("double");
  await dialog(page).getByLabel("API key").fill(key);
  await button(page, "Make vectors").click();
}

async function turnOn(page, service, count) {
  await openMemories(page);
  await button(page, "Search by meaning").click();
  await connect(page, service);
  await dialog(page).getByText(`Vectors for ${count} of ${count} memories`).waitFor();
  await button(dialog(page), "Close").click();
  await page.getByText("On", { exact: true }).waitFor();
}

test("words find every memory that has them, page after page, and are marked", async (t) => {
  const page = await visit(t);
  await importMemories(page, [...notes(160), "Drinks coffee.", "Has an iPhone15.", "住在东京", "住在北京", "Wow!!!"]);
  await openMemories(page);
  assert.equal(await steps.search(page, "note"), "160 memories");
  for (const range of ["51–100", "101–150", "151–160"]) {
    await button(page, "Next page").click();
    await page.getByText(`${range} of 160`).waitFor();
  }
  await page.getByText("number 159.").waitFor();
  for (const [typed, marked] of [["coff", "coffee"], ["iphone", "iPhone15"], ["东京", "东京"]]) {
    assert.equal(await steps.search(page, typed), "1 memory");
    assert.deepEqual(await page.locator("mark").allTextContents(), [marked]);
  }
  assert.equal(await steps.search(page, "!!!"), "0 memories");
});

test("a conversation that is found opens at its message, marked", async (t) => {
  const page = await visit(t);
  const long = Array.from({ length: 60 }, (_, n) => turn(n, { thread: "long", question: n === 45 ? "Is <b>Kyoto</b> far?" : `Question ${n}?`, answer: `Answer ${n}.` }));
  await steps.dropFiles(page, jsonl("talk.jsonl", [...long, turn(99, { thread: "short", question: "Hello!!!", answer: "Hi." })]));
  await steps.importIntoBrowser(page);
  await steps.goTo(page, "Browse");
  assert.equal(await steps.search(page, "kyot"), "1 conversation");
  const hit = page.locator(".bubble[aria-current]");
  await page.getByText("51–100 of 120").waitFor();
  assert.deepEqual([await hit.innerText(), await hit.locator("mark").innerText()], ["Is <b>Kyoto</b> far?", "Kyoto"]);
  await page.waitForFunction(() => {
    const [pane, bubble] = [".chat-pane .pane-body", ".bubble[aria-current] mark"].map((selector) => document.querySelector(selector).getBoundingClientRect());
    return bubble.top >= pane.top && bubble.bottom <= pane.bottom;
  });
  assert.equal(await steps.search(page, "!!!"), "0 conversations");

  await steps.openTask(page, 0);
  await steps.undo(page, { only: ["long"] });
  assert.doesNotMatch(await storedText(page, "segment_indexes"), /kyoto/);
  await steps.goTo(page, "Browse");
  assert.equal(await steps.search(page, "kyoto"), "0 conversations");
  assert.equal(await steps.search(page, "hello"), "1 conversation");
});

test("nothing is sent until an address is given; then meaning finds old and new memories, until it is turned off", async (t) => {
  const [page, service] = [await visit(t), await double(t)];
  const elsewhere = [];
  page.context().on("request", (request) => new URL(request.url()).origin === new URL(page.url()).origin || elsewhere.push(request.url()));
  await importMemories(page, [...notes(40), ESPRESSO]);
  await openMemories(page);
  assert.equal(await steps.search(page, "咖啡"), "0 memories");
  assert.deepEqual(elsewhere, []);

  await turnOn(page, service, 41);
  await steps.search(page, "咖啡");
  await page.locator("li", { hasText: ESPRESSO }).getByText("Found by meaning").waitFor();
  assert.equal((await texts(page))[0], ESPRESSO);
  assert.notDeepEqual(elsewhere, []);

  await steps.startOver(page);
  await importMemories(page, ["Walks a retriever."]);
  await steps.goTo(page, "Tasks");
  await page.getByText("Vectors for 42 of 42 memories").waitFor();
  assert.equal(service.texts.filter((text) => text === ESPRESSO).length, 1);
  await openMemories(page);
  await steps.search(page, "puppy");
  assert.equal((await texts(page))[0], "Walks a retriever.");

  await button(page, "Search by meaning").click();
  await button(page, "Turn off…").click();
  await button(page, "Turn off").click();
  await page.getByText("0 memories", { exact: true }).waitFor();
  const sent = service.texts.length;
  assert.equal(await steps.search(page, "espresso"), "1 memory");
  assert.deepEqual([service.texts.length, await storedText(page, "block_vectors"), await storedText(page, "settings")], [sent, "", ""]);
});

test("the task pauses, asks for its key after a reload, and goes on where it was, through the relay", async (t) => {
  const page = await visit(t, { url: (await startServices(t)).page });
  const service = await double(t, { key: KEY, cors: false, before: () => service.texts.length > 60 && new Promise(() => {}) });
  await importMemories(page, [...notes(99), ESPRESSO]);
  await openMemories(page);
  await button(page, "Search by meaning").click();
  await connect(page, service, "wrong");
  await dialog(page).getByText("refused the key").waitFor();
  await connect(page, service, KEY);
  await dialog(page).getByRole("progressbar").waitFor();
  while (service.texts.length <= 60) await page.waitForTimeout(50);
  await page.waitForTimeout(500);
  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
  await dialog(page).getByText("Vectors for 62 of 100 memories").waitFor();

  service.before = () => {};
  await page.reload();
  await openMemories(page);
  assert.equal(await steps.search(page, "espresso"), "1 memory");
  await page.getByText("Only words were matched.").waitFor();
  await steps.goTo(page, "Tasks");
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await page.getByText("Vectors for 100 of 100 memories").waitFor();
  assert.deepEqual(service.texts.filter((text) => text.startsWith("Note")), notes(99));
  const stored = await storedText(page);
  assert.ok(stored.includes(service.url) && !stored.includes(KEY));
});

test("another model under the same name is noticed, and words still work without the service", async (t) => {
  const [page, service] = [await visit(t), await double(t)];
  await importMemories(page, [...notes(9), ESPRESSO]);
  await turnOn(page, service, 10);
  service.weights = "second";
  assert.equal(await steps.search(page, "coffee"), "0 memories");
  await page.getByText(/Only words were matched.*no longer the one that made the vectors/).waitFor();
  await button(page, "Search by meaning").click();
  await button(page, "Make them again").click();
  await button(dialog(page), "Close").click();
  await page.getByText(ESPRESSO).waitFor();
  assert.equal((await texts(page))[0], ESPRESSO);

  service.close();
  assert.equal(await steps.search(page, "espresso"), "1 memory");
  await page.getByText(/Only words were matched.*Nothing answers/).waitFor();
});
