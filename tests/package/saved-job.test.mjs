// A saved job, and exclusions, as options of the package.
import assert from "node:assert/strict";
import { test } from "node:test";
import { importFrom, project } from "./support/installed.mjs";
import { services } from "./support/services.mjs";
import { inOpik, thread } from "./support/traces.mjs";

const { importTraces, preview, readJob, verify } = await importFrom(await project());

const chat = (name) => thread(name, [`I am ${name}.`, "Hi."], { metadata: { user_id: name } });
const traces = ["ada", "bo", "qa"].flatMap(chat);

test("exclusions are a part of the filter, and are counted", async () => {
  const { conversations, summary } = await preview(traces, { filter: { exclude: { people: ["qa"], sessions: ["bo"] } } });
  assert.deepEqual(conversations.map((one) => one.thread), ["ada"]);
  assert.deepEqual(summary.excluded, [["person", 2], ["session", 2]]);
  await assert.rejects(preview(traces, { filter: { exclude: { scores: ["good"] } } }), /is not a rule for a score/);
});

test("a saved job is previewed, imported and verified", async (t) => {
  const { opik, gateway, rows, tell } = await services(t);
  await tell(opik, "records", inOpik(traces));
  const toml = `
    source.opik_url = "${opik}/default/projects"
    destination = { service_id = "test", team_id = "team", agent_id = "agent" }
    people = { id_map = "ids.csv", profile = "agent_per_person" }
    exclude.people = ["qa"]`;
  await assert.rejects(readJob(toml), /ids\.csv/);
  const job = await readJob(toml, { memory: { url: gateway, key: "key" }, id_map: "ada,u1\nbo,u2\n" });
  assert.equal((await preview(job.source, job.preview)).conversations.length, 2);

  const { report } = await importTraces(job.source, job.options);
  assert.deepEqual([report.outcomes.written, report.outcomes.left_out, report.excluded], [4, 2, [["person", 2]]]);
  assert.deepEqual(new Set((await rows()).map((row) => `${row.agent_id}/${row.user_id}`)), new Set(["agent-u1/u1", "agent-u2/u2"]));
  const { counts } = await verify(job.source, job.options);
  assert.deepEqual([counts.same, counts.missing], [4, 0]);
});

test("a fault in a job names its line, in either language", async () => {
  await assert.rejects(readJob("[exclude]\ntag = []"), { code: "usage", message: /^memferry\.toml, line 2: "tag"/ });
  await assert.rejects(readJob("key = 'k'", { name: "a.toml", language: "zh" }), { message: /^a\.toml 第 1 行/ });
});
