import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonl, threads } from "./support/fixtures.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { bubbles, button, dialog, entries, figures } = steps;
const visit = visitor();

test("the sample goes into this browser in three clicks, and reads back as it was previewed", async (t) => {
  const page = await visit(t);
  const elsewhere = [];
  page.context().on("request", (request) => request.url().startsWith("http") && elsewhere.push(request.url()));

  await button(page, "Try the sample").click();
  await steps.heading(page, "Preview").waitFor();
  await bubbles(page).first().waitFor();
  const previewed = await bubbles(page).allTextContents();
  const { Conversations, Messages } = await figures(page);
  await button(page, "Import").click();
  assert.equal(await steps.outcome(page), `Imported ${Messages} messages`);
  await button(page, "Browse").click();

  await page.getByText(`${Conversations} conversations`, { exact: true }).waitFor();
  await entries(page).filter({ hasText: previewed[0].slice(0, 20) }).getByRole("button").click();
  await bubbles(page).filter({ hasText: previewed[0] }).waitFor();
  assert.deepEqual(await bubbles(page).allTextContents(), previewed);
  assert.deepEqual(elsewhere, []);
});

test("a second run writes nothing, and the task list survives a reload", async (t) => {
  const page = await visit(t);
  await steps.trySample(page);
  await steps.importIntoBrowser(page);
  await page.reload();
  await steps.goTo(page, "Import");
  await steps.trySample(page);
  assert.equal(await steps.importIntoBrowser(page), "Nothing new to write");

  await steps.goTo(page, "Tasks");
  await page.locator("li.task").getByText("Succeeded").nth(1).waitFor();
  await button(page, /^Delete task/).first().click();
  await button(dialog(page), "Delete").click();
  await page.locator("li.task").getByText("Succeeded").nth(1).waitFor({ state: "detached" });
  assert.equal(await page.locator("li.task").getByText("Succeeded").count(), 1);
});

test("only ticked conversations are imported", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(3)));
  await page.getByRole("checkbox", { name: "Question 1?" }).click();
  await page.getByText("2 of 3 ticked").waitFor();
  assert.equal(await steps.importIntoBrowser(page), "Imported 4 messages");

  await button(page, "Browse").click();
  await page.getByText("2 conversations", { exact: true }).waitFor();
  assert.deepEqual(await entries(page).locator("strong").allTextContents(), ["Question 2?", "Question 0?"]);
});

test("an import of several people stops until it is told whose memory it is", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(4, (n) => ["ana", "bo", "ana", undefined][n])));
  await button(page, "Import").click();
  await dialog(page).getByText("The words of 2 people (ana, bo)").waitFor();
  assert.equal(await button(dialog(page), "Import").isDisabled(), true);
  await steps.radio(page, /^Keep each person separate/).check();
  await dialog(page).getByText(/1 conversation .* held back/).waitFor();
  await steps.confirmImport(page);
  assert.equal(await steps.outcome(page), "Imported 6 messages");

  await button(page, "Browse").click();
  await page.getByLabel("Whose").selectOption({ label: "user bo, agent default, team default" });
  await page.getByText("1 conversation", { exact: true }).waitFor();
  assert.deepEqual(await entries(page).locator("strong").allTextContents(), ["Question 1?"]);
});

test("a CSV file gives people their ids in the destination", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(2, (n) => ["ana", "bo"][n])));
  await button(page, "Import").click();
  await steps.radio(page, /^Keep each person separate/).check();
  const map = { name: "ids.csv", mimeType: "text/csv", buffer: Buffer.from("ana,u-1\nbo,u-2\n") };
  await dialog(page).locator("input[type=file]").setInputFiles(map);
  await page.getByText("Ids mapped: 2").waitFor({ state: "attached" });
  assert.deepEqual(await steps.whoGoesWhere(dialog(page), "u-1"), ["ana → user u-1, agent default", "bo → user u-2, agent default"]);
  await steps.confirmImport(page);
  await button(page, "Browse").click();
  await page.getByLabel("Whose").waitFor();
  const users = (await page.getByLabel("Whose").locator("option").allTextContents()).map((name) => name.split(",")[0]);
  assert.deepEqual(users, ["user u-1", "user u-2"]);
});

test("on a phone, the list and the chat take turns", async (t) => {
  const page = await visit(t, { viewport: { width: 360, height: 740 } });
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(2)));
  await button(entries(page), /Question 1\?/).click();
  await button(page, "Answer 1.").waitFor();
  assert.equal(await entries(page).first().isVisible(), false);
  await button(page, "Back to the list").click();
  await entries(page).first().waitFor();
  assert.equal(await steps.importIntoBrowser(page), "Imported 4 messages");
});

test("undo shows what it will remove and asks first, and verify then names what was taken back", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(3)));
  await steps.importIntoBrowser(page);
  await button(page, "Verify").click();
  await dialog(page).getByText("Everything is there, exactly once.").waitFor();
  await button(dialog(page), "Close").click();

  await button(page, "Undo…").click();
  await dialog(page).getByText("the 6 messages that this task wrote to 3 conversations").waitFor();
  await page.getByLabel("Only some conversations").check();
  await page.getByRole("checkbox", { name: "thread-1" }).check();
  await dialog(page).getByText("the 2 messages").waitFor();
  await button(dialog(page), "Remove").click();
  await dialog(page).waitFor({ state: "hidden" });

  await steps.goTo(page, "Import");
  await button(page, "Verify").click();
  await dialog(page).getByText("it was taken back earlier").waitFor();
  assert.equal(await button(dialog(page), "Repair").count(), 0);
  assert.deepEqual(await figures(dialog(page)), { Same: 4, Missing: 0, Doubled: 0, "Not ours": 0 });
});

test("this browser says how much it holds, and can be cleared", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(3)));
  await steps.importIntoBrowser(page);
  await button(page, "Browse").click();
  await button(page, "Storage").click();
  assert.match(await dialog(page).locator(".facts").innerText(), /Messages\s+6/);
  await button(page, "Clear…").click();
  await button(page, "Clear everything").click();
  await page.getByText("No conversations yet").waitFor();
});
