// The state file and the backups that the first release wrote open whole. See tests/fixtures/released/v1/README.md.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { turn } from "./support/fixtures.mjs";
import { binary } from "./support/paths.mjs";
import { startServer } from "./support/process.mjs";
import { idsOf, parseLines, readLines, released, restoreGateway, standAt } from "./support/released.mjs";
import { KEY } from "./support/services.mjs";

const [GATEWAY, OPIK] = ["http://127.0.0.1:28420", "http://127.0.0.1:28173"];
const NIGHTLY = ["import", "--opik-url", `${OPIK}/default/projects`];
const ROWS = readLines(released("command-line/gateway-rows.jsonl"));
const TASKS = readLines(released("command-line/tasks.jsonl"));
const taskOf = (source) => TASKS.find((task) => task.source.startsWith(source));
const isNudge = (row) => row.user_id === "memferry-nudge";
const contents = (rows) => rows.map((row) => row.content);
const outline = ({ id, kind, state, done, total, failed, undone, source, paths }) => ({ id, kind, state, done, total, failed, undone, source, paths });

/** A copy of a fixture's folder to work in, and a Gateway that holds `rows`. */
async function arrive(t, fixture, rows) {
  const folder = await mkdtemp(path.join(tmpdir(), "memferry-released-"));
  t.after(() => rm(folder, { recursive: true }));
  await cp(released(fixture), folder, { recursive: true });
  const doubles = await startServer(binary("doubles"), [released("command-line/opik.jsonl")]);
  t.after(doubles.close);
  const { opik, gateway } = JSON.parse(doubles.line);
  const store = await restoreGateway(t, GATEWAY, gateway, rows);
  await standAt(t, OPIK, opik);
  const env = {
    TMPDIR: folder,
    MEMFERRY_LANG: "en",
    MEMORY_CORE_URL: GATEWAY,
    MEMORY_CORE_API_KEY: KEY,
    MEMORY_CORE_SERVICE_ID: "default",
    MEMORY_CORE_TEAM_ID: "support",
    MEMORY_CORE_AGENT_ID: "concierge",
    MEMORY_CORE_USER_ID: "alice",
  };
  const attempt = (...args) =>
    new Promise((resolve) => {
      const ended = (error, stdout, stderr) => resolve({ status: error ? error.code : 0, stdout, stderr });
      execFile(binary("memferry"), [...args, "--state-file", "state.json"], { cwd: folder, env, timeout: 120_000 }, ended);
    });
  const run = async (...args) => {
    const { status, stdout, stderr } = await attempt(...args);
    assert.equal(status, 0, stderr);
    return stdout;
  };
  const tasks = async () => parseLines(await run("tasks", "--json")).map(outline);
  return { folder, store, attempt, run, tasks };
}

const withState = (t) => arrive(t, "command-line", ROWS);
const withExports = (t) => arrive(t, "exports", []);

async function addTurnToOpik() {
  const { project_id } = readLines(released("command-line/opik.jsonl"))[0];
  const now = new Date().toISOString();
  const time = Date.parse(now).toString(16).padStart(12, "0");
  const id = `${time.slice(0, 8)}-${time.slice(8)}-7000-8000-000000000001`;
  const said = turn(0, { thread: "garden", question: "And daffodils?", answer: "In September.", user: "alice" });
  const trace = { ...said, id, project_id, start_time: now, end_time: now, last_updated_at: now };
  await fetch(`${OPIK}/double/records`, { method: "POST", body: JSON.stringify([trace]) });
}

test("the tasks are listed with the same ids, states and counts", async (t) => {
  const { folder, run, tasks } = await withState(t);
  assert.deepEqual(await tasks(), TASKS.map(outline));
  assert.match(await run("tasks"), new RegExp(`^${taskOf("traces.jsonl").id} .* succeeded +8/8 `, "m"));
  assert.deepEqual(await readFile(path.join(folder, "state.json")), await readFile(released("command-line/state.json")));
});

test("the killed import goes on as the same task, writes only what is missing, and removes its nudges", async (t) => {
  const { store, run, tasks } = await withState(t);
  assert.equal(ROWS.filter(isNudge).length, 5);
  assert.match(await run("import", "unfinished.jsonl"), /imported_messages=20\b/);

  const { id } = taskOf("unfinished.jsonl");
  const ended = (task) => (task.id === id ? { ...task, state: "succeeded", done: 27, total: 27 } : task);
  assert.deepEqual(await tasks(), TASKS.map(outline).map(ended));
  const [rows, added] = [await store.rows(), await store.added()];
  assert.deepEqual(rows.filter(isNudge), []);
  assert.deepEqual(idsOf(rows), idsOf([...ROWS.filter((row) => !isNudge(row)), ...added]));
  const session = (name) => rows.filter((row) => row.session_id === ROWS.find((old) => old.session_id.includes(name)).session_id);
  const replies = Array.from({ length: 14 }, (_, n) => `Step ${n + 1} of the move is done.`);
  assert.deepEqual(contents(session(":move:")), ["Move my files, and report each step.", ...replies]);
  assert.deepEqual(contents(session(":quiz:")), [1, 2, 3, 4, 5, 6].flatMap((n) => [`What is ${n} squared?`, `It is ${n * n}.`]));
  assert.equal(added.length, 20);
  assert.deepEqual(contents([...session(":move:"), ...session(":quiz:")].filter((row) => !row.extracted)), []);

  await run("verify", "unfinished.jsonl");
  await run("undo", id, "--yes");
  assert.deepEqual(idsOf(await store.rows()), idsOf(ROWS.filter((row) => row.by !== "unfinished.jsonl")));
});

test("undo of the killed import removes its nudges, and the rows whose reply it never got", async (t) => {
  const { store, run } = await withState(t);
  assert.match(await run("undo", "--yes"), new RegExp(`task=${taskOf("unfinished.jsonl").id} removed_messages=7\\b`));
  assert.deepEqual(idsOf(await store.rows()), idsOf(ROWS.filter((row) => row.by !== "unfinished.jsonl")));
});

test("undo of each finished import removes exactly its rows", async (t) => {
  const { store, run, tasks } = await withState(t);
  // Any undo may also clear away the killed import's nudges.
  let left = ROWS.filter((row) => !isNudge(row));
  for (const [source, by] of [["traces.jsonl"], ["memories.jsonl"], [OPIK, "opik.jsonl"]]) {
    const { id, done } = taskOf(source);
    assert.match(await run("undo", id, "--yes"), new RegExp(`task=${id} removed_messages=${done}\\b`));
    left = left.filter((row) => row.by !== (by ?? source));
    assert.deepEqual(idsOf((await store.rows()).filter((row) => !isNudge(row))), idsOf(left));
    assert.equal((await tasks()).find((task) => task.id === id).undone, true);
  }
  assert.ok(left.some((row) => row.by === "somebody else"));
});

test("the finished imports verify, and running them again adds only a new turn", async (t) => {
  const { store, run } = await withState(t);
  await run("verify", "traces.jsonl");
  await run("verify", "memories.jsonl");
  assert.match(await run("import", "traces.jsonl"), /imported_messages=0\b/);
  assert.match(await run("import", "memories.jsonl", "--skip-existing", "--shared-profile"), /imported=0\b/);
  assert.deepEqual(await store.added(), []);

  await addTurnToOpik();
  const nightly = await run(...NIGHTLY);
  const { session_id } = ROWS.find((row) => row.session_id.includes(":garden:"));
  const added = (await store.added()).map((row) => [row.session_id, row.content]);
  assert.deepEqual(added, [[session_id, "And daffodils?"], [session_id, "In September."]]);

  // A bookmark holds for the rules of reading that made it, so the project was read once more. The new one holds.
  assert.match(nightly, /seen_traces=5\b/);
  assert.match(await run(...NIGHTLY), /seen_traces=[0-3] .*imported_messages=0\b/);
});

test("the state file still knows whose memory the scope is", async (t) => {
  const { folder, store, attempt } = await withState(t);
  await writeFile(path.join(folder, "bob.jsonl"), JSON.stringify(turn(99, { question: "Hello?", answer: "Hello.", user: "bob" })));
  const { status, stderr } = await attempt("import", "bob.jsonl");
  assert.notEqual(status, 0);
  assert.match(stderr, /--one-user/);
  assert.deepEqual(await store.added(), []);
});

for (const [source, records] of [["backup", 29], ["single-file/preferences.jsonl", 9]]) {
  const folder = source.split("/")[0];
  const files = async () => (await readdir(released("exports", folder))).filter((name) => name.endsWith(".jsonl"));

  test(`${source} is restored, each record to its own person, and verifies`, async (t) => {
    const { store, attempt, run } = await withExports(t);
    assert.notEqual((await attempt("verify", source)).status, 0);
    assert.match(await run("import", source), new RegExp(`records=${records} imported=${records}\\b`));
    await run("verify", source);

    const rows = await store.rows();
    assert.equal(rows.length, records);
    for (const record of (await files()).flatMap((name) => readLines(released("exports", folder, name)))) {
      const isMemory = (row) => row.role === "user" && row.content.includes(record.content);
      const isMessage = (row) =>
        ["session_id", "role", "content"].every((field) => row[field] === record[field]) && row.timestamp === Date.parse(record.timestamp);
      const found = rows.filter((row) => row.user_id === record.actor_id && row.agent_id === record.assistant_id);
      assert.ok(found.some(record.role ? isMessage : isMemory), record.content);
    }
  });

  test(`a damaged copy of ${source} is refused before anything is written`, async (t) => {
    const copy = await withExports(t);
    const [reworded, cutShort] = [(text) => text.replace("my order", "my ordex"), (text) => text.replace(/.*\n$/, "")];
    for (const name of await files()) {
      const file = path.join(copy.folder, folder, name);
      const whole = await readFile(file, "utf8");
      for (const damage of [reworded, cutShort]) {
        await writeFile(file, damage(whole));
        const { status, stderr } = await copy.attempt("import", source);
        assert.notEqual(status, 0);
        assert.match(stderr, /manifest/);
      }
      await writeFile(file, whole);
    }
    assert.deepEqual(await copy.store.rows(), []);
  });
}
