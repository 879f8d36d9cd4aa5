// At `--size full`, 1 GB of a coding agent's logs, and a ChatGPT export whose one line is 500 MB.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import path from "node:path";
import { cli } from "../hosts/cli.mjs";
import { timeScript } from "../measure.mjs";
import { checkedPreview } from "./reading.mjs";

/** Turns for each trace of the size. Node cannot hold a string of over 537 MB, so the export stays just under that. */
const TURNS = { "claude-code": 0.36, chatgpt: 0.57 };

/** The page is given a folder's files. */
function asDropped(workload) {
  if (!statSync(workload.file).isDirectory()) return workload;
  return { ...workload, file: readdirSync(workload.file).map((name) => path.join(workload.file, name)) };
}

export async function logs(run, report) {
  for (const [shape, turns] of Object.entries(TURNS)) {
    const [tenth, whole] = [0.1, 1].map((part) => run.workload(shape, Math.round(run.size.traces * turns * part)));
    const theirs = await run.median(() => timeScript(run, "parse-logs", [whole.file], { flags: ["--max-old-space-size=4096"] }));
    assert.equal(theirs.records, whole.records);
    for (const host of run.hosts("cli", "page")) {
      const line = { workload: whole.label, via: host.name };
      const preview = (workload) => checkedPreview(run, host, host === cli ? workload : asDropped(workload));
      const { seconds: ours, peak } = await preview(whole);
      report.compare({ ...line, ours, peer: "JSON.parse", theirs: theirs.seconds, target: host === cli && 2 });
      report.growth({ ...line, tenth: (await preview(tenth)).seconds, whole: ours });
      report.limit({ ...line, ours: peak, limit: 300, unit: "MB" });
    }
    await run.tidy();
  }
}
