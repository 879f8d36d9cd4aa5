// What the rows share: the workloads, the hosts to time, and what to stop and delete afterwards.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import path from "node:path";
import { binary, target } from "../browser/support/paths.mjs";
import { cli } from "./hosts/cli.mjs";
import { npm } from "./hosts/package.mjs";
import { page } from "./hosts/page.mjs";

export const SIZES = {
  small: { imported: 100, traces: 1000, memories: 10_000, backedUp: 1000, requests: 2, runs: 1 },
  usual: { imported: 500, traces: 10_000, memories: 100_000, backedUp: 10_000, requests: 30, runs: 3 },
  full: { imported: 1000, traces: 100_000, memories: 1_000_000, backedUp: 100_000, requests: 30, runs: 1 },
};
const HELD_OUT = { seed: 1000, shapes: { history: "langgraph", tools: "anthropic", "claude-code": "codex" } };

export class Run {
  #cleanups = [];
  #scratch;
  #files = 0;

  constructor(options) {
    this.options = options;
    this.size = SIZES[options.size];
  }

  /** Those of these hosts that were asked for. */
  hosts(...names) {
    const asked = this.options.via.split(",");
    return [cli, npm, page].filter(({ name }) => names.includes(name) && asked.includes(name));
  }

  /** `{ file, label, bytes }` and the true counts. `tunedShape` is for a peer that cannot read the held-out ones. */
  workload(shape, count, { tunedShape = false } = {}) {
    const heldOut = this.options["held-out"];
    if (heldOut && !tunedShape) shape = HELD_OUT.shapes[shape] ?? shape;
    const file = this.path(".jsonl");
    const parameters = [shape, count, file, this.options.language, heldOut ? HELD_OUT.seed : 1];
    const truth = JSON.parse(execFileSync(binary("workload"), parameters.map(String), { encoding: "utf8" }));
    return { file, label: `${count.toLocaleString("en")} ${shape}, ${Number((truth.bytes / 1e6).toPrecision(2))} MB`, ...truth };
  }

  /** A path that nothing has used, on the disk that holds the build. */
  path(ending = "") {
    mkdirSync(target, { recursive: true });
    this.#scratch ??= mkdtempSync(path.join(target, "bench-"));
    return path.join(this.#scratch, `${++this.#files}${ending}`);
  }

  /** The run with the median `seconds`. */
  async median(measure) {
    const results = [];
    for (let n = Number(this.options.runs ?? this.size.runs); n > 0; n--) results.push(await measure());
    return results.toSorted((a, b) => a.seconds - b.seconds)[results.length >> 1];
  }

  after(cleanup) {
    this.#cleanups.push(cleanup);
  }

  async tidy() {
    while (this.#cleanups.length > 0) await this.#cleanups.pop()();
    if (this.#scratch) rmSync(this.#scratch, { recursive: true });
    this.#scratch = undefined;
  }
}
