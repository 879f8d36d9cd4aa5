// Puts back what surrounded the files of tests/fixtures/released: the services' addresses and the Gateway's rows.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "./paths.mjs";
import { KEY } from "./services.mjs";

const SECONDS_TO_WAIT_FOR_A_PORT = 120;

export const released = (...names) => path.join(root, "tests/fixtures/released/v1", ...names);
export const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
export const parseLines = (lines) => lines.split("\n").filter(Boolean).map((line) => JSON.parse(line));
export const readLines = (file) => parseLines(readFileSync(file, "utf8"));

const unchanged = (words) => words;
const renaming = (pairs) => {
  const names = new Map(pairs);
  return (words) => words.replace(/msg-\w+/g, (id) => names.get(id) ?? id);
};

/**
 * Answers for `double` at `address` until the test ends. Stored tasks name their store by its address, and a bookmark
 * holds a hash of Opik's, so neither can move to a free port.
 */
export async function standAt(t, address, double, { inward = unchanged, outward = unchanged } = {}) {
  const server = createServer(async (request, response) => {
    const { method, url } = request;
    const headers = Object.entries(request.headers).filter(([name]) => /^(authorization|content-type|x-tdai-.*)$/.test(name));
    try {
      const body = method === "GET" ? undefined : inward(await text(request));
      const reply = await fetch(double + inward(url), { method, headers, body });
      const words = outward(await reply.text());
      response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") }).end(words);
    } catch {
      response.destroy();
    }
  });
  for (let waited = 0; !server.listening; waited++) {
    await once(server.listen(Number(new URL(address).port), "127.0.0.1"), "listening").catch((error) => {
      if (error.code !== "EADDRINUSE" || waited === SECONDS_TO_WAIT_FOR_A_PORT) throw error;
      return sleep(1000);
    });
  }
  t.after(() => server.close().closeAllConnections());
}

/**
 * Repeats the writes that made `rows`, so that the double's pipeline stands where it stood too, and serves them at
 * `address` under the ids that they had. Gives `{ rows(), added() }`: all that it holds, and what was not there before.
 */
export async function restoreGateway(t, address, double, rows) {
  const ids = [];
  for (const write of new Set(rows.map((row) => row.write))) {
    const batch = rows.filter((row) => row.write === write);
    const { service_id, team_id, agent_id, user_id, task_id, session_id } = batch[0];
    const messages = batch.map(({ role, content, timestamp, recorded_at }) => ({
      role,
      content,
      timestamp: new Date(timestamp),
      recorded_at: new Date(recorded_at),
    }));
    const reply = await fetch(`${double}/v3/conversation/add`, {
      method: "POST",
      headers: { authorization: `Bearer ${KEY}`, "x-tdai-service-id": service_id, "content-type": "application/json" },
      body: JSON.stringify({ team_id, agent_id, user_id, task_id: task_id || undefined, session_id, messages }),
    });
    ids.push(...(await reply.json()).data.accepted_ids.map((id, index) => [id, batch[index].id]));
  }
  await standAt(t, address, double, { outward: renaming(ids), inward: renaming(ids.map((pair) => pair.toReversed())) });
  const held = async () => (await fetch(`${address}/double/rows`)).json();
  return { rows: held, added: async () => (await held()).filter(({ id }) => !rows.some((row) => row.id === id)) };
}

export const idsOf = (rows) => rows.map((row) => row.id).toSorted();
