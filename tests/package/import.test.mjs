import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { launchChromium } from "../browser/support/chromium.mjs";
import { serveFolder } from "../browser/support/static-server.mjs";
import { importFrom, project } from "./support/installed.mjs";
import { services } from "./support/services.mjs";
import { contents, inOpik, thread } from "./support/traces.mjs";

const folder = await project();
const { fromLangfuse, fromOpik, importTraces, preview } = await importFrom(folder);

const KEY = "marker-key";
const TEXTS = ["yes", "好的", "yes", "Done."];
const traces = thread("trip", TEXTS);
const scope = { team_id: "team", agent_id: "agent", user_id: "ada" };
const into = (url, more) => ({ memory: { url, service_id: "test", key: KEY }, scope, ...more });

test("an import arrives once despite a lost reply, reports its way, and keeps no key", async (t) => {
  const { gateway, rows, tell } = await services(t);
  await tell(gateway, "faults", ["lose_reply"]);
  const [lines, stages] = [[], new Set()];
  const journal = { read: () => lines, append: (more) => lines.push(...more) };
  await importTraces(traces, into(gateway, { journal, onProgress: ({ stage }) => stages.add(stage) }));

  assert.deepEqual(contents(await rows()), TEXTS);
  assert.ok(stages.has("reading") && stages.has("writing"));
  assert.ok(lines.length > 0 && !lines.join().includes(KEY));
  for (const again of [{ journal }, {}]) {
    const { report } = await importTraces(traces, into(gateway, again));
    assert.deepEqual([report.writes, report.already_there], [0, 4]);
  }
});

test("two imports at once do not double anything", async (t) => {
  const { gateway, rows } = await services(t);
  await Promise.all([importTraces(traces, into(gateway)), importTraces(traces, into(gateway))]);
  assert.deepEqual(contents(await rows()), TEXTS);
});

test("an aborted import carries on when called again", async (t) => {
  const { gateway, rows } = await services(t);
  const many = Array.from({ length: 60 }, (_, index) => thread(`t${index}`, [`Q${index}`, "A"])).flat();
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "batch" && controller.abort();
  await assert.rejects(importTraces(many, into(gateway, { onEvent, signal: controller.signal })), { name: "AbortError" });
  const written = (await rows()).length;
  assert.ok(written > 0 && written < 120, `${written} rows`);

  await importTraces(many, into(gateway));
  assert.equal((await rows()).length, 120);
});

test("nothing is written by a dry run, a mistaken call or a failing journal", async (t) => {
  const { gateway, rows } = await services(t);
  assert.equal((await importTraces(traces, into(gateway, { dry_run: true }))).report.planned_messages, 4);
  for (const [mistake, message] of [
    [{ dryRun: true }, /dryRun/],
    [{ dry_run: null }, /boolean/],
    [{ filter: { from: Date.parse("last week") } }, /NaN/],
    [{ people: { mode: "each_their_own", id: {} } }, /`id`/],
    [{ writing: { dryrun: true } }, /dryrun/],
    [{ scope: { ...scope, user_id: undefined } }, /scope.user_id/],
    [{ memory: undefined }, /memory.url/],
  ]) {
    await assert.rejects(importTraces(traces, into(gateway, mistake)), { code: "usage", message });
  }
  const journal = { read: () => [], append: () => assert.fail("disk full") };
  await assert.rejects(importTraces(traces, into(gateway, { journal })), { message: "disk full" });
  assert.deepEqual(await rows(), []);
});

test("an option that is undefined was not given, and results are plain data", async (t) => {
  const { gateway } = await services(t);
  const events = [];
  const unset = { dry_run: undefined, keep: undefined, writing: { patience: { retries: undefined } } };
  const result = await importTraces(traces, into(gateway, { ...unset, onEvent: (event) => events.push(event) }));
  assert.deepEqual([result.report.imported_messages, result.report.records], [4, null]);
  assert.ok(events.some(({ type, messages }) => type === "batch" && messages > 0));
  assert.deepEqual(JSON.parse(JSON.stringify([result, events])), [result, events]);
});

test("several people are not mixed until told what to do", async (t) => {
  const { gateway, rows } = await services(t);
  const both = ["ada", "bo"].flatMap((name) => thread(name, [`I am ${name}.`, "Hi."], { metadata: { user_id: name } }));
  await assert.rejects(importTraces(both, into(gateway)), { code: "mixed_people", message: /each_their_own/ });

  await importTraces(both, into(gateway, { people: { mode: "each_their_own", ids: { ada: "1", bo: "2" } }, profile: { mode: "shared" } }));
  const said = (await rows()).filter(({ role }) => role === "user").map((row) => `${row.user_id}: ${row.content}`);
  assert.deepEqual(said.sort(), ["1: I am ada.", "2: I am bo."]);
});

test("a wrong key is named as such, and not repeated", async (t) => {
  const { gateway, tell } = await services(t);
  await tell(gateway, "settings", { api_key: "another" });
  const error = await importTraces(traces, into(gateway)).catch((thrown) => thrown);
  assert.equal(error.code, "auth");
  assert.ok(!inspect(error).includes(KEY));
});

test("a running Opik is an input like any other", async (t) => {
  const { opik, gateway, rows, tell } = await services(t);
  await tell(opik, "records", inOpik(traces));
  const source = fromOpik({ url: `${opik}/default/projects`, api_key: KEY });
  assert.ok(!inspect(source).includes(KEY));
  assert.deepEqual(contents((await preview(source)).conversations[0].messages), TEXTS);
  await importTraces(source, into(gateway));
  assert.deepEqual(contents(await rows()), TEXTS);
});

test("and so is a running Langfuse", async (t) => {
  const { langfuse, gateway, rows, tell } = await services(t);
  const times = { startTime: "2026-08-03T09:00:00.000Z", endTime: "2026-08-03T09:00:02.000Z" };
  await tell(langfuse, "rows", [{ id: "root", traceId: "t1", type: "SPAN", sessionId: "s1", input: "Any tea?", output: "Yes.", ...times }]);
  const source = fromLangfuse({ url: langfuse, public_key: "pk-lf-double-public", secret_key: "sk-lf-double-secret" });
  assert.ok(!inspect(source).includes("sk-lf"));
  assert.deepEqual(contents((await preview(source)).conversations[0].messages), ["Any tea?", "Yes."]);
  await importTraces(source, into(gateway));
  assert.deepEqual(contents(await rows()), ["Any tea?", "Yes."]);
});

test("a page loads the larger module only to import, which works on its own origin", async (t) => {
  const { gateway, rows } = await services(t);
  await writeFile(path.join(folder, "index.html"), "<!doctype html>");
  const [browser, server] = await Promise.all([launchChromium(), serveFolder(folder)]);
  t.after(() => Promise.all([browser.close(), server.close()]));
  const page = await browser.newPage();
  const modules = [];
  page.on("request", (request) => modules.push(...(/\w+\.wasm$/.exec(request.url()) ?? [])));
  await page.route(/\/v\d\//, async (route) => {
    const url = route.request().url().replace(server.url, `${gateway}/`);
    await route.fulfill({ response: await route.fetch({ url }) });
  });
  await page.goto(server.url);
  const call = (name, ...args) =>
    page.evaluate(async ([key, values]) => (await import("/node_modules/memferry/index.js"))[key](...values), [name, args]);

  await call("preview", traces);
  assert.deepEqual(modules, ["preview_bg.wasm"]);
  await call("importTraces", traces, into(server.url));
  assert.deepEqual(contents(await rows()), TEXTS);

  const counts = await page.evaluate(async (options) => {
    const { exportMemories, verify } = await import("/node_modules/memferry/index.js");
    const { user_id, ...agent } = options.scope;
    const { files } = await exportMemories({ ...options, scope: agent, filter: { people: [user_id] }, with_conversations: true });
    return (await verify(files[1], options)).counts;
  }, into(server.url));
  assert.deepEqual([counts.same, counts.missing], [4, 0]);
});
