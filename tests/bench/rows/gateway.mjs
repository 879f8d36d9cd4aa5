// From Opik's double into a real Gateway, with default settings, until its pipeline is idle.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { startServer } from "../../browser/support/process.mjs";
import { original } from "../hosts/original.mjs";
import { countRows, modelCalls, startDoubles, storeAt } from "../services.mjs";

export const gatewayHistory = (run, report) => compare(run, report, "history", { speed: 10, saving: 6 });
export const gatewaySingle = (run, report) => compare(run, report, "single", { speed: 2.5 });

async function compare(run, report, shape, targets) {
  if (!run.options.gateway) return report.skipped("no --gateway");
  const workload = run.workload(shape, run.size.imported, { tunedShape: true });
  const theirs = run.options.original && (await importOnce(run, original, workload));
  for (const host of run.hosts("cli", "package", "page")) {
    const ours = await importOnce(run, host, workload);
    assert.equal(ours.rows, workload.messages);
    const versus = (figure, unit, target) =>
      report.compare({ workload: workload.label, via: host.name, ours: ours[figure], peer: original.name, theirs: theirs?.[figure], unit, target });
    versus("seconds", "s", targets.speed);
    if (!targets.saving) continue;
    versus("rows", "rows", targets.saving);
    if (ours.calls) versus("calls", "model calls", targets.saving);
  }
}

async function importOnce(run, host, workload) {
  const { opik } = await startDoubles(run, asNewProject(run, workload.file));
  const { gateway } = run.options;
  const server = URL.canParse(gateway.split(",")[0]) ? { url: gateway } : await startServer(gateway);
  try {
    const [url, counter] = server.url.split(",");
    const store = storeAt(url.replace(/\/$/, ""), process.env.MEMORY_CORE_API_KEY);
    const before = await modelCalls(counter);
    const { seconds } = await host.import(run, { link: opik }, store);
    return { seconds, rows: await countRows(store), calls: (await modelCalls(counter)) - before };
  } finally {
    await server.close?.();
  }
}

/** A Gateway extracts a session id only once, and the project's id is part of it. */
function asNewProject(run, file) {
  const copy = run.path(".jsonl");
  writeFileSync(copy, readFileSync(file, "utf8").replaceAll(/"project_id":"[^"]+"/g, `"project_id":"${randomUUID()}"`));
  return copy;
}
