// The npm package, installed from its tarball and run in a Node process of its own.
import { project } from "../../package/support/installed.mjs";
import { timeScript } from "../measure.mjs";
import { environmentOf } from "../services.mjs";

let installed;

async function call(run, args, options) {
  installed ??= await project();
  return timeScript(run, "package", [installed, ...args], options);
}

export const npm = {
  name: "package",
  preview: (run, file) => call(run, ["preview", file]),
  readOpik: (run, link, signal) => call(run, ["preview", link], { signal }),
  import: (run, { link, file }, store) => call(run, ["import", link ?? file], { env: environmentOf(store) }),
};
