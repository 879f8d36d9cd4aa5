// The services that a row runs against. They stop when the row ends.
import { randomUUID } from "node:crypto";
import { binary } from "../browser/support/paths.mjs";
import { startServer } from "../browser/support/process.mjs";

/** `{ opik, gateway }`: the doubles' addresses, Opik holding these files. */
export async function startDoubles(run, ...files) {
  const doubles = await startServer(binary("doubles"), files);
  run.after(doubles.close);
  const { opik, gateway } = JSON.parse(doubles.line);
  return { opik: `${opik}/default/projects`, gateway };
}

/** An empty store on a Gateway. */
export function storeAt(url, key = "benchmark") {
  return { url, key, serviceId: `bench-${randomUUID().slice(0, 8)}`, userId: "default" };
}

export function environmentOf({ url, key, serviceId, userId }) {
  const ids = { MEMORY_CORE_TEAM_ID: "default", MEMORY_CORE_AGENT_ID: "default", MEMORY_CORE_USER_ID: userId };
  return { MEMORY_CORE_URL: url, MEMORY_CORE_API_KEY: key, MEMORY_CORE_SERVICE_ID: serviceId, ...ids };
}

/** The `data` of a route of the Gateway's. */
export async function ask({ url, key, serviceId }, route, body) {
  const headers = { authorization: `Bearer ${key}`, "x-tdai-service-id": serviceId, "content-type": "application/json" };
  const reply = await fetch(`${url}/v3/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
  return (await reply.json()).data;
}

export async function countRows(store) {
  return (await ask(store, "conversation/count", { team_id: "default", agent_id: "default", user_id: store.userId })).total;
}

export async function modelCalls(counter) {
  if (!counter) return 0;
  const { calls } = await (await fetch(counter)).json();
  return Object.values(calls).reduce((sum, each) => sum + each, 0);
}
