import assert from "node:assert/strict";
import { createReadStream, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { SAMPLE, importFrom, project } from "./support/installed.mjs";
import { contents, jsonl, thread } from "./support/traces.mjs";

const folder = await project();
const { MemferryError, extract, merge, preview, sessionId, split } = await importFrom(folder);

const TEXTS = ["yes", "好的 🐙", "yes", "Café, naïve, 𠮷."];
const traces = thread("trip", TEXTS);
const text = jsonl(traces);
const bytes = new TextEncoder().encode(text);

const inputs = {
  text: () => text,
  "a JSON array": () => JSON.stringify(traces, null, 2),
  bytes: () => bytes,
  "part of a buffer": () => new DataView(Uint8Array.of(1, ...bytes, 2).buffer, 1, bytes.length),
  "an ArrayBuffer": () => bytes.slice().buffer,
  "gzipped bytes": () => gzipSync(bytes),
  "UTF-16 with a mark": () => Buffer.from(`\ufeff${text}`, "utf16le"),
  "a Blob": () => new Blob([text]),
  "a Response": () => new Response(text),
  "a web stream": () => new Blob([text]).stream(),
  "a stream of single bytes": () => Readable.from([...bytes].map((byte) => Uint8Array.of(byte))),
  "a stream of single UTF-16 units": () => Readable.from(text.split("")),
  "a stream of objects": () => Readable.from(traces),
  "trace objects": () => traces,
  "a page from the API": () => ({ page: 1, size: 2, total: 2, content: traces }),
  "several files": () => traces.map((trace) => new Blob([JSON.stringify(trace)])),
};
for (const [name, input] of Object.entries(inputs)) {
  test(`preview reads ${name}`, async () => {
    const { conversations, summary, problems } = await preview(input());
    assert.deepEqual(conversations.map((each) => contents(each.messages)), [TEXTS]);
    assert.equal(conversations[0].session_id, await sessionId("shop", "trip"));
    assert.deepEqual([summary.traces, problems.count], [2, 0]);
  });
}

test("a large input keeps every message with its conversation, and reports progress", async () => {
  const texts = (index) => [`问题 ${index} ${"🐙".repeat(index % 300)}`.trim(), `Answer ${index} ${"é.".repeat(300)}`];
  const all = Array.from({ length: 2000 }, (_, index) => thread(`t${index}`, texts(index))).flat();
  const blob = new Blob([jsonl(all)]);
  const progress = [];
  const { conversations } = await preview(blob, { onProgress: (step) => progress.push(step) });
  assert.equal(conversations.length, 2000);
  for (const each of conversations) assert.deepEqual(contents(each.messages), texts(+each.thread.slice(1)));
  assert.ok(progress.length > 2);
  assert.deepEqual(progress.at(-1), { stage: "reading", done: blob.size, total: blob.size });
});

test("calls that overlap do not disturb each other", async () => {
  const [streamed, whole] = await Promise.all([preview(createReadStream(SAMPLE)), preview(readFileSync(SAMPLE))]);
  assert.ok(whole.conversations.length > 1);
  assert.deepEqual(streamed, whole);
});

test("no traces give no conversations", async () => {
  assert.deepEqual((await preview([])).conversations, []);
});

test("options and filters apply", async () => {
  const both = [...traces, ...thread("other", ["Hello", "Hi"])];
  both[2].input.messages.unshift({ role: "system", content: "Be brief." });
  const { conversations } = await preview(both, { include_system: true, filter: { search: "hello" } });
  assert.deepEqual(conversations.map((each) => contents(each.messages)), [["[system] Be brief.", "Hello", "Hi"]]);
});

test("a broken line is reported and the rest is read", async () => {
  const { conversations, problems } = await preview(`${jsonl([traces[0]])}{"id": oops}\n${jsonl([traces[1]])}`);
  assert.deepEqual(contents(conversations[0].messages), TEXTS);
  assert.deepEqual(problems.listed.map((problem) => problem.line), [2]);
});

test("errors are real, with a code, in either language", async () => {
  const error = await preview("<html></html>", { language: "zh" }).catch((thrown) => thrown);
  assert.ok(error instanceof MemferryError && error instanceof Error);
  assert.equal(error.code, "bad_input");
  assert.match(error.message, /\p{Script=Han}/u);
  assert.doesNotMatch(error.messages.en, /\p{Script=Han}/u);
});

test("a mistaken call is refused and names the mistake", async () => {
  for (const [call, message] of [
    [() => preview(text, { includeSystem: true }), /includeSystem/],
    [() => preview(text, { filter: { serch: "a" } }), /serch/],
    [() => preview(text, { keep: ["everything"] }), /everything/],
    [() => preview(undefined), /must be text/],
    [() => preview(Promise.resolve(text)), /await/],
    [() => split(42), /string/],
    [() => merge([[{ role: "robot", content: "a" }]]), /robot/],
  ]) {
    await assert.rejects(call, { name: "MemferryError", code: "usage", message });
  }
});

test("a stream that fails gives no partial result", async () => {
  const cause = new Error("disk gone");
  async function* failing() {
    yield text;
    throw cause;
  }
  await assert.rejects(preview(failing()), { code: "bad_input", cause });
  await assert.rejects(preview([createReadStream(SAMPLE), createReadStream(`${SAMPLE}.gone`)]), { code: "bad_input" });
});

test("an abort stops a stream that has stalled", async () => {
  const controller = new AbortController();
  const stalled = new ReadableStream({ pull: () => controller.abort() }, { highWaterMark: 0 });
  await assert.rejects(preview(stalled, { signal: controller.signal }), { name: "AbortError" });
  await assert.rejects(preview(text, { signal: AbortSignal.abort("why") }), (reason) => reason === "why");
});

test("what a listener throws ends the call, and the next call works", async () => {
  await assert.rejects(preview(text, { onProgress: () => assert.fail("mine") }), { message: "mine" });
  assert.equal((await preview(text)).conversations.length, 1);
});

test("the single steps give what a preview gives", async () => {
  const extracted = await Promise.all(traces.map((trace) => extract(trace)));
  assert.deepEqual(extracted.map(contents), [TEXTS.slice(0, 2), TEXTS]);
  assert.deepEqual(contents(await merge(extracted)), TEXTS);
  assert.deepEqual(await split(`${"a".repeat(8191)}🐙b`), ["a".repeat(8191), "🐙b"]);
  await assert.rejects(extract("[]"), { code: "bad_input" });
});

test("the element can be imported where there is no DOM", async () => {
  assert.equal(typeof (await importFrom(folder, "memferry/element")).MemferryPreview, "function");
});

test("a zip is read from bytes or a Blob, and a stream of one is refused", async () => {
  const zip = readFileSync(new URL("../fixtures/chats.zip", import.meta.url));
  for (const input of [zip, new Blob([zip])]) {
    const [{ messages }] = (await preview(input)).conversations;
    assert.deepEqual(messages.map(({ content }) => content), ["Where to in May?", "Try Lisbon."]);
  }
  await assert.rejects(preview(new Blob([zip]).stream()), /cannot be read as a stream/);
});
