// The original importer, run from wherever the user keeps it.
import { timeProgram, timeScript } from "../measure.mjs";
import { environmentOf, storeAt } from "../services.mjs";

const RUN_TYPESCRIPT = ["--experimental-transform-types", "--no-warnings"];

function start(run, link, args, options) {
  const common = ["--opik-url", link, "--state-file", run.path(".json")];
  return timeProgram(run, process.execPath, [...RUN_TYPESCRIPT, run.options.original, ...common, ...args], options);
}

export const original = {
  name: "the original",
  extract: (run, file) => timeScript(run, "extract", [run.options.original, file], { flags: RUN_TYPESCRIPT }),
  // It wants a destination even for a dry run, and never calls it.
  readOpik: (run, link, signal) => start(run, link, ["--dry-run"], { env: environmentOf(storeAt(new URL(link).origin)), signal }),
  import: (run, { link }, store) => start(run, link, [], { env: environmentOf(store) }),
};
