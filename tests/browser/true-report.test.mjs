import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { MEMORIES, jsonl, threads } from "./support/fixtures.mjs";
import { KEY, askGateway, besideGateway, guardGateway, steer, storedMessages } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, figures, heading } = steps;
const visit = visitor();

test("after a repair of 9 rows, a task of 302 still reads 302, and still counts its unreadable line", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  const lines = threads(151);
  await steps.dropFiles(page, jsonl("traces.jsonl", lines.toSpliced(5, 0, '{"id": oops')));
  assert.equal(await steps.importIntoMemoryCore(page, at()), "Imported 302 messages");
  assert.deepEqual(await figures(page), { Written: 302, Failed: 1 });
  await askGateway(gateway, "conversation/delete", { message_ids: (await storedMessages(gateway)).slice(-9).map((row) => row.id) });

  await page.reload();
  await button(page, "Verify").click();
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await button(dialog(page), "Repair").click();
  await dialog(page).waitFor({ state: "hidden" });
  assert.equal(await steps.outcome(page), "Imported 302 messages");
  assert.deepEqual([await figures(page), (await storedMessages(gateway)).length], [{ Written: 302, Failed: 1 }, 302]);
  await page.getByText("traces.jsonl, line 6").waitFor();
  await steps.goTo(page, "Tasks");
  assert.match(await page.locator("li.task").innerText(), /Partly done[^]*302 \/ 302/);
});

test("a resumed task counts from what is stored, even after a wrong key, and ends with its whole total", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  const guard = await guardGateway(t, gateway, { holdAt: 25 });
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(60)));
  await steps.chooseMemoryCore(page, at({ url: guard.url }));
  await steps.startImport(page);
  await guard.holding;
  await page.reload();
  const progress = async () => (await page.locator(".status .count").innerText()).split(" / ").map(Number);
  const expectSome = async () => {
    const [[done, total], stored] = [await progress(), (await storedMessages(gateway)).length];
    assert.ok(done > 0 && done <= stored && total === 120, `${done} / ${total} with ${stored} stored`);
  };
  await page.getByLabel("API key").fill("wrong");
  await expectSome();
  await button(page, "Carry on").click();
  await page.getByRole("alert").waitFor();
  await expectSome();

  const stored = (await storedMessages(gateway)).length;
  await steer(gateway, "settings", { latency_ms: 100 });
  await page.getByLabel("API key").fill(KEY);
  await button(page, "Carry on").click();
  await heading(page, "Writing").waitFor();
  const [done, total] = await progress();
  assert.ok(done >= stored && total === 120, `${done} / ${total} with ${stored} stored`);
  await steer(gateway, "settings", {});
  assert.equal(await steps.outcome(page), "Imported 120 messages");
  assert.deepEqual(await figures(page), { Written: 120 });
});

test("held-back conversations are listed with why, before and after, and can be downloaded", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(4, (n) => ["ana", "bo", "#N/A", undefined][n])));
  const expectListed = async (within) => {
    const rows = await within.locator(".rows > li").allInnerTexts();
    assert.equal(rows.length, 2);
    assert.match(rows.find((row) => row.includes("Question 2?")), /#N\/A[^]*placeholder/);
    assert.match(rows.find((row) => row.includes("Question 3?")), /name no end user/);
  };
  await steps.pressImport(page);
  await steps.radio(page, /^Keep each person separate/).check();
  await dialog(page).getByText("Which, and why").click();
  await expectListed(dialog(page));
  await steps.confirmImport(page);
  await steps.outcome(page);

  await page.reload();
  await steps.outcome(page);
  assert.deepEqual(await figures(page), { Written: 4, "Held back": 4 });
  await expectListed(page);
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Download them").click()]);
  assert.deepEqual((await readFile(await file.path(), "utf8")).match(/Question \d/g).toSorted(), ["Question 2", "Question 3"]);
});

test("a restore counts as written only what it wrote", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  const profile = { strategy_type: "summary", content: "About everyone.", extraction_meta: { source: "memory_core", layer: "l3" } };
  await steps.dropFiles(page, jsonl("backup.jsonl", [...MEMORIES, profile, { strategy_type: "semantic" }]));
  assert.equal(await steps.importIntoMemoryCore(page, at()), "Imported 3 memories");
  assert.deepEqual([await figures(page), (await steer(gateway, "rows")).length], [{ Written: 3, "Left out": 1, Failed: 1 }, 3]);
});

test("memories that this browser does not give back as they were stored fail the task", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("memories.jsonl", MEMORIES));
  await page.workers()[0].evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (value, key) {
      const text = value instanceof Uint8Array && new TextDecoder().decode(value);
      return put.call(this, text && text.includes("window seats") ? new TextEncoder().encode(text.replace("window", "middle")) : value, key);
    };
  });
  await assert.rejects(steps.importIntoBrowser(page), /did not read back/);
});

test("a failed export shows no successes", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(6)));
  await steps.importIntoMemoryCore(page, at());
  await steps.goTo(page, "Export");
  assert.equal(await page.getByLabel("Include the conversations").isChecked(), true);
  await steer(gateway, "read-faults", ["none", ...Array.from({ length: 50 }, () => ({ status: 400 }))]);
  await button(page, "Export").click();
  await heading(page, "Stopped before the end").waitFor();
  assert.deepEqual(await figures(page), { Written: 0 });
  await steps.goTo(page, "Tasks");
  assert.doesNotMatch(await page.locator("li.task").first().innerText(), /\d \/ \d/);
});
