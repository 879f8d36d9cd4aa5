import { binary } from "../../browser/support/paths.mjs";
import { eachLine, timeProgram } from "../measure.mjs";
import { environmentOf } from "../services.mjs";

export const memferry = (run, args, options) => timeProgram(run, binary("memferry"), args, options);

export const cli = {
  name: "cli",

  async preview(run, file) {
    const timed = await memferry(run, ["preview", file, "--json"]);
    const found = { conversations: 0, messages: 0 };
    await eachLine(timed.output, (line) => {
      found.conversations++;
      found.messages += JSON.parse(line).messages.length;
    });
    return { ...timed, ...found };
  },

  readOpik: (run, link, signal) => memferry(run, ["preview", "--opik-url", link, "--json"], { signal }),

  /** `source` is `{ link }` or `{ file }`. */
  import(run, { link, file }, store, stateFile = run.path(".json")) {
    const source = link ? ["--opik-url", link] : [file];
    return memferry(run, ["import", ...source, "--state-file", stateFile], { env: environmentOf(store) });
  },
};
