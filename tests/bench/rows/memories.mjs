import assert from "node:assert/strict";
import { memferry } from "../hosts/cli.mjs";
import { countLines, timeProgram, timeScript } from "../measure.mjs";

const JQ_FILTER = `select(.strategy_type == "semantic"
  and (.content | type == "string" and length > 0 and length <= 10000)
  and (.session_id // "" | length == 0 or length == 36)
  and (.actor_id // "" | length <= 64) and (.assistant_id // "" | length <= 64))`;

/** The median run of a filter, which must keep exactly the semantic memories. */
function timeFilter(run, workload, filter) {
  return run.median(async () => {
    const { out, ...timed } = await filter(run.path(".jsonl"));
    assert.equal(await countLines(out), workload.semantic);
    return timed;
  });
}

export function filterMemories(run, workload) {
  const args = ["import", workload.file, "--strategy-type", "semantic", "--state-file", run.path(".json"), "--out"];
  return timeFilter(run, workload, async (out) => ({ out, ...(await memferry(run, [...args, out])) }));
}

export async function memories(run, report) {
  const workload = run.workload("memories", run.size.memories);
  const jq = await timeFilter(run, workload, async () => {
    const timed = await timeProgram(run, "jq", ["--compact-output", JQ_FILTER, workload.file]);
    return { out: timed.output, ...timed };
  });
  const script = await timeFilter(run, workload, async (out) => ({ out, ...(await timeScript(run, "filter", [workload.file, out])) }));
  const ours = { workload: workload.label, via: "cli", ours: (await filterMemories(run, workload)).seconds };
  report.compare({ ...ours, peer: "jq", theirs: jq.seconds, target: 5 });
  report.compare({ ...ours, peer: "a Node script", theirs: script.seconds, target: 2 });
}
