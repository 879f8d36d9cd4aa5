import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonl, threads, turn } from "./support/fixtures.mjs";
import { KEY, SERVICE_ID, startServices, storedMessages } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, figures } = steps;
const visit = visitor();
const WHAT_IS_NEW = "Import what is new";

/** Opens the page beside an Opik that holds these traces. `downloaded()` counts those sent in full since its last call. */
async function withOpik(t, traces) {
  const services = await startServices(t);
  const steer = (what, body) => fetch(`${services.opik}/double/${what}`, body && { method: "POST", body: JSON.stringify(body) });
  let counted = 0;
  const downloaded = async () => {
    const before = counted;
    counted = (await (await steer("calls")).json()).reduce((sum, call) => sum + call.full_rows, 0);
    return counted - before;
  };
  await steer("records", traces);
  const page = await visit(t, { url: services.page });
  return { page, steer, downloaded, gateway: services.gateway, link: `${services.opik}/default/projects` };
}

test("only what has changed is asked of Opik, and goes where the task sent the rest", async (t) => {
  const { page, steer, downloaded, gateway, link } = await withOpik(t, threads(40, (n) => ["ana", "bo"][n % 2]));
  await steps.openOpikLink(page, link);
  await button(page, "Rules").click();
  await page.getByRole("switch", { name: "Mask keys, passwords, cards and id numbers" }).click();
  await page.getByText("The preview is up to date.").waitFor({ state: "attached" });
  assert.equal(await steps.importIntoMemoryCore(page, { url: gateway, serviceId: SERVICE_ID, key: KEY }), "Imported 80 messages");
  assert.equal(await downloaded(), 40);

  await button(page, WHAT_IS_NEW).click();
  await page.getByText("No conversation has begun or changed since the last import").waitFor();
  assert.equal(await downloaded(), 0);

  const secret = `My key is sk-${"a1B2".repeat(12)}`;
  await steer("records", [
    turn(40, { thread: "thread-0", question: "And then?", answer: "That is all.", user: "ana" }),
    turn(41, { thread: "later", question: secret, answer: "Noted.", user: "bo" }),
  ]);
  await page.reload();
  await steps.openTask(page, 0);
  await button(page, WHAT_IS_NEW).click();
  await dialog(page).getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await page.getByText("This shows only the conversations that are new or have changed").waitFor();
  const { Conversations, Messages } = await figures(page);
  assert.deepEqual([Conversations, Messages], [2, 6]);
  // The two that are new, and then the three of their threads.
  assert.equal(await downloaded(), 5);

  await page.locator(".send .primary[aria-disabled=false]").click();
  await button(dialog(page), "Import").click();
  assert.equal(await steps.outcome(page), "Imported 4 messages");
  const [ana, bo] = await Promise.all(["ana", "bo"].map(async (user) => (await storedMessages(gateway, user)).map((row) => row.content)));
  assert.deepEqual([ana.length, bo.length, ana.at(-1), bo.at(-2)], [42, 42, "That is all.", secret]);

  await button(page, "中文").click();
  await button(page, "导入新增内容").click();
  await page.getByText("自上次导入以来，没有新增或变化的对话").waitFor();
  assert.equal(await downloaded(), 0);
});

test("after an import that left a conversation out, everything is read again, and that one is still unticked", async (t) => {
  const { page, downloaded, link } = await withOpik(t, threads(3));
  await steps.openOpikLink(page, link);
  await steps.entries(page).first().getByRole("checkbox").uncheck();
  await page.getByText("2 conversations ticked").waitFor();
  assert.equal(await steps.importIntoBrowser(page), "Imported 4 messages");
  await downloaded();
  await button(page, WHAT_IS_NEW).click();
  await page.getByText("This shows every conversation").waitFor();
  assert.equal(await downloaded(), 3);
  await page.getByText("2 conversations ticked").waitFor();
  await steps.entries(page).first().getByRole("checkbox").check();
  await page.getByText("3 conversations ticked").waitFor();
  assert.equal(await steps.importIntoBrowser(page), "Imported 2 messages");
  await button(page, WHAT_IS_NEW).click();
  await page.getByText("No conversation has begun or changed").waitFor();
});

test("a wrong key for Opik is asked for again", async (t) => {
  const { page, steer, link } = await withOpik(t, threads(1));
  await steps.openOpikLink(page, link);
  await steps.importIntoBrowser(page);
  await steer("settings", { api_key: KEY });
  await button(page, WHAT_IS_NEW).click();
  await dialog(page).getByRole("alert").waitFor();
  await dialog(page).getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await page.getByText("No conversation has begun or changed").waitFor();
  assert.ok(!JSON.stringify(await page.context().storageState({ indexedDB: true })).includes(KEY));
});

test("it is not offered for a file, or for a part of a project", async (t) => {
  const { page, link } = await withOpik(t, threads(3));
  const reads = [
    () => steps.dropFiles(page, jsonl("traces.jsonl", threads(1))),
    () => steps.openOpikLink(page, link, { limit: 2 }),
  ];
  for (const read of reads) {
    await read();
    assert.equal(await steps.importIntoBrowser(page), "Imported 2 messages");
    assert.equal(await button(page, WHAT_IS_NEW).count(), 0);
    await steps.startOver(page);
  }
});

test("leave to treat some people as one does not reach those who were left out then", async (t) => {
  const { page, link } = await withOpik(t, threads(3, (n) => ["ana", "ana-at-work", "bo"][n]));
  await steps.openOpikLink(page, link);
  await steps.entries(page).first().getByRole("checkbox").uncheck();
  await page.getByText("2 conversations ticked").waitFor();
  await steps.startImport(page, { people: "one" });
  assert.equal(await steps.outcome(page), "Imported 4 messages");

  await button(page, WHAT_IS_NEW).click();
  await page.getByText("2 conversations ticked").waitFor();
  await steps.entries(page).first().getByRole("checkbox").check();
  await page.getByText("3 conversations ticked").waitFor();
  await steps.pressImport(page);
  const asOne = dialog(page).getByRole("radio", { name: /^Treat them as one person/ });
  assert.equal(await asOne.isChecked(), false);
});
