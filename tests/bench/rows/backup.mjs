// How much longer a real Gateway takes to give a backup of ten times the rows.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { startServer } from "../../browser/support/process.mjs";
import { memferry } from "../hosts/cli.mjs";
import { environmentOf, storeAt } from "../services.mjs";

const SESSION_ROWS = 20;
const ROWS_A_USER = 100;
const TARGET = 15;

export async function backup(run, report) {
  const { gateway } = run.options;
  if (!gateway) return report.skipped("no --gateway");
  const server = URL.canParse(gateway.split(",")[0]) ? { url: gateway } : await startServer(gateway);
  run.after(() => server.close?.());
  const url = server.url.split(",")[0].replace(/\/$/, "");
  const rows = run.size.backedUp;
  const shapes = { [`${ROWS_A_USER} to a user`]: (row) => `u${Math.floor(row / ROWS_A_USER)}`, "all one user's": () => "u0" };
  for (const [shape, userOf] of Object.entries(shapes)) {
    const time = (count) => timeExport(run, storeAt(url, process.env.MEMORY_CORE_API_KEY), count, userOf);
    const [tenth, whole] = [await time(rows / 10), await time(rows)];
    report.growth({ workload: `${rows.toLocaleString("en")} rows, ${shape}`, via: "cli", tenth, whole, target: TARGET });
  }
}

async function timeExport(run, store, rows, userOf) {
  const users = new Set();
  for (let first = 0; first < rows; first += SESSION_ROWS) {
    users.add(userOf(first));
    await addSession(store, userOf(first), first);
  }
  const { seconds } = await run.median(async () => {
    const file = run.path(".jsonl");
    const args = ["export", "--to", file, "--with-conversations", "--user-id", [...users].join(), "--state-file", run.path(".json")];
    const timed = await memferry(run, args, { env: environmentOf(store) });
    assert.equal(JSON.parse(readFileSync(file.replace(/jsonl$/, "manifest.json"))).messages, rows);
    return timed;
  });
  return seconds;
}

/** The Gateway never extracts a session whose id starts with `temp:`, so this costs no model call. */
async function addSession({ url, key, serviceId }, user, first) {
  const messages = Array.from({ length: SESSION_ROWS }, (_, at) => {
    const time = new Date(Date.UTC(2026, 0) + (first + at) * 60_000).toISOString();
    return { role: at % 2 ? "assistant" : "user", content: `Message ${first + at}. `.repeat(12), timestamp: time, recorded_at: time };
  });
  const reply = await fetch(`${url}/v3/conversation/add`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "x-tdai-service-id": serviceId, "content-type": "application/json" },
    body: JSON.stringify({ team_id: "default", agent_id: "default", user_id: user, session_id: `temp:${first}`, messages }),
  });
  assert.equal((await reply.json()).code, 0);
}
