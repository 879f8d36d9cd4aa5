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

export async function countRows({ url, key, serviceId, userId }) {
  const reply = await fetch(`${url}/v3/conversation/count`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "x-tdai-service-id": serviceId, "content-type": "application/json" },
    body: JSON.stringify({ team_id: "default", agent_id: "default", user_id: userId }),
  });
  return (await reply.json()).data.total;
}
