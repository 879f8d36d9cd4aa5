// Whole imports into real Gateways whose model takes 5 s, from the start until the last call of any layer.
// They mostly wait, so all of them run side by side, each on a Gateway of its own.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../../browser/support/process.mjs";
import { memferry } from "../hosts/cli.mjs";
import { original } from "../hosts/original.mjs";
import { ask, countRows, environmentOf, modelCalls, startDoubles, storeAt } from "../services.mjs";

const CALL_S = 5;
const SCENARIO_DELAY_S = 90;
/** With no call for this long, no scenario run is still to come. */
const QUIET_S = SCENARIO_DELAY_S + 20;
const LIVE_GAP_S = 15;
const WORK = [
  { shape: "single", traces: 500, speed: 10, saving: 8 },
  { shape: "history", traces: 942, speed: 10, saving: 6 },
];
const seconds = () => performance.now() / 1000;

export async function gatewayModel(run, report) {
  if (!run.options.gateway || URL.canParse(run.options.gateway.split(",")[0])) return report.skipped("no --gateway program");
  await Promise.all(WORK.map((work) => compare(run, report, work)));
}

async function compare(run, report, { shape, traces, speed, saving }) {
  const workload = run.workload(shape, Math.min(traces, 2 * run.size.imported), { tunedShape: true });
  const ours = (...flags) => measure(run, workload, async (link, store) => {
    const args = ["import", "--opik-url", link, "--state-file", run.path(".json"), "--json", ...flags];
    const { output } = await memferry(run, args, { env: environmentOf(store) });
    assert.equal(await countRows(store), workload.messages);
    return JSON.parse(readFileSync(output, "utf8")).model_calls;
  });
  const theirs = run.options.original && measure(run, workload, (link, store) => original.import(run, { link }, store));
  const show = (via, { longestLive, calls, told }) => {
    report.limit({ workload: `${workload.label}: a live message`, via, ours: longestLive, limit: 30, unit: "s" });
    const off = (100 * Math.abs(told - calls)) / calls;
    report.limit({ workload: `${workload.label}: estimate of ${told} for ${calls} calls`, via, ours: off, limit: 25, unit: "% off" });
  };
  const packed = async () => {
    const result = await ours("--pack");
    show("cli, packed", result);
    const peer = await theirs;
    const versus = (figure, unit, target) =>
      report.compare({ workload: workload.label, via: "cli, packed", ours: result[figure], peer: original.name, theirs: peer?.[figure], unit, target });
    versus("seconds", "s", speed);
    versus("calls", "model calls", saving);
    versus("longestLive", "s for a live message");
  };
  const plain = async () => {
    const result = await ours();
    show("cli", result);
    const limit = 1.15 * (SCENARIO_DELAY_S + CALL_S * workload.conversations);
    report.limit({ workload: workload.label, via: "cli", ours: result.seconds, limit, unit: "s" });
  };
  await Promise.all([packed(), plain()]);
}

/** `importer` gives what it told of the calls to come. */
async function measure(run, workload, importer) {
  const { opik } = await startDoubles(run, workload.file);
  const server = await startServer(run.options.gateway, [], { MODEL_DELAY_MS: String(CALL_S * 1000) });
  run.after(server.close);
  const [url, counter] = server.url.split(",");
  const store = storeAt(url, process.env.MEMORY_CORE_API_KEY);
  const live = { sent: 0, longest: 0, isOver: false };
  const [started, chatting] = [seconds(), chat(store, live)];

  let [calls, lastCall, isImporting] = [0, started, true];
  const importing = importer(opik, store).finally(() => (isImporting = false));
  const counting = async () => {
    // eslint-disable-next-line no-unmodified-loop-condition
    while (isImporting || seconds() - lastCall < QUIET_S) {
      const now = (await modelCalls(counter)) - live.sent;
      if (now > calls) [calls, lastCall] = [now, seconds()];
      await sleep(500);
    }
  };
  const [told] = await Promise.all([importing, counting()]).finally(() => (live.isOver = true));
  await chatting;
  await server.close();
  return { seconds: lastCall + CALL_S - started, calls, told, longestLive: live.longest };
}

/** Another team's user says something now and then. Each takes one call, since its memory is deleted at once. */
async function chat(store, live) {
  const scope = { team_id: "live", agent_id: "live", user_id: "live" };
  while (!live.isOver) {
    const [said, messages] = [seconds(), [{ role: "user", content: "I like green tea." }]];
    live.sent++;
    await ask(store, "conversation/add", { ...scope, session_id: randomUUID(), messages });
    let ids = [];
    while (ids.length === 0 && !live.isOver) {
      await sleep(500);
      ids = (await ask(store, "atomic/query", scope)).items.map(({ id }) => id);
    }
    live.longest = Math.max(live.longest, seconds() - said);
    if (ids.length > 0) await ask(store, "atomic/delete", { ...scope, ids });
    await sleep(LIVE_GAP_S * 1000);
  }
}
