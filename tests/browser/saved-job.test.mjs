// Ticks and exclusions in the page, and the saved job that carries them to the command line and back.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { jsonl, threads, trace } from "./support/fixtures.mjs";
import { binary } from "./support/paths.mjs";
import { KEY, besideGateway, heldByScope } from "./support/services.mjs";
import * as steps from "./support/steps.mjs";
import { visitor } from "./support/visit.mjs";

const { button, dialog, entries } = steps;
const visit = visitor();

const SAID = ["Which train goes to Leeds?", "The 9:03.", "My knee is too bad for stairs.", "There is a lift.", "Can I take a bicycle?", "Yes.", "Is there food?", "A trolley."];
/** Turn `n` of a chat with no thread id, which resends all that came before. */
function ana(n) {
  const messages = SAID.slice(0, 2 * n + 1).map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
  return trace(n, { project_id: undefined, input: { messages }, output: { answer: SAID[2 * n + 1] }, metadata: { user_id: "ana" } });
}
const single = (n, user_id, question, fields) =>
  trace(n, { project_id: undefined, thread_id: user_id, input: { question }, output: { answer: `Noted, ${user_id}.` }, metadata: { user_id }, ...fields });
const MONDAY = [
  ...[0, 1, 2].map(ana),
  single(10, "bo", "Keep my salary private."),
  single(11, "qa", "Is this thing on?", { tags: ["test"] }),
  single(12, "cy", "When do you open?", { feedback_scores: [{ name: "correctness", value: 0 }] }),
];

const ticked = (page, words) => page.locator(".send [role=status]", { hasText: words }).waitFor();
const downloaded = async (page) => readFileSync(await steps.download(page), "utf8");

async function review(page) {
  await steps.dropFiles(page, jsonl("traces.jsonl", MONDAY));
  await page.getByRole("checkbox", { name: "Turn 2" }).uncheck();
  await page.getByRole("checkbox", { name: "Keep my salary" }).uncheck();
  await button(page, "Rules").click();
  await page.getByText("By tag", { exact: true }).click();
  await page.getByRole("checkbox", { name: "test", exact: true }).check();
  await page.getByText("By feedback score", { exact: true }).click();
  await page.getByLabel("Answers rated").fill("correctness<0.5");
  await button(page, "Exclude").click();
  await ticked(page, "1 conversation ticked, 4 messages");
}

test("what is unticked stays so under other rules, and is counted with its reason", async (t) => {
  const page = await visit(t);
  await review(page);
  assert.ok(await page.getByRole("checkbox", { name: "Is this thing on?" }).isDisabled());

  await page.getByRole("switch", { name: "Join traces" }).click();
  await ticked(page, "3 conversations ticked, 8 messages");
  assert.doesNotMatch(await downloaded(page), /knee|lift|salary/);
  await page.getByRole("switch", { name: "Join traces" }).click();
  await ticked(page, "1 conversation ticked, 4 messages");
  await page.getByText("If the file names no project").click();
  await page.getByLabel("Project id").fill("another");
  await button(page, "Apply").click();
  await page.locator(".session", { hasText: "opik:another:" }).waitFor();
  await ticked(page, "1 conversation ticked, 4 messages");

  assert.equal(await steps.importIntoBrowser(page), "Imported 4 messages");
  assert.deepEqual(await steps.figures(page), { Written: 4, "Left out": 8 });
  await page.getByText("Excluded by feedback score").waitFor();
});

test("what is ticked is imported, whatever the search", async (t) => {
  const page = await visit(t);
  await steps.dropFiles(page, jsonl("traces.jsonl", threads(30)));
  const all = page.locator(".list-bar input");
  await all.uncheck();
  for (const [words, count] of [["thread-1", 11], ["thread-29", 1]]) {
    await page.getByRole("searchbox").fill(words);
    await page.getByText(`0 of ${count} ticked`).waitFor();
    await all.check();
    await page.getByText(`${count} of ${count} ticked`).waitFor();
  }
  await page.getByText("11 more ticked, not listed").waitFor();
  assert.equal(await steps.importIntoBrowser(page), "Imported 24 messages");
});

test("a job that the page saves runs on the command line on two days, and opens with its ticks", async (t) => {
  const { page, gateway, at } = await besideGateway(t, visit);
  await review(page);
  await steps.chooseMemoryCore(page, at({ agentId: "bot", userId: "ana" }));
  await button(page, "Save as a job").click();
  await dialog(page).getByLabel("Limit of model calls").fill("500");
  const [file] = await Promise.all([page.waitForEvent("download"), dialog(page).locator(".primary[aria-disabled=false]").click()]);

  const folder = mkdtempSync(path.join(tmpdir(), "memferry-job-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const [job, traces] = [file.suggestedFilename(), "traces.jsonl"].map((name) => path.join(folder, name));
  await file.saveAs(job);
  const saved = readFileSync(job, "utf8");
  assert.match(saved, /max_model_calls = 500/);
  assert.doesNotMatch(saved, new RegExp(`${KEY}|knee|salary`));

  const night = (day) => {
    writeFileSync(traces, jsonl("", day).buffer);
    execFileSync(binary("memferry"), ["import", "--config", job], { env: { MEMORY_CORE_API_KEY: KEY }, stdio: "pipe" });
    return heldByScope(gateway);
  };
  assert.deepEqual(await night(MONDAY), { "bot/ana": SAID.slice(0, 6).toSpliced(2, 2) });
  const tuesday = [ana(3), single(20, "bo", "And my bonus too.")];
  assert.deepEqual(await night(tuesday), { "bot/ana": SAID.toSpliced(2, 2) });

  writeFileSync(traces, jsonl("", MONDAY).buffer);
  await page.reload();
  await page.locator("input[type=file]").first().setInputFiles([job, traces]);
  await dialog(page).getByText("The job reads traces.jsonl.").waitFor();
  await dialog(page).getByLabel("API key").fill(KEY);
  await button(dialog(page), "Preview").click();
  await ticked(page, "1 conversation ticked, 4 messages");
  assert.equal(await page.getByRole("checkbox", { name: "Turn 2" }).isChecked(), false);
  await button(page, "Save as a job").click();
  const [again] = await Promise.all([page.waitForEvent("download"), dialog(page).locator(".primary[aria-disabled=false]").click()]);
  assert.equal(readFileSync(await again.path(), "utf8"), saved);

  await entries(page).getByRole("checkbox", { name: "Keep my salary" }).check();
  await ticked(page, "2 conversations ticked, 6 messages");
});

test("a job with a fault is refused with its line", async (t) => {
  const page = await visit(t);
  await page.locator("input[type=file]").last().setInputFiles(jsonl("nightly.toml", ["[exclude]", "tag = []"]));
  await page.getByText('nightly.toml, line 2: "tag" is not a setting').first().waitFor();
});
