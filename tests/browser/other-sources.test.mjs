import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, figures } = steps;
const visit = visitor();
const file = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });

/** A ShareGPT file of one chat, in a folder, and a picture. */
const archive = file("export.zip", readFileSync(new URL("../fixtures/chats.zip", import.meta.url)));

/** A Claude Code session with so many turns. */
function log(turns) {
  const line = (n) => ({
    type: n % 2 ? "assistant" : "user",
    uuid: `u${n}`,
    parentUuid: n ? `u${n - 1}` : null,
    sessionId: "s1",
    timestamp: `2026-09-01T10:0${n}:00Z`,
    message: n % 2 ? { id: `m${n}`, role: "assistant", content: [{ type: "text", text: `Done ${n}.` }] } : { role: "user", content: `Fix bug ${n}` },
  });
  return Array.from({ length: 2 * turns }, (_, n) => `${JSON.stringify(line(n))}\n`).join("");
}

test("a zip and a log are previewed and imported, and a grown log adds only its new turn", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, [archive, file("s1.jsonl", log(1))]);
  const shown = await figures(page);
  assert.deepEqual([shown["Sessions read"], shown.Conversations, shown.Messages], [2, 2, 4]);

  await steps.entries(page).filter({ hasText: "Where to in May?" }).click();
  await button(page, "Try Lisbon.").click();
  await page.locator(".raw .source", { hasText: 'value: "Try Lisbon."' }).waitFor();
  assert.match(await steps.importIntoBrowser(page), /Imported 4 messages/);

  await steps.startOver(page);
  await steps.dropFiles(page, [archive, file("s1.jsonl.gz", gzipSync(log(2)))]);
  assert.match(await steps.importIntoBrowser(page), /Imported 2 messages/);
});

test("a database is sent to the command line", async (t) => {
  const page = await visit(t);
  await assert.rejects(steps.dropFiles(page, file("state.db", "SQLite format 3\0")), /Only the command line reads one/);
});
