import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonl, threads } from "./support/fixtures.mjs";
import { KEY, SERVICE_ID, askGateway, besideGateway, guardGateway, steer, storedMessages } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, figures, heading } = steps;
const visit = visitor();
const contents = async (gateway) => (await storedMessages(gateway)).map((row) => row.content);
const memories = async (gateway) => (await askGateway(gateway, "atomic/query", { limit: 100 })).total;
const said = (...numbers) => numbers.flatMap((n) => [`Question ${n}?`, `Answer ${n}.`]);

async function imported(t, count, settings = {}) {
  const beside = await besideGateway(t, visit);
  await steer(beside.gateway, "settings", settings);
  await steps.dropFiles(beside.page, jsonl("traces.jsonl", threads(count)));
  await steps.importIntoMemoryCore(beside.page, beside.at());
  return beside;
}

/** Starts an import of 120 messages, and gives the page once some of them are stored. */
async function halfway(t) {
  const { page, gateway, at } = await besideGateway(t, visit);
  const guard = await guardGateway(t, gateway, { holdAt: 3 });
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(60)));
  await steps.chooseMemoryCore(page, at({ url: guard.url }));
  await steps.startImport(page);
  await guard.holding;
  return { page, gateway, guard };
}

async function pause(page, guard) {
  await button(page, "Pause").click();
  await heading(page, "Paused").waitFor();
  guard.release();
}

test("undo removes the memories that came from its rows, and says what it cannot remove", async (t) => {
  const { page, gateway } = await imported(t, 3);
  assert.equal(await memories(gateway), 3);
  await steps.undo(page);
  await heading(page, "Undone").waitFor();
  const status = await page.getByRole("region", { name: "Status" }).innerText();
  assert.match(status, /The last undo removed 6 messages, and 3 memories made from them[^]*L3 profile/);
  assert.doesNotMatch(status, /Everything/);
  assert.deepEqual([await contents(gateway), await memories(gateway)], [[], 0]);
});

test("memories that were kept are named, also after a reload, and can be removed later", async (t) => {
  const { page, gateway } = await imported(t, 3);
  await steps.undo(page, { only: ["thread-1"], keepMemories: true });
  await page.getByText("You chose to keep 1 memory").waitFor();
  await steps.undo(page, { only: ["thread-1"] });
  assert.deepEqual([await contents(gateway), await memories(gateway)], [said(0, 2), 2]);

  await steps.undo(page, { keepMemories: true });
  await page.reload();
  await page.getByText("You chose to keep 2 memories").waitFor();
  await button(page, "Undo…").click();
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await button(dialog(page), "Remove").click();
  await page.getByRole("region", { name: "Status" }).getByText("The last undo removed 2 memories.").waitFor();
  assert.equal(await memories(gateway), 0);
});

test("a memory whose sources are unknown stays by default, and goes when that is asked for", async (t) => {
  const { page, gateway } = await imported(t, 1, { forgetful: true });
  await steer(gateway, "memories", [{ content: "From who knows where.", service_id: SERVICE_ID }]);
  await steps.undo(page);
  const note = page.getByRole("region", { name: "Status" }).getByText("by default they stay");
  await note.waitFor();
  assert.equal(await memories(gateway), 1);

  await button(page, "Undo…").click();
  await page.getByLabel("Remove even the 1 memory").check();
  await button(dialog(page), "Remove").click();
  await note.waitFor({ state: "detached" });
  assert.equal(await memories(gateway), 0);
});

test("a conversation undone by choice stays out of repairs and imports until it is asked for", async (t) => {
  const { page, gateway } = await imported(t, 3);
  await steps.undo(page, { only: ["thread-1"] });
  await askGateway(gateway, "conversation/delete", { message_ids: [(await storedMessages(gateway)).at(-1).id] });
  await button(page, "Verify").click();
  await button(dialog(page), "Repair").click();
  await heading(page, "Left out: 1 conversation").waitFor();
  assert.deepEqual([await contents(gateway), await figures(page)], [said(0, 2), { Written: 4, "Left out": 2 }]);

  await button(page, "Bring back what was undone…").click();
  await button(dialog(page), "Bring back what was undone").click();
  await heading(page, "Imported 6 messages").waitFor();
  await steps.undo(page, { only: ["thread-0"] });
  await button(page, "Verify").click();
  await dialog(page).getByText("Not looked for: 1 conversation").waitFor();
  await button(dialog(page), "Close").click();

  await steps.goTo(page, "Import");
  await steps.startImport(page);
  assert.equal(await steps.outcome(page), "Nothing new to write");
  assert.deepEqual((await contents(gateway)).toSorted(), said(1, 2).toSorted());
  await steps.goTo(page, "Import");
  await steps.pressImport(page);
  await dialog(page).getByText("More settings").click();
  await page.getByLabel("Bring back what was undone").check();
  await steps.confirmImport(page);
  assert.equal(await steps.outcome(page), "Imported 2 messages");
});

test("cancelling a paused task lets the import behind it run, and it can be resumed afterwards", async (t) => {
  const { page, gateway, guard } = await halfway(t);
  await pause(page, guard);
  await steps.startOver(page);
  await steps.dropFiles(page, jsonl("other.jsonl", threads(61).slice(-1)));
  await steps.startImport(page);
  await heading(page, "Waiting").waitFor();
  await steps.openTask(page, 1);
  await button(page, "Cancel task").click();
  assert.equal(await steps.outcome(page), "Cancelled");
  const { Written, "Not reached": rest } = await figures(page);
  await steps.openTask(page, 0);
  assert.equal(await steps.outcome(page), "Imported 2 messages");
  assert.deepEqual([Written + 2, Written + rest], [(await contents(gateway)).length, 120]);

  await steps.openTask(page, 1);
  await button(page, "Resume").click();
  await heading(page, "Imported 120 messages").waitFor();
});

test("a paused task can be undone", async (t) => {
  const { page, gateway, guard } = await halfway(t);
  await pause(page, guard);
  await steps.undo(page);
  await heading(page, "Undone").waitFor();
  assert.deepEqual(await steer(gateway, "rows"), []);
});

test("a task that needs its key can be cancelled without it, for good", async (t) => {
  const { page } = await halfway(t);
  await page.reload();
  await button(page, "Carry on").waitFor();
  await button(page, "Cancel task").click();
  await heading(page, "Cancelled").waitFor();
  await page.reload();
  assert.equal(await steps.outcome(page), "Cancelled");
  // It did write, so "0 written" would be untrue.
  await page.getByText("cut off before it could count").waitFor();
  assert.deepEqual(await figures(page), {});
});

test("a task that needs its key can be undone without being carried on", async (t) => {
  const { page, gateway, guard } = await halfway(t);
  await page.reload();
  await button(page, "Carry on").waitFor();
  await button(page, "Undo…").click();
  await dialog(page).getByLabel("API key").fill(KEY);
  await button(dialog(page), "Carry on").click();
  await button(dialog(page), "Remove").click();
  await heading(page, "Undone").waitFor();
  assert.deepEqual(await steer(gateway, "rows"), []);
  assert.ok(guard.writes < 60);
});

for (const [what, lines] of [
  ["traces", threads(3)],
  ["memories", ["A.", "B.", "C."].map((content) => ({ strategy_type: "semantic", content, actor_id: "default" }))],
]) {
  test(`a repair of ${what} belongs to the task that was verified, although a later one of the same job failed`, async (t) => {
    const { page, gateway, at } = await besideGateway(t, visit);
    await steps.dropFiles(page, jsonl("input.jsonl", lines));
    await steps.importIntoMemoryCore(page, at());
    await askGateway(gateway, "conversation/delete", { message_ids: [(await storedMessages(gateway)).at(-1).id] });
    await steer(gateway, "faults", Array.from({ length: 20 }, () => ({ status: 400 })));
    await steps.goTo(page, "Import");
    await steps.startImport(page);
    await heading(page, "Stopped before the end").waitFor();
    await steer(gateway, "faults", []);

    await steps.openTask(page, 1);
    const address = page.url();
    await button(page, "Verify").click();
    await button(dialog(page), "Repair").click();
    await dialog(page).waitFor({ state: "hidden" });
    await steps.outcome(page);
    assert.equal(page.url(), address);
    await steps.undo(page);
    assert.deepEqual(await steer(gateway, "rows"), []);
  });
}
