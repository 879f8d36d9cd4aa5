import assert from "node:assert/strict";
import { test } from "node:test";
import { importFrom, project } from "./support/installed.mjs";
import { services } from "./support/services.mjs";
import { contents, thread } from "./support/traces.mjs";

const { forget, importTraces, liftForgetting, listForgotten, planForget } = await importFrom(await project());

test("a forgotten person is erased, and stays out until that is lifted", async (t) => {
  const { gateway, rows } = await services(t);
  const lines = [];
  const journal = { read: () => lines, append: (more) => lines.push(...more) };
  const store = { memory: { url: gateway, service_id: "test", key: "key" }, journal };
  const traces = ["ada", "bo"].flatMap((user_id) => thread(user_id, [`I am ${user_id}`, "Hi"], { metadata: { user_id } }));
  const people = { people: { mode: "each_their_own" }, profile: { mode: "agent_per_person" } };
  const scope = { team_id: "team", agent_id: "agent", user_id: "owner" };
  const imported = async () => (await importTraces(traces, { ...store, ...people, scope })).report.outcomes;
  await imported();

  const plan = await planForget("ada", store);
  assert.deepEqual([plan.messages, plan.memories, (await rows()).length], [2, 1, 4]);
  const erased = await forget(JSON.parse(JSON.stringify(plan)), store);
  assert.deepEqual([erased.messages, erased.memories, (await imported()).left_out], [2, 1, 2]);
  assert.deepEqual(contents(await rows()), ["I am bo", "Hi"]);

  assert.deepEqual((await listForgotten(journal)).map(({ id }) => id), [erased.record]);
  assert.deepEqual(await listForgotten(journal, "bo"), []);
  await liftForgetting(journal, "ada");
  assert.equal((await imported()).written, 2);
});
