import assert from "node:assert/strict";
import { cli } from "../hosts/cli.mjs";
import { original } from "../hosts/original.mjs";
import { timeScript } from "../measure.mjs";

/** The median of some previews, which must have found exactly what the workload holds. */
export async function checkedPreview(run, host, workload) {
  const found = await run.median(() => host.preview(run, workload.file));
  assert.deepEqual([found.conversations, found.messages], [workload.conversations, workload.messages], `${host.name} misread ${workload.label}`);
  return found;
}

export const previewSeconds = async (run, host, workload) => (await checkedPreview(run, host, workload)).seconds;

function* workloads(run, options) {
  yield run.workload("history", run.size.traces, options);
  yield run.workload("single", run.size.traces, options);
  // A trace of these is three times as large.
  yield run.workload("tools", run.size.traces * 0.3, options);
}

export async function wasm(run, report) {
  for (const workload of workloads(run)) {
    const theirs = run.options.original && (await run.median(() => original.extract(run, workload.file)));
    // Where it finds no message at all, its time is that of parsing alone.
    const peer = theirs?.messages === 0 ? `${original.name}, which finds nothing` : original.name;
    for (const host of run.hosts("package", "page")) {
      const ours = await previewSeconds(run, host, workload);
      // Only the package runs in the same engine as the original.
      const target = host.name === "package" && 2;
      report.compare({ workload: workload.label, via: host.name, ours, peer, theirs: theirs?.seconds, target });
    }
  }
}

export async function preview(run, report) {
  for (const workload of workloads(run)) {
    const theirs = await run.median(() => timeScript(run, "parse", [workload.file]));
    assert.equal(theirs.traces, workload.traces);
    const ours = await previewSeconds(run, cli, workload);
    report.compare({ workload: workload.label, via: "cli", ours, peer: "JSON.parse", theirs: theirs.seconds, target: 2 });
  }
}
