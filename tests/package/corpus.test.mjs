// The corpus that the native tests read, run through the WebAssembly.
import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";
import { root } from "../browser/support/paths.mjs";
import { importFrom, project } from "./support/installed.mjs";

const { preview } = await importFrom(await project());
const corpus = path.join(root, "tests/fixtures/corpus");
const cases = (await readdir(corpus, { withFileTypes: true })).filter((entry) => entry.isDirectory());
assert.ok(cases.length > 0);

const transcript = ({ messages }) => JSON.stringify(messages.map(({ role, content }) => [role, content.trim()]));

for (const { name } of cases) {
  test(name, async () => {
    const read = (file) => readFile(path.join(corpus, name, file));
    const files = (await readdir(path.join(corpus, name))).filter((file) => /^(?!expected).*\.json$/.test(file));
    const expected = JSON.parse(await read("expected.json")).conversations;
    const { conversations } = await preview(await Promise.all(files.map(read)));

    assert.deepEqual(conversations.map(transcript).sort(), expected.map(transcript).sort());
    for (const wanted of expected.filter(({ thread }) => thread !== null)) {
      assert.ok(conversations.some((each) => each.thread === wanted.thread && transcript(each) === transcript(wanted)));
    }
  });
}
