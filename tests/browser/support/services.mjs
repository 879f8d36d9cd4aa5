// The doubles of Opik, Langfuse and Memory Core, and the relay that the page reaches them through.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { binary, site } from "./paths.mjs";
import { startServer } from "./process.mjs";

export const KEY = "marker-key-5f1c9e";
export const SERVICE_ID = "browser-tests";

/** Gives the addresses `{ opik, langfuse, gateway, page }`. They stop with the test. */
export async function startServices(t, ...traceFiles) {
  const doubles = spawn(binary("doubles"), traceFiles, { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => doubles.stdin.end());
  const [line] = await once(createInterface({ input: doubles.stdout }), "line");
  // The relay would otherwise offer the page the developer's own services and keys.
  const own = Object.keys(process.env).filter((name) => /^(OPIK|LANGFUSE|MEMORY_CORE)_/.test(name));
  const env = { ...Object.fromEntries(own.map((name) => [name, undefined])), MEMFERRY_PAGE_DIR: site };
  const relay = await startServer(binary("memferry"), ["serve", "--port", "0", "--no-open"], env);
  t.after(relay.close);
  return { ...JSON.parse(line), page: relay.url };
}

/** Opens the page beside an empty Gateway. `at(ids)` is the connection to it. */
export async function besideGateway(t, visit) {
  const { gateway, page: url } = await startServices(t);
  return { page: await visit(t, { url }), gateway, at: (ids) => ({ url: gateway, serviceId: SERVICE_ID, key: KEY, ...ids }) };
}

/** Calls the Gateway as somebody other than memferry. */
export async function askGateway(gateway, route, body) {
  const headers = { authorization: `Bearer ${KEY}`, "x-tdai-service-id": SERVICE_ID, "content-type": "application/json" };
  const scope = { team_id: "default", agent_id: "default", user_id: "default" };
  const reply = await fetch(new URL(`/v3/${route}`, gateway), { method: "POST", headers, body: JSON.stringify({ ...scope, ...body }) });
  const { code, message, data } = await reply.json();
  if (code !== 0) throw new Error(message);
  return data;
}

/** Sets a double's state or, with no body, reads it. */
export async function steer(double, what, body) {
  const init = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const text = await (await fetch(`${double}/double/${what}`, init)).text();
  return text && JSON.parse(text);
}

/** What the Gateway holds, by "agent/user". */
export async function heldByScope(gateway) {
  const held = {};
  for (const { agent_id, user_id, content } of await steer(gateway, "rows")) (held[`${agent_id}/${user_id}`] ??= []).push(content);
  return held;
}

/** Every message of a user, oldest first. */
export async function storedMessages(gateway, user_id = "default") {
  const rows = [];
  for (;;) {
    const { messages, total } = await askGateway(gateway, "conversation/query", { user_id, limit: 100, offset: rows.length });
    rows.push(...messages);
    if (rows.length >= total) return rows.toReversed();
  }
}

/**
 * Stands before the Gateway and refuses any key but ours. It withholds the reply to write number `holdAt`, after
 * that write has been made, until `release()`; `holding` resolves at that moment.
 */
export async function guardGateway(t, gateway, { holdAt } = {}) {
  const guard = { writes: 0 };
  let reached;
  guard.holding = new Promise((resolve) => (reached = resolve));
  const released = new Promise((resolve) => (guard.release = resolve));
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const answer = (status, body) => response.writeHead(status, { "content-type": "application/json" }).end(body);
    if (request.url !== "/health" && headers.authorization !== `Bearer ${KEY}`) {
      return answer(401, JSON.stringify({ code: 401, message: "Unauthorized" }));
    }
    const write = request.url.endsWith("/conversation/add") ? ++guard.writes : 0;
    const body = method === "GET" ? undefined : await buffer(request);
    const passed = ["authorization", "content-type", "x-tdai-service-id"].map((name) => [name, headers[name] ?? ""]);
    try {
      const reply = await fetch(new URL(request.url, gateway), { method, headers: passed, body });
      if (write === holdAt) {
        reached();
        await released;
      }
      answer(reply.status, await reply.text());
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(guard, { url: `http://127.0.0.1:${server.address().port}` });
}
