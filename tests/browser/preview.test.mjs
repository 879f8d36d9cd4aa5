import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { jsonl, threads, trace, turn } from "./support/fixtures.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { bubbles, button, entries, figures } = steps;
const visit = visitor();

test("selecting a message highlights its place in the raw trace", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(1)));
  await button(page, "Answer 0.").click();
  await page.getByText("output.choices.0.message.content").waitFor();
  assert.match(await page.locator(".raw .source").innerText(), /content: "Answer 0\."/);
});

test("what was left out is listed, and its rule can be switched off", async (t) => {
  const page = await visit(t);
  const [only] = threads(1);
  only.input.messages.unshift({ role: "system", content: "Be brief." });
  await steps.dropFiles(page, jsonl("traces.jsonl", [only]));
  await button(page, "Left out").click();
  await button(page, /System prompts × 1/).waitFor();

  await button(page, "Rules").click();
  await page.getByRole("switch", { name: "System prompts" }).click();
  await button(page, "[system] Be brief.").waitFor();
  assert.equal(await page.locator(".inspector code").innerText(), "--keep system-prompt");
});

test("pointing at the fields of an unknown format makes the conversation, and the flags for it", async (t) => {
  const page = await visit(t);
  const own = (n) => trace(n, { input: { slots: { a: `ask ${n}`, b: "x", "case no": "c1" } }, output: { parts: { c: `tell ${n}`, d: "y" } } });
  await steps.dropFiles(page, jsonl("traces.jsonl", [own(0), own(1)]));
  await button(page, "Fields").click();
  for (const [part, line] of [["Question", /a: "ask 0"/], ["Answer", /c: "tell 0"/], ["Thread", /case no: "c1"/]]) {
    await button(page, part).click();
    await button(page.locator(".raw"), line).click();
  }
  await button(page, "tell 1").waitFor();
  await entries(page).nth(1).waitFor({ state: "detached" });
  assert.deepEqual(await bubbles(page).allTextContents(), ["ask 0", "tell 0", "ask 1", "tell 1"]);
  assert.equal(
    await page.locator(".inspector code").innerText(),
    "--question-from input.slots.a --answer-from output.parts.c --thread-from 'input.slots.case no'",
  );
});

test("search and filters choose what is listed, and the rest can be unticked", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(30, (n) => (n % 2 ? "ana" : "bo"))));
  await page.getByRole("searchbox").fill("thread-2");
  await page.getByText("11 of 11 ticked").waitFor();
  await button(page, "Filters").click();
  await page.getByLabel("Person").selectOption("ana");
  await page.getByText("5 of 5 ticked").waitFor();
  await button(page, "Untick those").click();
  await page.getByText("5 conversations ticked").waitFor();
  const lines = (await readFile(await steps.download(page), "utf8")).trim().split("\n");
  assert.deepEqual(lines.map((line) => JSON.parse(line).thread), [21, 23, 25, 27, 29].map((n) => `thread-${n}`));
});

test("a long list draws only what is on screen", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(3000)));
  await button(entries(page), /Question 0\?/).press("End");
  await button(page, "Answer 2999.").waitFor();
  assert.ok((await entries(page).count()) <= 50);
});

test("markup in a trace stays text, in the preview and when read back", async (t) => {
  const page = await visit(t);
  const markup = '<img src=x onerror="alert(1)"><b id="injected">bold</b> &amp; <script>alert(2)</script>';
  await steps.dropFiles(page, jsonl("<i>.jsonl", [turn(0, { thread: markup, question: markup, answer: "Fine.", user: "<u>u</u>" })]));
  const staysText = async () => {
    assert.equal(await bubbles(page).first().textContent(), markup);
    assert.equal(await page.locator("body :is(img, script, i, u, #injected)").count(), 0);
  };
  await bubbles(page).first().click();
  await page.locator(".raw .source").waitFor();
  await staysText();
  await steps.importIntoBrowser(page);
  await button(page, "Browse").click();
  await staysText();
});

test("a broken line is named and the rest is read; a wrong file is refused", async (t) => {
  const page = await visit(t);
  await assert.rejects(steps.dropFiles(page, jsonl("notes.txt", ["Buy milk"])), /notes\.txt/);

  const [first, second] = threads(2);
  await steps.dropFiles(page, jsonl("traces.jsonl", [first, '{"id": "cut off', second]));
  assert.equal((await figures(page)).Conversations, 2);
  await button(page, /could not be read/).click();
  await page.getByText(/traces\.jsonl, line 2/).waitFor();
});

test("files can be dropped anywhere on the page", async (t) => {
  const page = await visit(t);
  await steps.goTo(page, "Tasks");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "dropped.jsonl"));
    return transfer;
  }, JSON.stringify(threads(1)[0]));
  await page.locator("main").dispatchEvent("drop", { dataTransfer });
  await button(page, "Answer 0.").waitFor();
});

test("the page follows the browser's language, errors included, and remembers a switch", async (t) => {
  const page = await visit(t, { locale: "zh-CN" });
  await page.locator("input[type=file]").first().setInputFiles(jsonl("notes.txt", ["Buy milk"]));
  assert.match(await page.getByRole("alert").innerText(), /\p{Script=Han}/u);
  await button(page, "English").click();
  await button(page, "Try the sample").waitFor();
  assert.doesNotMatch(await page.getByRole("alert").innerText(), /\p{Script=Han}/u);
  await page.reload();
  await button(page, "Try the sample").waitFor();
  assert.equal(await page.locator("html").getAttribute("lang"), "en");
});

test("the theme follows the system until it is switched, and is then remembered", async (t) => {
  const page = await visit(t, { colorScheme: "dark" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await button(page, "Switch to the light theme").click();
  await page.reload();
  await button(page, "Switch to the dark theme").waitFor();
  assert.notEqual(await background(), dark);
});
