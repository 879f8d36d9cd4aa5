// What an import into Memory Core costs, and what was remembered of it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonl, threads, turn } from "./support/fixtures.mjs";
import { KEY, besideGateway, steer, storedMessages } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog } = steps;
const visit = visitor();
const remembered = (page) => page.getByRole("region", { name: "What was remembered" });

async function prepare(t, traces, settings = {}) {
  const { page, gateway, at } = await besideGateway(t, visit);
  await steer(gateway, "settings", settings);
  await steps.dropFiles(page, jsonl("traces.jsonl", traces));
  await steps.chooseMemoryCore(page, at());
  return { page, gateway };
}

/** The estimate in the dialog, once Memory Core has said what it lacks. */
async function modelCalls(page) {
  const calls = dialog(page).getByText("which you pay for");
  await calls.waitFor();
  await dialog(page).getByText("Checking what is already there").waitFor({ state: "hidden" });
  return Number((await calls.innerText()).replace(/\D/g, ""));
}

test("a task shows each conversation beside its memories, and Browse finds what the agent would recall", async (t) => {
  const { page, gateway } = await prepare(t, [turn(9, { thread: "dull", question: "Just saying hello", answer: "Hello." }), ...threads(6)], { dull_word: "hello" });
  await steps.importIntoBrowser(page);
  await page.getByText("6 memories from 6 of 7 conversations.").waitFor();
  const seen = [];
  for (const count of [5, 2]) {
    await remembered(page).locator("ul").filter({ has: page.locator(`li:nth-child(${count}):last-child`) }).waitFor();
    seen.push(...(await remembered(page).locator("li").allInnerTexts()));
    if (count === 5) await button(page, "Next page").click();
  }
  assert.equal(seen.filter((text) => /User (Question \d\?).*Answer.*\1/s.test(text)).length, 6);
  assert.equal(seen.filter((text) => /saying hello.*No memory/s.test(text)).length, 1);

  await button(page, "Browse").click();
  assert.equal(await steps.search(page, "hello"), "1 conversation");
  await page.locator(".bubble[aria-current] mark").waitFor();
  await button(page, "Memories").click();
  assert.equal(await steps.search(page, "3?"), "1 memory");
  await page.getByText("Memory Core's own search").waitFor();
  assert.equal((await steer(gateway, "calls")).at(-1), "/v3/atomic/search");

  await page.reload();
  await steps.openTask(page, 0);
  await page.getByText("6 memories from 6 of 7 conversations.").waitFor();
  await button(page, "Enter the key to see them").click();
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await remembered(page).locator(".made").first().waitFor();
});

test("a dead model stops the task, and trying again extracts what it missed", async (t) => {
  const { page, gateway } = await prepare(t, threads(3), { model_down: true });
  await steps.startImport(page);
  await steps.heading(page, "Stopped before the end").waitFor();
  await page.getByRole("alert").getByText("makes no memories").waitFor();
  await button(page, "Verify").click();
  await dialog(page).getByText("0 memories from 0 of 3 conversations. Missed by the model: 3.").waitFor();
  await button(dialog(page), "Close").click();
  await steer(gateway, "settings", {});
  await button(page, "Try again").click();
  await page.getByText("3 memories from 3 of 3 conversations.").waitFor();
  assert.equal((await storedMessages(gateway)).length, 6);
});

test("verify counts the memories, and extracts again only what gave none", async (t) => {
  const { page, gateway } = await prepare(t, threads(3), { dull_word: "1?" });
  await steps.importIntoBrowser(page);
  await button(page, "Verify").click();
  await dialog(page).getByText("2 memories from 2 of 3 conversations.").waitFor();
  await steer(gateway, "settings", {});
  await button(page, "Extract again").click();
  await dialog(page).getByText("3 memories from 3 of 3 conversations.").waitFor();
  assert.equal(await button(page, "Extract again").count(), 0);
  await button(dialog(page), "Close").click();
  await dialog(page).waitFor({ state: "hidden" });
  await page.getByText("3 memories from 3 of 3 conversations.").waitFor();
  await remembered(page).locator(".made", { hasText: "Question 1?" }).waitFor();
  assert.equal((await storedMessages(gateway)).length, 6);
});

test("packing is offered with what it saves, one packed conversation can be undone, and what is there costs nothing", async (t) => {
  const { page, gateway } = await prepare(t, threads(30));
  await steps.pressImport(page);
  const plain = await modelCalls(page);
  await page.getByLabel(new RegExp(`^Pack short conversations.*in place of ${plain} and`)).check();
  assert.ok((await modelCalls(page)) * 4 < plain);
  await steps.confirmImport(page);
  assert.equal(await steps.outcome(page), "Imported 60 messages");
  assert.equal(new Set((await storedMessages(gateway)).map((row) => row.session_id)).size, 1);

  await steps.goTo(page, "Import");
  await steps.pressImport(page);
  assert.equal(await modelCalls(page), 0);
  await dialog(page).getByText("Already there, and not counted: 60.").waitFor();
  await button(page, "Cancel").click();

  await steps.openTask(page, 0);
  await steps.undo(page, { only: [":thread-17:"] });
  const left = (await storedMessages(gateway)).map((row) => row.content);
  assert.deepEqual([left.length, left.includes("Question 17?")], [58, false]);
});

test("a limit of model calls stops the task cleanly, and it goes on part by part", async (t) => {
  const { page, gateway } = await prepare(t, threads(8));
  await steps.pressImport(page);
  const all = await modelCalls(page);
  await page.getByLabel("Limit of model calls").fill("a few");
  await steps.confirmImport(page);
  await dialog(page).getByText("must be a whole number").waitFor();
  await page.getByLabel("Limit of model calls").fill(String(Math.ceil(all * 0.75)));
  await steps.confirmImport(page);
  await page.getByText("It stopped at the limit of model calls.").waitFor();
  const { Written, "Not reached": rest } = await steps.figures(page);
  assert.deepEqual([(await storedMessages(gateway)).length, Written + rest], [Written, 16]);
  await button(page, "Import the next part").click();
  await steps.heading(page, "Imported 16 messages").waitFor();
  await page.getByText("8 memories from 8 of 8 conversations.").waitFor();
  assert.equal(await button(page, "Import the next part").count(), 0);
});
