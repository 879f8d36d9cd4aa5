// The benchmark. It prints a Markdown table, and checks every result that it times against the workload's truth.
import { parseArgs } from "node:util";
import { Run, SIZES } from "./run.mjs";
import { backup } from "./rows/backup.mjs";
import { browserWrite } from "./rows/browser.mjs";
import { bucket } from "./rows/bucket.mjs";
import { gatewayHistory, gatewaySingle } from "./rows/gateway.mjs";
import { logs } from "./rows/logs.mjs";
import { memories } from "./rows/memories.mjs";
import { gatewayModel } from "./rows/model.mjs";
import { opik } from "./rows/opik.mjs";
import { preview, wasm } from "./rows/reading.mjs";
import { checkpoint, peak, scale, smooth } from "./rows/scale.mjs";
import { meaning, search } from "./rows/search.mjs";
import { Table } from "./table.mjs";

const ROWS = {
  "gateway-history": [gatewayHistory, "A whole import of resent history, against the original importer"],
  "gateway-single": [gatewaySingle, "The same with single turns"],
  "gateway-model": [gatewayModel, "Both with a model that takes 5 s, packed and not. It takes an hour, and runs only if named"],
  backup: [backup, "How much longer a Gateway takes to give a backup of ten times the rows"],
  opik: [opik, "Traces a minute under Opik's rate limit, against the original"],
  wasm: [wasm, "Bytes to conversations as wasm, against the original's parse and extract"],
  preview: [preview, "memferry preview --json, against JSON.parse on each line"],
  logs: [logs, "A coding agent's logs and a ChatGPT export: against JSON.parse, in the page, their growth and peak memory"],
  memories: [memories, "Validating and filtering memories, against jq and a Node script"],
  bucket: [bucket, "To and from SeaweedFS, against rclone"],
  browser: [browserWrite, 'Writing to "this browser", against bare IndexedDB'],
  search: [search, 'Searching the memories of "this browser" by words and meaning, with a double for the model'],
  meaning: [meaning, "How often a real model puts a memory in the top five for a search that shares no word with it"],
  scale: [scale, "How much longer ten times the input takes to read"],
  checkpoint: [checkpoint, "The same for importing, and for running again, with one batch a trace"],
  peak: [peak, "Peak memory, on the command line and in the page"],
  smooth: [smooth, "When the page first shows conversations, and its longest main-thread task"],
};

const HELP = `Usage: cargo xtask bench [ROW...] [OPTIONS]

${Object.entries(ROWS).map(([name, [, about]]) => `  ${name.padEnd(17)}${about}`).join("\n")}

  --size SIZE      small (to see that it runs), usual (the default, about ten minutes) or full (1 GB)
  --held-out       Use the shapes and the seed that are kept out of tuning
  --language L     mixed (the default), en or zh
  --via HOSTS      Any of cli,package,page (the default is all three)
  --runs N         Take the median of N runs, where a run is short (3; with --size full, 1)

Peers, whose comparisons are skipped when they are not given:
  --original FILE  The original importer's index.ts. Running it needs Node 22.7 or later
  --embeddings URL,MODEL  An OpenAI-compatible embeddings service that needs no key
  --gateway WHERE  A Memory Core that may be filled with junk, its key in MEMORY_CORE_API_KEY. WHERE is URL or
                   URL,COUNTER; or a program that starts a fresh one for each run, prints that, and stops on SIGTERM.
                   COUNTER is an address that answers {"calls": {KIND: NUMBER}}, the model calls so far.
                   For gateway-model, the program's model must take MODEL_DELAY_MS over each call`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    size: { type: "string", default: "usual" },
    "held-out": { type: "boolean", default: false },
    language: { type: "string", default: "mixed" },
    via: { type: "string", default: "cli,package,page" },
    runs: { type: "string" },
    original: { type: "string" },
    embeddings: { type: "string" },
    gateway: { type: "string" },
    help: { type: "boolean" },
  },
});
if (options.help || !(options.size in SIZES) || !positionals.every((name) => name in ROWS)) {
  console.log(HELP);
  process.exit(options.help ? 0 : 2);
}

const table = new Table();
const run = new Run(options);
for (const name of positionals.length > 0 ? positionals : Object.keys(ROWS).filter((row) => row !== "gateway-model")) {
  try {
    await ROWS[name][0](run, table.of(name));
  } catch (error) {
    table.of(name).failed(error);
    process.exitCode = 1;
  } finally {
    await run.tidy();
  }
}
console.log(table.render(options));
