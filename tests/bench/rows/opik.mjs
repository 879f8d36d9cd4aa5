// How many traces a reader gets for one minute's allowance of requests.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { original } from "../hosts/original.mjs";
import { startDoubles } from "../services.mjs";

const MOST_TRACES_A_REQUEST = 2000;

export async function opik(run, report) {
  // More than the allowance can fetch, so that every reader meets the limit.
  const workload = run.workload("single", (run.size.requests + 1) * MOST_TRACES_A_REQUEST);
  const { opik: link } = await startDoubles(run, workload.file);
  const theirs = run.options.original && (await firstMinute(run, original, link));
  for (const host of run.hosts("cli", "package", "page")) {
    const ours = await firstMinute(run, host, link);
    const label = `${run.size.requests} requests a minute`;
    report.compare({ workload: label, via: host.name, ours, peer: original.name, theirs, unit: "traces", more: true, target: 10 });
  }
}

/** Counts the traces that pass whole through a proxy, and stops the reader at the limit or after a minute. */
async function firstMinute(run, host, link) {
  const limit = new AbortController();
  const signal = AbortSignal.any([limit.signal, AbortSignal.timeout(60_000)]);
  const requests = { traces: 0, "traces/search": 0 };
  const seen = new Set();
  const proxy = createServer(async (request, response) => {
    const url = new URL(request.url, link);
    const route = url.pathname.split("/v1/private/")[1];
    if (route in requests && ++requests[route] > run.size.requests) return limit.abort();
    const headers = { "content-type": "application/json" };
    const reply = await fetch(url, { method: request.method, headers, body: request.method === "POST" ? await buffer(request) : undefined });
    const body = await reply.text();
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "text/plain" }).end(body);
    if (!(route in requests) || signal.aborted) return;
    const traces = route === "traces" ? JSON.parse(body).content : body.split("\r\n").filter(Boolean).map((line) => JSON.parse(line));
    for (const trace of traces) if (trace.input) seen.add(trace.id);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  try {
    await host.readOpik(run, `http://127.0.0.1:${proxy.address().port}${new URL(link).pathname}`, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    proxy.close().closeAllConnections();
  }
  return seen.size;
}
